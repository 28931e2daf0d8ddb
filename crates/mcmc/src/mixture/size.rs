//! The meaning of a row's size.

/// What the `size` of an observation means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Size {
    /// Rows have no size.
    #[default]
    None,
    /// A count's mean is its component's rate times this exposure.
    Exposure,
    /// A count is the successes in this many trials.
    Trials,
}

//! How narrow a range is asked to be.

use std::fmt;

use windrow_dist::Level;

use crate::design::plan::PlanError;

/// Half the width of a range as a fraction of its median: 0.1 is "±10%".
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Precision(Level);

impl Precision {
    /// Checks that `fraction` is between 0 and 1.
    pub fn new(fraction: f64) -> Result<Self, PlanError> {
        Level::new(fraction).map(Self).map_err(|_| PlanError::BadPrecision { text: fraction.to_string() })
    }

    /// The fraction, between 0 and 1.
    pub fn get(self) -> f64 {
        self.0.get()
    }
}

/// Parses `10%`, `±10%` or `0.1`.
impl std::str::FromStr for Precision {
    type Err = PlanError;

    fn from_str(text: &str) -> Result<Self, PlanError> {
        let fraction = text.trim().trim_start_matches('±').parse();
        fraction.map(Self).map_err(|_| PlanError::BadPrecision { text: text.to_owned() })
    }
}

/// Prints as `±10%`.
impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "±{}", self.0)
    }
}

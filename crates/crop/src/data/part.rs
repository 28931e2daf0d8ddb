//! A limb, a side or another part of a tree.

/// A part of a tree that was counted on its own, chosen without regard to its fruit.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// Its expected fraction of the tree's crop: 1/8 for one of eight limbs, 1/2 for a side.
    pub fraction: f64,
    /// Its count, or else its yield. Only the proportions among a tree's parts are used.
    pub amount: f64,
    /// The side of the row, if the part is one. A side may bear more than its opposite on every tree.
    pub side: Option<String>,
}

impl Part {
    /// A part that is not a side.
    pub fn new(fraction: f64, amount: f64) -> Self {
        Self { fraction, amount, side: None }
    }

    /// One of a tree's two sides.
    pub fn from_side(side: impl Into<String>, amount: f64) -> Self {
        Self { fraction: 0.5, amount, side: Some(side.into()) }
    }
}

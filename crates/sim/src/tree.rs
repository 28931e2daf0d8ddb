//! The laws of one tree, and the totals over many.

use std::fmt;

use windrow_dist::Law;

/// The laws of one tree. Trees are independent, and so are a tree's count and weight.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TreeLaws {
    /// The number of fruit.
    pub count: Law,
    /// The mean weight of those fruit, if the total weight is requested.
    pub weight: Option<Law>,
}

impl fmt::Display for TreeLaws {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "counts from {}", self.count)?;
        self.weight.map_or(Ok(()), |weight| write!(f, " and weights from {weight}"))
    }
}

/// The totals of one harvest, or of part of one. The weight is zero where it has no law.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct Total {
    pub fruit: f64,
    pub weight: f64,
}

//! One record of a field sheet.

use std::ops::Range;

/// From a small berry to a bunch of bananas, in grams.
pub(super) const PLAUSIBLE_FRUIT_GRAMS: Range<f64> = 0.8..60_000.0;

/// One tree, panel or length of row, with a count, a yield or a quick count. Every number is finite and not
/// negative. The count and the yield are those of what was counted, which [`Self::compute_extent`] measures.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SampledTree {
    /// The line on which it was recorded.
    pub line: u64,
    /// Its name.
    pub name: Option<String>,
    /// Its block, in the spelling that the sheet first gives it. Either all trees have one or none has.
    pub block: Option<String>,
    /// Its variety, if that is written on its own line.
    pub variety: Option<String>,
    /// Its row, as written.
    pub row: Option<String>,
    /// Its position in the row, as written.
    pub position: Option<String>,
    /// Its number of fruit, which may be a mean of several counts.
    pub count: Option<f64>,
    /// The mean weight of its weighed fruit, in grams. Never zero.
    pub weight_g: Option<f64>,
    /// The weight of all its fruit, in kilograms.
    pub yield_kg: Option<f64>,
    /// The number of trees, if it is a panel.
    pub tree_count: Option<f64>,
    /// Its length in metres, if it is a length of row.
    pub length_m: Option<f64>,
    /// The parts that were counted; empty for all of it.
    pub parts: Vec<Part>,
    /// A count of all of it by eye or camera.
    pub quick_count: Option<f64>,
    /// Who or what made the quick count.
    pub counter: Option<String>,
}

/// A limb, a side or a stated fraction of a tree.
#[derive(Debug, Clone, PartialEq)]
pub struct Part {
    /// Its fraction of the tree. Those of one tree add up to at most 1.
    pub fraction: f64,
    /// Its count, or else its yield in kilograms.
    pub amount: f64,
    /// The side that it is, in a standard spelling.
    pub side: Option<&'static str>,
}

impl SampledTree {
    /// How much the count and the yield cover: in trees, or in metres for a length of row.
    pub fn compute_extent(&self) -> f64 {
        let fraction = self.parts.iter().map(|part| part.fraction).reduce(|sum, fraction| sum + fraction);
        self.get_size() * fraction.unwrap_or(1.0)
    }

    /// The same before any part is chosen.
    pub(super) fn get_size(&self) -> f64 {
        self.tree_count.or(self.length_m).unwrap_or(1.0)
    }

    /// Whether it has a careful count or a yield.
    pub(super) fn is_measured(&self) -> bool {
        self.count.or(self.yield_kg).is_some()
    }

    pub(super) fn is_recorded(&self) -> bool {
        self.is_measured() || self.quick_count.is_some()
    }
}

//! What one record covers: a whole tree, some of its parts, or several trees.

use super::survey::SampledTree;
use crate::error::DesignError;

/// Rounding error in a sum of fractions, such as nine ninths.
const FRACTION_TOLERANCE: f64 = 1e-9;
const MIN_FRACTION: f64 = 1e-6;
const MIN_TREES_PER_UNIT: f64 = 1e-3;

/// The validated extent of a record, whose values are always those of one whole tree.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct SamplingUnit {
    pub tree_count: f64,
    /// The fraction of each of those trees that was counted.
    pub fraction: f64,
    pub part_count: usize,
    /// The variance of the unit's value over its square, times `fraction / (1 - fraction)`. It needs two parts.
    pub part_dispersion: Option<f64>,
    /// Set if the value is predicted from a quick count: its residual variance over the square of a typical value.
    pub prediction_variance: Option<f64>,
}

impl SamplingUnit {
    pub const WHOLE_TREE: Self = Self {
        tree_count: 1.0,
        fraction: 1.0,
        part_count: 1,
        part_dispersion: None,
        prediction_variance: None,
    };

    pub fn from_record(record: &SampledTree) -> Result<Self, DesignError> {
        let tree_count = record.tree_count.unwrap_or(1.0);
        if !(tree_count.is_finite() && tree_count >= MIN_TREES_PER_UNIT) {
            return Err(DesignError::BadTreeCount { tree_count });
        }
        let parts = &record.parts;
        if parts.is_empty() {
            return Ok(Self { tree_count, ..Self::WHOLE_TREE });
        }
        let fraction: f64 = parts.iter().map(|part| part.fraction).sum();
        let is_invalid = |fraction: &f64| !(MIN_FRACTION..=1.0 + FRACTION_TOLERANCE).contains(fraction);
        if let Some(fraction) = parts.iter().map(|part| part.fraction).chain([fraction]).find(is_invalid) {
            return Err(DesignError::BadFraction { fraction });
        }
        if let Some(part) = parts.iter().find(|part| !(0.0..=1e15).contains(&part.amount)) {
            return Err(DesignError::BadPartAmount { amount: part.amount });
        }
        // The ratio estimator's variance. Sorting makes the sums independent of the order of the parts.
        let mut pairs: Vec<_> = parts.iter().map(|part| (part.amount, part.fraction)).collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let (amount, fraction) = pairs.iter().fold((0.0, 0.0), |sum, pair| (sum.0 + pair.0, sum.1 + pair.1));
        let squares: f64 = pairs.iter().map(|pair| (pair.0 / amount - pair.1 / fraction).powi(2)).sum();
        let part_count = parts.len() as f64;
        let dispersion =
            if amount > 0.0 { fraction * squares * part_count / (part_count - 1.0) } else { 0.0 };
        Ok(Self {
            tree_count,
            fraction: if fraction > 1.0 - FRACTION_TOLERANCE { 1.0 } else { fraction },
            part_count: parts.len(),
            part_dispersion: (parts.len() > 1).then_some(dispersion),
            prediction_variance: None,
        })
    }

    /// The number of whole trees that the counted parts amount to.
    pub fn observed_tree_count(self) -> f64 {
        self.tree_count * self.fraction
    }

    /// The uncounted part of each tree over the counted part.
    pub fn uncounted_odds(self) -> f64 {
        self.fraction.recip() - 1.0
    }

    pub fn is_predicted(self) -> bool {
        self.prediction_variance.is_some()
    }

    /// Whether its trees are known without error.
    pub fn is_exact(self) -> bool {
        self.fraction == 1.0 && !self.is_predicted()
    }
}

/// The trees of a stratum outside `units`; negative if they cover more than `tree_count`.
pub(crate) fn count_unsampled_trees(tree_count: u64, units: impl Iterator<Item = SamplingUnit>) -> f64 {
    let remainder = tree_count as f64 - units.map(|unit| unit.tree_count).sum::<f64>();
    if remainder.abs() < 1e-6 { 0.0 } else { remainder }
}

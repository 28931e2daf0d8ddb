//! One measure on the sampled trees.

use super::moments::{Moments, WeightedMean};
use super::unit::{SamplingUnit, count_unsampled_trees};

/// The values in one stratum.
#[derive(Clone, Debug, Default)]
pub(crate) struct StratumSample {
    /// The stratum's size, the sampled trees included.
    pub tree_count: u64,
    /// For one whole tree of each unit.
    pub values: Vec<f64>,
    /// One for each value.
    pub units: Vec<SamplingUnit>,
    /// One for each value, or empty without a roster.
    pub roster_indices: Vec<usize>,
    /// The load offsets of the values that were imputed, each weighted by its observed amount.
    pub imputed: WeightedMean,
}

impl StratumSample {
    pub fn records(&self) -> impl Iterator<Item = (f64, SamplingUnit)> + Clone {
        self.values.iter().copied().zip(self.units.iter().copied())
    }

    pub fn unsampled_count(&self) -> f64 {
        count_unsampled_trees(self.tree_count, self.units.iter().copied())
    }

    /// The unsampled trees, and the uncounted parts of the sampled ones as a number of whole trees.
    pub fn unobserved_count(&self) -> f64 {
        let uncounted = self.units.iter().map(|unit| unit.tree_count - unit.observed_tree_count());
        self.unsampled_count() + uncounted.sum::<f64>()
    }

    /// 1 for an unsampled stratum.
    pub fn mean_unit_size(&self) -> f64 {
        let sizes = Moments::from_values(self.units.iter().map(|unit| unit.tree_count));
        if self.units.is_empty() { 1.0 } else { sizes.mean }
    }

    /// The sum of what was recorded, without expanding parts to trees.
    pub fn compute_observed_total(&self) -> f64 {
        self.records().map(|(value, unit)| value * unit.observed_tree_count()).sum()
    }

    /// The estimated total of the sampled trees.
    pub fn compute_total(&self) -> f64 {
        self.records().map(|(value, unit)| value * unit.tree_count).sum()
    }

    /// Values whose plain mean and variance are those of the ratio estimator, for units of unequal size.
    pub fn linearize_values(&self) -> Vec<f64> {
        if self.units.array_windows().all(|[a, b]| a.tree_count == b.tree_count) {
            return self.values.clone();
        }
        let unit_size = self.mean_unit_size();
        let mean = self.compute_total() / (unit_size * self.values.len() as f64);
        self.records().map(|(value, unit)| mean + (value - mean) * unit.tree_count / unit_size).collect()
    }

    pub fn compute_moments(&self) -> Moments {
        Moments::from_values(self.linearize_values().into_iter())
    }

    /// What the values predicted from quick counts lack of the trees' variance, over the square of their mean.
    pub fn compute_prediction_variance(&self) -> f64 {
        let variances = self.units.iter().map(|unit| unit.prediction_variance.unwrap_or_default());
        Moments::from_values(variances).mean
    }

    /// The sample without the values that were predicted from quick counts.
    pub fn select_measured(&self) -> Self {
        let (values, units) = self.records().filter(|(_, unit)| !unit.is_predicted()).unzip();
        Self { tree_count: self.tree_count, values, units, ..Self::default() }
    }
}

/// The values in every stratum, in the order of the validated strata.
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub strata: Vec<StratumSample>,
}

impl Sample {
    pub fn values(&self) -> impl Iterator<Item = f64> + Clone {
        self.strata.iter().flat_map(|stratum| &stratum.values).copied()
    }

    pub fn units(&self) -> impl Iterator<Item = SamplingUnit> + Clone {
        self.strata.iter().flat_map(|stratum| &stratum.units).copied()
    }

    pub fn has_fruit(&self) -> bool {
        self.values().any(|value| value > 0.0)
    }

    /// Whether every part of every tree has a value.
    pub fn is_census(&self) -> bool {
        self.strata.iter().all(|stratum| stratum.unobserved_count() == 0.0)
    }

    pub fn has_imputed_values(&self) -> bool {
        self.strata.iter().any(|stratum| stratum.imputed.total_weight > 0.0)
    }

    pub fn compute_moments(&self) -> Vec<Moments> {
        self.strata.iter().map(StratumSample::compute_moments).collect()
    }
}

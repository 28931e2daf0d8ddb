//! The crop that was not seen: that of the unsampled trees, and of the sampled trees' uncounted parts.

use windrow_dist::variate::sample_gamma;
use windrow_sim::Stream;

use crate::data::sample::StratumSample;
use crate::design::subsampling::Subsampling;
use crate::model::priors::CV_RANGE;
use crate::model::statistics::StratumStatistics;

/// The degrees of freedom that a prior adds to those of the within-tree variance.
const PRIOR_DEGREES_OF_FREEDOM: f64 = 2.0;

/// Draws one stratum's remainder, given its mean and coefficient of variation (CV).
pub(super) struct RemainderSampler {
    subsampling: Subsampling,
    design_effect: f64,
    unit_size: f64,
    unsampled_count: f64,
    sampled_count: f64,
    sample_total: f64,
    /// The sampled trees' total under a stratum mean of 1.
    relative_sample_total: f64,
}

impl RemainderSampler {
    pub fn new(sample: &StratumSample, statistics: &StratumStatistics, subsampling: Subsampling) -> Self {
        let (unsampled_count, sample_total) = (sample.unsampled_count(), sample.compute_total());
        let sampled_count = sample.tree_count as f64 - unsampled_count;
        Self {
            subsampling,
            design_effect: statistics.design_effect,
            unit_size: sample.mean_unit_size(),
            unsampled_count,
            sampled_count,
            sample_total,
            relative_sample_total: if sample_total > 0.0 {
                sample_total / statistics.mean
            } else {
                sampled_count
            },
        }
    }

    /// A gamma variate whose first two moments give the stratum's total those of a two-stage sample.
    pub fn sample(&self, ln_mean: f64, ln_cv: f64, rng: &mut Stream) -> f64 {
        let mean = ln_mean.exp();
        let squared_cv = self.design_effect * (2.0 * ln_cv).exp().min(CV_RANGE[1].powi(2));
        // Both moments are in units of `mean`.
        let (mut expected, mut variance) = (self.unsampled_count, self.unsampled_count);
        let Subsampling { uncounted_fraction, degrees_of_freedom, .. } = self.subsampling;
        if uncounted_fraction > 0.0 {
            let mut within = self.subsampling.compute_variance_fraction(squared_cv);
            if degrees_of_freedom > 0.0 {
                let shape = 0.5 * (degrees_of_freedom + PRIOR_DEGREES_OF_FREEDOM);
                within *= shape / sample_gamma(shape, rng);
            }
            // The noisier the counted parts, the more the uncounted ones follow the stratum and not their own tree.
            let shrinkage = within.min(uncounted_fraction);
            let own_total = self.sample_total / mean;
            let uncounted =
                (uncounted_fraction - shrinkage) * own_total + shrinkage * self.relative_sample_total;
            let sampled_mean = ((1.0 - uncounted_fraction) * own_total + uncounted) / self.sampled_count;
            expected += uncounted;
            variance = self.unsampled_count * (1.0 + within - 2.0 * shrinkage)
                + self.sampled_count * sampled_mean.powi(2) * (within - shrinkage.powi(2));
        }
        if expected == 0.0 {
            return 0.0;
        }
        let scale = squared_cv * self.unit_size * (variance / expected);
        mean * scale * sample_gamma(expected / scale, rng)
    }
}

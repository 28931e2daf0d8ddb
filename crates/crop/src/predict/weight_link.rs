//! Paired draws of one stratum's count and weight.

use ndarray::ArrayView1;
use windrow_dist::variate::sample_normal;
use windrow_sim::Stream;

use crate::data::moments::{Moments, WeightedMean};
use crate::data::sample::StratumSample;
use crate::model::fruit_weight::{FruitWeightDraws, FruitWeightModel, compute_mean_ln_count};

/// What turns one stratum's counts into weights.
pub(super) struct WeightLink<'a> {
    model: &'a FruitWeightModel,
    index: usize,
    counts: &'a StratumSample,
    yields: &'a StratumSample,
    /// The load offset of the sample as a whole.
    load_offset: f64,
    /// How far the load offset moves with the log mean count. It is near 0 where only the number of bearing trees
    /// varies, and near 1 in an even crop.
    load_elasticity: f64,
    /// The number of equally loaded trees that the unsampled ones are worth.
    effective_unsampled_count: f64,
}

impl<'a> WeightLink<'a> {
    pub fn new(
        model: &'a FruitWeightModel,
        index: usize,
        counts: &'a StratumSample,
        yields: &'a StratumSample,
    ) -> Self {
        let bearing = || counts.values.iter().copied().filter(|&count| count > 0.0);
        let mean_ln_count = compute_mean_ln_count(bearing());
        let Moments { count, mean, squares } = counts.compute_moments();
        let covariation: f64 =
            bearing().map(|own| own * own * (own.ln() - mean_ln_count.unwrap_or_default())).sum();
        let has_variation = squares > 1e-12 * count * mean * mean;
        let squared_cv = if has_variation { squares / (count * mean * mean) } else { 0.0 };
        Self {
            model,
            index,
            counts,
            yields,
            load_offset: mean_ln_count.map_or(0.0, |ln_count| model.get_load_offset(index, ln_count)),
            load_elasticity: if has_variation {
                (covariation / squares).clamp(0.0, 1.0)
            } else {
                f64::from(mean > 0.0)
            },
            effective_unsampled_count: (counts.unobserved_count()
                / counts.mean_unit_size()
                / (1.0 + squared_cv))
                .max(1.0),
        }
    }

    /// The stratum's count and weight, given draws of the count on its unsampled trees and of its log mean.
    pub fn predict(
        &self,
        remainders: &[f64],
        ln_means: ArrayView1<f64>,
        regression: &FruitWeightDraws,
        rng: &mut Stream,
    ) -> (Vec<f64>, Vec<f64>) {
        let (sample_count, sample_kg) =
            (self.counts.compute_observed_total(), self.yields.compute_observed_total());
        let (point_level, point_slope) = (self.model.get_level(self.index), self.model.slope);
        // Counts that were imputed from yields stand for a known weight, whatever the weight of one fruit.
        let imputed_fraction = self.counts.imputed.total_weight / sample_count.max(f64::MIN_POSITIVE);
        let known_fruit_kg = imputed_fraction * point_level.exp();
        let ln_sample_mean = self.counts.compute_moments().mean.max(f64::MIN_POSITIVE).ln();
        let remainder_noise = self.effective_unsampled_count.sqrt().recip();
        let (levels, ln_noise_sds) =
            (regression.levels.row(self.index), regression.ln_noise_sds.row(self.index));
        let sample_pair = |draw: usize| {
            let (level, slope, noise_sd) = (levels[draw], regression.slopes[draw], ln_noise_sds[draw].exp());
            // The relative error of a sum of values that were imputed with the point estimates.
            let mut sample_error = |imputed: WeightedMean, sign: f64| {
                let Some(load_offset) = imputed.mean() else { return 0.0 };
                let noise = noise_sd / imputed.effective_count().sqrt() * sample_normal(rng);
                (sign * (level - point_level + (slope - point_slope) * load_offset + noise)).exp_m1()
            };
            let count_error = sample_error(self.counts.imputed, -1.0);
            let yield_error = sample_error(self.yields.imputed, 1.0);

            let load_offset = self.load_offset + self.load_elasticity * (ln_means[draw] - ln_sample_mean);
            let noise = noise_sd * remainder_noise * sample_normal(rng);
            let fruit_kg =
                known_fruit_kg + (1.0 - imputed_fraction) * (level + slope * load_offset + noise).exp();
            (
                (sample_count + remainders[draw]) * (1.0 + imputed_fraction * count_error),
                sample_kg + self.yields.imputed.total_weight * yield_error + remainders[draw] * fruit_kg,
            )
        };
        (0..remainders.len()).map(sample_pair).unzip()
    }
}

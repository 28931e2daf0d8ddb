//! Benchmarks the posterior of several strata to the classical estimator.
//!
//! Strata are only roughly lognormal and trees only roughly gamma. The error that this leaves in one stratum is
//! small, but it has the same sign in all of them, so it would not shrink with more strata. The sample-weighted
//! total is therefore given the center and width that hold under any distribution. A single stratum's
//! posterior has them already.

use ndarray::Array2;
use windrow_dist::compute_quantiles;
use windrow_dist::special::student_t_quantile;

use super::chain::{LN_CV, LN_MEAN, StratumState};
use super::likelihood::StratumLikelihood;
use super::priors::MODEL_VARIANCE_DEGREES_OF_FREEDOM;
use super::statistics::StratumStatistics;
use crate::data::moments::Moments;
use crate::design::satterthwaite::VarianceSum;

/// One draw's sums over the sampled strata, each weighted by its effective sample size.
#[derive(Clone, Copy, Default)]
pub(super) struct WeightedSums {
    sample_means: f64,
    stratum_means: f64,
    /// Over the strata with one tree, whose samples have no variance of their own.
    unreplicated_variances: f64,
}

impl WeightedSums {
    pub fn add_stratum(&mut self, likelihood: &StratumLikelihood, state: &StratumState) {
        let statistics = &likelihood.statistics;
        let (weight, mean) = (statistics.effective_sample_size(), state.parameters[LN_MEAN].exp());
        let center =
            if likelihood.detection_limit.is_some() { statistics.mean } else { state.terms.ln_center.exp() };
        self.sample_means += weight * center;
        self.stratum_means += weight * mean;
        if statistics.sample_size < 2.0 {
            self.unreplicated_variances += weight * (mean * state.parameters[LN_CV].exp()).powi(2);
        }
    }
}

/// Moves the draws in `ln_means` of each stratum in `group` by their regression on the log of its total, so that precise strata
/// move least. `sums` has an entry for each draw.
pub(super) fn benchmark_draws(
    ln_means: &mut Array2<f64>,
    group: &[usize],
    sums: &[WeightedSums],
    sampled: &[StratumStatistics],
) {
    let average = |term: fn(&WeightedSums) -> f64| Moments::from_values(sums.iter().map(term));
    let ln_total = average(|sums| sums.stratum_means.ln());

    let total: f64 = sampled.iter().map(|own| own.effective_sample_size() * own.mean).sum();
    let sum: VarianceSum = sampled
        .iter()
        .map(|own| (own.effective_sample_size() * own.variance(), own.sample_size - 1.0))
        .collect();
    let (variance, degrees_of_freedom) = (sum.variance, sum.degrees_of_freedom());
    let classical_variance = variance / (total * total)
        + average(|sums| sums.unreplicated_variances / sums.stratum_means.powi(2)).mean;
    let deviations: Vec<f64> = sums.iter().map(|sums| sums.stratum_means.ln() - ln_total.mean).collect();
    let model_margin = compute_quantiles(&mut deviations.clone(), &[0.05, 0.95])
        .map_or(0.0, |ends| 0.5 * (ends[1] - ends[0]));
    // The model's error accumulates over strata, so with few of them its own width stands.
    let weight = degrees_of_freedom.min(sampled.len() as f64 - 1.0);
    let classical_margin = student_t_quantile(0.95, degrees_of_freedom.max(1.0)) * classical_variance.sqrt();
    let scale = (classical_margin / model_margin).powf(weight / (weight + MODEL_VARIANCE_DEGREES_OF_FREEDOM));

    // The expected ratio of the sample's total to the true one is 1.
    let ratios =
        sums.iter().zip(&deviations).map(|(sums, deviation)| sums.sample_means * (-scale * deviation).exp());
    let shift = Moments::from_values(ratios).mean.ln() - ln_total.mean;
    for &index in group {
        let mut stratum = ln_means.row_mut(index);
        let first = stratum[0];
        let products = stratum.iter().zip(&deviations).map(|(own, deviation)| (own - first) * deviation);
        let slope = products.sum::<f64>() / ln_total.squares.max(f64::MIN_POSITIVE);
        stratum
            .iter_mut()
            .zip(&deviations)
            .for_each(|(own, deviation)| *own += slope * (shift + (scale - 1.0) * deviation));
    }
}

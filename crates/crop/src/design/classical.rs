//! What a stratified random sample shows without a model.

use windrow_dist::Level;
use windrow_dist::special::student_t_quantile;

use super::satterthwaite::VarianceSum;
use super::subsampling::estimate_subsampling;
use crate::data::sample::StratumSample;
use crate::data::stratum::ValidatedStratum;

/// The stratified estimate of a total, with a t interval and the finite population correction.
///
/// Parts of trees add the variance of a second stage, and quick counts are left out.
/// It has Satterthwaite's degrees of freedom, and its lower end is never below what was seen.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Interval {
    /// The number of trees times the sample's mean, summed over blocks.
    pub estimate: f64,
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

impl Interval {
    /// `None` if a stratum that was not counted in full has fewer than two sampled trees.
    pub(crate) fn from_strata(strata: &[StratumSample], level: Level) -> Option<Self> {
        let strata: Vec<_> = strata.iter().map(StratumSample::select_measured).collect();
        let observed_total: f64 = strata.iter().map(StratumSample::compute_observed_total).sum();
        let (mut remainder, mut sum) = (0.0, VarianceSum::default());
        for (stratum, subsampling) in strata.iter().zip(estimate_subsampling(&strata)) {
            if stratum.unobserved_count() == 0.0 {
                continue;
            }
            let sample = Some(stratum.compute_moments()).filter(|sample| sample.count >= 2.0)?;
            let (size, unsampled_count) = (stratum.tree_count as f64, stratum.unsampled_count());
            remainder +=
                unsampled_count * sample.mean + subsampling.uncounted_fraction * stratum.compute_total();
            sum.add(size * unsampled_count * sample.variance() / sample.count, sample.degrees_of_freedom());
            let (within_variance, degrees_of_freedom) = if subsampling.degrees_of_freedom > 0.0 {
                (subsampling.squared_cv * sample.mean.powi(2), subsampling.degrees_of_freedom)
            } else {
                (subsampling.uncounted_fraction * sample.variance(), sample.degrees_of_freedom())
            };
            sum.add(size * stratum.mean_unit_size() * within_variance, degrees_of_freedom);
        }
        let t_quantile = || student_t_quantile(level.tail_probabilities().1, sum.degrees_of_freedom());
        let margin = if sum.variance > 0.0 { t_quantile() * sum.variance.sqrt() } else { 0.0 };
        let estimate = observed_total + remainder;
        Some(Self { estimate, lower: f64::max(estimate - margin, observed_total), upper: estimate + margin })
    }
}

/// The upper 95% confidence bound on the fraction of all trees that bear, when no counted part of one does.
pub(crate) fn bound_bearing_fraction(strata: &[ValidatedStratum]) -> f64 {
    /// Strata this many times their size have no finite population correction to speak of.
    const INFINITE_POPULATION_SCALE: f64 = 1e6;
    let min_fraction =
        strata.iter().flat_map(|own| &own.sample).map(|tree| tree.unit.fraction).fold(1.0, f64::min);
    // A tree counted in part is not known to be bare. If it bears, that shows with at least the fraction counted.
    let scale = if min_fraction < 1.0 { INFINITE_POPULATION_SCALE } else { 1.0 };
    let sizes: Vec<_> =
        strata.iter().map(|own| (scale * own.tree_count as f64, own.sample.len() as f64)).collect();
    (solve_bearing_bound(&sizes) / min_fraction).min(1.0)
}

/// The same for whole trees.
///
/// Each of `strata` is a number of trees and a sample size. The bound is attained where bearing trees are
/// concentrated in the most thinly sampled strata.
fn solve_bearing_bound(strata: &[(f64, f64)]) -> f64 {
    const TAIL_PROBABILITY: f64 = 0.05;
    // Lagrange's condition makes a stratum's bare fraction proportional to its sampling fraction.
    let get_bare_fraction =
        |multiplier: f64, (size, sampled): (f64, f64)| (multiplier * sampled / size).min(1.0);
    let ln_probability_of_no_fruit = |multiplier: f64| -> f64 {
        let sampled = strata.iter().filter(|stratum| stratum.1 > 0.0);
        sampled.map(|&stratum| stratum.1 * get_bare_fraction(multiplier, stratum).ln()).sum()
    };
    // The sampled trees themselves are bare, so the multiplier is at least 1.
    let (mut low, mut high) = (1.0_f64, strata.iter().map(|stratum| stratum.0).fold(1.0, f64::max));
    for _ in 0..64 {
        let middle = (low * high).sqrt();
        *(if ln_probability_of_no_fruit(middle) < TAIL_PROBABILITY.ln() { &mut low } else { &mut high }) =
            middle;
    }
    let bare_count: f64 = strata.iter().map(|&stratum| stratum.0 * get_bare_fraction(high, stratum)).sum();
    1.0 - bare_count / strata.iter().map(|stratum| stratum.0).sum::<f64>()
}

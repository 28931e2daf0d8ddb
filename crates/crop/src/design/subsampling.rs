//! The variance that counting only parts of trees adds to their values.

use super::satterthwaite::VarianceSum;
use crate::data::moments::{POOLED_VARIANCE_WEIGHT, WeightedMean};
use crate::data::sample::StratumSample;

/// The part dispersion that stands for identical parts, which were probably rounded: a CV of 5% between halves.
const MIN_PART_DISPERSION: f64 = 0.001_25;

/// The second stage of one stratum's two-stage sample. The default is that of whole trees.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Subsampling {
    /// The estimated fraction of the sampled trees' crop that was not counted.
    pub uncounted_fraction: f64,
    /// The mean within-tree variance of a unit's value, over the square of the stratum's mean.
    pub squared_cv: f64,
    /// Of that variance; zero if no bearing tree on the farm has two counted parts.
    pub degrees_of_freedom: f64,
}

impl Subsampling {
    /// The within-tree fraction of the variance among values, given the squared CV of those values.
    ///
    /// Without replication it is the uncounted fraction, which is its upper bound for independent parts. The
    /// estimate replaces that bound as its degrees of freedom grow.
    pub fn compute_variance_fraction(self, squared_cv: f64) -> f64 {
        let weight = self.degrees_of_freedom / (self.degrees_of_freedom + 1.0);
        if self.uncounted_fraction == 0.0 || squared_cv <= 0.0 {
            return self.uncounted_fraction;
        }
        (self.squared_cv / squared_cv).powf(weight) * self.uncounted_fraction.powf(1.0 - weight)
    }
}

/// Each stratum's within-tree variance, shrunk towards what the farm's pooled part dispersion implies for it.
pub(crate) fn estimate_subsampling(strata: &[StratumSample]) -> Vec<Subsampling> {
    if strata.iter().flat_map(|stratum| &stratum.units).all(|unit| unit.fraction == 1.0) {
        return vec![Subsampling::default(); strata.len()];
    }
    let terms = || strata.iter().flat_map(list_terms);
    let replicated = || terms().filter_map(|term| Some((term.degrees_of_freedom, term.dispersion?)));
    let pooled = WeightedMean::from_pairs(replicated()).mean().map(|mean| mean.max(MIN_PART_DISPERSION));
    let farm: VarianceSum = replicated()
        .map(|(weight, dispersion)| (weight * dispersion.max(MIN_PART_DISPERSION), weight))
        .collect();

    let estimate = |stratum: &StratumSample| {
        let (terms, total) = (list_terms(stratum), stratum.compute_total());
        let uncounted_fraction = if total > 0.0 {
            1.0 - stratum.compute_observed_total() / total
        } else {
            let fractions = stratum.units.iter().map(|unit| (unit.tree_count, 1.0 - unit.fraction));
            WeightedMean::from_pairs(fractions).mean().unwrap_or_default()
        };
        let Some(pooled) = pooled.filter(|_| total > 0.0) else {
            return Subsampling { uncounted_fraction, ..Subsampling::default() };
        };
        let own_count: f64 = terms.iter().map(|term| term.degrees_of_freedom).sum();
        let own_weight = own_count / (own_count + POOLED_VARIANCE_WEIGHT);
        let (mut own, mut pooled_variance) = (VarianceSum::default(), 0.0);
        for term in &terms {
            let weight = term.dispersion.map_or(0.0, |_| own_weight);
            own.add(weight * term.odds * term.dispersion.unwrap_or_default(), term.degrees_of_freedom);
            pooled_variance += (1.0 - weight) * term.odds * pooled;
        }
        own.add(pooled_variance, farm.degrees_of_freedom());
        Subsampling {
            uncounted_fraction,
            squared_cv: own.variance / terms.len() as f64,
            // The pooled dispersion includes the stratum's own, so the two cannot add their degrees of freedom.
            degrees_of_freedom: own.degrees_of_freedom().min(farm.degrees_of_freedom().max(own_count)),
        }
    };
    strata.iter().map(estimate).collect()
}

/// One unit's part in the within-tree variance, which is `odds * dispersion`.
struct Term {
    /// Its uncounted odds, times the square of its relative size.
    odds: f64,
    /// Its part dispersion, relative to the square of the stratum's mean.
    dispersion: Option<f64>,
    degrees_of_freedom: f64,
}

/// Empty for a stratum without fruit.
fn list_terms(stratum: &StratumSample) -> Vec<Term> {
    let (mean, unit_size) = (stratum.compute_moments().mean, stratum.mean_unit_size());
    let terms = stratum.records().filter(|_| mean > 0.0).map(|(value, unit)| Term {
        odds: unit.uncounted_odds() * (unit.tree_count / unit_size).powi(2),
        dispersion: unit.part_dispersion.map(|dispersion| dispersion * (value / mean).powi(2)),
        degrees_of_freedom: unit.part_count as f64 - 1.0,
    });
    terms.collect()
}

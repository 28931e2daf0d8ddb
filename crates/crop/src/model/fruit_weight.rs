//! The weight of one fruit given the tree's count.
//!
//! The log weight is a level for each stratum, plus a common slope times the log count, plus noise. Trees are
//! weighted by their counts, so a stratum's level is its total weight over its total count. The levels go
//! through the same hierarchical model as the counts.

use ndarray::Array2;
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use windrow_dist::special::softmax;
use windrow_dist::variate::sample_normal;
use windrow_sim::Streams;

use super::posterior::sample_posterior;
use super::priors::{FRUIT_WEIGHT, LOAD_SLOPE_SDS, MAX_LOAD_SLOPE};
use super::statistics::{StratumStatistics, replace_zero_cv};
use crate::data::moments::{Moments, WeightedMean};
use crate::data::sample::{Sample, StratumSample};
use crate::data::stratum::{Tree, ValidatedStratum};
use crate::measure::Measure;

/// Sums of squares and products of the log count (x) and the log weight (y) about their means.
#[derive(Clone, Copy, Default)]
struct CrossProducts {
    degrees_of_freedom: f64,
    xx: f64,
    xy: f64,
    yy: f64,
}

/// The weighed trees of one stratum.
struct WeighedTrees {
    /// The log count at which the level applies; `None` in a stratum without counts.
    reference_ln_count: Option<f64>,
    /// Of one fruit, in kilograms.
    weight: WeightedMean,
    tree_count: f64,
    products: CrossProducts,
    variety: usize,
}

impl WeighedTrees {
    fn from_stratum(stratum: &ValidatedStratum, variety: usize) -> Self {
        let reference_ln_count =
            compute_mean_ln_count(stratum.weighed_trees().filter_map(|(tree, _)| tree.count))
                .or_else(|| compute_mean_ln_count(stratum.sample.iter().filter_map(|tree| tree.count)));
        let center = reference_ln_count.unwrap_or_default();
        let trees = || stratum.weighed_trees().map(|(tree, kg)| (tree.count.unwrap_or(center.exp()), kg));
        let (weight, tree_count) = (WeightedMean::from_pairs(trees()), trees().count() as f64);
        let mean_y =
            WeightedMean::from_pairs(trees().map(|(count, kg)| (count, kg.ln()))).mean().unwrap_or_default();
        let mut products =
            CrossProducts { degrees_of_freedom: (tree_count - 1.0).max(0.0), ..Default::default() };
        for (count, kg) in trees() {
            let (relative_count, x, y) =
                (count * tree_count / weight.total_weight, count.ln() - center, kg.ln() - mean_y);
            products.xx += relative_count * x * x;
            products.xy += relative_count * x * y;
            products.yy += relative_count * y * y;
        }
        Self { reference_ln_count, weight, tree_count, products, variety }
    }

    fn compute_statistics(&self, slope: f64) -> StratumStatistics {
        let CrossProducts { degrees_of_freedom, xx, xy, yy } = self.products;
        let residual_variance = (yy - 2.0 * slope * xy + slope * slope * xx).max(0.0) / degrees_of_freedom;
        StratumStatistics {
            sample_size: self.tree_count,
            mean: self.weight.mean().unwrap_or_default(),
            design_effect: self
                .weight
                .mean()
                .map_or(1.0, |_| self.tree_count / self.weight.effective_count()),
            cv: (degrees_of_freedom > 0.0).then(|| replace_zero_cv(residual_variance.sqrt())),
            third_cumulant: None,
            variety: self.variety,
            ln_expected_mean: 0.0,
        }
    }
}

/// The mean log count of the tree that a random fruit hangs on.
pub(crate) fn compute_mean_ln_count(counts: impl Iterator<Item = f64>) -> Option<f64> {
    WeightedMean::from_pairs(counts.filter(|&count| count > 0.0).map(|count| (count, count.ln()))).mean()
}

/// The slope's normal posterior, given the noise and the slope's prior.
#[derive(Clone, Copy)]
struct ConditionalSlope {
    mean: f64,
    sd: f64,
}

/// The fitted regression.
pub(crate) struct FruitWeightModel {
    strata: Vec<WeighedTrees>,
    slopes: Vec<ConditionalSlope>,
    slope_probabilities: Vec<f64>,
    /// The posterior mean of the slope.
    pub slope: f64,
    /// For each variety, the level that imputation uses in a stratum with no weighed tree.
    default_levels: Vec<f64>,
}

/// Joint posterior draws of the regression.
pub(crate) struct FruitWeightDraws {
    /// The log weight in kilograms at each stratum's reference count; stratum × draw.
    pub levels: Array2<f64>,
    /// The log of the noise's sd; stratum × draw.
    pub ln_noise_sds: Array2<f64>,
    pub slopes: Vec<f64>,
}

impl FruitWeightModel {
    /// `None` if no fruit was weighed. `varieties` has the index of each stratum's variety.
    pub fn fit(strata: &[ValidatedStratum], varieties: &[usize]) -> Option<Self> {
        strata.iter().find_map(|stratum| stratum.weighed_trees().next())?;
        let strata: Vec<_> = strata
            .iter()
            .zip(varieties)
            .map(|(stratum, &variety)| WeighedTrees::from_stratum(stratum, variety))
            .collect();
        let sum = |term: fn(&CrossProducts) -> f64| {
            strata.iter().map(|stratum| term(&stratum.products)).sum::<f64>()
        };
        let (xx, xy, yy, degrees_of_freedom) =
            (sum(|own| own.xx), sum(|own| own.xy), sum(|own| own.yy), sum(|own| own.degrees_of_freedom));
        let condition = |(ln_noise_sd, prior_sd): (f64, f64)| {
            let variance = (2.0 * ln_noise_sd).exp();
            let precision = xx / variance + prior_sd.powi(-2);
            let mean = xy / variance / precision;
            let deviance = yy / variance - mean * mean * precision + (precision * prior_sd * prior_sd).ln();
            let ln_posterior = FRUIT_WEIGHT.ln_cv.ln_density(ln_noise_sd)
                - degrees_of_freedom * ln_noise_sd
                - 0.5 * deviance;
            (ConditionalSlope { mean, sd: precision.sqrt().recip() }, ln_posterior)
        };
        let ln_noise_sds = (-16..=24).map(|step| FRUIT_WEIGHT.ln_cv.mean + 0.1 * f64::from(step));
        let (slopes, mut slope_probabilities): (Vec<_>, Vec<_>) = ln_noise_sds
            .flat_map(|ln_sd| LOAD_SLOPE_SDS.map(|prior_sd| (ln_sd, prior_sd)))
            .map(condition)
            .unzip();
        softmax(&mut slope_probabilities);
        let slope: f64 = slopes
            .iter()
            .zip(&slope_probabilities)
            .map(|(slope, probability)| probability * slope.mean)
            .sum();
        let levels = strata.iter().filter_map(|stratum| Some((stratum.variety, stratum.weight.mean()?.ln())));
        let farm_level = Moments::from_values(levels.clone().map(|(_, level)| level)).mean;
        let mut by_variety = vec![WeightedMean::default(); strata.len()];
        levels.for_each(|(variety, level)| by_variety[variety].add(1.0, level));
        let default_levels = by_variety.iter().map(|level| level.mean().unwrap_or(farm_level)).collect();
        Some(Self {
            strata,
            slopes,
            slope_probabilities,
            slope: slope.clamp(-MAX_LOAD_SLOPE, MAX_LOAD_SLOPE),
            default_levels,
        })
    }

    /// The point estimate of a stratum's level, which imputation uses.
    pub fn get_level(&self, stratum: usize) -> f64 {
        let own = &self.strata[stratum];
        own.weight.mean().map_or(self.default_levels[own.variety], f64::ln)
    }

    /// How far `ln_count` lies from the log count at which the stratum's level applies.
    pub fn get_load_offset(&self, stratum: usize, ln_count: f64) -> f64 {
        self.strata[stratum].reference_ln_count.map_or(0.0, |reference| ln_count - reference)
    }

    /// A measure that was not recorded on a tree, from the other one, with the tree's load offset.
    fn impute_value(&self, stratum: usize, tree: Tree, measure: Measure) -> Option<(f64, f64)> {
        let level = self.get_level(stratum);
        Some(match measure {
            _ if !tree.has_fruit() => (0.0, 0.0),
            // The slope is left out here, because its inverse is unstable.
            Measure::Fruit => (tree.kg? / level.exp(), self.get_load_offset(stratum, tree.kg?.ln() - level)),
            Measure::Weight => {
                let offset = self.get_load_offset(stratum, tree.count?.ln());
                (tree.count? * (level + self.slope * offset).exp(), offset)
            }
        })
    }

    pub fn sample(&self, draw_count: usize, streams: Streams) -> FruitWeightDraws {
        let statistics: Vec<_> =
            self.strata.iter().map(|stratum| stratum.compute_statistics(self.slope)).collect();
        let posterior = sample_posterior(&statistics, &FRUIT_WEIGHT, draw_count, streams.child(0));
        let (rng, distribution) = (&mut streams.stream(0), WeightedIndex::new(&self.slope_probabilities));
        let sample_slope = |_| {
            let Ok(distribution) = &distribution else { return self.slope };
            let ConditionalSlope { mean, sd } = self.slopes[rng.sample(distribution)];
            (mean + sd * sample_normal(rng)).clamp(-MAX_LOAD_SLOPE, MAX_LOAD_SLOPE)
        };
        let slopes = (0..draw_count).map(sample_slope).collect();
        FruitWeightDraws { levels: posterior.ln_means, ln_noise_sds: posterior.ln_cvs, slopes }
    }
}

/// One measure on every sampled tree, imputed where only the other one was recorded. `None` if the sample says
/// nothing about it.
///
/// Without a `model` not even a bare tree is imputed, since that would select for bare trees.
pub(crate) fn complete_sample(
    strata: &[ValidatedStratum],
    measure: Measure,
    model: Option<&FruitWeightModel>,
) -> Option<Sample> {
    let complete_stratum = |(index, stratum): (usize, &ValidatedStratum)| {
        let mut sample = StratumSample { tree_count: stratum.tree_count, ..StratumSample::default() };
        for &tree in &stratum.sample {
            let imputed = || model?.impute_value(index, tree, measure);
            let value = match tree.get_value(measure) {
                Some(value) => value,
                None => {
                    let Some((value, load_offset)) = imputed() else { continue };
                    sample.imputed.add(value * tree.unit.observed_tree_count(), load_offset);
                    value
                }
            };
            sample.values.push(value);
            sample.units.push(tree.unit);
            sample.roster_indices.extend(tree.roster_index);
        }
        sample
    };
    let sample = Sample { strata: strata.iter().enumerate().map(complete_stratum).collect() };
    (sample.has_fruit() || sample.is_census()).then_some(sample)
}

//! Draws of single totals, and their summaries.

use std::sync::Arc;

use ndarray::ArrayView1;
use windrow_dist::{Level, Summary};

use super::joint_draws::JointDraws;
use crate::data::moments::Moments;
use crate::data::stratum::GRAMS_PER_KILOGRAM;
use crate::error::EstimateError;
use crate::measure::{ByMeasure, Measure};

/// The draws of one total or multiplier.
#[derive(Clone, Debug)]
pub(crate) struct TotalDraws {
    pub draws: Vec<f64>,
    /// How many of its mean and variance the data determine.
    pub moment_count: usize,
}

impl TotalDraws {
    pub fn multiply(&self, other: &Self) -> Self {
        let draws = self.draws.iter().zip(&other.draws).map(|(own, other)| own * other).collect();
        Self { draws, moment_count: self.moment_count.min(other.moment_count) }
    }

    pub fn add_constant(mut self, constant: f64) -> Self {
        self.draws.iter_mut().for_each(|draw| *draw += constant);
        self
    }

    pub fn summarize(&self, level: Level) -> Result<Summary, EstimateError> {
        let summary = summarize_draws(&self.draws, level)?;
        let has_moment = |order: usize| self.moment_count >= order || summary.sd == Some(0.0);
        Ok(Summary {
            mean: summary.mean.filter(|_| has_moment(1)),
            sd: summary.sd.filter(|_| has_moment(2)),
            ..summary
        })
    }
}

/// A summary whose Monte Carlo errors allow for autocorrelation.
pub(crate) fn summarize_draws(draws: &[f64], level: Level) -> Result<Summary, EstimateError> {
    if let Some(&first) = draws.first().filter(|&&first| draws.iter().all(|&draw| draw == first)) {
        return Ok(Summary::from_constant(first));
    }
    let mut summary = Summary::from_draws(draws, level)?;
    let Summary { lower, median, upper, mc_error: ref mut error, .. } = summary;
    error.mean *= compute_error_inflation(draws, |draw| draw - median);
    error.sd *= compute_error_inflation(draws, |draw| (draw - median).powi(2));
    for (error, quantile) in
        [(&mut error.lower, lower), (&mut error.median, median), (&mut error.upper, upper)]
    {
        *error *= compute_error_inflation(draws, |draw| f64::from(draw < quantile));
    }
    Ok(summary)
}

/// The standard error of the mean of `statistic` by batch means, over that for independent draws; at least 1.
pub(crate) fn compute_error_inflation(draws: &[f64], statistic: impl Fn(f64) -> f64) -> f64 {
    let batch_size = draws.len().isqrt().max(1);
    let mut sum_of_squares = 0.0;
    let sum_batch = |batch: &[f64]| {
        let values = batch.iter().map(|&draw| statistic(draw));
        let (sum, squares) =
            values.fold((0.0, 0.0), |(sum, squares), value| (sum + value, squares + value * value));
        sum_of_squares += squares;
        sum
    };
    let batch_sums: Vec<f64> = draws.chunks_exact(batch_size).map(sum_batch).collect();
    let batches = Moments::from_values(batch_sums.iter().copied());
    let variance_if_independent = sum_of_squares / batches.count - batches.mean.powi(2) / batch_size as f64;
    let ratio = (batches.variance() / variance_if_independent).sqrt();
    if ratio.is_finite() { ratio.max(1.0) } else { 1.0 }
}

/// One measure's draws for every stratum.
pub(crate) struct MeasureDraws {
    pub strata: Vec<TotalDraws>,
    /// How many of the mean and variance of the farm's total the data determine.
    pub farm_moment_count: usize,
    /// The farm's total at the point estimate of the fruit weight, if that weight is a source of uncertainty.
    pub farm_given_fruit_weight: Option<Vec<f64>>,
}

/// How many of the mean and variance of one stratum's total the data determine.
#[derive(Clone, Copy, Debug)]
struct MomentCounts {
    alone: usize,
    /// As one term of a sum, where a stratum whose sample is bare does no harm.
    in_sum: usize,
}

impl MomentCounts {
    fn limit_to(&mut self, moment_count: usize) {
        *self = Self { alone: self.alone.min(moment_count), in_sum: self.in_sum.min(moment_count) };
    }
}

/// Every stratum's totals at one [`Stage`](crate::Stage).
#[derive(Clone, Debug)]
pub(crate) struct StageTotals {
    pub draws: JointDraws,
    moment_counts: ByMeasure<Vec<MomentCounts>>,
    farm_given_fruit_weight: ByMeasure<Vec<f64>>,
}

impl StageTotals {
    pub fn new(mut measures: ByMeasure<MeasureDraws>, stratum_count: usize, draw_count: usize) -> Self {
        let moment_counts = measures.map(|measure| {
            let count_moments = |total: &TotalDraws| MomentCounts {
                alone: total.moment_count,
                in_sum: total.moment_count.max(measure.farm_moment_count),
            };
            measure.strata.iter().map(count_moments).collect()
        });
        let farm_given_fruit_weight =
            ByMeasure::from_fn(|measure| measures.get(measure)?.farm_given_fruit_weight.clone());
        let blocks = ByMeasure::from_fn(|measure| {
            Some(measures.take(measure)?.strata.into_iter().map(|total| total.draws).collect())
        });
        let draws = JointDraws::from_blocks(blocks, stratum_count, draw_count);
        Self { draws, moment_counts, farm_given_fruit_weight }
    }

    pub fn has_measure(&self, measure: Measure) -> bool {
        self.moment_counts.get(measure).is_some()
    }

    pub fn multiply(&mut self, stratum: usize, measure: Measure, multiplier: &TotalDraws) {
        if let Some(mut draws) = self.draws.get_block_draws_mut(stratum, measure) {
            draws *= &ArrayView1::from(&multiplier.draws);
        }
        if let Some(counts) = self.moment_counts.get_mut(measure) {
            counts[stratum].limit_to(multiplier.moment_count);
        }
    }

    /// Derives the weight from the count in each stratum that has `fruit_grams`, or the count from the weight if no
    /// fruit were counted. A measure that the totals lack needs `fruit_grams` in every stratum.
    pub fn apply_fruit_weights(&mut self, fruit_grams: &[Option<Arc<TotalDraws>>]) {
        let (source, derived) = match self.has_measure(Measure::Fruit) {
            true => (Measure::Fruit, Measure::Weight),
            false => (Measure::Weight, Measure::Fruit),
        };
        self.draws.add_missing_measure();
        let mut moment_counts = ByMeasure::from_fn(|measure| {
            self.moment_counts.get(measure).or(self.moment_counts.get(source)).cloned()
        });
        let mut given_fruit_weight = vec![0.0; self.draws.draw_count()];
        for (stratum, grams) in fruit_grams.iter().enumerate() {
            let Some(known) = self.sum_strata(&[stratum], source) else { continue };
            let Some(mut draws) = self.draws.get_block_draws_mut(stratum, derived) else { continue };
            if let Some(grams) = grams {
                for ((draw, known), grams) in draws.iter_mut().zip(&known.draws).zip(&grams.draws) {
                    let fruit_kg = grams / GRAMS_PER_KILOGRAM;
                    *draw = if source == Measure::Fruit { known * fruit_kg } else { known / fruit_kg };
                }
                if let Some((counts, known)) =
                    moment_counts.get_mut(derived).zip(self.moment_counts.get(source))
                {
                    counts[stratum] = known[stratum];
                    counts[stratum].limit_to(grams.moment_count);
                }
            }
            if known.draws.iter().any(|&draw| draw > 0.0) {
                add_scaled_to_mean(&mut given_fruit_weight, Some(&known), draws.mean().unwrap_or_default());
            }
        }
        self.moment_counts = moment_counts;
        self.farm_given_fruit_weight = ByMeasure::from_fn(|measure| match measure == derived {
            true => Some(given_fruit_weight.clone()),
            false => self.farm_given_fruit_weight.get(measure).cloned(),
        });
    }

    /// The draws of the total of some `strata`.
    pub fn sum_strata(&self, strata: &[usize], measure: Measure) -> Option<TotalDraws> {
        let all_counts = self.moment_counts.get(measure)?;
        let counts = strata.iter().map(|&stratum| all_counts[stratum]);
        Some(TotalDraws {
            draws: self.draws.sum_selected_blocks(strata.iter().copied(), measure)?,
            moment_count: counts
                .clone()
                .map(|own| own.in_sum)
                .min()
                .min(counts.map(|own| own.alone).max())?,
        })
    }

    /// The mean of each stratum's draws.
    pub fn compute_means(&self, measure: Measure) -> Option<Vec<f64>> {
        (0..self.draws.block_count())
            .map(|stratum| self.draws.get_block_draws(stratum, measure)?.mean())
            .collect()
    }

    /// Proportional to the farm's total on the tree if the fruit weight were known; `None` if it adds no uncertainty.
    pub fn get_farm_given_fruit_weight(&self, measure: Measure) -> Option<&[f64]> {
        self.farm_given_fruit_weight.get(measure).map(Vec::as_slice)
    }
}

/// Adds to `sums` the draws of `multiplier` scaled to have `mean`, or `mean` itself if there is no multiplier.
pub(crate) fn add_scaled_to_mean(sums: &mut [f64], multiplier: Option<&TotalDraws>, mean: f64) {
    match multiplier {
        Some(TotalDraws { draws, .. }) => {
            let scale = mean * draws.len() as f64 / draws.iter().sum::<f64>();
            sums.iter_mut().zip(draws).for_each(|(sum, draw)| *sum += scale * draw);
        }
        None => sums.iter_mut().for_each(|sum| *sum += mean),
    }
}

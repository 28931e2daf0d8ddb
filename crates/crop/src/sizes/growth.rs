//! Growth in length from the measurements to the harvest. Days are counted from the last measurement.

use std::collections::BTreeMap;

use windrow_dist::special::softmax;
use windrow_dist::variate::sample_normal;
use windrow_sim::{Stream, Streams};

use super::sample::Record;
use crate::categorical::sample_index;
use crate::data::moments::{Moments, WeightedMean};
use crate::data::uncertain::Uncertain;

/// Measurements fewer days apart than this are one occasion, and say nothing about growth.
pub(super) const MIN_GROWTH_DAYS: i32 = 7;
const MIN_TAGGED_FRUIT: usize = 3;
/// The prior sd of the relative change in the rate each day, and the grid of its values.
const DECAY_PRIOR_SD: f64 = 0.008;
const DECAY_GRID: (std::ops::RangeInclusive<i32>, f64) = (-16..=40, 0.001);
/// The sd, relative to the length, of an error that all fruit share on one date: water status and the operator.
const DATE_ERROR_CV: f64 = 0.003;
/// The log sd of the future rate around the extrapolated one: at once, and added for each day ahead.
const EXTRAPOLATION_SD: (f64, f64) = (0.1, 0.002);
/// The prior mean and sd of [`GrowthDraw::proportionality`] for a fitted rate.
const PROPORTIONALITY_PRIOR: (f64, f64) = (0.5, 0.3);

/// A length that was measured on one day.
#[derive(Clone, Copy, Debug)]
pub(super) struct Measurement<'a> {
    pub record: Record<'a>,
    pub day: i32,
    pub length: f64,
}

/// Where a growth rate comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum GrowthSource {
    /// The user stated it.
    Stated,
    /// It was fitted to fruit that were measured on several dates.
    TaggedFruit,
    /// It was fitted to samples of different fruit from the same blocks.
    RepeatedSamples,
}

/// One growth curve.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GrowthDraw {
    /// The rate of the mean fruit on day 0, which decays exponentially.
    rate: f64,
    decay: f64,
    /// 0 if all fruit gain the same length, and 1 if each gains in proportion to its length.
    pub proportionality: f64,
}

impl GrowthDraw {
    /// The length that the mean fruit gains between two days.
    pub fn compute_gain(&self, from_day: f64, to_day: f64) -> f64 {
        self.rate * (integrate_decay(self.decay, to_day) - integrate_decay(self.decay, from_day))
    }
}

fn integrate_decay(decay: f64, day: f64) -> f64 {
    if decay == 0.0 { day } else { -(-decay * day).exp_m1() / decay }
}

/// The weighted least-squares rate for one value of the decay.
#[derive(Clone, Copy, Debug)]
pub(super) struct RateFit {
    decay: f64,
    rate: f64,
    precision: f64,
    residual_squares: f64,
}

#[derive(Clone, Debug)]
pub(super) enum Growth {
    Stated(Uncertain),
    Fitted { source: GrowthSource, fits: Vec<RateFit>, probabilities: Vec<f64>, proportionality: (f64, f64) },
}

/// The days and lengths of one tagged fruit, or of one block's samples.
type Series = Vec<(i32, f64)>;

impl Growth {
    /// `None` if nothing was measured on two occasions. `measurements` are in the order of the sample's records.
    pub fn fit(measurements: &[Measurement]) -> Option<Self> {
        let to_series = |run: &[Measurement]| run.iter().map(|each| (each.day, each.length)).collect();
        let fruit = measurements.chunk_by(|one, other| one.record.is_same_fruit(&other.record));
        let tagged: Vec<Series> = fruit.map(to_series).filter(spans_two_occasions).collect();
        let (source, proportionality, series) = if tagged.len() >= MIN_TAGGED_FRUIT {
            (GrowthSource::TaggedFruit, fit_proportionality(&tagged), tagged)
        } else {
            let groups = measurements.chunk_by(|one, other| one.record.group == other.record.group);
            let series = groups.map(list_tree_means).filter(spans_two_occasions).collect();
            (GrowthSource::RepeatedSamples, PROPORTIONALITY_PRIOR, series)
        };
        if series.is_empty() {
            return None;
        }
        let decays = || DECAY_GRID.0.map(|step| f64::from(step) * DECAY_GRID.1);
        let lengths = Moments::from_values(series.iter().flatten().map(|point| point.1));
        let squares = decays().map(|decay| fit_rate(&series, decay, |_| 1.0).residual_squares);
        let variance =
            squares.fold(f64::INFINITY, f64::min) / (lengths.count - series.len() as f64 - 1.0).max(1.0);
        let mut counts_by_day = BTreeMap::new();
        series.iter().flatten().for_each(|point| *counts_by_day.entry(point.0).or_insert(0.0) += 1.0);
        let get_weight =
            |day| (variance + counts_by_day[&day] * (DATE_ERROR_CV * lengths.mean).powi(2)).recip();
        let fits: Vec<RateFit> = decays().map(|decay| fit_rate(&series, decay, get_weight)).collect();
        let mut probabilities: Vec<f64> = fits
            .iter()
            .map(|fit| -0.5 * (fit.residual_squares + (fit.decay / DECAY_PRIOR_SD).powi(2)))
            .collect();
        softmax(&mut probabilities);
        Some(Self::Fitted { source, fits, probabilities, proportionality })
    }

    pub fn get_source(&self) -> GrowthSource {
        if let Self::Fitted { source, .. } = self { *source } else { GrowthSource::Stated }
    }

    /// The most probable curve, which aligns measurements of different days.
    pub fn get_estimate(&self) -> GrowthDraw {
        match self {
            Self::Stated(rate) => GrowthDraw { rate: rate.median(), ..GrowthDraw::default() },
            Self::Fitted { fits, probabilities, proportionality, .. } => {
                let best = fits.iter().zip(probabilities).max_by(|one, other| one.1.total_cmp(other.1));
                let (rate, decay) = best.map_or((0.0, 0.0), |(fit, _)| (fit.rate, fit.decay));
                GrowthDraw { rate, decay, proportionality: proportionality.0 }
            }
        }
    }

    /// Curves for the `day_count` days after the last measurement. A stated range includes the doubt of extrapolation.
    pub fn sample(&self, day_count: f64, draw_count: usize, streams: Streams) -> Vec<GrowthDraw> {
        let extrapolation_sd = EXTRAPOLATION_SD.0.hypot(EXTRAPOLATION_SD.1 * day_count);
        let sample_error = |rng: &mut Stream| (extrapolation_sd * sample_normal(rng)).exp();
        match self {
            Self::Stated(rate) => {
                let mut rates = rate.sample(draw_count, streams);
                if rates.iter().all(|&rate| rate == rates[0]) {
                    rates = streams.sample_many(draw_count, |rng| rate.median() * sample_error(rng));
                }
                rates.into_iter().map(|rate| GrowthDraw { rate, ..GrowthDraw::default() }).collect()
            }
            Self::Fitted { fits, probabilities, proportionality: (mean, sd), .. } => {
                streams.sample_many(draw_count, |rng| {
                    let fit = fits[sample_index(probabilities, 1.0, rng)];
                    let rate =
                        (fit.rate + sample_normal(rng) / fit.precision.sqrt()).max(0.0) * sample_error(rng);
                    GrowthDraw { rate, decay: fit.decay, proportionality: mean + sd * sample_normal(rng) }
                })
            }
        }
    }
}

fn spans_two_occasions(series: &Series) -> bool {
    let days = || series.iter().map(|point| point.0);
    days().max().zip(days().min()).is_some_and(|(last, first)| last - first >= MIN_GROWTH_DAYS)
}

/// Fruit of one tree are not independent, so each tree gives one point for each day.
fn list_tree_means(group: &[Measurement]) -> Series {
    let mut series = Vec::new();
    for tree in group.chunk_by(|one, other| one.record.is_on_same_tree(&other.record)) {
        let mut by_day: BTreeMap<i32, WeightedMean> = BTreeMap::new();
        tree.iter().for_each(|each| by_day.entry(each.day).or_default().add(1.0, each.length));
        series.extend(by_day.into_iter().filter_map(|(day, lengths)| Some((day, lengths.mean()?))));
    }
    series
}

/// Regresses length on the integrated decay, with an intercept for each series.
fn fit_rate(series: &[Series], decay: f64, get_weight: impl Fn(i32) -> f64) -> RateFit {
    let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
    let mut points = Vec::new();
    for own in series {
        points.clear();
        points.extend(
            own.iter().map(|&(day, length)| (get_weight(day), integrate_decay(decay, day.into()), length)),
        );
        let mean_x = WeightedMean::from_pairs(points.iter().map(|point| (point.0, point.1)))
            .mean()
            .unwrap_or_default();
        let mean_y = WeightedMean::from_pairs(points.iter().map(|point| (point.0, point.2)))
            .mean()
            .unwrap_or_default();
        for (weight, x, y) in points.iter().map(|point| (point.0, point.1 - mean_x, point.2 - mean_y)) {
            (xx, xy, yy) = (xx + weight * x * x, xy + weight * x * y, yy + weight * y * y);
        }
    }
    RateFit { decay, rate: xy / xx, precision: xx, residual_squares: (yy - xy * xy / xx).max(0.0) }
}

/// The posterior mean and sd of the elasticity of a fruit's gain in its length, among fruit of the same two days.
///
/// The length is the mean of the first and the last, whose error is uncorrelated with that of their difference.
fn fit_proportionality(tagged: &[Series]) -> (f64, f64) {
    let mut cohorts: BTreeMap<(i32, i32), Vec<(f64, f64)>> = BTreeMap::new();
    for (first, last) in tagged.iter().filter_map(|series| series.first().zip(series.last())) {
        cohorts.entry((first.0, last.0)).or_default().push(((first.1 + last.1) / 2.0, last.1 - first.1));
    }
    let (mut xx, mut xy, mut yy, mut degrees_of_freedom) = (0.0, 0.0, 0.0, -1.0);
    for cohort in cohorts.values() {
        let length = Moments::from_values(cohort.iter().map(|fruit| fruit.0));
        let gain = Moments::from_values(cohort.iter().map(|fruit| fruit.1));
        let slope_if_proportional = gain.mean / length.mean;
        xx += length.squares * slope_if_proportional.powi(2);
        xy +=
            slope_if_proportional * cohort.iter().map(|fruit| (fruit.0 - length.mean) * fruit.1).sum::<f64>();
        (yy, degrees_of_freedom) = (yy + gain.squares, degrees_of_freedom + length.degrees_of_freedom());
    }
    let (prior_mean, prior_precision) = (PROPORTIONALITY_PRIOR.0, PROPORTIONALITY_PRIOR.1.powi(-2));
    if degrees_of_freedom < 3.0 || xx <= 0.0 {
        return PROPORTIONALITY_PRIOR;
    }
    let variance = ((yy - xy * xy / xx) / degrees_of_freedom).max(1e-6 * xx);
    let precision = xx / variance + prior_precision;
    ((xy / variance + prior_precision * prior_mean) / precision, precision.sqrt().recip())
}

//! The measurement model, for records whose errors are shared among trees: quick counts, and one side of the rows.
//!
//! Each such record gets its posterior mean as its value, and then enters the hierarchical model like any other.
//! Each joint draw carries one draw of the error in every stratum's sample total.

mod mixed_model;
pub(crate) mod quick_counts;
mod sides;

use ndarray::Array2;
use windrow_dist::variate::sample_normal;
use windrow_sim::{Stream, Streams};

use self::quick_counts::QuickCountModel;
use self::sides::{SideEffect, fit_side_effects};
use crate::data::moments::WeightedMean;
use crate::data::sample::Sample;
use crate::data::stratum::ValidatedStratum;
use crate::data::survey::SampledTree;
use crate::error::EstimateError;
use crate::measure::Measure;

/// A relative error's denominator is at least this fraction of the first estimate of the predicted values' total.
const MIN_RELATIVE_TOTAL: f64 = 0.5;
/// The support of the log of a multiplier, on either side of zero.
const MAX_LN_MULTIPLIER: f64 = 5.0;

/// The fitted model, with its draws. It is empty for careful counts of whole trees or of limbs.
#[derive(Clone, Debug, Default)]
pub(crate) struct MeasurementModel {
    pub quick_counts: Option<QuickCountModel>,
    /// Draws of each counter's ratio of quick counts to careful values.
    pub ratio_draws: Vec<Vec<f64>>,
    /// The relative variances of the farm's total that come from the calibration, and from the side counted.
    pub calibration_variance: f64,
    pub side_variance: f64,
    /// The true sample total over the estimated one; draw × stratum.
    multipliers: Option<Array2<f64>>,
}

impl MeasurementModel {
    /// Corrects the trees counted on one side, and adds those with only a quick count to the strata's samples.
    pub fn fit(
        records: &[SampledTree],
        strata: &mut [ValidatedStratum],
        draw_count: usize,
        streams: Streams,
    ) -> Result<Self, EstimateError> {
        let sides = fit_side_effects(records, strata);
        let quick_counts = QuickCountModel::fit(records, strata)?;
        if sides.is_empty() && quick_counts.is_none() {
            return Ok(Self::default());
        }
        quick_counts.iter().for_each(|model| model.impute_values(strata));
        let scales = StratumScales::new(strata, quick_counts.as_ref());
        let draws = streams.sample_many(draw_count, |rng| scales.sample(&sides, quick_counts.as_ref(), rng));

        let counter_count = quick_counts.as_ref().map_or(0, |model| model.counters.len());
        let list_ratios = |counter: usize| draws.iter().map(|draw| draw.ratios[counter]).collect();
        let average = |term: fn(&ErrorDraw) -> f64| draws.iter().map(term).sum::<f64>() / draw_count as f64;
        let get_multiplier = |(draw, stratum): (usize, usize)| draws[draw].multipliers[stratum];
        Ok(Self {
            quick_counts,
            ratio_draws: (0..counter_count).map(list_ratios).collect(),
            calibration_variance: average(|draw| draw.calibration_error.powi(2)),
            side_variance: average(|draw| draw.side_error.powi(2)),
            multipliers: Some(Array2::from_shape_fn((draw_count, strata.len()), get_multiplier)),
        })
    }

    /// Whether the errors apply to a measure. Without a fruit weight, quick counts predict only one of the two.
    pub fn affects(&self, sample: &Sample) -> bool {
        self.side_variance > 0.0 || sample.units().any(|unit| unit.is_predicted())
    }

    /// Multiplies each draw of a stratum's total by that draw's error.
    pub fn apply_errors(&self, stratum: usize, totals: &mut [f64]) {
        if let Some(multipliers) = &self.multipliers {
            totals.iter_mut().zip(multipliers.column(stratum)).for_each(|(total, factor)| *total *= factor);
        }
    }
}

#[derive(Clone, Default)]
struct ErrorDraw {
    multipliers: Vec<f64>,
    ratios: Vec<f64>,
    /// The relative errors of the farm's total.
    calibration_error: f64,
    side_error: f64,
}

/// What turns errors of sample totals into relative errors of the strata and the farm.
struct StratumScales {
    sample_totals: Vec<f64>,
    /// The expansion estimate of each stratum's total.
    totals: Vec<f64>,
    is_sampled: Vec<bool>,
}

impl StratumScales {
    fn new(strata: &[ValidatedStratum], quick_counts: Option<&QuickCountModel>) -> Self {
        let measure = quick_counts.map_or(Measure::Fruit, |model| model.measure);
        let mut sample_totals =
            quick_counts.map_or(vec![0.0; strata.len()], |model| model.sum_predicted_scales(strata.len()));
        let mut totals = Vec::new();
        for (stratum, sample_total) in strata.iter().zip(&mut sample_totals) {
            let values = stratum.sample.iter().filter_map(|tree| {
                let value = tree.get_value(measure).or(tree.kg.filter(|_| quick_counts.is_none()));
                Some((tree.unit.tree_count, value?))
            });
            let values = WeightedMean::from_pairs(values);
            let mean = values.mean().unwrap_or_default();
            *sample_total = (MIN_RELATIVE_TOTAL * *sample_total).max(mean * values.total_weight);
            totals.push(mean * stratum.tree_count as f64);
        }
        let is_sampled = strata.iter().map(|stratum| !stratum.sample.is_empty()).collect();
        Self { sample_totals, totals, is_sampled }
    }

    fn average_errors(&self, errors: &[f64]) -> f64 {
        let pairs = self.totals.iter().copied().zip(errors.iter().copied());
        WeightedMean::from_pairs(pairs).mean().unwrap_or_default()
    }

    fn sample(
        &self,
        sides: &[SideEffect],
        quick_counts: Option<&QuickCountModel>,
        rng: &mut Stream,
    ) -> ErrorDraw {
        let mut errors = vec![0.0; self.totals.len()];
        let ratios = quick_counts.map(|model| model.sample_errors(&mut errors, rng)).unwrap_or_default();
        for (error, total) in errors.iter_mut().zip(&self.sample_totals) {
            *error /= total.max(f64::MIN_POSITIVE);
        }
        let calibration_error = self.average_errors(&errors);
        for side in sides {
            let excess_error = side.excess_sd * sample_normal(rng);
            errors
                .iter_mut()
                .zip(&side.sensitivities)
                .for_each(|(error, slope)| *error += slope * excess_error);
        }
        // An unsampled stratum is predicted from the others, and so shares their error.
        let farm_error = self.average_errors(&errors);
        for (error, &is_sampled) in errors.iter_mut().zip(&self.is_sampled) {
            *error = if is_sampled { *error } else { farm_error }
                .clamp(-MAX_LN_MULTIPLIER, MAX_LN_MULTIPLIER)
                .exp();
        }
        ErrorDraw {
            multipliers: errors,
            ratios,
            calibration_error,
            side_error: farm_error - calibration_error,
        }
    }
}

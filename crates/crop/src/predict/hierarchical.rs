//! The totals under the hierarchical model: the sampled trees as recorded, plus draws for the others.

use ndarray::Array2;
use windrow_sim::Streams;

use super::remainder::RemainderSampler;
use super::total::{MeasureDraws, TotalDraws};
use super::weight_link::WeightLink;
use crate::data::moments::pool_squared_cv;
use crate::data::sample::Sample;
use crate::design::subsampling::estimate_subsampling;
use crate::measure::{ByMeasure, Measure};
use crate::model::fruit_weight::FruitWeightModel;
use crate::model::measurement::MeasurementModel;
use crate::model::posterior::sample_posterior;
use crate::model::priors::{CROP, MAX_MEAN_OVER_HEAVIEST_TREE};
use crate::model::statistics::StratumStatistics;
use crate::parallel::map_indices;

/// For a mean and for an sd to be reported: the minimum number of bearing trees in the sample, and the minimum
/// sample size over the squared CV. Below these the moment would mostly reflect the bound on a stratum's mean.
const MOMENT_REQUIREMENTS: [(usize, f64); 2] = [(3, 3.0), (7, 12.0)];
/// The label of the streams that link weights to counts; each measure's own label is its number.
const LINK_STREAMS: u64 = 2;

/// With a fruit weight, the weight is derived from the counts draw by draw. Without one, no tree links the two
/// measures, and each is predicted from its own trees.
pub(crate) fn predict_totals(
    samples: &ByMeasure<Sample>,
    statistics: &ByMeasure<Vec<StratumStatistics>>,
    fruit_weight: Option<&FruitWeightModel>,
    measurement: &MeasurementModel,
    draw_count: usize,
    streams: Streams,
) -> ByMeasure<MeasureDraws> {
    let predict = |measure: Measure| {
        let (sample, statistics) = (samples.get(measure)?, statistics.get(measure)?);
        Some(Remainder::predict(sample, statistics, draw_count, streams.child(measure as u64)))
    };
    if let (Some(model), Some(yields)) = (fruit_weight, &samples.weight_kg)
        && let Some(counts) = predict(Measure::Fruit)
    {
        return link_weights(&counts, yields, model, measurement, draw_count, streams);
    }
    ByMeasure::from_fn(|measure| {
        let mut remainder = predict(measure)?;
        let mut totals = std::mem::take(&mut remainder.totals);
        let has_errors = measurement.affects(remainder.sample);
        for (index, (draws, sample)) in totals.iter_mut().zip(&remainder.sample.strata).enumerate() {
            let observed_total = sample.compute_observed_total();
            draws.iter_mut().for_each(|draw| *draw += observed_total);
            if has_errors {
                measurement.apply_errors(index, draws);
            }
        }
        Some(remainder.attach_moment_counts(totals, None))
    })
}

fn link_weights(
    counts: &Remainder,
    yields: &Sample,
    model: &FruitWeightModel,
    measurement: &MeasurementModel,
    draw_count: usize,
    streams: Streams,
) -> ByMeasure<MeasureDraws> {
    let regression = model.sample(draw_count, streams.child(Measure::Weight as u64));
    let pairs = map_indices(yields.strata.len(), true, |index| {
        let link = WeightLink::new(model, index, &counts.sample.strata[index], &yields.strata[index]);
        let rng = &mut streams.child(LINK_STREAMS).stream(index as u64);
        let (mut fruit, mut kg) =
            link.predict(&counts.totals[index], counts.ln_means.row(index), &regression, rng);
        measurement.apply_errors(index, &mut fruit);
        measurement.apply_errors(index, &mut kg);
        (fruit, kg)
    });
    let (count_totals, weight_totals) = pairs.into_iter().unzip();
    let sum_at_point_estimates = |sample: &Sample, get_scale: &dyn Fn(usize) -> f64| {
        let mut farm = sample.has_imputed_values().then(|| vec![0.0; draw_count])?;
        for (index, (remainders, own)) in counts.totals.iter().zip(&sample.strata).enumerate() {
            let (observed_total, scale) = (own.compute_observed_total(), get_scale(index));
            let mut totals: Vec<f64> = remainders.iter().map(|rest| observed_total + scale * rest).collect();
            measurement.apply_errors(index, &mut totals);
            farm.iter_mut().zip(totals).for_each(|(sum, total)| *sum += total);
        }
        Some(farm)
    };
    let given_weight = sum_at_point_estimates(yields, &|index| model.get_level(index).exp());
    ByMeasure {
        fruit: Some(
            counts.attach_moment_counts(count_totals, sum_at_point_estimates(counts.sample, &|_| 1.0)),
        ),
        weight_kg: Some(counts.attach_moment_counts(weight_totals, given_weight)),
    }
}

/// One measure on the unsampled trees and uncounted parts of every stratum.
struct Remainder<'a> {
    sample: &'a Sample,
    statistics: &'a [StratumStatistics],
    totals: Vec<Vec<f64>>,
    /// The log of the mean that each total was drawn with; stratum × draw.
    ln_means: Array2<f64>,
}

impl<'a> Remainder<'a> {
    fn predict(
        sample: &'a Sample,
        statistics: &'a [StratumStatistics],
        draw_count: usize,
        streams: Streams,
    ) -> Self {
        let stratum_count = statistics.len();
        if sample.is_census() {
            let ln_means = Array2::zeros((stratum_count, draw_count));
            return Self { sample, statistics, totals: vec![vec![0.0; draw_count]; stratum_count], ln_means };
        }
        let mut posterior = sample_posterior(statistics, &CROP, draw_count, streams.child(0));
        // A covariate can predict a mean above every sampled tree.
        let heaviest =
            sample.values().chain(statistics.iter().map(|stratum| stratum.mean)).fold(0.0, f64::max);
        let max_ln_mean = (MAX_MEAN_OVER_HEAVIEST_TREE * heaviest).ln();
        posterior.ln_means.mapv_inplace(|ln_mean| ln_mean.min(max_ln_mean));
        let subsampling = estimate_subsampling(&sample.strata);
        let totals = map_indices(stratum_count, true, |index| {
            let rng = &mut streams.stream(index as u64);
            let sampler =
                RemainderSampler::new(&sample.strata[index], &statistics[index], subsampling[index]);
            let sample_total = |(&ln_mean, &ln_cv): (&f64, &f64)| sampler.sample(ln_mean, ln_cv, rng);
            posterior.ln_means.row(index).iter().zip(posterior.ln_cvs.row(index)).map(sample_total).collect()
        });
        Self { sample, statistics, totals, ln_means: posterior.ln_means }
    }

    fn attach_moment_counts(
        &self,
        totals: Vec<Vec<f64>>,
        farm_given_fruit_weight: Option<Vec<f64>>,
    ) -> MeasureDraws {
        let Self { sample, statistics, .. } = *self;
        let bearing_count = sample.values().filter(|&value| value > 0.0).count();
        let precision = statistics.iter().map(StratumStatistics::effective_sample_size).sum::<f64>()
            / pool_squared_cv(&sample.compute_moments());
        let is_met = |&&(min_bearing_count, min_precision): &&(usize, f64)| {
            sample.is_census() || (bearing_count >= min_bearing_count && precision >= min_precision)
        };
        let moment_count = MOMENT_REQUIREMENTS.iter().take_while(is_met).count();
        let attach = |(draws, stratum): (Vec<f64>, &StratumStatistics)| TotalDraws {
            draws,
            moment_count: if stratum.mean > 0.0 { moment_count } else { 0 },
        };
        MeasureDraws {
            strata: totals.into_iter().zip(statistics).map(attach).collect(),
            farm_moment_count: if statistics.iter().all(|stratum| stratum.sample_size > 0.0) {
                moment_count
            } else {
                0
            },
            farm_given_fruit_weight,
        }
    }
}

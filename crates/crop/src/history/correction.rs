//! Carries what a history teaches into a forecast.

use std::collections::{BTreeMap, BTreeSet};

#[cfg(feature = "serde")]
use serde::Serialize;
use windrow_dist::Summary;
use windrow_dist::variate::sample_normal;
use windrow_dist::vector::dot;
use windrow_sim::Streams;

use super::error::{HistoryError, HistoryWarning};
use super::factors::{RecurringEffect, StatedFactors};
use super::model::{BiasDraw, BiasPosterior, Series};
use super::record::{SeasonRecord, validate_history};
use crate::data::factor::Stage;
use crate::data::moments::Moments;
use crate::estimate::posterior::HarvestPosterior;
use crate::harvest::{Harvest, Totals};
use crate::location::Names;
use crate::measure::Measure;
use crate::predict::total::summarize_draws;

/// The label of the random streams.
const HISTORY_STREAMS: u64 = 21;
/// The name of the multiplier.
const HISTORY_FACTOR: &str = "history";

/// What was learnt from a history. Ratios are of the weight delivered to the forecast.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HistoryCorrection {
    /// The number of seasons.
    pub seasons: usize,
    /// The farm's lasting ratio: 1.14 if deliveries run 14% above the forecasts.
    pub bias: Summary,
    /// The ratio that was applied to the farm, with the variation of the coming season.
    pub multiplier: Summary,
    /// The sd of the log ratio between seasons.
    pub season_sd: Summary,
    /// The sd of the log ratio between blocks in one season, sampling error aside; `None` without rows for blocks.
    pub block_sd: Option<Summary>,
    /// The lasting ratio of each block that has rows.
    pub block_bias: BTreeMap<String, Summary>,
    /// The forecast before the correction, which is what a later history records.
    pub uncorrected: UncorrectedForecast,
    /// What the user should know.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub warnings: Vec<HistoryWarning>,
}

/// Median weights without the correction from history.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct UncorrectedForecast {
    /// After all stated factors; `None` if the weight is not known.
    pub weight_kg: Option<f64>,
    /// Before pack-out.
    pub picked_kg: Option<f64>,
    /// The same for each block.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "BTreeMap::is_empty"))]
    pub blocks: BTreeMap<String, UncorrectedForecast>,
}

impl UncorrectedForecast {
    fn from_harvest(harvest: &Harvest) -> Self {
        let from_totals = |totals: &Totals, blocks| Self {
            weight_kg: totals.net.weight_kg.map(|kg| kg.median),
            picked_kg: totals.picked.weight_kg.map(|kg| kg.median),
            blocks,
        };
        let blocks = harvest
            .blocks
            .iter()
            .map(|block| (block.name.clone(), from_totals(&block.totals, BTreeMap::new())));
        from_totals(&harvest.farm, blocks.collect())
    }
}

/// The variance of the logarithms of a forecast's totals, in the part that blocks share and the part that they do not.
struct ForecastVariance {
    shared: f64,
    own: Vec<f64>,
    /// Each block's fraction of the farm's total.
    fractions: Vec<f64>,
}

impl ForecastVariance {
    fn from_harvest(harvest: &Harvest) -> Self {
        /// Stands in for a block whose draws are all 0, and bounds one that is nearly bare.
        const MAX_VARIANCE: f64 = 1.0;
        let draws = &harvest.joint_draws;
        let measure = draws.measures()[draws.measures().len() - 1];
        let blocks = || (0..draws.block_count()).filter_map(|block| draws.get_block_draws(block, measure));
        let moments: Vec<Moments> =
            blocks().map(|draws| Moments::from_values(draws.iter().map(|total| total.ln()))).collect();
        let variances: Vec<f64> = moments
            .iter()
            .map(|own| if own.count > 1.0 { own.variance().min(MAX_VARIANCE) } else { MAX_VARIANCE })
            .collect();
        let medians: Vec<f64> = moments.iter().map(|own| own.count.min(1.0) * own.mean.exp()).collect();
        let total = medians.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let fractions: Vec<f64> = medians.iter().map(|median| median / total).collect();

        // The farm's variance is shared + Σ fraction² × (variance − shared).
        let farm =
            Moments::from_values(harvest.draws.get(measure).into_iter().flatten().map(|total| total.ln()))
                .variance();
        let if_independent: f64 =
            fractions.iter().zip(&variances).map(|(fraction, variance)| fraction * fraction * variance).sum();
        let pair_fraction = 1.0 - fractions.iter().map(|fraction| fraction * fraction).sum::<f64>();
        let shared = if pair_fraction > 0.05 {
            ((farm - if_independent) / pair_fraction).clamp(0.0, farm)
        } else {
            0.0
        };
        Self {
            shared,
            own: variances.iter().map(|variance| (variance - shared).max(0.0)).collect(),
            fractions,
        }
    }

    fn build_farm_series(&self) -> Series {
        let squares = || self.fractions.iter().map(|fraction| fraction * fraction);
        Series {
            observations: Vec::new(),
            sampling_variance: squares().zip(&self.own).map(|(square, variance)| square * variance).sum(),
            variance_fraction: squares().sum::<f64>().max(f64::EPSILON),
        }
    }
}

/// Learns the bias of earlier forecasts, and adds it to `posterior` as a factor on the number of fruit.
///
/// Call it last, after any other model has added its draws. The earlier forecasts are taken to have had the sampling
/// error of this one, so that this error is not counted a second time.
///
/// # Errors
/// If a record is invalid, or if a stated factor may correct for the same counting bias.
pub fn apply_history(
    records: &[SeasonRecord],
    posterior: &mut HarvestPosterior,
) -> Result<HistoryCorrection, HistoryError> {
    validate_history(records)?;
    let seasons = Vec::from_iter(records.iter().map(|record| &record.season).collect::<BTreeSet<_>>());
    if seasons.is_empty() {
        return Err(HistoryError::Empty);
    }
    let (uncorrected, blocks, settings) =
        (posterior.clone().summarize()?, posterior.list_blocks(), posterior.get_settings());
    let variance = ForecastVariance::from_harvest(&uncorrected);
    let mut warnings = Vec::from_iter((seasons.len() == 1).then_some(HistoryWarning::OneSeason));
    // Blocks are taken in order of name, so that no draw depends on the order of the input.
    let mut order = Vec::from_iter(0..blocks.len());
    order.sort_by_key(|&block| &blocks[block].name);
    let names: Vec<&str> = order.iter().map(|&block| blocks[block].name.as_str()).collect();
    let factors: Vec<_> =
        order.iter().map(|&block| StatedFactors::from_factors(posterior.get_factors(block))).collect();
    let fractions: Vec<f64> = order.iter().map(|&block| variance.fractions[block]).collect();
    let farm_factors = StatedFactors::from_blocks(factors.iter().zip(fractions.iter().copied()));
    warnings.extend(check_unrecorded_factors(records, &farm_factors)?);

    let build_series =
        |sampling_variance| Series { observations: Vec::new(), sampling_variance, variance_fraction: 1.0 };
    let mut series: Vec<Series> = order.iter().map(|&block| build_series(variance.own[block])).collect();
    let typical_variance =
        fractions.iter().zip(&series).map(|(fraction, own)| fraction * own.sampling_variance).sum();
    let mut other_series: BTreeMap<Option<&str>, Series> = BTreeMap::new();
    let mut sorted = Vec::from_iter(records);
    sorted.sort_by_key(|record| &record.season);
    for record in sorted {
        let name = record.block.as_deref();
        let index = name.map_or((names.len() == 1).then_some(0), |name| names.binary_search(&name).ok());
        let current = index.map_or(&farm_factors, |index| &factors[index]);
        let restatement = record.factors.as_ref().map_or(1.0, |earlier| earlier.compute_restatement(current));
        let create = || name.map_or_else(|| variance.build_farm_series(), |_| build_series(typical_variance));
        let own = match index {
            Some(index) => &mut series[index],
            None => other_series.entry(name).or_insert_with(create),
        };
        let season = seasons.partition_point(|season| **season < record.season);
        own.observations.push((season, (record.actual_kg / (restatement * record.forecast_kg)).ln()));
    }
    let unknown: Vec<String> = other_series.keys().flatten().map(|&name| name.to_owned()).collect();
    warnings.extend(
        (!unknown.is_empty() && names != [""])
            .then_some(HistoryWarning::UnknownBlocks { blocks: Names(unknown) }),
    );
    series.extend(other_series.into_values());

    let fitted = BiasPosterior::fit(&series, seasons.len());
    let draws: Vec<(BiasDraw, Vec<f64>)> =
        Streams::new(settings.seed).child(HISTORY_STREAMS).sample_many(posterior.draw_count(), |rng| {
            let draw = fitted.sample(names.len(), rng);
            // The stated factors' ranges already allow for that much of the difference between seasons.
            let season = (draw.sds.season.powi(2) - variance.shared).max(0.0).sqrt() * sample_normal(rng);
            let predict =
                |effect: &f64| (draw.bias + season + effect + draw.sds.residual * sample_normal(rng)).exp();
            let multipliers = draw.block_effects.iter().map(predict).collect();
            (draw, multipliers)
        });
    let mut multipliers = vec![Vec::new(); blocks.len()];
    for (index, &block) in order.iter().enumerate() {
        multipliers[block] = draws.iter().map(|draw| draw.1[index]).collect();
    }
    posterior.add_factor(HISTORY_FACTOR, Measure::Fruit, Stage::Picked, multipliers)?;

    let summarize = |get: &dyn Fn(&BiasDraw, &[f64]) -> f64| {
        summarize_draws(
            &Vec::from_iter(draws.iter().map(|(draw, multipliers)| get(draw, multipliers))),
            settings.level,
        )
    };
    let mut block_bias = BTreeMap::new();
    for index in (0..names.len()).filter(|&index| names.len() > 1 && !series[index].observations.is_empty()) {
        block_bias.insert(
            names[index].to_owned(),
            summarize(&|draw, _| (draw.bias + draw.block_effects[index]).exp())?,
        );
    }
    let has_blocks = records.iter().any(|record| record.block.is_some());
    Ok(HistoryCorrection {
        seasons: seasons.len(),
        bias: summarize(&|draw, _| (draw.bias + dot(&fractions, &draw.block_effects)).exp())?,
        multiplier: summarize(&|_, multipliers| dot(&fractions, multipliers))?,
        season_sd: summarize(&|draw, _| draw.sds.season)?,
        block_sd: has_blocks
            .then(|| summarize(&|draw, _| draw.sds.block.hypot(draw.sds.residual)))
            .transpose()?,
        block_bias,
        uncorrected: UncorrectedForecast::from_harvest(&uncorrected),
        warnings,
    })
}

/// A forecast of deliveries presumably allowed for drop and pack-out, but not for the bias that its history reveals.
fn check_unrecorded_factors(
    records: &[SeasonRecord],
    current: &StatedFactors,
) -> Result<Option<HistoryWarning>, HistoryError> {
    let Some(record) = records.iter().find(|record| record.factors.is_none()) else { return Ok(None) };
    let mut names = Vec::new();
    for (name, _) in &current.0 {
        match RecurringEffect::from_name(name) {
            Some(RecurringEffect::Counting) => {
                return Err(HistoryError::BiasCorrectedTwice { line: record.line, name: name.clone() });
            }
            Some(_) => names.push(name.clone()),
            None => {}
        }
    }
    Ok((!names.is_empty()).then_some(HistoryWarning::FactorsNotRecorded { names: Names(names) }))
}

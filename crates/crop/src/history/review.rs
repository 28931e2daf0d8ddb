//! A saved forecast beside what was delivered.

use std::collections::HashMap;

use super::error::{HistoryError, HistoryWarning};
use super::factors::StatedFactors;
use super::record::SeasonRecord;
use crate::location::Names;

/// Beyond this factor, the deliveries are in another unit or from another farm.
const MAX_TOTAL_RATIO: f64 = 50.0;

/// The weights of a forecast that was saved.
#[derive(Clone, Debug)]
pub struct SavedForecast {
    /// The farm's weight.
    pub farm: SavedTotal,
    /// Each block's name and weight; empty for an undivided orchard.
    pub blocks: Vec<(String, SavedTotal)>,
    /// Each variety's name and weight, and the indices of its blocks.
    pub varieties: Vec<(String, SavedTotal, Vec<usize>)>,
}

/// One forecast weight, in kilograms.
#[derive(Clone, Debug)]
pub struct SavedTotal {
    /// The median.
    pub median: f64,
    /// The ends of the interval.
    pub interval: (f64, f64),
    /// The median before any correction from history.
    pub uncorrected: f64,
    /// The stated factors behind it, if they are known.
    pub factors: Option<StatedFactors>,
}

/// One delivery. Those of one block are added up.
#[derive(Clone, Debug, PartialEq)]
pub struct Delivery {
    /// Its line in the user's file, for messages.
    pub line: u64,
    /// Its block, spelt as in the forecast; `None` for the farm as a whole.
    pub block: Option<String>,
    /// Its variety, which is used only if no delivery has a block.
    pub variety: Option<String>,
    /// Its weight.
    pub weight_kg: f64,
}

/// One forecast beside its outcome.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Comparison {
    /// The median of the forecast.
    pub forecast_kg: f64,
    /// The lower end of its interval.
    pub lower_kg: f64,
    /// The upper end of its interval.
    pub upper_kg: f64,
    /// The weight delivered.
    pub actual_kg: f64,
    /// The weight delivered over the forecast, less 1; `None` if the forecast was 0.
    pub error: Option<f64>,
    /// Whether the weight delivered lies in the interval.
    pub within_range: bool,
}

/// The output of [`review_forecast`].
#[derive(Clone, Debug)]
pub struct Review {
    /// The whole farm; `None` if some blocks have no deliveries.
    pub farm: Option<Comparison>,
    /// The blocks that have deliveries, in the order of the forecast.
    pub blocks: Vec<(String, Comparison)>,
    /// The varieties all of whose blocks have deliveries.
    pub varieties: Vec<(String, Comparison)>,
    /// The rows that this season adds to a history.
    pub records: Vec<SeasonRecord>,
    /// The one row that it adds to a history without blocks; `None` if the farm's total was not compared.
    pub farm_record: Option<SeasonRecord>,
    /// What the user should know.
    pub warnings: Vec<HistoryWarning>,
}

impl SavedTotal {
    fn compare(&self, actual_kg: f64) -> Comparison {
        /// A full count has an interval of no width, which rounding alone must not miss.
        const TOLERANCE: f64 = 1e-9;
        let (lower_kg, upper_kg) = self.interval;
        Comparison {
            forecast_kg: self.median,
            lower_kg,
            upper_kg,
            actual_kg,
            error: (self.median > 0.0).then(|| actual_kg / self.median - 1.0),
            within_range: (lower_kg * (1.0 - TOLERANCE)..=upper_kg * (1.0 + TOLERANCE)).contains(&actual_kg),
        }
    }
}

/// Compares `forecast` with the `deliveries` of `season`.
///
/// # Errors
/// If a delivery is invalid or names an unknown block, or if their total is implausible.
pub fn review_forecast(
    forecast: &SavedForecast,
    deliveries: &[Delivery],
    season: &str,
) -> Result<Review, HistoryError> {
    if let Some(&Delivery { line, .. }) =
        deliveries.iter().find(|own| !(0.0..f64::INFINITY).contains(&own.weight_kg))
    {
        return Err(HistoryError::InvalidDelivery { line });
    }
    let by_block =
        sum_by_name(forecast.blocks.iter().map(|block| &block.0), "block", deliveries, |own| &own.block)?;
    let is_farm_total = by_block.iter().all(Option::is_none);
    let by_variety = match is_farm_total {
        true => {
            sum_by_name(forecast.varieties.iter().map(|variety| &variety.0), "variety", deliveries, |own| {
                &own.variety
            })?
        }
        false => forecast
            .varieties
            .iter()
            .map(|variety| variety.2.iter().map(|&block| *by_block.get(block)?).sum())
            .collect(),
    };
    // The parts that the deliveries are listed by.
    let parts = match is_farm_total {
        true => {
            Vec::from_iter(forecast.varieties.iter().map(|variety| (&variety.0, &variety.1)).zip(&by_variety))
        }
        false => Vec::from_iter(forecast.blocks.iter().map(|block| (&block.0, &block.1)).zip(&by_block)),
    };
    let delivered = || {
        forecast.blocks.iter().zip(&by_block).filter_map(|((name, total), kg)| Some((name, total, (*kg)?)))
    };
    let actual_kg: f64 = deliveries.iter().map(|delivery| delivery.weight_kg).sum();
    let (listed, missing): (Vec<_>, Vec<_>) = parts.into_iter().partition(|(_, kg)| kg.is_some());
    let is_complete = listed.is_empty() || missing.is_empty();
    let forecast_kg = if is_complete {
        forecast.farm.median
    } else {
        listed.iter().map(|((_, total), _)| total.median).sum()
    };
    if actual_kg > 0.0 && (actual_kg / forecast_kg).max(forecast_kg / actual_kg) > MAX_TOTAL_RATIO {
        return Err(HistoryError::ImplausibleTotal { forecast_kg, actual_kg });
    }

    let build_record = |block: Option<&String>, total: &SavedTotal, actual_kg| SeasonRecord {
        block: block.cloned(),
        factors: total.factors.clone(),
        ..SeasonRecord::new(season, total.uncorrected, actual_kg)
    };
    let records = delivered().map(|(name, total, kg)| build_record(Some(name), total, kg));
    let records =
        records.chain((is_farm_total && is_complete).then(|| build_record(None, &forecast.farm, actual_kg)));
    let (records, implausible): (Vec<_>, Vec<_>) = records.partition(SeasonRecord::is_plausible);
    let mut warnings = Vec::new();
    if !is_complete {
        let blocks = Names(missing.into_iter().map(|((name, _), _)| name.clone()).collect());
        warnings.push(HistoryWarning::BlocksNotDelivered { blocks });
    }
    if !implausible.is_empty() {
        let names =
            implausible.into_iter().map(|record| record.block.unwrap_or_else(|| "the farm".to_owned()));
        warnings.push(HistoryWarning::LeftOutOfHistory { blocks: Names(names.collect()) });
    }
    let varieties = forecast.varieties.iter().zip(by_variety);
    Ok(Review {
        farm: is_complete.then(|| forecast.farm.compare(actual_kg)),
        blocks: delivered().map(|(name, total, kg)| (name.clone(), total.compare(kg))).collect(),
        varieties: varieties
            .filter_map(|((name, total, _), kg)| Some((name.clone(), total.compare(kg?))))
            .collect(),
        records,
        farm_record: Some(build_record(None, &forecast.farm, actual_kg))
            .filter(|record| is_complete && record.is_plausible()),
        warnings,
    })
}

/// The deliveries of each of the forecast's blocks or varieties. A forecast without any takes deliveries under any name.
fn sum_by_name<'a>(
    names: impl Iterator<Item = &'a String> + Clone,
    what: &'static str,
    deliveries: &[Delivery],
    get_name: fn(&Delivery) -> &Option<String>,
) -> Result<Vec<Option<f64>>, HistoryError> {
    let indices: HashMap<&String, usize> = names.clone().zip(0..).collect();
    let mut sums = vec![None; names.clone().count()];
    let has_names = !sums.is_empty() && deliveries.iter().any(|delivery| get_name(delivery).is_some());
    for delivery @ &Delivery { line, weight_kg, .. } in deliveries.iter().filter(|_| has_names) {
        let name = get_name(delivery).as_ref().ok_or(HistoryError::MissingName { line, what })?;
        let index = indices.get(name).ok_or_else(|| HistoryError::UnknownName {
            line,
            what,
            name: name.clone(),
            known: Names(names.clone().cloned().collect()),
        })?;
        *sums[*index].get_or_insert(0.0) += weight_kg;
    }
    Ok(sums)
}

//! A forecast from `results.json`, or from the output of `estimate --json`, of any released version.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use windrow_crop::history::{SavedForecast, SavedTotal, StatedFactors};
use windrow_crop::{Factor, Measure, Uncertain};
use windrow_dist::Level;
use windrow_sheet::parse_date;

use super::session::Session;
use crate::error::{Error, Result, format_unknown};
use crate::request::review::DeliveryStage;
use crate::result::season::FactorRecord;

const RESULTS_FILE: &str = "results.json";
/// The latest version of `results.json` that this can read.
const MAX_VERSION: u64 = 1;
const MAX_BYTES: usize = 256 << 20;

pub struct ForecastFile {
    pub forecast: SavedForecast,
    pub level: Level,
    /// The year of its harvest date, or else of its stated date.
    pub year: Option<i16>,
    /// Whether its picked and packed weights differ.
    pub has_pack_out: bool,
}

#[derive(Clone, Copy, Deserialize)]
struct StoredSummary {
    median: f64,
    lower: f64,
    upper: f64,
}

#[derive(Deserialize)]
struct StoredWeight {
    weight_kg: Option<StoredSummary>,
}

#[derive(Deserialize)]
struct StoredTotals {
    weight_kg: Option<StoredSummary>,
    picked: Option<StoredWeight>,
    variety: Option<String>,
}

#[derive(Deserialize)]
struct StoredUncorrected {
    weight_kg: Option<f64>,
    picked_kg: Option<f64>,
    #[serde(default)]
    blocks: IndexMap<String, StoredUncorrected>,
}

#[derive(Deserialize)]
struct StoredHistory {
    uncorrected: StoredUncorrected,
}

#[derive(Deserialize)]
struct StoredEstimate {
    #[serde(flatten)]
    farm: StoredTotals,
    level: Level,
    #[serde(default)]
    blocks: IndexMap<String, StoredTotals>,
    #[serde(default)]
    varieties: IndexMap<String, StoredTotals>,
    history: Option<StoredHistory>,
    /// The first release has `settings` in a report, and otherwise shows only by `gross` that it had factors.
    factors: Option<Vec<FactorRecord>>,
    settings: Option<IndexMap<String, String>>,
    gross: Option<Value>,
}

/// `name` chooses among the estimates of a study.
pub fn read_saved_forecast(
    session: &mut Session,
    path: &Path,
    name: Option<&str>,
    stage: DeliveryStage,
) -> Result<ForecastFile> {
    let path = &if session.resolve_path(path).is_dir() { path.join(RESULTS_FILE) } else { path.to_owned() };
    let text = session.open_input(path)?.read_text(MAX_BYTES).map_err(Error::from_io("read", path))?;
    let text = text.ok_or_else(|| {
        Error::in_format(path, None, "it is larger than 256 MiB, which no saved forecast is")
    })?;
    let refuse = |cause: serde_json::Error| {
        let reason = format!(
            "this is not a saved forecast ({cause}); give a report's {RESULTS_FILE}, or the output of estimate --json"
        );
        Error::in_format(path, None, reason)
    };
    let document: Value = serde_json::from_str(&text).map_err(refuse)?;
    let value = select_estimate(&document, path, name)?;
    let estimate = StoredEstimate::deserialize(value).map_err(refuse)?;
    let dates = [&value["sizes"]["varieties"][0]["growth"]["harvest_date"], &value["settings"]["date"]];
    let forecast = estimate.build_forecast(stage).ok_or_else(|| {
        let remedy = match (stage, estimate.farm.weight_kg) {
            (DeliveryStage::Picked, Some(_)) => "picked weight; leave out --stage",
            _ => "weight to compare with deliveries; estimate it again with fruit weights, --fruit-weight or --sizes",
        };
        Error::in_format(path, None, format!("the forecast has no {remedy}"))
    })?;
    let get_median = |stage| estimate.farm.get_weight(stage).map(|weight| weight.median);
    Ok(ForecastFile {
        forecast,
        level: estimate.level,
        year: dates.iter().find_map(|date| parse_date(date.as_str()?).ok()).map(|date| date.year()),
        has_pack_out: get_median(DeliveryStage::Picked)
            .is_some_and(|picked| Some(picked) != get_median(DeliveryStage::Packed)),
    })
}

fn select_estimate<'a>(document: &'a Value, path: &Path, name: Option<&str>) -> Result<&'a Value> {
    let Some(analyses) = document["analyses"].as_object() else { return Ok(document) };
    if document["version"].as_u64().is_none_or(|version| version > MAX_VERSION) {
        return Err(Error::in_format(
            path,
            None,
            format!("its version is {}; open it with a newer Windrow", document["version"]),
        ));
    }
    let estimates =
        Vec::from_iter(analyses.iter().filter(|(_, analysis)| analysis["settings"]["command"] == "estimate"));
    let names = Vec::from_iter(estimates.iter().map(|(name, _)| name.as_str()));
    match (&estimates[..], name) {
        ([], _) => {
            Err(Error::in_format(path, None, "it holds no estimate; give the results of windrow estimate"))
        }
        ([(_, only)], None) => Ok(only),
        (_, None) => {
            let message = format!(
                "the results hold several estimates; choose with --forecast one of: {}",
                names.join(", ")
            );
            Err(Error::invalid_option("forecast", message))
        }
        (_, Some(name)) => {
            let chosen = estimates.iter().find(|(known, _)| *known == name).map(|(_, analysis)| *analysis);
            chosen.ok_or_else(|| Error::invalid_option("forecast", format_unknown("estimate", name, &names)))
        }
    }
}

impl StoredTotals {
    fn get_weight(&self, stage: DeliveryStage) -> Option<StoredSummary> {
        match stage {
            DeliveryStage::Packed => self.weight_kg,
            DeliveryStage::Picked => self.picked.as_ref()?.weight_kg,
        }
    }

    fn build_total(
        &self,
        stage: DeliveryStage,
        uncorrected: Option<&StoredUncorrected>,
        factors: Option<StatedFactors>,
    ) -> Option<SavedTotal> {
        let StoredSummary { median, lower, upper } = self.get_weight(stage)?;
        let uncorrected = uncorrected
            .and_then(|own| if stage == DeliveryStage::Picked { own.picked_kg } else { own.weight_kg });
        Some(SavedTotal {
            median,
            interval: (lower, upper),
            uncorrected: uncorrected.unwrap_or(median),
            factors,
        })
    }
}

impl StoredEstimate {
    /// `None` if the factors are not known.
    fn list_factors(&self) -> Option<Vec<FactorRecord>> {
        if self.factors.is_some() || self.gross.is_none() {
            return Some(self.factors.clone().unwrap_or_default());
        }
        let parse = |text: &str| {
            let (name, range) = text.split_once('=')?;
            let multiplier: Uncertain = range.parse().ok()?;
            Some(FactorRecord::new(
                None,
                &Factor { name: name.trim().to_owned(), multiplier, acts_on: Measure::Fruit },
            ))
        };
        let settings = self.settings.as_ref()?;
        ["factor", "weight-factor"]
            .iter()
            .filter_map(|key| settings.get(*key))
            .flat_map(|list| list.split("; "))
            .map(parse)
            .collect()
    }

    fn build_forecast(&self, stage: DeliveryStage) -> Option<SavedForecast> {
        let (records, uncorrected) =
            (self.list_factors(), self.history.as_ref().map(|history| &history.uncorrected));
        let select_factors = |block: Option<&String>| {
            let own = records
                .as_ref()?
                .iter()
                .filter(|factor| factor.block.is_none() || factor.block.as_ref() == block);
            // Deliveries in bins say nothing about pack-out, so it counts as allowed for, and as changing nothing.
            let is_later = |factor: &FactorRecord| stage == DeliveryStage::Picked && factor.is_after_picking;
            let mut factors = Vec::from_iter(
                own.map(|factor| (factor.name.clone(), if is_later(factor) { 1.0 } else { factor.median })),
            );
            if stage == DeliveryStage::Picked && !records.iter().flatten().any(is_later) {
                factors.extend(["pack-out", "shrinkage"].map(|name| (name.to_owned(), 1.0)));
            }
            Some(StatedFactors(factors))
        };
        let build_block = |(name, totals): (&String, &StoredTotals)| {
            let uncorrected = uncorrected.and_then(|farm| farm.blocks.get(name));
            Some((name.clone(), totals.build_total(stage, uncorrected, select_factors(Some(name)))?))
        };
        let blocks: Vec<_> = self.blocks.iter().map(build_block).collect::<Option<_>>()?;
        let by_block = blocks.iter().filter_map(|(_, total)| Some((total.factors.as_ref()?, total.median)));
        let factors = if blocks.is_empty() {
            select_factors(None)
        } else {
            records.as_ref().map(|_| StatedFactors::from_blocks(by_block))
        };
        let build_variety = |(name, totals): (&String, &StoredTotals)| {
            let members =
                self.blocks.values().enumerate().filter(|(_, block)| block.variety.as_ref() == Some(name));
            Some((
                name.clone(),
                totals.build_total(stage, None, None)?,
                members.map(|(index, _)| index).collect(),
            ))
        };
        let varieties = self.varieties.iter().map(build_variety).collect::<Option<_>>()?;
        Some(SavedForecast { farm: self.farm.build_total(stage, uncorrected, factors)?, blocks, varieties })
    }
}

//! The result of `estimate`.

use schemars::JsonSchema;
use serde::Serialize;
use windrow_crop::{Answers, ByMeasure, Harvest, Settings, Simulated, Totals};
use windrow_dist::{Level, Summary};
use windrow_sheet::Layout;

use super::cross_check::{CrossCheck, have_converged};
use super::metrics::Metrics;
use super::outcome::Outcome;
use super::record::{ColumnRecord, ConvertedWeight, list_columns};
use super::season::SeasonResult;
use crate::weight_unit::WeightUnit;
use crate::words::Words;

/// A harvest, with the settings and inputs that gave it.
#[derive(Debug, Clone)]
pub struct EstimateResult {
    /// The result.
    pub harvest: Harvest,
    /// What its sizes and its history add.
    pub season: SeasonResult,
    /// What it was made with.
    pub settings: Settings,
    /// The farm's name, if it was stated.
    pub farm_name: Option<String>,
    /// The date of the estimate, as it was stated.
    pub date: Option<String>,
    /// Whether a roster told of the trees that were not sampled.
    pub has_roster: bool,
    /// The normal model's posteriors once more, by NUTS; empty unless asked for.
    pub cross_checks: Vec<CrossCheck>,
    /// The columns of each file that was read.
    pub layouts: Vec<Layout>,
    /// The crop's words.
    pub words: Words,
    /// The unit of weights in text, tables and charts.
    pub unit: WeightUnit,
    /// Whether the terminal lists every block, however many.
    pub all_blocks: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct EstimateRecord<'a> {
    #[serde(flatten)]
    harvest: &'a Harvest,
    #[serde(flatten)]
    season: &'a SeasonResult,
    level: Level,
    #[serde(flatten)]
    weight: Option<ConvertedWeight>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    cross_check: &'a [CrossCheck],
    columns: Vec<ColumnRecord<'a>>,
}

impl EstimateResult {
    pub(crate) fn to_record(&self) -> EstimateRecord<'_> {
        EstimateRecord {
            harvest: &self.harvest,
            season: &self.season,
            level: self.settings.level,
            weight: ConvertedWeight::new(self.harvest.farm.net.weight_kg, self.unit),
            cross_check: &self.cross_checks,
            columns: list_columns(&self.layouts),
        }
    }
}

impl Outcome for EstimateResult {
    fn get_layouts(&self) -> &[Layout] {
        &self.layouts
    }

    fn record_metrics(&self, metrics: &mut Metrics) {
        record_totals(metrics, "", &self.harvest.farm);
        self.season.record_metrics(&self.harvest, metrics);
        for block in &self.harvest.blocks {
            record_totals(metrics, &format!("blocks.{}.", block.name), &block.totals);
            record_contract(metrics, &format!("blocks.{}.", block.name), &block.decisions);
        }
        for variety in &self.harvest.varieties {
            let prefix = format!("varieties.{}.", variety.name);
            record_totals(metrics, &prefix, &variety.totals);
            record_decisions(metrics, &prefix, &variety.decisions);
        }
        for fit in &self.harvest.parameters {
            let block = if fit.block.is_empty() { String::new() } else { format!("blocks.{}.", fit.block) };
            metrics.add_summary(&format!("{block}parameters.{}.mean", fit.quantity), &fit.mean);
            metrics.add_summary(&format!("{block}parameters.{}.sd", fit.quantity), &fit.sd);
        }
        for calibration in self.harvest.design.quick_counts.iter().flat_map(|summary| &summary.counters) {
            let counter = calibration.counter.as_ref().map_or_default(|name| format!("{name}."));
            metrics.add_summary(&format!("design.quick_counts.{counter}ratio"), &calibration.ratio);
        }
        for check in &self.cross_checks {
            metrics.add_summary(&format!("cross_check.{}", check.name), &check.nuts.summary);
        }
        let answers = &self.harvest.decisions;
        record_decisions(metrics, "", answers);
        metrics.add_advice(answers.advice.as_ref(), self.harvest.farm.trees, self.harvest.farm.sampled);
    }

    fn has_converged(&self) -> Option<bool> {
        have_converged(&self.cross_checks)
    }
}

fn record_contract(metrics: &mut Metrics, prefix: &str, answers: &Answers) {
    if let Some(probability) = answers.contract.map(|contract| contract.chance) {
        metrics.add_simulated(
            format!("{prefix}decisions.contract.chance"),
            probability.value,
            probability.mc_error,
        );
    }
}

fn record_decisions(metrics: &mut Metrics, prefix: &str, answers: &Answers) {
    let record = |metrics: &mut Metrics, name: &str, figure: Option<Simulated>| {
        if let Some(figure) = figure {
            metrics.add_simulated(format!("{prefix}decisions.{name}"), figure.value, figure.mc_error);
        }
    };
    record(metrics, "at_least.fruit", answers.at_least.fruit);
    record(metrics, "at_least.weight_kg", answers.at_least.weight_kg);
    record_contract(metrics, prefix, answers);
    record(metrics, "containers.likely", answers.containers.map(|containers| containers.likely));
    record(metrics, "containers.enough", answers.containers.map(|containers| containers.enough));
}

fn record_totals(metrics: &mut Metrics, prefix: &str, totals: &Totals) {
    metrics.add_exact(format!("{prefix}trees"), totals.trees as f64);
    metrics.add_exact(format!("{prefix}sampled"), totals.sampled as f64);
    let kinds: [(&str, Option<&ByMeasure<Summary>>); 4] = [
        ("", Some(&totals.net)),
        ("picked.", (totals.picked != totals.net).then_some(&totals.picked)),
        ("gross.", totals.gross.as_ref()),
        ("per_hectare.", totals.per_hectare.as_ref()),
    ];
    for (kind, summaries) in kinds {
        for (measure, summary) in summaries.into_iter().flat_map(list_by_name) {
            metrics.add_summary(&format!("{prefix}{kind}{measure}"), summary);
        }
    }
    for (measure, interval) in list_by_name(&totals.classical) {
        for (part, value) in
            [("estimate", interval.estimate), ("lower", interval.lower), ("upper", interval.upper)]
        {
            metrics.add_exact(format!("{prefix}classical.{measure}.{part}"), value);
        }
    }
}

fn list_by_name<T>(values: &ByMeasure<T>) -> impl Iterator<Item = (&'static str, &T)> {
    [("fruit", &values.fruit), ("weight_kg", &values.weight_kg)]
        .into_iter()
        .filter_map(|(name, value)| Some((name, value.as_ref()?)))
}

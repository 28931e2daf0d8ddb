//! What sizes and a history add to an estimate.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use windrow_crop::history::HistoryCorrection;
use windrow_crop::sizes::SizeForecast;
use windrow_crop::{Factor, Harvest, Stage, Totals};

use super::metrics::Metrics;

/// The parts of an estimate that come from its sizes and its history. The classes' totals are in the harvest.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SeasonResult {
    /// The distributions, growth and contracts on classes, if there were sizes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sizes: Option<SizeForecast>,
    /// What was learnt from earlier seasons, if there was a history.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<HistoryCorrection>,
    /// The stated factors, which a review copies into the history.
    pub factors: Vec<FactorRecord>,
}

/// One stated factor.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FactorRecord {
    /// The block that it applies to; `None` for all.
    pub block: Option<String>,
    /// Its name.
    pub name: String,
    /// The median of its multiplier.
    pub median: f64,
    /// Whether it changes the packed totals only.
    pub is_after_picking: bool,
}

impl FactorRecord {
    pub(crate) fn new(block: Option<&String>, factor: &Factor) -> Self {
        let (name, median) = (factor.name.clone(), factor.multiplier.median());
        Self { block: block.cloned(), name, median, is_after_picking: factor.stage() == Stage::Packed }
    }

    /// The factors that all blocks share, once, and then each block's own.
    pub(crate) fn list_for_harvest(harvest: &Harvest) -> Vec<Self> {
        let is_shared =
            |factor: &Factor| harvest.assumptions.iter().all(|block| block.factors.contains(factor));
        let shared = Vec::from_iter(
            harvest
                .assumptions
                .iter()
                .take(1)
                .flat_map(|block| &block.factors)
                .filter(|factor| is_shared(factor)),
        );
        let mut records = Vec::from_iter(shared.iter().map(|factor| Self::new(None, factor)));
        for (block, assumptions) in harvest.blocks.iter().zip(&harvest.assumptions) {
            let own = assumptions.factors.iter().filter(|factor| !shared.contains(factor));
            records.extend(own.map(|factor| Self::new(Some(&block.name), factor)));
        }
        records
    }
}

impl SeasonResult {
    /// The classes of single blocks are left out: they add up to those of the varieties.
    pub(crate) fn record_metrics(&self, harvest: &Harvest, metrics: &mut Metrics) {
        record_grading(metrics, "", &harvest.farm);
        for variety in &harvest.varieties {
            record_grading(metrics, &format!("varieties.{}.", variety.name), &variety.totals);
        }
        for (index, contract) in self.sizes.iter().flat_map(|sizes| &sizes.contracts).enumerate() {
            metrics.add_simulated(
                format!("sizes.contracts.{index}.chance"),
                contract.chance.value,
                contract.chance.mc_error,
            );
        }
        if let Some(history) = &self.history {
            metrics.add_summary("history.bias", &history.bias);
            metrics.add_summary("history.multiplier", &history.multiplier);
        }
    }
}

fn record_grading(metrics: &mut Metrics, prefix: &str, totals: &Totals) {
    for grade in totals.grading.iter().flat_map(|grading| &grading.grades) {
        for (name, summary) in [("fraction", Some(grade.fraction)), ("cartons", grade.cartons)] {
            if let Some(summary) = summary {
                metrics.add_simulated(
                    format!("{prefix}grades.{}.{name}.median", grade.name),
                    summary.median,
                    summary.mc_error.median,
                );
            }
        }
    }
    if let Some(revenue) = totals.grading.as_ref().and_then(|grading| grading.revenue) {
        metrics.add_summary(&format!("{prefix}revenue"), &revenue);
    }
}

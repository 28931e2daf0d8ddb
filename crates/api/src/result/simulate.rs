//! The result of `simulate`.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use windrow_crop::ByMeasure;
use windrow_dist::{Level, NestedLaw, Summary};
use windrow_sheet::Layout;
use windrow_sim::{Forecast, PathCounts, SimWarning, TreePriors};

use super::metrics::Metrics;
use super::outcome::Outcome;
use super::record::ConvertedWeight;
use crate::weight_unit::WeightUnit;

const KG_PER_GRAM: f64 = 1e-3;

/// A simulation's totals, with weights in kilograms.
#[derive(Debug, Clone)]
pub struct Simulated {
    /// The summary of each total.
    pub totals: ByMeasure<Summary>,
    /// Reasons to read them with care.
    pub warnings: Vec<SimWarning>,
    /// The totals of each simulated harvest.
    pub draws: ByMeasure<Vec<f64>>,
    /// How many harvests each method simulated.
    pub paths: PathCounts,
}

impl Simulated {
    /// From a forecast whose fruit weights are in grams.
    pub(crate) fn new(forecast: Forecast) -> Self {
        let Forecast { fruit, weight, harvests, warnings } = forecast;
        let weights =
            harvests.weight.map(|grams| grams.into_iter().map(|total| total * KG_PER_GRAM).collect());
        Self {
            totals: ByMeasure {
                fruit: Some(fruit),
                weight_kg: weight.map(|grams| grams.scaled(KG_PER_GRAM)),
            },
            draws: ByMeasure { fruit: Some(harvests.fruit), weight_kg: weights },
            paths: harvests.paths,
            warnings,
        }
    }

    pub(crate) fn count_draws(&self) -> u64 {
        (self.paths.exact + self.paths.approximate + self.paths.per_tree) as u64
    }

    pub(crate) fn to_record(&self) -> SimulatedRecord {
        let PathCounts { exact, approximate, per_tree } = self.paths;
        let draws_by_path =
            IndexMap::from([("exact", exact), ("approximate", approximate), ("per-tree", per_tree)]);
        let used_paths: Vec<_> = draws_by_path.iter().filter(|(_, count)| **count > 0).collect();
        SimulatedRecord {
            fruit: self.totals.fruit,
            weight_kg: self.totals.weight_kg,
            draws: self.count_draws(),
            path: if let [(name, _)] = used_paths[..] { name } else { "mixed" },
            draws_by_path,
        }
    }

    pub(crate) fn record_metrics(&self, metrics: &mut Metrics, prefix: &str) {
        for (name, total) in [("fruit", &self.totals.fruit), ("weight_kg", &self.totals.weight_kg)] {
            total.iter().for_each(|total| metrics.add_summary(&format!("{prefix}{name}"), total));
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct SimulatedRecord {
    fruit: Option<Summary>,
    weight_kg: Option<Summary>,
    draws: u64,
    path: &'static str,
    draws_by_path: IndexMap<&'static str, usize>,
}

/// A simulation, with what it was asked.
#[derive(Debug, Clone)]
pub struct SimulateResult {
    /// The result.
    pub harvest: Simulated,
    /// The laws of one tree, with weights in grams.
    pub priors: TreePriors,
    /// The trees in each harvest.
    pub trees: u64,
    /// The probability that each range holds.
    pub level: Level,
    /// The unit of weights in text, tables and charts.
    pub unit: WeightUnit,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct SimulateRecord<'a> {
    #[serde(flatten)]
    harvest: SimulatedRecord,
    trees: u64,
    level: Level,
    count_law: &'a NestedLaw,
    weight_law: &'a Option<NestedLaw>,
    #[serde(flatten)]
    weight: Option<ConvertedWeight>,
}

impl SimulateResult {
    pub(crate) fn to_record(&self) -> SimulateRecord<'_> {
        SimulateRecord {
            harvest: self.harvest.to_record(),
            trees: self.trees,
            level: self.level,
            count_law: &self.priors.count,
            weight_law: &self.priors.weight,
            weight: ConvertedWeight::new(self.harvest.totals.weight_kg, self.unit),
        }
    }
}

impl Outcome for SimulateResult {
    fn record_metrics(&self, metrics: &mut Metrics) {
        self.harvest.record_metrics(metrics, "");
    }

    fn get_layouts(&self) -> &[Layout] {
        &[]
    }
}

//! The result of `review`.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use windrow_crop::history::{Comparison, Review};
use windrow_dist::Level;
use windrow_sheet::Layout;

use super::metrics::Metrics;
use super::outcome::Outcome;
use super::record::{ColumnRecord, list_columns};
use crate::request::review::DeliveryStage;
use crate::weight_unit::WeightUnit;

/// A saved forecast beside what was delivered.
#[derive(Clone, Debug)]
pub struct ReviewResult {
    /// The comparisons.
    pub review: Review,
    /// The name of the season.
    pub season: String,
    /// The probability of the forecast's intervals.
    pub level: Level,
    /// The stage that was compared; `None` if the forecast's picked and packed weights are the same.
    pub stage: Option<DeliveryStage>,
    /// The history that the season was added to.
    pub history: Option<HistoryUpdate>,
    /// The columns of each file that was read.
    pub layouts: Vec<Layout>,
    /// The unit of weights in text, tables and charts.
    pub unit: WeightUnit,
}

/// What a review added to a history.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct HistoryUpdate {
    /// The history's name.
    pub file: String,
    /// The number of new rows.
    pub added_rows: usize,
    /// The number of seasons that it has with them.
    pub seasons: usize,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ReviewRecord<'a> {
    season: &'a str,
    level: Level,
    stage: DeliveryStage,
    farm: Option<Comparison>,
    varieties: IndexMap<&'a str, Comparison>,
    blocks: IndexMap<&'a str, Comparison>,
    history: Option<&'a HistoryUpdate>,
    columns: Vec<ColumnRecord<'a>>,
}

fn index_by_name(comparisons: &[(String, Comparison)]) -> IndexMap<&str, Comparison> {
    comparisons.iter().map(|(name, comparison)| (name.as_str(), *comparison)).collect()
}

impl ReviewResult {
    pub(crate) fn to_record(&self) -> ReviewRecord<'_> {
        ReviewRecord {
            season: &self.season,
            level: self.level,
            stage: self.stage.unwrap_or_default(),
            farm: self.review.farm,
            varieties: index_by_name(&self.review.varieties),
            blocks: index_by_name(&self.review.blocks),
            history: self.history.as_ref(),
            columns: list_columns(&self.layouts),
        }
    }
}

impl Outcome for ReviewResult {
    fn get_layouts(&self) -> &[Layout] {
        &self.layouts
    }

    fn record_metrics(&self, metrics: &mut Metrics) {
        let blocks =
            self.review.blocks.iter().map(|(name, comparison)| (format!("blocks.{name}"), *comparison));
        for (prefix, comparison) in
            self.review.farm.map(|farm| ("farm".to_owned(), farm)).into_iter().chain(blocks)
        {
            metrics.add_exact(format!("{prefix}.forecast_kg"), comparison.forecast_kg);
            metrics.add_exact(format!("{prefix}.actual_kg"), comparison.actual_kg);
            metrics.add_label(format!("{prefix}.within_range"), comparison.within_range);
        }
    }
}

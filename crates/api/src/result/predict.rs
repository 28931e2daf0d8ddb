//! The result of `predict`.

use schemars::JsonSchema;
use serde::Serialize;
use windrow_mcmc::mixture::{FittedModel, Predictions};
use windrow_sheet::Layout;

use super::metrics::Metrics;
use super::multivariate::MIN_CONFIDENT_PROBABILITY;
use super::outcome::Outcome;
use super::record::{ColumnRecord, list_columns};

/// How a saved model classified new rows. The rows themselves are streamed to the output.
#[derive(Debug, Clone)]
pub struct PredictResult {
    /// The model.
    pub model: FittedModel,
    /// The numbers of rows.
    pub counts: RowCounts,
    /// Whether the request named a file for the scored rows.
    pub has_output: bool,
    /// Which columns of the file were read.
    pub layout: Layout,
}

/// Numbers of scored rows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RowCounts {
    /// All rows with a value.
    pub total: u64,
    /// Those assigned to each group, and then to the extra zeros if the model has them.
    pub by_class: Vec<u64>,
    /// Those that are unlike any group.
    pub outliers: u64,
    /// Those whose most probable group has a probability below 0.9.
    pub uncertain: u64,
}

impl RowCounts {
    pub(crate) fn new(model: &FittedModel) -> Self {
        Self {
            by_class: vec![0; model.groups().len() + usize::from(model.has_extra_zeros())],
            ..Self::default()
        }
    }

    pub(crate) fn add(&mut self, predictions: &Predictions) {
        for (row, (group, &is_outlier)) in predictions.groups.iter().zip(&predictions.outliers).enumerate() {
            self.total += 1;
            self.outliers += u64::from(is_outlier);
            if let Some(group) = *group {
                self.by_class[group] += 1;
                self.uncertain +=
                    u64::from(predictions.get_probabilities(row)[group] < MIN_CONFIDENT_PROBABILITY);
            }
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct PredictRecord<'a> {
    rows: u64,
    groups: Vec<AssignedGroupRecord<'a>>,
    /// Null unless the model has extra zeros.
    zero_rows: Option<u64>,
    outlier_rows: u64,
    uncertain_rows: u64,
    columns: Vec<ColumnRecord<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct AssignedGroupRecord<'a> {
    name: Option<&'a str>,
    rows: u64,
    /// The group's share in the data that the model was fitted to.
    model_share: f64,
}

impl PredictResult {
    pub(crate) fn to_record(&self) -> PredictRecord<'_> {
        let groups = self.model.groups().iter().zip(&self.counts.by_class);
        PredictRecord {
            rows: self.counts.total,
            groups: groups
                .map(|(group, &rows)| AssignedGroupRecord {
                    name: group.name.as_deref(),
                    rows,
                    model_share: group.share,
                })
                .collect(),
            zero_rows: self.counts.by_class.get(self.model.groups().len()).copied(),
            outlier_rows: self.counts.outliers,
            uncertain_rows: self.counts.uncertain,
            columns: list_columns(self.get_layouts()),
        }
    }
}

impl Outcome for PredictResult {
    fn get_layouts(&self) -> &[Layout] {
        std::slice::from_ref(&self.layout)
    }

    fn record_metrics(&self, metrics: &mut Metrics) {
        metrics.add_exact("rows", self.counts.total as f64);
        metrics.add_exact("outlier_rows", self.counts.outliers as f64);
        for (count, number) in self.counts.by_class.iter().zip(1..) {
            metrics.add_exact(format!("groups.{number}.rows"), *count as f64);
        }
    }
}

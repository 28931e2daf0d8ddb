//! The result of `mixture` with several columns, or with known labels.

use std::cmp::Ordering;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use windrow_dist::{Level, Summary};
use windrow_mcmc::ParameterSummary;
use windrow_mcmc::mixture::FittedModel;
use windrow_mcmc::mixture::multivariate::{Fit, Model};
use windrow_sheet::Layout;

use super::metrics::Metrics;
use super::outcome::Outcome;
use super::record::{ColumnRecord, index_parameters, list_columns};

/// A row's group is uncertain if its probability is below this.
pub(crate) const MIN_CONFIDENT_PROBABILITY: f64 = 0.9;

/// A fitted mixture of several columns, with the rows that a report shows.
#[derive(Debug, Clone)]
pub struct MultivariateResult {
    /// The fit.
    pub fit: Fit,
    /// The model that scores new rows.
    pub model: FittedModel,
    /// Up to 1,500 evenly spaced rows.
    pub plotted_rows: Vec<ScoredRow>,
    /// Up to 50 doubtful rows, the most doubtful first.
    pub doubtful_rows: Vec<ScoredRow>,
    /// The number of all doubtful rows.
    pub doubtful_count: usize,
    /// The level of the fit's intervals.
    pub level: Level,
    /// Which columns of the file were read.
    pub layout: Layout,
}

/// One row of the data, as the model sees it.
#[derive(Debug, Clone)]
pub struct ScoredRow {
    /// Its line in the file.
    pub line: u64,
    /// Its value in each of the model's columns, or NaN.
    pub values: Vec<f64>,
    /// The index of its label's group, or else of its most probable one.
    pub group: usize,
    /// The probability of that group, given the values alone.
    pub probability: f64,
    /// The most probable other group, and its probability.
    pub rival: Option<(usize, f64)>,
    /// The log of the model's density at its values.
    pub ln_density: f64,
    /// Whether it has a label.
    pub is_labelled: bool,
    /// Whether it is unlike any group.
    pub is_outlier: bool,
}

impl ScoredRow {
    /// Whether it is an outlier, has an uncertain group, or has a label that its values contradict.
    pub fn is_doubtful(&self) -> bool {
        self.is_outlier || self.probability < if self.is_labelled { 0.5 } else { MIN_CONFIDENT_PROBABILITY }
    }

    /// Outliers come first, by density, and then the other rows by probability.
    pub(crate) fn compare_doubt(&self, other: &Self) -> Ordering {
        let get_key = |row: &Self| if row.is_outlier { row.ln_density } else { row.probability };
        other.is_outlier.cmp(&self.is_outlier).then(get_key(self).total_cmp(&get_key(other)))
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct MultivariateRecord<'a> {
    groups: Vec<ProfileRecord<'a>>,
    group_probabilities: IndexMap<usize, f64>,
    /// The columns of the model.
    variables: &'a [String],
    /// `normal` or `student-t`.
    family: &'static str,
    components: usize,
    degrees_of_freedom: Option<f64>,
    skewed_columns: &'a [String],
    rows: usize,
    sampled_rows: usize,
    missing_cells: usize,
    doubtful_rows: usize,
    level: Level,
    parameters: IndexMap<&'a str, &'a ParameterSummary>,
    log_likelihood: f64,
    candidates: &'a [Model],
    converged: bool,
    chains: usize,
    draws: usize,
    columns: Vec<ColumnRecord<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct ProfileRecord<'a> {
    name: Option<&'a str>,
    share: Summary,
    /// By column.
    mean: IndexMap<&'a str, Summary>,
    sd: IndexMap<&'a str, Summary>,
    components: &'a [usize],
}

impl MultivariateResult {
    fn get_family_name(&self) -> &'static str {
        if self.fit.model.degrees_of_freedom.is_some() { "student-t" } else { "normal" }
    }

    pub(crate) fn to_record(&self) -> MultivariateRecord<'_> {
        let fit = &self.fit;
        let index_by_column = |summaries: &[Summary]| {
            fit.column_names.iter().map(String::as_str).zip(summaries.iter().copied()).collect()
        };
        let groups = fit.groups.iter().map(|group| ProfileRecord {
            name: group.name.as_deref(),
            share: group.share,
            mean: index_by_column(&group.means),
            sd: index_by_column(&group.sds),
            components: &group.components,
        });
        MultivariateRecord {
            groups: groups.collect(),
            group_probabilities: (1..).zip(fit.group_probabilities.iter().copied()).collect(),
            variables: &fit.column_names,
            family: self.get_family_name(),
            components: fit.model.components,
            degrees_of_freedom: fit.model.degrees_of_freedom,
            skewed_columns: &fit.model.skewed_columns,
            rows: fit.row_count,
            sampled_rows: fit.sampled_row_count,
            missing_cells: fit.missing_cell_count,
            doubtful_rows: self.doubtful_count,
            level: self.level,
            parameters: index_parameters(&fit.parameters),
            log_likelihood: fit.log_likelihood,
            candidates: &fit.candidates,
            converged: fit.converged,
            chains: fit.draws.chains(),
            draws: fit.draws.iterations(),
            columns: list_columns(self.get_layouts()),
        }
    }
}

impl Outcome for MultivariateResult {
    fn get_layouts(&self) -> &[Layout] {
        std::slice::from_ref(&self.layout)
    }

    fn record_metrics(&self, metrics: &mut Metrics) {
        metrics.add_label("family", self.get_family_name());
        metrics.add_exact("groups", self.fit.groups.len() as f64);
        metrics.add_exact("components", self.fit.model.components as f64);
        metrics.add_exact("rows", self.fit.row_count as f64);
        metrics.add_parameters("parameters", &self.fit.parameters);
    }

    fn has_converged(&self) -> Option<bool> {
        Some(self.fit.converged)
    }
}

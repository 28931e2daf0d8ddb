//! The result of `mixture`.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Number;
use windrow_dist::Level;
use windrow_mcmc::ParameterSummary;
use windrow_mcmc::mixture::{
    Boundary, Candidate, Family, Fit, FittedModel, Group, Heaping, Observations, PredictiveCheck, PriorUsed,
};
use windrow_sheet::Layout;

use super::metrics::Metrics;
use super::outcome::Outcome;
use super::record::{ColumnRecord, index_parameters, list_columns};
use crate::request::mixture::{TrueGroup, Truncation};

/// A fitted mixture with the data it was fitted to.
#[derive(Debug, Clone)]
pub struct MixtureResult {
    /// The fit.
    pub fit: Fit,
    /// The model that scores new rows.
    pub model: FittedModel,
    /// The data.
    pub data: Observations,
    /// What the values are, with their unit, for the charts' axes.
    pub label: String,
    /// The level of the fit's intervals.
    pub level: Level,
    /// The groups that the data were simulated from; empty for real data.
    pub truth: Vec<TrueGroup>,
    /// The stated range outside which no value could have been recorded.
    pub truncation: Option<Truncation>,
    /// Which columns of the file were read.
    pub layout: Layout,
    /// Whether reading or fitting gave a warning.
    pub has_warnings: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct MixtureRecord<'a> {
    groups: &'a [Group],
    group_probabilities: IndexMap<usize, f64>,
    boundaries: &'a [Boundary],
    family: Family,
    components: usize,
    equal_spreads: bool,
    zero_inflated: bool,
    /// A whole number unless the frequencies are fractional.
    rows: Option<Number>,
    level: Level,
    parameters: IndexMap<&'a str, &'a ParameterSummary>,
    log_likelihood: f64,
    candidates: &'a [Candidate],
    predictive_check: &'a PredictiveCheck,
    converged: bool,
    chains: usize,
    draws: usize,
    priors: &'a [PriorUsed],
    rounding: Option<f64>,
    heaping: &'a [Heaping],
    truncation: Option<Truncation>,
    columns: Vec<ColumnRecord<'a>>,
}

impl MixtureResult {
    pub(crate) fn to_record(&self) -> MixtureRecord<'_> {
        let (fit, row_count) = (&self.fit, self.data.rows());
        MixtureRecord {
            groups: &fit.groups,
            group_probabilities: (1..).zip(fit.group_probabilities.iter().copied()).collect(),
            boundaries: &fit.boundaries,
            family: fit.model.family,
            components: fit.model.components,
            equal_spreads: fit.model.equal_spreads,
            zero_inflated: fit.model.zero_inflated,
            rows: if row_count.fract() == 0.0 {
                Some((row_count as u64).into())
            } else {
                Number::from_f64(row_count)
            },
            level: self.level,
            parameters: index_parameters(&fit.parameters),
            log_likelihood: fit.log_likelihood,
            candidates: &fit.candidates,
            predictive_check: &fit.check,
            converged: fit.converged,
            chains: fit.draws.chains(),
            draws: fit.draws.iterations(),
            priors: &fit.priors,
            rounding: fit.rounding,
            heaping: &fit.heaping,
            truncation: self.truncation,
            columns: list_columns(self.get_layouts()),
        }
    }
}

impl Outcome for MixtureResult {
    fn get_layouts(&self) -> &[Layout] {
        std::slice::from_ref(&self.layout)
    }

    fn record_metrics(&self, metrics: &mut Metrics) {
        metrics.add_label("family", self.fit.model.family);
        metrics.add_exact("components", self.fit.model.components as f64);
        metrics.add_exact("rows", self.data.rows());
        metrics.add_parameters("parameters", &self.fit.parameters);
    }

    fn has_converged(&self) -> Option<bool> {
        Some(self.fit.converged)
    }
}

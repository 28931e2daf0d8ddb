//! The result of `diagnose`.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use windrow_dist::Level;
use windrow_mcmc::{ConvergenceWarning, Draws, ParameterSummary};
use windrow_sheet::Layout;

use super::metrics::Metrics;
use super::outcome::Outcome;
use super::record::{ColumnRecord, index_parameters, list_columns};

/// The diagnostics of a set of draws.
#[derive(Debug, Clone)]
pub struct DiagnoseResult {
    /// The draws that were diagnosed.
    pub draws: Draws,
    /// Every parameter's summary and diagnostics.
    pub parameters: Vec<ParameterSummary>,
    /// The number of divergent transitions, if the sampler recorded them.
    pub divergences: Option<usize>,
    /// The probability of each summary's interval.
    pub level: Level,
    /// What the diagnostics found.
    pub convergence_warnings: Vec<ConvergenceWarning>,
    /// How many parameters were left out for a draw that is not finite.
    pub non_finite_count: usize,
    /// Which columns were used.
    pub layout: Layout,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct DiagnoseRecord<'a> {
    converged: bool,
    chains: usize,
    draws: usize,
    divergences: Option<usize>,
    level: Level,
    parameters: IndexMap<&'a str, &'a ParameterSummary>,
    columns: Vec<ColumnRecord<'a>>,
}

impl DiagnoseResult {
    /// Whether every draw is finite, and no diagnostic that is defined fails.
    pub fn is_converged(&self) -> bool {
        self.non_finite_count == 0
            && self.convergence_warnings.iter().all(|warning| *warning == ConvergenceWarning::OneChain)
    }

    pub(crate) fn to_record(&self) -> DiagnoseRecord<'_> {
        DiagnoseRecord {
            converged: self.is_converged(),
            chains: self.draws.chains(),
            draws: self.draws.iterations(),
            divergences: self.divergences,
            level: self.level,
            parameters: index_parameters(&self.parameters),
            columns: list_columns(self.get_layouts()),
        }
    }
}

impl Outcome for DiagnoseResult {
    fn record_metrics(&self, metrics: &mut Metrics) {
        metrics.add_parameters("parameters", &self.parameters);
    }

    fn get_layouts(&self) -> &[Layout] {
        std::slice::from_ref(&self.layout)
    }

    fn has_converged(&self) -> Option<bool> {
        Some(self.is_converged())
    }
}

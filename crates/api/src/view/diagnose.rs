//! Whether a sampler's draws can be trusted.

use windrow_mcmc::{ConvergenceWarning, Diagnostics, ParameterSummary};

use super::View;
use super::chains::{
    build_mixing_part, build_parameter_columns, describe_worst_diagnostics, format_run_length, list_traces,
};
use super::layout::columns_sentence;
use crate::result::diagnose::DiagnoseResult;
use windrow_report::number::{self, Format};
use windrow_report::{Check, Column, Part, ReportError, Section, Table, terminal};

/// The terminal lists up to this many parameters.
const MOST_LISTED: usize = 30;
/// The charts have room for this many.
const MOST_CHARTED: usize = 12;

impl DiagnoseResult {
    fn describe_convergence(&self) -> String {
        let parameters = number::format_count(self.parameters.len() as u64, "parameter", "parameters");
        let run = format!("{parameters}, {}", format_run_length(&self.draws));
        let verdict = if self.non_finite_count > 0 {
            "Some draws are not finite, so none should be trusted yet"
        } else if !self.is_converged() {
            "These draws should not be trusted yet"
        } else if self.draws.chains() == 1 {
            "The chain shows no fault, but there is no other to compare it with"
        } else {
            "The chains show no sign of trouble"
        };
        format!("{verdict} ({run}). {}", describe_worst_diagnostics(&self.parameters))
    }

    /// All the parameters if there are at most `room`, and otherwise the worst: those whose chains disagree,
    /// then those with the fewest effective draws.
    fn list_worst_parameters(&self, max_count: usize) -> Vec<ParameterSummary> {
        let mut parameters = self.parameters.clone();
        if parameters.len() > max_count {
            let ess = |item: &ParameterSummary| item.diagnostics.get_min_ess().unwrap_or(f64::INFINITY);
            let agrees = |item: &ParameterSummary| item.diagnostics.meets(0.0);
            parameters.sort_by(|a, b| agrees(a).cmp(&agrees(b)).then(ess(a).total_cmp(&ess(b))));
            parameters.truncate(max_count);
        }
        parameters
    }

    fn list_checks(&self) -> Vec<Check> {
        let all = || self.parameters.iter().map(|parameter| parameter.diagnostics);
        let check = |name: &str, rule: String, failures: usize| {
            let detail = format!("{failures} of {} parameters have {rule}.", self.parameters.len());
            Check::new(name, failures == 0, detail)
        };
        let (limit, needed) = (Diagnostics::RHAT_LIMIT, ConvergenceWarning::MIN_ESS);
        let apart = all().filter(|item| !item.meets(0.0)).count();
        let short = all().filter(|item| item.get_min_ess().is_some_and(|ess| ess < needed)).count();
        let compared = self.draws.chains() > 1;
        let agreement =
            compared.then(|| check("Chains agree", format!("an R-hat of {limit} or more"), apart));
        let length = check("Enough draws", format!("fewer than {needed} effective draws"), short);
        let divergences = self.divergences.map(|count| {
            Check::new(
                "No divergences",
                count == 0,
                format!("{} of the draws diverged.", number::format_integer(count as f64)),
            )
        });
        let finite = (self.non_finite_count > 0).then(|| {
            let parameters = number::format_count(self.non_finite_count as u64, "parameter", "parameters");
            Check::new("Finite draws", false, format!("{parameters} could not be diagnosed."))
        });
        let independence = self.convergence_warnings.iter().find_map(|warning| match warning {
            ConvergenceWarning::IdenticalChains { .. } => {
                Some(("Independent chains", "Some chains are copies of each other."))
            }
            ConvergenceWarning::Motionless => Some(("Chains move", "No parameter ever changes.")),
            _ => None,
        });
        // Chains that are copies or never move pass the usual checks without meaning anything.
        if let Some((name, detail)) = independence {
            return [finite, Some(Check::new(name, false, detail.to_owned())), divergences]
                .into_iter()
                .flatten()
                .collect();
        }
        [finite, agreement, Some(length), divergences].into_iter().flatten().collect()
    }
}

impl View for DiagnoseResult {
    fn format_text(&self) -> String {
        let listed = self.list_worst_parameters(MOST_LISTED);
        let mut blocks = vec![
            terminal::wrap_paragraph(&self.describe_convergence()),
            terminal::format_table(&build_parameter_columns(&listed, self.level)),
        ];
        if listed.len() < self.parameters.len() {
            blocks.push(terminal::wrap_paragraph(&format!(
                "These are the worst {MOST_LISTED}; --json has them all."
            )));
        }
        if listed.iter().any(|parameter| parameter.diagnostics.ess_bulk.is_none()) {
            blocks.push(terminal::wrap_paragraph(
                "A parameter that never changes has no R-hat or effective sample size.",
            ));
        }
        if !self.layout.columns.is_empty() {
            blocks.push(terminal::wrap_paragraph(&columns_sentence(&self.layout)));
        }
        blocks.join("\n")
    }

    fn build_section(&self) -> Result<Section, ReportError> {
        let errors = self.parameters.iter().map(|parameter| parameter.diagnostics.mcse_mean);
        let mut columns = build_parameter_columns(&self.parameters, self.level);
        columns.push(Column::numbers("Error of mean", errors, Format::Significant(2)));
        let table = Table::new("parameters", "Each parameter's summary and diagnostics", columns)?;
        let mut parts = vec![Part::new("Parameters").table(table)];

        let charted = self.list_worst_parameters(MOST_CHARTED);
        let traces = list_traces(&self.draws, &charted);
        if !traces.is_empty() {
            let part = build_mixing_part(&traces);
            let is_cut = charted.len() < self.parameters.len();
            parts.push(if is_cut {
                part.text("The charts show the parameters with the worst diagnostics.")
            } else {
                part
            });
        }
        Ok(Section {
            title: "Convergence of the chains".to_owned(),
            answer: vec![self.describe_convergence()],
            parts,
            checks: self.list_checks(),
            method: vec![
                "R-hat compares the halves of all chains by their ranks, in location and in spread. The bulk \
                 and tail effective sample sizes (ESS) say how many independent draws would fix the centre and \
                 the 5% and 95% quantiles as well as these do (Vehtari et al. 2021). None of them can see a \
                 mode that every chain missed."
                    .to_owned(),
            ],
            ..Section::default()
        })
    }
}

//! The groups found in a column of numbers.

mod charts;
mod sentences;
mod tables;

use windrow_dist::{Law, Summary};

use self::tables::Ranges;
use super::View;
use super::chains::{build_mixing_part, build_parameter_columns, list_traces};
use super::groups::build_group_count_columns;
use super::layout::columns_sentence;
use crate::result::mixture::MixtureResult;
use windrow_report::{Check, Part, ReportError, Section, Table, terminal};

impl MixtureResult {
    fn get_summary(&self, parameter: &str) -> Option<&Summary> {
        self.fit.parameter(parameter).map(|item| &item.summary)
    }

    /// Whether every group is a single component.
    fn has_simple_groups(&self) -> bool {
        self.fit.groups.len() == self.fit.model.components
    }

    /// `Group 1`, `Group 2` and so on, then `Extra zeros` if the model has them.
    fn list_class_names(&self) -> Vec<String> {
        let groups = (1..=self.fit.groups.len()).map(|group| format!("Group {group}"));
        groups.chain(self.fit.model.zero_inflated.then(|| "Extra zeros".to_owned())).collect()
    }

    /// Each true group's share and distribution.
    fn iterate_true_groups(&self) -> impl Iterator<Item = (f64, Law)> {
        let total: f64 = self.truth.iter().map(|group| group.weight).sum();
        self.truth.iter().map(move |group| (group.weight / total, group.law))
    }

    /// The table of groups, without the range of their spreads if that would not fit the line.
    fn format_group_table(&self) -> String {
        let columns = self.build_group_columns(Ranges::Written);
        let table = terminal::format_table(&columns);
        let is_wide = table.lines().any(|line| line.chars().count() > terminal::LINE_WIDTH);
        if is_wide && columns.len() > 5 {
            terminal::format_table(&columns[..columns.len() - 1])
        } else {
            table
        }
    }

    fn build_groups_part(&self) -> Result<Part, ReportError> {
        let groups = Table::new(
            "groups",
            "Each group's posterior medians and ranges",
            self.build_group_columns(Ranges::Numbers),
        )?;
        let parameters = build_parameter_columns(&self.fit.parameters, self.level);
        let parameters =
            Table::new("parameters", "The components' parameters, with their diagnostics", parameters)?;
        let mut part = Part::new("The groups").text(self.describe_parameters()).table(groups);
        if !self.fit.boundaries.is_empty() {
            part = part.table(Table::new(
                "boundaries",
                "The values at which the likeliest group changes",
                self.build_boundary_columns(),
            )?);
        }
        Ok(part.table(parameters))
    }

    fn build_candidates_part(&self) -> Result<Option<Part>, ReportError> {
        if self.fit.candidates.is_empty() {
            return Ok(None);
        }
        let columns = tables::build_candidate_columns(&self.rank_candidates(), true);
        let table = Table::new("candidates", "The models compared, best first", columns)?;
        let explanation = [Some(sentences::COMPARISON), self.explain_selection()].into_iter().flatten();
        let mut part = Part::new("How many groups");
        if !self.fit.group_probabilities.is_empty() {
            let probabilities = Table::new(
                "group-counts",
                "The chance of each number of groups",
                build_group_count_columns(&self.fit.group_probabilities),
            )?;
            part = part.text(sentences::GROUP_RULE).table(probabilities);
        }
        Ok(Some(part.text(explanation.collect::<Vec<_>>().join(" ")).table(table)))
    }
}

impl View for MixtureResult {
    fn format_text(&self) -> String {
        let mut blocks = vec![terminal::wrap_paragraph(&self.format_answer()), self.format_group_table()];
        let leading = self.list_leading_candidates();
        if !leading.is_empty() {
            let heading = match self.fit.candidates.len() {
                all if all > leading.len() => {
                    format!("Models compared ({} of {all}), with log prior and log evidence:", leading.len())
                }
                _ => "Models compared, with log prior and log evidence:".to_owned(),
            };
            let table = terminal::format_table(&tables::build_candidate_columns(&leading, false));
            let reason = self.explain_selection().map(terminal::wrap_paragraph).unwrap_or_default();
            blocks.push(terminal::wrap_paragraph(&heading) + &table + &reason);
        }
        let data = [Some(columns_sentence(&self.layout)), self.describe_recording()].into_iter().flatten();
        let notes = [
            ("Groups: ", self.describe_group_counts()),
            ("Split:  ", self.describe_boundaries()),
            ("Fit:    ", Some(self.describe_fit())),
            ("Chains: ", Some(self.describe_chains())),
            ("Data:   ", Some(data.collect::<Vec<_>>().join(" "))),
        ];
        blocks.push(
            notes
                .iter()
                .filter_map(|(lead, note)| Some(terminal::wrap_with_prefix(lead, note.as_ref()?)))
                .collect(),
        );
        blocks.join("\n")
    }

    fn build_section(&self) -> Result<Section, ReportError> {
        let frequencies = self.fit.frequencies();
        let parts = [
            Some(self.build_groups_part()?),
            self.build_membership_part(&frequencies)?,
            self.build_candidates_part()?,
            Some(self.build_frequencies_part(&frequencies)?),
            Some(build_mixing_part(&list_traces(&self.fit.draws, &self.fit.parameters))),
        ];
        Ok(Section {
            title: "Hidden groups".to_owned(),
            answer: [Some(self.format_answer()), self.describe_truth()].into_iter().flatten().collect(),
            headlines: self.list_headlines(),
            lead_chart: Some(self.plot_mixture(&frequencies)),
            parts: parts.into_iter().flatten().collect(),
            checks: vec![
                Check::new("The model fits", self.fit.check.fits, self.describe_fit()),
                Check::new("The chains converged", self.fit.converged, self.describe_chains()),
            ],
            method: self.describe_method(),
            ..Section::default()
        })
    }
}

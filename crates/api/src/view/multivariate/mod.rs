//! The groups found in several columns.

mod charts;
mod sentences;
mod tables;

use windrow_report::{Check, Part, ReportError, Section, Table, terminal};

use super::View;
use super::chains::{build_mixing_part, build_parameter_columns, list_traces};
use super::groups::build_group_count_columns;
use super::layout::columns_sentence;
use crate::result::multivariate::MultivariateResult;

impl MultivariateResult {
    fn build_groups_part(&self) -> Result<Part, ReportError> {
        let mut part = Part::new("The groups").text(format!(
            "Groups are numbered in rising order of their mean {}. A group's share is its part of the population.",
            self.fit.column_names[0]
        ));
        part = part.table(Table::new("groups", "Each group's share", self.build_share_columns())?);
        if self.fit.groups.len() > 1 {
            part = part.chart(self.plot_profiles());
        }
        Ok(part.table(Table::new(
            "profiles",
            "Each group's mean and standard deviation in each column",
            self.build_profile_columns(),
        )?))
    }

    fn build_doubtful_part(&self) -> Result<Part, ReportError> {
        let part = Part::new("Doubtful rows").text(self.describe_doubtful_rows());
        if self.doubtful_rows.is_empty() {
            return Ok(part);
        }
        let title = format!("The {} most doubtful rows", self.doubtful_rows.len());
        Ok(part.table(Table::new("doubtful-rows", title, self.build_doubtful_columns())?))
    }

    fn build_candidates_part(&self) -> Result<Option<Part>, ReportError> {
        if self.fit.group_probabilities.is_empty() {
            return Ok(None);
        }
        let counts = build_group_count_columns(&self.fit.group_probabilities);
        let part = Part::new("How many groups")
            .text(sentences::GROUP_RULE)
            .table(Table::new("group-counts", "The chance of each number of groups", counts)?)
            .table(Table::new(
                "candidates",
                "The best model with each number of components",
                self.build_candidate_columns(),
            )?);
        Ok(Some(part))
    }

    fn build_mixing_part(&self) -> Result<Part, ReportError> {
        let mut traces = list_traces(&self.fit.draws, &self.fit.parameters);
        // The charts show only the first few: the log-likelihood, the shares, and then the means.
        traces.sort_by_key(|trace| {
            ["log", "share", "mean", "sd"].iter().position(|prefix| trace.name.starts_with(prefix))
        });
        let columns = build_parameter_columns(&self.fit.parameters, self.level);
        Ok(build_mixing_part(&traces).table(Table::new(
            "parameters",
            "Every figure, with its diagnostics",
            columns,
        )?))
    }
}

impl View for MultivariateResult {
    fn format_text(&self) -> String {
        let notes = [
            ("Groups: ", self.describe_group_counts()),
            ("Model:  ", Some(self.describe_model())),
            ("Rows:   ", Some(self.describe_doubtful_rows())),
            ("Chains: ", Some(self.describe_chains())),
            ("Data:   ", Some(self.describe_data())),
        ];
        let notes = notes
            .iter()
            .filter_map(|(prefix, note)| Some(terminal::wrap_with_prefix(prefix, note.as_ref()?)));
        [terminal::wrap_paragraph(&self.format_answer()), self.format_profile_tables(), notes.collect()]
            .join("\n")
    }

    fn build_section(&self) -> Result<Section, ReportError> {
        let parts = [
            Some(self.build_groups_part()?),
            Some(self.build_doubtful_part()?),
            self.build_candidates_part()?,
            Some(self.build_mixing_part()?),
        ];
        Ok(Section {
            title: "Hidden groups".to_owned(),
            answer: vec![self.format_answer()],
            headlines: self.list_headlines(),
            lead_chart: Some(self.plot_pairs()),
            parts: parts.into_iter().flatten().collect(),
            checks: vec![Check::new("The chains converged", self.fit.converged, self.describe_chains())],
            method: vec![self.describe_model(), self.describe_method(), columns_sentence(&self.layout)],
            ..Section::default()
        })
    }
}

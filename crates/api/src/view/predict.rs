//! How new rows were classified.

use windrow_mcmc::mixture::OUTLIER_TAIL_PROBABILITY;
use windrow_report::{Column, Format, Part, ReportError, Section, Table, number, terminal};

use super::View;
use super::groups::format_group_label;
use super::layout::columns_sentence;
use crate::result::multivariate::MIN_CONFIDENT_PROBABILITY;
use crate::result::predict::PredictResult;

impl PredictResult {
    fn format_answer(&self) -> String {
        let counts = &self.counts;
        format!(
            "Scored {}. Unlike any group: {} (the model expects at most 1 in {}). Under {} sure of their group: {}.",
            number::format_count(counts.total, "row", "rows"),
            number::format_integer(counts.outliers as f64),
            number::format_integer(OUTLIER_TAIL_PROBABILITY.recip()),
            number::format_percent(MIN_CONFIDENT_PROBABILITY, 0),
            number::format_integer(counts.uncertain as f64),
        )
    }

    fn build_columns(&self) -> Vec<Column> {
        let (groups, has_zeros) = (self.model.groups(), self.model.has_extra_zeros());
        let labels =
            groups.iter().enumerate().map(|(index, group)| format_group_label(index, group.name.as_deref()));
        let (counts, shares) =
            (self.counts.by_class.iter().map(|&count| count as f64), groups.iter().map(|group| group.share));
        vec![
            Column::text("Group", labels.chain(has_zeros.then(|| "zeros".to_owned()))),
            Column::numbers("Rows", counts.clone(), Format::Integer),
            Column::numbers(
                "Share",
                counts.map(|count| count / self.counts.total as f64),
                Format::Percent(1),
            ),
            Column::numbers(
                "In the model",
                shares.clone().chain(has_zeros.then(|| 1.0 - shares.sum::<f64>())),
                Format::Percent(1),
            ),
        ]
    }
}

impl View for PredictResult {
    fn format_text(&self) -> String {
        let mut notes = terminal::wrap_with_prefix("Data: ", &columns_sentence(&self.layout));
        if !self.has_output {
            notes += "For each row's group, add --out FILE.\n";
        }
        [
            terminal::wrap_paragraph(&self.format_answer()),
            terminal::format_table(&self.build_columns()),
            notes,
        ]
        .join("\n")
    }

    fn build_section(&self) -> Result<Section, ReportError> {
        let table = Table::new("groups", "The rows assigned to each group", self.build_columns())?;
        Ok(Section {
            title: "Groups of new rows".to_owned(),
            answer: vec![self.format_answer()],
            parts: vec![Part::new("The groups").table(table)],
            method: vec![
                "Each row goes to its most probable group under the saved model's posterior predictive distribution.".to_owned(),
                columns_sentence(&self.layout),
            ],
            ..Section::default()
        })
    }
}

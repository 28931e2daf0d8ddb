//! The textbook normal model on fixed grids, step by step.

mod charts;
mod steps;

use super::View;
use super::cross_check;
use super::layout::columns_sentence;
use crate::result::grid::GridResult;
use windrow_report::{ReportError, Section, number, terminal};

impl GridResult {
    fn heading(&self) -> String {
        format!(
            "The harvest of {}, from a normal model on a grid",
            number::format_count(self.trees, "new tree", "new trees")
        )
    }
}

impl View for GridResult {
    fn format_text(&self) -> String {
        let mut parts = vec![
            terminal::wrap_paragraph(&self.heading()),
            terminal::format_table(&self.comparison_columns()),
            terminal::format_table(&self.posterior_columns()),
        ];
        if !self.cross_checks.is_empty() {
            parts.push(terminal::format_table(&cross_check::columns(&self.cross_checks)));
        }
        parts.push(terminal::wrap_paragraph(&columns_sentence(&self.layout)));
        parts.join("\n")
    }

    fn build_section(&self) -> Result<Section, ReportError> {
        self.page_section()
    }
}

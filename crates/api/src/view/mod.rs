//! How each result is presented: as terminal text and as a section of a report.

mod chains;
mod cross_check;
mod diagnose;
mod difference;
mod estimate;
mod grid;
mod groups;
mod layout;
mod mixture;
mod multivariate;
mod plan;
mod predict;
mod review;
mod scale;
mod simulate;

use windrow_report::{ReportError, Section};

use crate::result::AnalysisResult;

/// One result in words, tables and charts. The caller adds the warnings.
pub(crate) trait View {
    /// The answer as plain text for a terminal.
    fn format_text(&self) -> String;

    /// The result's part of a report.
    fn build_section(&self) -> Result<Section, ReportError>;
}

impl AnalysisResult {
    pub(crate) fn as_view(&self) -> &dyn View {
        match self {
            Self::Estimate(result) => &**result,
            Self::Plan(result) => &**result,
            Self::Simulate(result) => &**result,
            Self::Grid(result) => &**result,
            Self::Mixture(result) => &**result,
            Self::Review(result) => &**result,
            Self::Diagnose(result) => &**result,
            Self::Predict(result) => &**result,
            Self::MultivariateMixture(result) => &**result,
        }
    }
}

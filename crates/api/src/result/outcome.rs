//! What every result provides to reports and baselines.

use windrow_sheet::Layout;

use super::metrics::Metrics;

pub(crate) trait Outcome {
    /// Records every figure that `windrow check` compares.
    fn record_metrics(&self, metrics: &mut Metrics);

    /// How each input was read, from which a report copies the columns that were used.
    fn get_layouts(&self) -> &[Layout];

    /// Whether the Markov chains converged, for an analysis that has any.
    fn has_converged(&self) -> Option<bool> {
        None
    }
}

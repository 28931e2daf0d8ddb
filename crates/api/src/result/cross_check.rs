//! The normal model's parameters on a grid, beside the same by NUTS.

use schemars::JsonSchema;
use windrow_dist::Summary;
use windrow_mcmc::ParameterSummary;

/// One parameter of the normal model, from the grid and from NUTS.
#[derive(Debug, Clone, serde::Serialize, JsonSchema)]
pub struct CrossCheck {
    /// Such as `count.mean`, after the block's name if there are blocks.
    pub name: String,
    /// Its posterior on the grid.
    pub grid: Summary,
    /// Its posterior by NUTS.
    pub nuts: ParameterSummary,
    /// Whether the two agree within Monte Carlo error.
    pub agrees: bool,
    /// Whether the chains converged.
    #[serde(skip)]
    pub converged: bool,
    /// The draws of each chain.
    #[serde(skip)]
    pub chains: Vec<Vec<f64>>,
}

/// `None` if there was no cross-check.
pub(crate) fn have_converged(checks: &[CrossCheck]) -> Option<bool> {
    (!checks.is_empty()).then(|| checks.iter().all(|check| check.converged))
}

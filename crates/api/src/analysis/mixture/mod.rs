//! `mixture` finds the groups in one column or several, and `predict` assigns new rows to them.

pub(super) mod multivariate;
mod observations;
mod outputs;
pub(super) mod predict;
pub(super) mod univariate;

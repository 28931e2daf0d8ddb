//! Sampling designs: which trees to count, and what a sample shows without a model.

pub(crate) mod allocation;
pub(crate) mod classical;
mod covariance;
pub(crate) mod plan;
pub(crate) mod satterthwaite;
mod selection;
pub(crate) mod subsampling;

//! Decisions that are read from the draws, and advice on sample sizes.

pub(crate) mod advice;
pub(crate) mod decisions;
pub(crate) mod effort;
pub(crate) mod first_plan;
pub(crate) mod forecast;
pub(crate) mod precision;

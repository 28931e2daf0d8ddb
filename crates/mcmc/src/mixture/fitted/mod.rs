//! Sampling the chosen model, and what follows from its draws.

pub(super) mod frequencies;
pub(super) mod groups;
pub(super) mod predict;
pub(super) mod run;
mod score;

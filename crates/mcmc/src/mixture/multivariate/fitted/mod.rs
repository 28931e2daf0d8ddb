//! Sampling the selected model, and what follows from its draws.

pub(crate) mod density;
pub(super) mod full_data;
mod profile;
pub(super) mod run;

//! The hierarchical model of docs/methods/harvest.md, and the textbook normal model.
//!
//! A variable enters the hierarchical model as one [`statistics::StratumStatistics`] for each stratum, so a
//! new way of sampling needs only to compute those, and a new variable needs only its [`priors::Priors`].

mod benchmark;
mod chain;
mod effect_updates;
mod effects;
pub(crate) mod fruit_weight;
mod likelihood;
pub(crate) mod measurement;
pub(crate) mod normal;
pub(crate) mod posterior;
pub(crate) mod priors;
pub(crate) mod regression;
mod shape;
pub(crate) mod statistics;
#[cfg(test)]
mod tests;

//! The list of commands.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::diagnose::DiagnoseRequest;
use super::estimate::EstimateRequest;
use super::grid::GridRequest;
use super::mixture::MixtureRequest;
use super::plan::PlanRequest;
use super::predict::PredictRequest;
use super::review::ReviewRequest;
use super::simulate::SimulateRequest;
use crate::error::Result;

/// One analysis with its options.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Subcommand))]
#[serde(tag = "command", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Request {
    /// Estimate the harvest of a whole orchard from a sheet of sampled trees
    Estimate(Box<EstimateRequest>),
    /// Choose which trees to count, or how many a precision takes
    Plan(Box<PlanRequest>),
    /// Compare a saved forecast with what was delivered, and add the season to a history
    Review(Box<ReviewRequest>),
    /// Simulate a harvest whose trees follow stated distributions
    Simulate(Box<SimulateRequest>),
    /// Work through the textbook normal model on fixed grids
    Grid(Box<GridRequest>),
    /// Find the hidden groups in one column of numbers or several
    Mixture(Box<MixtureRequest>),
    /// Assign new rows to the groups of a saved mixture
    Predict(Box<PredictRequest>),
    /// Check whether a sampler's chains have converged
    Diagnose(Box<DiagnoseRequest>),
}

impl Request {
    /// Checks the rules between options, without reading any input.
    ///
    /// # Errors
    /// If a required option is missing, or two options conflict.
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Estimate(request) => request.validate(),
            Self::Plan(request) => request.validate(),
            Self::Simulate(request) => request.validate(),
            Self::Grid(request) => request.validate(),
            Self::Mixture(request) => request.validate(),
            Self::Review(request) => request.validate(),
            Self::Diagnose(request) => request.validate(),
            Self::Predict(request) => request.validate(),
        }
    }

    /// Deserialises the options of one command. A tagged enum would not say which key is at fault.
    pub(super) fn deserialize_command(
        command: &str,
        options: &serde_json::Value,
    ) -> Option<serde_json::Result<Self>> {
        Some(match command {
            "estimate" => Box::deserialize(options).map(Self::Estimate),
            "plan" => Box::deserialize(options).map(Self::Plan),
            "simulate" => Box::deserialize(options).map(Self::Simulate),
            "grid" => Box::deserialize(options).map(Self::Grid),
            "mixture" => Box::deserialize(options).map(Self::Mixture),
            "review" => Box::deserialize(options).map(Self::Review),
            "diagnose" => Box::deserialize(options).map(Self::Diagnose),
            "predict" => Box::deserialize(options).map(Self::Predict),
            _ => return None,
        })
    }
}

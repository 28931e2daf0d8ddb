//! The options of `simulate`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use windrow_dist::NestedLaw;
use windrow_sim::Simulation;

use super::reading::UnitOptions;
use super::rules::require;
use super::value::{Count, Parsed};
use crate::error::{Error, OptionErrorKind, Result};

/// A simulation of harvests whose trees follow stated distributions.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct SimulateRequest {
    /// How much to simulate.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub size: SimulationOptions,
    /// Number of fruit on one tree
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIST", required = true))]
    pub count: Option<Parsed<NestedLaw>>,
    /// Mean weight of one tree's fruit, in grams
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIST"))]
    pub weight: Option<Parsed<NestedLaw>>,
    /// Simulate every tree, even where the totals have a closed form or a close approximation
    #[cfg_attr(feature = "clap", arg(long))]
    pub per_tree: bool,
    /// The unit of weights.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub units: UnitOptions,
}

impl SimulateRequest {
    pub(super) fn validate(&self) -> Result<()> {
        require("count", &self.count)?;
        self.size.validate()
    }
}

/// How much to simulate.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct SimulationOptions {
    /// Trees in the orchard
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", required = true))]
    pub trees: Option<Parsed<Count>>,
    /// Harvests to simulate
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().draws))]
    pub draws: Parsed<Count>,
}

impl Default for SimulationOptions {
    fn default() -> Self {
        Self { trees: None, draws: Count(10_000).into() }
    }
}

impl SimulationOptions {
    pub(super) fn validate(&self) -> Result<()> {
        let counts = [("trees", self.get_tree_count()?), ("draws", self.draws.0)];
        match counts.iter().find(|(_, count)| *count == 0) {
            Some((option, _)) => {
                Err(Error::in_option(option, OptionErrorKind::Unparsable("give at least 1".into())))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn get_tree_count(&self) -> Result<u64> {
        Ok(require("trees", &self.trees)?.0)
    }

    pub(crate) fn build_simulation(&self) -> Result<Simulation> {
        Ok(Simulation::new(self.get_tree_count()?, self.draws.to_usize())?)
    }
}

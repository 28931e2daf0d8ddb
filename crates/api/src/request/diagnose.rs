//! The options of `diagnose`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reading::ReadOptions;
use super::rules::Rules;
use super::value::FilePath;
use crate::error::Result;

/// The convergence diagnostics of any sampler's draws.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct DiagnoseRequest {
    /// Draws with a .chain column and one for each parameter, or a file for each chain as CmdStan writes them
    #[cfg_attr(feature = "clap", arg(required = true, value_name = "DRAWS"))]
    pub data: Vec<FilePath>,
    /// How to read the files.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub reading: ReadOptions,
}

impl DiagnoseRequest {
    pub(super) fn validate(&self) -> Result<()> {
        Rules::new(self).require_one(&["data"])
    }
}

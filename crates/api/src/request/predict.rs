//! The options of `predict`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::mixture::check_csv_name;
use super::reading::ReadOptions;
use super::rules::Rules;
use super::value::FilePath;
use crate::error::Result;

/// The scoring of new rows with a saved mixture.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct PredictRequest {
    /// A model that `mixture --save-model` wrote
    pub model: FilePath,
    /// The new rows, with the model's columns; - for standard input
    pub data: FilePath,
    /// Write the rows as CSV, each with its group, its chance of every group, its log density and an outlier flag; - for standard output
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = "Output"))]
    pub out: Option<FilePath>,
    /// How to read the files.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub reading: ReadOptions,
}

impl PredictRequest {
    pub(super) fn validate(&self) -> Result<()> {
        let rules = Rules::new(self);
        rules.require_one(&["model"])?;
        rules.require_one(&["data"])?;
        check_csv_name("out", &self.out)
    }
}

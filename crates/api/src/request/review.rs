//! The options of `review`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reading::{ReadOptions, UnitOptions};
use super::rules::Rules;
use super::value::FilePath;
use crate::error::Result;

/// A saved forecast beside what was delivered.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct ReviewRequest {
    /// The saved forecast: a report's directory, its results.json, or the output of estimate --json
    #[cfg_attr(feature = "clap", arg(value_name = "RESULTS"))]
    pub data: FilePath,
    /// What was delivered: actual_kg, and optionally block and season; the rows of a block are added up
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub actual: Option<FilePath>,
    /// Add the season to this CSV file, for estimate --history; it is created if it does not exist
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub history: Option<FilePath>,
    /// The name of the season [default: from the deliveries, or else the year of the forecast]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub season: Option<String>,
    /// Whether the deliveries were weighed as packed, or as picked before pack-out
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t))]
    pub stage: DeliveryStage,
    /// The name of the estimate to review, if the results hold several
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub forecast: Option<String>,
    /// The unit of weights.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub units: UnitOptions,
    /// How to read the deliveries.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub reading: ReadOptions,
}

impl ReviewRequest {
    pub(super) fn validate(&self) -> Result<()> {
        let rules = Rules::new(self);
        rules.require_one(&["data"])?;
        rules.require_one(&["actual"])
    }
}

/// The stage at which deliveries were weighed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum DeliveryStage {
    /// After all factors: the forecast's headline
    #[default]
    Packed,
    /// In bins, before pack-out
    Picked,
}

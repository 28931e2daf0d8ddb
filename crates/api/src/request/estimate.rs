//! The options of `estimate`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use windrow_crop::{Model, NormalPriors};
use windrow_dist::Law;

use super::decisions::{DecisionOptions, FactorOptions};
use super::farm::{FarmOptions, RosterOptions};
use super::reading::{FieldOptions, UnitOptions};
use super::rules::Rules;
use super::season::SeasonOptions;
use super::value::{Count, FilePath, Named, Parsed};
use crate::error::{Error, Result};
use crate::words::Words;

/// An estimate of the harvest from a sheet of sampled trees.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct EstimateRequest {
    /// The field sheet: CSV, TSV, xlsx, ods or Parquet; - for standard input
    #[cfg_attr(feature = "clap", arg(value_name = "SHEET"))]
    pub data: FilePath,
    /// The size of the farm.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub farm: FarmOptions,
    /// Its trees.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub roster: RosterOptions,
    /// Stated multipliers.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub factors: FactorOptions,
    /// Fruit sizes and earlier seasons.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub season: SeasonOptions,
    /// The questions to answer.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub decisions: DecisionOptions,
    /// The model.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub model: ModelOptions,
    /// How to read the files.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub reading: FieldOptions,
    /// The unit of weights.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub units: UnitOptions,
    /// What is sampled and what is counted, as in vines,bunches [default: from the sheet's headers]
    #[cfg_attr(feature = "clap", arg(long, value_name = "PLANTS,FRUIT", help_heading = "Output"))]
    pub words: Option<Parsed<Words>>,
    /// The farm's name, for the top of the report
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", help_heading = "Output"))]
    pub farm_name: Option<String>,
    /// The date for the top of the report [default: from the sheet's date column]
    #[cfg_attr(feature = "clap", arg(long, value_name = "DATE", help_heading = "Output"))]
    pub date: Option<String>,
    /// List every block, however many there are
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Output"))]
    pub all_blocks: bool,
    /// Write the simulated harvests of the farm, each block and each variety as CSV, or as Parquet if the name ends in .parquet
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = "Output"))]
    pub save_draws: Option<FilePath>,
}

impl EstimateRequest {
    pub(super) fn validate(&self) -> Result<()> {
        let rules = Rules::new(self);
        rules.require_one(&["data"])?;
        FarmOptions::validate(&rules)?;
        RosterOptions::validate(&rules)?;
        SeasonOptions::validate(&rules)?;
        DecisionOptions::validate(&rules)
    }
}

/// The model of an estimate.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", command(next_help_heading = "Model"))]
pub struct ModelOptions {
    /// How trees vary
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t))]
    pub model: ModelName,
    /// A prior of the normal model: count.mean, count.sd, weight.mean or weight.sd (grams)
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME=DIST"))]
    pub prior: Vec<Parsed<Named<Law>>>,
    /// Fit the normal model again by NUTS, and compare
    #[cfg_attr(feature = "clap", arg(long))]
    pub cross_check: bool,
    /// Harvests to simulate [default: chosen to suit the number of blocks]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub draws: Option<Parsed<Count>>,
}

/// How trees vary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum ModelName {
    /// Skewed and bare trees; needs no priors
    #[default]
    Auto,
    /// Counts and fruit weights independent and normal
    Normal,
}

impl ModelOptions {
    pub(crate) fn build_model(&self) -> Result<Model> {
        if self.model == ModelName::Normal {
            let mut priors = NormalPriors::default();
            for prior in &self.prior {
                priors.set(&prior.name.to_lowercase(), prior.value)?;
            }
            Ok(Model::Normal(Box::new(priors)))
        } else if self.prior.is_empty() && !self.cross_check {
            Ok(Model::Auto)
        } else {
            let message =
                "--prior and --cross-check belong to the normal model; add --model normal, or leave them out";
            Err(Error::invalid_option("model", message))
        }
    }
}

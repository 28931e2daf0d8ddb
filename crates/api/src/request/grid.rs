//! The options of `grid`.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use windrow_dist::Law;

use super::reading::FieldOptions;
use super::rules::Rules;
use super::simulate::SimulationOptions;
use super::value::{Count, FilePath, Named, Parsed};
use crate::error::{Error, OptionErrorKind, Result};

const MAX_POINTS: u64 = 2001;

/// The textbook normal model on fixed grids.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct GridRequest {
    /// The field sheet, with count and optionally weight_g; - for standard input
    #[cfg_attr(feature = "clap", arg(value_name = "SHEET"))]
    pub data: FilePath,
    /// How much to simulate.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub size: SimulationOptions,
    /// The priors and their grids.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub model: GridModelOptions,
    /// How to read the files.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub reading: FieldOptions,
}

impl GridRequest {
    pub(super) fn validate(&self) -> Result<()> {
        let rules = Rules::new(self);
        ["data", "prior", "bounds"].into_iter().try_for_each(|option| rules.require_one(&[option]))?;
        if !(2..=MAX_POINTS).contains(&self.model.points.0) {
            let reason = format!("{} is not in 2..={MAX_POINTS}", self.model.points);
            return Err(Error::in_option("points", OptionErrorKind::Unparsable(reason)));
        }
        self.size.validate()
    }
}

/// A prior, bounds and optionally a known value for each parameter.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", command(next_help_heading = "Model"))]
pub struct GridModelOptions {
    /// The prior of count.mean, count.sd, weight.mean or weight.sd (grams)
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME=DIST", required = true))]
    pub prior: Vec<Parsed<Named<Law>>>,
    /// The first and last point of a parameter's grid, as in count.mean=20..120
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME=LOW..HIGH", required = true))]
    pub bounds: Vec<Parsed<Named<Bounds>>>,
    /// Points on each parameter's grid, up to 2001
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t = Self::default().points))]
    pub points: Parsed<Count>,
    /// A parameter's value, for a first harvest in which all are known
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME=VALUE"))]
    pub known: Vec<Parsed<Named<f64>>>,
    /// A prior under which to fit a mean and sd once more, by both NUTS and a grid
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME=DIST"))]
    pub cross_check: Vec<Parsed<Named<Law>>>,
}

impl Default for GridModelOptions {
    fn default() -> Self {
        let (prior, bounds, known, cross_check) = Default::default();
        Self { prior, bounds, points: Count(101).into(), known, cross_check }
    }
}

/// The first and last point of a grid, as in `20..120`.
#[derive(Clone, Copy, Debug)]
pub struct Bounds(pub f64, pub f64);

impl FromStr for Bounds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse_number = |text: &str| text.trim().parse().ok();
        // With three dots, either number could own the extra one.
        let ends = text.split_once("..").filter(|_| !text.contains("..."));
        let bounds = ends.and_then(|(low, high)| Some(Self(parse_number(low)?, parse_number(high)?)));
        bounds.ok_or("write two numbers with two dots between them, such as 20..120")
    }
}

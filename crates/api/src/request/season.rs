//! The options of `estimate` for fruit sizes and for earlier seasons.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use windrow_crop::Uncertain;
use windrow_crop::sizes::{WeightRelation, WeightRelationError};
use windrow_sheet::{Date, DateError, parse_date};

use super::rules::Rules;
use super::value::{ByBlock, FilePath, Parsed};
use crate::error::Result;

/// Fruit sizes, their classes and their growth, and the farm's history.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", command(next_help_heading = "Sizes and history"))]
pub struct SeasonOptions {
    /// Single fruit, with weight_g or diameter_mm or both, and optionally tree, block, date and fruit (a tag)
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub sizes: Option<FilePath>,
    /// The size classes to forecast: grade, min_g and max_g or min_mm and max_mm, and optionally variety, carton_kg and price
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub grades: Option<FilePath>,
    /// Weight from diameter, as one typical fruit (70mm=160g) or a formula (0.00047*d^3) [default: fitted to fruit that have both]
    #[cfg_attr(feature = "clap", arg(long, value_name = "[VARIETY:]RELATION"))]
    pub diameter_weight: Vec<Parsed<StatedRelation>>,
    /// Grow the sizes to this date, as in 2027-03-24
    #[cfg_attr(feature = "clap", arg(long, value_name = "[VARIETY=]DATE"))]
    pub harvest_date: Vec<Parsed<ByBlock<StatedDate>>>,
    /// Millimetres of diameter a day, as in 0.2..0.3 [default: fitted to tagged fruit or repeated samples]
    #[cfg_attr(feature = "clap", arg(long, value_name = "[VARIETY=]RANGE"))]
    pub growth_rate: Vec<Parsed<ByBlock<Uncertain>>>,
    /// Earlier forecasts and what was delivered, as `windrow review` records them; corrects this forecast
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub history: Option<FilePath>,
    /// Sheet of the workbook of sizes
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", hide_short_help = true))]
    pub sizes_worksheet: Option<String>,
    /// Sheet of the workbook of classes
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", hide_short_help = true))]
    pub grades_worksheet: Option<String>,
    /// Sheet of the workbook of earlier seasons
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", hide_short_help = true))]
    pub history_worksheet: Option<String>,
}

impl SeasonOptions {
    pub(super) fn validate(rules: &Rules) -> Result<()> {
        for option in ["grades", "diameter-weight", "harvest-date", "growth-rate", "sizes-worksheet"] {
            rules.require_with(option, &["sizes"])?;
        }
        rules.require_with("growth-rate", &["harvest-date"])?;
        rules.require_with("grades-worksheet", &["grades"])?;
        rules.require_with("history-worksheet", &["history"])
    }
}

/// A date whose day and month cannot be confused.
#[derive(Clone, Copy, Debug)]
pub struct StatedDate(pub Date);

impl FromStr for StatedDate {
    type Err = DateError;

    fn from_str(text: &str) -> Result<Self, DateError> {
        parse_date(text).map(Self)
    }
}

/// A value of the form `[VARIETY:]RELATION`.
#[derive(Clone, Debug)]
pub struct StatedRelation {
    /// Empty for every variety.
    pub variety: String,
    /// The relation of weight to diameter.
    pub relation: WeightRelation,
}

impl FromStr for StatedRelation {
    type Err = WeightRelationError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (variety, relation) = text.rsplit_once(':').unwrap_or(("", text));
        Ok(Self { variety: variety.trim().to_owned(), relation: relation.parse()? })
    }
}

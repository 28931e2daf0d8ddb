//! The options of `plan`.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use windrow_crop::Precision;

use super::farm::{FarmOptions, RosterOptions};
use super::reading::FieldOptions;
use super::rules::Rules;
use super::value::{ByBlock, Count, FilePath, Parsed};
use crate::error::Result;
use crate::words::Words;

/// A choice of trees to count.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct PlanRequest {
    /// The trees to choose from.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub roster: RosterOptions,
    /// Number of trees, in place of a roster, if they are numbered from 1; repeat as BLOCK=N for blocks
    #[cfg_attr(feature = "clap", arg(long, value_name = "[BLOCK=]N"))]
    pub trees: Vec<Parsed<ByBlock<Count>>>,
    /// A table of blocks, in place of a roster; with rows and trees_per_row, the plan gives rows and positions
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub blocks: Option<FilePath>,
    /// Sheet of the block table's workbook, by name or by its index from 1
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub blocks_worksheet: Option<String>,
    /// How many trees to count, besides any that the pilot sheet has
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub sample: Option<Parsed<Count>>,
    /// Count enough trees for a range this narrow, as in 10%; needs --pilot or --variation
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE"))]
    pub precision: Option<Parsed<Precision>>,
    /// Guess at the trees' standard deviation over their mean, as in 50%
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE"))]
    pub variation: Option<Parsed<Fraction>>,
    /// Guess at the correlation between the crop and the covariates, as in 0.8 [default: 0.1 to 0.8]
    #[cfg_attr(feature = "clap", arg(long, value_name = "R", allow_negative_numbers = true))]
    pub correlation: Option<Parsed<f64>>,
    /// Field sheet of the trees counted so far; the plan adds to them and the new sheet keeps its rows and columns
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHEET"))]
    pub pilot: Option<FilePath>,
    /// Take only the variation from the pilot sheet, as when it is from another season
    #[cfg_attr(feature = "clap", arg(long))]
    pub afresh: bool,
    /// Field sheet to write, as .csv or .xlsx; one that has been filled in is never replaced
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHEET"))]
    pub out: Option<FilePath>,
    /// What is sampled and what is counted, as in vines,bunches [default: from the roster's headers]
    #[cfg_attr(feature = "clap", arg(long, value_name = "PLANTS,FRUIT"))]
    pub words: Option<Parsed<Words>>,
    /// How to read the files.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub reading: FieldOptions,
}

impl PlanRequest {
    pub(super) fn validate(&self) -> Result<()> {
        let rules = Rules::new(self);
        rules.require_one(&["roster", "rows", "trees", "blocks"])?;
        rules.require_one(&["sample", "precision"])?;
        RosterOptions::validate(&rules)?;
        FarmOptions::validate(&rules)?;
        rules.exclude("variation", &["pilot", "sample", "afresh"])?;
        rules.require_with("correlation", &["covariate", "precision"])?;
        rules.require_with("afresh", &["pilot"])
    }
}

/// `0.5` or `50%`. A bare `50` is refused, since it could be either.
#[derive(Clone, Copy, Debug)]
pub struct Fraction(pub f64);

impl FromStr for Fraction {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const MAX_WITHOUT_PERCENT: f64 = 5.0;
        let fraction = match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim().parse().ok().map(|percent: f64| percent / 100.0),
            None => text.trim().parse().ok().filter(|&fraction| fraction <= MAX_WITHOUT_PERCENT),
        };
        fraction.map(Self).ok_or("write a percentage or a fraction, such as 50% or 0.5")
    }
}

//! Options that describe the farm: its blocks, or a roster of its trees.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rules::Rules;
use super::value::{ByBlock, Count, FilePath, Parsed};
use crate::error::Result;

/// How many trees there are, and where.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", command(next_help_heading = "Size of the farm"))]
pub struct FarmOptions {
    /// Number of trees, the sampled ones included; repeat as BLOCK=N for blocks
    #[cfg_attr(feature = "clap", arg(long, aliases = ["vines", "plots", "plants"], value_name = "[BLOCK=]N"))]
    pub trees: Vec<Parsed<ByBlock<Count>>>,
    /// Area, for figures per hectare; repeat as BLOCK=HA for blocks
    #[cfg_attr(feature = "clap", arg(long, value_name = "[BLOCK=]HA"))]
    pub hectares: Vec<Parsed<ByBlock<Hectares>>>,
    /// A table of blocks: each one's trees, rows or area, and any of variety, fruit weight, drop, pack-out and bin size
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub blocks: Option<FilePath>,
    /// Sheet of the block table's workbook, by name or by its index from 1
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub blocks_worksheet: Option<String>,
}

impl FarmOptions {
    pub(super) fn validate(rules: &Rules) -> Result<()> {
        rules.exclude("blocks", &["trees"])?;
        rules.require_with("blocks-worksheet", &["blocks"])
    }
}

/// An area, as in `4.5` or `4.5 ha`.
#[derive(Clone, Copy, Debug)]
pub struct Hectares(pub f64);

impl FromStr for Hectares {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim()
            .trim_suffix("ha")
            .trim()
            .parse()
            .map(Self)
            .map_err(|_| "write a number of hectares, such as 4.5")
    }
}

/// A list of every tree, from a file or from the shape of the orchard.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct RosterOptions {
    /// File with a line for every tree: its name, and any of block, row, position and covariates
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub roster: Option<FilePath>,
    /// Column of the roster that foretells the crop, such as a camera count; may be repeated
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub covariate: Vec<String>,
    /// Sheet of the roster's workbook, by name or by its index from 1
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub roster_worksheet: Option<String>,
    /// Number of rows, in place of a roster
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub rows: Option<Parsed<Count>>,
    /// Number of trees in each row
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub trees_per_row: Option<Parsed<Count>>,
}

impl RosterOptions {
    pub(super) fn validate(rules: &Rules) -> Result<()> {
        rules.exclude("roster", &["rows", "trees-per-row"])?;
        rules.require_with("covariate", &["roster"])?;
        rules.require_with("roster-worksheet", &["roster"])?;
        rules.require_with("rows", &["trees-per-row"])?;
        rules.require_with("trees-per-row", &["rows"])
    }

    pub(crate) fn is_given(&self) -> bool {
        self.roster.is_some() || self.rows.is_some()
    }

    /// Calls `add` with each option, with its value, of a command that gives the same roster.
    pub(crate) fn repeat_arguments(&self, add: &mut impl FnMut(&str, String)) {
        self.roster.iter().for_each(|path| add("--roster", path.display().to_string()));
        self.covariate.iter().for_each(|column| add("--covariate", column.clone()));
        self.roster_worksheet.iter().for_each(|name| add("--roster-worksheet", name.clone()));
        self.rows.iter().for_each(|rows| add("--rows", rows.0.to_string()));
        self.trees_per_row.iter().for_each(|trees| add("--trees-per-row", trees.0.to_string()));
    }
}

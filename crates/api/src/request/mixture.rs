//! The options of `mixture`.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use windrow_dist::Law;
use windrow_mcmc::mixture::{Family, Settings};
use windrow_sheet::Role;

use super::reading::ReadOptions;
use super::rules::Rules;
use super::value::{Count, FilePath, Named, Parsed};
use crate::error::{Error, Result};

/// A search for the groups in one column of numbers or several.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct MixtureRequest {
    /// The values, in a `value` column, the only one, or `lower` and `upper`; optionally with frequency, censored, exposure or trials; - for standard input. To fit several columns, repeat --column value=HEADER; for known groups, add --column label=HEADER
    pub data: FilePath,
    /// Fit all columns of numbers together, except those that number the rows
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Model"))]
    pub all_columns: bool,
    /// A column that --all-columns leaves out; may be repeated
    #[cfg_attr(feature = "clap", arg(long, value_name = "HEADER", help_heading = "Model"))]
    pub except: Vec<String>,
    /// poisson, negative-binomial, binomial, beta-binomial, normal, lognormal, gamma, weibull, student-t, skewed, generalised-normal or beta [default: compare those that suit the data]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", help_heading = "Model"))]
    pub family: Option<Parsed<Family>>,
    /// Number of components, each taken as a group [default: let the data choose]
    #[cfg_attr(feature = "clap", arg(long, value_name = "K", help_heading = "Model"))]
    pub components: Option<Parsed<Count>>,
    /// Most components to try [default: 12, or 20 for several columns]
    #[cfg_attr(feature = "clap", arg(long, value_name = "K", help_heading = "Model"))]
    pub max_components: Option<Parsed<Count>>,
    /// Prior or fixed value of a parameter, in every component or in one: 'rate=gamma(1,0.15)', 'mean[1]=0'
    #[allow(rustdoc::broken_intra_doc_links, reason = "this is help text, and `[1]` is no link")]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME=DIST", help_heading = "Model"))]
    pub prior: Vec<Parsed<Named<Law>>>,
    /// Give all normal or lognormal components the same spread
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Model"))]
    pub equal_spreads: bool,
    /// Allow a share of values that are zero whatever their group
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Model"))]
    pub zero_inflated: bool,
    /// Range outside which no value could have been recorded, as in 1..100, 1.. or ..100
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "LOWER..UPPER", allow_hyphen_values = true, help_heading = "Model")
    )]
    pub truncation: Option<Parsed<Truncation>>,
    /// Number of Markov chains
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t, help_heading = "Sampling"))]
    pub chains: Parsed<ChainCount>,
    /// Draws to keep from each chain [default: until the chains converge]
    #[cfg_attr(feature = "clap", arg(long, value_name = "PER_CHAIN", help_heading = "Sampling"))]
    pub draws: Option<Parsed<Count>>,
    /// Write the draws as CSV, or as Parquet if the name ends in .parquet
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = "Output"))]
    pub save_draws: Option<FilePath>,
    /// Write the fitted model as JSON, for `windrow predict`
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = "Output"))]
    pub save_model: Option<FilePath>,
    /// Write the data's rows as CSV, each with its likeliest group and its chance of every group
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = "Output"))]
    pub memberships: Option<FilePath>,
    /// What the values are, with their unit, for a report's charts [default: the column's header]
    #[cfg_attr(feature = "clap", arg(long, value_name = "TEXT", help_heading = "Output"))]
    pub label: Option<String>,
    /// For simulated data, a true group to draw beside the fit in a report, as in '900*poisson(3)'
    #[cfg_attr(feature = "clap", arg(long, value_name = "SIZE*DIST", help_heading = "Output"))]
    pub truth: Vec<Parsed<TrueGroup>>,
    /// How to read the files.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub reading: ReadOptions,
}

impl MixtureRequest {
    pub(super) fn validate(&self) -> Result<()> {
        let rules = Rules::new(self);
        rules.require_one(&["data"])?;
        rules.exclude("max-components", &["components"])?;
        rules.require_with("except", &["all-columns"])?;
        if self.all_columns && !self.reading.list_value_headers().is_empty() {
            return Err(Error::invalid_option(
                "all-columns",
                "--all-columns cannot be used with --column value=; give one of them",
            ));
        }
        if self.is_multivariate() {
            self.check_multivariate()?;
        }
        check_csv_name("memberships", &self.memberships)
    }

    /// Whether it names several columns or a column of labels, and so takes the multivariate model.
    pub fn is_multivariate(&self) -> bool {
        self.all_columns || self.reading.list_value_headers().len() > 1 || self.has_column(Role::Label)
    }

    fn has_column(&self, role: Role) -> bool {
        self.reading.column.iter().any(|column| column.name == role && !column.value.is_empty())
    }

    fn check_multivariate(&self) -> Result<()> {
        if !self.all_columns && !self.has_column(Role::Value) {
            let message = "--column label= also needs the measurements; add --column value=HEADER for each, or --all-columns";
            return Err(Error::invalid_option("column", message));
        }
        let options = [
            ("prior", !self.prior.is_empty()),
            ("equal-spreads", self.equal_spreads),
            ("zero-inflated", self.zero_inflated),
            ("truncation", self.truncation.is_some()),
            ("label", self.label.is_some()),
            ("truth", !self.truth.is_empty()),
        ];
        let roles = [Role::Lower, Role::Upper, Role::Censored, Role::Frequency, Role::Exposure, Role::Trials];
        let given_options = options
            .into_iter()
            .filter(|(_, is_given)| *is_given)
            .map(|(option, _)| (option, format!("--{option}")));
        let given_roles = roles
            .into_iter()
            .filter(|&role| self.has_column(role))
            .map(|role| ("column", format!("--column {role}=")));
        given_options.chain(given_roles).next().map_or(Ok(()), |(option, flag)| {
            let hint = if option == "label" { ". For known groups, give --column label=HEADER" } else { "" };
            Err(Error::invalid_option(
                option,
                format!("{flag} is for a fit of one column without labels; leave it out{hint}"),
            ))
        })
    }
}

/// Rejects a `path` whose extension promises another format than CSV.
pub(super) fn check_csv_name(option: &str, path: &Option<FilePath>) -> Result<()> {
    if let Some(path) = path
        && let Some(extension) = path.extension()
        && !["csv", "txt"].iter().any(|text| extension.eq_ignore_ascii_case(text))
    {
        let message =
            format!("--{option} is written as CSV, so {} is the wrong name; end it in .csv", path.display());
        return Err(Error::invalid_option(option, message));
    }
    Ok(())
}

/// A number of Markov chains, whose default is the sampler's.
#[derive(Clone, Copy, Debug)]
pub struct ChainCount(pub usize);

impl Default for ChainCount {
    fn default() -> Self {
        Self(Settings::default().chains)
    }
}

impl FromStr for ChainCount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(text.parse::<Count>()?.to_usize()))
    }
}

impl fmt::Display for ChainCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One group of a known mixture, as in `900*poisson(3)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrueGroup {
    /// Its size, in any unit that all the groups share.
    pub weight: f64,
    /// The distribution of its values.
    pub law: Law,
}

impl FromStr for TrueGroup {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (weight, law) = text.split_once('*').unwrap_or(("1", text));
        let weight = weight.trim().parse().ok().filter(|weight| (1e-100..1e100).contains(weight));
        Ok(Self {
            weight: weight.ok_or("write a positive size or share before the *, as in 900*poisson(3)")?,
            law: law.parse::<Law>().map_err(|error| error.to_string())?,
        })
    }
}

/// The range outside which no value could have been recorded, as in `1..100`, `1..` or `..100`.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Truncation {
    /// Null in JSON for an open end.
    #[schemars(with = "Option<f64>")]
    pub lower: f64,
    /// Null in JSON for an open end.
    #[schemars(with = "Option<f64>")]
    pub upper: f64,
}

impl FromStr for Truncation {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse_end =
            |end: &str, open: f64| if end.trim().is_empty() { Some(open) } else { end.trim().parse().ok() };
        let parse = || {
            let (lower, upper) = text.split_once("..").filter(|_| !text.contains("..."))?;
            Some(Self {
                lower: parse_end(lower, f64::NEG_INFINITY)?,
                upper: parse_end(upper, f64::INFINITY)?,
            })
        };
        parse().ok_or("write the least and greatest possible value, as in 1..100, 1.. or ..100")
    }
}

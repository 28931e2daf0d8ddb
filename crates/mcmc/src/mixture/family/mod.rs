//! The distributions of components. A new family is one file that implements [`ComponentFamily`], and a
//! variant of [`Family`].

mod beta;
mod beta_binomial;
mod binomial;
pub(super) mod component;
mod gamma;
mod generalised_normal;
mod lognormal;
mod negative_binomial;
pub(super) mod nodes;
mod normal;
mod poisson;
pub(super) mod prior;
mod skewed;
mod student_t;
mod weibull;

use std::fmt;

use self::component::{ComponentFamily, FamilySpec, Support};

/// The distribution of values within each component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "kebab-case"))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Family {
    /// Counts with mean `rate` × exposure.
    Poisson,
    /// Counts with mean m = `rate` × exposure and variance m + m² / `shape`.
    NegativeBinomial,
    /// Successes in a known number of trials, each with probability `rate`.
    Binomial,
    /// Successes whose probability varies between rows, as a beta with mean `rate` and `precision` α + β.
    BetaBinomial,
    /// Measurements with a `mean` and an `sd`.
    Normal,
    /// Positive measurements whose logarithms are normal, with `log_mean` and `log_sd`.
    Lognormal,
    /// Positive measurements with a `mean` and variance mean² / `shape`.
    Gamma,
    /// Positive measurements with a `mean`, and a hazard proportional to x^(`shape` − 1).
    Weibull,
    /// Heavy-tailed measurements with a `mean`, a `scale` and over 2 `degrees` of freedom.
    StudentT,
    /// Johnson's SU on the whole line, with a `median`, a `scale`, a `skew` from −1 to 1 and a `tail` weight.
    Skewed,
    /// Flat-topped measurements with a `mean`, an `sd` and a `power`, which is 2 for the normal.
    GeneralisedNormal,
    /// Proportions with a `mean` and `precision` α + β.
    Beta,
}

impl Family {
    /// Every family.
    pub const ALL: [Self; 12] = [
        Self::Poisson,
        Self::NegativeBinomial,
        Self::Binomial,
        Self::BetaBinomial,
        Self::Normal,
        Self::Lognormal,
        Self::Gamma,
        Self::Weibull,
        Self::StudentT,
        Self::Skewed,
        Self::GeneralisedNormal,
        Self::Beta,
    ];

    pub(super) fn get_implementation(self) -> &'static dyn ComponentFamily {
        match self {
            Self::Poisson => &poisson::Poisson,
            Self::NegativeBinomial => &negative_binomial::NegativeBinomial,
            Self::Binomial => &binomial::Binomial,
            Self::BetaBinomial => &beta_binomial::BetaBinomial,
            Self::Normal => &normal::Normal,
            Self::Lognormal => &lognormal::Lognormal,
            Self::Gamma => &gamma::Gamma,
            Self::Weibull => &weibull::Weibull,
            Self::StudentT => &student_t::StudentT,
            Self::Skewed => &skewed::Skewed,
            Self::GeneralisedNormal => &generalised_normal::GeneralisedNormal,
            Self::Beta => &beta::Beta,
        }
    }

    pub(super) fn spec(self) -> &'static FamilySpec {
        self.get_implementation().spec()
    }

    /// The family with a free spread against which several components of this one are held.
    pub(super) fn find_wider(self) -> Option<Self> {
        let is_wider =
            |other: &Self| other.spec().support == self.spec().support && other.parameter_names().len() > 1;
        Self::ALL.into_iter().find(is_wider).filter(|_| self.parameter_names().len() == 1)
    }

    /// The name used in options and results.
    pub fn name(self) -> &'static str {
        self.spec().name
    }

    /// The name as it stands in a sentence.
    pub fn display_name(self) -> &'static str {
        self.spec().display_name
    }

    /// A sentence on what a component's parameters mean.
    pub fn description(self) -> &'static str {
        self.spec().description
    }

    /// The names of a component's parameters, its location first.
    pub fn parameter_names(self) -> &'static [&'static str] {
        self.spec().parameter_names
    }

    /// The least and greatest value that a measurement of this family can have.
    pub fn get_range(self) -> (f64, f64) {
        self.spec().support.get_bounds(f64::INFINITY)
    }

    /// Whether the values are counts rather than measurements.
    pub fn is_count(self) -> bool {
        matches!(self.spec().support, Support::Counts | Support::Successes)
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The name of a component's mixing weight.
pub(super) const SHARE: &str = "share";

/// A lognormal's `log_mean` and `log_sd` take their priors as `mean` and `sd`.
pub(super) fn strip_log(name: &str) -> &str {
    name.strip_prefix("log_").unwrap_or(name)
}

/// The names of the parameters that can have a stated prior, sorted.
pub(super) fn list_prior_names() -> Vec<&'static str> {
    let mut names: Vec<_> =
        Family::ALL.iter().flat_map(|family| family.parameter_names()).map(|name| strip_log(name)).collect();
    names.push(SHARE);
    names.sort_unstable();
    names.dedup();
    names
}

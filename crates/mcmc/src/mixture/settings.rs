//! What the user may decide about a fit.

use std::collections::BTreeMap;
use std::str::FromStr;

use windrow_dist::{Law, Level};

use super::error::MixtureError;
use super::family::{Family, SHARE, list_prior_names, strip_log};

impl FromStr for Family {
    type Err = MixtureError;

    /// Reads a name without regard to case or punctuation.
    fn from_str(name: &str) -> Result<Self, MixtureError> {
        let letters = |text: &str| text.to_lowercase().replace(['-', '_', ' '], "");
        let family = Self::ALL.into_iter().find(|family| letters(family.name()) == letters(name));
        family.ok_or_else(|| MixtureError::UnknownFamily { name: name.to_owned() })
    }
}

/// Stated priors. One left out follows the scale of the data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Priors {
    /// By the parameter's name without `log_`, and the index of the component if it is for one alone.
    laws: BTreeMap<(&'static str, Option<usize>), Law>,
}

impl Priors {
    /// The names that [`set`](Self::set) takes.
    pub fn list_names() -> Vec<&'static str> {
        list_prior_names()
    }

    /// States the prior of a parameter in every component, such as `mean`, or in one, such as `mean[1]`. A
    /// constant fixes the parameter. `share` takes `beta(a,a)`, for shares that are Dirichlet(a, …, a).
    pub fn set(&mut self, name: &str, law: Law) -> Result<(), MixtureError> {
        let (parameter, number) = match name.strip_suffix(']').and_then(|rest| rest.split_once('[')) {
            Some((parameter, number)) => (parameter, Some(number.trim().parse::<usize>().unwrap_or(0))),
            None => (name, None),
        };
        let known =
            Self::list_names().into_iter().find(|known| *known == strip_log(parameter) && number != Some(0));
        let parameter = known.ok_or_else(|| MixtureError::UnknownPrior { name: name.to_owned() })?;
        match self.laws.insert((parameter, number.map(|number| number - 1)), law) {
            Some(_) => Err(MixtureError::RepeatedPrior { name: name.to_owned() }),
            None => Ok(()),
        }
    }

    /// The prior stated for the component with this index, or for all.
    pub(super) fn get(&self, name: &str, component: Option<usize>) -> Option<Law> {
        self.laws.iter().find(|(key, _)| **key == (strip_log(name), component)).map(|(_, law)| *law)
    }

    /// Whether the component with this index has a prior of its own.
    pub(super) fn is_specific_to(&self, component: usize) -> bool {
        self.laws.keys().any(|key| key.1 == Some(component))
    }

    /// The priors that serve all components.
    pub(super) fn keep_common(&self) -> Self {
        Self {
            laws: self
                .laws
                .iter()
                .filter(|(key, _)| key.1.is_none())
                .map(|(key, law)| (*key, *law))
                .collect(),
        }
    }

    /// The parameters, other than shares, that have a stated prior.
    pub(super) fn iterate_parameters(&self) -> impl Iterator<Item = &'static str> {
        self.laws.keys().map(|key| key.0).filter(|&name| name != SHARE)
    }
}

/// The choices for a fit. The default leaves the family, the groups and the run's length to the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The family; without one, those that suit the data are compared.
    pub family: Option<Family>,
    /// The number of components, each of which is then a group; without one, the data choose both numbers.
    pub components: Option<usize>,
    /// The maximum number of components that are tried when `components` is `None`.
    pub max_components: usize,
    /// Gives all normal or lognormal components one standard deviation.
    pub equal_spreads: bool,
    /// Adds a share of rows that are zero whatever their group.
    pub zero_inflated: bool,
    /// The least and greatest value that could have been recorded; either may be infinite.
    pub truncation: Option<(f64, f64)>,
    /// Priors that replace the defaults.
    pub priors: Priors,
    /// The number of chains.
    pub chains: usize,
    /// Draws kept from each chain; without a number, chains run until they converge or reach the cap.
    pub draws: Option<usize>,
    /// The probability within each summary's interval.
    pub level: Level,
    /// The seed of all random streams.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            family: None,
            components: None,
            max_components: Self::DEFAULT_MAX_COMPONENTS,
            truncation: None,
            equal_spreads: false,
            zero_inflated: false,
            priors: Priors::default(),
            chains: 4,
            draws: None,
            level: Level::default(),
            seed: 1,
        }
    }
}

impl Settings {
    /// The maximum number of components that may be asked for.
    pub const MAX_COMPONENTS: usize = 20;
    /// The default of `max_components`.
    pub const DEFAULT_MAX_COMPONENTS: usize = 12;
    /// The maximum number of chains.
    pub const MAX_CHAINS: usize = 64;
    /// The minimum number of draws in a chain.
    pub const MIN_DRAWS: usize = 10;
    /// The maximum number of draws in all chains together.
    pub const MAX_DRAWS: usize = 4_000_000;
    /// The maximum number of draws times parameters, which bounds their memory at about 1 GB.
    pub const MAX_VALUES: usize = 50_000_000;
    /// The bulk and tail effective sample size at which a run without `draws` stops.
    pub const TARGET_ESS: f64 = 1000.0;
    /// The draws in each chain at which a run without `draws` gives up.
    pub const MAX_CHAIN_LENGTH: usize = 32_000;

    /// Rejects settings beyond the limits. [`fit`](super::fit::fit) does so too; this needs no data.
    pub fn check(&self) -> Result<(), MixtureError> {
        let check_range = |name, value: Option<usize>, min, max| {
            value.map_or(Ok(()), |value| MixtureError::check_limit(name, value, min, max))
        };
        check_range("components", self.components, 1, Self::MAX_COMPONENTS)?;
        check_range("max-components", Some(self.max_components), 1, Self::MAX_COMPONENTS)?;
        check_range("chains", Some(self.chains), 1, Self::MAX_CHAINS)?;
        check_range("draws", self.draws, Self::MIN_DRAWS, Self::MAX_DRAWS / self.chains)?;
        if let Some((lower, upper)) = self
            .truncation
            .filter(|(lower, upper)| lower.partial_cmp(upper).is_none_or(|order| order.is_ge()))
        {
            return Err(MixtureError::EmptyTruncation { lower, upper });
        }
        for (name, index) in self.priors.laws.keys().filter_map(|&(name, index)| Some((name, index?))) {
            if self.components.is_none_or(|count| index >= count) {
                return Err(MixtureError::PriorWithoutComponent { name, number: index + 1 });
            }
            if self.equal_spreads && name == "sd" {
                return Err(MixtureError::PriorOnSharedSpread { number: index + 1 });
            }
        }
        self.family.map_or(Ok(()), |family| self.check_family(family))
    }

    /// Rejects options and priors that mean nothing to `family`.
    pub(super) fn check_family(&self, family: Family) -> Result<(), MixtureError> {
        if self.equal_spreads && !family.spec().can_share_spread {
            return Err(MixtureError::OptionUnused { option: "equal spreads", family });
        }
        let is_unused = |name: &&str| family.parameter_names().iter().all(|known| strip_log(known) != *name);
        self.priors
            .iterate_parameters()
            .find(is_unused)
            .map_or(Ok(()), |name| Err(MixtureError::PriorUnused { name, family }))
    }
}

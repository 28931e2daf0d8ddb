//! What the user may decide about a fit of several columns.

use windrow_dist::Level;

use crate::mixture::error::MixtureError;
use crate::mixture::family::Family;
use crate::mixture::settings::Settings as UnivariateSettings;

/// The choices for a fit. The default leaves the family, the groups and the run's length to the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// [`Family::Normal`], [`Family::StudentT`], or [`Family::Skewed`] for normal components of transformed columns.
    /// Without one, the data choose both the tails and the transforms.
    pub family: Option<Family>,
    /// The number of components, each of which is then a group; without one, the data choose both numbers.
    pub components: Option<usize>,
    /// The maximum number of components that are tried when `components` is `None`.
    pub max_components: usize,
    /// The number of chains.
    pub chains: usize,
    /// Draws kept from each chain; without a number, chains run until they converge or reach the cap.
    pub draws: Option<usize>,
    /// The probability within each summary's interval.
    pub level: Level,
    /// The seed of the chains. It does not affect the choice of the model.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        let UnivariateSettings { family, components, chains, draws, level, seed, .. } = Default::default();
        Self {
            family,
            components,
            max_components: UnivariateSettings::MAX_COMPONENTS,
            chains,
            draws,
            level,
            seed,
        }
    }
}

impl Settings {
    /// Rejects settings beyond the limits, which are those for one column. It needs no data.
    pub fn check(&self) -> Result<(), MixtureError> {
        if let Some(family) =
            self.family.filter(|family| !matches!(family, Family::Normal | Family::StudentT | Family::Skewed))
        {
            return Err(MixtureError::UnivariateFamily { family });
        }
        let Self { components, max_components, chains, draws, .. } = *self;
        UnivariateSettings { components, max_components, chains, draws, ..Default::default() }.check()
    }
}

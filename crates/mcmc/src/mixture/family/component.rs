//! The trait that each family implements.

use super::nodes::{Node, Nodes};
use super::prior::Prior;

/// The maximum number of parameters that a component may have.
pub const MAX_PARAMETER_COUNT: usize = 4;

/// One component's parameters in the order of [`FamilySpec::parameter_names`]; the rest are unused.
pub type ComponentParameters = [f64; MAX_PARAMETER_COUNT];

/// The values to which a family gives probability.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// Whole numbers from 0, with an optional exposure.
    Counts,
    /// Whole numbers from 0 to the row's trials.
    Successes,
    Real,
    Positive,
    UnitInterval,
}

impl Support {
    /// The ends of the support for a row of this `size`.
    pub fn get_bounds(self, size: f64) -> (f64, f64) {
        match self {
            Self::Counts | Self::Positive => (0.0, f64::INFINITY),
            Self::Successes => (0.0, size),
            Self::Real => (f64::NEG_INFINITY, f64::INFINITY),
            Self::UnitInterval => (0.0, 1.0),
        }
    }
}

/// The constant facts about a family.
pub struct FamilySpec {
    pub name: &'static str,
    pub display_name: &'static str,
    pub description: &'static str,
    pub support: Support,
    /// The location first, then the dispersion if that is free, then any shape parameters.
    pub parameter_names: &'static [&'static str],
    /// Whether the dispersion is an sd, which `equal_spreads` makes common to all components.
    pub can_share_spread: bool,
    /// A tail parameter that all components have in common, since each alone says too little about it.
    pub common_slot: Option<usize>,
}

/// Weighted moments of value / size, after [`ComponentFamily::transform_value`].
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub mean: f64,
    /// NaN if the rows are too few to show it.
    pub variance: f64,
    pub skewness: f64,
    /// Σ size / Σ size²: Poisson noise adds `mean` times this to the variance.
    pub inverse_size: f64,
    pub row_count: f64,
}

/// The scale of the data, which default priors follow.
#[derive(Clone, Copy, Debug)]
pub struct DataScale {
    pub mean: f64,
    pub sd: f64,
    pub min: f64,
    pub max: f64,
    /// The typical sd of one component: `sd` over the number of components.
    pub component_sd: f64,
}

impl DataScale {
    /// A prior that is flat across the bulk of the data, cut to the `valid` range.
    pub fn create_location_prior(&self, valid: (f64, f64)) -> Prior {
        let range = ((self.min - 10.0 * self.sd).max(valid.0), (self.max + 10.0 * self.sd).min(valid.1));
        Prior::cauchy(self.mean, 2.0 * self.sd, range).valid_on(valid)
    }

    /// A prior for a parameter that is proportional to a component's sd.
    pub fn create_scale_prior(&self) -> Prior {
        let range = (0.0, self.max - self.min + 10.0 * self.sd);
        Prior::log_logistic(self.component_sd, 1.5, range).valid_on(POSITIVE)
    }

    /// A prior for a parameter that is inversely proportional to a component's variance, and is
    /// `numerator` at a variance of 1.
    pub fn create_precision_prior(&self, numerator: f64) -> Prior {
        let median = (numerator / self.component_sd.powi(2)).max(1.0);
        Prior::log_logistic(median, 0.75, (0.02, 1e7 * median)).valid_on(POSITIVE)
    }
}

pub const REAL: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);
pub const POSITIVE: (f64, f64) = (0.0, f64::INFINITY);
pub const UNIT_INTERVAL: (f64, f64) = (0.0, 1.0);

/// The distribution within a component. `size` is a row's exposure or trials, and otherwise 1.
pub trait ComponentFamily: Sync {
    fn spec(&self) -> &'static FamilySpec;

    /// The default prior of each parameter.
    fn create_priors(&self, scale: &DataScale) -> Vec<Prior>;

    /// Precomputes the terms of the log density at `value` that no parameter changes. Counts need not be whole.
    fn prepare_node(&self, value: f64, size: f64) -> Node;

    /// Writes the log density, or the log-probability of a count, at each node.
    fn write_ln_densities(&self, nodes: &Nodes, parameters: ComponentParameters, out: &mut [f64]);

    /// The probabilities of a value up to `value`, and above it. `value` is inside the support.
    fn compute_tails(&self, parameters: ComponentParameters, value: f64, size: f64) -> (f64, f64);

    /// The mean and sd of a value.
    fn compute_moments(&self, parameters: ComponentParameters, size: f64) -> (f64, f64);

    /// A rough fit by the method of moments. A parameter that they cannot show is NaN.
    fn match_moments(&self, moments: &Moments) -> ComponentParameters;

    /// The scale on which [`Moments`] and [`DataScale`] are computed.
    fn transform_value(&self, value: f64) -> f64 {
        value
    }

    /// Where the density bends too sharply for two-point quadrature over a wide interval.
    fn locate_bends(&self, parameters: ComponentParameters) -> [Bend; 2] {
        let (mean, sd) = self.compute_moments(parameters, 1.0);
        [Bend::around(mean, sd); 2]
    }
}

/// An interval wider than `max_width` needs exact tails if it is within its own width of this range.
#[derive(Clone, Copy, Debug)]
pub struct Bend {
    pub lower: f64,
    pub upper: f64,
    pub max_width: f64,
}

impl Bend {
    /// That of a bell-shaped density, whose quadrature is then within 0.5%.
    pub fn around(centre: f64, scale: f64) -> Self {
        Self { lower: centre - 3.0 * scale, upper: centre + 3.0 * scale, max_width: 1.25 * scale }
    }
}

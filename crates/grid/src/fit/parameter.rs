//! A parameter of an adaptive grid.

use windrow_dist::Law;

use super::mesh::{GradedMesh, LocationScale};
use crate::axis::{Axis, Spacing};
use crate::error::GridError;

/// The smallest scale, relative to its centre, that allows distinct points.
const MIN_RELATIVE_SCALE: f64 = 1e-13;

/// The same near zero, above the subnormal range.
const MIN_SCALE: f64 = 1e-290;

/// The least mass that a truncated prior must retain, or its quantiles are lost in rounding.
const MIN_RETAINED_MASS: f64 = 1e-12;

/// A named parameter and its prior, for [`Joint::fit`](crate::Joint::fit).
#[derive(Debug, Clone)]
pub struct Parameter {
    name: String,
    prior: Law,
    /// The prior probability that truncation removed, below the support.
    truncated_mass: f64,
    pub(super) support: (f64, f64),
    pub(super) guesses: Vec<LocationScale>,
}

impl Parameter {
    /// A parameter with a continuous prior, or a constant one.
    ///
    /// # Errors
    /// If the prior is discrete: use [`Axis::from_pmf`] for such a parameter.
    pub fn new(name: &str, prior: &Law) -> Result<Self, GridError> {
        let (name, support) = (name.to_owned(), prior.support());
        if prior.is_discrete() && support.0 < support.1 {
            return Err(GridError::DiscretePrior { axis: name, prior: prior.to_string() });
        }
        Ok(Self { name, prior: *prior, truncated_mass: 0.0, support, guesses: Vec::new() })
    }

    /// Truncates the prior to positive values.
    ///
    /// # Errors
    /// If the prior has almost no mass there.
    pub fn truncate_to_positive(mut self) -> Result<Self, GridError> {
        self.truncated_mass = self.prior.cdf(0.0);
        self.support.0 = self.support.0.max(0.0);
        if self.truncated_mass > 1.0 - MIN_RETAINED_MASS {
            return Err(GridError::EmptyPrior { axis: self.name, prior: self.prior.to_string() });
        }
        Ok(self)
    }

    /// Adds a starting point for the search: a value that the data suggest, and its rough uncertainty.
    ///
    /// The first guesses of all parameters form one starting point, the second guesses another, and so on.
    pub fn with_initial_guess(mut self, value: f64, uncertainty: f64) -> Self {
        self.guesses.push(LocationScale { centre: value, scale: uncertainty });
        self
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.support.0 == self.support.1
    }

    pub(crate) fn get_prior_guess(&self) -> LocationScale {
        let quantile = |p: f64| self.prior.quantile(self.truncated_mass + p * (1.0 - self.truncated_mass));
        self.clamp_to_support(quantile(0.5), quantile(0.7) - quantile(0.3))
    }

    /// The guess at `index`, clamped to the final support; past the last guess, that of the prior.
    pub(super) fn get_initial_guess(&self, index: usize) -> LocationScale {
        let guess = self.guesses.get(index);
        guess.map_or_else(|| self.get_prior_guess(), |guess| self.clamp_to_support(guess.centre, guess.scale))
    }

    /// The nearest guess that is strictly inside the support and wide enough to compute with.
    pub(super) fn clamp_to_support(&self, centre: f64, scale: f64) -> LocationScale {
        let (low, high) = self.support;
        let centre = if centre.is_finite() { centre } else { 0.0 }.clamp(low, high);
        let scale = if scale.is_finite() { scale.abs() } else { 1.0 };
        let scale = scale.min(0.5 * (high - low)).max(MIN_RELATIVE_SCALE * centre.abs()).max(MIN_SCALE);
        let inward_shift = if centre == low {
            0.5 * scale
        } else if centre == high {
            -0.5 * scale
        } else {
            0.0
        };
        LocationScale { centre: if self.is_constant() { low } else { centre + inward_shift }, scale }
    }

    /// The mesh's cells, each with its unnormalised prior mass, so that the evidence is under the true prior.
    pub(super) fn build_axis(&self, mesh: &GradedMesh) -> Result<Axis, GridError> {
        let name = self.name.clone();
        if self.is_constant() {
            return Ok(Axis {
                name,
                points: vec![self.support.0],
                ln_prior: vec![0.0],
                spacing: Spacing::Discrete,
            });
        }
        let (points, edges) = mesh.build_cells();
        let ln_retained = (-self.truncated_mass).ln_1p();
        let cells = points.iter().zip(edges.windows(2));
        let ln_prior: Vec<f64> = cells
            .map(|(&point, cell)| self.prior.ln_density(point) + (cell[1] - cell[0]).ln() - ln_retained)
            .collect();
        if points.is_empty()
            || !points.is_sorted_by(|a, b| a < b)
            || !ln_prior.iter().all(|&ln| ln < f64::INFINITY)
        {
            return Err(self.fit_error());
        }
        Ok(Axis { name, points, ln_prior, spacing: Spacing::Cells { edges } })
    }

    pub(super) fn fit_error(&self) -> GridError {
        GridError::FitFailed { axis: self.name.clone() }
    }
}

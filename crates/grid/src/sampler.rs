//! Joint draws.

use rand::{Rng, RngExt};
use windrow_dist::Pmf;

use crate::axis::{Axis, Spacing};
use crate::error::GridError;
use crate::joint::{Joint, get_stride};

/// Cells with less probability than this are omitted from the alias table: they total under 10⁻¹².
const NEGLIGIBLE_MASS: f64 = 1e-20;

/// Draws `N` parameters jointly, preserving their dependence.
#[derive(Debug, Clone)]
pub struct Sampler<const N: usize> {
    axes: [(Axis, usize); N],
    cells: windrow_dist::Sampler,
}

impl Joint {
    /// A source of joint draws of the named parameters.
    ///
    /// # Errors
    /// If a name is unknown or repeated.
    pub fn sampler<const N: usize>(&self, names: [&str; N]) -> Result<Sampler<N>, GridError> {
        let (axis_indices, shape) = (self.find_axes(&names)?, self.shape());
        let axes = std::array::from_fn(|k| {
            (self.axes[axis_indices[k]].clone(), get_stride(&shape, axis_indices[k]))
        });
        let masses = self.masses();
        let retained = masses.iter().enumerate().filter(|&(_, &mass)| mass > NEGLIGIBLE_MASS);
        let (indices, masses): (Vec<f64>, Vec<f64>) =
            retained.map(|(cell, &mass)| (cell as f64, mass)).unzip();
        let cells = Pmf::from_weights(indices, masses).map_err(|_| GridError::ZeroMass)?.sampler();
        Ok(Sampler { axes, cells })
    }
}

impl<const N: usize> Sampler<N> {
    /// One draw: a point of a fixed axis, or a uniform value within a cell of a fitted axis.
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> [f64; N] {
        let cell = self.cells.sample(rng) as usize;
        self.axes.each_ref().map(|(axis, stride)| {
            let index = cell / stride % axis.points.len();
            match &axis.spacing {
                Spacing::Cells { edges } => edges[index] + axis.cell_width(index) * rng.random::<f64>(),
                _ => axis.points[index],
            }
        })
    }
}

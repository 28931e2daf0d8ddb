//! Discretises a density or a parametric law on a grid.

use super::lattice::fits_lattice;
use super::{Pmf, normalise_ln};
use crate::error::Error;
use crate::law::Law;
use crate::numeric::normalise;
use crate::outcome::check_increasing;

impl Pmf {
    /// A `density`, which need not be normalised, on a grid of increasing values.
    ///
    /// On a uniform grid each mass is proportional to the density there, ends included. On any other
    /// it is also proportional to the spacing around its value.
    pub fn from_density(grid: impl AsRef<[f64]>, density: impl FnMut(f64) -> f64) -> Result<Self, Error> {
        let values = grid.as_ref().to_vec();
        check_increasing(&values)?;
        let mut masses: Vec<f64> = values.iter().copied().map(density).collect();
        normalise(&mut masses)?;
        masses.iter_mut().zip(compute_cell_widths(&values)).for_each(|(mass, width)| *mass *= width);
        normalise(&mut masses)?;
        Ok(Self { values, masses })
    }

    /// A parametric law on a grid of increasing values: its masses if it is discrete, and otherwise its
    /// density as in [`from_density`](Self::from_density). Where that is infinite, the probability of the
    /// cell is used.
    pub fn from_law(law: &Law, grid: impl AsRef<[f64]>) -> Result<Self, Error> {
        let values = grid.as_ref().to_vec();
        check_increasing(&values)?;
        let ln_mass = |(&x, width): (&f64, f64)| match law.ln_density(x) {
            ln_mass if law.is_discrete() => ln_mass,
            f64::INFINITY => (law.cdf(x + width / 2.0) - law.cdf(x - width / 2.0)).ln(),
            ln_density => ln_density + width.ln(),
        };
        let mut masses: Vec<f64> = values.iter().zip(compute_cell_widths(&values)).map(ln_mass).collect();
        normalise_ln(&mut masses)?;
        Ok(Self { values, masses })
    }
}

/// The mean of the gaps beside each value of a grid; 1 for a single value. On a uniform grid they are all
/// identical, so that rounding cannot break a tie between masses.
fn compute_cell_widths(grid: &[f64]) -> impl Iterator<Item = f64> {
    let last = grid.len() - 1;
    let mean_gap = move |from: usize, to: usize| (grid[to] - grid[from]) / (to - from) as f64;
    let step = if last == 0 { 1.0 } else { mean_gap(0, last) };
    let is_uniform = fits_lattice(grid, step);
    (0..=last).map(move |i| if is_uniform { step } else { mean_gap(i.saturating_sub(1), last.min(i + 1)) })
}

//! Highest-density credible regions.

use ndarray::ArrayD;
use windrow_dist::Level;

use crate::joint::Joint;

/// The cells of highest density that together have a given probability.
#[derive(Debug, Clone, PartialEq)]
pub struct Region {
    /// Whether each cell is in the region.
    pub cells: ArrayD<bool>,
    /// The probability of the region: at least the level, since cells are not split.
    pub mass: f64,
    /// The lowest of [`Joint::densities`] in the region. Its contour is the region's outline.
    pub density: f64,
}

impl Joint {
    /// The smallest region that holds probability `level`. Cells of equal density are all in or all out.
    pub fn credible_region(&self, level: Level) -> Region {
        let (masses, densities) = (self.masses(), self.densities());
        let mut ranked: Vec<(f64, f64)> = densities.iter().copied().zip(masses.iter().copied()).collect();
        ranked.retain(|&(_, mass)| mass > 0.0);
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
        let (mut mass, mut density) = (0.0, f64::INFINITY);
        for (next_density, next_mass) in ranked {
            if mass >= level.get() && next_density < density {
                break;
            }
            mass += next_mass;
            density = next_density;
        }
        Region { cells: densities.mapv(|cell| cell >= density), mass: mass.min(1.0), density }
    }
}

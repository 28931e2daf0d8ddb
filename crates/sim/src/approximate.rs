//! Approximate totals over many trees, from their first three joint cumulants.
//!
//! The total weight is the mean weight times the total count, plus a remainder Σ count × (weight − mean). The
//! total count is exact where it has a closed form. The remainder's variance is proportional to the counts'
//! sum of squares, which is predicted by its regression on their sum. Each sum gets its skewness from the
//! first term of the Cornish–Fisher expansion.
//!
//! The leading omitted term is the fourth cumulant. By the Edgeworth expansion, a per-tree kurtosis K changes
//! a probability by at most about 0.023 K / `tree_count`.

use windrow_dist::Law;
use windrow_dist::variate::sample_normal;

use crate::exact::find_sum_law;
use crate::moments::StandardisedMoments;
use crate::streams::Stream;
use crate::tree::{Total, TreeLaws};

/// Fewer trees than this are simulated individually, which is fast enough.
const MIN_TREE_COUNT: u64 = 300;

/// This many trees for each unit of kurtosis keep the error in a probability near 0.0005.
const TREES_PER_KURTOSIS: f64 = 50.0;

pub(crate) struct Approximation {
    exact_fruit: Option<Law>,
    fruit: CornishFisher,
    weight_mean: f64,
    /// The remainder when the counts' sum of squares is at its mean.
    remainder: CornishFisher,
    /// The relative change in that sum of squares for each fruit above the mean total.
    squares_slope: f64,
}

impl Approximation {
    /// `None` if `tree_count` is too small for the kurtosis of these laws.
    pub fn new(laws: &TreeLaws, tree_count: u64) -> Option<Self> {
        if tree_count < MIN_TREE_COUNT {
            return None;
        }
        let count = StandardisedMoments::from_law(&laws.count)?;
        let weight = match &laws.weight {
            Some(law) => StandardisedMoments::from_law(law)?,
            None => StandardisedMoments { mean: 0.0, sd: 0.0, skewness: 0.0, kurtosis: 0.0 },
        };
        let (n, sqrt_n) = (tree_count as f64, (tree_count as f64).sqrt());
        let (third_moment, fourth_moment) = count.raw_moments();
        if n < TREES_PER_KURTOSIS * count.kurtosis.max(fourth_moment * weight.kurtosis) {
            return None;
        }
        let rms = count.root_mean_square().max(f64::MIN_POSITIVE);
        Some(Self {
            exact_fruit: find_sum_law(&laws.count, n),
            fruit: CornishFisher::new(n * count.mean, sqrt_n * count.sd, count.skewness / sqrt_n),
            weight_mean: weight.mean,
            remainder: CornishFisher::new(
                0.0,
                sqrt_n * count.root_mean_square() * weight.sd,
                third_moment * weight.skewness / sqrt_n,
            ),
            squares_slope: (2.0 * count.mean + count.sd * count.skewness) / rms / (n * rms),
        })
    }

    pub fn sample(&self, rng: &mut Stream) -> Total {
        let fruit = match &self.exact_fruit {
            Some(law) => law.sample(rng),
            None => self.fruit.sample(rng),
        };
        let squares = (1.0 + self.squares_slope * (fruit - self.fruit.mean)).max(0.0);
        Total { fruit, weight: self.weight_mean * fruit + squares.sqrt() * self.remainder.sample(rng) }
    }
}

/// A normal variate with a first-order Cornish–Fisher correction for skewness.
struct CornishFisher {
    mean: f64,
    scale: f64,
    quadratic_term: f64,
}

impl CornishFisher {
    fn new(mean: f64, sd: f64, skewness: f64) -> Self {
        let quadratic_term = skewness / 6.0;
        Self { mean, scale: sd / (1.0 + 2.0 * quadratic_term * quadratic_term).sqrt(), quadratic_term }
    }

    fn sample(&self, rng: &mut Stream) -> f64 {
        let z = sample_normal(rng);
        self.mean + self.scale * (z + self.quadratic_term * (z * z - 1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A sum of gammas is a gamma, so the error can be computed without simulation.
    #[test]
    fn cdf_error_is_bounded_at_minimum_tree_count() {
        for shape in [0.01, 0.2, 2.0] {
            let laws = TreeLaws { count: Law::gamma(shape, 1.0).unwrap(), weight: None };
            let tree_count =
                (1..).find(|&tree_count| Approximation::new(&laws, tree_count).is_some()).unwrap();
            let Approximation { exact_fruit, fruit, .. } = Approximation::new(&laws, tree_count).unwrap();
            for z in (-40..=40).map(|tenths| f64::from(tenths) / 10.0) {
                let quantile = fruit.mean + fruit.scale * (z + fruit.quadratic_term * (z * z - 1.0));
                let error = exact_fruit.unwrap().cdf(quantile) - windrow_dist::special::normal_cdf(z);
                assert!(error.abs() < 5e-4, "shape {shape}, {tree_count} trees, z = {z}: {error}");
            }
        }
    }
}

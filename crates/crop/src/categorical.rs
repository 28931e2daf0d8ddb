//! Draws from a finite set of weights.

use rand::RngExt;
use windrow_sim::Stream;

/// An index with probability proportional to its weight. The weights add up to `total`.
pub(crate) fn sample_index(weights: &[f64], total: f64, rng: &mut Stream) -> usize {
    let mut remainder = total * rng.random::<f64>();
    let is_reached = |weight: &f64| {
        remainder -= weight;
        remainder < 0.0
    };
    weights.iter().position(is_reached).unwrap_or(weights.len() - 1)
}

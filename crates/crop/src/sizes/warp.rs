//! The doubt about the shape of a distribution: a Dirichlet process around the fitted one, on equal-probability bins.

use windrow_dist::variate::sample_gamma;
use windrow_sim::Stream;

use super::sample::Tree;
use crate::data::moments::Moments;

const BIN_COUNT: usize = 16;
/// How many independent fruit the fitted shape is worth.
const CONCENTRATION: f64 = 250.0;

/// A piecewise linear map from a fitted cumulative probability to the crop's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Warp([f64; BIN_COUNT + 1]);

impl Warp {
    /// A draw from the posterior, given each fruit's fitted cumulative probability and its weight as evidence.
    pub fn sample(fruit: impl Iterator<Item = (f64, f64)>, rng: &mut Stream) -> Self {
        let mut shapes = [CONCENTRATION / BIN_COUNT as f64; BIN_COUNT];
        fruit.for_each(|(probability, weight)| shapes[find_bin(probability)] += weight);
        let mut sums = [0.0; BIN_COUNT + 1];
        (0..BIN_COUNT).for_each(|bin| sums[bin + 1] = sums[bin] + sample_gamma(shapes[bin], rng));
        Self(sums.map(|sum| sum / sums[BIN_COUNT]))
    }

    pub fn apply(&self, probability: f64) -> f64 {
        let bin = find_bin(probability);
        self.0[bin] + (self.0[bin + 1] - self.0[bin]) * (probability * BIN_COUNT as f64 - bin as f64)
    }
}

fn find_bin(probability: f64) -> usize {
    ((probability * BIN_COUNT as f64) as usize).min(BIN_COUNT - 1)
}

/// The weight of each fruit of each tree. A tree counts by its load, and all weights add up to the effective sample
/// size under the intraclass correlation of `values` within groups.
pub(super) fn compute_fruit_weights(trees: &[Tree], values: &[f64]) -> Vec<f64> {
    let pool = |runs: &mut dyn Iterator<Item = &[Tree]>| {
        let moments = runs.map(|run| {
            Moments::from_values(values[run[0].fruit.start..run[run.len() - 1].fruit.end].iter().copied())
        });
        let (squares, count) =
            moments.fold((0.0, 0.0), |sums, own| (sums.0 + own.squares, sums.1 + own.degrees_of_freedom()));
        squares / count
    };
    let ratio = pool(&mut trees.chunks(1)) / pool(&mut trees.chunk_by(|one, other| one.group == other.group));
    // A group of one tree cannot show a correlation, but hardly any crop has less than this.
    const MIN_CORRELATION: f64 = 0.1;
    let correlation = (1.0 - ratio).max(MIN_CORRELATION);
    let loads = || trees.iter().map(|tree| (tree.get_load(), tree.fruit.len() as f64));
    let total: f64 = loads().map(|(load, _)| load).sum();
    let variance: f64 =
        loads().map(|(load, count)| load * load * (correlation + (1.0 - correlation) / count)).sum();
    loads().map(|(load, count)| load / count * total / variance.max(f64::MIN_POSITIVE)).collect()
}

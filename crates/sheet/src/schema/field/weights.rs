//! Whether a column headed only "weight" holds one fruit or the tree's whole crop.

use super::outliers::{get_median, sort_positive};
use super::tree::{PLAUSIBLE_FRUIT_GRAMS, SampledTree};

/// Few fruit weigh more grams than this, and most trees' crops do.
const LARGE_FRUIT_GRAMS: f64 = 1_000.0;
/// More grams than this are as likely a tree's crop as one fruit, whatever the counts.
const MAX_FRUIT_GRAMS: f64 = 5_000.0;
/// Few trees bear more grams than this.
const MAX_YIELD_GRAMS: f64 = 1_000_000.0;
/// A bound on how often weights that have nothing to do with the counts seem proportional to them.
const SIGNIFICANCE_LEVEL: f64 = 0.002;
/// Weights follow the counts if dividing by the counts leaves less than this fraction of their log sd.
const MAX_RESIDUAL_RATIO: f64 = 0.7;

/// Whether weights with a median of `grams` are too heavy for one fruit, or in proportion to the counts.
pub(super) fn are_tree_yields(trees: &[SampledTree], grams: f64) -> bool {
    let bearing = || {
        trees.iter().filter_map(|tree| Some((tree.line, tree.count.filter(|&n| n > 0.0)?, tree.weight_g?)))
    };
    let compute_median = |transform: fn(f64, f64) -> f64| {
        get_median(&sort_positive(bearing().map(|(line, count, weight)| (line, transform(count, weight)))))
            .unwrap_or(0.0)
    };
    let is_large = grams > LARGE_FRUIT_GRAMS;
    if grams > MAX_FRUIT_GRAMS
        || (is_large && compute_median(|count, weight| count * weight) > MAX_YIELD_GRAMS)
    {
        return true;
    }
    let (weights, ratios): (Vec<f64>, Vec<f64>) =
        bearing().map(|(_, count, weight)| (weight.ln(), (weight / count).ln())).unzip();
    if weights.len() < 2 || compute_median(|count, weight| weight / count) < PLAUSIBLE_FRUIT_GRAMS.start {
        return false;
    }
    // Among n unrelated pairs, a fraction s or less is left with a probability below s^(n - 1).
    let critical_ratio = SIGNIFICANCE_LEVEL.powf(1.0 / (weights.len() - 1) as f64);
    let max_ratio = if is_large { MAX_RESIDUAL_RATIO } else { critical_ratio.min(MAX_RESIDUAL_RATIO) };
    compute_root_sum_of_squares(&ratios) < max_ratio * compute_root_sum_of_squares(&weights)
}

fn compute_root_sum_of_squares(logs: &[f64]) -> f64 {
    // From the first value, so that equal values give exactly 0.
    let offsets = || logs.iter().map(|log| log - logs[0]);
    let mean = offsets().sum::<f64>() / logs.len() as f64;
    offsets().map(|offset| (offset - mean).powi(2)).sum::<f64>().sqrt()
}

//! Moments, the highest-density interval and cumulative sums of a numerical [`Pmf`].

use super::Pmf;
use crate::level::Level;
use crate::numeric::{cumulative_sums, quantile_threshold};

impl Pmf {
    /// The mean.
    pub fn mean(&self) -> f64 {
        // Centring on the mode avoids cancellation at a large offset, and halving avoids overflow.
        let half_mode = self.mode() / 2.0;
        2.0 * (half_mode + self.expectation(|x| x / 2.0 - half_mode))
    }

    /// The variance.
    pub fn variance(&self) -> f64 {
        let mean = self.mean();
        self.expectation(|x| (x - mean).powi(2))
    }

    /// The standard deviation.
    pub fn sd(&self) -> f64 {
        match self.variance() {
            variance if variance.is_normal() => variance.sqrt(),
            // The squares overflowed or underflowed, or the variance is 0.
            _ => {
                let half_mean = self.mean() / 2.0;
                2.0 * self
                    .iter_support()
                    .fold(0.0, |sd: f64, (x, mass)| sd.hypot((x / 2.0 - half_mean) * mass.sqrt()))
            }
        }
    }

    /// The highest-density interval: the shortest with probability `level`; ties go to the most probable.
    ///
    /// It is one interval even where the distribution has several modes.
    pub fn hdi(&self, level: Level) -> (f64, f64) {
        let cumulative = self.compute_cdf();
        let mass_between =
            |from: usize, to: usize| cumulative[to] - if from == 0 { 0.0 } else { cumulative[from - 1] };
        let width = |(from, to): (usize, usize)| self.values[to] - self.values[from];
        let threshold = quantile_threshold(level.get());
        let (mut best, mut to) = ((0, cumulative.len() - 1), 0);
        for from in 0..cumulative.len() {
            let Some(end) = (to.max(from)..cumulative.len()).find(|&to| mass_between(from, to) >= threshold)
            else {
                break;
            };
            to = end;
            let ratio = width((from, to)) / width(best);
            let is_tie = (ratio - 1.0).abs() < 1e-9 || width((from, to)) == width(best);
            if if is_tie { mass_between(from, to) > mass_between(best.0, best.1) } else { ratio < 1.0 } {
                best = (from, to);
            }
        }
        (self.values[best.0], self.values[best.1])
    }

    /// P(X ≤ x) at each value.
    pub(crate) fn compute_cdf(&self) -> Vec<f64> {
        accumulate_to_one(self.masses.iter().copied())
    }

    /// P(X ≥ x) at each value, summed from above to keep relative accuracy in the upper tail.
    pub(crate) fn compute_tail(&self) -> Vec<f64> {
        let mut tail = accumulate_to_one(self.masses.iter().rev().copied());
        tail.reverse();
        tail
    }
}

/// Cumulative sums that reach exactly 1 at the last positive mass, and not before.
fn accumulate_to_one(masses: impl DoubleEndedIterator<Item = f64> + ExactSizeIterator + Clone) -> Vec<f64> {
    let last = masses.clone().rposition(|mass| mass > 0.0).unwrap_or(0);
    let mut totals: Vec<f64> = cumulative_sums(masses).map(|total| total.min(1.0_f64.next_down())).collect();
    totals[last..].fill(1.0);
    totals
}

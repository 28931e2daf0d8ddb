//! Extremes of repeated draws, and comparisons of independent variables.

use super::Pmf;
use crate::error::Error;
use crate::outcome::count_at_most;

impl Pmf {
    /// The distribution of the largest of `draw_count` independent draws.
    pub fn max_dist(&self, draw_count: u64) -> Result<Self, Error> {
        let survival = self.compute_tail().into_iter().skip(1).chain([0.0]);
        self.compute_extreme(draw_count, self.compute_cdf().into_iter().zip(survival))
    }

    /// The distribution of the smallest of `draw_count` independent draws.
    pub fn min_dist(&self, draw_count: u64) -> Result<Self, Error> {
        self.compute_extreme(
            draw_count,
            self.compute_tail().into_iter().zip([0.0].into_iter().chain(self.compute_cdf())),
        )
    }

    /// `tails` yields, for each value, the probabilities that one draw does not and does pass it.
    fn compute_extreme(
        &self,
        draw_count: u64,
        tails: impl Iterator<Item = (f64, f64)>,
    ) -> Result<Self, Error> {
        let draw_count = check_draw_count(draw_count)? as f64;
        // P(no draw passes the value) × P(one then equals it); the usual difference of powers would cancel.
        let mass = |(&mass, (within, beyond)): (&f64, (f64, f64))| {
            let ln_within = if beyond < 0.5 { (-beyond).ln_1p() } else { within.ln() };
            let reached = -(draw_count * (-(mass / within).min(1.0)).ln_1p()).exp_m1();
            if mass > 0.0 { (draw_count * ln_within).exp() * reached } else { 0.0 }
        };
        Self::from_weights(&self.values, self.masses.iter().zip(tails).map(mass).collect::<Vec<_>>())
    }

    /// P(X > Y), for an independent Y from `other`.
    ///
    /// Here and in the other comparisons, values that differ only by rounding are equal.
    pub fn prob_gt(&self, other: &Self) -> f64 {
        let tail = self.compute_tail();
        other.expectation(|y| tail.get(count_at_most(&self.values, *y)).copied().unwrap_or(0.0)).min(1.0)
    }

    /// P(X < Y), for an independent Y from `other`.
    pub fn prob_lt(&self, other: &Self) -> f64 {
        other.prob_gt(self)
    }

    /// P(X = Y), for an independent Y from `other`.
    pub fn prob_eq(&self, other: &Self) -> f64 {
        self.expectation(|x| other.mass(x)).min(1.0)
    }

    /// P(X ≥ Y), for an independent Y from `other`.
    pub fn prob_ge(&self, other: &Self) -> f64 {
        (self.prob_gt(other) + self.prob_eq(other)).min(1.0)
    }

    /// P(X ≤ Y), for an independent Y from `other`.
    pub fn prob_le(&self, other: &Self) -> f64 {
        other.prob_ge(self)
    }

    /// P(X ≠ Y), for an independent Y from `other`.
    pub fn prob_ne(&self, other: &Self) -> f64 {
        (self.prob_gt(other) + self.prob_lt(other)).min(1.0)
    }
}

pub(super) fn check_draw_count(draw_count: u64) -> Result<u64, Error> {
    let (family, parameter) = ("a sum, maximum or minimum", "number of draws");
    if draw_count > 0 {
        Ok(draw_count)
    } else {
        Err(Error::Parameter { family, parameter, requirement: "at least 1", value: 0.0 })
    }
}

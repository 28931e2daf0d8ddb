//! The cumulative distribution function and the tail distribution.

use super::{END_TOLERANCE, define_curve, validate_points};
use crate::error::{Error, check_probability};
use crate::level::Level;
use crate::numeric::quantile_threshold;
use crate::outcome::{Outcome, count_at_most, search_sorted};
use crate::pmf::Pmf;

define_curve! {
    /// A cumulative distribution function, P(X ≤ x): a non-decreasing step function that ends at 1.
    Cdf
}

define_curve! {
    /// A tail distribution, P(X ≥ x): a non-increasing step function that starts at 1.
    Tail
}

/// Sets the probability at `index`, and any equal to it, to exactly 1.
fn snap_to_one(probabilities: &mut [f64], index: usize, rule: &'static str) -> Result<(), Error> {
    let value = probabilities[index];
    if value < 1.0 - END_TOLERANCE {
        return Err(Error::InvalidCurve { index, value, rule });
    }
    probabilities.iter_mut().filter(|p| **p == value).for_each(|p| *p = 1.0);
    Ok(())
}

impl Cdf {
    /// The empirical distribution function of `samples`.
    pub fn from_samples(samples: &[f64]) -> Result<Self, Error> {
        let (values, probabilities) = f64::count_values(samples)?.into_cumulative_frequencies();
        Ok(Self { values, probabilities })
    }

    /// From strictly increasing `values` and the cumulative probability at each.
    pub fn from_points(values: impl AsRef<[f64]>, probabilities: impl AsRef<[f64]>) -> Result<Self, Error> {
        const RULE: &str = "a Cdf must be non-negative and non-decreasing, and end at 1";
        let (values, mut probabilities) =
            validate_points(values.as_ref(), probabilities.as_ref(), |a, b| a <= b, RULE)?;
        snap_to_one(&mut probabilities, values.len() - 1, RULE)?;
        Ok(Self { values, probabilities })
    }

    /// P(X ≤ x), for any `x`; NaN for NaN.
    pub fn evaluate_at(&self, x: f64) -> f64 {
        let index = count_at_most(&self.values, x).checked_sub(1);
        if x.is_nan() { x } else { index.map_or(0.0, |index| self.probabilities[index]) }
    }

    /// The smallest value whose cumulative probability reaches `p`, allowing for rounding.
    pub fn quantile(&self, p: f64) -> Result<f64, Error> {
        check_probability(p).map(|p| self.find_quantile(p))
    }

    fn find_quantile(&self, p: f64) -> f64 {
        let threshold = quantile_threshold(p);
        self.values[self.probabilities.partition_point(|&probability| probability < threshold)]
    }

    /// The 0.5 quantile.
    pub fn median(&self) -> f64 {
        self.find_quantile(0.5)
    }

    /// The equal-tailed interval.
    pub fn interval(&self, level: Level) -> (f64, f64) {
        let (low, high) = level.tail_probabilities();
        (self.find_quantile(low), self.find_quantile(high))
    }

    /// The Kolmogorov–Smirnov distance: the largest absolute difference from `other`.
    pub fn compute_ks_distance(&self, other: &Self) -> f64 {
        let max_difference =
            |a: &Self, b: &Self| a.iter().map(|(x, p)| (p - b.evaluate_at(x)).abs()).fold(0.0, f64::max);
        max_difference(self, other).max(max_difference(other, self))
    }

    /// The same distribution as a [`Pmf`].
    pub fn to_pmf(&self) -> Pmf {
        let previous = [&0.0].into_iter().chain(&self.probabilities);
        let masses = self.probabilities.iter().zip(previous).map(|(p, previous)| p - previous).collect();
        Pmf { values: self.values.clone(), masses }
    }
}

impl Tail {
    /// The fraction of `samples` at or above each distinct value.
    pub fn from_samples(samples: &[f64]) -> Result<Self, Error> {
        Ok(Pmf::from_samples(samples)?.to_tail())
    }

    /// From strictly increasing `values` and P(X ≥ x) at each.
    pub fn from_points(values: impl AsRef<[f64]>, probabilities: impl AsRef<[f64]>) -> Result<Self, Error> {
        const RULE: &str = "a Tail must start at 1, and be non-negative and non-increasing";
        let (values, mut probabilities) =
            validate_points(values.as_ref(), probabilities.as_ref(), |a, b| a >= b, RULE)?;
        snap_to_one(&mut probabilities, 0, RULE)?;
        Ok(Self { values, probabilities })
    }

    /// P(X ≥ x), for any `x`; NaN for NaN. Between two values it is the probability at the higher.
    pub fn evaluate_at(&self, x: f64) -> f64 {
        let (Ok(index) | Err(index)) = search_sorted(&self.values, &x);
        if x.is_nan() { x } else { self.probabilities.get(index).copied().unwrap_or(0.0) }
    }

    /// The one-sided lower bound at level `p`: the largest `x` with P(X ≥ x) ≥ `p`.
    pub fn get_lower_bound(&self, p: f64) -> Result<f64, Error> {
        let threshold = quantile_threshold(check_probability(p)?);
        Ok(self.values[self.probabilities.partition_point(|&probability| probability >= threshold) - 1])
    }

    /// The same distribution as a [`Pmf`].
    pub fn to_pmf(&self) -> Pmf {
        let next = self.probabilities[1..].iter().chain([&0.0]);
        let masses = self.probabilities.iter().zip(next).map(|(p, next)| p - next).collect();
        Pmf { values: self.values.clone(), masses }
    }
}

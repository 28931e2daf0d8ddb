//! Numerical helpers shared by the discrete forms and the kernel density.

use fearless_simd::{Level, dispatch, prelude::*};

use crate::error::{Error, check_weights};
use crate::vector::{self, LANES, Lanes, ROUNDING_BIAS};

/// The relative error that a few floating-point operations can leave.
pub(crate) const ROUNDING_ERROR: f64 = 4.0 * f64::EPSILON;
/// Every integer up to this magnitude is exactly representable.
pub(crate) const MAX_EXACT_INTEGER: f64 = (1_u64 << 53) as f64;

/// `count` evenly spaced values from `first` to `last`, both included.
pub fn linspace(first: f64, last: f64, count: usize) -> Vec<f64> {
    let step_count = count.saturating_sub(1).max(1) as f64;
    // Dividing last makes the steps of 0 to 1 equal to the literals 0.1, 0.2 and 0.3.
    let interpolate = |i: f64| match first + (last - first) * i / step_count {
        _ if i == step_count => last,
        value if value.is_finite() => value,
        _ => first * (1.0 - i / step_count) + last * (i / step_count),
    };
    (0..count).map(|i| interpolate(i as f64)).collect()
}

/// Rounds `x`, of magnitude below 2^51, to the nearest integer without the library call of `f64::round`.
#[inline(always)]
pub(crate) fn round_to_integer(x: f64) -> f64 {
    (x + ROUNDING_BIAS) - ROUNDING_BIAS
}

/// [`round_to_integer`] as an index below 2^32, read from the bits because `as usize` is slower.
#[inline(always)]
pub(crate) fn round_to_index(x: f64) -> usize {
    (x + ROUNDING_BIAS).to_bits() as u32 as usize
}

/// Whether `x` is an integer small enough for exact arithmetic.
#[inline]
pub(crate) fn is_exact_integer(x: f64) -> bool {
    x.abs() < MAX_EXACT_INTEGER && x as i64 as f64 == x
}

/// The minimum and maximum of a slice, and whether all of its values are integers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) min: f64,
    pub(crate) max: f64,
    pub(crate) is_integral: bool,
}

impl Extent {
    /// Fails for an empty slice or a non-finite value.
    pub(crate) fn from_values(values: &[f64]) -> Result<Self, Error> {
        let first = *values.first().ok_or(Error::Empty)?;
        let (extent, is_finite) = dispatch!(Level::new(), simd => Self::scan(simd, values, first));
        if !is_finite && let Some(index) = values.iter().position(|value| !value.is_finite()) {
            return Err(Error::NotFinite { index, value: values[index] });
        }
        Ok(extent)
    }

    #[inline(always)]
    fn scan<S: Simd>(simd: S, values: &[f64], first: f64) -> (Self, bool) {
        let (mut min, mut max) = (Lanes::splat(simd, first), Lanes::splat(simd, first));
        let mut fractions = Lanes::splat(simd, 0.0);
        for chunk in values.chunks(LANES) {
            let x = vector::load(simd, chunk, first);
            (min, max) = (min.min(x), max.max(x));
            // An infinite value leaves NaN here, as NaN does.
            fractions += x - x.floor();
        }
        let fractions = vector::sum(fractions);
        let min = min.to_array().into_iter().fold(first, f64::min);
        let max = max.to_array().into_iter().fold(first, f64::max);
        (Self { min, max, is_integral: fractions == 0.0 }, fractions.is_finite())
    }
}

/// A pairwise sum: its error grows with the logarithm of the length.
pub(crate) fn sum(terms: &[f64]) -> f64 {
    if terms.len() > 32 * LANES {
        let (left, right) = terms.split_at(terms.len() / 2);
        return sum(left) + sum(right);
    }
    vector::sum_by(terms, |term| term)
}

/// The cumulative sums of non-negative `terms`, with Neumaier compensation.
pub(crate) fn cumulative_sums(terms: impl Iterator<Item = f64>) -> impl Iterator<Item = f64> {
    let (mut total, mut compensation, mut last) = (0.0_f64, 0.0, 0.0_f64);
    terms.map(move |term| {
        let next = total + term;
        compensation += (total.max(term) - next) + total.min(term);
        total = next;
        last = last.max(total + compensation);
        last
    })
}

/// Scales `weights` to sum to 1, and returns their previous sum.
pub(crate) fn normalise(weights: &mut [f64]) -> Result<f64, Error> {
    check_weights(weights)?;
    let total = sum(weights);
    if total == 0.0 {
        return Err(Error::ZeroMass);
    }
    let divisor = if total.is_finite() { total } else { f64::MAX };
    weights.iter_mut().for_each(|weight| *weight /= divisor);
    if !total.is_finite() {
        normalise(weights)?;
    }
    Ok(total)
}

/// The lowest cumulative probability that counts as reaching `p`, allowing for rounding in both.
pub(crate) fn quantile_threshold(p: f64) -> f64 {
    if p == 1.0 { p } else { p - p.min(1.0 - p) * 1e-12 - p * f64::EPSILON }
}

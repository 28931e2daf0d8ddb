//! Sums of variables whose values lie on a common lattice, by convolution.

use std::borrow::Cow;

use super::Pmf;
use crate::convolve::convolve;
use crate::error::MAX_POINTS;
use crate::numeric::{Extent, ROUNDING_ERROR, is_exact_integer, round_to_index, round_to_integer, sum};

/// The smallest gap between values is tried as 1 to this many lattice steps.
const MAX_STEPS_PER_GAP: u32 = 20;
/// The least ratio of step to rounding error; below it, any values would appear to fit the lattice.
const MIN_STEP_TO_TOLERANCE_RATIO: f64 = 1000.0;

/// Restores decimals perturbed by rounding error, so that 0.1 + 0.2 is 0.3.
pub(super) struct DecimalRounder {
    tolerance: f64,
    /// A power of ten whose reciprocal is at least 1000 × `tolerance`, so that few values are rounded wrongly.
    scale: f64,
}

impl DecimalRounder {
    pub(super) fn new(tolerance: f64) -> Self {
        /// The largest exponent for which a power of ten is exactly representable.
        const MAX_DECIMALS: f64 = 22.0;
        let decimal_count = (-(1000.0 * tolerance).log10()).clamp(0.0, MAX_DECIMALS);
        Self { tolerance, scale: 10.0_f64.powi(decimal_count as i32) }
    }

    #[inline]
    pub(super) fn round_to_decimals(&self, x: f64) -> f64 {
        let decimal = round_to_integer(x * self.scale) / self.scale;
        if (decimal - x).abs() <= self.tolerance { decimal } else { x }
    }
}

fn get_span(values: &[f64]) -> f64 {
    values[values.len() - 1] - values[0]
}

/// A bound on the rounding error of any of the increasing `values`.
fn compute_tolerance(values: &[f64]) -> f64 {
    ROUNDING_ERROR * values[0].abs().max(values[values.len() - 1].abs())
}

/// Whether the increasing `values` are distinct integer multiples of `step` from the first, up to rounding.
pub(super) fn fits_lattice(values: &[f64], step: f64) -> bool {
    let (first, tolerance, inverse_step) = (values[0], compute_tolerance(values), step.recip());
    let is_on_lattice =
        |x: f64| (x - first - round_to_integer((x - first) * inverse_step) * step).abs() <= tolerance;
    let pairs = values.iter().zip(&values[1..]);
    pairs.fold(true, |all_fit, (previous, &x)| all_fit & is_on_lattice(x) & (x - previous > step / 2.0))
}

/// A step that both sets of values fit, with no more than `max_cell_count` cells in their sum.
fn find_common_step(a: &[f64], b: &[f64], max_cell_count: usize) -> Option<f64> {
    let max_span = get_span(a).max(get_span(b));
    let is_usable = |step: &f64| {
        (get_span(a) + get_span(b)) / step < max_cell_count as f64
            && fits_lattice(a, *step)
            && fits_lattice(b, *step)
    };
    let mean_gap = |values: &[f64]| get_span(values) / (values.len() - 1) as f64;
    let min_gap = |values: &[f64]| values.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::MAX, f64::min);
    // The mean gap is the step of a uniform grid, and needs no search.
    Some(mean_gap(a).min(mean_gap(b))).filter(is_usable).or_else(|| {
        let gap = min_gap(a).min(min_gap(b));
        // A step derived from the widest span is more accurate than the gap itself.
        (1..=MAX_STEPS_PER_GAP)
            .map(|steps| max_span / (max_span / gap * f64::from(steps)).round())
            .find(is_usable)
    })
}

/// `weights` as a dense array on the lattice, with 0 where there is no value.
fn to_dense<'a>(values: &[f64], weights: &'a [f64], step: f64) -> Cow<'a, [f64]> {
    let cell = |x: f64| round_to_index((x - values[0]) / step);
    let cell_count = cell(values[values.len() - 1]) + 1;
    if cell_count == values.len() {
        return Cow::Borrowed(weights);
    }
    let mut dense = vec![0.0; cell_count];
    values.iter().zip(weights).for_each(|(&x, weight)| dense[cell(x)] = *weight);
    Cow::Owned(dense)
}

/// The distribution of the sum, or `None` if there is no lattice with fewer cells than there are pairs.
pub(super) fn add_on_lattice(a: &Pmf, b: &Pmf) -> Option<Pmf> {
    let pairs = a.values.len().saturating_mul(b.values.len());
    if a.values.len().min(b.values.len()) < 2 {
        return None;
    }
    let step = find_common_step(&a.values, &b.values, pairs.min(MAX_POINTS))?;
    let (first, last) = (a.values[0] + b.values[0], a.values.last()? + b.values.last()?);
    let is_integral = |pmf: &Pmf| Extent::from_values(&pmf.values).is_ok_and(|extent| extent.is_integral);
    let is_exact = [first, last, step].into_iter().all(is_exact_integer) && is_integral(a) && is_integral(b);
    let tolerance = compute_tolerance(&a.values) + compute_tolerance(&b.values);
    if !(last - first).is_finite()
        || step < tolerance * if is_exact { 2.0 } else { MIN_STEP_TO_TOLERANCE_RATIO }
    {
        return None;
    }

    let (left, right) = (to_dense(&a.values, &a.masses, step), to_dense(&b.values, &b.masses, step));
    let mut masses = convolve(&left, &right);
    let mut values: Vec<f64> = (0..masses.len() as u32).map(|cell| first + f64::from(cell) * step).collect();
    if !is_exact {
        let rounder = DecimalRounder::new(tolerance);
        values.iter_mut().for_each(|value| *value = rounder.round_to_decimals(*value));
    }
    if matches!(left, Cow::Owned(_)) || matches!(right, Cow::Owned(_)) {
        // Masses cannot distinguish an unreachable cell from one of tiny mass; counts of pairs can.
        let ones = |pmf: &Pmf| to_dense(&pmf.values, &vec![1.0; pmf.values.len()], step).into_owned();
        let is_reachable = convolve(&ones(a), &ones(b)).into_iter().map(|pairs| pairs > 0.5);
        (values, masses) =
            values.into_iter().zip(masses).zip(is_reachable).filter(|cell| cell.1).map(|cell| cell.0).unzip();
    }
    let scale = sum(&masses).recip();
    masses.iter_mut().for_each(|mass| *mass *= scale);
    Some(Pmf { values, masses })
}

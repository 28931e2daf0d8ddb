//! Sums, differences, products and ratios of independent variables.

use super::Pmf;
use super::lattice::{self, DecimalRounder};
use super::order_statistics::check_draw_count;
use crate::error::{Error, check_size};
use crate::numeric::{ROUNDING_ERROR, is_exact_integer};

impl Pmf {
    /// The distribution of X + Y, for independent X and Y. For a constant, add a [`point`](Self::point).
    ///
    /// Values on a common lattice are convolved, by FFT from about 250 points each; masses below about
    /// 1e-15 of the largest are then 0. Other values are added pair by pair, up to
    /// [`MAX_POINTS`](crate::MAX_POINTS) pairs. In all arithmetic, results that differ only by rounding are
    /// merged, and a result within rounding error of a short decimal becomes that decimal.
    pub fn add_dist(&self, other: &Self) -> Result<Self, Error> {
        match lattice::add_on_lattice(self, other) {
            Some(sum) => Ok(sum),
            None => self.combine_pairwise(other, '+', |x, y| (x + y, ROUNDING_ERROR * x.abs().max(y.abs()))),
        }
    }

    /// The distribution of X − Y, for independent X and Y.
    pub fn sub_dist(&self, other: &Self) -> Result<Self, Error> {
        let (values, masses) = other.iter().rev().map(|(y, mass)| (0.0 - y, mass)).unzip();
        self.add_dist(&Self { values, masses })
    }

    /// The distribution of X × Y, for independent X and Y.
    pub fn mul_dist(&self, other: &Self) -> Result<Self, Error> {
        self.combine_pairwise(other, '*', |x, y| (x * y, ROUNDING_ERROR * (x * y).abs()))
    }

    /// The distribution of X / Y, for independent X and Y. It is an error if Y can be 0.
    pub fn div_dist(&self, other: &Self) -> Result<Self, Error> {
        self.combine_pairwise(other, '/', |x, y| (x / y, ROUNDING_ERROR * (x / y).abs()))
    }

    /// The distribution of the sum of `draw_count` independent draws, by repeated doubling.
    pub fn sum_dist(&self, draw_count: u64) -> Result<Self, Error> {
        // Each draw adds at least this many values, so an oversized sum fails before any work.
        check_size(
            (self.values.len() - 1).saturating_mul(usize::try_from(draw_count).unwrap_or(usize::MAX)),
        )?;
        (0..check_draw_count(draw_count)?.ilog2()).rev().try_fold(self.clone(), |sum, bit| {
            let doubled = sum.add_dist(&sum)?;
            if draw_count >> bit & 1 == 1 { doubled.add_dist(self) } else { Ok(doubled) }
        })
    }

    /// `apply` returns the result for two values and a bound on its rounding error.
    fn combine_pairwise(
        &self,
        other: &Self,
        operator: char,
        apply: impl Fn(f64, f64) -> (f64, f64),
    ) -> Result<Self, Error> {
        let pair_count = self.values.len().saturating_mul(other.values.len());
        check_size(pair_count)?;
        let mut points = Vec::with_capacity(pair_count);
        for (&left, p) in self.iter() {
            for (&right, q) in other.iter() {
                let (value, tolerance) = apply(left, right);
                let is_exact = [value, left, right].into_iter().all(is_exact_integer);
                if value.is_finite() {
                    points.push(Point {
                        value: value + 0.0,
                        tolerance: if is_exact { 0.0 } else { tolerance },
                        mass: p * q,
                    });
                } else if p > 0.0 && q > 0.0 {
                    return Err(Error::Arithmetic { left, operator, right });
                }
            }
        }
        points.sort_by(|a, b| a.value.total_cmp(&b.value));
        points.dedup_by(|next, kept| kept.try_merge(next));
        points.iter_mut().for_each(|point| {
            point.value = DecimalRounder::new(point.tolerance).round_to_decimals(point.value)
        });
        let (values, masses) = points.into_iter().map(|p| (p.value, p.mass)).unzip();
        // Rounding to decimals can, rarely, make two neighbours equal.
        Self::from_points(values, masses, f64::eq)
    }
}

struct Point {
    value: f64,
    tolerance: f64,
    mass: f64,
}

impl Point {
    /// Merges `next` into this point if they are equal within tolerance, and keeps the more exact value.
    fn try_merge(&mut self, next: &Self) -> bool {
        let is_same = next.value - self.value <= self.tolerance.max(next.tolerance);
        if is_same {
            self.mass += next.mass;
            if next.tolerance < self.tolerance {
                (self.value, self.tolerance) = (next.value, next.tolerance);
            }
        }
        is_same
    }
}

//! Gaussian kernel density estimates.

use fearless_simd::{Level, dispatch, prelude::*};

use crate::convolve::convolve;
use crate::error::{Error, MAX_POINTS, check_lengths, check_size};
use crate::numeric::{Extent, linspace, normalise, round_to_index, round_to_integer, sum};
use crate::pmf::Pmf;
use crate::special::ln_normal_density;
use crate::vector::{self, LANES, Lanes};

/// On a grid the kernel is truncated at this many bandwidths, where it is 1e-14 of its peak.
const KERNEL_RADIUS: f64 = 8.0;
/// This many bins per bandwidth keep the error of linear binning under 0.2% of the peak.
const BINS_PER_BANDWIDTH: f64 = 8.0;
/// A grid that needs at most this many kernel evaluations is never binned.
const EXACT_EVALUATION_THRESHOLD: f64 = 20_000.0;
/// The default grid extends this many bandwidths past the outermost values.
const MARGIN: f64 = 3.0;

/// A Gaussian kernel density estimate over borrowed values, optionally weighted.
///
/// The bandwidth follows Scott's rule as in SciPy's `gaussian_kde`: the standard deviation times the
/// effective sample size to the power −1/5.
#[derive(Debug, Clone)]
pub struct Kde<'a> {
    values: &'a [f64],
    /// Normalised; `None` if all are equal.
    weights: Option<Vec<f64>>,
    extent: Extent,
    bandwidth: f64,
}

impl<'a> Kde<'a> {
    /// An estimate from at least two distinct values.
    pub fn new(values: &'a [f64]) -> Result<Self, Error> {
        Self::with_scott_bandwidth(values, None)
    }

    /// An estimate from weighted values, at least two of them distinct and of positive weight.
    pub fn from_weighted_values(values: &'a [f64], weights: &[f64]) -> Result<Self, Error> {
        check_lengths(values.len(), weights.len())?;
        Self::with_scott_bandwidth(values, Some(weights.to_vec()))
    }

    /// A smooth version of `pmf`, with its masses as the weights.
    pub fn from_pmf(pmf: &'a Pmf) -> Result<Self, Error> {
        Self::from_weighted_values(pmf.values(), pmf.masses())
    }

    fn with_scott_bandwidth(values: &'a [f64], mut weights: Option<Vec<f64>>) -> Result<Self, Error> {
        let extent = Extent::from_values(values)?;
        // `off_diagonal` is 1 − Σw², accumulated without cancellation.
        let (mut centre, mut diagonal, mut off_diagonal) = (values[0], (values.len() as f64).recip(), 0.0);
        if let Some(weights) = &mut weights {
            normalise(weights)?;
            let (mut cumulative, mut max_weight) = (0.0, 0.0);
            for (&value, &weight) in values.iter().zip(weights.iter()) {
                off_diagonal += 2.0 * weight * cumulative;
                cumulative += weight;
                if weight > max_weight {
                    (centre, max_weight) = (value, weight);
                }
            }
            diagonal = weights.iter().map(|weight| weight * weight).sum();
        } else {
            off_diagonal = 1.0 - diagonal;
        }
        let range = extent.max - extent.min;
        let variance = dispatch!(Level::new(), simd => compute_variance(simd, values, weights.as_deref(), centre, range));
        if range == 0.0 || variance == 0.0 {
            return Err(Error::ZeroVariance(centre));
        }
        Self { values, weights, extent, bandwidth: 0.0 }
            .with_bandwidth(range * (variance / off_diagonal).sqrt() * diagonal.powf(0.2))
    }

    /// Replaces the bandwidth, which is the kernel's standard deviation.
    pub fn with_bandwidth(self, bandwidth: f64) -> Result<Self, Error> {
        if bandwidth.is_normal() && bandwidth > 0.0 {
            return Ok(Self { bandwidth, ..self });
        }
        Err(parameter_error("bandwidth", "positive and finite", bandwidth))
    }

    /// The kernel's standard deviation.
    pub fn bandwidth(&self) -> f64 {
        self.bandwidth
    }

    /// Calls `visit` with each value and its weight.
    #[inline]
    fn for_each_point(&self, mut visit: impl FnMut(f64, f64)) {
        let equal_weight = (self.values.len() as f64).recip();
        match &self.weights {
            Some(weights) => {
                self.values.iter().zip(weights).for_each(|(&value, &weight)| visit(value, weight))
            }
            None => self.values.iter().for_each(|&value| visit(value, equal_weight)),
        }
    }

    /// The exact density at `x`, in time proportional to the number of values.
    pub fn density(&self, x: f64) -> f64 {
        let mut terms: Vec<f64> =
            self.values.iter().map(|value| ln_normal_density((x - value) / self.bandwidth)).collect();
        vector::exp_in_place(&mut terms);
        let total = match &self.weights {
            Some(weights) => terms.iter().zip(weights).map(|(term, weight)| term * weight).sum(),
            None => sum(&terms) / terms.len() as f64,
        };
        total / self.bandwidth
    }

    /// Evenly spaced positions that cover the values and three bandwidths more, and the density at each.
    pub fn evaluate_on_grid(&self, point_count: usize) -> Result<(Vec<f64>, Vec<f64>), Error> {
        let margin = MARGIN * self.bandwidth;
        self.evaluate_between(self.extent.min - margin, self.extent.max + margin, point_count)
    }

    /// Evenly spaced positions from `first` to `last`, and the density at each.
    ///
    /// Many values are binned linearly and convolved with the kernel (Wand 1994), in time proportional
    /// to values plus points. The error is then under 0.2% of the peak density.
    pub fn evaluate_between(
        &self,
        first: f64,
        last: f64,
        point_count: usize,
    ) -> Result<(Vec<f64>, Vec<f64>), Error> {
        check_size(point_count)?;
        if point_count < 2 {
            return Err(parameter_error("number of points", "at least 2", point_count as f64));
        }
        let step = (last - first) / (point_count - 1) as f64;
        if !(step.is_normal() && step > 0.0) {
            return Err(parameter_error("last position", "finite and above a finite first", last));
        }
        let positions = linspace(first, last, point_count);
        let bins_per_step = (BINS_PER_BANDWIDTH * step / self.bandwidth).ceil().max(1.0);
        let radius_in_steps = KERNEL_RADIUS * self.bandwidth / step;
        let bins = (point_count as f64 + 2.0 * radius_in_steps) * bins_per_step;
        let evaluation_count =
            self.values.len() as f64 * (2.0 * radius_in_steps + 1.0).min(point_count as f64);
        let densities =
            if evaluation_count <= EXACT_EVALUATION_THRESHOLD.max(bins) || bins > MAX_POINTS as f64 {
                self.evaluate_directly(&positions, step)
            } else {
                self.evaluate_binned(first, step / bins_per_step, bins_per_step as usize, point_count)
            };
        Ok((positions, densities))
    }

    /// Adds each value's kernel to the positions within its truncation radius.
    fn evaluate_directly(&self, positions: &[f64], step: f64) -> Vec<f64> {
        let mut densities = vec![0.0; positions.len()];
        let index = |x: f64| (((x - positions[0]) / step).ceil() as usize).min(positions.len());
        self.for_each_point(|value, weight| {
            let radius = KERNEL_RADIUS * self.bandwidth + step / 2.0;
            for i in index(value - radius)..index(value + radius) {
                densities[i] += weight * ln_normal_density((positions[i] - value) / self.bandwidth).exp()
                    / self.bandwidth;
            }
        });
        densities
    }

    /// The density at `point_count` positions: every `stride`th of the bins of `width` from `first`.
    fn evaluate_binned(&self, first: f64, width: f64, stride: usize, point_count: usize) -> Vec<f64> {
        let radius = (KERNEL_RADIUS * self.bandwidth / width).ceil() as usize;
        let cell_count = (point_count - 1) * stride + 2 * radius;
        // Each cell holds its weight and the part of that weight that belongs to its right edge.
        let mut cells = vec![[0.0; 2]; cell_count + 1];
        let (inverse_width, offset, end) = (width.recip(), radius as f64, cell_count as f64);
        self.for_each_point(|value, weight| {
            let position = (value - first) * inverse_width + offset;
            if position >= 0.0 && position < end {
                let left_edge = round_to_integer(position - 0.5);
                let cell = &mut cells[round_to_index(position - 0.5)];
                *cell = [cell[0] + weight, cell[1] + weight * (position - left_edge)];
            }
        });
        let from_left = [0.0].into_iter().chain(cells.iter().map(|cell| cell[1]));
        let bins: Vec<f64> =
            cells.iter().zip(from_left).map(|(cell, left)| (cell[0] - cell[1]).max(0.0) + left).collect();
        let z = |i: usize| (i as f64 - offset) * width / self.bandwidth;
        let mut kernel: Vec<f64> = (0..=2 * radius).map(|i| ln_normal_density(z(i))).collect();
        vector::exp_in_place(&mut kernel);
        convolve(&bins, &kernel)[2 * radius..]
            .iter()
            .step_by(stride)
            .take(point_count)
            .map(|x| x / self.bandwidth)
            .collect()
    }
}

fn parameter_error(parameter: &'static str, requirement: &'static str, value: f64) -> Error {
    Error::Parameter { family: "a kernel density", parameter, requirement, value }
}

/// The variance in units of `range`, in one pass. `centre` is the value of largest weight, which is close
/// enough to the mean to avoid cancellation.
#[inline(always)]
fn compute_variance<S: Simd>(
    simd: S,
    values: &[f64],
    weights: Option<&[f64]>,
    centre: f64,
    range: f64,
) -> f64 {
    let equal_weight = Lanes::splat(simd, (values.len() as f64).recip());
    let (mut mean, mut square) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, 0.0));
    for (index, chunk) in values.chunks(LANES).enumerate() {
        let deviation = (vector::load(simd, chunk, centre) - centre) * range.recip();
        let weighted = deviation
            * weights.map_or(equal_weight, |weights| vector::load(simd, &weights[index * LANES..], 0.0));
        mean += weighted;
        square += weighted * deviation;
    }
    vector::sum(square) - vector::sum(mean).powi(2)
}

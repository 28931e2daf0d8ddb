//! Sums of lagged products, computed only as far as they are asked for.
//!
//! A chain that mixes well needs a few dozen lags, which direct sums give many times faster than a Fourier
//! transform. A slow one may need them all, and gets them from one transform of each row.

use fearless_simd::{Level, dispatch, prelude::*};
use realfft::RealFftPlanner;
use windrow_dist::vector::{LANES, Lanes};
/// Lags summed in one pass over the rows.
const LAG_BLOCK_LENGTH: usize = 8;
/// About where direct sums have cost as much as the transforms would.
const MAX_DIRECT_LAGS: usize = 96;

/// The length of a row together with the zeros that must follow it.
pub(super) fn get_padded_length(length: usize) -> usize {
    (length + length.min(MAX_DIRECT_LAGS)).next_multiple_of(LANES) + LAG_BLOCK_LENGTH + LANES
}

/// For each lag, the sum over all rows of `row[i] * row[i + lag]`.
pub(super) struct LaggedProducts {
    length: usize,
    sums: Vec<f64>,
    planner: Option<RealFftPlanner<f64>>,
}

impl LaggedProducts {
    /// For rows of `length` values, each padded with zeros to [`get_padded_length`].
    pub fn new(length: usize) -> Self {
        Self { length, sums: Vec::new(), planner: None }
    }

    /// Forgets the sums, for when the rows have changed.
    pub fn clear(&mut self) {
        self.sums.clear();
    }

    /// The sum at a lag below the rows' length.
    pub fn at(&mut self, lag: usize, rows: &[f64]) -> f64 {
        while self.sums.len() <= lag {
            let first = self.sums.len();
            if first < MAX_DIRECT_LAGS {
                self.sums.extend(
                    dispatch!(Level::new(), simd => compute_direct_block(simd, rows, self.length, first)),
                );
            } else {
                self.transform_all(rows);
            }
        }
        self.sums[lag]
    }

    /// The transform is linear, so the rows' power spectra are added and inverted once.
    fn transform_all(&mut self, rows: &[f64]) {
        const SIZED_BY_PLAN: &str = "the plan made these buffers, and a power spectrum is real";
        // Room for every lag without wrapping round, in a size with small factors only.
        let power_of_two = (2 * self.length).next_power_of_two();
        let size = (5..8).map(|eighths| power_of_two / 8 * eighths).find(|&size| size >= 2 * self.length);
        let size = size.unwrap_or(power_of_two);
        let planner = self.planner.get_or_insert_with(RealFftPlanner::new);
        let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));

        let (mut signal, mut scratch) = (forward.make_input_vec(), forward.make_scratch_vec());
        let (mut spectrum, mut power) = (forward.make_output_vec(), forward.make_output_vec());
        for row in rows.chunks_exact(get_padded_length(self.length)) {
            signal[..self.length].copy_from_slice(&row[..self.length]);
            signal[self.length..].fill(0.0);
            forward.process_with_scratch(&mut signal, &mut spectrum, &mut scratch).expect(SIZED_BY_PLAN);
            power.iter_mut().zip(&spectrum).for_each(|(total, term)| total.re += term.norm_sqr());
        }
        inverse.process(&mut power, &mut signal).expect(SIZED_BY_PLAN);
        self.sums.clear();
        self.sums.extend(signal[..self.length].iter().map(|sum| sum / size as f64));
    }
}

/// The sums at [`LAG_BLOCK_LENGTH`] lags from `first`. Fixed lanes and no fused operations give the same bits on any CPU.
#[inline(always)]
fn compute_direct_block<S: Simd>(
    simd: S,
    rows: &[f64],
    length: usize,
    first: usize,
) -> [f64; LAG_BLOCK_LENGTH] {
    let mut sums = [Lanes::splat(simd, 0.0); LAG_BLOCK_LENGTH];
    for row in rows.chunks_exact(get_padded_length(length)) {
        for start in (0..length).step_by(LANES) {
            let here = Lanes::from_slice(simd, &row[start..start + LANES]);
            let ahead = &row[start + first..][..LAG_BLOCK_LENGTH + LANES];
            for (lag, sum) in sums.iter_mut().enumerate() {
                *sum += here * Lanes::from_slice(simd, &ahead[lag..lag + LANES]);
            }
        }
    }
    sums.map(|lanes| lanes.as_slice().iter().sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_lag_equals_the_plain_sum() {
        for length in [2, 3, 7, 8, 9, 95, 96, 97, 256, 320, 321, 513, 900] {
            let row =
                |seed: usize| (0..length).map(|i| ((i * i + seed) % 17) as f64 - 8.0).collect::<Vec<_>>();
            let rows = [row(1), row(5)];
            let mut padded = Vec::new();
            for row in &rows {
                padded.extend(
                    row.iter().copied().chain(std::iter::repeat(0.0)).take(get_padded_length(length)),
                );
            }
            let mut products = LaggedProducts::new(length);
            for lag in 0..length {
                let plain: f64 =
                    rows.iter().flat_map(|row| row.iter().zip(&row[lag..])).map(|(a, b)| a * b).sum();
                assert!((products.at(lag, &padded) - plain).abs() < 1e-8, "lag {lag} of {length}");
            }
        }
    }
}

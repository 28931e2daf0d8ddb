//! Chains split in halves, and the two figures read from them: R-hat and the effective sample size.

use std::ops::Range;

use windrow_dist::vector::sum_by;

use super::autocovariance::{self, LaggedProducts};

/// A reusable buffer for one series, such as a parameter's ranks, with each half chain as a row.
///
/// Zeros follow each row, so that one pass over the buffer sums the lagged products of all rows.
pub(super) struct SplitChains {
    slots: Vec<f64>,
    iterations: usize,
    length: usize,
    stride: usize,
    products: LaggedProducts,
}

/// The variance within half chains and the variance of their means.
#[derive(Clone, Copy)]
pub(super) struct Variances {
    within: f64,
    of_means: f64,
    length: f64,
}

impl Variances {
    /// The estimate of the posterior variance that is too large until the chains have mixed.
    fn pooled(self) -> f64 {
        self.within * (self.length - 1.0) / self.length + self.of_means
    }

    /// Infinite if rows differ but none varies, and NaN for a constant series.
    pub fn rhat(self) -> f64 {
        // Centring a constant row leaves rounding error, some 1e-30 of its square.
        let within = if self.within < 1e-20 * self.of_means { 0.0 } else { self.within };
        (self.pooled() / within).sqrt()
    }
}

impl SplitChains {
    pub fn new(chains: usize, iterations: usize) -> Self {
        let length = iterations / 2;
        let stride = autocovariance::get_padded_length(length);
        let products = LaggedProducts::new(length);
        Self { slots: vec![0.0; 2 * chains * stride], iterations, length, stride, products }
    }

    pub fn chains(&self) -> usize {
        self.slots.len() / self.stride / 2
    }

    /// The slots that each half chain occupies.
    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.slots.len()).step_by(self.stride).map(|start| start..start + self.length)
    }

    /// The whole buffer. Only the slots in [`rows`](Self::rows) may be written.
    pub fn slots(&mut self) -> &mut [f64] {
        &mut self.slots
    }

    /// The draws that splitting leaves out: the middle one of each chain of odd length.
    pub fn iterate_middle_draws(&self, column: &[f64]) -> impl Iterator<Item = f64> {
        column
            .chunks_exact(self.iterations)
            .flat_map(|chain| &chain[self.length..self.iterations - self.length])
            .copied()
    }

    /// Stores a function of each draw.
    pub fn fill(&mut self, column: &[f64], series: impl Fn(f64) -> f64) {
        let halves = column
            .chunks_exact(self.iterations)
            .flat_map(|chain| [&chain[..self.length], &chain[self.iterations - self.length..]]);
        for (row, half) in self.slots.chunks_exact_mut(self.stride).zip(halves) {
            row.iter_mut().zip(half).for_each(|(slot, &draw)| *slot = series(draw));
        }
    }

    /// Subtracts from each row its mean.
    pub fn centre(&mut self) -> Variances {
        let length = self.length as f64;
        let mut squares = 0.0;
        let centre_row = |row: &mut [f64]| {
            let row = &mut row[..self.length];
            let mean = sum_by(row, |value| value) / length;
            row.iter_mut().for_each(|value| *value -= mean);
            squares += sum_by(row, |value| value * value);
            mean
        };
        let means: Vec<f64> = self.slots.chunks_exact_mut(self.stride).map(centre_row).collect();
        let rows = means.len() as f64;
        let overall = sum_by(&means, |mean| mean) / rows;
        let of_means = sum_by(&means, |mean| (mean - overall).powi(2)) / (rows - 1.0);
        Variances { within: squares / (rows * (length - 1.0)), of_means, length }
    }

    /// The effective sample size of a function of the draws.
    pub fn compute_series_ess(&mut self, column: &[f64], series: impl Fn(f64) -> f64) -> f64 {
        self.fill(column, series);
        let variances = self.centre();
        self.compute_ess(variances)
    }

    /// The effective sample size of the centred series, by Geyer's (1992) initial monotone sequence: pairs of
    /// autocorrelations are summed while they are positive, each held to at most the pair before.
    pub fn compute_ess(&mut self, variances: Variances) -> f64 {
        let size = (2 * self.chains() * self.length) as f64;
        let pooled = variances.pooled();
        if pooled == 0.0 {
            return size;
        }
        self.products.clear();
        let mut correlation =
            |lag| 1.0 - (variances.within - self.products.at(lag, &self.slots) / size) / pooled;

        let (mut even, mut pair) = (1.0, 1.0 + correlation(1));
        let (mut total, mut ceiling) = (0.0, f64::INFINITY);
        let mut lag = 2;
        while lag + 2 < self.length && pair > 0.0 {
            ceiling = ceiling.min(pair);
            total += ceiling;
            even = correlation(lag);
            pair = even + correlation(lag + 1);
            lag += 2;
        }
        // Ending on an even lag steadies the estimate for antithetic chains, and the floor bounds it.
        let last = if pair >= 0.0 { even } else { even.max(0.0) };
        size / (2.0 * total + last - 1.0).max(size.log10().recip())
    }
}

//! Counts observations in bins with round edges.

use super::draw::round_step;
use super::figure::{compute_extent, is_drawable};

/// Integers get a bin each up to this many, and no histogram has many more.
const MAX_BINS: f64 = 70.0;
const MIN_BINS: f64 = 8.0;

/// The observations from `lower` up to `upper`. The bin of the integer 3 is `2.5` to `3.5`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bin {
    /// The left edge.
    pub lower: f64,
    /// The right edge.
    pub upper: f64,
    /// The number of observations.
    pub count: f64,
}

/// Observations counted in bins.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Histogram {
    /// From left to right.
    pub bins: Vec<Bin>,
}

impl Histogram {
    /// Bins `(value, frequency)` pairs, which may repeat and come in any order.
    ///
    /// Values recorded to a fixed step (integers, tenths) get bins that each span the same number of steps,
    /// since otherwise the bars show an aliasing pattern that is not in the data.
    pub fn from_frequencies(observations: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let is_usable = |&(value, frequency): &(f64, f64)| {
            is_drawable(value) && is_drawable(frequency) && frequency > 0.0
        };
        let observations: Vec<(f64, f64)> = observations.into_iter().filter(is_usable).collect();
        let Some((min_value, max_value)) = compute_extent(observations.iter().map(|pair| pair.0)) else {
            return Self::default();
        };
        let total: f64 = observations.iter().map(|pair| pair.1).sum();
        // Finer than the standard rules, which suit one group and blur several.
        let target_bin_count = (3.5 * total.cbrt()).clamp(MIN_BINS, MAX_BINS);
        let min_width = (min_value.abs().max(max_value.abs()) * 1e-14).max(1e-290);
        let round_width = round_step(((max_value - min_value) / target_bin_count / 1.4).max(min_width));
        let (width, shift) = match find_recording_step(&observations, round_width) {
            Some(1.0) if max_value - min_value < MAX_BINS && min_width < 1.0 => (1.0, 0.5),
            Some(step) => (round_width.max(step), step / 2.0),
            None => (round_width, 0.0),
        };
        let start = ((min_value + shift) / width).floor() * width - shift;
        let index = |value: f64| ((value - start) / width) as usize;
        let edge = |index: usize| start + index as f64 * width;
        let mut bins: Vec<Bin> = (0..=index(max_value))
            .map(|index| Bin { lower: edge(index), upper: edge(index + 1), count: 0.0 })
            .collect();
        for (value, frequency) in observations {
            bins[index(value)].count += frequency;
        }
        Self { bins }
    }

    pub(super) fn total(&self) -> f64 {
        self.bins.iter().map(|bin| bin.count).sum()
    }

    /// The median width of a bin.
    pub(super) fn width(&self) -> f64 {
        let mut widths: Vec<f64> = self.bins.iter().map(|bin| bin.upper - bin.lower).collect();
        widths.sort_by(f64::total_cmp);
        widths.get(widths.len() / 2).copied().unwrap_or(1.0)
    }
}

impl Bin {
    pub(super) fn middle(&self) -> f64 {
        self.lower.midpoint(self.upper)
    }
}

/// The coarsest power of ten, from one down to a hundredth of `width`, that all values are multiples of.
fn find_recording_step(observations: &[(f64, f64)], width: f64) -> Option<f64> {
    let steps = (0..=9).map(|decimals| 10f64.powi(-decimals));
    steps.take_while(|&step| step == 1.0 || step >= width / 100.0).find(|step| {
        observations.iter().all(|&(value, _)| {
            let steps = value / step;
            (steps - steps.round()).abs() <= 1e-12 * steps.abs()
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_integers_get_one_bin_each() {
        let bins = Histogram::from_frequencies([(3.0, 2.0), (0.0, 5.0), (3.0, 1.0)]).bins;
        assert_eq!(
            bins.iter().map(|bin| (bin.middle(), bin.count)).collect::<Vec<_>>(),
            [(0.0, 5.0), (1.0, 0.0), (2.0, 0.0), (3.0, 3.0)]
        );
    }

    #[test]
    fn uniform_rounded_values_give_equal_counts() {
        for divisor in [1.0, 10.0, 1000.0] {
            let bins =
                Histogram::from_frequencies((100..400).map(|step| (f64::from(step) / divisor, 1.0))).bins;
            assert!(bins.len() >= 10 && bins.iter().all(|bin| bin.count == bins[0].count), "{bins:?}");
        }
    }

    #[test]
    fn no_observation_is_lost_at_any_scale() {
        for (offset, scale) in
            [(0.0, 1e-200), (1e15, 1.0), (1e18, 1e3), (-5e299, 1e296), (7.25, 0.0), (0.0, 0.0)]
        {
            let histogram = Histogram::from_frequencies(
                (0..1000).map(|step| (offset + scale * f64::from(step).sqrt(), 1.0)),
            );
            assert_eq!(histogram.total(), 1000.0);
            assert!(histogram.bins.len() <= 100, "{} bins", histogram.bins.len());
        }
    }
}

//! Counts the occurrences of each distinct value in a sample.

mod histogram;
mod sort;

use rayon::prelude::*;

use crate::error::Error;
use crate::numeric::{Extent, is_exact_integer, round_to_index, round_to_integer};
use histogram::{MIN_PARALLEL_LENGTH, build_histogram, get_chunk_length};

/// The distinct values of a sample, in increasing order, with their counts.
pub struct ValueCounts<T> {
    values: Vec<T>,
    /// `None` when every count is 1, as it is for most continuous data.
    counts: Option<Vec<u64>>,
    total: usize,
}

impl<T> ValueCounts<T> {
    pub(crate) fn into_counts(self) -> (Vec<T>, Vec<u64>) {
        (self.values, self.counts.unwrap_or_else(|| vec![1; self.total]))
    }

    pub(crate) fn into_frequencies(self) -> (Vec<T>, Vec<f64>) {
        let total = self.total as f64;
        let frequencies = match self.counts {
            Some(counts) => to_frequencies(counts, total),
            None => generate(self.total, |_| total.recip()),
        };
        (self.values, frequencies)
    }

    /// Each cumulative frequency is a ratio of integers, so it is correctly rounded.
    pub(crate) fn into_cumulative_frequencies(self) -> (Vec<T>, Vec<f64>) {
        let total = self.total as f64;
        let Some(mut counts) = self.counts else {
            return (self.values, generate(self.total, |i| (i as i64 + 1) as f64 / total));
        };
        (1..counts.len()).for_each(|i| counts[i] += counts[i - 1]);
        (self.values, to_frequencies(counts, total))
    }
}

fn to_frequencies(counts: Vec<u64>, total: f64) -> Vec<f64> {
    counts.into_iter().map(|count| count as f64 / total).collect()
}

fn generate(length: usize, value_at: impl Fn(usize) -> f64 + Sync + Send) -> Vec<f64> {
    if length < MIN_PARALLEL_LENGTH {
        (0..length).map(value_at).collect()
    } else {
        (0..length).into_par_iter().map(value_at).collect()
    }
}

fn count_sorted<T: PartialEq>(mut values: Vec<T>, has_ties: bool) -> ValueCounts<T> {
    let total = values.len();
    if !has_ties {
        return ValueCounts { values, counts: None, total };
    }
    let counts = values.chunk_by(T::eq).map(|run| run.len() as u64).collect();
    values.dedup();
    values.shrink_to_fit();
    ValueCounts { values, counts: Some(counts), total }
}

/// `samples` must be totally ordered.
pub(crate) fn count_by_sorting<T: Clone + PartialOrd>(samples: &[T]) -> ValueCounts<T> {
    let mut sorted = samples.to_vec();
    sorted.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    count_sorted(sorted, true)
}

/// Whether `length` integers that span `range` are faster to count in a table than to sort.
pub(crate) fn is_dense(range: f64, length: usize) -> bool {
    range < (2 * length + 64).min(1 << 20) as f64
}

/// Counts in a table; `value` is the inverse of `slot`.
pub(crate) fn count_by_slot<T: Sync>(
    samples: &[T],
    slot_count: usize,
    slot: impl Fn(&T) -> usize + Sync + Copy,
    value: impl Fn(usize) -> T,
) -> ValueCounts<T> {
    let counts = if samples.len() < MIN_PARALLEL_LENGTH {
        build_histogram(samples, slot_count, slot)
    } else {
        let histograms = samples
            .par_chunks(get_chunk_length(samples.len()))
            .map(|chunk| build_histogram(chunk, slot_count, slot));
        histograms.reduce_with(|a, b| a.into_iter().zip(b).map(|(a, b)| a + b).collect()).unwrap_or_default()
    };
    let values = (0..slot_count).filter(|&slot| counts[slot] > 0).map(value).collect();
    ValueCounts {
        values,
        counts: Some(counts.into_iter().filter(|&count| count > 0).collect()),
        total: samples.len(),
    }
}

pub(crate) fn count_floats(samples: &[f64]) -> Result<ValueCounts<f64>, Error> {
    if let Some(frequencies) = count_small_integers(samples) {
        return Ok(frequencies);
    }
    let extent = compute_extent(samples)?;
    let Extent { min, max, is_integral } = extent;
    if is_integral && is_dense(max - min, samples.len()) && is_exact_integer(min) && is_exact_integer(max) {
        let slot = move |x: &f64| round_to_index(x - min);
        return Ok(count_by_slot(samples, slot(&max) + 1, slot, |slot| min + slot as f64));
    }
    let (sorted, has_ties) = sort::sort_floats(samples, extent);
    Ok(count_sorted(sorted, has_ties))
}

/// Counts a long sample in one pass over memory if all of its values are small integers.
fn count_small_integers(samples: &[f64]) -> Option<ValueCounts<f64>> {
    const LIMIT: f64 = 32_768.0;
    // Any other value maps to the slot of `LIMIT`.
    let slot = |&x: &f64| {
        round_to_index(LIMIT + if round_to_integer(x) == x && x.abs() < LIMIT { x } else { LIMIT })
    };
    let overflow_slot = slot(&LIMIT);
    if samples.len() < MIN_PARALLEL_LENGTH || samples[..256].iter().any(|x| slot(x) == overflow_slot) {
        return None;
    }
    Some(count_by_slot(samples, overflow_slot + 1, slot, |slot| slot as f64 - LIMIT))
        .filter(|frequencies| frequencies.values.last() < Some(&LIMIT))
}

fn compute_extent(samples: &[f64]) -> Result<Extent, Error> {
    if samples.len() < MIN_PARALLEL_LENGTH {
        return Extent::from_values(samples);
    }
    let (left, right) = samples.split_at(samples.len() / 2);
    match rayon::join(|| compute_extent(left), || compute_extent(right)) {
        (Ok(a), Ok(b)) => Ok(Extent {
            min: a.min.min(b.min),
            max: a.max.max(b.max),
            is_integral: a.is_integral && b.is_integral,
        }),
        (Ok(_), Err(Error::NotFinite { index, value })) => {
            Err(Error::NotFinite { index: left.len() + index, value })
        }
        (Err(error), _) | (_, Err(error)) => Err(error),
    }
}

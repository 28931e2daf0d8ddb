//! Frequency tables.

use crate::error::{Error, check_lengths};
use crate::outcome::{Outcome, check_values, compare_outcomes, search_sorted};
use crate::pmf::Pmf;

/// The count of each value: distinct finite values in increasing order, with a positive total count.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct FreqTab<T = f64> {
    values: Vec<T>,
    counts: Vec<u64>,
}

impl<T: Outcome> FreqTab<T> {
    /// Counts the distinct values of `samples`.
    pub fn from_samples(samples: &[T]) -> Result<Self, Error> {
        let (values, counts) = T::count_values(samples)?.into_counts();
        Ok(Self { values, counts })
    }

    /// A table from values in any order. The counts of a repeated value are summed.
    pub fn from_counts(values: impl AsRef<[T]>, counts: impl AsRef<[u64]>) -> Result<Self, Error> {
        let (values, counts) = (values.as_ref(), counts.as_ref());
        check_lengths(values.len(), counts.len())?;
        check_values(values)?;
        let total = counts.iter().try_fold(0_u64, |total, &count| total.checked_add(count));
        if total.ok_or(Error::CountOverflow)? == 0 {
            return Err(Error::ZeroMass);
        }
        let mut rows: Vec<_> = values.iter().zip(counts).collect();
        rows.sort_by(|a, b| compare_outcomes(a.0, b.0));
        let merged = rows
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| (run[0].0.clone(), run.iter().map(|row| row.1).sum::<u64>()));
        let (values, counts) = merged.unzip();
        Ok(Self { values, counts })
    }

    /// The table of both samples together.
    pub fn merge(&self, other: &Self) -> Result<Self, Error> {
        Self::from_counts([self.values(), other.values()].concat(), [self.counts(), other.counts()].concat())
    }

    /// The values, in increasing order.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The count of each of the [`values`](Self::values).
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// Each value with its count.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&T, u64)> + ExactSizeIterator {
        self.values.iter().zip(self.counts.iter().copied())
    }

    /// The count of `value`.
    pub fn count(&self, value: &T) -> u64 {
        search_sorted(&self.values, value).map_or(0, |index| self.counts[index])
    }

    /// The size of the sample.
    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The relative frequencies.
    pub fn to_pmf(&self) -> Pmf<T> {
        let total = self.total() as f64;
        Pmf {
            values: self.values.clone(),
            masses: self.counts.iter().map(|&count| count as f64 / total).collect(),
        }
    }
}

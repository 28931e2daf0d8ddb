//! The data of a mixture, reduced to its distinct rows.

use rayon::prelude::*;

use crate::mixture::error::{EntryErrorKind, MixtureError};
use crate::mixture::limits;
use crate::mixture::size::Size;

/// Whole numbers are exact in an `f64` up to here.
const MAX_COUNT: f64 = 9e15;
/// Squares and ratios of numbers within this size and its reciprocal stay finite.
pub const MAX_MAGNITUDE: f64 = 1e100;
/// Counts below this are tallied in an array, without sorting.
const TALLY_LENGTH: usize = 1024;
/// The values that one task tallies.
const TALLY_CHUNK: usize = 1 << 16;

/// What is known about a row's true value, given its [`value`](Observation::value).
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Censoring {
    /// It is the value, up to rounding.
    #[default]
    None,
    /// It is less than the value, as under a detection limit.
    Below,
    /// It is at most the value.
    AtMost,
    /// It is at least the value, as for a censored lifetime.
    AtLeast,
    /// It is greater than the value.
    Above,
    /// It is in the class from the value to this upper bound.
    UpTo(f64),
}

/// One row of data, or several equal ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Observation {
    /// What was counted or measured, or a bound on it.
    pub value: f64,
    /// Whether `value` is a bound.
    pub censoring: Censoring,
    /// How many rows are like this one; a weight need not be whole.
    pub frequency: f64,
    /// The exposure or the number of trials, as [`Size`] says; otherwise ignored.
    pub size: f64,
}

impl Observation {
    /// One row with this value.
    pub fn new(value: f64) -> Self {
        Self { value, censoring: Censoring::None, frequency: 1.0, size: 1.0 }
    }

    /// The same, seen `frequency` times.
    pub fn times(self, frequency: u64) -> Self {
        Self { frequency: frequency as f64, ..self }
    }

    /// The same, out of this exposure or number of trials.
    pub fn out_of(self, size: f64) -> Self {
        Self { size, ..self }
    }

    /// The same, with the value as a bound.
    pub fn censored(self, censoring: Censoring) -> Self {
        Self { censoring, ..self }
    }

    /// The bounds as recorded; both are the value if it is not censored.
    pub fn bounds(&self) -> (f64, f64) {
        match self.censoring {
            Censoring::None => (self.value, self.value),
            Censoring::Below | Censoring::AtMost => (f64::NEG_INFINITY, self.value),
            Censoring::AtLeast | Censoring::Above => (self.value, f64::INFINITY),
            Censoring::UpTo(upper) => (self.value, upper),
        }
    }

    /// The upper bound of a class, and otherwise the value.
    pub(crate) fn get_last_number(&self) -> f64 {
        if let Censoring::UpTo(upper) = self.censoring { upper } else { self.value }
    }

    /// Why no family could take this row.
    pub(crate) fn find_error(&self, size_kind: Size) -> Option<EntryErrorKind> {
        let Self { value, size, frequency, .. } = *self;
        let upper = self.get_last_number();
        if let Some(value) =
            [value, upper].into_iter().find(|number| number.is_nan() || number.abs() > MAX_MAGNITUDE)
        {
            return Some(EntryErrorKind::OutOfRange { value });
        }
        match size_kind {
            _ if !(frequency >= 0.0 && frequency.is_finite()) => {
                Some(EntryErrorKind::Frequency { frequency })
            }
            _ if upper <= value && matches!(self.censoring, Censoring::UpTo(_)) => {
                Some(EntryErrorKind::ReversedBounds { lower: value, upper })
            }
            Size::None => None,
            _ if !is_count(value) => Some(EntryErrorKind::SizedNonCount { value }),
            Size::Exposure if !(1.0 / MAX_MAGNITUDE..=MAX_MAGNITUDE).contains(&size) => {
                Some(EntryErrorKind::Exposure { exposure: size })
            }
            Size::Trials if !is_count(size) || size == 0.0 => Some(EntryErrorKind::Trials { trials: size }),
            Size::Trials if value > size => Some(EntryErrorKind::MoreThanTrials { value, trials: size }),
            Size::Exposure | Size::Trials => None,
        }
    }
}

pub fn is_count(value: f64) -> bool {
    (0.0..=MAX_COUNT).contains(&value) && value == (value as u64) as f64
}

/// Checked data, sorted and with equal rows merged, so that rows and frequency tables in any order
/// give the same fit.
#[derive(Clone, Debug, PartialEq)]
pub struct Observations {
    distinct: Vec<Observation>,
    /// For each distinct row, the index of the first entry that had it.
    entry_indices: Vec<usize>,
    size: Size,
    row_count: f64,
}

impl Observations {
    /// The maximum number of rows, counting each entry as often as its frequency says.
    pub const MAX_ROWS: u64 = limits::MAX_ROWS;
    /// The minimum number of rows.
    pub const MIN_ROWS: u64 = limits::MIN_ROWS;

    /// Checks and merges the entries. An error about one of them holds its index among `entries`.
    pub fn new(entries: impl IntoIterator<Item = Observation>, size: Size) -> Result<Self, MixtureError> {
        Self::from_indexed(entries.into_iter().enumerate().collect(), size)
    }

    fn from_indexed(mut entries: Vec<(usize, Observation)>, size: Size) -> Result<Self, MixtureError> {
        entries.retain(|(_, entry)| entry.frequency != 0.0);
        for (index, entry) in &mut entries {
            if let Some(kind) = entry.find_error(size) {
                return Err(MixtureError::Entry { index: *index, kind });
            }
            // Adding zero turns −0 into 0.
            (entry.value, entry.size) =
                (entry.value + 0.0, if size == Size::None { 1.0 } else { entry.size });
        }
        // Fractional frequencies are sorted too, so that the order of their sum is fixed.
        let get_key = |entry: &Observation| (entry.size, entry.censoring, entry.frequency);
        entries.par_sort_unstable_by(|(_, a), (_, b)| {
            a.value
                .total_cmp(&b.value)
                .then_with(|| get_key(a).partial_cmp(&get_key(b)).unwrap_or(std::cmp::Ordering::Equal))
        });
        entries.dedup_by(|(later_index, later), (index, kept)| {
            let is_equal = later.times(1) == kept.times(1);
            if is_equal {
                (*index, kept.frequency) = (*later_index.min(index), kept.frequency + later.frequency);
            }
            is_equal
        });
        let (entry_indices, distinct): (Vec<usize>, Vec<Observation>) = entries.into_iter().unzip();
        let row_count = distinct.iter().fold(0.0, |sum, row| sum + row.frequency);
        if !(Self::MIN_ROWS as f64..=Self::MAX_ROWS as f64).contains(&row_count) {
            return Err(MixtureError::Rows { rows: row_count });
        }
        Ok(Self { distinct, entry_indices, size, row_count })
    }

    /// One row for each value.
    pub fn from_values(values: &[f64]) -> Result<Self, MixtureError> {
        let chunks = values.par_chunks(TALLY_CHUNK).enumerate();
        let tallies: Vec<_> = chunks.map(|(index, chunk)| tally_values(chunk, index * TALLY_CHUNK)).collect();
        Self::from_indexed(tallies.concat(), Size::None)
    }

    /// Pairs of a value and how often it was seen.
    pub fn from_table(table: impl IntoIterator<Item = (f64, u64)>) -> Result<Self, MixtureError> {
        Self::new(table.into_iter().map(|(value, times)| Observation::new(value).times(times)), Size::None)
    }

    /// The distinct rows, in rising order of value and then size.
    pub fn distinct(&self) -> &[Observation] {
        &self.distinct
    }

    /// The number of rows: the sum of the frequencies.
    pub fn rows(&self) -> f64 {
        self.row_count
    }

    /// What the rows' sizes mean.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The least and the greatest value or finite bound.
    pub fn range(&self) -> (f64, f64) {
        let max = self.distinct.iter().map(Observation::get_last_number).fold(f64::MIN, f64::max);
        (self.distinct[0].value, max)
    }

    /// The median exposure or number of trials, which is 1 for data that have neither.
    pub fn compute_median_size(&self) -> f64 {
        if self.size == Size::None {
            return 1.0;
        }
        find_weighted_median(self.distinct.iter().map(|row| (row.size, row.frequency)).collect())
            .unwrap_or(1.0)
    }

    /// Fails with the earliest entry in which `find_error` finds one.
    pub(crate) fn check_entries(
        &self,
        find_error: impl Fn(&Observation) -> Option<EntryErrorKind>,
    ) -> Result<(), MixtureError> {
        let rows = self.entry_indices.iter().zip(&self.distinct);
        let first =
            rows.filter_map(|(&index, row)| Some((index, find_error(row)?))).min_by_key(|kind| kind.0);
        first.map_or(Ok(()), |(index, kind)| Err(MixtureError::Entry { index, kind }))
    }
}

/// The median of pairs of a value and its weight.
pub fn find_weighted_median(mut pairs: Vec<(f64, f64)>) -> Option<f64> {
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut remaining = 0.5 * pairs.iter().map(|pair| pair.1).sum::<f64>();
    let median = pairs.into_iter().find(|pair| {
        remaining -= pair.1;
        remaining <= 0.0
    });
    median.map(|pair| pair.0)
}

/// The values as entries indexed from `first_index`, with equal small counts merged.
fn tally_values(values: &[f64], first_index: usize) -> Vec<(usize, Observation)> {
    let (mut entries, mut frequencies) = (Vec::new(), [0u32; TALLY_LENGTH]);
    for (index, &value) in (first_index..).zip(values) {
        let count = value as i32;
        if let Some(frequency) = frequencies.get_mut(count as usize).filter(|_| f64::from(count) == value) {
            *frequency += 1;
            if *frequency > 1 {
                continue;
            }
        }
        entries.push((index, Observation::new(value)));
    }
    for (_, entry) in entries.iter_mut().filter(|(_, entry)| is_count(entry.value)) {
        entry.frequency = frequencies.get(entry.value as usize).map_or(1.0, |&frequency| frequency.into());
    }
    entries
}

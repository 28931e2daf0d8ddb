//! Mixture data, as a tally of distinct observations.

pub(crate) mod columns;
pub(crate) mod entry;
pub(crate) mod scan;

use foldhash::HashMap;

use self::columns::{check_for_frequencies, open_table};
use self::entry::{Bound, Columns, Entry};
use crate::decode::row::Row;
use crate::decode::source::Source;
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::options::ReadOptions;
use crate::table::RowVisitor;
use crate::table::layout::Layout;
use crate::table::parse::ParseContext;
use crate::warning::Warning;

/// Whole values below this are tallied in an array, without hashing.
const ARRAY_LENGTH: usize = 1024;

/// The distinct observations of a file and how often each occurs.
///
/// Entries are in rising order of value, then exposure, then trials, then bound, so a list of rows and its frequency
/// table give the same tally. All vectors have one element for each entry, and there is at least one.
#[derive(Debug, Clone)]
pub struct Tally {
    /// Finite values, or bounds on them.
    pub values: Vec<f64>,
    /// What each of those numbers says about the true value.
    pub bounds: Vec<Bound>,
    /// How often each entry occurs, or its total weight: more than 0.
    pub frequencies: Vec<f64>,
    /// Positive exposures, if the file has them.
    pub exposures: Option<Vec<f64>>,
    /// Numbers of trials, if the file has them.
    pub trials: Option<Vec<u64>>,
    /// The first line of each entry.
    pub lines: Vec<u64>,
    /// Which column was used as what.
    pub layout: Layout,
    /// What the user should know.
    pub warnings: Vec<Warning>,
    pub(crate) columns: Columns,
}

impl Tally {
    /// The entry with this index. Like indexing, it panics if there is none.
    pub fn get_entry(&self, index: usize) -> Entry {
        Entry {
            value: self.values[index],
            exposure: self.exposures.as_ref().map_or(0.0, |exposures| exposures[index]),
            trials: self.trials.as_ref().map_or(0.0, |trials| trials[index] as f64),
            bound: self.bounds[index],
        }
    }
}

/// Reads mixture data in memory that grows with the distinct observations and not with the rows.
pub fn read_tally(source: &Source, options: &ReadOptions) -> Result<Tally, Error> {
    let (mut table, columns, mut warnings) = open_table(source, options)?;
    let (counter, context) = table.read(|| Counter::new(columns))?;
    // Survey weights say how many units a row stands for, not how often it was observed.
    let is_scaled = columns.has_weights && counter.has_fractions;
    let scale = if is_scaled { (counter.row_count / counter.total).min(1.0) } else { 1.0 };
    let entries = counter.into_sorted();
    let (layout, row_warnings) = table.finish(context, entries.len(), "values")?;
    warnings.extend(row_warnings);
    let collect = |get: fn(&Entry) -> f64| entries.iter().map(|(entry, _)| get(entry)).collect::<Vec<f64>>();
    if entries.iter().all(|(_, occurrences)| occurrences.frequency == 1.0) {
        check_for_frequencies(&table, options, || collect(|entry| entry.value))?;
    }
    Ok(Tally {
        values: collect(|entry| entry.value),
        bounds: entries.iter().map(|(entry, _)| entry.bound).collect(),
        frequencies: entries.iter().map(|(_, occurrences)| scale * occurrences.frequency).collect(),
        exposures: columns.exposure.map(|_| collect(|entry| entry.exposure)),
        trials: columns.trials.map(|_| entries.iter().map(|(entry, _)| entry.trials as u64).collect()),
        lines: entries.iter().map(|(_, occurrences)| occurrences.line).collect(),
        layout,
        warnings,
        columns,
    })
}

#[derive(Clone, Copy, Default)]
struct Occurrences {
    frequency: f64,
    line: u64,
}

struct Counter {
    columns: Columns,
    small_counts: Vec<Occurrences>,
    other_entries: HashMap<Entry, Occurrences>,
    total: f64,
    row_count: f64,
    has_fractions: bool,
}

impl Counter {
    fn new(columns: Columns) -> Self {
        let has_no_sizes = columns.exposure.is_none() && columns.trials.is_none();
        let small_counts = vec![Occurrences::default(); if has_no_sizes { ARRAY_LENGTH } else { 0 }];
        Self {
            columns,
            small_counts,
            other_entries: HashMap::default(),
            total: 0.0,
            row_count: 0.0,
            has_fractions: false,
        }
    }

    #[inline]
    fn get_occurrences(&mut self, entry: Entry) -> &mut Occurrences {
        let index = entry.value as u32;
        match self.small_counts.get_mut(index as usize) {
            Some(occurrences) if f64::from(index) == entry.value && entry.bound == Bound::Exact => {
                occurrences
            }
            _ => self.other_entries.entry(entry).or_default(),
        }
    }

    fn into_sorted(self) -> Vec<(Entry, Occurrences)> {
        let small_counts = (0..)
            .zip(self.small_counts)
            .map(|(value, occurrences)| (Entry { value: f64::from(value), ..Entry::default() }, occurrences));
        let mut entries: Vec<_> = small_counts
            .chain(self.other_entries)
            .filter(|(_, occurrences)| occurrences.frequency > 0.0)
            .collect();
        entries.sort_unstable_by(|(a, _), (b, _)| a.compare(b));
        entries
    }
}

impl RowVisitor for Counter {
    const REPORTS_EMPTY_LINES: bool = true;

    #[inline]
    fn visit_row(&mut self, row: Row, context: &mut ParseContext) {
        let Some((entry, frequency)) =
            self.columns.read_entry(row, context).filter(|(_, frequency)| *frequency > 0.0)
        else {
            return;
        };
        let occurrences = self.get_occurrences(entry);
        if occurrences.frequency == 0.0 {
            occurrences.line = row.line;
        }
        occurrences.frequency += frequency;
        self.total += frequency;
        if self.columns.has_weights {
            (self.row_count, self.has_fractions) =
                (self.row_count + 1.0, self.has_fractions || frequency.fract() != 0.0);
        }
        if self.other_entries.len() > limits::MAX_DISTINCT_VALUES {
            let (what, remedy) = ("distinct values", "round them to fewer digits");
            context.record_error(
                row.line,
                ErrorKind::Limit { what, limit: limits::MAX_DISTINCT_VALUES, remedy },
            );
        } else if self.total > limits::MAX_MAGNITUDE {
            let (what, remedy) = ("observations", "check the frequencies");
            context.record_error(
                row.line,
                ErrorKind::Limit { what, limit: limits::MAX_MAGNITUDE as usize, remedy },
            );
        }
    }
}

//! One row of mixture data: its value or bounds, its sizes and its frequency.

use std::cmp::Ordering;

use crate::decode::row::{Cell, Row};
use crate::numeral::is_spreadsheet_error;
use crate::table::parse::{ParseContext, ValueRange};
use crate::warning::Finding;

/// What a row says about its true value, given the number in it.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Bound {
    /// It is that number.
    #[default]
    Exact,
    /// It is less, as in `<0.5`.
    Below,
    /// It is at most that, as in `<=0.5` or a class with no lower bound.
    AtMost,
    /// It is at least that, as in `>=100`, a censored row or a class with no upper bound.
    AtLeast,
    /// It is greater, as in `>100`.
    Above,
    /// It is in the class from that number to this one.
    UpTo(f64),
}

const SIGNS: [(&str, Bound); 6] = [
    ("<=", Bound::AtMost),
    ("≤", Bound::AtMost),
    ("<", Bound::Below),
    (">=", Bound::AtLeast),
    ("≥", Bound::AtLeast),
    (">", Bound::Above),
];

/// One row of mixture data, without its frequency.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Entry {
    /// A finite value, or a bound on it.
    pub value: f64,
    /// 0 if the file has no exposures.
    pub exposure: f64,
    /// 0 if the file has no trials.
    pub trials: f64,
    /// What `value` says about the true value.
    pub bound: Bound,
}

impl Entry {
    /// No field is NaN, so the order is total.
    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }
}

impl Eq for Entry {}

impl std::hash::Hash for Entry {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        let upper = if let Bound::UpTo(upper) = self.bound { upper } else { 0.0 };
        [self.value, self.exposure, self.trials, upper]
            .into_iter()
            .for_each(|number| state.write_u64(number.to_bits()));
    }
}

/// Where the values are.
#[derive(Debug, Clone, Copy)]
pub(crate) enum ValueColumns {
    Single(usize),
    Classes { lower: usize, upper: usize },
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Columns {
    pub values: ValueColumns,
    pub censored: Option<usize>,
    pub frequency: Option<usize>,
    /// Whether that column's header calls its numbers weights.
    pub has_weights: bool,
    pub exposure: Option<usize>,
    pub trials: Option<usize>,
}

/// The sign that a cell starts with, and the rest of it.
#[inline]
pub(crate) fn split_sign(cell: Cell<'_>) -> Option<(Bound, &str)> {
    let Cell::Text(text) = cell else { return None };
    if text.as_bytes().first().is_none_or(|first| *first < b'<') {
        return None;
    }
    SIGNS.iter().find_map(|(sign, bound)| Some((*bound, text.strip_prefix(sign)?.trim_start())))
}

impl Columns {
    /// Whether the cells of `column` are read as numbers.
    pub fn is_numeric(&self, column: usize) -> bool {
        let is_value = matches!(self.values, ValueColumns::Single(value) if value == column);
        is_value || [self.frequency, self.exposure, self.trials].contains(&Some(column))
    }

    /// A row's entry and its frequency, unless it was not recorded or is invalid.
    #[inline]
    pub fn read_entry(&self, row: Row, context: &mut ParseContext) -> Option<(Entry, f64)> {
        let value = match self.values {
            ValueColumns::Single(column) => read_value(row, column, context),
            ValueColumns::Classes { lower, upper } => read_class(row, lower, upper, context),
        };
        let is_censored = self.censored.map_or(Some(false), |column| read_flag(row, column, context));
        let frequency = self
            .frequency
            .map_or(Some(1.0), |column| context.read_count(row, column, ValueRange::NonNegative));
        let exposure = self
            .exposure
            .map_or(Some(0.0), |column| context.read_number_in_range(row, column, ValueRange::Positive));
        let trials =
            self.trials.map_or(Some(0.0), |column| context.read_count(row, column, ValueRange::Integer));
        let (Some((value, bound)), Some(is_censored), Some(frequency), Some(exposure), Some(trials)) =
            (value, is_censored, frequency, exposure, trials)
        else {
            context.record_finding(
                if value.is_some() { Finding::Incomplete } else { Finding::NotRecorded },
                row.line,
            );
            return None;
        };
        // A sign or a class says more than the flag does.
        let bound = if is_censored && bound == Bound::Exact { Bound::AtLeast } else { bound };
        // Adding zero turns −0 into 0.
        Some((Entry { value: value + 0.0, exposure, trials, bound }, frequency))
    }
}

#[inline]
fn read_value(row: Row, column: usize, context: &mut ParseContext) -> Option<(f64, Bound)> {
    let Some((bound, number)) = split_sign(row.cell(column)) else {
        return Some((context.read_number(row, column)?, Bound::Exact));
    };
    let value = context.parse_number(Cell::Text(number), row, column);
    if value.is_none() && !context.has_error_at(row.line) {
        context.record_range_error(row, column, "a number after the sign, such as <0.5");
    }
    Some((value?, bound))
}

/// A blank or infinite bound is an open end.
fn read_class(row: Row, lower: usize, upper: usize, context: &mut ParseContext) -> Option<(f64, Bound)> {
    let mut read_end = |column: usize, infinity: f64| {
        let text = row.cell(column).text();
        if is_spreadsheet_error(&text) {
            context.record_range_error(row, column, "a number, or a blank for an open end");
        }
        let is_open = text.parse() == Ok(infinity);
        if is_open { None } else { context.read_number(row, column) }
    };
    match (read_end(lower, f64::NEG_INFINITY), read_end(upper, f64::INFINITY)) {
        (None, None) => None,
        (Some(from), None) => Some((from, Bound::AtLeast)),
        (None, Some(to)) => Some((to, Bound::AtMost)),
        (Some(from), Some(to)) => {
            if to < from {
                context.record_range_error(row, upper, "at least the lower bound");
            }
            Some((from, if from == to { Bound::Exact } else { Bound::UpTo(to + 0.0) }))
        }
    }
}

/// A blank flag is not set.
fn read_flag(row: Row, column: usize, context: &mut ParseContext) -> Option<bool> {
    match row.cell(column).text().to_lowercase().as_str() {
        "1" | "1.0" | "true" | "yes" | "y" => Some(true),
        "0" | "0.0" | "false" | "no" | "n" | "" => Some(false),
        _ => {
            context.record_range_error(
                row,
                column,
                "1 if the true value is at least the one given, and otherwise 0",
            );
            None
        }
    }
}

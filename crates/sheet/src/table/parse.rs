//! The state of one pass over a table: parses cells as numbers, and collects errors and warnings.

use super::columns::AssignedColumn;
use super::marks::MarkEvidence;
use super::phrase::Phrase;
use crate::decode::row::{Cell, Row};
use crate::error::{ErrorKind, LocatedError};
use crate::limits;
use crate::numeral::{Numeral, is_missing, is_remark, is_spreadsheet_error};
use crate::options::DecimalMark;
use crate::unit::Unit;
use crate::warning::{Finding, Lines, Warning};

/// The values that a column may hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ValueRange {
    NonNegative,
    Positive,
    Integer,
}

impl ValueRange {
    /// The requirement that `value` violates, if any.
    #[inline]
    fn find_violation(self, value: f64) -> Option<&'static str> {
        match self {
            _ if value > limits::MAX_MAGNITUDE => Some("at most 1e15"),
            Self::NonNegative if value < 0.0 => Some("0 or more, or blank if it was not recorded"),
            Self::Positive if value <= 0.0 => Some("more than 0"),
            Self::Integer if value < 0.0 || value as u64 as f64 != value => Some("a whole number, 0 or more"),
            _ => None,
        }
    }
}

pub(super) struct NumberColumn {
    pub name: String,
    pub mark: DecimalMark,
    pub evidence: MarkEvidence,
    /// In a column that is not converted: the unit in its first cell, once that has been read.
    cell_unit: Option<Option<Unit>>,
    lacks_unit: bool,
    /// The last value read, until the row classifier consumes it.
    pub latest: f64,
}

#[derive(Default)]
pub(crate) struct ParseContext {
    pub(super) columns: Vec<NumberColumn>,
    pub(super) errors: Vec<LocatedError>,
    /// Whether the pass should stop, as when a limit is exceeded.
    pub(super) is_halted: bool,
    pub(super) warnings: Vec<Warning>,
    error_count: usize,
    last_error_line: u64,
    /// The prefix of this kind of file's line numbers in `--keep-lines` and `--skip-lines`.
    pub(super) option_prefix: &'static str,
    /// The excluded summaries and notes, and the summaries that were detected too late to exclude in this
    /// pass.
    pub(super) excluded_rows: Vec<(u64, Finding)>,
    pub(super) new_summary_lines: Vec<u64>,
}

impl ParseContext {
    pub(super) fn new(names: &[String], marks: &[DecimalMark]) -> Self {
        let column = |(name, &mark): (&String, _)| NumberColumn {
            name: if name.is_empty() { "without a header".into() } else { name.clone() },
            mark,
            evidence: MarkEvidence::default(),
            cell_unit: None,
            lacks_unit: false,
            latest: f64::NAN,
        };
        let columns = names.iter().zip(marks).map(column).collect();
        Self { columns, ..Self::default() }
    }

    /// A context for cells that serve only as a check, and whose errors go unreported.
    pub fn fork(&self) -> Self {
        let (names, marks): (Vec<_>, Vec<_>) =
            self.columns.iter().map(|column| (column.name.clone(), column.mark)).unzip();
        Self::new(&names, &marks)
    }

    #[cold]
    pub fn record_error(&mut self, line: u64, kind: ErrorKind) {
        /// Reading past this many errors would only delay the message.
        const MAX_ERROR_COUNT: usize = 1000;
        (self.error_count, self.last_error_line) = (self.error_count + 1, line);
        self.is_halted |= matches!(kind, ErrorKind::Limit { .. }) || self.error_count >= MAX_ERROR_COUNT;
        match self.errors.iter().position(|existing| kind.is_repeat_of(&existing.kind)) {
            Some(index) if self.errors[index].line != Some(line) => self.errors[index].repeats.push(line),
            None if self.errors.len() < limits::MAX_LISTED => self.errors.push(kind.at_line(line)),
            _ => {}
        }
    }

    /// Records that `lines` may or may not be data, with the options that resolve it.
    pub(super) fn record_ambiguous_rows(&mut self, lines: &Lines, cause: &'static str) {
        let format_run = |run: &[u64]| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        };
        let runs: Vec<_> = lines.first.chunk_by(|a, b| a + 1 == *b).map(format_run).collect();
        let kind =
            ErrorKind::AmbiguousRow { cause, lines: format!("{}{}", self.option_prefix, runs.join(",")) };
        if let Some(&line) = lines.first.first() {
            self.record_error(line, kind);
        }
    }

    /// Records that a cell is not what was `expected`.
    #[cold]
    pub fn record_range_error(&mut self, row: Row, column: usize, expected: &'static str) {
        let (text, column) = (row.cell(column).text().into(), self.columns[column].name.clone());
        self.record_error(row.line, ErrorKind::OutOfRange { column, text, expected });
    }

    /// Whether there is an error on this line already.
    pub fn has_error_at(&self, line: u64) -> bool {
        self.last_error_line == line
    }

    pub fn has_errors(&self) -> bool {
        self.error_count > 0
    }

    /// Whether a missing unit has been recorded for any column.
    pub fn has_missing_unit(&self) -> bool {
        self.columns.iter().any(|column| column.lacks_unit)
    }

    /// Ends the pass early.
    pub fn halt(&mut self) {
        self.is_halted = true;
    }

    pub fn record_finding(&mut self, finding: Finding, line: u64) {
        let existing = self.warnings.iter_mut().find_map(|warning| match warning {
            Warning::Rows(recorded, lines) if *recorded == finding => Some(lines),
            _ => None,
        });
        match existing {
            Some(lines) => lines.push(line),
            None => self.record_findings(finding, [line].into_iter().collect()),
        }
    }

    pub fn record_findings(&mut self, finding: Finding, lines: Lines) {
        if lines.count > 0 {
            self.warnings.push(Warning::Rows(finding, lines));
        }
    }

    /// The value of a numeral, which is also recorded as evidence of its column's decimal mark.
    #[inline(always)]
    pub fn resolve_numeral(&mut self, numeral: Numeral, text: &str, column: usize, line: u64) -> f64 {
        let column = &mut self.columns[column];
        column.evidence.observe(numeral, text, line);
        column.latest = numeral.value(column.mark);
        column.latest
    }

    /// A finite number and the unit written beside it. `None` if it is missing or invalid.
    #[inline(always)]
    pub fn read_quantity(&mut self, cell: Cell, column: usize, line: u64) -> Option<(f64, Option<Unit>)> {
        match cell {
            Cell::Number(value) if value.is_finite() => {
                Some((self.resolve_numeral(Numeral::Plain(value), "", column, line), None))
            }
            Cell::Text(text) if let Some(numeral) = Numeral::parse_common(text) => {
                Some((self.resolve_numeral(numeral, text, column, line), None))
            }
            _ => self.read_quantity_slow(&cell.text(), column, line),
        }
    }

    #[cold]
    fn read_quantity_slow(&mut self, text: &str, column: usize, line: u64) -> Option<(f64, Option<Unit>)> {
        if is_missing(text) {
            return None;
        }
        if Cell::Text(text).is_ditto() {
            let cause = "has a ditto mark or a merged cell; give each row a value of its own";
            self.record_error(
                line,
                ErrorKind::UnreadableCell { column: self.columns[column].name.clone(), cause },
            );
            return None;
        }
        if is_spreadsheet_error(text) {
            self.record_finding(Finding::SpreadsheetError, line);
            return None;
        }
        if let Some((numeral, rest)) = Numeral::parse_prefix(text) {
            let unit =
                Unit::from_spelling(&rest).filter(|_| !rest.starts_with(|c: char| "+-/,;".contains(c)));
            // "74 fruit", "1800 trees".
            let is_item_word = |phrase: Phrase| {
                phrase.index.is_none()
                    && phrase.unit.is_none()
                    && (phrase.matches("fruit") || phrase.matches("trees"))
            };
            let is_plain =
                unit.is_some() || rest.is_empty() || Phrase::parse(&rest).is_some_and(is_item_word);
            if is_plain || is_remark(&rest) {
                if !is_plain {
                    self.record_finding(Finding::Remark, line);
                }
                return Some((self.resolve_numeral(numeral, text, column, line), unit));
            }
        }
        self.record_error(
            line,
            ErrorKind::NotANumber { column: self.columns[column].name.clone(), text: text.into() },
        );
        None
    }

    /// A number of any sign, in whatever unit the whole column has.
    #[inline(always)]
    pub fn read_number(&mut self, row: Row, column: usize) -> Option<f64> {
        self.parse_number(row.cell(column), row, column)
    }

    /// The same from `cell`, which is the row's cell or a part of it.
    #[inline]
    pub fn parse_number(&mut self, cell: Cell, row: Row, column: usize) -> Option<f64> {
        let (value, unit) = self.read_quantity(cell, column, row.line)?;
        let first = *self.columns[column].cell_unit.get_or_insert(unit);
        (unit == first || self.check_unit_matches_header(unit.xor(first), row, column)).then_some(value)
    }

    /// A unit written in some cells only must be the header's, or the others could be in any unit.
    #[cold]
    fn check_unit_matches_header(&mut self, unit: Option<Unit>, row: Row, column: usize) -> bool {
        let header = &self.columns[column].name;
        let is_match = unit.is_some_and(|unit| Unit::find_in_header(header, unit.dimension()) == Some(unit));
        if !is_match {
            self.record_range_error(row, column, "in the same unit as the cells above it");
        }
        is_match
    }

    /// A number within `range`.
    #[inline]
    pub fn read_number_in_range(&mut self, row: Row, column: usize, range: ValueRange) -> Option<f64> {
        let value = self.read_number(row, column)?;
        self.check_range(value, row, column, range)
    }

    /// A count, which must have no unit.
    #[inline]
    pub fn read_count(&mut self, row: Row, column: usize, range: ValueRange) -> Option<f64> {
        let (value, unit) = self.read_quantity(row.cell(column), column, row.line)?;
        if unit.is_some() {
            self.record_range_error(row, column, "a number without a unit");
            return None;
        }
        self.check_range(value, row, column, range)
    }

    /// A weight, area or length in `target`, from `cell`, which is the row's cell or a part of it.
    pub fn read_measurement(
        &mut self,
        cell: Cell,
        row: Row,
        assigned: &AssignedColumn,
        target: Unit,
        range: ValueRange,
    ) -> Option<f64> {
        let (value, unit) = self.read_quantity(cell, assigned.column, row.line)?;
        let value = self.check_range(value, row, assigned.column, range)?;
        match unit.or(assigned.unit) {
            Some(unit) if unit.dimension() == target.dimension() => return Some(unit.convert(value, target)),
            Some(unit) => self.record_error(row.line, ErrorKind::WrongUnit { role: assigned.role, unit }),
            None if value == 0.0 => return Some(value),
            None => self.record_missing_unit(row.line, assigned),
        }
        None
    }

    /// Records, once per column, that it has no unit.
    pub fn record_missing_unit(&mut self, line: u64, assigned: &AssignedColumn) {
        let column = &mut self.columns[assigned.column];
        if !std::mem::replace(&mut column.lacks_unit, true) {
            let column = column.name.clone();
            self.record_error(line, ErrorKind::NoUnit { role: assigned.role, column });
        }
    }

    #[inline]
    fn check_range(&mut self, value: f64, row: Row, column: usize, range: ValueRange) -> Option<f64> {
        match range.find_violation(value) {
            // Adding zero turns -0 into 0.
            None => Some(value + 0.0),
            Some(expected) => {
                self.record_range_error(row, column, expected);
                None
            }
        }
    }
}

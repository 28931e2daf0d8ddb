//! Writes the input's rows with columns appended, for each kind of mixture data.
//!
//! Each method reads the file again and writes CSV, in memory that does not grow with the rows. A row without data
//! (a total, or a missing value) gets blanks. An added header that the file already has gets a `_` suffix.

use std::io::{self, Write};

use super::annotator::{AddedCell, EntryError, RowReader, annotate_rows};
use crate::decode::row::Row;
use crate::schema::measurements::{MeasurementColumns, MeasurementFile};
use crate::schema::tally::Tally;
use crate::schema::tally::entry::{Columns, Entry, split_sign};
use crate::schema::tally::scan::ObservationFile;
use crate::table::parse::ParseContext;

impl Tally {
    /// Reads the file again and writes its rows as CSV, each followed by the columns `added`.
    ///
    /// `fill` receives the index of a row's entry and sets one number for each added column. A row without an
    /// entry (a total, a missing value, or a frequency of 0) gets blanks. An added header that the file
    /// already has gets a `_` suffix. Memory does not grow with the rows.
    pub fn annotate(
        &self,
        added: &[String],
        mut fill: impl FnMut(usize, &mut [f64]),
        output: &mut dyn Write,
    ) -> io::Result<()> {
        let mut numbers = vec![0.0; added.len()];
        let fill_batch = |entries: &[Entry], cells: &mut Vec<AddedCell>| {
            for entry in entries {
                match self.find_entry(entry) {
                    Some(index) => fill(index, &mut numbers),
                    None => numbers.fill(f64::NAN),
                }
                cells.extend(numbers.iter().copied().map(AddedCell::Number));
            }
            Ok(())
        };
        annotate_rows((&self.layout, &self.warnings), &self.columns, added, fill_batch, output)
    }

    fn find_entry(&self, expected: &Entry) -> Option<usize> {
        let (mut low, mut high) = (0, self.values.len());
        while low < high {
            let middle = low.midpoint(high);
            match self.get_entry(middle).compare(expected) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(middle),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }
}

impl ObservationFile {
    /// As [`Tally::annotate`], in batches: `fill` appends a cell for each of the columns `added` and each entry.
    ///
    /// An [`EntryError`] from `fill` is returned with the line of that entry.
    pub fn annotate<'a>(
        &self,
        added: &[String],
        fill: impl FnMut(&[Entry], &mut Vec<AddedCell<'a>>) -> Result<(), EntryError>,
        output: &mut dyn Write,
    ) -> io::Result<()> {
        annotate_rows((&self.layout, &self.warnings), &self.columns, added, fill, output)
    }
}

impl MeasurementFile {
    /// As [`ObservationFile::annotate`], for batches of rows in row-major order with NaN for a missing cell.
    pub fn annotate<'a>(
        &self,
        added: &[String],
        fill: impl FnMut(&[f64], &mut Vec<AddedCell<'a>>) -> Result<(), EntryError>,
        output: &mut dyn Write,
    ) -> io::Result<()> {
        annotate_rows((&self.layout, &self.warnings), &self.columns, added, fill, output)
    }
}

impl RowReader for Columns {
    type Item = Entry;

    fn is_number(&self, row: Row, column: usize) -> bool {
        self.is_numeric(column) && split_sign(row.cell(column)).is_none()
    }

    fn read_row(&self, row: Row, context: &mut ParseContext, batch: &mut Vec<Entry>) -> bool {
        self.read_entry(row, context).map(|(entry, _)| batch.push(entry)).is_some()
    }
}

impl RowReader for MeasurementColumns {
    type Item = f64;

    fn is_number(&self, _: Row, column: usize) -> bool {
        self.values.contains(&column)
    }

    fn read_row(&self, row: Row, context: &mut ParseContext, batch: &mut Vec<f64>) -> bool {
        self.read_values(row, context, batch)
    }
}

//! Copies the rows of a table to CSV in batches, with cells that a callback computes for each batch.

use std::io::{self, Write};

use super::csv::CsvWriter;
use crate::decode::delimited::Separator;
use crate::decode::row::Row;
use crate::numeral::Numeral;
use crate::options::DecimalMark;
use crate::role::Role;
use crate::table::RowVisitor;
use crate::table::header::Content;
use crate::table::layout::Layout;
use crate::table::parse::ParseContext;
use crate::warning::{Finding, Warning};

/// A batch ends at this many rows, or this many bytes of copied cells.
const MAX_BATCH_ROWS: usize = 4096;
const MAX_BATCH_BYTES: usize = 4 << 20;

/// One cell of an appended column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AddedCell<'a> {
    /// NaN is written as a blank.
    Number(f64),
    /// Written so that a spreadsheet does not evaluate it.
    Text(&'a str),
}

/// Why the cells of a batch cannot be computed.
#[derive(Debug)]
pub struct EntryError {
    /// The index in the batch of the row that caused the error, if any.
    pub index: Option<usize>,
    /// The cause.
    pub cause: Box<dyn std::error::Error + Send + Sync>,
}

/// How one kind of file turns a row into items of a batch.
pub(super) trait RowReader {
    type Item;

    /// Whether the cell is read as a number, and so is copied as one.
    fn is_number(&self, row: Row, column: usize) -> bool;

    /// Appends the row's items to `batch`, and returns whether it has any.
    fn read_row(&self, row: Row, context: &mut ParseContext, batch: &mut Vec<Self::Item>) -> bool;
}

pub(super) fn annotate_rows<'a, R: RowReader>(
    (layout, warnings): (&Layout, &[Warning]),
    reader: &R,
    added: &[String],
    fill: impl FnMut(&[R::Item], &mut Vec<AddedCell<'a>>) -> Result<(), EntryError>,
    output: &mut dyn Write,
) -> io::Result<()> {
    let table = &layout.tables.0[0];
    let kept_columns: Vec<usize> = table.header.columns_in_use().collect();
    let get_header = |&column: &usize| match table.header.names[column].as_str() {
        "" if table.get_column(Role::Value) == Some(column) => "value".to_owned(),
        name => name.to_owned(),
    };
    let mut headers: Vec<String> = kept_columns.iter().map(get_header).collect();
    for name in added {
        let mut name = name.clone();
        while headers.contains(&name) {
            name.push('_');
        }
        headers.push(name);
    }
    let mut csv = CsvWriter::new(output, b',');
    headers.iter().for_each(|header| csv.push_text(header));
    csv.end_row()?;
    let has_commas =
        table.inferred.file_mark == Some(DecimalMark::Comma) && table.separator() != Some(Separator::Comma);
    let mut annotator = Annotator {
        reader,
        fill,
        kept_columns,
        added_count: added.len(),
        has_decimal_commas: table
            .header
            .contents
            .iter()
            .map(|content| has_commas && *content == Content::Numbers)
            .collect(),
        copies_empty_lines: warnings
            .iter()
            .any(|warning| matches!(warning, Warning::Rows(Finding::EmptyLine, _))),
        pending_rows: Vec::new(),
        pending_bytes: 0,
        batch: Vec::new(),
        csv,
        result: Ok(()),
    };
    table.pass(&mut annotator).map_err(io::Error::other)?;
    std::mem::replace(&mut annotator.result, Ok(()))?;
    annotator.flush()?;
    annotator.csv.finish()
}

struct Annotator<'r, R: RowReader, F, W: Write> {
    reader: &'r R,
    fill: F,
    kept_columns: Vec<usize>,
    added_count: usize,
    has_decimal_commas: Vec<bool>,
    copies_empty_lines: bool,
    /// The copied cells of each row that is not yet written, and its line if it has items in `batch`.
    pending_rows: Vec<(csv::ByteRecord, Option<u64>)>,
    pending_bytes: usize,
    batch: Vec<R::Item>,
    csv: CsvWriter<W>,
    /// The first failure, which ends the pass.
    result: io::Result<()>,
}

impl<'a, R, F, W> Annotator<'_, R, F, W>
where
    R: RowReader,
    F: FnMut(&[R::Item], &mut Vec<AddedCell<'a>>) -> Result<(), EntryError>,
    W: Write,
{
    /// The value of a number with a decimal comma, so that the output has one mark throughout.
    fn parse_decimal_comma(&self, row: Row, column: usize) -> Option<f64> {
        let text = Some(row.cell(column).text())
            .filter(|text| self.has_decimal_commas[column] && text.contains(','))?;
        match Numeral::parse_exact(&text)? {
            Numeral::Marked(_, DecimalMark::Point) => None,
            numeral => Some(numeral.value(DecimalMark::Comma)),
        }
    }

    /// Queues a row unchanged, or an empty one, for blanks in the added columns.
    fn queue_unused(&mut self, row: Option<Row>, context: &mut ParseContext) {
        for &column in &self.kept_columns {
            self.csv.push_text(&row.map(|row| row.cell(column).text()).unwrap_or_default());
        }
        self.queue_row(None, context);
    }

    fn queue_row(&mut self, data_line: Option<u64>, context: &mut ParseContext) {
        let record = self.csv.suspend_row();
        self.pending_bytes += record.as_slice().len();
        self.pending_rows.push((record, data_line));
        if (self.pending_rows.len() >= MAX_BATCH_ROWS || self.pending_bytes >= MAX_BATCH_BYTES)
            && let Err(error) = self.flush()
        {
            self.result = Err(error);
            context.halt();
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        let (pending_rows, mut cells) = (std::mem::take(&mut self.pending_rows), Vec::new());
        let result = (self.fill)(&self.batch, &mut cells);
        self.batch.clear();
        self.pending_bytes = 0;
        result.map_err(|EntryError { index, cause }| {
            match index.and_then(|index| pending_rows.iter().filter_map(|(_, line)| *line).nth(index)) {
                Some(line) => io::Error::other(format!("input line {line}: {cause}")),
                None => io::Error::other(cause),
            }
        })?;
        let mut cells = cells.into_iter();
        for (record, data_line) in pending_rows {
            self.csv.resume_row(&record);
            for _ in 0..self.added_count {
                match data_line.and_then(|_| cells.next()) {
                    Some(AddedCell::Number(number)) => self.csv.push_number(number),
                    Some(AddedCell::Text(text)) => self.csv.push_text(text),
                    None => self.csv.push_text(""),
                }
            }
            self.csv.end_row()?;
        }
        Ok(())
    }
}

impl<'a, R, F, W> RowVisitor for Annotator<'_, R, F, W>
where
    R: RowReader,
    F: FnMut(&[R::Item], &mut Vec<AddedCell<'a>>) -> Result<(), EntryError>,
    W: Write,
{
    const REPORTS_EMPTY_LINES: bool = true;

    fn reads_column(&self, _: usize, _: Content) -> bool {
        true
    }

    fn visit_row(&mut self, row: Row, context: &mut ParseContext) {
        for &column in &self.kept_columns {
            let number = match self.reader.is_number(row, column) {
                true => context.read_number(row, column),
                false => self.parse_decimal_comma(row, column),
            };
            match number {
                Some(number) => self.csv.push_number(number),
                None => self.csv.push_text(&row.cell(column).text()),
            }
        }
        let has_items = self.reader.read_row(row, context, &mut self.batch);
        self.queue_row(has_items.then_some(row.line), context);
    }

    fn visit_excluded(&mut self, row: Row, context: &mut ParseContext) {
        self.queue_unused(Some(row), context);
    }

    fn visit_empty_lines(&mut self, count: u64, context: &mut ParseContext) {
        for _ in 0..if self.copies_empty_lines { count } else { 0 } {
            self.queue_unused(None, context);
        }
    }
}

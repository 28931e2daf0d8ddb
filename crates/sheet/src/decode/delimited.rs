//! Delimited text. Lines are counted here because a CSV library counts neither empty ones nor lone CRs.

use std::ops::{ControlFlow, Range};

use csv_core::ReadFieldResult;

use super::row::{Cell, DITTO, Row, RowBuffer, Slot, too_many_columns};
use super::source::{Source, TextChunks};
use crate::error::{ErrorKind, LocatedError};
use crate::limits;

/// How far to search for a closing quote before a lone quotation mark counts as a ditto mark.
const DITTO_LOOKAHEAD_BYTES: usize = 4096;

/// The field separator of delimited text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Separator {
    Tab = b'\t',
    Semicolon = b';',
    Comma = b',',
    Pipe = b'|',
    /// One space or more.
    Spaces = b' ',
    /// The file has one column. This byte never occurs in UTF-8.
    SingleColumn = 0xFF,
}

#[derive(Clone)]
pub(crate) struct Delimited {
    chunks: Box<TextChunks>,
    pub separator: Separator,
    /// A blank cell is invisible in space-separated text, so short rows are aligned with the header on this
    /// line.
    pub header_line: Option<u64>,
}

impl Delimited {
    /// One decoder for each separator that occurs in the text, most probable first.
    pub fn list_candidates(source: &Source) -> Result<impl Iterator<Item = Self>, LocatedError> {
        use Separator::{Comma, Pipe, Semicolon, SingleColumn, Spaces, Tab};
        let (mut chunks, mut text) = (Box::new(source.decode()?), String::new());
        chunks.append_to(&mut text)?;
        if text.bytes().filter(|byte| *byte < b'\t').count() > 4.max(text.len() / 100) {
            return Err(ErrorKind::NotATable.into());
        }
        let separators = [SingleColumn, Tab, Semicolon, Comma, Pipe, Spaces].into_iter();
        let present = separators.filter(move |&separator| {
            separator == SingleColumn || text.as_bytes().contains(&(separator as u8))
        });
        Ok(present.map(move |separator| Self { chunks: chunks.clone(), separator, header_line: None }))
    }

    pub fn scan(&self, mut visit: impl FnMut(Row) -> ControlFlow<()>) -> Result<(), LocatedError> {
        let (mut chunks, mut text) = (self.chunks.clone(), String::new());
        let mut splitter = Splitter::new(self.separator);
        splitter.header_line = self.header_line.filter(|_| self.separator == Separator::Spaces);
        while !splitter.is_at_end {
            splitter.is_at_end = chunks.append_to(&mut text)?;
            text.extend(splitter.is_at_end.then_some('\n'));
            // A CR at the end may be half of a CRLF.
            let complete = text.strip_suffix('\r').unwrap_or(&text);
            let mut start = 0;
            while let Some(row) = splitter.next_row(complete, &mut start) {
                if row.width() > limits::MAX_COLUMNS {
                    return Err(too_many_columns().at_line(row.line));
                }
                if visit(row).is_break() {
                    return Ok(());
                }
            }
            text.drain(..start);
            if text.len() > limits::MAX_LINE_BYTES || (splitter.is_at_end && !text.is_empty()) {
                return Err(diagnose_incomplete_row(&text).at_line(splitter.line));
            }
        }
        Ok(())
    }
}

fn diagnose_incomplete_row(text: &str) -> ErrorKind {
    if text.contains('\0') {
        ErrorKind::NotATable
    } else if text.contains(['\n', '\r']) {
        ErrorKind::UnclosedQuote
    } else {
        let remedy = "give each observation a line of its own";
        ErrorKind::Limit { what: "bytes in a line", limit: limits::MAX_LINE_BYTES, remedy }
    }
}

/// Splits text into rows: in place where a line has no quotation mark, and otherwise with `csv_core`.
struct Splitter {
    separator: Separator,
    /// The bytes that end a cell or open a quote.
    is_stop_byte: [bool; 256],
    line: u64,
    is_at_end: bool,
    slots: Vec<Slot>,
    header_line: Option<u64>,
    /// The characters that each header of space-separated text spans.
    header_extents: Vec<Range<usize>>,
    /// Built lazily, since building it takes longer than reading a typical field sheet.
    parser: Option<csv_core::Reader>,
    unquoted_cell: Vec<u8>,
    unquoted_row: RowBuffer,
}

impl Splitter {
    fn new(separator: Separator) -> Self {
        let is_stop_byte =
            std::array::from_fn(|byte| [separator as u8, b'"', b'\n', b'\r'].contains(&(byte as u8)));
        let (is_at_end, slots, header_line, header_extents) = Default::default();
        let (line, (parser, unquoted_cell, unquoted_row)) = (1, Default::default());
        Self {
            separator,
            is_stop_byte,
            line,
            is_at_end,
            slots,
            header_line,
            header_extents,
            parser,
            unquoted_cell,
            unquoted_row,
        }
    }

    /// The row at `start`, which is advanced past it, or `None` if the text ends before the row does.
    #[inline(always)]
    fn next_row<'a>(&'a mut self, text: &'a str, start: &mut usize) -> Option<Row<'a>> {
        let bytes = text.as_bytes();
        let mut cell = *start;
        self.slots.clear();
        loop {
            let end = cell + bytes[cell..].iter().position(|&byte| self.is_stop_byte[usize::from(byte)])?;
            let stop = bytes[end];
            if stop == b'"' {
                return self.next_quoted_row(bytes, start);
            }
            if (stop != b' ' || end > cell) && self.slots.len() <= limits::MAX_COLUMNS {
                self.slots.push(Slot::Span(cell, end));
            }
            cell = end + 1;
            if stop != self.separator as u8 {
                let is_unaligned =
                    self.header_line.is_some() && self.align_with_header(text, *start).is_none();
                *start = skip_line_feed(bytes, cell);
                self.line += 1;
                return Some(Row { is_unaligned, ..Row::new(self.line - 1, text, &self.slots) });
            }
        }
    }

    /// Moves each cell of a short row to the one header that it overlaps. `None` if there is no such header.
    #[inline(never)]
    fn align_with_header(&mut self, text: &str, line_start: usize) -> Option<()> {
        self.slots.retain(|slot| !matches!(slot, Slot::Span(start, end) if start == end));
        let is_header = self.header_line == Some(self.line);
        if !is_header && self.slots.len() >= self.header_extents.len() {
            return Some(());
        }
        let (mut offset, mut char_count) = (line_start, 0);
        let mut count_to = |end: usize| {
            char_count += text[std::mem::replace(&mut offset, end)..end].chars().count();
            char_count
        };
        let extents = self.slots.iter().map(|slot| match *slot {
            Slot::Span(start, end) => count_to(start)..count_to(end),
            _ => 0..0,
        });
        if is_header {
            self.header_extents = extents.collect();
            return Some(());
        }
        let mut aligned = Vec::new();
        for (extent, slot) in extents.zip(&self.slots) {
            let column = self.header_extents.partition_point(|header| header.end <= extent.start);
            let overlaps =
                |index: usize| self.header_extents.get(index).is_some_and(|next| next.start < extent.end);
            (column >= aligned.len() && overlaps(column) && !overlaps(column + 1)).then_some(())?;
            aligned.resize(column, Slot::Span(0, 0));
            aligned.push(*slot);
        }
        self.slots = aligned;
        Some(())
    }

    #[inline(never)]
    fn next_quoted_row(&mut self, bytes: &[u8], start: &mut usize) -> Option<Row<'_>> {
        let delimiter = self.separator as u8;
        let parser =
            self.parser.get_or_insert_with(|| csv_core::ReaderBuilder::new().delimiter(delimiter).build());
        parser.reset();
        self.unquoted_row.clear();
        self.unquoted_cell.resize(bytes.len().max(self.unquoted_cell.len()), 0);
        let (mut end, mut is_record_end) = (*start, false);
        while !is_record_end {
            // A space often follows a separator, even before a quotation mark.
            end += bytes[end..].iter().position(|&byte| byte != b' ')?;
            let is_ditto = starts_with_ditto(&bytes[end..], delimiter, self.is_at_end)?;
            end += usize::from(is_ditto);
            // At the start of a record the parser would skip a line end.
            let (result, read, written) = match bytes[end] {
                b'\n' | b'\r' => (ReadFieldResult::Field { record_end: true }, 1, 0),
                _ => parser.read_field(&bytes[end..], &mut self.unquoted_cell),
            };
            let ReadFieldResult::Field { record_end } = result else { return None };
            (end, is_record_end) = (end + read, record_end);
            let text = String::from_utf8_lossy(&self.unquoted_cell[..written]);
            self.unquoted_row.push(Cell::Text(if is_ditto { DITTO } else { &text }));
        }
        end = skip_line_feed(bytes, end);
        let record = &bytes[*start..end];
        let ends_line = |&index: &usize| record[index] == b'\n' || record.get(index + 1) != Some(&b'\n');
        let line_count = memchr::memchr2_iter(b'\n', b'\r', record).filter(ends_line).count() as u64;
        let row = self.unquoted_row.as_row(self.line);
        if self.header_line == Some(self.line) {
            self.header_extents = vec![0..0; row.width()];
        }
        (*start, self.line) = (end, self.line + line_count);
        let is_unaligned = row.width() < self.header_extents.len();
        Some(Row { spans_lines: line_count > 1, is_quoted: true, is_unaligned, ..row })
    }
}

/// Whether `rest` starts with a quotation mark that is a whole cell, because the next one does not close it.
/// `None` if that depends on text that has not been read yet.
fn starts_with_ditto(rest: &[u8], delimiter: u8, is_at_end: bool) -> Option<bool> {
    let is_boundary =
        |index: usize| rest.get(index).is_some_and(|byte| [delimiter, b'\n', b'\r'].contains(byte));
    if rest[0] != b'"' || !is_boundary(1) {
        return Some(false);
    }
    let lookahead = &rest[1..rest.len().min(DITTO_LOOKAHEAD_BYTES)];
    match memchr::memchr(b'"', lookahead).map(|offset| offset + 1).filter(|next| next + 1 < rest.len()) {
        Some(next) => {
            let opens_cell = is_boundary(next - 1) || (rest[next - 1] == b' ' && is_boundary(next - 2));
            Some(opens_cell || !(is_boundary(next + 1) || rest[next + 1] == b'"'))
        }
        None => (is_at_end || rest.len() > DITTO_LOOKAHEAD_BYTES).then_some(true),
    }
}

/// `next`, or the index after it if it is the LF of a CRLF.
#[inline]
fn skip_line_feed(bytes: &[u8], next: usize) -> usize {
    next + usize::from(bytes[next - 1] == b'\r' && bytes.get(next) == Some(&b'\n'))
}

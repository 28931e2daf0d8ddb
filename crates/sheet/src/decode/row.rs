//! Cells and rows, in the same form for every file format.

use std::borrow::Cow;

use crate::error::ErrorKind;
use crate::limits;
use crate::text::{push_number, sanitize, strip_formula_escape, trim};

/// Means "the same as the cell above". The lower cells of a merged range are decoded as this too.
pub(crate) const DITTO: &str = "\"";

/// The part of a file that a scan needs. A decoder may leave the other cells blank.
#[derive(Clone, Copy)]
pub(crate) enum Selection<'a> {
    Preview,
    Columns(&'a [usize]),
}

pub(super) fn too_many_columns() -> ErrorKind {
    let remedy = "give each observation a row of its own";
    ErrorKind::Limit { what: "columns", limit: limits::MAX_COLUMNS, remedy }
}

/// The contents of a cell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Cell<'a> {
    /// Trimmed of surrounding whitespace.
    Text(&'a str),
    /// Stored as a number, so its decimal mark is unambiguous.
    Number(f64),
}

impl<'a> Cell<'a> {
    #[inline]
    pub fn is_blank(self) -> bool {
        matches!(self, Self::Text(text) if text.is_empty())
    }

    pub fn is_ditto(self) -> bool {
        matches!(self, Self::Text(DITTO | "''" | "\u{201d}" | "\u{201c}" | "\u{3003}" | "ditto" | "Ditto"))
    }

    /// The cell as its author typed it.
    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => strip_formula_escape(text).into(),
            Self::Number(value) => {
                let mut text = String::new();
                push_number(value, &mut text);
                text.into()
            }
        }
    }

    /// The cell as a sanitised name.
    pub fn label(self) -> Cow<'a, str> {
        match self.text() {
            Cow::Borrowed(text) => sanitize(text),
            number => number,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Slot {
    Span(usize, usize),
    Number(f64),
    /// The file has no value for the cell. The text gives the cause and the remedy.
    Unreadable(&'static &'static str),
}

/// One row of a file, borrowed by a visitor.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    /// The line on which it starts, from 1.
    pub line: u64,
    /// Whether a quoted cell continues on further lines.
    pub spans_lines: bool,
    /// Whether it has a quotation mark, which distinguishes the blank cell `""` from an empty line.
    pub is_quoted: bool,
    /// Whether a workbook hides it.
    pub is_hidden: bool,
    /// Whether it is a short row of space-separated text whose cells could not be matched to columns.
    pub is_unaligned: bool,
    /// Whether the file may have no value for one of its cells.
    pub(super) has_unreadable_cell: bool,
    pub(super) text: &'a str,
    pub(super) slots: &'a [Slot],
}

impl<'a> Row<'a> {
    #[inline]
    pub(super) fn new(line: u64, text: &'a str, slots: &'a [Slot]) -> Self {
        Self {
            line,
            spans_lines: false,
            is_quoted: false,
            is_hidden: false,
            is_unaligned: false,
            has_unreadable_cell: false,
            text,
            slots,
        }
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.slots.len()
    }

    /// A cell past the end of the row is blank.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> Cell<'a> {
        match self.slots.get(column) {
            Some(&Slot::Span(start, end)) => Cell::Text(trim(&self.text[start..end])),
            Some(&Slot::Number(value)) => Cell::Number(value),
            Some(Slot::Unreadable(_)) => Cell::Text("[no value]"),
            None => Cell::Text(""),
        }
    }

    pub fn cells(self) -> impl Iterator<Item = Cell<'a>> {
        (0..self.width()).map(move |column| self.cell(column))
    }

    /// Why the file has no value for a cell, if that is so.
    pub fn get_unreadable_cause(&self, column: usize) -> Option<&'static str> {
        if let Slot::Unreadable(cause) = self.slots.get(column)? { Some(cause) } else { None }
    }

    /// Whether it is one visible line of at most `width` readable cells.
    #[inline]
    pub fn is_regular(&self, width: usize) -> bool {
        !(self.spans_lines | self.is_hidden | self.is_unaligned | self.has_unreadable_cell)
            && self.width() <= width
    }

    /// The row without its cells from `width` on.
    #[inline]
    pub fn truncate(self, width: usize) -> Self {
        Self { slots: &self.slots[..width.min(self.width())], ..self }
    }
}

/// An owned row, for cells that are not contiguous in a file's text.
#[derive(Default)]
pub(super) struct RowBuffer {
    pub text: String,
    pub slots: Vec<Slot>,
}

impl RowBuffer {
    pub fn clear(&mut self) {
        self.text.clear();
        self.slots.clear();
    }

    pub fn push(&mut self, cell: Cell) {
        let slot = self.store(cell);
        self.slots.push(slot);
    }

    pub fn store(&mut self, cell: Cell) -> Slot {
        match cell {
            Cell::Number(value) => Slot::Number(value),
            Cell::Text(text) => {
                self.text.push_str(text);
                Slot::Span(self.text.len() - text.len(), self.text.len())
            }
        }
    }

    pub fn as_row(&self, line: u64) -> Row<'_> {
        Row::new(line, &self.text, &self.slots)
    }
}

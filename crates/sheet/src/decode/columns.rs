//! Columns in memory. Their names count as line 1, as in CSV.

use std::ops::ControlFlow;

use super::row::{Cell, Row, RowBuffer, Selection, Slot, too_many_columns};
use crate::error::LocatedError;
use crate::limits;

/// The cells of a column in memory. A column that is shorter than another ends in blanks.
#[derive(Debug, Clone, PartialEq)]
pub enum ColumnValues {
    /// NaN is a blank.
    Numbers(Vec<f64>),
    /// Each is read as the same text in a file would be.
    Text(Vec<String>),
}

impl From<Vec<f64>> for ColumnValues {
    fn from(numbers: Vec<f64>) -> Self {
        Self::Numbers(numbers)
    }
}

impl From<Vec<String>> for ColumnValues {
    fn from(texts: Vec<String>) -> Self {
        Self::Text(texts)
    }
}

impl From<Vec<&str>> for ColumnValues {
    fn from(texts: Vec<&str>) -> Self {
        Self::Text(texts.into_iter().map(str::to_owned).collect())
    }
}

impl ColumnValues {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Text(texts) => texts.len(),
        }
    }

    #[inline]
    fn get_cell(&self, index: usize) -> Cell<'_> {
        let cell = match self {
            Self::Numbers(numbers) => {
                numbers.get(index).copied().filter(|value| !value.is_nan()).map(Cell::Number)
            }
            Self::Text(texts) => texts.get(index).map(|text| Cell::Text(text)),
        };
        cell.unwrap_or(Cell::Text(""))
    }
}

#[derive(Debug)]
pub(crate) struct Columns(pub Vec<(String, ColumnValues)>);

impl Columns {
    pub(super) fn scan(
        &self,
        selection: Selection,
        mut visit: impl FnMut(Row) -> ControlFlow<()>,
    ) -> Result<(), LocatedError> {
        if self.0.len() > limits::MAX_COLUMNS {
            return Err(too_many_columns().into());
        }
        let mut buffer = RowBuffer::default();
        self.0.iter().for_each(|(name, _)| buffer.push(Cell::Text(name)));
        if self.0.is_empty() || visit(buffer.as_row(1)).is_break() {
            return Ok(());
        }
        let selected: Vec<usize> = match selection {
            Selection::Preview => (0..self.0.len()).collect(),
            Selection::Columns(columns) => columns.to_vec(),
        };
        buffer.slots.fill(Slot::Span(0, 0));
        for index in 0..self.0.iter().map(|(_, values)| values.len()).max().unwrap_or(0) {
            buffer.text.clear();
            for &column in &selected {
                buffer.slots[column] = buffer.store(self.0[column].1.get_cell(index));
            }
            if visit(buffer.as_row(index as u64 + 2)).is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Bytes that differ whenever the columns do, to be hashed.
    pub(super) fn encode(&self) -> Vec<u8> {
        let encode_text = |text: &str| [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat();
        let mut bytes = Vec::new();
        for (name, values) in &self.0 {
            bytes.extend(encode_text(name));
            bytes.push(matches!(values, ColumnValues::Text(_)).into());
            bytes.extend((values.len() as u64).to_le_bytes());
            match values {
                ColumnValues::Numbers(numbers) => {
                    bytes.extend(numbers.iter().flat_map(|value| value.to_le_bytes()))
                }
                ColumnValues::Text(texts) => bytes.extend(texts.iter().flat_map(|text| encode_text(text))),
            }
        }
        bytes
    }
}

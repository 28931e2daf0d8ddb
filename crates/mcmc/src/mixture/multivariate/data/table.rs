//! The input of a fit: named numeric columns, and optionally a known label for some rows.

use std::collections::BTreeSet;

use crate::mixture::data::observations::MAX_MAGNITUDE;
use crate::mixture::error::{EntryErrorKind, MixtureError};
use crate::mixture::settings::Settings;

/// Rows of measurements. NaN marks a missing cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    column_names: Vec<String>,
    values: Vec<f64>,
    label_names: Vec<String>,
    /// For each row an index into `label_names`; empty if no row has a label.
    labels: Vec<Option<u8>>,
}

impl Table {
    /// The maximum number of columns.
    pub const MAX_COLUMNS: usize = 100;
    /// The maximum number of cells, which take 8 bytes each.
    pub const MAX_CELLS: usize = 200_000_000;

    /// Takes `values` in row-major order.
    pub fn from_rows(column_names: Vec<String>, mut values: Vec<f64>) -> Result<Self, MixtureError> {
        let column_count = column_names.len();
        MixtureError::check_limit("the number of columns", column_count, 1, Self::MAX_COLUMNS)?;
        MixtureError::check_limit("the number of cells", values.len(), 0, Self::MAX_CELLS)?;
        check_rows(&values, column_count)?;
        // Rows are sorted by their bits, so −0 and every NaN get one representation.
        values.iter_mut().for_each(|value| *value = if value.is_nan() { f64::NAN } else { *value + 0.0 });
        let mut names = BTreeSet::new();
        if let Some(name) = column_names.iter().find(|name| !names.insert(*name)) {
            return Err(MixtureError::RepeatedColumn { name: name.clone() });
        }
        Ok(Self { column_names, values, label_names: Vec::new(), labels: Vec::new() })
    }

    /// Takes pairs of a name and a column.
    pub fn from_columns(columns: &[(&str, &[f64])]) -> Result<Self, MixtureError> {
        let row_count = columns.first().map_or(0, |(_, column)| column.len());
        if let Some((_, column)) = columns.iter().find(|(_, column)| column.len() != row_count) {
            return Err(MixtureError::LengthMismatch { expected: row_count, actual: column.len() });
        }
        let values = (0..row_count).flat_map(|row| columns.iter().map(move |(_, column)| column[row]));
        Self::from_rows(columns.iter().map(|(name, _)| (*name).to_owned()).collect(), values.collect())
    }

    /// Adds each row's known group, or `None` where it is unknown. Each distinct label names one group.
    pub fn with_labels<'a>(
        self,
        labels: impl IntoIterator<Item = Option<&'a str>>,
    ) -> Result<Self, MixtureError> {
        let labels: Vec<Option<&str>> = labels.into_iter().collect();
        if labels.len() != self.row_count() {
            return Err(MixtureError::LengthMismatch { expected: self.row_count(), actual: labels.len() });
        }
        let usable = self.rows().zip(&labels).filter(|(row, _)| is_observed(row));
        let mut names = BTreeSet::new();
        names.extend(usable.filter_map(|(_, label)| *label));
        let names = Vec::from_iter(names);
        MixtureError::check_limit("the number of distinct labels", names.len(), 0, Settings::MAX_COMPONENTS)?;
        Ok(Self {
            labels: labels.iter().map(|label| Some(names.binary_search(&(*label)?).ok()? as u8)).collect(),
            label_names: names.into_iter().map(str::to_owned).collect(),
            ..self
        })
    }

    /// The names of the columns.
    pub fn column_names(&self) -> &[String] {
        &self.column_names
    }

    /// The distinct labels, sorted.
    pub fn label_names(&self) -> &[String] {
        &self.label_names
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.values.len() / self.column_names.len()
    }

    /// Every cell, in row-major order.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The cells of each row.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.column_names.len())
    }

    /// The cells of one row. Like indexing, it panics if there is no such row.
    pub fn get_row(&self, index: usize) -> &[f64] {
        &self.values[index * self.column_names.len()..][..self.column_names.len()]
    }

    /// The index in [`label_names`](Self::label_names) of a row's label.
    pub fn get_label(&self, row: usize) -> Option<usize> {
        self.labels.get(row).copied().flatten().map(usize::from)
    }
}

/// Whether any cell of `row` has a value.
pub fn is_observed(row: &[f64]) -> bool {
    row.iter().any(|value| !value.is_nan())
}

/// Rejects `values` that are not whole rows of numbers within range or NaN.
pub fn check_rows(values: &[f64], column_count: usize) -> Result<(), MixtureError> {
    if !values.len().is_multiple_of(column_count) {
        let expected = values.len().next_multiple_of(column_count);
        return Err(MixtureError::LengthMismatch { expected, actual: values.len() });
    }
    values.iter().position(|value| value.abs() > MAX_MAGNITUDE).map_or(Ok(()), |index| {
        let kind = EntryErrorKind::OutOfRange { value: values[index] };
        Err(MixtureError::Entry { index: index / column_count, kind })
    })
}

//! Selects the usable columns, puts columns and rows in a canonical order, and dequantises rounded values.

use rand::RngExt;
use rayon::prelude::*;
use windrow_dist::triangle::{factorise_cholesky, get_row_offset};
use windrow_sim::{Stream, Streams};

use super::table::{Table, is_observed};
use super::ties::Ties;
use super::transform::{TRANSFORM_COUNT, Transform, list_transforms};
use crate::mixture::error::MixtureError;
use crate::mixture::multivariate::matrix::{Symmetric, subtract};
use crate::mixture::multivariate::warning::Warning;

/// The maximum number of rows in the subsample on which models are compared and chains are run.
pub const MAX_SAMPLE_ROWS: usize = 5000;
/// The number of rows of each label that the subsample is sure to hold.
const MIN_LABEL_ROWS: usize = 20;
/// A column with fewer values than this says nothing about groups.
const MIN_OBSERVED_CELLS: usize = 3;
/// The fraction of its variance that a column must keep after regression on the earlier ones.
const MIN_RESIDUAL_VARIANCE: f64 = 1e-9;
/// The seed of everything that decides the model, so that the user's seed changes only the draws.
pub const SELECTION_SEED: u64 = 0x5e1ec7;

/// A column of the model.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its index in the table.
    pub index: usize,
    pub ties: Ties,
    pub transforms: [Transform; TRANSFORM_COUNT],
    /// The minimum and maximum of its values.
    pub range: (f64, f64),
    /// A key that does not depend on the column's unit or position.
    sort_key: (usize, f64),
}

/// The table as the model sees it.
pub struct Prepared<'a> {
    pub table: &'a Table,
    pub columns: Vec<Column>,
    /// The indices of the rows that have a value, in canonical order.
    pub row_indices: Vec<usize>,
    /// Evenly spaced elements of `row_indices`, or all of them.
    pub sample_indices: Vec<usize>,
    /// The dequantised cells of those rows, row-major.
    pub sample: Vec<f64>,
    pub sample_labels: Vec<Option<usize>>,
    pub warnings: Vec<Warning>,
}

impl<'a> Prepared<'a> {
    pub fn new(table: &'a Table) -> Result<Self, MixtureError> {
        let names = table.column_names();
        let described: Vec<_> =
            (0..names.len()).into_par_iter().map(|index| describe_column(table, index)).collect();
        let constant_names = names.iter().zip(&described).filter(|(_, column)| column.is_none());
        let mut warnings: Vec<Warning> =
            constant_names.map(|(name, _)| Warning::ConstantColumn { name: name.clone() }).collect();
        let mut columns: Vec<Column> = described.into_iter().flatten().collect();
        if columns.is_empty() {
            return Err(MixtureError::NoVaryingColumn);
        }
        columns.sort_by(|a, b| a.sort_key.partial_cmp(&b.sort_key).unwrap_or(std::cmp::Ordering::Equal));
        while let Some(index) = find_dependent_column(table, &columns) {
            warnings.push(Warning::DependentColumn { name: names[columns.remove(index).index].clone() });
        }
        let row_indices = sort_rows(table, &columns);
        if row_indices.len() < 2 * columns.len() + 2 {
            return Err(MixtureError::TooFewRows {
                row_count: row_indices.len(),
                column_count: columns.len(),
            });
        }
        let sample_indices = select_sample(table, &row_indices);
        let mut prepared = Self {
            table,
            columns,
            row_indices,
            sample: Vec::new(),
            sample_labels: sample_indices.iter().map(|&row| table.get_label(row)).collect(),
            sample_indices,
            warnings,
        };
        let mut stream = Streams::new(SELECTION_SEED).stream(0);
        prepared.sample = prepared.dequantise(&prepared.sample_indices, &mut stream);
        Ok(prepared)
    }

    /// The model's columns of the `rows`, each cell with triangular noise of up to its rounding width.
    ///
    /// The result has a continuous density, the frequency polygon, so no component can collapse onto tied values.
    pub fn dequantise(&self, rows: &[usize], stream: &mut Stream) -> Vec<f64> {
        let mut values = Vec::with_capacity(rows.len() * self.columns.len());
        for &row in rows {
            let cells = self.table.get_row(row);
            values.extend(self.columns.iter().map(|column| {
                let value = cells[column.index];
                value + column.ties.get_width(value) * (stream.random::<f64>() - stream.random::<f64>())
            }));
        }
        values
    }

    /// The transform of each column, given its index in [`Column::transforms`].
    pub fn get_transforms(&self, indices: &[usize]) -> Vec<Transform> {
        self.columns.iter().zip(indices).map(|(column, &index)| column.transforms[index]).collect()
    }

    pub fn is_subsampled(&self) -> bool {
        self.sample_indices.len() < self.row_indices.len()
    }
}

/// `None` for a column that is constant or all but empty.
fn describe_column(table: &Table, index: usize) -> Option<Column> {
    let mut values: Vec<f64> = table.rows().map(|row| row[index]).filter(|value| !value.is_nan()).collect();
    values.sort_unstable_by(f64::total_cmp);
    let range = (*values.first()?, *values.last()?);
    let magnitude = range.0.abs().max(range.1.abs());
    if values.len() < MIN_OBSERVED_CELLS || range.1 - range.0 <= (1e-13 * magnitude).max(1e-100) {
        return None;
    }
    let transforms = list_transforms(&values);
    let deviation: f64 = values.iter().map(|&value| transforms[0].apply(value).abs().sqrt()).sum();
    Some(Column {
        index,
        ties: Ties::infer(&values),
        transforms,
        range,
        sort_key: (table.row_count() - values.len(), deviation),
    })
}

/// The first of `columns` that is a linear function of those before it in the rows that have them all.
fn find_dependent_column(table: &Table, columns: &[Column]) -> Option<usize> {
    let standardise = |row: &[f64]| -> Vec<f64> {
        columns.iter().map(|column| column.transforms[0].apply(row[column.index])).collect()
    };
    let complete = table.rows().filter(|row| columns.iter().all(|column| !row[column.index].is_nan()));
    let rows: Vec<Vec<f64>> =
        complete.step_by(table.row_count().div_ceil(MAX_SAMPLE_ROWS)).map(standardise).collect();
    if rows.len() < columns.len() + 2 {
        return None;
    }
    // Weights leave an exact dependence intact, and keep one gross outlier from imitating one.
    let compute_weight = |row: &[f64]| row.iter().fold(1.0, |sum, value| sum + value * value).recip();
    let centre = rows.iter().max_by(|a, b| compute_weight(a).total_cmp(&compute_weight(b)))?;
    let mut gram = Symmetric::zeros(columns.len());
    rows.iter().for_each(|row| gram.add_outer_product(compute_weight(row), &subtract(row, centre)));
    let mut factor: Vec<f64> = (0..columns.len()).flat_map(|row| gram.row(row)).copied().collect();
    factorise_cholesky(&mut factor, columns.len());
    // A column that is constant in these rows varies in others, and so stays.
    (0..columns.len()).take_while(|&index| gram.get(index, index) > 0.0).find(|&index| {
        let residual = factor[get_row_offset(index) + index].powi(-2) / gram.get(index, index);
        residual.is_nan() || residual < MIN_RESIDUAL_VARIANCE
    })
}

/// The rows with a value in any of `columns`, in lexicographic order, so that their order in the table is immaterial.
fn sort_rows(table: &Table, columns: &[Column]) -> Vec<usize> {
    let get_cells = |row: usize| columns.iter().map(move |column| table.get_row(row)[column.index]);
    let mut keyed: Vec<(f64, usize)> = (0..table.row_count())
        .filter(|&row| get_cells(row).any(|value| is_observed(&[value])))
        .map(|row| (table.get_row(row)[columns[0].index], row))
        .collect();
    keyed.par_sort_unstable_by(|&(first_a, a), &(first_b, b)| {
        first_a.total_cmp(&first_b).then_with(|| {
            let order =
                get_cells(a).zip(get_cells(b)).map(|(a, b)| a.total_cmp(&b)).find(|order| order.is_ne());
            order.unwrap_or_else(|| table.get_label(a).cmp(&table.get_label(b)))
        })
    });
    keyed.into_iter().map(|(_, row)| row).collect()
}

/// A systematic sample of the sorted `rows`, and enough further rows of each rare label.
fn select_sample(table: &Table, rows: &[usize]) -> Vec<usize> {
    let mut label_counts = vec![0; table.label_names().len()];
    rows.iter().filter_map(|&row| table.get_label(row)).for_each(|label| label_counts[label] += 1);
    let is_selected =
        |index: usize, size: usize, total: usize| (index * size + total / 2) % total < size.min(total);
    let mut seen_counts = vec![0; label_counts.len()];
    let mut is_kept_for_label = |label: usize| {
        seen_counts[label] += 1;
        is_selected(seen_counts[label], MIN_LABEL_ROWS, label_counts[label])
    };
    let selected = rows.iter().enumerate().filter(|&(index, &row)| {
        table.get_label(row).is_some_and(&mut is_kept_for_label)
            || is_selected(index, MAX_SAMPLE_ROWS, rows.len())
    });
    selected.map(|(_, &row)| row).collect()
}

//! Rows on the model's scale, in column-major blocks for vector kernels.

use super::transform::Transform;

/// The maximum number of rows in a block.
pub const BLOCK_ROWS: usize = 256;

/// Up to [`BLOCK_ROWS`] rows.
#[derive(Clone, Debug)]
pub struct Block {
    pub row_count: usize,
    /// The length of a column: `row_count`, padded with zeros to whole vectors.
    pub stride: usize,
    /// Column after column, with NaN for a missing cell.
    pub values: Vec<f64>,
    /// For each row, the columns that it lacks.
    pub missing_columns: Vec<Vec<usize>>,
    /// For each row, the index of its known label; empty if no row has one.
    pub labels: Vec<Option<usize>>,
}

impl Block {
    /// Transforms row-major `rows`, which have a cell for each of the `transforms`.
    pub fn new(rows: &[f64], transforms: &[Transform], labels: &[Option<usize>]) -> Self {
        let row_count = rows.len() / transforms.len();
        let stride = row_count.next_multiple_of(windrow_dist::vector::LANES);
        let mut values = vec![0.0; stride * transforms.len()];
        let mut missing_columns = vec![Vec::new(); row_count];
        for (index, row) in rows.chunks(transforms.len()).enumerate() {
            for (column, (&value, transform)) in row.iter().zip(transforms).enumerate() {
                values[column * stride + index] = transform.apply(value);
                if value.is_nan() {
                    missing_columns[index].push(column);
                }
            }
        }
        let labels = if labels.iter().any(Option::is_some) { labels.to_vec() } else { Vec::new() };
        Self { row_count, stride, values, missing_columns, labels }
    }

    /// Splits any number of rows into blocks. `labels` has one element for each row.
    pub fn split(rows: &[f64], transforms: &[Transform], labels: &[Option<usize>]) -> Vec<Self> {
        let chunks = rows.chunks(BLOCK_ROWS * transforms.len()).zip(labels.chunks(BLOCK_ROWS));
        chunks.map(|(rows, labels)| Self::new(rows, transforms, labels)).collect()
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.values[column * self.stride + row]
    }
}

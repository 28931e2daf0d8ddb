//! Weighted sufficient statistics of the rows of one component.

use fearless_simd::{Level, dispatch, prelude::*};
use windrow_dist::vector::{self, LANES, Lanes};

use crate::mixture::multivariate::data::block::Block;
use crate::mixture::multivariate::matrix::{Symmetric, add_scaled};

/// Sums over rows, about a fixed origin such as the component's current mean.
#[derive(Clone, Debug)]
pub struct Statistics {
    /// The sum of the responsibilities.
    pub count: f64,
    /// The sum of the weights: responsibilities times latent precision factors.
    pub weight: f64,
    pub sum: Vec<f64>,
    pub scatter: Symmetric,
}

impl Statistics {
    pub fn zeros(dimension: usize) -> Self {
        Self { count: 0.0, weight: 0.0, sum: vec![0.0; dimension], scatter: Symmetric::zeros(dimension) }
    }

    pub fn add(&mut self, other: &Self) {
        (self.count, self.weight) = (self.count + other.count, self.weight + other.weight);
        add_scaled(&mut self.sum, 1.0, &other.sum);
        self.scatter.add_scaled(1.0, &other.scatter);
    }

    /// Moves the origin by `offset`.
    pub fn shift_origin(&mut self, offset: &[f64]) {
        for (row, &shift) in offset.iter().enumerate() {
            let entries = self.scatter.row_mut(row);
            add_scaled(entries, self.weight * shift - self.sum[row], offset);
            add_scaled(entries, -shift, &self.sum);
        }
        add_scaled(&mut self.sum, -self.weight, offset);
    }

    /// Moves `origin` to the weighted mean.
    pub fn recentre(&mut self, origin: &mut [f64]) {
        let offset: Vec<f64> = self.sum.iter().map(|sum| sum / self.weight.max(f64::MIN_POSITIVE)).collect();
        self.shift_origin(&offset);
        add_scaled(origin, 1.0, &offset);
    }
}

/// Rows of one block that await addition to one component's [`Statistics`], which is then a vectorised product.
#[derive(Default)]
pub struct Batch {
    rows: Vec<usize>,
    root_weights: Vec<f64>,
    /// The position in the batch, the column and the residual of each imputed cell.
    imputed: Vec<(usize, usize, f64)>,
    columns: Vec<f64>,
}

impl Batch {
    #[inline]
    pub fn push(&mut self, row: usize, weight: f64) {
        self.rows.push(row);
        self.root_weights.push(weight.sqrt());
    }

    /// Takes the `missing` cells of the last row from `residual`.
    pub fn impute(&mut self, missing: &[usize], residual: &[f64]) {
        self.imputed.extend(missing.iter().map(|&column| (self.rows.len() - 1, column, residual[column])));
    }

    /// Adds the rows to everything in `statistics` but its count, and empties the batch.
    pub fn flush(&mut self, block: &Block, origin: &[f64], statistics: &mut Statistics) {
        if self.rows.is_empty() {
            return;
        }
        let stride = self.rows.len().next_multiple_of(LANES);
        self.columns.clear();
        for (cells, centre) in block.values.chunks(block.stride).zip(origin) {
            let rows = self.rows.iter().zip(&self.root_weights);
            self.columns.extend(rows.map(|(&row, root_weight)| (cells[row] - centre) * root_weight));
            self.columns.resize(self.columns.len().next_multiple_of(LANES), 0.0);
        }
        for (position, column, residual) in self.imputed.drain(..) {
            self.columns[column * stride + position] = residual * self.root_weights[position];
        }
        self.root_weights.resize(stride, 0.0);
        dispatch!(Level::new(), simd => add_products(simd, &self.columns, &self.root_weights, statistics));
        self.rows.clear();
        self.root_weights.clear();
    }
}

#[inline(always)]
fn add_products<S: Simd>(simd: S, columns: &[f64], root_weights: &[f64], statistics: &mut Statistics) {
    statistics.weight += compute_dot(simd, root_weights, root_weights);
    for (row, left) in columns.chunks_exact(root_weights.len()).enumerate() {
        statistics.sum[row] += compute_dot(simd, left, root_weights);
        for (entry, right) in statistics.scatter.row_mut(row).iter_mut().zip(columns.chunks_exact(left.len()))
        {
            *entry += compute_dot(simd, left, right);
        }
    }
}

#[inline(always)]
fn compute_dot<S: Simd>(simd: S, left: &[f64], right: &[f64]) -> f64 {
    let mut total = Lanes::splat(simd, 0.0);
    for (left, right) in left.as_chunks::<LANES>().0.iter().zip(right.as_chunks::<LANES>().0) {
        total += Lanes::load_array_ref(simd, left) * Lanes::load_array_ref(simd, right);
    }
    vector::sum(total)
}

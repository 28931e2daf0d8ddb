//! Symmetric positive definite matrices of a few dozen rows, in packed lower-triangular storage.

use windrow_dist::triangle::{factorise_cholesky, get_entry, get_row_offset, whiten};
use windrow_dist::variate::{sample_gamma, sample_normal};
use windrow_dist::vector::dot;
use windrow_sim::Stream;

/// A symmetric matrix.
#[derive(Clone, Debug, PartialEq)]
pub struct Symmetric {
    size: usize,
    entries: Vec<f64>,
}

/// Adds `factor` × `source` to `target`, over the length of the shorter.
#[inline]
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += factor * source);
}

pub fn subtract(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(left, right)| left - right).collect()
}

impl Symmetric {
    pub fn zeros(size: usize) -> Self {
        Self { size, entries: vec![0.0; get_row_offset(size)] }
    }

    /// `compute_entry` is called with `column` ≤ `row`.
    pub fn from_fn(size: usize, mut compute_entry: impl FnMut(usize, usize) -> f64) -> Self {
        let mut entries = Vec::with_capacity(get_row_offset(size));
        (0..size).for_each(|row| entries.extend((0..=row).map(|column| compute_entry(row, column))));
        Self { size, entries }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        get_entry(&self.entries, row, column)
    }

    /// The entries of `row` up to the diagonal.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.entries[get_row_offset(row)..][..=row]
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.entries[get_row_offset(row)..][..=row]
    }

    pub fn diagonal(&self) -> Vec<f64> {
        (0..self.size).map(|index| self.get(index, index)).collect()
    }

    #[must_use]
    pub fn scaled(mut self, factor: f64) -> Self {
        self.entries.iter_mut().for_each(|entry| *entry *= factor);
        self
    }

    pub fn add_scaled(&mut self, factor: f64, other: &Self) {
        add_scaled(&mut self.entries, factor, &other.entries);
    }

    /// Adds `factor` × v vᵀ to the leading block with the size of `vector`.
    #[inline]
    pub fn add_outer_product(&mut self, factor: f64, vector: &[f64]) {
        for (row, value) in vector.iter().enumerate() {
            add_scaled(self.row_mut(row), factor * value, vector);
        }
    }

    pub fn add_to_diagonal(&mut self, values: impl IntoIterator<Item = f64>) {
        (0..self.size)
            .zip(values)
            .for_each(|(index, value)| self.entries[get_row_offset(index) + index] += value);
    }

    /// tr(`self` × `other`).
    pub fn compute_product_trace(&self, other: &Self) -> f64 {
        let diagonal: f64 =
            (0..self.size).map(|index| self.get(index, index) * other.get(index, index)).sum();
        2.0 * dot(&self.entries, &other.entries) - diagonal
    }

    pub fn multiply(&self, vector: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; self.size];
        for row in 0..self.size {
            product[row] = dot(self.row(row), vector);
            add_scaled(&mut product[..row], vector[row], self.row(row));
        }
        product
    }

    /// Not finite unless the matrix is positive definite.
    pub fn into_ln_determinant(mut self) -> f64 {
        factorise_cholesky(&mut self.entries, self.size)
    }

    /// The solution x of `self` × x = `vector`.
    pub fn solve(mut self, mut vector: Vec<f64>) -> Vec<f64> {
        factorise_cholesky(&mut self.entries, self.size);
        whiten(&self.entries, &mut vector);
        back_substitute(&self.entries, &mut vector);
        vector
    }

    pub fn invert(self) -> Self {
        Whitener::new(self).to_precision()
    }
}

/// Multiplies `vector` by the inverse transpose of a factor from [`factorise_cholesky`].
pub fn back_substitute(factor: &[f64], vector: &mut [f64]) {
    for row in (0..vector.len()).rev() {
        let entries = &factor[get_row_offset(row)..][..=row];
        vector[row] *= entries[row];
        let value = vector[row];
        add_scaled(&mut vector[..row], -value, entries);
    }
}

/// The lower-triangular W with WᵀW = Σ⁻¹, which maps a vector of covariance Σ to one of covariance I.
#[derive(Clone, Debug)]
pub struct Whitener {
    lower: Symmetric,
    /// ln |Σ|, which is not finite unless Σ is positive definite.
    pub ln_determinant: f64,
}

impl Whitener {
    pub fn new(mut covariance: Symmetric) -> Self {
        let ln_determinant = factorise_cholesky(&mut covariance.entries, covariance.size);
        // Row r of the inverse replaces row r of the factor: entry c is read before the sum reaches it.
        for row in 0..covariance.size {
            let (inverted, rest) = covariance.entries.split_at_mut(get_row_offset(row));
            let reciprocal = rest[row];
            for column in 0..row {
                let factor = -reciprocal * std::mem::take(&mut rest[column]);
                add_scaled(rest, factor, &inverted[get_row_offset(column)..][..=column]);
            }
        }
        Self { lower: covariance, ln_determinant }
    }

    /// The whitener of a draw from the inverse Wishart distribution, by the Bartlett decomposition.
    pub fn sample_inverse_wishart(scale: Symmetric, degrees_of_freedom: f64, stream: &mut Stream) -> Self {
        let size = scale.size;
        let Self { mut lower, mut ln_determinant } = Self::new(scale);
        for row in (0..size).rev() {
            let (above, rest) = lower.entries.split_at_mut(get_row_offset(row));
            let shape = 0.5 * (degrees_of_freedom - (size - 1 - row) as f64);
            let chi_square = 2.0 * sample_gamma(shape, stream);
            ln_determinant -= chi_square.ln();
            rest[..=row].iter_mut().for_each(|entry| *entry *= chi_square.sqrt());
            for other in 0..row {
                add_scaled(rest, sample_normal(stream), &above[get_row_offset(other)..][..=other]);
            }
        }
        Self { lower, ln_determinant }
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        self.lower.row(row)
    }

    pub fn whiten(&self, vector: &[f64]) -> Vec<f64> {
        (0..self.lower.size).map(|row| dot(self.row(row), vector)).collect()
    }

    /// The squared Mahalanobis length of `vector`.
    pub fn compute_distance(&self, vector: &[f64]) -> f64 {
        (0..self.lower.size).map(|row| dot(self.row(row), vector).powi(2)).sum()
    }

    pub fn to_precision(&self) -> Symmetric {
        let mut precision = Symmetric::zeros(self.lower.size);
        (0..self.lower.size).for_each(|row| precision.add_outer_product(1.0, self.row(row)));
        precision
    }
}

/// A draw from the normal distribution with this `precision` and the mean `precision`⁻¹ × `shift`.
pub fn sample_multivariate_normal(
    mut precision: Symmetric,
    mut shift: Vec<f64>,
    stream: &mut Stream,
) -> Vec<f64> {
    factorise_cholesky(&mut precision.entries, precision.size);
    whiten(&precision.entries, &mut shift);
    shift.iter_mut().for_each(|value| *value += sample_normal(stream));
    back_substitute(&precision.entries, &mut shift);
    shift
}

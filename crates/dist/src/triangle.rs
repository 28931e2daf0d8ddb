//! Small symmetric matrices, stored as their packed lower triangle in row-major order.
//!
//! These are for inner loops: like indexing, they panic on a slice too short for the size given.
//!
//! ```
//! use windrow_dist::triangle::{factorise_cholesky, whiten};
//!
//! // [[4, 2], [2, 10]] has determinant 36 and the Cholesky factor [[2, 0], [1, 3]].
//! let mut matrix = [4.0, 2.0, 10.0];
//! assert!((factorise_cholesky(&mut matrix, 2) - 36f64.ln()).abs() < 1e-12);
//! let mut vector = [2.0, 7.0];
//! whiten(&matrix, &mut vector);
//! assert_eq!(vector, [1.0, 2.0]);
//! ```

use crate::vector::dot;

/// The offset of `row`; also the length of a triangle with that many rows.
#[inline]
pub fn get_row_offset(row: usize) -> usize {
    row * (row + 1) / 2
}

/// The entry at `row` and `column`, in either order.
#[inline]
pub fn get_entry(triangle: &[f64], row: usize, column: usize) -> f64 {
    triangle[get_row_offset(row.max(column)) + row.min(column)]
}

/// Replaces a positive definite matrix by its Cholesky factor L, storing the reciprocals of L's diagonal.
/// Returns the log determinant, which is not finite for any other matrix.
pub fn factorise_cholesky(triangle: &mut [f64], size: usize) -> f64 {
    let mut ln_determinant = 0.0;
    for row in 0..size {
        let (factored, rest) = triangle.split_at_mut(get_row_offset(row));
        let (left, diagonal) = rest.split_at_mut(row);
        whiten(factored, left);
        let pivot = diagonal[0] - dot(left, left);
        ln_determinant += pivot.ln();
        diagonal[0] = pivot.sqrt().recip();
    }
    ln_determinant
}

/// Multiplies `vector` by the inverse of a factor from [`factorise_cholesky`].
#[inline]
pub fn whiten(factor: &[f64], vector: &mut [f64]) {
    for row in 0..vector.len() {
        let entries = &factor[get_row_offset(row)..][..=row];
        vector[row] = (vector[row] - dot(&entries[..row], &vector[..row])) * entries[row];
    }
}

//! Unnormalised log probabilities, and the SIMD pass that sums them.

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::Array2;
use rayon::prelude::*;
use windrow_dist::vector::{self, LANES, Lanes};

/// Cells this far below the maximum count as zero, which avoids slow subnormal arithmetic.
const LN_NEGLIGIBLE: f64 = -650.0;

/// A block of rows is one parallel task. Its size depends on the grid alone, so sums have a fixed order.
const MIN_BLOCK_CELLS: usize = 1 << 16;
const MAX_BLOCKS: usize = 64;

/// A grid's log weights as a matrix: a column for each point of the last axis, and a row for each
/// combination of the others.
///
/// The weight at (i, j) is `rows[i] + columns[j] + row_factors[i] * column_factors[j] + cells[(i, j)]`.
/// Priors and the normal likelihood need only the vectors, so they never fill an array.
#[derive(Debug, Clone)]
pub(crate) struct LnWeights {
    pub rows: Vec<f64>,
    pub columns: Vec<f64>,
    pub row_factors: Vec<f64>,
    pub column_factors: Vec<f64>,
    pub cells: Option<Array2<f64>>,
}

/// The probability of each row and of each column, and the log of the weights' sum.
#[derive(Debug, Clone)]
pub(crate) struct Totals {
    pub rows: Vec<f64>,
    pub columns: Vec<f64>,
    pub ln_sum: f64,
}

/// Sums of weights over a block of rows, each divided by the exponential of an offset.
struct BlockSums {
    row_sums: Vec<f64>,
    row_offsets: Vec<f64>,
    column_sums: Vec<f64>,
    offset: f64,
}

impl LnWeights {
    /// The outer sum of two vectors.
    pub fn outer(rows: Vec<f64>, columns: Vec<f64>) -> Self {
        let (row_factors, column_factors) = (vec![0.0; rows.len()], vec![0.0; columns.len()]);
        Self { rows, columns, row_factors, column_factors, cells: None }
    }

    pub fn from_cells(cells: Array2<f64>) -> Self {
        let zeros = Self::outer(vec![0.0; cells.nrows()], vec![0.0; cells.ncols()]);
        Self { cells: Some(cells), ..zeros }
    }

    /// Every weight, plus `shift`.
    pub fn to_array(&self, shift: f64) -> Array2<f64> {
        let mut array = Array2::from_shape_fn((self.rows.len(), self.columns.len()), |(i, j)| {
            self.rows[i] + self.columns[j] + self.row_factors[i] * self.column_factors[j]
        });
        if let Some(cells) = &self.cells {
            array += cells;
        }
        array + shift
    }

    /// `None` if every weight is zero.
    pub fn compute_totals(&self) -> Option<Totals> {
        self.compute_totals_at_level(Level::new())
    }

    fn compute_totals_at_level(&self, level: Level) -> Option<Totals> {
        let rows = self.rows.len();
        let block_rows = MIN_BLOCK_CELLS.div_ceil(self.columns.len()).max(rows.div_ceil(MAX_BLOCKS));
        let block = |first: usize| dispatch!(level, simd => self.sum_block(simd, first, block_rows.min(rows - first)));
        let blocks: Vec<BlockSums> = if rows <= block_rows {
            vec![block(0)]
        } else {
            (0..rows).into_par_iter().step_by(block_rows).map(block).collect()
        };

        let offset = blocks.iter().map(|block| block.offset).fold(f64::MIN, f64::max);
        let mut columns = vec![0.0; self.columns.len()];
        let mut rows: Vec<f64> = blocks.iter().flat_map(|b| &b.row_offsets).map(|row| row - offset).collect();
        vector::exp_in_place(&mut rows);
        rows.iter_mut()
            .zip(blocks.iter().flat_map(|block| &block.row_sums))
            .for_each(|(row, sum)| *row *= sum);
        for block in &blocks {
            let scale = (block.offset - offset).exp();
            columns.iter_mut().zip(&block.column_sums).for_each(|(column, sum)| *column += scale * sum);
        }
        let sum: f64 = columns.iter().sum();
        rows.iter_mut().chain(&mut columns).for_each(|mass| *mass /= sum);
        (sum > 0.0).then(|| Totals { rows, columns, ln_sum: offset + sum.ln() })
    }

    #[inline(always)]
    fn sum_block<S: Simd>(&self, simd: S, first: usize, count: usize) -> BlockSums {
        let zero = Lanes::splat(simd, 0.0);
        let (mut columns, mut factors) = (Vec::new(), Vec::new());
        for (terms, column_factors) in self.columns.chunks(LANES).zip(self.column_factors.chunks(LANES)) {
            columns.push(vector::load(simd, terms, f64::NEG_INFINITY));
            factors.push(vector::load(simd, column_factors, 0.0));
        }
        let (mut weights, mut column_sums) = (vec![zero; columns.len()], vec![zero; columns.len()]);
        let (mut row_sums, mut row_offsets) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut offset = f64::MIN;

        for row in first..first + count {
            let (term, factor) = (self.rows[row], self.row_factors[row]);
            for ((weight, &column), &column_factor) in weights.iter_mut().zip(&columns).zip(&factors) {
                *weight = column + term + column_factor * factor;
            }
            if let Some(cells) = self.cells.as_ref().and_then(|cells| cells.row(row).to_slice()) {
                for (weight, cells) in weights.iter_mut().zip(cells.chunks(LANES)) {
                    *weight += vector::load(simd, cells, 0.0);
                }
            }
            let mut maximum = Lanes::splat(simd, offset);
            for &weight in &weights {
                maximum = maximum.max(weight);
            }
            let maximum = maximum.reduce_max();
            if maximum > offset {
                let scale = exp_or_zero(Lanes::splat(simd, offset - maximum));
                for sum in &mut column_sums {
                    *sum = sum.simd_gt(f64::MIN_POSITIVE).select(*sum * scale, zero);
                }
                offset = maximum;
            }
            let mut row_sum = zero;
            for (&weight, column_sum) in weights.iter().zip(&mut column_sums) {
                let mass = exp_or_zero(weight - offset);
                row_sum += mass;
                *column_sum += mass;
            }
            row_sums.push(vector::sum(row_sum));
            row_offsets.push(offset);
        }
        let column_sums = column_sums.iter().flat_map(|lanes| lanes.to_array()).collect();
        BlockSums { row_sums, row_offsets, column_sums, offset }
    }
}

#[inline(always)]
fn exp_or_zero<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    x.simd_gt(LN_NEGLIGIBLE).select(vector::exp_bounded(x), Lanes::splat(x.simd, 0.0))
}

#[cfg(test)]
mod tests {
    use ndarray::Axis;

    use super::*;

    /// Several blocks of uneven rows, with every kind of term and a row of zeros.
    fn build_weights() -> LnWeights {
        let wave =
            |len: usize, size: f64| (0..len).map(|i| size * (i as f64 * 0.37).sin()).collect::<Vec<_>>();
        let mut rows = wave(700, 900.0);
        rows[0] = f64::NEG_INFINITY;
        LnWeights {
            rows,
            columns: wave(203, 5.0),
            row_factors: wave(700, 2.0),
            column_factors: wave(203, -3.0),
            cells: Some(Array2::from_shape_fn((700, 203), |(i, j)| ((i * j) % 7) as f64 - 5000.0)),
        }
    }

    #[test]
    fn totals_match_scalar_sums() {
        let totals = build_weights().compute_totals().unwrap();
        let masses = build_weights().to_array(-totals.ln_sum).exp();
        for (axis, actual) in [(1, &totals.rows), (0, &totals.columns)] {
            for (expected, actual) in masses.sum_axis(Axis(axis)).iter().zip(actual) {
                assert!((expected - actual).abs() <= 1e-11 * expected + 1e-250, "{expected} {actual}");
            }
        }
    }

    #[test]
    fn totals_are_independent_of_simd_level_and_thread_count() {
        let expected = build_weights().compute_totals().unwrap();
        for (threads, level) in (1..).zip(vector::detect_simd_levels()) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let actual = pool.install(|| build_weights().compute_totals_at_level(level)).unwrap();
            assert_eq!((&actual.rows, &actual.columns), (&expected.rows, &expected.columns));
        }
    }
}

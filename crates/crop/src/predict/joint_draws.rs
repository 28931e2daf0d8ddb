//! Simulated harvests of every block.

use ndarray::{ArcArray, Array3, ArrayView1, ArrayView3, ArrayViewMut1, Axis, Ix3};

use crate::measure::{ByMeasure, Measure};

/// Joint draws of the totals: draw × block × quantity. One draw is one possible harvest, so sums and ratios of
/// its entries are draws of those sums and ratios.
///
/// With several blocks the draws are two Markov chains, one after the other, and neighbours are correlated.
#[derive(Clone, Debug, PartialEq)]
pub struct JointDraws {
    /// Stored as quantity × block × draw, so that each total's draws are contiguous. Clones share the storage.
    totals: ArcArray<f64, Ix3>,
    measures: Vec<Measure>,
}

impl JointDraws {
    /// Each measure has `block_count` vectors of `draw_count` draws.
    pub(crate) fn from_blocks(
        mut blocks: ByMeasure<Vec<Vec<f64>>>,
        block_count: usize,
        draw_count: usize,
    ) -> Self {
        let measures: Vec<_> =
            Measure::ALL.into_iter().filter(|&measure| blocks.get(measure).is_some()).collect();
        let mut totals = Array3::zeros((measures.len(), block_count, draw_count));
        let draws = measures.iter().filter_map(|&measure| blocks.take(measure)).flatten();
        totals
            .rows_mut()
            .into_iter()
            .zip(draws)
            .for_each(|(mut row, draws)| row.assign(&ArrayView1::from(&draws)));
        Self { totals: totals.into_shared(), measures }
    }

    /// The totals, indexed by draw, block and quantity. Blocks are in the order given.
    pub fn totals(&self) -> ArrayView3<'_, f64> {
        self.totals.view().reversed_axes()
    }

    /// What each quantity is: the fruit, then their weight in kilograms, as far as the survey shows them.
    pub fn measures(&self) -> &[Measure] {
        &self.measures
    }

    /// The number of draws.
    pub fn draw_count(&self) -> usize {
        self.totals.len_of(Axis(2))
    }

    /// The number of blocks; 1 for an undivided orchard.
    pub fn block_count(&self) -> usize {
        self.totals.len_of(Axis(1))
    }

    /// The draws of one block's total; `None` for a block or measure that the survey does not have.
    pub fn get_block_draws(&self, block: usize, measure: Measure) -> Option<ArrayView1<'_, f64>> {
        let quantity = self.find_quantity(measure).filter(|_| block < self.block_count())?;
        Some(self.totals.index_axis(Axis(0), quantity).index_axis_move(Axis(0), block))
    }

    /// The draws of the farm's total; `None` for a measure that the survey does not have.
    pub fn sum_blocks(&self, measure: Measure) -> Option<Vec<f64>> {
        self.sum_selected_blocks(0..self.block_count(), measure)
    }

    /// The draws of the total of some `blocks`, such as a variety's; `None` for a block or measure that the
    /// survey does not have.
    pub fn sum_selected_blocks(
        &self,
        blocks: impl IntoIterator<Item = usize>,
        measure: Measure,
    ) -> Option<Vec<f64>> {
        self.find_quantity(measure)?;
        let mut sums = vec![0.0; self.draw_count()];
        for block in blocks {
            let draws = self.get_block_draws(block, measure)?;
            ArrayViewMut1::from(&mut sums).zip_mut_with(&draws, |sum, draw| *sum += draw);
        }
        Some(sums)
    }

    fn find_quantity(&self, measure: Measure) -> Option<usize> {
        self.measures.iter().position(|&own| own == measure)
    }

    pub(crate) fn get_block_draws_mut(
        &mut self,
        block: usize,
        measure: Measure,
    ) -> Option<ArrayViewMut1<'_, f64>> {
        let quantity = self.find_quantity(measure)?;
        Some(self.totals.index_axis_mut(Axis(0), quantity).index_axis_move(Axis(0), block))
    }

    /// Adds the missing measure, if there is one, as a copy of the other.
    pub(crate) fn add_missing_measure(&mut self) {
        if self.measures.len() == 1 {
            self.totals = self.totals.select(Axis(0), &[0, 0]).into_shared();
            self.measures = Measure::ALL.into();
        }
    }

    /// The draws with block `i` taken from block `sources[i]`, which is a permutation.
    pub(crate) fn reorder_blocks(&self, sources: &[usize]) -> Self {
        if sources.is_sorted() {
            return self.clone();
        }
        let mut totals = Array3::zeros(self.totals.raw_dim());
        for (mut block, &source) in totals.axis_iter_mut(Axis(1)).zip(sources) {
            block.assign(&self.totals.index_axis(Axis(1), source));
        }
        Self { totals: totals.into_shared(), measures: self.measures.clone() }
    }
}

//! Rank normalisation. One sort serves the ranks, the folded ranks and the quantiles.

use rayon::prelude::*;
use windrow_dist::special::normal_quantile;

use super::split::SplitChains;

/// Blom's normal scores of every whole and half rank, which all parameters share.
pub(super) struct NormalScores {
    /// The scores of ranks 1, 1.5, 2 and so on up to the middle. The rest mirror them.
    lower_half: Vec<f64>,
}

impl NormalScores {
    pub fn new(count: usize) -> Self {
        // Blom's (rank − 3/8) / (count + 1/4), for the rank 1 + halves / 2.
        let score = |halves: usize| normal_quantile((halves as f64 / 2.0 + 0.625) / (count as f64 + 0.25));
        Self { lower_half: (0..count).into_par_iter().with_min_len(4096).map(score).collect() }
    }

    /// Writes the score of each sorted value to its slot in `series`. Tied values share their average rank.
    fn write(&self, sorted: &[f64], slots: &[u64], series: &mut [f64]) {
        let middle = self.lower_half.len() - 1;
        let mut before = 0;
        for tied in sorted.chunk_by(|a, b| a == b).map(<[f64]>::len) {
            let halves = 2 * before + tied - 1;
            let score = if halves <= middle {
                self.lower_half[halves]
            } else {
                -self.lower_half[2 * middle - halves]
            };
            slots[before..before + tied].iter().for_each(|&slot| series[slot as usize] = score);
            before += tied;
        }
    }
}

/// A reusable buffer for the draws of split chains in rising order.
#[derive(Default)]
pub(super) struct Ranking {
    sorted: Vec<f64>,
    /// The slot in the split chains that each sorted draw came from.
    slots: Vec<u64>,
    /// The draws' distances from their median, in rising order, and their slots.
    distances: Vec<f64>,
    folded_slots: Vec<u64>,
}

impl Ranking {
    /// Sorts the draws that `split` holds.
    pub fn sort(&mut self, split: &mut SplitChains) {
        // Plain integers sort far faster than pairs, so the slot takes the place of a draw's last bits.
        self.slots.clear();
        split.rows().for_each(|row| self.slots.extend(row.map(|slot| slot as u64)));
        let draws = &*split.slots();
        let slot_mask = (draws.len() as u64).next_power_of_two() - 1;
        let draw_of = |key: u64| draws[(key & slot_mask) as usize];
        self.slots.iter_mut().for_each(|key| *key |= to_ordered_bits(draw_of(*key)) & !slot_mask);
        self.slots.sort_unstable();
        for close in self.slots.chunk_by_mut(|a, b| a ^ b <= slot_mask).filter(|close| close.len() > 1) {
            close.sort_unstable_by_key(|&key| to_ordered_bits(draw_of(key)));
        }
        self.slots.iter_mut().for_each(|key| *key &= slot_mask);
        self.sorted.clear();
        self.sorted.extend(self.slots.iter().map(|&slot| draw_of(slot)));
    }

    /// Replaces each draw by the normal score of its rank.
    pub fn write_scores(&self, scores: &NormalScores, split: &mut SplitChains) {
        scores.write(&self.sorted, &self.slots, split.slots());
    }

    /// Replaces each draw by the normal score of the rank of its distance from the median.
    ///
    /// Distances rise both ways from the middle of the sorted draws, so merging the two sides sorts them.
    pub fn write_folded_scores(&mut self, scores: &NormalScores, split: &mut SplitChains) {
        let (count, middle) = (self.sorted.len(), self.sorted.len() / 2);
        let median = self.sorted[middle - 1].midpoint(self.sorted[middle]);
        // Past either end the distance is NaN, whose bits exceed those of any distance.
        let distance = |at: usize| self.sorted.get(at).map_or(f64::NAN, |draw| draw - median).abs();
        self.distances.resize(count, 0.0);
        self.folded_slots.resize(count, 0);
        let (mut low, mut high) = (middle - 1, middle);
        for (nearest, slot) in self.distances.iter_mut().zip(&mut self.folded_slots) {
            let below = distance(low).to_bits() < distance(high).to_bits();
            let at = std::hint::select_unpredictable(below, low, high);
            (*nearest, *slot) = (distance(at), self.slots[at]);
            low = low.wrapping_sub(usize::from(below));
            high += usize::from(!below);
        }
        scores.write(&self.distances, &self.folded_slots, split.slots());
    }

    /// The sorted draws with a few more merged in, after which the ranks no longer apply.
    pub fn merge_sorted(&mut self, more: impl Iterator<Item = f64>) -> &[f64] {
        self.sorted.extend(more);
        if self.sorted.len() > self.slots.len() {
            // The stable sort merges runs that are in order already.
            self.sorted.sort_by(f64::total_cmp);
        }
        &self.sorted
    }
}

/// An integer that orders as `f64::total_cmp` does.
fn to_ordered_bits(value: f64) -> u64 {
    let bits = value.to_bits();
    bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | 1 << 63)
}

//! Counts samples by slot, for both the counting table and the bucket sort.

use fearless_simd::{Level, dispatch};

/// Samples of at least this length are processed in parallel.
pub(super) const MIN_PARALLEL_LENGTH: usize = 1 << 17;

/// The chunk length that gives each thread one chunk.
pub(super) fn get_chunk_length(length: usize) -> usize {
    length.div_ceil(rayon::current_num_threads())
}

/// Calls `visit` with each sample and its slot, which must be below 2^32. The slots of a block are
/// computed first, in a loop that vectorises.
#[inline(always)]
pub(super) fn for_each_slot<T>(samples: &[T], slot: impl Fn(&T) -> usize, mut visit: impl FnMut(&T, usize)) {
    const BLOCK_LENGTH: usize = 128;
    let (level, mut slots) = (Level::new(), [0; BLOCK_LENGTH]);
    for block in samples.chunks(BLOCK_LENGTH) {
        dispatch!(level, _ => for (output, sample) in slots.iter_mut().zip(block) {
            *output = slot(sample) as u32;
        });
        block.iter().zip(&slots).for_each(|(sample, &slot)| visit(sample, slot as usize));
    }
}

/// The number of `samples` in each slot.
pub(super) fn build_histogram<T>(samples: &[T], slot_count: usize, slot: impl Fn(&T) -> usize) -> Vec<u64> {
    let mut counts = vec![0; slot_count];
    let table = counts.as_mut_slice();
    for_each_slot(samples, slot, |_, slot| table[slot] += 1);
    counts
}

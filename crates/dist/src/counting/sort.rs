//! Bucket sort for finite floats, in linear time for smooth data.
//!
//! A large bucket is partitioned again over its own range, and after [`MAX_DEPTH`] levels sorted by
//! comparison, so the worst case is a comparison sort plus a few passes.

use rayon::prelude::*;

use super::histogram::{MIN_PARALLEL_LENGTH, build_histogram, for_each_slot, get_chunk_length};
use crate::numeric::{Extent, round_to_index};

/// Buckets up to this size are left to the final insertion sort.
const MAX_INSERTION_SORT_SIZE: u32 = 16;
const MAX_DEPTH: u32 = 3;
/// With more buckets than this, the scatter no longer fits in the cache.
const MAX_BUCKETS: usize = 1 << 16;
/// A long input is first split into this many partitions, which threads then sort.
const PARTITION_COUNT: usize = 1024;

/// A non-decreasing map from values to `count` buckets. Values outside the range map to the ends.
fn build_bucket_map(min: f64, max: f64, count: usize) -> impl Fn(&f64) -> usize + Copy {
    let last = (count - 1) as f64;
    let scale = last / (max - min);
    move |x| {
        // NaN, from a range that overflows or underflows, also maps to an end.
        let position = (x - min) * scale;
        let position = if position < last { position } else { last };
        round_to_index(if position > 0.0 { position } else { 0.0 })
    }
}

/// The values in increasing order with -0 as 0, and whether any two are equal.
pub(super) fn sort_floats(values: &[f64], extent: Extent) -> (Vec<f64>, bool) {
    let mut sorted = vec![0.0; values.len()];
    if values.len() < MIN_PARALLEL_LENGTH {
        sort_into(values, &mut sorted, extent, MAX_DEPTH, &mut Vec::new());
        let has_ties = has_ties(&sorted);
        return (sorted, has_ties);
    }
    let partitions = partition_into_buckets(values, &mut sorted);
    let sort_partition = |(scratch, ends): &mut (Vec<f64>, Vec<u32>), partition: &mut [f64]| {
        sort_in_place(partition, scratch, MAX_DEPTH, ends);
        has_ties(partition)
    };
    let has_ties =
        partitions.into_par_iter().map_init(Default::default, sort_partition).reduce(|| false, |a, b| a | b);
    (sorted, has_ties)
}

fn has_ties(sorted: &[f64]) -> bool {
    sorted.windows(2).fold(false, |has_tie, pair| has_tie | (pair[0] == pair[1]))
}

/// Fills `out` with `values` in [`PARTITION_COUNT`] partitions, each entirely below the next, and returns them.
fn partition_into_buckets<'a>(values: &[f64], mut out: &'a mut [f64]) -> Vec<&'a mut [f64]> {
    // The range comes from a sample's inner quantiles, so that outliers do not unbalance the partitions.
    let mut sample: Vec<f64> = values.iter().step_by(values.len() / 1024).copied().collect();
    sample.sort_unstable_by(f64::total_cmp);
    let partition = build_bucket_map(sample[2], sample[sample.len() - 3], PARTITION_COUNT);

    let chunks = values.par_chunks(get_chunk_length(values.len()));
    let sizes: Vec<Vec<u64>> =
        chunks.clone().map(|chunk| build_histogram(chunk, PARTITION_COUNT, partition)).collect();
    let mut cursors: Vec<Vec<_>> = sizes.iter().map(|_| Vec::with_capacity(PARTITION_COUNT)).collect();
    let mut rest = &mut *out;
    for index in 0..PARTITION_COUNT {
        for (sizes, cursors) in sizes.iter().zip(&mut cursors) {
            cursors.push(rest.split_off_mut(..sizes[index] as usize).unwrap_or_default().iter_mut());
        }
    }
    chunks.zip(cursors).for_each(|(chunk, mut cursors)| {
        for_each_slot(chunk, partition, |value, index| {
            if let Some(slot) = cursors[index].next() {
                *slot = value + 0.0;
            }
        });
    });
    let partition_size = |index: usize| sizes.iter().map(|sizes| sizes[index] as usize).sum();
    (0..PARTITION_COUNT).filter_map(|index| out.split_off_mut(..partition_size(index))).collect()
}

fn sort_in_place(values: &mut [f64], scratch: &mut Vec<f64>, remaining_depth: u32, ends: &mut Vec<u32>) {
    match Extent::from_values(values) {
        Ok(extent) if extent.min == extent.max => {}
        Ok(extent) if remaining_depth > 0 && u32::try_from(values.len()).is_ok() => {
            values.clone_into(scratch);
            sort_into(scratch, values, extent, remaining_depth, ends);
        }
        _ => values.sort_unstable_by(f64::total_cmp),
    }
}

/// `ends` is scratch space for the end offset of each bucket.
fn sort_into(values: &[f64], out: &mut [f64], extent: Extent, remaining_depth: u32, ends: &mut Vec<u32>) {
    let count = (2 * values.len()).min(MAX_BUCKETS);
    let bucket = build_bucket_map(extent.min, extent.max, count);
    ends.clear();
    ends.resize(count, 0);
    let table = ends.as_mut_slice();
    for_each_slot(values, bucket, |_, index| table[index] += 1);
    let mut large_buckets = Vec::new();
    let mut offset = 0;
    for end in table.iter_mut() {
        let size = std::mem::replace(end, offset);
        if size > MAX_INSERTION_SORT_SIZE {
            large_buckets.push(offset as usize..(offset + size) as usize);
        }
        offset += size;
    }
    for_each_slot(values, bucket, |value, index| {
        let end = table[index];
        table[index] = end + 1;
        out[end as usize] = value + 0.0;
    });
    let mut scratch = Vec::new();
    for range in large_buckets {
        sort_in_place(&mut out[range], &mut scratch, remaining_depth - 1, ends);
    }
    insertion_sort(out);
}

/// Keeps the two largest values so far in registers, so that the common short moves are branchless.
fn insertion_sort(values: &mut [f64]) {
    let ordered = |a: f64, b: f64| (if a < b { a } else { b }, if a > b { a } else { b });
    let [first, second, ..] = *values else { return };
    let (mut second, mut largest) = ordered(first, second);
    for index in 2..values.len() {
        let (lower, inserted);
        (lower, largest) = ordered(values[index], largest);
        (inserted, second) = ordered(lower, second);
        let mut hole = index - 2;
        while hole > 0 && values[hole - 1] > inserted {
            values[hole] = values[hole - 1];
            hole -= 1;
        }
        values[hole] = inserted;
    }
    let length = values.len();
    values[length - 2..].copy_from_slice(&[second, largest]);
}

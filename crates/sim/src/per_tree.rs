//! Totals by simulating every tree, in constant memory.

use fearless_simd::{Level, dispatch, prelude::*};
use rand::Rng;
use windrow_dist::vector::{self, LANES, Lanes};

use crate::batch::{self, BATCH_LENGTH, GROUP_LENGTH};
use crate::simd_rng::SimdRng;
use crate::streams::{Stream, Streams};
use crate::tree::{Total, TreeLaws};

/// The limits on draws × trees, for laws with and without SIMD samplers: minutes of work each.
const SIMD_WORK_LIMIT: f64 = 1e11;
pub(crate) const SCALAR_WORK_LIMIT: f64 = 1e10;

/// A larger harvest is split in half, and the halves run in parallel.
const MAX_TREES_PER_STREAM: u64 = 1 << 17;

pub(crate) fn get_work_limit(laws: &TreeLaws) -> f64 {
    if laws.weight.iter().chain([&laws.count]).all(batch::is_vectorised) {
        SIMD_WORK_LIMIT
    } else {
        SCALAR_WORK_LIMIT
    }
}

pub(crate) fn simulate_total(laws: &TreeLaws, tree_count: u64, rng: &mut Stream) -> Total {
    simulate_at_level(Level::new(), laws, tree_count, rng)
}

fn simulate_at_level(level: Level, laws: &TreeLaws, tree_count: u64, rng: &mut Stream) -> Total {
    if tree_count <= MAX_TREES_PER_STREAM {
        return dispatch!(level, simd => sum_trees(simd, laws, tree_count as usize, rng));
    }
    let streams = Streams::new(rng.next_u64());
    let (first, second) = rayon::join(
        || simulate_at_level(level, laws, tree_count / 2, &mut streams.stream(0)),
        || simulate_at_level(level, laws, tree_count - tree_count / 2, &mut streams.stream(1)),
    );
    Total { fruit: first.fruit + second.fruit, weight: first.weight + second.weight }
}

#[inline(always)]
fn sum_trees<S: Simd>(simd: S, laws: &TreeLaws, tree_count: usize, rng: &mut Stream) -> Total {
    let zero = Lanes::splat(simd, 0.0);
    let mut simd_rng = SimdRng::new(simd, rng);
    let mut buffers = [[[zero; GROUP_LENGTH]; BATCH_LENGTH / LANES / GROUP_LENGTH]; 2];
    // One accumulator for each vector of a group, to break the dependency between additions.
    let (mut fruit, mut weight) = ([zero; GROUP_LENGTH], [zero; GROUP_LENGTH]);
    for start in (0..tree_count).step_by(BATCH_LENGTH) {
        let requested_count = BATCH_LENGTH.min(tree_count - start);
        let group_count = requested_count.div_ceil(LANES * GROUP_LENGTH);
        for (law, buffer) in [Some(&laws.count), laws.weight.as_ref()].into_iter().flatten().zip(&mut buffers)
        {
            batch::fill(law, &mut buffer[..group_count], requested_count, &mut simd_rng, rng);
            for padding_index in requested_count..group_count * LANES * GROUP_LENGTH {
                buffer.as_flattened_mut()[padding_index / LANES][padding_index % LANES] = 0.0;
            }
        }
        for (counts, weights) in buffers[0][..group_count].iter().zip(&buffers[1]) {
            for index in 0..GROUP_LENGTH {
                fruit[index] += counts[index];
                weight[index] += counts[index] * weights[index];
            }
        }
    }
    Total {
        fruit: vector::sum((fruit[0] + fruit[1]) + (fruit[2] + fruit[3])),
        weight: vector::sum((weight[0] + weight[1]) + (weight[2] + weight[3])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn totals_are_independent_of_simd_level() {
        for text in batch::tests::KERNELS {
            let laws = TreeLaws { count: text.parse().unwrap(), weight: text.parse().ok() };
            let simulate = |level| simulate_at_level(level, &laws, 5003, &mut Streams::new(4).stream(0));
            assert!(
                vector::detect_simd_levels()
                    .into_iter()
                    .all(|level| simulate(level) == simulate(Level::new())),
                "{text}"
            );
        }
    }

    #[test]
    fn every_tree_is_counted_once() {
        let laws = TreeLaws { count: "2".parse().unwrap(), weight: "3".parse().ok() };
        for tree_count in (0..70).chain([255, 256, 257, MAX_TREES_PER_STREAM + 1, 1_000_003]) {
            let expected = Total { fruit: 2.0 * tree_count as f64, weight: 6.0 * tree_count as f64 };
            assert_eq!(simulate_total(&laws, tree_count, &mut Streams::new(5).stream(0)), expected);
        }
    }
}

//! An equal-probability sample of one block that is spread over the field and balanced on covariates.
//!
//! Candidates are drawn with equal probabilities along a space-filling curve and partitioned into several samples
//! of the requested size. Trees are swapped between the samples until each resembles the whole, and only then
//! is one sample picked at random. Whatever the swaps do, every tree has the same inclusion probability.

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use windrow_sim::{Stream, Streams};

use super::covariance::CovarianceMatrix;
use crate::data::roster::Covariate;
use crate::data::roster::layout::{TreeLocation, sort_along_hilbert_curve};

/// Larger samples are drawn in tiles of the field, which keeps the cost linear.
const MAX_TREES_PER_TILE: usize = 48;
/// Later passes over the candidates find almost nothing to improve.
const MAX_PASSES: usize = 5;

/// How many candidate samples to form. Their cost grows with its square, and a large plan gains little.
pub(super) fn choose_candidate_sample_count(plan_size: usize) -> usize {
    (400_000 / plan_size.max(1)).isqrt().clamp(2, 16)
}

/// Draws `size` of `locations`, each with probability `size / locations.len()`.
pub(super) fn select_trees(
    mut locations: Vec<TreeLocation>,
    size: usize,
    covariates: &[Covariate],
    sample_count: usize,
    streams: Streams,
) -> Vec<TreeLocation> {
    if size == 0 {
        return Vec::new();
    }
    if 2 * size > locations.len() {
        // The rest of the block is as even as the trees left out are.
        let excluded = select_trees(
            locations.clone(),
            locations.len().saturating_sub(size),
            covariates,
            sample_count,
            streams,
        );
        let mut excluded: Vec<u32> = excluded.iter().map(|location| location.tree).collect();
        excluded.sort_unstable();
        locations.retain(|location| excluded.binary_search(&location.tree).is_err());
        return locations;
    }
    let sample_count = sample_count.min(locations.len() / size);
    sort_along_hilbert_curve(&mut locations);
    let candidates = sample_systematically(&mut locations, sample_count * size, &mut streams.stream(0));
    let tile_count = size.div_ceil(MAX_TREES_PER_TILE);
    let select_in_tile = |tile: usize| {
        let [start, end] = [tile, tile + 1].map(|edge| edge * size / tile_count * sample_count);
        let (candidates, rng) = (&candidates[start..end], &mut streams.stream(1 + tile as u64));
        let mut partition =
            Partition::new(CovarianceMatrix::from_locations(candidates, covariates), sample_count, rng);
        partition.optimize_by_exchange();
        let chosen = rng.random_range(0..sample_count);
        candidates
            .iter()
            .zip(partition.assignments)
            .filter(move |&(_, sample)| sample == chosen)
            .map(|(&location, _)| location)
    };
    if tile_count == 1 {
        select_in_tile(0).collect()
    } else {
        (0..tile_count).into_par_iter().flat_map_iter(select_in_tile).collect()
    }
}

/// A systematic sample from a random start. Shuffling each step first keeps it from aliasing with a
/// planting pattern, such as a polliniser at every tenth tree.
fn sample_systematically(locations: &mut [TreeLocation], size: usize, rng: &mut Stream) -> Vec<TreeLocation> {
    let (location_count, size) = (locations.len() as u64, size as u64);
    locations.chunks_mut((location_count / size) as usize).for_each(|step| step.shuffle(rng));
    let start = rng.random_range(0..location_count);
    (0..size).map(|step| locations[((step * location_count + start) / size) as usize]).collect()
}

/// Candidates in samples of equal size. The lower the covariance within each sample, the smaller the expected
/// error of its mean.
struct Partition {
    covariance: CovarianceMatrix,
    /// Each candidate's sample.
    assignments: Vec<usize>,
    /// For each sample, every candidate's summed covariance to the trees in it.
    covariance_sums: Vec<Vec<f32>>,
}

impl Partition {
    /// Each run of neighbours along the curve gives one tree to every sample.
    fn new(covariance: CovarianceMatrix, sample_count: usize, rng: &mut Stream) -> Self {
        let count = covariance.count();
        let mut assignments: Vec<usize> = (0..count).map(|candidate| candidate % sample_count).collect();
        assignments.chunks_mut(sample_count).for_each(|run| run.shuffle(rng));
        let mut covariance_sums = vec![vec![0.0; count]; sample_count];
        for (candidate, &sample) in assignments.iter().enumerate() {
            covariance_sums[sample]
                .iter_mut()
                .zip(covariance.get_row(candidate))
                .for_each(|(sum, pair)| *sum += pair);
        }
        Self { covariance, assignments, covariance_sums }
    }

    fn optimize_by_exchange(&mut self) {
        for _ in 0..MAX_PASSES {
            let mut has_swapped = false;
            for candidate in 0..self.assignments.len() {
                if let Some(partner) = self.find_best_exchange(candidate) {
                    self.swap(candidate, partner);
                    has_swapped = true;
                }
            }
            if !has_swapped {
                break;
            }
        }
    }

    /// The tree whose swap with `candidate` most lowers the covariance within samples, if any does.
    fn find_best_exchange(&self, candidate: usize) -> Option<usize> {
        let own_sample = self.assignments[candidate];
        let own_sums = &self.covariance_sums[own_sample];
        let (mut best, mut lowest) = (None, own_sums[candidate] - 1e-4);
        let others = self.assignments.iter().zip(own_sums).zip(self.covariance.get_row(candidate));
        for (other, ((&sample, arriving), pair)) in others.enumerate() {
            let other_sums = &self.covariance_sums[sample];
            let after = other_sums[candidate] + arriving - other_sums[other] - 2.0 * pair;
            if after < lowest && sample != own_sample {
                (best, lowest) = (Some(other), after);
            }
        }
        best
    }

    fn swap(&mut self, one: usize, other: usize) {
        for (leaving, arriving) in [(one, other), (other, one)] {
            let changes = self.covariance.get_row(arriving).iter().zip(self.covariance.get_row(leaving));
            let sums = self.covariance_sums[self.assignments[leaving]].iter_mut();
            sums.zip(changes).for_each(|(sum, (gained, lost))| *sum += gained - lost);
        }
        self.assignments.swap(one, other);
    }
}

//! One block's sample and roster, scaled and cut into tiles.

use super::kriging::Tile;
use super::predictor::Predictor;
use crate::data::moments::Moments;
use crate::data::roster::Roster;
use crate::data::roster::layout::{TreeLocation, sort_along_hilbert_curve};
use crate::data::sample::StratumSample;
use crate::model::priors::{EXTRAPOLATION_SD, MIN_RELATIVE_NOISE, UNSAMPLED_ZERO_SD};

/// The most sampled trees in a tile. Solving one costs the cube of this.
const MAX_SAMPLED_PER_TILE: usize = 40;

/// A block with fruit on its sampled trees.
pub(super) struct SampledStratum {
    /// Its index in the roster.
    block: usize,
    /// The sampled trees and their measure, by rising index in the roster.
    pub observed: Vec<(usize, f64)>,
    pub moments: Moments,
    /// The unit in which the measure and covariates are taken, so that blocks vary about equally.
    pub scale: f64,
    /// The moments of each predictor over the whole block.
    pub predictor_moments: Vec<Moments>,
    pub tree_count: f64,
}

/// A predictor as some blocks' samples show it.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    /// Its index among all the predictors.
    pub index: usize,
    pub predictor: Predictor<'a>,
    /// Its typical standard deviation within a block, in units of the block's scale.
    pub unit: f64,
    /// Its minimum and maximum values on the sampled trees.
    pub sampled_range: (f64, f64),
}

/// The covariates that some blocks share.
pub(super) struct Regression<'a> {
    pub terms: Vec<Term<'a>>,
    /// The one with which the noise may grow.
    pub size_term: Option<Term<'a>>,
}

impl SampledStratum {
    pub fn new(
        roster: &Roster,
        predictors: &[Predictor],
        block: usize,
        sample: &StratumSample,
        scale: f64,
    ) -> Self {
        let members = roster.members(block);
        let moments = |predictor: &Predictor| {
            Moments::from_values(members.iter().map(|&tree| predictor.get_value(tree as usize)))
        };
        let mut observed: Vec<_> =
            sample.roster_indices.iter().copied().zip(sample.values.iter().copied()).collect();
        observed.sort_unstable_by_key(|&(tree, _)| tree);
        Self {
            block,
            observed,
            moments: sample.compute_moments(),
            scale,
            predictor_moments: predictors.iter().map(moments).collect(),
            tree_count: members.len() as f64,
        }
    }

    /// The predictors that vary among the trees that have a value.
    pub fn find_usable_predictors(&self) -> Vec<usize> {
        let usable = |known: &Moments| known.variance() > (1e-9 * known.mean).powi(2);
        (0..self.predictor_moments.len()).filter(|&index| usable(&self.predictor_moments[index])).collect()
    }

    /// A tree's value as the regression takes it; a gap counts as the block's mean.
    pub fn standardize(&self, term: Term, tree: usize) -> f64 {
        let deviation = term.predictor.get_value(tree) - self.predictor_moments[term.index].mean;
        if deviation.is_finite() { deviation / (term.unit * self.scale) } else { 0.0 }
    }

    /// The variance of the unsampled trees' mean score that the sample cannot show: from gaps, and from
    /// values beyond those sampled.
    pub fn compute_extrapolation_variance(&self, roster: &Roster, term: Term) -> f64 {
        let (known, (minimum, maximum)) = (self.predictor_moments[term.index], term.sampled_range);
        let (mut below, mut above) = (0.0, 0.0);
        for value in roster.members(self.block).iter().map(|&tree| term.predictor.get_value(tree as usize)) {
            if value < minimum {
                let is_zero = value == 0.0 && term.predictor.is_non_negative;
                below += if is_zero {
                    UNSAMPLED_ZERO_SD * known.mean
                } else {
                    EXTRAPOLATION_SD * (minimum - value)
                };
            } else if value > maximum && value.is_finite() {
                above += EXTRAPOLATION_SD * (value - maximum);
            }
        }
        (known.variance() * self.compute_gap_weight(roster, term) + below * below + above * above)
            / (term.unit * self.scale * (self.tree_count - self.moments.count).max(1.0)).powi(2)
    }

    /// The variance that gaps add to the unsampled trees' total of a predictor, over that of one tree.
    fn compute_gap_weight(&self, roster: &Roster, term: Term) -> f64 {
        let is_gap = |tree: usize| !term.predictor.get_value(tree).is_finite();
        let known_count = self.predictor_moments[term.index].count;
        let gap_count = self.tree_count - known_count;
        if gap_count == 0.0 {
            return 0.0;
        }
        let sampled_gaps = self.observed.iter().filter(|&&(tree, _)| is_gap(tree)).count() as f64;
        let unsampled_gaps = gap_count - sampled_gaps;
        // A gap takes the mean of the known values, whose error cancels if the sample has its fair part of the gaps.
        let imbalance = unsampled_gaps - sampled_gaps * (self.tree_count / self.moments.count - 1.0);
        // Neighbours are alike, so runs of gaps or of values, as when a camera skips a row, add up faster.
        let neighbours = roster.members(self.block).array_windows();
        let edge_count = neighbours.filter(|&&[a, b]| is_gap(a as usize) != is_gap(b as usize)).count();
        let run_length = gap_count.min(known_count) / (edge_count / 2).max(1) as f64;
        (unsampled_gaps + imbalance * imbalance / known_count) * run_length.max(1.0).sqrt()
    }

    pub fn split_into_tiles(&self, roster: &Roster, regression: &Regression) -> Vec<Tile> {
        let mut locations = roster.locate_trees(self.block);
        let count = self.observed.len().div_ceil(MAX_SAMPLED_PER_TILE);
        if count > 1 {
            sort_along_hilbert_curve(&mut locations);
        }
        let sampled: Vec<usize> =
            (0..locations.len()).filter(|&index| self.find_observed(&locations[index]).is_some()).collect();
        let edge = |tile: usize| match tile * sampled.len() / count {
            0 => 0,
            first if first == sampled.len() => locations.len(),
            first => (sampled[first - 1] + sampled[first]).div_ceil(2),
        };
        (0..count).map(|tile| self.build_tile(&locations[edge(tile)..edge(tile + 1)], regression)).collect()
    }

    fn find_observed(&self, location: &TreeLocation) -> Option<f64> {
        let index = self.observed.binary_search_by_key(&(location.tree as usize), |&(tree, _)| tree);
        Some(self.observed[index.ok()?].1)
    }

    fn build_tile(&self, locations: &[TreeLocation], regression: &Regression) -> Tile {
        let (sampled, unsampled): (Vec<TreeLocation>, Vec<TreeLocation>) =
            locations.iter().partition(|location| self.find_observed(location).is_some());
        let tabulate = |value: &dyn Fn(usize) -> f64| -> (Vec<f64>, f64) {
            let unsampled_sum = unsampled.iter().map(|location| value(location.tree as usize)).sum::<f64>();
            (
                sampled.iter().map(|location| value(location.tree as usize)).collect(),
                unsampled_sum / unsampled.len().max(1) as f64,
            )
        };
        let measure = sampled.iter().filter_map(|location| self.find_observed(location));
        let measure = (measure.map(|value| (value - self.moments.mean) / self.scale).collect(), 0.0);
        let scores = regression.terms.iter().map(|&term| tabulate(&|tree| self.standardize(term, tree)));
        let (columns, unsampled_means) = std::iter::once(measure).chain(scores).unzip();
        let (noise, unsampled_noise) = tabulate(&|tree| {
            let size = regression.size_term.map(|size_term| {
                size_term.predictor.get_value(tree) / self.predictor_moments[size_term.index].mean
            });
            size.filter(|size| size.is_finite())
                .map_or(1.0, |size| MIN_RELATIVE_NOISE + (1.0 - MIN_RELATIVE_NOISE) * size)
        });
        let unsampled_fraction = unsampled.len() as f64 / (self.tree_count - self.moments.count).max(1.0);
        Tile { sampled, unsampled, unsampled_fraction, columns, unsampled_means, noise, unsampled_noise }
    }
}

//! The Gibbs sampler of one variety's sizes: a mixture of normals with block, crop-load and tree effects.
//!
//! Values are Box–Cox transforms of lengths over their geometric mean. See docs/methods/sizes.md.

use std::ops::Range;

use rand::RngExt;
use windrow_dist::variate::{sample_gamma, sample_normal};
use windrow_dist::vector::exp_in_place;
use windrow_sim::Stream;

use super::distribution::{Component, SizeDistribution};
use super::mixing::{MAX_COMPONENTS, MixingWeights, NO_LABEL, PerComponent};
use super::sample::{Tree, transform_load};
use super::warp::{Warp, compute_fruit_weights};
use crate::data::moments::{Moments, WeightedMean};

const WARM_UP_SWEEPS: usize = 250;
/// Scaled inverse chi-squared priors, as degrees of freedom and scale. The tree's scale is relative to the sd of
/// the narrowest component, and the residual's to that of its own.
const RESIDUAL_PRIOR: (f64, f64) = (2.0, 0.8);
const TREE_PRIOR: (f64, f64) = (2.0, 0.5);
const BLOCK_PRIOR: (f64, f64) = (3.0, 0.035);
const BLOCK_DISPERSION_PRIOR: (f64, f64) = (30.0, 1.0);
/// Normal priors, as mean and sd. The slope is the elasticity of length in load, at an average load.
const SLOPE_PRIOR: (f64, f64) = (-0.035, 0.05);
/// A power of 1 makes diameters normal, 3 weights, and 0 their logarithms.
const POWER_PRIOR: (f64, f64) = (1.5, 1.2);
const POWERS: Range<f64> = 0.05..4.5;

/// The transformed load of the tree of a random fruit, in one group.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FruitLoad {
    /// Its mean, and the standard error of that.
    mean: f64,
    standard_error: f64,
    variance: f64,
}

impl FruitLoad {
    pub fn from_relative_loads(loads: &[f64]) -> Self {
        let total: f64 = loads.iter().sum();
        let Some(mean) =
            WeightedMean::from_pairs(loads.iter().map(|&load| (load, transform_load(load)))).mean()
        else {
            return Self::default();
        };
        let sum_squares = |power| {
            loads.iter().map(|load| load.powi(power) * (transform_load(*load) - mean).powi(2)).sum::<f64>()
        };
        Self { mean, standard_error: sum_squares(2).sqrt() / total, variance: sum_squares(1) / total }
    }
}

#[derive(Clone, Debug)]
pub(super) struct ChainData {
    /// With a mean of 0, so that the transform's Jacobian does not depend on the power.
    pub ln_lengths: Vec<f64>,
    pub trees: Vec<Tree>,
    pub loads: Vec<FruitLoad>,
    /// Where the components start, around the mean of a group.
    pub starts: Vec<Component>,
}

struct Chain<'a> {
    data: &'a ChainData,
    values: Vec<f64>,
    power: f64,
    labels: Vec<u8>,
    mixing: MixingWeights,
    offsets: PerComponent,
    variances: PerComponent,
    group_means: Vec<f64>,
    group_dispersions: Vec<f64>,
    group_variance: f64,
    /// Each tree's mean, with the effects of its group and its load.
    tree_means: Vec<f64>,
    tree_variance: f64,
    slope: f64,
}

/// Returns `draw_count` draws of the distribution of the fruit in each group.
pub(super) fn sample_distributions(
    data: &ChainData,
    draw_count: usize,
    rng: &mut Stream,
) -> Vec<Vec<SizeDistribution>> {
    let mut chain = Chain::new(data);
    let mut draws = vec![Vec::with_capacity(draw_count); data.loads.len()];
    let known_fraction = data.trees.iter().filter(|tree| tree.relative_load.is_some()).count() as f64
        / data.trees.len() as f64;
    let fruit_weights = compute_fruit_weights(&data.trees, &data.ln_lengths);
    for sweep in 0..WARM_UP_SWEEPS + draw_count {
        if data.starts.len() == 1 {
            chain.update_power(rng);
        } else {
            chain.update_labels(rng);
            chain.mixing.update(&data.trees, rng);
        }
        chain.update_means(rng);
        chain.update_components(rng);
        if sweep >= WARM_UP_SWEEPS {
            let groups: Vec<_> =
                (0..draws.len()).map(|group| chain.predict(group, known_fraction, rng)).collect();
            let fruit = data.trees.iter().zip(&fruit_weights).flat_map(|(tree, &weight)| {
                let distribution = &groups[tree.group];
                chain.values[tree.fruit.clone()]
                    .iter()
                    .map(move |&value| (distribution.approximate_cdf(value), weight))
            });
            let warp = Some(Warp::sample(fruit, rng));
            draws
                .iter_mut()
                .zip(groups)
                .for_each(|(draws, own)| draws.push(SizeDistribution { warp, ..own }));
        }
    }
    draws
}

fn transform(ln_lengths: &[f64], power: f64) -> Vec<f64> {
    let mut values: Vec<f64> = ln_lengths.iter().map(|ln_length| power * ln_length).collect();
    exp_in_place(&mut values);
    values.iter_mut().for_each(|value| *value = (*value - 1.0) / power);
    values
}

fn sample_variance(
    (degrees_of_freedom, scale): (f64, f64),
    count: f64,
    squares: f64,
    rng: &mut Stream,
) -> f64 {
    (degrees_of_freedom * scale * scale + squares)
        / (2.0 * sample_gamma((degrees_of_freedom + count) / 2.0, rng))
}

/// Normal evidence about one parameter.
#[derive(Clone, Copy, Default)]
struct NormalEvidence {
    precision: f64,
    weighted_sum: f64,
}

impl NormalEvidence {
    fn add(&mut self, value: f64, precision: f64) -> &mut Self {
        self.precision += precision;
        self.weighted_sum += precision * value;
        self
    }

    fn get_mean(&self) -> f64 {
        self.weighted_sum / self.precision
    }

    fn sample(&self, rng: &mut Stream) -> f64 {
        self.get_mean() + sample_normal(rng) / self.precision.sqrt()
    }
}

impl<'a> Chain<'a> {
    fn new(data: &'a ChainData) -> Self {
        let values = transform(&data.ln_lengths, 1.0);
        let mut group_means = vec![0.0; data.loads.len()];
        for trees in data.trees.chunk_by(|one, other| one.group == other.group) {
            let fruit = trees[0].fruit.start..trees[trees.len() - 1].fruit.end;
            group_means[trees[0].group] = Moments::from_values(values[fruit].iter().copied()).mean;
        }
        let get_start = |index: usize| data.starts.get(index).copied().unwrap_or(data.starts[0]);
        let mut chain = Self {
            data,
            power: 1.0,
            labels: vec![if data.starts.len() > 1 { NO_LABEL } else { 0 }; values.len()],
            values,
            mixing: MixingWeights::new(&data.starts, data.loads.len(), &data.trees),
            offsets: std::array::from_fn(|index| get_start(index).mean),
            variances: std::array::from_fn(|index| get_start(index).sd.powi(2)),
            tree_means: data.trees.iter().map(|tree| group_means[tree.group]).collect(),
            group_dispersions: vec![1.0; group_means.len()],
            group_means,
            group_variance: BLOCK_PRIOR.1.powi(2),
            tree_variance: 0.0,
            slope: 0.0,
        };
        chain.tree_variance = chain.get_tree_prior().1.powi(2);
        chain
    }

    fn get_tree_prior(&self) -> (f64, f64) {
        (
            TREE_PRIOR.0,
            TREE_PRIOR.1 * self.data.starts.iter().map(|start| start.sd).fold(f64::INFINITY, f64::min),
        )
    }

    /// The mean of a tree without its own effect.
    fn compute_expected_mean(&self, tree: &Tree) -> f64 {
        self.group_means[tree.group] + self.slope * transform_load(tree.get_load())
    }

    /// A Metropolis step with the tree effects integrated out. Only a single component has a free power.
    fn update_power(&mut self, rng: &mut Stream) {
        let compute_ln_posterior = |values: &[f64], power: f64| {
            let mut squares = ((power - POWER_PRIOR.0) / POWER_PRIOR.1).powi(2);
            for tree in &self.data.trees {
                let (own, variance) =
                    (&values[tree.fruit.clone()], self.variances[0] * self.group_dispersions[tree.group]);
                let (count, mean) = (own.len() as f64, own.iter().sum::<f64>() / own.len() as f64);
                squares += own.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / variance
                    + (mean - self.offsets[0] - self.compute_expected_mean(tree)).powi(2)
                        / (self.tree_variance + variance / count);
            }
            -0.5 * squares
        };
        let step = (2.0 / (self.data.starts[0].sd * (self.values.len() as f64).sqrt())).min(2.0);
        let power = self.power + step * sample_normal(rng);
        if POWERS.contains(&power) {
            let values = transform(&self.data.ln_lengths, power);
            let ln_ratio =
                compute_ln_posterior(&values, power) - compute_ln_posterior(&self.values, self.power);
            if rng.random::<f64>().ln() < ln_ratio {
                (self.values, self.power) = (values, power);
            }
        }
    }

    fn update_labels(&mut self, rng: &mut Stream) {
        let component_count = self.data.starts.len();
        let heights = self.variances.map(|variance| variance.sqrt().recip());
        let mut densities = Vec::with_capacity(self.values.len() * component_count);
        for (tree, mean) in self.data.trees.iter().zip(&self.tree_means) {
            let scales =
                self.variances.map(|variance| -0.5 / (variance * self.group_dispersions[tree.group]));
            for value in &self.values[tree.fruit.clone()] {
                let compute_exponent =
                    |index: usize| scales[index] * (value - mean - self.offsets[index]).powi(2);
                densities.extend((0..component_count).map(|index| compute_exponent(index).max(-600.0)));
            }
        }
        exp_in_place(&mut densities);
        for (index, tree) in self.data.trees.iter().enumerate() {
            for fruit in tree.fruit.clone() {
                let own = &mut densities[fruit * component_count..][..component_count];
                own.iter_mut().zip(heights).for_each(|(density, height)| *density *= height);
                self.mixing.relabel(index, tree.group, &mut self.labels[fruit], own, rng);
            }
        }
    }

    /// Samples the slope and the group means with the tree effects integrated out, and then those effects.
    fn update_means(&mut self, rng: &mut Stream) {
        let (trees, precisions) = (&self.data.trees, self.variances.map(f64::recip));
        let collect_evidence = |tree: &Tree| {
            let (mut evidence, scale) =
                (NormalEvidence::default(), self.group_dispersions[tree.group].recip());
            for fruit in tree.fruit.clone() {
                let label = usize::from(self.labels[fruit]);
                evidence.add(self.values[fruit] - self.offsets[label], scale * precisions[label]);
            }
            (evidence, evidence.get_mean(), (self.tree_variance + evidence.precision.recip()).recip())
        };
        let evidence: Vec<_> = trees.iter().map(collect_evidence).collect();

        let mut slope = *NormalEvidence::default().add(SLOPE_PRIOR.0, SLOPE_PRIOR.1.powi(-2));
        for (tree, (_, mean, precision)) in trees.iter().zip(&evidence) {
            let load = transform_load(tree.get_load());
            slope.precision += precision * load * load;
            slope.weighted_sum += precision * load * (mean - self.group_means[tree.group]);
        }
        self.slope = slope.sample(rng);

        let mut groups = vec![NormalEvidence::default(); self.group_means.len()];
        for (tree, &(_, mean, precision)) in trees.iter().zip(&evidence) {
            groups[tree.group].add(mean - self.slope * transform_load(tree.get_load()), precision);
        }
        let mut variety = NormalEvidence::default();
        for group in groups.iter().filter(|group| group.precision > 0.0) {
            variety.add(group.get_mean(), (self.group_variance + group.precision.recip()).recip());
        }
        let (variety_mean, mut count, mut squares) = (variety.sample(rng), 0.0, 0.0);
        for (mean, mut group) in self.group_means.iter_mut().zip(groups) {
            let is_measured = group.precision > 0.0;
            *mean = group.add(variety_mean, self.group_variance.recip()).sample(rng);
            if is_measured {
                (count, squares) = (count + 1.0, squares + (*mean - variety_mean).powi(2));
            }
        }
        self.group_variance = sample_variance(BLOCK_PRIOR, count, squares, rng);

        let mut squares = 0.0;
        for (index, (tree, (mut own, ..))) in trees.iter().zip(evidence).enumerate() {
            let expected = self.compute_expected_mean(tree);
            self.tree_means[index] = own.add(expected, self.tree_variance.recip()).sample(rng);
            squares += (self.tree_means[index] - expected).powi(2);
        }
        self.tree_variance = sample_variance(self.get_tree_prior(), trees.len() as f64, squares, rng);
    }

    /// Samples each component's offset and variance, and each group's multiplier of those variances.
    fn update_components(&mut self, rng: &mut Stream) {
        // The count, sum and sum of squares of the residuals from the trees' means.
        let mut sums = vec![[[0.0; 3]; MAX_COMPONENTS]; self.group_means.len()];
        for (tree, mean) in self.data.trees.iter().zip(&self.tree_means) {
            for fruit in tree.fruit.clone() {
                let (residual, own) =
                    (self.values[fruit] - mean, &mut sums[tree.group][usize::from(self.labels[fruit])]);
                *own = [own[0] + 1.0, own[1] + residual, own[2] + residual * residual];
            }
        }
        let sum_squares = |[count, sum, squares]: [f64; 3], offset: f64| {
            (squares - offset * (2.0 * sum - count * offset)).max(0.0)
        };
        for (index, start) in self.data.starts.iter().enumerate() {
            let groups = || {
                sums.iter()
                    .map(|group| group[index])
                    .zip(&self.group_dispersions)
                    .filter(|(own, _)| own[0] > 0.0)
            };
            if self.data.starts.len() > 1 {
                let mut offset = *NormalEvidence::default().add(start.mean, (2.0 * start.sd).powi(-2));
                for ([count, sum, _], dispersion) in groups() {
                    offset.add(sum / count, count / (dispersion * self.variances[index]));
                }
                self.offsets[index] = offset.sample(rng);
            }
            let count = groups().map(|(own, _)| own[0]).sum();
            let squares =
                groups().map(|(own, dispersion)| sum_squares(own, self.offsets[index]) / dispersion).sum();
            self.variances[index] =
                sample_variance((RESIDUAL_PRIOR.0, RESIDUAL_PRIOR.1 * start.sd), count, squares, rng);
        }
        if sums.len() > 1 {
            for (dispersion, own) in self.group_dispersions.iter_mut().zip(&sums) {
                let squares = (0..MAX_COMPONENTS)
                    .map(|index| sum_squares(own[index], self.offsets[index]) / self.variances[index]);
                *dispersion = sample_variance(
                    BLOCK_DISPERSION_PRIOR,
                    own.iter().map(|sums| sums[0]).sum(),
                    squares.sum(),
                    rng,
                );
            }
        }
    }

    /// The distribution of a random fruit of a group. The load explains variance only on the `known_fraction` of trees
    /// whose load is known; on the others it is part of the tree effect.
    fn predict(&self, group: usize, known_fraction: f64, rng: &mut Stream) -> SizeDistribution {
        let load = self.data.loads[group];
        let mean =
            self.group_means[group] + self.slope * (load.mean + load.standard_error * sample_normal(rng));
        let between_trees = self.tree_variance + known_fraction * self.slope.powi(2) * load.variance;
        let weights = self.mixing.sample_fruit_weights(group, rng);
        let build = |index: usize| Component {
            weight: weights[index],
            mean: mean + self.offsets[index],
            sd: (between_trees + self.group_dispersions[group] * self.variances[index]).sqrt(),
        };
        SizeDistribution {
            power: self.power,
            components: (0..self.data.starts.len()).map(build).collect(),
            warp: None,
        }
    }
}

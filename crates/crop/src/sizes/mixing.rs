//! The weights of the components, which vary between groups and between trees: a hierarchical Dirichlet model.
//!
//! The trees' own weights are integrated out, by the table counts of Teh, Jordan, Beal and Blei (2006).

use rand::RngExt;
use windrow_dist::variate::{sample_gamma, sample_normal};
use windrow_sim::Stream;

use super::distribution::Component;
use super::sample::Tree;
use crate::categorical::sample_index;

/// The maximum number of components of one variety's sizes.
pub const MAX_COMPONENTS: usize = 4;
/// The label of a fruit before the first sweep.
pub(super) const NO_LABEL: u8 = u8::MAX;
/// How many fruit the variety's weights are worth in one group.
const GROUP_CONCENTRATION: f64 = 8.0;
/// The median and log sd of how many fruit a group's weights are worth on one tree.
const TREE_CONCENTRATION_PRIOR: (f64, f64) = (20.0, 1.5);

pub(super) type PerComponent = [f64; MAX_COMPONENTS];

pub(super) struct MixingWeights {
    component_count: usize,
    variety: PerComponent,
    groups: Vec<PerComponent>,
    tree_concentration: f64,
    tree_counts: Vec<[u32; MAX_COMPONENTS]>,
    /// Each tree's load, scaled so that the weights of a group add up to its effective number of trees.
    load_weights: Vec<f64>,
    /// Each group's table counts, weighted by load.
    weighted_tables: Vec<PerComponent>,
}

impl MixingWeights {
    pub fn new(starts: &[Component], group_count: usize, trees: &[Tree]) -> Self {
        let weights = std::array::from_fn(|index| starts.get(index).map_or(0.0, |start| start.weight));
        let mut load_weights = Vec::new();
        for group in trees.chunk_by(|one, other| one.group == other.group) {
            let loads = || group.iter().map(|tree| tree.get_load());
            let scale =
                loads().sum::<f64>() / loads().map(|load| load * load).sum::<f64>().max(f64::MIN_POSITIVE);
            load_weights.extend(loads().map(|load| scale * load));
        }
        Self {
            component_count: starts.len(),
            variety: weights,
            groups: vec![weights; group_count],
            tree_concentration: TREE_CONCENTRATION_PRIOR.0,
            tree_counts: vec![[0; MAX_COMPONENTS]; trees.len()],
            load_weights,
            weighted_tables: vec![[0.0; MAX_COMPONENTS]; group_count],
        }
    }

    /// Samples one fruit's component, given its density under each. Overwrites `densities`.
    pub fn relabel(
        &mut self,
        tree: usize,
        group: usize,
        label: &mut u8,
        densities: &mut [f64],
        rng: &mut Stream,
    ) {
        let counts = &mut self.tree_counts[tree];
        if *label != NO_LABEL {
            counts[usize::from(*label)] -= 1;
        }
        for ((density, count), weight) in densities.iter_mut().zip(*counts).zip(self.groups[group]) {
            *density *= f64::from(count) + self.tree_concentration * weight;
        }
        let index = sample_index(densities, densities.iter().sum(), rng);
        counts[index] += 1;
        *label = index as u8;
    }

    pub fn update(&mut self, trees: &[Tree], rng: &mut Stream) {
        self.update_tree_concentration(trees, rng);
        let mut tables = vec![[0; MAX_COMPONENTS]; self.groups.len()];
        self.weighted_tables.fill([0.0; MAX_COMPONENTS]);
        for ((tree, counts), load_weight) in trees.iter().zip(&self.tree_counts).zip(&self.load_weights) {
            for (index, &count) in counts.iter().enumerate() {
                let table_count =
                    sample_table_count(count, self.tree_concentration * self.groups[tree.group][index], rng);
                tables[tree.group][index] += table_count;
                self.weighted_tables[tree.group][index] += load_weight * f64::from(table_count);
            }
        }
        let mut shapes = [1.0; MAX_COMPONENTS];
        for (index, &count) in tables.iter().flat_map(|own| own.iter().enumerate()) {
            shapes[index] +=
                f64::from(sample_table_count(count, GROUP_CONCENTRATION * self.variety[index], rng));
        }
        self.variety = self.sample_dirichlet(shapes, rng);
        self.groups = tables.iter().map(|own| self.sample_given_tables(own.map(f64::from), rng)).collect();
    }

    /// The components' fractions of the fruit of a group, in which each tree counts by its load.
    pub fn sample_fruit_weights(&self, group: usize, rng: &mut Stream) -> PerComponent {
        self.sample_given_tables(self.weighted_tables[group], rng)
    }

    fn sample_given_tables(&self, tables: PerComponent, rng: &mut Stream) -> PerComponent {
        self.sample_dirichlet(
            std::array::from_fn(|index| GROUP_CONCENTRATION * self.variety[index] + tables[index]),
            rng,
        )
    }

    fn sample_dirichlet(&self, shapes: PerComponent, rng: &mut Stream) -> PerComponent {
        /// Keeps an empty component's weight from underflowing to 0, which it could never leave.
        const MIN_VARIATE: f64 = 1e-12;
        let mut variates = [0.0; MAX_COMPONENTS];
        for (variate, shape) in variates.iter_mut().zip(shapes).take(self.component_count) {
            *variate = sample_gamma(shape, rng).max(MIN_VARIATE);
        }
        let total: f64 = variates.iter().sum();
        variates.map(|variate| variate / total)
    }

    /// A Metropolis step on the Dirichlet-multinomial likelihood of the trees' counts.
    fn update_tree_concentration(&mut self, trees: &[Tree], rng: &mut Stream) {
        let current = self.tree_concentration;
        let proposed = current * (0.7 * sample_normal(rng)).exp();
        let compute_ln_prior = |value: f64| {
            -0.5 * ((value / TREE_CONCENTRATION_PRIOR.0).ln() / TREE_CONCENTRATION_PRIOR.1).powi(2)
        };
        let mut ln_ratio = compute_ln_prior(proposed) - compute_ln_prior(current);
        for (tree, counts) in trees.iter().zip(&self.tree_counts).filter(|(tree, _)| tree.fruit.len() > 1) {
            let (mut ratio, mut seated) = (1.0, 0.0);
            for (&count, weight) in counts.iter().zip(self.groups[tree.group]) {
                for own in (0..count).map(f64::from) {
                    ratio *= (proposed * weight + own) * (current + seated)
                        / ((current * weight + own) * (proposed + seated));
                    seated += 1.0;
                }
            }
            ln_ratio += f64::ln(ratio);
        }
        if rng.random::<f64>().ln() < ln_ratio {
            self.tree_concentration = proposed;
        }
    }
}

/// The number of tables that `count` customers occupy in a Chinese restaurant process.
fn sample_table_count(count: u32, concentration: f64, rng: &mut Stream) -> u32 {
    let opens_table =
        |&seated: &u32| rng.random::<f64>() * (concentration + f64::from(seated)) < concentration;
    count.min(1) + (1..count).filter(opens_table).count() as u32
}

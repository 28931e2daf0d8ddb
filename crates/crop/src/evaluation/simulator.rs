//! The farm simulator.

use std::f64::consts::TAU;

use rand::RngExt;
use windrow_dist::variate::{sample_gamma, sample_normal, sample_poisson};
use windrow_sim::{Stream, Streams};

use super::census::{Census, EvaluationError};
use crate::data::roster::{Covariate, Roster, RosterColumns};

/// The distribution of a tree's count about its expected value.
#[derive(Clone, Copy, Debug)]
pub enum TreeDistribution {
    /// Gamma, with this coefficient of variation.
    Gamma(f64),
    /// Lognormal, with this standard deviation of the logarithm.
    Lognormal(f64),
    /// Uniform from zero to twice the expected value.
    Uniform,
    /// Poisson.
    Poisson,
}

impl TreeDistribution {
    fn sample(self, mean: f64, rng: &mut Stream) -> f64 {
        match self {
            Self::Gamma(cv) => mean * cv * cv * sample_gamma(cv.powi(-2), rng),
            Self::Lognormal(sd) => mean * (sd * sample_normal(rng) - 0.5 * sd * sd).exp(),
            Self::Uniform => 2.0 * mean * rng.random::<f64>(),
            Self::Poisson => sample_poisson(mean, rng),
        }
    }
}

/// Trees of another kind scattered through a block: bare trees, replants or giants.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subgroup {
    /// The probability that a tree belongs to it.
    pub fraction: f64,
    /// Its mean count over that of the other trees.
    pub relative_mean: f64,
}

/// One rectangular block.
#[derive(Clone, Copy, Debug)]
pub struct BlockSpec {
    /// The number of rows.
    pub row_count: usize,
    /// The number of trees in each row.
    pub trees_per_row: usize,
    /// The expected count of a tree outside the subgroup.
    pub mean: f64,
    /// How neighbouring trees vary.
    pub distribution: TreeDistribution,
    /// Trees with another mean.
    pub subgroup: Subgroup,
    /// The amplitude of two smooth waves across the block, on the log scale.
    pub wave_amplitude: f64,
    /// If set, the covariate is half the count times a lognormal error with this standard deviation.
    pub covariate_noise: Option<f64>,
}

impl BlockSpec {
    /// Gamma trees with a mean of 200 fruit, a coefficient of variation of 0.35 and no spatial pattern.
    pub fn new(row_count: usize, trees_per_row: usize) -> Self {
        Self {
            row_count,
            trees_per_row,
            mean: 200.0,
            distribution: TreeDistribution::Gamma(0.35),
            subgroup: Subgroup::default(),
            wave_amplitude: 0.0,
            covariate_noise: None,
        }
    }

    /// Sets gamma trees with this coefficient of variation.
    #[must_use]
    pub fn with_cv(self, cv: f64) -> Self {
        Self { distribution: TreeDistribution::Gamma(cv), ..self }
    }

    /// Sets the [`Subgroup`].
    #[must_use]
    pub fn with_subgroup(self, fraction: f64, relative_mean: f64) -> Self {
        Self { subgroup: Subgroup { fraction, relative_mean }, ..self }
    }

    fn sample_count(&self, mean: f64, rng: &mut Stream) -> f64 {
        let is_in_subgroup = rng.random::<f64>() < self.subgroup.fraction;
        let mean = if is_in_subgroup { mean * self.subgroup.relative_mean } else { mean };
        self.distribution.sample(mean, rng).round()
    }
}

/// The weight of one fruit: 0.2 kg times (count / 200) to the power `slope`, with lognormal errors.
#[derive(Clone, Copy, Debug)]
pub struct FruitWeightSpec {
    /// The slope of the log weight on the log count.
    pub slope: f64,
    /// The standard deviation of the log weight among trees.
    pub tree_sd: f64,
    /// The standard deviation of the log weight among blocks.
    pub block_sd: f64,
}

/// A population of farms.
#[derive(Clone, Debug)]
pub struct FarmSpec {
    /// The blocks of each farm.
    pub blocks: Vec<BlockSpec>,
    /// The standard deviation of a random effect on each block's log mean.
    pub block_sd: f64,
    /// If set, trees have a yield as well as a count.
    pub fruit_weight: Option<FruitWeightSpec>,
}

impl FarmSpec {
    /// Farms of one block.
    pub fn from_block(block: BlockSpec) -> Self {
        Self::from_blocks(vec![block], 0.0)
    }

    /// Farms of several blocks.
    pub fn from_blocks(blocks: Vec<BlockSpec>, block_sd: f64) -> Self {
        Self { blocks, block_sd, fruit_weight: None }
    }

    /// Simulates every tree of one farm.
    pub fn simulate(&self, seed: u64) -> Result<Census, EvaluationError> {
        let rng = &mut Streams::new(seed).child(u64::from_le_bytes(*b"simulate")).stream(0);
        let (mut block_indices, mut rows, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        let (mut counts, mut yields, mut covariate) = (Vec::new(), Vec::new(), Vec::new());
        for (block_index, block) in (0..).zip(&self.blocks) {
            let block_mean = block.mean * (self.block_sd * sample_normal(rng)).exp();
            let weight_effect = sample_normal(rng);
            let phases = [(); 2].map(|()| TAU * rng.random::<f64>());
            for tree in 0..block.row_count * block.trees_per_row {
                let (row, position) =
                    ((tree / block.trees_per_row) as f64, (tree % block.trees_per_row) as f64);
                let (across, along) = (row / block.row_count as f64, position / block.trees_per_row as f64);
                let wave = (5.0 * across + phases[0]).sin() + (4.0 * along + 2.0 * across + phases[1]).sin();
                let count = block.sample_count(block_mean * (block.wave_amplitude * wave).exp(), rng);
                yields.extend(self.fruit_weight.map(|spec| {
                    let error = spec.block_sd * weight_effect + spec.tree_sd * sample_normal(rng);
                    40.0 * (count / 200.0).powf(1.0 + spec.slope) * error.exp()
                }));
                let camera_count = |sd: f64| 0.5 * count * (sd * sample_normal(rng)).exp();
                covariate.push(block.covariate_noise.map_or(f64::NAN, camera_count));
                block_indices.push(block_index);
                rows.push(row);
                positions.push(position);
                counts.push(count);
            }
        }
        let has_covariate = self.blocks.iter().any(|block| block.covariate_noise.is_some());
        let block_names = (0..self.blocks.len()).map(|index| format!("B{index}")).collect();
        let columns = RosterColumns {
            trees: std::iter::repeat_n("", counts.len()).collect(),
            blocks: Some((block_names, block_indices)),
            rows: Some(rows),
            positions: Some(positions),
            covariates: Vec::from_iter(
                has_covariate.then(|| Covariate { name: "camera".into(), values: covariate }),
            ),
        };
        Census::new(Roster::new(columns)?, Some(counts), self.fruit_weight.map(|_| yields))
    }
}

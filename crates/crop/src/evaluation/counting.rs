//! Trials of the ways in which crews count other than one whole tree at a time.

use rand::seq::SliceRandom;
use windrow_dist::variate::{sample_gamma, sample_normal};
use windrow_sim::{Stream, Streams};

use super::census::{AdviceOutcome, Census, EvaluationError, estimate_with, is_precise};
use super::score::Trial;
use crate::data::part::Part;
use crate::data::survey::{SampledTree, Survey};
use crate::decide::advice::Advice;
use crate::decide::precision::Precision;

/// How each randomly chosen unit of a [`Census`] is counted. The census's values serve as the counts.
#[derive(Clone, Copy, Debug)]
pub enum CountingMethod {
    /// Some of a tree's limbs, which divide its crop in proportion to gamma variates.
    Limbs {
        /// The number counted.
        counted: usize,
        /// The number that a tree has.
        limb_count: u32,
        /// The coefficient of variation among them.
        cv: f64,
        /// Whether only their sum is recorded, with its fraction of the tree.
        is_summed: bool,
    },
    /// The same side of every tree.
    OneSide {
        /// The sd among farms of that side's excess over the average of the two.
        excess_sd: f64,
        /// Every this many trees, one is counted on both sides; 0 for none.
        both_sides_interval: usize,
    },
    /// Panels of neighbouring trees, whose sizes cycle through this inclusive range.
    Panels([usize; 2]),
    /// A quick count of every tree, and a careful count of some.
    QuickCounts(QuickCountSpec),
}

/// Quick counts: a power of the true count, times lognormal effects of the counter, the block and the tree.
#[derive(Clone, Copy, Debug)]
pub struct QuickCountSpec {
    /// Every this many trees of the farm's sample, one is also counted carefully.
    pub careful_interval: usize,
    /// Below 1 if more of a heavy crop is hidden.
    pub exponent: f64,
    /// The sd of the log of a tree's effect.
    pub noise_sd: f64,
    /// The sd of the log of a block's effect.
    pub block_sd: f64,
    /// The counters take turns, and each sees 30% more than the one before.
    pub counter_count: usize,
}

impl QuickCountSpec {
    /// One counter, with a careful count on every fifth tree.
    pub fn new(noise_sd: f64) -> Self {
        Self { careful_interval: 5, exponent: 1.0, noise_sd, block_sd: 0.0, counter_count: 1 }
    }
}

/// The sd among trees of one side's excess over the average of the two.
const SIDE_NOISE_SD: f64 = 0.2;

impl CountingMethod {
    /// `order` is the unit's index in the farm's sample, and `scores` are standard normal for the farm and block.
    fn record_unit(self, count: f64, order: usize, scores: [f64; 2], rng: &mut Stream) -> SampledTree {
        match self {
            Self::Limbs { counted, limb_count, cv, is_summed } => {
                let sizes: Vec<f64> = (0..limb_count).map(|_| sample_gamma(cv.powi(-2), rng)).collect();
                let scale = count / sizes.iter().sum::<f64>();
                let counts: Vec<f64> =
                    sizes.iter().take(counted).map(|size| (scale * size).round()).collect();
                let sum = Part::new(counted as f64 / f64::from(limb_count), counts.iter().sum());
                if is_summed {
                    SampledTree::from_parts([sum])
                } else {
                    SampledTree::from_limbs(&counts, limb_count)
                }
            }
            Self::OneSide { excess_sd, both_sides_interval } => {
                let excess = (excess_sd * scores[0] + SIDE_NOISE_SD * sample_normal(rng)).clamp(-1.0, 1.0);
                let east = (0.5 * count * (1.0 + excess)).round().min(count);
                let sides = [Part::from_side("east", east), Part::from_side("west", count - east)];
                let has_both = order.checked_rem(both_sides_interval) == Some(0);
                SampledTree::from_parts(sides.into_iter().take(1 + usize::from(has_both)))
            }
            Self::Panels(_) => SampledTree::counted(count),
            Self::QuickCounts(spec) => {
                let counter = order / spec.careful_interval % spec.counter_count;
                let ln_error = spec.block_sd * scores[1] + spec.noise_sd * sample_normal(rng);
                let seen = 0.5 * 1.3_f64.powi(counter as i32) * count.powf(spec.exponent) * ln_error.exp();
                SampledTree {
                    count: order.is_multiple_of(spec.careful_interval).then_some(count),
                    quick_count: Some(seen.round()),
                    counter: Some(counter.to_string()),
                    ..SampledTree::default()
                }
            }
        }
    }
}

impl Census {
    /// A survey of random units. For one seed, a larger sample of a single block holds a smaller one.
    pub fn simulate_survey(&self, method: CountingMethod, unit_counts: &[usize], seed: u64) -> Survey {
        let streams = Streams::new(seed).child(u64::from_le_bytes(*b"counting"));
        let farm_score = sample_normal(&mut streams.child(0).stream(0));
        let [min_size, max_size] = if let CountingMethod::Panels(sizes) = method { sizes } else { [1, 1] };
        let mut survey = self.build_survey(&[], false);
        for ((block, name), &unit_count) in self.roster().block_names().iter().enumerate().zip(unit_counts) {
            let (rng, mut trees) = (&mut streams.stream(block as u64), self.roster().members(block));
            let sizes = (min_size.max(1)..=max_size).cycle();
            let units = sizes.map(|size| trees.split_off(..size.min(trees.len())).unwrap_or_default());
            let mut units: Vec<_> = units.take_while(|unit| !unit.is_empty()).collect();
            units.shuffle(rng);
            let scores = [farm_score, sample_normal(rng)];
            for unit in units.into_iter().take(unit_count) {
                let count = unit.iter().map(|&tree| self.values()[tree as usize]).sum();
                let record = method.record_unit(count, survey.sample.len(), scores, rng);
                survey.sample.push(record.with_tree_count(unit.len() as f64).in_block(name));
            }
        }
        survey
    }

    /// Counts `unit_count` units in each block, and estimates once.
    pub fn run_counting_trial(
        &self,
        method: CountingMethod,
        unit_count: usize,
        seed: u64,
    ) -> Result<Trial, EvaluationError> {
        let survey = self.simulate_survey(method, &vec![unit_count; self.roster().block_names().len()], seed);
        let harvest = estimate_with(&survey, None, seed)?;
        Ok(self.score_harvest(&harvest, &harvest.farm.classical))
    }

    /// Counts `unit_count` units in the first block, adds those that the estimate advises, and estimates again.
    /// `None` if it advises no number.
    pub fn follow_counting_advice(
        &self,
        method: CountingMethod,
        unit_count: usize,
        precision: Precision,
        seed: u64,
    ) -> Result<Option<AdviceOutcome>, EvaluationError> {
        let first = estimate_with(&self.simulate_survey(method, &[unit_count], seed), Some(precision), seed)?;
        let Some(Advice::Count(more)) = first.decisions.advice else { return Ok(None) };
        let unit_size = first.design.panels.map_or(1.0, |panels| panels.trees_per_panel);
        let final_count = unit_count + (more.trees as f64 / unit_size).round() as usize;
        let second = estimate_with(&self.simulate_survey(method, &[final_count], seed), None, seed)?;
        let is_reached = is_precise(&second.farm, precision);
        Ok(Some(AdviceOutcome { stated_probability: more.chance, tree_count: more.trees, is_reached }))
    }
}

//! Trials on farms of several varieties.

use rayon::prelude::*;
use windrow_dist::variate::sample_normal;
use windrow_sim::Streams;

use super::census::{EvaluationError, SamplingDesign};
use super::score::IntervalScore;
use super::simulator::FarmSpec;
use crate::design::plan::{PlanRequest, plan};
use crate::estimate::estimate;
use crate::harvest::Totals;
use crate::settings::Settings;

const DRAW_COUNT: usize = 1_000;

/// A population of farms whose blocks take the varieties in turn.
#[derive(Clone, Debug)]
pub struct VarietyFarmSpec {
    /// The farm before the varieties' effects.
    pub farm: FarmSpec,
    /// The number of varieties.
    pub variety_count: usize,
    /// The standard deviation of a variety's effect on the log count.
    pub count_sd: f64,
    /// The same for the log fruit weight.
    pub weight_sd: f64,
    /// The mean number of trees sampled in a block.
    pub sample_size: usize,
    /// If set, each block has an expected crop with this error on the log scale, and the sample is allocated by it.
    pub expected_crop_sd: Option<f64>,
    /// Fruit are weighed in only this many blocks, from the first.
    pub weighed_block_count: usize,
}

/// The scores of the intervals at each level of a farm.
#[derive(Clone, Debug)]
pub struct VarietyScores {
    /// For the farm's total.
    pub farm: IntervalScore,
    /// For each variety's total; empty if the estimate was not given the varieties.
    pub varieties: IntervalScore,
    /// For each block's total.
    pub blocks: IntervalScore,
}

impl VarietyFarmSpec {
    /// Scores `trial_count` farms. The estimate is given each block's variety and expected crop only if `has_varieties`.
    pub fn score(&self, has_varieties: bool, trial_count: u64) -> Result<VarietyScores, EvaluationError> {
        let trials = (0..trial_count).into_par_iter().map(|seed| self.run_trial(has_varieties, seed));
        let trials = trials.collect::<Result<Vec<_>, _>>()?;
        let [farm, varieties, blocks] =
            [0, 1, 2].map(|level| trials.iter().flat_map(|trial| &trial[level]).copied().collect());
        Ok(VarietyScores { farm, varieties, blocks })
    }

    /// The intervals of the farm, the varieties and the blocks, as multiples of the true totals.
    fn run_trial(&self, has_varieties: bool, seed: u64) -> Result<[Vec<[f64; 3]>; 3], EvaluationError> {
        let rng = &mut Streams::new(seed).child(u64::from_le_bytes(*b"variety ")).stream(0);
        let sample_effects = |_| [self.count_sd, self.weight_sd].map(|sd| (sd * sample_normal(rng)).exp());
        let effects: Vec<_> = (0..self.variety_count.max(1)).map(sample_effects).collect();
        let mut spec = self.farm.clone();
        spec.blocks
            .iter_mut()
            .zip(effects.iter().cycle())
            .for_each(|(block, [count, _])| block.mean *= count);
        let get_weight_effect =
            |block: usize| if spec.fruit_weight.is_some() { effects[block % effects.len()][1] } else { 1.0 };

        let census = spec.simulate(seed)?;
        let roster = census.roster();
        let sum_block = |block: usize| {
            get_weight_effect(block)
                * roster.members(block).iter().map(|&tree| census.values()[tree as usize]).sum::<f64>()
        };
        let truths: Vec<f64> = (0..spec.blocks.len()).map(sum_block).collect();
        let sample_hints =
            |sd: f64| truths.iter().map(|truth| truth * (sd * sample_normal(rng)).exp()).collect();
        let expected_crops: Vec<f64> = self.expected_crop_sd.map(sample_hints).unwrap_or_default();
        let sample = if expected_crops.is_empty() {
            census.draw_sample(SamplingDesign::Random(self.sample_size), seed)?
        } else {
            let request = PlanRequest::new(self.sample_size * truths.len(), seed);
            plan(roster, &PlanRequest { expected_crops: expected_crops.clone(), ..request })?.trees
        };
        let mut survey = census.build_survey(&sample, false);
        for (tree, block) in survey.sample.iter_mut().zip(sample.iter().map(|&tree| roster.block_of(tree))) {
            tree.yield_kg = tree
                .yield_kg
                .filter(|_| block < self.weighed_block_count)
                .map(|kg| kg * get_weight_effect(block));
        }
        for (index, block) in survey.blocks.iter_mut().enumerate() {
            block.variety = has_varieties.then(|| format!("V{}", index % effects.len()));
            block.expected_crop = expected_crops.get(index).copied().filter(|_| has_varieties);
        }
        let harvest = estimate(&survey, &Settings { seed, draws: Some(DRAW_COUNT), ..Settings::default() })?;

        let divide = |totals: &Totals, truth: f64| {
            totals
                .net
                .headline()
                .map(|(_, total)| [total.lower, total.median, total.upper].map(|end| end / truth))
        };
        let varieties = harvest.varieties.iter().filter_map(|variety| {
            divide(&variety.totals, variety.block_indices.iter().map(|&block| truths[block]).sum())
        });
        Ok([
            Vec::from_iter(divide(&harvest.farm, truths.iter().sum())),
            varieties.collect(),
            harvest
                .blocks
                .iter()
                .zip(&truths)
                .filter_map(|(block, &truth)| divide(&block.totals, truth))
                .collect(),
        ])
    }
}

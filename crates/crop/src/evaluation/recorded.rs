//! Trials of limb counts and quick counts on fields where those were recorded for every tree.

use rand::seq::IndexedRandom;
use windrow_sim::Streams;

use super::census::{Census, EvaluationError, SamplingDesign, estimate_with};
use super::score::Trial;
use crate::data::roster::Roster;
use crate::data::survey::{SampledTree, Survey};

/// An orchard whose every limb was counted.
#[derive(Clone, Debug)]
pub struct LimbCensus {
    census: Census,
    trees: Vec<Vec<f64>>,
}

impl LimbCensus {
    /// Each of `trees` has the counts of its limbs.
    pub fn new(trees: Vec<Vec<f64>>) -> Result<Self, EvaluationError> {
        let totals = trees.iter().map(|limbs| limbs.iter().sum()).collect();
        Ok(Self { census: Census::new(Roster::from_rows(1, trees.len())?, Some(totals), None)?, trees })
    }

    /// The number of trees.
    pub fn tree_count(&self) -> usize {
        self.trees.len()
    }

    /// Counts `limb_count` random limbs on each of `tree_count` random trees, and estimates once. A sample without
    /// any fruit is an error.
    pub fn run_trial(
        &self,
        tree_count: usize,
        limb_count: usize,
        seed: u64,
    ) -> Result<Trial, EvaluationError> {
        let rng = &mut Streams::new(seed).child(u64::from_le_bytes(*b"counting")).stream(0);
        let trees: Vec<_> = self.trees.sample(rng, tree_count).collect();
        let count_limbs = |limbs: &Vec<f64>| {
            SampledTree::from_limbs(
                &Vec::from_iter(limbs.sample(rng, limb_count).copied()),
                limbs.len() as u32,
            )
        };
        let survey = Survey::new(self.trees.len() as u64, trees.into_iter().map(count_limbs));
        let harvest = estimate_with(&survey, None, seed)?;
        Ok(self.census.score_harvest(&harvest, &harvest.farm.classical))
    }
}

impl Census {
    /// Takes the first covariate as the quick count of `quick_count` random trees in each block, records the values
    /// of the first `careful_count` of all those, and estimates once without the roster.
    pub fn run_quick_count_trial(
        &self,
        quick_count: usize,
        careful_count: usize,
        seed: u64,
    ) -> Result<Trial, EvaluationError> {
        let trees = self.draw_sample(SamplingDesign::Random(quick_count), seed)?;
        let mut survey = self.build_survey(&trees, false);
        for (order, (record, tree)) in survey.sample.iter_mut().zip(trees).enumerate() {
            record.quick_count = self.roster().covariates().first().map(|covariate| covariate.values[tree]);
            if order >= careful_count {
                (record.count, record.yield_kg) = (None, None);
            }
        }
        let harvest = estimate_with(&survey, None, seed)?;
        Ok(self.score_harvest(&harvest, &harvest.farm.classical))
    }
}

//! A farm whose every tree is known, and trials of sampling and estimation on it.

use rand::seq::IndexedRandom;
use windrow_dist::Summary;
use windrow_sim::Streams;

use super::score::Trial;
use crate::data::roster::error::RosterError;
use crate::data::roster::{Covariate, Roster};
use crate::data::survey::{Block, SampledTree, Survey};
use crate::decide::advice::Advice;
use crate::decide::decisions::Decisions;
use crate::decide::forecast::MoreTrees;
use crate::decide::precision::Precision;
use crate::design::classical::Interval;
use crate::design::plan::{PlanError, PlanRequest, SampleSize, plan};
use crate::error::EstimateError;
use crate::estimate::estimate;
use crate::harvest::{Harvest, Totals};
use crate::measure::ByMeasure;
use crate::settings::Settings;

/// Enough for an interval's Monte Carlo error to cost under 0.2 points of coverage.
const DRAW_COUNT: usize = 1_000;
/// How many samples without any fruit are redrawn before a trial fails.
const MAX_SAMPLING_ATTEMPTS: u64 = 100;

/// Why a trial failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum EvaluationError {
    /// The counts or yields do not match the roster.
    #[error("a census needs a count or a yield for each of the roster's {tree_count} trees")]
    LengthMismatch {
        /// The number of trees in the roster.
        tree_count: usize,
    },
    /// The roster is invalid.
    #[error(transparent)]
    Roster(#[from] RosterError),
    /// No plan could be made.
    #[error(transparent)]
    Plan(#[from] PlanError),
    /// No estimate could be made.
    #[error(transparent)]
    Estimate(#[from] EstimateError),
}

/// How a trial chooses its trees, and whether the estimate gets the roster.
#[derive(Clone, Copy, Debug)]
pub enum SamplingDesign {
    /// A simple random sample of this size in each block, estimated without the roster.
    Random(usize),
    /// The same, estimated with the roster.
    RandomWithRoster(usize),
    /// This many trees in all, chosen by [`plan`] and estimated with the roster.
    Planned(usize),
}

/// The result of following advice on the number of trees.
#[derive(Clone, Copy, Debug)]
pub struct AdviceOutcome {
    /// The probability of reaching the precision that the advice stated.
    pub stated_probability: f64,
    /// The number of trees that it asked for.
    pub tree_count: u64,
    /// Whether the precision was reached.
    pub is_reached: bool,
}

/// A roster with the count or the yield of every tree.
#[derive(Clone, Debug)]
pub struct Census {
    roster: Roster,
    counts: Option<Vec<f64>>,
    yields: Option<Vec<f64>>,
    weighing_interval: usize,
}

impl Census {
    /// `counts` and `yields` (in kilograms) are in the order of the roster. At least one is required.
    pub fn new(
        roster: Roster,
        counts: Option<Vec<f64>>,
        yields: Option<Vec<f64>>,
    ) -> Result<Self, EvaluationError> {
        let (tree_count, mut columns) = (roster.trees(), counts.iter().chain(&yields).peekable());
        if columns.peek().is_none() || columns.any(|column| column.len() != tree_count) {
            return Err(EvaluationError::LengthMismatch { tree_count });
        }
        Ok(Self { roster, counts, yields, weighing_interval: 1 })
    }

    /// Records a yield for only every `interval`-th sampled tree.
    #[must_use]
    pub fn with_weighing_interval(self, interval: usize) -> Self {
        Self { weighing_interval: interval.max(1), ..self }
    }

    /// The same trees with other covariates.
    pub fn with_covariates(self, covariates: Vec<Covariate>) -> Result<Self, EvaluationError> {
        Ok(Self { roster: self.roster.with_covariates(covariates)?, ..self })
    }

    /// The roster.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// The values whose total is scored: the yields if there are any, or else the counts.
    pub fn values(&self) -> &[f64] {
        self.yields.as_deref().or(self.counts.as_deref()).unwrap_or_default()
    }

    /// The roster indices of a sample. A sample without any fruit is drawn again.
    pub fn draw_sample(&self, design: SamplingDesign, seed: u64) -> Result<Vec<usize>, EvaluationError> {
        let mut sample = Vec::new();
        for attempt in 0..MAX_SAMPLING_ATTEMPTS {
            sample = match design {
                SamplingDesign::Planned(size) => {
                    plan(&self.roster, &PlanRequest::new(size, seed ^ attempt << 32))?.trees
                }
                SamplingDesign::Random(size) | SamplingDesign::RandomWithRoster(size) => {
                    let rng = &mut Streams::new(seed).child(u64::from_le_bytes(*b"sampling")).stream(attempt);
                    let blocks = 0..self.roster.block_names().len();
                    let trees = blocks.flat_map(|block| self.roster.members(block).sample(rng, size));
                    trees.map(|&tree| tree as usize).collect()
                }
            };
            if sample.iter().any(|&tree| self.values()[tree] > 0.0) {
                break;
            }
        }
        Ok(sample)
    }

    /// The survey that records the trees in `sample`.
    ///
    /// # Panics
    /// Like indexing a slice, if an index is past the end of the roster.
    pub fn build_survey(&self, sample: &[usize], has_roster: bool) -> Survey {
        let names = self.roster.block_names();
        let record = |(order, &tree): (usize, &usize)| SampledTree {
            block: Some(names[self.roster.block_of(tree)].clone()),
            roster_index: has_roster.then_some(tree),
            count: self.counts.as_ref().map(|counts| counts[tree]),
            yield_kg: self.yields.as_ref().filter(|_| order % self.weighing_interval == 0).map(|kg| kg[tree]),
            ..SampledTree::default()
        };
        let blocks = names.iter().zip(self.roster.block_sizes());
        Survey {
            blocks: blocks.map(|(name, tree_count)| Block::new(name, tree_count as u64)).collect(),
            sample: sample.iter().enumerate().map(record).collect(),
            roster: has_roster.then(|| self.roster.clone()),
        }
    }

    /// Samples and estimates once. The classical interval gets a simple random sample of the same size.
    pub fn run_trial(&self, design: SamplingDesign, seed: u64) -> Result<Trial, EvaluationError> {
        let has_roster = !matches!(design, SamplingDesign::Random(_));
        let survey = self.build_survey(&self.draw_sample(design, seed)?, has_roster);
        let harvest = estimate_with(&survey, None, seed)?;
        let classical = match design {
            SamplingDesign::Planned(size) => {
                let random = SamplingDesign::Random(size / self.roster.block_names().len());
                let settings = Settings { draws: Some(Settings::MIN_DRAWS), ..Settings::default() };
                estimate(&self.build_survey(&self.draw_sample(random, seed)?, false), &settings)?
                    .farm
                    .classical
            }
            _ => harvest.farm.classical.clone(),
        };
        Ok(self.score_harvest(&harvest, &classical))
    }

    pub(super) fn score_harvest(&self, harvest: &Harvest, classical: &ByMeasure<Interval>) -> Trial {
        let relative = |totals: &Totals, truth: f64| {
            let Summary { lower, median, upper, .. } = get_headline(totals);
            [lower, median, upper].map(|total| total / truth)
        };
        let block_truth =
            |block: usize| self.roster.members(block).iter().map(|&tree| self.values()[tree as usize]).sum();
        let truth = self.values().iter().sum();
        Trial {
            model: relative(&harvest.farm, truth),
            classical: classical.headline().map(|(_, interval)| {
                [interval.lower, interval.estimate, interval.upper].map(|total| total / truth)
            }),
            blocks: (harvest.blocks.iter().enumerate())
                .map(|(index, block)| relative(&block.totals, block_truth(index)))
                .collect(),
        }
    }

    /// Plans a first round, adds the trees that its estimate advises, and estimates again. `None` if the
    /// first round reaches `precision`.
    pub fn follow_advice(
        &self,
        first_round_size: usize,
        precision: Precision,
        seed: u64,
    ) -> Result<Option<AdviceOutcome>, EvaluationError> {
        let counted = self.draw_sample(SamplingDesign::Planned(first_round_size), seed)?;
        match estimate_with(&self.build_survey(&counted, true), Some(precision), seed)?.decisions.advice {
            Some(Advice::Count(more)) => self.count_more_trees(counted, &more, precision, seed).map(Some),
            _ => Ok(None),
        }
    }

    /// Plans `more` trees beyond those `counted`, and estimates from all of them.
    pub fn count_more_trees(
        &self,
        mut counted: Vec<usize>,
        more: &MoreTrees,
        precision: Precision,
        seed: u64,
    ) -> Result<AdviceOutcome, EvaluationError> {
        let size = SampleSize::ByBlock(more.by_block.clone());
        let request = PlanRequest { size, counted: counted.clone(), ..PlanRequest::new(0, seed) };
        counted.extend(plan(&self.roster, &request)?.trees);
        let is_reached =
            is_precise(&estimate_with(&self.build_survey(&counted, true), None, seed)?.farm, precision);
        Ok(AdviceOutcome { stated_probability: more.chance, tree_count: more.trees, is_reached })
    }
}

pub(super) fn is_precise(totals: &Totals, precision: Precision) -> bool {
    let total = get_headline(totals);
    total.upper - total.lower <= 2.0 * precision.get() * total.median
}

pub(super) fn estimate_with(
    survey: &Survey,
    precision: Option<Precision>,
    seed: u64,
) -> Result<Harvest, EstimateError> {
    let decisions = Decisions { precision, ..Decisions::default() };
    estimate(survey, &Settings { seed, draws: Some(DRAW_COUNT), decisions, ..Settings::default() })
}

fn get_headline(totals: &Totals) -> Summary {
    totals.net.headline().map_or(Summary::from_constant(0.0), |(_, total)| *total)
}

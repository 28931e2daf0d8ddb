//! Which trees to count, and in what order to walk to them.

use rand::RngExt;
use rayon::prelude::*;
use windrow_sim::Streams;

use super::allocation::{AllocationInput, allocate_sample, round_allocation};
use super::selection::{choose_candidate_sample_count, select_trees};
use crate::data::moments::{Moments, shrink_stratum_sds};
use crate::data::roster::Roster;
use crate::data::roster::layout::TreeLocation;

/// Keeps a plan's random numbers apart from those of an estimate with the same seed.
const PLAN_STREAMS: u64 = 0x706c_616e;

/// How many trees to add to those counted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SampleSize {
    /// This many in all, allocated by each block's size and by the pilot's variation, or else by its expected crop.
    Trees(usize),
    /// This many in each of the roster's blocks, as in [`MoreTrees::by_block`](crate::MoreTrees::by_block).
    ByBlock(Vec<u64>),
}

/// The input of [`plan`], besides the roster.
#[derive(Clone, Debug)]
pub struct PlanRequest {
    /// How many trees to choose.
    pub size: SampleSize,
    /// Trees counted already, by index in the roster. They count towards their block's allocation and are not chosen again.
    pub counted: Vec<usize>,
    /// Counts or yields that show how much each block varies, each with its block's index.
    pub pilot: Vec<(usize, f64)>,
    /// Each block's expected crop in any one unit, or empty. It guides the allocation if there is no pilot.
    pub expected_crops: Vec<f64>,
    /// Fixes the random choice.
    pub seed: u64,
}

impl PlanRequest {
    /// A first round of `tree_count` trees.
    pub fn new(tree_count: usize, seed: u64) -> Self {
        Self {
            size: SampleSize::Trees(tree_count),
            counted: Vec::new(),
            pilot: Vec::new(),
            expected_crops: Vec::new(),
            seed,
        }
    }
}

/// The trees to count.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// Their indices in the roster, in walking order: block by block, up one row and down the next.
    pub trees: Vec<usize>,
    /// Each block's part, in the roster's order.
    pub blocks: Vec<BlockPlan>,
}

/// One block's part of a [`Plan`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BlockPlan {
    /// How many trees the block has.
    pub trees: usize,
    /// How many were counted before.
    pub counted: usize,
    /// How many the plan adds.
    pub chosen: usize,
    /// The probability that each tree not counted before had of being chosen.
    pub probability: f64,
}

/// Why no plan can be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PlanError {
    /// No trees were asked for.
    #[error("a plan needs at least one tree; 30 is a good start")]
    NoTrees,
    /// Every tree has been counted.
    #[error(
        "every tree has been counted already, so there is nothing to plan; estimate gives the exact total"
    )]
    NothingLeft,
    /// More trees were asked for than are left.
    #[error(
        "cannot choose {requested} trees where only {remaining} are left to count; ask for {remaining} or fewer"
    )]
    TooManyTrees {
        /// How many were asked for.
        requested: u64,
        /// How many there are to choose from.
        remaining: usize,
    },
    /// The request speaks of a tree or block that the roster does not have.
    #[error("the plan refers to {what} number {index}, counting from 0, which the roster does not have")]
    NotInRoster {
        /// `"tree"` or `"block"`.
        what: &'static str,
        /// Its index.
        index: usize,
    },
    /// The expected crops do not match the blocks.
    #[error("expected_crops must have a positive finite number for each of the {block_count} blocks")]
    BadExpectedCrops {
        /// The number of blocks.
        block_count: usize,
    },
    /// A precision is not a fraction between 0 and 1.
    #[error("{text:?} is not a precision; give a share between 0 and 100%, such as 10% or 0.1")]
    BadPrecision {
        /// What was given.
        text: String,
    },
    /// A pilot has no block with two trees that differ.
    #[error("the pilot's {trees} trees show no variation within a block; count more, or guess the variation")]
    UniformPilot {
        /// How many trees it has.
        trees: usize,
    },
    /// A stated correlation is not between -1 and 1.
    #[error("a correlation of {correlation} is not between -1 and 1; give one such as 0.7")]
    BadCorrelation {
        /// What was given.
        correlation: f64,
    },
    /// A guessed coefficient of variation is not plausible.
    #[error(
        "a variation of {variation} is not between 0.001 and 100; give the trees' standard deviation over their mean, such as 0.5"
    )]
    BadVariation {
        /// What was given.
        variation: f64,
    },
}

/// Chooses trees at random, spread over each block and balanced on the roster's covariates.
///
/// Within a block, every tree not yet counted has the same probability, so its plain mean is unbiased.
///
/// ```
/// use windrow_crop::{PlanRequest, Roster, plan};
///
/// let orchard = Roster::from_rows(20, 50)?;
/// let plan = plan(&orchard, &PlanRequest::new(30, 1))?;
/// assert_eq!((plan.trees.len(), plan.blocks[0].probability), (30, 0.03));
/// println!("Start at {}", orchard.name(plan.trees[0]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn plan(roster: &Roster, request: &PlanRequest) -> Result<Plan, PlanError> {
    let mut is_counted = vec![false; roster.trees()];
    for &index in &request.counted {
        *is_counted.get_mut(index).ok_or(PlanError::NotInRoster { what: "tree", index })? = true;
    }
    if !is_counted.contains(&false) {
        return Err(PlanError::NothingLeft);
    }
    let streams = Streams::new(request.seed).child(PLAN_STREAMS);
    let blocks = allocate_to_blocks(roster, request, &is_counted, streams)?;
    let size = blocks.iter().map(|block| block.chosen).sum();
    if size == 0 {
        return Err(PlanError::NoTrees);
    }
    // A second round with the first one's seed must not reuse its random numbers.
    let streams = streams.child(request.counted.len() as u64);
    let select_in_block = |(index, block): (usize, &BlockPlan)| {
        let mut locations = roster.locate_trees(index);
        locations.retain(|location| !is_counted[location.tree as usize]);
        let streams = streams.child(index as u64);
        sort_in_walking_order(select_trees(
            locations,
            block.chosen,
            roster.covariates(),
            choose_candidate_sample_count(size),
            streams,
        ))
    };
    let trees = match blocks.as_slice() {
        [only] => select_in_block((0, only)),
        _ => blocks.par_iter().enumerate().flat_map_iter(select_in_block).collect(),
    };
    Ok(Plan { trees, blocks })
}

fn allocate_to_blocks(
    roster: &Roster,
    request: &PlanRequest,
    is_counted: &[bool],
    streams: Streams,
) -> Result<Vec<BlockPlan>, PlanError> {
    let create_empty_plan = |block: usize| {
        let members = roster.members(block);
        let counted = members.iter().filter(|&&tree| is_counted[tree as usize]).count();
        BlockPlan { trees: members.len(), counted, chosen: 0, probability: 0.0 }
    };
    let mut blocks: Vec<BlockPlan> = (0..roster.block_names().len()).map(create_empty_plan).collect();
    let require_available = |requested: u64, remaining: usize| {
        if requested > remaining as u64 {
            Err(PlanError::TooManyTrees { requested, remaining })
        } else {
            Ok(())
        }
    };
    let (chosen, expected_counts) = match &request.size {
        SampleSize::ByBlock(chosen) => (chosen.clone(), None),
        &SampleSize::Trees(trees) => {
            require_available(trees as u64, blocks.iter().map(|block| block.trees - block.counted).sum())?;
            let allocation = allocate_sample(&build_allocation_inputs(&blocks, request)?, trees as f64);
            // With too few trees to reach every block, the omitted blocks are chosen at random.
            let is_randomized = blocks
                .iter()
                .zip(&allocation)
                .any(|(block, &expected_count)| block.counted == 0 && expected_count < 1.0);
            let offset = if is_randomized { streams.stream(0).random() } else { 0.5 };
            (round_allocation(&allocation, offset), is_randomized.then_some(allocation))
        }
    };
    for (index, &chosen) in chosen.iter().enumerate() {
        let block = blocks.get_mut(index).ok_or(PlanError::NotInRoster { what: "block", index })?;
        let remaining = block.trees - block.counted;
        require_available(chosen, remaining)?;
        block.chosen = chosen as usize;
        block.probability = expected_counts.as_ref().map_or(chosen as f64, |allocation| allocation[index])
            / remaining.max(1) as f64;
    }
    Ok(blocks)
}

pub(crate) fn compute_pilot_moments(
    block_count: usize,
    pilot: &[(usize, f64)],
) -> Result<Vec<Moments>, PlanError> {
    let mut values = vec![Vec::new(); block_count];
    for &(index, value) in pilot {
        values.get_mut(index).ok_or(PlanError::NotInRoster { what: "block", index })?.push(value);
    }
    Ok(values.iter().map(|values| Moments::from_values(values.iter().copied())).collect())
}

/// The expected crop of one tree in each block; all 1 if `expected_crops` is empty.
pub(crate) fn compute_expected_means(
    block_sizes: &[usize],
    expected_crops: &[f64],
) -> Result<Vec<f64>, PlanError> {
    let block_count = block_sizes.len();
    if expected_crops.is_empty() {
        return Ok(vec![1.0; block_count]);
    }
    if expected_crops.len() != block_count
        || !expected_crops.iter().all(|&crop| crop.is_normal() && crop > 0.0)
    {
        return Err(PlanError::BadExpectedCrops { block_count });
    }
    let largest = expected_crops.iter().copied().fold(0.0, f64::max);
    Ok(expected_crops
        .iter()
        .zip(block_sizes)
        .map(|(crop, &size)| crop / largest / size.max(1) as f64)
        .collect())
}

fn build_allocation_inputs(
    blocks: &[BlockPlan],
    request: &PlanRequest,
) -> Result<Vec<AllocationInput>, PlanError> {
    let block_sizes: Vec<usize> = blocks.iter().map(|block| block.trees).collect();
    // With a common coefficient of variation, each block's sd is proportional to its mean.
    let expected_means = compute_expected_means(&block_sizes, &request.expected_crops)?;
    let sds =
        shrink_stratum_sds(&compute_pilot_moments(blocks.len(), &request.pilot)?).unwrap_or(expected_means);
    let build_input = |(block, sd): (&BlockPlan, f64)| AllocationInput {
        tree_count: block.trees as f64,
        counted: block.counted as f64,
        sd,
    };
    Ok(blocks.iter().zip(sds).map(build_input).collect())
}

/// Up the first row that has a chosen tree, down the next, and so on.
fn sort_in_walking_order(mut locations: Vec<TreeLocation>) -> Vec<usize> {
    locations.sort_unstable_by_key(|location| (location.grid_position, location.tree));
    let rows = locations.chunk_by_mut(|one, other| one.grid_position[0] == other.grid_position[0]);
    rows.skip(1).step_by(2).for_each(<[TreeLocation]>::reverse);
    locations.iter().map(|location| location.tree as usize).collect()
}

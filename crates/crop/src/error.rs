//! Why a survey cannot be turned into an estimate.

use windrow_grid::GridError;

use crate::limits::{MAX_BLOCKS, MAX_COUNTERS, MAX_FACTORS, MAX_TREES_PER_BLOCK, MIN_DRAWS};
use crate::location::{Names, RecordLocation, format_block_name, format_in_block};
use crate::measure::Measure;

/// Why [`estimate`](crate::estimate) has no answer. Each message names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum EstimateError {
    #[error("no tree has a count or a yield; fill in the sheet for the trees that were sampled")]
    NothingSampled,

    #[error(
        "none of the {sampled} sampled trees has any fruit, so nothing shows how much a bearing tree carries. \
         At most {}% of the trees bear, with 95% confidence. Sample more trees",
        round_up_percentage(*max_bearing_fraction)
    )]
    NoFruit { sampled: usize, max_bearing_fraction: f64 },

    #[error(
        "the blocks {blocks} plainly differ, from {lowest_mean:.1} to {highest_mean:.1} a tree, so the total depends on \
         the size of each; give each block's number of trees, as in --trees NAME=N"
    )]
    UnlikeBlocksMerged { blocks: Names, lowest_mean: f64, highest_mean: f64 },

    #[error(
        "bins hold all that is picked, and the factor {name:?} could be a loss before picking or after it; put drop \
         (before) or culls (after) in its name, or growth or shrinkage if it acts on the weight alone"
    )]
    UnknownStage { name: String },

    #[error("{location}: the {what} is {value}; it must be zero or a positive number from 1e-12 to 1e15")]
    BadValue { location: RecordLocation, what: &'static str, value: f64 },

    #[error("{location}: {kind}")]
    Design { location: RecordLocation, kind: DesignError },

    #[error(
        "the normal model needs a careful count of one whole tree in every record; use the default model for parts, \
         panels and quick counts"
    )]
    NormalWithoutWholeTrees,

    #[error(
        "{sampled} trees were sampled{}, but there are only {tree_count}; check the number of trees",
        format_in_block(block)
    )]
    SampleExceedsBlock { block: String, sampled: usize, tree_count: u64 },

    #[error("the number of trees{} is not given; state it, or give a roster", format_in_block(block))]
    TreesMissing { block: String },

    #[error(
        "{} has {tree_count} trees; it may have from 1 to {} trees",
        format_block_name(block),
        MAX_TREES_PER_BLOCK
    )]
    BadTrees { block: String, tree_count: u64 },

    #[error(
        "{} is given {tree_count} trees, but the roster lists {listed_count}; correct one of them",
        format_block_name(block)
    )]
    TreesDisagree { block: String, tree_count: u64, listed_count: u64 },

    #[error("the area of {} is {hectares} hectares; it must be above zero", format_block_name(block))]
    BadArea { block: String, hectares: f64 },

    #[error("there are {block_count} blocks and the limit is {}; merge the small ones", MAX_BLOCKS)]
    TooManyBlocks { block_count: usize },

    #[error("the block {block:?} is given twice; give each block once")]
    RepeatedBlock { block: String },

    #[error("one number of trees has no block name while others have; name every block")]
    UnnamedBlock,

    #[error(
        "{location}: the block {block:?} has no number of trees; state it, or respell it as one of {known}"
    )]
    UnknownBlock { location: RecordLocation, block: String, known: Names },

    #[error("the block {block:?} is not in the roster, which has {known}; check its spelling")]
    BlockNotInRoster { block: String, known: Names },

    #[error("{location}: the tree has no block, and the farm has several; say which of {known} it stands in")]
    BlockMissing { location: RecordLocation, known: Names },

    #[error("{location}: the tree has no index in the roster; find each sampled tree there")]
    NotInRoster { location: RecordLocation },

    #[error("{location}: this tree of the roster was sampled already; keep one of its records")]
    SampledTwice { location: RecordLocation },

    #[error(
        "{draw_count} draws were asked for; ask for {} to {max_draw_count} on a farm with this many blocks",
        MIN_DRAWS
    )]
    BadDrawCount { draw_count: usize, max_draw_count: usize },

    #[error(
        "the level or assurance is too extreme for {draw_count} draws, and takes at least {min_draw_count}; ask for a less \
         extreme one, such as 99%"
    )]
    TooFewTailDraws { draw_count: usize, min_draw_count: usize },

    #[error("there are {factor_count} factors and the limit is {}; combine some of them", MAX_FACTORS)]
    TooManyFactors { factor_count: usize },

    #[error("the factor {name:?} is given twice; give each factor once, under a name of its own")]
    RepeatedFactor { name: String },

    #[error("the {what} is for {scope:?}, {}", format_known_scopes(varieties, blocks))]
    UnknownScope { what: &'static str, scope: String, varieties: Names, blocks: Names },

    #[error("the {what} is for {scope:?}, which names both a block and a variety; rename the block")]
    AmbiguousScope { what: &'static str, scope: String },

    #[error("the block {block:?} has no variety while others have one; give every block its variety")]
    VarietyMissing { block: String },

    #[error("{scope:?} has two contracts; give their sum as one contract")]
    RepeatedContract { scope: String },

    #[error(
        "the block {block:?} has no fruit weight while others have one; state it in the block table, or state a \
         fruit weight for the rest of the farm"
    )]
    FruitWeightMissing { block: String },

    #[error(
        "the block {block:?} has no bin size while others have one; state it in the block table, or state a bin \
         size for the rest of the farm"
    )]
    BinSizeMissing { block: String },

    #[error(
        "the draws of {name:?} must be {draw_count} positive finite numbers for each of {block_count} blocks"
    )]
    BadSuppliedDraws { name: String, draw_count: usize, block_count: usize },

    #[error("the {what} is {value}; it must be above zero")]
    BadAmount { what: &'static str, value: f64 },

    #[error("the {what} is {}", match measure {
        Measure::Fruit => "a number of fruit, but no fruit were counted; state it as a weight",
        Measure::Weight => "a weight, but nothing was weighed; state a fruit weight, or state it in fruit",
    })]
    MeasureMissing { what: &'static str, measure: Measure },

    #[error(
        "there is no prior called {name:?}; the names are count.mean, count.sd, weight.mean and weight.sd"
    )]
    UnknownPrior { name: String },

    #[error("the prior {name} is given twice; give it once")]
    RepeatedPrior { name: String },

    #[error(
        "the normal model has no {quantity} to go on{}; sample there, state priors for both {quantity}.mean \
         and {quantity}.sd, or use the default model",
        format_in_block(block)
    )]
    NormalWithoutData { block: String, quantity: &'static str },

    #[error("the normal model and its priors need a count on every sampled tree; use the default model")]
    NormalWithoutCounts,

    #[error("the normal model cannot be fitted to the {quantity}{}: {source}", format_in_block(block))]
    NormalFit { block: String, quantity: &'static str, source: GridError },

    #[error("the harvest cannot be simulated: {0}")]
    Simulation(#[from] windrow_sim::SimError),

    #[error("the totals cannot be computed; check the units of the data, priors and factors ({0})")]
    Numerical(#[from] windrow_dist::Error),
}

fn format_known_scopes(varieties: &Names, blocks: &Names) -> String {
    match (varieties.0.is_empty(), blocks.0.is_empty()) {
        (true, true) => {
            "but the farm has no named blocks or varieties; list them in a block table".to_owned()
        }
        (true, false) => format!(
            "which is not one of the blocks {blocks}; check its spelling, or add a variety column to the block table"
        ),
        (false, _) => {
            format!(
                "which is not one of the varieties {varieties} or of the blocks {blocks}; check its spelling"
            )
        }
    }
}

/// Why a record of parts, of several trees or of a quick count cannot be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum DesignError {
    #[error("the counted fraction of the tree is {fraction}; it must be from 1e-6 to 1")]
    BadFraction { fraction: f64 },

    #[error("the amount on a part is {amount}; it must be from 0 to 1e15")]
    BadPartAmount { amount: f64 },

    #[error("the record covers {tree_count} trees; it must cover at least 0.001")]
    BadTreeCount { tree_count: f64 },

    #[error(
        "the record does not cover exactly one tree, so it has no entry in the roster; give the number of trees in \
         place of the roster"
    )]
    PanelInRoster,

    #[error(
        "nothing calibrates the quick counts{}; give both a quick count and a careful count or yield for some \
         bearing trees",
        counter.as_ref().map_or_default(|name| format!(" of counter {name:?}"))
    )]
    NoCalibration { counter: Option<String> },

    #[error("there are more than {MAX_COUNTERS} counters, which is the limit; give a crew one name")]
    TooManyCounters,
}

/// To two significant digits, upwards, since it is an upper bound.
fn round_up_percentage(fraction: f64) -> f64 {
    let scale = 10_f64.powf(1.0 - (100.0 * fraction).log10().floor());
    (100.0 * fraction * scale).ceil() / scale
}

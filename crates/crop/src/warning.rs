//! What a user should know before acting on an estimate.

use std::fmt;

use crate::location::{Names, RecordLocation, TreeNameList, format_in_block, format_list};

fn format_locations(locations: &[RecordLocation]) -> String {
    format_list(locations.iter().take(10).map(RecordLocation::to_string), locations.len())
}

fn format_blocks(names: &Names) -> String {
    format!("{} {names}", if names.0.len() == 1 { "block" } else { "blocks" })
}

fn format_trees(count: usize) -> String {
    format!("{count} {}", if count == 1 { "tree" } else { "trees" })
}

/// A reason for care. Its `Display` says what was done and what to do.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Warning {
    NotRecorded { locations: Vec<RecordLocation> },
    YieldDisagrees { locations: Vec<RecordLocation> },
    OnlyBareTreesWeighed { locations: Vec<RecordLocation> },
    ImplausibleFruitWeight { grams: f64 },
    BlocksMerged { blocks: Names },
    FewTrees { sampled: usize },
    FewBearingTrees { bearing: usize, sampled: usize },
    UnevenCrop { cv: f64 },
    IdenticalValues { tree_count: usize },
    IdenticalFruitWeights { grams: f64 },
    FewWeighed { weighed: usize },
    FewCalibrationTrees { counter: Option<String>, paired_count: usize },
    OneTreeBlocks { blocks: Names },
    UnsampledBlocks { blocks: Names },
    BareBlocks { blocks: Names },
    UnweighedBlocks { blocks: Names },
    MeasuresNotLinked,
    StatedWeightUnused,
    BlockWeightsUnused { blocks: Names },
    FactorUnused { name: String },
    FactorOverridden { name: String },
    LargeFactor { name: String, median: f64 },
    PriorConflict { block: String, prior: String, observed: f64, expected: f64 },
    PriorUnused { quantity: &'static str },
    NormalModelUnsuited,
    RosterUnused,
    Roster(RosterWarning),
}

impl Warning {
    /// A stable name for the kind of warning.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NotRecorded { .. } => "not-recorded",
            Self::YieldDisagrees { .. } => "yield-disagrees",
            Self::OnlyBareTreesWeighed { .. } => "only-bare-trees-weighed",
            Self::ImplausibleFruitWeight { .. } => "implausible-fruit-weight",
            Self::BlocksMerged { .. } => "blocks-merged",
            Self::FewTrees { .. } => "few-trees",
            Self::FewBearingTrees { .. } => "few-bearing-trees",
            Self::UnevenCrop { .. } => "uneven-crop",
            Self::IdenticalValues { .. } => "identical-values",
            Self::IdenticalFruitWeights { .. } => "identical-fruit-weights",
            Self::FewWeighed { .. } => "few-weighed",
            Self::FewCalibrationTrees { .. } => "few-calibration-trees",
            Self::OneTreeBlocks { .. } => "one-tree-block",
            Self::UnsampledBlocks { .. } => "unsampled-block",
            Self::BareBlocks { .. } => "bare-block",
            Self::UnweighedBlocks { .. } => "unweighed-block",
            Self::MeasuresNotLinked => "measures-not-linked",
            Self::StatedWeightUnused | Self::BlockWeightsUnused { .. } => "stated-weight-unused",
            Self::FactorOverridden { .. } => "factor-overridden",
            Self::FactorUnused { .. } => "factor-unused",
            Self::LargeFactor { .. } => "large-factor",
            Self::PriorConflict { .. } => "prior-conflict",
            Self::PriorUnused { .. } => "prior-unused",
            Self::NormalModelUnsuited => "normal-model-unsuited",
            Self::RosterUnused => "roster-unused",
            Self::Roster(warning) => warning.code(),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotRecorded { locations } => write!(
                f,
                "{}: no count or yield, so taken as not sampled. Write 0 for a bare tree.",
                format_locations(locations)
            ),
            Self::YieldDisagrees { locations } => write!(
                f,
                "{}: the yield is far from the count times the fruit weight. The yield was used; check all \
                 three and their units.",
                format_locations(locations)
            ),
            Self::OnlyBareTreesWeighed { locations } => write!(
                f,
                "{}: a fruit weight on a bare tree cannot be used, and there is no other. Weigh fruit on trees \
                 that bear.",
                format_locations(locations)
            ),
            Self::ImplausibleFruitWeight { grams } => write!(
                f,
                "One fruit comes to {} g. Check that fruit weights are in grams and yields in kilograms, or \
                 that their units are stated.",
                round_to_three_digits(*grams)
            ),
            Self::BlocksMerged { blocks: names } => write!(
                f,
                "The sheet has {}, but one number of trees, so they were taken as one. Give each block's number \
                 of trees, unless they were sampled in proportion to size.",
                format_blocks(names)
            ),
            Self::FewTrees { sampled } => write!(
                f,
                "With only {} sampled, the range leans on how orchards usually vary. Sample at least ten.",
                format_trees(*sampled)
            ),
            Self::FewBearingTrees { bearing, sampled } => write!(
                f,
                "Only {bearing} of the {sampled} sampled trees bore fruit, so the upper end of the range is rough. \
                 Sample more trees, chosen at random."
            ),
            Self::UnevenCrop { cv } => write!(
                f,
                "The crop is very uneven (trees vary by {:.0}%), and a few heavy trees may carry much of it. \
                 Sample more trees, and plan on the range, not its middle.",
                100.0 * cv
            ),
            Self::IdenticalValues { tree_count } => write!(
                f,
                "All {tree_count} bearing trees have the same value, so a small spread was assumed. Check that they \
                 were not rounded or copied."
            ),
            Self::IdenticalFruitWeights { grams } => write!(
                f,
                "Every tree has a fruit weight of {} g, so the range allows little for error in it. If it is one \
                 figure copied down, state it as a fruit weight with a range instead.",
                round_to_three_digits(*grams)
            ),
            Self::FewWeighed { weighed } => write!(
                f,
                "The fruit weight rests on {}. Count and weigh fruit on at least five, light and heavy ones alike.",
                format_trees(*weighed)
            ),
            Self::FewCalibrationTrees { counter, paired_count } => write!(
                f,
                "The calibration of the quick counts{} rests on {}. Count at least five both ways, light and heavy \
                 ones alike.",
                counter.as_ref().map_or_default(|name| format!(" of counter {name:?}")),
                format_trees(*paired_count)
            ),
            Self::OneTreeBlocks { blocks: names } => write!(
                f,
                "Only one tree was sampled in {}, too few to show how trees vary there. Sample at least three a block.",
                format_blocks(names)
            ),
            Self::UnsampledBlocks { blocks: names } => write!(
                f,
                "No tree was sampled in {}, so the figures there are a guess from elsewhere, with a wide range. \
                 Sample at least three a block.",
                format_blocks(names)
            ),
            Self::BareBlocks { blocks: names } => write!(
                f,
                "Every sampled tree was bare in {}; any bearing trees there are taken to be like those elsewhere. \
                 Sample more, or leave out a block that is not in crop.",
                format_blocks(names)
            ),
            Self::UnweighedBlocks { blocks: names } => write!(
                f,
                "The fruit weight in {} is taken from other blocks. Count and weigh some fruit there if the \
                 variety differs.",
                format_blocks(names)
            ),
            Self::MeasuresNotLinked => f.write_str(
                "No tree has both a count and a weight, so each total uses only its own trees. Record both on a few.",
            ),
            Self::StatedWeightUnused => f.write_str(
                "The stated fruit weight was not used, because weights were measured. For fruit that are still \
                 growing, state a growth factor.",
            ),
            Self::BlockWeightsUnused { blocks } => write!(
                f,
                "The stated fruit weight was not used in {}, because weights were measured there. For fruit that are \
                 still growing, state a growth factor.",
                format_blocks(blocks)
            ),
            Self::FactorOverridden { name } => write!(
                f,
                "The farm's factor {name:?} was not used, because every block has its own. To change a block's, \
                 name the block or its variety, as in BLOCK:{name}=0.9."
            ),
            Self::FactorUnused { name } => write!(
                f,
                "The factor {name:?} acts on weight, and nothing was weighed. State a fruit weight to use it."
            ),
            Self::LargeFactor { name, median } => write!(
                f,
                "The factor {name:?} multiplies the harvest by about {median:.0}. If that is a percentage, add a % sign."
            ),
            Self::PriorConflict { block, prior, observed, expected } => write!(
                f,
                "The data{} contradict the prior for {prior}: they show {} where it expects about {}. Check its \
                 unit, widen it, or use the default model.",
                format_in_block(block),
                round_to_three_digits(*observed),
                round_to_three_digits(*expected)
            ),
            Self::PriorUnused { quantity } => write!(
                f,
                "The {quantity} prior was not used, because no {quantity} was recorded. State both {quantity}.mean \
                 and {quantity}.sd to predict from the priors alone."
            ),
            Self::NormalModelUnsuited => f.write_str(
                "These trees are too uneven for the normal model, whose range is then too low. Use the default model.",
            ),
            Self::RosterUnused => f.write_str(
                "The normal model takes only the numbers of trees from the roster. Use the default model to gain \
                 from positions and covariates.",
            ),
            Self::Roster(warning) => warning.fmt(f),
        }
    }
}

/// `value` to three significant digits.
fn round_to_three_digits(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// A gap in a roster that costs precision but not coverage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RosterWarning {
    /// Some trees have no row, or no position.
    CoordinateMissing {
        /// `"row"` or `"position"`.
        column: &'static str,
        /// The trees without one.
        trees: TreeNameList,
    },
    /// Some trees have no value for a covariate.
    CovariateMissing {
        /// The covariate's name.
        covariate: String,
        /// The trees without one.
        trees: TreeNameList,
    },
    /// Some trees' values of a covariate are so far from the rest that they were treated as gaps.
    CovariateOutOfLine {
        /// The covariate's name.
        covariate: String,
        /// The trees with such a value.
        trees: TreeNameList,
    },
    /// A covariate is blank or the same for all trees.
    CovariateConstant {
        /// The covariate's name.
        covariate: String,
    },
}

impl RosterWarning {
    /// A stable name for scripts to match on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::CoordinateMissing { .. } => "place-missing",
            Self::CovariateMissing { .. } => "covariate-missing",
            Self::CovariateOutOfLine { .. } => "covariate-out-of-line",
            Self::CovariateConstant { .. } => "covariate-constant",
        }
    }
}

impl fmt::Display for RosterWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CoordinateMissing { column, trees } => write!(
                f,
                "The roster has no {column} for {trees}. Each is taken to stand by the tree listed before it; \
                 fill in the {column} if that is not so."
            ),
            Self::CovariateMissing { covariate, trees } => write!(
                f,
                "The roster has no {covariate:?} for {trees}. Each is taken as about average for its block, \
                 which widens the range; fill in the gaps to narrow it."
            ),
            Self::CovariateOutOfLine { covariate, trees } => write!(
                f,
                "The roster's {covariate:?} is far out of line for {trees}, and is not used there. \
                 Correct it if it is a mistake; if it is right, put such trees in a block of their own and count them."
            ),
            Self::CovariateConstant { covariate } => write!(
                f,
                "The roster's {covariate:?} is blank or the same for every tree, so it cannot help. \
                 Check that it is the column you meant."
            ),
        }
    }
}

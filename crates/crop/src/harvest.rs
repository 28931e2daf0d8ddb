//! The result of an estimate.

#[cfg(feature = "serde")]
use serde::{Serialize, Serializer};
use windrow_dist::Summary;

use crate::data::factor::{Factor, Stage};
use crate::data::uncertain::Uncertain;
use crate::decide::decisions::Answers;
use crate::decide::effort::DesignSummary;
use crate::design::classical::Interval;
use crate::grading::Grading;
use crate::measure::ByMeasure;
use crate::model::normal::NormalFit;
use crate::predict::factors::VarianceContribution;
use crate::predict::joint_draws::JointDraws;
use crate::warning::Warning;

/// The figures for a block, a variety or the whole farm.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Totals {
    /// The totals after any factors. A mean or sd is `None` when the sample is too thin to bound it.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub net: ByMeasure<Summary>,
    /// The totals after counting bias, drop and growth, and before pack-out.
    pub picked: ByMeasure<Summary>,
    /// The totals on the tree, before factors, if any were stated.
    pub gross: Option<ByMeasure<Summary>>,
    /// The net totals for one hectare, if the whole area is known.
    pub per_hectare: Option<ByMeasure<Summary>>,
    /// The size classes, once [`SizeModel::apportion`](crate::sizes::SizeModel::apportion) has divided the totals.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub grading: Option<Grading>,
    /// Single figures that add up from blocks to varieties to the farm, which medians do not.
    pub forecast: Forecast,
    /// The mean weight of one picked fruit in grams, if both totals are known.
    pub fruit_grams: Option<Summary>,
    /// The classical survey estimate before factors, as a cross-check. It needs two trees in each block.
    pub classical: ByMeasure<Interval>,
    /// The mean over the sampled trees, before factors.
    pub sample_mean: ByMeasure<f64>,
    /// How many trees there are.
    pub trees: u64,
    /// How many of them have a count, a yield or a quick count, in whole or in part.
    pub sampled: u64,
    /// How many of the sampled trees have no fruit.
    pub bare: u64,
    /// How many trees have a fruit weight or a yield above zero.
    pub weighed: u64,
    /// The area, if known.
    pub hectares: Option<f64>,
}

/// The farm's medians, apportioned to its varieties and then to their blocks. Each part gets its own median, and of
/// the remainder a fraction in proportion to the width of its interval.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Forecast {
    /// After all factors.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub net: ByMeasure<f64>,
    /// Before pack-out.
    pub picked: ByMeasure<f64>,
}

/// The stated values that were applied to one block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assumptions {
    /// Its factors, whether the farm's, its variety's or its own.
    pub factors: Vec<Factor>,
    /// The weight of one fruit, if it was stated and not measured.
    pub fruit_grams: Option<Uncertain>,
}

/// One block's part of the harvest.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BlockHarvest {
    /// The block's name, as the survey's blocks or roster spell it.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub name: String,
    /// Its variety.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub variety: Option<String>,
    /// Its figures.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub totals: Totals,
    /// Its "at least", contract and containers.
    pub decisions: Answers,
}

/// One variety's part of the harvest.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct VarietyHarvest {
    /// The variety's name.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub name: String,
    /// The indices of its blocks in [`Harvest::blocks`] and in the joint draws, in ascending order.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub block_indices: Vec<usize>,
    /// Its figures.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub totals: Totals,
    /// Its "at least", contract and containers.
    pub decisions: Answers,
}

/// The output of [`estimate`](crate::estimate).
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Harvest {
    /// The figures for the whole farm.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub farm: Totals,
    /// The figures for each block, in the order given; empty when the farm is one unnamed block.
    #[cfg_attr(
        feature = "serde",
        serde(serialize_with = "serialize_blocks", skip_serializing_if = "Vec::is_empty")
    )]
    #[cfg_attr(feature = "schema", schemars(with = "std::collections::BTreeMap<String, BlockHarvest>"))]
    pub blocks: Vec<BlockHarvest>,
    /// The figures for each variety, in order of first appearance; empty when no block has one.
    #[cfg_attr(
        feature = "serde",
        serde(serialize_with = "serialize_varieties", skip_serializing_if = "Vec::is_empty")
    )]
    #[cfg_attr(feature = "schema", schemars(with = "std::collections::BTreeMap<String, VarietyHarvest>"))]
    pub varieties: Vec<VarietyHarvest>,
    /// What the sample shows about its parts, panels and quick counts.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "DesignSummary::is_empty"))]
    pub design: DesignSummary,
    /// The stated values behind each block of the joint draws.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub assumptions: Vec<Assumptions>,
    /// The stages at which some factor changes the totals, in order.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub factor_stages: Vec<Stage>,
    /// Where the uncertainty of the farm's net totals comes from; empty when they are exact.
    pub uncertainty: ByMeasure<Vec<VarianceContribution>>,
    /// The answers to the settings' [`Decisions`](crate::Decisions).
    pub decisions: Answers,
    /// The posteriors behind [`Model::Normal`](crate::Model::Normal); empty under the default model.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub parameters: Vec<NormalFit>,
    /// Simulated net totals of the farm, in pairs of fruit and weight.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub draws: ByMeasure<Vec<f64>>,
    /// The same draws for each block.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub joint_draws: JointDraws,
    /// The same simulated harvests of each block as picked, before pack-out.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub picked_draws: JointDraws,
    /// What the user should know before acting on the figures.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub warnings: Vec<Warning>,
}

#[cfg(feature = "serde")]
fn serialize_blocks<S: Serializer>(blocks: &[BlockHarvest], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(blocks.iter().map(|block| (&block.name, block)))
}

#[cfg(feature = "serde")]
fn serialize_varieties<S: Serializer>(
    varieties: &[VarietyHarvest],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(varieties.iter().map(|variety| (&variety.name, variety)))
}

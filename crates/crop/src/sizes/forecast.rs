//! What a forecast of sizes reports besides the totals of each class.

#[cfg(feature = "serde")]
use serde::Serialize;
use windrow_dist::{Level, Summary, linspace};

use super::distribution::SizeDistribution;
use super::error::SizeWarning;
use super::growth::GrowthSource;
use super::input::{Grade, GradeContract, SizeUnit};
use super::sample::compute_median;
use super::variety::VarietyModel;
use crate::decide::decisions::Simulated;
use crate::error::EstimateError;
use crate::grading::Grading;
use crate::predict::total::summarize_draws;

/// The output of [`SizeModel::apportion`](super::SizeModel::apportion).
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SizeForecast {
    /// One for each variety, or one in all if the farm has none.
    pub varieties: Vec<VarietySizes>,
    /// The prospects of each contract on classes, in the order given.
    pub contracts: Vec<GradeContractAnswer>,
    /// The farm's classes if all picking moves by a week; `None` without growth.
    pub picking_shift: Option<PickingShift>,
    /// What the user should know.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub warnings: Vec<SizeWarning>,
}

/// The classes a week before and a week after the harvest date. The number of fruit stays the same.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PickingShift {
    /// Seven days earlier.
    pub week_earlier: Grading,
    /// Seven days later.
    pub week_later: Grading,
}

/// The prospects of a contract on classes.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GradeContractAnswer {
    /// The variety that it is for; `None` for the farm.
    pub variety: Option<String>,
    /// What was promised.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub contract: GradeContract,
    /// What those classes come to together.
    pub total: Summary,
    /// The probability that they reach the amount.
    pub chance: Simulated,
}

/// The sizes of one variety.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct VarietySizes {
    /// Its name; `None` if the farm has no varieties.
    pub variety: Option<String>,
    /// The fruit that the distribution was fitted to.
    pub fruit_count: usize,
    /// The trees that they came from; 0 if the fruit name none.
    pub tree_count: usize,
    /// The number of normal components of the distribution.
    pub component_count: usize,
    /// The date of the last measurement, as YYYY-MM-DD.
    pub last_date: Option<String>,
    /// The unit of the classes, of `measured_sizes` and of `histogram`.
    pub unit: SizeUnit,
    /// The classes in ascending order, with the limits that were used.
    pub limits: Vec<Grade>,
    /// The relation of weight to diameter, if one is known.
    pub relation: Option<RelationSummary>,
    /// The growth to harvest, if there is a harvest date.
    pub growth: Option<GrowthSummary>,
    /// The variety's classes if picking moves by a week; `None` without growth or classes.
    pub picking_shift: Option<PickingShift>,
    /// The size of each fruit when it was measured.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub measured_sizes: Vec<f64>,
    /// The distribution of the picked fruit, in bins of equal width.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub histogram: Vec<SizeBin>,
}

/// One bin of the distribution of sizes.
#[derive(Clone, Copy, Debug)]
pub struct SizeBin {
    /// The size at its centre.
    pub size: f64,
    /// The fraction of the fruit for each unit of size.
    pub density: Summary,
}

/// Weight in grams as `coefficient` × (diameter in millimetres) ^ `exponent`.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RelationSummary {
    /// The multiplier.
    pub coefficient: f64,
    /// The power of the diameter.
    pub exponent: f64,
    /// The fruit that it was fitted to; 0 if it was stated.
    pub fruit_count: usize,
}

/// The growth of the mean fruit from the last measurement to the harvest date.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GrowthSummary {
    /// Where the rate comes from.
    pub source: GrowthSource,
    /// The harvest date, as YYYY-MM-DD.
    pub harvest_date: String,
    /// The days from the last measurement to then.
    pub days: u32,
    /// The unit of `daily_gain`: grams if growth was fitted to weights.
    pub unit: SizeUnit,
    /// The mean gain in a day over that time.
    pub daily_gain: Summary,
}

impl VarietyModel {
    /// `blocks` has the group of each block, its relative number of fruit and its median stated gain in weight.
    pub(super) fn summarize(
        &self,
        blocks: &[(usize, f64, f64)],
        picking_shift: Option<PickingShift>,
        level: Level,
    ) -> Result<VarietySizes, EstimateError> {
        let unit = self.get_grade_unit();
        Ok(VarietySizes {
            variety: self.name.clone(),
            fruit_count: self.lengths.len(),
            tree_count: self.tree_count,
            component_count: self.distributions[0][0].components.len(),
            last_date: self.last_date.map(|date| date.to_string()),
            unit,
            limits: self.scale.iter().flat_map(|scale| scale.grades.clone()).collect(),
            relation: self.relation.map(|relation| RelationSummary {
                coefficient: (3.0 * relation.estimate.intercept).exp(),
                exponent: 3.0 * relation.estimate.slope,
                fruit_count: relation.pair_count,
            }),
            growth: self.summarize_growth(level)?,
            picking_shift,
            measured_sizes: self
                .lengths
                .iter()
                .map(|&length| unit.to_size(self.to_grade_length(length)))
                .collect(),
            histogram: self.compute_histogram(blocks, level)?,
        })
    }

    fn summarize_growth(&self, level: Level) -> Result<Option<GrowthSummary>, EstimateError> {
        let Some(growth) = &self.growth else { return Ok(None) };
        let (length, day_count) =
            (compute_median(self.lengths.iter().copied()).unwrap_or_default(), growth.harvest_day.max(1.0));
        let gains = growth.draws.iter().map(|curve| length + curve.compute_gain(0.0, day_count));
        let gains: Vec<f64> =
            gains.map(|grown| (self.unit.to_size(grown) - self.unit.to_size(length)) / day_count).collect();
        Ok(Some(GrowthSummary {
            source: growth.source,
            harvest_date: growth.harvest_date.to_string(),
            days: growth.harvest_day as u32,
            unit: self.unit,
            daily_gain: summarize_draws(&gains, level)?,
        }))
    }

    fn compute_histogram(
        &self,
        blocks: &[(usize, f64, f64)],
        level: Level,
    ) -> Result<Vec<SizeBin>, EstimateError> {
        const BIN_COUNT: usize = 60;
        const DRAW_COUNT: usize = 100;
        let (unit, gain) = (self.get_grade_unit(), self.compute_median_gain());
        let [shortest, longest] = [f64::min, f64::max]
            .map(|select| self.lengths.iter().copied().reduce(select).unwrap_or_default());
        let [least_gain, most_gain] = [f64::min, f64::max]
            .map(|select| blocks.iter().map(|block| block.2).reduce(select).unwrap_or(1.0));
        let margin = 0.15 * (longest - shortest) + 0.25 * gain;
        let to_size = |length: f64| unit.to_size(self.to_grade_length(length.max(shortest / 2.0)));
        let to_size_ratio = |weight_ratio: f64| unit.to_size(weight_ratio.cbrt());
        let lowest = to_size(shortest + gain - margin) * to_size_ratio(least_gain);
        let highest = to_size(longest + gain + margin) * to_size_ratio(most_gain);
        let (sizes, width) =
            (linspace(lowest, highest, BIN_COUNT + 1), (highest - lowest) / BIN_COUNT as f64);
        let edges: Vec<f64> = sizes.iter().map(|&size| unit.to_length(size)).collect();

        let total: f64 = blocks.iter().map(|block| block.1).sum();
        let (mut densities, mut fractions) = (vec![vec![0.0; DRAW_COUNT]; BIN_COUNT], Vec::new());
        for &(group, count, stated_gain) in blocks {
            for draw in 0..DRAW_COUNT {
                let index = draw * self.distributions[group].len() / DRAW_COUNT;
                let mut map = self.build_map(group, index, Some(0.0));
                map.stated_gain = stated_gain.cbrt();
                // The warp is piecewise linear, and would put steps in the curve.
                SizeDistribution { warp: None, ..self.distributions[group][index].clone() }.split(
                    &map,
                    &edges,
                    &mut fractions,
                );
                densities
                    .iter_mut()
                    .zip(&fractions[1..])
                    .for_each(|(bin, own)| bin[draw] += count / total * own[0] / width);
            }
        }
        let summarize = |(draws, lower): (&Vec<f64>, &f64)| {
            Ok(SizeBin { size: lower + width / 2.0, density: summarize_draws(draws, level)? })
        };
        densities.iter().zip(&sizes).map(summarize).collect()
    }
}

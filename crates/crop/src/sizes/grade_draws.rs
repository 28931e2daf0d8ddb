//! Joint draws of the totals of each size class.

use windrow_dist::{Level, Summary};

use super::input::{Grade, GradeQuantity};
use super::variety::VarietyModel;
use crate::error::EstimateError;
use crate::grading::{GradeTotals, Grading};
use crate::harvest::{Harvest, Totals};
use crate::measure::{ByMeasure, Measure};
use crate::predict::joint_draws::JointDraws;
use crate::predict::total::summarize_draws;

/// The quantities of a class that add up over blocks.
#[derive(Clone, Copy)]
enum Quantity {
    /// Proportional to the picked fruit, and known even if they were not counted.
    RelativeCount,
    PickedFruit,
    PickedWeight,
    Fruit,
    Weight,
    Cartons,
    Revenue,
}

type ClassDraws = [Option<Vec<f64>>; Quantity::Revenue as usize + 1];

/// For each of the farm's class names, the draws of each quantity that is known.
#[derive(Clone)]
pub(super) struct GradeDraws(Vec<ClassDraws>);

/// The index of the draw of the sizes that goes with a draw of the harvest.
pub(super) fn to_size_draw(draw: usize, draw_count: usize, size_draw_count: usize) -> usize {
    draw * size_draw_count / draw_count
}

fn add_draws(sum: &mut Option<Vec<f64>>, draws: &Option<Vec<f64>>) {
    match (sum.as_mut(), draws) {
        (Some(sum), Some(draws)) => sum.iter_mut().zip(draws).for_each(|(sum, draw)| *sum += draw),
        (None, _) => sum.clone_from(draws),
        _ => {}
    }
}

/// One block, and what its classes are computed from.
pub(super) struct BlockSizes<'a> {
    pub model: &'a VarietyModel,
    pub block: usize,
    pub group: usize,
    /// Draws of the product of its stated factors on the weight of a picked fruit.
    pub stated_gain: Option<&'a [f64]>,
}

impl BlockSizes<'_> {
    /// For each interval of the scale and each draw, its fraction of the fruit and its weight relative to the block's
    /// at the harvest date. Then the mean fruit weight of each draw.
    fn split(&self, draw_count: usize, edges: &[f64], delay: f64) -> (Vec<Vec<[f64; 2]>>, Vec<f64>) {
        let distributions = &self.model.distributions[self.group];
        let mut intervals = vec![Vec::with_capacity(draw_count); edges.len() + 1];
        let (mut fractions, mut mean_weights, mut mean_weight, mut previous) =
            (Vec::new(), Vec::new(), 0.0, None);
        for draw in 0..draw_count {
            let index = to_size_draw(draw, draw_count, distributions.len());
            let gain = self.stated_gain.map_or(1.0, |gains| gains[draw]);
            if previous.replace((index, gain)) != Some((index, gain)) {
                let (distribution, mut map) =
                    (&distributions[index], self.model.build_map(self.group, index, Some(delay)));
                map.stated_gain = gain.cbrt();
                distribution.split(&map, edges, &mut fractions);
                mean_weight =
                    distribution.compute_mean_weight(&self.model.build_map(self.group, index, Some(0.0)));
                if delay != 0.0 {
                    let ratio = distribution.compute_mean_weight(&map) / mean_weight;
                    fractions.iter_mut().for_each(|fractions| fractions[1] *= ratio);
                }
            }
            intervals.iter_mut().zip(&fractions).for_each(|(draws, fractions)| draws.push(*fractions));
            mean_weights.push(mean_weight);
        }
        (intervals, mean_weights)
    }

    /// The block's classes if it is picked `delay` days after the harvest date.
    pub fn compute_draws(&self, harvest: &Harvest, names: &[String], delay: f64) -> GradeDraws {
        let mut sums = GradeDraws::new(names.len());
        let Some(scale) = &self.model.scale else { return sums };
        let (intervals, mean_weights) = self.split(harvest.joint_draws.draw_count(), &scale.edges, delay);
        let get_totals = |draws: &JointDraws| {
            ByMeasure::from_fn(|measure| Some(draws.get_block_draws(self.block, measure)?.to_vec()))
        };
        let (picked, net) = (get_totals(&harvest.picked_draws), get_totals(&harvest.joint_draws));
        let from_weight = || {
            Some(picked.weight_kg.as_ref()?.iter().zip(&mean_weights).map(|(kg, mean)| kg / mean).collect())
        };
        let mut relative_counts: Option<Vec<f64>> = picked.fruit.clone().or_else(from_weight);
        // A bare block still has the fractions of its size distribution.
        relative_counts.iter_mut().flatten().for_each(|count| *count = count.max(1e-100));
        for (fractions, grade) in intervals.iter().zip(&scale.interval_grades) {
            let grade = grade.map(|index| &scale.grades[index]);
            let apportion = |totals: &Option<Vec<f64>>, measure: Measure, multiplier: Option<f64>| {
                let (multiplier, pairs) = (multiplier?, totals.as_ref()?.iter().zip(fractions));
                Some(
                    pairs
                        .map(|(total, fractions)| multiplier * total * fractions[measure as usize])
                        .collect(),
                )
            };
            let draws: ClassDraws = [
                apportion(&relative_counts, Measure::Fruit, Some(1.0)),
                apportion(&picked.fruit, Measure::Fruit, Some(1.0)),
                apportion(&picked.weight_kg, Measure::Weight, Some(1.0)),
                apportion(&net.fruit, Measure::Fruit, Some(1.0)),
                apportion(&net.weight_kg, Measure::Weight, Some(1.0)),
                apportion(
                    &net.weight_kg,
                    Measure::Weight,
                    grade.and_then(|grade| grade.carton_kg).map(f64::recip),
                ),
                apportion(&net.weight_kg, Measure::Weight, grade.and_then(|grade| grade.price_per_kg)),
            ];
            let name = grade.map_or(Grade::UNGRADED, |grade| &grade.name);
            if let Some(index) = names.iter().position(|known| known == name) {
                sums.0[index].iter_mut().zip(&draws).for_each(|(sum, draws)| add_draws(sum, draws));
            }
        }
        sums
    }
}

impl GradeDraws {
    pub fn new(class_count: usize) -> Self {
        Self(vec![ClassDraws::default(); class_count])
    }

    pub fn add(&mut self, other: &Self) {
        self.0
            .iter_mut()
            .flatten()
            .zip(other.0.iter().flatten())
            .for_each(|(sum, draws)| add_draws(sum, draws));
    }

    /// The net draws of one class; `None` if it has no such quantity.
    pub fn get_draws(&self, class: usize, quantity: GradeQuantity) -> Option<&[f64]> {
        let quantity = match quantity {
            GradeQuantity::Fruit => Quantity::Fruit,
            GradeQuantity::WeightKg => Quantity::Weight,
            GradeQuantity::Cartons => Quantity::Cartons,
        };
        self.0[class][quantity as usize].as_deref()
    }

    pub fn has_class(&self, class: usize) -> bool {
        self.0[class][Quantity::RelativeCount as usize].is_some()
    }

    fn sum_classes(&self, quantity: Quantity) -> Option<Vec<f64>> {
        let mut sum = None;
        self.0.iter().for_each(|class| add_draws(&mut sum, &class[quantity as usize]));
        sum
    }

    /// A class has a mean and an sd only if the `totals` that it is part of have them.
    pub fn summarize(
        &self,
        names: &[String],
        totals: &Totals,
        level: Level,
    ) -> Result<Grading, EstimateError> {
        let summarize = |draws: &Option<Vec<f64>>, measure: Measure| -> Result<_, EstimateError> {
            let Some((draws, total)) = draws.as_ref().zip(totals.net.get(measure)) else { return Ok(None) };
            let summary = summarize_draws(draws, level)?;
            Ok(Some(Summary { mean: total.mean.and(summary.mean), sd: total.sd.and(summary.sd), ..summary }))
        };
        let all_counts = self.sum_classes(Quantity::RelativeCount).unwrap_or_default();
        let mut grades = Vec::new();
        for (name, class) in names.iter().zip(&self.0) {
            let get = |quantity: Quantity| &class[quantity as usize];
            let Some(counts) = get(Quantity::RelativeCount) else { continue };
            let fractions: Vec<f64> =
                counts.iter().zip(&all_counts).map(|(count, all)| count / all).collect();
            let summarize_stage = |fruit, weight| -> Result<_, EstimateError> {
                Ok(ByMeasure {
                    fruit: summarize(fruit, Measure::Fruit)?,
                    weight_kg: summarize(weight, Measure::Weight)?,
                })
            };
            let net = summarize_stage(get(Quantity::Fruit), get(Quantity::Weight))?;
            grades.push(GradeTotals {
                name: name.clone(),
                fraction: summarize_draws(&fractions, level)?,
                picked: if totals.picked == totals.net {
                    net.clone()
                } else {
                    summarize_stage(get(Quantity::PickedFruit), get(Quantity::PickedWeight))?
                },
                net,
                cartons: summarize(get(Quantity::Cartons), Measure::Weight)?,
                revenue: summarize(get(Quantity::Revenue), Measure::Weight)?,
            });
        }
        Ok(Grading {
            grades,
            cartons: summarize(&self.sum_classes(Quantity::Cartons), Measure::Weight)?,
            revenue: summarize(&self.sum_classes(Quantity::Revenue), Measure::Weight)?,
        })
    }
}

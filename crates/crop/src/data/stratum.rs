//! A block and its sampled trees, validated.

use std::ops::RangeInclusive;

use super::survey::{Block, SampledTree, Survey};
use super::unit::{SamplingUnit, count_unsampled_trees};
use crate::error::EstimateError;
use crate::measure::Measure;

pub(crate) const GRAMS_PER_KILOGRAM: f64 = 1000.0;
/// Values above zero must lie here, so that no square or product of them leaves the range of a float.
const POSITIVE_VALUES: RangeInclusive<f64> = 1e-12..=1e15;

/// A record with all that follows from it. Its values are those of one whole tree.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Tree {
    pub count: Option<f64>,
    pub kg: Option<f64>,
    /// The weight of one fruit; above zero.
    pub fruit_kg: Option<f64>,
    pub roster_index: Option<usize>,
    pub quick_count: Option<f64>,
    pub unit: SamplingUnit,
    /// Its index in the survey's sample.
    pub record_index: usize,
}

impl Tree {
    pub fn from_record(index: usize, tree: &SampledTree) -> Result<Self, EstimateError> {
        for (what, value) in [
            ("count", tree.count),
            ("fruit weight", tree.fruit_grams),
            ("yield", tree.yield_kg),
            ("quick count", tree.quick_count),
        ] {
            if let Some(value) = value.filter(|value| *value != 0.0 && !POSITIVE_VALUES.contains(value)) {
                return Err(EstimateError::BadValue { location: tree.locate(index), what, value });
            }
        }
        let positive = |value: Option<f64>| value.filter(|&value| value > 0.0);
        let from_yield = positive(tree.yield_kg).zip(positive(tree.count)).map(|(kg, count)| kg / count);
        let fruit_kg = from_yield.or(positive(tree.fruit_grams).map(|grams| grams / GRAMS_PER_KILOGRAM));
        let count = tree.count.or_else(|| Some(tree.yield_kg? / fruit_kg?));
        let kg = tree.yield_kg.or_else(|| Some(tree.count? * fruit_kg?));
        let unit = SamplingUnit::from_record(tree)
            .map_err(|kind| EstimateError::Design { location: tree.locate(index), kind })?;
        Ok(Self {
            count: count.map(|count| count / unit.observed_tree_count()),
            kg: kg.map(|kg| kg / unit.observed_tree_count()),
            fruit_kg: fruit_kg.filter(|_| count != Some(0.0)),
            roster_index: tree.roster_index,
            quick_count: tree.quick_count.map(|count| count / unit.tree_count),
            unit,
            record_index: index,
        })
    }

    /// Gives a value for the whole of a tree that had none. The other measure follows from any fruit weight.
    pub fn set_value(&mut self, measure: Measure, value: f64) {
        (self.count, self.kg) = match measure {
            Measure::Fruit => (Some(value), self.fruit_kg.map(|kg| value * kg)),
            Measure::Weight => (self.fruit_kg.map(|kg| value / kg), Some(value)),
        };
        self.fruit_kg = self.fruit_kg.filter(|_| value > 0.0);
        self.unit = SamplingUnit { tree_count: self.unit.tree_count, ..SamplingUnit::WHOLE_TREE };
    }

    /// Revises the fraction of the crop that the counted parts stand for.
    pub fn scale_fraction(&mut self, factor: f64) {
        let factor = factor.min(self.unit.fraction.recip());
        self.unit.fraction *= factor;
        (self.count, self.kg) = (self.count.map(|count| count / factor), self.kg.map(|kg| kg / factor));
    }

    pub fn get_value(self, measure: Measure) -> Option<f64> {
        match measure {
            Measure::Fruit => self.count,
            Measure::Weight => self.kg,
        }
    }

    pub fn is_sampled(self) -> bool {
        self.count.or(self.kg).is_some()
    }

    /// Whether one of its count and its yield is zero and the other is not.
    pub fn is_contradictory(self) -> bool {
        self.count.zip(self.kg).is_some_and(|(count, kg)| (count == 0.0) != (kg == 0.0))
    }

    pub fn has_fruit(self) -> bool {
        self.count > Some(0.0) || self.kg > Some(0.0)
    }
}

/// A block with its sample.
#[derive(Clone, Debug)]
pub(crate) struct ValidatedStratum {
    pub name: String,
    /// Its index in the order that the user gave, which is also the roster's.
    pub input_index: usize,
    pub tree_count: u64,
    pub hectares: Option<f64>,
    /// The trees with a count or a yield.
    pub sample: Vec<Tree>,
    /// The trees with a quick count in place of those, until it has been calibrated.
    pub quick_only: Vec<Tree>,
    /// The trees with nothing but a fruit weight.
    pub weighed_only: Vec<Tree>,
}

impl ValidatedStratum {
    pub fn new(input_index: usize, block: Block) -> Result<Self, EstimateError> {
        let Block { name, trees, hectares, .. } = block;
        let Some(trees) = trees else { return Err(EstimateError::TreesMissing { block: name }) };
        if !(1..=Survey::MAX_TREES).contains(&trees) {
            return Err(EstimateError::BadTrees { block: name, tree_count: trees });
        }
        if let Some(hectares) = hectares.filter(|hectares| !POSITIVE_VALUES.contains(hectares)) {
            return Err(EstimateError::BadArea { block: name, hectares });
        }
        Ok(Self {
            name,
            input_index,
            tree_count: trees,
            hectares,
            sample: Vec::new(),
            quick_only: Vec::new(),
            weighed_only: Vec::new(),
        })
    }

    /// Negative if the records cover more trees than there are.
    pub fn unsampled_count(&self) -> f64 {
        count_unsampled_trees(
            self.tree_count,
            self.sample.iter().chain(&self.quick_only).map(|tree| tree.unit),
        )
    }

    /// The number of trees that the records cover.
    pub fn sampled_count(&self) -> u64 {
        (self.tree_count as f64 - self.unsampled_count()).round() as u64
    }

    /// Whether every tree was counted carefully and in full.
    pub fn is_census(&self) -> bool {
        self.unsampled_count() == 0.0 && self.sample.iter().all(|tree| tree.unit.is_exact())
    }

    /// Sorts by value, so that no result depends on the order of the records.
    pub fn sort_trees(&mut self) {
        for trees in [&mut self.sample, &mut self.quick_only, &mut self.weighed_only] {
            trees.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        }
    }

    /// The trees whose fruit weight is known, each with that weight in kilograms.
    pub fn weighed_trees(&self) -> impl Iterator<Item = (&Tree, f64)> + Clone {
        self.sample.iter().chain(&self.weighed_only).filter_map(|tree| Some((tree, tree.fruit_kg?)))
    }
}

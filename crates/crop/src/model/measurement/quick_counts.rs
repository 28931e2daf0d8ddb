//! Two-phase sampling: quick counts on many trees, calibrated by careful values on a few of them.

use std::collections::BTreeMap;

use windrow_dist::variate::sample_normal;
use windrow_sim::Stream;

use super::mixed_model::{MixedModel, Observation, Parameters};
use crate::data::moments::{Moments, WeightedMean, pool_squared_cv};
use crate::data::stratum::{Tree, ValidatedStratum};
use crate::data::survey::SampledTree;
use crate::error::{DesignError, EstimateError};
use crate::limits::MAX_COUNTERS;
use crate::measure::Measure;
use crate::model::priors::{
    CALIBRATION_LIGHT_CELL_NOISE, CALIBRATION_NOISE_GROWTH, CALIBRATION_SLOPES, DEFAULT_QUICK_COUNT_CV,
    MIN_QUICK_COUNT_CV,
};

/// The trees of one stratum that one counter gave a quick count.
#[derive(Clone, Debug)]
struct Cell {
    stratum: usize,
    counter: usize,
    trees: Vec<Tree>,
    mean_quick_count: f64,
    /// A first estimate of the mean careful value, which is the mixed model's unit.
    scale: f64,
    /// The relative noise variance of its average tree.
    noise: f64,
    /// Over all its trees, and over those without a careful value.
    all: CellSums,
    predicted: CellSums,
}

/// The coefficients of the level, the slope and the noise variance in a total of careful values.
#[derive(Clone, Copy, Debug, Default)]
struct CellSums {
    level: f64,
    slope: f64,
    variance: f64,
}

impl Cell {
    fn get_deviation(&self, tree: &Tree) -> f64 {
        let quick_count = tree.quick_count.filter(|_| self.mean_quick_count > 0.0);
        quick_count.map_or(0.0, |count| count / self.mean_quick_count - 1.0)
    }

    fn get_noise(&self, tree: &Tree) -> f64 {
        self.noise * (1.0 + CALIBRATION_NOISE_GROWTH * self.get_deviation(tree))
    }

    fn get_level(&self, parameters: &Parameters) -> f64 {
        parameters.counter_levels[self.counter] + parameters.stratum_effects[self.stratum]
    }

    fn list_pairs(&self, measure: Measure) -> impl Iterator<Item = (&Tree, f64)> {
        let trees = self.trees.iter().filter(|_| self.mean_quick_count > 0.0);
        trees.filter_map(move |tree| Some((tree, tree.get_value(measure)?)))
    }

    fn sum_trees<'a>(&self, trees: impl Iterator<Item = &'a Tree>) -> CellSums {
        trees.fold(CellSums::default(), |sums, tree| {
            let size = self.scale * tree.unit.tree_count;
            CellSums {
                level: sums.level + size,
                slope: sums.slope + size * self.get_deviation(tree),
                variance: sums.variance + size * size * self.get_noise(tree),
            }
        })
    }
}

/// One counter's trees.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counter {
    pub name: Option<String>,
    /// The quick count and the careful value of each tree that has both.
    pub pairs: Vec<[f64; 2]>,
    pub quick_only_count: usize,
    /// The posterior mean of the quick counts' total over that of the careful values.
    pub ratio: f64,
    careful_total: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct QuickCountModel {
    /// What the careful values are.
    pub measure: Measure,
    /// In order of name.
    pub counters: Vec<Counter>,
    /// The fraction of the variance among trees that their quick counts explain.
    pub explained_fraction: f64,
    cells: Vec<Cell>,
    model: MixedModel,
    mean: Parameters,
}

impl QuickCountModel {
    /// `None` without quick counts, or if none is needed and they cannot be calibrated.
    pub fn fit(records: &[SampledTree], strata: &[ValidatedStratum]) -> Result<Option<Self>, EstimateError> {
        let mut groups: BTreeMap<(Option<&String>, usize), Vec<Tree>> = BTreeMap::new();
        for (index, stratum) in strata.iter().enumerate() {
            for tree in
                stratum.sample.iter().chain(&stratum.quick_only).filter(|tree| tree.quick_count.is_some())
            {
                groups.entry((records[tree.record_index].counter.as_ref(), index)).or_default().push(*tree);
            }
        }
        let count_pairs =
            |measure| groups.values().flatten().filter_map(|tree| tree.get_value(measure)).count();
        let measure = if count_pairs(Measure::Weight) > count_pairs(Measure::Fruit) {
            Measure::Weight
        } else {
            Measure::Fruit
        };
        let fail = |tree: &Tree, kind| EstimateError::Design {
            location: records[tree.record_index].locate(tree.record_index),
            kind,
        };

        let (mut counters, mut cells) = (Vec::new(), Vec::new());
        let mut groups = Vec::from_iter(groups);
        // The order sets each counter's random numbers, which must not depend on how a name is capitalised.
        groups.sort_by_cached_key(|((name, _), _)| name.map(|name| name.to_lowercase()));
        for own_groups in groups.chunk_by(|a, b| a.0.0 == b.0.0) {
            let (name, first_tree) = (own_groups[0].0.0.cloned(), &own_groups[0].1[0]);
            let build = |((_, stratum), trees): &(_, Vec<Tree>)| build_cell(*stratum, counters.len(), trees);
            let mut own: Vec<Cell> = own_groups.iter().map(build).collect();
            let quick_only = own_groups.iter().flat_map(|(_, trees)| trees).filter(|tree| !tree.is_sampled());
            if !scale_cells(&mut own, measure) {
                match quick_only.min_by_key(|tree| tree.record_index) {
                    Some(tree) => return Err(fail(tree, DesignError::NoCalibration { counter: name })),
                    None => continue,
                }
            } else if counters.len() == MAX_COUNTERS {
                return Err(fail(first_tree, DesignError::TooManyCounters));
            }
            let pairs = own.iter().flat_map(|cell| &cell.trees);
            let pairs =
                pairs.filter_map(|tree| Some([tree.quick_count?, tree.get_value(measure)?])).collect();
            counters.push(Counter {
                name,
                pairs,
                quick_only_count: quick_only.count(),
                ..Counter::default()
            });
            cells.append(&mut own);
        }
        let Some(first_tree) = cells.first().map(|cell| cell.trees[0]) else { return Ok(None) };
        let model = Self::from_cells(cells, counters, measure, strata.len());
        model.map(Some).ok_or_else(|| fail(&first_tree, DesignError::NoCalibration { counter: None }))
    }

    fn from_cells(
        mut cells: Vec<Cell>,
        mut counters: Vec<Counter>,
        measure: Measure,
        stratum_count: usize,
    ) -> Option<Self> {
        let scales = cells.iter().map(|cell| (cell.trees.len() as f64, cell.scale));
        let farm_scale = WeightedMean::from_pairs(scales).mean()?;
        let mut observations = Vec::new();
        for cell in cells.iter_mut().filter(|cell| cell.scale > 0.0) {
            cell.noise = 1.0 + CALIBRATION_LIGHT_CELL_NOISE * (farm_scale / cell.scale - 1.0);
            cell.all = cell.sum_trees(cell.trees.iter());
            cell.predicted = cell.sum_trees(cell.trees.iter().filter(|tree| !tree.is_sampled()));
            observations.extend(cell.list_pairs(measure).map(|(tree, value)| Observation {
                stratum: cell.stratum,
                counter: cell.counter,
                deviation: cell.get_deviation(tree),
                response: value / cell.scale,
                weight: cell.get_noise(tree).recip(),
            }));
        }
        let moments: Vec<_> = (cells.iter())
            .map(|cell| Moments::from_values(cell.trees.iter().filter_map(|tree| tree.quick_count)))
            .collect();
        let quick_cv = pool_squared_cv(&moments).sqrt();
        let noise_median =
            if quick_cv > 1e-9 { quick_cv.max(MIN_QUICK_COUNT_CV) } else { DEFAULT_QUICK_COUNT_CV };
        let has_stratum_effects = cells.iter().any(|cell| cell.stratum != cells[0].stratum);
        let model = MixedModel::fit(
            &observations,
            [counters.len(), stratum_count],
            has_stratum_effects,
            noise_median,
        )?;
        let mean = model.compute_posterior_mean();

        for cell in &cells {
            let counter = &mut counters[cell.counter];
            counter.careful_total += cell.all.level * cell.get_level(&mean).max(f64::EPSILON);
            counter.ratio +=
                cell.trees.iter().map(|tree| tree.unit.tree_count).sum::<f64>() * cell.mean_quick_count;
        }
        counters.iter_mut().for_each(|counter| counter.ratio /= counter.careful_total);
        let explained = (mean.slope * quick_cv).powi(2);
        let explained_fraction = explained / (explained + mean.noise_variance);
        Some(Self { measure, counters, explained_fraction, cells, model, mean })
    }

    /// Moves the trees with only a quick count into the sample, each with its predicted value.
    pub fn impute_values(&self, strata: &mut [ValidatedStratum]) {
        for cell in &self.cells {
            for mut tree in cell.trees.iter().copied().filter(|tree| !tree.is_sampled()) {
                let prediction = cell.get_level(&self.mean) + self.mean.slope * cell.get_deviation(&tree);
                tree.set_value(self.measure, cell.scale * prediction.max(0.0));
                tree.unit.prediction_variance = Some(self.mean.noise_variance * cell.get_noise(&tree));
                strata[cell.stratum].sample.push(tree);
            }
        }
        for stratum in strata {
            stratum.quick_only.clear();
            stratum.sort_trees();
        }
    }

    /// One draw: adds the error of each stratum's predicted total to `errors`, and returns each counter's ratio.
    pub fn sample_errors(&self, errors: &mut [f64], rng: &mut Stream) -> Vec<f64> {
        let (draw, mut ln_ratios) = (self.model.sample(rng), vec![0.0; self.counters.len()]);
        for cell in &self.cells {
            let (level_error, sums) = (cell.get_level(&draw) - cell.get_level(&self.mean), cell.predicted);
            errors[cell.stratum] += sums.level * level_error
                + sums.slope * (draw.slope - self.mean.slope)
                + (sums.variance * draw.noise_variance).sqrt() * sample_normal(rng);
            ln_ratios[cell.counter] -=
                cell.all.level * level_error / self.counters[cell.counter].careful_total;
        }
        self.counters.iter().zip(ln_ratios).map(|(counter, error)| counter.ratio * error.exp()).collect()
    }

    /// A first estimate of the total of each stratum's predicted values, which is positive where they are uncertain.
    pub fn sum_predicted_scales(&self, stratum_count: usize) -> Vec<f64> {
        let mut sums = vec![0.0; stratum_count];
        self.cells.iter().for_each(|cell| sums[cell.stratum] += cell.predicted.level);
        sums
    }
}

fn build_cell(stratum: usize, counter: usize, trees: &[Tree]) -> Cell {
    let quick_counts = trees.iter().filter_map(|tree| Some((tree.unit.tree_count, tree.quick_count?)));
    let mean_quick_count = WeightedMean::from_pairs(quick_counts).mean().unwrap_or_default();
    let (all, predicted) = Default::default();
    Cell { stratum, counter, trees: trees.into(), mean_quick_count, scale: 0.0, noise: 0.0, all, predicted }
}

/// Sets the scales of one counter's cells. Returns `false` if no bearing tree of theirs has a careful value.
fn scale_cells(cells: &mut [Cell], measure: Measure) -> bool {
    let (prior_slope, mut careful_total, mut quick_total) = (CALIBRATION_SLOPES[0].1.mean, 0.0, 0.0);
    for cell in cells.iter() {
        for (tree, value) in cell.list_pairs(measure) {
            careful_total += value;
            quick_total += cell.mean_quick_count * (1.0 + prior_slope * cell.get_deviation(tree));
        }
    }
    cells.iter_mut().for_each(|cell| cell.scale = cell.mean_quick_count * careful_total / quick_total);
    careful_total > 0.0
}

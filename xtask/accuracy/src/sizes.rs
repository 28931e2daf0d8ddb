//! The tables for size classes, on simulated crops and on crops whose every fruit was measured.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use windrow_crop::dist::variate::{sample_gamma, sample_normal};
use windrow_crop::dist::{Summary, compute_quantiles};
use windrow_crop::sizes::{
    Component, Grade, MAX_COMPONENTS, SizeModel, SizeSurvey, SizeUnit, SizedFruit, TreeLoad,
};
use windrow_crop::{Block, HarvestPosterior, SampledTree, Settings, Survey, Totals};
use windrow_mcmc::mixture::find_normal_components;
use windrow_sim::{Stream, Streams};

use crate::table::{Table, compute_mean, format_percent, format_ratio, scale_trial_count};

/// The class limits lie at these quantiles of each crop.
const LIMIT_PROBABILITIES: [f64; 4] = [0.1, 0.35, 0.65, 0.9];
const HEADER: &[&str] =
    &["Crop", "Sample", "Coverage", "Block coverage", "Squared error", "Mean weight coverage"];

/// The size of every fruit, by block and tree.
type Crop = Vec<Vec<Vec<f64>>>;

/// Relative sds are of the diameter, and so a third of those of the weight.
#[derive(Clone, Copy)]
struct CropSpec {
    block_count: usize,
    tree_sd: f64,
    /// The exponent of the relative load in the diameter.
    load_exponent: f64,
    /// The gamma shape of the loads.
    load_shape: f64,
    /// The fraction of trees whose fruit are 15% narrower.
    stunted_fraction: f64,
    /// The fraction of fruit from a second flowering, their relative diameter, and that fraction's logit sd.
    second_flowering: (f64, f64, f64),
    /// The step to which weights are recorded.
    step_g: f64,
}

impl CropSpec {
    fn simulate(&self, rng: &mut Stream) -> Crop {
        let (fraction, ratio, logit_sd) = self.second_flowering;
        let simulate_tree = |block_size: f64, rng: &mut Stream| {
            let load = sample_gamma(self.load_shape, rng) / self.load_shape;
            let stunting = if rng.random::<f64>() < self.stunted_fraction { 0.85 } else { 1.0 };
            let size = block_size
                * stunting
                * load.max(0.1).powf(self.load_exponent)
                * (self.tree_sd * sample_normal(rng)).exp();
            let odds = fraction / (1.0 - fraction) * (logit_sd * sample_normal(rng)).exp();
            let simulate_fruit = |_| {
                let flowering = if rng.random::<f64>() * (1.0 + odds) < odds { ratio } else { 1.0 };
                180.0 * (size * flowering * (1.0 + 0.06 * sample_normal(rng))).powi(3)
            };
            (0..(80.0 * load).ceil() as usize).map(simulate_fruit).collect()
        };
        let simulate_block = |_| {
            let size = (0.04 * sample_normal(rng)).exp();
            (0..600).map(|_| simulate_tree(size, rng)).collect()
        };
        (0..self.block_count).map(simulate_block).collect()
    }
}

/// Sums over the classes of one trial.
#[derive(Default)]
struct TrialScore {
    coverage: f64,
    block_coverage: f64,
    squared_error: f64,
    tally_squared_error: f64,
    weight_coverage: f64,
}

fn compute_fractions(sizes: impl Iterator<Item = (f64, f64)>, limits: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; limits.len() + 1];
    sizes.for_each(|(size, weight)| sums[limits.partition_point(|&limit| limit <= size)] += weight);
    let total: f64 = sums.iter().sum();
    sums.iter().map(|sum| sum / total).collect()
}

/// Counts `tree_count` random trees of each block, and measures `fruit_count` random fruit on each.
fn run_trial(
    crop: &Crop,
    (unit, step): (SizeUnit, f64),
    (tree_count, fruit_count): (usize, usize),
    seed: u64,
) -> Result<TrialScore> {
    let rng = &mut Streams::new(seed).stream(1);
    let mut all_sizes: Vec<f64> = crop.iter().flatten().flatten().copied().collect();
    let limits = compute_quantiles(&mut all_sizes, &LIMIT_PROBABILITIES)?;
    let (mut survey, mut sizes, mut tally) = (Survey::default(), SizeSurvey::default(), Vec::new());
    for (index, trees) in crop.iter().enumerate() {
        let block = Some(format!("{index:02}"));
        survey.blocks.push(Block::new(format!("{index:02}"), trees.len() as u64));
        for (number, fruit) in trees.sample(rng, tree_count).enumerate() {
            let (tree, load) = (Some(number.to_string()), fruit.len() as f64);
            survey.sample.push(SampledTree { block: block.clone(), ..SampledTree::counted(load) });
            sizes.loads.push(TreeLoad { block: block.clone(), tree: tree.clone(), load });
            for size in fruit.sample(rng, fruit_count).map(|size| (size / step).round().max(1.0) * step) {
                let [weight_g, diameter_mm] =
                    [SizeUnit::Grams, SizeUnit::Millimetres].map(|own| (own == unit).then_some(size));
                sizes.fruit.push(SizedFruit {
                    block: block.clone(),
                    tree: tree.clone(),
                    weight_g,
                    diameter_mm,
                    ..SizedFruit::default()
                });
                tally.push((size, load / fruit.len().min(fruit_count) as f64));
            }
        }
    }
    let build_grade = |index: usize| {
        Grade::new(
            index.to_string(),
            unit,
            limits.get(index.wrapping_sub(1)).copied(),
            limits.get(index).copied(),
        )
    };
    sizes.grades = (0..=limits.len()).map(build_grade).collect();

    let settings = Settings { seed, draws: Some(1000), ..Settings::default() };
    let mut posterior = HarvestPosterior::fit(&survey, &settings)?;
    let find_components = |values: &[f64]| {
        find_normal_components(values, MAX_COMPONENTS).into_iter().flatten().map(Component::from).collect()
    };
    let model = SizeModel::fit(&sizes, &mut posterior, &find_components)?;
    let mut harvest = posterior.summarize()?;
    model.apportion(&mut harvest)?;

    let compare = |totals: &Totals, blocks: &[Vec<Vec<f64>>]| {
        let actual = compute_fractions(blocks.iter().flatten().flatten().map(|&size| (size, 1.0)), &limits);
        Vec::from_iter(
            totals.grading.iter().flat_map(|grading| &grading.grades).map(|grade| grade.fraction).zip(actual),
        )
    };
    let compute_coverage = |pairs: &[(Summary, f64)]| {
        compute_mean(
            pairs.iter().map(|(summary, actual)| f64::from((summary.lower..=summary.upper).contains(actual))),
        )
    };
    let farm = compare(&harvest.farm, crop);
    let blocks: Vec<_> = harvest
        .blocks
        .iter()
        .zip(crop.chunks(1))
        .flat_map(|(block, own)| compare(&block.totals, own))
        .collect();
    let tally = compute_fractions(tally.into_iter(), &limits);
    Ok(TrialScore {
        coverage: compute_coverage(&farm),
        block_coverage: if crop.len() > 1 { compute_coverage(&blocks) } else { f64::NAN },
        squared_error: farm.iter().map(|(summary, actual)| (summary.median - actual).powi(2)).sum(),
        tally_squared_error: tally
            .iter()
            .zip(&farm)
            .map(|(tally, (_, actual))| (tally - actual).powi(2))
            .sum(),
        weight_coverage: compute_coverage(&Vec::from_iter(
            harvest.farm.fruit_grams.zip(Some(compute_mean(all_sizes.into_iter()))),
        )),
    })
}

fn measure_row(
    name: &str,
    sample: String,
    trial_count: u64,
    run: impl Fn(u64) -> Result<TrialScore> + Send + Sync,
) -> Result<[String; 6]> {
    let scores = (0..trial_count).into_par_iter().map(run).collect::<Result<Vec<_>>>()?;
    let average = |get: fn(&TrialScore) -> f64| compute_mean(scores.iter().map(get));
    Ok([
        name.to_owned(),
        sample,
        format_percent(average(|score| score.coverage)),
        format_percent(average(|score| score.block_coverage)),
        format_ratio(average(|score| score.squared_error) / average(|score| score.tally_squared_error)),
        format_percent(average(|score| score.weight_coverage)),
    ])
}

pub fn measure_simulated_sizes(effort: u64) -> Result<Table> {
    let even = CropSpec {
        block_count: 1,
        tree_sd: 0.03,
        load_exponent: -0.03,
        load_shape: 10.0,
        stunted_fraction: 0.0,
        second_flowering: (0.0, 1.0, 0.0),
        step_g: 1.0,
    };
    let two_peaks = CropSpec { second_flowering: (0.35, 0.75, 1.0), ..even };
    let designs = [
        ("Even", even, (20, 5)),
        ("Even", even, (4, 25)),
        ("Even", even, (5, 4)),
        ("Trees differ twice as much as their fruit", CropSpec { tree_sd: 0.12, ..even }, (20, 5)),
        (
            "Loads vary by 70%, and weight falls with their cube root",
            CropSpec { load_exponent: -0.11, load_shape: 2.0, ..even },
            (20, 5),
        ),
        ("20% stunted trees", CropSpec { stunted_fraction: 0.2, ..even }, (40, 10)),
        ("5% runts", CropSpec { second_flowering: (0.05, 0.7, 0.0), ..even }, (20, 10)),
        ("Two flowerings, whose ratio varies by tree", two_peaks, (20, 10)),
        ("Weights recorded to 25 g", CropSpec { step_g: 25.0, ..even }, (20, 10)),
        ("Six blocks", CropSpec { block_count: 6, ..even }, (10, 10)),
        ("Six blocks, two flowerings", CropSpec { block_count: 6, ..two_peaks }, (10, 10)),
    ];
    let mut table = Table::new("Size classes on simulated crops", HEADER);
    for (name, spec, design) in designs {
        let run = |seed| {
            run_trial(
                &spec.simulate(&mut Streams::new(seed).stream(0)),
                (SizeUnit::Grams, spec.step_g),
                design,
                seed,
            )
        };
        table.push_row(measure_row(
            name,
            format!("{} trees × {} fruit", design.0, design.1),
            scale_trial_count(200, effort),
            run,
        )?);
    }
    Ok(table)
}

/// Each CSV file in `directory` has every fruit of a crop: `tree`, and `weight_g` or `diameter_mm` or both.
pub fn measure_real_sizes(directory: Option<&Path>, effort: u64) -> Result<Table> {
    let mut table = Table::new("Size classes on real crops", HEADER);
    let entries = directory.map(std::fs::read_dir).transpose().context("cannot list the size censuses")?;
    let mut paths =
        entries.into_iter().flatten().map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "csv"));
    paths.sort();
    for path in paths {
        let rows: Vec<BTreeMap<String, String>> =
            csv::Reader::from_path(&path)?.deserialize().collect::<Result<_, _>>()?;
        for (column, unit) in [("weight_g", SizeUnit::Grams), ("diameter_mm", SizeUnit::Millimetres)] {
            let mut trees: BTreeMap<_, Vec<f64>> = BTreeMap::new();
            for (row, size) in rows.iter().filter_map(|row| Some((row, row.get(column)?))) {
                trees
                    .entry(row.get("tree"))
                    .or_default()
                    .push(size.parse().with_context(|| path.display().to_string())?);
            }
            let (crop, name) =
                (vec![Vec::from_iter(trees.into_values())], path.file_stem().unwrap_or_default().display());
            for design in [(20, 5), (10, 10)].into_iter().filter(|_| !crop[0].is_empty()) {
                let (name, sample) = (
                    format!("{name}, {}", unit.get_quantity_name()),
                    format!("{} trees × {} fruit", design.0, design.1),
                );
                table.push_row(measure_row(&name, sample, scale_trial_count(200, effort), |seed| {
                    run_trial(&crop, (unit, 0.01), design, seed)
                })?);
            }
        }
    }
    Ok(table)
}

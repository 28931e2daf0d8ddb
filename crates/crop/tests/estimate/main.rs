//! `estimate` as a user of the crate sees it. All farms here are simulated, but for the mango example.

mod advice;
mod blocks;
mod coverage;
mod decisions;
mod history;
mod normal;
mod orchard;
mod parts;
mod plans;
mod quick_counts;
mod refusals;
mod rosters;
mod sizes;
mod varieties;
mod weights;

use std::ops::Range;

use windrow_crop::evaluation::{BlockSpec, Census, FarmSpec, IntervalScore, SamplingDesign, Scores};
use windrow_crop::{Block, EstimateError, Harvest, SampledTree, Settings, Survey, Warning, estimate};
use windrow_dist::Summary;

const COUNTS: [f64; 10] = [74., 72., 65., 73., 67., 89., 85., 70., 75., 80.];
const GRAMS: [f64; 10] = [135., 118., 136., 176., 166., 165., 175., 190., 164., 153.];

fn build_mango_survey() -> Survey {
    Survey::new(1800, COUNTS.into_iter().zip(GRAMS).map(|(n, g)| SampledTree::counted(n).with_fruit_grams(g)))
}

fn build_count_survey(trees: u64, counts: &[f64]) -> Survey {
    Survey::new(trees, counts.iter().copied().map(SampledTree::counted))
}

/// Blocks as their name, number of trees and counts.
fn build_block_survey(blocks: &[(&str, u64, &[f64])]) -> Survey {
    let mut survey = Survey::default();
    for &(name, trees, counts) in blocks {
        survey.blocks.push(Block::new(name, trees));
        survey.sample.extend(counts.iter().map(|&count| SampledTree::counted(count).in_block(name)));
    }
    survey
}

fn estimate_by_default(survey: &Survey) -> Harvest {
    estimate(survey, &Settings::default()).unwrap()
}

/// Settings for one of many trials.
fn build_trial_settings(seed: u64) -> Settings {
    Settings { seed, draws: Some(400), ..Settings::default() }
}

fn get_fruit(harvest: &Harvest) -> Summary {
    harvest.farm.net.fruit.unwrap()
}

fn get_weight_kg(harvest: &Harvest) -> Summary {
    harvest.farm.net.weight_kg.unwrap()
}

fn compute_width(total: Summary) -> f64 {
    total.upper - total.lower
}

fn list_warning_codes(harvest: &Harvest) -> Vec<&'static str> {
    harvest.warnings.iter().map(Warning::code).collect()
}

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value / expected - 1.0).abs() <= tolerance, "{value} is not within {tolerance} of {expected}");
}

fn score_farms(spec: &FarmSpec, design: SamplingDesign, trial_count: u64) -> Scores {
    Scores::from_trials(trial_count, |seed| spec.simulate(seed)?.run_trial(design, seed)).unwrap()
}

#[track_caller]
fn assert_coverage(score: &IntervalScore, expected: Range<f64>) {
    assert!(expected.contains(&score.coverage()), "coverage {} is outside {expected:?}", score.coverage());
}

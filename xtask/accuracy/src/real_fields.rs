//! The tables for censuses of real fields.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rayon::prelude::*;
use windrow_crop::dist::{Level, Summary};
use windrow_crop::evaluation::{Census, EvaluationError, IntervalScore, SamplingDesign, Scores, Trial};
use windrow_crop::{Precision, Variation, trees_needed, trees_needed_with_roster};

use crate::census_files::{CensusGroup, read_limb_census};
use crate::table::{
    Table, compute_geometric_mean, compute_mean, format_percent, format_ratio, scale_trial_count,
};

/// The trials of one row, shared equally among its fields.
const TRIAL_COUNT: u64 = 6_000;

#[rustfmt::skip]
const SCORE_HEADER: &[&str] = &[
    "Fields", "Sample", "Coverage", "Too high", "Too low", "Classical coverage", "Interval score", "Width", "Squared error",
];

pub fn measure_random_samples(groups: &[CensusGroup], effort: u64) -> Result<Table> {
    let mut table = Table::new("Random samples from real fields", SCORE_HEADER);
    for group in groups.iter().filter(|group| group.censuses[0].roster().covariates().is_empty()) {
        for size in [5, 10, 30] {
            let censuses: Vec<&Census> = group.censuses.iter().collect();
            let cells = score_fields(&censuses, SamplingDesign::Random(size), effort)?;
            table.push_row(
                [format!("{} {}", censuses.len(), group.name), size.to_string()].into_iter().chain(cells),
            );
        }
    }
    Ok(table)
}

pub fn measure_planned_samples(groups: &[CensusGroup], effort: u64) -> Result<Table> {
    let mut table = Table::new("Planned samples from real fields", SCORE_HEADER);
    for (name, censuses) in select_mapped_fields(groups) {
        for (label, design) in
            [("30 planned", SamplingDesign::Planned(30)), ("30 random", SamplingDesign::RandomWithRoster(30))]
        {
            table.push_row(
                [name.clone(), label.to_owned()].into_iter().chain(score_fields(&censuses, design, effort)?),
            );
        }
    }
    Ok(table)
}

/// Asks for the precision that 40 random trees would give, with the field's true variation as the guess.
pub fn measure_first_plans(groups: &[CensusGroup], effort: u64) -> Result<Table> {
    let header = &["Fields", "Trees without the roster", "Trees with it", "Stated", "Reached"];
    let mut table = Table::new("First plans on real fields", header);
    for (name, censuses) in select_mapped_fields(groups) {
        let trial_count = scale_trial_count(TRIAL_COUNT / 6, effort).div_ceil(censuses.len() as u64);
        let (mut baseline_sizes, mut outcomes) = (Vec::new(), Vec::new());
        for census in censuses {
            let (roster, level) = (census.roster(), Level::default());
            let values = Summary::from_draws(census.values(), level)?;
            let cv =
                values.sd.zip(values.mean).map(|(sd, mean)| sd / mean).context("a census needs two trees")?;
            let margin = 1.7 * cv * (1.0 / 40.0 - 1.0 / roster.trees() as f64).sqrt();
            let (goal, guess) = (Precision::new(margin)?, Variation::Guess(cv));
            baseline_sizes.push(trees_needed(&roster.block_sizes(), guess, goal, level)?.trees as f64);
            let more = trees_needed_with_roster(roster, guess, None, goal, level)?;
            let trials = (0..trial_count)
                .into_par_iter()
                .map(|seed| census.count_more_trees(Vec::new(), &more, goal, seed));
            outcomes.extend(trials.collect::<Result<Vec<_>, _>>()?);
        }
        table.push_row([
            name,
            format!("{:.0}", compute_mean(baseline_sizes.into_iter())),
            format!("{:.0}", compute_mean(outcomes.iter().map(|outcome| outcome.tree_count as f64))),
            format_percent(compute_mean(outcomes.iter().map(|outcome| outcome.stated_probability))),
            format_percent(compute_mean(outcomes.iter().map(|outcome| f64::from(outcome.is_reached)))),
        ]);
    }
    Ok(table)
}

/// Each group's label and its censuses that have rows.
fn select_mapped_fields(groups: &[CensusGroup]) -> impl Iterator<Item = (String, Vec<&Census>)> {
    groups.iter().filter_map(|group| {
        let censuses: Vec<_> =
            group.censuses.iter().filter(|census| census.roster().row(0).is_some()).collect();
        (!censuses.is_empty()).then(|| (format!("{} {}", censuses.len(), group.name), censuses))
    })
}

pub fn measure_recorded_designs(
    groups: &[CensusGroup],
    limb_files: &[PathBuf],
    effort: u64,
) -> Result<Table> {
    let mut table = Table::new("Limbs and quick counts on real fields", SCORE_HEADER);
    for path in limb_files {
        let census = read_limb_census(path).with_context(|| format!("in {}", path.display()))?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        for tree_count in [(census.tree_count() / 4).max(6).min(census.tree_count()), census.tree_count()] {
            let cells =
                score_trials(&[&census], effort, |census, seed| census.run_trial(tree_count, 8, seed))?;
            let sample = format!("8 limbs on {tree_count} of {} trees", census.tree_count());
            table.push_row([name.to_string(), sample].into_iter().chain(cells));
        }
    }
    for group in groups.iter().filter(|group| !group.censuses[0].roster().covariates().is_empty()) {
        let censuses: Vec<&Census> = group.censuses.iter().collect();
        let cells =
            score_trials(&censuses, effort, |census, seed| census.run_quick_count_trial(60, 12, seed))?;
        let labels = [format!("{} {}", censuses.len(), group.name), "60 quick, 12 careful".to_owned()];
        table.push_row(labels.into_iter().chain(cells));
    }
    Ok(table)
}

fn score_fields(censuses: &[&Census], design: SamplingDesign, effort: u64) -> Result<[String; 7]> {
    score_trials(censuses, effort, |census, seed| census.run_trial(design, seed))
}

fn score_trials<T: Sync>(
    censuses: &[&T],
    effort: u64,
    run_trial: impl Fn(&T, u64) -> Result<Trial, EvaluationError> + Sync,
) -> Result<[String; 7]> {
    let trial_count = scale_trial_count(TRIAL_COUNT, effort).div_ceil(censuses.len() as u64);
    let score = |(census, index): (&&T, u64)| {
        Scores::from_trials(trial_count, |seed| run_trial(census, index * trial_count + seed))
    };
    let scores = censuses.iter().zip(0..).map(score).collect::<Result<Vec<_>, _>>()?;
    let percent = |metric: fn(&Scores) -> f64| format_percent(compute_mean(scores.iter().map(metric)));
    let ratio = |metric| {
        format_ratio(compute_geometric_mean(scores.iter().map(|field| field.ratio_to_classical(metric))))
    };
    Ok([
        percent(|field| field.model.coverage()),
        percent(|field| field.model.fraction_too_high()),
        percent(|field| field.model.fraction_too_low()),
        percent(|field| field.classical.coverage()),
        ratio(IntervalScore::log_score),
        ratio(IntervalScore::median_width),
        ratio(IntervalScore::squared_error),
    ])
}

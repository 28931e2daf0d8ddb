//! The tables for parts of trees, panels and quick counts.

use anyhow::Result;
use rayon::prelude::*;
use windrow_crop::Precision;
use windrow_crop::evaluation::CountingMethod::{self, Limbs, OneSide, Panels, QuickCounts};
use windrow_crop::evaluation::{BlockSpec, FarmSpec, IntervalScore, QuickCountSpec, Scores};

use crate::table::{Table, compute_mean, format_percent, format_ratio, scale_trial_count};

const HEADER: &[&str] = &[
    "Orchard",
    "Sample",
    "Coverage",
    "Classical coverage",
    "Block coverage",
    "Interval score",
    "Squared error",
    "Bias",
];

/// The names of the orchard and the sample, the farm, the method and the number of units in each block.
type Case<'a> = (&'a str, &'a str, FarmSpec, CountingMethod, usize);

fn build_orchard(tree_count: usize, cv: f64) -> FarmSpec {
    FarmSpec::from_block(BlockSpec::new(1, tree_count).with_cv(cv))
}

fn build_farm(block_count: usize, tree_count: usize) -> FarmSpec {
    FarmSpec::from_blocks(vec![BlockSpec::new(1, tree_count); block_count], 0.3)
}

fn count_limbs(counted: usize, limb_count: u32, cv: f64) -> CountingMethod {
    Limbs { counted, limb_count, cv, is_summed: false }
}

fn measure_cases(title: &'static str, cases: Vec<Case>, effort: u64) -> Result<Table> {
    let mut table = Table::new(title, HEADER);
    for (orchard, sample, spec, method, unit_count) in cases {
        let has_blocks = spec.blocks.len() > 1;
        let trial_count = scale_trial_count(if has_blocks { 500 } else { 2_000 }, effort);
        let scores = Scores::from_trials(trial_count, |seed| {
            spec.simulate(seed)?.run_counting_trial(method, unit_count, seed)
        })?;
        table.push_row([
            orchard.to_owned(),
            sample.to_owned(),
            format_percent(scores.model.coverage()),
            format_percent(scores.classical.coverage()),
            format_percent(if has_blocks { scores.blocks.coverage() } else { f64::NAN }),
            format_ratio(scores.ratio_to_classical(IntervalScore::log_score)),
            format_ratio(scores.ratio_to_classical(IntervalScore::squared_error)),
            format_percent(scores.model.bias()),
        ]);
    }
    Ok(table)
}

pub fn measure_parts(effort: u64) -> Result<Table> {
    let (large, small, even) =
        (|| build_orchard(1_000, 0.35), || build_orchard(20, 0.35), || build_orchard(10, 0.1));
    let quarter = Limbs { counted: 2, limb_count: 8, cv: 0.6, is_summed: true };
    let count_sides = |both_sides_interval| OneSide { excess_sd: 0.1, both_sides_interval };
    let patchy = || FarmSpec::from_block(BlockSpec { wave_amplitude: 0.3, ..BlockSpec::new(20, 50) });
    let cases = vec![
        ("1,000 trees", "2 of 8 limbs on 10 trees", large(), count_limbs(2, 8, 0.6), 10),
        ("1,000 trees", "1 of 5 limbs on 15 trees", large(), count_limbs(1, 5, 0.6), 15),
        ("20 trees", "2 of 4 limbs on 10 trees", small(), count_limbs(2, 4, 0.6), 10),
        ("20 trees", "3 of 8 limbs on every tree", small(), count_limbs(3, 8, 0.6), 20),
        ("10 even trees", "8 of 30 limbs on 6 trees", even(), count_limbs(8, 30, 0.5), 6),
        ("10 even trees", "8 of 30 limbs on every tree", even(), count_limbs(8, 30, 0.5), 10),
        (
            "40 rough trees and limbs",
            "8 of 40 limbs on 10 trees",
            build_orchard(40, 1.0),
            count_limbs(8, 40, 2.0),
            10,
        ),
        (
            "40 rough trees and limbs",
            "8 of 40 limbs on every tree",
            build_orchard(40, 1.0),
            count_limbs(8, 40, 2.0),
            40,
        ),
        ("12 blocks of 300", "2 of 8 limbs on 5 trees each", build_farm(12, 300), count_limbs(2, 8, 0.6), 5),
        ("12 blocks of 6", "2 of 8 limbs on every tree", build_farm(12, 6), count_limbs(2, 8, 0.6), 6),
        ("1,000 trees", "A quarter of 10 trees", large(), quarter, 10),
        ("20 trees", "A quarter of every tree", small(), quarter, 20),
        ("1,000 trees", "One side of 30 trees", large(), count_sides(0), 30),
        ("1,000 trees", "The same, 6 on both sides", large(), count_sides(5), 30),
        ("12 blocks of 300", "One side of 5 trees each", build_farm(12, 300), count_sides(0), 5),
        ("1,000 patchy trees", "10 panels of 4", patchy(), Panels([4, 4]), 10),
        ("1,000 patchy trees", "10 panels of 1 to 8", patchy(), Panels([1, 8]), 10),
        ("12 blocks of 60", "5 panels of 3 to 5 each", build_farm(12, 60), Panels([3, 5]), 5),
    ];
    measure_cases("Parts of trees and panels", cases, effort)
}

pub fn measure_quick_counts(effort: u64) -> Result<Table> {
    let (camera, eye) = (QuickCountSpec::new(0.1), QuickCountSpec::new(0.25));
    let orchard = || build_orchard(1_000, 0.35);
    let off_year = FarmSpec::from_block(BlockSpec::new(1, 1_000).with_cv(0.7).with_subgroup(0.3, 0.0));
    let by_block = QuickCountSpec { block_sd: 0.1, ..eye };
    let cases = [
        ("1,000 trees", "60 by camera, 12 careful", orchard(), camera, 60),
        ("1,000 trees", "60 by eye, 12 careful", orchard(), eye, 60),
        ("1,000 trees", "20 by eye, 4 careful", orchard(), eye, 20),
        ("1,000 trees", "60 poor counts, 12 careful", orchard(), QuickCountSpec::new(0.7), 60),
        (
            "1,000 trees",
            "60 that saturate, 12 careful",
            orchard(),
            QuickCountSpec { exponent: 0.7, ..camera },
            60,
        ),
        (
            "1,000 trees",
            "90 by 3 counters, 18 careful",
            orchard(),
            QuickCountSpec { counter_count: 3, ..eye },
            90,
        ),
        ("100 trees", "All by camera, 20 careful", build_orchard(100, 0.35), camera, 100),
        ("1,000 rough trees, 30% bare", "60 by eye, 12 careful", off_year, eye, 60),
        ("12 blocks of 300", "15 by eye, 3 careful each", build_farm(12, 300), by_block, 15),
        (
            "12 blocks of 300",
            "10 by eye each, 8 careful in all",
            build_farm(12, 300),
            QuickCountSpec { careful_interval: 15, ..by_block },
            10,
        ),
    ];
    let cases =
        cases.map(|(orchard, sample, farm, spec, size)| (orchard, sample, farm, QuickCounts(spec), size));
    measure_cases("Quick counts", cases.into(), effort)
}

pub fn measure_counting_advice(effort: u64) -> Result<Table> {
    let header = &["First round", "Goal", "Trees added", "Stated probability", "Reached"];
    let mut table = Table::new("Advice on parts, panels and quick counts", header);
    for (name, tree_count, method, unit_count, goal) in [
        ("2 of 8 limbs on 10 of 1,000 trees", 1_000, count_limbs(2, 8, 0.6), 10, 0.1),
        ("3 of 8 limbs on 10 of 60 trees", 60, count_limbs(3, 8, 0.6), 10, 0.1),
        ("10 panels of 4 among 1,000 trees", 1_000, Panels([4, 4]), 10, 0.05),
        (
            "40 quick and 8 careful counts of 1,000 trees",
            1_000,
            QuickCounts(QuickCountSpec::new(0.25)),
            40,
            0.07,
        ),
    ] {
        let (spec, goal) = (build_orchard(tree_count, 0.35), Precision::new(goal)?);
        let trials = (0..scale_trial_count(1_000, effort)).into_par_iter();
        let outcomes =
            trials.map(|seed| spec.simulate(seed)?.follow_counting_advice(method, unit_count, goal, seed));
        let outcomes: Vec<_> = outcomes.filter_map(Result::transpose).collect::<Result<_, _>>()?;
        table.push_row([
            name.to_owned(),
            goal.to_string(),
            format!("{:.0}", compute_mean(outcomes.iter().map(|outcome| outcome.tree_count as f64))),
            format_percent(compute_mean(outcomes.iter().map(|outcome| outcome.stated_probability))),
            format_percent(compute_mean(outcomes.iter().map(|outcome| f64::from(outcome.is_reached)))),
        ]);
    }
    Ok(table)
}

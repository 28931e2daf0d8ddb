//! The tables for simulated orchards and farms.

use anyhow::Result;
use rayon::prelude::*;
use windrow_crop::Precision;
use windrow_crop::evaluation::SamplingDesign::{Planned, Random, RandomWithRoster};
use windrow_crop::evaluation::TreeDistribution::{Lognormal, Poisson, Uniform};
use windrow_crop::evaluation::{BlockSpec, FarmSpec, FruitWeightSpec, IntervalScore, SamplingDesign, Scores};

use crate::table::{Table, compute_mean, format_percent, format_ratio, scale_trial_count};

const FARM_HEADER: &[&str] = &[
    "Farm",
    "Sample",
    "Coverage",
    "Classical coverage",
    "Block coverage",
    "Interval score",
    "Squared error",
    "Bias",
];

fn score_farms(spec: &FarmSpec, design: SamplingDesign, trial_count: u64) -> Result<Scores> {
    Ok(Scores::from_trials(trial_count, |seed| spec.simulate(seed)?.run_trial(design, seed))?)
}

fn format_farm_row(name: &str, sample: String, spec: &FarmSpec, scores: &Scores) -> [String; 8] {
    [
        name.to_owned(),
        sample,
        format_percent(scores.model.coverage()),
        format_percent(scores.classical.coverage()),
        format_percent(if spec.blocks.len() > 1 { scores.blocks.coverage() } else { f64::NAN }),
        format_ratio(scores.ratio_to_classical(IntervalScore::log_score)),
        format_ratio(scores.ratio_to_classical(IntervalScore::squared_error)),
        format_percent(scores.model.bias()),
    ]
}

pub fn measure_shapes(effort: u64) -> Result<Table> {
    let base = BlockSpec::new(25, 40);
    let shapes = [
        ("Even: trees vary by 25%", base.with_cv(0.25)),
        ("10% replants with 1% of a crop", base.with_cv(0.125).with_subgroup(0.1, 0.01)),
        ("25% young trees with 20% of a crop", base.with_cv(0.2).with_subgroup(0.25, 0.2)),
        ("Alternate bearing: half have 15% of a crop", base.with_cv(0.25).with_subgroup(0.5, 0.15)),
        ("Off year: 80% have 1% of a crop", base.with_cv(0.25).with_subgroup(0.8, 0.01)),
        ("Nearly failed: 92% bare", base.with_cv(0.6).with_subgroup(0.92, 0.0)),
        ("Uniform from zero", BlockSpec { distribution: Uniform, ..base }),
        ("Poisson, 2 fruit a tree", BlockSpec { distribution: Poisson, mean: 2.0, ..base }),
        ("Lognormal, log sd 0.9", BlockSpec { distribution: Lognormal(0.9), ..base }),
        ("3% giants with 6 times the crop", base.with_cv(0.3).with_subgroup(0.03, 6.0)),
    ];
    let header = &["Orchard", "10 trees", "30 trees", "100 trees", "Interval score", "Squared error"];
    let mut table = Table::new("Shapes of orchard", header);
    for (name, block) in shapes {
        let score =
            |size| score_farms(&FarmSpec::from_block(block), Random(size), scale_trial_count(2_000, effort));
        let scores = [score(10)?, score(30)?, score(100)?];
        let coverages = scores.iter().map(|scores| {
            format!("{:.0}% ({:.0}%)", 100.0 * scores.model.coverage(), 100.0 * scores.classical.coverage())
        });
        let ratios = [IntervalScore::log_score, IntervalScore::squared_error].map(|metric| {
            scores.each_ref().map(|scores| format_ratio(scores.ratio_to_classical(metric))).join(", ")
        });
        table.push_row([name.to_owned()].into_iter().chain(coverages).chain(ratios));
    }
    Ok(table)
}

pub fn measure_farms(effort: u64) -> Result<Table> {
    let even = BlockSpec::new(10, 40);
    let replants = even.with_cv(0.125).with_subgroup(0.1, 0.01);
    let rough = even.with_cv(0.9).with_subgroup(0.25, 0.0);
    let off_year = even.with_cv(0.25).with_subgroup(0.8, 0.01);
    let repeat = |block, block_count, block_sd| FarmSpec::from_blocks(vec![block; block_count], block_sd);
    let young = BlockSpec { mean: 15.0, ..even.with_cv(0.9) };
    let mixed = FarmSpec::from_blocks([vec![even.with_cv(0.25); 8], vec![young; 4]].concat(), 0.2);
    let mut table = Table::new("Farms of several blocks", FARM_HEADER);
    for (name, spec, size) in [
        ("Even, alike", repeat(even, 2, 0.15), 4),
        ("Even, unalike", repeat(even, 2, 0.6), 4),
        ("Even, alike", repeat(even, 12, 0.15), 5),
        ("Even, unalike", repeat(even, 12, 0.6), 5),
        ("Even, unalike", repeat(even, 30, 0.6), 1),
        ("10% replants, unalike", repeat(replants, 12, 0.6), 5),
        ("10% replants, alike", repeat(replants, 40, 0.15), 2),
        ("10% replants, unalike", repeat(replants, 30, 0.6), 2),
        ("8 mature and 4 young, uneven blocks", mixed, 5),
        ("Rough, unalike", repeat(rough, 3, 0.6), 5),
        ("Rough, unalike", repeat(rough, 12, 0.6), 5),
        ("Rough, unalike", repeat(rough, 5, 0.6), 30),
        ("Rough, alike", repeat(rough, 60, 0.15), 2),
        ("Rough, unalike", repeat(rough, 60, 0.6), 2),
        ("Off year, alike", repeat(off_year, 12, 0.15), 5),
        ("Off year, unalike", repeat(off_year, 40, 0.6), 3),
    ] {
        let scores = score_farms(&spec, Random(size), scale_trial_count(600, effort))?;
        table.push_row(format_farm_row(
            name,
            format!("{} blocks × {size}", spec.blocks.len()),
            &spec,
            &scores,
        ));
    }
    Ok(table)
}

pub fn measure_weights(effort: u64) -> Result<Table> {
    let even = BlockSpec::new(10, 40);
    let rough = even.with_cv(0.9).with_subgroup(0.25, 0.0);
    let mut table = Table::new("Weight from counts and fruit weights", FARM_HEADER);
    for (name, blocks, slope, size, interval) in [
        ("Even, slope 0", vec![even], 0.0, 10, 1),
        ("Even, slope −0.3", vec![even], -0.3, 10, 1),
        ("Even, slope −0.3", vec![even], -0.3, 30, 5),
        ("Rough, slope −0.15", vec![rough], -0.15, 30, 3),
        ("12 even blocks, slope −0.15", vec![even; 12], -0.15, 5, 3),
    ] {
        let fruit_weight = Some(FruitWeightSpec { slope, tree_sd: 0.12, block_sd: 0.12 });
        let spec = FarmSpec { blocks, block_sd: 0.4, fruit_weight };
        let scores = Scores::from_trials(scale_trial_count(1_000, effort), |seed| {
            spec.simulate(seed)?.with_weighing_interval(interval).run_trial(Random(size), seed)
        })?;
        let counted = size * spec.blocks.len();
        table.push_row(format_farm_row(
            name,
            format!("{counted} counted, {} weighed", counted / interval),
            &spec,
            &scores,
        ));
    }
    Ok(table)
}

pub fn measure_rosters(effort: u64) -> Result<Table> {
    let flat = BlockSpec::new(12, 25);
    let camera = BlockSpec { covariate_noise: Some(0.15), ..flat };
    let rough = camera.with_cv(1.2).with_subgroup(0.4, 0.0);
    let repeat = |block| FarmSpec::from_blocks(vec![BlockSpec { row_count: 6, ..block }; 12], 0.5);
    let mut table = Table::new("Rosters of simulated fields", FARM_HEADER);
    for (name, spec, design) in [
        ("No pattern", FarmSpec::from_block(flat), RandomWithRoster(30)),
        ("No pattern", FarmSpec::from_block(flat), Planned(12)),
        ("No pattern", FarmSpec::from_block(flat), Planned(30)),
        ("No pattern, 2,000 trees", FarmSpec::from_block(BlockSpec::new(40, 50)), Planned(100)),
        ("Gentle waves", FarmSpec::from_block(BlockSpec { wave_amplitude: 0.15, ..flat }), Planned(30)),
        ("Strong waves", FarmSpec::from_block(BlockSpec { wave_amplitude: 0.4, ..flat }), Planned(30)),
        ("Camera count", FarmSpec::from_block(camera), Planned(30)),
        ("Rough, camera count", FarmSpec::from_block(rough), RandomWithRoster(30)),
        ("12 blocks, no pattern", repeat(flat), Planned(60)),
        ("12 blocks, camera count", repeat(camera), Planned(36)),
        ("12 rough blocks, camera count", repeat(rough), Planned(60)),
    ] {
        let sample = match design {
            Planned(size) => format!("{size} planned"),
            Random(size) | RandomWithRoster(size) => format!("{size} random"),
        };
        let scores = score_farms(&spec, design, scale_trial_count(1_500, effort))?;
        table.push_row(format_farm_row(name, sample, &spec, &scores));
    }
    Ok(table)
}

pub fn measure_advice(effort: u64) -> Result<Table> {
    let even = BlockSpec::new(20, 30);
    let repeat =
        |block_count, block_sd| FarmSpec::from_blocks(vec![BlockSpec::new(6, 30); block_count], block_sd);
    let header = &["Farm", "First round", "Precision", "Stated", "Reached"];
    let mut table = Table::new("Following the advice", header);
    for (name, spec, first_round_size, precision) in [
        ("Trees vary by 35%", FarmSpec::from_block(even), 5, 0.12),
        ("Trees vary by 35%", FarmSpec::from_block(even), 10, 0.1),
        ("Trees vary by 35%", FarmSpec::from_block(even), 30, 0.08),
        ("Trees vary by 80%", FarmSpec::from_block(even.with_cv(0.8)), 15, 0.15),
        (
            "40% bare, the rest vary by 100%",
            FarmSpec::from_block(even.with_cv(1.0).with_subgroup(0.4, 0.0)),
            25,
            0.3,
        ),
        ("Strong waves", FarmSpec::from_block(BlockSpec { wave_amplitude: 0.4, ..even }), 20, 0.1),
        ("Camera count", FarmSpec::from_block(BlockSpec { covariate_noise: Some(0.2), ..even }), 15, 0.05),
        ("4 unalike blocks", repeat(4, 0.5), 20, 0.08),
        ("12 alike blocks", repeat(12, 0.0), 24, 0.07),
        ("12 unalike blocks, one tree in most", repeat(12, 0.5), 14, 0.1),
    ] {
        let precision = Precision::new(precision)?;
        let seeds = (0..scale_trial_count(300, effort)).into_par_iter();
        let outcomes =
            seeds.map(|seed| spec.simulate(seed)?.follow_advice(first_round_size, precision, seed));
        let outcomes: Vec<_> = outcomes.filter_map(Result::transpose).collect::<Result<_, _>>()?;
        table.push_row([
            name.to_owned(),
            first_round_size.to_string(),
            precision.to_string(),
            format_percent(compute_mean(outcomes.iter().map(|outcome| outcome.stated_probability))),
            format_percent(compute_mean(outcomes.iter().map(|outcome| f64::from(outcome.is_reached)))),
        ]);
    }
    Ok(table)
}

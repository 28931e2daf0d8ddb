//! The table for farms of several varieties.

use anyhow::Result;
use windrow_crop::evaluation::{BlockSpec, FarmSpec, FruitWeightSpec, IntervalScore, VarietyFarmSpec};

use crate::table::{Table, format_percent, format_ratio, scale_trial_count};

pub fn measure_varieties(effort: u64) -> Result<Table> {
    let even = BlockSpec::new(10, 40);
    let rough = even.with_cv(0.9).with_subgroup(0.25, 0.0);
    let replants = even.with_cv(0.125).with_subgroup(0.1, 0.01);
    let build_spec = |blocks: Vec<BlockSpec>, variety_count, count_sd, sample_size| VarietyFarmSpec {
        farm: FarmSpec::from_blocks(blocks, 0.15),
        variety_count,
        count_sd,
        weight_sd: 0.25,
        sample_size,
        expected_crop_sd: None,
        weighed_block_count: 0,
    };
    let mut half_weighed =
        VarietyFarmSpec { weighed_block_count: 6, ..build_spec(vec![even; 12], 3, 0.4, 5) };
    half_weighed.farm.fruit_weight = Some(FruitWeightSpec { slope: -0.15, tree_sd: 0.12, block_sd: 0.06 });
    let off_year = even.with_cv(0.25).with_subgroup(0.8, 0.01);
    let with_young = [even, even, even, BlockSpec { mean: 50.0, ..even }].repeat(3);
    let add_hints =
        |sd| VarietyFarmSpec { expected_crop_sd: Some(sd), ..build_spec(with_young.clone(), 3, 0.4, 5) };
    let header = &[
        "Farm",
        "Varieties, blocks, trees a block",
        "Coverage",
        "Variety coverage",
        "Block coverage",
        "Block interval score",
        "Block squared error",
        "Variety bias",
    ];
    let mut table = Table::new("Varieties", header);
    for (name, spec) in [
        ("Even, varieties differ", build_spec(vec![even; 12], 3, 0.5, 3)),
        ("Even, varieties alike", build_spec(vec![even; 12], 3, 0.0, 3)),
        ("Even, varieties far apart", build_spec(vec![even; 8], 2, 1.5, 5)),
        ("Even, a variety to each block", build_spec(vec![even; 5], 5, 0.5, 5)),
        ("10% replants", build_spec(vec![replants; 12], 3, 0.5, 5)),
        ("Rough", build_spec(vec![rough; 12], 3, 0.5, 5)),
        ("Rough, many blocks", build_spec(vec![rough; 48], 4, 0.5, 3)),
        ("One variety in an off year", build_spec([even, even, off_year].repeat(4), 3, 0.3, 8)),
        ("Weight, with half of the blocks weighed", half_weighed),
        ("3 young blocks, planned by expected crops with 25% error", add_hints(0.25)),
        ("The same with 80% error", add_hints(0.8)),
    ] {
        let trial_count = scale_trial_count(400, effort);
        let (scores, unlabelled) = (spec.score(true, trial_count)?, spec.score(false, trial_count)?);
        let compare = |metric: fn(&IntervalScore) -> f64| {
            format_ratio(metric(&scores.blocks) / metric(&unlabelled.blocks))
        };
        table.push_row([
            name.to_owned(),
            format!("{}, {}, {}", spec.variety_count, spec.farm.blocks.len(), spec.sample_size),
            format_percent(scores.farm.coverage()),
            format_percent(scores.varieties.coverage()),
            format_percent(scores.blocks.coverage()),
            compare(IntervalScore::log_score),
            compare(IntervalScore::squared_error),
            format_percent(scores.varieties.bias()),
        ]);
    }
    Ok(table)
}

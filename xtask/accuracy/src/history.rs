//! The table for corrections from a farm's history, on simulated seasons.

use anyhow::Result;
use rand::RngExt;
use rayon::prelude::*;
use windrow_crop::dist::variate::{sample_gamma, sample_normal};
use windrow_crop::evaluation::IntervalScore;
use windrow_crop::history::{SeasonRecord, apply_history};
use windrow_crop::{Block, HarvestPosterior, SampledTree, Settings, Survey, Totals};
use windrow_sim::Streams;

use crate::table::{Table, format_percent, scale_trial_count};

const TREE_COUNT: u64 = 800;
const SAMPLE_SIZE: usize = 10;

/// The sds are of the logarithm of deliveries over the true crop on the trees.
#[derive(Clone, Copy)]
struct HistorySpec {
    block_count: usize,
    season_sd: f64,
    lasting_block_sd: f64,
    /// The probability that a season has three times the sd.
    shock_probability: f64,
    has_block_rows: bool,
}

/// Intervals as multiples of what was delivered.
struct Trial {
    uncorrected: [f64; 3],
    farm: [f64; 3],
    blocks: Vec<[f64; 3]>,
}

fn run_trial(spec: &HistorySpec, season_count: usize, seed: u64) -> Result<Trial> {
    let rng = &mut Streams::new(seed).stream(season_count as u64);
    let bias = 0.1 + 0.15 * sample_normal(rng);
    let block_biases: Vec<f64> =
        (0..spec.block_count).map(|_| bias + spec.lasting_block_sd * sample_normal(rng)).collect();
    let (mut history, mut survey, mut delivered) = (Vec::new(), Survey::default(), Vec::new());
    for season in 0..=season_count {
        let sd = spec.season_sd * if rng.random::<f64>() < spec.shock_probability { 3.0 } else { 1.0 };
        let (effect, mut records) = (sd * sample_normal(rng), Vec::new());
        survey = Survey::default();
        for (index, bias) in block_biases.iter().enumerate() {
            let (name, mean) = (index.to_string(), 40.0 * (0.3 * sample_normal(rng)).exp());
            let yields: Vec<f64> = (0..SAMPLE_SIZE).map(|_| mean * sample_gamma(9.0, rng) / 9.0).collect();
            let forecast_kg = TREE_COUNT as f64 * yields.iter().sum::<f64>() / SAMPLE_SIZE as f64;
            let actual_kg = TREE_COUNT as f64 * mean * (bias + effect + 0.04 * sample_normal(rng)).exp();
            records.push(SeasonRecord {
                block: Some(name.clone()),
                ..SeasonRecord::new(season.to_string(), forecast_kg, actual_kg)
            });
            survey.sample.extend(yields.into_iter().map(|kg| SampledTree::harvested(kg).in_block(&name)));
            survey.blocks.push(Block::new(name, TREE_COUNT));
        }
        delivered = records.iter().map(|record| record.actual_kg).collect();
        if !spec.has_block_rows {
            let forecast_kg = records.iter().map(|record| record.forecast_kg).sum();
            records = vec![SeasonRecord::new(season.to_string(), forecast_kg, delivered.iter().sum())];
        }
        history.extend(records.into_iter().filter(|_| season < season_count));
    }
    let settings = Settings { seed, draws: Some(1000), ..Settings::default() };
    let mut posterior = HarvestPosterior::fit(&survey, &settings)?;
    let uncorrected = posterior.clone().summarize()?;
    apply_history(&history, &mut posterior)?;
    let harvest = posterior.summarize()?;
    let to_ratios = |totals: &Totals, actual_kg: f64| {
        totals
            .net
            .weight_kg
            .map_or([f64::NAN; 3], |kg| [kg.lower, kg.median, kg.upper].map(|kg| kg / actual_kg))
    };
    Ok(Trial {
        uncorrected: to_ratios(&uncorrected.farm, delivered.iter().sum()),
        farm: to_ratios(&harvest.farm, delivered.iter().sum()),
        blocks: harvest
            .blocks
            .iter()
            .zip(&delivered)
            .map(|(block, &kg)| to_ratios(&block.totals, kg))
            .collect(),
    })
}

pub fn measure_history(effort: u64) -> Result<Table> {
    let base = HistorySpec {
        block_count: 5,
        season_sd: 0.08,
        lasting_block_sd: 0.0,
        shock_probability: 0.0,
        has_block_rows: true,
    };
    let farms = [
        ("Seasons differ by 8%", base, &[1, 3, 8][..]),
        ("Seasons differ by 3%", HistorySpec { season_sd: 0.03, ..base }, &[3, 8]),
        ("Seasons differ by 16%", HistorySpec { season_sd: 0.16, ..base }, &[1, 3, 8]),
        ("One season in ten is a shock", HistorySpec { shock_probability: 0.1, ..base }, &[5]),
        ("Blocks have lasting biases of 12%", HistorySpec { lasting_block_sd: 0.12, ..base }, &[5]),
        ("Only the farm's totals are recorded", HistorySpec { has_block_rows: false, ..base }, &[5]),
        ("One block", HistorySpec { block_count: 1, ..base }, &[5]),
    ];
    let header = &[
        "Farm",
        "Seasons",
        "Coverage",
        "Without history",
        "Block coverage",
        "Width",
        "RMS error",
        "Without history",
    ];
    let mut table = Table::new("Corrections from history", header);
    for (name, spec, season_counts) in farms {
        for &season_count in season_counts {
            let trials = (0..scale_trial_count(400, effort))
                .into_par_iter()
                .map(|seed| run_trial(&spec, season_count, seed));
            let trials = trials.collect::<Result<Vec<_>>>()?;
            let farm: IntervalScore = trials.iter().map(|trial| trial.farm).collect();
            let uncorrected: IntervalScore = trials.iter().map(|trial| trial.uncorrected).collect();
            let blocks: IntervalScore = trials.iter().flat_map(|trial| trial.blocks.clone()).collect();
            let figures = [
                farm.coverage(),
                uncorrected.coverage(),
                blocks.coverage(),
                farm.median_width(),
                farm.squared_error().sqrt(),
                uncorrected.squared_error().sqrt(),
            ];
            table.push_row(
                [name.to_owned(), season_count.to_string()].into_iter().chain(figures.map(format_percent)),
            );
        }
    }
    Ok(table)
}

//! Simulated harvests, tree by tree and in closed form.

use anyhow::{Context, Result};
use serde_json::Value;
use windrow_dist::{Law, Level, Summary};
use windrow_sim::{Harvests, Simulation, Streams, TreeLaws};

use super::{Comparison, Peers, WindrowTimings};
use crate::measure::{Estimate, RunResult};
use crate::workbench::{Workbench, get_number};

const TREE_COUNT: u64 = 18_000;
const DRAW_COUNT: usize = 10_000;
/// The mean and standard deviation of a tree's count, and of its fruit weight in grams.
const MOMENTS: [(f64, f64); 2] = [(80.0, 8.0), (150.0, 15.0)];

pub fn list_rows() -> Vec<Comparison> {
    let row = |name, target, family, per_tree, names| {
        let peers = Peers {
            script: "harvest.py",
            arguments: format!("--family {family} --trees {TREE_COUNT} --draws {DRAW_COUNT}"),
            names,
        };
        Comparison::new(name, target, peers, move |bench| time_harvest(bench, family, per_tree))
    };
    vec![
        row(
            "per-tree harvest, 10,000 × 18,000, normal",
            3.0,
            "normal",
            true,
            [&["numba"], &["numpy", "jax"]],
        ),
        row(
            "per-tree harvest, 10,000 × 18,000, lognormal",
            3.0,
            "lognormal",
            true,
            [&["numba"], &["numpy", "jax"]],
        ),
        row("exact normal harvest, 10,000 draws", 2.0, "normal", false, [&["numpy-exact"], &[]]),
    ]
}

fn build_law(family: &str, (mean, sd): (f64, f64)) -> Result<Law> {
    let log_variance = (sd / mean).powi(2).ln_1p();
    Ok(if family == "normal" {
        Law::normal(mean, sd)
    } else {
        Law::lognormal(mean.ln() - log_variance / 2.0, log_variance.sqrt())
    }?)
}

fn time_harvest(bench: &Workbench, family: &str, per_tree: bool) -> Result<WindrowTimings> {
    let (count, weight) = (build_law(family, MOMENTS[0])?, build_law(family, MOMENTS[1])?);
    let simulation = Simulation::new(TREE_COUNT, DRAW_COUNT)?;
    let (simulation, option) =
        if per_tree { (simulation.per_tree(), "--per-tree") } else { (simulation, "") };
    let laws = TreeLaws { count, weight: Some(weight) };
    let library = bench.effort.measure(|seed| Ok(simulation.known(Streams::new(seed), &laws)?), describe)?;
    let arguments = format!(
        "simulate --trees {TREE_COUNT} --draws {DRAW_COUNT} --count {count} --weight {weight} {option}"
    );
    Ok(WindrowTimings { library, command: Some(bench.time_command(&arguments, describe_json)?) })
}

/// The mean and standard deviation of an approximately normal total, with their standard errors.
fn with_standard_errors(mean: f64, sd: f64) -> [Estimate; 2] {
    let error = sd / (DRAW_COUNT as f64).sqrt();
    [Estimate(mean, error), Estimate(sd, error / 2.0_f64.sqrt())]
}

fn describe(harvests: Harvests) -> Result<RunResult> {
    let total = |draws: &[f64]| -> Result<_> {
        let summary = Summary::from_draws(draws, Level::default())?;
        summary.mean.zip(summary.sd).map(|(mean, sd)| with_standard_errors(mean, sd)).context("no moments")
    };
    let weight_kg: Vec<f64> =
        harvests.weight.context("no weights")?.iter().map(|grams| grams / 1000.0).collect();
    Ok(RunResult::from_estimates([total(&harvests.fruit)?, total(&weight_kg)?].concat()))
}

fn describe_json(result: &Value) -> Result<RunResult> {
    let total = |key: &str| -> Result<_> {
        Ok(with_standard_errors(get_number(&result[key], "mean")?, get_number(&result[key], "sd")?))
    };
    Ok(RunResult::from_estimates([total("fruit")?, total("weight_kg")?].concat()))
}

//! Discrete distributions and kernel densities. No command does this work alone.

use anyhow::Result;
use windrow_dist::{Cdf, Kde, Level, Pmf, Summary, linspace};
use windrow_sim::Streams;

use super::{Comparison, PeerTiers, Peers, WindrowTimings};
use crate::inputs::sample;
use crate::measure::{Estimate, Measurement, RunResult};
use crate::table::format_grouped;
use crate::workbench::{PEER_INPUT, Workbench};

const PMF_POINTS: usize = 1000;

pub fn list_rows() -> Vec<Comparison> {
    let mut rows = Vec::new();
    for form in ["Pmf", "Cdf"] {
        for size in [1000, 10_000_000] {
            rows.extend([false, true].map(|is_integral| compare_counting(form, size, is_integral)));
        }
    }
    rows.extend([
        create_row(
            "a million draws from a Pmf",
            2.0,
            "draws",
            [&["scipy"], &["numpy", "empiricaldist"]],
            time_draws,
        ),
        create_row(
            "sum of two 1,000-point Pmfs",
            2.0,
            "add",
            [&["scipy"], &["numpy", "empiricaldist"]],
            time_add,
        ),
        create_row("KDE of 100,000 values", 2.0, "kde", [&["kdepy"], &["scipy"]], time_kde),
    ]);
    rows
}

fn create_row(
    name: &str,
    target: f64,
    workload: &str,
    names: PeerTiers,
    run: impl Fn(&Workbench) -> Result<Measurement> + 'static,
) -> Comparison {
    let peers = Peers { script: "dist.py", arguments: format!("{workload} {PEER_INPUT}"), names };
    Comparison::new(name, target, peers, move |bench| {
        Ok(WindrowTimings { library: run(bench)?, command: None })
    })
}

/// The length, the sum, and a sum that depends on the order.
fn compute_checksum(numbers: &[f64], relative: f64) -> Result<RunResult> {
    let weighted = numbers.iter().enumerate().map(|(index, number)| index as f64 * number).sum();
    Ok(RunResult::from_estimates([
        Estimate(numbers.len() as f64, 0.0),
        Estimate::within(numbers.iter().sum(), relative),
        Estimate::within(weighted, relative),
    ]))
}

fn compare_counting(form: &'static str, size: usize, is_integral: bool) -> Comparison {
    let name = format!(
        "{form} from {} {}",
        format_grouped(size),
        if is_integral { "whole numbers" } else { "values" }
    );
    let workload = form.to_lowercase() + if is_integral { " --integers" } else { "" };
    create_row(&name, 1.0, &workload, [&["numpy"], &["empiricaldist"]], move |bench| {
        let mut values = sample("normal(80,8)", size)?;
        if is_integral {
            values.iter_mut().for_each(|value| *value = value.round());
        }
        bench.write_peer_input(&values)?;
        if form == "Pmf" {
            bench
                .effort
                .measure(|_| Ok(Pmf::from_samples(&values)?), |pmf| compute_checksum(pmf.masses(), 1e-8))
        } else {
            bench.effort.measure(
                |_| Ok(Cdf::from_samples(&values)?),
                |cdf| compute_checksum(cdf.probabilities(), 1e-8),
            )
        }
    })
}

/// Random masses on the whole numbers from 0.
fn build_random_pmf(bench: &Workbench) -> Result<Pmf> {
    let pmf = Pmf::from_weights(
        linspace(0.0, (PMF_POINTS - 1) as f64, PMF_POINTS),
        sample("exponential(1)", PMF_POINTS)?,
    )?;
    bench.write_peer_input(pmf.masses())?;
    Ok(pmf)
}

fn time_draws(bench: &Workbench) -> Result<Measurement> {
    let pmf = build_random_pmf(bench)?;
    bench.effort.measure(
        |seed| Ok(pmf.sample_many(1_000_000, &mut Streams::new(seed).stream(0))),
        |draws| {
            let summary = Summary::from_draws(&draws, Level::default())?;
            Ok(RunResult::from_estimates(summary.mean.map(|mean| Estimate(mean, summary.mc_error.mean))))
        },
    )
}

fn time_add(bench: &Workbench) -> Result<Measurement> {
    let pmf = build_random_pmf(bench)?;
    bench.effort.measure(|_| Ok(pmf.add_dist(&pmf)?), |sum| compute_checksum(sum.masses(), 1e-12))
}

fn time_kde(bench: &Workbench) -> Result<Measurement> {
    let values = sample("normal(80,8)", 100_000)?;
    bench.write_peer_input(&values)?;
    bench.effort.measure(
        |_| Ok(Kde::new(&values)?.evaluate_between(30.0, 130.0, 1024)?),
        |(_, densities)| {
            Ok(RunResult::from_estimates(
                [300, 512, 700].map(|index| Estimate::within(densities[index], 1e-3)),
            ))
        },
    )
}

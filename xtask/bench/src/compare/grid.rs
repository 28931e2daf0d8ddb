//! The posterior of a normal mean and standard deviation on a fixed grid.

use anyhow::Result;
use windrow_dist::Law;
use windrow_grid::{Axis, Joint, NormalSample};
use windrow_sheet::OutputTable;

use super::{Comparison, PeerTiers, Peers, WindrowTimings};
use crate::inputs::sample;
use crate::measure::{Estimate, RunResult};
use crate::table::format_grouped;
use crate::workbench::{PEER_INPUT, Workbench, get_number};

pub fn list_rows() -> Vec<Comparison> {
    let row = |(point_count, values): (usize, usize)| {
        let name =
            format!("normal grid, {}², {} values", format_grouped(point_count), format_grouped(values));
        let arguments = format!("{PEER_INPUT} --points {point_count}");
        // The direct peer is too slow to time on a million cells by a thousand values.
        let names: PeerTiers = if point_count * values < 1_000_000 {
            [&["sufficient"], &["log-sum"]]
        } else {
            [&["sufficient"], &[]]
        };
        Comparison::new(name, 2.0, Peers { script: "grid.py", arguments, names }, move |bench| {
            time_grid(bench, point_count, values)
        })
    };
    [(101, 10), (101, 1000), (1001, 10), (1001, 1000)].map(row).into()
}

/// From the observations to both marginal means, priors included.
fn compute_posterior_means(values: &[f64], point_count: usize) -> Result<[f64; 2]> {
    let mean = Axis::linear("mean", 20.0..=120.0, point_count)?.with_prior(&Law::normal(70.0, 15.0)?)?;
    let sd = Axis::linear("sd", 1.0..=21.0, point_count)?.with_prior(&Law::normal(10.0, 3.0)?)?;
    let posterior = Joint::new([mean, sd])?.update_normal("mean", "sd", &NormalSample::new(values)?)?;
    Ok([posterior.marginal("mean")?.mean(), posterior.marginal("sd")?.mean()])
}

fn time_grid(bench: &Workbench, point_count: usize, values: usize) -> Result<WindrowTimings> {
    let values: Vec<f64> = sample("normal(80,8)", values)?.into_iter().map(f64::round).collect();
    bench.write_peer_input(&values)?;
    bench.save("sheet.csv", &OutputTable::new().numbers("count", &values))?;
    let describe =
        |means: [f64; 2]| Ok(RunResult::from_estimates(means.map(|mean| Estimate::within(mean, 1e-10))));
    let library = bench.effort.measure(|_| compute_posterior_means(&values, point_count), describe)?;
    let arguments = format!(
        "grid sheet.csv --trees 1800 --points {point_count} --prior count.mean=normal(70,15) \
         --bounds count.mean=20..120 --prior count.sd=normal(10,3) --bounds count.sd=1..21"
    );
    let command = bench.time_command(&arguments, |result| {
        let mean = |name: &str| get_number(&result["parameters"][name], "mean");
        describe([mean("count.mean")?, mean("count.sd")?])
    })?;
    Ok(WindrowTimings { library, command: Some(command) })
}

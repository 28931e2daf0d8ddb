//! The default search for groups, beside scikit-learn's search by BIC.

use std::path::Path;

use anyhow::{Result, ensure};
use windrow_mcmc::mixture::{self, Observations, Settings};
use windrow_sheet::{ReadOptions, Source, read_tally};

use super::{Comparison, Peers, WindrowTimings};
use crate::inputs::{self, NORMALS, sample_two_groups};
use crate::measure::RunResult;
use crate::workbench::{PEER_INPUT, Workbench};

const LARGE_ROW_COUNT: usize = 200_000;
/// The target for each column; that for their geometric mean is 2.
const MIN_RATIO: f64 = 0.5;

/// A row for each simulated column, and for each CSV file in `column_directory`.
pub fn list_rows(column_directory: Option<&Path>) -> Result<Vec<Comparison>> {
    let mut rows = vec![
        create_row("death notices", || Ok(inputs::list_death_notices())),
        create_row("two normals, 200,000 rows", || sample_two_groups(NORMALS, LARGE_ROW_COUNT)),
        create_row("two skewed groups, 200,000 rows", || {
            sample_two_groups(["half-normal(2)", "inverse-gamma(20,300)"], LARGE_ROW_COUNT)
        }),
        create_row("heaped, 200,000 rows", || {
            let values = inputs::sample("gamma(30,0.4)", LARGE_ROW_COUNT)?.into_iter();
            Ok(values
                .zip([1.0, 5.0, 1.0, 10.0].into_iter().cycle())
                .map(|(value, step)| step * (value / step).round())
                .collect())
        }),
    ];
    for (name, path) in inputs::list_csv_files(column_directory)? {
        rows.push(create_row(&name, move || {
            let tally = read_tally(&Source::open(&path)?, &ReadOptions::default())?;
            Ok(tally
                .values
                .into_iter()
                .zip(tally.frequencies)
                .flat_map(|(value, frequency)| vec![value; frequency as usize])
                .collect())
        }));
    }
    Ok(rows)
}

fn create_row(name: &str, load: impl Fn() -> Result<Vec<f64>> + 'static) -> Comparison {
    let peers =
        Peers { script: "groups.py", arguments: PEER_INPUT.to_owned(), names: [&["scikit-learn"], &[]] };
    Comparison::new(format!("finding groups: {name}"), MIN_RATIO, peers, move |bench| {
        time_search(bench, load()?)
    })
}

/// The two sides answer different questions, so no results are compared. The chains must converge.
fn time_search(bench: &Workbench, values: Vec<f64>) -> Result<WindrowTimings> {
    let check_convergence = |is_converged: bool| {
        ensure!(is_converged, "the chains did not converge");
        Ok(RunResult::default())
    };
    let library = bench.effort.measure(
        |seed| {
            Ok(mixture::fit(&Observations::from_values(&values)?, &Settings { seed, ..Settings::default() })?)
        },
        |fit| check_convergence(fit.converged),
    )?;
    bench.write_peer_input(&values)?;
    bench.save("data.csv", &inputs::build_value_table(values))?;
    let command =
        bench.time_command("mixture data.csv", |result| check_convergence(result["converged"] == true))?;
    Ok(WindrowTimings { library, command: Some(command) })
}

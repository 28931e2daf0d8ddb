//! The default search for groups in several columns, beside mclust and scikit-learn: time and agreement with labels.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use windrow_mcmc::mixture::compute_adjusted_rand_index;
use windrow_sheet::{ColumnSelection, OutputTable, ReadOptions, Role, Source, read_measurements};

use crate::inputs;
use crate::measure::{Measurement, RunResult};
use crate::table::{format_grouped, format_ratio};
use crate::workbench::Workbench;

pub const HEADER: &[&str] =
    &["Work", "Command", "Index", "`Mclust()`", "Index", "Ratio", "`scikit-learn`", "Index", "Ratio"];
/// The numbers of rows, columns and groups of the simulated tables.
const SHAPES: [(usize, usize, usize); 3] = [(300, 5, 3), (100_000, 10, 5), (1_000_000, 50, 5)];
/// Above these numbers of rows, a peer takes minutes for one run and is left out.
const MAX_MCLUST_ROWS: usize = 10_000;
const MAX_SCIKIT_LEARN_ROWS: usize = 100_000;
/// The distance of a simulated group from the origin, in sds.
const GROUP_OFFSET: f64 = 4.0;

pub struct Workload {
    pub name: String,
    source: TableSource,
}

enum TableSource {
    Simulated((usize, usize, usize)),
    File(PathBuf),
}

/// The peers to time.
pub struct Peers<'a> {
    pub rscript: Option<&'a Path>,
    pub has_python: bool,
}

/// The simulated tables, and each CSV file in `directory`, whose `label` column has the true groups.
pub fn list_rows(directory: Option<&Path>) -> Result<Vec<Workload>> {
    let create = |name: String, source| Workload { name: format!("several columns: {name}"), source };
    let simulated = SHAPES.map(|shape| {
        create(format!("{} rows of {}", format_grouped(shape.0), shape.1), TableSource::Simulated(shape))
    });
    let files = inputs::list_csv_files(directory)?
        .into_iter()
        .map(|(name, path)| create(name, TableSource::File(path)));
    Ok(files.chain(simulated).collect())
}

/// The columns, and each row's true group.
type LabelledColumns = (Vec<Vec<f64>>, Vec<Option<usize>>);

impl Workload {
    fn load_table(&self) -> Result<LabelledColumns> {
        let (values, labels) = match &self.source {
            TableSource::File(path) => {
                let options = ReadOptions {
                    columns: vec![(Role::Label, "label".to_owned())],
                    ..ReadOptions::default()
                };
                let rows = read_measurements(
                    &Source::open(path)?,
                    &ColumnSelection::AllExcept(Vec::new()),
                    &options,
                )?
                .1;
                (rows.values, rows.labels)
            }
            &TableSource::Simulated((row_count, column_count, group_count)) => {
                let mut values = inputs::sample("normal(0,1)", row_count * column_count)?;
                for (row, group) in values.chunks_mut(column_count).zip((0..group_count).cycle()) {
                    row[group] += GROUP_OFFSET;
                    // An autoregression correlates the columns.
                    (1..column_count).for_each(|column| row[column] += 0.5 * row[column - 1]);
                    row.iter_mut().for_each(|value| *value = (1e4 * *value).round() / 1e4);
                }
                (values, (0..group_count).cycle().take(row_count).map(Some).collect())
            }
        };
        let column_count = values.len() / labels.len();
        Ok((
            (0..column_count)
                .map(|column| values[column..].iter().step_by(column_count).copied().collect())
                .collect(),
            labels,
        ))
    }

    /// Times Windrow and mclust as whole processes, and scikit-learn's search without its start-up or input.
    pub fn measure_cells(&self, bench: &Workbench, peers: &Peers) -> Result<Vec<String>> {
        let (columns, labels) = self.load_table()?;
        let names = inputs::list_parameter_names(columns.len());
        bench.save(
            "data.csv",
            &names
                .iter()
                .zip(&columns)
                .fold(OutputTable::new(), |table, (name, column)| table.numbers(name, column)),
        )?;
        let format_index = |groups: Vec<&str>| {
            ensure!(groups.len() == labels.len(), "{} groups for {} rows", groups.len(), labels.len());
            Ok(format!("{:.3}", compute_adjusted_rand_index(groups.into_iter().zip(&labels))))
        };

        let command = bench.time_command("mixture data.csv --all-columns", |_| Ok(RunResult::default()))?;
        let memberships =
            String::from_utf8(bench.run_windrow("mixture data.csv --all-columns --memberships -")?)?;
        let groups =
            memberships.lines().skip(1).filter_map(|line| line.split(',').nth(columns.len())).collect();
        let mut cells = vec![command.to_string(), format_index(groups)?];
        let format_peer = |peer: Option<(Measurement, String)>| -> Result<[String; 3]> {
            let Some((peer, groups)) = peer else { return Ok(["–"; 3].map(str::to_owned)) };
            Ok([
                peer.to_string(),
                format_index(groups.split_whitespace().collect())?,
                format_ratio(peer.seconds / command.seconds),
            ])
        };

        let time_mclust = |rscript| -> Result<_> {
            let run = |_| bench.run_r_peer(rscript, "multivariate.R", "data.csv");
            Ok((bench.effort.measure(run, |_| Ok(RunResult::default()))?, String::from_utf8(run(0)?)?))
        };
        cells.extend(format_peer(
            peers.rscript.filter(|_| labels.len() <= MAX_MCLUST_ROWS).map(time_mclust).transpose()?,
        )?);
        let time_scikit_learn = || -> Result<_> {
            let peer = bench.time_peer("multivariate.py", "data.csv --peer scikit-learn")?;
            let groups = peer.answer.estimates.iter().map(|estimate| format!("{} ", estimate.0)).collect();
            Ok((peer, groups))
        };
        cells.extend(format_peer(
            (peers.has_python && labels.len() <= MAX_SCIKIT_LEARN_ROWS)
                .then(time_scikit_learn)
                .transpose()?,
        )?);
        Ok(cells)
    }
}

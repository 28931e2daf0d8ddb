//! Times Windrow's crates and command beside their fastest peers, and prints Markdown tables.
//!
//! `docs/performance.md` describes the method.

mod compare;
mod designs;
mod formats;
mod growth;
mod inputs;
mod measure;
mod multivariate;
mod python;
mod seasons;
mod table;
mod workbench;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use measure::Effort;
use table::Table;
use workbench::Workbench;

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench", about)]
struct Options {
    /// Run only the rows whose name contains one of these texts
    filter: Vec<String>,
    /// The Python that has xtask/bench/peers/requirements.txt installed
    #[arg(long, value_name = "PATH", default_value = "python3")]
    python: PathBuf,
    /// A directory of CSV files, each one column in which to time the search for groups
    #[arg(long, value_name = "DIRECTORY")]
    columns: Option<PathBuf>,
    /// A directory of CSV files, each several columns and a `label`, in which to time and score the search for groups
    #[arg(long, value_name = "DIRECTORY")]
    labelled: Option<PathBuf>,
    /// The Rscript that has mclust installed [default: leave mclust out]
    #[arg(long, value_name = "PATH", conflicts_with = "no_peers")]
    rscript: Option<PathBuf>,
    /// Time Windrow alone
    #[arg(long, conflicts_with = "all_peers")]
    no_peers: bool,
    /// Time every peer of each row, also those known to be slower
    #[arg(long)]
    all_peers: bool,
    /// Time each row once, to see that it works and that the answers agree
    #[arg(long)]
    quick: bool,
    /// Print the rows' names and stop
    #[arg(long)]
    list: bool,
}

impl Options {
    fn is_selected(&self, name: &str) -> bool {
        self.filter.is_empty()
            || self.filter.iter().any(|text| name.to_lowercase().contains(&text.to_lowercase()))
    }

    /// Each row has two tiers of peers, the fastest and the slower ones; this many are timed.
    fn count_peer_tiers(&self) -> usize {
        if self.all_peers { 2 } else { usize::from(!self.no_peers) }
    }
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let comparisons: Vec<_> = compare::list_rows(options.columns.as_deref())?
        .into_iter()
        .filter(|row| options.is_selected(&row.name))
        .collect();
    let features: Vec<_> =
        growth::list_rows().into_iter().filter(|row| options.is_selected(&row.name)).collect();
    let mut searches = multivariate::list_rows(options.labelled.as_deref())?;
    searches.retain(|row| options.is_selected(&row.name));
    let mut names: Vec<&str> =
        comparisons.iter().map(|row| &*row.name).chain(features.iter().map(|row| &*row.name)).collect();
    names.extend(searches.iter().map(|row| &*row.name));
    let mut python_rows = python::list_rows();
    python_rows.retain(|row| !options.no_peers && options.is_selected(&row.name));
    names.extend(python_rows.iter().map(|row| &*row.name));
    ensure!(!names.is_empty(), "no row matches {:?}; --list shows them all", options.filter);
    if options.list {
        println!("{}", names.join("\n"));
        return Ok(ExitCode::SUCCESS);
    }

    let bench = Workbench::new(&options.python, if options.quick { Effort::QUICK } else { Effort::FULL })?;
    if !options.no_peers && !comparisons.is_empty() {
        bench.check_python()?;
    }
    let mut ratios = Table::new(compare::HEADER);
    for row in &comparisons {
        ratios.add(&row.name, || row.measure_cells(&bench, options.count_peer_tiers()));
    }
    let mut growth = Table::new(growth::HEADER);
    for row in &features {
        growth.add(&row.name, || row.measure_cells(&bench));
    }
    let peers = multivariate::Peers { rscript: options.rscript.as_deref(), has_python: !options.no_peers };
    let mut groups = Table::new(multivariate::HEADER);
    for row in &searches {
        groups.add(&row.name, || row.measure_cells(&bench, &peers));
    }
    let mut calls = Table::new(python::HEADER);
    for row in &python_rows {
        calls.add(&row.name, || row.measure_cells(&bench));
    }
    print!("{ratios}{groups}{growth}{calls}");
    Ok(if [ratios, groups, growth, calls].iter().any(Table::has_failures) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

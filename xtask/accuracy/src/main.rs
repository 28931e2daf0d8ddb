//! Prints the tables of docs/accuracy.md.

mod census_files;
mod counting_methods;
mod history;
mod mixtures;
mod multivariate;
mod real_fields;
mod simulated_farms;
mod sizes;
mod table;
mod varieties;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

#[derive(Parser)]
#[command(bin_name = "cargo xtask accuracy", about)]
struct Options {
    /// A directory of censuses, in the layout that docs/accuracy.md gives; may be repeated
    #[arg(value_name = "CENSUS_DIRECTORY")]
    census_directories: Vec<PathBuf>,
    /// A directory of crops whose every fruit was measured, for the table real-sizes
    #[arg(long, value_name = "DIRECTORY")]
    size_censuses: Option<PathBuf>,
    /// A census of limbs, with the columns tree and count; may be repeated
    #[arg(long, value_name = "FILE")]
    limbs: Vec<PathBuf>,
    /// Print only these tables [default: all]
    #[arg(long, value_name = "TABLE", value_delimiter = ',')]
    only: Vec<TableName>,
    /// Run this percentage of the documented number of trials
    #[arg(long, value_name = "PERCENT", default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..=10_000))]
    effort: u64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum TableName {
    RandomSamples,
    PlannedSamples,
    FirstPlans,
    RecordedDesigns,
    Shapes,
    Farms,
    Varieties,
    Weights,
    Rosters,
    Advice,
    Parts,
    QuickCounts,
    CountingAdvice,
    Sizes,
    RealSizes,
    History,
    Mixtures,
    Multivariate,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let groups = census_files::read_groups(&options.census_directories)?;
    let names = if options.only.is_empty() { TableName::value_variants() } else { &options.only };
    let effort = options.effort;
    for name in names {
        let table = match name {
            TableName::RandomSamples => real_fields::measure_random_samples(&groups, effort)?,
            TableName::PlannedSamples => real_fields::measure_planned_samples(&groups, effort)?,
            TableName::FirstPlans => real_fields::measure_first_plans(&groups, effort)?,
            TableName::RecordedDesigns => {
                real_fields::measure_recorded_designs(&groups, &options.limbs, effort)?
            }
            TableName::Shapes => simulated_farms::measure_shapes(effort)?,
            TableName::Farms => simulated_farms::measure_farms(effort)?,
            TableName::Varieties => varieties::measure_varieties(effort)?,
            TableName::Weights => simulated_farms::measure_weights(effort)?,
            TableName::Rosters => simulated_farms::measure_rosters(effort)?,
            TableName::Parts => counting_methods::measure_parts(effort)?,
            TableName::QuickCounts => counting_methods::measure_quick_counts(effort)?,
            TableName::CountingAdvice => counting_methods::measure_counting_advice(effort)?,
            TableName::Sizes => sizes::measure_simulated_sizes(effort)?,
            TableName::RealSizes => sizes::measure_real_sizes(options.size_censuses.as_deref(), effort)?,
            TableName::History => history::measure_history(effort)?,
            TableName::Multivariate => multivariate::measure_groups(effort)?,
            TableName::Mixtures => mixtures::measure_groups(effort)?,
            TableName::Advice => simulated_farms::measure_advice(effort)?,
        };
        if table.is_empty() {
            eprintln!("Skipped \"{}\", which needs a CENSUS_DIRECTORY; see docs/accuracy.md.\n", table.title);
        } else {
            println!("{table}");
        }
    }
    Ok(())
}

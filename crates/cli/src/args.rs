//! The command line: the requests of `windrow-api`, with the options and commands that only it has.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand, value_parser};
use clap_complete::Shell;
use windrow_api::Request;
use windrow_api::dist::Level;
use windrow_api::report::Extras;
use windrow_api::study::Study;

use crate::example::Example;
use crate::help;

const MAX_THREADS: i64 = 1024;

pub enum Invocation {
    Analysis(Request, AnalysisOptions),
    Task(Task),
}

#[derive(Subcommand)]
pub enum Task {
    /// Run study files and write their reports
    Run(RunOptions),
    /// Compare a study's results with a baseline
    Check(CheckOptions),
    /// Print a built-in data set to try the commands on
    Example {
        #[arg(value_enum, default_value_t)]
        name: Example,
    },
    /// Print a completion script for a shell
    Completions { shell: Shell },
}

// The structs below have plain comments because clap would take a doc comment for the command's own.

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct AnalysisOptions {
    /// Probability of every range, such as 0.95 or 95%
    #[arg(long, value_name = "P", default_value_t)]
    pub level: Level,
    /// Print the whole result, unrounded, as JSON
    #[arg(long)]
    pub json: bool,
    /// Also write a report, and the study that repeats it, in this directory
    #[arg(long, value_name = "DIR")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub formats: FormatOptions,
    #[command(flatten)]
    pub general: GeneralOptions,
}

#[derive(Args)]
pub struct RunOptions {
    /// Study files; several get a directory each and an index page
    #[arg(value_name = "STUDY", required = true)]
    pub studies: Vec<PathBuf>,
    /// Directory for the report; only files that Windrow wrote there are replaced
    #[arg(long, visible_alias = "report", value_name = "DIR")]
    pub out: PathBuf,
    /// Print results.json instead of a summary
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub formats: FormatOptions,
    #[command(flatten)]
    pub general: GeneralOptions,
}

#[derive(Args)]
pub struct CheckOptions {
    /// The study file
    pub study: PathBuf,
    /// The results to compare with
    #[arg(long, value_name = "FILE")]
    pub baseline: PathBuf,
    /// Write the baseline from this run instead of comparing
    #[arg(long, conflicts_with_all = ["junit", "markdown"])]
    pub update: bool,
    /// Also write the comparison as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Also write a summary as Markdown
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// Print the whole comparison as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub general: GeneralOptions,
}

// What a report holds besides SVG and CSV.
#[derive(Args)]
pub struct FormatOptions {
    /// Add each chart to the report as PNG
    #[arg(long)]
    png: bool,
    /// Add each table to the report as Parquet
    #[arg(long)]
    parquet: bool,
}

impl FormatOptions {
    pub fn get_extras(&self) -> Extras {
        Extras { png: self.png, parquet: self.parquet }
    }
}

// The options of everything that computes.
#[derive(Args)]
#[command(next_help_heading = "General")]
pub struct GeneralOptions {
    /// Seed of the random draws; it never changes the data [default: the study's, or 1]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Threads to use; the result is the same on any number [default: all cores]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,
}

impl GeneralOptions {
    /// Sets the number of threads. Without the option, none starts until a job is large enough.
    pub fn start_threads(&self) -> Result<()> {
        let Some(threads) = self.threads else { return Ok(()) };
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        // Far more threads than cores only spin against each other.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(usize::from(threads).min(8 * cores));
        pool.build_global().with_context(|| format!("cannot start {threads} threads; lower --threads"))
    }

    /// The study at `path`, with the seed of `--seed` if that is given.
    pub fn read_study(&self, path: &Path) -> Result<Study> {
        let study = Study::read(path)?;
        Ok(Study { seed: self.seed.unwrap_or(study.seed), ..study })
    }
}

/// The definition of every command and option.
pub fn build_command() -> Command {
    // A negative number then gets its option's own error, not "unexpected argument".
    let add_shared = |command: Command| AnalysisOptions::augment_args(command.allow_negative_numbers(true));
    let add_examples =
        |command: Command| match help::EXAMPLES.iter().find(|(name, _)| *name == command.get_name()) {
            Some((_, examples)) => command.after_help(*examples),
            None => command,
        };
    Task::augment_subcommands(
        Request::augment_subcommands(Command::new("windrow")).mut_subcommands(add_shared),
    )
    .mut_subcommands(add_examples)
    .about(env!("CARGO_PKG_DESCRIPTION"))
    .long_about(None)
    .version(env!("CARGO_PKG_VERSION"))
    .after_help(help::OVERVIEW)
    .max_term_width(100)
    .subcommand_required(true)
    .arg_required_else_help(true)
}

pub fn parse_invocation(matches: &ArgMatches) -> Result<Invocation> {
    let Some((_, arguments)) = matches.subcommand().filter(|(name, _)| Request::has_subcommand(name)) else {
        return Ok(Invocation::Task(Task::from_arg_matches(matches)?));
    };
    let options = AnalysisOptions::from_arg_matches(arguments)?;
    if options.report.is_none() && (options.formats.png || options.formats.parquet) {
        bail!("--png and --parquet add files to a report; also give --report DIR");
    }
    Ok(Invocation::Analysis(Request::from_arg_matches(matches)?, options))
}

pub fn generate_completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut build_command(), "windrow", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn option_definitions_are_consistent() {
        super::build_command().debug_assert();
    }
}

//! Builds and checks Windrow's own reports, and measures its accuracy and speed.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::Parser;

/// The studies in `data/`, in the order of the index page.
const STUDIES: [&str; 5] = ["mango", "counts", "orchard", "farm", "season"];

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Build the report of every study, and an index page, in target/report
    Report,
    /// Compare every study with its committed baseline
    Check {
        /// Write the baselines again, after a change that was meant
        #[arg(long)]
        update: bool,
    },
    /// Write the generated files of docs/ again: the reference and the schemas
    Generate,
    /// Print the tables of docs/accuracy.md; `--help` lists the options
    #[command(disable_help_flag = true)]
    Accuracy {
        #[arg(allow_hyphen_values = true)]
        options: Vec<OsString>,
    },
    /// Time every feature beside its fastest peer; `--help` lists the options
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(allow_hyphen_values = true)]
        options: Vec<OsString>,
    },
}

fn main() -> Result<ExitCode> {
    let succeeded = match Task::parse() {
        Task::Report => report()?,
        Task::Check { update } => check(update)?,
        Task::Generate => {
            let mut command = Command::new(env!("CARGO"));
            command.current_dir(root()).args(["test", "--test", "end-to-end", "generated::"]);
            succeeds(command.env("WINDROW_GENERATE", "1"))?
        }
        Task::Accuracy { options } => {
            // Relative paths among the options are the caller's.
            let working_directory = std::env::current_dir()?;
            succeeds(cargo("run", "windrow-accuracy").current_dir(working_directory).arg("--").args(options))?
        }
        Task::Bench { options } => bench(&options)?,
    };
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn report() -> Result<bool> {
    let studies = STUDIES.map(|name| format!("data/{name}.toml"));
    succeeds(windrow("run").args(studies).arg("--out").arg(root().join("target").join("report")))
}

fn check(update: bool) -> Result<bool> {
    let mut all_passed = true;
    for name in STUDIES {
        let files = [format!("data/{name}.toml"), format!("--baseline=data/baselines/{name}.toml")];
        all_passed &= succeeds(windrow("check").args(files).args(update.then_some("--update")))?;
    }
    Ok(all_passed)
}

fn bench(options: &[OsString]) -> Result<bool> {
    // Built alone, the benchmarks would select other features and compile Polars a second time.
    if !succeeds(cargo("build", "windrow").args(["--package", "windrow-bench"]))? {
        return Ok(false);
    }
    let own_path = std::env::current_exe().context("cannot find the target folder")?;
    succeeds(Command::new(own_path.with_file_name("../release/windrow-bench")).args(options))
}

/// The binary that `WINDROW` names, or else a release build.
fn windrow(subcommand: &str) -> Command {
    let mut command = std::env::var_os("WINDROW").map(Command::new).unwrap_or_else(|| {
        let mut command = cargo("run", "windrow");
        command.arg("--");
        command
    });
    command.current_dir(root()).arg(subcommand);
    command
}

fn cargo(action: &str, package: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(root()).args([action, "--release", "--package", package]);
    command
}

fn succeeds(command: &mut Command) -> Result<bool> {
    let status =
        command.status().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    Ok(status.success())
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

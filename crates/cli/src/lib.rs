//! The `windrow` command: arguments in; text, JSON, reports and an exit status out. To call an analysis from Rust,
//! use `windrow-api`.

mod args;
mod check;
mod example;
mod help;
mod print;
mod progress;
mod publish;

use std::ffi::OsString;

use anyhow::Result;

pub use crate::args::build_command;
use crate::args::{Invocation, Task};

const SUCCESS: u8 = 0;
const REGRESSION: u8 = 1;
const BAD_INPUT: u8 = 2;

/// Runs the command, and returns its exit status. The first argument is the program's name. It installs a panic hook
/// and may size the global thread pool, so a process calls it once.
pub fn run_command_line(arguments: impl IntoIterator<Item: Into<OsString> + Clone>) -> u8 {
    windrow_api::sheet::quiet_parquet_panics();
    let matches = match build_command().try_get_matches_from(arguments) {
        Ok(matches) => matches,
        Err(error) => {
            // There is nowhere left to report a failure to write here.
            let _ = error.print();
            return if error.use_stderr() { BAD_INPUT } else { SUCCESS };
        }
    };
    match args::parse_invocation(&matches).and_then(execute) {
        Ok(status) => status,
        Err(error) if error.downcast_ref().is_some_and(windrow_api::Error::is_closed_pipe) => SUCCESS,
        Err(error) => {
            print::print_error(&error);
            BAD_INPUT
        }
    }
}

fn execute(invocation: Invocation) -> Result<u8> {
    match invocation {
        Invocation::Analysis(request, options) => publish::run_request(&request, &options)?,
        Invocation::Task(Task::Run(options)) => publish::run_studies(&options)?,
        Invocation::Task(Task::Check(options)) => {
            return Ok(if check::run_check(&options)? { SUCCESS } else { REGRESSION });
        }
        Invocation::Task(Task::Example { name }) => print::print_text(name.get_contents())?,
        Invocation::Task(Task::Completions { shell }) => {
            print::print_text(&args::generate_completions(shell))?
        }
    }
    Ok(SUCCESS)
}

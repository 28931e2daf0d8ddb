//! The `windrow` binary.

use std::process::ExitCode;

fn main() -> ExitCode {
    windrow::run_command_line(std::env::args_os()).into()
}

//! The command line: its entry point, and the description from which the package's functions are generated.

use std::ffi::OsString;
use std::io::Write;

use pyo3::prelude::*;
use serde_json::{Value, json};
use windrow_api::OptionStyle;
use windrow_api::request::{CommandSpec, OptionKind, OptionSpec};

use crate::convert::convert_json;

/// Runs the `windrow` command, and returns its exit status. `arguments` starts with the program's name.
#[pyfunction]
pub fn run_command_line(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let status = py.detach(|| windrow::run_command_line(arguments));
    // Python does not flush Rust's buffer at exit, and there is nowhere left to report a failure.
    let _ = std::io::stdout().flush();
    status
}

/// Every analysis with its options, in the order of the command's help.
#[pyfunction]
pub fn list_commands(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    convert_json(py, &windrow_api::request::list_commands().iter().map(describe_command).collect())
}

fn describe_command(spec: &CommandSpec) -> Value {
    let definition = windrow::build_command();
    let arguments =
        definition.find_subcommand(&spec.name).into_iter().flat_map(|command| command.get_arguments());
    let options = arguments.filter_map(|argument| {
        let key = argument.get_long().unwrap_or(argument.get_id().as_str());
        let OptionSpec { description, kind, is_repeatable, default, .. } = spec.find_option(key).ok()?;
        Some(json!({
            "keyword": key.replace('-', "_"),
            "description": OptionStyle::Keyword.apply(description),
            "kind": match kind {
                OptionKind::Flag => "flag",
                OptionKind::Path => "path",
                OptionKind::Text => "text",
            },
            "is_repeatable": is_repeatable,
            "is_positional": argument.is_positional(),
            "default": default,
            "value_name": argument.get_value_names().and_then(<[_]>::first).map(ToString::to_string),
        }))
    });
    json!({ "name": spec.name, "description": spec.description, "options": options.collect::<Value>() })
}

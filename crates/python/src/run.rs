//! Runs an analysis or a study.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::Map;
use windrow_api::study::Study;
use windrow_api::{DEFAULT_SEED, Destination, OptionStyle, Request, RunContext};

use crate::error::{ErrorDetails, describe_error};
use crate::input::{OptionValue, extract_source};
use crate::response::Response;
use crate::worker::run_job;

/// A result keeps a file of up to this size in memory, not open, so that a list of results exhausts no descriptors.
const MAX_BUFFERED_BYTES: u64 = 16 << 20;

/// Runs `command`. `options` has its keywords, and `inputs` the data in memory, by the names that they refer to.
#[pyfunction]
pub fn run_analysis(
    py: Python<'_>,
    command: String,
    options: &Bound<'_, PyDict>,
    inputs: &Bound<'_, PyDict>,
    seed: Option<String>,
    level: Option<String>,
    threads: Option<String>,
) -> PyResult<Response> {
    let to_option = |(keyword, value): (Bound<'_, PyAny>, Bound<'_, PyAny>)| {
        let keyword: String = keyword.extract()?;
        let value: OptionValue = value.extract().map_err(|_: PyErr| {
            ErrorDetails::from_invalid_value(&keyword, "it is not valid Unicode").into_exception(py)
        })?;
        // A keyword that Python reserves ends in an underscore.
        Ok((keyword.trim_suffix('_').replace('_', "-"), value.into()))
    };
    let options = options.iter().map(to_option).collect::<PyResult<Map<_, _>>>()?;
    let sources = inputs.iter().map(|(name, contents)| extract_source(&name.extract::<String>()?, &contents));
    let sources = sources.collect::<PyResult<Vec<_>>>()?;
    let seed = parse_value(py, "seed", seed)?.unwrap_or(DEFAULT_SEED);
    let level = parse_value(py, "level", level)?.unwrap_or_default();
    let response = run_job(py, parse_value(py, "threads", threads)?, move |progress| {
        let request = Request::from_options(&command, &options).map_err(describe_error)?;
        let (destination, progress) = (Destination::Staged, Some(progress));
        let context = RunContext { seed, level, destination, progress, ..RunContext::default() };
        let context = sources.into_iter().fold(context, RunContext::with_input);
        let mut response = windrow_api::run_analysis(&request, &context).map_err(describe_error)?;
        buffer_inputs(&response);
        response.take_outputs().and_then(|outputs| outputs.commit()).map_err(describe_error)?;
        Ok(response)
    })?;
    Ok(Response::from_analysis(response))
}

/// Runs the study file at `path`. A `seed` replaces the file's.
#[pyfunction]
pub fn run_study(
    py: Python<'_>,
    path: PathBuf,
    seed: Option<String>,
    threads: Option<String>,
) -> PyResult<Response> {
    let seed = parse_value(py, "seed", seed)?;
    let study_path = path.clone();
    let result = run_job(py, parse_value(py, "threads", threads)?, move |progress| {
        let run = |study: Study| {
            Study { seed: seed.unwrap_or(study.seed), ..study }.run(Destination::Memory, Some(progress))
        };
        let result = Study::read(&path)
            .and_then(run)
            .map_err(|error| ErrorDetails::from_error(&error, OptionStyle::Key))?;
        result.steps.iter().for_each(|step| buffer_inputs(&step.response));
        Ok(result)
    })?;
    Ok(Response::from_study(result, study_path))
}

fn buffer_inputs(response: &windrow_api::Response) {
    for input in &response.inputs {
        // After a failure the file stays open, and a report can still read it.
        let _ = input.source.buffer_file(MAX_BUFFERED_BYTES);
    }
}

fn parse_value<T: FromStr<Err: Display>>(
    py: Python<'_>,
    keyword: &str,
    text: Option<String>,
) -> PyResult<Option<T>> {
    let parse = |text: String| {
        text.parse().map_err(|cause| ErrorDetails::from_invalid_value(keyword, cause).into_exception(py))
    };
    text.map(parse).transpose()
}

//! The entry point: one request to one response.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use windrow_dist::Level;
use windrow_report::{Attachment, Input, Section, Warning, terminal};
use windrow_sheet::Layout;

use crate::analysis::compute_result;
use crate::context::{NamedInput, Progress, RunContext};
use crate::error::{Error, Result};
use crate::input::session::Session;
use crate::outputs::StagedOutputs;
use crate::request::Request;
use crate::result::metrics::Metrics;
use crate::result::{AnalysisRecord, AnalysisResult};

/// A finished analysis.
pub struct Response {
    /// What was computed.
    pub result: AnalysisResult,
    /// What the user should know before acting on it.
    pub warnings: Vec<Warning>,
    /// The outputs that the request named, under [`Destination::Memory`](crate::Destination::Memory).
    pub files: Vec<Attachment>,
    /// What was asked.
    pub request: Request,
    /// The seed of the random draws.
    pub seed: u64,
    /// The probability of every interval.
    pub level: Level,
    /// The inputs that were read.
    pub inputs: Vec<NamedInput>,
    pub(crate) base_directory: std::path::PathBuf,
    staged_outputs: StagedOutputs,
}

/// What `--json` prints.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ResponseRecord<'a> {
    #[serde(flatten)]
    result: AnalysisRecord<'a>,
    /// Absent if no file was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    ignored_columns: Option<Vec<&'a String>>,
    warnings: &'a [Warning],
}

/// Runs one analysis. It reads the request's inputs and writes no file.
///
/// # Errors
/// If the request or an input is invalid, the model cannot be fitted, or the context's callback cancels the run.
pub fn run_analysis(request: &Request, context: &RunContext) -> Result<Response> {
    request.validate()?;
    let mut session = Session::new(context);
    let result = compute_result(request, &mut session)?;
    session.check_cancelled(Progress::Writing)?;
    check_filters(request, result.as_outcome().get_layouts())?;
    let Session { seed, level, inputs, staged_outputs, files, warnings, .. } = session;
    let (request, base_directory) = (request.clone(), context.base_directory.clone());
    Ok(Response { result, warnings, files, request, seed, level, inputs, base_directory, staged_outputs })
}

/// A filter may be meant for any of an analysis's files, but some file must have its column.
fn check_filters(request: &Request, layouts: &[Layout]) -> Result<()> {
    let options = json!(request);
    let filters = options["where"].as_array().into_iter().flatten().filter_map(Value::as_str);
    for (header, _) in filters.filter_map(|filter| filter.split_once('=')) {
        if !layouts.iter().any(|layout| layout.is_filtered_by(header)) {
            let message =
                format!("--where names the column {header:?}, which no input has; check its spelling");
            return Err(Error::invalid_option("where", message));
        }
    }
    Ok(())
}

/// The warnings as a block of text to follow an answer; empty if there are none.
pub fn format_warnings(warnings: &[Warning]) -> String {
    let lines: String =
        warnings.iter().map(|warning| terminal::wrap_with_prefix("Warning: ", &warning.message)).collect();
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}

impl Response {
    pub(crate) fn to_record(&self) -> ResponseRecord<'_> {
        let layouts = self.result.as_outcome().get_layouts();
        let ignored_columns = layouts.iter().flat_map(|layout| &layout.ignored_columns);
        ResponseRecord {
            result: self.result.to_record(),
            ignored_columns: (!layouts.is_empty()).then(|| ignored_columns.collect()),
            warnings: &self.warnings,
        }
    }

    /// The whole result, unrounded, as `--json` prints it.
    pub fn to_json(&self) -> Value {
        json!(self.to_record())
    }

    /// The answer and its warnings, as the command prints them.
    pub fn format_text(&self) -> String {
        self.result.as_view().format_text() + &format_warnings(&self.warnings)
    }

    /// The analysis's part of a report.
    ///
    /// # Errors
    /// If one of its tables cannot be built.
    pub fn build_section(&self) -> Result<Section> {
        Ok(Section { warnings: self.warnings.clone(), ..self.result.as_view().build_section()? })
    }

    /// Every figure that a baseline guards, with its Monte Carlo error.
    pub fn list_metrics(&self) -> Metrics {
        let mut metrics = Metrics::default();
        self.result.as_outcome().record_metrics(&mut metrics);
        metrics
    }

    /// The name and SHA-256 of each input.
    ///
    /// # Errors
    /// If an input cannot be read again.
    pub fn hash_inputs(&self) -> Result<Vec<Input>> {
        let hash = |NamedInput { source, .. }: &NamedInput| {
            Input::from_reader(source.name(), source.reader()).map_err(Error::from_io("read", source.name()))
        };
        self.inputs.iter().map(hash).collect()
    }

    /// The outputs of a run under [`Destination::Staged`](crate::Destination::Staged), ready to commit.
    ///
    /// # Errors
    /// If one would replace an input, or a file that Windrow did not write or that has changed since.
    pub fn take_outputs(&mut self) -> Result<StagedOutputs> {
        self.staged_outputs.check_replaceable(|| self.hash_inputs())?;
        Ok(std::mem::take(&mut self.staged_outputs))
    }
}

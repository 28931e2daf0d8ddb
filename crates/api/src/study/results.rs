//! The results of a study, as `results.json` and as a report.

use indexmap::IndexMap;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Value, json};
use windrow_report::{Input, Provenance, Report, Section, Warning};

use super::bundle::bundle_study;
use crate::error::Result;
use crate::run::{Response, ResponseRecord};

/// The version of `results.json`.
const FORMAT_VERSION: u32 = 1;
pub(crate) const WINDROW_VERSION: &str = env!("CARGO_PKG_VERSION");

/// A study with the result of each analysis.
pub struct StudyResult {
    /// The report's heading.
    pub title: Option<String>,
    /// A paragraph under the title.
    pub about: Option<String>,
    /// The seed of every analysis.
    pub seed: u64,
    /// The analyses, in the study's order.
    pub steps: Vec<CompletedStep>,
}

/// One analysis of a study, with its result.
pub struct CompletedStep {
    /// Its key in `results.json` and in a baseline.
    pub name: String,
    /// The heading of its section, if not the analysis's own.
    pub title: Option<String>,
    /// Its result.
    pub response: Response,
}

/// The contents of `results.json`.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "Windrow results")]
struct StudyRecord<'a> {
    version: u32,
    windrow: &'static str,
    title: &'a str,
    seed: u64,
    analyses: IndexMap<&'a str, StepRecord<'a>>,
    warnings: Vec<&'a Warning>,
}

#[derive(Serialize, JsonSchema)]
struct StepRecord<'a> {
    #[serde(flatten)]
    response: ResponseRecord<'a>,
    settings: IndexMap<String, String>,
    inputs: Vec<Input>,
}

/// The JSON Schema of `results.json`. Each of its `analyses` is what `--json` prints, with `settings` and `inputs`.
pub fn generate_results_schema() -> Value {
    SchemaSettings::default()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<StudyRecord>()
        .to_value()
}

impl StudyResult {
    /// The warnings of every analysis.
    pub fn list_warnings(&self) -> Vec<Warning> {
        self.steps.iter().flat_map(|step| step.response.warnings.clone()).collect()
    }

    /// The report of the whole study.
    ///
    /// # Errors
    /// If a table cannot be built, or an input cannot be read again for its hash.
    pub fn build_report(&self) -> Result<Report> {
        let steps: Vec<_> = self
            .steps
            .iter()
            .map(|step| (step.name.as_str(), step.title.as_deref(), &step.response))
            .collect();
        let report = build_report(self.title.as_deref(), self.seed, &steps)?;
        Ok(Report { introduction: self.about.iter().cloned().collect(), ..report })
    }
}

impl Response {
    /// The report of this analysis, with a study file that repeats it and the rows and columns that were used.
    ///
    /// # Errors
    /// If a table cannot be built, or an input cannot be read again.
    pub fn build_report(&self) -> Result<Report> {
        let mut report = build_report(None, self.seed, &[(self.request.list_settings().0, None, self)])?;
        report.attachments.extend(bundle_study(self)?);
        Ok(report)
    }

    /// Every setting by name, as a report or a baseline records it.
    pub(crate) fn format_settings(&self) -> IndexMap<String, String> {
        let (command, settings) = self.request.list_settings();
        let general = [("command", command.to_owned()), ("level", self.level.to_string())];
        let own = settings.iter().map(|setting| (setting.option.key.as_str(), setting.format_values()));
        general.into_iter().chain(own).map(|(key, value)| (key.to_owned(), value)).collect()
    }
}

/// Each step is its name, its title if one is stated, and its response.
fn build_report(title: Option<&str>, seed: u64, steps: &[(&str, Option<&str>, &Response)]) -> Result<Report> {
    let mut provenance = Provenance { version: WINDROW_VERSION.to_owned(), seed, ..Provenance::default() };
    let (mut sections, mut analyses) = (Vec::new(), IndexMap::new());
    for &(name, title, response) in steps {
        let section = response.build_section()?;
        sections.push(Section { title: title.map_or(section.title, str::to_owned), ..section });

        let (settings, inputs) = (response.format_settings(), response.hash_inputs()?);
        let prefix = if steps.len() > 1 { format!("{name}: ") } else { String::new() };
        provenance
            .settings
            .extend(settings.iter().map(|(key, value)| (format!("{prefix}{key}"), value.clone())));
        for input in &inputs {
            if !provenance.inputs.contains(input) {
                provenance.inputs.push(input.clone());
            }
        }
        analyses.insert(name, StepRecord { response: response.to_record(), settings, inputs });
    }
    let title =
        title.unwrap_or(if let [only] = sections.as_slice() { &only.title } else { "Study" }).to_owned();
    let responses = || steps.iter().map(|&(.., response)| response);
    let warnings = responses().flat_map(|response| &response.warnings).collect();
    let record = StudyRecord {
        version: FORMAT_VERSION,
        windrow: WINDROW_VERSION,
        title: &title,
        seed,
        analyses,
        warnings,
    };
    let sources = responses()
        .flat_map(|response| response.inputs.iter().map(|input| response.base_directory.join(&input.path)));
    Ok(Report {
        results: json!(record),
        title,
        introduction: Vec::new(),
        sections,
        provenance,
        attachments: responses().flat_map(|response| response.files.clone()).collect(),
        sources: sources.collect(),
    })
}

//! The baseline file: what a study gave, and what it was given.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use toml::Value;
use toml_writer::ToTomlKey;

use crate::context::{Destination, RunContext};
use crate::error::{Error, Result};
use crate::files::read_text;
use crate::result::metrics::{Metric, Metrics};
use crate::run::{Response, run_analysis};
use crate::study::results::{CompletedStep, StudyResult, WINDROW_VERSION};

/// The line by which a file is known to be a baseline.
pub const BASELINE_SIGNATURE: &str = "format = \"windrow-baseline\"";
const FORMAT: &str = "windrow-baseline";
const FORMAT_VERSION: i64 = 2;
/// Runs with further seeds are averaged until the median of each total has this relative error.
const TARGET_RELATIVE_ERROR: f64 = 0.0015;
const MAX_RUNS: f64 = 25.0;
const MAX_BASELINE_BYTES: usize = 256 << 20;

/// What a study gave, and what it was given.
#[derive(Debug, PartialEq, Deserialize)]
pub struct Baseline {
    /// Version 1 lacks figures that later versions guard.
    pub(super) version: i64,
    /// The release that made the figures.
    pub(super) windrow: String,
    /// Text, since TOML's integers stop at half the range of a seed.
    pub(super) seed: String,
    pub(super) analysis: BTreeMap<String, Record>,
}

/// One analysis of the study.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Record {
    pub converged: Option<bool>,
    pub settings: BTreeMap<String, String>,
    /// The SHA-256 of each input, by file name.
    pub inputs: BTreeMap<String, String>,
    pub figures: Metrics,
}

/// The part that every version of the format shares.
#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<i64>,
}

impl Baseline {
    /// The baseline of a finished study. A noisy total is averaged over runs with further seeds.
    ///
    /// # Errors
    /// If such a run fails, or an input cannot be read again.
    pub fn from_results(results: &StudyResult) -> Result<Self> {
        let mut analysis = BTreeMap::new();
        for CompletedStep { name, response, .. } in &results.steps {
            let figures = measure_metrics(response)?;
            let mut inputs: BTreeMap<String, String> = BTreeMap::new();
            for input in response.hash_inputs()? {
                // Files from different directories may share a name.
                let digests = inputs.entry(input.name).or_default();
                *digests = format!("{digests} {}", input.sha256).trim().to_owned();
            }
            let record = Record {
                converged: response.result.as_outcome().has_converged(),
                settings: response.format_settings().into_iter().collect(),
                inputs,
                figures,
            };
            analysis.insert(name.clone(), record);
        }
        Ok(Self {
            version: FORMAT_VERSION,
            windrow: WINDROW_VERSION.to_owned(),
            seed: results.seed.to_string(),
            analysis,
        })
    }

    /// Reads a baseline of this or an earlier format.
    ///
    /// # Errors
    /// If the file is missing, damaged, no baseline, or from a later release.
    pub fn read(path: &Path) -> Result<Self> {
        let make_error = |reason: &str| Error::in_format(path, None, reason);
        if !path.exists() {
            return Err(make_error("there is no baseline here; write it with --update, then commit it"));
        }
        let text = read_text(path, "baseline", MAX_BASELINE_BYTES)?;
        let to_error = |cause: toml::de::Error| {
            make_error(&format!(
                "it is not a whole baseline; restore it, or write it again with --update: {cause}"
            ))
        };
        let header: Header = toml::from_str(&text).map_err(to_error)?;
        match (header.format.as_deref(), header.version) {
            (Some(FORMAT), Some(1..=FORMAT_VERSION)) => toml::from_str(&text).map_err(to_error),
            (Some(FORMAT), Some(newer)) if newer > FORMAT_VERSION => Err(make_error(&format!(
                "it is a version {newer} baseline, newer than this Windrow reads ({FORMAT_VERSION}); upgrade Windrow"
            ))),
            _ => Err(make_error(
                "it is not a Windrow baseline; name a file that `windrow check --update` wrote",
            )),
        }
    }

    /// TOML with one figure on each line, so that a change reads well as a diff.
    pub fn to_toml(&self) -> String {
        let mut lines = vec![
            "# Written by `windrow check --update`. An `error` is a Monte Carlo standard error.".to_owned(),
            BASELINE_SIGNATURE.to_owned(),
            format_entry("version", FORMAT_VERSION),
            format_entry("windrow", self.windrow.as_str()),
            format_entry("seed", self.seed.as_str()),
        ];
        for (name, record) in &self.analysis {
            let table = format!("analysis.{}", name.to_toml_key());
            lines.push(format!("\n[{table}]"));
            lines.extend(record.converged.map(|converged| format_entry("converged", converged)));
            for (part, texts) in [("settings", &record.settings), ("inputs", &record.inputs)] {
                lines.push(format!("\n[{table}.{part}]"));
                lines.extend(texts.iter().map(|(key, text)| format_entry(key, text.as_str())));
            }
            lines.push(format!("\n[{table}.figures]"));
            lines.extend(
                record.figures.0.iter().map(|(key, figure)| format_entry(key, to_toml_value(figure))),
            );
        }
        lines.join("\n") + "\n"
    }
}

/// The figures of an analysis. A skewed total is noisy in one run, and its tolerance would hide a real change.
fn measure_metrics(response: &Response) -> Result<Metrics> {
    let mut runs = vec![response.list_metrics()];
    let medians =
        ["fruit.median", "weight_kg.median"].map(|name| runs[0].0.get(name).and_then(Metric::get_number));
    let relative_error =
        medians.into_iter().flatten().map(|(value, error)| error / value.abs()).fold(0.0, f64::max);
    for run in 1..(relative_error / TARGET_RELATIVE_ERROR).powi(2).min(MAX_RUNS) as u64 {
        // Far apart, so that the runs of neighbouring seeds are independent.
        let seed = response.seed.wrapping_add(run.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let context = RunContext {
            seed,
            level: response.level,
            base_directory: response.base_directory.clone(),
            inputs: response.inputs.clone(),
            destination: Destination::Discard,
            progress: None,
        };
        runs.push(run_analysis(&response.request, &context)?.list_metrics());
    }
    Ok(if runs.len() > 1 { Metrics::average(&runs) } else { runs.remove(0) })
}

fn format_entry(key: &str, value: impl Into<Value>) -> String {
    format!("{} = {}", key.to_toml_key(), value.into())
}

fn to_toml_value(figure: &Metric) -> Value {
    match *figure {
        Metric::Label(ref text) => text.as_str().into(),
        Metric::Exact(value) => value.into(),
        Metric::Simulated { value, error } => Value::Table(
            [("value".into(), value.into()), ("error".into(), error.into())].into_iter().collect(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_trip_keeps_special_characters_and_extreme_numbers() {
        let mut figures = Metrics::default();
        figures.add_label("family", "line\nbreak \"quoted\"");
        figures.add_exact("blocks.Öst 'a'.trees", 1e300);
        figures.add_simulated("rate[1].mean", 0.1 + 0.2, 3e-200);
        let record = Record { converged: Some(true), figures, ..Record::default() };
        let analysis = BTreeMap::from([("a.b] = 東".to_owned(), record)]);
        let baseline = Baseline {
            version: FORMAT_VERSION,
            windrow: "0.1.0".into(),
            seed: u64::MAX.to_string(),
            analysis,
        };
        assert_eq!(toml::from_str::<Baseline>(&baseline.to_toml()).unwrap(), baseline);
    }
}

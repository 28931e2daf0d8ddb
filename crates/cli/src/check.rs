//! `windrow check`: guards a study's results against a committed baseline.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::json;
use windrow_api::regression::{
    BASELINE_SIGNATURE, Baseline, JUNIT_SIGNATURE, MARKDOWN_SIGNATURE, Verdict, format_junit,
    format_markdown, format_text,
};
use windrow_api::report::{number, terminal};
use windrow_api::{Destination, Warning, format_warnings};

use crate::args::CheckOptions;
use crate::print::{print_json, print_text, write_text};
use crate::publish::run_study;

/// The bytes at the top of a file in which to look for a signature.
const MAX_SIGNATURE_OFFSET: u64 = 1024;

/// Returns whether the study passed.
pub fn run_check(options: &CheckOptions) -> Result<bool> {
    options.general.start_threads()?;
    if options.update {
        update_baseline(options)?;
        return Ok(true);
    }
    if options.junit.is_some() && options.junit == options.markdown {
        bail!("--junit and --markdown name one file; give each a file of its own");
    }
    for (path, signature) in [(&options.junit, JUNIT_SIGNATURE), (&options.markdown, MARKDOWN_SIGNATURE)] {
        path.iter()
            .try_for_each(|path| check_replaceable(path, "check summary of that format", signature))?;
    }
    let name = options.study.file_name().unwrap_or_default().to_string_lossy();
    let compared = compare_with_baseline(options);
    // A check that cannot run must not leave an earlier "Passed" to be published.
    let message = compared.as_ref().err().map(|error| format!("{error:#}")).unwrap_or_default();
    let outcome = compared.as_ref().map(|(verdict, _)| verdict).map_err(|_| message.as_str());
    if let Some(path) = &options.junit {
        write_text(path, &format_junit(&name, outcome))?;
    }
    if let Some(path) = &options.markdown {
        write_text(path, &format_markdown(&name, outcome))?;
    }
    let (verdict, warnings) = compared?;
    let printed = if options.json {
        let mut result = json!(verdict);
        result["warnings"] = json!(warnings);
        print_json(&result)
    } else {
        print_text(&format_text(&name, &verdict))
    };
    // A closed pipe must not turn a regression into a success.
    if verdict.passed { printed.map(|()| true) } else { Ok(false) }
}

fn compare_with_baseline(options: &CheckOptions) -> Result<(Verdict, Vec<Warning>)> {
    let study = options.general.read_study(&options.study)?;
    let baseline = Baseline::read(&options.baseline)?;
    let results = run_study(&study, &options.study, Destination::Discard)?;
    Ok((Verdict::new(&baseline, &Baseline::from_results(&results)?), results.list_warnings()))
}

fn update_baseline(options: &CheckOptions) -> Result<()> {
    let study = options.general.read_study(&options.study)?;
    check_replaceable(&options.baseline, "baseline", BASELINE_SIGNATURE)?;
    let results = run_study(&study, &options.study, Destination::Discard)?;
    let baseline = Baseline::from_results(&results)?;
    write_text(&options.baseline, &baseline.to_toml())?;

    let figures = Verdict::new(&baseline, &baseline).comparisons.len();
    if options.json {
        return print_json(&json!({ "figures": figures, "warnings": results.list_warnings() }));
    }
    let figures = number::format_count(figures as u64, "figure", "figures");
    let written = format!("Wrote {figures} to {}. Commit it beside the study.", options.baseline.display());
    print_text(&(terminal::wrap_paragraph(&written) + &format_warnings(&results.list_warnings())))
}

/// Refuses to replace a file that lacks Windrow's `signature` near its top. One that a merge damaged may go.
fn check_replaceable(path: &Path, kind: &str, signature: &str) -> Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_SIGNATURE_OFFSET).read_to_end(&mut start));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    let start = String::from_utf8_lossy(&start);
    if !start.trim().is_empty() && !start.lines().any(|line| line.trim() == signature) {
        bail!("{} exists and is not a Windrow {kind}; name another file, or delete it first", path.display());
    }
    Ok(())
}

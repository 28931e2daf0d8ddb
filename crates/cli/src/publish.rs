//! Runs analyses, and shows their results: on the terminal, as JSON, and as report directories.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use windrow_api::report::{self, Extras, Report, Saved, terminal};
use windrow_api::study::{STUDY_FILE, Study, StudyResult};
use windrow_api::{
    DEFAULT_SEED, Destination, OptionStyle, Request, RunContext, format_warnings, run_analysis,
};

use crate::args::{AnalysisOptions, RunOptions};
use crate::print::{print_json, print_text, print_to_stderr};
use crate::progress::show_progress;

/// Runs one analysis from the command line. Files come first, so that a closed pipe cancels none of them.
pub fn run_request(request: &Request, options: &AnalysisOptions) -> Result<()> {
    options.general.start_threads()?;
    let (seed, level) = (options.general.seed.unwrap_or(DEFAULT_SEED), options.level);
    let mut response = show_progress(|progress| {
        let context =
            RunContext { seed, level, destination: Destination::Staged, progress, ..RunContext::default() };
        run_analysis(request, &context)
    })?;
    let outputs = response.take_outputs()?;
    let mut footer = String::new();
    if let Some(directory) = &options.report {
        let report = response.build_report()?;
        footer = format_report_path(&report.save(directory, options.formats.get_extras())?);
        let names = report.attachments.iter().map(|file| file.name.as_str());
        let copies = names.filter(|name| *name != STUDY_FILE).collect::<Vec<_>>().join(", ");
        if !copies.is_empty() {
            footer += &terminal::wrap_paragraph(&format!(
                "The report holds the rows and columns that were used, and no others, in {copies}."
            ));
        }
    }
    let answer = if options.json {
        print_to_stderr(&footer);
        format!("{:#}\n", response.to_json())
    } else {
        response.format_text() + &footer
    };
    let takes_stdout = outputs.takes_stdout();
    outputs.commit()?;
    if takes_stdout {
        print_to_stderr(&answer);
        return Ok(());
    }
    print_text(&answer)
}

/// Runs the study that was read from `path`. An error names its options as the file's keys.
pub fn run_study(study: &Study, path: &Path, destination: Destination) -> Result<StudyResult> {
    show_progress(|progress| study.run(destination, progress))
        .map_err(|error| anyhow!("{}: {}", path.display(), OptionStyle::Key.apply(&error.to_string())))
}

/// Runs study files. Nothing is written until every one of them has its results.
pub fn run_studies(options: &RunOptions) -> Result<()> {
    options.general.start_threads()?;
    let studies: Vec<Study> =
        options.studies.iter().map(|path| options.general.read_study(path)).collect::<Result<_>>()?;
    let names = list_directory_names(&options.studies)?;
    let run =
        |(study, path): (&Study, &PathBuf)| Ok(run_study(study, path, Destination::Memory)?.build_report()?);
    let mut reports: Vec<Report> = studies.iter().zip(&options.studies).map(run).collect::<Result<_>>()?;
    reports.iter_mut().for_each(|report| report.sources.extend(options.studies.iter().cloned()));

    let (out, extras) = (&options.out, options.formats.get_extras());
    let (summary, json) = if let [report] = reports.as_slice() {
        (format_summary(report) + &format_report_path(&report.save(out, extras)?), report.results.clone())
    } else {
        let results = names.iter().cloned().zip(reports.iter().map(|report| report.results.clone()));
        (save_with_index(&reports, &names, out, extras)?, results.collect())
    };
    if options.json { print_json(&json) } else { print_text(&summary) }
}

fn list_directory_names(studies: &[PathBuf]) -> Result<Vec<String>> {
    let mut names: Vec<String> = Vec::new();
    for path in studies {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if names.iter().any(|earlier| earlier.to_lowercase() == name.to_lowercase()) {
            bail!("two studies are called {name}, and would share a directory; rename {}", path.display());
        }
        names.push(name);
    }
    Ok(names)
}

fn save_with_index(reports: &[Report], names: &[String], out: &Path, extras: Extras) -> Result<String> {
    let named: Vec<_> = names.iter().map(String::as_str).zip(reports).collect();
    let (saved, index) = report::save_with_index(out, &named, extras)?;
    let each = reports
        .iter()
        .zip(&saved)
        .map(|(report, saved)| format_summary(report) + &format_report_path(saved) + "\n");
    Ok(each.collect::<String>()
        + &terminal::wrap_with_prefix("Index of all reports: ", &index.to_string_lossy()))
}

/// The first sentences and the warnings of each analysis.
fn format_summary(report: &Report) -> String {
    let mut text = terminal::wrap_paragraph(&report.title);
    for section in &report.sections {
        text.extend(section.answer.first().map(|answer| terminal::wrap_with_prefix("  - ", answer)));
        text.extend(
            section
                .warnings
                .iter()
                .map(|warning| terminal::wrap_with_prefix("    Warning: ", &warning.message)),
        );
    }
    text
}

fn format_report_path(saved: &Saved) -> String {
    let page = saved.page.to_string_lossy();
    format!("{}\nReport: {}\n", format_warnings(&saved.warnings), terminal::sanitize_text(&page))
}

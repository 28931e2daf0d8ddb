//! A verdict in words: for the terminal, as Markdown and as JUnit XML.

use maud::{Html, html};
use windrow_report::terminal::{self, sanitize_text};
use windrow_report::{Column, escape_markdown, number};

use super::compare::{Comparison, Verdict};
use crate::result::metrics::Metric;

/// The comment that marks a Markdown summary as Windrow's own, which a later check may replace.
pub const MARKDOWN_SIGNATURE: &str = "<!-- Markdown written by windrow check. -->";
/// The same for JUnit XML.
pub const JUNIT_SIGNATURE: &str = "<!-- JUnit XML written by windrow check. -->";

const HEADERS: [&str; 6] = ["Analysis", "Metric", "Baseline", "Now", "Moved", "Allowed"];
/// A changed input moves nearly everything; the rest is in the JSON and the JUnit file.
const MAX_ROWS: usize = 40;

/// The verdict for a terminal.
pub fn format_text(study: &str, verdict: &Verdict) -> String {
    let mut text = terminal::wrap_paragraph(&format_headline(study, verdict));
    let rows = list_rows(verdict);
    if !rows.is_empty() {
        let column = |(index, header): (usize, &&str)| {
            let cells = rows.iter().map(|row| row[index].as_str());
            if index < 2 { Column::text(*header, cells) } else { Column::preformatted(*header, cells) }
        };
        text += &format!(
            "\n{}\n",
            terminal::format_table(&HEADERS.iter().enumerate().map(column).collect::<Vec<_>>())
        );
    }
    text + &list_remarks(verdict).iter().map(|remark| terminal::wrap_paragraph(remark)).collect::<String>()
}

/// The verdict, or the message of the error that prevented one, as Markdown.
pub fn format_markdown(study: &str, outcome: Result<&Verdict, &str>) -> String {
    let body = match outcome {
        Ok(verdict) => format_markdown_verdict(study, verdict),
        Err(error) => {
            let [study, cause] = [study, &describe_error(error)].map(escape_markdown);
            format!("### Failed: {study} could not be checked.\n\n{cause}\n")
        }
    };
    format!("{MARKDOWN_SIGNATURE}\n\n{body}")
}

fn format_markdown_verdict(study: &str, verdict: &Verdict) -> String {
    let mut text = format!("### {}\n\n", escape_markdown(&format_headline(study, verdict)));
    let rows = list_rows(verdict);
    if !rows.is_empty() {
        text += &format!("| {} |\n| --- | --- | ---: | ---: | ---: | ---: |\n", HEADERS.join(" | "));
        text.extend(
            rows.iter()
                .map(|row| format!("| {} |\n", row.each_ref().map(|cell| escape_markdown(cell)).join(" | "))),
        );
        text += "\n";
    }
    text + &list_remarks(verdict)
        .iter()
        .map(|remark| format!("- {}\n", escape_markdown(remark)))
        .collect::<String>()
}

/// The verdict, or the message of the error that prevented one, as JUnit XML.
pub fn format_junit(study: &str, outcome: Result<&Verdict, &str>) -> String {
    let (tests, failures, errors, cases) = match outcome {
        Ok(verdict) => {
            (verdict.comparisons.len(), verdict.list_failures().count(), 0, build_junit_cases(verdict))
        }
        Err(error) => {
            let cause = describe_error(error);
            (
                1,
                0,
                1,
                html! { testcase classname=(sanitize_text(study)) name="run" { error message=(sanitize_text(&cause)) {} } },
            )
        }
    };
    let suites = html! {
        testsuites tests=(tests) failures=(failures) errors=(errors) {
            testsuite name=(sanitize_text(study)) tests=(tests) failures=(failures) errors=(errors) { "\n" (cases) }
        }
    };
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{JUNIT_SIGNATURE}\n{}\n", suites.into_string())
}

fn build_junit_cases(verdict: &Verdict) -> Html {
    html! {
        @for comparison in &verdict.comparisons {
            testcase classname=(sanitize_text(&comparison.analysis)) name=(sanitize_text(&comparison.figure)) {
                @if !comparison.passed {
                    failure type="regression" message=(sanitize_text(&format_failure(comparison))) {}
                }
            }
            "\n"
        }
        system-out { (sanitize_text(&list_remarks(verdict).join(" "))) }
    }
}

/// An error for a file that may be published, so without the directories of any path in it.
fn describe_error(error: &str) -> String {
    let strip_directory = |word: &'_ str| match word.rsplit_once(['/', '\\']) {
        Some((_, name)) if name.contains('.') || word.starts_with(['/', '.']) => name.to_owned(),
        _ => word.to_owned(),
    };
    error.split(' ').map(strip_directory).collect::<Vec<_>>().join(" ")
}

fn format_headline(study: &str, verdict: &Verdict) -> String {
    let all = number::format_count(verdict.comparisons.len() as u64, "figure", "figures");
    match verdict.list_failures().count() {
        0 => format!("Passed: {study} agrees with its baseline on {all}."),
        moved => format!("Failed: {study} differs from its baseline on {moved} of {all}."),
    }
}

fn list_remarks(verdict: &Verdict) -> Vec<String> {
    let changes = &verdict.changes;
    let mut remarks = Vec::new();
    if let more @ 1.. = verdict.list_failures().count().saturating_sub(MAX_ROWS) {
        remarks.push(format!("{more} more differ; --json and --junit list them all."));
    }
    let mut unchanged = Vec::new();
    for (what, changed) in [
        ("Inputs", &changes.inputs[..]),
        ("Settings", &changes.settings),
        ("Version", changes.version.as_slice()),
    ] {
        if changed.is_empty() {
            unchanged.push(what.to_lowercase());
        } else {
            remarks.push(format!("{what} changed: {}.", changed.join("; ")));
        }
    }
    if !unchanged.is_empty() {
        remarks.push(format!("Unchanged: {}.", unchanged.join(", ")));
    }
    if !verdict.passed {
        remarks.push("If the difference is meant, record it with --update.".to_owned());
    }
    remarks
}

/// The failures, with changed labels first: lost convergence or another model explains the rest.
fn list_rows(verdict: &Verdict) -> Vec<[String; 6]> {
    let mut failures: Vec<_> = verdict.list_failures().collect();
    failures.sort_by_key(|comparison| !matches!(comparison.now, Some(Metric::Label(_))));
    failures.into_iter().take(MAX_ROWS).map(format_cells).collect()
}

fn format_cells(comparison: &Comparison) -> [String; 6] {
    let Comparison { analysis, figure, baseline, now, allowed, .. } = comparison;
    let value =
        |figure: &Option<Metric>| figure.as_ref().and_then(Metric::get_number).map(|(value, _)| value);
    let values = value(baseline).zip(value(now));
    let show = |figure: &Option<Metric>| match (figure, values) {
        (None, _) => "absent".to_owned(),
        (Some(Metric::Label(text)), _) => text.clone(),
        (_, Some((was, is))) => {
            number::format_rounded(value(figure).unwrap_or(f64::NAN), (is - was).abs() / 10.0)
        }
        (_, None) => number::format_significant(value(figure).unwrap_or(f64::NAN), 6),
    };
    let moved = values.map(|(was, is)| {
        let sign = if is > was { "+" } else { "" };
        match was.abs() {
            0.0 => format!("{sign}{}", number::format_significant(is, 2)),
            size => format!("{sign}{}%", number::format_significant(100.0 * (is - was) / size, 2)),
        }
    });
    let allowed = allowed.map(|allowed| format!("±{}", number::format_significant(allowed, 2)));
    [
        analysis.clone(),
        figure.clone(),
        show(baseline),
        show(now),
        moved.unwrap_or_default(),
        allowed.unwrap_or_default(),
    ]
}

fn format_failure(comparison: &Comparison) -> String {
    let [_, _, was, is, moved, allowed] = format_cells(comparison);
    let size = if moved.is_empty() { moved } else { format!(": moved {moved}, allowed {allowed}") };
    format!("was {was}, is {is}{size}")
}

//! The self-contained HTML page. Maud escapes all text; only the stylesheet and the charts are inserted raw.

use maud::{DOCTYPE, Html, html};
use rayon::prelude::*;

use super::outline::{Block, Numbered, PAGE, encode_link};
use crate::chart::{Chart, Width};
use crate::column::{Column, Style};
use crate::document::Report;
use crate::error::ReportError;
use crate::table::Table;
use crate::text::sanitize_text;

/// The page runs no script and fetches nothing, and this policy makes the browser enforce that.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// A text cell longer than this may wrap, and is given a minimum width.
const MAX_UNWRAPPED_CELL_LENGTH: usize = 14;
/// A header as short as "R-hat" is not broken at its hyphen.
const MAX_UNBROKEN_HEADER_LENGTH: usize = 7;

pub(crate) fn render_html(title: &str, blocks: &[Block]) -> Result<String, ReportError> {
    let blocks: Vec<Html> = blocks.par_iter().map(render_block).collect::<Result<_, _>>()?;
    Ok(render_page(title, &html! { @for block in blocks { (block) "\n" } }))
}

/// Links to the reports in the subdirectories of these names, each with its first answer.
pub(crate) fn render_index(reports: &[(&str, &Report)]) -> String {
    let title = "Windrow reports";
    let body = html! {
        h1 { (title) }
        ul.reports {
            @for (subdirectory, report) in reports {
                li {
                    a href=(encode_link(&format!("{subdirectory}/{PAGE}"))) { (sanitize_text(&report.title)) }
                    @let answer = report.sections.iter().flat_map(|section| &section.answer).next();
                    @for text in answer.into_iter().chain(&report.introduction) { p { (sanitize_text(text)) } }
                }
            }
        }
    };
    render_page(title, &body)
}

fn render_page(title: &str, body: &Html) -> String {
    let page = html! {
        (DOCTYPE) "\n"
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                title { (sanitize_text(title)) }
                style { "\n" (Html::from_already_escaped_const(include_str!("page.css"))) }
            }
            body { main { "\n" (body) } }
        }
    };
    page.into_string() + "\n"
}

pub(super) fn render_block(block: &Block) -> Result<Html, ReportError> {
    Ok(match block {
        Block::Heading(1, text, _) => html! { h1 { (sanitize_text(text)) } },
        Block::Heading(2, text, anchor) => html! { h2 id=[anchor] { (sanitize_text(text)) } },
        Block::Heading(_, text, anchor) => html! { h3 id=[anchor] { (sanitize_text(text)) } },
        Block::Contents(sections) => html! {
            nav aria-label="Contents" {
                @for (section, anchor) in sections {
                    p {
                        a href={ "#" (anchor) } { (sanitize_text(&section.title)) }
                        @if let Some(answer) = section.answer.first() { " " (sanitize_text(answer)) }
                    }
                }
            }
        },
        Block::Answer(text) => html! { p.answer { (sanitize_text(text)) } },
        Block::Subtitle(text) => html! { p.subtitle { (sanitize_text(text)) } },
        Block::Paragraph(text) => html! { p { (sanitize_text(text)) } },
        Block::Alert(text, anchor) => html! { p.alert { a href={ "#" (anchor) } { (text) } } },
        Block::Headlines(headlines) => html! {
            dl.headlines {
                @for headline in *headlines {
                    div {
                        dt { (sanitize_text(&headline.label)) }
                        dd.value { (sanitize_text(&headline.value)) }
                        @if !headline.detail.is_empty() { dd { (sanitize_text(&headline.detail)) } }
                    }
                }
            }
        },
        Block::List(entries) => html! { ul { @for entry in *entries { li { (sanitize_text(entry)) } } } },
        Block::Chart(numbered) => render_chart(numbered)?,
        Block::Table(numbered) => render_table(numbered),
        Block::Warnings(warnings) => html! {
            ul.warnings { @for warning in *warnings { li { (sanitize_text(&warning.message)) " " code { (warning.code) } } } }
        },
        Block::Checks(checks) => html! {
            ul.checks {
                @for check in *checks {
                    li {
                        @if check.passed { span.passed { "Passed" } } @else { span.failed { "Not passed" } }
                        " " span { strong { (sanitize_text(check.name.trim_end_matches('.'))) "." } " " (sanitize_text(&check.detail)) }
                    }
                }
            }
        },
        Block::Facts(facts) => html! {
            dl.facts { @for (name, value) in facts { dt { (sanitize_text(name)) } dd { (sanitize_text(value)) } } }
        },
        Block::Files(paths) => html! {
            p.files { "Saved beside this page:" @for path in paths { " " a href=(encode_link(path)) { (sanitize_text(path)) } } }
        },
        Block::PageBreak => html! { div.page-break {} },
    })
}

fn render_chart(numbered: &Numbered<Chart>) -> Result<Html, ReportError> {
    let chart = numbered.item;
    Ok(html! {
        figure {
            div.on-page { (Html::from_already_escaped(chart.to_svg_at(Width::Page)?)) }
            div.on-phone { (Html::from_already_escaped(chart.to_svg_at(Width::Phone)?)) }
            figcaption {
                strong { "Figure " (numbered.number) ". " (sanitize_text(chart.title.trim_end_matches('.'))) "." }
                " " (sanitize_text(&chart.caption)) " "
                a.download href=(encode_link(&numbered.path("svg"))) { "SVG" }
            }
        }
    })
}

fn render_table(numbered: &Numbered<Table>) -> Html {
    let table = numbered.item;
    let rows = table.format_rows();
    let (id, csv) = (format!("table-{}", numbered.number), numbered.path("csv"));
    let class = |column: &Column, text: &str| match column.style {
        Style::Blank => Some("blank"),
        Style::Left => (text.chars().count() > MAX_UNWRAPPED_CELL_LENGTH).then_some("long"),
        _ => Some("figure"),
    };
    html! {
        figure.table.printable[table.is_printable].summed[!table.total_rows.is_empty()] {
            figcaption id=(id) {
                strong { "Table " (numbered.number) "." } " " (sanitize_text(&table.caption)) " "
                a.download href=(encode_link(&csv)) { "CSV" }
            }
            div.scroll role="region" aria-labelledby=(id) tabindex="0" {
                table aria-labelledby=(id) {
                    thead { tr {
                        @for column in &table.columns {
                            @let header = column.header();
                            th scope="col" class=[class(column, header)] {
                                @if header.len() <= MAX_UNBROKEN_HEADER_LENGTH { span { (sanitize_text(header)) } } @else { (sanitize_text(header)) }
                            }
                        }
                    } }
                    tbody {
                        @for (index, row) in rows.iter().enumerate() {
                            "\n" tr.total[table.total_rows.contains(&index)] { @for (cell, column) in row.iter().zip(&table.columns) { td class=[class(column, cell)] { (sanitize_text(cell)) } } }
                        }
                    }
                }
            }
            @if let Some(omission) = numbered.format_omission(rows.len()) {
                p.omission { (omission) " " a href=(encode_link(&csv)) { (csv) } "." }
            }
        }
    }
}

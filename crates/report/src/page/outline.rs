//! Puts a report's content in reading order, and numbers and names its charts and tables.

use crate::chart::Chart;
use crate::document::{Check, Headline, Item, Report, Section};
use crate::number::format_count;
use crate::table::Table;
use crate::text::{UniqueNames, slugify};
use crate::warning::Warning;

pub(crate) const PAGE: &str = "index.html";
pub(crate) const RESULTS: &str = "results.json";

/// Percent-encodes a relative path as a link target that is safe in both HTML and Markdown.
pub(super) fn encode_link(path: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.trim_start_matches('/').bytes().map(encode).collect()
}

pub(crate) enum Block<'a> {
    /// A level, its text, and an anchor if anything links to it.
    Heading(usize, &'a str, Option<String>),
    /// Each section with its anchor, to be listed with the first paragraph of its answer.
    Contents(Vec<(&'a Section, String)>),
    Subtitle(&'a str),
    Answer(&'a str),
    Paragraph(&'a str),
    /// A message near the answer, and the anchor of the warnings or checks that it links to.
    Alert(String, String),
    Headlines(&'a [Headline]),
    List(&'a [String]),
    Chart(Numbered<'a, Chart>),
    Table(Numbered<'a, Table>),
    Warnings(&'a [Warning]),
    Checks(&'a [Check]),
    /// Names and values.
    Facts(Vec<(String, String)>),
    Files(Vec<&'a str>),
    PageBreak,
}

pub(crate) struct Numbered<'a, T> {
    pub item: &'a T,
    pub number: usize,
    stem: String,
}

impl<T> Numbered<'_, T> {
    /// The item's path relative to the output directory.
    pub fn path(&self, extension: &str) -> String {
        format!("{}.{extension}", self.stem)
    }
}

impl Numbered<'_, Table> {
    /// The text before a link to the CSV file, if the page shows fewer rows than the table has.
    pub fn format_omission(&self, shown: usize) -> Option<String> {
        let rows = self.item.frame().height();
        (shown < rows)
            .then(|| format!("The first {shown} of {}. All are in", format_count(rows as u64, "row", "rows")))
    }
}

pub(crate) fn build_outline(report: &Report) -> Vec<Block<'_>> {
    let mut outline = Outline::default();

    let anchor = |index: usize| format!("section-{}", index + 1);
    outline.blocks.push(Block::Heading(1, &report.title, None));
    // The answers come before the introduction: in brief if there are several, or else in full.
    if let [section] = &report.sections[..] {
        outline.push_heading(2, if section.title == report.title { "" } else { &section.title }, None);
        outline.push_opening(section, &anchor(0));
        outline.push_paragraphs(&report.introduction);
        outline.push_details(section, 2, &anchor(0));
    } else {
        let front_section = report.sections.first().filter(|section| section.overview.is_some());
        if let Some(section) = front_section {
            outline.prefix = "1-".to_owned();
            outline.blocks.push(Block::Heading(2, &section.title, Some(anchor(0))));
            outline.push_opening(section, &anchor(0));
        }
        outline.blocks.push(Block::Contents(report.sections.iter().zip((0..).map(anchor)).collect()));
        outline.push_paragraphs(&report.introduction);
        for (index, section) in report.sections.iter().enumerate() {
            outline.prefix = format!("{}-", index + 1);
            if index > 0 || front_section.is_none() {
                outline.break_page_if(section.overview.is_some());
                outline.blocks.push(Block::Heading(2, &section.title, Some(anchor(index))));
                outline.push_opening(section, &anchor(index));
            }
            outline.push_details(section, 3, &anchor(index));
        }
    }
    outline.push_provenance(report);
    outline.blocks
}

#[derive(Default)]
struct Outline<'a> {
    blocks: Vec<Block<'a>>,
    names: UniqueNames,
    /// The file name prefix of the current section.
    prefix: String,
    chart_count: usize,
    table_count: usize,
}

impl<'a> Outline<'a> {
    /// The answer, and the chart that shows it.
    fn push_opening(&mut self, section: &'a Section, anchor: &str) {
        self.blocks.extend((!section.subtitle.is_empty()).then_some(Block::Subtitle(&section.subtitle)));
        self.blocks.extend(section.answer.first().map(|first| Block::Answer(first)));
        if !section.headlines.is_empty() {
            self.blocks.push(Block::Headlines(&section.headlines));
        }
        self.push_paragraphs(section.answer.get(1..).unwrap_or_default());
        section.overview.iter().flat_map(|part| &part.items).for_each(|item| self.push_item(item));
        let failed_count = section.checks.iter().filter(|check| !check.passed).count();
        if !section.warnings.is_empty() {
            let count = format_count(section.warnings.len() as u64, "warning", "warnings");
            self.blocks.push(Block::Alert(
                format!("{count} to read before relying on this"),
                format!("{anchor}-warnings"),
            ));
        } else if failed_count > 0 {
            self.blocks.push(Block::Alert(
                format_count(failed_count as u64, "check", "checks") + " did not pass",
                format!("{anchor}-checks"),
            ));
        }
        if let Some(chart) = &section.lead_chart {
            self.push_chart(chart);
        }
        self.break_page_if(section.overview.is_some());
    }

    fn push_details(&mut self, section: &'a Section, level: usize, anchor: &str) {
        for part in &section.parts {
            self.break_page_if(part.has_own_page);
            self.push_heading(level, &part.heading, None);
            part.items.iter().for_each(|item| self.push_item(item));
            self.break_page_if(part.has_own_page);
        }
        if !section.warnings.is_empty() {
            self.push_heading(level, "Warnings", Some(format!("{anchor}-warnings")));
            self.blocks.push(Block::Warnings(&section.warnings));
        }
        if !section.checks.is_empty() {
            self.push_heading(level, "Checks", Some(format!("{anchor}-checks")));
            self.blocks.push(Block::Checks(&section.checks));
        }
        if !section.method.is_empty() {
            self.push_heading(level, "Method", None);
            self.push_paragraphs(&section.method);
        }
    }

    fn push_provenance(&mut self, report: &'a Report) {
        let provenance = &report.provenance;
        let mut facts = vec![
            ("version".to_owned(), format!("Windrow {}", provenance.version)),
            ("seed".to_owned(), provenance.seed.to_string()),
        ];
        facts.extend(provenance.settings.iter().cloned());
        facts.extend(
            provenance.inputs.iter().map(|input| (input.name.clone(), format!("SHA-256 {}", input.sha256))),
        );
        self.push_heading(2, "Provenance", None);
        self.blocks.push(Block::Facts(facts));
        let attached = report.attachments.iter().map(|attachment| &*attachment.name);
        self.blocks.push(Block::Files([RESULTS].into_iter().chain(attached).collect()));
    }

    fn push_item(&mut self, item: &'a Item) {
        match item {
            Item::Paragraph(text) => self.blocks.push(Block::Paragraph(text)),
            Item::List(entries) => self.blocks.push(Block::List(entries)),
            Item::Chart(chart) => self.push_chart(chart),
            Item::Table(table) => {
                self.table_count += 1;
                let stem = self.claim_stem("tables", &table.name);
                self.blocks.push(Block::Table(Numbered { item: table, number: self.table_count, stem }));
            }
        }
    }

    fn push_chart(&mut self, chart: &'a Chart) {
        self.chart_count += 1;
        let stem = self.claim_stem("charts", &chart.name);
        self.blocks.push(Block::Chart(Numbered { item: chart, number: self.chart_count, stem }));
    }

    fn claim_stem(&mut self, subdirectory: &str, name: &str) -> String {
        self.names.claim(&format!("{subdirectory}/{}{}", self.prefix, slugify(name)))
    }

    fn push_heading(&mut self, level: usize, text: &'a str, anchor: Option<String>) {
        if !text.is_empty() {
            self.blocks.push(Block::Heading(level, text, anchor));
        }
    }

    fn push_paragraphs(&mut self, paragraphs: &'a [String]) {
        self.blocks.extend(paragraphs.iter().map(|text| Block::Paragraph(text)));
    }

    fn break_page_if(&mut self, is_requested: bool) {
        if is_requested && !matches!(self.blocks.last(), Some(Block::PageBreak)) {
            self.blocks.push(Block::PageBreak);
        }
    }
}

//! The content of a report, independent of its format.

use std::path::PathBuf;

use crate::chart::Chart;
use crate::table::Table;
use crate::warning::Warning;

/// A whole report. [`Report::save`] writes its output directory.
#[derive(Debug, Clone, Default)]
pub struct Report {
    /// The page's heading.
    pub title: String,
    /// Paragraphs of background, such as where the data came from. They follow the answer.
    pub introduction: Vec<String>,
    /// One for each analysis.
    pub sections: Vec<Section>,
    /// What is needed to repeat the run.
    pub provenance: Provenance,
    /// The content of `results.json`.
    pub results: serde_json::Value,
    /// Further files for the output directory, such as the study that repeats the run.
    pub attachments: Vec<Attachment>,
    /// The paths of the study and its data. Never shown: a previous report's file that is among these is
    /// kept, where it would otherwise be removed as stale.
    pub sources: Vec<PathBuf>,
}

/// One analysis, in the order that the page shows it. All text is plain, never markup.
#[derive(Debug, Clone, Default)]
pub struct Section {
    /// What was asked.
    pub title: String,
    /// The answer in plain words, a paragraph each. The first is set larger.
    pub answer: Vec<String>,
    /// The main estimates.
    pub headlines: Vec<Headline>,
    /// Who and when the answer is for, set small above it.
    pub subtitle: String,
    /// Tables and prose that complete the answer. A section that has them gets the first printed page to itself.
    pub overview: Option<Part>,
    /// The chart that shows the answer.
    pub lead_chart: Option<Chart>,
    /// Tables, further charts, or the steps of a worked example.
    pub parts: Vec<Part>,
    /// What to know before trusting the answer.
    pub warnings: Vec<Warning>,
    /// What was tested, and how it came out.
    pub checks: Vec<Check>,
    /// How the answer was reached, a paragraph each.
    pub method: Vec<String>,
}

/// A figure set large at the top of a section.
#[derive(Debug, Clone)]
pub struct Headline {
    pub(crate) label: String,
    pub(crate) value: String,
    pub(crate) detail: String,
}

impl Headline {
    /// For example `("Total weight", "21,000 kg", "90% range 19,200 to 22,900")`. The detail may be empty.
    pub fn new(label: impl Into<String>, value: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { label: label.into(), value: value.into(), detail: detail.into() }
    }
}

/// Prose, charts and tables under one heading, in the order they are added.
#[derive(Debug, Clone)]
pub struct Part {
    pub(crate) heading: String,
    pub(crate) items: Vec<Item>,
    pub(crate) has_own_page: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Item {
    Paragraph(String),
    List(Vec<String>),
    Chart(Chart),
    Table(Table),
}

impl Part {
    /// An empty part. With an empty heading it continues the part above it.
    pub fn new(heading: impl Into<String>) -> Self {
        Self { heading: heading.into(), items: Vec::new(), has_own_page: false }
    }

    /// Adds a paragraph.
    #[must_use]
    pub fn text(self, paragraph: impl Into<String>) -> Self {
        self.with(Item::Paragraph(paragraph.into()))
    }

    /// Adds a bulleted list.
    #[must_use]
    pub fn list(self, entries: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(Item::List(entries.into_iter().map(Into::into).collect()))
    }

    /// Adds a chart.
    #[must_use]
    pub fn chart(self, chart: Chart) -> Self {
        self.with(Item::Chart(chart))
    }

    /// Adds a table.
    #[must_use]
    pub fn table(self, table: Table) -> Self {
        self.with(Item::Table(table))
    }

    /// Gives the part pages of its own in print, as a field sheet needs.
    #[must_use]
    pub fn on_own_page(self) -> Self {
        Self { has_own_page: true, ..self }
    }

    fn with(mut self, item: Item) -> Self {
        self.items.push(item);
        self
    }
}

/// A test of whether the answer can be trusted.
#[derive(Debug, Clone)]
pub struct Check {
    pub(crate) name: String,
    pub(crate) passed: bool,
    pub(crate) detail: String,
}

impl Check {
    /// For example `("Convergence", true, "The largest R-hat is 1.002.")`.
    pub fn new(name: impl Into<String>, passed: bool, detail: impl Into<String>) -> Self {
        Self { name: name.into(), passed, detail: detail.into() }
    }
}

/// Where a report came from. It should hold no clock time and no absolute path.
#[derive(Debug, Clone, Default)]
pub struct Provenance {
    /// The version of Windrow.
    pub version: String,
    /// The seed of all random draws.
    pub seed: u64,
    /// Each setting's name and value.
    pub settings: Vec<(String, String)>,
    /// The files that were read.
    pub inputs: Vec<Input>,
}

/// A file that was read.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct Input {
    /// Its name, or its path from the study file.
    pub name: String,
    /// The SHA-256 of its bytes, in hexadecimal.
    pub sha256: String,
}

/// A file to save beside the page, which links to it.
#[derive(Debug, Clone)]
pub struct Attachment {
    /// Its relative path in the output directory, with `/` between parts: `study.toml`, `data/sheet.csv`.
    pub name: String,
    /// Its content.
    pub bytes: Vec<u8>,
}

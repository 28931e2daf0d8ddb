//! Renders a report's files in memory, then saves them together.

mod manifest;
mod preflight;
mod replace;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::manifest::Files;
use self::replace::Replacement;
use crate::document::Report;
use crate::error::ReportError;
use crate::page::{self, Block, PAGE, RESULTS};
use crate::warning::Warning;

const MARKDOWN: &str = "report.md";

/// The formats to save besides SVG and CSV.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extras {
    /// Each chart as PNG.
    pub png: bool,
    /// Each table as Parquet.
    pub parquet: bool,
}

/// The result of saving a report.
#[derive(Debug, Clone)]
pub struct Saved {
    /// The page to open.
    pub page: PathBuf,
    /// Content that the files could not represent.
    pub warnings: Vec<Warning>,
}

impl Report {
    /// The page: one HTML document that needs no other file and no network.
    ///
    /// # Errors
    /// If a chart cannot be drawn.
    pub fn to_html(&self) -> Result<String, ReportError> {
        page::render_html(&self.title, &page::build_outline(self))
    }

    /// Writes `index.html`, `report.md`, `results.json`, `tables/`, `charts/` and the attachments
    /// into `output_directory`, which is created if needed. The same report always gives the same bytes.
    ///
    /// A hidden manifest records each file's hash. Only files that still match it are replaced, or removed
    /// when no longer part of the report; everything else in the directory is left unchanged.
    ///
    /// A run that fails leaves a previous report intact. So does one that is killed, since on Linux and macOS
    /// the directory is swapped atomically. That is not done to the working directory, nor to a directory
    /// with unmanaged subdirectories or over 20 unmanaged files. There, finished files are renamed into place
    /// with the page last, and the next run cleans up after an interruption.
    ///
    /// # Errors
    /// If a file that Windrow did not write would be overwritten, or on a file system error.
    pub fn save(&self, output_directory: &Path, extras: Extras) -> Result<Saved, ReportError> {
        let (replacement, saved) = self.prepare(output_directory, extras)?;
        replacement.commit().map(|()| saved)
    }

    fn prepare(&self, output_directory: &Path, extras: Extras) -> Result<(Replacement, Saved), ReportError> {
        let blocks = page::build_outline(self);
        let assets: Vec<Files> =
            blocks.par_iter().map(|block| render_assets(block, extras)).collect::<Result<_, _>>()?;
        let mut files: Files = assets.into_iter().flatten().collect();
        files.insert(PAGE.to_owned(), page::render_html(&self.title, &blocks)?.into_bytes());
        files.insert(MARKDOWN.to_owned(), page::render_markdown(&blocks).into_bytes());
        files.insert(RESULTS.to_owned(), format!("{:#}\n", self.results).into_bytes());
        for attachment in &self.attachments {
            let name = &attachment.name;
            let is_taken = files.keys().any(|path| path.to_lowercase() == name.to_lowercase());
            if is_taken || !manifest::is_plain_path(name) {
                return Err(ReportError::AttachmentName { name: name.clone() });
            }
            files.insert(name.clone(), attachment.bytes.clone());
        }
        let warnings = blocks.iter().filter(|_| extras.png).filter_map(check_png_text).collect();
        Ok((
            Replacement::new(output_directory, files, &self.sources)?,
            Saved { page: output_directory.join(PAGE), warnings },
        ))
    }
}

/// Saves each report in the subdirectory of that name, and an `index.html` that links to them.
///
/// Returns the result of each report, and the path of the index page.
///
/// # Errors
/// As for [`Report::save`]. No report is replaced if any of them has a path conflict.
pub fn save_with_index(
    output_directory: &Path,
    reports: &[(&str, &Report)],
    extras: Extras,
) -> Result<(Vec<Saved>, PathBuf), ReportError> {
    let index = Files::from([(PAGE.to_owned(), page::render_index(reports).into_bytes())]);
    let index = Replacement::new(output_directory, index, &[])?;
    let prepared = reports.iter().map(|(name, report)| report.prepare(&output_directory.join(name), extras));
    let (replacements, saved): (Vec<_>, _) = prepared.collect::<Result<_, _>>()?;
    replacements.into_iter().chain([index]).try_for_each(Replacement::commit)?;
    Ok((saved, output_directory.join(PAGE)))
}

fn render_assets(block: &Block, extras: Extras) -> Result<Files, ReportError> {
    let mut files = Files::new();
    match block {
        Block::Chart(chart) => {
            files.insert(chart.path("svg"), chart.item.to_svg()?.into_bytes());
            if extras.png {
                files.insert(chart.path("png"), chart.item.to_png()?);
            }
        }
        Block::Table(table) => {
            let output = table.item.to_output_table();
            files.insert(table.path("csv"), output.to_csv().into_bytes());
            if extras.parquet {
                let (path, mut bytes) = (table.path("parquet"), Vec::new());
                output.write_parquet(&mut bytes).map_err(ReportError::io(path.as_ref()))?;
                files.insert(path, bytes);
            }
        }
        _ => {}
    }
    Ok(files)
}

fn check_png_text(block: &Block) -> Option<Warning> {
    let Block::Chart(chart) = block else { return None };
    (!chart.item.can_render_png()).then(|| {
        let (png, svg) = (chart.path("png"), chart.path("svg"));
        Warning::new(
            "png-script",
            format!("{png} has text in a script that its font cannot draw. Use {svg}, which keeps the text."),
        )
    })
}

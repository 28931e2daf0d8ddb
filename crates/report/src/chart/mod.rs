//! Charts. Each function describes one from plain data; the [`Chart`] then draws as SVG or PNG.
//!
//! Every function takes a title and axis labels, which should include their units, and generates alternative
//! text from the data. Non-finite values are omitted, and an empty chart says that it has no data. Lines
//! differ in dash pattern as well as in colour, so they are distinguishable in greyscale.

mod chains;
mod classes;
mod contours;
mod curve;
mod distributions;
mod draw;
mod exceedance;
mod field;
mod figure;
mod fit;
mod histogram;
mod outcomes;
mod pairs;
mod rows;
mod scatter;
mod smoothing;
mod style;

pub use chains::{Trace, ranks, traces};
pub use classes::{ClassRange, classes};
pub use contours::{Surface, contours};
pub use curve::Curve;
pub use distributions::{cdfs, densities, lines, pmf};
pub use exceedance::{Marker, exceedance};
pub use field::{Plot, field_map};
pub use fit::{Fit, histogram, membership, mixture, rootogram};
pub use histogram::{Bin, Histogram};
pub use outcomes::outcomes;
pub use pairs::{MAX_PAIRED_COLUMNS, RowGroup, plot_pairs, plot_profiles};
pub use rows::{Interval, bars, intervals};
pub use scatter::{RatioSeries, plot_ratios};

pub(crate) use draw::Width;
use figure::{Figure, Mark, Swatch};
use style::Pen;

use crate::error::ReportError;
use crate::number;

/// A chart, described but not yet drawn.
#[derive(Debug, Clone)]
pub struct Chart {
    pub(crate) name: String,
    pub(crate) title: String,
    pub(crate) caption: String,
    pub(crate) alt: String,
    figure: Figure,
}

impl Chart {
    fn new(title: &str, description: &str, figure: Figure) -> Self {
        let description = if figure.is_empty() { "There is no data to show." } else { description };
        let alt = format!("{}. {description}", title.trim_end_matches('.'));
        Self { name: title.to_owned(), title: title.to_owned(), caption: String::new(), alt, figure }
    }

    /// Saves the chart as `charts/NAME.svg`. By default the name comes from the title.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Adds a sentence or two under the chart on how to read it.
    #[must_use]
    pub fn with_caption(mut self, caption: impl Into<String>) -> Self {
        self.caption = format!("{} {}", caption.into(), self.caption).trim().to_owned();
        self
    }

    /// Draws a vertical line at `x` and names it in the legend: a median, a contract, a true value.
    #[must_use]
    pub fn marking(mut self, label: &str, x: f64) -> Self {
        if figure::is_drawable(x) {
            let pen = Pen::marker(self.figure.count_vertical_lines());
            self.figure.panels.iter_mut().for_each(|panel| panel.marks.push(Mark::VerticalLine(x, pen)));
            self.figure.add_legend_entry(label, Swatch::VerticalLine(pen));
            self.alt += &format!(" A line at {} marks: {label}.", number::format_significant(x, 4));
        }
        self
    }

    /// Limits the horizontal axis to this range, extended to include any marked values.
    #[must_use]
    pub fn with_x_range(mut self, lower: f64, upper: f64) -> Self {
        self.figure.panels.iter_mut().for_each(|panel| panel.x.set_range(lower, upper));
        self
    }

    /// The alternative text of the chart.
    pub fn alt_text(&self) -> &str {
        &self.alt
    }

    /// The chart as an SVG document, 720 pixels wide. Text stays text.
    ///
    /// # Errors
    /// If the drawing library fails.
    pub fn to_svg(&self) -> Result<String, ReportError> {
        self.to_svg_at(Width::Page)
    }

    /// The chart as a PNG image, 2,160 pixels wide at 300 dpi. Its built-in font covers the
    /// Latin, Greek and Cyrillic scripts; for names in others use [`Chart::to_svg`].
    ///
    /// # Errors
    /// If the drawing library fails.
    pub fn to_png(&self) -> Result<Vec<u8>, ReportError> {
        draw::render_png(&self.figure, &self.alt).map_err(|cause| self.draw_error(&*cause))
    }

    pub(crate) fn to_svg_at(&self, width: Width) -> Result<String, ReportError> {
        draw::render_svg(&self.figure, width, &self.title, &self.alt)
            .map_err(|cause| self.draw_error(&*cause))
    }

    /// Whether a PNG of the chart can show all of its text.
    pub(crate) fn can_render_png(&self) -> bool {
        draw::can_render_text(&self.figure)
    }

    fn draw_error(&self, cause: &dyn std::error::Error) -> ReportError {
        ReportError::Chart { chart: self.title.clone(), cause: cause.to_string() }
    }
}

/// The first few of `phrases` as one sentence of alternative text.
fn join_phrases(phrases: impl IntoIterator<Item = String>) -> String {
    const MAX_PHRASES: usize = 6;
    let mut phrases = phrases.into_iter();
    let first: Vec<String> = phrases.by_ref().take(MAX_PHRASES).collect();
    match phrases.count() {
        0 => first.join("; ") + ".",
        remaining_count => format!("{}; and {remaining_count} more.", first.join("; ")),
    }
}

/// The caption's note that only the first `max_count` of `count` items are drawn.
fn format_omission(count: usize, max_count: usize, plural: &str) -> String {
    if count > max_count {
        format!("The first {max_count} of {count} {plural} are shown.")
    } else {
        String::new()
    }
}

#[cfg(test)]
mod tests;

//! The Polars-backed column that pages and terminals both show.

use polars_core::prelude::{AnyValue, NamedFrom, Series};

use crate::number::{Format, MISSING};

/// One column of a table, for a report ([`Table`](crate::Table)) or a
/// [terminal](crate::terminal::format_table). Numbers keep their full precision until they are shown.
#[derive(Debug, Clone)]
pub struct Column {
    /// Strings or floats, named by the header.
    pub(crate) series: Series,
    pub(crate) style: Style,
}

/// How a column is shown.
#[derive(Debug, Clone)]
pub(crate) enum Style {
    Left,
    Right,
    /// Empty, with space to write in.
    Blank,
    Uniform(Format),
    ByRow(Vec<Format>),
}

impl Column {
    /// Names or words.
    pub fn text(header: impl Into<String>, cells: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let cells: Vec<String> = cells.into_iter().map(Into::into).collect();
        Self { series: Series::new(header.into().into(), cells), style: Style::Left }
    }

    /// Numbers that are already formatted, such as ranges; they align to the right.
    pub fn preformatted(
        header: impl Into<String>,
        cells: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self { style: Style::Right, ..Self::text(header, cells) }
    }

    /// Empty cells to fill in by hand on a printed sheet.
    pub fn blank(header: impl Into<String>, row_count: usize) -> Self {
        Self { style: Style::Blank, ..Self::text(header, std::iter::repeat_n("", row_count)) }
    }

    /// Numbers (`f64` or `Option<f64>`) in one format. NaN counts as missing.
    pub fn numbers(
        header: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<Option<f64>>>,
        format: Format,
    ) -> Self {
        let values: Vec<_> =
            values.into_iter().map(|value| value.into().filter(|value| !value.is_nan())).collect();
        Self { series: Series::new(header.into().into(), values), style: Style::Uniform(format) }
    }

    /// Numbers with a format each, such as the [`Format::Uncertainty`] of their own row.
    pub fn with_row_formats(
        header: impl Into<String>,
        cells: impl IntoIterator<Item = (impl Into<Option<f64>>, Format)>,
    ) -> Self {
        let (values, formats): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
        Self { style: Style::ByRow(formats), ..Self::numbers(header, values, Format::Plain) }
    }

    pub(crate) fn header(&self) -> &str {
        self.series.name()
    }

    pub(crate) fn aligns_right(&self) -> bool {
        !matches!(self.style, Style::Left | Style::Blank)
    }

    /// The text of a cell. Past the end of the column, it is that of a missing value.
    pub(crate) fn format_cell(&self, row: usize) -> String {
        match (self.series.get(row), &self.style) {
            (Ok(AnyValue::String(text)), _) => text.to_owned(),
            (Ok(AnyValue::Float64(value)), Style::Uniform(format)) => format.apply(value),
            (Ok(AnyValue::Float64(value)), Style::ByRow(formats)) => formats[row].apply(value),
            (_, Style::Uniform(_) | Style::ByRow(_)) => MISSING.to_owned(),
            _ => String::new(),
        }
    }
}

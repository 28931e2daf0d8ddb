//! A report's table: a Polars frame with a caption.

use polars_core::prelude::{DataFrame, IntoColumn};
use windrow_sheet::OutputTable;

use crate::column::Column;
use crate::error::ReportError;
use crate::text::UniqueNames;

/// A table with more rows than this is truncated on the page.
const MAX_SHOWN_ROWS: usize = 60;
/// Well below the maximum, so that truncation never hides just a row or two.
const TRUNCATED_ROW_COUNT: usize = 40;

/// A Polars frame with a caption and a format for each column.
#[derive(Debug, Clone)]
pub struct Table {
    pub(crate) name: String,
    pub(crate) caption: String,
    /// Shares its data with `columns`, under names that are made unique.
    frame: DataFrame,
    pub(crate) columns: Vec<Column>,
    pub(crate) is_printable: bool,
    pub(crate) total_rows: Vec<usize>,
}

impl Table {
    /// A table that is saved as `tables/NAME.csv`.
    ///
    /// # Errors
    /// If the columns differ in length.
    pub fn new(
        name: impl Into<String>,
        caption: impl Into<String>,
        columns: impl IntoIterator<Item = Column>,
    ) -> Result<Self, ReportError> {
        let (name, columns, mut names) = (name.into(), Vec::from_iter(columns), UniqueNames::default());
        let series = columns.iter().map(|column| {
            let unique = names.claim(if column.header().is_empty() { "item" } else { column.header() });
            column.series.clone().with_name(unique.into()).into_column()
        });
        let frame = DataFrame::new_infer_height(series.collect())
            .map_err(|cause| ReportError::Table { table: name.clone(), cause: Box::new(cause) })?;
        Ok(Self {
            name,
            caption: caption.into(),
            frame,
            columns,
            is_printable: false,
            total_rows: Vec::new(),
        })
    }

    /// Shows every row on the page, ruled for use on paper. Other long tables are truncated, with a link to
    /// their CSV file.
    #[must_use]
    pub fn printable(self) -> Self {
        Self { is_printable: true, ..self }
    }

    /// Sets in bold the rows at `indices`, which sum others.
    #[must_use]
    pub fn with_total_rows(self, indices: impl IntoIterator<Item = usize>) -> Self {
        Self { total_rows: indices.into_iter().collect(), ..self }
    }

    /// The unrounded data.
    pub fn frame(&self) -> &DataFrame {
        &self.frame
    }

    /// The text of the rows that the page shows.
    pub(crate) fn format_rows(&self) -> Vec<Vec<String>> {
        let height = self.frame.height();
        let row_count =
            if self.is_printable || height <= MAX_SHOWN_ROWS { height } else { TRUNCATED_ROW_COUNT };
        (0..row_count)
            .map(|row| self.columns.iter().map(|column| column.format_cell(row)).collect())
            .collect()
    }

    /// The whole frame, for the CSV and Parquet writers.
    pub fn to_output_table(&self) -> OutputTable<'static> {
        self.frame.columns().iter().fold(OutputTable::new(), |output, column| {
            if let Ok(cells) = column.str() {
                return output.text(column.name(), cells.iter().map(Option::unwrap_or_default));
            }
            let values = column.f64().into_iter().flat_map(|values| values.iter());
            output.numbers(column.name(), Vec::from_iter(values.map(|value| value.unwrap_or(f64::NAN))))
        })
    }
}

//! A table to be written.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use super::csv::CsvWriter;
use super::file::write_file;
use super::xlsx::encode_workbook;
use crate::decode::columns::ColumnValues;
use crate::decode::row::Cell;
use crate::error::Error;

/// Named columns to write as CSV, xlsx or Parquet. Columns shorter than the longest end in blanks.
///
/// ```
/// use windrow_sheet::OutputTable;
///
/// let table = OutputTable::new().text("block", ["East", "=1+1"]).numbers("kg", vec![0.1 + 0.2, f64::NAN]);
/// assert_eq!(table.to_csv(), "block,kg\nEast,0.30000000000000004\n'=1+1,\n");
/// ```
#[derive(Debug, Clone, Default)]
pub struct OutputTable<'a> {
    columns: Vec<(String, Values<'a>)>,
}

#[derive(Debug, Clone)]
enum Values<'a> {
    Text(Vec<String>),
    Numbers(Cow<'a, [f64]>),
    Integers(Vec<i64>),
}

impl<'a> OutputTable<'a> {
    /// A table without columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column of text. In CSV, text that a spreadsheet would run as a formula gets an apostrophe
    /// before it, which this crate's readers take off again.
    #[must_use]
    pub fn text(self, name: &str, values: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(name, Values::Text(values.into_iter().map(Into::into).collect()))
    }

    /// Adds a column of numbers, which are written at full precision. NaN is a blank.
    #[must_use]
    pub fn numbers(self, name: &str, values: impl Into<Cow<'a, [f64]>>) -> Self {
        self.with(name, Values::Numbers(values.into()))
    }

    /// Adds a column of whole numbers.
    #[must_use]
    pub fn integers(self, name: &str, values: impl IntoIterator<Item = i64>) -> Self {
        self.with(name, Values::Integers(values.into_iter().collect()))
    }

    /// The columns with their names. Whole numbers become floats.
    pub fn into_columns(self) -> Vec<(String, ColumnValues)> {
        let convert = |values| match values {
            Values::Text(texts) => ColumnValues::Text(texts),
            Values::Numbers(numbers) => ColumnValues::Numbers(numbers.into_owned()),
            Values::Integers(integers) => ColumnValues::Numbers(integers.iter().map(|&n| n as f64).collect()),
        };
        self.columns.into_iter().map(|(name, values)| (name, convert(values))).collect()
    }

    fn with(mut self, name: &str, values: Values<'a>) -> Self {
        self.columns.push((name.into(), values));
        self
    }

    fn height(&self) -> usize {
        let length = |(_, values): &(String, Values)| match values {
            Values::Text(texts) => texts.len(),
            Values::Numbers(numbers) => numbers.len(),
            Values::Integers(integers) => integers.len(),
        };
        self.columns.iter().map(length).max().unwrap_or(0)
    }

    /// Writes the table with [`write_file`], in the format that [`write_as`](Self::write_as) chooses.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write_file(&path, |output| self.write_as(path.as_ref(), output))
    }

    /// Writes the table as Parquet if `name` ends in `.parquet`, as a workbook if it ends in `.xlsx`, with tabs if it
    /// ends in `.tsv`, and otherwise as CSV. The name of another kind of workbook is an error.
    pub fn write_as(&self, name: &Path, output: &mut dyn Write) -> io::Result<()> {
        match name.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            #[cfg(feature = "parquet")]
            "parquet" | "pq" => self.write_parquet(output),
            "tsv" | "tab" => self.write_text(output, b'\t'),
            "xlsx" => self.write_workbook(output),
            other if ["xls", "ods", "parquet", "pq"].contains(&other) => {
                Err(io::Error::other(format!("{other} files are not written; end the name in .xlsx or .csv")))
            }
            _ => self.write_text(output, b','),
        }
    }

    fn write_workbook(&self, output: &mut dyn Write) -> io::Result<()> {
        let headers: Vec<&str> = self.columns.iter().map(|(name, _)| name.as_str()).collect();
        let get_cell = |row: usize, column: usize| match &self.columns[column].1 {
            Values::Text(texts) => {
                texts.get(row).filter(|text| !text.is_empty()).map(|text| Cell::Text(text))
            }
            Values::Numbers(numbers) => {
                numbers.get(row).copied().filter(|value| value.is_finite()).map(Cell::Number)
            }
            Values::Integers(integers) => integers.get(row).map(|&value| Cell::Number(value as f64)),
        };
        output.write_all(&encode_workbook(&headers, self.height(), get_cell).map_err(io::Error::other)?)
    }

    /// The table as CSV.
    pub fn to_csv(&self) -> String {
        let mut bytes = Vec::new();
        // Writing to memory does not fail.
        let _ = self.write_text(&mut bytes, b',');
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn write_text(&self, output: &mut dyn Write, separator: u8) -> io::Result<()> {
        let mut csv = CsvWriter::new(output, separator);
        self.columns.iter().for_each(|(name, _)| csv.push_text(name));
        csv.end_row()?;
        for row in 0..self.height() {
            for (_, values) in &self.columns {
                match values {
                    Values::Text(texts) => csv.push_text(texts.get(row).map_or("", String::as_str)),
                    Values::Numbers(numbers) => {
                        csv.push_number(numbers.get(row).copied().unwrap_or(f64::NAN))
                    }
                    Values::Integers(integers) => {
                        csv.push_text(&integers.get(row).map(i64::to_string).unwrap_or_default())
                    }
                }
            }
            csv.end_row()?;
        }
        csv.finish()
    }

    /// Writes the table as Parquet, with nulls for blanks.
    #[cfg(feature = "parquet")]
    pub fn write_parquet(&self, output: &mut dyn Write) -> io::Result<()> {
        use polars_arrow::array::{Array, Float64Array, Int64Array, Utf8ViewArray};

        fn pad<T>(values: impl Iterator<Item = Option<T>>, height: usize) -> Vec<Option<T>> {
            values.chain(std::iter::repeat_with(|| None)).take(height).collect()
        }
        let height = self.height();
        let to_array = |values: &Values| -> Box<dyn Array> {
            match values {
                Values::Text(texts) => Utf8ViewArray::from_slice(pad(texts.iter().map(Some), height)).boxed(),
                Values::Numbers(numbers) => {
                    Float64Array::from(pad(numbers.iter().map(|&x| (!x.is_nan()).then_some(x)), height))
                        .boxed()
                }
                Values::Integers(integers) => {
                    Int64Array::from(pad(integers.iter().copied().map(Some), height)).boxed()
                }
            }
        };
        let columns = self.columns.iter().map(|(name, values)| (name.as_str(), to_array(values)));
        super::parquet::write_parquet(columns.collect(), output)
    }
}

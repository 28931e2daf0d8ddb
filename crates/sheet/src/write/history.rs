//! Adds rows to a history, in the style of the rows that it has.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::csv::CsvWriter;
use crate::decode::delimited::Separator;
use crate::decode::source::Source;
use crate::error::{Error, ErrorKind};
use crate::options::{DecimalMark, ReadOptions};
use crate::role::Role;
use crate::schema::season::history::{HistoryRow, HistoryTable, read_history};
use crate::table::Table;
use crate::unit::Unit;

impl HistoryTable {
    /// A history without rows, which has every column.
    pub fn create_empty(name: &str) -> Result<Self, Error> {
        read_history(
            &Source::bytes(name, "season,block,forecast_kg,actual_kg,factors\n"),
            &ReadOptions::default(),
        )
    }

    /// The file's bytes, unchanged, followed by `rows` in its order of columns, units, separator, line ending and
    /// encoding. `options` are those that it was read with.
    ///
    /// # Errors
    /// If the file is not delimited text, or if the result would not read back as the old rows and the new.
    pub fn append_rows(&self, rows: &[HistoryRow], options: &ReadOptions) -> Result<Vec<u8>, Error> {
        let (table, file) = (&self.layout.tables.0[0], &self.layout.file);
        let refuse = |cause| Error::input(file, ErrorKind::NotAppendable(cause));
        let separator = table
            .separator()
            .filter(|separator| !matches!(separator, Separator::Spaces | Separator::SingleColumn));
        let separator = separator.ok_or_else(|| refuse("it is not a CSV file; save it as one"))?;
        let bytes = build_contents(table, separator, rows).map_err(|cause| Error::input(file, cause))?;
        let bytes = bytes
            .ok_or_else(|| refuse("its encoding lacks a letter of the new rows; save it as CSV (UTF-8)"))?;
        let reread = read_history(&Source::bytes(file, bytes.clone()), options)
            .map(|table| table.rows)
            .unwrap_or_default();
        if reread.len() == self.rows.len() + rows.len() && reread.starts_with(&self.rows) {
            Ok(bytes)
        } else {
            Err(refuse(
                "rows at its end would not be read as part of its table; remove any notes or totals there",
            ))
        }
    }
}

/// `None` if the file's encoding cannot hold the rows.
fn build_contents(table: &Table, separator: Separator, rows: &[HistoryRow]) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    table.source.reader().read_to_end(&mut bytes)?;
    // A byte order mark overrides the detected encoding.
    let (earlier, encoding, _) = table.source.decode()?.get_encoding().decode(&bytes);
    let line_ending =
        ["\r\n", "\n", "\r"].into_iter().find(|ending| earlier.contains(ending)).unwrap_or("\n");
    let mut added = Vec::from_iter((!earlier.ends_with(['\n', '\r'])).then_some(b'\n'));
    let mut writer = CsvWriter::new(&mut added, separator as u8);
    let default_mark =
        if separator == Separator::Semicolon { DecimalMark::Comma } else { DecimalMark::Point };
    for row in rows {
        for column in 0..table.header.names.len() {
            let used = table.header.assigned.iter().find(|used| used.column == column);
            let format_weight = |kg| {
                let unit = used.and_then(|used| used.unit).unwrap_or(Unit::Kilogram);
                format_number(
                    Unit::Kilogram.convert(kg, unit),
                    table.inferred.file_mark.unwrap_or(default_mark),
                )
            };
            writer.push_text(&match used.map(|used| used.role) {
                Some(Role::Season) => row.season.clone(),
                Some(Role::Block) => row.block.clone().unwrap_or_default(),
                Some(Role::Forecast) => format_weight(row.forecast_kg),
                Some(Role::Actual) => format_weight(row.actual_kg),
                Some(Role::Factors) => row.factors.clone().unwrap_or_default(),
                _ => String::new(),
            });
        }
        writer.end_row()?;
    }
    writer.finish()?;
    let added = encode(&String::from_utf8_lossy(&added).replace('\n', line_ending), encoding);
    Ok(added.map(|added| [bytes, added].concat()))
}

/// At least four significant digits, and never three decimals, which could be read as thousands.
fn format_number(value: f64, mark: DecimalMark) -> String {
    let decimal_count = match value {
        1000.0.. => 0,
        10.0.. => 2,
        _ => 4,
    };
    format!("{value:.decimal_count$}").replace('.', if mark == DecimalMark::Comma { "," } else { "." })
}

fn encode(text: &str, encoding: &'static Encoding) -> Option<Vec<u8>> {
    // encoding_rs decodes UTF-16, but does not encode it.
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return Some(text.encode_utf16().flat_map(to_bytes).collect());
    }
    let (bytes, _, has_unmappable) = encoding.encode(text);
    (!has_unmappable).then(|| bytes.into_owned())
}

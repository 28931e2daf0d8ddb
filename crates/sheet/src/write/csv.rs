//! CSV output in which a spreadsheet never evaluates text as a formula.

use std::io::{self, Write};

use crate::numeral::Numeral;
use crate::text::{looks_like_formula, push_number};

/// Quotes a cell with any common separator, where `csv` would quote only its own: a spreadsheet that also
/// splits at semicolons would find a formula in `a;=1+1`.
pub(crate) struct CsvWriter<W: Write> {
    writer: csv::Writer<W>,
    record: csv::ByteRecord,
    number: String,
}

impl<W: Write> CsvWriter<W> {
    pub fn new(output: W, separator: u8) -> Self {
        let mut builder = csv::WriterBuilder::new();
        builder.delimiter(separator).quote_style(csv::QuoteStyle::Never).buffer_capacity(1 << 16);
        Self { writer: builder.from_writer(output), record: csv::ByteRecord::new(), number: String::new() }
    }

    /// Appends text, with an apostrophe prefix if it looks like a formula. The readers strip the prefix.
    pub fn push_text(&mut self, text: &str) {
        let mut text = text.replace(|c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r'), "");
        if looks_like_formula(&text) && Numeral::parse_common(&text).is_none() {
            text.insert(0, '\'');
        }
        if text.contains([',', ';', '\t', '|', '"', '\n', '\r']) {
            text = format!("\"{}\"", text.replace('"', "\"\""));
        }
        self.record.push_field(text.as_bytes());
    }

    /// Appends a number, or a blank for NaN.
    pub fn push_number(&mut self, value: f64) {
        self.number.clear();
        if !value.is_nan() {
            push_number(value, &mut self.number);
        }
        self.record.push_field(self.number.as_bytes());
    }

    /// Takes the cells of the unfinished row, for [`resume_row`](Self::resume_row).
    pub fn suspend_row(&mut self) -> csv::ByteRecord {
        let record = self.record.clone();
        self.record.clear();
        record
    }

    pub fn resume_row(&mut self, record: &csv::ByteRecord) {
        self.record.extend(record);
    }

    pub fn end_row(&mut self) -> io::Result<()> {
        let result = self.writer.write_byte_record(&self.record);
        self.record.clear();
        // The default conversion would hide the kind of a closed pipe.
        result.map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

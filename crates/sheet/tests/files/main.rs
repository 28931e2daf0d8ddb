//! Tests of the readers and writers through the public interface.

mod blocks;
mod copies;
mod draws;
mod extents;
mod field_columns;
mod field_habits;
mod formats;
mod layouts;
mod numbers;
mod properties;
mod roster;
mod season;
mod selection;
mod summaries;
mod tally;
mod workbooks;
mod writing;

use windrow_sheet::{Error, FieldSheet, ReadOptions, Role, Source, Warning, read_field_sheet};

fn create_source(bytes: impl Into<Vec<u8>>) -> Source {
    Source::bytes("test.csv", bytes)
}

fn try_read_sheet(bytes: impl Into<Vec<u8>>) -> Result<FieldSheet, Error> {
    read_field_sheet(&create_source(bytes), &ReadOptions::default())
}

#[track_caller]
fn read_sheet(bytes: impl Into<Vec<u8>>) -> FieldSheet {
    try_read_sheet(bytes).unwrap_or_else(|error| panic!("{error}"))
}

fn assign_column(role: Role, header: &str) -> ReadOptions {
    ReadOptions { columns: vec![(role, header.into())], ..ReadOptions::default() }
}

fn get_counts(sheet: &FieldSheet) -> Vec<f64> {
    sheet.trees.iter().filter_map(|tree| tree.count).collect()
}

fn get_weights(sheet: &FieldSheet) -> Vec<f64> {
    sheet.trees.iter().filter_map(|tree| tree.weight_g).collect()
}

fn get_lines(sheet: &FieldSheet) -> Vec<u64> {
    sheet.trees.iter().map(|tree| tree.line).collect()
}

/// The code and line numbers of each warning.
fn list_warnings(warnings: &[Warning]) -> Vec<(&'static str, Vec<u64>)> {
    let get_line_numbers = |warning: &Warning| match warning {
        Warning::Rows(_, lines) => lines.first.clone(),
        Warning::OutOfLine { line, .. }
        | Warning::TreesAndAreaDisagree { line, .. }
        | Warning::NotFinite { line, .. } => vec![*line],
        _ => Vec::new(),
    };
    warnings.iter().map(|warning| (warning.code(), get_line_numbers(warning))).collect()
}

/// Asserts that the result is an input error with exactly the given `ErrorKind` variants, and that its message
/// contains each of the values (lines, cells, headers and options).
macro_rules! assert_error {
    ($result:expr, $first:ident $(+ $rest:ident)* $(, $values:expr)?) => {{
        use windrow_sheet::{Error, ErrorKind};
        let error = $result.expect_err("the input is invalid");
        let Error::Input { errors, .. } = &error else { panic!("{error}") };
        let kinds: Vec<_> = errors.iter().map(|error| &error.kind).collect();
        std::assert_matches!(kinds[..], [ErrorKind::$first { .. } $(, ErrorKind::$rest { .. })*]);
        $(for value in $values {
            assert!(error.to_string().contains(&value[..]), "{value:?} is not in: {error}");
        })?
    }};
}
use assert_error;

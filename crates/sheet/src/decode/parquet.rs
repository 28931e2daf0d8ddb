//! Parquet, one slice of a row group at a time. The column names count as line 1, as in CSV.
//!
//! This reads Arrow arrays and not Polars frames, which need a feature for each of dates, decimals,
//! categories and small integers, and fail on the whole file without it.

use std::io::{Cursor, Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};
use std::panic::{self, AssertUnwindSafe, catch_unwind};

use polars_arrow::array::{Array, BinaryViewArray, Float64Array, Int64Array, Utf8ViewArray, get_display};
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_parquet::read::schema::parquet_to_arrow_schema;
use polars_parquet::read::{
    BasicDecompressor, Filter, PageReader, RowGroupMetadata, column_iter_to_arrays, read_metadata,
};

use super::row::{Cell, Row, RowBuffer, Selection, Slot, too_many_columns};
use super::source::Source;
use crate::error::{ErrorKind, LocatedError};
use crate::limits;

/// The number of cells that are decoded at a time.
const CELLS_PER_SLICE: usize = 1 << 21;
/// Integers below this are exactly representable as `f64`.
const MAX_EXACT_INTEGER: u64 = 1 << f64::MANTISSA_DIGITS;
const UNDECODABLE_CAUSE: &str =
    "is damaged, or has a Parquet type that is not one number or text; save it again";

fn damaged_error(cause: impl ToString) -> LocatedError {
    ErrorKind::damaged("Parquet", cause)
}

thread_local! {
    static IS_DECODING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// The decoder panics on some damaged files.
fn catch_panic<T>(decode: impl FnOnce() -> Result<T, LocatedError>) -> Result<T, LocatedError> {
    IS_DECODING.set(true);
    let result = catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(false);
    result.unwrap_or_else(|_| Err(damaged_error("its contents are damaged")))
}

/// Suppresses the panic message of the Parquet decoder on damaged files, which the readers return as errors.
/// Every other panic goes to the previous hook.
///
/// The panic hook is global, so a program should call this once, and a library not at all.
pub fn quiet_parquet_panics() {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_DECODING.get() {
            previous_hook(panic);
        }
    }));
}

pub(super) fn scan(
    source: &Source,
    selection: Selection,
    visit: &mut dyn FnMut(Row) -> ControlFlow<()>,
) -> Result<(), LocatedError> {
    let metadata = catch_panic(|| read_metadata(&mut source.reader()).map_err(damaged_error))?;
    // The Arrow schema in the metadata is not used: one type in it that Polars lacks would fail the whole file.
    let to_field = |field| catch_panic(|| Ok(parquet_to_arrow_schema(std::slice::from_ref(field)))).ok();
    let fields = metadata.schema().fields();
    if fields.len() > limits::MAX_COLUMNS {
        return Err(too_many_columns().into());
    }
    let (mut buffer, mut line) = (RowBuffer::default(), 1);
    fields.iter().for_each(|field| buffer.push(Cell::Text(field.name())));
    if fields.is_empty() || visit(buffer.as_row(line)).is_break() {
        return Ok(());
    }
    let (selected, rows_per_slice): (Vec<usize>, _) = match selection {
        Selection::Preview => ((0..fields.len()).collect(), 2 * limits::MAX_HEADER_ROWS),
        Selection::Columns(columns) => (columns.to_vec(), (CELLS_PER_SLICE / columns.len().max(1)).max(1000)),
    };
    buffer.slots.fill(Slot::Span(0, 0));
    for group in &metadata.row_groups {
        for start in (0..group.num_rows()).step_by(rows_per_slice) {
            let rows = start..group.num_rows().min(start + rows_per_slice);
            let decode = |&column: &usize| {
                let field = to_field(&fields[column])?.into_iter_values().next()?;
                catch_panic(|| read_column(source, group, field, rows.clone())).ok()
            };
            let columns: Vec<_> = selected.iter().map(decode).collect();
            if columns.iter().all(Option::is_none) {
                return Err(damaged_error("its columns are damaged, or of unsupported types"));
            }
            let has_unreadable_cell = columns.iter().any(Option::is_none);
            for index in 0..rows.len() {
                buffer.text.clear();
                for (&column, cells) in selected.iter().zip(&columns) {
                    buffer.slots[column] = match cells {
                        Some(cells) => buffer.store(cells.as_row(line).cell(index)),
                        None => Slot::Unreadable(&UNDECODABLE_CAUSE),
                    };
                }
                line += 1;
                if visit(Row { has_unreadable_cell, ..buffer.as_row(line) }).is_break() {
                    return Ok(());
                }
            }
        }
    }
    Ok(())
}

/// The cells of one column in `rows`.
fn read_column(
    source: &Source,
    group: &RowGroupMetadata,
    field: Field,
    rows: Range<usize>,
) -> Result<RowBuffer, LocatedError> {
    let mut cells = RowBuffer::default();
    if field.dtype.is_nested() {
        return Err(damaged_error("a column is nested"));
    }
    let chunk = group.columns_under_root_iter(&field.name).and_then(|mut chunks| chunks.next());
    let chunk = chunk.ok_or_else(|| damaged_error("a column is missing"))?;
    let (byte_range, mut reader, mut bytes) = (chunk.byte_range(), source.reader(), Vec::new());
    reader.seek(SeekFrom::Start(byte_range.start))?;
    reader.take(byte_range.end.saturating_sub(byte_range.start)).read_to_end(&mut bytes)?;
    let pages = PageReader::new(Cursor::new(bytes.into()), chunk, Vec::new(), usize::MAX);
    let (pages, kind) =
        (BasicDecompressor::new(pages, Vec::new()), &chunk.descriptor().descriptor.primitive_type);
    let filter = Some(Filter::Range(rows.clone()));
    let (arrays, _) = column_iter_to_arrays(vec![pages], vec![kind], field, filter).map_err(damaged_error)?;
    arrays.iter().for_each(|array| push_cells(array.as_ref(), &mut cells));
    if cells.slots.len() == rows.len() { Ok(cells) } else { Err(damaged_error("a column is truncated")) }
}

fn push_cells(array: &dyn Array, cells: &mut RowBuffer) {
    let to_cell = |value: Option<f64>| value.map_or(Cell::Text(""), Cell::Number);
    let is_exact = |integers: &&Int64Array| {
        *integers.dtype() == ArrowDataType::Int64
            && integers.values_iter().all(|n| n.unsigned_abs() < MAX_EXACT_INTEGER)
    };
    if let Some(numbers) = array.as_any().downcast_ref::<Float64Array>() {
        numbers.iter().for_each(|value| cells.push(to_cell(value.copied())));
    } else if let Some(integers) = array.as_any().downcast_ref().filter(is_exact) {
        integers.iter().for_each(|value| cells.push(to_cell(value.map(|&n| n as f64))));
    } else if let Some(texts) = array.as_any().downcast_ref::<Utf8ViewArray>() {
        texts.iter().for_each(|text| cells.push(Cell::Text(text.unwrap_or_default())));
    } else if let Some(texts) = array.as_any().downcast_ref::<BinaryViewArray>() {
        texts
            .iter()
            .for_each(|text| cells.push(Cell::Text(&String::from_utf8_lossy(text.unwrap_or_default()))));
    } else {
        // Other types are converted through their text, which also gives 0.1 for the nearest `f32` to it.
        let (display, mut text) = (get_display(array, ""), String::new());
        let is_numeric = array.dtype().is_numeric();
        for index in 0..array.len() {
            text.clear();
            let _ = display(&mut text, index);
            let value =
                text.parse::<f64>().ok().filter(|value| is_numeric && value.abs() < MAX_EXACT_INTEGER as f64);
            cells.push(value.map_or(Cell::Text(&text), Cell::Number));
        }
    }
}

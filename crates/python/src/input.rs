//! Python objects as options and as inputs in memory. `windrow._inputs` reduces frames to these forms.

use std::fmt::Write;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList, PyString};
use serde_json::Value;
use windrow_api::{ColumnValues, Source};

/// From here on, an `f64` cannot hold every integer. Larger ones are identifiers, and stay text.
const MAX_EXACT_INTEGER: f64 = (1u64 << 53) as f64;

/// The value of one option.
#[derive(FromPyObject)]
pub enum OptionValue {
    Flag(bool),
    Text(String),
    List(Vec<String>),
}

impl From<OptionValue> for Value {
    fn from(value: OptionValue) -> Self {
        match value {
            OptionValue::Flag(flag) => flag.into(),
            OptionValue::Text(text) => text.into(),
            OptionValue::List(texts) => texts.into(),
        }
    }
}

/// `contents` is the bytes of a file, or a list of pairs of a header and a column.
pub fn extract_source(name: &str, contents: &Bound<'_, PyAny>) -> PyResult<Source> {
    if let Ok(bytes) = contents.cast::<PyBytes>() {
        return Ok(Source::bytes(name, bytes.as_bytes()));
    }
    let columns: Vec<(String, Bound<'_, PyAny>)> = contents.extract()?;
    let extract = |(header, column): (String, Bound<'_, PyAny>)| Ok((header, extract_column(&column)?));
    Ok(Source::from_columns(name, columns.into_iter().map(extract).collect::<PyResult<Vec<_>>>()?))
}

/// `column` is a list, or a one-dimensional array of `float64` or `float32`.
fn extract_column(column: &Bound<'_, PyAny>) -> PyResult<ColumnValues> {
    // Lists come first, since a cast to an array imports NumPy.
    if let Ok(list) = column.cast::<PyList>() {
        return extract_cells(list);
    }
    if let Ok(array) = column.extract::<PyReadonlyArray1<f64>>() {
        return Ok(array.as_array().to_vec().into());
    }
    let (array, mut text) = (column.extract::<PyReadonlyArray1<f32>>()?, String::new());
    // As in a Parquet file, the `f32` nearest to 0.1 is 0.1. Otherwise a mixture could not detect rounding.
    let widen = |&value: &f32| {
        text.clear();
        let _ = write!(text, "{value:e}");
        text.parse().unwrap_or(f64::from(value))
    };
    Ok(array.as_array().iter().map(widen).collect::<Vec<f64>>().into())
}

/// Numbers if every cell is a number or missing, and otherwise text.
fn extract_cells(cells: &Bound<'_, PyList>) -> PyResult<ColumnValues> {
    if let Some(numbers) = cells.iter().map(|cell| extract_number(&cell)).collect::<Option<Vec<_>>>() {
        return Ok(numbers.into());
    }
    let format_cell = |cell: Bound<'_, PyAny>| match extract_number(&cell) {
        Some(number) if number.is_nan() => Ok(String::new()),
        Some(number) => Ok(number.to_string()),
        None => Ok(cell.str()?.to_string_lossy().into_owned()),
    };
    Ok(cells.iter().map(format_cell).collect::<PyResult<Vec<_>>>()?.into())
}

/// NaN for `None`.
fn extract_number(cell: &Bound<'_, PyAny>) -> Option<f64> {
    if let Ok(float) = cell.cast::<PyFloat>() {
        return Some(float.value());
    }
    if cell.is_none() {
        return Some(f64::NAN);
    }
    if cell.is_instance_of::<PyString>() || cell.is_instance_of::<PyBool>() {
        return None;
    }
    let number: f64 = cell.extract().ok()?;
    (!cell.is_instance_of::<PyInt>() || number.abs() < MAX_EXACT_INTEGER).then_some(number)
}

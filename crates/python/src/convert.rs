//! Rust values as Python objects.

use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use serde_json::Value;
use windrow_api::ColumnValues;

/// What `json.loads` would give for the text of `value`.
pub fn convert_json<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => py.None().into_bound_py_any(py),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Number(number) => match number.as_i128() {
            Some(integer) => integer.into_bound_py_any(py),
            None => number.as_f64().into_bound_py_any(py),
        },
        Value::String(text) => text.into_bound_py_any(py),
        Value::Array(items) => {
            let list = PyList::empty(py);
            items.iter().try_for_each(|item| list.append(convert_json(py, item)?))?;
            Ok(list.into_any())
        }
        Value::Object(pairs) => {
            let dict = PyDict::new(py);
            pairs.iter().try_for_each(|(key, item)| dict.set_item(key, convert_json(py, item)?))?;
            Ok(dict.into_any())
        }
    }
}

/// A dict of NumPy arrays for numbers and lists for text.
pub fn convert_columns(py: Python<'_>, columns: Vec<(String, ColumnValues)>) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    for (name, values) in columns {
        match values {
            ColumnValues::Numbers(numbers) => dict.set_item(name, numbers.into_pyarray(py))?,
            ColumnValues::Text(texts) => dict.set_item(name, texts)?,
        }
    }
    Ok(dict)
}

//! A fitted mixture, which scores the rows of an array.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};
use windrow_api::mcmc::mixture::{FittedModel, Predictions};

use crate::error::{ErrorDetails, JobResult};
use crate::worker::run_job;

/// A fitted mixture. It is pickled in the versioned format of `--save-model`.
#[pyclass(frozen, module = "windrow._windrow")]
pub struct Model(pub Arc<FittedModel>);

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python<'_>, json: &[u8]) -> PyResult<Self> {
        let model = serde_json::from_slice(json).map_err(|cause| {
            ErrorDetails::new("format", format!("the model cannot be read: {cause}")).into_exception(py)
        })?;
        Ok(Self(Arc::new(model)))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Bound<'py, PyBytes>,)) {
        (py.get_type::<Self>(), (self.encode(py),))
    }

    /// The contents of its file.
    fn encode<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, serde_json::json!(*self.0).to_string().as_bytes())
    }

    /// The columns that it uses. Constant and linearly dependent columns of the fit are not among them.
    fn list_columns(&self) -> Vec<String> {
        self.0.column_names().to_vec()
    }

    /// Scores `rows`, in which the model's columns are at `column_indices`. With `adds_moments`, the result also has
    /// each class's `weights`, `means` and `covariances`, over all columns of `rows`.
    fn predict<'py>(
        &self,
        rows: PyReadonlyArray2<'py, f64>,
        column_indices: Vec<usize>,
        adds_moments: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, model, [row_count, column_count]) =
            (rows.py(), self.0.clone(), [0, 1].map(|axis| rows.shape()[axis]));
        let array = rows.as_array();
        let values = array.as_slice().map_or_else(|| array.iter().copied().collect(), <[f64]>::to_vec);
        let (predictions, moments) = run_job(py, None, move |_| {
            let predictions = predict_rows(&model, &values, column_count, &column_indices)?;
            let moments = adds_moments.then(|| predictions.compute_moments(&values));
            Ok((predictions, moments))
        })?;
        let Predictions { class_count, groups, probabilities, ln_densities, outliers } = predictions;
        let labels: Vec<i64> = groups.iter().map(|group| group.map_or(-1, |index| index as i64)).collect();
        let dict = PyDict::new(py);
        dict.set_item("labels", labels.into_pyarray(py))?;
        dict.set_item("probabilities", probabilities.into_pyarray(py).reshape([row_count, class_count])?)?;
        dict.set_item("log_densities", ln_densities.into_pyarray(py))?;
        dict.set_item("outliers", outliers.into_pyarray(py))?;
        if let Some(moments) = moments {
            let weights = Vec::from_iter(moments.iter().map(|class| class.weight));
            let means = Vec::from_iter(moments.iter().flat_map(|class| &class.means).copied());
            let covariances = Vec::from_iter(moments.iter().flat_map(|class| &class.covariances).copied());
            dict.set_item("weights", weights.into_pyarray(py))?;
            dict.set_item("means", means.into_pyarray(py).reshape([class_count, column_count])?)?;
            let shape = [class_count, column_count, column_count];
            dict.set_item("covariances", covariances.into_pyarray(py).reshape(shape)?)?;
        }
        Ok(dict)
    }
}

fn predict_rows(
    model: &FittedModel,
    values: &[f64],
    column_count: usize,
    column_indices: &[usize],
) -> JobResult<Predictions> {
    let predictions = if column_indices.iter().copied().eq(0..column_count) {
        model.predict(values)
    } else {
        let rows = values.chunks_exact(column_count);
        model.predict(&Vec::from_iter(rows.flat_map(|row| column_indices.iter().map(|&index| row[index]))))
    };
    predictions.map_err(|cause| ErrorDetails::from_rows_error(cause).into())
}

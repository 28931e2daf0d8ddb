//! A finished analysis or study. Each view of it is computed when it is requested.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use windrow_api::report::{Extras, Report};
use windrow_api::study::StudyResult;
use windrow_api::{AnalysisResult, NamedDraws, OptionStyle, Warning};

use crate::convert::{convert_columns, convert_json};
use crate::error::{JobResult, describe_error};
use crate::model::Model;
use crate::worker::run_job;

/// A finished analysis or study, which `windrow.Result` wraps.
#[pyclass(frozen, module = "windrow._windrow")]
pub struct Response(Content);

#[derive(Clone)]
enum Content {
    Analysis(Arc<windrow_api::Response>),
    /// A study and its file.
    Study(Arc<StudyResult>, PathBuf),
    /// A study and the index of one of its analyses.
    Step(Arc<StudyResult>, usize),
}

impl Content {
    fn list_analyses(&self) -> Vec<&windrow_api::Response> {
        match self {
            Self::Analysis(response) => vec![response],
            Self::Study(study, _) => study.steps.iter().map(|step| &step.response).collect(),
            Self::Step(study, index) => vec![&study.steps[*index].response],
        }
    }

    /// `None` for a study.
    fn get_analysis(&self) -> Option<&windrow_api::Response> {
        self.list_analyses().pop().filter(|_| !matches!(self, Self::Study(..)))
    }

    fn build_report(&self) -> JobResult<Report> {
        let Self::Study(study, path) = self else {
            return self.list_analyses()[0].build_report().map_err(describe_error);
        };
        let mut report = study.build_report().map_err(describe_error)?;
        report.sources.push(path.clone());
        Ok(report)
    }

    /// A report to display, for which an analysis need not copy or hash its inputs.
    fn build_preview(&self) -> JobResult<Report> {
        let Some(analysis) = self.get_analysis() else { return self.build_report() };
        let section = analysis.build_section().map_err(describe_error)?;
        Ok(Report { title: section.title.clone(), sections: vec![section], ..Report::default() })
    }
}

impl Response {
    pub fn from_analysis(response: windrow_api::Response) -> Self {
        Self(Content::Analysis(response.into()))
    }

    pub fn from_study(study: StudyResult, path: PathBuf) -> Self {
        Self(Content::Study(study.into(), path))
    }

    fn compute<T: Send + 'static>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&Content) -> JobResult<T> + Send + 'static,
    ) -> PyResult<T> {
        let content = self.0.clone();
        run_job(py, None, move |_| job(&content))
    }
}

/// Each warning's code, and its message with options as keywords.
fn describe_warnings<'a>(warnings: impl IntoIterator<Item = &'a Warning>) -> Vec<(String, String)> {
    let describe =
        |warning: &Warning| (warning.code.to_string(), OptionStyle::Keyword.apply(&warning.message));
    warnings.into_iter().map(describe).collect()
}

#[pymethods]
impl Response {
    /// The code and the message of each warning.
    fn list_warnings(&self) -> Vec<(String, String)> {
        describe_warnings(self.0.list_analyses().into_iter().flat_map(|analysis| &analysis.warnings))
    }

    /// The name, the command and the response of each analysis of a study.
    fn list_steps(&self) -> Vec<(String, &'static str, Self)> {
        let Content::Study(study, _) = &self.0 else { return Vec::new() };
        let steps = study.steps.iter().enumerate();
        steps
            .map(|(index, step)| {
                let (command, _) = step.response.request.list_settings();
                (step.name.clone(), command, Self(Content::Step(study.clone(), index)))
            })
            .collect()
    }

    /// The model of a mixture.
    fn get_model(&self) -> Option<Model> {
        let model = match &self.0.get_analysis()?.result {
            AnalysisResult::Mixture(result) => &result.model,
            AnalysisResult::MultivariateMixture(result) => &result.model,
            _ => return None,
        };
        Some(Model(model.clone().into()))
    }

    /// The command's JSON.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let json = self.compute(py, |content| match content.get_analysis() {
            Some(analysis) => Ok(analysis.to_json()),
            None => Ok(content.build_report()?.results),
        })?;
        convert_json(py, &json)
    }

    /// The command's text.
    fn format_text(&self, py: Python<'_>) -> PyResult<String> {
        self.compute(py, |content| {
            Ok(content
                .list_analyses()
                .iter()
                .map(|analysis| analysis.format_text())
                .collect::<Vec<_>>()
                .join("\n"))
        })
    }

    /// The report as an HTML fragment.
    fn render_html(&self, py: Python<'_>) -> PyResult<String> {
        self.compute(py, |content| content.build_preview()?.render_fragment().map_err(describe_error))
    }

    /// The name, the description and the SVG of each chart of the report.
    fn render_charts(&self, py: Python<'_>) -> PyResult<Vec<(String, String, String)>> {
        self.compute(py, |content| {
            let report = content.build_preview()?;
            let charts = report.list_charts().into_iter();
            charts
                .map(|(name, chart)| {
                    Ok((name, chart.alt_text().to_owned(), chart.to_svg().map_err(describe_error)?))
                })
                .collect()
        })
    }

    /// The columns of each table of the report.
    fn build_tables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let tables: Vec<_> = self.compute(py, |content| {
            let report = content.build_preview()?;
            Ok(report
                .list_tables()
                .into_iter()
                .map(|(name, table)| (name, table.to_output_table().into_columns()))
                .collect())
        })?;
        let dict = PyDict::new(py);
        tables
            .into_iter()
            .try_for_each(|(name, columns)| dict.set_item(name, convert_columns(py, columns)?))?;
        Ok(dict)
    }

    /// An array for each quantity: by chain and draw for Markov chains, and otherwise by draw.
    fn copy_draws<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let NamedDraws { chain_count, columns } = self.compute(py, |content| {
            Ok(content.get_analysis().map(|analysis| analysis.result.copy_draws()).unwrap_or_default())
        })?;
        let dict = PyDict::new(py);
        for (name, draws) in columns {
            let shape = chain_count.map_or(vec![draws.len()], |count| vec![count, draws.len() / count]);
            dict.set_item(name, draws.into_pyarray(py).reshape(shape)?)?;
        }
        Ok(dict)
    }

    /// Writes the report in `directory`. Returns its page, and the code and the message of each warning.
    fn save_report(
        &self,
        py: Python<'_>,
        directory: PathBuf,
        png: bool,
        parquet: bool,
    ) -> PyResult<(PathBuf, Vec<(String, String)>)> {
        let saved = self.compute(py, move |content| {
            content.build_report()?.save(&directory, Extras { png, parquet }).map_err(describe_error)
        })?;
        Ok((saved.page, describe_warnings(&saved.warnings)))
    }
}

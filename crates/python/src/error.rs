//! Errors as the exceptions of `windrow._errors`.

use pyo3::prelude::*;
use windrow_api::mcmc::mixture::MixtureError;
use windrow_api::{DataError, DataErrorKind, Error, OptionStyle};

/// The arguments of `windrow._errors.create_error`.
#[derive(Default, IntoPyObject)]
pub struct ErrorDetails {
    code: &'static str,
    message: String,
    keyword: Option<String>,
    source: Option<String>,
    line: Option<u64>,
    column: Option<String>,
}

impl ErrorDetails {
    pub fn new(code: &'static str, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), ..Self::default() }
    }

    pub fn from_invalid_value(keyword: &str, reason: impl std::fmt::Display) -> Self {
        let message = format!("invalid value for `{keyword}=`: {reason}");
        Self { keyword: Some(keyword.to_owned()), ..Self::new("option", message) }
    }

    /// The details of `error`, whose message names options in `style`.
    pub fn from_error(error: &Error, style: OptionStyle) -> Self {
        let (source, line) = error.location().unzip();
        Self {
            code: if error.is_not_found() { "not-found" } else { error.code() },
            message: style.apply(&error.to_string()),
            keyword: error.option().map(|key| key.replace('-', "_")),
            source,
            line: line.flatten(),
            column: error.column(),
        }
    }

    /// An error in an array that a model scores. As in other columns in memory, its first row is line 2.
    pub fn from_rows_error(cause: MixtureError) -> Self {
        let line = if let MixtureError::Entry { index, .. } = cause { Some(index as u64 + 2) } else { None };
        let errors = vec![DataError { line, kind: DataErrorKind::Mixture(cause), other_lines: Vec::new() }];
        Self::from_error(&Error::Data { file: "<data>".to_owned(), errors }, OptionStyle::Keyword)
    }

    pub fn into_exception(self, py: Python<'_>) -> PyErr {
        let create =
            || py.import("windrow._errors")?.call_method("create_error", (), Some(&self.into_pyobject(py)?));
        create().map_or_else(|failure| failure, PyErr::from_value)
    }
}

/// Boxed, since it is the error of every job's result.
pub type JobResult<T> = Result<T, Box<ErrorDetails>>;

/// For `map_err`.
pub fn describe_error(error: impl Into<Error>) -> Box<ErrorDetails> {
    ErrorDetails::from_error(&error.into(), OptionStyle::Keyword).into()
}

//! `predict`: streams new rows through a saved model.

use std::io::{self, Write};

use windrow_mcmc::mixture::{FittedModel, MixtureError, Predictions, Size};
use windrow_sheet::{
    AddedCell, Entry, ErrorKind, MeasurementFile, ObservationFile, ReadOptions, Role, Source,
    scan_measurements, scan_observations,
};

use super::observations::{get_size, to_observation};
use super::outputs::{MembershipColumns, to_entry_error};
use crate::context::Progress;
use crate::error::{DataErrorKind, Error, Result};
use crate::input::model::read_model;
use crate::input::session::Session;
use crate::request::predict::PredictRequest;
use crate::result::predict::{PredictResult, RowCounts};

/// The header of a column of values that has no name of its own.
pub const DEFAULT_HEADER: &str = "value";

enum DataFile {
    Observations(ObservationFile),
    Measurements(MeasurementFile),
}

pub fn run(request: &PredictRequest, session: &mut Session) -> Result<PredictResult> {
    let model = read_model(&session.open_input(&request.model)?)?;
    let (source, options) = (session.open_input(&request.data)?, request.reading.get_for_data());
    let headers = request.reading.list_value_headers();
    if !headers.is_empty() && headers.len() != model.column_names().len() {
        let message = format!(
            "the model has the columns {:?}; give --column value=HEADER once for each, in that order, or not at all",
            model.column_names()
        );
        return Err(Error::invalid_option("column", message));
    }
    let file = match model.get_size() {
        Some(size) => {
            DataFile::Observations(scan_one_column(&source, options, &model.column_names()[0], size)?)
        }
        None if headers.is_empty() => {
            DataFile::Measurements(scan_measurements(&source, model.column_names(), &options)?)
        }
        None => DataFile::Measurements(scan_measurements(&source, &headers, &options)?),
    };
    let (layout, warnings) = match &file {
        DataFile::Observations(file) => (&file.layout, &file.warnings),
        DataFile::Measurements(file) => (&file.layout, &file.warnings),
    };
    session.add_warnings(warnings);
    session.check_cancelled(Progress::Computing)?;
    let mut counts = None;
    if let Some(path) = &request.out {
        session.write_output(path, |output| {
            score_rows(&model, &file, output).map(|actual| counts = Some(actual))
        })?;
    }
    // The counts are needed even if no output is named, or if the context discards it.
    let counts = counts.map_or_else(|| score_rows(&model, &file, &mut io::sink()), Ok);
    let counts = counts.map_err(Error::from_io("score", source.name()))?;
    Ok(PredictResult { model, counts, has_output: request.out.is_some(), layout: layout.clone() })
}

/// Reads the column that the model was fitted to. One with another header is taken only if the user names it, or if
/// either header is the default.
fn scan_one_column(
    source: &Source,
    options: ReadOptions,
    header: &str,
    expected: Size,
) -> Result<ObservationFile> {
    let mut named = options.clone();
    if header != DEFAULT_HEADER
        && options.columns.iter().all(|(role, _)| !matches!(role, Role::Value | Role::Lower))
    {
        named.columns.push((Role::Value, header.to_owned()));
    }
    let is_unnamed = |file: &ObservationFile| {
        file.layout
            .column(Role::Value)
            .is_none_or(|column| column.header.is_empty() || column.header == DEFAULT_HEADER)
    };
    let file = scan_observations(source, &named).or_else(|error| match &error {
        windrow_sheet::Error::Input { errors, .. }
            if errors.iter().any(|error| matches!(error.kind, ErrorKind::NoSuchColumn { .. })) =>
        {
            scan_observations(source, &options).ok().filter(is_unnamed).ok_or(error)
        }
        _ => Err(error),
    })?;
    let kind = match get_size(&file.layout)? {
        actual if actual == expected => return Ok(file),
        _ if expected == Size::None => DataErrorKind::UnexpectedSize,
        _ => DataErrorKind::Mixture(MixtureError::SizeRequired { size: expected }),
    };
    Err(Error::in_data(source.name(), None, kind))
}

fn score_rows<'m>(model: &'m FittedModel, file: &DataFile, output: &mut dyn Write) -> io::Result<RowCounts> {
    let columns = MembershipColumns::new(model);
    let mut counts = RowCounts::new(model);
    let mut record = |predictions: Result<Predictions, MixtureError>, cells: &mut Vec<AddedCell<'m>>| {
        let predictions = predictions.map_err(to_entry_error)?;
        counts.add(&predictions);
        columns.append_cells(&predictions, cells);
        Ok(())
    };
    let predict_entries = |entries: &[Entry]| {
        model.predict_observations(&entries.iter().map(to_observation).collect::<Vec<_>>())
    };
    let headers = columns.list_headers();
    match file {
        DataFile::Observations(file) => {
            file.annotate(&headers, |entries, cells| record(predict_entries(entries), cells), output)
        }
        DataFile::Measurements(file) => {
            file.annotate(&headers, |rows, cells| record(model.predict(rows), cells), output)
        }
    }?;
    Ok(counts)
}

//! Fits a mixture to several columns.

use std::ops::ControlFlow;

use super::data::prepare::Prepared;
use super::data::table::Table;
use super::result::Fit;
use super::select::search::select_model;
use super::settings::Settings;
use super::summary::summarise_selection;
use crate::mixture::error::MixtureError;
use crate::mixture::progress::{Monitor, Progress};

/// Fits a mixture to the rows of `table`, choosing whatever `settings` leave open.
///
/// The same table and settings give the same result on any number of threads. The choice of the model does not
/// depend on the seed, the columns' units, or the order of rows and columns.
pub fn fit(table: &Table, settings: &Settings) -> Result<Fit, MixtureError> {
    fit_with_progress(table, settings, &|_| ControlFlow::Continue(()))
}

/// As [`fit`], calling `progress` often and from any thread. A `Break` ends the fit with [`MixtureError::Cancelled`].
pub fn fit_with_progress(
    table: &Table,
    settings: &Settings,
    progress: &(dyn Fn(Progress) -> ControlFlow<()> + Sync),
) -> Result<Fit, MixtureError> {
    settings.check()?;
    let monitor = Monitor(progress);
    monitor.report(Progress::Searching)?;
    let prepared = Prepared::new(table)?;
    let selection = select_model(&prepared, settings, monitor)?;
    summarise_selection(&prepared, &selection, settings, monitor)
}

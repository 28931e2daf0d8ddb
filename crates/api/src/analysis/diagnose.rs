//! `diagnose`: whether any sampler's draws can be trusted.

use windrow_mcmc::{ConvergenceWarning, Draws};
use windrow_sheet::{DrawsFile, Warning, read_draws};

use crate::context::Progress;
use crate::error::{DataErrorKind, Error, Result};
use crate::input::session::Session;
use crate::request::diagnose::DiagnoseRequest;
use crate::result::diagnose::DiagnoseResult;

pub fn run(request: &DiagnoseRequest, session: &mut Session) -> Result<DiagnoseResult> {
    // A chain agrees perfectly with its own copy, which would pass for convergence.
    for (index, path) in request.data.iter().enumerate() {
        if request.data[..index].iter().any(|earlier| session.is_same_input(earlier, path)) {
            let message = format!("{} is named twice; name each chain's file once", path.display());
            return Err(Error::invalid_option("data", message));
        }
    }
    let sources = request.data.iter().map(|path| session.open_input(path)).collect::<Result<Vec<_>>>()?;
    let DrawsFile { names, chain_count, columns, divergences, layout, warnings } =
        read_draws(&sources, &request.reading.get_for_data())?;
    let draws = Draws::new(names, chain_count, columns)
        .map_err(|cause| Error::in_data(&layout.file, None, DataErrorKind::Draws(cause)))?;

    session.check_cancelled(Progress::Computing)?;
    let level = session.level;
    let parameters = draws.summarise(level);
    let convergence_warnings = ConvergenceWarning::from_run(&draws, &parameters, divergences.unwrap_or(0));
    session.add_warnings(&convergence_warnings);
    session.add_warnings(&warnings);
    let count_non_finite = |warning: &Warning| match warning {
        Warning::NotFinite { parameters, .. } => parameters.len(),
        _ => 0,
    };
    let non_finite_count = warnings.iter().map(count_non_finite).sum();
    Ok(DiagnoseResult {
        draws,
        parameters,
        divergences,
        level,
        convergence_warnings,
        non_finite_count,
        layout,
    })
}

//! Fits the normal model a second time, by NUTS, to check the grid.

use windrow_crop::NormalFit;
use windrow_dist::Summary;
use windrow_mcmc::nuts::{NormalModel, Nuts};
use windrow_report::Warning;
use windrow_sim::Streams;

use crate::context::Progress;
use crate::error::{Error, Result};
use crate::input::session::Session;
use crate::result::cross_check::CrossCheck;

/// Keeps these chains' streams apart from the harvest's.
const STREAM_LABEL: u64 = u64::MAX;
/// Monte Carlo error alone exceeds this many standard errors about once in 100,000 comparisons.
const STANDARD_ERRORS_ALLOWED: f64 = 4.5;
/// The grid's step blurs a quantile by up to about this fraction of the range.
const GRID_ERROR: f64 = 0.01;

pub fn cross_check_by_nuts(fits: &[NormalFit], session: &mut Session) -> Result<Vec<CrossCheck>> {
    let streams = Streams::new(session.seed).child(STREAM_LABEL);
    // Short steps and long chains, so that no seed loses convergence by chance on a small sample's funnel.
    let nuts = Nuts { draws: 2500, target_acceptance: 0.95, ..Nuts::default() };
    let mut checks = Vec::new();
    for (fit, index) in fits.iter().zip(0..) {
        let subject = format!("{} {}", fit.block, fit.quantity).trim().to_owned();
        session.check_cancelled(Progress::Computing)?;
        let to_error = |cause| Error::CrossCheck { subject: subject.clone(), cause };
        let model = NormalModel::new(&fit.values, Some(fit.mean_prior), Some(fit.sd_prior))
            .map_err(|cause| to_error(cause.into()))?;
        let sampled = nuts.sample(&model, streams.child(index)).map_err(|cause| to_error(cause.into()))?;
        let parameters = sampled.draws.summarise(session.level);
        let warnings = sampled.warnings(&parameters);
        for warning in &warnings {
            session.warnings.push(Warning::new(
                "cross-check-not-converged",
                format!("In the cross-check of the {subject}: {warning}"),
            ));
        }
        for (nuts, grid) in parameters.into_iter().zip([fit.mean, fit.sd]) {
            let agrees = agree(&grid, &nuts.summary);
            let draws = sampled.draws.column(&nuts.name).unwrap_or_default();
            let chains = draws.chunks(sampled.draws.iterations()).map(<[f64]>::to_vec).collect();
            let (name, converged) = (format!("{subject}.{}", nuts.name), warnings.is_empty());
            checks.push(CrossCheck { name, grid, nuts, agrees, converged, chains });
        }
    }
    let differing: Vec<&str> =
        checks.iter().filter(|check| !check.agrees).map(|check| check.name.as_str()).collect();
    if !differing.is_empty() {
        let message = format!(
            "NUTS and the grid differ on {}. Sample more trees, or state firmer priors.",
            differing.join(", ")
        );
        session.warnings.push(Warning::new("cross-check-differs", message));
    }
    Ok(checks)
}

/// Compares quantiles, which every posterior has.
fn agree(grid: &Summary, nuts: &Summary) -> bool {
    let (error, grid_error) = (nuts.mc_error, GRID_ERROR * (grid.upper - grid.lower));
    [
        (grid.median, nuts.median, error.median),
        (grid.lower, nuts.lower, error.lower),
        (grid.upper, nuts.upper, error.upper),
    ]
    .iter()
    .all(|(grid, nuts, error)| (grid - nuts).abs() <= STANDARD_ERRORS_ALLOWED * error + grid_error)
}

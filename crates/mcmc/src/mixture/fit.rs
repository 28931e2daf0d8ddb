//! Fits a mixture to one column.

use std::ops::ControlFlow;
use std::sync::Arc;

use rayon::prelude::*;
use windrow_sim::Streams;

use super::check::review::Review;
use super::data::observations::Observations;
use super::data::recording::Recorded;
use super::error::MixtureError;
use super::family::Family;
use super::fitted::groups::{find_boundaries, summarise_groups};
use super::fitted::predict::{Fitted, KEPT_DRAW_COUNT, thin_draws};
use super::fitted::run::run_chains;
use super::model::cells::Cells;
use super::model::likelihood::Scratch;
use super::model::predictive::check_fit;
use super::model::spec::Parameters;
use super::progress::{Monitor, Progress};
use super::result::Fit;
use super::select::choice::choose_model;
use super::select::families::{BLOCK_LENGTH, prepare_families};
use super::settings::Settings;

/// The predictive check is averaged over fewer draws once they make more distinct rows than this together.
const MAX_CHECKED_ROWS: usize = 50_000;

/// Fits a mixture to `data`, choosing whatever `settings` leave open.
///
/// The same data and settings give the same result on any number of threads. The seed changes the
/// draws, but not the comparison of models.
pub fn fit(data: &Observations, settings: &Settings) -> Result<Fit, MixtureError> {
    fit_with_progress(data, settings, &|_| ControlFlow::Continue(()))
}

/// As [`fit`], calling `progress` often and from any thread. A `Break` ends the fit with [`MixtureError::Cancelled`].
pub fn fit_with_progress(
    data: &Observations,
    settings: &Settings,
    progress: &(dyn Fn(Progress) -> ControlFlow<()> + Sync),
) -> Result<Fit, MixtureError> {
    settings.check()?;
    let monitor = Monitor(progress);
    monitor.report(Progress::Searching)?;
    let (recorded, families) = prepare_families(data, settings)?;
    let mut choice = choose_model(&families, data, settings, monitor)?;
    let (chosen, streams) = (&choice.chosen, Streams::new(settings.seed));
    let run = run_chains(&chosen.posterior, &mut choice.sampler, settings, streams.child(0), monitor)?;
    let (model, recording) = (chosen.model(), recorded.recording);
    let groups = summarise_groups(chosen.prepared, &choice.groups, &run, settings.level);
    let fitted = Fitted {
        model,
        recording,
        size: data.size(),
        groups: groups
            .iter()
            .map(|group| group.components.iter().map(|number| number - 1).collect())
            .collect(),
        draws: thin_draws(&run.thinned, KEPT_DRAW_COUNT).into_iter().cloned().collect(),
    };
    let checked_count = (MAX_CHECKED_ROWS / data.distinct().len()).clamp(4, 12);
    let check = check_fit(&chosen.posterior, &thin_draws(&fitted.draws, checked_count), streams.child(1));
    let (log_likelihood, (boundaries, warnings)) = rayon::join(
        || compute_ln_likelihood(model.family, &recorded, &chosen.find_mle(choice.sampler.points())),
        || {
            let review =
                Review { choice: &choice, run: &run, fitted: &fitted, check: &check, data, settings };
            (
                find_boundaries(chosen.prepared, &fitted, &chosen.modes[0].parameters, settings.level),
                review.list_warnings(),
            )
        },
    );
    Ok(Fit {
        groups,
        boundaries,
        priors: chosen.posterior.layout.describe(model, &settings.priors),
        group_probabilities: choice.group_probabilities,
        model,
        parameters: run.summaries,
        draws: run.draws,
        candidates: choice.candidates,
        log_likelihood,
        converged: run.converged,
        rounding: Some(recording.rounding.step).filter(|&step| step > f64::from(model.family.is_count())),
        heaping: recorded.heaping.clone(),
        check,
        warnings,
        fitted,
        recorded: Arc::new(recorded),
    })
}

/// The log-likelihood of every interval, with no binning.
fn compute_ln_likelihood(family: Family, recorded: &Recorded, parameters: &Parameters) -> f64 {
    let blocks = recorded.rounded.par_chunks(BLOCK_LENGTH).chain(recorded.censored.par_chunks(BLOCK_LENGTH));
    let compute_block = |block| {
        parameters.compute_ln_likelihood(
            &Cells::new(family, block, recorded.recording.truncation),
            &mut Scratch::default(),
        )
    };
    blocks.map(compute_block).collect::<Vec<f64>>().into_iter().sum()
}

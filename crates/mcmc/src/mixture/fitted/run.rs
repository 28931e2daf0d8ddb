//! Running the chains until they have enough draws, and naming what they drew.

use std::mem::take;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use windrow_sim::Streams;

use crate::diagnostics::ParameterSummary;
use crate::draws::Draws;
use crate::kernels::chain::{Chain, Kernel};
use crate::kernels::warm_up::Sampler;
use crate::mixture::error::MixtureError;
use crate::mixture::family::Family;
use crate::mixture::family::SHARE;
use crate::mixture::model::posterior::Posterior;
use crate::mixture::model::spec::{Model, Parameters};
use crate::mixture::progress::{Monitor, Progress};
use crate::mixture::settings::Settings;

/// Draws that take a chain away from the pilot's point at which it starts.
const BURN_IN: usize = 10;
/// The draws in all chains before the first look at the diagnostics, and the fewest in one chain.
const FIRST_DRAW_COUNT: usize = 2000;
const MIN_FIRST_LENGTH: usize = 250;
/// A run with a smaller effective sample size starts afresh, and one with a larger is extended.
const MIN_KEPT_ESS: f64 = 450.0;
/// Draws between reports of progress.
const PROGRESS_INTERVAL: usize = 250;
/// About this many points are kept whole, for refitting the proposal and for the groups.
const KEPT_POINT_COUNT: usize = 2000;
/// A run is not extended once it has cost this many terms: about ten seconds of one core.
const MAX_TERM_COUNT: f64 = 2e9;
/// The rows that a lognormal component needs for its mean and sd to have stable posterior moments.
const MIN_LOGNORMAL_ROWS: f64 = 10.0;

/// The outcome of a run.
pub struct Run {
    pub draws: Draws,
    pub summaries: Vec<ParameterSummary>,
    pub converged: bool,
    /// Whether the run would have gone on but for its cap.
    pub is_capped: bool,
    /// Evenly thinned draws in the sampler's coordinates, end to end.
    pub points: Vec<f64>,
    /// The same as parameters, with components in their reported order.
    pub thinned: Vec<Parameters>,
    /// For each reported component, its label in the sampler.
    pub order: Vec<usize>,
}

/// Where a reported parameter of a component comes from.
#[derive(Clone, Copy)]
enum Source {
    Share,
    Slot(usize),
    Mean,
    Sd,
}

/// The reported parameters. Every family of measurements has a `mean` and an `sd`.
fn list_reported(family: Family) -> Vec<(&'static str, Source)> {
    let slots = family.parameter_names().iter().enumerate().map(|(slot, &name)| (name, Source::Slot(slot)));
    let mut reported = vec![(SHARE, Source::Share)];
    if !family.is_count() {
        reported.extend([("mean", Source::Mean), ("sd", Source::Sd)]);
    }
    for (name, source) in slots {
        match reported.iter_mut().find(|(known, _)| *known == name) {
            Some(known) => known.1 = source,
            None => reported.push((name, source)),
        }
    }
    reported
}

/// What one chain has drawn.
struct Trace<'a> {
    chain: Chain<Posterior<'a>>,
    /// The draws of each reported parameter of each label, then of the share of extra zeros.
    columns: Vec<Vec<f64>>,
    points: Vec<f64>,
}

impl Trace<'_> {
    /// Adds `count` draws, keeping one point in `thinning`.
    fn extend(&mut self, kernel: &Kernel, count: usize, thinning: usize) {
        let family = self.chain.target.model.family;
        let reported = list_reported(family);
        let mut point = Vec::new();
        for _ in 0..count {
            self.chain.step_exact(kernel);
            self.chain.point().clone_into(&mut point);
            if self.columns[0].len().is_multiple_of(thinning) {
                self.points.extend_from_slice(&point);
            }
            self.chain.target.unpack(&point);
            let Parameters { components, ln_weights } = &self.chain.target.parameters;
            let mut columns = self.columns.iter_mut();
            for (_, source) in &reported {
                for ((&component, ln_weight), column) in components.iter().zip(ln_weights).zip(&mut columns) {
                    column.push(match *source {
                        Source::Share => ln_weight.exp(),
                        Source::Slot(slot) => component[slot],
                        Source::Mean => family.get_implementation().compute_moments(component, 1.0).0,
                        Source::Sd => family.get_implementation().compute_moments(component, 1.0).1,
                    });
                }
            }
            columns.for_each(|column| column.push(ln_weights[components.len()].exp()));
        }
    }
}

/// Draws as many as `settings` ask for, or extends the run until it converges or reaches its cap.
pub fn run_chains(
    posterior: &Posterior<'_>,
    sampler: &mut Sampler<Posterior<'_>>,
    settings: &Settings,
    streams: Streams,
    monitor: Monitor,
) -> Result<Run, MixtureError> {
    let (model, chains) = (posterior.model, settings.chains);
    let width = model.components * list_reported(model.family).len() + usize::from(model.zero_inflated);
    let max_length = Settings::MAX_VALUES / (chains * width);
    MixtureError::check_limit(
        "draws",
        settings.draws.unwrap_or(max_length),
        Settings::MIN_DRAWS,
        max_length,
    )?;
    let first_length = settings.draws.unwrap_or((FIRST_DRAW_COUNT / chains).max(MIN_FIRST_LENGTH));
    sampler.finish_tuning(first_length * chains);
    let start_trace = |index: usize| {
        let mut chain = sampler.start_chain(index, chains, streams.stream(index as u64));
        (0..BURN_IN).for_each(|_| chain.step_surrogate(&sampler.kernel));
        Trace { chain, columns: vec![Vec::new(); width], points: Vec::new() }
    };
    let mut traces: Vec<Trace<'_>> = (0..chains).into_par_iter().map(start_trace).collect();
    let (done, mut length, thinning) =
        (AtomicUsize::new(0), first_length, (first_length * chains).div_ceil(KEPT_POINT_COUNT));
    let (mut term_count, mut restart_count) = (0.0, 0);
    loop {
        traces.par_iter_mut().try_for_each(|trace| {
            trace.chain.adopt_kernel(&sampler.kernel);
            let missing = length - trace.columns[0].len();
            trace.columns.iter_mut().for_each(|column| column.reserve_exact(missing));
            for count in
                (0..missing).step_by(PROGRESS_INTERVAL).map(|first| PROGRESS_INTERVAL.min(missing - first))
            {
                trace.extend(&sampler.kernel, count, thinning);
                monitor.report(Progress::Sampling {
                    done: done.fetch_add(count, Ordering::Relaxed) + count,
                    total: length * chains,
                })?;
            }
            Ok::<_, MixtureError>(())
        })?;
        let mut run = gather_run(posterior, &mut traces, settings)?;
        if run.converged || settings.draws.is_some() {
            return Ok(run);
        }
        term_count += count_terms(posterior, &sampler.kernel, length * chains);
        let records: Vec<_> = traces.iter_mut().map(|trace| take(&mut trace.chain.record)).collect();
        sampler.strengthen_kernel(&records, &run.points);
        let is_too_costly = term_count > MAX_TERM_COUNT;
        let cap = Settings::MAX_CHAIN_LENGTH.min(max_length);
        if length >= cap || is_too_costly {
            run.is_capped = true;
            return Ok(run);
        }
        let min_ess = run
            .summaries
            .iter()
            .filter_map(|parameter| parameter.diagnostics.get_min_ess())
            .fold(f64::INFINITY, f64::min);
        // Chains that stuck would spoil the diagnostics of a far longer run, so their draws count as warm-up.
        let is_warm_up = min_ess < MIN_KEPT_ESS;
        if is_warm_up {
            done.store(0, Ordering::Relaxed);
            for trace in &mut traces {
                trace.columns.iter_mut().chain([&mut trace.points]).for_each(Vec::clear);
            }
        }
        restart_count += u8::from(is_warm_up && restart_count < 2);
        let growth = if is_warm_up {
            if restart_count == 1 { 1.0 } else { 1.5 }
        } else {
            (1.2 * Settings::TARGET_ESS / min_ess).max(1.3)
        };
        length = ((length as f64 * growth) as usize).next_multiple_of(100).min(cap);
    }
}

/// Roughly how many times `draw_count` draws evaluate a class at a cell.
fn count_terms(posterior: &Posterior<'_>, kernel: &Kernel, draw_count: usize) -> f64 {
    // Each pass over the cells has an overhead.
    let moves = kernel.get_draw_cost() * (posterior.cells.padded_len() + 60) as f64;
    let correction: usize = posterior.exact_cells.iter().map(|cells| cells.padded_len()).sum();
    (moves + correction as f64) * (draw_count * posterior.model.classes()) as f64
}

fn gather_run(
    posterior: &Posterior<'_>,
    traces: &mut [Trace<'_>],
    settings: &Settings,
) -> Result<Run, MixtureError> {
    let kept: Vec<&[f64]> =
        traces.iter().flat_map(|trace| trace.points.chunks_exact(posterior.layout.get_dimension())).collect();
    let points: Vec<f64> =
        kept.iter().step_by((kept.len() / KEPT_POINT_COUNT).max(1)).copied().flatten().copied().collect();
    let mut unpacker = posterior.clone();
    let mut thinned: Vec<Parameters> = points
        .chunks_exact(posterior.layout.get_dimension())
        .map(|point| unpacker.unpack_parameters(point))
        .collect();
    let order = order_components(posterior, &thinned);
    if !order.is_sorted() {
        for draw in &mut thinned {
            let old = draw.clone();
            for (index, &label) in order.iter().enumerate() {
                (draw.components[index], draw.ln_weights[index]) =
                    (old.components[label], old.ln_weights[label]);
            }
        }
    }
    let join_column = |(name, index): (String, usize)| {
        let joined = traces.iter().map(|trace| &trace.columns[index][..]).collect::<Vec<_>>().concat();
        // A run of a stated length is over, and need not be held twice.
        if settings.draws.is_some() {
            traces.iter_mut().for_each(|trace| trace.columns[index] = Vec::new());
        }
        (name, joined)
    };
    let (names, columns) = name_columns(posterior.model, &order).into_iter().map(join_column).unzip();
    let draws = Draws::new(names, traces.len(), columns)?;
    let mut summaries = draws.summarise(settings.level);
    let converged = summaries.iter().all(|parameter| parameter.diagnostics.meets(Settings::TARGET_ESS));
    drop_missing_moments(posterior, &order, &mut summaries);
    Ok(Run { draws, summaries, converged, is_capped: false, points, thinned, order })
}

/// The sampler's labels in rising order of median mean, except that one with a prior of its own keeps its number.
fn order_components(posterior: &Posterior<'_>, draws: &[Parameters]) -> Vec<usize> {
    let (layout, family) = (&posterior.layout, posterior.model.family.get_implementation());
    let compute_median_mean = |label: usize| {
        let sampled = draws.iter().step_by(draws.len().div_ceil(250));
        let mut means: Vec<f64> =
            sampled.map(|draw| family.compute_moments(draw.components[label], 1.0).0).collect();
        let middle = means.len() / 2;
        *means.select_nth_unstable_by(middle, f64::total_cmp).1
    };
    let labels = layout.exchangeable.iter().map(|(index, _)| layout.free_classes[*index]);
    let mut ranked: Vec<(f64, usize)> =
        labels.clone().map(|label| (compute_median_mean(label), label)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut order: Vec<usize> = (0..posterior.model.components).collect();
    labels.zip(ranked).for_each(|(index, (_, label))| order[index] = label);
    order
}

/// Each reported parameter's name, and its column in a trace.
fn name_columns(model: Model, order: &[usize]) -> Vec<(String, usize)> {
    let mut named = Vec::new();
    for (index, (name, _)) in list_reported(model.family).into_iter().enumerate() {
        named.extend(
            (1..)
                .zip(order)
                .map(|(number, label)| (format!("{name}[{number}]"), index * order.len() + label)),
        );
    }
    named.extend(model.zero_inflated.then(|| ("zero_share".to_owned(), named.len())));
    named
}

/// Removes the means and sds that the posterior does not have.
///
/// One of several components may be empty, and so has only the moments of its prior. And those of a small
/// lognormal component's own mean and sd hang on a tail that no chain reaches.
fn drop_missing_moments(posterior: &Posterior<'_>, order: &[usize], summaries: &mut [ParameterSummary]) {
    let model = posterior.model;
    let (shares, rest) = summaries.split_at_mut(model.components);
    for ((_, source), parameters) in
        list_reported(model.family)[1..].iter().zip(rest.chunks_mut(model.components))
    {
        for ((parameter, share), label) in parameters.iter_mut().zip(&*shares).zip(order) {
            let (has_mean, has_sd) = match *source {
                Source::Slot(slot) if model.classes() > 1 => {
                    let mut coordinates = posterior.layout.coordinates.iter();
                    let coordinate = coordinates.find(|coordinate| {
                        coordinate.slot == Some(slot) && coordinate.components.contains(label)
                    });
                    coordinate.map_or((true, true), |coordinate| coordinate.prior.has_moments())
                }
                Source::Mean | Source::Sd if model.family == Family::Lognormal => {
                    let is_large = share.summary.lower * posterior.cells.row_count >= MIN_LOGNORMAL_ROWS;
                    (is_large, is_large)
                }
                _ => (true, true),
            };
            parameter.summary.mean.take_if(|_| !has_mean);
            parameter.summary.sd.take_if(|_| !has_sd);
            parameter.diagnostics.mcse_mean.take_if(|_| !has_sd);
        }
    }
}

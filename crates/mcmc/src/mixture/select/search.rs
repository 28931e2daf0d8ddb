//! The search over families and numbers of components.
//!
//! The plain families and whichever family leads explore: they grow their fits one component at a time. The
//! others follow, and only refit the best allocation of the rows that an explorer found.

use rayon::prelude::*;

use super::candidate::{CandidateModel, Origins, find_most_probable};
use super::families::PreparedFamily;
use crate::mixture::data::observations::{Censoring, Observations};
use crate::mixture::error::MixtureError;
use crate::mixture::family::Family;
use crate::mixture::model::spec::Model;
use crate::mixture::progress::{Monitor, Progress};
use crate::mixture::settings::Settings;

/// A follower with more components than the leader may have this many more parameters.
const MAX_EXTRA_PARAMETERS: usize = 2;

/// The fraction of rows misplaced by a fit that hides a row of like groups.
const MIN_HIDDEN_MISPLACED: f64 = 0.08;

/// Models that differ only in their number of components.
struct Series<'a> {
    prepared: &'a PreparedFamily,
    /// The model that would be added next.
    next: Model,
    max_components: usize,
    candidates: Vec<CandidateModel<'a>>,
}

/// Fits the models that `settings` leave open, and any with fewer components than were stated.
pub fn search_models<'a>(
    families: &'a [PreparedFamily],
    data: &Observations,
    settings: &Settings,
    monitor: Monitor,
) -> Result<Vec<CandidateModel<'a>>, MixtureError> {
    let mut all_series = create_series(families, data, settings);
    let lookahead = settings.components.unwrap_or(if settings.equal_spreads { 4 } else { 2 });
    while extend_series(&mut all_series, lookahead, settings, monitor)? {}
    // One wide component can cover several narrow ones, and gain little until nearly all are split from it.
    if settings.components.is_none()
        && find_leader(&all_series, settings).is_some_and(|leader| {
            let check = leader.check_fit_at_mode();
            check.is_poor() && check.misplaced > MIN_HIDDEN_MISPLACED
        })
    {
        while extend_series(&mut all_series, settings.max_components, settings, monitor)? {}
    }
    Ok(all_series.into_iter().flat_map(|series| series.candidates).collect())
}

/// Whether `model` may be chosen, rather than being there only to hold the others against.
pub fn is_eligible(model: Model, settings: &Settings) -> bool {
    settings.family.is_none_or(|family| family == model.family)
}

/// A series for each family, and with no family stated one more with extra zeros if the data could have any.
fn create_series<'a>(
    families: &'a [PreparedFamily],
    data: &Observations,
    settings: &Settings,
) -> Vec<Series<'a>> {
    let tries_zeros = settings.family.is_none() && !settings.zero_inflated && may_have_extra_zeros(data);
    let mut all_series = Vec::new();
    for prepared in families {
        for zero_inflated in [settings.zero_inflated].into_iter().chain(tries_zeros.then_some(true)) {
            let next = Model {
                family: prepared.family,
                components: 1,
                equal_spreads: settings.equal_spreads,
                zero_inflated,
            };
            let is_identified = |&components: &usize| {
                Model { components, ..next }.dimension() as f64 <= prepared.max_identifiable_parameters
            };
            let limit = settings.max_components.min(data.distinct().len()).min((data.rows() / 2.0) as usize);
            let max_components = match settings.components {
                _ if !is_eligible(next, settings) => 1,
                Some(stated) => stated,
                None => (1..=limit).rfind(is_identified).unwrap_or(usize::from(all_series.is_empty())),
            };
            all_series.push(Series { prepared, next, max_components, candidates: Vec::new() });
        }
    }
    all_series
}

/// Whether zero is the least value, or is far commoner than the values beside it.
fn may_have_extra_zeros(data: &Observations) -> bool {
    let rows = data.distinct();
    let Some(zero) = rows.iter().position(|row| row.value == 0.0 && row.censoring == Censoring::None) else {
        return false;
    };
    let beside =
        [zero.wrapping_sub(1), zero + 1].map(|index| rows.get(index).map_or(0.0, |row| row.frequency));
    data.range().0 == 0.0 || rows[zero].frequency > 2.0 * beside[0].max(beside[1]) + 2.0
}

fn find_leader<'s, 'a>(all_series: &'s [Series<'a>], settings: &Settings) -> Option<&'s CandidateModel<'a>> {
    find_most_probable(
        all_series
            .iter()
            .filter(|series| is_eligible(series.next, settings))
            .flat_map(|series| &series.candidates),
    )
}

/// Adds a candidate to each series that is worth it, and returns whether any was. Explorers go up to
/// `lookahead` components beyond the leader.
fn extend_series<'a>(
    all_series: &mut [Series<'a>],
    lookahead: usize,
    settings: &Settings,
    monitor: Monitor,
) -> Result<bool, MixtureError> {
    let leader = find_leader(all_series, settings).map(CandidateModel::model);
    let plan = |series: &Series<'a>| {
        let (next, leader) = (series.next, leader.unwrap_or(series.next));
        let peers = all_series.iter().filter_map(|other| other.candidates.get(next.components - 1));
        let guide = find_most_probable(peers);
        let is_plain = matches!(next.family, Family::Poisson | Family::Binomial | Family::Normal);
        let is_explorer =
            (next.family, next.zero_inflated) == (leader.family, leader.zero_inflated) || is_plain;
        let is_worthwhile = if next.components == 1 || is_explorer {
            let is_far_sighted =
                is_plain && next.zero_inflated == leader.zero_inflated || settings.components.is_some();
            next.components <= leader.components + if is_far_sighted { lookahead } else { 1 }
        } else {
            let is_small = next.components <= leader.components
                || next.dimension() <= leader.dimension() + MAX_EXTRA_PARAMETERS;
            guide.is_some_and(|guide| {
                settings.components.is_some() || is_small && guide.model().zero_inflated == next.zero_inflated
            })
        };
        (is_worthwhile && next.components <= series.max_components).then_some((is_explorer, guide))
    };
    let plans: Vec<_> = all_series.iter().map(plan).collect();
    let fit = |(series, plan): (&Series<'a>, Option<(bool, Option<&CandidateModel<'a>>)>)| {
        let (is_explorer, guide) = plan?;
        let origins = Origins { parent: series.candidates.last().filter(|_| is_explorer), guide };
        let fit = |()| CandidateModel::fit(series.prepared, series.next, origins, settings);
        Some(monitor.report(Progress::Searching).and_then(fit))
    };
    let fitted: Vec<_> = all_series.par_iter().zip(plans).with_max_len(1).map(fit).collect();
    let has_extended = fitted.iter().any(Option::is_some);
    for (series, outcome) in all_series.iter_mut().zip(fitted) {
        match outcome.transpose()? {
            Some(Some(candidate)) => {
                series.candidates.push(candidate);
                series.next.components += 1;
            }
            Some(None) => series.max_components = 0,
            None => {}
        }
    }
    Ok(has_extended)
}

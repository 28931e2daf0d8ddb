//! Choosing the number of groups by its posterior probability, and then the model that describes them.

use rayon::prelude::*;
use windrow_dist::special::softmax;

use super::candidate::{CandidateModel, find_most_probable};
use super::families::PreparedFamily;
use super::search::{is_eligible, search_models};
use crate::kernels::warm_up::Sampler;
use crate::mixture::data::observations::Observations;
use crate::mixture::error::MixtureError;
use crate::mixture::model::posterior::Posterior;
use crate::mixture::model::spec::Model;
use crate::mixture::progress::{Monitor, Progress};
use crate::mixture::settings::Settings;

/// The odds by which more groups, or a more complex model, must lead to be chosen.
pub const DECISIVE_ODDS: f64 = 3.0;
/// A model this far behind in log odds, by Laplace's method, gets no pilot chains.
const PRUNE_LOG_ODDS: f64 = 4.0;
const MAX_FINALIST_COUNT: usize = 4;
/// The standard error to which the evidence of a model that could change the groups is estimated.
const MAX_EVIDENCE_ERROR: f64 = 0.15;

/// One line of the comparison of models.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Candidate {
    /// The model.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub model: Model,
    /// The most probable number of groups under this model.
    pub groups: usize,
    /// The log-likelihood at the posterior's mode.
    pub log_likelihood: f64,
    /// The log of the marginal likelihood.
    pub log_evidence: f64,
    /// Its Monte Carlo error; `None` for a model so far behind that Laplace's approximation was enough.
    pub log_evidence_error: Option<f64>,
    /// The log of the model's prior weight, relative to one component of a plain family.
    pub log_prior: f64,
    /// The model's posterior probability among the candidates.
    pub probability: f64,
    /// Whether this is the model that was fitted.
    pub chosen: bool,
}

/// The outcome of the comparison.
pub struct Choice<'a> {
    pub chosen: CandidateModel<'a>,
    pub sampler: Sampler<Posterior<'a>>,
    /// The components of each group, by their labels in the sampler.
    pub groups: Vec<Vec<usize>>,
    /// The posterior probability of 1, 2, … groups; empty if the number was stated.
    pub group_probabilities: Vec<f64>,
    pub candidates: Vec<Candidate>,
    /// Every model that was fitted, with its log evidence.
    pub evidences: Vec<(Model, f64)>,
}

/// Compares the models that `settings` leave open, and picks one.
pub fn choose_model<'a>(
    families: &'a [PreparedFamily],
    data: &Observations,
    settings: &Settings,
    monitor: Monitor,
) -> Result<Choice<'a>, MixtureError> {
    let fitted = search_models(families, data, settings, monitor)?;
    let progress = Progress::Comparing { done: fitted.len() };
    monitor.report(progress)?;
    let (mut models, fewer): (Vec<_>, Vec<_>) = fitted.into_iter().partition(|candidate| {
        settings.components.is_none_or(|stated| stated == candidate.model().components)
    });
    estimate_finalist_evidences(&mut models, settings, || monitor.report(progress))?;

    let get_ln_weight = |candidate: &CandidateModel<'_>| {
        if is_eligible(candidate.model(), settings) { candidate.get_ln_weight() } else { f64::NEG_INFINITY }
    };
    let mut probabilities: Vec<f64> = models.iter().map(get_ln_weight).collect();
    if !softmax(&mut probabilities).is_finite() {
        return Err(MixtureError::Impossible);
    }
    let compute_joint =
        |index: usize, count: usize| probabilities[index] * models[index].separation.get_probability(count);
    let max_count = models.iter().map(|candidate| candidate.model().components).max().unwrap_or(1);
    let mut group_probabilities: Vec<f64> = (1..=max_count)
        .map(|count| (0..models.len()).map(|index| compute_joint(index, count)).sum::<f64>().min(1.0))
        .collect();
    let is_decisive = |&count: &usize| {
        group_probabilities[count - 1..].iter().sum::<f64>() > DECISIVE_ODDS / (1.0 + DECISIVE_ODDS)
    };
    let group_count = (1..=max_count).rfind(is_decisive).unwrap_or(1);

    let joints: Vec<f64> = (0..models.len()).map(|index| compute_joint(index, group_count)).collect();
    let chosen = select_simplest(&models, &joints).ok_or(MixtureError::Impossible)?;

    let kept_count =
        group_probabilities.iter().rposition(|&probability| probability > 1e-6).map_or(0, |index| index + 1);
    group_probabilities.truncate(if settings.components.is_some() {
        0
    } else {
        kept_count.max(group_count + 1)
    });
    let evidences = models
        .iter()
        .chain(&fewer)
        .map(|candidate| (candidate.model(), candidate.get_ln_evidence()))
        .collect();
    let candidates = if models.len() > 1 { tabulate_candidates(&models, chosen) } else { Vec::new() };
    let mut chosen = models.swap_remove(chosen);
    let sampler = chosen.sampler.take().unwrap_or_else(|| chosen.start_sampler());
    Ok(Choice {
        groups: chosen.separation.partition(group_count),
        chosen,
        sampler,
        group_probabilities,
        candidates,
        evidences,
    })
}

/// Replaces Laplace's approximation by bridge sampling for the leading models, and refines that while its error
/// could change the groups.
fn estimate_finalist_evidences(
    models: &mut [CandidateModel<'_>],
    settings: &Settings,
    poll: impl Fn() -> Result<(), MixtureError>,
) -> Result<(), MixtureError> {
    let mut finalists: Vec<_> =
        models.iter_mut().filter(|candidate| is_eligible(candidate.model(), settings)).collect();
    finalists.sort_by(|a, b| b.get_ln_weight().total_cmp(&a.get_ln_weight()));
    let min_weight = finalists.first().map_or(0.0, |leader| leader.get_ln_weight() - PRUNE_LOG_ODDS);
    finalists.truncate(MAX_FINALIST_COUNT);
    finalists.retain(|candidate| candidate.get_ln_weight() >= min_weight);
    finalists.par_iter_mut().for_each(|candidate| candidate.sampler = Some(candidate.start_sampler()));
    while let Some(leader) = find_most_probable(finalists.iter().map(|candidate| &**candidate)) {
        let (best, group_count) = (leader.get_ln_weight(), count_groups(leader));
        let is_close = |candidate: &CandidateModel<'_>| {
            best - candidate.get_ln_weight()
                < DECISIVE_ODDS.ln() + 3.0 * candidate.get_evidence_error().unwrap_or(1.0)
        };
        if finalists.iter().all(|candidate| !is_close(candidate) || count_groups(candidate) == group_count) {
            break;
        }
        let is_rough = |candidate: &CandidateModel<'_>| {
            is_close(candidate)
                && candidate.get_evidence_error().is_none_or(|error| error > MAX_EVIDENCE_ERROR)
        };
        let rough = finalists
            .iter_mut()
            .filter(|candidate| is_rough(candidate))
            .filter_map(|candidate| candidate.sampler.as_mut());
        let samplers: Vec<_> = rough.filter(|sampler| sampler.has_rounds_left()).collect();
        if samplers.is_empty() {
            break;
        }
        poll()?;
        samplers.into_par_iter().for_each(Sampler::run_next_round);
    }
    Ok(())
}

/// The index of the simplest model that is nearly as probable as the best, or if that fits poorly, of the most
/// probable finalist that does not.
fn select_simplest(models: &[CandidateModel<'_>], probabilities: &[f64]) -> Option<usize> {
    let mut ranked: Vec<usize> = (0..models.len()).collect();
    ranked.sort_by(|&a, &b| probabilities[b].total_cmp(&probabilities[a]));
    let list_within = |odds: f64| {
        ranked.iter().copied().take_while({
            let min_probability = probabilities[ranked[0]] / odds;
            move |&index| probabilities[index] >= min_probability
        })
    };
    let simplest = list_within(DECISIVE_ODDS).min_by_key(|&index| models[index].model().complexity())?;
    if list_within(PRUNE_LOG_ODDS.exp()).count() == 1 {
        return Some(simplest);
    }
    let mut preferred = [simplest].into_iter().chain(list_within(PRUNE_LOG_ODDS.exp()));
    Some(preferred.find(|&index| !models[index].check_fit_at_mode().is_poor()).unwrap_or(simplest))
}

fn count_groups(candidate: &CandidateModel<'_>) -> usize {
    candidate.model().components - candidate.separation.count_shape_components()
}

fn tabulate_candidates(models: &[CandidateModel<'_>], chosen: usize) -> Vec<Candidate> {
    let mut probabilities: Vec<f64> = models.iter().map(CandidateModel::get_ln_weight).collect();
    softmax(&mut probabilities);
    let tabulate = |(index, candidate): (usize, &CandidateModel<'_>)| Candidate {
        model: candidate.model(),
        groups: count_groups(candidate),
        log_likelihood: candidate.ln_likelihood,
        log_evidence: candidate.get_ln_evidence(),
        log_evidence_error: candidate.get_evidence_error(),
        log_prior: candidate.ln_prior + 0.0,
        probability: probabilities[index],
        chosen: index == chosen,
    };
    models.iter().enumerate().map(tabulate).collect()
}

//! Runs the chains until the figures of the groups converge.
//!
//! Every draw is relabelled by the rows that its components hold, so no figure depends on the components' order.

use std::sync::atomic::{AtomicUsize, Ordering};

use rand::RngExt;
use rand_distr::Exp1;
use rayon::prelude::*;
use windrow_sim::{Stream, Streams};

use super::density::ComponentSums;
use super::profile::{ProfileSums, standardise_cells};
use crate::diagnostics::ParameterSummary;
use crate::draws::Draws;
use crate::mixture::error::MixtureError;
use crate::mixture::multivariate::data::prepare::Prepared;
use crate::mixture::multivariate::model::gibbs::{Allocation, sample_parameters};
use crate::mixture::multivariate::model::prior::Parameters;
use crate::mixture::multivariate::select::candidate::{Space, match_greedily};
use crate::mixture::multivariate::settings::Settings;
use crate::mixture::progress::{Monitor, Progress};
use crate::mixture::settings::Settings as UnivariateSettings;
use crate::warning::ConvergenceWarning;

const WARM_UP_SWEEPS: usize = 50;
/// The draws of all chains together at the first test of convergence.
const INITIAL_DRAW_COUNT: usize = 1200;
/// A run without a stated length is not extended beyond this many multiplications, or this many draws in a chain.
const WORK_LIMIT: usize = 40_000_000_000;
const MAX_CHAIN_LENGTH: usize = 9600;
/// Sweeps between reports of progress.
const POLL_INTERVAL: usize = 5;

/// The selected model, against which draws are labelled.
pub struct Reference<'a> {
    pub prepared: &'a Prepared<'a>,
    pub space: &'a Space,
    pub mode: &'a Parameters,
    /// The most probable component of each row of the sample.
    pub row_components: &'a [usize],
    /// The group of each component.
    pub groups: &'a [usize],
    pub group_count: usize,
}

/// For each component of a draw, the component of the mode that it matches, and its group: the one to which most
/// of its rows belong at the mode, provided that this leaves no group empty.
pub fn relabel_components(
    row_components: &[usize],
    mode_components: &[usize],
    mode_groups: &[usize],
) -> (Vec<usize>, Vec<usize>) {
    let group_count = mode_groups.iter().max().map_or(0, |last| last + 1);
    let mut counts = vec![vec![0; mode_groups.len()]; mode_groups.len()];
    row_components.iter().zip(mode_components).for_each(|(&drawn, &reference)| counts[drawn][reference] += 1);
    let matches: Vec<usize> = match_greedily(&counts).into_iter().flatten().collect();
    let find_majority = |(counts, &matched): (&Vec<usize>, &usize)| {
        let count_rows = |group| {
            counts
                .iter()
                .zip(mode_groups)
                .filter(|(_, other)| **other == group)
                .map(|(count, _)| count)
                .sum::<usize>()
        };
        (0..group_count).max_by_key(|&group| (count_rows(group), group == mode_groups[matched])).unwrap_or(0)
    };
    let mut groups: Vec<usize> = counts.iter().zip(&matches).map(find_majority).collect();
    if !(0..group_count).all(|group| groups.contains(&group)) {
        groups = matches.iter().map(|&matched| mode_groups[matched]).collect();
    }
    (matches, groups)
}

struct Chain {
    parameters: Parameters,
    allocation: Allocation,
    stream: Stream,
    /// For each draw, the figures of [`ProfileSums::compute_figures`] and then the log-likelihood.
    records: Vec<Vec<f64>>,
    sums: Vec<ComponentSums>,
}

impl Chain {
    /// One sweep, which is recorded if `cells` are given.
    fn advance(&mut self, reference: &Reference, cells: Option<&[f64]>) {
        let (space, components) = (reference.space, &self.parameters.components);
        self.allocation.sample(components, &space.blocks, &mut self.stream);
        if let Some(cells) = cells {
            let (matches, groups) =
                relabel_components(&self.allocation.components, reference.row_components, reference.groups);
            let mut shares = vec![0.0; reference.group_count];
            for ((component, matched), &group) in components.iter().zip(matches).zip(&groups) {
                shares[group] += component.weight;
                if reference.groups[matched] == group {
                    self.sums[matched].add_draw(component);
                }
            }
            // Bayesian bootstrap weights turn the moments of the rows into a draw of those of the population.
            let row_weights: Vec<f64> =
                self.allocation.components.iter().map(|_| self.stream.sample(Exp1)).collect();
            let mut sums = ProfileSums::zeros(shares.len(), space.transforms.len());
            sums.add_rows(
                (reference.prepared, &space.transforms),
                (cells, &row_weights),
                &self.allocation,
                &groups,
            );
            let mut record = sums.compute_figures(reference.prepared, &shares);
            record.push(self.allocation.ln_likelihood + space.ln_jacobian);
            self.records.push(record);
        }
        sample_parameters(
            &mut self.parameters,
            &mut self.allocation.statistics,
            &space.mean_prior,
            &mut self.stream,
        );
    }
}

/// The outcome of sampling.
pub struct Run {
    pub draws: Draws,
    pub summaries: Vec<ParameterSummary>,
    pub converged: bool,
    /// For each component of the mode, sums over the draws that match it.
    pub sums: Vec<ComponentSums>,
}

/// `arrange` turns the draws of each recorded figure into the published draws.
pub fn run_chains(
    reference: &Reference,
    settings: &Settings,
    monitor: Monitor,
    arrange: impl Fn(Vec<Vec<f64>>) -> Result<Draws, MixtureError>,
) -> Result<Run, MixtureError> {
    let create_sums = || reference.mode.components.iter().map(ComponentSums::new).collect::<Vec<_>>();
    let create_chain = |index: usize| Chain {
        parameters: reference.mode.clone(),
        allocation: Allocation::default(),
        stream: Streams::new(settings.seed).stream(index as u64),
        records: Vec::new(),
        sums: create_sums(),
    };
    let mut chains: Vec<Chain> = (0..settings.chains).map(create_chain).collect();
    let cells = standardise_cells(reference.prepared, &reference.prepared.sample_indices);
    let dimension = reference.space.transforms.len();
    let sweep_work = (reference.row_components.len() + 4 * dimension)
        * reference.groups.len()
        * (dimension * dimension + 300);
    let figure_count = reference.group_count * (1 + 2 * dimension) + 1;
    let max_stored = UnivariateSettings::MAX_VALUES / (figure_count * settings.chains);
    let max_length = (WORK_LIMIT / (sweep_work * settings.chains)).min(MAX_CHAIN_LENGTH).min(max_stored);
    let mut length = settings.draws.unwrap_or((INITIAL_DRAW_COUNT / settings.chains).max(100));
    MixtureError::check_limit("draws", length, UnivariateSettings::MIN_DRAWS, max_stored)?;
    let done = AtomicUsize::new(0);
    loop {
        chains.par_iter_mut().try_for_each(|chain| {
            let warm_up_count = if chain.records.is_empty() { WARM_UP_SWEEPS } else { 0 };
            for sweep in 0..warm_up_count + length - chain.records.len() {
                let is_recorded = sweep >= warm_up_count;
                let done = done.fetch_add(is_recorded.into(), Ordering::Relaxed);
                if sweep % POLL_INTERVAL == 0 {
                    monitor.report(Progress::Sampling { done, total: length * settings.chains })?;
                }
                chain.advance(reference, is_recorded.then_some(&cells));
            }
            Ok::<_, MixtureError>(())
        })?;
        let records = || chains.iter().flat_map(|chain| &chain.records);
        let draws = arrange(
            (0..figure_count).map(|figure| records().map(|record| record[figure]).collect()).collect(),
        )?;
        let summaries = draws.summarise(settings.level);
        let converged =
            summaries.iter().all(|summary| summary.diagnostics.meets(ConvergenceWarning::MIN_ESS));
        if converged || settings.draws.is_some() || 3 * length > 2 * max_length {
            let mut sums = create_sums();
            chains
                .iter()
                .for_each(|chain| sums.iter_mut().zip(&chain.sums).for_each(|(total, part)| total.add(part)));
            return Ok(Run { draws, summaries, converged, sums });
        }
        length = (2 * length).min(max_length);
    }
}

//! The search over numbers of components, transforms and tails.

use std::sync::Arc;

use rayon::prelude::*;
use windrow_sim::Streams;

use super::candidate::{Candidate, Completion, Space, fill_with_medians, transform_rows};
use super::choice::{Finalist, Selection, select_groups};
use super::separation::Dendrogram;
use super::skew::propose_transforms;
use super::starts::{Partition, list_removals, list_splits, run_k_means, standardise_rows};
use crate::mixture::error::MixtureError;
use crate::mixture::family::Family;
use crate::mixture::multivariate::data::prepare::{Prepared, SELECTION_SEED};
use crate::mixture::multivariate::settings::Settings;
use crate::mixture::progress::{Monitor, Progress};

/// The degrees of freedom that are compared.
const DEGREES_OF_FREEDOM: [f64; 4] = [3.0, 6.0, 15.0, f64::INFINITY];
/// Successive halving: the EM iterations of each round, and the number of starts that survive it.
const ROUNDS: [(usize, usize); 3] = [(3, 5), (6, 2), (40, 1)];
/// EM iterations between checks for cancellation.
const POLL_INTERVAL: usize = 4;
/// The number of k-means starts on each of the two standardisations.
const K_MEANS_START_COUNT: usize = 2;
/// The search ends after this many further components without a higher score, or without a further group.
const MAX_STEPS_WITHOUT_IMPROVEMENT: usize = 2;
const MAX_STEPS_WITHOUT_NEW_GROUP: usize = 5;
/// The minimum mean number of rows in the components of a probe.
const MIN_PROBE_ROWS: usize = 8;
const SPARE_COMPONENT_COST: f64 = 4.0;

struct Search<'a> {
    prepared: &'a Prepared<'a>,
    family: Option<Family>,
    monitor: Monitor<'a>,
    tolerance: f64,
    /// The score of the model with one component, once it is fitted.
    single_score: Option<f64>,
}

pub fn select_model(
    prepared: &Prepared,
    settings: &Settings,
    monitor: Monitor,
) -> Result<Selection, MixtureError> {
    let row_count = prepared.sample_indices.len();
    let min_count = prepared.table.label_names().len().max(1);
    let max_count = settings.components.unwrap_or(settings.max_components.min(row_count / 2).max(min_count));
    if max_count < min_count {
        return Err(MixtureError::MoreLabelsThanComponents {
            label_count: min_count,
            component_count: max_count,
        });
    } else if max_count > row_count {
        return Err(MixtureError::MoreGroupsThanRows { components: max_count, rows: row_count as f64 });
    }
    let mut search = Search {
        prepared,
        family: settings.family,
        monitor,
        tolerance: 0.02 + 4e-5 * row_count as f64,
        single_score: None,
    };
    let mut finalists = vec![search.fit_first(min_count)?];
    search.single_score = (min_count == 1).then_some(finalists[0].candidate.score);
    let (mut required_count, mut probe) = (settings.components.unwrap_or(0), None);
    while let Some(last) = finalists.last()
        && last.candidate.component_count() < max_count
    {
        let component_count = last.candidate.component_count();
        if component_count >= required_count && !is_promising(&finalists) {
            probe = search.probe_larger_models(&finalists, max_count)?;
            let Some(probe) = &probe else { break };
            required_count = probe.component_count();
        }
        finalists.push(
            search
                .add_component(last, probe.take_if(|probe| probe.component_count() == component_count + 1))?,
        );
    }
    // A larger model often finds a better smaller one than the forward steps did.
    let first_revised = find_best(&finalists).saturating_sub(1).max(usize::from(min_count == 1));
    for index in (first_revised..finalists.len() - 1).rev().filter(|_| settings.components.is_none()) {
        let (larger, component_count) = (&finalists[index + 1], min_count + index);
        let candidate = search.select_best(search.start_from(
            larger,
            list_removals(&larger.completion),
            component_count,
        ))?;
        if candidate.score > finalists[index].candidate.score + search.tolerance {
            finalists[index] = search.refine(candidate)?;
        }
    }
    if settings.components.is_some() {
        finalists.drain(..finalists.len() - 1);
    }
    if finalists.iter().all(|finalist| finalist.candidate.score == f64::NEG_INFINITY) {
        return Err(MixtureError::SingularCovariance);
    }
    Ok(select_groups(finalists, settings.components.is_some()))
}

fn find_best(finalists: &[Finalist]) -> usize {
    (0..finalists.len())
        .max_by(|&a, &b| finalists[a].candidate.score.total_cmp(&finalists[b].candidate.score))
        .unwrap_or(0)
}

/// Whether one more component may change the groups.
fn is_promising(finalists: &[Finalist]) -> bool {
    let most_groups =
        (0..finalists.len()).rev().max_by_key(|&index| finalists[index].dendrogram.get_median_count());
    finalists.len() - 1 - find_best(finalists) < MAX_STEPS_WITHOUT_IMPROVEMENT
        && finalists.len() - 1 - most_groups.unwrap_or(0) < MAX_STEPS_WITHOUT_NEW_GROUP
}

impl Search<'_> {
    /// The model with the fewest components: one, or one for each label.
    fn fit_first(&self, component_count: usize) -> Result<Finalist, MixtureError> {
        let prepared = self.prepared;
        let space = Space::new(prepared, vec![0; prepared.columns.len()]);
        let (rows, dimension) =
            (transform_rows(&fill_with_medians(prepared), &space.transforms), space.transforms.len());
        // A gross outlier would otherwise decide the first covariance.
        let compute_weight =
            |row: &[f64]| (100.0 * dimension as f64 / windrow_dist::vector::dot(row, row)).min(1.0);
        let row_weights: Vec<f64> = rows.chunks(dimension).map(compute_weight).collect();
        let components = vec![0; row_weights.len()];
        let mut partitions: Vec<Partition> = vec![vec![Some(0); components.len()]];
        let completion =
            Completion { dimension, rows, row_weights, responsibilities: Vec::new(), components };
        if component_count > 1 {
            partitions = self.list_k_means_starts(&completion, component_count);
            partitions.push(prepared.sample_labels.clone());
        }
        let degrees = match self.family {
            None | Some(Family::StudentT) => DEGREES_OF_FREEDOM[1],
            Some(_) => f64::INFINITY,
        };
        let create = |partition: &Partition| {
            Candidate::from_partition(
                prepared,
                space.clone(),
                &completion,
                partition,
                (component_count, degrees),
            )
        };
        self.refine(self.select_best(partitions.iter().map(create).collect())?)
    }

    fn list_k_means_starts(&self, completion: &Completion, component_count: usize) -> Vec<Partition> {
        let (standardised, streams) =
            (standardise_rows(completion), Streams::new(SELECTION_SEED).child(component_count as u64));
        let run = |index: usize| {
            run_k_means(
                &standardised[index % 2],
                &completion.row_weights,
                component_count,
                &mut streams.stream(index as u64),
            )
        };
        (0..2 * K_MEANS_START_COUNT).into_par_iter().map(run).collect()
    }

    /// A model with many more components that has more groups than the best of the `finalists`, and a score to rival it. A lattice of
    /// groups gains little until nearly all of them have a component.
    fn probe_larger_models(
        &self,
        finalists: &[Finalist],
        max_count: usize,
    ) -> Result<Option<Candidate>, MixtureError> {
        let best = &finalists[find_best(finalists)];
        let last_count = finalists[0].candidate.component_count() + finalists.len() - 1;
        let max_count = max_count.min(best.completion.components.len() / MIN_PROBE_ROWS);
        let mut counts =
            [(3 * last_count).div_ceil(2) + 1, 3 * last_count].map(|count| count.min(max_count)).to_vec();
        counts.dedup();
        for count in counts.into_iter().filter(|&count| count > last_count) {
            let [rows, _] = standardise_rows(&best.completion);
            let run = |index| {
                run_k_means(
                    &rows,
                    &best.completion.row_weights,
                    count,
                    &mut Streams::new(SELECTION_SEED).stream(index),
                )
            };
            let mut probes = self.start_from(
                best,
                (0..K_MEANS_START_COUNT as u64).into_par_iter().map(run).collect(),
                count,
            );
            probes.par_iter_mut().try_for_each(|probe| self.run_em(probe, 2 * POLL_INTERVAL))?;
            let has_more_groups = |probe: &Candidate| {
                Dendrogram::new(probe, &probe.complete(), &vec![None; count], 0.0).get_median_count()
                    > best.dendrogram.get_median_count() + 1
            };
            // A probe may have spare components, each of which costs about this much.
            let min_score = best.candidate.score
                - (SPARE_COMPONENT_COST + best.completion.dimension as f64) * (count - last_count) as f64;
            if let Some(probe) =
                probes.into_iter().find(|probe| probe.score > min_score && has_more_groups(probe))
            {
                return Ok(Some(probe));
            }
        }
        Ok(None)
    }

    fn add_component(&self, parent: &Finalist, probe: Option<Candidate>) -> Result<Finalist, MixtureError> {
        let (completion, component_count) = (&parent.completion, parent.candidate.component_count() + 1);
        let (splits, fresh) =
            rayon::join(|| list_splits(completion), || self.list_k_means_starts(completion, component_count));
        let mut starts = self.start_from(parent, [splits, fresh].concat(), component_count);
        starts.extend(probe);
        // Separate groups can look like a skew to a model with too few components.
        if parent.candidate.space.transforms.iter().any(|transform| transform.is_skewed) {
            let (space, completion) =
                self.change_space(&parent.candidate, completion, vec![0; completion.dimension]);
            let shape = (component_count, parent.candidate.parameters.get_degrees_of_freedom());
            let create = |partition: &Partition| {
                Candidate::from_partition(self.prepared, space.clone(), &completion, partition, shape)
            };
            starts.extend(list_splits(&completion).iter().step_by(2).map(create));
        }
        self.refine(self.select_best(starts)?)
    }

    fn start_from(
        &self,
        parent: &Finalist,
        partitions: Vec<Partition>,
        component_count: usize,
    ) -> Vec<Candidate> {
        let shape = (component_count, parent.candidate.parameters.get_degrees_of_freedom());
        let create = |partition: Partition| {
            Candidate::from_partition(
                self.prepared,
                parent.candidate.space.clone(),
                &parent.completion,
                &partition,
                shape,
            )
        };
        partitions.into_par_iter().map(create).collect()
    }

    fn run_em(&self, candidate: &mut Candidate, iteration_count: usize) -> Result<(), MixtureError> {
        for done in (0..iteration_count).step_by(POLL_INTERVAL) {
            self.monitor.report(Progress::Searching)?;
            candidate.run_em(POLL_INTERVAL.min(iteration_count - done), self.tolerance);
        }
        Ok(())
    }

    /// Runs EM from each of the `candidates`, of which there is at least one, and drops the worst after each round.
    fn select_best(&self, mut candidates: Vec<Candidate>) -> Result<Candidate, MixtureError> {
        for (iteration_count, survivor_count) in ROUNDS {
            candidates.par_iter_mut().try_for_each(|candidate| self.run_em(candidate, iteration_count))?;
            candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
            candidates.dedup_by(|a, b| (a.score - b.score).abs() < 1e-6);
            candidates.truncate(survivor_count);
        }
        Ok(candidates.swap_remove(0))
    }

    /// The same `completion` under other transforms.
    fn change_space(
        &self,
        candidate: &Candidate,
        completion: &Completion,
        indices: Vec<usize>,
    ) -> (Arc<Space>, Completion) {
        let space = Space::new(self.prepared, indices);
        let rows = transform_rows(&self.restore_units(candidate, completion), &space.transforms);
        (space, Completion { rows, ..completion.clone() })
    }

    /// The completed sample in the data's units.
    fn restore_units(&self, candidate: &Candidate, completion: &Completion) -> Vec<f64> {
        let columns = self.prepared.columns.iter().zip(&candidate.space.transforms).cycle();
        let cells = self.prepared.sample.iter().zip(&completion.rows).zip(columns);
        cells
            .map(|((&raw, &completed), (column, transform))| match raw.is_nan() {
                true => transform.invert(completed).clamp(column.range.0, column.range.1),
                false => raw,
            })
            .collect()
    }

    /// Tries other transforms and degrees of freedom with the same components, and groups the best model.
    fn refine(&self, mut best: Candidate) -> Result<Finalist, MixtureError> {
        let mut tried = Vec::new();
        loop {
            let (completion, degrees) = (best.complete(), best.parameters.get_degrees_of_freedom());
            tried.push((best.space.transform_indices.clone(), degrees));
            let mut rivals = self.list_rivals(&best, &completion, &mut tried);
            rivals.par_iter_mut().try_for_each(|rival| self.run_em(rival, 8))?;
            match rivals.into_iter().max_by(|a, b| a.score.total_cmp(&b.score)) {
                Some(rival) if rival.score > best.score => best = self.select_best(vec![rival])?,
                _ => {
                    let mut labels = vec![None; best.component_count()];
                    for (&component, label) in completion.components.iter().zip(&self.prepared.sample_labels)
                    {
                        labels[component] = labels[component].or(*label);
                    }
                    let gain = self
                        .single_score
                        .map_or(0.0, |score| (best.score - score) / completion.components.len() as f64);
                    let dendrogram = Dendrogram::new(&best, &completion, &labels, gain);
                    return Ok(Finalist { candidate: best, completion, labels, dendrogram });
                }
            }
        }
    }

    /// The neighbours of `candidate` that are not in `tried`, to which they are added.
    fn list_rivals(
        &self,
        candidate: &Candidate,
        completion: &Completion,
        tried: &mut Vec<(Vec<usize>, f64)>,
    ) -> Vec<Candidate> {
        let (indices, degrees) =
            (&candidate.space.transform_indices, candidate.parameters.get_degrees_of_freedom());
        let mut is_new = |key: (Vec<usize>, f64)| {
            !tried.contains(&key) && {
                tried.push(key);
                true
            }
        };
        let mut rivals = Vec::new();
        let available = match self.family {
            None => &DEGREES_OF_FREEDOM[..],
            Some(Family::StudentT) => &DEGREES_OF_FREEDOM[..DEGREES_OF_FREEDOM.len() - 1],
            Some(_) => &[],
        };
        let neighbours = available.array_windows().filter(|pair| pair.contains(&degrees));
        for other in neighbours.map(|&[low, high]| if low == degrees { high } else { low }) {
            if is_new((indices.clone(), other)) {
                let mut parameters = candidate.parameters.clone();
                parameters.set_degrees_of_freedom(other);
                rivals.push(Candidate::new(candidate.space.clone(), parameters));
            }
        }
        if matches!(self.family, None | Some(Family::Skewed)) {
            let proposal = propose_transforms(
                self.prepared,
                candidate,
                completion,
                &self.restore_units(candidate, completion),
            );
            let partition: Partition = completion.components.iter().copied().map(Some).collect();
            for indices in [proposal, vec![0; indices.len()]]
                .into_iter()
                .filter(|indices| is_new((indices.clone(), degrees)))
            {
                let (space, completion) = self.change_space(candidate, completion, indices);
                rivals.push(Candidate::from_partition(
                    self.prepared,
                    space,
                    &completion,
                    &partition,
                    (candidate.component_count(), degrees),
                ));
            }
        }
        rivals
    }
}

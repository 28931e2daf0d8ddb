//! Looking over a finished run for reasons to doubt it.
//!
//! One fault often trips several tests, so each kind of fault gives only its first warning: the cause, and not
//! its consequences.

use windrow_dist::compute_quantiles;

use super::warning::MixtureWarning;
use crate::kernels::target::Target;
use crate::mixture::data::observations::Observations;
use crate::mixture::fitted::predict::{Fitted, thin_draws};
use crate::mixture::fitted::run::Run;
use crate::mixture::model::labels::Labelling;
use crate::mixture::model::likelihood::{Allocation, Scratch};
use crate::mixture::model::predictive::PredictiveCheck;
use crate::mixture::model::spec::Model;
use crate::mixture::select::choice::{Choice, DECISIVE_ODDS};
use crate::mixture::select::modes::Mode;
use crate::mixture::select::troughs::MIN_GROUP_ROWS;
use crate::mixture::settings::Settings;
use crate::mixture::size::Size;
use crate::warning::ConvergenceWarning;

const MIN_RELIABLE_ROWS: f64 = 20.0;
/// A component with a higher probability of having no row is named.
const MAX_EMPTY_PROBABILITY: f64 = 0.05;
/// Two components are indistinct if the 90% interval for how they divide their rows is wider than this.
const MAX_DIVISION_WIDTH: f64 = 2.0 / 3.0;
/// Two modes are rivals if each is this many of the other's sds away, and each has this fraction of the draws.
const RIVAL_DISTANCE: f64 = 6.0;
const RIVAL_FRACTION: f64 = 0.1;
/// A prior conflicts with the data if it costs a parameter this much log-likelihood: three sds.
const MAX_PRIOR_COST: f64 = 4.5;
/// So it does if the data push the parameter this far into its tail.
const MIN_PRIOR_TAIL: f64 = 1e-6;

/// What the warnings are drawn from.
pub struct Review<'r, 'a> {
    pub choice: &'r Choice<'a>,
    pub run: &'r Run,
    pub fitted: &'r Fitted,
    pub check: &'r PredictiveCheck,
    pub data: &'r Observations,
    pub settings: &'r Settings,
}

impl Review<'_, '_> {
    /// The warnings about the data, then the priors, the groups, the fit and the chains.
    pub fn list_warnings(&self) -> Vec<MixtureWarning> {
        let allocation = self.choice.chosen.allocate_rows();
        let is_stated = self.settings.components.is_some();
        let of_data = [
            self.fitted.recording.rounding.stray.map(|value| MixtureWarning::StrayValue { value }),
            self.find_uninformative_data(),
            self.find_prior_conflict(&allocation),
            self.find_spike(&allocation),
        ];
        let of_groups = if is_stated {
            self.find_surplus_components(&allocation)
        } else {
            self.find_uncertain_count().or_else(|| self.find_wider_component())
        };
        let outlier = self.check.outlier.or_else(|| self.find_absorbed_outlier(&allocation));
        let misfit = self.check.is_poor().then_some(MixtureWarning::Misfit { p_value: self.check.p_value });
        let of_fit = misfit.or(outlier.map(|value| MixtureWarning::Outlier { value }));
        let mut warnings: Vec<_> = of_data.into_iter().chain([of_groups, of_fit]).flatten().collect();
        if self.run.is_capped {
            warnings.push(MixtureWarning::Capped { draws: self.run.draws.iterations() });
        } else {
            warnings.extend(
                ConvergenceWarning::from_summaries(&self.run.summaries)
                    .into_iter()
                    .map(MixtureWarning::Convergence),
            );
        }
        warnings
    }

    fn model(&self) -> Model {
        self.fitted.model
    }

    /// The number from 1 of the group that holds the reported component with this index.
    fn get_group_number(&self, component: usize) -> usize {
        self.fitted.find_group(component) + 1
    }

    fn find_uninformative_data(&self) -> Option<MixtureWarning> {
        let is_binary = self.data.size() != Size::Exposure
            && self
                .data
                .distinct()
                .iter()
                .all(|row| row.size == 1.0 && [(0.0, 0.0), (1.0, 1.0)].contains(&row.bounds()));
        let rows = self.data.rows();
        is_binary
            .then_some(MixtureWarning::YesOrNo)
            .or((rows < MIN_RELIABLE_ROWS).then_some(MixtureWarning::FewRows { rows: rows as u64 }))
    }

    /// The first parameter that a stated prior holds far from its estimate from the component's own rows.
    fn find_prior_conflict(&self, allocation: &Allocation) -> Option<MixtureWarning> {
        let (posterior, mode) = (&self.choice.chosen.posterior, &self.choice.chosen.modes[0].parameters);
        let estimate = posterior.estimate_parameters(allocation);
        posterior.layout.coordinates.iter().find_map(|coordinate| {
            let (law, slot) = (coordinate.prior.get_stated()?, coordinate.slot?);
            let value = mode.components[coordinate.components.start][slot];
            let is_in_tail = law.cdf(value).min(law.survival(value)) < MIN_PRIOR_TAIL;
            let compute_cost = |class: usize| {
                let mut free = mode.components[class];
                free[slot] = estimate.components[class][slot];
                allocation.compute_gain(posterior.cells, class, free, &mut Scratch::default())
            };
            let parameter = posterior.model.family.parameter_names()[slot].to_owned();
            (is_in_tail || coordinate.components.clone().map(compute_cost).sum::<f64>() > MAX_PRIOR_COST)
                .then_some(MixtureWarning::PriorConflict { parameter })
        })
    }

    /// The cell that holds most of the rows of the component with this label, and how many of them.
    fn find_most_frequent_cell(allocation: &Allocation, label: usize) -> (usize, f64) {
        let weights = allocation.get_weights(label).iter().copied().enumerate();
        weights.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    }

    /// The first group of measurements that is no more than one value many times over.
    fn find_spike(&self, allocation: &Allocation) -> Option<MixtureWarning> {
        let is_spike = |members: &Vec<usize>| {
            let label = self.run.order[members[0]];
            let (cell, row_count) = Self::find_most_frequent_cell(allocation, label);
            let is_one_value = self.choice.chosen.posterior.cells.intervals[cell].width()
                < 1.5 * self.fitted.recording.rounding.step;
            members.len() == 1
                && is_one_value
                && row_count > MIN_GROUP_ROWS.max(0.97 * allocation.count_rows(label))
        };
        let group = self
            .fitted
            .groups
            .iter()
            .position(is_spike)
            .filter(|_| self.fitted.groups.len() > 1 && !self.model().family.is_count())?;
        Some(MixtureWarning::Spike { group: group + 1 })
    }

    /// A value that has a component to itself within a group.
    fn find_absorbed_outlier(&self, allocation: &Allocation) -> Option<f64> {
        let shared = self.fitted.groups.iter().filter(|members| members.len() > 1).flatten();
        let label = shared
            .map(|&index| self.run.order[index])
            .find(|&label| allocation.count_rows(label) < MIN_GROUP_ROWS)?;
        Some(
            self.choice
                .chosen
                .posterior
                .cells
                .intervals
                .get(Self::find_most_frequent_cell(allocation, label).0)?
                .value,
        )
    }

    fn find_uncertain_count(&self) -> Option<MixtureWarning> {
        let (probabilities, groups) = (&self.choice.group_probabilities, self.fitted.groups.len());
        let others = (1..).zip(probabilities.iter().copied()).filter(|(count, _)| *count != groups);
        let rival = others
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .filter(|rival| rival.1 * DECISIVE_ODDS > probabilities[groups - 1]);
        let is_at_limit = self.model().components == self.settings.max_components
            && self.settings.max_components > 1
            && groups == self.model().components;
        let close_call =
            rival.map(|(rival, probability)| MixtureWarning::CloseCall { groups, rival, probability });
        is_at_limit.then_some(MixtureWarning::SearchLimit { components: groups }).or(close_call)
    }

    /// The first sign that more components were stated than the data hold.
    fn find_surplus_components(&self, allocation: &Allocation) -> Option<MixtureWarning> {
        if self.model().components == 1 {
            return None;
        }
        (self.find_simpler_model())
            .or_else(|| self.find_sparse_component(allocation))
            .or_else(|| self.find_rival_modes())
            .or_else(|| self.find_overlap())
    }

    /// Fewer components with more evidence, or one of a wider family that does about as well.
    fn find_simpler_model(&self) -> Option<MixtureWarning> {
        let (model, evidences) = (self.model(), &self.choice.evidences);
        let own = evidences.iter().find(|(other, _)| *other == model)?.1;
        let fewer = evidences.iter().filter(|(other, evidence)| {
            Model { components: model.components, ..*other } == model
                && other.components < model.components
                && *evidence > own
        });
        let fewer = fewer
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(other, _)| MixtureWarning::FewerSuffice { components: other.components });
        fewer.or_else(|| self.find_wider_component())
    }

    fn find_wider_component(&self) -> Option<MixtureWarning> {
        let get_evidence =
            |model: Model| Some(self.choice.evidences.iter().find(|(other, _)| *other == model)?.1);
        let (model, wider) = (
            self.model(),
            Model { family: self.model().family.find_wider()?, components: 1, ..self.model() },
        );
        (model.components > 1 && get_evidence(wider)? > get_evidence(model)? - DECISIVE_ODDS.ln())
            .then_some(MixtureWarning::OneWiderGroup)
    }

    /// The component most probable to be empty, or else one that rests on a row or two.
    fn find_sparse_component(&self, at_mode: &Allocation) -> Option<MixtureWarning> {
        let (cells, count) = (self.choice.chosen.posterior.cells, self.model().components);
        let draws = thin_draws(&self.fitted.draws, 100);
        let (mut empty, mut allocation) = (vec![0.0; count], Allocation::default());
        for draw in &draws {
            allocation.compute_responsibilities(cells, draw);
            for (class, probability) in empty
                .iter_mut()
                .enumerate()
                .filter(|(class, _)| allocation.count_rows(*class) < MIN_RELIABLE_ROWS)
            {
                let weights = allocation.get_weights(class).iter().zip(&cells.intervals);
                let ln_none: f64 = weights
                    .map(|(weight, row)| row.frequency * (-(weight / row.frequency).min(1.0)).ln_1p())
                    .sum();
                *probability += ln_none.exp() / draws.len() as f64;
            }
        }
        let (empty_index, &probability) = empty.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
        if probability > MAX_EMPTY_PROBABILITY {
            return Some(MixtureWarning::EmptyGroup {
                group: self.get_group_number(empty_index),
                probability,
            });
        }
        let (index, rows) = self
            .run
            .order
            .iter()
            .map(|&label| at_mode.count_rows(label))
            .enumerate()
            .find(|(_, rows)| *rows < MIN_GROUP_ROWS)?;
        Some(MixtureWarning::TinyGroup { group: self.get_group_number(index), rows })
    }

    /// Well-separated modes that each hold a fair fraction of the draws.
    fn find_rival_modes(&self) -> Option<MixtureWarning> {
        let mut posterior = self.choice.chosen.posterior.clone();
        posterior.labelling = Labelling::ByLocation;
        let compute_weights = |mode: &Mode| {
            let mut allocation = Allocation::default();
            allocation.compute_responsibilities(posterior.cells, &mode.parameters);
            allocation.weights
        };
        let are_alike = |a: &Mode, b: &Mode| {
            let rows_moved = 0.5
                * compute_weights(a).iter().zip(compute_weights(b)).map(|(a, b)| (a - b).abs()).sum::<f64>();
            rows_moved < 1.0
                || a.is_near(&b.shape.centre, RIVAL_DISTANCE)
                || b.is_near(&a.shape.centre, RIVAL_DISTANCE)
        };
        let mut rivals: Vec<&Mode> = Vec::new();
        for mode in &self.choice.chosen.modes {
            if !rivals.iter().any(|rival| are_alike(rival, mode)) {
                rivals.push(mode);
            }
        }
        if rivals.len() < 2 {
            return None;
        }
        let dimension = posterior.layout.get_dimension();
        let mut shares = vec![0.0; rivals.len()];
        for point in self.run.points.chunks_exact(dimension) {
            let mut sorted = point.to_vec();
            posterior.canonicalise(&mut sorted);
            if let Some(index) =
                rivals.iter().position(|mode| mode.is_near(&sorted, (dimension as f64).sqrt() + 3.0))
            {
                shares[index] += 1.0 / self.run.thinned.len() as f64;
            }
        }
        shares.retain(|&share| share >= RIVAL_FRACTION);
        shares.sort_by(|a, b| b.total_cmp(a));
        (shares.len() > 1).then_some(MixtureWarning::RivalModes { shares })
    }

    /// The first pair of components that cannot be told apart, or else whose 90% intervals overlap in location alone.
    fn find_overlap(&self) -> Option<MixtureWarning> {
        let (model, draws) = (self.model(), &self.run.thinned);
        let compute_interval = |mut values: Vec<f64>| {
            compute_quantiles(&mut values, &[0.05, 0.95]).map_or([0.0; 2], |ends| [ends[0], ends[1]])
        };
        let slot_count = if model.equal_spreads { 1 } else { model.family.parameter_names().len().min(2) };
        let compute_intervals = |index: usize| {
            (0..slot_count)
                .map(|slot| compute_interval(draws.iter().map(|draw| draw.components[index][slot]).collect()))
                .collect()
        };
        let intervals: Vec<Vec<[f64; 2]>> = (0..model.components).map(compute_intervals).collect();
        let find_pair = |slot_count: usize| {
            let mut pairs = (1..model.components).flat_map(|j| (0..j).rev().map(move |i| (i, j)));
            pairs.find(|&(i, j)| {
                intervals[i]
                    .iter()
                    .zip(&intervals[j])
                    .take(slot_count)
                    .all(|(a, b)| a[0] <= b[1] && b[0] <= a[1])
            })
        };
        // Ordering forces the locations of interchangeable neighbours apart, so their intervals need not overlap.
        let is_interchangeable = |&(i, j): &(usize, usize)| {
            let [lower, upper] = compute_interval(
                draws
                    .iter()
                    .map(|draw| 1.0 / (1.0 + (draw.ln_weights[j] - draw.ln_weights[i]).exp()))
                    .collect(),
            );
            let share = self.run.summaries[i].summary.median + self.run.summaries[j].summary.median;
            share * self.data.rows() > 2.0 * MIN_RELIABLE_ROWS && upper - lower > MAX_DIVISION_WIDTH
        };
        let to_numbers = |(i, j): (usize, usize)| (self.get_group_number(i), self.get_group_number(j));
        let indistinct = find_pair(slot_count)
            .or_else(|| (1..model.components).map(|j| (j - 1, j)).find(is_interchangeable));
        let spread_alone =
            || find_pair(1).map(|pair| MixtureWarning::SpreadAlone { groups: to_numbers(pair) });
        indistinct.map(|pair| MixtureWarning::Indistinct { groups: to_numbers(pair) }).or_else(spread_alone)
    }
}

//! The choice of the number of groups, and of the model that describes them.

use windrow_dist::special::softmax;

use super::candidate::{Candidate, Completion};
use super::separation::{Dendrogram, group_by_label};
use crate::mixture::agreement::compute_adjusted_rand_index;

/// The reported number of groups is the largest that has this probability of being reached.
const MIN_TAIL_PROBABILITY: f64 = 0.75;
/// A simpler model may lose this much score for each cell and each component that it saves, if its groups have this
/// adjusted Rand index with those of the most probable model.
const MAX_LOSS_PER_CELL: f64 = 0.025;
const MIN_AGREEMENT: f64 = 0.85;

/// The best model with one number of components.
pub struct Finalist {
    pub candidate: Candidate,
    pub completion: Completion,
    /// For each component, the label of the labelled rows in it.
    pub labels: Vec<Option<usize>>,
    pub dendrogram: Dendrogram,
}

/// The outcome of the search.
pub struct Selection {
    /// In rising order of the number of components.
    pub finalists: Vec<Finalist>,
    /// The posterior probability of each finalist.
    pub probabilities: Vec<f64>,
    pub selected_index: usize,
    /// The components of each group of the selected finalist.
    pub groups: Vec<Vec<usize>>,
    /// The probability of 1, 2, … groups; empty if the number of components was stated.
    pub group_probabilities: Vec<f64>,
}

pub fn select_groups(finalists: Vec<Finalist>, is_count_stated: bool) -> Selection {
    let mut probabilities: Vec<f64> = finalists.iter().map(|finalist| finalist.candidate.score).collect();
    softmax(&mut probabilities);
    if is_count_stated {
        let groups = group_by_label(&finalists[0].labels);
        return Selection {
            finalists,
            probabilities,
            selected_index: 0,
            groups,
            group_probabilities: Vec::new(),
        };
    }
    let get_joint = |index: usize, count: usize| {
        probabilities[index] * finalists[index].dendrogram.get_probability(count)
    };
    let max_count = finalists.last().map_or(1, |finalist| finalist.candidate.component_count());
    let group_probabilities: Vec<f64> = (1..=max_count)
        .map(|count| (0..finalists.len()).map(|index| get_joint(index, count)).sum())
        .collect();
    let is_reached =
        |count: &usize| group_probabilities[count - 1..].iter().sum::<f64>() > MIN_TAIL_PROBABILITY;
    let group_count = (1..=max_count).rfind(is_reached).unwrap_or(1);
    let leader = (0..finalists.len())
        .max_by(|&a, &b| get_joint(a, group_count).total_cmp(&get_joint(b, group_count)))
        .unwrap_or(0);
    let selected_index = (0..leader)
        .find(|&index| is_adequate(&finalists[index], &finalists[leader], group_count))
        .unwrap_or(leader);
    let groups = finalists[selected_index].dendrogram.get_groups(group_count).to_vec();
    Selection { finalists, probabilities, selected_index, groups, group_probabilities }
}

/// Whether a `simpler` model has the groups of the `leader`, and nearly its density. Components that only refine a
/// shape overlap, which slows the chains many times over.
fn is_adequate(simpler: &Finalist, leader: &Finalist, group_count: usize) -> bool {
    let list_row_groups = |finalist: &Finalist| {
        let groups = finalist.dendrogram.get_groups(group_count);
        let find_group = |component: &usize| groups.iter().position(|members| members.contains(component));
        finalist.completion.components.iter().map(find_group).collect::<Vec<_>>()
    };
    let saved_count = leader.candidate.component_count() - simpler.candidate.component_count();
    let max_loss = MAX_LOSS_PER_CELL * (saved_count * leader.completion.rows.len()) as f64;
    simpler.dendrogram.get_groups(group_count).len() == group_count
        && leader.candidate.score - simpler.candidate.score < max_loss
        && compute_adjusted_rand_index(list_row_groups(simpler).into_iter().zip(list_row_groups(leader)))
            >= MIN_AGREEMENT
}

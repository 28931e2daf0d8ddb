//! One model under comparison, at its posterior mode.

use std::sync::Arc;

use windrow_sim::Streams;

use crate::mixture::multivariate::data::block::Block;
use crate::mixture::multivariate::data::prepare::{Prepared, SELECTION_SEED};
use crate::mixture::multivariate::data::transform::{Transform, sum_ln_jacobians};
use crate::mixture::multivariate::matrix::{Symmetric, Whitener, add_scaled, subtract};
use crate::mixture::multivariate::model::component::Component;
use crate::mixture::multivariate::model::em::{
    Expectation, compute_ln_evidence, get_pooling_range, maximise,
};
use crate::mixture::multivariate::model::gibbs::Allocation;
use crate::mixture::multivariate::model::likelihood::Evaluation;
use crate::mixture::multivariate::model::prior::{MeanPrior, Parameters};
use crate::mixture::multivariate::model::statistics::{Batch, Statistics};

/// The log prior odds against each skewed column, and against Student t components.
pub const SKEW_PENALTY: f64 = 3.0;
const TAIL_PENALTY: f64 = 2.0;
/// Fewer rows than this are outliers, not a group.
pub const MIN_GROUP_ROWS: f64 = 4.5;
/// The fraction by which variances are raised to make a sample covariance positive definite.
const VARIANCE_INFLATION: f64 = 1e-9;

/// The sample under one choice of transforms.
#[derive(Debug)]
pub struct Space {
    /// For each column, the index of its transform among the column's candidates.
    pub transform_indices: Vec<usize>,
    pub transforms: Vec<Transform>,
    pub blocks: Vec<Block>,
    pub mean_prior: MeanPrior,
    pub ln_jacobian: f64,
}

impl Space {
    pub fn new(prepared: &Prepared, transform_indices: Vec<usize>) -> Arc<Self> {
        let transforms = prepared.get_transforms(&transform_indices);
        let dimension = transforms.len();
        let rows = transform_rows(&fill_with_medians(prepared), &transforms);
        let (centre, covariance) = compute_moments(rows.chunks(dimension).map(|row| (row, 1.0)), dimension);
        Arc::new(Self {
            blocks: Block::split(&prepared.sample, &transforms, &prepared.sample_labels),
            mean_prior: MeanPrior::new(centre, covariance),
            ln_jacobian: sum_ln_jacobians(&prepared.sample, &transforms),
            transform_indices,
            transforms,
        })
    }
}

/// The sample with each missing cell at its column's median.
pub fn fill_with_medians(prepared: &Prepared) -> Vec<f64> {
    let cells = prepared.sample.iter().zip(prepared.columns.iter().cycle());
    cells.map(|(&value, column)| if value.is_nan() { column.transforms[0].origin } else { value }).collect()
}

pub fn transform_rows(rows: &[f64], transforms: &[Transform]) -> Vec<f64> {
    rows.iter().zip(transforms.iter().cycle()).map(|(&value, transform)| transform.apply(value)).collect()
}

/// The mean and the positive definite covariance of pairs of a row and its weight.
pub fn compute_moments<'a>(
    rows: impl Iterator<Item = (&'a [f64], f64)> + Clone,
    dimension: usize,
) -> (Vec<f64>, Symmetric) {
    let (mean, statistics) = compute_statistics(rows, dimension);
    (mean, inflate_variances(statistics.scatter.scaled(statistics.weight.recip())))
}

fn inflate_variances(mut covariance: Symmetric) -> Symmetric {
    covariance.add_to_diagonal(
        covariance.diagonal().into_iter().map(|variance| VARIANCE_INFLATION * (variance + 1e-3)),
    );
    covariance
}

/// The weighted mean of `rows`, and their statistics about it.
fn compute_statistics<'a>(
    rows: impl Iterator<Item = (&'a [f64], f64)> + Clone,
    dimension: usize,
) -> (Vec<f64>, Statistics) {
    let (mut mean, mut statistics) = (vec![0.0; dimension], Statistics::zeros(dimension));
    for (row, weight) in rows.clone() {
        (statistics.count, statistics.weight) = (statistics.count + 1.0, statistics.weight + weight);
        add_scaled(&mut mean, weight, row);
    }
    mean.iter_mut().for_each(|value| *value /= statistics.weight.max(f64::MIN_POSITIVE));
    rows.for_each(|(row, weight)| statistics.scatter.add_outer_product(weight, &subtract(row, &mean)));
    (mean, statistics)
}

/// The sample as a fitted model sees it, from which further models start.
#[derive(Clone)]
pub struct Completion {
    pub dimension: usize,
    /// Row-major, on the model's scale, with a draw in each missing cell.
    pub rows: Vec<f64>,
    /// Each row's latent precision factor, which is small for an outlier.
    pub row_weights: Vec<f64>,
    /// Component after component.
    pub responsibilities: Vec<Vec<f64>>,
    /// Each row's most probable component, or the one from which its missing cells are drawn.
    pub components: Vec<usize>,
}

impl Completion {
    pub fn iterate_rows(&self) -> impl Iterator<Item = (&[f64], f64)> + Clone {
        self.rows.chunks(self.dimension).zip(self.row_weights.iter().copied())
    }

    /// The most probable component of `row` other than `excluded`.
    pub fn find_most_probable_class(&self, row: usize, excluded: Option<usize>) -> usize {
        let others = (0..self.responsibilities.len()).filter(|&index| Some(index) != excluded);
        others
            .max_by(|&a, &b| self.responsibilities[a][row].total_cmp(&self.responsibilities[b][row]))
            .unwrap_or(0)
    }
}

/// A model and the state of its EM run.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub space: Arc<Space>,
    pub parameters: Parameters,
    /// The E step at `parameters`.
    pub expectation: Expectation,
    /// The log of the marginal likelihood times the prior probability.
    pub score: f64,
    pub has_converged: bool,
}

impl Candidate {
    /// Starts from a `partition` of the completed `rows` into `component_count` parts, which may leave rows out.
    pub fn from_partition(
        prepared: &Prepared,
        space: Arc<Space>,
        completion: &Completion,
        partition: &[Option<usize>],
        (component_count, degrees_of_freedom): (usize, f64),
    ) -> Self {
        let dimension = completion.dimension;
        let (labels, partition) = assign_labels(prepared, partition, component_count);
        let summarise = |index: usize| {
            let rows =
                completion.iterate_rows().zip(&partition).filter(move |(_, part)| **part == Some(index));
            compute_statistics(rows.map(|(row, _)| row), dimension)
        };
        let (means, mut statistics): (Vec<_>, Vec<_>) = (0..component_count).map(summarise).unzip();
        let mut pooled = Statistics::zeros(dimension);
        statistics.iter().for_each(|part| pooled.add(part));
        if partition.contains(&None) {
            // A few labelled rows show no covariance, so they borrow that of all rows.
            let variances = compute_moments(completion.iterate_rows(), dimension).1.diagonal();
            pooled.scatter.add_to_diagonal(variances.into_iter().map(|variance| variance * 2.0));
        }
        let common_scale = inflate_variances(pooled.scatter.scaled(pooled.weight.recip()));
        let template = Component::new(1.0, Vec::new(), Whitener::new(common_scale.clone()));
        let create = |(mean, label)| Component { mean, label, degrees_of_freedom, ..template.clone() };
        let (min_strength, max_strength) =
            get_pooling_range(dimension, partition.len() as f64, component_count);
        let mut parameters = Parameters {
            components: means.into_iter().zip(labels).map(create).collect(),
            pooling_strength: (min_strength * max_strength).sqrt(),
            diagonal_scale: common_scale.diagonal(),
            diagonal_strength: min_strength,
            common_scale,
        };
        maximise(&mut parameters, &mut statistics, false);
        Self::new(space, parameters)
    }

    pub fn new(space: Arc<Space>, parameters: Parameters) -> Self {
        let expectation = compute_expectation(&parameters.components, &space.blocks);
        let mut candidate = Self { space, parameters, expectation, score: 0.0, has_converged: false };
        candidate.update_score();
        candidate
    }

    pub fn component_count(&self) -> usize {
        self.parameters.components.len()
    }

    /// Runs up to `iteration_count` EM iterations, until one changes the score by less than `tolerance`.
    pub fn run_em(&mut self, iteration_count: usize, tolerance: f64) {
        for iteration in 0..iteration_count {
            if self.has_converged {
                break;
            }
            let previous_score = self.score;
            maximise(&mut self.parameters, &mut self.expectation.statistics, iteration % 2 == 0);
            self.expectation = compute_expectation(&self.parameters.components, &self.space.blocks);
            self.update_score();
            let change = (self.score - previous_score).abs();
            self.has_converged = iteration % 2 == 0 && change < tolerance || self.score == f64::NEG_INFINITY;
        }
    }

    /// K! labellings cancel the prior weight 1 / K! of K components.
    fn update_score(&mut self) {
        let skewed_count = self.space.transforms.iter().filter(|transform| transform.is_skewed).count();
        // Real groups are never exactly normal, and more columns give a component more ways to exploit that. As in
        // the corrected AIC, the penalty is higher for a component with few rows for its columns.
        let dimension = self.space.transforms.len() as f64;
        let compute_penalty =
            |statistics: &Statistics| dimension * (0.5 + (dimension / statistics.count).min(1.0));
        let score = compute_ln_evidence(&self.parameters, &self.expectation, &self.space.mean_prior)
            + self.space.ln_jacobian
            - self.expectation.statistics.iter().map(compute_penalty).sum::<f64>()
            - SKEW_PENALTY * skewed_count as f64
            - TAIL_PENALTY * f64::from(self.parameters.get_degrees_of_freedom().is_finite());
        self.score = if score.is_finite() { score } else { f64::NEG_INFINITY };
    }

    pub fn complete(&self) -> Completion {
        let (components, dimension) = (&self.parameters.components, self.space.transforms.len());
        let mut completion = Completion {
            dimension,
            rows: Vec::new(),
            row_weights: Vec::new(),
            responsibilities: vec![Vec::new(); components.len()],
            components: Vec::new(),
        };
        let mut evaluation = Evaluation::default();
        for block in &self.space.blocks {
            evaluation.evaluate(components, block);
            for (index, responsibilities) in completion.responsibilities.iter_mut().enumerate() {
                responsibilities.extend(evaluation.get_responsibilities(index));
            }
            for (row, missing) in block.missing_columns.iter().enumerate() {
                let index = completion.find_most_probable_class(completion.components.len(), None);
                let distance = evaluation.get_distance(index, row);
                completion.components.push(index);
                completion
                    .row_weights
                    .push(components[index].compute_row_weight(distance, dimension - missing.len()));
                completion.rows.extend((0..dimension).map(|column| block.get(row, column)));
            }
        }
        if completion.rows.iter().any(|value| value.is_nan()) {
            let mut allocation = Allocation::default();
            allocation.sample(components, &self.space.blocks, &mut Streams::new(SELECTION_SEED).stream(1));
            for &(row, column, value) in &allocation.imputed {
                // An imputed cell is a draw from one component, so its row counts for that one alone.
                let drawn = allocation.components[row];
                (completion.rows[row * dimension + column], completion.components[row]) = (value, drawn);
                for (index, responsibilities) in completion.responsibilities.iter_mut().enumerate() {
                    responsibilities[row] = f64::from(index == drawn);
                }
            }
        }
        completion
    }
}

fn compute_expectation(components: &[Component], blocks: &[Block]) -> Expectation {
    let (mut expectation, mut evaluation, mut batch) =
        (Expectation::zeros(components), Evaluation::default(), Batch::default());
    blocks.iter().for_each(|block| expectation.add_block(components, block, &mut evaluation, &mut batch));
    expectation
}

/// Pairs the rows and the columns of a table of `counts` one to one, the largest counts first. Returns each row's
/// column.
pub fn match_greedily(counts: &[Vec<usize>]) -> Vec<Option<usize>> {
    let mut cells: Vec<(usize, usize)> =
        (0..counts.len()).flat_map(|row| (0..counts[row].len()).map(move |column| (row, column))).collect();
    cells.sort_by_key(|&(row, column)| std::cmp::Reverse(counts[row][column]));
    let mut matches = vec![None; counts.len()];
    for (row, column) in cells {
        if matches[row].is_none() && !matches.contains(&Some(column)) {
            matches[row] = Some(column);
        }
    }
    matches
}

/// The label of each part, such that every label has a part, and the `partition` with each labelled row in such a part.
fn assign_labels(
    prepared: &Prepared,
    partition: &[Option<usize>],
    component_count: usize,
) -> (Vec<Option<usize>>, Vec<Option<usize>>) {
    let mut counts = vec![vec![0; prepared.table.label_names().len()]; component_count];
    let rows = || partition.iter().copied().zip(prepared.sample_labels.iter().copied());
    rows().filter_map(|(part, label)| part.zip(label)).for_each(|(part, label)| counts[part][label] += 1);
    let matches = match_greedily(&counts);
    let find_commonest = |counts: &[usize]| {
        (0..counts.len()).filter(|&label| counts[label] > 0).max_by_key(|&label| counts[label])
    };
    let labels: Vec<_> =
        matches.iter().zip(&counts).map(|(label, counts)| label.or_else(|| find_commonest(counts))).collect();
    let correct = |(part, label): (Option<usize>, Option<usize>)| match label {
        Some(_) if part.is_none_or(|part| labels[part] != label) => {
            matches.iter().position(|other| *other == label)
        }
        _ => part,
    };
    let partition = rows().map(correct).collect();
    (labels, partition)
}

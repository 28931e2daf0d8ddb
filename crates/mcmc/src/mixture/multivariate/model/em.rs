//! EM for the posterior mode and the hyperparameters, and the marginal likelihood at that mode.

use std::f64::consts::TAU;

use windrow_dist::special::ln_gamma;

use super::component::Component;
use super::likelihood::Evaluation;
use super::prior::{MeanPrior, Parameters, VOLUME_SHAPE, compute_ln_wishart_peak};
use super::statistics::{Batch, Statistics};
use crate::mixture::multivariate::data::block::Block;
use crate::mixture::multivariate::matrix::{Symmetric, Whitener};

/// A row adds nothing to a component whose responsibility for it is below this.
const MIN_RESPONSIBILITY: f64 = 1e-5;
/// Added to the variances of C. Columns have an interquartile range near 1, so this only prevents a singularity.
const RIDGE: f64 = 1e-12;
/// The factor by which one step may change ν.
const STRENGTH_STEP: f64 = 1.6;

/// The result of an E step.
#[derive(Clone, Debug)]
pub struct Expectation {
    pub ln_likelihood: f64,
    /// For each component, about its mean.
    pub statistics: Vec<Statistics>,
}

impl Expectation {
    pub fn zeros(components: &[Component]) -> Self {
        Self {
            ln_likelihood: 0.0,
            statistics: vec![Statistics::zeros(components[0].mean.len()); components.len()],
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.ln_likelihood += other.ln_likelihood;
        self.statistics.iter_mut().zip(&other.statistics).for_each(|(total, part)| total.add(part));
    }

    /// Adds the rows of `block`, and leaves their responsibilities in `evaluation`.
    pub fn add_block(
        &mut self,
        components: &[Component],
        block: &Block,
        evaluation: &mut Evaluation,
        batch: &mut Batch,
    ) {
        evaluation.evaluate(components, block);
        self.ln_likelihood += evaluation.sum_ln_densities();
        for (index, (component, statistics)) in components.iter().zip(&mut self.statistics).enumerate() {
            for (row, missing) in block.missing_columns.iter().enumerate() {
                let responsibility = evaluation.get_responsibilities(index)[row];
                if responsibility < MIN_RESPONSIBILITY {
                    continue;
                }
                statistics.count += responsibility;
                let (distance, dimension) =
                    (evaluation.get_distance(index, row), component.mean.len() - missing.len());
                batch.push(row, responsibility * component.compute_row_weight(distance, dimension));
                if !missing.is_empty() {
                    evaluation.conditional.condition(component, block, row);
                    batch.impute(missing, evaluation.conditional.impute_mean(missing));
                    evaluation.conditional.add_covariance(missing, responsibility, &mut statistics.scatter);
                }
            }
            batch.flush(block, &component.mean, statistics);
        }
    }
}

/// The degrees of freedom of a component's scatter about its own mean.
fn get_residual_count(statistics: &Statistics) -> f64 {
    (statistics.count - 1.0).max(0.0)
}

/// The range of ν. Above it, C and the scale matrices would pin each other and the chains would mix slowly.
pub fn get_pooling_range(dimension: usize, row_count: f64, component_count: usize) -> (f64, f64) {
    let min = dimension as f64 + 1.0;
    (min, min + 2.0 * row_count / component_count as f64)
}

/// The number of rows that the components together are worth to C.
fn compute_pooled_count(statistics: &[Statistics], pooling_strength: f64) -> f64 {
    statistics
        .iter()
        .map(get_residual_count)
        .map(|count| count * pooling_strength / (count + pooling_strength))
        .sum()
}

/// The posterior mode of a component's scale matrix.
fn estimate_scale(
    parameters: &Parameters,
    volume: f64,
    statistics: &Statistics,
    pooling_strength: f64,
) -> Symmetric {
    let total = pooling_strength + get_residual_count(statistics);
    let mut scale = statistics.scatter.clone().scaled(total.recip());
    scale.add_scaled(pooling_strength * volume / total, &parameters.common_scale);
    scale
}

/// The curvature of the log posterior of ln λ.
fn compute_volume_curvature(component: &Component, statistics: &Statistics, pooling_strength: f64) -> f64 {
    let pooled_count = compute_pooled_count(std::slice::from_ref(statistics), pooling_strength);
    0.5 * component.mean.len() as f64 * pooled_count + VOLUME_SHAPE / component.volume
}

/// The M step. It leaves `statistics` about the new means.
pub fn maximise(parameters: &mut Parameters, statistics: &mut [Statistics], updates_pooling: bool) {
    let total: f64 = statistics.iter().map(|statistics| statistics.count + 1.0).sum();
    for (component, statistics) in parameters.components.iter_mut().zip(&mut *statistics) {
        component.weight = (statistics.count + 1.0) / total;
        statistics.recentre(&mut component.mean);
    }
    if updates_pooling {
        update_pooling_strength(parameters, statistics);
    }
    let (strength, dimension) = (parameters.pooling_strength, parameters.diagonal_scale.len() as f64);
    for (index, statistics) in statistics.iter().enumerate() {
        let scale = estimate_scale(parameters, parameters.components[index].volume, statistics, strength);
        let component = &mut parameters.components[index];
        component.set_scale(Whitener::new(scale));
        let trace = component.volume * component.precision.compute_product_trace(&parameters.common_scale);
        let gradient = 0.5 * strength * (dimension - trace) + VOLUME_SHAPE * (component.volume.recip() - 1.0);
        component.volume *=
            (gradient / compute_volume_curvature(component, statistics, strength)).clamp(-1.0, 1.0).exp();
    }
    let (inverse_scale, degrees_of_freedom) = parameters.compute_common_conditional();
    parameters.common_scale = inverse_scale.invert().scaled(degrees_of_freedom);
    parameters.common_scale.add_to_diagonal(std::iter::repeat(RIDGE));
    // Only the products λ C matter to the data, and this common factor maximises the prior of the volumes.
    let factor = parameters.components.iter().map(|component| component.volume.recip()).sum::<f64>()
        / parameters.components.len() as f64;
    parameters.components.iter_mut().for_each(|component| component.volume *= factor);
    parameters.common_scale = parameters.common_scale.clone().scaled(factor.recip());
    parameters.diagonal_scale = parameters.common_scale.diagonal();
}

/// The log determinant of the correlation matrix of C.
fn compute_ln_correlation_determinant(parameters: &Parameters) -> f64 {
    let ln_variances: f64 = parameters.diagonal_scale.iter().map(|variance| variance.ln()).sum();
    parameters.common_scale.clone().into_ln_determinant() - ln_variances
}

/// The log Occam factor of a matrix with a Wishart prior of this `strength`, after `count` rows. `divergence` is
/// tr(A) − ln |A| − dimension, for the ratio A of the matrix's estimate to its prior mean.
fn compute_ln_occam_factor(strength: f64, count: f64, divergence: f64, dimension: usize) -> f64 {
    compute_ln_wishart_peak(strength, dimension)
        - compute_ln_wishart_peak(strength + count, dimension)
        - 0.5 * strength * divergence
}

/// Moves ν by at most one step, to raise the marginal likelihood.
fn update_pooling_strength(parameters: &mut Parameters, statistics: &[Statistics]) {
    let dimension = parameters.diagonal_scale.len();
    let row_count = statistics.iter().map(|statistics| statistics.count).sum();
    let divergence = -compute_ln_correlation_determinant(parameters);
    let ln_determinant = parameters.common_scale.clone().into_ln_determinant();
    let score_pooling = |strength: f64| {
        let score_component = |(component, statistics): (&Component, &Statistics)| {
            let total = strength + get_residual_count(statistics);
            let ln_scale =
                estimate_scale(parameters, component.volume, statistics, strength).into_ln_determinant();
            let ln_prior_scale = ln_determinant + dimension as f64 * component.volume.ln();
            0.5 * (strength * ln_prior_scale - total * ln_scale) - compute_ln_wishart_peak(total, dimension)
        };
        parameters.components.iter().zip(statistics).map(score_component).sum::<f64>()
            + statistics.len() as f64 * compute_ln_wishart_peak(strength, dimension)
            + compute_ln_occam_factor(
                parameters.diagonal_strength,
                compute_pooled_count(statistics, strength),
                divergence,
                dimension,
            )
    };
    let (min, max) = get_pooling_range(dimension, row_count, statistics.len());
    let candidates = [1.0, STRENGTH_STEP, STRENGTH_STEP.recip()]
        .map(|factor| (parameters.pooling_strength * factor).clamp(min, max));
    let scores = candidates.map(score_pooling);
    parameters.pooling_strength =
        candidates[(1..3).fold(0, |best, index| if scores[index] > scores[best] { index } else { best })];
}

/// The Cheeseman–Stutz approximation to the log marginal likelihood of one labelling of the components: the
/// log-likelihood at the mode, plus the log Occam factors that the expected statistics give.
pub fn compute_ln_evidence(
    parameters: &Parameters,
    expectation: &Expectation,
    mean_prior: &MeanPrior,
) -> f64 {
    let (dimension, strength) = (parameters.diagonal_scale.len(), parameters.pooling_strength);
    let ln_determinant = parameters.common_scale.clone().into_ln_determinant();
    let compute_component_term = |(component, statistics): (&Component, &Statistics)| {
        let (size, volume, count) = (dimension as f64, component.volume, statistics.count);
        let weight_term = ln_gamma(count + 1.0) - count * component.weight.ln();
        let mean_term = mean_prior.compute_ln_density(&component.mean)
            + 0.5 * (size * (TAU / statistics.weight.max(1.0)).ln() + component.whitener.ln_determinant);
        let divergence = volume * component.precision.compute_product_trace(&parameters.common_scale)
            - (ln_determinant + size * volume.ln() - component.whitener.ln_determinant)
            - size;
        let volume_term = -VOLUME_SHAPE * (volume.ln() + volume.recip())
            + 0.5 * (TAU / compute_volume_curvature(component, statistics, strength)).ln();
        weight_term
            + mean_term.min(0.0)
            + volume_term.min(0.0)
            + compute_ln_occam_factor(strength, get_residual_count(statistics), divergence, dimension)
    };
    let statistics = &expectation.statistics;
    let (row_count, component_count) =
        (statistics.iter().map(|part| part.count).sum::<f64>(), statistics.len() as f64);
    let (pooled_count, divergence) =
        (compute_pooled_count(statistics, strength), -compute_ln_correlation_determinant(parameters));
    expectation.ln_likelihood
        + parameters.components.iter().zip(statistics).map(compute_component_term).sum::<f64>()
        + (ln_gamma(component_count) - ln_gamma(row_count + component_count))
        + compute_ln_occam_factor(parameters.diagonal_strength, pooled_count, divergence, dimension)
}

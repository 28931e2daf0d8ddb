//! The density of each row of a block under each component, and the responsibilities that follow.

use fearless_simd::{Level, dispatch, prelude::*};
use windrow_dist::vector::{self, LANES, Lanes};

use super::component::{Component, Conditional};
use crate::mixture::multivariate::data::block::Block;

/// The floor of a log responsibility, which keeps the vector exponential from underflowing.
const MIN_LN_RESPONSIBILITY: f64 = -600.0;
/// The ceiling of a squared distance, so that the log density of any row stays finite.
const MAX_DISTANCE: f64 = 1e300;

/// The result of [`evaluate`](Self::evaluate). Its buffers are reused.
#[derive(Default)]
pub struct Evaluation {
    stride: usize,
    /// Component after component: squared Mahalanobis distances over the observed cells.
    distances: Vec<f64>,
    /// Component after component.
    responsibilities: Vec<f64>,
    /// The log density of each row's observed cells under the mixture.
    pub ln_densities: Vec<f64>,
    pub conditional: Conditional,
    residuals: Vec<[f64; LANES]>,
}

impl Evaluation {
    pub fn evaluate(&mut self, components: &[Component], block: &Block) {
        self.stride = block.stride;
        self.distances.resize(components.len() * block.stride, 0.0);
        self.responsibilities.resize(components.len() * block.stride, 0.0);
        self.ln_densities.resize(block.stride, 0.0);
        self.residuals.resize(components[0].mean.len(), [0.0; LANES]);
        let outputs =
            self.distances.chunks_mut(block.stride).zip(self.responsibilities.chunks_mut(block.stride));
        for (component, (distances, ln_terms)) in components.iter().zip(outputs) {
            let residuals = &mut self.residuals;
            dispatch!(Level::new(), simd => evaluate_component(simd, component, block, residuals, distances, ln_terms));
            for (row, missing) in
                block.missing_columns.iter().enumerate().filter(|(_, missing)| !missing.is_empty())
            {
                self.conditional.condition(component, block, row);
                distances[row] = (distances[row] - self.conditional.get_distance_reduction()).max(0.0);
                let (dimension, degrees) =
                    (component.mean.len() - missing.len(), component.degrees_of_freedom);
                let kernel = match degrees.is_finite() {
                    true => (degrees + dimension as f64) * (distances[row] / degrees).ln_1p(),
                    false => distances[row],
                };
                let ln_determinant =
                    component.whitener.ln_determinant + self.conditional.ln_determinant_change;
                ln_terms[row] = component.weight.ln() + component.compute_ln_constant(dimension)
                    - 0.5 * (ln_determinant + kernel);
            }
            for (ln_term, label) in ln_terms.iter_mut().zip(&block.labels) {
                if label.is_some() && *label != component.label {
                    *ln_term = f64::NEG_INFINITY;
                }
            }
        }
        dispatch!(Level::new(), simd => normalise(simd, &mut self.responsibilities, &mut self.ln_densities));
        self.ln_densities.truncate(block.row_count);
    }

    #[inline]
    pub fn get_distance(&self, component: usize, row: usize) -> f64 {
        self.distances[component * self.stride + row]
    }

    /// One component's responsibility for each row.
    #[inline]
    pub fn get_responsibilities(&self, component: usize) -> &[f64] {
        &self.responsibilities[component * self.stride..][..self.ln_densities.len()]
    }

    /// Each component's responsibility for one row.
    #[inline]
    pub fn iterate_row(&self, row: usize) -> impl Iterator<Item = f64> + '_ {
        self.responsibilities[row..].iter().step_by(self.stride).copied()
    }

    pub fn sum_ln_densities(&self) -> f64 {
        vector::sum_by(&self.ln_densities, |value| value)
    }
}

/// Sets each row's squared distance and ln(weight × density), with missing cells at the component's mean.
#[inline(always)]
fn evaluate_component<S: Simd>(
    simd: S,
    component: &Component,
    block: &Block,
    residuals: &mut [[f64; LANES]],
    distances: &mut [f64],
    ln_terms: &mut [f64],
) {
    let (dimension, degrees) = (component.mean.len(), component.degrees_of_freedom);
    let constant = component.weight.ln() + component.compute_ln_constant(dimension)
        - 0.5 * component.whitener.ln_determinant;
    let zero = Lanes::splat(simd, 0.0);
    let (cells, vector_count) = (block.values.as_chunks::<LANES>().0, block.stride / LANES);
    let outputs = distances.as_chunks_mut::<LANES>().0.iter_mut().zip(ln_terms.as_chunks_mut::<LANES>().0);
    for (index, (distances, ln_terms)) in outputs.enumerate() {
        let mut distance = zero;
        for (column, &mean) in component.mean.iter().enumerate() {
            let residual = Lanes::load_array_ref(simd, &cells[column * vector_count + index]) - mean;
            residual.is_nan().select(zero, residual).store_array(&mut residuals[column]);
            let mut whitened = zero;
            for (residual, &entry) in residuals.iter().zip(component.whitener.row(column)) {
                whitened += Lanes::load_array_ref(simd, residual) * entry;
            }
            distance += whitened * whitened;
        }
        distance = distance.min(MAX_DISTANCE);
        distance.store_array(distances);
        let kernel = match degrees.is_finite() {
            true => vector::ln(distance * degrees.recip() + 1.0) * (degrees + dimension as f64),
            false => distance,
        };
        (kernel * -0.5 + constant).store_array(ln_terms);
    }
}

/// Replaces the log `terms` of each row by their softmax, and sets `ln_totals` to their log-sum-exp.
#[inline(always)]
fn normalise<S: Simd>(simd: S, terms: &mut [f64], ln_totals: &mut [f64]) {
    let (terms, ln_totals) = (terms.as_chunks_mut::<LANES>().0, ln_totals.as_chunks_mut::<LANES>().0);
    let vector_count = ln_totals.len();
    for (index, ln_total) in ln_totals.iter_mut().enumerate() {
        let mut max = Lanes::splat(simd, f64::NEG_INFINITY);
        for term in terms[index..].iter().step_by(vector_count) {
            max = max.max(Lanes::load_array_ref(simd, term));
        }
        let mut total = Lanes::splat(simd, 0.0);
        for term in terms[index..].iter_mut().step_by(vector_count) {
            let ratio =
                vector::exp_bounded((Lanes::load_array_ref(simd, term) - max).max(MIN_LN_RESPONSIBILITY));
            total += ratio;
            ratio.store_array(term);
        }
        let reciprocal = Lanes::splat(simd, 1.0) / total;
        for term in terms[index..].iter_mut().step_by(vector_count) {
            (Lanes::load_array_ref(simd, term) * reciprocal).store_array(term);
        }
        (vector::ln(total) + max).store_array(ln_total);
    }
}

//! One component, and the distribution of a row's missing cells under it.

use std::f64::consts::{PI, TAU};

use windrow_dist::special::ln_gamma;
use windrow_dist::triangle::{factorise_cholesky, get_row_offset, whiten};
use windrow_dist::variate::sample_normal;
use windrow_dist::vector::dot;
use windrow_sim::Stream;

use crate::mixture::multivariate::data::block::Block;
use crate::mixture::multivariate::matrix::{Symmetric, Whitener, back_substitute};

/// A multivariate Student t distribution with a mixing weight.
#[derive(Clone, Debug)]
pub struct Component {
    pub weight: f64,
    pub mean: Vec<f64>,
    /// The whitener and the inverse of the scale matrix Σ.
    pub whitener: Whitener,
    pub precision: Symmetric,
    /// Infinite for a normal distribution.
    pub degrees_of_freedom: f64,
    /// λ, by which the prior of Σ differs from the common scale matrix.
    pub volume: f64,
    /// The label whose rows the component may hold, besides unlabelled ones.
    pub label: Option<usize>,
}

impl Component {
    /// A normal component without a label.
    pub fn new(weight: f64, mean: Vec<f64>, whitener: Whitener) -> Self {
        let precision = whitener.to_precision();
        Self {
            weight,
            mean,
            whitener,
            precision,
            degrees_of_freedom: f64::INFINITY,
            volume: 1.0,
            label: None,
        }
    }

    pub fn set_scale(&mut self, whitener: Whitener) {
        (self.precision, self.whitener) = (whitener.to_precision(), whitener);
    }

    /// The log of the normalising constant of a standard density with `dimension` cells.
    pub fn compute_ln_constant(&self, dimension: usize) -> f64 {
        let (degrees, half) = (self.degrees_of_freedom, 0.5 * dimension as f64);
        if degrees.is_finite() {
            ln_gamma(0.5 * degrees + half) - ln_gamma(0.5 * degrees) - half * (degrees * PI).ln()
        } else {
            -half * TAU.ln()
        }
    }

    /// The posterior mean of a row's latent precision factor, given its squared Mahalanobis `distance`.
    #[inline]
    pub fn compute_row_weight(&self, distance: f64, dimension: usize) -> f64 {
        let degrees = self.degrees_of_freedom;
        if degrees.is_finite() { (degrees + dimension as f64) / (degrees + distance) } else { 1.0 }
    }
}

/// The normal distribution of a row's missing cells, given the others. Its buffers are reused.
#[derive(Default)]
pub struct Conditional {
    /// The row minus the component's mean, with 0 in the missing cells until they are imputed.
    residual: Vec<f64>,
    /// The Cholesky factor L of the precision of the missing cells.
    factor: Vec<f64>,
    /// Lᵀ times the conditional mean of the missing residuals.
    shift: Vec<f64>,
    /// ln |Σ| of the observed cells, minus that of all cells.
    pub ln_determinant_change: f64,
}

impl Conditional {
    pub fn condition(&mut self, component: &Component, block: &Block, row: usize) {
        let (missing, precision) = (&block.missing_columns[row], &component.precision);
        self.residual.clear();
        self.residual
            .extend(component.mean.iter().enumerate().map(|(column, mean)| block.get(row, column) - mean));
        self.factor.clear();
        for (index, &column) in missing.iter().enumerate() {
            self.residual[column] = 0.0;
            self.factor.extend(missing[..=index].iter().map(|&other| precision.get(column, other)));
        }
        self.shift.clear();
        self.shift.extend(missing.iter().map(|&column| {
            -self
                .residual
                .iter()
                .enumerate()
                .map(|(other, value)| precision.get(column, other) * value)
                .sum::<f64>()
        }));
        self.ln_determinant_change = factorise_cholesky(&mut self.factor, missing.len());
        whiten(&self.factor, &mut self.shift);
    }

    /// By how much the squared Mahalanobis distance of the observed cells is below that of the row with its missing
    /// cells at the component's mean.
    pub fn get_distance_reduction(&self) -> f64 {
        dot(&self.shift, &self.shift)
    }

    /// The residual with the `missing` cells at their conditional mean.
    pub fn impute_mean(&mut self, missing: &[usize]) -> &[f64] {
        back_substitute(&self.factor, &mut self.shift);
        missing.iter().zip(&self.shift).for_each(|(&column, &value)| self.residual[column] = value);
        &self.residual
    }

    /// The residual with the `missing` cells drawn, for a row with the latent precision factor `row_weight`.
    pub fn impute_draw(&mut self, missing: &[usize], row_weight: f64, stream: &mut Stream) -> &[f64] {
        self.shift.iter_mut().for_each(|value| *value += sample_normal(stream) / row_weight.sqrt());
        self.impute_mean(missing)
    }

    /// Adds `weight` times the conditional covariance of the `missing` cells to `scatter`. Call it after imputing.
    pub fn add_covariance(&mut self, missing: &[usize], weight: f64, scatter: &mut Symmetric) {
        for (index, &column) in missing.iter().enumerate() {
            self.shift.fill(0.0);
            self.shift[index] = weight;
            whiten(&self.factor[..get_row_offset(missing.len())], &mut self.shift);
            back_substitute(&self.factor, &mut self.shift);
            missing[..=index]
                .iter()
                .zip(&self.shift)
                .for_each(|(&other, value)| scatter.row_mut(column)[other] += value);
        }
    }
}

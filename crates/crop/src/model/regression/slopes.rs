//! Regression on the covariates, with slopes shrunk towards zero by as much as the data suggest.

use windrow_dist::triangle::{factorise_cholesky, get_entry, whiten};
use windrow_dist::vector::dot;

use super::kriging::KrigingResult;
use super::predictor::{Predictor, Transform};
use super::stratum::Term;
use crate::model::priors::SIGNAL_TO_NOISE_RATIOS;

/// A normal prior on the slopes of some covariates; the others have none.
pub(super) struct SlopePrior {
    /// Indices among a tile's columns.
    columns: Vec<usize>,
    prior_variance: f64,
    ln_probability: f64,
}

impl SlopePrior {
    /// No covariate, each alone in each of its transforms, and all together, so that useless ones do not dilute a
    /// good one.
    pub fn list_all(terms: &[Term]) -> Vec<Self> {
        let numbered = || (1..).zip(terms.iter().map(|term| term.predictor));
        let linear: Vec<usize> = numbered()
            .filter(|(_, one)| one.transform == Transform::Identity)
            .map(|(column, _)| column)
            .collect();
        let together = if linear.len() > 1 { 0.5 } else { 0.0 };
        let alone = |(column, one): (usize, Predictor)| {
            let transforms = numbered().filter(|(_, other)| other.covariate == one.covariate).count() as f64;
            // The identity is as likely as the two concave transforms together.
            let transform = if one.transform == Transform::Identity { 2.0 } else { 1.0 } / (transforms + 1.0);
            (vec![column], transform * (1.0 - together) / linear.len().max(1) as f64)
        };
        let mut sets: Vec<_> = numbered().map(alone).collect();
        sets.extend((together > 0.0).then_some((linear, together)));
        let useless = 1.0 - SIGNAL_TO_NOISE_RATIOS.iter().map(|(_, probability)| probability).sum::<f64>();
        let mut priors =
            vec![Self { columns: Vec::new(), prior_variance: 1.0, ln_probability: useless.ln() }];
        for (columns, set_probability) in sets {
            priors.extend(SIGNAL_TO_NOISE_RATIOS.map(|(prior_variance, probability)| Self {
                prior_variance: prior_variance / columns.len() as f64,
                columns: columns.clone(),
                ln_probability: (set_probability * probability).ln(),
            }));
        }
        priors
    }

    /// Fits slopes shared by all the strata that were added up in `farm`.
    pub fn fit(&self, farm: &KrigingResult, ln_covariance_prior: f64) -> SlopePosterior<'_> {
        let size = self.columns.len();
        let mut factor = Vec::new();
        for (row, &one) in self.columns.iter().enumerate() {
            factor.extend(self.columns[..row].iter().map(|&other| get_entry(&farm.products, one, other)));
            factor.push(get_entry(&farm.products, one, one) + self.prior_variance.recip());
        }
        let ln_determinant = factorise_cholesky(&mut factor, size) + size as f64 * self.prior_variance.ln();
        let mut whitened: Vec<f64> =
            self.columns.iter().map(|&one| get_entry(&farm.products, one, 0)).collect();
        whiten(&factor, &mut whitened);
        // A few trees can fall on a line by chance; the floor keeps that from passing for certainty.
        let min_noise_variance = farm.degrees_of_freedom.powi(-2);
        let squares = (farm.products[0] - dot(&whitened, &whitened)).max(0.0)
            + farm.degrees_of_freedom * min_noise_variance;
        let deviance = farm.ln_determinant + ln_determinant + farm.degrees_of_freedom * squares.ln();
        SlopePosterior {
            columns: &self.columns,
            factor,
            whitened,
            min_noise_variance,
            noise_variance: squares / farm.degrees_of_freedom,
            ln_weight: ln_covariance_prior + self.ln_probability - 0.5 * deviance,
        }
    }
}

/// The posterior of the slopes under one set of covariance parameters and one prior.
pub(super) struct SlopePosterior<'a> {
    columns: &'a [usize],
    /// The Cholesky factor of their precision, for noise of variance 1.
    factor: Vec<f64>,
    /// Their mean, multiplied by the transpose of that factor.
    whitened: Vec<f64>,
    min_noise_variance: f64,
    /// The variance of the noise.
    pub noise_variance: f64,
    /// The log of the prior probability times the marginal likelihood.
    pub ln_weight: f64,
}

impl SlopePosterior<'_> {
    /// The slopes' product with a value for each column, and its variance for noise of variance 1.
    pub fn compute_effect(&self, value: impl Fn(usize) -> f64) -> (f64, f64) {
        let mut values: Vec<f64> = self.columns.iter().map(|&column| value(column)).collect();
        whiten(&self.factor, &mut values);
        (dot(&values, &self.whitened), dot(&values, &values))
    }

    /// What the slopes leave of a stratum's weighted squared deviations.
    pub fn compute_residual_squares(&self, stratum: &KrigingResult) -> f64 {
        let explained =
            |one: usize| self.compute_effect(|other| get_entry(&stratum.weighted_products, one, other)).0;
        let squares = stratum.weighted_products[0] - 2.0 * explained(0) + self.compute_effect(explained).0;
        squares.max(0.0) + stratum.degrees_of_freedom * self.min_noise_variance
    }
}

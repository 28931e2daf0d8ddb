//! The hierarchical prior, which pulls the components' scale matrices towards a common one.
//!
//! ```text
//! weights ~ Dirichlet(1, …, 1)          mean[k] ~ Student t(4, centre, covariance of all rows)
//! Σ[k] = λ[k] Ω[k]                      λ[k] ~ inverse gamma(1, 1)
//! Ω[k] ~ inverse Wishart(ν, ν C)        C ~ Wishart(g, D / g), with D diagonal
//! ```

use windrow_dist::special::ln_gamma;

use super::component::Component;
use crate::mixture::multivariate::matrix::{Symmetric, Whitener, subtract};

/// The degrees of freedom of the prior of a mean. Its heavy tails do not rule out a small, distant group.
pub const MEAN_DEGREES: f64 = 4.0;
/// The shape and the scale of the prior of a volume λ.
pub const VOLUME_SHAPE: f64 = 1.0;

/// The prior of each component's mean.
#[derive(Clone, Debug)]
pub struct MeanPrior(pub Component);

impl MeanPrior {
    pub fn new(centre: Vec<f64>, covariance: Symmetric) -> Self {
        Self(Component {
            degrees_of_freedom: MEAN_DEGREES,
            ..Component::new(1.0, centre, Whitener::new(covariance))
        })
    }

    pub fn compute_distance(&self, mean: &[f64]) -> f64 {
        self.0.whitener.compute_distance(&subtract(mean, &self.0.mean))
    }

    pub fn compute_ln_density(&self, mean: &[f64]) -> f64 {
        let kernel =
            (MEAN_DEGREES + mean.len() as f64) * (self.compute_distance(mean) / MEAN_DEGREES).ln_1p();
        self.0.compute_ln_constant(mean.len()) - 0.5 * (self.0.whitener.ln_determinant + kernel)
    }
}

/// One value of every parameter, with the hyperparameters.
#[derive(Clone, Debug)]
pub struct Parameters {
    pub components: Vec<Component>,
    /// C.
    pub common_scale: Symmetric,
    /// ν: the number of rows that C is worth to each component.
    pub pooling_strength: f64,
    /// The diagonal of D.
    pub diagonal_scale: Vec<f64>,
    /// g: the number of rows that D is worth to C. With many more than the dimension, components would stand in for
    /// correlations, and one correlated normal cloud would be split.
    pub diagonal_strength: f64,
}

impl Parameters {
    /// g D⁻¹ + ν Σ Ω[k]⁻¹, the inverse scale matrix of the Wishart full conditional of C, and its degrees of freedom.
    pub fn compute_common_conditional(&self) -> (Symmetric, f64) {
        let mut inverse_scale = Symmetric::zeros(self.diagonal_scale.len());
        inverse_scale.add_to_diagonal(self.diagonal_scale.iter().map(|scale| self.diagonal_strength / scale));
        for component in &self.components {
            inverse_scale.add_scaled(self.pooling_strength * component.volume, &component.precision);
        }
        (inverse_scale, self.diagonal_strength + self.pooling_strength * self.components.len() as f64)
    }

    pub fn set_degrees_of_freedom(&mut self, degrees_of_freedom: f64) {
        self.components.iter_mut().for_each(|component| component.degrees_of_freedom = degrees_of_freedom);
    }

    pub fn get_degrees_of_freedom(&self) -> f64 {
        self.components[0].degrees_of_freedom
    }
}

/// The log density of a Wishart distribution at its mean, with respect to the invariant measure and up to a term
/// that depends only on `dimension`.
pub fn compute_ln_wishart_peak(degrees_of_freedom: f64, dimension: usize) -> f64 {
    let half = 0.5 * degrees_of_freedom;
    // The duplication formula joins the gamma functions in pairs.
    let pairs = (0..dimension / 2).map(|pair| degrees_of_freedom - 1.0 - 2.0 * pair as f64);
    let ln_multivariate_gamma =
        pairs.map(|value| ln_gamma(value) - value * std::f64::consts::LN_2).sum::<f64>()
            + if dimension % 2 == 1 { ln_gamma(half - 0.5 * (dimension - 1) as f64) } else { 0.0 };
    dimension as f64 * half * (half.ln() - 1.0) - ln_multivariate_gamma
}

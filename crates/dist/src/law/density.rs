//! Log densities and their derivatives.

use std::f64::consts::{FRAC_2_PI, LN_2};

use statrs::distribution::{Continuous, Exp, LogNormal, Normal, Uniform};

use super::family::{Family, Law};
use crate::special::{
    ln_beta, ln_beta_kernel, ln_binomial, ln_gamma_kernel, ln_negative_binomial, ln_normal_density,
    ln_poisson, ln_student_t_density,
};

/// The limit at 0 of `ln(x^(shape - 1)) + ln_constant`.
fn ln_power_at_zero(shape: f64, ln_constant: f64) -> f64 {
    if shape == 1.0 { ln_constant } else { (1.0 - shape) * f64::INFINITY }
}

/// The derivative of `ln(x^(shape - 1))`, which for a shape of 1 is 0 even at 0.
fn ln_power_derivative(shape: f64, x: f64) -> f64 {
    if shape == 1.0 { 0.0 } else { (shape - 1.0) / x }
}

impl Law {
    #[inline]
    fn is_in_support(&self, x: f64) -> bool {
        let (low, high) = self.support();
        x.is_finite() && low <= x && x <= high
    }

    /// The log of the density at `x`, or of the mass for a discrete law; minus infinity off the support.
    #[inline]
    pub fn ln_density(&self, x: f64) -> f64 {
        if !self.is_in_support(x) {
            return if x.is_nan() { x } else { f64::NEG_INFINITY };
        }
        match self.0 {
            Family::Constant { .. } => 0.0,
            Family::Normal { mean, sd } => Normal::new(mean, sd).map_or(f64::NAN, |law| law.ln_pdf(x)),
            Family::HalfNormal { scale } => ln_normal_density(x / scale) - scale.ln() + LN_2,
            Family::LogNormal { .. } | Family::InverseGamma { .. } if x == 0.0 => f64::NEG_INFINITY,
            Family::LogNormal { log_mean, log_sd } => {
                LogNormal::new(log_mean, log_sd).map_or(f64::NAN, |law| law.ln_pdf(x))
            }
            Family::Gamma { shape, rate } if x == 0.0 => ln_power_at_zero(shape, rate.ln()),
            Family::Gamma { shape, rate } => ln_gamma_kernel(shape, rate * x) - x.ln(),
            Family::InverseGamma { shape, scale } => ln_gamma_kernel(shape, scale / x) - x.ln(),
            Family::Exponential { rate } => Exp::new(rate).map_or(f64::NAN, |law| law.ln_pdf(x)),
            Family::Uniform { lower, upper } => {
                Uniform::new(lower, upper).map_or(f64::NAN, |law| law.ln_pdf(x))
            }
            Family::Beta { alpha, beta } if x == 0.0 || x == 1.0 => {
                ln_power_at_zero(if x == 0.0 { alpha } else { beta }, -ln_beta(alpha, beta))
            }
            Family::Beta { alpha, beta } => ln_beta_kernel(alpha, beta, x, 1.0 - x) - x.ln() - (-x).ln_1p(),
            Family::StudentT { degrees_of_freedom, location, scale } => {
                ln_student_t_density((x - location) / scale, degrees_of_freedom) - scale.ln()
            }
            Family::HalfCauchy { scale } => (FRAC_2_PI * scale).ln() - 2.0 * x.hypot(scale).ln(),
            _ if x.fract() != 0.0 => f64::NEG_INFINITY,
            Family::Poisson { mean } => ln_poisson(x, mean),
            Family::NegativeBinomial { mean, shape } => ln_negative_binomial(x, mean, shape),
            Family::Binomial { trials, probability } => ln_binomial(x, trials, probability),
        }
    }

    /// The density at `x`, or the mass for a discrete law.
    pub fn density(&self, x: f64) -> f64 {
        self.ln_density(x).exp()
    }

    /// The derivative of [`ln_density`](Self::ln_density) in `x`; 0 off the support and for a discrete law.
    #[inline]
    pub fn ln_density_derivative(&self, x: f64) -> f64 {
        if !self.is_in_support(x) {
            return 0.0;
        }
        match self.0 {
            Family::Normal { mean, sd } => (mean - x) / sd / sd,
            Family::HalfNormal { scale } => -x / scale / scale,
            Family::LogNormal { log_mean, log_sd } => ((log_mean - x.ln()) / log_sd / log_sd - 1.0) / x,
            Family::Gamma { shape, rate } => ln_power_derivative(shape, x) - rate,
            Family::InverseGamma { shape, scale } => (scale / x - shape - 1.0) / x,
            Family::Exponential { rate } => -rate,
            Family::Beta { alpha, beta } => {
                ln_power_derivative(alpha, x) - ln_power_derivative(beta, 1.0 - x)
            }
            Family::StudentT { degrees_of_freedom, location, scale } => {
                let t = (x - location) / scale;
                -(degrees_of_freedom + 1.0) / (degrees_of_freedom / t + t) / scale
            }
            Family::HalfCauchy { scale } => -2.0 / (scale / x * scale + x),
            Family::Uniform { .. }
            | Family::Constant { .. }
            | Family::Poisson { .. }
            | Family::NegativeBinomial { .. }
            | Family::Binomial { .. } => 0.0,
        }
    }
}

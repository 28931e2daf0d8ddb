//! Means and standard deviations, and which moments exist.

use std::f64::consts::FRAC_2_PI;

use super::family::{Family, Law};

impl Law {
    /// The mean, or `None` if it does not exist or overflows.
    pub fn mean(&self) -> Option<f64> {
        let mean = match self.0 {
            Family::Constant { value: mean }
            | Family::Normal { mean, .. }
            | Family::StudentT { location: mean, .. }
            | Family::Poisson { mean }
            | Family::NegativeBinomial { mean, .. } => mean,
            Family::HalfNormal { scale } => scale * FRAC_2_PI.sqrt(),
            Family::LogNormal { log_mean, log_sd } => (log_mean + log_sd * log_sd / 2.0).exp(),
            Family::Gamma { shape, rate } => shape / rate,
            Family::InverseGamma { shape, scale } => scale / (shape - 1.0),
            Family::Exponential { rate } => rate.recip(),
            Family::Uniform { lower, upper } => lower.midpoint(upper),
            Family::Beta { alpha, beta } => alpha / (alpha + beta),
            Family::HalfCauchy { .. } => f64::INFINITY,
            Family::Binomial { trials, probability } => trials * probability,
        };
        (self.moment_limit() > 1.0 && mean.is_finite()).then_some(mean)
    }

    /// The standard deviation, or `None` if it does not exist or overflows.
    pub fn sd(&self) -> Option<f64> {
        let mean = self.mean()?;
        let sd = match self.0 {
            Family::Constant { .. } => 0.0,
            Family::Normal { sd, .. } => sd,
            Family::HalfNormal { scale } => scale * (1.0 - FRAC_2_PI).sqrt(),
            Family::LogNormal { log_sd, .. } => mean * (log_sd * log_sd).exp_m1().sqrt(),
            Family::Gamma { shape, rate } => shape.sqrt() / rate,
            Family::InverseGamma { shape, .. } => mean / (shape - 2.0).sqrt(),
            Family::Exponential { .. } | Family::HalfCauchy { .. } => mean,
            Family::Uniform { lower, upper } => (upper - lower) / 12.0_f64.sqrt(),
            Family::Beta { alpha, beta } => (mean * beta / (alpha + beta) / (alpha + beta + 1.0)).sqrt(),
            Family::StudentT { degrees_of_freedom, scale, .. } => {
                scale * (degrees_of_freedom / (degrees_of_freedom - 2.0)).sqrt()
            }
            Family::Poisson { .. } => mean.sqrt(),
            Family::NegativeBinomial { shape, .. } => mean.sqrt() * (1.0 + mean / shape).sqrt(),
            Family::Binomial { probability, .. } => (mean * (1.0 - probability)).sqrt(),
        };
        (self.moment_limit() > 2.0 && sd.is_finite()).then_some(sd)
    }

    /// `E[|X|^k]` is finite for every `k` below this.
    pub(super) fn moment_limit(&self) -> f64 {
        match self.0 {
            Family::StudentT { degrees_of_freedom: limit, .. }
            | Family::InverseGamma { shape: limit, .. } => limit,
            Family::HalfCauchy { .. } => 1.0,
            _ => f64::INFINITY,
        }
    }

    /// `E[X^-k]`, over positive `X`, is finite for every `k` below this.
    pub(super) fn inverse_moment_limit(&self) -> f64 {
        match self.0 {
            Family::Gamma { shape: limit, .. } | Family::Beta { alpha: limit, .. } => limit,
            _ if self.is_discrete() || self.ln_density(0.0) == f64::NEG_INFINITY => f64::INFINITY,
            _ => 1.0,
        }
    }

    /// `E[exp(k X)]` is finite for every `k` below this.
    pub(super) fn exponential_moment_limit(&self) -> f64 {
        match self.0 {
            Family::Gamma { rate, .. } | Family::Exponential { rate } => rate,
            Family::NegativeBinomial { mean, shape } => (shape / mean).ln_1p(),
            Family::LogNormal { .. } => 0.0,
            _ if self.moment_limit().is_finite() => 0.0,
            _ => f64::INFINITY,
        }
    }

    /// `E[exp(k² X² / 2)]` is finite for every `k` below this.
    pub(super) fn gaussian_moment_limit(&self) -> f64 {
        match self.0 {
            Family::Normal { sd: scale, .. } | Family::HalfNormal { scale } => scale.recip(),
            _ if self.support().1.is_finite() => f64::INFINITY,
            _ => 0.0,
        }
    }
}

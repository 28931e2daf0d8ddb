//! Parametric distributions and their text notation.

mod density;
mod family;
mod moments;
mod nested;
mod notation;
mod quantile;

use rand::{Rng, RngExt};
use rand_distr::{Exp1, Open01};

use crate::variate::{
    sample_beta, sample_binomial, sample_gamma, sample_ln_gamma, sample_normal, sample_poisson,
};
pub use family::{Family, Law};
pub use nested::NestedLaw;

impl Law {
    /// The family and its parameters.
    #[inline]
    pub fn family(&self) -> Family {
        self.0
    }

    /// The smallest interval that contains every value. Its ends may be infinite.
    pub fn support(&self) -> (f64, f64) {
        match self.0 {
            Family::Constant { value } => (value, value),
            Family::Normal { .. } | Family::StudentT { .. } => (f64::NEG_INFINITY, f64::INFINITY),
            Family::Uniform { lower, upper } => (lower, upper),
            Family::Beta { .. } => (0.0, 1.0),
            Family::Binomial { trials, probability } => {
                (trials * probability.floor(), trials * probability.ceil())
            }
            Family::Poisson { mean: 0.0 } | Family::NegativeBinomial { mean: 0.0, .. } => (0.0, 0.0),
            _ => (0.0, f64::INFINITY),
        }
    }

    /// Whether the law has point masses rather than a density: the counting laws and a constant.
    pub fn is_discrete(&self) -> bool {
        use Family::{Binomial, Constant, NegativeBinomial, Poisson};
        matches!(self.0, Constant { .. } | Poisson { .. } | NegativeBinomial { .. } | Binomial { .. })
    }

    /// One variate. On overflow it is infinite; a gamma variate that underflows is `f64::MIN_POSITIVE`.
    #[inline]
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        match self.0 {
            Family::Constant { value } => value,
            Family::Normal { mean, sd } => mean + sd * sample_normal(rng),
            Family::HalfNormal { scale } => scale * sample_normal(rng).abs(),
            Family::LogNormal { log_mean, log_sd } => (log_mean + log_sd * sample_normal(rng)).exp(),
            Family::Gamma { shape, rate } => (sample_gamma(shape, rng) / rate).max(f64::MIN_POSITIVE),
            Family::InverseGamma { shape, scale } => scale / sample_gamma(shape, rng),
            Family::Exponential { rate } => rng.sample::<f64, _>(Exp1) / rate,
            Family::Uniform { .. } | Family::HalfCauchy { .. } => self.quantile(rng.sample(Open01)),
            Family::Beta { alpha, beta } => sample_beta(alpha, beta, rng),
            Family::StudentT { degrees_of_freedom, location, scale } => {
                let ln_precision =
                    sample_ln_gamma(degrees_of_freedom / 2.0, rng) - (degrees_of_freedom / 2.0).ln();
                location + scale * sample_normal(rng) * (-0.5 * ln_precision).exp()
            }
            Family::Poisson { mean } => sample_poisson(mean, rng),
            Family::NegativeBinomial { mean, shape } => {
                sample_poisson(mean * (sample_gamma(shape, rng) / shape), rng)
            }
            Family::Binomial { trials, probability } => {
                sample_binomial(trials as u64, probability, rng) as f64
            }
        }
    }
}

impl rand::distr::Distribution<f64> for Law {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        Law::sample(self, rng)
    }
}

//! Cumulative probabilities and their inverses.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, SQRT_2};

use statrs::distribution::{ContinuousCDF, Exp, Uniform};
use statrs::function::erf::erf_inv;

use super::family::{Family, Law};
use crate::level::Level;
use crate::special::{
    beta_quantile, beta_tails, gamma_quantile, gamma_tails, invert_gamma_tails, normal_cdf, normal_quantile,
    student_t_cdf, student_t_quantile,
};
use crate::summary::{McError, Summary};

impl Law {
    /// P(X ≤ x) and P(X > x).
    fn tail_probabilities(&self, x: f64) -> (f64, f64) {
        let (low, high) = self.support();
        if x < low || x == f64::NEG_INFINITY {
            return (0.0, 1.0);
        }
        if x >= high {
            return (1.0, 0.0);
        }
        let normal = |z: f64| (normal_cdf(z), normal_cdf(-z));
        let swap = |(lower, upper)| (upper, lower);
        // Adding 0 turns a negative zero, which would flip the sign of a ratio, into a positive one.
        let (x, next_count) = (x + 0.0, x.floor() + 1.0);
        match self.0 {
            Family::Constant { .. } => (f64::NAN, f64::NAN),
            Family::Normal { mean, sd } => normal((x - mean) / sd),
            Family::HalfNormal { scale } => {
                (libm::erf(x / scale * FRAC_1_SQRT_2), 2.0 * normal_cdf(-x / scale))
            }
            Family::LogNormal { log_mean, log_sd } => normal((x.ln() - log_mean) / log_sd),
            Family::Gamma { shape, rate } => gamma_tails(shape, rate * x),
            Family::InverseGamma { shape, scale } => swap(gamma_tails(shape, scale / x)),
            Family::Exponential { rate } => (-(-rate * x).exp_m1(), (-rate * x).exp()),
            Family::Uniform { lower, upper } => {
                Uniform::new(lower, upper).map_or((f64::NAN, f64::NAN), |law| (law.cdf(x), law.sf(x)))
            }
            Family::Beta { alpha, beta } => beta_tails(alpha, beta, x, 1.0 - x),
            Family::StudentT { degrees_of_freedom, location, scale } => {
                let t = (x - location) / scale;
                (student_t_cdf(t, degrees_of_freedom), student_t_cdf(-t, degrees_of_freedom))
            }
            Family::HalfCauchy { scale } => (FRAC_2_PI * x.atan2(scale), FRAC_2_PI * scale.atan2(x)),
            Family::Poisson { mean } => swap(gamma_tails(next_count, mean)),
            Family::NegativeBinomial { mean, shape } => {
                beta_tails(shape, next_count, shape / (mean + shape), mean / (mean + shape))
            }
            Family::Binomial { trials, probability } => {
                beta_tails(trials - x.floor(), next_count, 1.0 - probability, probability)
            }
        }
    }

    /// P(X ≤ x).
    pub fn cdf(&self, x: f64) -> f64 {
        self.tail_probabilities(x).0
    }

    /// P(X > x), with full relative accuracy in the upper tail.
    pub fn survival(&self, x: f64) -> f64 {
        self.tail_probabilities(x).1
    }

    /// The smallest value whose [`cdf`](Self::cdf) reaches `p`: an end of the support for 0 and 1, and
    /// NaN outside them.
    pub fn quantile(&self, p: f64) -> f64 {
        match self.0 {
            _ if !(0.0..=1.0).contains(&p) => f64::NAN,
            _ if p == 0.0 => self.support().0,
            _ if p == 1.0 => self.support().1,
            Family::Constant { value } => value,
            Family::Normal { mean, sd } => mean + sd * normal_quantile(p),
            Family::HalfNormal { scale } => scale * SQRT_2 * erf_inv(p),
            Family::LogNormal { log_mean, log_sd } => (log_mean + log_sd * normal_quantile(p)).exp(),
            Family::Gamma { shape, rate } => gamma_quantile(p, shape) / rate,
            Family::InverseGamma { shape, scale } => scale / invert_gamma_tails((1.0 - p, p), shape),
            Family::Exponential { rate } => Exp::new(rate).map_or(f64::NAN, |law| law.inverse_cdf(p)),
            Family::Uniform { lower, upper } => {
                Uniform::new(lower, upper).map_or(f64::NAN, |law| law.inverse_cdf(p).min(upper))
            }
            Family::Beta { alpha, beta } => beta_quantile(p, alpha, beta),
            Family::StudentT { degrees_of_freedom, location, scale } => {
                location + scale * student_t_quantile(p, degrees_of_freedom)
            }
            Family::HalfCauchy { scale } if p <= 0.5 => scale * (FRAC_PI_2 * p).tan(),
            Family::HalfCauchy { scale } => scale / (FRAC_PI_2 * (1.0 - p)).tan(),
            Family::Poisson { mean } | Family::NegativeBinomial { mean, .. } => {
                self.find_discrete_quantile(p, mean)
            }
            Family::Binomial { trials, probability } => self.find_discrete_quantile(p, trials * probability),
        }
    }

    /// Brackets the quantile of a discrete law by doubling from the mean, then bisects on integers.
    fn find_discrete_quantile(&self, p: f64, mean: f64) -> f64 {
        // Where a cumulative probability is exactly `p`, as for a fair coin, rounding must not hide it.
        const TOLERANCE: f64 = 1e-13;
        let reaches = |count: f64| {
            let (lower, upper) = self.tail_probabilities(count);
            if p <= 0.5 { lower >= p * (1.0 - TOLERANCE) } else { upper <= (1.0 - p) * (1.0 + TOLERANCE) }
        };
        let (mut below, mut above) = (-1.0, mean.ceil());
        while !reaches(above) {
            (below, above) = (above, 2.0 * above + 1.0);
        }
        loop {
            let middle = below.midpoint(above).floor();
            if middle <= below || middle >= above {
                return above;
            }
            *(if reaches(middle) { &mut above } else { &mut below }) = middle;
        }
    }

    /// The exact mean, standard deviation, median and equal-tailed interval.
    pub fn summary(&self, level: Level) -> Summary {
        let (low, high) = level.tail_probabilities();
        let [lower, median, upper] = [low, 0.5, high].map(|p| self.quantile(p));
        Summary { mean: self.mean(), sd: self.sd(), median, lower, upper, mc_error: McError::default() }
    }
}

//! Single random variates that remain correct at extreme parameters.
//!
//! These are for inner loops and return no errors: each documents its result outside its domain.

use rand::{Rng, RngExt};
use rand_distr::{Binomial, Distribution, Exp1, Gamma, Poisson, StandardNormal};

/// Above this mean a Poisson is normal to within a skewness of 1e-6.
const MAX_DIRECT_POISSON_MEAN: f64 = 1e12;
/// Above this many trials the usual binomial samplers lose precision in `(1 - p)^n`.
const MAX_DIRECT_BINOMIAL_TRIALS: u64 = 1 << 32;

/// A standard normal variate.
#[inline]
pub fn sample_normal<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    rng.sample(StandardNormal)
}

/// A gamma variate of rate 1 (Marsaglia and Tsang 2000): 0 for a shape of 0, NaN for a negative one.
///
/// Below a shape of about 0.05 it can underflow to 0; [`sample_ln_gamma`] does not.
#[inline]
pub fn sample_gamma<R: Rng + ?Sized>(shape: f64, rng: &mut R) -> f64 {
    match Gamma::new(shape, 1.0) {
        Ok(gamma) => gamma.sample(rng),
        Err(_) if shape == 0.0 => 0.0,
        Err(_) => f64::NAN,
    }
}

/// The logarithm of a gamma variate of rate 1, finite for every positive shape; NaN for a negative one.
#[inline]
pub fn sample_ln_gamma<R: Rng + ?Sized>(shape: f64, rng: &mut R) -> f64 {
    if shape > 0.0 && shape < 1.0 {
        let exponential: f64 = rng.sample(Exp1);
        (sample_gamma(shape + 1.0, rng).ln() - exponential / shape).max(f64::MIN)
    } else {
        sample_gamma(shape, rng).ln()
    }
}

/// A beta variate, correct even when both shapes are tiny; NaN for a negative shape.
#[inline]
pub fn sample_beta<R: Rng + ?Sized>(alpha: f64, beta: f64, rng: &mut R) -> f64 {
    let odds_against = if alpha.min(beta) < 1.0 {
        (sample_ln_gamma(beta, rng) - sample_ln_gamma(alpha, rng)).exp()
    } else {
        sample_gamma(beta, rng) / sample_gamma(alpha, rng)
    };
    1.0 / (1.0 + odds_against)
}

/// A Poisson variate: 0 for a mean of 0, NaN for a negative one.
#[inline]
pub fn sample_poisson<R: Rng + ?Sized>(mean: f64, rng: &mut R) -> f64 {
    if mean > MAX_DIRECT_POISSON_MEAN {
        return (mean * (1.0 + sample_normal(rng) / mean.sqrt())).round();
    }
    match Poisson::new(mean) {
        Ok(poisson) => poisson.sample(rng),
        Err(_) if mean == 0.0 => 0.0,
        Err(_) => f64::NAN,
    }
}

/// A binomial variate. `probability` is clamped to 0 to 1, and NaN counts as 0.
///
/// A very large `trials` is first halved at the median order statistic, which is a beta variate.
#[inline]
pub fn sample_binomial<R: Rng + ?Sized>(mut trials: u64, mut probability: f64, rng: &mut R) -> u64 {
    let mut successes = 0;
    while trials > MAX_DIRECT_BINOMIAL_TRIALS {
        let rank = trials / 2;
        let median = sample_beta(rank as f64, (trials - rank + 1) as f64, rng);
        if median <= probability {
            successes += rank;
            (trials, probability) = (trials - rank, (probability - median) / (1.0 - median));
        } else {
            (trials, probability) = (rank - 1, probability / median);
        }
    }
    successes + Binomial::new(trials, probability.clamp(0.0, 1.0)).map_or(0, |binomial| binomial.sample(rng))
}

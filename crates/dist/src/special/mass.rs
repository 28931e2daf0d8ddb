//! Log-probabilities in the saddle-point form of Loader (2000), "Fast and accurate computation of
//! binomial probabilities", in which no large terms cancel.

use super::normal::LN_SQRT_2PI;

/// From this argument up, five terms of Stirling's series are exact to rounding.
const MIN_STIRLING_ARGUMENT: f64 = 15.0;

/// The logarithm of the gamma function's absolute value.
#[inline]
pub fn ln_gamma(x: f64) -> f64 {
    libm::lgamma(x)
}

/// The logarithm of the beta function, without cancellation when an argument is large.
pub fn ln_beta(a: f64, b: f64) -> f64 {
    let (small, large) = (a.min(b), a.max(b));
    let fraction = small / (small + large);
    small * fraction.ln() + large * (-fraction).ln_1p()
        - ln_beta_kernel(small, large, fraction, 1.0 - fraction)
}

/// `ln(n!)` minus its Stirling approximation.
fn stirling_error(n: f64) -> f64 {
    if n < MIN_STIRLING_ARGUMENT {
        return ln_gamma(n + 1.0) - (n + 0.5) * n.ln() + n - LN_SQRT_2PI;
    }
    let r = (n * n).recip();
    (1.0 / 12.0 - r * (1.0 / 360.0 - r * (1.0 / 1260.0 - r * (1.0 / 1680.0 - r / 1188.0)))) / n
}

/// `x ln(x / mean) + mean - x` for positive `x`. The caller passes `excess = mean - x`, which it can often
/// compute more accurately.
pub(super) fn deviance(x: f64, mean: f64, excess: f64) -> f64 {
    let v = -0.5 * excess / x.midpoint(mean);
    if v.abs() < 0.1 {
        let square = v * v;
        let series = (1..=8).rev().fold(0.0, |sum, j| square * (sum + 1.0 / f64::from(2 * j + 1)));
        return v * (x * series * 2.0 - excess);
    }
    let ratio = x / mean;
    x * if ratio.is_normal() { ratio.ln() } else { x.ln() - mean.ln() } + excess
}

/// The deviance of `a` successes and `b` failures from the probabilities `x` and `y = 1 - x`.
pub(super) fn binomial_deviance(a: f64, b: f64, x: f64, y: f64) -> f64 {
    let excess = b * x - a * y;
    deviance(a, (a + b) * x, excess) + deviance(b, (a + b) * y, -excess)
}

/// `ln(x^a e^-x / Γ(a))`.
pub(crate) fn ln_gamma_kernel(a: f64, x: f64) -> f64 {
    a.ln() + ln_poisson(a, x)
}

/// `ln(x^a y^b / B(a, b))`, where `y = 1 - x`.
pub(crate) fn ln_beta_kernel(a: f64, b: f64, x: f64, y: f64) -> f64 {
    let stirling = stirling_error(a + b) - stirling_error(a) - stirling_error(b);
    0.5 * (a.min(b) * (a.max(b) / (a + b))).ln() - LN_SQRT_2PI + stirling - binomial_deviance(a, b, x, y)
}

/// The log-probability of `count` under a Poisson law. `count` need not be an integer.
#[inline]
pub fn ln_poisson(count: f64, mean: f64) -> f64 {
    if count < 0.0 || count == f64::INFINITY || mean == f64::INFINITY {
        f64::NEG_INFINITY
    } else if count == 0.0 {
        -mean
    } else if count < MIN_STIRLING_ARGUMENT {
        count * mean.ln() - mean - ln_gamma(count + 1.0)
    } else {
        -stirling_error(count) - deviance(count, mean, mean - count) - LN_SQRT_2PI - 0.5 * count.ln()
    }
}

/// The log-probability of `successes` in `trials`, each with the given `probability`.
pub fn ln_binomial(successes: f64, trials: f64, probability: f64) -> f64 {
    let failures = trials - successes;
    if successes < 0.0 || failures < 0.0 {
        f64::NEG_INFINITY
    } else if trials == 0.0 {
        0.0
    } else if successes == 0.0 {
        trials * (-probability).ln_1p()
    } else if failures == 0.0 {
        trials * probability.ln()
    } else {
        ln_beta_kernel(successes, failures, probability, 1.0 - probability)
            + (trials / successes / failures).ln()
    }
}

/// The log-probability of `count` under a negative binomial law of variance `mean + mean² / shape`.
pub fn ln_negative_binomial(count: f64, mean: f64, shape: f64) -> f64 {
    if count < 0.0 || count == f64::INFINITY || mean == f64::INFINITY || shape == f64::INFINITY {
        ln_poisson(count, mean)
    } else if count == 0.0 {
        -shape * (mean / shape).ln_1p()
    } else {
        ln_beta_kernel(count, shape, mean / (mean + shape), shape / (mean + shape)) - count.ln()
    }
}

//! Incomplete gamma and beta functions. Each returns both tails, as (lower, upper), and computes the one that
//! excludes the mean directly.

use super::mass::{binomial_deviance, deviance, ln_beta, ln_beta_kernel, ln_gamma_kernel, ln_poisson};
use super::normal::{ln_normal_density, normal_cdf};

/// From this shape up, the saddle-point formula is within 1e-10 and the expansions converge slowly.
const SADDLE_POINT_SHAPE: f64 = 1e6;
/// Sufficient for any shape below [`SADDLE_POINT_SHAPE`]: the term count grows as its square root.
const MAX_TERMS: u32 = 20_000;
/// From this many degrees of freedom, Student's t is normal to rounding.
pub(super) const NORMAL_LIMIT_DEGREES_OF_FREEDOM: f64 = 1e20;

/// `first + a₁ / (b₁ + a₂ / (b₂ + ...))` by Lentz's method, where `term(m)` is `(aₘ, bₘ)`.
fn continued_fraction(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let nonzero = |x: f64| if x == 0.0 { 1e-300 } else { x };
    let (mut value, mut forward, mut backward) = (nonzero(first), nonzero(first), 0.0);
    for m in 1..MAX_TERMS {
        let (a, b) = term(f64::from(m));
        forward = nonzero(b + a / forward);
        backward = nonzero(b + a * backward).recip();
        value *= forward * backward;
        if (forward * backward - 1.0).abs() <= f64::EPSILON || value.is_nan() {
            break;
        }
    }
    value
}

/// The formula of Lugannani and Rice (1980), at `score` standard deviations from the mean.
fn saddle_point_tails(deviance: f64, score: f64, skewness: f64) -> (f64, f64) {
    let root = (2.0 * deviance).sqrt().copysign(score);
    let gap = if root.abs() < 1e-4 { skewness / 6.0 } else { root.recip() - score.recip() };
    let correction = ln_normal_density(root).exp() * gap;
    ((normal_cdf(root) + correction).max(0.0), (normal_cdf(-root) - correction).max(0.0))
}

/// The probabilities that a gamma variate of rate 1 is below and above `x`.
pub fn gamma_tails(shape: f64, x: f64) -> (f64, f64) {
    if shape <= 0.0 || shape.is_nan() || x.is_nan() {
        (f64::NAN, f64::NAN)
    } else if x <= 0.0 {
        (0.0, 1.0)
    } else if x == f64::INFINITY {
        (1.0, 0.0)
    } else if shape >= SADDLE_POINT_SHAPE {
        let (excess, sd) = (x - shape, shape.sqrt());
        saddle_point_tails(deviance(shape, x, excess), excess / sd, 2.0 / sd)
    } else if x < shape + 1.0 {
        let (mut sum, mut term, mut divisor) = (1.0, 1.0, shape);
        while term > sum * f64::EPSILON / 4.0 {
            divisor += 1.0;
            term *= x / divisor;
            sum += term;
        }
        let lower = (ln_poisson(shape, x).exp() * sum).min(1.0);
        (lower, 1.0 - lower)
    } else {
        let fraction = continued_fraction(x - shape + 1.0, |m| (m * (shape - m), x - shape + 1.0 + 2.0 * m));
        let upper = (ln_gamma_kernel(shape, x).exp() / fraction).min(1.0);
        (1.0 - upper, upper)
    }
}

/// The probabilities that a beta variate is below and above `x`.
///
/// Takes `y = 1 - x` as well, which a caller with `x` near 1 knows more accurately. The continued fraction is
/// that of DiDonato and Morris (1992).
pub fn beta_tails(a: f64, b: f64, x: f64, y: f64) -> (f64, f64) {
    let lower_tail = |a: f64, b: f64, x: f64, y: f64| {
        let lambda = a * y - b * x + 1.0;
        let fraction = continued_fraction(a / (a + 1.0) * lambda, |m| {
            let (before, after) = (a + (2.0 * m - 1.0), a + (2.0 * m + 1.0));
            let step = m * (b - m) * x;
            let numerator = (a + (m - 1.0)) / before * ((a + b + (m - 1.0)) * x / before) * step;
            (numerator, m + step / before + (a + m) / after * (lambda + m * (1.0 + y)))
        });
        (ln_beta_kernel(a, b, x, y).exp() / fraction).min(1.0)
    };
    if !(a > 0.0 && b > 0.0) || x.is_nan() {
        (f64::NAN, f64::NAN)
    } else if x <= 0.0 {
        (0.0, 1.0)
    } else if y <= 0.0 {
        (1.0, 0.0)
    } else if a.min(b) >= SADDLE_POINT_SHAPE {
        let sd = (a * (b / (a + b))).sqrt();
        saddle_point_tails(binomial_deviance(a, b, x, y), (b * x - a * y) / sd, 2.0 * (b - a) / (a + b) / sd)
    } else if x * (b + 1.0) < y * (a + 1.0) {
        let lower = lower_tail(a, b, x, y);
        (lower, 1.0 - lower)
    } else {
        let upper = lower_tail(b, a, y, x);
        (1.0 - upper, upper)
    }
}

/// P(X ≤ x) for a gamma law of rate 1: the regularised lower incomplete gamma function.
pub fn gamma_cdf(x: f64, shape: f64) -> f64 {
    gamma_tails(shape, x).0
}

/// P(X > x) for a gamma law of rate 1, with full relative accuracy in the upper tail.
pub fn gamma_survival(x: f64, shape: f64) -> f64 {
    gamma_tails(shape, x).1
}

/// P(X ≤ x) for a beta law: the regularised incomplete beta function.
pub fn beta_cdf(x: f64, alpha: f64, beta: f64) -> f64 {
    beta_tails(alpha, beta, x, 1.0 - x).0
}

/// The log density of Student's t.
pub fn ln_student_t_density(t: f64, degrees_of_freedom: f64) -> f64 {
    if degrees_of_freedom >= NORMAL_LIMIT_DEGREES_OF_FREEDOM {
        return ln_normal_density(t);
    }
    let ratio = t.abs() / degrees_of_freedom.sqrt();
    let ln_kernel = if ratio > 1e100 { 2.0 * ratio.ln() } else { (ratio * ratio).ln_1p() };
    -0.5 * ((degrees_of_freedom + 1.0) * ln_kernel + degrees_of_freedom.ln())
        - ln_beta(0.5, degrees_of_freedom / 2.0)
}

/// P(T ≤ t) for Student's t. Use `-t` for an upper tail.
pub fn student_t_cdf(t: f64, degrees_of_freedom: f64) -> f64 {
    if degrees_of_freedom >= NORMAL_LIMIT_DEGREES_OF_FREEDOM {
        return normal_cdf(t);
    }
    let ratio = t.abs() / degrees_of_freedom.sqrt();
    let both_tails = if ratio > 1e100 {
        // The square would overflow, and the power-law asymptote is exact here.
        2.0 / degrees_of_freedom
            * (-degrees_of_freedom * ratio.ln() - ln_beta(0.5, degrees_of_freedom / 2.0)).exp()
    } else {
        let square = ratio * ratio;
        beta_tails(degrees_of_freedom / 2.0, 0.5, 1.0 / (1.0 + square), square / (1.0 + square)).0
    };
    let tail = both_tails.clamp(0.0, 1.0) / 2.0;
    if t < 0.0 { tail } else { 1.0 - tail }
}

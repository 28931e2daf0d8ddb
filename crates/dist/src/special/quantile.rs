//! Quantiles that have no closed form, by safeguarded Newton steps on the smaller tail.

use super::mass::{ln_beta_kernel, ln_gamma, ln_gamma_kernel};
use super::normal::normal_quantile;
use super::tails::{
    NORMAL_LIMIT_DEGREES_OF_FREEDOM, beta_tails, gamma_tails, ln_student_t_density, student_t_cdf,
};

/// After this many Newton steps only bisection is used, which converges within 64 more.
const MAX_NEWTON_STEPS: u32 = 24;

/// The positive `x` at which a distribution's (lower, upper) tails are `target`.
///
/// `evaluate(x)` returns the tails and the log of `x` times the density. Steps are taken in `ln x` against
/// the log of the tail, where power laws are linear.
fn invert_tails(target: (f64, f64), guess: f64, evaluate: impl Fn(f64) -> ((f64, f64), f64)) -> f64 {
    if !(target.0 >= 0.0 && target.1 >= 0.0) {
        return f64::NAN;
    }
    if target.0 == 0.0 || target.1 == 0.0 {
        return if target.0 == 0.0 { 0.0 } else { f64::INFINITY };
    }
    let (mut low, mut high) = (0.0, f64::INFINITY);
    let mut x = if guess > low && guess < high { guess } else { 1.0 };
    for step in 0.. {
        let ((lower, upper), ln_slope) = evaluate(x);
        let (tail, residual) = if target.0 <= target.1 {
            (lower, (lower / target.0).ln())
        } else {
            (upper, (target.1 / upper).ln())
        };
        if residual.is_nan() {
            return f64::NAN;
        }
        *(if residual < 0.0 { &mut low } else { &mut high }) = x;
        let newton = x * (-residual * (tail.ln() - ln_slope).exp()).exp();
        if residual.abs() < 1e-9 && (newton - x).abs() <= 1e-9 * x {
            return newton;
        }
        // Positive floats are ordered as their bits, so this halves the number of candidates.
        let middle = f64::from_bits(low.to_bits().midpoint(high.to_bits()));
        if middle == low {
            break;
        }
        x = if step < MAX_NEWTON_STEPS && newton > low && newton < high { newton } else { middle };
    }
    if low == 0.0 { 0.0 } else { high }
}

/// The point with the (lower, upper) `tails` under a gamma law of rate 1.
pub(crate) fn invert_gamma_tails(tails: (f64, f64), shape: f64) -> f64 {
    let z = if tails.0 <= tails.1 { normal_quantile(tails.0) } else { -normal_quantile(tails.1) };
    let wilson_hilferty = shape * (1.0 - 1.0 / (9.0 * shape) + z / (3.0 * shape.sqrt())).powi(3);
    let near_zero = ((tails.0.ln() + ln_gamma(shape + 1.0)) / shape).exp();
    invert_tails(tails, wilson_hilferty.max(near_zero), |x| {
        (gamma_tails(shape, x), ln_gamma_kernel(shape, x))
    })
}

/// The `p` quantile of a gamma law of rate 1.
pub fn gamma_quantile(p: f64, shape: f64) -> f64 {
    invert_gamma_tails((p, 1.0 - p), shape)
}

/// The `p` quantile of a beta law.
pub fn beta_quantile(p: f64, alpha: f64, beta: f64) -> f64 {
    let to_probability =
        |odds: f64| if odds > 1.0 { 1.0 / (1.0 + odds.recip()) } else { odds / (1.0 + odds) };
    let guess = alpha / beta * (normal_quantile(p) * (alpha.recip() + beta.recip()).sqrt()).exp();
    to_probability(invert_tails((p, 1.0 - p), guess, |odds| {
        let (x, y) = (to_probability(odds), 1.0 / (1.0 + odds));
        (beta_tails(alpha, beta, x, y), ln_beta_kernel(alpha, beta, x, y))
    }))
}

/// The `p` quantile of Student's t with any positive `degrees_of_freedom` of freedom, infinity included.
pub fn student_t_quantile(p: f64, degrees_of_freedom: f64) -> f64 {
    let z = normal_quantile(p);
    if degrees_of_freedom >= NORMAL_LIMIT_DEGREES_OF_FREEDOM {
        return z;
    }
    let two_sided_tail = 2.0 * p.min(1.0 - p);
    let guess = z.abs() * (1.0 + (z * z + 1.0) / (4.0 * degrees_of_freedom));
    let magnitude = invert_tails((1.0 - two_sided_tail, two_sided_tail), guess, |t| {
        let two_sided_tail = 2.0 * student_t_cdf(-t, degrees_of_freedom);
        ((1.0 - two_sided_tail, two_sided_tail), (2.0 * t).ln() + ln_student_t_density(t, degrees_of_freedom))
    });
    magnitude.copysign(z)
}

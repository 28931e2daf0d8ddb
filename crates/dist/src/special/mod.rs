//! Special functions that keep their accuracy at large arguments and far into the tails.
//!
//! Like the methods of `f64`, they return NaN for parameters outside their domain. None panics, and every
//! iteration is bounded. They call statrs where it is accurate; `tests/dist/statrs_limits.rs` shows where it
//! is not.

mod mass;
mod normal;
mod quantile;
mod tails;

pub use mass::{ln_beta, ln_binomial, ln_gamma, ln_negative_binomial, ln_poisson};
pub(crate) use mass::{ln_beta_kernel, ln_gamma_kernel};
pub use normal::{LN_SQRT_2PI, ln_normal_cdf, ln_normal_density, normal_cdf, normal_quantile};
pub(crate) use quantile::invert_gamma_tails;
pub use quantile::{beta_quantile, gamma_quantile, student_t_quantile};
pub use tails::{
    beta_cdf, beta_tails, gamma_cdf, gamma_survival, gamma_tails, ln_student_t_density, student_t_cdf,
};

/// `ln(sum(exp(x)))` without overflow; minus infinity for no terms.
#[inline]
pub fn log_sum_exp(terms: &[f64]) -> f64 {
    let maximum = terms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let shift = if maximum.is_finite() { maximum } else { 0.0 };
    shift + terms.iter().map(|term| (term - shift).exp()).sum::<f64>().ln()
}

/// Converts log weights to probabilities in place, and returns the log of the weights' sum.
///
/// If that is not finite, as when every weight is zero, the probabilities are NaN.
pub fn softmax(ln_weights: &mut [f64]) -> f64 {
    let maximum = ln_weights.iter().copied().fold(f64::MIN, f64::max);
    ln_weights.iter_mut().for_each(|weight| *weight -= maximum);
    crate::vector::exp_in_place(ln_weights);
    let total = crate::numeric::sum(ln_weights);
    ln_weights.iter_mut().for_each(|weight| *weight /= total);
    maximum + total.ln()
}

/// `ln(exp(a) + exp(b))` without overflow.
#[inline]
pub fn log_add_exp(a: f64, b: f64) -> f64 {
    if a == b { a + std::f64::consts::LN_2 } else { a.max(b) + (-(a - b).abs()).exp().ln_1p() }
}

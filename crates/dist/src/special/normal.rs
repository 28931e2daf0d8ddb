//! The standard normal distribution.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

pub use statrs::consts::LN_SQRT_2PI;
use statrs::function::erf::erfc_inv;

/// The log density of a standard normal at `z`.
#[inline]
pub fn ln_normal_density(z: f64) -> f64 {
    -0.5 * z * z - LN_SQRT_2PI
}

/// P(Z ≤ z). Use `-z` for an upper tail: small results keep their relative accuracy.
#[inline]
pub fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z * FRAC_1_SQRT_2)
}

/// The logarithm of [`normal_cdf`], also where that underflows.
pub fn ln_normal_cdf(z: f64) -> f64 {
    if z > 0.0 {
        (-normal_cdf(-z)).ln_1p()
    } else if z > -30.0 {
        normal_cdf(z).ln()
    } else {
        // Laplace's continued fraction for the density over the tail.
        let hazard = (1..=8).rev().fold(-z, |rest, k| f64::from(k) / rest - z);
        ln_normal_density(z) - hazard.ln()
    }
}

/// The inverse of [`normal_cdf`], with a relative error of about 1e-15.
#[inline]
pub fn normal_quantile(p: f64) -> f64 {
    if (0.0..=1.0).contains(&p) { 0.0 - SQRT_2 * erfc_inv(2.0 * p) } else { f64::NAN }
}

//! For each function of statrs that this crate does not call, a case that statrs gets wrong and this crate
//! gets right. When one of these tests fails, statrs has been fixed and can replace our implementation.
//!
//! Expected values are closed forms, or were computed to 40 digits with mpmath.

use std::f64::consts::{EULER_GAMMA, PI};

use statrs::distribution::*;
use statrs::function::{beta, erf, gamma};
use statrs::statistics::Distribution;
use windrow_dist::special::*;

use crate::{assert_close, is_close, parse_law};

#[track_caller]
fn assert_only_statrs_fails(ours: f64, statrs: f64, expected: f64, tolerance: f64) {
    assert_close(ours, expected, tolerance);
    assert!(!is_close(statrs, expected, 100.0 * tolerance), "statrs now gives {statrs:e} for {expected:e}");
}

#[test]
fn special_functions_lose_digits() {
    assert_only_statrs_fails(
        normal_cdf(-0.72),
        0.5 * erf::erfc(0.72 / 2f64.sqrt()),
        0.23576249777925118,
        1e-14,
    );
    assert_only_statrs_fails(
        parse_law("half-normal(1)").cdf(0.72),
        erf::erf(0.72 / 2f64.sqrt()),
        0.5284750044414976,
        1e-14,
    );
    let step = 2f64.powi(-45);
    assert_only_statrs_fails(ln_gamma(1.0 + step), gamma::ln_gamma(1.0 + step), -EULER_GAMMA * step, 1e-12);
    assert_only_statrs_fails(ln_beta(0.5, 1e15), beta::ln_beta(0.5, 1e15), -16.69702325453064, 1e-14);
}

#[test]
fn log_densities_cancel_at_large_parameters() {
    let check = |text, x, statrs, expected| {
        assert_only_statrs_fails(parse_law(text).ln_density(x), statrs, expected, 1e-12);
    };
    check("gamma(1e15,1e15)", 1.0, Gamma::new(1e15, 1e15).unwrap().ln_pdf(1.0), 16.350449664250668);
    check(
        "inverse-gamma(1e15,1e15)",
        1.0,
        InverseGamma::new(1e15, 1e15).unwrap().ln_pdf(1.0),
        16.350449664250668,
    );
    check("beta(1e15,1e15)", 0.5, Beta::new(1e15, 1e15).unwrap().ln_pdf(0.5), 17.39017043509059);
    check("student-t(8e7,0,1)", 0.0, StudentsT::new(0.0, 1.0, 8e7).unwrap().ln_pdf(0.0), -0.9189385363296727);
    check("poisson(5e15)", 5e15, Poisson::new(5e15).unwrap().ln_pmf(5e15 as u64), -18.993045686877064);
    let binomial = Binomial::new(0.3, 1e15 as u64).unwrap();
    check("binomial(1e15,0.3)", 3e14, binomial.ln_pmf(3e14 as u64), -17.40800285652768);
    let negative_binomial = NegativeBinomial::new(1e15, 1e15 / (1e15 + 50.0)).unwrap();
    check("negative-binomial(50,1e15)", 39.0, negative_binomial.ln_pmf(39), -4.062863048945722);
    check(
        "half-cauchy(1)",
        1e200,
        2f64.ln() + Cauchy::new(0.0, 1.0).unwrap().ln_pdf(1e200),
        -921.4856199029077,
    );
}

/// The Poisson, binomial and negative binomial CDFs are these incomplete gamma and beta functions too.
#[test]
fn cdfs_fail_at_large_parameters_and_in_the_tails() {
    assert_only_statrs_fails(gamma_cdf(1e10, 1e10), gamma::gamma_lr(1e10, 1e10), 0.5000013298076014, 1e-10);
    assert_only_statrs_fails(beta_cdf(0.5, 1e6, 1e6), beta::beta_reg(1e6, 1e6, 0.5), 0.5, 1e-10);
    let student_t = StudentsT::new(0.0, 1.0, 8e11).unwrap();
    assert_only_statrs_fails(student_t_cdf(-2.0, 8e11), student_t.cdf(-2.0), normal_cdf(-2.0), 1e-10);
    assert_only_statrs_fails(
        parse_law("exponential(1)").cdf(1e-20),
        Exp::new(1.0).unwrap().cdf(1e-20),
        1e-20,
        1e-15,
    );
    let cauchy = Cauchy::new(0.0, 1.0).unwrap();
    assert_only_statrs_fails(
        parse_law("half-cauchy(1)").survival(1e20),
        2.0 * cauchy.sf(1e20),
        2e-20 / PI,
        1e-15,
    );
}

/// statrs also fails to return for `Beta(3, 1e9)` at 0.9, which a test cannot show.
#[test]
fn quantiles_fail_in_the_tails() {
    let statrs = Gamma::new(0.1, 1.0).unwrap().inverse_cdf(1e-9);
    assert_only_statrs_fails(gamma_quantile(1e-9, 0.1), statrs, 6.073048362407956e-91, 1e-12);
    let statrs = Beta::new(0.1, 1.0).unwrap().inverse_cdf(1e-9);
    assert_only_statrs_fails(beta_quantile(1e-9, 0.1, 1.0), statrs, 1e-90, 1e-12);
    let statrs = StudentsT::new(0.0, 1.0, 1.0).unwrap().inverse_cdf(1e-30);
    assert_only_statrs_fails(student_t_quantile(1e-30, 1.0), statrs, -1e30 / PI, 1e-12);
}

#[test]
fn standard_deviations_overflow_or_cancel() {
    let check = |text, statrs: Option<f64>, expected| {
        assert_only_statrs_fails(parse_law(text).sd().unwrap(), statrs.unwrap(), expected, 1e-12);
    };
    check("gamma(4,1e-200)", Gamma::new(4.0, 1e-200).unwrap().std_dev(), 2e200);
    check("lognormal(0,1e-9)", LogNormal::new(0.0, 1e-9).unwrap().std_dev(), 1e-9);
}

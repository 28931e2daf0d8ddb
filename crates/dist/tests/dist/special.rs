//! Special functions against closed forms and values computed to 40 digits with mpmath.

use std::f64::consts::PI;

use windrow_dist::special::*;

use crate::{assert_all_near, assert_close};

#[test]
fn normal_quantiles_match_mpmath() {
    let cases = [
        (1e-300, -37.0470962993612),
        (1e-20, -9.262340089798407),
        (1e-05, -4.264890793922825),
        (0.07, -1.4757910281791706),
        (0.3, -0.5244005127080408),
        (0.500001, 2.5066282747057052e-06),
        (0.975, 1.9599639845400538),
        (0.999999999999, 7.0344869100478356),
    ];
    for (p, z) in cases {
        assert_close(normal_quantile(p), z, 1e-15);
        assert_close(normal_cdf(z), p, 1e-12);
    }
    assert_eq!([0.0, 0.5, 1.0].map(normal_quantile), [f64::NEG_INFINITY, 0.0, f64::INFINITY]);
    assert!([-0.1, 1.1, f64::NAN].map(normal_quantile).iter().all(|z| z.is_nan()));
}

#[test]
fn tails_keep_relative_accuracy() {
    assert_close(ln_normal_cdf(-1000.0), -500007.82669481216, 1e-13);
    assert_close(ln_normal_cdf(-31.0), -484.85396362717927, 1e-13);
    assert_close(ln_normal_cdf(-29.0), -424.78741990973015, 1e-13);
    assert_close(ln_normal_cdf(8.0), -6.220960574271786e-16, 1e-13);
    assert_close(ln_beta(0.5, 1e15), -16.69702325453064, 1e-14);
    assert_close(gamma_survival(2_003_000.0, 2e6), 0.016982107317888486, 1e-10);
}

#[test]
fn beta_quantile_is_accurate_for_unequal_shapes() {
    assert_close(beta_quantile(0.9, 3.0, 1e9), 5.322320318348344e-9, 1e-13);
}

#[test]
fn log_probabilities_are_accurate_at_large_arguments() {
    assert_close(ln_poisson(5e15, 5e15), -18.993046, 1e-7);
    assert_close(ln_negative_binomial(39.0, 4.0_f64.exp(), 6e16), -5.22991, 1e-6);
    assert_close(ln_binomial(3e14, 1e15, 0.3), -17.40800285652768, 1e-13);
}

#[test]
fn log_probabilities_are_exact_at_degenerate_parameters() {
    let certain = [
        ln_poisson(0.0, 0.0),
        ln_binomial(0.0, 5.0, 0.0),
        ln_binomial(5.0, 5.0, 1.0),
        ln_binomial(0.0, 0.0, 1.0),
    ];
    assert_eq!(certain, [0.0; 4]);
    let impossible = [
        ln_poisson(2.0, 0.0),
        ln_poisson(20.0, 0.0),
        ln_binomial(2.0, 5.0, 1.0),
        ln_binomial(6.0, 5.0, 0.5),
        ln_negative_binomial(1.0, 0.0, 2.0),
    ];
    assert_eq!(impossible, [f64::NEG_INFINITY; 5]);
}

#[test]
fn student_t_quantiles_match_closed_forms() {
    for p in [1e-200, 1e-12, 0.05, 0.4, 0.7] {
        assert_close(student_t_quantile(p, 1.0), -1.0 / (PI * p).tan(), 1e-12);
        assert_close(student_t_quantile(p, 2.0), (2.0 * p - 1.0) / (2.0 * p * (1.0 - p)).sqrt(), 1e-12);
        assert_close(student_t_quantile(p, 1e18), normal_quantile(p), 1e-12);
        assert_eq!(student_t_quantile(p, f64::INFINITY), normal_quantile(p));
    }
    assert_eq!(student_t_quantile(0.5, 3.0), 0.0);
}

#[test]
fn invalid_parameters_give_nan() {
    let results = [
        gamma_quantile(0.5, -1.0),
        gamma_cdf(1.0, 0.0),
        beta_quantile(2.0, 1.0, 1.0),
        student_t_quantile(0.9, 0.0),
    ];
    assert!(results.iter().all(|x| x.is_nan()), "{results:?}");
}

#[test]
fn sums_in_log_space_do_not_overflow() {
    assert_close(log_sum_exp(&[1000.0, 1000.0, f64::NEG_INFINITY]), 1000.0 + 2.0_f64.ln(), 1e-15);
    assert_close(log_add_exp(-1000.0, -1000.0 + 3.0_f64.ln()), -1000.0 + 4.0_f64.ln(), 1e-15);
    assert_eq!([log_sum_exp(&[]), log_add_exp(f64::NEG_INFINITY, f64::NEG_INFINITY)], [f64::NEG_INFINITY; 2]);
}

#[test]
fn softmax_is_shift_invariant() {
    for offset in [-5000.0, 0.0, 5000.0] {
        let mut weights = [offset, offset + 1.0, f64::NEG_INFINITY];
        let total = 1.0 + 1.0_f64.exp();
        assert_close(softmax(&mut weights), offset + total.ln(), 1e-15);
        assert_all_near(&weights, &[1.0 / total, 1.0 - 1.0 / total, 0.0], 1e-15);
    }
    assert_eq!(softmax(&mut [f64::NEG_INFINITY]), f64::NEG_INFINITY);
}

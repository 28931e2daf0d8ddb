//! Parametric laws against SciPy and statrs, and for self-consistency at extreme parameters.

use proptest::prelude::*;
use serde_json::Value;
use statrs::distribution::{Beta, Continuous, ContinuousCDF, Gamma, InverseGamma, LogNormal, StudentsT};
use windrow_dist::{Cdf, Family, Law, NestedLaw};

use crate::{REFERENCES, create_rng, draw_sample, is_close, parse_law, parse_numbers, seeded_config};

fn iter_references() -> impl Iterator<Item = (&'static String, &'static Value)> {
    REFERENCES.as_object().unwrap().iter().filter(|(name, _)| name.contains('('))
}

#[test]
fn laws_match_scipy() {
    let mut mismatches = Vec::new();
    for (name, reference) in iter_references() {
        let law = parse_law(name);
        let mut check = |statistic: &str, actual: f64, expected: f64, relative: f64| {
            if !is_close(actual, expected, relative) {
                mismatches.push(format!("{name} {statistic}: {actual:e}, not {expected:e}"));
            }
        };
        let [p, x, cdf, survival, ln_density] =
            ["p", "x", "cdf", "survival", "ln_density"].map(|key| parse_numbers(&reference[key]));
        for i in 0..p.len() {
            // SciPy's own error sets these two tolerances: it computes 1 + p for a half-normal and 1 - x for
            // a beta, and subtracts large log-gammas.
            let is_imprecise = name.starts_with("half") || name.starts_with("beta(3,");
            check("quantile", law.quantile(p[i]), x[i], if is_imprecise { 1e-6 } else { 1e-10 });
            check(
                "density",
                law.density(x[i]),
                ln_density[i].exp(),
                if name.starts_with("beta") { 1e-5 } else { 1e-7 },
            );
            check("cdf", law.cdf(x[i]), cdf[i], 1e-8);
            check("survival", law.survival(x[i]), survival[i], 1e-8);
        }
        for (key, actual) in [("mean", law.mean()), ("sd", law.sd())] {
            check(key, actual.unwrap_or(f64::MIN), reference[key].as_f64().unwrap_or(f64::MIN), 1e-12);
        }
    }
    assert!(mismatches.is_empty(), "{mismatches:#?}");
    assert!(iter_references().count() >= Family::notations().len());
}

#[test]
fn derivatives_match_finite_differences() {
    for law in iter_references().map(|(name, _)| parse_law(name)).filter(|law| !law.is_discrete()) {
        let (x, step) = (law.quantile(0.8), 1e-5 * (law.quantile(0.8) - law.quantile(0.7)));
        let derivative = (law.ln_density(x + step) - law.ln_density(x - step)) / (2.0 * step);
        assert!(
            is_close(law.ln_density_derivative(x), derivative, 1e-6),
            "{law}: {}, not {derivative}",
            law.ln_density_derivative(x)
        );
    }
}

#[test]
fn draws_pass_kolmogorov_test() {
    let extremes = [
        "binomial(9e15,0.3)",
        "binomial(9e15,1e-15)",
        "poisson(1e14)",
        "beta(0.01,0.2)",
        "student-t(0.05,0,1)",
    ];
    for name in iter_references().map(|(name, _)| name.as_str()).chain(extremes) {
        let (law, empirical) = (parse_law(name), Cdf::from_samples(&draw_sample(name, 10_000, 1)).unwrap());
        let differences = empirical
            .iter()
            .step_by(empirical.values().len().div_ceil(200))
            .map(|(x, p)| (law.cdf(x) - p).abs());
        // The Kolmogorov critical value at a significance level of 1e-4.
        assert!(differences.fold(0.0, f64::max) < 0.0223, "{name}");
    }
}

#[test]
fn densities_at_the_ends_of_the_support_are_limits() {
    let at_zero =
        ["gamma(0.5,2)", "gamma(1,2)", "gamma(2,2)", "lognormal(0,1)", "inverse-gamma(2,2)", "poisson(0)"];
    assert_eq!(at_zero.map(|name| parse_law(name).density(0.0)), [f64::INFINITY, 2.0, 0.0, 0.0, 0.0, 1.0]);
    assert!(is_close(parse_law("beta(3,1)").density(1.0), 3.0, 1e-14));
    assert_eq!([parse_law("poisson(3)").density(1.5), parse_law("half-normal(1)").density(-1.0)], [0.0; 2]);
    assert_eq!(parse_law("binomial(1,0.5)").quantile(0.5), 0.0);
}

#[test]
fn nested_parameter_is_truncated_to_its_domain() {
    let (nested, mut rng) = ("normal(5,normal(0,2))".parse::<NestedLaw>().unwrap(), create_rng(2));
    let sds: Vec<f64> = (0..10_000).map(|_| nested.draw_law(&mut rng).unwrap().sd().unwrap()).collect();
    let half_normal = parse_law("half-normal(2)");
    assert!(Cdf::from_samples(&sds).unwrap().iter().all(|(x, p)| (half_normal.cdf(x) - p).abs() < 0.0223));
}

#[test]
fn draw_fails_when_rejection_budget_is_exhausted() {
    for text in [
        "normal(0,normal(normal(-99,1),1))",
        "uniform(normal(99,1),0)",
        "binomial(normal(normal(9,1),1),0.5)",
    ] {
        assert!(text.parse::<NestedLaw>().unwrap().draw_law(&mut create_rng(1)).is_err(), "{text}");
    }
}

#[test]
fn nested_laws_report_finite_moments() {
    let cases = [
        ("normal(normal(70,15),normal(10,3))", 2),
        ("poisson(gamma(2,0.5))", 2),
        ("lognormal(normal(4,1),half-normal(0.3))", 2),
        ("lognormal(4,half-normal(0.7))", 1),
        ("lognormal(4,exponential(9))", 0),
        ("normal(0,half-cauchy(1))", 0),
        ("exponential(gamma(1.5,1))", 1),
        ("gamma(2,uniform(1,2))", 2),
        ("gamma(2,normal(1,1))", 0),
        ("negative-binomial(5,exponential(1))", 1),
        ("student-t(uniform(2.5,9),0,1)", 2),
        ("student-t(2,0,1)", 1),
    ];
    for (text, moments) in cases {
        let law: NestedLaw = text.parse().unwrap();
        assert_eq!((law.has_mean(), law.has_variance()), (moments >= 1, moments >= 2), "{text}");
    }
}

#[track_caller]
fn assert_agree(ours: Law, statrs: impl Continuous<f64, f64> + ContinuousCDF<f64, f64>, p: f64) {
    let x = ours.quantile(p);
    assert!((statrs.cdf(x) - p).abs() < 1e-8, "{ours} at {p}: {}", statrs.cdf(x));
    assert!((statrs.ln_pdf(x) - ours.ln_density(x)).abs() < 1e-8, "{ours} at {x}: {}", statrs.ln_pdf(x));
}

fn extreme_law() -> impl Strategy<Value = Law> {
    let size = || (-8.0..18.0).prop_map(|exponent| 10.0_f64.powf(exponent));
    (0..8, size(), size()).prop_map(|(kind, a, b)| {
        let law = match kind {
            0 => Law::gamma(a, b),
            1 => Law::inverse_gamma(a, b),
            2 => Law::beta(a, b),
            3 => Law::student_t(a, 0.0, b),
            4 => Law::poisson(a),
            5 => Law::negative_binomial(a, b),
            6 => Law::binomial(a.min(9e15).round(), 1.0 / (1.0 + b)),
            _ => Law::lognormal(a.ln(), b),
        };
        law.unwrap()
    })
}

proptest! {
    #![proptest_config(seeded_config(1500))]

    #[test]
    fn laws_match_statrs_at_ordinary_parameters(a in 0.7..60.0, b in 0.7..60.0, p in 0.001..0.999) {
        assert_agree(Law::gamma(a, b)?, Gamma::new(a, b)?, p);
        assert_agree(Law::inverse_gamma(a, b)?, InverseGamma::new(a, b)?, p);
        assert_agree(Law::beta(a, b)?, Beta::new(a, b)?, p);
        assert_agree(Law::student_t(a, -3.0, b)?, StudentsT::new(-3.0, b, a)?, p);
        assert_agree(Law::lognormal(a, b / 20.0)?, LogNormal::new(a, b / 20.0)?, p);
    }

    #[test]
    fn quantiles_invert_the_cdf_at_extreme_parameters(law in extreme_law(), p in 0.001..0.999) {
        let x = law.quantile(p);
        prop_assert!(!x.is_nan() && !law.sample(&mut create_rng(1)).is_nan() && !law.ln_density(x).is_nan());
        // A quantile that overflows or underflows cannot be inverted.
        if (1e-280..1e280).contains(&x.abs()) {
            let margin = 1e-13 * x.abs();
            prop_assert!(law.cdf(x - margin) <= p + 1e-9 && law.cdf(x + margin) >= p - 1e-9, "{x:e}: {}", law.cdf(x));
        }
    }
}

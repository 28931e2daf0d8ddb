//! Adaptive grids.

use std::assert_matches;
use std::f64::consts::TAU;

use proptest::{prelude::*, test_runner::RngSeed};
use windrow_dist::{Law, special::log_sum_exp};
use windrow_grid::{GridError, Joint, NormalSample, Parameter};
use windrow_sim::Streams;

use crate::{COUNTS, assert_close, get_mean, parse_law};

/// A sample's size, mean and standard deviation.
type Statistics = (u64, f64, f64);

fn fit(mean_prior: &Law, sd_prior: &Law, (size, mean, sd): Statistics) -> Result<Joint, GridError> {
    Joint::fit_normal(mean_prior, sd_prior, &NormalSample::from_statistics(size, mean, sd).unwrap())
}

/// Under a normal prior the mean integrates out in closed form, which leaves a sum over the log of the sd.
fn check_against_quadrature(prior_mean: f64, prior_sd: f64, sd_prior: &Law, statistics: Statistics) {
    let (n, centre, sample_sd) = (statistics.0 as f64, statistics.1, statistics.2);
    let ln_density = |ln_sd: f64| {
        let sd = ln_sd.exp();
        let within = -(n - 1.0) * (ln_sd + 0.5 * TAU.ln() + 0.5 * (sample_sd / sd).powi(2)) - 0.5 * n.ln();
        let between = Law::normal(prior_mean, prior_sd.hypot(sd / n.sqrt())).unwrap().ln_density(centre);
        within + between + sd_prior.ln_density(sd) + ln_sd - (-sd_prior.cdf(0.0)).ln_1p()
    };
    let (mut low, mut high) = (prior_sd.ln() - 40.0, prior_sd.ln() + 40.0);
    let (mut step, mut nodes) = (0.0, Vec::new());
    for _ in 0..3 {
        step = (high - low) / 6000.0;
        nodes = (0..6000).map(|i| low + step * (f64::from(i) + 0.5)).map(|x| (x, ln_density(x))).collect();
        let maximum = nodes.iter().map(|node| node.1).fold(f64::MIN, f64::max);
        let kept: Vec<f64> = nodes.iter().filter(|node| node.1 > maximum - 60.0).map(|node| node.0).collect();
        (low, high) = (kept[0] - step, kept[kept.len() - 1] + step);
    }
    let ln_sum = log_sum_exp(&nodes.iter().map(|node| node.1).collect::<Vec<_>>());
    let expect =
        |f: &dyn Fn(f64) -> f64| nodes.iter().map(|&(x, ln)| (ln - ln_sum).exp() * f(x.exp())).sum::<f64>();
    let shrinkage = |sd: f64| 1.0 / (1.0 + n * (prior_sd / sd).powi(2));
    let conditional_mean = |sd: f64| centre + shrinkage(sd) * (prior_mean - centre);
    let total = expect(&|_| 1.0);
    let (mean_of_mean, mean_of_sd) = (expect(&conditional_mean) / total, expect(&|sd| sd) / total);
    let sd_of_mean =
        expect(&|sd| shrinkage(sd) * prior_sd.powi(2) + (conditional_mean(sd) - mean_of_mean).powi(2)).sqrt();
    let sd_of_sd = expect(&|sd| (sd - mean_of_sd).powi(2)).sqrt();

    let case = format!("normal({prior_mean},{prior_sd}), {sd_prior}, {statistics:?}");
    let posterior = fit(&Law::normal(prior_mean, prior_sd).unwrap(), sd_prior, statistics).expect(&case);
    let [means, sds] = ["mean", "sd"].map(|name| posterior.marginal(name).unwrap());
    let errors = [
        (means.mean() - mean_of_mean) / sd_of_mean,
        (sds.mean() - mean_of_sd) / sd_of_sd,
        means.sd() / sd_of_mean - 1.0,
        sds.sd() / sd_of_sd - 1.0,
        posterior.ln_evidence() - (ln_sum + step.ln()),
    ];
    let tolerance = if statistics.0 == 1 { 1e-2 } else { 1e-3 };
    assert!(errors.iter().all(|error| error.abs() < tolerance), "{case}: {errors:?}");
}

#[test]
fn hard_cases_match_quadrature() {
    for (prior_mean, prior_sd, sd_prior, statistics) in [
        (70.0, 15.0, "normal(10,3)", (3, 300.0, 50.0)),
        (70.0, 15.0, "normal(10,3)", (10, 75_000.0, 8000.0)),
        (70.0, 15.0, "normal(10,3)", (10, 0.075, 0.008)),
        (70.0, 15.0, "normal(10,3)", (1_000_000_000, 75.0, 8.0)),
        (70.0, 15.0, "half-normal(50)", (1, 75.0, 0.0)),
        (0.0, 1e6, "half-normal(1e6)", (2, 75.0, 1.0)),
        (0.0, 1.0, "half-normal(1000)", (10_000, 400.0, 1.0)),
        // Two modes of about equal mass: near the data, and near the prior with a large sd.
        (0.0, 1.0, "half-normal(100)", (50, 17.0, 1.0)),
        (70.0, 1e-6, "inverse-gamma(0.001,0.001)", (1_000_000, 75.0, 8.0)),
        (70.0, 15.0, "normal(-5,2)", (10, 75.0, 8.0)),
    ] {
        check_against_quadrature(prior_mean, prior_sd, &parse_law(sd_prior), statistics);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_sample_and_priors_match_quadrature(
        ln_size in 0.7..14.0f64,
        ln_distance in -3.0..7.0f64,
        ln_prior_sd in -5.0..5.0f64,
        ln_expected_sd in -4.0..6.0f64,
        family in 0..4usize,
    ) {
        let scale = ln_expected_sd.exp();
        let sd_priors = [
            Law::half_normal(scale),
            Law::normal(scale, 0.3 * scale),
            Law::lognormal(ln_expected_sd, 1.0),
            Law::exponential(scale.recip()),
        ];
        let statistics = (ln_size.exp() as u64, 10.0, 1.0);
        check_against_quadrature(10.0 + ln_distance.exp(), ln_prior_sd.exp(), sd_priors[family].as_ref().unwrap(), statistics);
    }
}

#[test]
fn posterior_is_scale_equivariant() {
    let in_unit = |unit: f64| {
        let sample = NormalSample::new(&COUNTS.map(|count| count * unit)).unwrap();
        let [mean_prior, sd_prior] =
            [(70.0, 15.0), (10.0, 3.0)].map(|(m, s)| Law::normal(m * unit, s * unit).unwrap());
        get_mean(&Joint::fit_normal(&mean_prior, &sd_prior, &sample).unwrap(), "sd") / unit
    };
    for unit in [1e-200, 1e-6, 1e9, 1e200] {
        assert_close(in_unit(unit), in_unit(1.0), 1e-5);
    }
}

#[test]
fn resolves_posterior_concentrated_at_a_bound() {
    // 100 standard errors past the bound, the posterior is nearly exponential, with rate 100 / 0.1.
    let posterior = fit(&parse_law("uniform(0,100)"), &parse_law("1"), (100, 110.0, 1.0)).unwrap();
    assert_close(100.0 - get_mean(&posterior, "mean"), 1e-3, 1e-6);
    assert_eq!(get_mean(&posterior, "sd"), 1.0);
}

#[test]
fn initial_guess_is_clamped_to_truncated_support() {
    let size = Parameter::new("size", &parse_law("normal(0,1)"))
        .unwrap()
        .with_initial_guess(-1.0, 0.5)
        .truncate_to_positive()
        .unwrap();
    let posterior = Joint::fit(&[size], |prior| Ok(prior.clone())).unwrap();
    assert!(posterior.axes()[0].points()[0] > 0.0);
    assert_close(get_mean(&posterior, "size"), (4.0 / TAU).sqrt(), 1e-4);
}

#[test]
fn draws_fill_the_cells_of_a_fitted_grid() {
    let sampler =
        fit(&parse_law("normal(0,1)"), &parse_law("2"), (4, 2.0, 1.0)).unwrap().sampler(["mean"]).unwrap();
    let mut draws = Streams::new(1).sample_many(50_000, |rng| sampler.sample(rng)[0]);
    draws.sort_unstable_by(f64::total_cmp);
    let exact = Law::normal(1.0, 0.5f64.sqrt()).unwrap();
    let differences = (0..).zip(&draws).map(|(rank, &x)| (exact.cdf(x) - f64::from(rank) / 5e4).abs());
    assert!(differences.fold(0.0, f64::max) * 5e4f64.sqrt() < 1.95);
}

#[test]
fn three_correlated_parameters_are_found_far_from_their_priors() {
    let parameters =
        ["a", "b", "c"].map(|name| Parameter::new(name, &parse_law("uniform(-1000,1000)")).unwrap());
    let ln_likelihood = |[a, b, c]: [f64; 3]| {
        -0.5 * (((a - 300.0) / 0.01).powi(2) + (b + 40.0).powi(2) + ((c - 0.8 * b) / 0.6).powi(2))
    };
    let posterior = Joint::fit(&parameters, |prior| prior.update(["a", "b", "c"], ln_likelihood)).unwrap();
    for (name, centre, sd) in [("a", 300.0, 0.01), ("b", -40.0, 1.0), ("c", -32.0, 1.0)] {
        assert_close(get_mean(&posterior, name), centre, 1e-3 * sd);
        assert_close(posterior.marginal(name).unwrap().sd(), sd, 1e-3 * sd);
    }
}

#[test]
fn rejects_degenerate_samples_and_improper_posteriors() {
    let (mean_prior, sd_prior, sample) =
        (parse_law("normal(70,15)"), parse_law("half-normal(50)"), (10, 75.0, 8.0));
    assert_matches!(
        fit(&mean_prior, &sd_prior, (5, 75.0, 0.0)),
        Err(GridError::ZeroVariance { size: 5, .. })
    );
    assert_matches!(fit(&parse_law("poisson(70)"), &sd_prior, sample), Err(GridError::DiscretePrior { .. }));
    assert_matches!(fit(&mean_prior, &parse_law("uniform(-2,0)"), sample), Err(GridError::EmptyPrior { .. }));
    let rate = Parameter::new("rate", &parse_law("exponential(1)")).unwrap();
    let improper = Joint::fit(&[rate], |prior| prior.update(["rate"], |[rate]| -rate.ln()));
    assert_matches!(improper.map(|joint| joint.ln_evidence()), Err(GridError::FitFailed { .. }));
}

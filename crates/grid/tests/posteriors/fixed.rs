//! Grids with fixed bounds.

use std::assert_matches;
use std::f64::consts::TAU;

use windrow_dist::{Level, Pmf, special::normal_cdf};
use windrow_grid::{Axis, GridError, GridWarning, Joint, NormalSample, Side};
use windrow_sim::Streams;

use crate::{COUNTS, assert_close, build_axis, build_count_axes, get_mean, parse_law};

fn build_count_posterior(sample: NormalSample) -> Joint {
    Joint::new(build_count_axes()).unwrap().update_normal("mean", "sd", &sample).unwrap()
}

/// Standard normals x and y with correlation 0.6, and an independent z between them.
fn build_correlated_joint() -> Joint {
    let flat = |name| Axis::linear(name, -8.0..=8.0, 161).unwrap();
    let z = Axis::from_pmf("z", &Pmf::from_weights(vec![1.0, 2.0], vec![1.0, 3.0]).unwrap());
    let prior = Joint::new([flat("x"), z, flat("y")]).unwrap();
    prior.update(["y", "x"], |[y, x]| -0.5 * (x * x + ((y - 0.6 * x) / 0.8).powi(2))).unwrap()
}

#[test]
fn sufficient_statistics_match_one_update_for_each_value() {
    let expected = build_count_posterior(NormalSample::new(&COUNTS).unwrap());
    let [mean_axis, sd_axis] = build_count_axes();
    let forward = Joint::new(build_count_axes()).unwrap();
    let backward = Joint::new([sd_axis, mean_axis]).unwrap();
    let by_density = |joint: Joint, &x: &f64| {
        joint.update(["mean", "sd"], |[m, s]| -0.5 * ((x - m) / s).powi(2) - (s * TAU.sqrt()).ln()).unwrap()
    };
    let by_statistics = |joint: Joint, &x: &f64| {
        joint.update_normal("mean", "sd", &NormalSample::new(&[x]).unwrap()).unwrap()
    };
    for actual in [
        COUNTS.iter().fold(forward.clone(), by_density),
        COUNTS.iter().fold(forward.clone(), by_statistics),
        COUNTS.iter().fold(backward, by_statistics),
        COUNTS[5..].iter().fold(COUNTS[..5].iter().fold(forward, by_density), by_statistics),
    ] {
        assert_close(actual.ln_evidence(), expected.ln_evidence(), 1e-10);
        let masses = actual.marginal_joint(&["mean", "sd"]).unwrap().masses();
        assert_close((masses - expected.masses()).abs().sum(), 0.0, 1e-11);
    }
}

#[test]
fn evidence_matches_the_conjugate_form() {
    let prior = Joint::new([build_axis("mean", -8.0, 8.0, "normal(0,1)")]).unwrap();
    let posterior = prior.update(["mean"], |[m]| parse_law("normal(0,2)").ln_density(1.5 - m)).unwrap();
    assert_close(posterior.ln_evidence(), -0.5 * (1.5 * 1.5 / 5.0 + (5.0 * TAU).ln()), 1e-12);
}

#[test]
fn underflowed_cells_recover_in_later_updates() {
    let [low, high] = [30.0, 110.0].map(|mean| NormalSample::from_statistics(100_000, mean, 2.0).unwrap());
    let posterior = build_count_posterior(low).update_normal("mean", "sd", &high).unwrap();
    assert_close(get_mean(&posterior, "mean"), 70.0, 1e-6);
}

#[test]
fn marginals_and_conditionals_match_the_bivariate_normal() {
    let joint = build_correlated_joint();
    assert_close(joint.marginal("y").unwrap().sd(), 1.0, 1e-9);
    assert_close(get_mean(&joint, "z"), 1.75, 1e-12);
    let conditional = joint.conditional("x", 2.02).unwrap();
    assert_close(get_mean(&conditional, "y"), 1.2, 1e-9);
    assert_close(conditional.marginal("y").unwrap().sd(), 0.8, 1e-9);
}

#[test]
fn credible_regions_match_the_bivariate_normal() {
    let region = build_correlated_joint()
        .marginal_joint(&["x", "y"])
        .unwrap()
        .credible_region(Level::new(0.9).unwrap());
    assert!((0.9..0.902).contains(&region.mass), "{}", region.mass);
    assert_close(region.density, 0.1 / (TAU * 0.8), 3e-4);
    let area = region.cells.iter().filter(|&&inside| inside).count() as f64 * 0.01;
    assert_close(area, TAU * 0.8 * 10f64.ln(), 0.1);
}

#[test]
fn joint_draws_keep_the_dependence() {
    let sampler = build_correlated_joint().sampler(["y", "z", "x"]).unwrap();
    let draws = Streams::new(1).sample_many(100_000, |rng| sampler.sample(rng));
    assert_close(draws.iter().map(|[y, _, x]| x * y).sum::<f64>() / 1e5, 0.6, 0.015);
    assert_close(draws.iter().map(|[_, z, _]| z).sum::<f64>() / 1e5, 1.75, 0.006);
}

#[test]
fn warns_when_data_are_outside_the_grid() {
    let warnings = build_count_posterior(NormalSample::new(&[250.0, 300.0, 350.0]).unwrap()).warnings();
    let expected = GridWarning::CutOff { axis: "mean".into(), side: Side::Upper, bound: 120.0, mass: None };
    assert!(warnings.contains(&expected), "{warnings:?}");
}

#[test]
fn estimates_cut_off_mass() {
    let warnings = Joint::new([build_axis("x", -2.0, 6.0, "normal(0,1)")]).unwrap().warnings();
    let [GridWarning::CutOff { side: Side::Lower, mass: Some(mass), .. }] = warnings[..] else {
        panic!("{warnings:?}")
    };
    assert_close(mass, normal_cdf(-2.0), 0.005);
    assert_eq!(Joint::new([build_axis("x", 0.0, 6.0, "half-normal(1)")]).unwrap().warnings(), []);
}

#[test]
fn warns_when_step_is_too_coarse() {
    let posterior = build_count_posterior(NormalSample::from_statistics(1000, 75.5, 8.0).unwrap());
    assert_eq!(posterior.warnings(), [GridWarning::TooCoarse { axis: "mean".into(), step: 1.0 }]);
}

#[test]
fn warns_when_posterior_is_within_the_first_step() {
    let axes =
        [build_axis("mean", 0.0, 20_000.0, "normal(70,15)"), build_axis("sd", 1.0, 21.0, "normal(10,3)")];
    let sample = NormalSample::new(&COUNTS).unwrap();
    let warnings = Joint::new(axes).unwrap().update_normal("mean", "sd", &sample).unwrap().warnings();
    assert!(warnings.contains(&GridWarning::TooCoarse { axis: "mean".into(), step: 200.0 }), "{warnings:?}");
}

#[test]
fn standard_deviations_of_zero_or_less_get_no_probability() {
    let prior = Joint::new([
        build_axis("mean", 20.0, 120.0, "normal(70,15)"),
        build_axis("sd", -5.0, 45.0, "normal(10,3)"),
    ]);
    let posterior = prior.unwrap().update_normal("mean", "sd", &NormalSample::new(&COUNTS).unwrap()).unwrap();
    assert_eq!(posterior.marginal("sd").unwrap().masses()[..11], [0.0; 11]);
    assert_close(get_mean(&posterior, "sd"), 8.972, 1e-3);
}

#[test]
fn rejects_invalid_input() {
    let wide = |name| Axis::linear(name, 0.0..=1.0, 10_000).unwrap();
    let joint = Joint::new(build_count_axes()).unwrap();
    assert_matches!(Axis::linear("x", 0.0..=1.0, 1), Err(GridError::PointCount { .. }));
    assert_matches!(Axis::linear("x", 1.0..=f64::NAN, 9), Err(GridError::Bounds { .. }));
    assert_matches!(wide("x").with_prior(&parse_law("uniform(2,3)")), Err(GridError::EmptyPrior { .. }));
    assert_matches!(wide("x").with_prior(&parse_law("gamma(0.5,1)")), Err(GridError::InfinitePrior { .. }));
    assert_matches!(Joint::new([]), Err(GridError::NoAxes));
    assert_matches!(Joint::new([wide("x"), wide("y")]), Err(GridError::TooManyCells { cell_count: 1e8 }));
    assert_matches!(joint.sampler(["sd", "sd"]), Err(GridError::RepeatedAxis { .. }));
    assert_matches!(joint.marginal("mu"), Err(GridError::UnknownAxis { .. }));
    assert_matches!(joint.conditional("sd", 30.0), Err(GridError::OutsideAxis { .. }));
    assert_matches!(joint.update(["sd"], |[sd]| (5.0 - sd).ln()), Err(GridError::Likelihood { .. }));
    assert_matches!(joint.update(["sd"], |_| f64::NEG_INFINITY), Err(GridError::ZeroMass));
    assert_matches!(
        joint.update_with(ndarray::arr1(&[0.0; 3]).into_dyn().view()),
        Err(GridError::ShapeMismatch { .. })
    );
    assert_matches!(NormalSample::new(&[1.0, f64::NAN]), Err(GridError::Sample { .. }));
}

//! Errors, warnings and extreme inputs.

use std::assert_matches;

use windrow_sim::{MAX_DRAWS, MAX_TREES, SimError, SimWarning, Simulation};

use crate::forecast;

#[test]
fn rejects_sizes_above_the_limits() {
    assert_eq!(Simulation::new(1, 0), Err(SimError::DrawCount(0)));
    assert_eq!(Simulation::new(1, MAX_DRAWS + 1), Err(SimError::DrawCount(MAX_DRAWS + 1)));
    assert_eq!(Simulation::new(MAX_TREES + 1, 1), Err(SimError::TreeCount(MAX_TREES + 1)));
}

#[test]
fn work_limit_is_checked_before_simulating() {
    let huge = Simulation::new(1_000_000_000, 10_000).unwrap();
    for (simulation, count, is_forced) in [
        (huge.per_tree(), "normal(80,8)", true),
        (huge.per_tree(), "normal(normal(80,1),8)", true),
        (huge, "half-cauchy(1)", false),
        (huge, "lognormal(1,uniform(0.1,3))", false),
    ] {
        let error = forecast(simulation, count, "").unwrap_err();
        assert_matches!(error, SimError::WorkLimitExceeded { forced, .. } if forced == is_forced, "{count}");
    }
}

#[test]
fn moments_are_correct_at_max_tree_count() {
    let n = MAX_TREES as f64;
    for (count, variance) in [("normal(80,8)", 64.0), ("poisson(80)", 80.0), ("uniform(50,110)", 300.0)] {
        let actual = forecast(Simulation::new(MAX_TREES, 1000).unwrap(), count, "normal(2,1)").unwrap();
        let weight = actual.weight.unwrap();
        let sd = (n * (5.0 * (variance + 6400.0) - 160.0 * 160.0)).sqrt();
        assert!((weight.mean.unwrap() - 160.0 * n).abs() < 4.0 * weight.mc_error.mean, "{count}");
        assert!((weight.sd.unwrap() - sd).abs() < 4.0 * weight.mc_error.sd, "{count}");
    }
}

#[test]
fn zero_trees_or_counts_give_zero_totals() {
    for (tree_count, count) in [(0, "normal(80,8)"), (0, "poisson(3)"), (500, "poisson(0)"), (500, "0")] {
        for weight in ["normal(150,15)", "lognormal(5,0.1)"] {
            let actual = forecast(Simulation::new(tree_count, 2).unwrap(), count, weight).unwrap().harvests;
            assert_eq!((actual.fruit, actual.weight), (vec![0.0; 2], Some(vec![0.0; 2])), "{count}");
        }
    }
}

#[test]
fn reports_overflow() {
    let error = forecast(Simulation::new(10, 10).unwrap(), "lognormal(800,8)", "").unwrap_err();
    assert_eq!(error, SimError::Overflow("counts from lognormal(800,8)".to_owned()));
}

#[test]
fn undefined_moments_are_none() {
    let actual =
        forecast(Simulation::new(10, 1000).unwrap(), "inverse-gamma(1.5,40)", "half-cauchy(9)").unwrap();
    let weight = actual.weight.unwrap();
    assert!(actual.fruit.mean.is_some());
    assert_eq!((actual.fruit.sd, weight.mean, weight.sd), (None, None, None));
    assert_eq!(actual.warnings, [SimWarning::LongTail]);
}

#[test]
fn warns_of_negative_values_and_few_draws() {
    let actual = forecast(Simulation::new(10, 20).unwrap(), "poisson(0.5)", "normal(normal(5,4),3)").unwrap();
    let [SimWarning::NegativeValues { quantity: "weight", probability }, second_warning] =
        &actual.warnings[..]
    else {
        panic!("{:?}", actual.warnings)
    };
    assert!((probability - 0.1587).abs() < 0.02, "{probability}");
    assert_eq!(*second_warning, SimWarning::FewDraws { draw_count: 20, min_draw_count: 100 });
}

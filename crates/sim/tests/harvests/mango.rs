//! The mango example's totals, whose exact moments are known.

use windrow_dist::Summary;
use windrow_sim::Simulation;

use crate::forecast;

fn assert_moments(actual: Summary, mean: f64, sd: f64) {
    assert!((actual.mean.unwrap() - mean).abs() < 4.0 * actual.mc_error.mean, "{actual:?}");
    assert!((actual.sd.unwrap() - sd).abs() < 4.0 * actual.mc_error.sd, "{actual:?}");
}

fn both_paths() -> [Simulation; 2] {
    [Simulation::new(1800, 200_000).unwrap(), Simulation::new(1800, 10_000).unwrap().per_tree()]
}

#[test]
fn known_parameters_match_exact_moments() {
    for simulation in both_paths() {
        let actual = forecast(simulation, "normal(80,8)", "normal(150,15)").unwrap();
        assert_moments(actual.fruit, 144_000.0, 339.41);
        assert_moments(actual.weight.unwrap().scaled(1e-3), 21_600.0, 72.18);
        assert_eq!(actual.warnings, []);
    }
}

#[test]
fn prior_parameters_match_exact_moments() {
    for simulation in both_paths() {
        let count = "normal(normal(70,15),normal(10,3))";
        let actual = forecast(simulation, count, "normal(normal(140,20),normal(15,5))").unwrap();
        assert_moments(actual.fruit, 126_000.0, 27_004.0);
        assert_moments(actual.weight.unwrap().scaled(1e-3), 17_640.0, 4_576.0);
        assert_eq!(actual.warnings, []);
    }
}

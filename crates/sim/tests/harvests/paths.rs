//! The exact and approximate paths against the per-tree path.

use windrow_sim::{Harvests, PathCounts, Simulation};

use crate::forecast;

/// The two-sample Kolmogorov–Smirnov statistic, scaled so that it exceeds 2.2 with probability 1/8,000.
fn compute_ks_statistic(mut a: Vec<f64>, mut b: Vec<f64>) -> f64 {
    a.sort_unstable_by(f64::total_cmp);
    b.sort_unstable_by(f64::total_cmp);
    let ecdf = |values: &[f64], x: f64| values.partition_point(|&v| v <= x) as f64 / values.len() as f64;
    let max_difference = a.iter().step_by(8).map(|&x| (ecdf(&a, x) - ecdf(&b, x)).abs()).fold(0.0, f64::max);
    max_difference / (1.0 / a.len() as f64 + 1.0 / b.len() as f64).sqrt()
}

/// Both totals, and their ratio, which depends on how the two vary together.
fn derive_series(harvests: &Harvests) -> Vec<Vec<f64>> {
    let mut series = vec![harvests.fruit.clone()];
    if let Some(weight) = &harvests.weight {
        series.push(weight.clone());
        series.push(
            weight.iter().zip(&harvests.fruit).map(|(weight, fruit)| weight / (fruit.abs() + 1.0)).collect(),
        );
    }
    series
}

/// Checks the default path against the per-tree path, and returns its path counts.
fn compare_paths(tree_count: u64, draw_count: usize, count: &str, weight: &str) -> PathCounts {
    let simulation = Simulation::new(tree_count, draw_count).unwrap();
    let default = forecast(simulation, count, weight).unwrap().harvests;
    let per_tree = forecast(simulation.per_tree(), count, weight).unwrap().harvests;
    assert_eq!(per_tree.paths.per_tree, draw_count);
    for (index, (default, per_tree)) in
        derive_series(&default).into_iter().zip(derive_series(&per_tree)).enumerate()
    {
        let statistic = compute_ks_statistic(default, per_tree);
        assert!(statistic < 2.2, "{tree_count} trees of {count} × {weight}, view {index}: {statistic}");
    }
    default.paths
}

#[test]
fn closed_forms_match_even_for_a_few_trees() {
    for (count, weight) in [
        ("normal(1,2)", "normal(1,3)"),
        ("normal(normal(1,1),2)", "normal(1,3)"),
        ("normal(80,8)", ""),
        ("gamma(0.5,2)", "4"),
        ("exponential(0.1)", ""),
        ("8", "gamma(2,0.5)"),
        ("poisson(0.4)", "normal(5,4)"),
        ("poisson(80)", "gamma(3,0.1)"),
        ("negative-binomial(6,1.5)", "exponential(2)"),
        ("negative-binomial(600,0.5)", ""),
        ("binomial(9,0.3)", "normal(5,4)"),
        ("binomial(9,0.3)", "2"),
    ] {
        for tree_count in [1, 2, 13] {
            assert_eq!(compare_paths(tree_count, 10_000, count, weight).exact, 10_000, "{count} × {weight}");
        }
    }
}

#[test]
fn approximation_matches_near_minimum_tree_count() {
    for (tree_count, count, weight) in [
        (300, "uniform(0,100)", "normal(150,40)"),
        (450, "lognormal(4,0.5)", ""),
        (700, "gamma(2,0.05)", "gamma(20,0.1)"),
        (1400, "lognormal(4,0.5)", "lognormal(5,0.5)"),
        (1400, "exponential(1)", "half-normal(2)"),
        (500, "40", "lognormal(5,0.5)"),
    ] {
        assert_eq!(
            compare_paths(tree_count, 30_000, count, weight).approximate,
            30_000,
            "{count} × {weight}"
        );
    }
}

#[test]
fn approximation_matches_weight_skewness() {
    // For unit exponentials, a product has raw moments 1, 4 and 36: variance 3, third cumulant 26.
    let (tree_count, draw_count) = (2700, 1_000_000);
    let actual =
        forecast(Simulation::new(tree_count, draw_count).unwrap(), "exponential(1)", "exponential(1)")
            .unwrap();
    assert_eq!(actual.harvests.paths.approximate, draw_count);
    let (n, weights) = (tree_count as f64, actual.harvests.weight.unwrap());
    let skewness =
        weights.iter().map(|w| ((w - n) / (3.0 * n).sqrt()).powi(3)).sum::<f64>() / draw_count as f64;
    let expected = 26.0 / 3f64.powf(1.5) / n.sqrt();
    assert!(
        (skewness - expected).abs() < 4.0 * (15.0 / draw_count as f64).sqrt(),
        "{skewness}, not {expected}"
    );
}

#[test]
fn heavy_tails_and_few_trees_use_per_tree_path() {
    for (tree_count, count) in
        [(299, "uniform(0,1)"), (5000, "lognormal(0,1.5)"), (5000, "student-t(4,80,8)")]
    {
        let actual = forecast(Simulation::new(tree_count, 10).unwrap(), count, "").unwrap();
        assert_eq!(actual.harvests.paths.per_tree, 10, "{count}");
    }
}

#[test]
fn path_is_chosen_per_harvest() {
    let paths = compare_paths(600, 10_000, "lognormal(4,uniform(0.1,1))", "normal(150,15)");
    assert!(paths.approximate > 3000 && paths.per_tree > 3000, "{paths:?}");
}

#[test]
fn results_are_independent_of_thread_count() {
    for (tree_count, draw_count, count) in
        [(1800, 9000, "normal(normal(70,5),8)"), (90, 5000, "beta(2,2)"), (700_000, 3, "lognormal(0,3)")]
    {
        let run_on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                forecast(Simulation::new(tree_count, draw_count).unwrap(), count, "normal(150,15)").unwrap()
            })
        };
        assert_eq!(run_on(1), run_on(3), "{count}");
    }
}

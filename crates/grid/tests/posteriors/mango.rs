//! The mango example: its grid means, and the harvest that follows from them.

use windrow_dist::{Law, Level, Summary};
use windrow_grid::{Joint, NormalSample};
use windrow_sim::{Simulation, Streams, TreeLaws};

use crate::{COUNTS, assert_close, build_axis, build_count_axes, get_mean, parse_law};

const WEIGHTS: [f64; 10] = [135., 118., 136., 176., 166., 165., 175., 190., 164., 153.];

/// The prior and the posterior, for counts and then for weights.
fn build_grids() -> [(Joint, Joint); 2] {
    let weight_axes =
        [build_axis("mean", 60.0, 220.0, "normal(140,20)"), build_axis("sd", 1.0, 31.0, "normal(15,5)")];
    [(build_count_axes(), COUNTS), (weight_axes, WEIGHTS)].map(|(axes, values)| {
        let prior = Joint::new(axes).unwrap();
        let posterior = prior.update_normal("mean", "sd", &NormalSample::new(&values).unwrap()).unwrap();
        (prior, posterior)
    })
}

#[test]
fn prior_and_posterior_means_match_worked_example() {
    let expected = [
        [70.0, 10.010_748_154_085_311, 74.821_166_123_246_29, 8.972_027_617_693_856],
        [140.0, 15.025_600_177_464_42, 156.199_143_918_885_1, 19.742_726_687_101_27],
    ];
    for ((prior, posterior), expected) in build_grids().iter().zip(expected) {
        let actual = [
            get_mean(prior, "mean"),
            get_mean(prior, "sd"),
            get_mean(posterior, "mean"),
            get_mean(posterior, "sd"),
        ];
        actual.into_iter().zip(expected).for_each(|(actual, expected)| assert_close(actual, expected, 1e-10));
        assert_eq!(posterior.warnings(), []);
    }
}

#[test]
fn harvest_from_joint_draws_matches_exact_moments() {
    let [count, weight] = build_grids().map(|(_, posterior)| posterior.sampler(["mean", "sd"]).unwrap());
    for simulation in
        [Simulation::new(1800, 200_000).unwrap(), Simulation::new(1800, 10_000).unwrap().per_tree()]
    {
        let harvests = simulation.uncertain(Streams::new(1), |_, rng| {
            let ([count_mean, count_sd], [mean, sd]) = (count.sample(rng), weight.sample(rng));
            Ok(TreeLaws { count: Law::normal(count_mean, count_sd)?, weight: Some(Law::normal(mean, sd)?) })
        });
        let harvests = harvests.unwrap();
        for (totals, mean, sd) in
            [(harvests.fruit, 134_678.0, 5_123.0), (harvests.weight.unwrap(), 21_037e3, 1_141e3)]
        {
            let actual = Summary::from_draws(&totals, Level::default()).unwrap();
            assert_close(actual.mean.unwrap(), mean, 4.0 * actual.mc_error.mean);
            assert_close(actual.sd.unwrap(), sd, 4.0 * actual.mc_error.sd);
        }
    }
}

#[test]
fn fitted_grid_matches_quadrature_under_cross_check_priors() {
    let sample = NormalSample::new(&COUNTS).unwrap();
    let posterior =
        Joint::fit_normal(&parse_law("normal(70,15)"), &parse_law("half-normal(50)"), &sample).unwrap();
    for (name, mean, sd) in [("mean", 74.819, 2.858), ("sd", 8.907, 2.571)] {
        assert_close(posterior.marginal(name).unwrap().mean(), mean, 6e-4);
        assert_close(posterior.marginal(name).unwrap().sd(), sd, 6e-4);
    }
}

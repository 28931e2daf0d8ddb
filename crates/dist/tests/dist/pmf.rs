//! Construction, updates and statistics of a `Pmf`.

use std::assert_matches;

use proptest::prelude::*;
use windrow_dist::{Cdf, Error, FreqTab, Level, Pmf, linspace};

use crate::{
    REFERENCES, assert_all_near, assert_close, draw_sample, parse_law, parse_numbers, seeded_config,
};

#[test]
fn statistics_match_empiricaldist() {
    let pmf = Pmf::from_samples(&parse_numbers(&REFERENCES["sample"])).unwrap();
    assert_all_near(
        &[pmf.mean(), pmf.variance(), pmf.sd(), *pmf.mode()],
        &parse_numbers(&REFERENCES["moments"]),
        1e-14,
    );
    let quantiles: Vec<f64> =
        parse_numbers(&REFERENCES["quantiles"]["p"]).iter().map(|&p| pmf.quantile(p).unwrap()).collect();
    assert_eq!(quantiles, parse_numbers(&REFERENCES["quantiles"]["x"]));
}

#[test]
fn rounding_does_not_move_a_quantile() {
    for count in [10, 20, 49, 1000] {
        let values = linspace(1.0, count as f64, count);
        let pmf = Pmf::from_weights(&values, vec![0.1; count]).unwrap();
        let (cdf, survival) = (pmf.to_cdf(), pmf.to_survival());
        for value in values {
            assert_eq!(cdf.quantile(value / count as f64), Ok(value));
            assert_eq!(survival.quantile(value / count as f64), Ok(value));
        }
    }
    let light_tail = Pmf::from_weights([1.0, 2.0, 3.0], [1.0, 1e-30, 0.0]).unwrap();
    assert_eq!(light_tail.quantile(1.0), Ok(2.0));
    assert_eq!(
        Pmf::uniform(linspace(1.0, 200.0, 200)).unwrap().interval(Level::new(0.99).unwrap()),
        (1.0, 199.0)
    );
}

#[test]
fn rejects_invalid_input() {
    let build = |values: [f64; 2], weights: &[f64]| Pmf::from_weights(values, weights).unwrap_err();
    assert_eq!(build([1.0, 2.0], &[2.0, -1.0]), Error::Weight { index: 1, value: -1.0 });
    assert_eq!(build([1.0, 2.0], &[0.0, 0.0]), Error::ZeroMass);
    assert_eq!(build([1.0, 2.0], &[1.0]), Error::LengthMismatch { value_count: 2, weight_count: 1 });
    assert_matches!(build([1.0, 2.0], &[f64::NAN, 1.0]), Error::Weight { index: 0, .. });
    assert_matches!(build([1.0, f64::NAN], &[1.0, 1.0]), Error::NotFinite { index: 1, .. });
    assert_eq!(Pmf::<f64>::from_samples(&[]), Err(Error::Empty));
    assert_eq!(Pmf::from_density([1.0, 1.0], |_| 1.0), Err(Error::NotIncreasing { index: 1 }));
    for (length, value) in [(9, f64::NEG_INFINITY), (300_000, f64::NAN)] {
        let mut samples = vec![1.0; length];
        samples[length - 1] = value;
        assert_matches!(Cdf::from_samples(&samples), Err(Error::NotFinite { index, .. }) if index == length - 1
        );
    }
}

#[test]
fn extreme_sizes_neither_overflow_nor_cancel() {
    let wide = Pmf::from_weights([-1e308, 1e308], [1e308, 1e308]).unwrap();
    assert_eq!((wide.masses(), wide.mean()), (&[0.5, 0.5][..], 0.0));
    assert_eq!(linspace(-1e308, 1e308, 3), [-1e308, 0.0, 1e308]);
    assert_close(wide.sd(), 1e308, 1e-15);
    assert_close(Pmf::uniform([1e15, 1e15 + 1.0, 1e15 + 2.0]).unwrap().variance(), 2.0 / 3.0, 1e-15);
}

#[test]
fn discretised_prior_matches_worked_example() {
    let prior = Pmf::from_law(&parse_law("normal(10,3)"), linspace(1.0, 21.0, 101)).unwrap();
    assert_close(prior.mean(), 10.010748154085311, 1e-14);
}

#[test]
fn non_uniform_grids_and_infinite_densities_use_cell_masses() {
    let grid: Vec<f64> = linspace(-12.0, 4.0, 2000).into_iter().map(f64::exp).collect();
    assert_close(Pmf::from_density(&grid, |x| (-x).exp()).unwrap().mean(), 1.0, 1e-4);
    assert_close(
        Pmf::from_law(&parse_law("beta(0.5,0.5)"), linspace(0.0, 1.0, 1001)).unwrap().variance(),
        0.125,
        0.005,
    );
}

#[test]
fn updates_match_the_conjugate_posterior_and_its_evidence() {
    let mut rate = Pmf::from_law(&parse_law("gamma(3,1)"), linspace(0.0, 50.0, 5001)).unwrap();
    let mut in_logs = rate.clone();
    let ln_likelihood = |&rate: &f64| windrow_dist::special::ln_poisson(7.0, rate);
    let evidence = rate.update(|rate| ln_likelihood(rate).exp()).unwrap();
    assert_close(evidence, parse_law("negative-binomial(3,3)").density(7.0), 1e-9);
    assert_close(rate.mean(), 5.0, 1e-9);
    assert_close(
        in_logs.update_ln(|rate| ln_likelihood(rate) - 5000.0).unwrap(),
        evidence.ln() - 5000.0,
        1e-14,
    );
    assert_all_near(in_logs.masses(), rate.masses(), 1e-14);
}

#[test]
fn failed_update_leaves_pmf_unchanged() {
    let prior = Pmf::uniform(["a", "b"]).unwrap();
    let mut pmf = prior.clone();
    assert_eq!(pmf.update(|_| 0.0), Err(Error::ZeroMass));
    assert_eq!(pmf.update_ln(|_| f64::NEG_INFINITY), Err(Error::ZeroMass));
    assert!(pmf.update(|_| -1.0).is_err() && pmf.update_ln(|_| f64::NAN).is_err());
    assert_eq!(pmf, prior);
}

#[test]
fn hdi_has_equal_densities_at_its_ends() {
    let gamma = parse_law("gamma(3,1)");
    let (low, high) = Pmf::from_law(&gamma, linspace(0.0, 40.0, 40_001)).unwrap().hdi(Level::default());
    assert_close(gamma.cdf(high) - gamma.cdf(low), 0.9, 1e-3);
    assert_close(gamma.density(low), gamma.density(high), 5e-3);
    let peaked = Pmf::from_weights([1.0, 2.0, 3.0], [0.3, 0.5, 0.2]).unwrap();
    assert_eq!(
        [0.2, 0.6, 0.9].map(|p| peaked.hdi(Level::new(p).unwrap())),
        [(2.0, 2.0), (1.0, 2.0), (1.0, 3.0)]
    );
}

#[test]
fn joints_give_marginals_conditionals_and_mixtures() {
    let (die, coin) =
        (Pmf::uniform([1, 2, 3, 4]).unwrap(), Pmf::from_weights([false, true], [3.0, 1.0]).unwrap());
    let joint = die.joint(&coin).unwrap();
    assert_eq!(joint.map(|pair| pair.1), Ok(coin));
    assert_eq!(joint.condition_on(|&(roll, heads)| heads || roll == 4).unwrap().mass(&(4, false)), 3.0 / 7.0);
    assert_close(die.entropy(), 4.0_f64.ln(), 1e-15);
    let mixed = Pmf::mixture([(&die, 1.0), (&Pmf::point(4).unwrap(), 3.0)]).unwrap();
    assert_eq!(mixed.masses(), [0.0625, 0.0625, 0.0625, 0.8125]);
    assert_eq!(mixed.prob(|&roll| roll < 3), 0.125);
    assert_matches!(die.map(|&roll| f64::from(roll - 1).ln()), Err(Error::NotFinite { .. }));
}

/// Checks every fast path against a comparison sort.
fn check_counts(samples: &[f64]) {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (values, counts): (Vec<f64>, Vec<u64>) =
        sorted.chunk_by(f64::eq).map(|run| (run[0], run.len() as u64)).unzip();
    let table = FreqTab::from_samples(samples).unwrap();
    assert!(table.values() == values && table.counts() == counts);
    assert!(Pmf::from_samples(samples).unwrap() == table.to_pmf());
    assert_all_near(
        Cdf::from_samples(samples).unwrap().probabilities(),
        table.to_cdf().probabilities(),
        1e-15,
    );
}

#[test]
fn long_sample_counts_match_sort() {
    for name in ["normal(80,8)", "student-t(0.3,0,1)", "poisson(4)", "negative-binomial(1e6,0.01)", "0.5"] {
        check_counts(&draw_sample(name, 5000, 1));
        check_counts(&draw_sample(name, 140_000, 2));
    }
    for outlier in [0.5, 32_768.0, -32_768.0, 1e300] {
        check_counts(&[draw_sample("poisson(4)", 140_000, 3), vec![outlier]].concat());
    }
}

proptest! {
    #![proptest_config(seeded_config(300))]

    #[test]
    fn arbitrary_float_counts_match_sort(
        pool in prop::collection::vec(prop_oneof![any::<f64>(), -3.0..3.0, Just(-0.0), Just(f64::MAX), Just(f64::MIN)], 1..90),
        indices in prop::collection::vec(any::<usize>(), 1..200),
    ) {
        check_counts(&indices.iter().map(|index| pool[index % pool.len()]).collect::<Vec<_>>());
    }

    #[test]
    fn integer_counts_match_float_counts(samples in prop::collection::vec(any::<i8>(), 1..400)) {
        let floats: Vec<f64> = samples.iter().copied().map(f64::from).collect();
        let (integer, float) = (FreqTab::from_samples(&samples).unwrap(), FreqTab::from_samples(&floats).unwrap());
        prop_assert!(integer.iter().map(|(&x, count)| (f64::from(x), count)).eq(float.iter().map(|(&x, count)| (x, count))));
    }
}

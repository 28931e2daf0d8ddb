//! Arithmetic, extremes and comparisons of independent variables.

use std::assert_matches;
use std::collections::BTreeMap;

use proptest::prelude::*;
use windrow_dist::{Error, Law, Pmf, linspace};

use crate::{
    REFERENCES, assert_all_near, assert_close, assert_points, draw_sample, parse_law, parse_numbers,
    seeded_config,
};

#[test]
fn results_match_empiricaldist() {
    let [a, b] = ["sample", "other"].map(|key| Pmf::from_samples(&parse_numbers(&REFERENCES[key])).unwrap());
    let results =
        [a.add_dist(&b), a.sub_dist(&b), a.mul_dist(&b), a.div_dist(&b), a.max_dist(3), a.min_dist(3)];
    for (name, result) in
        ["add", "sub", "mul", "div", "max", "min"].into_iter().zip(results.map(Result::unwrap))
    {
        assert_points(name, result.values(), result.masses());
    }
    let probabilities =
        [a.prob_gt(&b), a.prob_lt(&b), a.prob_ge(&b), a.prob_le(&b), a.prob_eq(&b), a.prob_ne(&b)];
    assert_all_near(&probabilities, &parse_numbers(&REFERENCES["comparisons"]), 1e-15);
}

fn binomial(trials: usize) -> Pmf {
    Pmf::from_law(&Law::binomial(trials as f64, 0.3).unwrap(), linspace(0.0, trials as f64, trials + 1))
        .unwrap()
}

#[test]
fn fft_sums_match_binomial() {
    for (sum, trials) in
        [(binomial(1000).add_dist(&binomial(500)), 1500), (binomial(1).sum_dist(70_001), 70_001)]
    {
        let (sum, expected) = (sum.unwrap(), binomial(trials));
        assert_eq!(sum.values(), expected.values());
        assert_all_near(sum.masses(), expected.masses(), 1e-14);
        assert!(
            sum.iter().zip(expected.masses()).all(|((_, mass), &expected)| mass == 0.0 || expected > 1e-20)
        );
    }
}

#[test]
fn fft_sum_omits_unreachable_values() {
    let bimodal = Pmf::uniform([linspace(0.0, 299.0, 300), linspace(1000.0, 1299.0, 300)].concat()).unwrap();
    let sum = bimodal.add_dist(&bimodal).unwrap();
    assert_eq!(sum.values().len(), 3 * 599);
    assert_close(sum.variance(), 2.0 * bimodal.variance(), 1e-12);
}

#[test]
fn rounding_error_neither_splits_nor_merges_values() {
    let uniform = |values: &[f64]| Pmf::uniform(values).unwrap();
    assert_eq!(uniform(&[0.1, 0.3]).add_dist(&uniform(&[0.0, 0.2])).unwrap().values(), [0.1, 0.3, 0.5]);
    assert_eq!(uniform(&[1000.1]).sub_dist(&uniform(&[1000.0])).unwrap().values(), [0.1]);
    assert_eq!(uniform(&[0.1, 0.3]).mul_dist(&uniform(&[1.0, 3.0])).unwrap().values(), [0.1, 0.3, 0.9]);
    assert_eq!(uniform(&[0.1 + 0.2]).prob_eq(&uniform(&[0.3])), 1.0);
    assert_eq!(uniform(&[1.0 / 7.0, 2.0 / 7.0, 3.0 / 7.0]).sum_dist(50).unwrap().values().len(), 101);
    assert_eq!(uniform(&[4e15, 4e15 + 1.0]).sum_dist(2).unwrap().values(), [8e15, 8e15 + 1.0, 8e15 + 2.0]);
    let scales = uniform(&[1e-20, 2e-20, 1.0]);
    assert_eq!(scales.add_dist(&scales).unwrap().values().len(), 5);
    let close = uniform(&[0.0, 1e-20, 1.0, 2.0, 3.0, 4.0]);
    assert_close(close.add_dist(&close).unwrap().mass(&0.0), 1.0 / 36.0, 1e-15);
}

#[test]
fn rejects_non_finite_and_oversized_arithmetic() {
    let (bit, huge) = (binomial(1), Pmf::uniform([1e308, 1.5e308]).unwrap());
    assert_eq!(huge.div_dist(&bit), Err(Error::Arithmetic { left: 1e308, operator: '/', right: 0.0 }));
    assert_matches!(huge.add_dist(&huge), Err(Error::Arithmetic { .. }));
    assert!(bit.sum_dist(0).is_err() && bit.max_dist(0).is_err());
    assert_eq!(bit.sum_dist(1 << 30), Err(Error::TooLarge(1 << 30)));
    let scattered = Pmf::from_samples(&draw_sample("normal(0,1)", 5000, 1)).unwrap();
    assert_eq!(scattered.add_dist(&scattered), Err(Error::TooLarge(25_000_000)));
}

#[test]
fn extremes_are_accurate_for_large_draw_counts() {
    let rare = Pmf::from_weights([0.0, 1.0, 2.0], [1e-18, 1.0, 1e-18]).unwrap();
    let expected = parse_law("exponential(1)").cdf(1e-3);
    assert_close(rare.max_dist(10_u64.pow(15)).unwrap().mass(&2.0), expected, 1e-12);
    assert_close(rare.min_dist(10_u64.pow(15)).unwrap().mass(&0.0), expected, 1e-12);
}

proptest! {
    #![proptest_config(seeded_config(200))]

    #[test]
    fn decimal_sums_match_integer_arithmetic(
        a in prop::collection::vec(-60..60, 1..80),
        b in prop::collection::vec(-60..60, 1..80),
        (step_a, step_b, offset) in (1..8, 1..8, -100_000..100_000),
    ) {
        let (a, b): (Vec<i32>, Vec<i32>) = (a.iter().map(|k| k * step_a + offset).collect(), b.iter().map(|k| k * step_b).collect());
        let mut exact = BTreeMap::new();
        a.iter().for_each(|x| b.iter().for_each(|y| *exact.entry(x + y).or_insert(0.0) += 1.0 / (a.len() * b.len()) as f64));
        let decimals = |hundredths: Vec<i32>| hundredths.into_iter().map(|k| f64::from(k) / 100.0).collect::<Vec<_>>();
        let sum = Pmf::uniform(decimals(a)).unwrap().add_dist(&Pmf::uniform(decimals(b)).unwrap()).unwrap();
        prop_assert_eq!(sum.values(), decimals(exact.keys().copied().collect()));
        assert_all_near(sum.masses(), &exact.into_values().collect::<Vec<_>>(), 1e-14);
    }
}

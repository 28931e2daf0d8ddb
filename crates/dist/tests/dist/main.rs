//! The crate through its public interface.

mod arithmetic;
mod draws;
mod forms;
mod kde;
mod laws;
mod notation;
mod pmf;
mod special;
mod statrs_limits;
mod summary;

use std::sync::LazyLock;

use proptest::test_runner::{Config, RngSeed};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;
use windrow_dist::Law;

/// Values from SciPy 1.18 and empiricaldist 0.10, written by `references.py`.
static REFERENCES: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../references.json")).unwrap());

fn parse_numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

fn create_rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

fn seeded_config(cases: u32) -> Config {
    Config {
        cases,
        max_shrink_iters: 50,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn parse_law(text: &str) -> Law {
    text.parse().unwrap()
}

fn draw_sample(text: &str, count: usize, seed: u64) -> Vec<f64> {
    let (law, mut rng) = (parse_law(text), create_rng(seed));
    (0..count).map(|_| law.sample(&mut rng)).collect()
}

fn is_close(actual: f64, expected: f64, relative: f64) -> bool {
    actual == expected || (actual - expected).abs() <= relative * expected.abs()
}

#[track_caller]
fn assert_close(actual: f64, expected: f64, relative: f64) {
    assert!(is_close(actual, expected, relative), "{actual:e}, not {expected:e}");
}

#[track_caller]
fn assert_all_near(actual: &[f64], expected: &[f64], absolute: f64) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= absolute, "at {index}: {actual:e}, not {expected:e}");
    }
}

#[track_caller]
fn assert_points(name: &str, values: &[f64], probabilities: &[f64]) {
    assert_all_near(values, &parse_numbers(&REFERENCES[name]["values"]), 0.0);
    assert_all_near(probabilities, &parse_numbers(&REFERENCES[name]["probabilities"]), 1e-14);
}

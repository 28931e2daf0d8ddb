//! Grid posteriors against published figures, closed forms and quadrature.

mod fitted;
mod fixed;
mod mango;

use windrow_dist::Law;
use windrow_grid::{Axis, Joint};

const COUNTS: [f64; 10] = [74., 72., 65., 73., 67., 89., 85., 70., 75., 80.];

fn parse_law(text: &str) -> Law {
    text.parse().unwrap()
}

fn build_axis(name: &str, low: f64, high: f64, prior: &str) -> Axis {
    Axis::linear(name, low..=high, 101).unwrap().with_prior(&parse_law(prior)).unwrap()
}

fn build_count_axes() -> [Axis; 2] {
    [build_axis("mean", 20.0, 120.0, "normal(70,15)"), build_axis("sd", 1.0, 21.0, "normal(10,3)")]
}

fn get_mean(joint: &Joint, name: &str) -> f64 {
    joint.marginal(name).unwrap().mean()
}

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual}, not {expected} ± {tolerance}");
}

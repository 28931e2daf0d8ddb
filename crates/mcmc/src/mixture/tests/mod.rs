//! Tests of whole fits, on simulated data unless a source is named.

mod bins;
mod choosing;
mod exact;
mod geweke;
mod groups;
mod inputs;
mod priors;
mod recording;
mod warnings;

use windrow_dist::Law;
use windrow_sim::Streams;

use super::data::observations::Observations;
use super::family::Family;
use super::fit::fit;
use super::result::Fit;
use super::settings::Settings;

/// Days with 0 to 9 death notices (Hasselblad 1969).
const DEATH_NOTICES: [u64; 10] = [162, 267, 271, 185, 111, 61, 27, 8, 3, 1];

fn death_notices() -> Observations {
    Observations::from_table((0..10).map(f64::from).zip(DEATH_NOTICES)).unwrap()
}

pub fn law(notation: &str) -> Law {
    notation.parse().unwrap()
}

/// So many draws from each law, pooled.
pub fn sample_pooled(seed: u64, groups: &[(&str, usize)]) -> Vec<f64> {
    let mut stream = Streams::new(seed).stream(0);
    let laws = groups.iter().flat_map(|&(notation, rows)| std::iter::repeat_n(law(notation), rows));
    laws.map(|law| law.sample(&mut stream)).collect()
}

fn create_settings(family: Family, components: usize) -> Settings {
    Settings { family: Some(family), components: Some(components), ..Settings::default() }
}

fn with_priors(mut settings: Settings, priors: &[(&str, &str)]) -> Settings {
    priors.iter().for_each(|(name, notation)| settings.priors.set(name, law(notation)).unwrap());
    settings
}

fn fit_values(values: &[f64], settings: &Settings) -> Fit {
    fit(&Observations::from_values(values).unwrap(), settings).unwrap()
}

fn list_codes(fit: &Fit) -> Vec<&'static str> {
    fit.warnings.iter().map(|warning| warning.code()).collect()
}

#[track_caller]
fn assert_median(fit: &Fit, name: &str, expected: f64, tolerance: f64) {
    let actual = fit.parameter(name).unwrap().summary.median;
    assert!((actual - expected).abs() < tolerance, "{name} is {actual}, not {expected}");
}

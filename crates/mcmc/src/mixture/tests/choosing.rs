//! The choice of family and number of groups, and the search for modes.

use super::*;
use crate::mixture::{Observation, Size};

#[track_caller]
fn assert_chosen(values: &[f64], family: Family, components: usize) -> Fit {
    let actual = fit_values(values, &Settings::default());
    assert_eq!(
        (actual.model.family, actual.model.components),
        (family, components),
        "{:#?}",
        actual.candidates
    );
    assert!(actual.converged && actual.check.fits, "{:?}", actual.warnings);
    actual
}

#[test]
fn default_settings_select_two_poissons() {
    let actual =
        assert_chosen(&sample_pooled(1, &[("poisson(3)", 900), ("poisson(10)", 1000)]), Family::Poisson, 2);
    assert_median(&actual, "rate[1]", 3.0, 0.3);
    assert_median(&actual, "rate[2]", 10.0, 0.4);
    assert!(
        (actual.candidates.iter().map(|candidate| candidate.probability).sum::<f64>() - 1.0).abs() < 1e-9
    );
    assert_eq!(actual.candidates.iter().filter(|candidate| candidate.chosen).count(), 1);
}

#[test]
fn overdispersed_counts_are_one_group() {
    let values = sample_pooled(2, &[("negative-binomial(8,2)", 3000)]);
    assert_median(&assert_chosen(&values, Family::NegativeBinomial, 1), "shape[1]", 2.0, 0.25);
    let poissons =
        fit_values(&values[..150], &Settings { family: Some(Family::Poisson), ..Settings::default() });
    assert!(poissons.model.components > 1 && list_codes(&poissons).contains(&"one-wider-group"));
}

#[test]
fn whole_numbers_can_be_rounded_measurements() {
    let values = sample_pooled(3, &[("normal(55,4)", 150), ("normal(80,5)", 250)]);
    let actual =
        assert_chosen(&values.iter().map(|value| value.round()).collect::<Vec<_>>(), Family::Normal, 2);
    assert_median(&actual, "sd[2]", 5.0, 0.7);
}

#[test]
fn skewed_measurements_are_lognormal() {
    let actual = assert_chosen(
        &sample_pooled(4, &[("lognormal(0,0.5)", 1500), ("lognormal(3,0.7)", 1000)]),
        Family::Lognormal,
        2,
    );
    assert_median(&actual, "log_mean[2]", 3.0, 0.08);
    assert_median(&actual, "mean[2]", 3.245f64.exp(), 2.0);
}

#[test]
fn condensed_rows_are_not_mistaken_for_narrow_groups() {
    assert_chosen(&sample_pooled(5, &[("normal(-3,1)", 12_000), ("normal(3,1)", 8000)]), Family::Normal, 2);
}

#[test]
fn evenly_spaced_groups_are_not_merged() {
    let laws: Vec<String> = (0..7).map(|group| format!("normal({},1)", 6 * group - 20)).collect();
    assert_chosen(
        &sample_pooled(6, &laws.iter().map(|law| (law.as_str(), 150)).collect::<Vec<_>>()),
        Family::Normal,
        7,
    );
}

#[test]
fn small_distant_group_is_not_shrunk() {
    let values = sample_pooled(7, &[("normal(0,1)", 300), ("normal(5,1)", 700), ("normal(30,2)", 10)]);
    let far = values[1000..].iter().sum::<f64>() / 10.0;
    assert_median(&fit_values(&values, &create_settings(Family::Normal, 3)), "mean[3]", far, 0.15);

    let lone = fit_values(
        &sample_pooled(8, &[("poisson(3)", 200), ("5000", 1)]),
        &create_settings(Family::Poisson, 2),
    );
    assert_median(&lone, "rate[2]", 5000.0, 8.0);
    assert_eq!(list_codes(&lone), ["tiny-group"]);
}

#[test]
fn zero_inflation_is_preferred_to_a_second_poisson() {
    let inflated = fit_values(&sample_pooled(9, &[("0", 400), ("poisson(4)", 600)]), &Settings::default());
    assert!(inflated.model.zero_inflated && inflated.warnings.is_empty(), "{:?}", inflated.warnings);
    assert_eq!((inflated.model.family, inflated.model.components), (Family::Poisson, 1));
    assert_median(&inflated, "zero_share", 0.4, 0.015);
}

#[test]
fn overdispersion_is_not_zero_inflation() {
    let actual = fit_values(
        &sample_pooled(12, &[("0", 950), ("negative-binomial(1000,40)", 50)]),
        &Settings::default(),
    );
    assert!(actual.model.zero_inflated && actual.model.components == 1, "{}", actual.model);
    assert_median(&actual, "rate[1]", 1000.0, 80.0);
}

#[test]
fn few_possible_values_cannot_show_many_groups() {
    let scores =
        Observations::from_table([(1.0, 50), (2.0, 100), (3.0, 200), (4.0, 100), (5.0, 50)]).unwrap();
    assert_eq!(fit(&scores, &Settings::default()).unwrap().model.components, 1);
}

#[test]
fn trials_make_the_family_binomial() {
    let mut stream = Streams::new(10).stream(0);
    let row = |index: u32| {
        let (trials, probability) =
            (f64::from(10 + index % 30), if index.is_multiple_of(4) { 0.7 } else { 0.2 });
        Observation::new(Law::binomial(trials, probability).unwrap().sample(&mut stream)).out_of(trials)
    };
    let data = Observations::new((0..400).map(row), Size::Trials).unwrap();
    let actual = fit(&data, &Settings::default()).unwrap();
    assert_eq!((actual.model.family, actual.model.components), (Family::Binomial, 2));
    assert_median(&actual, "rate[2]", 0.7, 0.03);
    let expected: f64 = actual.frequencies().bins.iter().map(|bin| bin.expected).sum();
    assert!((395.0..=400.0).contains(&expected), "{expected}");
}

#[test]
fn equal_spreads_are_one_parameter() {
    let values = sample_pooled(11, &[("normal(0,2)", 200), ("normal(9,2)", 150)]);
    let actual = fit_values(&values, &Settings { equal_spreads: true, ..Settings::default() });
    assert_eq!(actual.model.components, 2);
    assert_eq!(actual.draws.column("sd[1]"), actual.draws.column("sd[2]"));
    assert_median(&actual, "sd[1]", 2.0, 0.25);
}

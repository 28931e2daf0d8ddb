//! The bins show the groups, however the values are spread.

use super::*;
use crate::mixture::Frequencies;

fn binned(values: &[f64], family: Family, components: usize) -> Frequencies {
    let actual = fit_values(values, &create_settings(family, components));
    let frequencies = actual.frequencies();
    let observed = || frequencies.bins.iter().map(|bin| bin.observed);
    assert!((observed().sum::<f64>() + frequencies.beyond - values.len() as f64).abs() < 1e-6);
    assert!(5.0 * observed().fold(0.0, f64::max) < values.len() as f64, "{frequencies:?}");
    frequencies
}

#[test]
fn single_outlier_does_not_collapse_the_bins() {
    let values = sample_pooled(1, &[("normal(50,4)", 150), ("normal(70,4)", 150), ("9999", 1)]);
    for family in [Family::Normal, Family::Lognormal] {
        assert_eq!(binned(&values, family, 3).beyond, 1.0);
    }
    assert_eq!(binned(&values[..300], Family::Normal, 2).beyond, 0.0);
}

#[test]
fn wide_lognormal_groups_get_growing_bins_that_the_fit_fills() {
    let values = sample_pooled(2, &[("lognormal(2,0.5)", 2000), ("lognormal(7,0.5)", 2000)]);
    for values in [values.iter().map(|value| value.round()).collect(), values] {
        let frequencies = binned(&values, Family::Lognormal, 2);
        assert!(frequencies.is_logarithmic);
        for bin in &frequencies.bins {
            assert!((bin.observed - bin.expected).abs() < 3.0 + 4.0 * bin.expected.sqrt(), "{bin:?}");
        }
    }
}

#[test]
fn small_far_group_stays_in_the_bins() {
    let values = sample_pooled(3, &[("normal(10,1)", 3000), ("normal(100,1)", 40)]);
    let actual = fit_values(&values, &create_settings(Family::Normal, 2));
    assert_eq!(actual.frequencies().beyond, 0.0);
}

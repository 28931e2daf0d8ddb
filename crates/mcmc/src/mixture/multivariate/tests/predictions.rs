//! Scores of new rows, for models of one column and of several.

use windrow_dist::linspace;

use super::support::*;
use crate::mixture::data::observations::{Observation, Observations};
use crate::mixture::family::Family;
use crate::mixture::fit::fit;
use crate::mixture::fitted_model::FittedModel;
use crate::mixture::settings::Settings;

#[test]
fn density_integrates_to_its_marginal_and_to_one() {
    let rows: Vec<Vec<f64>> =
        sample_three_groups(1, 300).iter().map(|row| vec![(0.3 * row[0]).exp(), row[1]]).collect();
    let fit = fit_rows(&rows);
    assert_eq!(fit.model.skewed_columns, ["x1"]);
    let model = FittedModel::from_multivariate(&fit);
    let integrate = |grid: Vec<f64>, create_row: &dyn Fn(f64) -> [f64; 2]| {
        let ln_densities = model
            .predict(&grid.iter().flat_map(|&value| create_row(value)).collect::<Vec<_>>())
            .unwrap()
            .ln_densities;
        (grid[1] - grid[0]) * ln_densities.into_iter().map(f64::exp).sum::<f64>()
    };
    let marginal = model.predict(&[2.0, f64::NAN]).unwrap().ln_densities[0].exp();
    assert!((integrate(linspace(-30.0, 30.0, 3001), &|value| [2.0, value]) / marginal - 1.0).abs() < 1e-4);
    assert!((integrate(linspace(-10.0, 100.0, 44_001), &|value| [value, f64::NAN]) - 1.0).abs() < 1e-3);
}

#[test]
fn probabilities_and_outlier_flags_are_calibrated_on_new_rows() {
    let overlapping = |seed, count| {
        sample_rows(seed, count, |index, stream| {
            sample_correlated(&[3.2 * (index % 2) as f64, 0.0, 0.0], stream)
        })
    };
    let model = FittedModel::from_multivariate(&fit_rows(&overlapping(2, 1000)));
    let predictions = model.predict(&overlapping(3, 40_000).concat()).unwrap();
    let groups = || predictions.groups.iter().flatten().enumerate();
    let error_count = groups().filter(|&(row, &group)| group != row % 2).count() as f64;
    let expected_count: f64 =
        groups().map(|(row, &group)| 1.0 - predictions.get_probabilities(row)[group]).sum();
    assert!((error_count / expected_count - 1.0).abs() < 0.3, "{error_count} {expected_count}");
    assert!((10..80).contains(&predictions.outliers.iter().filter(|&&is_outlier| is_outlier).count()));

    let extremes = model.predict(&[[0.0, 3.5, -3.5], [1e100, 0.0, -1e100], [f64::NAN; 3]].concat()).unwrap();
    assert_eq!((extremes.outliers, extremes.groups[2]), (vec![true, true, false], None));
    assert!(extremes.ln_densities[1].is_finite());
}

#[test]
fn univariate_predictions_match_the_fit_and_flag_impossible_values() {
    let counts =
        Observations::from_table((0..10).map(f64::from).zip([162, 267, 271, 185, 111, 61, 27, 8, 3, 1]))
            .unwrap();
    let fit =
        fit(&counts, &Settings { family: Some(Family::Poisson), components: Some(2), ..Settings::default() })
            .unwrap();
    let predictions =
        FittedModel::from_univariate(&fit, "deaths").predict(&[4.0, 40.0, -1.0, f64::NAN]).unwrap();
    let row = [Observation::new(4.0)];
    assert_eq!(predictions.get_probabilities(0), fit.memberships(&row).unwrap().concat());
    assert!(
        (predictions.ln_densities[0] - fit.densities(&row).unwrap().concat().iter().sum::<f64>().ln()).abs()
            < 1e-9
    );
    assert_eq!(predictions.groups, [Some(1), Some(1), None, None]);
    assert_eq!(predictions.outliers, [false, true, true, false]);
}

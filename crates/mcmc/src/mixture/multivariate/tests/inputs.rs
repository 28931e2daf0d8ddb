//! Invariances, degenerate columns and limits.

use std::assert_matches;
use std::ops::ControlFlow;

use super::support::*;
use crate::mixture::error::MixtureError;
use crate::mixture::multivariate::data::table::Table;
use crate::mixture::multivariate::fit::{fit, fit_with_progress};
use crate::mixture::multivariate::settings::Settings;
use crate::mixture::multivariate::warning::Warning;
use crate::mixture::progress::Progress;

#[test]
fn units_and_the_order_of_rows_and_columns_do_not_matter() {
    let mut rows = sample_three_groups(1, 210);
    rows.iter_mut().for_each(|row| (row[0], row[2]) = ((4.0 * row[0]).round(), (0.5 * row[2]).exp()));
    rows[7][1] = f64::NAN;
    let converted: Vec<Vec<f64>> =
        rows.iter().rev().map(|row| vec![1.8 * row[0] + 32.0, 1e-30 * row[2], 1e40 * row[1]]).collect();
    let [original, converted] = [&rows, &converted].map(|rows| fit_briefly(&create_table(rows)));
    assert_eq!((original.groups.len(), original.model.components), (3, converted.model.components));
    for (original, converted) in original.groups.iter().zip(&converted.groups) {
        assert!((1e40 * original.means[1].median / converted.means[2].median - 1.0).abs() < 1e-6);
        assert!((1.8 * original.sds[0].median / converted.sds[0].median - 1.0).abs() < 1e-6);
    }
}

#[test]
fn threads_do_not_change_the_draws_and_seeds_do_not_change_the_model() {
    let table = create_table(&sample_three_groups(2, 6000));
    let fit_on = |thread_count, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| {
            fit(&table, &Settings { seed, draws: Some(10), max_components: 4, ..Settings::default() })
                .unwrap()
        })
    };
    let (serial, parallel, reseeded) = (fit_on(1, 1), fit_on(3, 1), fit_on(2, 2));
    assert_eq!(serial.draws, parallel.draws);
    assert_ne!(serial.draws, reseeded.draws);
    assert_eq!(serial.candidates, reseeded.candidates);
}

#[test]
fn constant_and_dependent_columns_are_left_out_with_a_warning() {
    let rows: Vec<Vec<f64>> = sample_three_groups(3, 210)
        .into_iter()
        .map(|row| [&row[..], &[7.0, f64::NAN, 2.54 * row[0], row[1] + row[2]]].concat())
        .collect();
    let fit = fit_rows(&rows);
    assert_eq!((fit.groups.len(), fit.column_names.len()), (3, 3));
    assert_eq!(
        list_codes(&fit),
        ["constant-column", "constant-column", "dependent-column", "dependent-column"]
    );
    assert_eq!(fit.warnings[0], Warning::ConstantColumn { name: "x4".into() });
}

#[test]
fn rounded_copy_of_a_column_adds_no_groups() {
    let rows: Vec<Vec<f64>> = (sample_three_groups(4, 900).into_iter())
        .map(|row| vec![(10.0 * row[0]).round() / 10.0, row[1], row[2], (25.4 * row[0]).round()])
        .collect();
    let fit = fit_briefly(&create_table(&rows));
    assert_eq!((fit.groups.len(), fit.column_names.len()), (3, 4));
}

#[test]
fn unusable_tables_are_rejected() {
    let fit_table = |rows: &[Vec<f64>]| fit(&create_table(rows), &Settings::default());
    let wide = sample_rows(5, 10, |_, stream| sample_correlated(&[0.0; 30], stream));
    assert_matches!(fit_table(&wide), Err(MixtureError::TooFewRows { row_count: 10, column_count: 30 }));
    assert_matches!(fit_table(&vec![vec![1.0, f64::NAN]; 20]), Err(MixtureError::NoVaryingColumn));
    let create = |columns: &[(&str, &[f64])]| Table::from_columns(columns);
    assert_matches!(create(&[("a", &[1.0]), ("a", &[2.0])]), Err(MixtureError::RepeatedColumn { .. }));
    assert_matches!(
        create(&[("a", &[1.0]), ("b", &[])]),
        Err(MixtureError::LengthMismatch { expected: 1, actual: 0 })
    );
    assert_matches!(create(&[("a", &[1.0, f64::INFINITY])]), Err(MixtureError::Entry { index: 1, .. }));
    assert_matches!(create(&[]), Err(MixtureError::Limit { value: 0, .. }));
    let labelled = create_table(&sample_three_groups(6, 30))
        .with_labels((0..30).map(|index| Some(["a", "b", "c"][index % 3])))
        .unwrap();
    let two_components = Settings { components: Some(2), ..Settings::default() };
    assert_matches!(
        fit(&labelled, &two_components),
        Err(MixtureError::MoreLabelsThanComponents { label_count: 3, .. })
    );
}

#[test]
fn tiny_and_discrete_tables_give_finite_figures() {
    for (seed, row_count) in (0..24).zip([6, 8, 15, 40].into_iter().cycle()) {
        let step = [0.01, 1.0, 3.0][seed as usize % 3];
        let mut rows = sample_rows(seed, row_count, |_, stream| {
            sample_correlated(&[0.0; 2], stream).iter().map(|value| (value / step).round()).collect()
        });
        (rows[0], rows[1][1]) = (vec![1.0, -1.0], f64::NAN);
        for components in [None, Some(3)] {
            let fit =
                fit(&create_table(&rows), &Settings { components, draws: Some(20), ..Settings::default() })
                    .unwrap();
            assert!(
                fit.log_likelihood.is_finite()
                    && fit.density.find_invalid_field(2, fit.groups.len()).is_none(),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn callback_cancels_the_search_and_the_chains() {
    let table = create_table(&sample_three_groups(7, 90));
    for is_sampling in [false, true] {
        let progress = |progress| match matches!(progress, Progress::Sampling { .. }) == is_sampling {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        assert_matches!(
            fit_with_progress(&table, &Settings::default(), &progress),
            Err(MixtureError::Cancelled)
        );
    }
}

//! The groups that a fit reports, and their figures.

use rand::RngExt;
use windrow_dist::variate::{sample_gamma, sample_normal};
use windrow_sim::Stream;

use super::support::*;
use crate::mixture::multivariate::fit::fit;
use crate::mixture::multivariate::fitted::run::relabel_components;
use crate::mixture::multivariate::settings::Settings;

#[test]
fn three_groups_are_recovered_with_calibrated_intervals() {
    let (mut covered_count, mut interval_count) = (0, 0);
    for seed in 0..12 {
        let fit = fit_rows(&sample_three_groups(seed, 240));
        assert_eq!((fit.groups.len(), fit.converged), (3, true), "seed {seed}");
        for (group, means) in fit.groups.iter().zip(THREE_MEANS) {
            for (summary, expected) in group.means.iter().zip(means).chain(group.sds.iter().zip([1.0; 3])) {
                covered_count += usize::from((summary.lower..summary.upper).contains(&expected));
                interval_count += 1;
            }
        }
    }
    let coverage = covered_count as f64 / f64::from(interval_count);
    assert!((0.8..0.97).contains(&coverage), "{coverage}");
}

#[test]
fn one_population_of_any_shape_is_one_group() {
    type SampleRow = fn(&mut Stream) -> Vec<f64>;
    let populations: [(&str, SampleRow); 7] = [
        ("lognormal", |stream| sample_correlated(&[0.0; 4], stream).into_iter().map(f64::exp).collect()),
        ("uniform", |stream| vec![stream.random(), stream.random(), stream.random()]),
        ("correlated", |stream| sample_correlated(&[0.0; 20], stream)),
        ("scores", |stream| {
            sample_correlated(&[3.0; 5], stream)
                .into_iter()
                .map(|value| value.round().clamp(1.0, 5.0))
                .collect()
        }),
        ("extra zeros", |stream| {
            sample_correlated(&[0.5; 3], stream).into_iter().map(|value| value.max(0.0)).collect()
        }),
        ("heavy tails", |stream| {
            let factor = (sample_gamma(1.5, stream) / 1.5).sqrt();
            sample_correlated(&[0.0; 4], stream).into_iter().map(|value| value / factor).collect()
        }),
        ("curved", |stream| {
            let position = sample_normal(stream);
            vec![position, position * position + sample_normal(stream)]
        }),
    ];
    for (name, sample_row) in populations {
        let fit = fit_briefly(&create_table(&sample_rows(1, 600, |_, stream| sample_row(stream))));
        assert_eq!(fit.groups.len(), 1, "{name}");
    }
}

#[test]
fn skewed_groups_are_found_on_a_transformed_scale() {
    let rows: Vec<Vec<f64>> = sample_three_groups(2, 450)
        .iter()
        .map(|row| row.iter().map(|value| (0.4 * value).exp()).collect())
        .collect();
    let fit = fit_briefly(&create_table(&rows));
    assert_eq!((fit.groups.len(), fit.model.skewed_columns.len()), (3, 3));
    assert!(score_groups(&fit, &rows, 3) > 0.95);
}

#[test]
fn lattice_of_groups_is_not_taken_for_its_rows() {
    let rows = sample_rows(3, 480, |index, stream| {
        [index % 4, index / 4 % 4].map(|step| 8.0 * step as f64 + sample_normal(stream)).to_vec()
    });
    assert_eq!(fit_briefly(&create_table(&rows)).groups.len(), 16);
}

#[test]
fn small_distant_group_is_found_and_single_outlier_is_no_group() {
    let mut rows = sample_rows(4, 1000, |index, stream| {
        sample_correlated(&[if index < 15 { 20.0 } else { 0.0 }, 0.0, 0.0], stream)
    });
    rows[500] = vec![-999_999.0; 3];
    let fit = fit_briefly(&create_table(&rows));
    assert_eq!((fit.groups.len(), fit.column_names.len()), (2, 3));
    assert!(fit.groups.iter().any(|group| (group.share.median - 0.015).abs() < 0.006));
}

#[test]
fn cells_missing_at_random_do_not_bias_the_means() {
    // The second column is missing wherever the first is high, which lowers its observed mean by 0.4.
    let rows = sample_rows(5, 2000, |_, stream| match sample_correlated(&[0.0; 2], stream)[..] {
        [first, _] if first > 0.0 => vec![first, f64::NAN],
        ref row => row.to_vec(),
    });
    let fit = fit_rows(&rows);
    assert_eq!((fit.groups.len(), fit.row_count), (1, 2000));
    assert!(fit.groups[0].means[1].median.abs() < 0.15, "{:?}", fit.groups[0].means);
}

#[test]
fn table_beyond_the_subsample_gets_the_figures_of_all_rows() {
    let rows = sample_three_groups(6, 60_000);
    let fit = fit_rows(&rows);
    assert_eq!((fit.groups.len(), fit.sampled_row_count, fit.converged), (3, 5000, true));
    let (mean, standard_error) = (fit.groups[0].means[1], 20_000f64.sqrt().recip());
    let sample_mean = rows.iter().step_by(3).map(|row| row[1]).sum::<f64>() / 20_000.0;
    assert!((mean.median - sample_mean).abs() < standard_error, "{mean:?} {sample_mean}");
    assert!((mean.sd.unwrap() / standard_error - 1.0).abs() < 0.15, "{mean:?}");
}

#[test]
fn labels_name_groups_and_leave_room_for_an_unlabelled_one() {
    let labels = (0..300).map(|index| [Some("pear"), None, Some("apple")][index % 3].filter(|_| index < 9));
    let fit = fit_briefly(&create_table(&sample_three_groups(7, 300)).with_labels(labels).unwrap());
    assert_eq!(
        fit.groups.iter().map(|group| group.name.as_deref()).collect::<Vec<_>>(),
        [Some("pear"), None, Some("apple")]
    );
}

#[test]
fn labels_separate_overlapping_groups_and_join_separate_ones() {
    let overlapping =
        sample_rows(8, 400, |index, stream| sample_correlated(&[1.5 * (index % 2) as f64, 0.0], stream));
    assert_eq!(fit_briefly(&create_table(&overlapping)).groups.len(), 1);
    let labels = (0..400).map(|index| (index < 100).then_some(["a", "b"][index % 2]));
    let fit = fit_briefly(&create_table(&overlapping).with_labels(labels).unwrap());
    assert!((fit.groups[1].means[0].median - fit.groups[0].means[0].median - 1.5).abs() < 0.4);

    let labels = (0..300).map(|index| (index < 60).then_some(["outer", "inner", "outer"][index % 3]));
    let fit = fit_briefly(&create_table(&sample_three_groups(9, 300)).with_labels(labels).unwrap());
    assert_eq!((fit.groups.len(), fit.model.components), (2, 3));
}

#[test]
fn stated_components_are_groups_and_warn_if_they_overlap() {
    let table = create_table(&sample_rows(10, 200, |_, stream| sample_correlated(&[0.0; 2], stream)));
    let fit = fit(&table, &Settings { components: Some(3), draws: Some(20), ..Settings::default() }).unwrap();
    assert_eq!((fit.groups.len(), fit.group_probabilities.len()), (3, 0));
    assert!(list_codes(&fit).contains(&"indistinct-groups"));
}

#[test]
fn relabelling_is_invariant_to_permutations_of_the_components() {
    let (reference, groups) = ([0, 0, 0, 1, 1, 1, 2, 2, 2, 2], [0, 1, 1]);
    let drawn = [0, 0, 1, 1, 1, 1, 2, 2, 2, 0];
    for permutation in [[0, 1, 2], [2, 0, 1], [1, 0, 2], [2, 1, 0]] {
        let (matches, drawn_groups) =
            relabel_components(&drawn.map(|component| permutation[component]), &reference, &groups);
        assert_eq!(
            permutation.map(|component| (matches[component], drawn_groups[component])),
            [(0, 0), (1, 1), (2, 1)]
        );
    }
}

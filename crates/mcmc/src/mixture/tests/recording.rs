//! The observation model recovers the population from values that were coarsened on the way.

use super::*;
use crate::mixture::{Censoring, EntryErrorKind, MixtureError, Observation, Size};

fn fit_rows(rows: impl IntoIterator<Item = Observation>, settings: &Settings) -> Fit {
    fit(&Observations::new(rows, Size::None).unwrap(), settings).unwrap()
}

/// There is one group, whose mean and sd are within four posterior sds and 0.5% of these.
#[track_caller]
fn assert_one_group(fit: &Fit, mean: f64, sd: f64) {
    let [group] = &fit.groups[..] else { panic!("{}: {:?}", fit.model, fit.groups) };
    for (actual, expected) in [(group.mean, mean), (group.sd, sd)] {
        let posterior_sd = (actual.upper - actual.lower) / 3.29;
        assert!(
            (actual.median - expected).abs() < 4.0 * posterior_sd + 0.005 * expected,
            "{}: {actual:?}, not {expected}",
            fit.model
        );
        assert!(posterior_sd < 0.1 * expected && fit.converged, "{actual:?}");
    }
}

#[test]
fn heaps_on_several_steps_are_found_in_any_unit() {
    let steps = [1.0, 1.0, 5.0, 10.0].into_iter().cycle();
    let heaped: Vec<f64> = sample_pooled(1, &[("normal(75,12)", 20_000)])
        .into_iter()
        .zip(steps)
        .map(|(value, step)| step * (value / step).round())
        .collect();
    for unit in [1.0, 1.0 / 7.0] {
        let fit =
            fit_values(&heaped.iter().map(|value| value * unit).collect::<Vec<_>>(), &Settings::default());
        assert_one_group(&fit, 75.0 * unit, 12.0 * unit);
        assert!(fit.heaping.len() == 2 && fit.warnings.is_empty(), "{:?} {:?}", fit.heaping, fit.warnings);
        for (heaping, step) in fit.heaping.iter().zip([5.0, 10.0]) {
            assert!(
                (heaping.step / unit - step).abs() < 1e-6 && (heaping.fraction - 0.25).abs() < 0.03,
                "{heaping:?}"
            );
        }
    }
}

#[test]
fn heaps_at_zero_are_not_extra_zeros() {
    let steps = [1.0, 10.0, 10.0].into_iter().cycle();
    let heaped: Vec<f64> = sample_pooled(11, &[("gamma(2,0.125)", 20_000)])
        .into_iter()
        .zip(steps)
        .map(|(value, step)| step * (value / step).round())
        .collect();
    assert_one_group(&fit_values(&heaped, &Settings::default()), 16.0, 128f64.sqrt());
}

#[test]
fn narrow_groups_at_round_numbers_are_not_heaps() {
    let values =
        sample_pooled(2, &[("normal(10,0.8)", 9000), ("normal(20,0.7)", 9000), ("normal(30,0.5)", 9000)]);
    let fit = fit_values(&values.iter().map(|value| value.round()).collect::<Vec<_>>(), &Settings::default());
    assert!(fit.groups.len() == 3 && fit.heaping.is_empty(), "{:?}", fit.heaping);
    assert_median(&fit, "sd[2]", 0.7, 0.02);
}

#[test]
fn values_converted_after_rounding_get_their_first_step() {
    let values: Vec<f64> = sample_pooled(3, &[("normal(68,3)", 20_000)])
        .iter()
        .map(|inches| (inches.round() * 2.54).round())
        .collect();
    let fit = fit_values(&values, &Settings::default());
    assert_one_group(&fit, 68.0 * 2.54, 3.0 * 2.54);
    assert!((fit.rounding.unwrap() - 2.54).abs() < 0.02, "{:?}", fit.rounding);
}

#[test]
fn one_repeated_value_within_the_bulk_is_no_group() {
    let values: Vec<f64> = sample_pooled(4, &[("gamma(5,0.5)", 3000), ("7.37", 200)])
        .iter()
        .map(|value| (100.0 * value).round() / 100.0)
        .collect();
    assert_eq!(fit_values(&values, &Settings::default()).groups.len(), 1);
}

#[test]
fn zeros_among_measurements_are_extra() {
    let [stray, many] = [1, 400].map(|zero_count| {
        fit_values(&sample_pooled(5, &[("lognormal(3,0.5)", 600), ("0", zero_count)]), &Settings::default())
    });
    assert_one_group(&stray, 22.76, 12.13);
    assert_one_group(&many, 22.76, 12.13);
    assert_median(&many, "zero_share", 0.4, 0.003);
}

#[test]
fn classes_may_share_edges_or_be_inclusive_or_give_only_midpoints() {
    let (population, edges) = (law("gamma(6,0.15)"), [0.0, 10.0, 20.0, 30.0, 40.0, 55.0, 75.0, 100.0, 140.0]);
    let create_rows = |shift: f64, create: &dyn Fn(f64, f64) -> Observation| {
        let count_rows = |from: f64, to: f64| {
            (5000.0 * (population.cdf(to - shift) - population.cdf(from - shift))).round() as u64
        };
        edges
            .array_windows()
            .map(|&[from, to]| create(from, to).times(count_rows(from, to)))
            .collect::<Vec<_>>()
    };
    let shared = create_rows(0.0, &|from, to| Observation::new(from).censored(Censoring::UpTo(to)));
    let inclusive = create_rows(0.5, &|from, to| Observation::new(from).censored(Censoring::UpTo(to - 1.0)));
    for rows in [shared, inclusive] {
        let fit = fit_rows(rows, &Settings::default());
        assert_one_group(&fit, 40.0, 16.33);
        assert!(
            (fit.groups[0].mean.median - 40.0).abs() < 0.15 && fit.frequencies().bins.len() == 8,
            "{:?}",
            fit.groups
        );
    }
    let midpoints = create_rows(0.0, &|from, to| Observation::new(from.midpoint(to)));
    assert_eq!(fit_rows(midpoints, &Settings::default()).groups.len(), 1);
}

#[test]
fn many_narrow_classes_are_binned_without_bias() {
    let to_class = |value: f64| {
        Observation::new((4.0 * value).floor() / 4.0)
            .censored(Censoring::UpTo((4.0 * value).floor() / 4.0 + 0.25))
    };
    assert_one_group(
        &fit_rows(
            sample_pooled(6, &[("normal(50,10)", 20_000)]).into_iter().map(to_class),
            &Settings::default(),
        ),
        50.0,
        10.0,
    );
}

#[test]
fn detection_limits_and_censored_times_are_used() {
    let apply_limits = |value: f64| match value {
        ..10.0 => Observation::new(10.0).censored(Censoring::Below),
        40.0.. => Observation::new(40.0).censored(Censoring::Above),
        _ => Observation::new(value),
    };
    let values = sample_pooled(7, &[("gamma(4,0.2)", 4000)]);
    assert_one_group(&fit_rows(values.iter().copied().map(apply_limits), &Settings::default()), 20.0, 10.0);

    let censor = |(time, limit): (f64, f64)| {
        Observation::new(time.min(limit)).censored(if time > limit {
            Censoring::AtLeast
        } else {
            Censoring::None
        })
    };
    assert_one_group(
        &fit_rows(
            values.into_iter().zip(sample_pooled(8, &[("uniform(0,50)", 4000)])).map(censor),
            &Settings::default(),
        ),
        20.0,
        10.0,
    );
}

#[test]
fn top_coded_counts_stay_counts() {
    let top_code = |count: f64| {
        Observation::new(count.min(5.0)).censored(if count >= 5.0 {
            Censoring::AtLeast
        } else {
            Censoring::None
        })
    };
    let fit =
        fit_rows(sample_pooled(9, &[("poisson(4)", 5000)]).into_iter().map(top_code), &Settings::default());
    assert_eq!(fit.model.family, Family::Poisson);
    assert_one_group(&fit, 4.0, 2.0);
}

#[test]
fn stated_truncation_recovers_the_whole_population() {
    for (notation, lower, mean, sd) in
        [("poisson(1.5)", 1.0, 1.5, 1.5f64.sqrt()), ("normal(170,8)", 165.0, 170.0, 8.0)]
    {
        let mut values = sample_pooled(10, &[(notation, 6000)]);
        let settings = Settings { truncation: Some((lower, f64::INFINITY)), ..Settings::default() };
        let error = fit(&Observations::from_values(&values).unwrap(), &settings).unwrap_err();
        assert!(matches!(error, MixtureError::Entry { kind: EntryErrorKind::OutsideTruncation { .. }, .. }));
        values.retain(|&value| value >= lower);
        assert_one_group(&fit_values(&values, &settings), mean, sd);
    }
}

#[test]
fn fractional_weights_match_the_conjugate_posterior() {
    let rows = [(0.0, 2.5), (1.0, 7.25), (2.0, 4.5), (4.0, 0.75)]
        .map(|(value, frequency)| Observation { frequency, ..Observation::new(value) });
    let settings = with_priors(
        Settings { draws: Some(5000), ..create_settings(Family::Poisson, 1) },
        &[("rate", "gamma(2,1)")],
    );
    let actual = fit_rows(rows, &settings).groups[0].mean;
    let (shape, rate) = (2.0 + 19.25f64, 1.0 + 15.0);
    assert!((actual.mean.unwrap() - shape / rate).abs() < 4.0 * actual.mc_error.mean, "{actual:?}");
    assert!((actual.sd.unwrap() - shape.sqrt() / rate).abs() < 4.0 * actual.mc_error.sd, "{actual:?}");
}

#[test]
fn ties_at_the_ends_of_a_scale_keep_their_values() {
    let scores = Observations::from_table([(1.0, 120), (2.0, 40), (3.0, 40), (4.0, 80), (5.0, 120)]).unwrap();
    let actual = fit(&scores, &Settings::default()).unwrap();
    let mean: f64 = actual.groups.iter().map(|group| group.share.median * group.mean.median).sum();
    assert!((mean - 3.1).abs() < 0.2, "{mean}");
}

#[test]
fn single_class_is_rejected() {
    let data =
        Observations::new([Observation::new(0.0).censored(Censoring::UpTo(10.0)).times(50)], Size::None)
            .unwrap();
    assert_eq!(fit(&data, &Settings::default()).unwrap_err(), MixtureError::TooFewClasses { count: 1 });
}

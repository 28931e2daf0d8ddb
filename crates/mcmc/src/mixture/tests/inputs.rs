//! What must not change a fit, and what is refused.

use super::*;
use crate::mixture::{EntryErrorKind, MixtureError, Observation, Size};

#[test]
fn rows_tables_and_threads_give_the_same_draws() {
    let mut rows: Vec<f64> =
        (0..10).flat_map(|count| vec![count as f64; DEATH_NOTICES[count] as usize]).collect();
    rows.reverse();
    let settings = Settings { draws: Some(100), ..Settings::default() };
    let on = |threads: usize, data: Observations| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fit(&data, &settings).unwrap())
    };
    let (table, rows) = (on(1, death_notices()), on(3, Observations::from_values(&rows).unwrap()));
    assert_eq!((&table.draws, &table.candidates, table.check), (&rows.draws, &rows.candidates, rows.check));

    let reseeded = fit(&death_notices(), &Settings { seed: 2, ..settings }).unwrap();
    assert_eq!(reseeded.candidates, table.candidates);
    assert_ne!(reseeded.draws, table.draws);
}

#[test]
fn unit_and_origin_do_not_matter() {
    let values = sample_pooled(1, &[("normal(55,6)", 100), ("normal(80,6)", 170)]);
    let means = |scale: f64, shift: f64| {
        let moved: Vec<f64> = values.iter().map(|value| value.round() * scale + shift).collect();
        let actual = fit_values(&moved, &create_settings(Family::Normal, 2));
        let mean = |name| actual.parameter(name).unwrap().summary.mean.unwrap();
        [(mean("mean[1]") - shift) / scale, mean("sd[2]") / scale, mean("share[1]")]
    };
    let plain = means(1.0, 0.0);
    for (scale, shift) in [(1e-60, 0.0), (1e6, 0.0), (0.1, -1e9)] {
        let moved = means(scale, shift);
        assert!(
            plain.iter().zip(moved).all(|(a, b)| (a / b - 1.0).abs() < 0.004),
            "{moved:?}, not {plain:?}"
        );
    }
}

#[test]
fn ties_do_not_collapse_a_group() {
    let values = sample_pooled(2, &[("normal(0,10)", 50), ("60", 8)]);
    let tenths: Vec<f64> = values.iter().map(|value| value.round() / 10.0).collect();
    let actual = fit_values(&tenths, &create_settings(Family::Normal, 2));
    let sd = actual.parameter("sd[2]").unwrap().summary;
    assert!(actual.converged && sd.lower > 1e-4 && sd.upper < 0.1, "{sd:?}");
}

#[test]
fn single_outlier_causes_no_label_switching() {
    let actual = fit_values(
        &sample_pooled(3, &[("normal(10,1)", 200), ("30", 1)]),
        &create_settings(Family::Normal, 2),
    );
    assert!(actual.parameter("mean[1]").unwrap().summary.sd.unwrap() < 0.1);
}

#[test]
fn huge_counts_and_frequencies_keep_their_precision() {
    let actual = fit_values(
        &sample_pooled(4, &[("poisson(5)", 50), ("poisson(5e14)", 50)]),
        &create_settings(Family::Poisson, 2),
    );
    let sd = actual.parameter("rate[2]").unwrap().summary.sd.unwrap();
    assert!((sd / (5e14f64 / 50.0).sqrt() - 1.0).abs() < 0.05, "{sd}");

    let mass = |count: f64| 0.25 * law("poisson(2)").density(count) + 0.75 * law("poisson(9)").density(count);
    let table = (0..50).map(f64::from).map(|count| (count, (1e10 * mass(count)).round() as u64));
    let actual =
        fit(&Observations::from_table(table).unwrap(), &create_settings(Family::Poisson, 2)).unwrap();
    assert_median(&actual, "rate[1]", 2.0, 1e-5);
    assert!(actual.converged);
}

#[test]
fn moments_that_the_posterior_lacks_are_left_out() {
    let mut settings = create_settings(Family::Poisson, 2);
    settings.priors.set("rate", law("half-cauchy(5)")).unwrap();
    let actual = fit_values(&sample_pooled(5, &[("poisson(2)", 100), ("poisson(12)", 100)]), &settings);
    assert_eq!(actual.parameter("rate[2]").unwrap().summary.mean, None);
    assert!(actual.parameter("share[2]").unwrap().summary.mean.is_some());
}

fn get_error(values: &[f64], settings: &Settings) -> MixtureError {
    Observations::from_values(values).and_then(|data| fit(&data, settings)).unwrap_err()
}

#[test]
fn entry_error_reports_its_index() {
    let entry = |index, kind| MixtureError::Entry { index, kind };
    let values = [7.0, 0.0, 2.5, -1.0, 3.0];
    assert_eq!(
        get_error(&values, &create_settings(Family::Poisson, 1)),
        entry(2, EntryErrorKind::NotACount { value: 2.5 })
    );
    assert_eq!(
        get_error(&values, &create_settings(Family::Lognormal, 1)),
        entry(1, EntryErrorKind::NotPositive { value: 0.0, family: Family::Lognormal })
    );
    let value = f64::INFINITY;
    assert_eq!(
        get_error(&[1.0, value, 2.0], &Settings::default()),
        entry(1, EntryErrorKind::OutOfRange { value })
    );

    let sized =
        |size, kind| Observations::new([Observation::new(0.0), Observation::new(3.0).out_of(size)], kind);
    assert_eq!(sized(0.0, Size::Exposure), Err(entry(1, EntryErrorKind::Exposure { exposure: 0.0 })));
    assert_eq!(
        sized(2.0, Size::Trials),
        Err(entry(1, EntryErrorKind::MoreThanTrials { value: 3.0, trials: 2.0 }))
    );
}

#[test]
fn invalid_data_and_settings_are_rejected() {
    let (counts, open) = ([1.0, 4.0, 2.0, 7.0], Settings::default());
    let with_prior = |name, notation| {
        let mut settings = create_settings(Family::Poisson, 2);
        settings.priors.set(name, law(notation)).unwrap();
        get_error(&counts, &settings)
    };
    assert_eq!(get_error(&[0.0; 100], &open), MixtureError::NoVariation { value: 0.0 });
    assert_eq!(
        get_error(&[0.0; 100], &create_settings(Family::Poisson, 1)),
        MixtureError::NoVariation { value: 0.0 }
    );
    assert_eq!(get_error(&[1.0, 2.0], &open), MixtureError::Rows { rows: 2.0 });
    assert_eq!(
        get_error(&counts, &create_settings(Family::Binomial, 1)),
        MixtureError::NeedsTrials { family: Family::Binomial }
    );
    assert!(matches!(
        get_error(&counts, &create_settings(Family::Poisson, 5)),
        MixtureError::MoreGroupsThanRows { .. }
    ));
    assert!(matches!(
        get_error(&counts, &create_settings(Family::Poisson, 21)),
        MixtureError::Limit { max: 20, .. }
    ));
    assert!(matches!(
        get_error(&counts, &Settings { chains: 0, ..open }),
        MixtureError::Limit { name: "chains", .. }
    ));
    assert!(matches!(with_prior("sd", "half-normal(1)"), MixtureError::PriorUnused { name: "sd", .. }));
    assert!(matches!(with_prior("rate", "poisson(3)"), MixtureError::PriorUnfit { .. }));
    assert!(matches!(with_prior("rate", "uniform(-2,-1)"), MixtureError::PriorUnfit { .. }));
    assert!(matches!(with_prior("share", "beta(2,5)"), MixtureError::SharePrior { .. }));
}

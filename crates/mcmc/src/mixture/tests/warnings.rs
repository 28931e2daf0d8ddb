//! Each warning appears when it should.

use super::*;

#[track_caller]
fn assert_warns(values: &[f64], settings: &Settings, code: &str) -> Fit {
    let actual = fit_values(values, settings);
    assert!(list_codes(&actual).contains(&code), "no {code} in {:?}", actual.warnings);
    actual
}

#[test]
fn correct_models_rarely_warn() {
    let quick = |family, components| Settings { draws: Some(500), ..create_settings(family, components) };
    let warned = (0..60).filter(|&seed| {
        let actual = match seed % 3 {
            0 => fit_values(&sample_pooled(seed, &[("poisson(4)", 500)]), &quick(Family::Poisson, 1)),
            1 => fit_values(
                &sample_pooled(seed, &[("poisson(3)", 900), ("poisson(10)", 1000)]),
                &quick(Family::Poisson, 2),
            ),
            _ => fit_values(&sample_pooled(seed, &[("normal(7,2)", 300)]), &quick(Family::Normal, 1)),
        };
        !actual.warnings.is_empty()
    });
    assert!(warned.count() <= 1);
}

#[test]
fn too_few_groups_do_not_fit() {
    let values = sample_pooled(1, &[("poisson(2)", 100), ("poisson(20)", 100), ("poisson(60)", 100)]);
    assert!(!assert_warns(&values, &create_settings(Family::Poisson, 2), "poor-fit").check.fits);
}

#[test]
fn outlier_warning_reports_the_value() {
    let actual = assert_warns(
        &sample_pooled(2, &[("poisson(3)", 500), ("19", 1)]),
        &create_settings(Family::Poisson, 1),
        "outlier",
    );
    assert_eq!(actual.check.outlier, Some(19.0));
}

#[test]
fn surplus_components_get_one_warning_that_names_the_cause() {
    let split = fit_values(&sample_pooled(3, &[("poisson(6)", 400)]), &create_settings(Family::Poisson, 2));
    assert_eq!(split.warnings, [crate::mixture::MixtureWarning::FewerSuffice { components: 1 }]);
    let crowded = fit_values(&sample_pooled(3, &[("normal(0,1)", 15)]), &create_settings(Family::Normal, 4));
    assert_eq!(list_codes(&crowded), ["few-rows", "fewer-groups"]);
}

#[test]
fn equal_mean_components_are_labelled_by_sd() {
    let values = sample_pooled(4, &[("normal(0,1)", 600), ("normal(0,5)", 400)]);
    let actual = assert_warns(&values, &create_settings(Family::Normal, 2), "spread-alone");
    let mut sds = ["sd[1]", "sd[2]"].map(|name| actual.parameter(name).unwrap().summary);
    sds.sort_by(|a, b| a.median.total_cmp(&b.median));
    assert!(sds[0].upper < 1.3 && sds[1].lower > 4.2, "{sds:?}");
}

#[test]
fn mirrored_data_give_rival_modes_of_equal_weight() {
    // Two groups must cover three clumps, and can leave out either end.
    let half = sample_pooled(5, &[("normal(10,1)", 60), ("normal(0,1)", 30)]);
    let values: Vec<f64> = half.iter().flat_map(|&value| [value, -value]).collect();
    let actual = assert_warns(&values, &create_settings(Family::Normal, 2), "rival-modes");
    let share = actual.parameter("share[1]").unwrap().summary.mean.unwrap();
    assert!(actual.converged && (share - 0.5).abs() < 0.02, "{share}");
}

#[test]
fn spikes_strays_and_binary_values_warn() {
    let slip = assert_warns(
        &sample_pooled(10, &[("poisson(20)", 300), ("18.5", 1)]),
        &Settings::default(),
        "stray-value",
    );
    assert_eq!(slip.model.components, 1);
    assert_warns(
        &sample_pooled(11, &[("normal(9,1)", 100), ("0", 30)]),
        &create_settings(Family::Normal, 2),
        "spike",
    );
    assert_warns(
        &sample_pooled(12, &[("binomial(1,0.3)", 50)]),
        &create_settings(Family::Poisson, 1),
        "yes-or-no",
    );
}

#[test]
fn stated_poissons_are_compared_with_a_negative_binomial() {
    assert!(
        list_codes(&fit(&death_notices(), &create_settings(Family::Poisson, 2)).unwrap())
            .contains(&"one-wider-group")
    );
}

#[test]
fn close_call_is_warned_of_whenever_another_number_of_groups_is_probable() {
    let fits = (0..12).map(|seed| {
        fit_values(
            &sample_pooled(seed, &[("normal(0,1)", 100), ("normal(3.4,1)", 100)]),
            &Settings::default(),
        )
    });
    let (close, clear): (Vec<_>, Vec<_>) = fits.partition(|fit| list_codes(fit).contains(&"close-call"));
    assert!(
        !close.is_empty() && close.iter().all(|fit| fit.group_probabilities[fit.groups.len() - 1] < 0.75)
    );
    assert!(!clear.is_empty() && clear.iter().all(|fit| fit.group_probabilities[fit.groups.len() - 1] > 0.6));
}

#[test]
fn prior_conflict_requires_a_shifted_posterior() {
    let values = sample_pooled(6, &[("poisson(40)", 50)]);
    for (prior, conflicts) in
        [("normal(4,0.5)", true), ("uniform(0,30)", true), ("gamma(0.001,0.001)", false)]
    {
        let mut settings = create_settings(Family::Poisson, 1);
        settings.priors.set("rate", law(prior)).unwrap();
        assert_eq!(
            list_codes(&fit_values(&values, &settings)).contains(&"prior-conflict"),
            conflicts,
            "{prior}"
        );
    }
}

#[test]
fn misscaled_prior_gives_a_fit() {
    let mut settings = Settings { draws: Some(50), ..create_settings(Family::Normal, 2) };
    settings.priors.set("mean", law("normal(1e9,0.001)")).unwrap();
    assert_warns(&sample_pooled(8, &[("normal(0,1)", 100)]), &settings, "prior-conflict");
}

#[test]
fn short_run_is_not_called_converged() {
    let settings = Settings { draws: Some(20), ..create_settings(Family::Poisson, 1) };
    let actual = assert_warns(&sample_pooled(7, &[("poisson(4)", 100)]), &settings, "few-effective-draws");
    assert!(!actual.converged && actual.draws.iterations() == 20);
}

#[test]
fn singleton_component_causes_no_other_warnings() {
    let values = sample_pooled(1, &[("normal(50,4)", 150), ("normal(70,4)", 150), ("9999", 1)]);
    let actual = assert_warns(&values, &create_settings(Family::Normal, 3), "tiny-group");
    assert!(!list_codes(&actual).contains(&"indistinct-groups"), "{:?}", actual.warnings);
}

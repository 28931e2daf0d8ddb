//! Priors and fixed values for one component.

use super::*;
use crate::mixture::MixtureError;

#[test]
fn fixed_parameters_leave_a_share_with_a_beta_posterior() {
    let values = sample_pooled(1, &[("normal(0,1)", 30), ("normal(50,1)", 10)]);
    let settings = with_priors(
        create_settings(Family::Normal, 2),
        &[("mean[1]", "0"), ("mean[2]", "50"), ("sd", "1"), ("share[1]", "beta(2,8)")],
    );
    let fit = fit_values(&values, &settings);
    let actual = fit.parameter("share[1]").unwrap().summary;
    assert!((actual.mean.unwrap() - 32.0 / 50.0).abs() < 4.0 * actual.mc_error.mean, "{actual:?}");
    assert_eq!(fit.parameter("mean[2]").unwrap().summary.upper, 50.0);
}

#[test]
fn component_with_a_prior_keeps_its_number_and_groups_stay_in_order() {
    let values = sample_pooled(2, &[("normal(-8,1)", 200), ("normal(0,1)", 300), ("normal(9,2)", 100)]);
    let fit = fit_values(
        &values,
        &with_priors(create_settings(Family::Normal, 3), &[("mean[1]", "normal(0,0.1)")]),
    );
    assert_median(&fit, "mean[1]", 0.0, 0.15);
    assert_eq!(fit.groups.iter().map(|group| group.components[0]).collect::<Vec<_>>(), [2, 1, 3]);
    assert!(fit.converged && fit.priors.iter().any(|prior| prior.name == "mean[1]" && prior.stated));
}

#[test]
fn fixed_share_is_constant() {
    let values = sample_pooled(3, &[("poisson(2)", 100), ("poisson(12)", 300)]);
    let fit = fit_values(&values, &with_priors(create_settings(Family::Poisson, 2), &[("share[1]", "0.25")]));
    assert_median(&fit, "share[2]", 0.75, 1e-12);
    assert_median(&fit, "rate[1]", 2.0, 0.5);
}

#[test]
fn invalid_priors_are_rejected() {
    let data = Observations::from_values(&sample_pooled(4, &[("poisson(5)", 50)])).unwrap();
    let get_error = |count, priors: &[(&str, &str)]| {
        fit(&data, &with_priors(create_settings(Family::Poisson, count), priors)).unwrap_err()
    };
    assert_eq!(
        get_error(2, &[("rate[3]", "1")]),
        MixtureError::PriorWithoutComponent { name: "rate", number: 3 }
    );
    assert_eq!(get_error(2, &[("share[1]", "0.5"), ("share[2]", "0.5")]), MixtureError::NoShareLeft);
    assert_eq!(get_error(1, &[("rate", "5")]), MixtureError::NothingToFit);
    assert!(matches!(get_error(2, &[("rate[1]", "-1")]), MixtureError::PriorUnfit { .. }));
    assert!(matches!(
        Settings::default().priors.set("rate[0]", law("1")),
        Err(MixtureError::UnknownPrior { .. })
    ));
}

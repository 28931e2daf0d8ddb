//! Groups as distinct from components.

use super::*;
use crate::mixture::{Observation, Size};

fn fit_pooled(seed: u64, laws: &[(&str, usize)]) -> Fit {
    fit_values(&sample_pooled(seed, laws), &Settings::default())
}

#[test]
fn one_population_of_any_shape_is_one_group() {
    let laws = [
        "gamma(2,0.1)",
        "exponential(0.1)",
        "student-t(3,0,1)",
        "uniform(0,10)",
        "half-normal(2)",
        "half-cauchy(1)",
        "inverse-gamma(2,1)",
        "beta(0.9,3)",
        "binomial(6,0.3)",
    ];
    for (seed, law) in (0..).zip(laws) {
        for row_count in [300, 5000] {
            let fit = fit_pooled(seed, &[(law, row_count)]);
            assert!(
                fit.groups.len() == 1 && fit.converged && fit.boundaries.is_empty(),
                "{row_count} of {law}: {}",
                fit.model
            );
        }
    }
}

#[test]
fn several_components_describe_one_group() {
    let values = sample_pooled(1, &[("normal(0,1)", 1200), ("normal(0,4)", 800), ("normal(40,2)", 1000)]);
    let fit = fit_values(&values, &Settings { family: Some(Family::Normal), ..Settings::default() });
    let [wide, far] = &fit.groups[..] else { panic!("{:?}", fit.groups) };
    assert_eq!((&wide.components, &far.components), (&vec![1, 2], &vec![3]));
    let expected_sd = (0.6f64 + 0.4 * 16.0).sqrt();
    assert!(
        (wide.share.median - 2.0 / 3.0).abs() < 0.005 && (wide.sd.median / expected_sd - 1.0).abs() < 0.06,
        "{wide:?}"
    );
    assert!(
        fit.group_probabilities[1] > 0.99 && (fit.group_probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-5
    );
    let memberships = fit.memberships(&[Observation::new(1.5)]).unwrap();
    assert!(memberships.len() == 2 && memberships[0][0] > 0.999, "{memberships:?}");
}

#[test]
fn overlapping_components_are_one_group_unless_their_number_is_stated() {
    let values = sample_pooled(2, &[("normal(0,1)", 3000), ("normal(1.5,1)", 3000)]);
    assert_eq!(fit_values(&values, &Settings::default()).groups.len(), 1);
    let fit = fit_values(&values, &Settings { draws: Some(100), ..create_settings(Family::Normal, 2) });
    assert!(fit.groups.len() == 2 && fit.group_probabilities.is_empty());
}

#[test]
fn groups_far_apart_in_ratio_need_no_trough_on_the_linear_scale() {
    assert_eq!(fit_pooled(3, &[("exponential(1)", 1000), ("exponential(0.005)", 1000)]).groups.len(), 2);
}

#[test]
fn one_outlier_is_named_and_is_no_group() {
    let fit = fit_pooled(4, &[("normal(50,4)", 400), ("9999", 1)]);
    assert_eq!((fit.groups.len(), list_codes(&fit)), (1, vec!["outlier"]));
}

#[test]
fn boundary_matches_its_closed_form() {
    let fit = fit_pooled(5, &[("normal(10,1)", 8000), ("normal(15,1)", 2000)]);
    let [boundary] = &fit.boundaries[..] else { panic!("{:?}", fit.boundaries) };
    let (expected, summary) = (12.5 + 4f64.ln() / 5.0, boundary.summary);
    assert!(
        (summary.median - expected).abs() < 3.0 * summary.sd.unwrap() && summary.sd < Some(0.05),
        "{summary:?}"
    );
    assert_eq!(boundary.groups, [1, 2]);
}

#[test]
fn max_components_limits_the_search() {
    let values = sample_pooled(6, &[("normal(0,1)", 200), ("normal(10,1)", 200), ("normal(40,1)", 200)]);
    let fit = fit_values(&values, &Settings { max_components: 2, ..Settings::default() });
    assert!(fit.candidates.iter().all(|candidate| candidate.model.components <= 2));
    assert!(list_codes(&fit).contains(&"search-limit"), "{:?}", fit.warnings);
}

#[test]
fn overdispersed_trials_are_one_beta_binomial() {
    let mut stream = Streams::new(7).stream(0);
    let sample_row = |(rate, index): (f64, u32)| {
        let trials = f64::from(30 + index % 150);
        Observation::new(Law::binomial(trials, rate).unwrap().sample(&mut stream)).out_of(trials)
    };
    let data = Observations::new(
        sample_pooled(8, &[("beta(4,12)", 600)]).into_iter().zip(0..).map(sample_row),
        Size::Trials,
    )
    .unwrap();
    let actual = fit(&data, &Settings::default()).unwrap();
    assert_eq!((actual.model.family, actual.groups.len()), (Family::BetaBinomial, 1));
    assert_median(&actual, "precision[1]", 16.0, 3.0);
    let binomials = fit(&data, &Settings { family: Some(Family::Binomial), ..Settings::default() }).unwrap();
    assert!(
        binomials
            .candidates
            .iter()
            .any(|candidate| candidate.model.family == Family::BetaBinomial && candidate.probability > 0.9)
    );
}

#[test]
fn ten_million_counts_outside_every_family_converge() {
    // A power law, and a Poisson whose rate is lognormal.
    let compute_power_law = |count: f64| (count + 1.0).powf(-2.5) / 1.341;
    let compute_mixed = |count: f64| {
        (-400..400)
            .map(|step| f64::from(step) / 80.0)
            .map(|z| {
                law("normal(0,1)").density(z) / 80.0
                    * windrow_dist::special::ln_poisson(count, (1.0 + z).exp()).exp()
            })
            .sum()
    };
    for compute_mass in [&compute_power_law as &dyn Fn(f64) -> f64, &compute_mixed] {
        let table = (0..1500).map(f64::from).map(|count| (count, (1e7 * compute_mass(count)).round() as u64));
        let actual = fit(&Observations::from_table(table).unwrap(), &Settings::default()).unwrap();
        assert!(actual.converged && actual.groups.len() == 1, "{}: {:?}", actual.model, actual.warnings);
    }
}

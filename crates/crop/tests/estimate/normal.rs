//! The textbook model.

use windrow_crop::{EstimateError, Model, NormalPriors};

use super::*;

const MANGO_PRIORS: [(&str, &str); 4] = [
    ("count.mean", "normal(70,15)"),
    ("count.sd", "normal(10,3)"),
    ("weight.mean", "normal(140,20)"),
    ("weight.sd", "normal(15,5)"),
];

fn estimate_normal_model(survey: &Survey, stated: &[(&str, &str)]) -> Result<Harvest, EstimateError> {
    let mut priors = NormalPriors::default();
    for (name, law) in stated {
        priors.set(name, law.parse().unwrap())?;
    }
    estimate(survey, &Settings { model: Model::Normal(Box::new(priors)), ..Settings::default() })
}

#[track_caller]
fn assert_moments(total: Summary, mean: f64, sd: f64) {
    assert!((total.mean.unwrap() - mean).abs() < 4.0 * total.mc_error.mean, "{total:?}");
    assert!((total.sd.unwrap() - sd).abs() < 4.0 * total.mc_error.sd, "{total:?}");
}

#[test]
fn mango_example_matches_exact_moments() {
    let harvest = estimate_normal_model(&build_mango_survey(), &MANGO_PRIORS).unwrap();
    assert_moments(get_fruit(&harvest), 134_680.0, 5_095.0);
    assert_moments(get_weight_kg(&harvest), 21_038.0, 1_134.0);
    assert_near(harvest.parameters[0].mean.mean.unwrap(), 74.821, 1e-4);
    assert_near(harvest.parameters[1].sd.mean.unwrap(), 19.743, 2e-3);
    assert_eq!(harvest.warnings, []);
}

#[test]
fn vague_priors_give_the_t_interval() {
    let harvest = estimate_normal_model(&build_count_survey(1800, &COUNTS), &[]).unwrap();
    let classical = harvest.farm.classical.fruit.unwrap();
    assert_near(compute_width(get_fruit(&harvest)), classical.upper - classical.lower, 0.04);
    assert_eq!(
        get_fruit(&estimate_normal_model(&build_count_survey(1800, &COUNTS[..3]), &[]).unwrap()).mean,
        None
    );
    assert_eq!(
        get_fruit(&estimate_normal_model(&build_count_survey(10, &COUNTS), &[]).unwrap()),
        Summary::from_constant(750.0)
    );
}

#[test]
fn unweighed_trees_share_the_drawn_mean_weight() {
    let harvest = estimate_normal_model(
        &build_count_survey(10, &COUNTS),
        &[("weight.mean", "normal(150,10)"), ("weight.sd", "constant(20)")],
    );
    let squares: f64 = COUNTS.iter().map(|count| count * count).sum();
    assert_moments(
        get_weight_kg(&harvest.unwrap()),
        112.5,
        (750.0 * 10.0_f64).hypot(20.0 * squares.sqrt()) / 1000.0,
    );
}

#[test]
fn prior_conflicts_give_warnings() {
    let conflicts = |counts: &[f64]| -> Vec<String> {
        let prior = |warning| match warning {
            Warning::PriorConflict { prior, .. } => Some(prior),
            _ => None,
        };
        estimate_normal_model(&build_count_survey(1800, counts), &MANGO_PRIORS[..2])
            .unwrap()
            .warnings
            .into_iter()
            .filter_map(prior)
            .collect()
    };
    assert_eq!(conflicts(&COUNTS.map(|count| count + 100.0)), ["count.mean"]);
    assert_eq!(conflicts(&COUNTS.map(|count| 5.0 * count - 300.0)), ["count.sd"]);
    assert_eq!(conflicts(&[250., 300., 350.]), ["count.mean", "count.sd"]);
    assert!(conflicts(&COUNTS.map(|count| count + 25.0)).is_empty());
    let vague_sd =
        estimate_normal_model(&build_count_survey(1800, &[250., 300., 350., 280.]), &MANGO_PRIORS[..1])
            .unwrap();
    assert!(list_warning_codes(&vague_sd).contains(&"prior-conflict"));
}

#[test]
fn unsampled_block_requires_priors() {
    let survey = build_block_survey(&[("East", 900, &COUNTS), ("West", 100, &[])]);
    assert!(
        matches!(estimate_normal_model(&survey, &[]), Err(EstimateError::NormalWithoutData { block, .. }) if block == "West")
    );
    let west =
        estimate_normal_model(&survey, &MANGO_PRIORS[..2]).unwrap().blocks[1].totals.net.fruit.unwrap();
    assert_moments(west, 7000.0, 1500f64.hypot(10.0 * 109f64.sqrt()));
}

#[test]
fn high_cv_and_unknown_prior_names_are_reported() {
    let uneven =
        estimate_normal_model(&build_count_survey(1800, &[0., 10., 200., 40., 90., 15.]), &[]).unwrap();
    assert!(
        list_warning_codes(&uneven).contains(&"normal-model-unsuited") && get_fruit(&uneven).lower >= 355.0
    );
    assert!(matches!(
        estimate_normal_model(&build_mango_survey(), &[("count.sigma", "normal(1,1)")]),
        Err(EstimateError::UnknownPrior { .. })
    ));
}

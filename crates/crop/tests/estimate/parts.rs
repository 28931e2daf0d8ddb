//! Limbs, sides, fractions and panels.

use std::assert_matches;

use windrow_crop::evaluation::CountingMethod::{self, Limbs, OneSide, Panels};
use windrow_crop::{Advice, Decisions, DesignError, Model, Part, RecordLocation, Roster};

use super::*;

fn score_method(tree_count: usize, method: CountingMethod, unit_count: usize) -> Scores {
    let spec = FarmSpec::from_block(BlockSpec::new(1, tree_count));
    Scores::from_trials(300, |seed| spec.simulate(seed)?.run_counting_trial(method, unit_count, seed))
        .unwrap()
}

fn count_one_side(side: &str, count: f64) -> SampledTree {
    SampledTree::from_parts([Part::from_side(side, count)])
}

/// Three limbs of each tree, which differ from their mean by `difference` as a fraction of it.
fn build_limb_survey(tree_count: u64, limb_count: u32, means: &[f64], difference: f64) -> Survey {
    let count_limbs = |mean: &f64| [-1.0, 0.0, 1.0].map(|sign| mean * (1.0 + sign * difference));
    Survey::new(tree_count, means.iter().map(|mean| SampledTree::from_limbs(&count_limbs(mean), limb_count)))
}

#[test]
fn classical_interval_matches_the_two_stage_formula() {
    let limbs = [[4.0, 8.0], [10.0, 14.0], [7.0, 11.0]];
    let survey = Survey::new(6, limbs.map(|counts| SampledTree::from_limbs(&counts, 4)));
    let interval = estimate_by_default(&survey).farm.classical.fruit.unwrap();
    // Between trees 6 × 3 × 144 / 3 = 864, and within them 6 / 3 × 3 × 4 × 2 × 8 / 2 = 192. Satterthwaite's 2.9
    // degrees of freedom give a t between those of 3 and 2.5.
    let t_quantile = (interval.upper - interval.estimate) / 1056_f64.sqrt();
    assert_near(interval.estimate, 216.0, 1e-12);
    assert!((2.353..2.558).contains(&t_quantile), "{t_quantile}");
}

#[test]
fn counting_every_part_equals_counting_whole_trees() {
    let split = |count: f64| {
        SampledTree::from_parts([Part::from_side("E", 30.0), Part::from_side("W", count - 30.0)])
    };
    assert_eq!(
        get_fruit(&estimate_by_default(&Survey::new(50, COUNTS.map(split)))),
        get_fruit(&estimate_by_default(&build_count_survey(50, &COUNTS)))
    );
    let ninths = Survey::new(2, [10.0, 20.0].map(|count| SampledTree::from_limbs(&[count; 9], 9)));
    assert_eq!(get_fruit(&estimate_by_default(&ninths)), Summary::from_constant(270.0));
}

#[test]
fn subsampling_every_tree_leaves_the_within_tree_variance() {
    let means = [COUNTS; 4].concat();
    let total = get_fruit(&estimate_by_default(&build_limb_survey(40, 12, &means, 0.3)));
    let variance: f64 = means.iter().map(|mean| 12.0 * 9.0 * (0.3 * mean).powi(2) / 3.0).sum();
    assert_near(total.median, 40.0 * 12.0 * 75.0, 0.005);
    assert_near(total.sd.unwrap(), variance.sqrt(), 0.08);
}

#[test]
fn total_is_never_below_the_fruit_counted() {
    let survey = Survey::new(
        3,
        [[0.0, 0.0, 90.0], [0.0; 3], [1.0, 0.0, 0.0]].map(|own| SampledTree::from_limbs(&own, 4)),
    );
    assert!(estimate_by_default(&survey).draws.fruit.unwrap().iter().all(|&total| total >= 91.0));
    let bare = Survey::new(2, vec![SampledTree::from_limbs(&[0.0; 2], 4); 2]);
    assert_matches!(
        estimate(&bare, &build_trial_settings(0)),
        Err(EstimateError::NoFruit { max_bearing_fraction: 1.0, .. })
    );
}

#[test]
fn coverage_is_nominal_for_parts_and_panels() {
    let limbs = Limbs { counted: 3, limb_count: 8, cv: 0.6, is_summed: false };
    for (tree_count, method, unit_count) in [
        (200, limbs, 10),
        (20, limbs, 20),
        (500, OneSide { excess_sd: 0.1, both_sides_interval: 0 }, 60),
        (500, OneSide { excess_sd: 0.1, both_sides_interval: 6 }, 60),
        (90, Panels([1, 5]), 15),
    ] {
        assert_coverage(&score_method(tree_count, method, unit_count).model, 0.85..0.96);
    }
}

#[test]
fn alternating_sides_cancel_the_side_effect() {
    let estimate_sides = |sides: [&str; 2]| {
        let counts = [COUNTS; 4].concat();
        let trees = sides.iter().flat_map(|side| counts.iter().map(|&count| count_one_side(side, count)));
        estimate_by_default(&Survey::new(1000, trees))
    };
    let (same, alternating) = (estimate_sides(["E", "E"]), estimate_sides(["E", "W"]));
    assert_near(same.design.parts.unwrap().side_sd, 0.1, 0.05);
    assert!(compute_width(get_fruit(&same)) > 5.0 * compute_width(get_fruit(&alternating)));
}

#[test]
fn trees_counted_on_both_sides_calibrate_the_others() {
    let count_both = |count: f64| {
        SampledTree::from_parts([Part::from_side("E", 0.6 * count), Part::from_side("W", 0.4 * count)])
    };
    let one_sided = [COUNTS; 5].concat().into_iter().map(|count| count_one_side("E", 0.6 * count));
    let survey = Survey::new(1000, one_sided.chain(COUNTS.map(count_both)));
    assert_near(get_fruit(&estimate_by_default(&survey)).median, 75_000.0, 0.025);
}

#[test]
fn unequal_panels_use_the_ratio_estimator() {
    let panels = [(1.0, 10.0), (9.0, 900.0)].repeat(20);
    let survey = Survey::new(
        1000,
        panels.iter().map(|&(size, count)| SampledTree::counted(count).with_tree_count(size)),
    );
    let actual = estimate_by_default(&survey);
    assert_near(get_fruit(&actual).median, 91_000.0, 0.01);
    assert_eq!((actual.farm.sampled, actual.farm.sample_mean.fruit), (200, Some(91.0)));
    let census = Survey { blocks: vec![Block::new("", 200)], ..survey };
    assert_eq!(get_fruit(&estimate_by_default(&census)), Summary::from_constant(18_200.0));
}

#[test]
fn fruit_weights_apply_to_the_uncounted_parts() {
    let mut survey = build_limb_survey(10, 12, &COUNTS, 0.3);
    survey.sample.iter_mut().step_by(2).for_each(|tree| tree.fruit_grams = Some(200.0));
    let actual = estimate_by_default(&survey);
    assert_near(get_weight_kg(&actual).median, 0.2 * get_fruit(&actual).median, 0.01);
}

#[test]
fn tradeoff_follows_the_variance_components() {
    let get_tradeoff = |survey: Survey| estimate_by_default(&survey).design.parts.unwrap().tradeoff.unwrap();
    let noisy_limbs = get_tradeoff(build_limb_survey(1000, 20, &COUNTS, 0.9));
    let unlike_trees = get_tradeoff(build_limb_survey(1000, 20, &[10.0, 40.0, 90.0, 160.0], 0.1));
    assert!(noisy_limbs.prefers_more_parts && !unlike_trees.prefers_more_parts);
    // With all the variance within trees, 6 limbs of 20 leave (14 / 6) / (17 / 3) of that of 3.
    assert_near(noisy_limbs.error_with_double_parts, (7.0_f64 / 17.0).sqrt(), 1e-9);
    assert_near(unlike_trees.error_with_double_trees, 0.5_f64.sqrt(), 0.01);
    assert_eq!(get_tradeoff(build_limb_survey(10, 20, &COUNTS, 0.5)).break_even_cost, None);
}

#[test]
fn advice_reports_a_precision_that_more_trees_cannot_reach() {
    let decisions = Decisions { precision: Some("5%".parse().unwrap()), ..Decisions::default() };
    let settings = Settings { decisions, ..Settings::default() };
    let get_advice = |survey: Survey| estimate(&survey, &settings).unwrap().decisions.advice.unwrap();
    assert_matches!(get_advice(build_limb_survey(10, 20, &COUNTS, 0.5)), Advice::DesignLimited { best } if best > 0.1);
    let one_sided = Survey::new(1000, COUNTS.map(|count| count_one_side("E", count)));
    assert_matches!(get_advice(one_sided), Advice::DesignLimited { best } if (0.15..0.18).contains(&best));
    assert_matches!(get_advice(build_limb_survey(1000, 20, &COUNTS, 0.1)), Advice::Count(_));
}

#[test]
fn invalid_records_are_reported_with_their_line() {
    let get_error = |record: SampledTree, roster: Option<Roster>| {
        let record = SampledTree { line: Some(7), roster_index: Some(0), ..record };
        match estimate(&Survey { roster, ..Survey::new(4, [record]) }, &build_trial_settings(0)) {
            Err(EstimateError::Design { location: RecordLocation::Line(7), kind }) => kind,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(
        get_error(SampledTree::from_limbs(&[1.0; 3], 2), None),
        DesignError::BadFraction { fraction: 1.5 }
    );
    assert_matches!(get_error(SampledTree::from_limbs(&[1.0], 0), None), DesignError::BadFraction { .. });
    assert_matches!(
        get_error(SampledTree::from_limbs(&[-1.0, 5.0], 4), None),
        DesignError::BadPartAmount { .. }
    );
    let build_panel = |size| SampledTree::counted(9.0).with_tree_count(size);
    assert_matches!(get_error(build_panel(f64::NAN), None), DesignError::BadTreeCount { .. });
    assert_eq!(get_error(build_panel(3.0), Roster::from_rows(2, 2).ok()), DesignError::PanelInRoster);
    let too_large = estimate(&Survey::new(4, [build_panel(5.0)]), &build_trial_settings(0));
    assert_matches!(too_large, Err(EstimateError::SampleExceedsBlock { sampled: 5, .. }));
    let normal = Settings { model: Model::Normal(Box::default()), ..build_trial_settings(0) };
    assert_matches!(
        estimate(&Survey::new(9, [build_panel(3.0)]), &normal),
        Err(EstimateError::NormalWithoutWholeTrees)
    );
}

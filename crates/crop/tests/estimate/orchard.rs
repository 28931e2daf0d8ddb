//! The default model on an undivided orchard.

use proptest::prelude::*;

use super::*;

#[test]
fn low_cv_sample_matches_the_classical_interval() {
    let harvest = estimate_by_default(&build_mango_survey());
    let classical = harvest.farm.classical.fruit.unwrap();
    // The counts have mean 75 and variance 524 / 9, and t(9) has its 95% point at 1.833113.
    let margin = 1.833_113 * (1800.0 * 1790.0 * 524.0 / 90.0_f64).sqrt();
    assert_near(classical.upper, 135_000.0 + margin, 1e-7);
    assert_near(get_fruit(&harvest).median, 135_000.0, 0.005);
    assert_near(compute_width(get_fruit(&harvest)), 2.0 * margin, 0.12);
    assert_near(get_weight_kg(&harvest).median, 21_365.0, 0.01);
    assert!(harvest.warnings.is_empty() && harvest.blocks.is_empty());
}

#[test]
fn large_sample_matches_the_classical_estimate() {
    let two_humps: Vec<f64> =
        (0..2000).map(|tree| f64::from(if tree % 4 == 0 { 20 } else { 120 } + tree % 7)).collect();
    let harvest = estimate_by_default(&build_count_survey(100_000, &two_humps));
    let classical = harvest.farm.classical.fruit.unwrap();
    assert_near(get_fruit(&harvest).median, classical.estimate, 5e-4);
    assert_near(compute_width(get_fruit(&harvest)), classical.upper - classical.lower, 0.02);
}

#[test]
fn very_large_skewed_sample_is_centered_on_its_mean() {
    let counts: Vec<f64> =
        (0..300_000).map(|tree| if tree % 10 < 3 { 1.0 } else { f64::from(170 + tree % 61) }).collect();
    let harvest = estimate_by_default(&build_count_survey(100_000_000, &counts));
    let classical = harvest.farm.classical.fruit.unwrap();
    let width = classical.upper - classical.lower;
    assert!((get_fruit(&harvest).lower - classical.lower).abs() < 0.04 * width);
    assert!((get_fruit(&harvest).upper - classical.upper).abs() < 0.04 * width);
}

#[test]
fn census_is_exact_even_without_fruit() {
    assert_eq!(
        get_fruit(&estimate_by_default(&build_count_survey(10, &COUNTS))),
        Summary::from_constant(750.0)
    );
    assert_eq!(
        get_fruit(&estimate_by_default(&build_count_survey(3, &[0.0; 3]))),
        Summary::from_constant(0.0)
    );
}

#[test]
fn identical_counts_give_positive_width() {
    for trees in [2, 3, 5, 10, 25] {
        let harvest = estimate_by_default(&build_count_survey(1800, &vec![80.0; trees]));
        assert_near(get_fruit(&harvest).median, 144_000.0, 0.02);
        assert!(get_fruit(&harvest).upper > 1.015 * get_fruit(&harvest).median);
        assert!(list_warning_codes(&harvest).contains(&"identical-values"));
    }
}

#[test]
fn few_bearing_trees_give_finite_bounds_and_no_mean() {
    for counts in [&[0., 0., 0., 5., 200.][..], &[0., 0., 0., 0., 0., 0., 0., 7.]] {
        let harvest = estimate_by_default(&build_count_survey(1800, counts));
        let total = get_fruit(&harvest);
        let classical = harvest.farm.classical.fruit.unwrap().estimate;
        assert!(total.lower >= counts.iter().sum() && total.upper < 55.0 * classical, "{total:?}");
        assert!((classical..1.6 * classical).contains(&total.median), "{total:?}");
        assert_eq!((total.mean, total.sd), (None, None));
        assert_eq!(list_warning_codes(&harvest), ["few-bearing-trees"]);
    }
}

#[test]
fn seeds_agree_within_the_stated_monte_carlo_error() {
    let uneven = build_count_survey(1800, &[150., 30., 210., 95., 120., 60., 180., 240., 45., 130.]);
    let blocked = build_block_survey(&[
        ("A", 900, &[50., 120., 76., 66., 30.]),
        ("B", 400, &[177., 88., 69., 121., 140.]),
    ]);
    for survey in [uneven, blocked] {
        let run = |seed| get_fruit(&estimate(&survey, &Settings { seed, ..Settings::default() }).unwrap());
        let first = run(0);
        let figures =
            |total: Summary| [total.median, total.lower, total.upper, total.mean.unwrap(), total.sd.unwrap()];
        let error = first.mc_error;
        for other in (1..6).map(run) {
            assert_ne!(other, first);
            let errors = [error.median, error.lower, error.upper, error.mean, error.sd];
            for ((a, b), error) in figures(first).into_iter().zip(figures(other)).zip(errors) {
                assert!((a - b).abs() < 4.0 * 2f64.sqrt() * error, "{first:?} {other:?}");
            }
        }
    }
    // A 2% shift in the mango data is then more than twenty standard errors.
    assert!(get_weight_kg(&estimate_by_default(&build_mango_survey())).mc_error.median < 0.001 * 21_365.0);
}

#[test]
fn replants_move_the_estimate_as_they_move_the_sample_mean() {
    for replant in [0.0, 2.0, 20.0] {
        let counts: Vec<f64> =
            (0..30).map(|tree| if tree < 3 { replant } else { f64::from(168 + 2 * tree) }).collect();
        assert_near(
            get_fruit(&estimate_by_default(&build_count_survey(1000, &counts))).median,
            counts.iter().sum::<f64>() / 0.03,
            0.01,
        );
    }
}

#[test]
fn more_fruit_on_light_trees_raises_the_estimate() {
    let medians = [0.0, 1.0, 3.0, 10.0, 40.0].map(|light| {
        get_fruit(&estimate_by_default(&build_count_survey(
            1000,
            &[vec![light; 28], vec![200.0, 150.0]].concat(),
        )))
        .median
    });
    assert!(medians.is_sorted(), "{medians:?}");
}

fn generate_value() -> impl Strategy<Value = Option<f64>> {
    prop_oneof![2 => Just(None), 1 => Just(Some(0.0)), 6 => (1.0..500.0).prop_map(Some), 1 => (-8.0..14.0).prop_map(|power| Some(10f64.powf(power)))]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_sheet_gives_ordered_finite_totals_in_any_row_order(
        rows in prop::collection::vec((0..3_usize, generate_value(), generate_value(), generate_value()), 1..12),
        sizes in prop::collection::vec(prop_oneof![Just(12), 13..100_u64, Just(Survey::MAX_TREES)], 1..4),
    ) {
        let tree = |&(block, count, fruit_grams, yield_kg): &(usize, _, _, _)| {
            SampledTree { count, fruit_grams, yield_kg, ..SampledTree::default() }.in_block((block % sizes.len()).to_string())
        };
        let mut survey = Survey {
            blocks: sizes.iter().enumerate().map(|(block, &trees)| Block::new(block.to_string(), trees)).collect(),
            sample: rows.iter().map(tree).collect(),
            roster: None,
        };
        prop_assume!(survey.sample.iter().any(|tree| tree.count > Some(0.0) || tree.yield_kg > Some(0.0)));
        let harvest = estimate(&survey, &build_trial_settings(1)).unwrap();

        let seen = |value: fn(&SampledTree) -> Option<f64>| survey.sample.iter().filter_map(value).sum::<f64>();
        for (total, seen) in [(harvest.farm.net.fruit, seen(|tree| tree.count)), (harvest.farm.net.weight_kg, seen(|tree| tree.yield_kg))] {
            let Some(total) = total else { continue };
            prop_assert!(seen * (1.0 - 1e-9) <= total.lower && total.lower <= total.median, "{total:?}");
            prop_assert!(total.median <= total.upper && total.upper.is_finite(), "{total:?}");
        }
        survey.sample.reverse();
        survey.blocks.reverse();
        prop_assert_eq!(estimate(&survey, &build_trial_settings(1)).unwrap().draws, harvest.draws);
    }
}

#[test]
fn estimate_is_scale_equivariant() {
    let yields = [0., 3., 40., 12., 0., 150., 22., 7., 61.];
    let total = |unit: f64| {
        get_weight_kg(&estimate_by_default(&Survey::new(
            500,
            yields.map(|kg| SampledTree::harvested(kg * unit)),
        )))
    };
    for unit in [1e-9, 2.204_62, 1e9] {
        assert_near(total(unit).lower, unit * total(1.0).lower, 1e-9);
        assert_near(total(unit).upper, unit * total(1.0).upper, 1e-9);
    }
}

//! Quick counts on many trees, calibrated by careful counts on a few.

use std::assert_matches;

use windrow_crop::evaluation::CountingMethod::QuickCounts;
use windrow_crop::evaluation::QuickCountSpec;
use windrow_crop::{DesignError, Measure, RecordLocation};

use super::*;

/// Fifty trees with a mean of 100 fruit, of which `counter` sees `fraction`. Ten light ones are counted carefully.
fn build_records(counter: &str, fraction: f64) -> Vec<SampledTree> {
    let build_record = |index: u32| {
        let count = 51.0 + 2.0 * f64::from(index);
        let error = [1.02, 0.98][index as usize / 3 % 2];
        SampledTree {
            count: (index < 30 && index.is_multiple_of(3)).then_some(count),
            quick_count: Some(fraction * count * error),
            counter: Some(counter.into()),
            line: Some(u64::from(index) + 2),
            ..SampledTree::default()
        }
    };
    (0..50).map(build_record).collect()
}

#[test]
fn each_counter_has_a_calibration() {
    let survey = Survey::new(1000, [build_records("Eye", 0.6), build_records("Camera", 0.9)].concat());
    let actual = estimate_by_default(&survey);
    assert_near(get_fruit(&actual).median, 100_000.0, 0.02);
    assert_near(actual.farm.classical.fruit.unwrap().estimate, 78_000.0, 1e-9);
    assert_eq!((actual.farm.sampled, list_warning_codes(&actual)), (100, vec![]));
    let summary = actual.design.quick_counts.unwrap();
    for (calibration, (name, fraction)) in summary.counters.iter().zip([("Camera", 0.9), ("Eye", 0.6)]) {
        assert_eq!((calibration.counter.as_deref(), calibration.paired_count), (Some(name), 10));
        assert!((calibration.ratio.lower..calibration.ratio.upper).contains(&fraction));
        assert_near(calibration.ratio.median, fraction, 0.02);
    }
    assert!(summary.best_quick_per_careful > 10.0);
}

#[test]
fn result_is_invariant_to_record_order_and_quick_count_scale() {
    let records = build_records("A", 0.5);
    let expected = get_fruit(&estimate_by_default(&Survey::new(1000, records.clone())));
    assert_eq!(get_fruit(&estimate_by_default(&Survey::new(1000, records.into_iter().rev()))), expected);
    assert_near(
        get_fruit(&estimate_by_default(&Survey::new(1000, build_records("A", 5e6)))).upper,
        expected.upper,
        1e-6,
    );
}

#[test]
fn quick_counts_on_careful_trees_alone_change_nothing() {
    let survey =
        Survey::new(1000, COUNTS.map(|count| SampledTree::counted(count).with_quick_count(count / 2.0)));
    let actual = estimate_by_default(&survey);
    assert_eq!(get_fruit(&actual), get_fruit(&estimate_by_default(&build_count_survey(1000, &COUNTS))));
    assert_near(actual.design.quick_counts.unwrap().counters[0].ratio.median, 0.5, 0.01);
}

#[test]
fn yields_calibrate_quick_counts_and_weights_follow_counts() {
    let convert = |convert: fn(SampledTree) -> SampledTree| {
        estimate_by_default(&Survey::new(1000, build_records("A", 0.5).into_iter().map(convert)))
    };
    let harvested =
        convert(|tree| SampledTree { count: None, yield_kg: tree.count.map(|n| 0.2 * n), ..tree });
    assert_eq!(harvested.design.quick_counts.as_ref().unwrap().measure, Measure::Weight);
    let weighed = convert(|tree| SampledTree { fruit_grams: tree.count.and(Some(200.0)), ..tree });
    [harvested, weighed].iter().for_each(|actual| assert_near(get_weight_kg(actual).median, 20_000.0, 0.03));
}

#[test]
fn quick_counting_every_tree_is_not_a_census() {
    let total = get_fruit(&estimate_by_default(&Survey::new(50, build_records("A", 0.5))));
    assert!(total.lower < 5000.0 && 5000.0 < total.upper && compute_width(total) < 750.0, "{total:?}");
}

#[test]
fn coverage_is_nominal_and_error_falls() {
    let spec = FarmSpec::from_block(BlockSpec::new(1, 300));
    for (noise_sd, max_error_ratio) in [(0.1, 0.4), (0.25, 0.7), (0.7, 1.4)] {
        let method = QuickCounts(QuickCountSpec::new(noise_sd));
        let scores =
            Scores::from_trials(300, |seed| spec.simulate(seed)?.run_counting_trial(method, 60, seed))
                .unwrap();
        assert_coverage(&scores.model, 0.85..0.96);
        assert!(scores.ratio_to_classical(IntervalScore::squared_error) < max_error_ratio);
    }
}

#[test]
fn calibration_error_does_not_average_out_over_blocks() {
    let spec = FarmSpec::from_blocks(vec![BlockSpec::new(1, 20); 12], 0.3);
    let method =
        QuickCounts(QuickCountSpec { careful_interval: 30, block_sd: 0.1, ..QuickCountSpec::new(0.2) });
    let scores =
        Scores::from_trials(120, |seed| spec.simulate(seed)?.run_counting_trial(method, 20, seed)).unwrap();
    assert_coverage(&scores.model, 0.83..0.98);
    assert_coverage(&scores.blocks, 0.85..0.97);
}

#[test]
fn counter_without_careful_counts_is_reported_with_a_line() {
    let uncalibrated = build_records("B", 0.5).into_iter().skip(40);
    let survey = Survey::new(1000, build_records("A", 0.5).into_iter().chain(uncalibrated.clone()));
    for survey in [survey, Survey::new(1000, uncalibrated)] {
        let kind = DesignError::NoCalibration { counter: Some("B".into()) };
        assert_eq!(
            estimate(&survey, &build_trial_settings(0)).err(),
            Some(EstimateError::Design { location: RecordLocation::Line(42), kind })
        );
    }
    let thin = Survey::new(1000, build_records("A", 0.5).into_iter().skip(25));
    assert_matches!(
        estimate_by_default(&thin).warnings.as_slice(),
        [Warning::FewCalibrationTrees { paired_count: 1, .. }]
    );
}

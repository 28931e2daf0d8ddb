//! Counts with weights on all, some or none of the trees.

use windrow_crop::{RecordLocation, Source};
use windrow_dist::variate::{sample_gamma, sample_normal};
use windrow_sim::Streams;

use super::*;

#[test]
fn each_measure_alone_gives_only_its_own_total() {
    assert_eq!(estimate_by_default(&build_count_survey(1800, &[0., 80., 70.])).farm.net.weight_kg, None);
    let yields =
        COUNTS.into_iter().zip(GRAMS).map(|(count, grams)| SampledTree::harvested(count * grams / 1000.0));
    let by_yield = estimate_by_default(&Survey::new(1800, yields));
    assert_eq!(by_yield.farm.net.fruit, None);
    assert_near(
        get_weight_kg(&by_yield).median,
        get_weight_kg(&estimate_by_default(&build_mango_survey())).median,
        5e-3,
    );
}

#[test]
fn small_fruit_on_heavy_trees_narrow_the_weight() {
    let counts = [40., 55., 70., 85., 100., 115., 130., 145., 160., 175.];
    let grams = |count: f64| 400.0 * (count / 100.0).powf(-0.5);
    let weighing = |weighed: fn(f64) -> bool| {
        let tree = |count| SampledTree {
            fruit_grams: weighed(count).then(|| grams(count)),
            ..SampledTree::counted(count)
        };
        estimate_by_default(&Survey::new(1000, counts.map(tree)))
    };
    let expected: f64 = counts.iter().map(|&count| count * grams(count) / 10.0).sum();
    for harvest in [weighing(|_| true), weighing(|count| count <= 115.0)] {
        assert_near(get_weight_kg(&harvest).median, expected, 0.025);
        assert!(
            compute_width(get_weight_kg(&harvest)) / expected
                < 0.65 * compute_width(get_fruit(&harvest)) / get_fruit(&harvest).median
        );
    }
}

#[test]
fn slope_is_shrunk_with_three_similar_trees() {
    let mut survey = build_count_survey(1800, &[80., 78., 82., 120., 125., 118.]);
    survey.sample.iter_mut().zip([400., 410., 390.]).for_each(|(tree, grams)| tree.fruit_grams = Some(grams));
    let harvest = estimate_by_default(&survey);
    assert_near(get_weight_kg(&harvest).median, 1800.0 * 100.5 * 0.4, 0.03);
    assert_eq!(list_warning_codes(&harvest), ["few-weighed"]);
    assert_eq!(harvest.uncertainty.weight_kg.unwrap()[1].source, Source::FruitWeight);
}

#[test]
fn partial_records_are_calibrated() {
    let mut hit_counts = [0; 2];
    for trial in 0..800 {
        let rng = &mut Streams::new(trial).stream(0);
        let tree = |_| {
            let count = sample_gamma(40.0, rng);
            (count, count.powf(0.8) * (0.15 * sample_normal(rng)).exp())
        };
        let trees: Vec<(f64, f64)> = (0..200).map(tree).collect();
        // Four trees have both records, ten only a count and six only a yield.
        let record = |(index, &(count, kg)): (usize, &(f64, f64))| SampledTree {
            count: (index < 14).then_some(count),
            yield_kg: (!(4..14).contains(&index)).then_some(kg),
            ..SampledTree::default()
        };
        let harvest = estimate(
            &Survey::new(200, trees[..20].iter().enumerate().map(record)),
            &build_trial_settings(trial),
        )
        .unwrap();
        let contains = |total: Summary, truth: f64| u32::from((total.lower..=total.upper).contains(&truth));
        hit_counts[0] += contains(get_fruit(&harvest), trees.iter().map(|tree| tree.0).sum());
        hit_counts[1] += contains(get_weight_kg(&harvest), trees.iter().map(|tree| tree.1).sum());
    }
    assert!(
        hit_counts.iter().all(|&count| (0.86..0.95).contains(&(f64::from(count) / 800.0))),
        "{hit_counts:?}"
    );
}

#[test]
fn census_with_partial_weights_is_exact_in_fruit_only() {
    let mut survey = build_mango_survey();
    survey.blocks[0].trees = Some(10);
    survey.sample[5..].iter_mut().for_each(|tree| tree.fruit_grams = None);
    let harvest = estimate_by_default(&survey);
    assert_eq!(get_fruit(&harvest), Summary::from_constant(750.0));
    assert!((0.1..0.4).contains(&(compute_width(get_weight_kg(&harvest)) / get_weight_kg(&harvest).median)));
}

#[test]
fn weighed_blocks_keep_their_fruit_weight_and_unweighed_ones_are_pooled() {
    let mut survey =
        build_block_survey(&[("Large", 100, &COUNTS), ("Small", 100, &COUNTS), ("Unknown", 100, &COUNTS)]);
    for (index, grams) in [(0, 590.), (1, 600.), (2, 610.), (10, 195.), (11, 200.), (12, 205.)] {
        survey.sample[index].fruit_grams = Some(grams);
    }
    let harvest = estimate_by_default(&survey);
    let [large, small, unknown] = [0, 1, 2].map(|block| harvest.blocks[block].totals.net.weight_kg.unwrap());
    assert_near(large.median, 7500.0 * 0.6, 0.02);
    assert_near(small.median, 7500.0 * 0.2, 0.02);
    assert!(unknown.lower < 1.2 * small.median && unknown.upper > large.median / 1.2, "{unknown:?}");
    assert!(list_warning_codes(&harvest).contains(&"unweighed-block"));
}

#[test]
fn weight_only_record_is_used() {
    let mut survey = build_count_survey(1800, &COUNTS);
    survey.sample.extend(GRAMS.map(|grams| SampledTree::default().with_fruit_grams(grams)));
    let harvest = estimate_by_default(&survey);
    assert_near(get_weight_kg(&harvest).median, 135.0 * 157.8, 0.01);
    assert_eq!((harvest.farm.sampled, harvest.farm.weighed), (10, 10));
}

#[test]
fn identical_fruit_weights_give_a_warning() {
    let survey = Survey::new(1800, COUNTS.map(|count| SampledTree::counted(count).with_fruit_grams(400.0)));
    assert_eq!(list_warning_codes(&estimate_by_default(&survey)), ["identical-fruit-weights"]);
}

#[test]
fn implausible_weights_give_warnings() {
    let mut survey = build_mango_survey();
    survey.sample[0].yield_kg = Some(10.5);
    survey.sample[1] = SampledTree { line: Some(3), yield_kg: Some(25.0), ..survey.sample[1].clone() };
    assert_eq!(
        estimate_by_default(&survey).warnings,
        [Warning::YieldDisagrees { locations: vec![RecordLocation::Line(3)] }]
    );

    let mut survey = build_count_survey(1800, &COUNTS);
    let in_kilograms = Settings { fruit_grams: Some("0.4".parse().unwrap()), ..Settings::default() };
    assert_eq!(list_warning_codes(&estimate(&survey, &in_kilograms).unwrap()), ["implausible-fruit-weight"]);
    survey.sample.push(SampledTree::counted(0.0).with_fruit_grams(150.0));
    assert_eq!(list_warning_codes(&estimate_by_default(&survey)), ["only-bare-trees-weighed"]);
    survey.sample[0].yield_kg = Some(10_500.0);
    assert_eq!(
        list_warning_codes(&estimate_by_default(&survey)),
        ["implausible-fruit-weight", "few-weighed"]
    );
}

#[test]
fn count_and_weight_draws_are_paired() {
    let counts = [35., 220., 90., 150., 20., 130., 70., 250., 60., 145.];
    let sample = counts
        .into_iter()
        .zip([248., 252.].repeat(5))
        .map(|(count, grams)| SampledTree::counted(count).with_fruit_grams(grams));
    let draws = estimate_by_default(&Survey::new(1000, sample)).draws;
    let mut fruit_kg: Vec<f64> =
        draws.weight_kg.unwrap().iter().zip(draws.fruit.unwrap()).map(|(kg, count)| kg / count).collect();
    for end in windrow_dist::compute_quantiles(&mut fruit_kg, &[0.05, 0.95]).unwrap() {
        assert_near(end, 0.25, 0.03);
    }
}

#[test]
fn counted_trees_that_yielded_nothing_lower_the_weight() {
    let records = [(100., 0.), (100., 0.), (100., 20.), (90., 18.), (110., 22.)].repeat(6);
    let sample = records
        .into_iter()
        .map(|(count, kg)| SampledTree { yield_kg: Some(kg), ..SampledTree::counted(count) });
    assert_near(get_weight_kg(&estimate_by_default(&Survey::new(1000, sample))).median, 12_000.0, 0.03);
}

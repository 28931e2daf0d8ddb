//! Input that cannot support an answer.

use windrow_crop::Roster;

use super::*;

#[track_caller]
fn assert_refused(survey: &Survey, expected: &str) {
    let message = estimate(survey, &Settings::default()).unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn empty_bare_or_oversized_samples_are_rejected() {
    assert_refused(&build_count_survey(1800, &[]), "no tree has a count");
    assert_refused(&build_count_survey(1800, &[0.0; 10]), "none of the 10 sampled trees");
    assert_refused(&build_count_survey(9, &COUNTS), "only 9");
    assert_refused(&build_block_survey(&[("East", 900, &COUNTS), ("West", 1, &[1., 2.])]), "\"West\"");
    assert_refused(&build_count_survey(0, &COUNTS), "has 0 trees");
    assert_refused(&build_count_survey(Survey::MAX_TREES + 1, &COUNTS), "from 1 to");
}

#[test]
fn invalid_value_error_has_its_line() {
    for value in [-1.0, f64::NAN, f64::INFINITY, 1e200] {
        let mut survey = build_mango_survey();
        survey.sample[3] = SampledTree { line: Some(5), ..SampledTree::counted(value) };
        assert_refused(&survey, "line 5: the count");
    }
}

#[test]
fn blank_tree_is_missing_with_a_warning() {
    let mut survey = build_count_survey(1800, &COUNTS);
    survey.sample.push(SampledTree { line: Some(12), ..SampledTree::default() });
    let with_blank = estimate_by_default(&survey);
    assert_eq!(get_fruit(&with_blank), get_fruit(&estimate_by_default(&build_count_survey(1800, &COUNTS))));
    assert!(with_blank.warnings[0].to_string().starts_with("line 12"));
}

#[test]
fn every_tree_needs_exactly_one_block() {
    let changed = |change: fn(&mut Survey)| {
        let mut survey = build_block_survey(&[("East", 900, &COUNTS[..5]), ("West", 900, &COUNTS[5..])]);
        change(&mut survey);
        survey
    };
    assert_refused(&changed(|survey| survey.sample[0].block = Some("Est".into())), "\"Est\"");
    assert_refused(&changed(|survey| survey.sample[0].block = None), "sampled tree 1: the tree has no block");
    assert_refused(&changed(|survey| survey.blocks[1].name = "East".into()), "given twice");
    assert_refused(&changed(|survey| survey.blocks[1].trees = None), "\"West\" is not given");
    assert_refused(&changed(|survey| survey.blocks[1].hectares = Some(0.0)), "area");
}

#[test]
fn sample_inconsistent_with_the_roster_is_rejected() {
    let listed = |indices: [usize; 2], blocks| Survey {
        blocks,
        sample: indices
            .map(|index| SampledTree { roster_index: Some(index), ..SampledTree::counted(5.0) })
            .into(),
        roster: Roster::from_rows(4, 5).ok(),
    };
    assert_refused(&listed([0, 20], Vec::new()), "no index in the roster");
    assert_refused(&listed([3, 3], Vec::new()), "sampled already");
    assert_refused(&listed([0, 1], vec![Block::new("", 25)]), "the roster lists 20");
}

#[test]
fn input_beyond_the_limits_is_rejected() {
    let too_many = Settings { draws: Some(Settings::MAX_DRAWS + 1), ..Settings::default() };
    assert!(estimate(&build_mango_survey(), &too_many).unwrap_err().to_string().contains("100 to 10000000"));
    let blocks = (0..=Survey::MAX_BLOCKS).map(|block| Block::new(block.to_string(), 10)).collect();
    assert_refused(&Survey { blocks, ..build_mango_survey() }, "limit is 5000");
}

#[test]
fn extreme_level_raises_the_draw_count_or_is_rejected() {
    let estimate_at = |level: &str| {
        estimate(
            &build_count_survey(1800, &COUNTS),
            &Settings { level: level.parse().unwrap(), ..Settings::default() },
        )
    };
    assert_eq!(estimate_at("99.9%").unwrap().draws.fruit.unwrap().len(), 200_000);
    assert!(estimate_at("99.9999%").unwrap_err().to_string().contains("too extreme"));
}

#[test]
fn sample_without_fruit_bounds_the_bearing_fraction() {
    let get_bound = |survey: &Survey| match estimate(survey, &Settings::default()) {
        Err(EstimateError::NoFruit { max_bearing_fraction, .. }) => max_bearing_fraction,
        other => panic!("{other:?}"),
    };
    // Ten bare trees have a probability of 5% when this fraction bears.
    let expected = 1.0 - 0.05_f64.powf(0.1);
    assert_near(get_bound(&build_count_survey(1800, &[0.0; 10])), expected, 1e-9);
    assert_near(
        get_bound(&build_block_survey(&[("A", 900, &[0.0; 10]), ("B", 900, &[])])),
        expected.midpoint(1.0),
        1e-9,
    );
    assert_refused(&build_count_survey(1800, &[0.0; 10]), "26%");
}

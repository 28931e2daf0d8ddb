//! Corrections from earlier seasons, and reviews of a forecast.

use std::assert_matches;

use windrow_crop::history::{
    Delivery, HistoryCorrection, HistoryError, HistoryWarning, SavedForecast, SavedTotal, SeasonRecord,
    StatedFactors, apply_history, review_forecast, validate_history,
};
use windrow_crop::{Block, Factor, Harvest, HarvestPosterior, SampledTree, Settings, Survey};

use crate::{assert_near, compute_width, get_weight_kg};

/// Two blocks of 50,000 kg, known to about 1%.
fn build_survey() -> Survey {
    let sample = |block| {
        (0..30).map(move |index| SampledTree::harvested(45.0 + f64::from(index % 3) * 5.0).in_block(block))
    };
    Survey {
        blocks: vec![Block::new("A", 1000), Block::new("B", 1000)],
        sample: sample("A").chain(sample("B")).collect(),
        roster: None,
    }
}

/// One season for each ratio, with a row for each block. B's ratio is `block_ratio` times A's.
fn build_history(ratios: &[f64], block_ratio: f64, factors: Option<&str>) -> Vec<SeasonRecord> {
    let build = |(season, block, ratio): (usize, &str, f64)| SeasonRecord {
        block: Some(block.to_owned()),
        factors: factors.map(|text| text.parse().unwrap()),
        ..SeasonRecord::new(season.to_string(), 4e4, 4e4 * ratio)
    };
    ratios
        .iter()
        .enumerate()
        .flat_map(|(season, &ratio)| [(season, "A", ratio), (season, "B", ratio * block_ratio)])
        .map(build)
        .collect()
}

fn try_correct(
    history: &[SeasonRecord],
    factors: &[(&str, &str)],
) -> Result<(Harvest, HistoryCorrection), HistoryError> {
    let factors = factors
        .iter()
        .map(|(name, range)| Factor::from_name(name, range.parse().unwrap(), None).unwrap())
        .collect();
    let settings = Settings { factors, ..Settings::default() };
    let mut posterior = HarvestPosterior::fit(&build_survey(), &settings)?;
    let correction = apply_history(history, &mut posterior)?;
    Ok((posterior.summarize()?, correction))
}

const STEADY: [f64; 8] = [1.17, 1.22, 1.18, 1.24, 1.2, 1.16, 1.21, 1.22];

#[test]
fn bias_is_learnt_and_uncorrected_forecast_is_kept() {
    let (harvest, correction) = try_correct(&build_history(&STEADY, 1.0, None), &[]).unwrap();
    assert_near(correction.bias.median, 1.2, 0.01);
    assert_near(get_weight_kg(&harvest).median, 120_000.0, 0.015);
    assert_near(correction.uncorrected.weight_kg.unwrap(), 100_000.0, 0.01);
    assert!(correction.season_sd.upper < 0.07 && correction.warnings.is_empty(), "{correction:?}");
}

#[test]
fn interval_is_wide_after_one_season_or_erratic_seasons() {
    let compute_width = |ratios: &[f64]| {
        compute_width(get_weight_kg(&try_correct(&build_history(ratios, 1.0, None), &[]).unwrap().0))
            / 120_000.0
    };
    let (steady, single, erratic) =
        (compute_width(&STEADY), compute_width(&[1.2]), compute_width(&[0.9, 1.5, 1.0, 1.4, 1.2, 1.3]));
    assert!(steady < 0.16 && single > 0.35 && erratic > 0.5, "{steady} {single} {erratic}");
}

#[test]
fn lasting_block_bias_applies_to_its_block() {
    let (harvest, correction) = try_correct(&build_history(&STEADY, 0.8, None), &[]).unwrap();
    let [first, second] = [0, 1].map(|block| harvest.blocks[block].totals.net.weight_kg.unwrap().median);
    assert_near(second / first, 0.8, 0.02);
    assert_near(correction.block_bias["B"].median, 0.96, 0.02);
}

#[test]
fn farm_rows_and_row_order_give_the_same_bias() {
    let mut history = build_history(&STEADY, 1.0, None);
    let expected = try_correct(&history, &[]).unwrap().1.bias;
    history.reverse();
    assert_eq!(try_correct(&history, &[]).unwrap().1.bias, expected);
    let farm_rows: Vec<_> = STEADY
        .iter()
        .zip(0..)
        .map(|(ratio, season)| SeasonRecord::new(format!("{season}"), 8e4, 8e4 * ratio))
        .collect();
    assert_near(try_correct(&farm_rows, &[]).unwrap().1.bias.median, expected.median, 0.01);
}

#[test]
fn recurring_effects_are_corrected_once() {
    // Deliveries are 1.2 times the counts in every case, however the forecasts allowed for that.
    for (earlier, earlier_multiplier, current) in [
        ("none", 1.0, &[("counter", "1.2")][..]),
        ("none", 1.0, &[("drop", "0.8")]),
        ("counter=1.1", 1.1, &[("undercount", "1.3")]),
        ("pack-out=0.8", 0.8, &[]),
        ("drop=0.9", 0.9, &[("drop", "0.9")]),
    ] {
        let history = build_history(&STEADY.map(|ratio| ratio / earlier_multiplier), 1.0, Some(earlier));
        assert_near(get_weight_kg(&try_correct(&history, current).unwrap().0).median, 120_000.0, 0.015);
    }
    let history = build_history(&STEADY, 1.0, Some("none"));
    assert_near(get_weight_kg(&try_correct(&history, &[("hail", "0.7")]).unwrap().0).median, 84_000.0, 0.015);
}

#[test]
fn stated_range_is_not_added_to_the_variation_between_seasons() {
    let history = build_history(&[1.0, 1.3, 1.1, 1.35, 1.2, 1.25, 1.05, 1.4], 1.0, Some("drop=0.85"));
    let compute_width =
        |range| compute_width(get_weight_kg(&try_correct(&history, &[("drop", range)]).unwrap().0));
    assert_near(compute_width("0.75..0.963"), compute_width("0.85"), 0.05);
}

#[test]
fn unrecorded_factors_reject_a_counting_factor_and_warn_of_others() {
    let history = build_history(&STEADY, 1.0, None);
    assert_matches!(
        try_correct(&history, &[("counter", "1.2")]),
        Err(HistoryError::BiasCorrectedTwice { .. })
    );
    assert_matches!(
        try_correct(&history, &[("pack-out", "0.8")]).unwrap().1.warnings[..],
        [HistoryWarning::FactorsNotRecorded { .. }]
    );
}

#[test]
fn rejects_repeated_seasons_and_implausible_ratios() {
    let build = |line, block: Option<&str>, actual_kg| SeasonRecord {
        line,
        block: block.map(str::to_owned),
        ..SeasonRecord::new("2026", 100.0, actual_kg)
    };
    for (first, second) in [(None, None), (Some("A"), Some("A")), (Some("A"), None), (None, Some("A"))] {
        let result = validate_history(&[build(2, first, 90.0), build(3, second, 95.0)]);
        assert_matches!(result, Err(HistoryError::RepeatedSeason { line: 3, first_line: 2, .. }));
    }
    assert_matches!(
        validate_history(&[build(2, None, 0.1)]),
        Err(HistoryError::ImplausibleRatio { line: 2, .. })
    );
}

#[test]
fn factors_round_trip_through_text() {
    let factors = StatedFactors(vec![("drop".to_owned(), 0.9), ("pack-out".to_owned(), 0.8125)]);
    assert_eq!(factors.to_string().parse(), Ok(factors));
    assert!("drop".parse::<StatedFactors>().is_err());
}

#[test]
fn review_sums_deliveries_and_records_the_uncorrected_forecast() {
    let build = |median: f64| SavedTotal {
        median,
        interval: (0.9 * median, 1.1 * median),
        uncorrected: 0.8 * median,
        factors: None,
    };
    let blocks = vec![("A".to_owned(), build(100.0)), ("B".to_owned(), build(200.0))];
    let forecast = SavedForecast { farm: build(300.0), blocks, varieties: Vec::new() };
    let review = |rows: &[(&str, f64)]| {
        let deliver = |&(block, weight_kg): &(&str, f64)| Delivery {
            line: 2,
            block: Some(block.to_owned()),
            variety: None,
            weight_kg,
        };
        review_forecast(&forecast, &Vec::from_iter(rows.iter().map(deliver)), "2027")
    };
    let complete = review(&[("A", 70.0), ("B", 190.0), ("A", 55.0)]).unwrap();
    assert_eq!(
        Vec::from_iter(complete.blocks.iter().map(|block| (block.1.actual_kg, block.1.within_range))),
        [(125.0, false), (190.0, true)]
    );
    assert_near(complete.farm.unwrap().error.unwrap(), 0.05, 1e-9);
    assert_eq!(Vec::from_iter(complete.records.iter().map(|record| record.forecast_kg)), [80.0, 160.0]);

    let partial = review(&[("B", 190.0)]).unwrap();
    assert!(partial.farm.is_none() && partial.farm_record.is_none() && partial.records.len() == 1);
    assert_eq!(review(&[("A", 0.0), ("B", 190.0)]).unwrap().records.len(), 1);
    assert_matches!(review(&[("C", 1.0)]), Err(HistoryError::UnknownName { line: 2, .. }));
    assert_matches!(review(&[("A", 0.1), ("B", 0.2)]), Err(HistoryError::ImplausibleTotal { .. }));
}

//! Varieties, and assumptions that differ between blocks.

use std::assert_matches;

use windrow_crop::evaluation::{FruitWeightSpec, VarietyFarmSpec};
use windrow_crop::{
    Advice, Amount, Decisions, Factor, HarvestPosterior, Measure, Scoped, Source, Stage, Totals, Uncertain,
};

use super::*;

fn parse_value(text: &str) -> Option<Uncertain> {
    Some(text.parse().unwrap())
}

fn build_factor(name: &str, multiplier: &str) -> Factor {
    Factor::from_name(name, multiplier.parse().unwrap(), None).unwrap()
}

fn build_scoped<T>(name: &str, value: T) -> Scoped<T> {
    Scoped { scope: name.into(), value }
}

/// Three blocks of `tree_count` trees with 75 fruit a tree, not in order of name. With 10 it is a full count.
fn build_variety_survey(tree_count: u64) -> Survey {
    let mut survey = build_block_survey(&["C", "A", "B"].map(|name| (name, tree_count, &COUNTS[..])));
    for (block, (variety, grams, pack_out)) in
        survey.blocks.iter_mut().zip([("Fuji", "250", "0.9"), ("Gala", "150", "0.8"), ("Gala", "200", "0.5")])
    {
        block.variety = Some(variety.into());
        block.fruit_grams = parse_value(grams);
        block.factors = vec![build_factor("pack-out", pack_out)];
    }
    survey
}

fn get_median_kg(totals: &Totals) -> f64 {
    totals.net.weight_kg.unwrap().median
}

#[test]
fn full_count_gives_exact_totals_bins_and_contracts_at_every_level() {
    let mut survey = build_variety_survey(10);
    survey.blocks[0].bin_kg = parse_value("62.5");
    let to_amount = |value| Amount { value, measure: Measure::Weight };
    let decisions = Decisions {
        container: Some(to_amount(75.0)),
        scoped_contracts: vec![build_scoped("Gala", to_amount(164.0)), build_scoped("C", to_amount(170.0))],
        ..Decisions::default()
    };
    let harvest = estimate(&survey, &Settings { decisions, ..Settings::default() }).unwrap();
    let [fuji, gala] = &harvest.varieties[..] else { panic!("{:?}", harvest.varieties) };
    assert_eq!((fuji.name.as_str(), &gala.block_indices[..]), ("Fuji", &[1, 2][..]));
    assert_near(get_median_kg(&gala.totals), 750.0 * (0.15 * 0.8 + 0.2 * 0.5), 1e-12);
    assert_near(harvest.farm.picked.weight_kg.unwrap().median, 450.0, 1e-12);
    assert_eq!(gala.totals.fruit_grams.unwrap().median, 175.0);
    let bins = [&fuji.decisions, &gala.decisions, &harvest.decisions].map(|answers| answers.bins.unwrap());
    assert_eq!(
        bins.map(|bins| (bins.likely.value, bins.has_uniform_size)),
        [(3.0, true), (4.0, true), (7.0, false)]
    );
    let contracts = [&gala.decisions, &harvest.blocks[0].decisions, &harvest.decisions];
    assert_eq!(contracts.map(|answers| Some(answers.contract?.chance.value)), [Some(1.0), Some(0.0), None]);
    assert_near(harvest.picked_draws.get_block_draws(0, Measure::Weight).unwrap()[0], 187.5, 1e-12);
}

#[test]
fn most_specific_factor_of_a_name_takes_precedence() {
    let mut survey = build_variety_survey(10);
    survey.blocks[0].factors.clear();
    let compute_fractions = |scoped_factors| {
        let settings = Settings {
            factors: vec![build_factor("Pack_out", "0.7")],
            scoped_factors,
            ..Settings::default()
        };
        let blocks = estimate(&survey, &settings).unwrap().blocks;
        blocks.iter().map(|block| (block.totals.net.fruit.unwrap().median / 7.5).round()).collect::<Vec<_>>()
    };
    assert_eq!(compute_fractions(Vec::new()), [70.0, 80.0, 50.0]);
    let scoped = [("B", "0.95"), ("Gala", "0.6")]
        .map(|(name, value)| build_scoped(name, build_factor("packout", value)));
    assert_eq!(compute_fractions(scoped.into()), [70.0, 60.0, 95.0]);

    let settings = Settings { factors: vec![build_factor("pack-out", "0.7")], ..Settings::default() };
    assert_eq!(
        list_warning_codes(&estimate(&build_variety_survey(10), &settings).unwrap()),
        ["factor-overridden"]
    );
}

#[test]
fn ranges_of_one_name_do_not_cancel_over_blocks() {
    let mut survey = build_variety_survey(10);
    for (block, range) in survey.blocks.iter_mut().zip(["0.6..0.8", "0.7..0.9", "uniform(0.4,0.6)"]) {
        block.factors = vec![build_factor("pack-out", range)];
    }
    let total = get_fruit(&estimate_by_default(&survey));
    assert_near(total.lower, 750.0 * (0.6 + 0.7 + 0.41), 0.005);
    assert_near(total.upper, 750.0 * (0.8 + 0.9 + 0.59), 0.005);
}

#[test]
fn measured_fruit_weight_takes_precedence_in_its_own_block_only() {
    let mut survey = build_variety_survey(10);
    survey.sample.iter_mut().zip(GRAMS).for_each(|(tree, grams)| tree.fruit_grams = Some(grams));
    let harvest = estimate_by_default(&survey);
    let measured_kg: f64 = COUNTS.iter().zip(GRAMS).map(|(count, grams)| count * grams / 1000.0).sum();
    assert_near(get_median_kg(&harvest.blocks[0].totals), 0.9 * measured_kg, 1e-9);
    assert_near(get_median_kg(&harvest.blocks[1].totals), 0.8 * 112.5, 1e-9);
    assert_eq!(list_warning_codes(&harvest), ["stated-weight-unused"]);
    assert!(harvest.farm.classical.weight_kg.is_none());
}

#[test]
fn forecasts_add_up_although_medians_do_not() {
    let mut survey = build_variety_survey(1000);
    survey.sample = [("C", 5.0), ("C", 300.0), ("A", 20.0), ("A", 150.0), ("B", 90.0)]
        .map(|(block, count)| SampledTree::counted(count).in_block(block))
        .into();
    let harvest = estimate_by_default(&survey);
    let get_forecast = |totals: &Totals| totals.forecast.net.weight_kg.unwrap();
    let blocks = || harvest.blocks.iter().map(|block| &block.totals);
    assert!(blocks().map(get_median_kg).sum::<f64>() < 0.95 * get_weight_kg(&harvest).median);
    assert_near(blocks().map(get_forecast).sum(), get_weight_kg(&harvest).median, 1e-12);
    assert_near(blocks().skip(1).map(get_forecast).sum(), get_forecast(&harvest.varieties[1].totals), 1e-12);
}

#[test]
fn unsampled_block_follows_its_variety_in_any_input_order() {
    let light = COUNTS.map(|count| count / 4.0);
    let mut survey = build_block_survey(&[
        ("A", 1000, &COUNTS),
        ("B", 1000, &COUNTS),
        ("C", 1000, &light),
        ("D", 1000, &light),
        ("E", 1000, &[]),
    ]);
    for (block, variety) in survey.blocks.iter_mut().zip(["Gala", "Gala", "Fuji", "Fuji", "Fuji"]) {
        block.variety = Some(variety.into());
    }
    let unsampled = estimate_by_default(&survey).blocks[4].totals.net.fruit.unwrap();
    assert_near(unsampled.median, 18_750.0, 0.05);
    survey.blocks.reverse();
    assert_eq!(estimate_by_default(&survey).blocks[0].totals.net.fruit, Some(unsampled));
}

#[test]
fn coverage_is_nominal_at_each_level_and_varieties_reduce_the_error() {
    let fruit_weight = Some(FruitWeightSpec { slope: -0.15, tree_sd: 0.12, block_sd: 0.06 });
    let spec = VarietyFarmSpec {
        farm: FarmSpec { fruit_weight, ..FarmSpec::from_blocks(vec![BlockSpec::new(5, 20); 9], 0.15) },
        variety_count: 3,
        count_sd: 0.5,
        weight_sd: 0.25,
        sample_size: 4,
        expected_crop_sd: None,
        weighed_block_count: 6,
    };
    let [scores, unlabelled] = [true, false].map(|has_varieties| spec.score(has_varieties, 200).unwrap());
    for score in [&scores.farm, &scores.varieties, &scores.blocks] {
        assert_coverage(score, 0.85..0.96);
    }
    assert!(scores.blocks.squared_error() < 0.6 * unlabelled.blocks.squared_error());
}

#[test]
fn allocation_by_expected_crop_does_not_bias_the_total() {
    let mature = BlockSpec::new(5, 20);
    let blocks = [mature, mature, BlockSpec { mean: 50.0, row_count: 10, ..mature }].repeat(2);
    let spec = VarietyFarmSpec {
        farm: FarmSpec::from_blocks(blocks, 0.15),
        variety_count: 2,
        count_sd: 0.3,
        weight_sd: 0.0,
        sample_size: 4,
        expected_crop_sd: Some(0.25),
        weighed_block_count: 0,
    };
    let [scores, unlabelled] = [true, false].map(|has_varieties| spec.score(has_varieties, 200).unwrap());
    assert_coverage(&scores.farm, 0.85..0.96);
    assert!(
        scores.farm.bias().abs() < 0.02
            && scores.blocks.squared_error() < 0.7 * unlabelled.blocks.squared_error()
    );
}

#[test]
fn advice_sends_trees_to_the_block_that_packs_most() {
    let mut survey = build_variety_survey(1000);
    survey.blocks[0].fruit_grams = parse_value("1000");
    let decisions = Decisions { precision: Some("1%".parse().unwrap()), ..Decisions::default() };
    let advice = estimate(&survey, &Settings { decisions, ..Settings::default() }).unwrap().decisions.advice;
    assert_matches!(advice, Some(Advice::Count(more)) if more.by_block[0] > 4 * more.by_block[1]);
}

#[test]
fn supplied_draws_reach_their_own_block_and_the_sources_of_uncertainty() {
    let (survey, settings) = (build_variety_survey(10), Settings::default());
    let mut posterior = HarvestPosterior::fit(&survey, &settings).unwrap();
    let draw_count = posterior.draw_count();
    let alternating: Vec<f64> = [1.0, 2.0].into_iter().cycle().take(draw_count).collect();
    let draws = vec![alternating, vec![1.0; draw_count], vec![1.0; draw_count]];
    assert_matches!(posterior.set_fruit_grams(0, vec![100.0]), Err(EstimateError::BadSuppliedDraws { .. }));
    posterior.set_fruit_grams(0, vec![100.0; draw_count]).unwrap();
    posterior.add_factor("bias", Measure::Fruit, Stage::Picked, draws).unwrap();
    let harvest = posterior.summarize().unwrap();
    let picked = harvest.picked_draws.get_block_draws(0, Measure::Weight).unwrap();
    assert_eq!([picked[0], picked[1]], [75.0, 150.0]);
    let sources: Vec<_> =
        harvest.uncertainty.weight_kg.unwrap().into_iter().map(|part| part.source).collect();
    assert_eq!(sources, [Source::Factor("bias".into())]);
}

#[test]
fn incomplete_or_unknown_scopes_are_refused() {
    let run = |edit: fn(&mut Survey, &mut Settings)| {
        let (mut survey, mut settings) = (build_variety_survey(1000), build_trial_settings(1));
        edit(&mut survey, &mut settings);
        estimate(&survey, &settings).unwrap_err()
    };
    const ONE_TONNE: Amount = Amount { value: 1000.0, measure: Measure::Weight };
    assert_matches!(
        run(|_, settings| settings.decisions.scoped_contracts = vec![build_scoped("Braeburn", ONE_TONNE)]),
        EstimateError::UnknownScope { what: "contract", .. }
    );
    assert_matches!(
        run(|_, settings| settings.decisions.scoped_contracts = vec![build_scoped("Gala", ONE_TONNE); 2]),
        EstimateError::RepeatedContract { .. }
    );
    assert_matches!(
        run(|_, settings| settings.scoped_factors = vec![build_scoped("D", build_factor("drop", "0.9"))]),
        EstimateError::UnknownScope { what: "factor", .. }
    );
    assert_matches!(
        run(|survey, settings| {
            survey.blocks[0].variety = Some("A".into());
            settings.scoped_factors = vec![build_scoped("A", build_factor("drop", "0.9"))];
        }),
        EstimateError::AmbiguousScope { .. }
    );
    assert_eq!(
        run(|survey, _| survey.blocks[1].variety = None),
        EstimateError::VarietyMissing { block: "A".into() }
    );
    assert_eq!(
        run(|survey, _| survey.blocks[2].fruit_grams = None),
        EstimateError::FruitWeightMissing { block: "B".into() }
    );
    assert_eq!(
        run(|survey, _| survey.blocks[1].bin_kg = parse_value("400")),
        EstimateError::BinSizeMissing { block: "B".into() }
    );
}

//! Factors, and the answers read off the net totals.

use std::assert_matches;

use windrow_crop::{
    Advice, Amount, ContainerKind, Decisions, Factor, FactorError, Measure, Source, Stage, Uncertain,
    UncertainError,
};

use super::*;

fn build_factor(name: &str, multiplier: &str, acts_on: Measure) -> Factor {
    Factor { name: name.into(), multiplier: multiplier.parse().unwrap(), acts_on }
}

fn estimate_with(survey: &Survey, factors: Vec<Factor>, decisions: Decisions) -> Harvest {
    estimate(survey, &Settings { factors, decisions, ..Settings::default() }).unwrap()
}

fn build_weight_amount(value: f64) -> Option<Amount> {
    Some(Amount { value, measure: Measure::Weight })
}

#[test]
fn multiplier_parses_in_each_notation() {
    let read = |text: &str| text.parse::<Uncertain>().map(|value| value.to_string());
    for text in ["0.8..0.95", "0.8-0.95", "80-95%", "80% to 95 %", " 0.8 – 0.95"] {
        assert_eq!(read(text).unwrap(), "0.8..0.95", "{text}");
    }
    assert_eq!(
        [read("90%"), read("9e-1"), read("beta(18, 2)")].map(Result::unwrap),
        ["0.9", "0.9", "beta(18,2)"]
    );
    assert!(matches!(read("0.9..0.8"), Err(UncertainError::Backwards { .. })));
    assert!(matches!(read("most"), Err(UncertainError::Unreadable { .. })));
    for text in ["0", "-0.1", "nan", "inf", "normal(1,0.5)"] {
        assert!(matches!(read(text), Err(UncertainError::OutOfBounds { .. })), "{text}");
    }
}

#[test]
fn fruit_factors_change_both_totals_and_weight_factors_one() {
    let factors =
        vec![build_factor("drop", "0.9", Measure::Fruit), build_factor("growth", "1.5", Measure::Weight)];
    let (net, plain) = (
        estimate_with(&build_mango_survey(), factors, Decisions::default()),
        estimate_by_default(&build_mango_survey()),
    );
    assert_eq!(net.farm.gross.as_ref(), Some(&plain.farm.net));
    assert_near(get_fruit(&net).upper, 0.9 * get_fruit(&plain).upper, 1e-12);
    assert_near(get_weight_kg(&net).upper, 1.35 * get_weight_kg(&plain).upper, 1e-12);
}

#[test]
fn factor_range_is_the_census_interval_and_losses_are_capped_at_one() {
    let harvest = estimate_with(
        &build_count_survey(10, &COUNTS),
        vec![build_factor("pack-out", "0.7..0.98", Measure::Fruit)],
        Decisions::default(),
    );
    assert_near(get_fruit(&harvest).lower, 0.7 * 750.0, 0.005);
    assert_near(get_fruit(&harvest).upper, 0.98 * 750.0, 0.005);
    assert!(harvest.draws.fruit.unwrap().iter().all(|&total| total <= 750.0));
}

#[test]
fn variance_decomposition_matches_the_stated_variances() {
    let settings = Settings {
        factors: vec![build_factor("counter", "lognormal(0,0.1)", Measure::Fruit)],
        fruit_grams: Some("lognormal(6,0.2)".parse().unwrap()),
        ..Settings::default()
    };
    let harvest = estimate(&build_count_survey(1800, &COUNTS), &settings).unwrap();
    let gross = harvest.farm.gross.as_ref().unwrap().fruit.unwrap();
    assert_near(get_weight_kg(&harvest).median, gross.median * 6f64.exp() / 1000.0, 0.01);

    let sampling = (gross.sd.unwrap() / gross.median).powi(2);
    let expected =
        [(Source::Sampling, sampling), (Source::FruitWeight, 0.04), (Source::Factor("counter".into()), 0.01)];
    let shares = harvest.uncertainty.weight_kg.unwrap();
    assert_eq!(shares.len(), 3);
    for (actual, (source, variance)) in shares.into_iter().zip(expected) {
        assert_eq!(actual.source, source);
        assert_near(actual.share, variance / (sampling + 0.05), 0.1);
    }
}

#[test]
fn unusable_settings_give_warnings_or_errors() {
    let factors =
        vec![build_factor("growth", "1.2", Measure::Weight), build_factor("pack-out", "85", Measure::Fruit)];
    assert_eq!(
        list_warning_codes(&estimate_with(&build_count_survey(1800, &COUNTS), factors, Decisions::default())),
        ["factor-unused", "large-factor"]
    );
    let stated = Settings { fruit_grams: Some("400".parse().unwrap()), ..Settings::default() };
    assert_eq!(
        list_warning_codes(&estimate(&build_mango_survey(), &stated).unwrap()),
        ["stated-weight-unused"]
    );

    let decisions = Decisions { contract: build_weight_amount(1.0), ..Decisions::default() };
    let error = estimate(&build_count_survey(1800, &COUNTS), &Settings { decisions, ..Settings::default() });
    assert!(matches!(error, Err(EstimateError::MeasureMissing { what: "contract", .. })));
}

#[test]
fn answers_match_a_known_distribution() {
    // A full count of 1,000 kg times this factor is uniform from 500 to 1,500 kg.
    let survey = Survey::new(2, [400.0, 600.0].map(SampledTree::harvested));
    let decisions = Decisions {
        contract: build_weight_amount(1200.0),
        container: build_weight_amount(300.0),
        ..Decisions::default()
    };
    let answers =
        estimate_with(&survey, vec![build_factor("growth", "uniform(0.5,1.5)", Measure::Weight)], decisions)
            .decisions;

    let (at_least, chance) = (answers.at_least.weight_kg.unwrap(), answers.contract.unwrap().chance);
    assert!((at_least.value - 600.0).abs() < 4.0 * at_least.mc_error && at_least.mc_error < 3.0);
    assert!((chance.value - 0.3).abs() < 4.0 * chance.mc_error && chance.mc_error < 0.004);
    let containers = answers.containers.unwrap();
    assert_eq!((containers.likely.value, containers.enough.value), (4.0, 5.0));
}

#[test]
fn only_a_full_count_makes_a_contract_certain() {
    let contract = Some(Amount { value: 700.0, measure: Measure::Fruit });
    let get_probability = |trees| {
        let harvest = estimate_with(
            &build_count_survey(trees, &COUNTS),
            Vec::new(),
            Decisions { contract, ..Decisions::default() },
        );
        harvest.decisions.contract.unwrap().chance.value
    };
    assert_eq!(get_probability(10), 1.0);
    assert!((0.9999..1.0).contains(&get_probability(1800)));
}

#[test]
fn advice_follows_the_range_and_the_order_of_blocks() {
    let survey = build_block_survey(&[("West", 5000, &COUNTS[..5]), ("East", 500, &COUNTS[5..])]);
    let advice = |goal: &str, factors| {
        let decisions = Decisions { precision: Some(goal.parse().unwrap()), ..Decisions::default() };
        estimate_with(&survey, factors, decisions).decisions.advice.unwrap()
    };
    assert_eq!(advice("20%", Vec::new()), Advice::Reached);
    assert!(
        matches!(advice("2%", Vec::new()), Advice::Count(more) if more.by_block[0] > 3 * more.by_block[1])
    );
    let drop = vec![build_factor("drop", "0.7..0.9", Measure::Fruit)];
    assert!(matches!(advice("10%", drop), Advice::OutOfReach { best } if (best - 0.126).abs() < 0.005));
}

#[test]
fn bins_take_what_is_picked_and_trays_and_contracts_what_is_packed() {
    let survey = Survey::new(2, [4_000.0, 6_000.0].map(SampledTree::harvested));
    let answer = |container_kind| {
        let factors = vec![
            build_factor("drop", "0.9", Measure::Fruit),
            build_factor("pack-out", "0.5", Measure::Fruit),
        ];
        let (contract, container) = (build_weight_amount(5_000.0), build_weight_amount(400.0));
        estimate_with(
            &survey,
            factors,
            Decisions { contract, container, container_kind, ..Decisions::default() },
        )
    };
    let count_containers = |kind| answer(kind).decisions.containers.unwrap().enough.value;
    assert_eq!(
        [None, Some(ContainerKind::Bin), Some(ContainerKind::Tray)].map(count_containers),
        [23.0, 23.0, 12.0]
    );
    let harvest = answer(None);
    assert_eq!(
        (harvest.farm.picked.weight_kg.unwrap().median, get_weight_kg(&harvest).median),
        (9_000.0, 4_500.0)
    );
    assert_eq!(harvest.decisions.contract.unwrap().chance.value, 0.0);
}

#[test]
fn loss_at_an_unknown_stage_is_refused_only_for_bins() {
    let run = |container| {
        let (factors, decisions) = (
            vec![build_factor("hail", "0.8", Measure::Fruit)],
            Decisions { container, ..Decisions::default() },
        );
        estimate(&build_mango_survey(), &Settings { factors, decisions, ..Settings::default() })
            .map(|harvest| harvest.warnings)
    };
    assert_eq!(run(build_weight_amount(400.0)), Err(EstimateError::UnknownStage { name: "hail".into() }));
    assert_eq!(run(build_weight_amount(7.0)), Ok(Vec::new()));
}

#[test]
fn factor_names_fix_the_measure_and_stage_or_are_refused() {
    let classify = |name: &str, value: &str| {
        Factor::from_name(name, value.parse().unwrap(), None).map(|factor| (factor.acts_on, factor.stage()))
    };
    for (name, value, expected) in [
        ("June drop", "0.9", (Measure::Fruit, Stage::Picked)),
        ("counter", "1.1", (Measure::Fruit, Stage::Picked)),
        ("lag phase", "2", (Measure::Weight, Stage::Picked)),
        ("Pack-Out", "0.8", (Measure::Fruit, Stage::Packed)),
        ("weight shrinkage", "0.97", (Measure::Weight, Stage::Packed)),
        ("birds", "0.95", (Measure::Fruit, Stage::Picked)),
    ] {
        assert_eq!(classify(name, value), Ok(expected), "{name}");
    }
    assert_matches!(classify("size-culls", "0.85"), Err(FactorError::ConflictingWords { .. }));
    assert_matches!(classify("diameter-growth", "1.6"), Err(FactorError::LinearDimension { .. }));
    assert_matches!(classify("veraison", "1.8"), Err(FactorError::UnknownGain { .. }));
    assert_matches!(classify("B2:hail", "0.5"), Err(FactorError::ColonInName { .. }));
    assert_matches!(classify("drop", "10%"), Err(FactorError::LossAsMultiplier { .. }));
}

//! Size classes, against closed forms for normal sizes.

use std::assert_matches;

use jiff::ToSpan;
use jiff::civil::{Date, date};
use windrow_crop::sizes::{
    Component, ForVariety, Grade, GradeContract, GradeQuantity, GrowthSource, SizeError, SizeForecast,
    SizeModel, SizeSurvey, SizeUnit, SizeWarning, SizedFruit, TreeLoad,
};
use windrow_crop::{Factor, Grading, Harvest, HarvestPosterior, SampledTree, Settings, Survey};
use windrow_dist::Summary;
use windrow_dist::special::{normal_cdf, normal_quantile};

use crate::{
    COUNTS, assert_near, build_block_survey, build_count_survey, build_mango_survey, compute_width,
    get_weight_kg,
};

const FIRST_DATE: Date = date(2027, 1, 10);

/// Evenly spaced quantiles of a normal distribution, in an order that is unrelated to their size.
fn list_quantiles(count: u32, mean: f64, sd: f64) -> impl Iterator<Item = f64> {
    (0..count).map(move |index| {
        mean + sd * normal_quantile((f64::from(index * 97 % count) + 0.5) / f64::from(count))
    })
}

fn weigh(weight_g: f64) -> SizedFruit {
    SizedFruit { weight_g: Some(weight_g), ..SizedFruit::default() }
}

fn measure(diameter_mm: f64, day: i32) -> SizedFruit {
    SizedFruit {
        diameter_mm: Some(diameter_mm),
        date: Some(FIRST_DATE + day.days()),
        ..SizedFruit::default()
    }
}

/// Classes `small` and `large`, in cartons of 10 kg at 2 a kilogram.
fn build_sizes(fruit: impl IntoIterator<Item = SizedFruit>, unit: SizeUnit, limit: f64) -> SizeSurvey {
    let pack = |grade| Grade { carton_kg: Some(10.0), price_per_kg: Some(2.0), ..grade };
    SizeSurvey {
        fruit: fruit.into_iter().zip(2..).map(|(fruit, line)| SizedFruit { line, ..fruit }).collect(),
        grades: [Grade::new("small", unit, None, Some(limit)), Grade::new("large", unit, Some(limit), None)]
            .map(pack)
            .into(),
        ..SizeSurvey::default()
    }
}

fn try_forecast_with(
    survey: &Survey,
    sizes: &SizeSurvey,
    settings: &Settings,
    components: &[Component],
) -> Result<(Harvest, SizeForecast), SizeError> {
    let mut posterior = HarvestPosterior::fit(survey, settings)?;
    let model = SizeModel::fit(sizes, &mut posterior, &|_| components.to_vec())?;
    let mut harvest = posterior.summarize()?;
    let forecast = model.apportion(&mut harvest)?;
    Ok((harvest, forecast))
}

fn try_forecast(sizes: &SizeSurvey) -> Result<(Harvest, SizeForecast), SizeError> {
    try_forecast_with(&build_count_survey(1000, &COUNTS), sizes, &Settings::default(), &[])
}

fn get_grading(harvest: &Harvest) -> &Grading {
    harvest.farm.grading.as_ref().unwrap()
}

fn get_large_fraction(harvest: &Harvest) -> Summary {
    get_grading(harvest).get_grade("large").unwrap().fraction
}

fn state_factor(name: &str, range: &str) -> Settings {
    Settings {
        factors: vec![Factor::from_name(name, range.parse().unwrap(), None).unwrap()],
        ..Settings::default()
    }
}

#[track_caller]
fn assert_fraction(harvest: &Harvest, expected: f64, tolerance: f64) {
    let actual = get_large_fraction(harvest);
    assert!(
        (actual.median - expected).abs() < tolerance,
        "{actual:?} is not within {tolerance} of {expected}"
    );
}

#[test]
fn classes_match_the_truncated_normal() {
    let (harvest, _) =
        try_forecast(&build_sizes(list_quantiles(1000, 200.0, 30.0).map(weigh), SizeUnit::Grams, 230.0))
            .unwrap();
    let large = get_grading(&harvest).get_grade("large").unwrap();
    assert_fraction(&harvest, normal_cdf(-1.0), 0.004);
    // The inverse Mills ratio at 1 is 1.5251.
    let grams = 1000.0 * large.net.weight_kg.unwrap().mean.unwrap() / large.net.fruit.unwrap().mean.unwrap();
    assert_near(grams, 200.0 + 30.0 * 1.5251, 0.004);
    assert_near(harvest.farm.fruit_grams.unwrap().median, 200.0, 0.002);
    // Between the delta-method standard error of a normal tail at z = 1, φ(1) √(1.5 / n), and the binomial one.
    assert!((0.0094..0.0116).contains(&large.fraction.sd.unwrap()), "{:?}", large.fraction);
}

#[test]
fn large_sample_overrules_the_fitted_shape() {
    // A third of uniform weights lie in the middle third of their range, against 44% under a normal with their sd.
    let mut sizes =
        build_sizes((0..3000).map(|index| weigh(150.0 + f64::from(index) / 20.0)), SizeUnit::Grams, 200.0);
    sizes.grades[1].max = Some(250.0);
    assert_fraction(&try_forecast(&sizes).unwrap().0, 1.0 / 3.0, 0.015);
}

#[test]
fn classes_add_up_over_classes_blocks_and_varieties() {
    let mut survey = build_block_survey(&[("A", 500, &COUNTS), ("B", 900, &COUNTS), ("C", 700, &COUNTS)]);
    survey.blocks = survey
        .blocks
        .into_iter()
        .zip(["Gala", "Gala", "Fuji"])
        .map(|(block, name)| block.with_variety(name))
        .collect();
    let sample = |(block, mean): (&'static str, f64)| {
        list_quantiles(60, mean, 25.0)
            .map(move |grams| SizedFruit { block: Some(block.into()), ..weigh(grams) })
    };
    let mut sizes = build_sizes(
        [("A", 150.0), ("B", 190.0), ("C", 240.0)].into_iter().flat_map(sample),
        SizeUnit::Grams,
        200.0,
    );
    sizes.grades[0].min = Some(140.0);
    let contract = GradeContract {
        grades: vec!["small".into(), "large".into()],
        amount: 1180.0,
        quantity: GradeQuantity::Cartons,
    };
    sizes.contracts =
        vec![ForVariety { variety: Some("Fuji".into()), value: contract.clone() }, contract.into()];
    let (harvest, forecast) =
        try_forecast_with(&survey, &sizes, &state_factor("pack-out", "0.7..0.9"), &[]).unwrap();

    let get_mean = |summary: Option<Summary>| summary.unwrap().mean.unwrap();
    let varieties = Vec::from_iter(harvest.varieties.iter().map(|variety| &variety.totals));
    let blocks = Vec::from_iter(harvest.blocks.iter().map(|block| &block.totals));
    for totals in blocks.iter().chain(&varieties).chain([&&harvest.farm]) {
        let grades = &totals.grading.as_ref().unwrap().grades;
        assert_eq!(grades[2].name, Grade::UNGRADED);
        assert_near(grades.iter().map(|grade| get_mean(Some(grade.fraction))).sum(), 1.0, 1e-9);
        assert_near(
            grades.iter().map(|grade| get_mean(grade.net.weight_kg)).sum(),
            get_mean(totals.net.weight_kg),
            1e-9,
        );
        assert_near(
            grades.iter().map(|grade| get_mean(grade.picked.fruit)).sum(),
            get_mean(totals.picked.fruit),
            1e-9,
        );
    }
    let cartons = get_mean(get_grading(&harvest).cartons);
    for parts in [blocks, varieties] {
        assert_near(
            parts.iter().map(|totals| get_mean(totals.grading.as_ref().unwrap().cartons)).sum(),
            cartons,
            1e-9,
        );
    }
    assert_near(get_mean(get_grading(&harvest).revenue), 20.0 * cartons, 1e-9);
    assert!(
        forecast.contracts[0].chance.value < 0.1 && forecast.contracts[1].chance.value > 0.99,
        "{:?}",
        forecast.contracts
    );

    sizes.fruit.reverse();
    survey.blocks.reverse();
    let (reordered, _) =
        try_forecast_with(&survey, &sizes, &state_factor("pack-out", "0.7..0.9"), &[]).unwrap();
    assert_near(get_large_fraction(&reordered).lower, get_large_fraction(&harvest).lower, 1e-9);
}

#[test]
fn trees_count_by_their_load() {
    // Light trees have large fruit and heavy trees small ones, so half the sample is large but a fifth of the crop.
    let get_tree = |tree: u32| if tree.is_multiple_of(2) { (40.0, 240.0) } else { (160.0, 160.0) };
    let sample = |tree: u32| {
        list_quantiles(10, get_tree(tree).1, 12.0)
            .map(move |grams| SizedFruit { tree: Some(tree.to_string()), ..weigh(grams) })
    };
    let mut sizes = build_sizes((0..20).flat_map(sample), SizeUnit::Grams, 200.0);
    sizes.loads = (0..20)
        .map(|tree| TreeLoad { block: None, tree: Some(tree.to_string()), load: get_tree(tree).0 })
        .collect();
    let survey = Survey::new(1000, sizes.loads.iter().map(|tree| SampledTree::counted(tree.load)));
    let peaks = [-0.067, 0.067].map(|mean| Component { weight: 0.5, mean, sd: 0.02 });
    for components in [&[][..], &peaks] {
        let (harvest, _) = try_forecast_with(&survey, &sizes, &Settings::default(), components).unwrap();
        assert_near(harvest.farm.fruit_grams.unwrap().median, 176.0, 0.04);
        assert_fraction(&harvest, 0.2, 0.08);
    }
}

#[test]
fn fruit_from_few_trees_give_wider_intervals() {
    let offsets = [-30.0, -10.0, 10.0, 30.0];
    let sample = |offset: f64| {
        list_quantiles(50, 200.0 + offset, 20.0)
            .map(move |grams| SizedFruit { tree: Some(offset.to_string()), ..weigh(grams) })
    };
    let mut sizes = build_sizes(offsets.into_iter().flat_map(sample), SizeUnit::Grams, 200.0);
    let clustered = compute_width(get_large_fraction(&try_forecast(&sizes).unwrap().0));
    sizes.fruit.iter_mut().for_each(|fruit| fruit.tree = None);
    let (harvest, forecast) = try_forecast(&sizes).unwrap();
    assert!(clustered > 3.0 * compute_width(get_large_fraction(&harvest)));
    assert_eq!(forecast.warnings, [SizeWarning::TreesNotNamed { count: 200 }]);
}

#[test]
fn relation_is_fitted_or_stated_but_never_assumed() {
    let to_grams = |diameter: f64| 0.0009 * diameter.powf(2.85);
    let mut sizes = build_sizes(
        list_quantiles(400, 70.0, 5.0).map(|diameter| measure(diameter, 0)),
        SizeUnit::Grams,
        to_grams(75.0),
    );
    assert_matches!(try_forecast(&sizes), Err(SizeError::RelationMissing { line: 2, .. }));
    sizes.relations =
        vec![ForVariety::from("0.0009*d^2.85".parse::<windrow_crop::sizes::WeightRelation>().unwrap())];
    let (stated, _) = try_forecast(&sizes).unwrap();
    assert_fraction(&stated, normal_cdf(-1.0), 0.01);

    sizes.relations[0].value.coefficient = 0.9;
    assert_matches!(try_forecast(&sizes), Err(SizeError::ImplausibleRelation { .. }));
    sizes.relations.clear();
    sizes.fruit.iter_mut().take(40).for_each(|fruit| fruit.weight_g = fruit.diameter_mm.map(to_grams));
    let (fitted, forecast) = try_forecast(&sizes).unwrap();
    assert_near(forecast.varieties[0].relation.unwrap().exponent, 2.85, 0.01);
    assert_near(get_weight_kg(&fitted).median, get_weight_kg(&stated).median, 0.005);
}

#[test]
fn stated_growth_shifts_classes_and_weight() {
    let mut sizes = build_sizes(
        list_quantiles(400, 60.0, 4.0).map(|diameter| measure(diameter, 0)),
        SizeUnit::Millimetres,
        70.0,
    );
    (sizes.growth_rates, sizes.harvest_dates) = (
        vec![ForVariety { variety: None, value: "0.25".parse().unwrap() }],
        vec![(FIRST_DATE + 40.days()).into()],
    );
    let (harvest, forecast) =
        try_forecast_with(&build_mango_survey(), &sizes, &Settings::default(), &[]).unwrap();
    assert_fraction(&harvest, 0.5, 0.02);
    assert!(compute_width(get_large_fraction(&harvest)) > 0.25);
    let shift = forecast.picking_shift.unwrap();
    assert_near(shift.week_later.grades[1].fraction.median, normal_cdf(1.75 / 4.0), 0.04);
    assert_near(shift.week_earlier.grades[1].fraction.median, normal_cdf(-1.75 / 4.0), 0.06);
    // The third moment of a normal is μ³ + 3μσ².
    let expected = (70f64.powi(3) + 3.0 * 70.0 * 16.0) / (60f64.powi(3) + 3.0 * 60.0 * 16.0);
    assert_near(
        get_weight_kg(&harvest).median
            / get_weight_kg(&crate::estimate_by_default(&build_mango_survey())).median,
        expected,
        0.015,
    );

    let result = try_forecast_with(&build_mango_survey(), &sizes, &state_factor("growth", "1.2"), &[]);
    assert_matches!(result, Err(SizeError::GrowthCountedTwice { .. }));
    sizes.harvest_dates = vec![(FIRST_DATE - 1.day()).into()];
    assert_matches!(try_forecast(&sizes), Err(SizeError::HarvestBeforeMeasurement { line: 2, .. }));
}

#[test]
fn stated_growth_factor_shifts_classes() {
    let sizes = build_sizes(list_quantiles(400, 200.0, 30.0).map(weigh), SizeUnit::Grams, 250.0);
    let (harvest, _) =
        try_forecast_with(&build_count_survey(1000, &COUNTS), &sizes, &state_factor("growth", "1.25"), &[])
            .unwrap();
    assert_fraction(&harvest, 0.5, 0.015);
}

#[test]
fn growth_is_fitted_to_tagged_fruit_or_repeated_samples() {
    // The rate falls by 1.2% a day, from 0.4 mm.
    let compute_gain = |day: i32| 0.4 * (1.0 - (-0.012 * f64::from(day)).exp()) / 0.012;
    for (is_tagged, expected) in [(true, GrowthSource::TaggedFruit), (false, GrowthSource::RepeatedSamples)] {
        let sample = |day: i32| {
            let tag = move |(diameter, index): (f64, u32)| SizedFruit {
                tag: is_tagged.then(|| index.to_string()),
                ..measure(diameter + compute_gain(day), day)
            };
            list_quantiles(300, 45.0, 4.0).zip(0..).map(tag)
        };
        let mut sizes = build_sizes(
            [0, 20, 40, 60].into_iter().flat_map(sample),
            SizeUnit::Millimetres,
            45.0 + compute_gain(90),
        );
        sizes.harvest_dates = vec![(FIRST_DATE + 90.days()).into()];
        let (harvest, forecast) = try_forecast(&sizes).unwrap();
        assert_eq!(
            (forecast.varieties[0].growth.as_ref().unwrap().source, forecast.varieties[0].fruit_count),
            (expected, 300)
        );
        // A straight line through these dates would give 0.85.
        assert_fraction(&harvest, 0.5, 0.08);
        sizes.fruit.truncate(300);
        assert_matches!(try_forecast(&sizes), Err(SizeError::GrowthRateMissing { .. }));
    }
}

#[test]
fn rejects_overlaps_outliers_and_wrong_units() {
    let valid = build_sizes(
        list_quantiles(50, 65.0, 5.0).map(|diameter| measure(diameter, 0)),
        SizeUnit::Millimetres,
        70.0,
    );
    let try_edit = |edit: fn(&mut SizeSurvey)| {
        let mut sizes = valid.clone();
        edit(&mut sizes);
        try_forecast(&sizes).map(|(_, forecast)| forecast.warnings)
    };
    assert_matches!(
        try_edit(|sizes| sizes.grades[0].max = Some(72.0)),
        Err(SizeError::OverlappingGrades { .. })
    );
    assert_matches!(
        try_edit(|sizes| sizes.fruit[7].diameter_mm = Some(474.0)),
        Err(SizeError::ImplausibleSize { line: 9, .. })
    );
    assert_matches!(
        try_edit(|sizes| sizes.fruit[7].diameter_mm = Some(6.5)),
        Err(SizeError::ImplausibleSize { line: 9, .. })
    );
    assert_matches!(
        try_edit(|sizes| sizes
            .fruit
            .iter_mut()
            .for_each(|fruit| fruit.diameter_mm = fruit.diameter_mm.map(|mm| mm / 10.0))),
        Err(SizeError::SizesFarFromGrades { .. })
    );
    assert_matches!(try_edit(|sizes| sizes.fruit[3].date = None), Err(SizeError::MissingDate { line: 5 }));
    assert_matches!(
        try_edit(|sizes| sizes.grades[0].variety = Some("Gala".into())),
        Err(SizeError::UnknownVariety { .. })
    );
    let warnings = try_edit(|sizes| sizes.grades[0].max = Some(69.0)).unwrap();
    assert!(
        warnings.contains(&SizeWarning::GapsClosed { max: 69.0, min: 70.0 })
            && warnings.contains(&SizeWarning::WeightUnknown)
    );
}

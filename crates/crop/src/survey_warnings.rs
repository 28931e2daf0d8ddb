//! The warnings that a survey and its settings call for.

use std::ops::RangeInclusive;

use crate::data::factor::Factor;
use crate::data::moments::pool_squared_cv;
use crate::data::sample::Sample;
use crate::data::stratum::{GRAMS_PER_KILOGRAM, ValidatedStratum};
use crate::data::survey::SampledTree;
use crate::data::uncertain::Uncertain;
use crate::location::Names;
use crate::measure::{ByMeasure, Measure};
use crate::model::measurement::MeasurementModel;
use crate::settings::{Model, Settings};
use crate::warning::Warning;

/// With fewer sampled, bearing or weighed trees than this, the priors have a large say.
const MIN_INFORMATIVE_COUNT: usize = 5;
/// Above this coefficient of variation, ten trees give a range of more than about ±60%.
const UNEVEN_CV: f64 = 1.0;
/// Above this one, a normal distribution gives over 2% of trees a negative count.
const MAX_CV_FOR_NORMAL: f64 = 0.5;
/// A multiplier above this is more likely a percentage without its sign.
const LARGE_FACTOR: f64 = 5.0;
/// A yield this many times above or below count times fruit weight is no mere error of weighing a few fruit.
const MAX_YIELD_DISCREPANCY: f64 = 1.5;
/// From a small berry to a large bunch of bananas. A slip between grams and kilograms mostly falls outside.
const PLAUSIBLE_GRAMS: RangeInclusive<f64> = 0.8..=60_000.0;

/// Looks at the records as they were given, and at the fruit weight that is measured or else `stated`.
pub(crate) fn check_records(
    sample: &[SampledTree],
    strata: &[ValidatedStratum],
    stated: Option<&Uncertain>,
) -> Vec<Warning> {
    let locate_matches = |test: fn(&SampledTree) -> bool| {
        let matches = sample.iter().enumerate().filter(|(_, tree)| test(tree));
        Some(matches.map(|(index, tree)| tree.locate(index)).collect::<Vec<_>>())
            .filter(|locations| !locations.is_empty())
    };
    let mut fruit_kg: Vec<f64> =
        strata.iter().flat_map(ValidatedStratum::weighed_trees).map(|(_, kg)| kg).collect();
    fruit_kg.sort_by(f64::total_cmp);
    let measured = fruit_kg.get(fruit_kg.len() / 2).map(|kg| kg * GRAMS_PER_KILOGRAM);
    let grams = measured.or(stated.map(Uncertain::median));

    let blank = locate_matches(|tree| tree.count.or(tree.yield_kg).or(tree.quick_count).is_none());
    let on_bare = locate_matches(|tree| tree.fruit_grams > Some(0.0)).filter(|_| grams.is_none());
    let warnings = [
        blank.map(|locations| Warning::NotRecorded { locations }),
        locate_matches(has_inconsistent_yield).map(|locations| Warning::YieldDisagrees { locations }),
        on_bare.map(|locations| Warning::OnlyBareTreesWeighed { locations }),
        grams
            .filter(|grams| !PLAUSIBLE_GRAMS.contains(grams))
            .map(|grams| Warning::ImplausibleFruitWeight { grams }),
    ];
    warnings.into_iter().flatten().collect()
}

fn has_inconsistent_yield(tree: &SampledTree) -> bool {
    let (Some(count), Some(grams), Some(kg)) = (tree.count, tree.fruit_grams, tree.yield_kg) else {
        return false;
    };
    let implied = count * grams / GRAMS_PER_KILOGRAM;
    implied > 0.0 && implied.max(kg) > MAX_YIELD_DISCREPANCY * implied.min(kg)
}

pub(crate) fn check_sample(
    strata: &[ValidatedStratum],
    samples: &ByMeasure<Sample>,
    model: &Model,
) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let sample = samples.fruit.as_ref().or(samples.weight_kg.as_ref());
    if let Some(sample) = sample.filter(|_| !strata.iter().all(ValidatedStratum::is_census)) {
        warnings.extend(check_variation(sample, model));
    }
    if strata.len() > 1 {
        let select_incomplete = |test: fn(&ValidatedStratum) -> bool| {
            select_names(strata, |stratum| !stratum.is_census() && test(stratum))
        };
        let all_bare = |stratum: &ValidatedStratum| {
            !stratum.sample.is_empty() && !stratum.sample.iter().any(|tree| tree.has_fruit())
        };
        warnings.extend(
            select_incomplete(|stratum| stratum.sample.is_empty())
                .map(|blocks| Warning::UnsampledBlocks { blocks }),
        );
        warnings.extend(
            select_incomplete(|stratum| stratum.sample.len() == 1)
                .map(|blocks| Warning::OneTreeBlocks { blocks }),
        );
        if matches!(model, Model::Auto) {
            warnings.extend(select_incomplete(all_bare).map(|blocks| Warning::BareBlocks { blocks }));
        }
    }
    if samples.fruit.is_some() && samples.weight_kg.is_some() {
        warnings.extend(check_weights(strata));
    }
    warnings
}

pub(crate) fn check_calibration(model: &MeasurementModel) -> impl Iterator<Item = Warning> {
    let counters = model.quick_counts.iter().flat_map(|fitted| &fitted.counters);
    counters
        .filter(|counter| counter.quick_only_count > 0 && counter.pairs.len() < MIN_INFORMATIVE_COUNT)
        .map(|counter| Warning::FewCalibrationTrees {
            counter: counter.name.clone(),
            paired_count: counter.pairs.len(),
        })
}

fn select_names(strata: &[ValidatedStratum], test: impl Fn(&ValidatedStratum) -> bool) -> Option<Names> {
    let names: Vec<String> =
        strata.iter().filter(|stratum| test(stratum)).map(|stratum| stratum.name.clone()).collect();
    (!names.is_empty()).then_some(Names(names))
}

fn check_variation(sample: &Sample, model: &Model) -> Vec<Warning> {
    let values = || sample.values();
    let positive_values = || values().filter(|&value| value > 0.0);
    let (sampled, bearing) = (values().count(), positive_values().count());
    let cv = pool_squared_cv(&sample.compute_moments()).sqrt();

    let mut warnings = Vec::new();
    if sampled < MIN_INFORMATIVE_COUNT {
        warnings.push(Warning::FewTrees { sampled });
    } else if bearing < MIN_INFORMATIVE_COUNT && 4 * bearing < 3 * sampled {
        warnings.push(Warning::FewBearingTrees { bearing, sampled });
    } else if cv > UNEVEN_CV {
        warnings.push(Warning::UnevenCrop { cv });
    }
    if bearing > 1 && are_identical(positive_values()) {
        warnings.push(Warning::IdenticalValues { tree_count: bearing });
    }
    if matches!(model, Model::Normal(_)) && cv > MAX_CV_FOR_NORMAL {
        warnings.push(Warning::NormalModelUnsuited);
    }
    warnings
}

fn are_identical(mut values: impl Iterator<Item = f64>) -> bool {
    values.next().is_some_and(|first| values.all(|value| (value / first - 1.0).abs() < 1e-9))
}

fn check_weights(strata: &[ValidatedStratum]) -> Vec<Warning> {
    let has_gaps = |stratum: &ValidatedStratum| {
        stratum.sample.iter().any(|tree| tree.has_fruit() && tree.count.and(tree.kg).is_none())
    };
    let fruit_kg: Vec<f64> =
        strata.iter().flat_map(ValidatedStratum::weighed_trees).map(|(_, kg)| kg).collect();
    let mut warnings = Vec::new();
    match (fruit_kg.len(), strata.iter().any(has_gaps)) {
        (0, true) => return vec![Warning::MeasuresNotLinked],
        (weighed @ ..MIN_INFORMATIVE_COUNT, true) => warnings.push(Warning::FewWeighed { weighed }),
        _ => {}
    }
    if fruit_kg.len() > 2 && are_identical(fruit_kg.iter().copied()) {
        warnings.push(Warning::IdenticalFruitWeights { grams: fruit_kg[0] * GRAMS_PER_KILOGRAM });
    }
    let unweighed =
        select_names(strata, |stratum| has_gaps(stratum) && stratum.weighed_trees().next().is_none());
    warnings.extend(unweighed.map(|blocks| Warning::UnweighedBlocks { blocks }));
    warnings
}

/// `factors` has each stratum's factors.
pub(crate) fn check_factors(settings: &Settings, factors: &[Vec<Factor>], has_weight: bool) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for factor in factors.iter().flatten() {
        let (name, median) = (factor.name.clone(), factor.multiplier.median());
        let warning = if factor.acts_on == Measure::Weight && !has_weight {
            Some(Warning::FactorUnused { name })
        } else {
            (median > LARGE_FACTOR).then_some(Warning::LargeFactor { name, median })
        };
        warnings.extend(warning.filter(|warning| !warnings.contains(warning)));
    }
    let overridden = settings.factors.iter().filter(|factor| !factors.iter().any(|own| own.contains(factor)));
    warnings.extend(overridden.map(|factor| Warning::FactorOverridden { name: factor.name.clone() }));
    warnings
}

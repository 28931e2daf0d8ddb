//! From one variety's records to lengths in one unit and of one day.

use super::conversion::{Conversion, MIN_PAIRS};
use super::error::{SizeError, SizeWarning};
use super::grades::GradeScale;
use super::growth::{Growth, GrowthSource, MIN_GROWTH_DAYS, Measurement};
use super::input::{SizeSurvey, SizeUnit, find_for_variety};
use super::sample::{Record, Tree, VarietySample, compute_median, count_days};
use crate::data::moments::Moments;

/// The most that growth may multiply a length by.
pub(super) const MAX_GROWTH_RATIO: f64 = 5.0;

/// The measured fruit of one group, aligned to their mean day.
#[derive(Clone, Copy, Debug)]
pub(super) struct GroupSample {
    pub day: f64,
    pub mean_length: f64,
    pub fruit_count: usize,
}

/// The unit to model, and the relation from it to the other. Growth acts on diameters, so it prefers those.
pub(super) fn choose_unit(
    sample: &VarietySample,
    survey: &SizeSurvey,
    scale: Option<&GradeScale>,
    has_growth: bool,
) -> Result<(SizeUnit, Option<Conversion>), SizeError> {
    let (name, records) = (sample.name.as_deref(), &sample.records);
    let count = |unit| records.iter().filter(|record| record.fruit.get_length(unit).is_some()).count();
    let relation = find_for_variety(&survey.relations, name);
    let preferred = scale.map_or(SizeUnit::Grams, |scale| scale.unit);
    let has_stated_rate = find_for_variety(&survey.growth_rates, name).is_some();
    let unit = match count(preferred) >= count(preferred.get_other()) {
        _ if has_growth && (has_stated_rate || count(SizeUnit::Millimetres) == records.len()) => {
            SizeUnit::Millimetres
        }
        true => preferred,
        false => preferred.get_other(),
    };
    let conversion = Conversion::new(records, relation, unit)?;
    let purpose = if has_stated_rate { "the growth rate is" } else { "the other fruit are" };
    for (unit, purpose) in
        scale.map(|scale| (scale.unit, "the classes are")).into_iter().chain([(unit, purpose)])
    {
        let lacking = records.iter().filter(|record| record.fruit.get_length(unit).is_none());
        if let Some(line) = lacking.map(|record| record.fruit.line).min().filter(|_| conversion.is_none()) {
            return Err(SizeError::RelationMissing { line, unit, purpose, minimum: MIN_PAIRS });
        }
    }
    Ok((unit, conversion))
}

/// Every record's length in `unit`, converted from the other unit where it lacks one.
pub(super) fn list_measurements<'a>(
    sample: &VarietySample<'a>,
    survey: &SizeSurvey,
    unit: SizeUnit,
) -> Result<Vec<Measurement<'a>>, SizeError> {
    let relation = find_for_variety(&survey.relations, sample.name.as_deref());
    let conversion = Conversion::new(&sample.records, relation, unit.get_other())?;
    let measure = |&record: &Record<'a>| {
        let convert = || Some(conversion?.estimate.apply(record.fruit.get_length(unit.get_other())?));
        let day = sample.last_date.zip(record.fruit.date).map_or(0, |(last, date)| count_days(last, date));
        Some(Measurement { record, day, length: record.fruit.get_length(unit).or_else(convert)? })
    };
    Ok(sample.records.iter().filter_map(measure).collect())
}

/// `None` if the sizes are taken as measured.
pub(super) fn fit_growth(
    sample: &VarietySample,
    survey: &SizeSurvey,
    measurements: &[Measurement],
    warnings: &mut Vec<SizeWarning>,
) -> Result<Option<Growth>, SizeError> {
    let variety = sample.name.clone();
    if measurements.iter().any(|each| each.day <= -MIN_GROWTH_DAYS) {
        let is_repeat = |[one, other]: &&[Measurement; 2]| {
            one.record.is_same_fruit(&other.record) && one.day == other.day
        };
        if let Some(pair) = measurements.array_windows().find(is_repeat) {
            let ([one, other], tag) =
                (pair.map(|each| each.record.fruit.line), pair[0].record.fruit.tag.clone());
            return Err(SizeError::RepeatedTag {
                line: one.max(other),
                tag: tag.unwrap_or_default(),
                first_line: one.min(other),
            });
        }
    }
    let rate = find_for_variety(&survey.growth_rates, variety.as_deref());
    let Some(&harvest_date) = find_for_variety(&survey.harvest_dates, variety.as_deref()) else {
        warnings.extend(sample.last_date.map(|date| SizeWarning::NotGrown { variety, date }));
        return if rate.is_some() { Err(SizeError::HarvestDateMissing) } else { Ok(None) };
    };
    let date = sample.last_date.ok_or(SizeError::DatesMissing)?;
    let last = measurements.iter().filter(|each| each.day == 0).map(|each| each.record.fruit.line);
    let line = last.min().unwrap_or_default();
    match (count_days(date, harvest_date), rate) {
        (..0, _) => Err(SizeError::HarvestBeforeMeasurement { line, date, harvest_date }),
        (366.., _) => Err(SizeError::SeveralSeasons { line, date, last_date: harvest_date }),
        (_, Some(rate)) => Ok(Some(Growth::Stated(rate.clone()))),
        (day_count, None) => match Growth::fit(measurements) {
            Some(growth) if growth.get_estimate().compute_gain(0.0, 1.0) <= 0.0 => {
                Err(SizeError::NoGrowth { variety })
            }
            None if day_count > 0 => {
                Err(SizeError::GrowthRateMissing { variety, minimum_days: MIN_GROWTH_DAYS })
            }
            growth => Ok(growth),
        },
    }
}

/// Selects the last measurement of each fruit, and moves it along the growth curve to the mean day of its group.
///
/// Earlier occasions are left out if there is no curve, or if the curve was fitted to those same samples.
pub(super) fn align_measurements(
    sample: &VarietySample,
    measurements: &[Measurement],
    growth: Option<&Growth>,
) -> (Vec<f64>, Vec<Tree>, Vec<GroupSample>) {
    let curve = growth.map(Growth::get_estimate).unwrap_or_default();
    let uses_all_days = growth.is_some_and(|growth| growth.get_source() != GrowthSource::RepeatedSamples);
    let (mut lengths, mut trees, mut groups) =
        (Vec::new(), Vec::new(), vec![None; sample.relative_loads.len()]);
    for own in measurements.chunk_by(|one, other| one.record.group == other.record.group) {
        let last_day = own.iter().map(|each| each.day).max().unwrap_or_default();
        let fruit =
            own.chunk_by(|one, other| one.record.is_same_fruit(&other.record) && one.day != other.day);
        let mut selected: Vec<&Measurement> = fruit.filter_map(<[_]>::last).collect();
        selected.retain(|each| uses_all_days || last_day - each.day < MIN_GROWTH_DAYS);
        let day = Moments::from_values(selected.iter().map(|each| f64::from(each.day))).mean;
        let measured_mean = Moments::from_values(selected.iter().map(|each| each.length)).mean;
        let align = |each: &&Measurement| {
            let gain = curve.compute_gain(each.day.into(), day);
            let excess = (each.length + gain) / measured_mean - 1.0;
            (each.length + gain * (1.0 + curve.proportionality * excess)).max(each.length / MAX_GROWTH_RATIO)
        };
        let (group, start) = (own[0].record.group, lengths.len());
        for tree in selected.chunk_by(|one, other| one.record.is_on_same_tree(&other.record)) {
            let fruit = lengths.len()..lengths.len() + tree.len();
            trees.push(Tree { group, fruit, relative_load: tree[0].record.relative_load });
            lengths.extend(tree.iter().map(align));
        }
        let mean_length = Moments::from_values(lengths[start..].iter().copied()).mean;
        groups[group] = Some(GroupSample { day, mean_length, fruit_count: selected.len() });
    }
    let average = |get: fn(&GroupSample) -> f64| Moments::from_values(groups.iter().flatten().map(get)).mean;
    let unmeasured = GroupSample {
        day: average(|group| group.day),
        mean_length: average(|group| group.mean_length),
        fruit_count: 0,
    };
    (lengths, trees, groups.iter().map(|group| group.unwrap_or(unmeasured)).collect())
}

/// Spreads equal values evenly over the step to which they were rounded, or each heap would become a component.
pub(super) fn spread_ties(lengths: &mut [f64]) {
    let mut order: Vec<usize> = (0..lengths.len()).collect();
    // A multiplicative hash, so that the order among ties is unrelated to the trees.
    order.sort_by_key(|&index| (lengths[index].to_bits(), (index as u32).wrapping_mul(0x9e37_79b9)));
    let heaps: Vec<(f64, &[usize])> = order
        .chunk_by(|&one, &other| lengths[one] == lengths[other])
        .map(|heap| (lengths[heap[0]], heap))
        .collect();
    let step =
        compute_median(heaps.array_windows().map(|[lower, upper]| upper.0 - lower.0)).unwrap_or_default();
    for (value, heap) in heaps {
        for (rank, &index) in heap.iter().enumerate() {
            lengths[index] = value + step.min(value) * ((rank as f64 + 0.5) / heap.len() as f64 - 0.5);
        }
    }
}

//! The fitted sizes of one variety.

use jiff::civil::Date;
use windrow_sim::Streams;

use super::chain::{ChainData, FruitLoad, sample_distributions};
use super::conversion::{Conversion, Line};
use super::distribution::{Component, LengthMap, SizeDistribution};
use super::error::{SizeError, SizeWarning};
use super::grades::GradeScale;
use super::growth::{GrowthDraw, GrowthSource};
use super::input::{SizeSurvey, SizeUnit, find_for_variety};
use super::mixing::MAX_COMPONENTS;
use super::prepare::{
    GroupSample, MAX_GROWTH_RATIO, align_measurements, choose_unit, fit_growth, list_measurements,
    spread_ties,
};
use super::sample::{Tree, VarietySample, compute_median, count_days};
use crate::data::moments::Moments;

/// Fits a normal mixture of at most [`MAX_COMPONENTS`] components to some values. It may return none.
pub type FindComponents<'a> = &'a (dyn Fn(&[f64]) -> Vec<Component> + Sync);

/// The most that the median length may lie beyond the class limits.
const MAX_RATIO_TO_LIMITS: f64 = 3.0;

#[derive(Clone, Debug)]
pub(super) struct GrowthToHarvest {
    pub source: GrowthSource,
    pub harvest_date: Date,
    pub harvest_day: f64,
    pub draws: Vec<GrowthDraw>,
}

#[derive(Clone, Debug)]
pub(super) struct VarietyModel {
    pub name: Option<String>,
    /// The index of each block in the farm, and that of its group.
    pub blocks: Vec<(usize, usize)>,
    pub scale: Option<GradeScale>,
    /// The unit of the lengths that were modelled.
    pub unit: SizeUnit,
    pub last_date: Option<Date>,
    pub growth: Option<GrowthToHarvest>,
    /// From diameter to weight, whichever unit was modelled.
    pub relation: Option<Conversion>,
    /// The lengths that were modelled, aligned within each group.
    pub lengths: Vec<f64>,
    pub tree_count: usize,
    /// For each group, its draws.
    pub distributions: Vec<Vec<SizeDistribution>>,
    /// From the modelled unit to the other, and its draws.
    conversion: Option<Conversion>,
    lines: Vec<Line>,
    groups: Vec<GroupSample>,
    geometric_mean: f64,
}

impl VarietyModel {
    /// `rank` is that of the variety's name, and selects its stream.
    pub fn fit(
        sample: &VarietySample,
        survey: &SizeSurvey,
        find_components: FindComponents,
        (draw_count, streams, rank): (usize, Streams, u64),
        warnings: &mut Vec<SizeWarning>,
    ) -> Result<Self, SizeError> {
        let name = sample.name.as_deref();
        let scale = GradeScale::new(&survey.grades, name, warnings)?;
        let harvest_date = find_for_variety(&survey.harvest_dates, name).copied();
        let (unit, conversion) = choose_unit(sample, survey, scale.as_ref(), harvest_date.is_some())?;
        let measurements = list_measurements(sample, survey, unit)?;
        let growth = fit_growth(sample, survey, &measurements, warnings)?;
        let (mut lengths, trees, groups) = align_measurements(sample, &measurements, growth.as_ref());
        let tree_count =
            if sample.records.iter().any(|record| record.fruit.tree.is_some()) { trees.len() } else { 0 };
        if Moments::from_values(lengths.iter().map(|length| length / lengths[0])).variance() < 1e-12 {
            return Err(SizeError::ConstantSizes { variety: sample.name.clone() });
        }
        spread_ties(&mut lengths);

        let ln_mean = Moments::from_values(lengths.iter().map(|length| length.ln())).mean;
        let centre = |tree: &Tree| {
            let mean = groups[tree.group].mean_length;
            lengths[tree.fruit.clone()].iter().map(move |length| (length - mean) / ln_mean.exp())
        };
        let centred: Vec<f64> = trees.iter().flat_map(centre).collect();
        // Fruit that were not drawn tree by tree already come from each tree in proportion to its load.
        let get_load =
            |loads: &Vec<f64>| FruitLoad::from_relative_loads(if tree_count > 0 { loads } else { &[] });
        let data = ChainData {
            ln_lengths: lengths.iter().map(|length| length.ln() - ln_mean).collect(),
            loads: sample.relative_loads.iter().map(get_load).collect(),
            starts: choose_starts(&centred, find_components),
            trees,
        };
        let rng = &mut streams.stream(rank);
        let growth =
            growth.zip(harvest_date.zip(sample.last_date)).map(|(growth, (harvest_date, last_date))| {
                let harvest_day = f64::from(count_days(last_date, harvest_date));
                // The varieties share these streams, since one season's weather makes them all grow fast or slowly.
                let draws = growth.sample(harvest_day, draw_count, streams.child(1));
                GrowthToHarvest { source: growth.get_source(), harvest_date, harvest_day, draws }
            });
        let model = Self {
            name: sample.name.clone(),
            blocks: sample.blocks.clone(),
            last_date: sample.last_date,
            distributions: sample_distributions(&data, draw_count, rng),
            lines: conversion.map_or_else(Vec::new, |conversion| {
                (0..draw_count).map(|_| conversion.sample(rng)).collect()
            }),
            geometric_mean: ln_mean.exp(),
            relation: Conversion::new(
                &sample.records,
                find_for_variety(&survey.relations, name),
                SizeUnit::Millimetres,
            )?,
            scale,
            unit,
            growth,
            conversion,
            lengths,
            tree_count,
            groups,
        };
        model.validate_harvest_size().map(|()| model)
    }

    /// Whether [`SizeDistribution::compute_mean_weight`] is in grams.
    pub fn has_weight(&self) -> bool {
        self.unit == SizeUnit::Grams || self.conversion.is_some()
    }

    pub fn is_measured(&self, group: usize) -> bool {
        self.groups[group].fruit_count > 0
    }

    pub fn get_grade_unit(&self) -> SizeUnit {
        self.scale.as_ref().map_or(self.unit, |scale| scale.unit)
    }

    /// One draw of a group's map to `delay` days after the harvest date; for `None`, to the day of its measurements.
    pub fn build_map(&self, group: usize, draw: usize, delay: Option<f64>) -> LengthMap {
        let GroupSample { day, mean_length, .. } = self.groups[group];
        let (gain, proportionality) =
            self.growth.as_ref().zip(delay).map_or((0.0, 0.0), |(growth, delay)| {
                let curve = &growth.draws[draw];
                (
                    curve.compute_gain(day, growth.harvest_day + delay).max(-mean_length / 2.0),
                    curve.proportionality,
                )
            });
        let stretch = (1.0 + gain * proportionality / mean_length).max(0.5);
        let line = self.lines.get(draw).copied();
        LengthMap {
            offset: gain + mean_length * (1.0 - stretch),
            scale: stretch * self.geometric_mean,
            to_grade_unit: line.filter(|_| self.get_grade_unit() != self.unit),
            to_weight: line.filter(|_| self.unit == SizeUnit::Millimetres),
            stated_gain: 1.0,
        }
    }

    /// The median of the measured lengths' gain to the harvest date.
    pub fn compute_median_gain(&self) -> f64 {
        let compute = |growth: &GrowthToHarvest| {
            let days = self.groups.iter().map(|group| group.day * group.fruit_count as f64);
            let day = days.sum::<f64>() / self.lengths.len() as f64;
            compute_median(growth.draws.iter().map(|curve| curve.compute_gain(day, growth.harvest_day)))
        };
        self.growth.as_ref().and_then(compute).unwrap_or_default()
    }

    /// A length in the modelled unit, as one in the unit of the classes.
    pub fn to_grade_length(&self, length: f64) -> f64 {
        let conversion = self.conversion.filter(|_| self.get_grade_unit() != self.unit);
        conversion.map_or(length, |conversion| conversion.estimate.apply(length))
    }

    fn validate_harvest_size(&self) -> Result<(), SizeError> {
        let (variety, measured) = (self.name.clone(), self.geometric_mean);
        let grown = measured + self.compute_median_gain();
        if let Some(growth) = self.growth.as_ref().filter(|_| grown > MAX_GROWTH_RATIO * measured) {
            return Err(SizeError::ImplausibleGrowth {
                variety,
                ratio: grown / measured,
                harvest_date: growth.harvest_date,
            });
        }
        let Some(GradeScale { unit, edges, .. }) = &self.scale else { return Ok(()) };
        let length = self.to_grade_length(grown);
        match edges.first().zip(edges.last()) {
            Some((&lowest, &highest))
                if !(lowest / MAX_RATIO_TO_LIMITS..highest * MAX_RATIO_TO_LIMITS).contains(&length) =>
            {
                let [median, lowest, highest] =
                    [length, lowest, highest].map(|length| (unit.to_size(length) * 1e3).round() / 1e3);
                Err(SizeError::SizesFarFromGrades { variety, median, lowest, highest, unit: *unit })
            }
            _ => Ok(()),
        }
    }
}

fn choose_starts(centred: &[f64], find_components: FindComponents) -> Vec<Component> {
    /// A relative sd below that of any crop, for groups of one fruit each.
    const MIN_SD: f64 = 0.01;
    let mut components = find_components(centred);
    components
        .retain(|component| component.weight > 0.0 && component.mean.is_finite() && component.sd.is_finite());
    components.truncate(MAX_COMPONENTS);
    if components.len() < 2 {
        let sd = Moments::from_values(centred.iter().copied()).variance().sqrt();
        components = vec![Component { weight: 1.0, mean: 0.0, sd }];
    }
    components.into_iter().map(|component| Component { sd: component.sd.max(MIN_SD), ..component }).collect()
}

//! The farm by variety and block, in figures that add up as they are shown.

use windrow_crop::{Answers, Contract, Harvest, Measure, Stage, Totals};
use windrow_dist::Summary;
use windrow_report::number::{self, MISSING};
use windrow_report::{Column, Format};

use crate::result::estimate::EstimateResult;
use crate::view::scale::Scale;
use crate::words::capitalised;

/// The farm, a variety or a block.
#[derive(Clone, Copy)]
pub(super) struct Group<'a> {
    pub variety: Option<&'a str>,
    pub block: Option<&'a str>,
    pub totals: &'a Totals,
    pub decisions: &'a Answers,
    /// Its index in [`Breakdown::groups`], and that of the group that it is part of.
    index: usize,
    parent: Option<usize>,
}

impl Group<'_> {
    /// `None` for the farm.
    pub fn get_name(&self) -> Option<&str> {
        self.block.or(self.variety)
    }
}

/// One rounded figure for each group.
pub(super) struct RoundedFigures {
    values: Vec<f64>,
    step: f64,
}

impl RoundedFigures {
    pub fn build_column(&self, header: impl Into<String>, rows: &[Group]) -> Column {
        Column::numbers(
            header,
            rows.iter().map(|row| self.values[row.index]),
            Format::Decimals(-self.step.log10().round().min(0.0) as u8),
        )
    }
}

pub(super) struct Breakdown<'a> {
    result: &'a EstimateResult,
    /// The farm, then its varieties, then its blocks.
    pub groups: Vec<Group<'a>>,
}

impl<'a> Breakdown<'a> {
    pub fn new(result: &'a EstimateResult) -> Self {
        let Harvest { farm, decisions, varieties, blocks, .. } = &result.harvest;
        let mut groups =
            vec![Group { variety: None, block: None, totals: farm, decisions, index: 0, parent: None }];
        let mut parents = vec![0; blocks.len()];
        for variety in varieties {
            let (index, totals, decisions) = (groups.len(), &variety.totals, &variety.decisions);
            variety.block_indices.iter().for_each(|&block| parents[block] = index);
            groups.push(Group {
                variety: Some(&variety.name),
                block: None,
                totals,
                decisions,
                index,
                parent: Some(0),
            });
        }
        for (block, parent) in blocks.iter().zip(parents) {
            let (index, totals, decisions) = (groups.len(), &block.totals, &block.decisions);
            let (variety, block) = (block.variety.as_deref(), Some(block.name.as_str()));
            groups.push(Group { variety, block, totals, decisions, index, parent: Some(parent) });
        }
        Self { result, groups }
    }

    pub fn get_varieties(&self) -> &[Group<'a>] {
        &self.groups[1..=self.result.harvest.varieties.len()]
    }

    pub fn get_blocks(&self) -> &[Group<'a>] {
        &self.groups[1 + self.result.harvest.varieties.len()..]
    }

    /// The groups that have a contract, with it. A variety of one block may have the block's name, and so its contract.
    pub fn list_contracts(&self) -> impl Iterator<Item = (&Group<'a>, Contract)> {
        let groups = self.groups.iter().filter(|group| group.block.is_none() || group.block != group.variety);
        groups.filter_map(|group| Some((group, group.decisions.contract?)))
    }

    fn list_children(&self, parent: usize) -> Vec<Group<'a>> {
        self.groups.iter().filter(|group| group.parent == Some(parent)).copied().collect()
    }

    /// Each variety's blocks, followed by its total if it has several, and last the farm.
    pub fn list_rows(&self) -> Vec<Group<'a>> {
        let mut rows = Vec::new();
        for group in self.list_children(0) {
            let blocks = if group.block.is_none() { self.list_children(group.index) } else { Vec::new() };
            let has_total = blocks.len() != 1 && (group.block.is_some() || self.get_varieties().len() > 1);
            rows.extend(blocks.into_iter().chain(has_total.then_some(group)));
        }
        rows.push(self.groups[0]);
        rows
    }

    /// The forecasts at `stage`, which is picked or else the last, rounded so that they add up to the headline.
    pub fn round_forecasts(&self, scale: &Scale, stage: Stage) -> Option<RoundedFigures> {
        let get_total = |group: &Group| {
            let Totals { net, picked, forecast, .. } = group.totals;
            let (totals, forecast) =
                if stage == Stage::Picked { (picked, &forecast.picked) } else { (net, &forecast.net) };
            Some(Summary { median: forecast.get(scale.measure)? * scale.factor, ..scale.of(totals)? })
        };
        let totals: Vec<Summary> = self.groups.iter().map(get_total).collect::<Option<_>>()?;
        let get_step = |total: &Summary| {
            // An exact total is shown to about four digits.
            let uncertainty =
                if total.lower < total.upper { scale.grain(total) } else { total.median / 100.0 };
            let step = number::get_rounding_step(total.median, uncertainty).unwrap_or(1.0);
            if scale.measure == Measure::Fruit { step.max(1.0) } else { step }
        };
        let mut steps: Vec<f64> = totals.iter().map(get_step).collect();
        let farm_step = steps[0];
        steps.sort_by(f64::total_cmp);
        let step = steps[steps.len() / 2].min(farm_step);
        let headline = (totals[0].median / farm_step).round() * farm_step;
        Some(RoundedFigures { values: self.apportion(headline, &totals, step), step })
    }

    /// The bins that each group fills, which add up to the farm's.
    pub fn round_bins(&self) -> Option<RoundedFigures> {
        let count_bins = |group: &Group| {
            let (capacity, totals) = (group.decisions.bins?.holds, group.totals);
            let median = *totals.forecast.picked.get(capacity.measure)?;
            Some(Summary { median, ..*totals.picked.get(capacity.measure)? }.scaled(capacity.value.recip()))
        };
        let counts: Vec<Summary> = self.groups.iter().map(count_bins).collect::<Option<_>>()?;
        let total = self.groups[0].decisions.bins?.likely.value;
        Some(RoundedFigures { values: self.apportion(total, &counts, 1.0), step: 1.0 })
    }

    /// Divides `total` among the groups, in multiples of `step` near the medians of their `summaries`.
    fn apportion(&self, total: f64, summaries: &[Summary], step: f64) -> Vec<f64> {
        let mut values = vec![total; self.groups.len()];
        for parent in 0..=self.get_varieties().len() {
            let children = self.list_children(parent);
            let parts: Vec<_> =
                children.iter().map(|child| summaries[child.index].scaled(step.recip())).collect();
            let counts = round_to_sum(&parts, (values[parent] / step).round());
            children.iter().zip(counts).for_each(|(child, count)| values[child.index] = count * step);
        }
        values
    }

    pub fn build_range_column(&self, scale: &Scale, rows: &[Group]) -> Column {
        let step =
            self.round_forecasts(scale, self.result.get_final_stage()).map_or(0.0, |figures| figures.step);
        // No end has more digits than the forecasts beside it.
        let format_end = |end: f64, total: &Summary| {
            let uncertainty = scale.grain(total).max((end - total.median).abs() / 2.0);
            number::format_rounded(end, uncertainty.max(10.0 * step))
        };
        let format_range = |row: &Group| match scale.of(&row.totals.net) {
            Some(total) if total.lower < total.upper => {
                format!("{} to {}", format_end(total.lower, &total), format_end(total.upper, &total))
            }
            Some(_) => "exact".to_owned(),
            None => MISSING.to_owned(),
        };
        Column::preformatted(self.result.format_range_label(), rows.iter().map(format_range))
    }

    /// `None` if no row has an area.
    pub fn build_per_hectare_column(&self, header: &str, scale: &Scale, rows: &[Group]) -> Option<Column> {
        let divide = |row: &Group| {
            Some(row.totals.forecast.net.get(scale.measure)? * scale.factor / row.totals.hectares?)
        };
        let has_areas = rows.iter().any(|row| row.totals.hectares.is_some());
        has_areas.then(|| Column::numbers(header, rows.iter().map(divide), Format::Significant(3)))
    }

    /// The columns of the manager's table. Each row's trees times its fruit per tree and fruit weight give its
    /// picked weight.
    pub fn build_overview_columns(&self, rows: &[Group]) -> Vec<Column> {
        let (result, scale) = (self.result, self.result.get_lead_scale());
        let (words, stage) = (&result.words, result.get_final_stage());
        let mut columns = Vec::new();
        if !self.get_varieties().is_empty() {
            columns.push(Column::text("Variety", rows.iter().map(|row| row.variety.unwrap_or("Farm"))));
        }
        if rows.iter().any(|row| row.block.is_some()) {
            columns.push(Column::text("Block", rows.iter().map(|row| row.block.unwrap_or("All"))));
        }
        let tree_counts = rows.iter().map(|row| row.totals.trees as f64);
        columns.push(Column::numbers(capitalised(&words.plant.many), tree_counts, Format::Integer));
        if result.harvest.farm.net.fruit.is_some() {
            let header = format!("{} per {}", capitalised(&words.fruit.many), words.plant.one);
            let counts =
                rows.iter().map(|row| Some(row.totals.forecast.picked.fruit? / row.totals.trees as f64));
            columns.push(build_mean_column(header, counts));
        }
        if result.harvest.farm.fruit_grams.is_some() {
            let grams = rows.iter().map(|row| Some(row.totals.fruit_grams?.median));
            columns.push(build_mean_column(format!("{} weight (g)", capitalised(&words.fruit.one)), grams));
        }
        let build_total_column = |stage| {
            Some(
                self.round_forecasts(&scale, stage)?
                    .build_column(result.format_stage_header(&scale, stage), rows),
            )
        };
        columns.extend((stage == Stage::Packed).then(|| build_total_column(Stage::Picked)).flatten());
        columns.extend(build_total_column(stage));
        columns.push(self.build_range_column(&scale, rows));
        columns.extend(self.build_per_hectare_column(
            &format!("{} per ha", capitalised(&scale.unit)),
            &scale,
            rows,
        ));
        columns.extend(self.round_bins().map(|bins| bins.build_column("Bins", rows)));
        columns
    }
}

/// Whole numbers, with one decimal below 10.
fn build_mean_column(header: String, values: impl Iterator<Item = Option<f64>>) -> Column {
    Column::with_row_formats(
        header,
        values.map(|value| (value, Format::Decimals(u8::from(value < Some(10.0))))),
    )
}

/// Whole numbers near the medians of `parts` that add up to `total`, by largest remainders. A difference between
/// `total` and their sum goes to the parts with the widest intervals.
fn round_to_sum(parts: &[Summary], total: f64) -> Vec<f64> {
    let sum = |term: fn(&Summary) -> f64| parts.iter().map(term).sum::<f64>();
    let width_sum = sum(|part| part.upper - part.lower);
    let rate = if width_sum > 0.0 { (total - sum(|part| part.median)) / width_sum } else { 0.0 };
    let targets: Vec<f64> =
        parts.iter().map(|part| (part.median + rate * (part.upper - part.lower)).max(0.0)).collect();
    let mut counts: Vec<f64> = targets.iter().map(|target| target.floor()).collect();
    let mut order: Vec<usize> = (0..parts.len()).collect();
    order.sort_by(|&one, &other| targets[other].fract().total_cmp(&targets[one].fract()));
    let shortfall = total - counts.iter().sum::<f64>();
    order.into_iter().take(shortfall as usize).for_each(|index| counts[index] += 1.0);
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounded_parts_add_up_and_an_exact_part_is_unchanged() {
        let build_part = |median: f64, margin: f64| Summary {
            lower: median - margin,
            upper: median + margin,
            ..Summary::from_constant(median)
        };
        let parts = [build_part(10.0, 0.0), build_part(20.4, 3.0), build_part(30.4, 9.0)];
        assert_eq!(round_to_sum(&parts, 61.0), [10.0, 20.0, 31.0]);
        assert_eq!(round_to_sum(&parts, 65.0), [10.0, 21.0, 34.0]);
    }
}

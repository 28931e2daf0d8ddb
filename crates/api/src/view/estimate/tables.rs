//! The estimate's tables: short ones for a screen, full ones for a page.

use windrow_crop::{Advice, Assumptions, Measure, Stage, Totals, Uncertain};
use windrow_dist::Summary;

use super::breakdown::{Breakdown, Group};
use super::sentences::format_stated_value;
use crate::result::estimate::EstimateResult;
use crate::view::scale::{Scale, margin};
use crate::words::capitalised;
use windrow_report::number::MISSING;
use windrow_report::{Column, Format};

/// One line of the table of totals.
struct TotalRow {
    label: String,
    scale: Scale,
    summary: Summary,
}

impl EstimateResult {
    fn list_total_rows(&self) -> Vec<TotalRow> {
        let farm = &self.harvest.farm;
        let has_factor_at = |stage| self.harvest.factor_stages.contains(&stage);
        // With pack-out alone, all that is on the tree is picked.
        let stages = [
            (Stage::OnTree, farm.gross.as_ref().filter(|_| has_factor_at(Stage::Picked))),
            (Stage::Picked, has_factor_at(Stage::Packed).then_some(&farm.picked)),
            (self.get_final_stage(), Some(&farm.net)),
        ];
        let suffix = |stage| {
            if farm.gross.is_some() { format!(", {}", self.format_stage(stage)) } else { String::new() }
        };
        let mut kinds: Vec<_> = stages.into_iter().map(|(stage, totals)| (suffix(stage), totals)).collect();
        kinds.push((format!(" per ha{}", suffix(self.get_final_stage())), farm.per_hectare.as_ref()));
        let row = |measure, (kind, totals): &(String, Option<_>)| {
            let scale = self.get_scale(measure);
            Some(TotalRow { label: format!("{}{kind}", scale.label), summary: scale.of((*totals)?)?, scale })
        };
        [Measure::Fruit, Measure::Weight]
            .into_iter()
            .flat_map(|measure| kinds.iter().map(move |kind| row(measure, kind)))
            .flatten()
            .collect()
    }

    /// With factors, each row names its own stage.
    fn format_totals_header(&self) -> String {
        if self.harvest.farm.gross.is_some() {
            String::new()
        } else {
            capitalised(&self.format_stage(Stage::OnTree))
        }
    }

    pub(super) fn build_terminal_total_columns(&self) -> Vec<Column> {
        let rows = self.list_total_rows();
        let range =
            |TotalRow { scale, summary, .. }: &TotalRow| scale.range(summary.lower, summary.upper, summary);
        vec![
            Column::text(self.format_totals_header(), rows.iter().map(|row| &row.label)),
            Column::preformatted("Estimate", rows.iter().map(|row| row.scale.median(&row.summary))),
            Column::preformatted(self.format_range_label(), rows.iter().map(range)),
            Column::preformatted("", rows.iter().map(|row| margin(&row.summary))),
        ]
    }

    pub(super) fn build_total_columns(&self) -> Vec<Column> {
        let rows = self.list_total_rows();
        let summaries: Vec<_> = rows.iter().map(|row| Some((&row.scale, row.summary))).collect();
        let mut columns = vec![Column::text(
            format!("Total {}", self.format_totals_header().to_lowercase()).trim_end(),
            rows.iter().map(|row| &row.label),
        )];
        columns.push(build_summary_column("Estimate", &summaries, |summary| summary.median));
        columns.extend(self.build_interval_columns(&summaries));
        columns
    }

    /// Both ends of the range, and the margin.
    fn build_interval_columns(&self, summaries: &[Option<(&Scale, Summary)>]) -> [Column; 3] {
        let margins =
            summaries.iter().map(|row| row.map_or(MISSING.to_owned(), |(_, summary)| margin(&summary)));
        [
            build_summary_column(&format!("{}, from", self.format_range_label()), summaries, |summary| {
                summary.lower
            }),
            build_summary_column("To", summaries, |summary| summary.upper),
            Column::preformatted("Margin", margins),
        ]
    }

    /// The names and sizes of `rows`, which are all blocks or all varieties, and their forecasts.
    fn build_leading_columns(&self, breakdown: &Breakdown, scale: &Scale, rows: &[Group]) -> Vec<Column> {
        let build_count_column = |header: String, get_count: fn(&Totals) -> u64| {
            Column::numbers(header, rows.iter().map(|row| get_count(row.totals) as f64), Format::Integer)
        };
        let header = if rows.iter().any(|row| row.block.is_some()) { "Block" } else { "Variety" };
        let mut columns = vec![
            Column::text(header, rows.iter().filter_map(Group::get_name)),
            build_count_column(capitalised(&self.words.plant.many), |totals| totals.trees),
            build_count_column("Sampled".to_owned(), |totals| totals.sampled),
        ];
        let forecasts = breakdown.round_forecasts(scale, self.get_final_stage());
        // The column of bins leaves a terminal no room for the longer header.
        let header = match self.harvest.decisions.bins {
            Some(_) => self.format_stage_header(scale, self.get_final_stage()),
            None => self.format_net_label(scale),
        };
        columns.extend(forecasts.map(|forecasts| forecasts.build_column(header, rows)));
        columns
    }

    pub(super) fn build_terminal_columns(&self, breakdown: &Breakdown, rows: &[Group]) -> Vec<Column> {
        let scale = self.get_lead_scale();
        let mut columns = self.build_leading_columns(breakdown, &scale, rows);
        columns.push(breakdown.build_range_column(&scale, rows));
        columns.extend(breakdown.build_per_hectare_column("Per ha", &scale, rows));
        columns.extend(breakdown.round_bins().map(|bins| bins.build_column("Bins", rows)));
        columns
    }

    pub(super) fn build_detail_columns(
        &self,
        breakdown: &Breakdown,
        scale: &Scale,
        rows: &[Group],
    ) -> Vec<Column> {
        let summaries: Vec<_> = rows.iter().map(|row| Some((scale, scale.of(&row.totals.net)?))).collect();
        let mut columns = self.build_leading_columns(breakdown, scale, rows);
        columns.extend(self.build_interval_columns(&summaries));
        columns.extend(breakdown.build_per_hectare_column("Per ha", scale, rows));
        if scale.measure != self.get_lead_scale().measure {
            return columns;
        }
        if self.harvest.decisions.bins.is_some() {
            let counts = rows.iter().map(|row| Some(row.decisions.bins?.enough.value));
            columns.push(Column::numbers(
                format!("Bins, to be {} sure", self.format_assurance()),
                counts,
                Format::Integer,
            ));
        }
        if let Some(Advice::Count(more)) = &self.harvest.decisions.advice
            && rows.iter().all(|row| row.block.is_some())
        {
            let counts = more.by_block.iter().map(|&tree_count| tree_count as f64);
            columns.push(Column::numbers("More to count", counts, Format::Integer));
        }
        columns
    }

    pub(super) fn build_assumption_columns(&self) -> Vec<Column> {
        let build_column = |header: String, get_value: &dyn Fn(&Assumptions) -> Option<Uncertain>| {
            let values = self.harvest.assumptions.iter().map(get_value);
            Column::preformatted(
                header,
                values.map(|value| value.as_ref().map_or(MISSING.to_owned(), format_stated_value)),
            )
        };
        let mut columns = vec![Column::text("Block", self.harvest.blocks.iter().map(|block| &block.name))];
        if self.harvest.assumptions.iter().any(|block| block.fruit_grams.is_some()) {
            let header = format!("{} weight (g)", capitalised(&self.words.fruit.one));
            columns.push(build_column(header, &|block| block.fruit_grams.clone()));
        }
        columns.extend(self.list_distinct_factors().into_iter().map(|factor| {
            build_column(capitalised(&factor.name), &|block| {
                block.factors.iter().find(|own| own.has_same_name(factor)).map(|own| own.multiplier.clone())
            })
        }));
        columns
    }
}

fn build_summary_column(
    header: &str,
    summaries: &[Option<(&Scale, Summary)>],
    get_value: fn(&Summary) -> f64,
) -> Column {
    let build_cell = |row: &Option<(&Scale, Summary)>| match row {
        Some((scale, summary)) => (Some(get_value(summary)), Format::Uncertainty(scale.grain(summary))),
        None => (None, Format::Plain),
    };
    Column::with_row_formats(header, summaries.iter().map(build_cell))
}

//! The first page of an estimate's report: the whole answer for a farm's manager.

use windrow_crop::{Advice, Factor, Measure, Source, Stage};
use windrow_report::chart::{self, Chart, Marker};
use windrow_report::{Headline, Part, ReportError, Table, number};
use windrow_sheet::Role;

use super::breakdown::{Breakdown, Group};
use super::sentences::{format_container_names, format_contract_probability, format_list};
use crate::result::estimate::EstimateResult;
use crate::view::scale::{Scale, margin};
use crate::words::capitalised;

/// The lines of prose and table rows that fit below the headlines on Letter paper, and those that a chart takes.
const PAGE_LINE_COUNT: usize = 29;
const CHART_LINE_COUNT: usize = 10;
const CHARACTERS_PER_LINE: usize = 100;
const MAX_HEADLINES: usize = 4;

/// What lies between a count and the packhouse, each with the words that show a factor to allow for it.
#[rustfmt::skip]
const ERROR_SOURCES: [(&str, &[&str]); 4] = [
    ("miscounting", &["count", "bias", "error", "missed", "hidden", "calibration", "occlusion", "visibility", "history"]),
    ("drop", &["drop", "thinning", "retain", "retention", "history"]),
    ("growth", &["growth", "siz", "lag", "history"]),
    ("pack-out", &["pack", "cull", "reject", "marketable", "grading"]),
];

/// The first page's table, notes and chart, and whatever of them has to follow on the next page.
pub(super) struct Overview {
    pub part: Part,
    pub chart: Option<Chart>,
    pub overflow: Part,
}

impl EstimateResult {
    /// `prose` is the paragraph above the table.
    pub(super) fn build_overview(&self, breakdown: &Breakdown, prose: &str) -> Result<Overview, ReportError> {
        let omissions = self.format_omissions();
        let prose_lines = [prose, &omissions].map(|text| text.chars().count().div_ceil(CHARACTERS_PER_LINE));
        let max_row_count = PAGE_LINE_COUNT.saturating_sub(prose_lines.iter().sum()).max(2);
        let (mut rows, mut overflow) = (breakdown.list_rows(), Part::new(""));
        let is_complete = rows.len() <= max_row_count;
        if !is_complete {
            overflow = overflow.table(self.build_overview_table("overview-blocks", breakdown, &rows)?);
            rows = breakdown.get_varieties().iter().take(max_row_count - 2).copied().collect();
            rows.push(breakdown.groups[0]);
        }
        let mut part = Part::new("").table(self.build_overview_table("overview", breakdown, &rows)?);
        if !is_complete {
            part = part.text("The blocks are listed on the next page.");
        }
        let mut chart = self.build_exceedance_chart(&self.get_lead_scale(), &breakdown.groups[0]);
        if let Some(chart) = chart.take_if(|_| rows.len() + CHART_LINE_COUNT > max_row_count) {
            overflow = overflow.chart(chart);
        }
        Ok(Overview { part: part.text(omissions), chart, overflow })
    }

    fn build_overview_table(
        &self,
        name: &str,
        breakdown: &Breakdown,
        rows: &[Group],
    ) -> Result<Table, ReportError> {
        let caption = match self.get_final_stage() {
            Stage::Packed => {
                "The expected harvest. Fruit per tree and bins are as picked; the range and figures per ha are as packed."
            }
            _ => "The expected harvest.",
        };
        let has_blocks = rows.iter().any(|row| row.block.is_some());
        let is_total =
            |&index: &usize| if has_blocks { rows[index].block.is_none() } else { index + 1 == rows.len() };
        let table = Table::new(name, self.words.adapt(caption), breakdown.build_overview_columns(rows))?;
        Ok(table.with_total_rows((0..rows.len()).filter(is_total)))
    }

    /// When the estimate was made or else the trees were counted, and on what sample.
    pub(super) fn format_subtitle(&self) -> String {
        let date =
            self.date.clone().or_else(|| self.format_count_dates().map(|dates| format!("Counted {dates}")));
        let sample = self.farm_name.as_ref().map(|_| self.describe_farm());
        date.into_iter().chain(sample).collect::<Vec<_>>().join(" · ")
    }

    fn format_count_dates(&self) -> Option<String> {
        let layout = self.layouts.first()?;
        let (header, records) = (&layout.column(Role::Date)?.header, layout.read_records().ok()?);
        let column = records.first()?.iter().position(|name| !name.is_empty() && header.ends_with(name))?;
        let mut dates: Vec<&str> =
            records[1..].iter().filter_map(|record| Some(record.get(column)?.trim())).collect();
        dates.retain(|date| !date.is_empty());
        // Only dates that start with their year sort as text. What follows the day is a time.
        let is_sortable = dates.iter().all(|date| {
            date.get(..5).is_some_and(|year| year.ends_with('-') && year[..4].parse::<u16>().is_ok())
        });
        dates.iter_mut().filter(|_| is_sortable).for_each(|date| *date = date.get(..10).unwrap_or(date));
        dates.sort_unstable();
        dates.dedup();
        match dates.as_slice() {
            [] => None,
            [first, .., last] if is_sortable => Some(format!("{first} to {last}")),
            [first, _, _, _, ..] => Some(format!("on {first} and {} other days", dates.len() - 1)),
            few => Some(few.join(", ")),
        }
    }

    /// What the range leaves out.
    fn format_omissions(&self) -> String {
        let (assumptions, measure) = (&self.harvest.assumptions, self.get_lead_scale().measure);
        let stated = || assumptions.iter().flat_map(|block| &block.factors);
        let sources = self.harvest.uncertainty.get(measure).into_iter().flatten();
        let supplied: Vec<&str> = sources
            .filter_map(
                |part| if let Source::Factor(name) = &part.source { Some(name.as_str()) } else { None },
            )
            .filter(|name| stated().all(|factor| factor.name != *name))
            .collect();
        let has_stated_weights = assumptions.iter().all(|block| block.fruit_grams.is_some());
        let mut omissions = Vec::new();
        for (source, keywords) in ERROR_SOURCES {
            let is_match = |name: &str| keywords.iter().any(|keyword| name.to_lowercase().contains(keyword));
            let is_range = |factor: &Factor| is_match(&factor.name) && !factor.multiplier.is_exact();
            let is_irrelevant = source == "growth" && (measure == Measure::Fruit || has_stated_weights);
            // Deliveries reflect every recurring effect.
            if is_irrelevant
                || self.season.history.is_some()
                || supplied.iter().any(|name| is_match(name))
                || assumptions.iter().all(|block| block.factors.iter().any(is_range))
            {
                continue;
            }
            let is_stated =
                assumptions.iter().all(|block| block.factors.iter().any(|factor| is_match(&factor.name)));
            omissions.push(match (is_stated, stated().any(|factor| is_match(&factor.name))) {
                (true, _) => format!("any error in the stated {source}"),
                (false, true) => format!("{source} in some blocks"),
                (false, false) => source.to_owned(),
            });
        }
        if assumptions.iter().filter_map(|block| block.fruit_grams.as_ref()).any(|grams| grams.is_exact()) {
            omissions.push("any error in the stated fruit weight".to_owned());
        }
        omissions.push("any damage from weather or pests".to_owned());
        self.words.adapt(&format!("The range leaves out {}.", format_list(&omissions)))
    }

    pub(super) fn build_headlines(&self, breakdown: &Breakdown) -> Vec<Headline> {
        let (farm, answers, lead) = (&self.harvest.farm, &self.harvest.decisions, self.get_lead_scale());
        let build_total_headline = |scale: &Scale, totals, stage| {
            let total = scale.of(totals)?;
            let detail = match total.lower < total.upper {
                true => {
                    format!("{} {}", self.format_range_label(), scale.range(total.lower, total.upper, &total))
                }
                false => margin(&total),
            };
            Some(Headline::new(
                format!("{}, {}", scale.label, self.format_stage(stage)),
                scale.median(&total),
                detail,
            ))
        };
        let stage = self.get_final_stage();
        let mut headlines = Vec::from_iter(build_total_headline(&lead, &farm.net, stage));
        headlines.extend(self.list_containers().map(|containers| {
            let label = format!("{} to order", capitalised(format_container_names(containers.kind).1));
            Headline::new(
                label,
                number::format_integer(containers.enough.value),
                format!("{} sure to be enough", self.format_assurance()),
            )
        }));
        headlines.extend(breakdown.list_contracts().map(|(group, contract)| {
            let label = group.get_name().map_or("Contract".to_owned(), |name| format!("{name} contract"));
            Headline::new(
                label,
                format_contract_probability(&contract),
                format!("chance of {}", self.format_amount(contract.amount)),
            )
        }));
        if let (Some(Advice::Count(more)), Some(goal)) = (&answers.advice, self.settings.decisions.precision)
        {
            let label = format!("More {} to count", self.words.plant.many);
            headlines.push(Headline::new(
                label,
                number::format_integer(more.trees as f64),
                format!("to reach {goal}"),
            ));
        }
        if headlines.len() < MAX_HEADLINES && lead.measure == Measure::Weight {
            headlines.splice(1..1, build_total_headline(&self.get_scale(Measure::Fruit), &farm.net, stage));
        }
        headlines.truncate(MAX_HEADLINES);
        headlines
    }

    /// The chance that a group reaches each total; `None` for a total that is known exactly.
    pub(super) fn build_exceedance_chart(&self, scale: &Scale, group: &Group) -> Option<Chart> {
        let total = scale.of(&group.totals.net).filter(|total| total.lower < total.upper)?;
        let draws = match group.get_name() {
            None => self.harvest.draws.get(scale.measure)?.clone(),
            Some(_) => {
                let blocks = self.harvest.blocks.iter().enumerate().filter(|(_, block)| match group.block {
                    Some(name) => block.name == name,
                    None => block.variety.as_deref() == group.variety,
                });
                self.harvest.joint_draws.sum_selected_blocks(blocks.map(|(index, _)| index), scale.measure)?
            }
        };
        let draws: Vec<f64> = draws.into_iter().map(|draw| draw * scale.factor).collect();
        let build_marker = |value, probability, amount: String| Marker {
            value,
            probability,
            label: format!("{} chance of {amount} {}", number::format_level(probability), scale.unit),
        };
        let mut markers = vec![build_marker(total.median, 0.5, scale.median(&total))];
        if let Some((value, amount)) =
            self.get_assured_amount(scale, group).filter(|_| group.decisions.assurance != 0.5)
        {
            markers.push(build_marker(value, group.decisions.assurance, amount));
        }
        if let Some(contract) =
            group.decisions.contract.filter(|contract| contract.amount.measure == scale.measure)
        {
            let label = format!(
                "Contract: {} chance of {}",
                format_contract_probability(&contract),
                self.format_amount(contract.amount)
            );
            markers.push(Marker {
                value: contract.amount.value * scale.factor,
                probability: contract.chance.value,
                label,
            });
        }
        let subject = group.get_name().map(|name| format!(" for {name}")).unwrap_or_default();
        let noun = if scale.measure == Measure::Weight {
            "weight".to_owned()
        } else {
            format!("number of {}", scale.unit)
        };
        let title = format!("The chance of reaching each {noun}{subject}");
        let chart = chart::exceedance(
            &title,
            &self.format_net_label(scale),
            "Chance of at least this",
            &draws,
            &markers,
        );
        Some(chart.with_name(format!("total-{}{subject}", scale.file_word())))
    }
}

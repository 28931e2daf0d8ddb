//! The estimate as a section of a report: the overview, and then the statistics.

use windrow_crop::Model;
use windrow_report::chart::{self, Interval};
use windrow_report::{Check, Format, Part, ReportError, Section, Table};

use super::breakdown::{Breakdown, Group};
use super::overview::Overview;
use crate::result::estimate::EstimateResult;
use crate::view::cross_check;
use crate::view::layout::columns_sentence;
use crate::view::scale::margin;

/// A range that reaches further than this fraction from the estimate is of little use for ordering or selling.
const MAX_USEFUL_MARGIN: f64 = 0.3;
const MAX_CONTRACT_CHARTS: usize = 12;

impl EstimateResult {
    pub(super) fn build_page_section(&self) -> Result<Section, ReportError> {
        let breakdown = Breakdown::new(self);
        let caution =
            self.is_range_too_wide().then(|| self.words.adapt("The range is too wide to order or sell on."));
        let decisions: Vec<_> = caution.into_iter().chain(self.format_decisions(&breakdown, true)).collect();
        let prose = decisions.join(" ");
        let Overview { part: overview, chart: lead_chart, overflow } =
            self.build_overview(&breakdown, &prose)?;
        let mut parts = vec![overflow];
        parts.extend(self.build_contracts_part(&breakdown));
        parts.extend(self.build_grade_parts()?);
        parts.extend(self.build_history_part());
        parts.push(self.build_totals_part(&breakdown)?);
        if !self.harvest.blocks.is_empty() {
            parts.push(self.build_blocks_part(&breakdown)?);
        }
        parts.extend(self.build_design_part()?);
        parts.extend(self.build_assumptions_part()?);
        parts.extend(self.build_uncertainty_part());
        if !self.cross_checks.is_empty() {
            let caption = "The normal model's parameters, on the grid and by NUTS";
            let table = Table::new("cross-check", caption, cross_check::columns(&self.cross_checks))?;
            parts.push(Part::new("Cross-check by NUTS").table(table));
        }
        Ok(Section {
            title: self
                .farm_name
                .as_ref()
                .map_or_else(|| self.format_heading(), |name| format!("{name}: harvest estimate")),
            subtitle: self.format_subtitle(),
            answer: [self.format_answer(), prose].into_iter().filter(|text| !text.is_empty()).collect(),
            headlines: self.build_headlines(&breakdown),
            overview: Some(overview),
            lead_chart,
            parts,
            checks: self.build_checks(),
            method: [self.format_method(), self.format_size_methods()].concat(),
            ..Section::default()
        })
    }

    fn is_range_too_wide(&self) -> bool {
        self.harvest
            .farm
            .net
            .headline()
            .is_some_and(|(_, total)| total.upper - total.lower > 2.0 * MAX_USEFUL_MARGIN * total.median)
    }

    fn build_contracts_part(&self, breakdown: &Breakdown) -> Option<Part> {
        let scoped = breakdown.list_contracts().filter(|(group, _)| group.get_name().is_some());
        let charts = scoped.filter_map(|(group, contract)| {
            self.build_exceedance_chart(&self.get_scale(contract.amount.measure), group)
        });
        let mut charts = charts.take(MAX_CONTRACT_CHARTS).peekable();
        charts.peek()?;
        Some(charts.fold(Part::new("Contracts"), Part::chart))
    }

    fn build_totals_part(&self, breakdown: &Breakdown) -> Result<Part, ReportError> {
        let part = Part::new("Totals").table(Table::new(
            "totals",
            self.format_heading(),
            self.build_total_columns(),
        )?);
        let others = self
            .list_totals()
            .into_iter()
            .filter(|(scale, _)| scale.measure != self.get_lead_scale().measure);
        Ok(others
            .filter_map(|(scale, _)| self.build_exceedance_chart(&scale, &breakdown.groups[0]))
            .fold(part, Part::chart))
    }

    fn build_blocks_part(&self, breakdown: &Breakdown) -> Result<Part, ReportError> {
        let lead = self.get_lead_scale();
        let build_interval = |block: &Group| {
            let (total, forecast) =
                (lead.of(&block.totals.net)?, block.totals.forecast.net.get(lead.measure)?);
            Some(Interval {
                label: block.block?.to_owned(),
                lower: total.lower,
                middle: forecast * lead.factor,
                upper: total.upper,
            })
        };
        let intervals: Vec<_> = breakdown.get_blocks().iter().filter_map(build_interval).collect();
        let (x_label, range_label) = (self.format_net_label(&lead), self.format_range_label());
        let chart = chart::intervals("The harvest of each block", &x_label, &range_label, &intervals);
        let heading = if breakdown.get_varieties().is_empty() { "Blocks" } else { "Varieties and blocks" };
        let mut part = Part::new(heading).chart(chart.with_name("blocks"));
        for (scale, _) in self.list_totals().iter().rev() {
            for (one, many, rows) in [
                ("variety", "varieties", breakdown.get_varieties()),
                ("block", "blocks", breakdown.get_blocks()),
            ] {
                if !rows.is_empty() {
                    let (name, caption) =
                        (format!("{many}-{}", scale.file_word()), format!("{} by {one}", scale.label));
                    part = part.table(Table::new(
                        name,
                        caption,
                        self.build_detail_columns(breakdown, scale, rows),
                    )?);
                }
            }
        }
        Ok(part.text(
            "The blocks' estimates add up to the farm's. Their ranges add up to more than the farm's, because their \
             errors partly cancel.",
        ))
    }

    fn build_assumptions_part(&self) -> Result<Option<Part>, ReportError> {
        let Some(sentence) = self.format_assumptions() else { return Ok(None) };
        let mut part = Part::new("Assumptions").text(sentence);
        if self.has_block_assumptions() {
            let caption =
                "What was stated for each block. A factor is the fraction kept, or the multiplier of a gain";
            part = part.table(Table::new("assumptions", caption, self.build_assumption_columns())?);
        }
        Ok(Some(part))
    }

    fn build_uncertainty_part(&self) -> Option<Part> {
        let sources = self.list_uncertainty_sources();
        let bars: Vec<(&str, f64)> =
            sources.iter().map(|(name, fraction)| (name.as_str(), *fraction)).collect();
        let chart =
            chart::bars("Sources of uncertainty", "Share of the uncertainty", &bars, Format::Percent(0));
        (!bars.is_empty())
            .then(|| Part::new("Where the uncertainty comes from").chart(chart.with_name("uncertainty")))
    }

    fn build_checks(&self) -> Vec<Check> {
        let farm = &self.harvest.farm;
        let mut checks = Vec::new();
        if let Some((_, total)) = farm.net.headline().filter(|_| self.is_range_too_wide()) {
            let detail = format!("It is {}. Count more trees, or narrow the stated ranges.", margin(total));
            checks.push(Check::new(
                "The range is narrow enough to order or sell on",
                false,
                self.words.adapt(&detail),
            ));
        }
        let gross = farm.gross.as_ref().unwrap_or(&farm.net);
        let overlaps = self.list_totals().iter().all(|(scale, _)| {
            let both = farm.classical.get(scale.measure).zip(gross.get(scale.measure));
            both.is_none_or(|(classical, total)| {
                classical.lower <= total.upper && total.lower <= classical.upper
            })
        });
        // A very wide range overlaps any other, so that would show nothing.
        if let Some(sentence) = self.format_classical_estimate().filter(|_| !overlaps || checks.is_empty()) {
            checks.push(Check::new("Overlaps the classical range", overlaps, sentence));
        }
        checks.extend(cross_check::verdict(&self.cross_checks));
        checks
    }

    fn format_method(&self) -> Vec<String> {
        let model = match self.settings.model {
            Model::Auto => {
                "The sampled trees are kept as seen and the others are predicted from the sample's mean, variation and \
                 skew, which allows for bare, weak and very heavy trees. Where fruit were weighed, the weight is the \
                 count times a fruit weight that may depend on the tree's load."
            }
            Model::Normal(_) => {
                "The sampled trees are kept as seen and the others are predicted. Counts and fruit weights are taken \
                 to be independent and normal; each mean and standard deviation has its joint posterior on a grid."
            }
        };
        let is_auto = matches!(self.settings.model, Model::Auto);
        let pooling = match self.harvest.varieties.len() {
            2.. => {
                "Where a block has few sampled trees, the other blocks of its variety also have a say in its estimate."
            }
            _ => "Where a block has few sampled trees, the other blocks also have a say in its estimate.",
        };
        let extras = [
            (is_auto && self.harvest.blocks.len() > 1, pooling),
            (
                is_auto && self.has_roster,
                "The roster's positions and covariates inform the prediction as far as the sample bears them out.",
            ),
            (
                true,
                "It assumes that the trees were chosen at random. The harvest is as likely to be above the estimate as \
                 below it, and as likely to be above the range as below it.",
            ),
        ];
        let extras = extras.iter().filter(|(applies, _)| *applies).map(|(_, sentence)| *sentence);
        let paragraphs =
            [model, &extras.collect::<Vec<_>>().join(" ")].map(|paragraph| self.words.adapt(paragraph));
        paragraphs.into_iter().chain(self.layouts.iter().map(columns_sentence)).collect()
    }
}

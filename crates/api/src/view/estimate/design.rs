//! Parts of trees, panels and quick counts: how the sample was counted, its calibration, and where effort pays.

use windrow_crop::{Advice, Calibration, Measure, PartSummary, PartTradeoff, Precision, QuickCountSummary};
use windrow_report::chart::{self, RatioSeries};
use windrow_report::{Column, Format, Part, ReportError, Table, number};
use windrow_sheet::Role;

use crate::result::estimate::EstimateResult;
use crate::view::scale::share;

/// More counters than this would push the answer off a screen, and could not be told apart in a chart.
const MAX_SHOWN_COUNTERS: usize = 6;
/// A side's relative sd below this is not worth a sentence.
const MIN_NOTABLE_SIDE_SD: f64 = 0.02;
/// The variance of a two-phase sample is nearly flat within this factor of its best mix.
const MIX_TOLERANCE: f64 = 1.5;

impl EstimateResult {
    /// Whether every tree was counted carefully and in full.
    pub(super) fn is_full_count(&self) -> bool {
        let (farm, design) = (&self.harvest.farm, &self.harvest.design);
        farm.sampled == farm.trees && design.parts.is_none() && self.count_quick_only() == 0
    }

    pub(super) fn count_quick_only(&self) -> u64 {
        let counters = self.harvest.design.quick_counts.iter().flat_map(|summary| &summary.counters);
        counters.map(|calibration| calibration.quick_only_count).sum()
    }

    fn has_column(&self, role: Role) -> bool {
        self.layouts.first().is_some_and(|layout| layout.column(role).is_some())
    }

    /// The singular and plural of what one record covers.
    fn get_unit_names(&self) -> (&str, &str) {
        match self.harvest.design.panels {
            None => (&self.words.plant.one, &self.words.plant.many),
            Some(_) if self.has_column(Role::Length) => ("length of row", "lengths of row"),
            Some(_) => ("panel", "panels"),
        }
    }

    fn format_unit_count(&self, count: u64) -> String {
        let (one, many) = self.get_unit_names();
        number::format_count(count, one, many)
    }

    fn get_parts_name(&self) -> &'static str {
        if [Role::Limb, Role::LimbCount, Role::LimbSize].into_iter().any(|role| self.has_column(role)) {
            "limbs"
        } else if self.has_column(Role::Side) {
            "sides"
        } else {
            "parts"
        }
    }

    /// How the sample was counted and calibrated.
    pub(super) fn format_design(&self) -> Vec<String> {
        let (design, mut sentences) = (&self.harvest.design, Vec::new());
        sentences.extend(design.panels.map(|panels| {
            format!(
                "The sample is {}, with on average {} {} in each.",
                self.format_unit_count(panels.panel_count),
                number::trim_zeros(&number::format_significant(panels.trees_per_panel, 3)),
                self.words.plant.many
            )
        }));
        sentences.extend(design.parts.map(|parts| self.format_parts(&parts)));
        if let Some(summary) = &design.quick_counts {
            let shown_count = summary.counters.len().min(MAX_SHOWN_COUNTERS);
            let shown = summary.counters[..shown_count].iter();
            sentences.extend(shown.map(|calibration| self.format_calibration(calibration, summary.measure)));
            if let other_count @ 1.. = summary.counters.len() - shown_count {
                sentences.push(format!("The report's table has {other_count} more."));
            }
            sentences.push(self.format_mix(summary));
        }
        sentences
    }

    fn format_parts(&self, parts: &PartSummary) -> String {
        let mut text = format!(
            "{} {} counted in part, on average {} of each; the range includes the variation within {}.",
            self.format_unit_count(parts.record_count),
            if parts.record_count == 1 { "was" } else { "were" },
            share(parts.mean_fraction),
            self.words.plant.many
        );
        if self.has_column(Role::LimbSize) {
            text += " A limb's part of the crop is taken to be its cross-section over the trunk's.";
        }
        if parts.side_sd >= MIN_NOTABLE_SIDE_SD {
            text += " It also allows for one side of the rows bearing more than the other; alternate the sides, or \
                     count both on some, to narrow it.";
        }
        text
    }

    fn format_calibration(&self, calibration: &Calibration, measure: Measure) -> String {
        let Calibration { counter, ratio, paired_count, .. } = calibration;
        let subject = counter.as_ref().map_or_default(|name| format!(" by {name}"));
        let basis = format!("from {} counted both ways", self.format_unit_count(*paired_count));
        let ends = [ratio.median, ratio.lower, ratio.upper];
        if measure == Measure::Fruit {
            let [median, lower, upper] =
                ends.map(|ratio| number::format_percent(ratio, u8::from(ratio < 0.1)));
            let fruit = &self.words.fruit.many;
            return format!(
                "Quick counts{subject} see {median} of the {fruit} ({lower} to {upper}), {basis}."
            );
        }
        let scale = self.get_scale(measure);
        let [median, upper, lower] =
            ends.map(|ratio| number::format_significant(100.0 * scale.factor / ratio, 3));
        format!(
            "A quick count of 100{subject} stands for {median} {} ({lower} to {upper}), {basis}.",
            scale.unit
        )
    }

    fn format_mix(&self, summary: &QuickCountSummary) -> String {
        let paired_count: u64 = summary.counters.iter().map(|calibration| calibration.paired_count).sum();
        let (best, present) =
            (summary.best_quick_per_careful, 1.0 + self.count_quick_only() as f64 / paired_count as f64);
        let premise = format!(
            "Quick counts explain {} of the variation among {}. If a careful count takes as long as {} quick ones",
            number::format_percent(summary.explained_fraction.min(0.99), 0),
            self.get_unit_names().1,
            number::format_integer(QuickCountSummary::ASSUMED_COST)
        );
        if best <= 1.0 {
            return format!("{premise}, they do not pay: put the time into careful counts.");
        }
        let verdict = match present / best {
            ratio if ratio > MIX_TOLERANCE => "so add careful counts first",
            ratio if ratio < MIX_TOLERANCE.recip() => "so add quick counts first",
            _ => "which is about right",
        };
        let [best, present] = [best, present].map(number::format_integer);
        format!(
            "{premise}, the best mix is {best} quick for each careful; this sheet has {present}, {verdict}."
        )
    }

    /// What follows a number of further trees, so that they are sampled as the forecast assumes.
    pub(super) fn format_advised_method(&self, tree_count: u64) -> String {
        let design = &self.harvest.design;
        let panels = design.panels.map_or_default(|panels| {
            let panel_count = (tree_count as f64 / panels.trees_per_panel).round().max(1.0);
            format!(" ({})", self.format_unit_count(panel_count as u64))
        });
        match (self.count_quick_only(), design.parts) {
            (1.., _) => format!("{panels} in the same mix of quick and careful counts"),
            (_, Some(_)) => format!("{panels} in the same way"),
            _ => panels,
        }
    }

    pub(super) fn format_design_limit(&self, goal: Precision, best: f64) -> String {
        let remedy = match (self.count_quick_only(), self.get_parts_name()) {
            (1.., _) => "Make more of the counts careful ones".to_owned(),
            (_, "sides") => "Count both sides".to_owned(),
            (_, parts) => format!("Count more {parts} on each"),
        };
        format!(
            "More {} cannot reach {goal}: with all of them sampled in this way, ±{} would remain. {remedy}.",
            self.words.plant.many,
            share(best)
        )
    }

    /// Whether more parts or more trees pay better.
    pub(super) fn format_tradeoff(&self) -> Option<String> {
        let (parts, (one, many)) = (self.get_parts_name(), self.get_unit_names());
        let Some(tradeoff) = self.harvest.design.parts?.tradeoff else {
            let is_limited = matches!(self.harvest.decisions.advice, Some(Advice::DesignLimited { .. }));
            return (!is_limited).then(|| format!(
                "To learn whether more {parts} or more {many} pay better, record two {parts} separately on some."
            ));
        };
        let PartTradeoff { error_with_double_parts, error_with_double_trees, .. } = tradeoff;
        let [part_gain, tree_gain] = [error_with_double_parts, error_with_double_trees]
            .map(|ratio| number::format_percent(1.0 - ratio, 0));
        let gains = format!("twice the {parts} would cut the sampling error by {part_gain}");
        let Some(cost) = tradeoff.break_even_cost else {
            return Some(format!("Every {one} has been sampled; {gains}."));
        };
        let (better, condition) = if tradeoff.prefers_more_parts { (parts, "less") } else { (many, "more") };
        let exception = match cost {
            0.1..=20.0 => format!(
                " That holds unless reaching a new {one} takes {condition} than {} times as long as counting its {parts}.",
                number::format_significant(cost, 2)
            ),
            _ => String::new(),
        };
        Some(format!("More {better} pay better: {gains}, and twice the {many} by {tree_gain}.{exception}"))
    }

    pub(super) fn build_design_part(&self) -> Result<Option<Part>, ReportError> {
        let design = &self.harvest.design;
        if design.is_empty() {
            return Ok(None);
        }
        let tradeoff = self.format_tradeoff().filter(|_| self.settings.decisions.precision.is_none());
        let sentences = self.format_design().into_iter().chain(tradeoff);
        let part = sentences.fold(Part::new("How the sample was counted"), Part::text);
        let Some(summary) = &design.quick_counts else { return Ok(Some(part)) };

        let (counters, scale) = (&summary.counters, self.get_scale(summary.measure));
        let get_name = |calibration: &Calibration| calibration.counter.clone().unwrap_or_default();
        let build_series = |calibration: &Calibration| RatioSeries {
            label: get_name(calibration),
            points: calibration
                .pairs
                .iter()
                .map(|&[quick, careful]| (careful * scale.factor, quick))
                .collect(),
            ratio: calibration.ratio.median / scale.factor,
        };
        let series: Vec<_> = counters.iter().take(MAX_SHOWN_COUNTERS).map(build_series).collect();
        let x_label = format!("{} on one {}, measured carefully", scale.label, self.words.plant.one);
        let chart = chart::plot_ratios("Calibration of the quick counts", &x_label, "Quick count", &series);

        let (header, format) = match summary.measure {
            Measure::Fruit => ("Fraction seen", Format::Percent(0)),
            Measure::Weight => ("Quick count per kg", Format::Significant(3)),
        };
        let build_column = |header: &str, format, get: fn(&Calibration) -> f64| {
            Column::numbers(header, counters.iter().map(get), format)
        };
        let columns = vec![
            Column::text("Counter", counters.iter().map(|own| own.counter.as_deref().unwrap_or("All"))),
            build_column("Both ways", Format::Integer, |own| own.paired_count as f64),
            build_column("Quick only", Format::Integer, |own| own.quick_only_count as f64),
            build_column(header, format, |own| own.ratio.median),
            build_column("Low", format, |own| own.ratio.lower),
            build_column("High", format, |own| own.ratio.upper),
        ];
        let caption = format!("Each counter's calibration, with its {}", self.format_range_label());
        Ok(Some(part.chart(chart.with_name("calibration")).table(Table::new(
            "calibration",
            caption,
            columns,
        )?)))
    }
}

//! Harvests simulated from stated laws.

use windrow_dist::{Level, Summary};
use windrow_sim::TreePriors;

use super::View;
use super::scale::{Scale, margin, range_label};
use crate::result::simulate::{SimulateResult, Simulated};
use crate::weight_unit::WeightUnit;
use crate::words::Words;
use windrow_report::chart::Chart;
use windrow_report::{Column, Format, Headline, Part, ReportError, Section, Table, number, terminal};

impl Simulated {
    /// The totals that there are, the fruit first, in `unit`.
    pub(super) fn scaled(&self, unit: WeightUnit) -> Vec<(Scale, Summary)> {
        Scale::all(&self.totals, &Words::default(), unit)
    }

    /// The name, number of draws and description of each path that was taken.
    fn paths_taken(&self) -> Vec<(&'static str, usize, &'static str)> {
        let all = [
            ("exact", self.paths.exact, "drawn exactly, from a closed form"),
            (
                "approximate",
                self.paths.approximate,
                "drawn from an approximation for many trees, whose probabilities are right to about 0.001",
            ),
            ("per-tree", self.paths.per_tree, "added up tree by tree"),
        ];
        all.into_iter().filter(|&(_, draws, _)| draws > 0).collect()
    }

    pub(super) fn path_sentence(&self) -> String {
        match &self.paths_taken()[..] {
            [(_, _, how)] => format!("The totals were {how}."),
            taken => {
                let parts: Vec<String> = taken
                    .iter()
                    .map(|(_, draws, how)| format!("{} {how}", number::format_integer(*draws as f64)))
                    .collect();
                format!("Each harvest took the path that suits its parameters: {}.", parts.join("; "))
            }
        }
    }

    /// `Expect about 144,000 fruit (90% range 143,440 to 144,560) and 21,600 kg (...).`
    pub(super) fn answer(&self, level: Level, unit: WeightUnit) -> String {
        let phrase = |(scale, total): &(Scale, Summary)| {
            let range = scale.range(total.lower, total.upper, total);
            format!("{} {} ({} {range})", scale.median(total), scale.unit, range_label(level))
        };
        format!("Expect about {}.", self.scaled(unit).iter().map(phrase).collect::<Vec<_>>().join(" and "))
    }

    pub(super) fn headlines(&self, level: Level, unit: WeightUnit) -> Vec<Headline> {
        let headline = |(scale, total): (Scale, Summary)| {
            let range = format!("{} {}", range_label(level), scale.range(total.lower, total.upper, &total));
            Headline::new(&scale.label, scale.median(&total), range)
        };
        self.scaled(unit).into_iter().map(headline).collect()
    }
}

/// Mean, sd, median and both bounds of each total, unrounded until they are shown.
pub(super) fn total_columns(totals: &[(Scale, Summary)], level: Level) -> Vec<Column> {
    // A figure far out in a long tail is known to fewer digits than the median.
    let rounded = |total: &Summary, value: f64| {
        let sides = [total.median - total.lower, total.upper - total.median].into_iter();
        let spread = sides.filter(|&side| side > 0.0).reduce(f64::min).or(total.sd).unwrap_or(0.0);
        Format::Uncertainty(spread.max((value - total.median).abs()) / 4.0)
    };
    let column = |header: &str, figure: fn(&Summary) -> Option<f64>| {
        let cell = |total| (figure(total), rounded(total, figure(total).unwrap_or(0.0)));
        Column::with_row_formats(header, totals.iter().map(|(_, total)| cell(total)))
    };
    let (lower, upper) = level.tail_probabilities();
    vec![
        Column::text("Total", totals.iter().map(|(scale, _)| &scale.label)),
        column("Mean", |total| total.mean),
        Column::numbers("SD", totals.iter().map(|(_, total)| total.sd), Format::Significant(3)),
        column("Median", |total| Some(total.median)),
        column(&number::format_level(lower), |total| Some(total.lower)),
        column(&number::format_level(upper), |total| Some(total.upper)),
    ]
}

impl SimulateResult {
    fn heading(&self) -> String {
        let harvests =
            number::format_count(self.harvest.count_draws(), "simulated harvest", "simulated harvests");
        format!("{harvests} of {}", number::format_count(self.trees, "tree", "trees"))
    }

    fn laws_sentence(&self) -> String {
        let TreePriors { count, weight } = &self.priors;
        let weights = weight.as_ref().map(|law| format!(", and a fruit weight in grams from {law}"));
        let is_nested = weight.iter().chain([count]).any(|law| law.as_fixed().is_none());
        let nesting = if is_nested { " Inner distributions are drawn once for each harvest." } else { "" };
        format!("Each tree has a count from {count}{}.{nesting}", weights.unwrap_or_default())
    }

    /// Nothing for a total that never varies.
    fn chart(&self, scale: &Scale, total: &Summary) -> Option<Chart> {
        let chart = scale.density_chart("the simulated harvests", &self.harvest.draws, total, self.level)?;
        Some(chart.marking("Median", total.median))
    }
}

impl View for SimulateResult {
    fn format_text(&self) -> String {
        let totals = self.harvest.scaled(self.unit);
        let mut columns = total_columns(&totals, self.level);
        // A share of the median means nothing for a total that can be zero or negative.
        if totals.iter().all(|(_, total)| 0.0 < total.lower && total.lower < total.upper) {
            columns.push(Column::preformatted("Margin", totals.iter().map(|(_, total)| margin(total))));
        }
        let notes = terminal::wrap_paragraph(&self.laws_sentence())
            + &terminal::wrap_paragraph(&self.harvest.path_sentence());
        [terminal::wrap_paragraph(&self.heading()), terminal::format_table(&columns), notes].join("\n")
    }

    fn build_section(&self) -> Result<Section, ReportError> {
        let totals = self.harvest.scaled(self.unit);
        let mut charts: Vec<Chart> =
            totals.iter().filter_map(|(scale, total)| self.chart(scale, total)).collect();
        let table = Table::new("totals", self.heading(), total_columns(&totals, self.level))?;
        Ok(Section {
            title: self.heading(),
            answer: vec![self.harvest.answer(self.level, self.unit)],
            headlines: self.harvest.headlines(self.level, self.unit),
            lead_chart: charts.pop(),
            parts: vec![charts.into_iter().fold(Part::new("Totals").table(table), Part::chart)],
            method: vec![self.laws_sentence(), self.harvest.path_sentence()],
            ..Section::default()
        })
    }
}

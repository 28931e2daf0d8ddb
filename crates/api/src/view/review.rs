//! A saved forecast beside what was delivered.

use windrow_crop::history::Comparison;
use windrow_report::chart::{self, Chart, Interval};
use windrow_report::{Column, Format, Headline, Part, ReportError, Section, Table, number, terminal};

use super::View;
use super::difference::format_difference;
use super::layout::columns_sentence;
use super::scale::range_label;
use crate::request::review::DeliveryStage;
use crate::result::review::ReviewResult;

/// The name of the farm's row.
const FARM: &str = "Farm";

fn format_position(comparison: &Comparison) -> &'static str {
    match comparison.within_range {
        true => "within",
        false if comparison.actual_kg > comparison.upper_kg => "above",
        false => "below",
    }
}

impl ReviewResult {
    fn list_rows(&self) -> Vec<(&str, Comparison)> {
        let named = self
            .review
            .blocks
            .iter()
            .chain(&self.review.varieties)
            .map(|(name, comparison)| (name.as_str(), *comparison));
        named.chain(self.review.farm.map(|farm| (FARM, farm))).collect()
    }

    /// The format that suits a forecast's uncertainty, in the output unit.
    fn get_format(&self, comparison: &Comparison) -> Format {
        let half_width = (comparison.upper_kg - comparison.lower_kg) / 2.0;
        Format::Uncertainty(half_width.max(1e-3 * comparison.forecast_kg) / self.unit.kilograms())
    }

    fn format_weight(&self, kg: f64, comparison: &Comparison) -> String {
        self.get_format(comparison).apply(kg / self.unit.kilograms())
    }

    fn format_range(&self, own: &Comparison) -> String {
        format!("{} to {}", self.format_weight(own.lower_kg, own), self.format_weight(own.upper_kg, own))
    }

    fn build_columns(&self) -> Vec<Column> {
        let (rows, unit) = (self.list_rows(), self.unit.name());
        let build_weights = |label: &str, get: fn(&Comparison) -> f64| {
            let cells = rows.iter().map(|(_, own)| (get(own) / self.unit.kilograms(), self.get_format(own)));
            Column::with_row_formats(format!("{label} ({unit})"), cells)
        };
        vec![
            Column::text(
                if self.review.blocks.is_empty() { "" } else { "Block" },
                rows.iter().map(|row| row.0),
            ),
            build_weights("Forecast", |own| own.forecast_kg),
            Column::preformatted(range_label(self.level), rows.iter().map(|(_, own)| self.format_range(own))),
            build_weights("Delivered", |own| own.actual_kg),
            Column::numbers("Error", rows.iter().map(|(_, own)| own.error), Format::Percent(0)),
            Column::text(
                "Range",
                rows.iter().map(|(_, own)| if own.within_range { "held" } else { "missed" }),
            ),
        ]
    }

    fn format_title(&self) -> String {
        format!("Season {}: forecast and deliveries", self.season)
    }

    fn list_findings(&self) -> Vec<String> {
        let (range, unit, blocks) = (range_label(self.level), self.unit.name(), &self.review.blocks);
        let mut sentences = Vec::from_iter(self.review.farm.map(|farm| {
            format!(
                "Deliveries were {} {unit}, {} the forecast of {} {unit} and {} its {range}.",
                self.format_weight(farm.actual_kg, &farm),
                farm.error.map_or_else(|| "against".to_owned(), format_difference),
                self.format_weight(farm.forecast_kg, &farm),
                format_position(&farm)
            )
        }));
        if !blocks.is_empty() {
            let count = |position| blocks.iter().filter(|(_, own)| format_position(own) == position).count();
            let total = number::format_count(blocks.len() as u64, "block", "blocks");
            sentences.push(format!("The range held in {} of {total}.", count("within")));
            let (above, below) = (count("above"), count("below"));
            if above.max(below) > 1 && 2 * above.max(below) >= blocks.len() && above.min(below) == 0 {
                sentences.push("The misses are all on one side, which points to a bias that counting more trees would not remove.".to_owned());
            }
        }
        sentences
    }

    fn list_notes(&self) -> Vec<String> {
        let stage = self.stage.map(|stage| match stage {
            DeliveryStage::Packed => "The deliveries are compared with the packed weight. If they were weighed in bins, add --stage picked.",
            DeliveryStage::Picked => "The deliveries are compared with the picked weight, before pack-out.",
        });
        let history = self.history.as_ref().map(|history| {
            let rows = number::format_count(history.added_rows as u64, "row", "rows");
            let seasons = number::format_count(history.seasons as u64, "season", "seasons");
            format!("The season adds {rows} to {}, which then has {seasons}. Give it to the next estimate with --history.", history.file)
        });
        stage
            .map(str::to_owned)
            .into_iter()
            .chain(history)
            .chain(self.layouts.iter().map(columns_sentence))
            .collect()
    }

    /// Blocks differ in size, so each is drawn relative to its own forecast.
    fn build_chart(&self) -> Chart {
        let to_outcome = |(name, own): (&str, Comparison)| {
            let [lower, upper] = [own.lower_kg, own.upper_kg].map(|kg| kg / own.forecast_kg - 1.0);
            Some((Interval { label: name.to_owned(), lower, middle: 0.0, upper }, own.error?))
        };
        let rows = Vec::from_iter(self.list_rows().into_iter().filter_map(to_outcome));
        chart::outcomes(
            "Deliveries against the forecast",
            "Difference from the forecast",
            &range_label(self.level),
            "Delivered",
            &rows,
        )
        .with_name("review")
        .with_caption("Where a dot lies on its bar, the range held.")
    }
}

impl View for ReviewResult {
    fn format_text(&self) -> String {
        let wrap = |sentences: Vec<String>| {
            sentences.iter().map(|sentence| terminal::wrap_paragraph(sentence)).collect()
        };
        let table = terminal::format_table(&self.build_columns());
        [wrap(vec![self.format_title()]), table, wrap(self.list_findings()), wrap(self.list_notes())]
            .join("\n")
    }

    fn build_section(&self) -> Result<Section, ReportError> {
        let build_headlines = |farm: Comparison| {
            let format_weight = |kg| format!("{} {}", self.format_weight(kg, &farm), self.unit.name());
            let difference = farm.error.map(|error| format!("{} the forecast", format_difference(error)));
            [
                Headline::new(
                    "Forecast",
                    format_weight(farm.forecast_kg),
                    format!("{} {}", range_label(self.level), self.format_range(&farm)),
                ),
                Headline::new("Delivered", format_weight(farm.actual_kg), difference.unwrap_or_default()),
            ]
        };
        let table = Table::new(
            "review",
            "Forecast and deliveries. The error is deliveries over the forecast, less 100%",
            self.build_columns(),
        )?;
        Ok(Section {
            title: self.format_title(),
            answer: self.list_findings(),
            headlines: self.review.farm.into_iter().flat_map(build_headlines).collect(),
            lead_chart: Some(self.build_chart()),
            parts: vec![
                Part::new("").table(table.with_total_rows(self.review.blocks.len()..self.list_rows().len())),
            ],
            method: self.list_notes(),
            ..Section::default()
        })
    }
}

//! What an estimate learnt from earlier seasons.

use windrow_crop::history::HistoryCorrection;
use windrow_dist::Summary;
use windrow_report::chart::{self, Interval};
use windrow_report::{Part, number};

use crate::result::estimate::EstimateResult;
use crate::view::difference::format_difference;
use crate::view::scale::range_label;

/// "14% above the counts (6% to 23%)", or with both directions if the range spans 0.
fn format_bias(bias: &Summary, reference: &str) -> String {
    let [lower, median, upper] = [bias.lower, bias.median, bias.upper].map(|ratio| ratio - 1.0);
    let format_size = |error: f64| number::format_percent(error.abs(), 0);
    let range = match (lower > 0.0, upper < 0.0) {
        (true, _) => format!("{} to {}", format_size(lower), format_size(upper)),
        (_, true) => format!("{} to {}", format_size(upper), format_size(lower)),
        _ => format!("{} below to {} above", format_size(lower), format_size(upper)),
    };
    format!("{} {reference} ({range})", format_difference(median))
}

impl EstimateResult {
    pub(super) fn format_history(&self) -> Option<String> {
        let history = self.season.history.as_ref()?;
        let reference =
            if self.season.factors.is_empty() { "the counts" } else { "the counts with the stated factors" };
        let seasons = number::format_count(history.seasons as u64, "season", "seasons");
        let variation = match history.seasons {
            1 => String::new(),
            _ => format!(" Seasons differ by about {}.", number::format_percent(history.season_sd.median, 0)),
        };
        let scale = self.get_lead_scale();
        let before =
            history.uncorrected.weight_kg.zip(scale.of(&self.harvest.farm.net)).map(|(kg, total)| {
                format!(
                    "; without that it would be {} {}",
                    number::format_rounded(kg * scale.factor, scale.grain(&total)),
                    scale.unit
                )
            });
        Some(format!(
            "Over {seasons}, deliveries ran {}.{variation} The estimate and its range allow for this{}.",
            format_bias(&history.bias, reference),
            before.unwrap_or_default()
        ))
    }

    pub(super) fn build_history_part(&self) -> Option<Part> {
        let HistoryCorrection { bias, multiplier, block_bias, block_sd, .. } =
            self.season.history.as_ref()?;
        let to_interval = |(label, ratio): (&str, &Summary)| {
            let [lower, middle, upper] =
                [ratio.lower, ratio.median, ratio.upper].map(|ratio| 100.0 * (ratio - 1.0));
            Interval { label: label.to_owned(), lower, middle, upper }
        };
        let blocks = block_bias.iter().map(|(name, ratio)| (name.as_str(), ratio));
        let rows = Vec::from_iter(
            blocks.chain([("Farm, lasting", bias), ("Farm, this season", multiplier)]).map(to_interval),
        );
        let chart = chart::intervals("Deliveries against earlier forecasts", "Deliveries above the forecast (%)", &range_label(self.settings.level), &rows)
            .marking("No bias", 0.0)
            .with_name("history")
            .with_caption("Each block's lasting bias, the farm's, and the correction for this season, which adds whatever variation between seasons the other ranges do not cover.");
        let blocks = block_sd.map(|sd| {
            format!(
                " Within a season, blocks differ by about {} beyond their sampling error.",
                number::format_percent(sd.median, 0)
            )
        });
        Some(
            Part::new("What earlier seasons show")
                .text(self.format_history()? + &blocks.unwrap_or_default())
                .chart(chart),
        )
    }
}

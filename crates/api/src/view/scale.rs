//! How a harvest's totals are named and rounded.

use windrow_crop::{ByMeasure, Measure};
use windrow_dist::{Level, Summary};

use crate::weight_unit::WeightUnit;
use crate::words::Words;
use crate::words::capitalised;
use windrow_report::chart::{self, Chart, Curve};
use windrow_report::number;

/// One measure of the harvest, in the user's words and unit.
pub(super) struct Scale {
    pub measure: Measure,
    /// A heading: `Fruit`, `Weight (kg)`.
    pub label: String,
    /// What follows a number: `fruit`, `kg`.
    pub unit: String,
    pub factor: f64,
}

impl Scale {
    pub fn new(measure: Measure, words: &Words, unit: WeightUnit) -> Self {
        let (label, unit, factor) = match measure {
            Measure::Fruit => (capitalised(&words.fruit.many), words.fruit.many.as_str(), 1.0),
            Measure::Weight => (format!("Weight ({})", unit.name()), unit.name(), unit.kilograms().recip()),
        };
        Self { measure, label, unit: unit.to_owned(), factor }
    }

    /// Those of `totals` that exist, each on its scale, the fruit first.
    pub fn all(totals: &ByMeasure<Summary>, words: &Words, unit: WeightUnit) -> Vec<(Self, Summary)> {
        let scales = [Measure::Fruit, Measure::Weight].map(|measure| Self::new(measure, words, unit));
        scales.into_iter().filter_map(|scale| scale.of(totals).map(|total| (scale, total))).collect()
    }

    /// What stands for the measure in the name of a file.
    pub fn file_word(&self) -> &'static str {
        match self.measure {
            Measure::Fruit => "fruit",
            Measure::Weight => "weight",
        }
    }

    /// `Total fruit`, `Total weight (kg)`.
    pub fn axis(&self) -> String {
        match self.measure {
            Measure::Fruit => format!("Total {}", self.unit),
            Measure::Weight => format!("Total weight ({})", self.unit),
        }
    }

    pub fn draws(&self, draws: &ByMeasure<Vec<f64>>) -> Vec<f64> {
        draws.get(self.measure).into_iter().flatten().map(|draw| draw * self.factor).collect()
    }

    /// How likely each total of `subject` is; nothing for a total that never varies.
    pub fn density_chart(
        &self,
        subject: &str,
        draws: &ByMeasure<Vec<f64>>,
        total: &Summary,
        level: Level,
    ) -> Option<Chart> {
        (total.lower < total.upper).then(|| {
            let curve = Curve::from_draws("", &self.draws(draws)).shaded(
                range_label(level),
                total.lower,
                total.upper,
            );
            let axis = self.axis();
            chart::densities(&format!("{axis} of {subject}"), &axis, &[curve])
                .with_name(format!("total-{}", self.file_word()))
        })
    }

    pub fn of(&self, totals: &ByMeasure<Summary>) -> Option<Summary> {
        totals.get(self.measure).map(|summary| summary.scaled(self.factor))
    }

    /// The uncertainty to round to: the narrower side of the range, and no less than one fruit.
    pub fn grain(&self, summary: &Summary) -> f64 {
        let narrower = (summary.median - summary.lower).min(summary.upper - summary.median);
        match self.measure {
            Measure::Fruit => narrower.max(10.0),
            Measure::Weight => narrower,
        }
    }

    pub fn median(&self, summary: &Summary) -> String {
        number::format_rounded(summary.median, self.grain(summary))
    }

    pub fn range(&self, lower: f64, upper: f64, summary: &Summary) -> String {
        // The far end of a lopsided range is known to fewer digits than the near one.
        let end = |value: f64| {
            number::format_rounded(value, self.grain(summary).max((value - summary.median).abs() / 2.0))
        };
        format!("{} to {}", end(lower), end(upper))
    }
}

/// Half the range as a share of the median; each side apart when they differ much.
pub(super) fn margin(summary: &Summary) -> String {
    let (below, above) = (1.0 - summary.lower / summary.median, summary.upper / summary.median - 1.0);
    if summary.lower == summary.upper {
        "exact".to_owned()
    } else if summary.median == 0.0 {
        number::MISSING.to_owned()
    } else if above > 1.5 * below {
        format!("-{} +{}", share(below), share(above))
    } else {
        format!("±{}", share((below + above) / 2.0))
    }
}

/// A share as a percentage that is never rounded to nothing.
pub(super) fn share(value: f64) -> String {
    if value >= 0.0995 {
        number::format_percent(value, 0)
    } else {
        number::format_significant(100.0 * value, 2) + "%"
    }
}

/// `90% range`.
pub(super) fn range_label(level: Level) -> String {
    format!("{level} range")
}

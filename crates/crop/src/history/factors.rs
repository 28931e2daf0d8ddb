//! The stated factors of a forecast, as a history records them.
//!
//! A history measures whatever its forecasts left out. To use it beside stated factors, each earlier forecast is first
//! restated as if it had allowed for the same recurring effects as today's.

use std::fmt;
use std::str::FromStr;

use crate::data::factor::{Factor, normalize_factor_name};

/// An effect that every season has. Others, such as hail, belong to their own season alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RecurringEffect {
    Counting,
    Drop,
    Growth,
    PackOut,
    Shrinkage,
}

impl RecurringEffect {
    /// Parts of a factor's name. "Counter" comes last, since "drop after counting" is a drop.
    const STEMS: [(Self, &[&str]); 5] = [
        (Self::Drop, &["drop", "retain", "retention", "thinning"]),
        (Self::Growth, &["growth", "siz", "lag", "weight"]),
        (Self::PackOut, &["pack", "cull", "reject", "marketable", "grading"]),
        (Self::Shrinkage, &["shrink", "drying", "storage", "postharvest"]),
        (
            Self::Counting,
            &["count", "bias", "error", "missed", "hidden", "calibration", "occlusion", "visibility"],
        ),
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        let key = normalize_factor_name(name);
        Self::STEMS
            .iter()
            .find(|(_, stems)| stems.iter().any(|stem| key.contains(stem)))
            .map(|(effect, _)| *effect)
    }
}

/// The name and the median of each factor of one forecast. As text it is `drop=0.9 * pack-out=0.85`, or `none`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StatedFactors(pub Vec<(String, f64)>);

/// Text that is not a list of [`StatedFactors`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("cannot read the factors {0:?}; write them as drop=0.9 * pack-out=0.85, or none")]
pub struct StatedFactorsError(String);

impl StatedFactors {
    /// The medians of `factors`.
    pub fn from_factors(factors: &[Factor]) -> Self {
        Self(factors.iter().map(|factor| (factor.name.clone(), factor.multiplier.median())).collect())
    }

    /// The factors of several blocks as one list, each averaged by the blocks' `weights`.
    pub fn from_blocks<'a>(blocks: impl Iterator<Item = (&'a Self, f64)> + Clone) -> Self {
        let total: f64 = blocks.clone().map(|(_, weight)| weight).sum();
        let mut inverses: Vec<(String, f64)> = Vec::new();
        for (factors, weight) in blocks {
            for (name, median) in &factors.0 {
                let index = inverses.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
                    inverses.push((name.clone(), 1.0));
                    inverses.len() - 1
                });
                // The weights are totals after the factor, so the harmonic mean is the multiplier of their sum.
                inverses[index].1 += (median.recip() - 1.0) * weight / total.max(f64::MIN_POSITIVE);
            }
        }
        Self(inverses.into_iter().map(|(name, inverse)| (name, inverse.recip())).collect())
    }

    /// The product of the factors for `effect`; `None` if there are none.
    fn compute_multiplier(&self, effect: RecurringEffect) -> Option<f64> {
        let own = self.0.iter().filter(|(name, _)| RecurringEffect::from_name(name) == Some(effect));
        own.map(|(_, median)| *median).reduce(|product, median| product * median)
    }

    /// What a forecast with these factors would have been multiplied by, had it allowed for the effects of `current`.
    ///
    /// Where both state an effect, each season keeps its own value, since drop and growth do differ. The counting bias
    /// is what the history measures, so the current value replaces the earlier one, and cancels.
    pub(super) fn compute_restatement(&self, current: &Self) -> f64 {
        let restate = |&(effect, _): &(RecurringEffect, _)| match (
            self.compute_multiplier(effect),
            current.compute_multiplier(effect),
        ) {
            (Some(_), Some(_)) if effect != RecurringEffect::Counting => 1.0,
            (earlier, current) => current.unwrap_or(1.0) / earlier.unwrap_or(1.0),
        };
        RecurringEffect::STEMS.iter().map(restate).product()
    }
}

impl FromStr for StatedFactors {
    type Err = StatedFactorsError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().eq_ignore_ascii_case("none") {
            return Ok(Self::default());
        }
        let parse = |item: &str| {
            let (name, median) = item.split_once('=')?;
            let median =
                median.trim().replace(',', ".").parse().ok().filter(|median| (1e-6..1e6).contains(median))?;
            Some((name.trim().to_owned(), median))
        };
        text.split(['*', ';'])
            .map(parse)
            .collect::<Option<_>>()
            .map(Self)
            .ok_or_else(|| StatedFactorsError(text.to_owned()))
    }
}

impl fmt::Display for StatedFactors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format = |(name, median): &(String, f64)| {
            format!("{}={}", name.replace(['*', ';', '='], " "), ((median * 1e4).round() / 1e4).max(1e-4))
        };
        f.write_str(&if self.0.is_empty() {
            "none".to_owned()
        } else {
            Vec::from_iter(self.0.iter().map(format)).join(" * ")
        })
    }
}

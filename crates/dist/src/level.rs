//! The probability of a credible interval.

use std::{fmt, str::FromStr};

use crate::error::Error;

/// A credible level: a probability strictly between 0 and 1. The default is 0.9.
///
/// It parses from `0.9` or `90%`, and prints as `90%`.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "f64"))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Level(f64);

impl Level {
    /// Checks that `probability` is strictly between 0 and 1, and that its tails are representable.
    pub fn new(probability: f64) -> Result<Self, Error> {
        let level = Self(probability);
        if probability > 0.0 && level.tail_probabilities().1 < 1.0 {
            Ok(level)
        } else {
            Err(Error::Level(probability.to_string()))
        }
    }

    /// The probability inside the interval.
    #[inline]
    pub fn get(self) -> f64 {
        self.0
    }

    /// The cumulative probabilities at the ends of the equal-tailed interval: 0.05 and 0.95 for 0.9.
    #[inline]
    pub fn tail_probabilities(self) -> (f64, f64) {
        let tail = (1.0 - self.0) / 2.0;
        (tail, 1.0 - tail)
    }
}

impl Default for Level {
    fn default() -> Self {
        Self(0.9)
    }
}

impl TryFrom<f64> for Level {
    type Error = Error;

    fn try_from(probability: f64) -> Result<Self, Error> {
        Self::new(probability)
    }
}

impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        // Shifting the exponent, unlike dividing by 100, parses 99.9% to the same float as 0.999.
        let parsed = match text.strip_suffix('%') {
            Some(percent) => format!("{}e-2", percent.trim_end()).parse(),
            None => text.parse(),
        };
        parsed.ok().and_then(|p| Self::new(p).ok()).ok_or_else(|| Error::Level(format!("{text:?}")))
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", (self.0 * 1e14).round() / 1e12)
    }
}

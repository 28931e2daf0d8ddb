//! The warnings of a simulation.

use std::fmt;

/// A reason why a [`Forecast`](crate::Forecast) may mislead.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum SimWarning {
    /// A law gives negative values, which are summed unchanged.
    NegativeValues {
        /// `"count"` or `"weight"`.
        quantity: &'static str,
        /// The probability that one tree's value is negative.
        probability: f64,
    },
    /// Too few draws fall outside the interval to estimate its ends.
    FewDraws {
        /// The number of draws.
        draw_count: usize,
        /// The minimum for this level.
        min_draw_count: usize,
    },
    /// The mean or the standard deviation does not exist, or is dominated by a few extreme draws.
    LongTail,
}

impl SimWarning {
    /// A stable name for the kind of warning.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NegativeValues { .. } => "negative-values",
            Self::FewDraws { .. } => "few-draws",
            Self::LongTail => "long-tail",
        }
    }
}

impl fmt::Display for SimWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NegativeValues { quantity, probability } => write!(
                f,
                "The {quantity} is below zero on {:.1}% of trees, and those values are added in as they are. \
                 Use a distribution that stays positive, such as a gamma or a lognormal.",
                100.0 * probability
            ),
            Self::FewDraws { draw_count, min_draw_count } => write!(
                f,
                "The limits of the range cannot be estimated from so few draws ({draw_count}). Use at least {min_draw_count}."
            ),
            Self::LongTail => f.write_str(
                "The totals have so long a tail that their mean or standard deviation does not exist, or \
                 rests on a few extreme harvests. Go by the median and the range.",
            ),
        }
    }
}

//! Numbers that the user states roughly: as a value, a range or a distribution.

use std::fmt;
use std::str::FromStr;

use windrow_dist::Law;
use windrow_dist::special::normal_quantile;
use windrow_dist::variate::sample_normal;
use windrow_sim::Streams;

/// The probability that a stated range leaves out at each end.
const RANGE_TAIL: f64 = 0.05;
/// The most probability that a stated distribution may put at or below zero; such draws are redrawn.
const NEGLIGIBLE_PROBABILITY: f64 = 1e-3;
/// Stated values lie within this factor of one, which keeps every product of them finite.
const MAX_MAGNITUDE: f64 = 1e6;
/// The widest ranges, as upper end over lower, whose mean and whose sd a simulation can pin down.
const MAX_RATIOS_FOR_MOMENTS: [f64; 2] = [200.0, 15.0];

/// A positive number that the user knows only roughly.
///
/// As text it is a number (`0.9`, `90%`), a range (`0.8..0.95`, `80-95%`) or a distribution (`beta(18,2)`).
#[derive(Clone, Debug)]
pub struct Uncertain(Form);

#[derive(Clone, Debug)]
enum Form {
    Range { low: f64, high: f64 },
    Law(Law),
}

/// Why a value cannot be an [`Uncertain`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum UncertainError {
    /// The text has none of the forms.
    #[error("cannot read {text:?}: write a number such as 0.9, a range such as 0.8..0.95, or a distribution")]
    Unreadable {
        /// The text as given.
        text: String,
    },
    /// The text looks like a distribution but is not a valid one.
    #[error("{reason}")]
    BadLaw {
        /// What is wrong with it.
        reason: String,
    },
    /// The ends of a range are in the wrong order.
    #[error("the range from {low} to {high} runs backwards: put the lower end first")]
    Backwards {
        /// The first end.
        low: f64,
        /// The second end.
        high: f64,
    },
    /// The value can be zero, negative or absurdly large.
    #[error(
        "{stated} does not stay above zero and below a million: state what is kept, as 0.9 for a 10% loss"
    )]
    OutOfBounds {
        /// The value as stated.
        stated: String,
    },
}

impl Uncertain {
    /// A value that is 90% sure to lie between `low` and `high`, which may be equal.
    ///
    /// It is lognormal, except that a range that ends at or below 1 never exceeds 1: a loss is never a gain.
    pub fn between(low: f64, high: f64) -> Result<Self, UncertainError> {
        if low > high {
            return Err(UncertainError::Backwards { low, high });
        }
        Self(Form::Range { low, high }).check_bounds(low, high)
    }

    /// A value with a stated distribution, which must be positive for all practical purposes.
    pub fn from_law(law: Law) -> Result<Self, UncertainError> {
        let (low, high) = (law.quantile(NEGLIGIBLE_PROBABILITY), law.quantile(1.0 - NEGLIGIBLE_PROBABILITY));
        Self(Form::Law(law)).check_bounds(low, high)
    }

    fn check_bounds(self, low: f64, high: f64) -> Result<Self, UncertainError> {
        if low >= 1.0 / MAX_MAGNITUDE && high <= MAX_MAGNITUDE {
            Ok(self)
        } else {
            Err(UncertainError::OutOfBounds { stated: self.to_string() })
        }
    }

    /// The value that is as likely to be too high as too low.
    pub fn median(&self) -> f64 {
        match &self.0 {
            Form::Range { low, high } => (low * high).sqrt(),
            Form::Law(law) => law.quantile(0.5),
        }
    }

    /// Whether it is a single number.
    pub fn is_exact(&self) -> bool {
        matches!(self.0, Form::Range { low, high } if low == high)
    }

    /// How many of its mean and variance a simulation can determine.
    pub(crate) fn moment_count(&self) -> usize {
        match &self.0 {
            Form::Range { low, high } => {
                MAX_RATIOS_FOR_MOMENTS.iter().filter(|&&ratio| high / low <= ratio).count()
            }
            Form::Law(law) => [law.mean(), law.sd()].iter().flatten().count(),
        }
    }

    /// Values that are sampled from the same `streams` have the same ranks.
    pub(crate) fn sample(&self, count: usize, streams: Streams) -> Vec<f64> {
        match self.0 {
            Form::Range { low, high } if low == high => vec![low; count],
            Form::Range { low, high } => {
                let (median, sd) = (self.median(), (low / high).ln() / (2.0 * normal_quantile(RANGE_TAIL)));
                let ceiling = if high <= 1.0 { 1.0 } else { f64::INFINITY };
                streams.sample_many(count, |rng| (median * (sd * sample_normal(rng)).exp()).min(ceiling))
            }
            Form::Law(ref law) => {
                let mut values = streams.child(0).sample_many(count, |rng| {
                    loop {
                        let value = law.sample(rng);
                        if value > 0.0 {
                            break value.min(MAX_MAGNITUDE);
                        }
                    }
                });
                values.sort_by(f64::total_cmp);
                let mut draws = streams.sample_many(count, sample_normal);
                let mut order: Vec<usize> = (0..count).collect();
                order.sort_by(|&one, &other| draws[one].total_cmp(&draws[other]));
                order.into_iter().zip(values).for_each(|(index, value)| draws[index] = value);
                draws
            }
        }
    }
}

impl PartialEq for Uncertain {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl FromStr for Uncertain {
    type Err = UncertainError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.contains('(') {
            let law =
                text.parse::<Law>().map_err(|error| UncertainError::BadLaw { reason: error.to_string() })?;
            return Self::from_law(law);
        }
        // One percent sign at the end serves both ends of a range, as in "80-95%".
        let in_percent = text.trim_end().ends_with('%');
        let number = |part: &str| match part.trim().strip_suffix('%') {
            Some(digits) => digits.trim_end().parse::<f64>().ok().map(|percent| percent / 100.0),
            None => {
                part.trim().parse::<f64>().ok().map(|value| if in_percent { value / 100.0 } else { value })
            }
        };
        let range = |separator: &str| {
            let (low, high) = text.split_once(separator)?;
            number(low).zip(number(high))
        };
        let ends =
            ["..", " to ", "-", "–"].into_iter().find_map(range).or(number(text).map(|value| (value, value)));
        let (low, high) = ends.ok_or_else(|| UncertainError::Unreadable { text: text.to_owned() })?;
        Self::between(low, high)
    }
}

impl fmt::Display for Uncertain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Form::Range { low, high } if low == high => write!(f, "{low}"),
            Form::Range { low, high } => write!(f, "{low}..{high}"),
            Form::Law(law) => law.fmt(f),
        }
    }
}

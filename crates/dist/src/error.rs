//! The errors of this crate, and the checks on plain numbers that return them.

use std::fmt;

/// The most points, or pairs of points, that an operation may allocate: about 16.8 million.
pub const MAX_POINTS: usize = 1 << 24;

/// Input that does not describe a distribution, or an operation that is undefined for it.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is outside its range.
    #[error("the {parameter} of {family} must be {requirement}, not {}", ShortestFloat(*value))]
    Parameter {
        /// What the parameter belongs to.
        family: &'static str,
        /// The parameter's name.
        parameter: &'static str,
        /// The valid range, in words.
        requirement: &'static str,
        /// The value given.
        value: f64,
    },
    /// The law of a nested parameter has almost no mass in the parameter's domain.
    #[error(
        "the {parameter} of {family} must be {requirement}, but {law} has almost no mass there; \
         use a distribution in that range"
    )]
    ParameterLaw {
        /// The outer family.
        family: &'static str,
        /// The parameter's name.
        parameter: &'static str,
        /// The valid range, in words.
        requirement: &'static str,
        /// The parameter's law, in the text notation.
        law: String,
    },
    /// Text is not in the distribution notation.
    #[error("at character {position}: {kind}")]
    Notation {
        /// The character position of the error, from 1.
        position: usize,
        /// The kind of error.
        kind: NotationErrorKind,
    },
    /// A credible level is not strictly between 0 and 1.
    #[error("a level must lie between 0 and 1, such as 0.9 or 90%, not {0}")]
    Level(String),
    /// A probability is outside 0 to 1.
    #[error("a probability must be from 0 to 1, not {0}")]
    Probability(f64),
    /// The input has no values.
    #[error("no values were given; a distribution needs at least one")]
    Empty,
    /// A value is NaN or infinite.
    #[error("the value at index {index} is {value}; values must be finite")]
    NotFinite {
        /// Its index in the input.
        index: usize,
        /// The value.
        value: f64,
    },
    /// A weight, density or likelihood is negative, infinite or NaN.
    #[error("the weight or likelihood at index {index} is {value}; it must be finite and at least 0")]
    Weight {
        /// Its index in the input.
        index: usize,
        /// The weight.
        value: f64,
    },
    /// Every weight is zero, or the data rule out every hypothesis.
    #[error("every value has probability 0; widen the range of values, or check the weights or likelihood")]
    ZeroMass,
    /// Values and their weights differ in length.
    #[error(
        "there are {value_count} values but {weight_count} weights or probabilities; give one for each value"
    )]
    LengthMismatch {
        /// The number of values.
        value_count: usize,
        /// The number of weights or probabilities.
        weight_count: usize,
    },
    /// Values are not strictly increasing.
    #[error("the value at index {index} is not above the previous one; values must be strictly increasing")]
    NotIncreasing {
        /// The index of the first value out of order.
        index: usize,
    },
    /// Probabilities break an invariant of their form.
    #[error("the probability at index {index} is {value}, but {rule}")]
    InvalidCurve {
        /// Its index in the input.
        index: usize,
        /// The probability.
        value: f64,
        /// The rule that it breaks.
        rule: &'static str,
    },
    /// Stored masses do not sum to 1.
    #[error("the masses sum to {0}, not 1")]
    NotNormalised(f64),
    /// A survival or hazard function is undefined after its last value.
    #[error("a probability of {beyond} remains above the last value, {last}; add a value at which it ends")]
    OpenEnded {
        /// The last value.
        last: f64,
        /// The probability of exceeding it.
        beyond: f64,
    },
    /// Arithmetic on two values of positive mass has no finite result.
    #[error("{left} {operator} {right} is not finite; exclude such values first with `condition_on`")]
    Arithmetic {
        /// The left operand.
        left: f64,
        /// One of `+`, `*` and `/`.
        operator: char,
        /// The right operand.
        right: f64,
    },
    /// An operation would allocate more than [`MAX_POINTS`] points.
    #[error("the operation needs {0} points and the limit is {MAX_POINTS}; use fewer or coarser values")]
    TooLarge(usize),
    /// The counts of a frequency table do not fit in a `u64`.
    #[error("the counts add up to more than {}; use them as the weights of a Pmf", u64::MAX)]
    CountOverflow,
    /// All of the weight is on one value.
    #[error("all of the weight is on {0}; a kernel density needs at least two distinct values")]
    ZeroVariance(f64),
}

/// The kinds of error in the distribution notation.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NotationErrorKind {
    /// The text has more characters than this limit.
    #[error("a distribution may be at most {0} characters long")]
    TooLong(usize),
    /// Laws are nested deeper than this limit.
    #[error("distributions may be nested at most {0} deep")]
    TooDeep(usize),
    /// A parameter is a law where only numbers are allowed.
    #[error("a parameter must be a number here, not another distribution")]
    Nested,
    /// The next character is not the one that the grammar requires.
    #[error("expected {expected}, found {}", actual.map_or("the end".into(), |c| format!("{c:?}")))]
    Unexpected {
        /// The required token.
        expected: &'static str,
        /// The character found, or `None` at the end of the text.
        actual: Option<char>,
    },
    /// A number is malformed or too large.
    #[error("{0:?} is not a finite number; write one such as 80, 0.5 or 1e-3")]
    Number(String),
    /// No family has this name.
    #[error("no distribution is called {name:?}; {}", match candidates.as_slice() {
        [usage] => format!("did you mean {usage}?"),
        usages => format!("choose from {}", usages.join(", ")),
    })]
    UnknownFamily {
        /// The name given.
        name: String,
        /// The usage of the one family with a similar name, or else of every family.
        candidates: Vec<String>,
    },
    /// A family has too many or too few parameters.
    #[error("write {usage}, with a point for decimals; found {actual} parameter{}", if *actual == 1 { "" } else { "s" })]
    ParameterCount {
        /// The family with its parameters' names.
        usage: String,
        /// How many were given.
        actual: usize,
    },
}

/// Displays a number in the fewest digits that round-trip, with an exponent only when it is extreme.
pub(crate) struct ShortestFloat(pub(crate) f64);

impl fmt::Display for ShortestFloat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = self.0 == 0.0 || (1e-6..1e16).contains(&self.0.abs());
        if is_plain { write!(f, "{}", self.0) } else { write!(f, "{:e}", self.0) }
    }
}

pub(crate) fn check_weights(weights: &[f64]) -> Result<(), Error> {
    let invalid_index = weights.iter().position(|weight| !(0.0..=f64::MAX).contains(weight));
    invalid_index.map_or(Ok(()), |index| Err(Error::Weight { index, value: weights[index] }))
}

pub(crate) fn check_lengths(value_count: usize, weight_count: usize) -> Result<(), Error> {
    if value_count == weight_count {
        Ok(())
    } else {
        Err(Error::LengthMismatch { value_count, weight_count })
    }
}

pub(crate) fn check_size(point_count: usize) -> Result<(), Error> {
    if point_count <= MAX_POINTS { Ok(()) } else { Err(Error::TooLarge(point_count)) }
}

pub(crate) fn check_probability(p: f64) -> Result<f64, Error> {
    if (0.0..=1.0).contains(&p) { Ok(p) } else { Err(Error::Probability(p)) }
}

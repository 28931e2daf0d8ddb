//! Why a mixture cannot be fitted.

use super::family::{Family, list_prior_names};
use super::limits;
use super::size::Size;
use crate::draws::DrawsError;

/// What is wrong with one entry of the data.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant and fields")]
pub enum EntryErrorKind {
    #[error("{value:e} is not a number between -1e100 and 1e100; correct it or change the unit")]
    OutOfRange { value: f64 },
    #[error(
        "{value} is not a count (a whole number from 0 to 9e15); correct it, or fit measurements with \
         the normal or lognormal family"
    )]
    NotACount { value: f64 },
    #[error(
        "{value} is not a count, as a value with an exposure or trials must be; correct it, or leave that \
         column out to fit measurements"
    )]
    SizedNonCount { value: f64 },
    #[error("{value} is not above zero, as {family} values must be; correct it, {}use the normal family", if *value == 0.0 { "allow extra zeros with zero inflation, or " } else { "or " })]
    NotPositive { value: f64, family: Family },
    #[error(
        "{value} is not between 0 and 1, as beta values must be; correct it, divide percentages by 100, or use another family"
    )]
    NotAProportion { value: f64 },
    #[error("the frequency is {frequency}, but must be a finite number from 0; correct it or remove the row")]
    Frequency { frequency: f64 },
    #[error("the lower bound {lower} is not below the upper bound {upper}; correct one of them")]
    ReversedBounds { lower: f64, upper: f64 },
    #[error(
        "{value} is outside the stated truncation, so it could not have been recorded; correct one of them"
    )]
    OutsideTruncation { value: f64 },
    #[error("the exposure is {exposure}, but must be above zero; correct it or remove the row")]
    Exposure { exposure: f64 },
    #[error(
        "the number of trials is {trials}, but must be a whole number from 1; correct it or remove the row"
    )]
    Trials { trials: f64 },
    #[error("{value} successes cannot come from {trials} trials; correct one of them")]
    MoreThanTrials { value: f64, trials: f64 },
}

/// Data or settings that cannot give a fit.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant and fields")]
pub enum MixtureError {
    /// `index` counts from 0 among the entries as they were given.
    #[error("entry {}: {kind}", index + 1)]
    Entry { index: usize, kind: EntryErrorKind },
    #[error(
        "a mixture needs from {} to {} rows, but the data have {rows}",
        limits::MIN_ROWS,
        limits::MAX_ROWS
    )]
    Rows { rows: f64 },
    #[error("every value is {value}, so there are no groups to find; check that this is the right column")]
    NoVariation { value: f64 },
    #[error("the values span only {span:e}, less than the 1e-100 that can be fitted; use a smaller unit")]
    TooFine { span: f64 },
    #[error("every trial is a success, so there are no groups to find; check the values and the trials")]
    NoFailures,
    #[error("{components} groups cannot be found in {rows} rows; ask for fewer")]
    MoreGroupsThanRows { components: usize, rows: f64 },
    #[error("the {family} family needs each row's number of trials; add a trials column")]
    NeedsTrials { family: Family },
    #[error(
        "every row is censored on the same side, so the data hold no value to fit; add the uncensored rows"
    )]
    AllCensored,
    #[error("a fit needs at least 3 classes, but the data have {count}; use narrower classes")]
    TooFewClasses { count: usize },
    #[error("the truncation runs from {lower} to {upper}, but its lower end must be below its upper end")]
    EmptyTruncation { lower: f64, upper: f64 },
    #[error("the prior for {name} is stated twice; state it once")]
    RepeatedPrior { name: String },
    #[error(
        "the prior for {name}[{number}] needs that component to exist; state a number of components of at least {number}"
    )]
    PriorWithoutComponent { name: &'static str, number: usize },
    #[error(
        "equal spreads give all components one sd, so sd[{number}] has no prior of its own; state it for sd"
    )]
    PriorOnSharedSpread { number: usize },
    #[error(
        "the stated shares leave nothing for the rest; leave one component's share unstated, and keep their sum below 1"
    )]
    NoShareLeft,
    #[error("every parameter is fixed, so there is nothing to fit; leave one of them free")]
    NothingToFit,
    #[error("the {family} family has no use for {}", match size {
        Size::Trials => "trials; use the binomial family or leave that column out",
        _ => "exposure; use the poisson or negative-binomial family, or leave that column out",
    })]
    SizeUnused { family: Family, size: Size },
    #[error("the {family} family has no use for {option}; leave that out or choose another family")]
    OptionUnused { option: &'static str, family: Family },
    #[error("{name} must be from {min} to {max}, not {value}")]
    Limit { name: &'static str, value: usize, min: usize, max: usize },
    #[error("there is no family {name:?}; choose from {}", Family::ALL.map(Family::name).join(", "))]
    UnknownFamily { name: String },
    #[error("a mixture has no prior {name:?}; choose from {}, with a number from 1 for one component, as in mean[1]", list_prior_names().join(", "))]
    UnknownPrior { name: String },
    #[error("the {family} family has no parameter {name}; leave out that prior or choose another family")]
    PriorUnused { name: &'static str, family: Family },
    #[error("the prior {name}={law} must be continuous or a constant, and allow values that {name} can take")]
    PriorUnfit { name: String, law: String },
    #[error(
        "the prior share={law} must treat all components alike; use uniform(0,1), or beta(a,a) with a from \
         0.05 to 1e6, or state it for one component, as in share[1]"
    )]
    SharePrior { law: String },
    #[error("the data are impossible under the stated priors; check their units or leave them out")]
    Impossible,
    #[error("the fit was cancelled")]
    Cancelled,
    #[error("two columns are named {name:?}; rename one, or list it once")]
    RepeatedColumn { name: String },
    #[error("expected {expected} values but got {actual}; give every row a value or NaN in every column")]
    LengthMismatch { expected: usize, actual: usize },
    #[error(
        "every column is constant or has fewer than 3 values, so there are no groups to find; check the columns"
    )]
    NoVaryingColumn,
    #[error(
        "{column_count} columns need at least {} rows, but the data have {row_count}; add rows or fit fewer columns",
        2 * column_count + 2
    )]
    TooFewRows { row_count: usize, column_count: usize },
    #[error(
        "the {label_count} labels need at least as many components, not {component_count}; raise that number or leave it out"
    )]
    MoreLabelsThanComponents { label_count: usize, component_count: usize },
    #[error("the covariance matrix of the columns is singular; leave out columns that others determine")]
    SingularCovariance,
    #[error(
        "the {family} family is for one column without labels; use normal, student-t or skewed, or leave the family out"
    )]
    UnivariateFamily { family: Family },
    #[error("the model was fitted with {}, so new rows need them too", if *size == Size::Trials { "trials" } else { "exposures" })]
    SizeRequired { size: Size },
    #[error("a model of several columns takes plain values, without bounds, exposures or trials")]
    NotUnivariate,
    #[error(
        "the model has format version {version}, which this release does not read; upgrade Windrow or fit the model again"
    )]
    ModelVersion { version: u64 },
    #[error(
        "the model's field {field:?} is invalid, so the file was changed or damaged; fit and save the model again"
    )]
    InvalidModel { field: &'static str },
    #[error("the sampler's draws cannot be summarised: {0}")]
    Draws(#[from] DrawsError),
}

impl MixtureError {
    /// Fails unless `value` is from `min` to `max`.
    pub(super) fn check_limit(name: &'static str, value: usize, min: usize, max: usize) -> Result<(), Self> {
        if (min..=max).contains(&value) { Ok(()) } else { Err(Self::Limit { name, value, min, max }) }
    }
}

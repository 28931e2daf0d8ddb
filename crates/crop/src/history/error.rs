//! Why a history or a review is refused, and reasons for care with one.

use crate::error::EstimateError;
use crate::location::{Names, format_in_block};

/// An invalid history or list of deliveries. Its text names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum HistoryError {
    #[error("the history has no seasons; add one with windrow review")]
    Empty,
    #[error("the history has more than {limit} {what}, which is the limit; remove the oldest")]
    Limit { what: &'static str, limit: usize },
    #[error(
        "line {line}: season {season:?}{} is also on line {first_line}; give a season once for each block, or once \
         for the whole farm",
        format_in_block(block)
    )]
    RepeatedSeason { line: u64, season: String, block: String, first_line: u64 },
    #[error(
        "line {line}: {actual_kg} kg delivered against a forecast of {forecast_kg} kg is no counting error; check \
         the units, or remove the row if the crop was lost"
    )]
    ImplausibleRatio { line: u64, forecast_kg: f64, actual_kg: f64 },
    #[error(
        "line {line}: the history measures the counting bias, so the factor {name:?} could correct for it twice. \
         Remove the factor, or add a factors column that lists those of each earlier forecast, as in \
         \"{name}=1.1\" or \"none\""
    )]
    BiasCorrectedTwice { line: u64, name: String },
    #[error("line {line}: the forecast has no {what} {name:?}; it has {known}")]
    UnknownName { line: u64, what: &'static str, name: String, known: Names },
    #[error("line {line}: the delivery has no {what}, although others have; fill it in")]
    MissingName { line: u64, what: &'static str },
    #[error("line {line}: a delivery must be a weight of 0 kg or more")]
    InvalidDelivery { line: u64 },
    #[error(
        "the deliveries come to {actual_kg:.0} kg against a forecast of {forecast_kg:.0} kg; check their unit, and \
         that they belong to this forecast"
    )]
    ImplausibleTotal { forecast_kg: f64, actual_kg: f64 },
    #[error(transparent)]
    Estimate(#[from] EstimateError),
}

impl HistoryError {
    /// The line at fault, with which the message starts.
    pub fn get_line(&self) -> Option<u64> {
        match self {
            Self::RepeatedSeason { line, .. }
            | Self::ImplausibleRatio { line, .. }
            | Self::BiasCorrectedTwice { line, .. }
            | Self::UnknownName { line, .. }
            | Self::MissingName { line, .. }
            | Self::InvalidDelivery { line, .. } => Some(*line),
            _ => None,
        }
    }
}

/// A reason for care with a correction or a review. Its text says what was done and what to do.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum HistoryWarning {
    #[error(
        "The history has one season, which cannot tell a lasting bias from that season's weather. The range assumes \
         that seasons differ by about 9%, and possibly by 35%."
    )]
    OneSeason,
    #[error(
        "The history does not say which factors its forecasts included, so they are taken to include {names}. If they \
         did not, add a factors column with \"none\", or the same loss or gain is counted twice."
    )]
    FactorsNotRecorded { names: Names },
    #[error(
        "The history has {blocks}, which this farm has not. They inform the farm's bias, but no block's own."
    )]
    UnknownBlocks { blocks: Names },
    #[error(
        "Nothing is listed for {blocks}, so the farm's total is not compared. List 0 for a block that was not picked."
    )]
    BlocksNotDelivered { blocks: Names },
    #[error(
        "Deliveries and forecast differ more than fivefold in {blocks}, which is no counting error. They are left out \
         of the history."
    )]
    LeftOutOfHistory { blocks: Names },
}

impl HistoryWarning {
    /// A name that stays the same when the wording changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::OneSeason => "one-season",
            Self::FactorsNotRecorded { .. } => "history-factors-not-recorded",
            Self::UnknownBlocks { .. } => "history-blocks-unknown",
            Self::BlocksNotDelivered { .. } => "blocks-not-delivered",
            Self::LeftOutOfHistory { .. } => "left-out-of-history",
        }
    }
}

//! The rows of a history.

use std::collections::HashMap;

use super::error::HistoryError;
use super::factors::StatedFactors;

const MAX_SEASONS: usize = 60;
const MAX_RECORDS: usize = 50_000;
/// Beyond this factor, a delivery and its forecast differ by a unit or by a lost crop.
const MAX_RATIO: f64 = 5.0;

/// One earlier forecast of a block or of the farm, and what was delivered.
#[derive(Clone, Debug, PartialEq)]
pub struct SeasonRecord {
    /// Its line in the user's file, for messages.
    pub line: u64,
    /// The name of the season.
    pub season: String,
    /// The block; `None` for the whole farm.
    pub block: Option<String>,
    /// The median of the forecast, with its stated factors but before any correction from history.
    pub forecast_kg: f64,
    /// The weight delivered.
    pub actual_kg: f64,
    /// The factors that the forecast included; `None` if they were not recorded.
    pub factors: Option<StatedFactors>,
}

impl SeasonRecord {
    /// A record of the whole farm, whose factors are not known.
    pub fn new(season: impl Into<String>, forecast_kg: f64, actual_kg: f64) -> Self {
        Self { line: 0, season: season.into(), block: None, forecast_kg, actual_kg, factors: None }
    }

    pub(super) fn is_plausible(&self) -> bool {
        self.forecast_kg > 0.0
            && (MAX_RATIO.recip()..=MAX_RATIO).contains(&(self.actual_kg / self.forecast_kg))
    }
}

/// Checks that each record is plausible, and that no season is listed twice.
///
/// # Errors
/// For the first record that is not valid, or if there are more than 60 seasons or 50,000 records.
pub fn validate_history(records: &[SeasonRecord]) -> Result<(), HistoryError> {
    if records.len() > MAX_RECORDS {
        return Err(HistoryError::Limit { what: "rows", limit: MAX_RECORDS });
    }
    let (mut season_lines, mut block_lines) = (HashMap::new(), HashMap::new());
    for record @ &SeasonRecord { line, forecast_kg, actual_kg, .. } in records {
        if !record.is_plausible() {
            return Err(HistoryError::ImplausibleRatio { line, forecast_kg, actual_kg });
        }
        // A row for the whole farm overlaps every other row of its season.
        let overlapped = match record.block {
            Some(_) => block_lines.get(&(&record.season, &None)),
            None => season_lines.get(&record.season),
        };
        if let Some(first_line) =
            overlapped.copied().or(block_lines.insert((&record.season, &record.block), line))
        {
            let (season, block) = (record.season.clone(), record.block.clone().unwrap_or_default());
            return Err(HistoryError::RepeatedSeason { line, season, block, first_line });
        }
        season_lines.entry(&record.season).or_insert(line);
    }
    match season_lines.len() > MAX_SEASONS {
        true => Err(HistoryError::Limit { what: "seasons", limit: MAX_SEASONS }),
        false => Ok(()),
    }
}

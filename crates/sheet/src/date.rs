//! Dates as people and programs write them. The order of day and month is proved, never guessed.

use jiff::civil::Date;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Text that is not one date.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DateError {
    /// It has no known form, or no such day exists.
    #[error("{0:?} is not a date; write it as year-month-day, such as 2027-03-24")]
    Unreadable(String),
    /// Its day and month could be in either order.
    #[error("{text:?} could be {day_first} or {month_first}; write it as year-month-day")]
    Ambiguous {
        /// The text as given.
        text: String,
        /// The date if the day comes first.
        day_first: Date,
        /// The date if the month comes first.
        month_first: Date,
    },
}

/// The date that a text means if its day comes before its month, and if it comes after. They are equal if the text
/// has one meaning, and one is `None` if the text proves the other order.
pub(crate) type Readings = [Option<Date>; 2];

pub(crate) fn list_readings(text: &str) -> Readings {
    let lower = text.to_lowercase();
    // A time of day starts at the last space or T before its first colon.
    let before_time = lower.split_once(':').and_then(|(start, _)| start.rsplit_once([' ', 't']));
    let day_text = before_time.map_or(lower.as_str(), |(day, _)| day);
    let parts: Vec<&str> =
        day_text.split(['-', '/', '.', ',', ' ']).filter(|part| !part.is_empty()).collect();
    let find_month = |part: &str| MONTHS.iter().position(|month| part.len() >= 3 && month.starts_with(part));
    let build = |year: &str, month: &str, day: &str| {
        let month = find_month(month).map(|index| index as i8 + 1).or_else(|| month.parse().ok())?;
        let year = year.parse().ok().filter(|year| (1900..2200).contains(year))?;
        Date::new(year, month, day.parse().ok()?).ok()
    };
    match parts[..] {
        [year, month, day] if year.len() == 4 && find_month(year).is_none() => [build(year, month, day); 2],
        // 24-Mar-27 is how Excel shows a date by default.
        [day, month, year] | [month, day, year] if find_month(month).is_some() => {
            [build(&format!("{}{year}", if year.len() == 2 { "20" } else { "" }), month, day); 2]
        }
        [first, second, year] => [build(year, second, first), build(year, first, second)],
        _ => [None; 2],
    }
}

/// Reads `2027-03-24`, `24 Mar 2027` or `24/03/2027`, but not `03/04/2027`, which has two meanings.
pub fn parse_date(text: &str) -> Result<Date, DateError> {
    match list_readings(text) {
        [Some(day_first), Some(month_first)] if day_first != month_first => {
            Err(DateError::Ambiguous { text: text.to_owned(), day_first, month_first })
        }
        [day_first, month_first] => {
            day_first.or(month_first).ok_or_else(|| DateError::Unreadable(text.to_owned()))
        }
    }
}

//! Parses one cell's text as a number, before its column's decimal mark is inferred.

use unicode_normalization::UnicodeNormalization;

use crate::options::DecimalMark;
use crate::word_list::WordList;

/// Longer text is not parsed as a number with separators or a note.
const MAX_LENGTH: usize = 200;

#[rustfmt::skip]
static MISSING_MARKERS: WordList = WordList::new(&[
    "-", "--", "---", "\u{2013}", "\u{2014}", ".", "..", "?", "*", "na", "n/a", "n.a.", "n.a", "#n/a", "<na>", "nan",
    "null", "none", "nd", "n.d.", "missing", "not recorded", "not counted",
]);

#[rustfmt::skip]
static NO_FRUIT_MARKERS: WordList = WordList::new(&[
    "dead", "died", "dead tree", "tree dead", "tree is dead", "tree died", "dead vine", "vine dead", "dead plant",
    "bare", "bare tree", "barren", "no fruit", "no crop", "nil", "zero",
]);

/// The possible values of a written number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Numeral {
    /// The same under either decimal mark: `80`, `1 200`.
    Plain(f64),
    /// Valid under one mark only: `12,5`, `1,234.5`.
    Marked(f64, DecimalMark),
    /// `1,234` or `1.234`: `decimal` if `written` is the decimal mark, and otherwise `grouped`.
    Either { written: DecimalMark, decimal: f64, grouped: f64 },
}

impl Numeral {
    /// Parses the forms that programs write: the fast path for nearly all cells of a large file.
    #[inline(always)]
    pub fn parse_common(text: &str) -> Option<Self> {
        let bytes = text.as_bytes();
        if (1..=15).contains(&bytes.len()) {
            let digit = |sum: i64, b: &u8| b.is_ascii_digit().then(|| sum * 10 + i64::from(b - b'0'));
            if let Some(integer_part) = bytes.iter().try_fold(0, digit) {
                return Some(Self::Plain(integer_part as f64));
            }
        }
        Self::parse_float(text)
    }

    fn parse_float(text: &str) -> Option<Self> {
        let bytes = text.as_bytes();
        let value = fast_float2::parse::<f64, _>(bytes).ok().filter(|value| value.is_finite())?;
        let Some(point) = bytes.iter().position(|&b| b == b'.') else { return Some(Self::Plain(value)) };
        let (integer_part, fraction) = (text[..point].trim_start_matches(['-', '+']), &text[point + 1..]);
        Some(if fraction.len() == 3 && is_first_group(integer_part) && is_digits(fraction) {
            Self::Either { written: DecimalMark::Point, decimal: value, grouped: (value * 1e3).round() }
        } else {
            Self::Marked(value, DecimalMark::Point)
        })
    }

    /// Parses a number in any form from the start of `text`, and returns the text after it.
    pub fn parse_prefix(text: &str) -> Option<(Self, String)> {
        if text.len() > MAX_LENGTH {
            return None;
        }
        let normalise_sign = |c| if matches!(c, '\u{2212}' | '\u{2013}') { '-' } else { c };
        // Full-width digits become plain ones, but 10² is not 102.
        if text
            .trim_end_matches("m²")
            .contains(|c: char| c.is_numeric() && !matches!(c, '0'..='9' | '０'..='９'))
        {
            return None;
        }
        let text: String = text.nfkc().map(normalise_sign).collect();
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
        let is_number_char = |c: char| c.is_ascii_digit() || matches!(c, '.' | ',' | ' ' | '\'' | '\u{2019}');
        let span = unsigned.find(|c| !is_number_char(c)).unwrap_or(unsigned.len());
        let digits = unsigned[..span].trim_end_matches(|c: char| !c.is_ascii_digit());
        let (exponent, rest) = split_exponent(&unsigned[digits.len()..]);
        let sign = &text[..text.len() - unsigned.len()];
        let parse_with_mark = |mark| {
            let value: f64 =
                fast_float2::parse(format!("{sign}{}{exponent}", remove_grouping(digits, mark)?)).ok()?;
            value.is_finite().then_some(value)
        };
        let numeral = match (parse_with_mark(DecimalMark::Point), parse_with_mark(DecimalMark::Comma)) {
            (None, None) => return None,
            (Some(value), None) => Self::Marked(value, DecimalMark::Point),
            (None, Some(value)) => Self::Marked(value, DecimalMark::Comma),
            (Some(value), Some(_)) if !digits.contains(['.', ',']) => Self::Plain(value),
            (Some(point), Some(comma)) => {
                let (written, decimal, grouped) = match digits.contains('.') {
                    true => (DecimalMark::Point, point, comma),
                    false => (DecimalMark::Comma, comma, point),
                };
                // Digits before an exponent are never grouped.
                match exponent {
                    "" => Self::Either { written, decimal, grouped },
                    _ => Self::Marked(decimal, written),
                }
            }
        };
        Some((numeral, rest.trim().to_owned()))
    }

    /// Parses text that is a number and nothing else.
    pub fn parse_exact(text: &str) -> Option<Self> {
        Self::parse_common(text).or_else(|| {
            let (numeral, rest) = text.contains(char::is_numeric).then(|| Self::parse_prefix(text))??;
            rest.is_empty().then_some(numeral)
        })
    }

    /// The value in a column whose decimal mark is `mark`.
    #[inline]
    pub fn value(self, mark: DecimalMark) -> f64 {
        match self {
            Self::Plain(value) | Self::Marked(value, _) => value,
            Self::Either { written, decimal, .. } if written == mark => decimal,
            Self::Either { grouped, .. } => grouped,
        }
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|b| b.is_ascii_digit())
}

fn is_first_group(digits: &str) -> bool {
    (1..=3).contains(&digits.len()) && !digits.starts_with('0')
}

fn split_exponent(text: &str) -> (&str, &str) {
    let Some(signed) = text.strip_prefix(['e', 'E']) else { return ("", text) };
    let unsigned = signed.strip_prefix(['-', '+']).unwrap_or(signed);
    let rest = unsigned.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() == unsigned.len() { ("", text) } else { text.split_at(text.len() - rest.len()) }
}

/// `digits` with a decimal point and no separators, if they are well formed with `mark` as decimal mark.
fn remove_grouping(digits: &str, mark: DecimalMark) -> Option<String> {
    let (integer_part, fraction) =
        digits.split_once(if mark == DecimalMark::Point { '.' } else { ',' }).unwrap_or((digits, ""));
    if digits.is_empty() || !is_digits(fraction) {
        return None;
    }
    let Some(separator) = integer_part.chars().find(|c| !c.is_ascii_digit()) else {
        return Some(format!("0{integer_part}.{fraction}0"));
    };
    let groups: Vec<&str> = integer_part.split(separator).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    let in_threes = middle.iter().all(|group| group.len() == 3);
    let in_lakhs = separator == ',' && middle.iter().all(|group| group.len() == 2);
    let is_well_formed = is_first_group(first) && last.len() == 3 && (in_threes || in_lakhs);
    (is_well_formed && groups.iter().all(|group| is_digits(group)))
        .then(|| format!("{}.{fraction}0", groups.concat()))
}

/// Whether `text` is a common marker of a missing value.
pub(crate) fn is_missing(text: &str) -> bool {
    text.is_empty() || MISSING_MARKERS.contains(text)
}

/// Whether `text` says that a tree has no fruit.
pub(crate) fn is_bare(text: &str) -> bool {
    NO_FRUIT_MARKERS.contains(text.trim_matches(['(', ')', '.', '!']))
}

/// Whether `text` is how a program writes a number that is infinite or undefined.
pub(crate) fn is_not_finite(text: &str) -> bool {
    fast_float2::parse::<f64, _>(text).is_ok_and(|value| !value.is_finite())
}

/// Whether `text` is what a spreadsheet shows for a formula that failed: `#DIV/0!`, `#SPILL!`, `Err:502`.
pub(crate) fn is_spreadsheet_error(text: &str) -> bool {
    let is_name = |name: &str| name.starts_with(char::is_uppercase) && name.ends_with(['!', '?']);
    text.strip_prefix('#').is_some_and(is_name) || text.strip_prefix("Err:").is_some_and(is_digits)
}

/// Whether `text`, which follows a number, is a remark that does not change it: `(hail)`, `*`, `?`.
pub(crate) fn is_remark(text: &str) -> bool {
    const PARTIAL_COUNT_WORDS: [&str; 9] =
        ["half", "quarter", "third", "side", "limb", "branch", "part", "least", "more"];
    let is_bracketed = text.starts_with(['(', '[']) && text.ends_with([')', ']']);
    let is_partial = || PARTIAL_COUNT_WORDS.iter().any(|word| text.to_lowercase().contains(word));
    (is_bracketed && !text.contains(char::is_numeric) && !is_partial())
        || text.chars().all(|c| matches!(c, '*' | '?'))
}

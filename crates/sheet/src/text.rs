//! Sanitises users' text for display, and normalises it for comparison.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The maximum number of characters of a cell that a message quotes.
const MAX_QUOTED_LENGTH: usize = 40;

/// Controls, zero-width spaces, byte order marks and the marks that reorder text on a screen.
fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[inline]
pub(crate) fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [] => text,
        [only] if only.is_ascii_graphic() => text,
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c)),
    }
}

/// Text on one line, in NFC, with single spaces and no control characters.
pub(crate) fn sanitize(text: &str) -> Cow<'_, str> {
    let mut previous = b' ';
    let is_plain = text.bytes().all(|byte| {
        let after_word = std::mem::replace(&mut previous, byte) != b' ';
        byte.is_ascii_graphic() || (byte == b' ' && after_word)
    });
    if is_plain && (previous != b' ' || text.is_empty()) {
        return text.into();
    }
    let visible: String = text.chars().filter(|&c| c.is_whitespace() || !is_invisible(c)).nfc().collect();
    visible.split_whitespace().collect::<Vec<_>>().join(" ").into()
}

/// A user's text for a message: cleaned, shortened and in quotes.
pub(crate) fn quote(text: &str) -> String {
    let text = sanitize(text);
    match text.char_indices().nth(MAX_QUOTED_LENGTH) {
        Some((end, _)) => format!("\"{}...\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}

/// The first few of a list of users' texts, for a message.
pub(crate) fn quote_list(texts: &[String]) -> String {
    const MAX_SHOWN: usize = 12;
    let shown = texts.iter().take(MAX_SHOWN).map(|text| quote(text)).collect::<Vec<_>>().join(", ");
    if texts.len() > MAX_SHOWN { format!("{shown} and {} more", texts.len() - MAX_SHOWN) } else { shown }
}

/// The letters, digits and percent signs of a header, in lower case and without accents.
pub(crate) fn to_key(text: &str) -> String {
    let is_kept = |c: &char| (c.is_alphanumeric() && !is_combining_mark(*c)) || *c == '%';
    if text.is_ascii() {
        return text.chars().filter(is_kept).map(|c| c.to_ascii_lowercase()).collect();
    }
    text.nfkd().flat_map(char::to_lowercase).filter(is_kept).collect()
}

/// The form in which the names of blocks and trees are compared, within a file and between files.
///
/// Letter case, stray spaces, a final full stop, Unicode form and the style of dashes and apostrophes make
/// no difference. Nor do the zeros that a spreadsheet adds to a whole number or takes from it.
///
/// ```
/// use windrow_sheet::fold_name;
///
/// assert_eq!(fold_name("  Côte  EST"), fold_name("co\u{302}te est"));
/// assert_eq!(fold_name("007"), fold_name("7.0"));
/// assert_ne!(fold_name("1.1"), fold_name("1.10"));
/// ```
pub fn fold_name(name: &str) -> String {
    let mut folded = String::new();
    fold_into(name, &mut folded);
    folded
}

/// [`fold_name`] into a reusable buffer.
pub(crate) fn fold_into(name: &str, folded: &mut String) {
    folded.clear();
    let name = sanitize(name);
    if name.is_ascii() {
        folded.push_str(&name);
        folded.make_ascii_lowercase();
    } else {
        // Through upper case, so that ß matches SS and the two Greek sigmas match.
        let lower = name.nfkc().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
        folded.extend(lower.nfc().map(|c| match c {
            '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
            '\u{2018}' | '\u{2019}' => '\'',
            other => other,
        }));
    }
    if folded.len() > 1 && folded.ends_with('.') {
        folded.pop();
    }
    let integer = folded.strip_suffix(".0").unwrap_or(folded);
    if !integer.is_empty() && integer.bytes().all(|b| b.is_ascii_digit()) {
        let (end, significant) = (integer.len(), integer.trim_start_matches('0').len().max(1));
        folded.truncate(end);
        folded.drain(..end - significant);
    }
}

/// Whether a spreadsheet would evaluate this text as a formula, ignoring leading apostrophes.
pub(crate) fn looks_like_formula(text: &str) -> bool {
    let body = text.trim_start_matches(|c: char| c == '\'' || c.is_whitespace() || is_invisible(c));
    body.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Text without the apostrophe that escapes a formula.
#[inline]
pub(crate) fn strip_formula_escape(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(text)
}

/// Appends the shortest text that round-trips `value`; an integer has no `.0`.
pub(crate) fn push_number(value: f64, text: &mut String) {
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format(value);
    text.push_str(digits.strip_suffix(".0").unwrap_or(digits));
}

pub(crate) fn has_digit(text: &str) -> bool {
    text.contains(char::is_numeric)
}

/// Text that matches none of an option's values.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{} is not a {what}; use one of {}", quote(text), choices.join(", "))]
pub struct ParseKeywordError {
    text: String,
    what: &'static str,
    choices: Vec<String>,
}

impl ParseKeywordError {
    pub(crate) fn new(text: &str, what: &'static str, choices: impl IntoIterator<Item: ToString>) -> Self {
        Self { text: text.into(), what, choices: choices.into_iter().map(|c| c.to_string()).collect() }
    }
}

/// Defines an enum that parses from any of its spellings and displays as the first.
macro_rules! keyword_enum {
    ($(#[$meta:meta])* $name:ident $what:literal { $($variant:ident $spellings:tt $doc:literal,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name { $(#[doc = $doc] $variant,)* }

        impl $name {
            pub(crate) const SPELLINGS: &[(Self, &[&str])] = &[$((Self::$variant, &$spellings),)*];
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(Self::SPELLINGS[*self as usize].1[0])
            }
        }

        impl std::str::FromStr for $name {
            type Err = crate::text::ParseKeywordError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let key = crate::text::to_key(text);
                let is_match = |word: &&str| *word == text.trim() || word.replace('-', "") == key;
                let entry = Self::SPELLINGS.iter().find(|(_, words)| words.iter().any(is_match));
                let choices = Self::SPELLINGS.iter().map(|(value, _)| value);
                entry.map(|(value, _)| *value).ok_or_else(|| Self::Err::new(text, $what, choices))
            }
        }
    };
}
pub(crate) use keyword_enum;

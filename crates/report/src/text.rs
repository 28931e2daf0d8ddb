//! Sanitises users' text for display, and derives file names from it.

use std::borrow::Cow;
use std::collections::BTreeSet;

/// File systems allow 255 bytes; this leaves room for prefixes and long directory paths.
const MAX_STEM_BYTES: usize = 80;

/// `text` on one line, without control characters, bidirectional overrides or characters forbidden in XML.
/// Line breaks and tabs become spaces and the rest become `�`.
pub fn sanitize_text(text: &str) -> Cow<'_, str> {
    if text.chars().all(|character| replace_unsafe(character) == character) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.chars().map(replace_unsafe).collect())
    }
}

fn replace_unsafe(character: char) -> char {
    match character {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if character.is_control() => '\u{fffd}',
        _ => character,
    }
}

/// Replaces the middle of `text` with an ellipsis, since names often differ only at the end. The rest is at
/// most `max_width` wide.
pub(crate) fn elide(text: &str, max_width: f64, width: impl Fn(char) -> f64) -> String {
    let bytes_within = |characters: &mut dyn Iterator<Item = char>, mut max_width: f64| -> usize {
        let fits = |character: &char| {
            max_width -= width(*character);
            max_width >= 0.0
        };
        characters.take_while(fits).map(char::len_utf8).sum()
    };
    let (head, rest) = text.split_at(bytes_within(&mut text.chars(), max_width * 0.6));
    let tail = &rest[rest.len() - bytes_within(&mut rest.chars().rev(), max_width * 0.4)..];
    format!("{}…{}", head.trim_end(), tail.trim_start())
}

/// The words of `text`, in any script, in lower case and joined by hyphens.
pub(crate) fn slugify(text: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let joined = words.join("-");
    let stem = joined[..joined.floor_char_boundary(MAX_STEM_BYTES)].trim_end_matches('-');
    let is_windows_device = matches!(stem, "con" | "prn" | "aux" | "nul")
        || (stem.len() == 4
            && (stem.starts_with("com") || stem.starts_with("lpt"))
            && stem.ends_with(char::is_numeric));
    match stem {
        "" => "untitled".to_owned(),
        _ if is_windows_device => format!("{stem}-1"),
        _ => stem.to_owned(),
    }
}

/// Allocates names that differ from all previous ones.
#[derive(Debug, Default)]
pub(crate) struct UniqueNames(BTreeSet<String>);

impl UniqueNames {
    /// `name`, or if that is taken `name-2`, `name-3` and so on.
    pub(crate) fn claim(&mut self, name: &str) -> String {
        let mut candidate = name.to_owned();
        let mut suffix = 1;
        while !self.0.insert(candidate.clone()) {
            suffix += 1;
            candidate = format!("{name}-{suffix}");
        }
        candidate
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_replaced() {
        assert_eq!(sanitize_text("a\u{1b}[31m\nb\u{202e}c\u{9b}"), "a�[31m b�c�");
        assert_eq!(sanitize_text("北区 می\u{200c}شود"), "北区 می\u{200c}شود");
    }

    #[test]
    fn slug_is_a_safe_file_name_in_any_script() {
        assert_eq!(slugify("../../Rate[1]: Ünter 北区"), "rate-1-ünter-北区");
        assert_eq!(
            [slugify("?/"), slugify("NUL"), slugify("com1"), slugify("comb")],
            ["untitled", "nul-1", "com1-1", "comb"]
        );
        assert_eq!(slugify(&"北".repeat(500)), "北".repeat(26));
    }

    #[test]
    fn repeated_names_are_numbered() {
        let mut names = UniqueNames::default();
        assert_eq!(["a", "a-2", "a"].map(|name| names.claim(name)), ["a", "a-2", "a-3"]);
    }
}

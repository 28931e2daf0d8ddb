//! What the things in a field are called, so that a vineyard's answer speaks of vines and bunches.

use std::fmt;
use std::str::FromStr;

use windrow_report::number;

/// A noun in both numbers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Noun {
    pub(crate) one: String,
    pub(crate) many: String,
}

impl Noun {
    /// A noun from its plural, by the regular rules of English; or from both forms, as `leaf/leaves`.
    pub fn new(plural: &str) -> Self {
        let plural = plural.trim();
        if let Some((one, many)) = plural.split_once('/') {
            return Self { one: one.trim().to_owned(), many: many.trim().to_owned() };
        }
        let endings = [
            ("ies", "y"),
            ("ches", "ch"),
            ("shes", "sh"),
            ("xes", "x"),
            ("oes", "o"),
            ("ss", "ss"),
            ("s", ""),
        ];
        let one = endings.iter().find_map(|(many, one)| Some(plural.strip_suffix(many)?.to_owned() + one));
        Self { one: one.unwrap_or_else(|| plural.to_owned()), many: plural.to_owned() }
    }

    /// `1 tree`, `1,800 trees`.
    pub(crate) fn counted(&self, count: u64) -> String {
        number::format_count(count, &self.one, &self.many)
    }

    /// Whether `word` is either form, in any letter case.
    pub fn matches(&self, word: &str) -> bool {
        [&self.one, &self.many].iter().any(|form| form.to_lowercase() == word.to_lowercase())
    }
}

/// What is sampled and what is counted on it. As text: `vines,bunches`, or just `plots`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Words {
    /// Trees, unless stated.
    pub plant: Noun,
    /// Fruit, unless stated.
    pub fruit: Noun,
}

impl Default for Words {
    fn default() -> Self {
        Self { plant: Noun::new("trees"), fruit: Noun::new("fruit") }
    }
}

/// Prints as text that parses to the same words.
impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [plant, fruit] = [&self.plant, &self.fruit].map(|noun| match noun {
            regular if *regular == Noun::new(&regular.many) => regular.many.clone(),
            Noun { one, many } => format!("{one}/{many}"),
        });
        write!(f, "{plant},{fruit}")
    }
}

/// Text that is not one or two nouns.
#[derive(Debug, Clone, thiserror::Error)]
#[error("write what is sampled and what is counted, in the plural, such as vines,bunches")]
pub struct WordsError;

impl FromStr for Words {
    type Err = WordsError;

    fn from_str(text: &str) -> Result<Self, WordsError> {
        let (plant, fruit) = text.split_once(',').unwrap_or((text, "fruit"));
        let words = Self { plant: Noun::new(plant), fruit: Noun::new(fruit) };
        let is_whole =
            |noun: &Noun| !noun.one.is_empty() && !noun.many.is_empty() && !noun.many.contains(',');
        if is_whole(&words.plant) && is_whole(&words.fruit) { Ok(words) } else { Err(WordsError) }
    }
}

impl Words {
    /// The words that a sheet's own headers suggest, such as `Vine` and `Bunches`.
    pub fn from_headers<'a>(headers: impl IntoIterator<Item = &'a str>) -> Self {
        let found: Vec<&str> =
            headers.into_iter().flat_map(|header| header.split(|c: char| !c.is_alphabetic())).collect();
        let first = |known: &[&str]| {
            known
                .iter()
                .map(|plural| Noun::new(plural))
                .find(|noun| found.iter().any(|word| noun.matches(word)))
        };
        let usual = Self::default();
        Self {
            plant: first(&["trees", "vines", "plots", "bushes", "palms", "plants"]).unwrap_or(usual.plant),
            fruit: first(&["bunches", "clusters", "nuts", "pods", "ears", "heads", "berries"])
                .unwrap_or(usual.fruit),
        }
    }

    /// A message about trees and fruit, in these words. Quoted names, files and options stay as they are.
    pub fn adapt(&self, message: &str) -> String {
        let mut adapted = String::with_capacity(message.len());
        let (mut rest, mut is_quoted) = (message, false);
        while let Some(first) = rest.chars().next() {
            let word_length =
                rest.find(|c: char| !(c.is_alphanumeric() || "-_=".contains(c))).unwrap_or(rest.len());
            let (piece, after) = rest.split_at(word_length.max(first.len_utf8()));
            is_quoted ^= piece == "\"" && !adapted.ends_with('\\');
            let is_singular = after.starts_with(" weigh")
                || ["one ", "typical "].iter().any(|word| adapted.ends_with(word));
            let is_file_name =
                after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
            adapted += match piece {
                _ if is_quoted || is_file_name => piece,
                "tree" => &self.plant.one,
                "trees" => &self.plant.many,
                "fruit" if is_singular => &self.fruit.one,
                "fruit" => &self.fruit.many,
                _ => piece,
            };
            rest = after;
        }
        adapted
    }
}

/// `text` as the start of a sentence or a heading.
pub(crate) fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_change_crop_but_keep_names_and_options() {
        let words: Words = "vines, bunches".parse().unwrap();
        assert_eq!(
            words.adapt(
                "One tree in \"old trees\" has no fruit or fruit weight; check --trees and the street."
            ),
            "One vine in \"old trees\" has no bunches or bunch weight; check --trees and the street."
        );
        assert_eq!(words.adapt("trees.csv has two trees."), "trees.csv has two vines.");
    }

    #[test]
    fn headers_suggest_the_words() {
        assert_eq!(Words::from_headers(["Vine no.", "BUNCHES"]), "vines,bunches".parse().unwrap());
        assert_eq!(Words::from_headers(["tree", "count", "years"]), Words::default());
    }
}

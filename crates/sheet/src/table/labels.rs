//! Classifies the text of a cell as a name or as the label of a summary row.

use super::locate::is_quantity;
use crate::decode::row::{Cell, Row};
use crate::numeral::{is_bare, is_missing, is_spreadsheet_error};
use crate::text::has_digit;
use crate::word_list::WordList;

/// These mark a row also as the first or last word of its label: "Grand total", "Subtotal East".
#[rustfmt::skip]
static TOTALS: WordList = WordList::new(&[
    "total", "totals", "tot", "subtotal", "subtotals", "sum", "totale", "totaal", "totaux", "totalt", "summe",
    "gesamt", "suma", "soma", "somme", "somma", "合计", "Σ", "∑", "mean", "means", "average", "avg", "median",
]);
static FORECASTS: WordList =
    WordList::new(&["estimate", "estimated", "forecast", "expected", "predicted", "projected"]);
/// Whole labels, without their spaces and punctuation.
#[rustfmt::skip]
static STATISTICS: WordList = WordList::new(&[
    "overall", "moyenne", "promedio", "mittelwert", "stdev", "stddev", "standarddeviation", "stderr", "stderror",
    "standarderror", "variance", "count", "samplesize", "nooftrees", "numberoftrees", "notrees", "ntrees",
    "treescounted", "treessampled", "alltrees", "allvines", "allplants", "allplots", "allblocks", "wholefarm",
    "wholeorchard", "wholevineyard", "treesinorchard", "treesinblock",
]);
/// Whole labels that can also name locations, grades and compass points: of a sum or a mean, and of the rest.
#[rustfmt::skip]
static AMBIGUOUS_TOTALS: WordList = WordList::new(&[
    "average", "avg", "ave", "av", "media", "all", "farm", "orchard", "vineyard", "estate", "property", "combined",
    "together", "site",
]);
#[rustfmt::skip]
static AMBIGUOUS_STATISTICS: WordList = WordList::new(&[
    "sd", "std", "se", "sem", "cv", "min", "max", "minimum", "maximum", "n", "var", "range", "number", "trees", "ci",
]);

/// The kind of row that a label indicates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LabelKind {
    Name,
    /// A statistic's label that is also a name: `SD`.
    AmbiguousStatistic,
    /// The same for a sum or a mean, which its value can confirm: `Farm`.
    AmbiguousTotal,
    /// A longer label that contains a summary keyword: `East total`, `Total Ridge`.
    AmbiguousPhrase,
    Summary,
}

/// Whether a cell is one word that ends in a digit, such as `t12`.
#[inline]
pub(super) fn is_code(cell: Cell) -> bool {
    let is_code = |bytes: &[u8]| {
        bytes.last().is_some_and(u8::is_ascii_digit) && bytes.iter().all(u8::is_ascii_alphanumeric)
    };
    matches!(cell, Cell::Text(text) if is_code(text.as_bytes()))
}

/// Whether a cell is alphabetic text without a summary keyword.
pub(super) fn is_plain_name(cell: Cell) -> bool {
    let is_alphabetic = matches!(cell, Cell::Text(text) if text.len() > 1 && text.bytes().all(|b| b.is_ascii_alphabetic() || b == b' '));
    is_alphabetic && classify_label(cell) == LabelKind::Name
}

pub(super) fn classify_label(cell: Cell) -> LabelKind {
    let Cell::Text(text) = cell else { return LabelKind::Name };
    let is_break =
        |byte: &u8| matches!(byte, b' ' | b'-' | b'_' | b':' | b'(' | b')' | b'.' | b'*' | b'=' | b'/');
    let mut words = text.as_bytes().split(is_break).filter(|word| !word.is_empty());
    let (first, last) = (words.next().unwrap_or_default(), words.next_back());
    // Most labels are one word, which is its own key.
    let (mut key, mut length) = ([0; WordList::LENGTH_LIMIT], 0);
    let key = if last.is_none() && first.is_ascii() {
        first
    } else {
        for (slot, letter) in key.iter_mut().zip(text.chars().filter(|c| c.is_alphanumeric())) {
            (*slot, length) = (u8::try_from(letter).unwrap_or(0), length + 1);
        }
        &key[..length]
    };
    let is_keyword = |word| TOTALS.contains(word) || FORECASTS.contains(word);
    match last {
        _ if AMBIGUOUS_TOTALS.contains(key) => LabelKind::AmbiguousTotal,
        _ if AMBIGUOUS_STATISTICS.contains(key) => LabelKind::AmbiguousStatistic,
        Some(last) if is_keyword(first) || is_keyword(last) => LabelKind::AmbiguousPhrase,
        _ if is_keyword(first) || STATISTICS.contains(key) => LabelKind::Summary,
        _ => LabelKind::Name,
    }
}

/// The number of words without a digit.
pub(super) fn count_words(text: &str) -> usize {
    text.split(' ')
        .filter(|word| word.starts_with(char::is_alphabetic) && !word.contains(char::is_numeric))
        .count()
}

/// Whether a label has a word that is typical of calculations and metadata below a table.
pub(super) fn is_calculation_label(text: &str) -> bool {
    #[rustfmt::skip]
    static WORDS: WordList = WordList::new(&[
        "trees", "vines", "plants", "fruit", "bunches", "per", "crop", "yield", "harvest", "weight", "kg", "tonnes",
        "tons", "bins", "size", "area", "hectares", "acres", "year", "season", "date", "crew", "counted",
    ]);
    text.split(|c: char| !c.is_alphanumeric()).any(|word| WORDS.contains(word))
}

/// Whether a cell is the word for a total or a mean, and nothing else.
pub(super) fn is_total(cell: Cell) -> bool {
    matches!(cell, Cell::Text(text) if TOTALS.contains(text))
}

/// The only cell of a row that is not blank.
pub(super) fn get_only_cell(row: Row<'_>) -> Option<Cell<'_>> {
    let mut filled = row.cells().filter(|cell| !cell.is_blank());
    filled.next().filter(|_| filled.next().is_none())
}

/// Whether a row is one cell with a sentence in it: "Counted by the north crew", but not "tree is dead".
pub(super) fn is_single_sentence(row: Row) -> bool {
    matches!(get_only_cell(row), Some(Cell::Text(text)) if count_words(text) > 2 && !is_bare(text))
}

/// The first year in a title.
pub(super) fn find_year(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .find(|year| (1900..2200).contains(year))
}

/// Whether a cell cannot represent a value. `8O` can, if it `may_be_typo`; a date cannot.
pub(super) fn is_prose(cell: Cell, may_be_typo: bool) -> bool {
    let text = cell.text();
    let is_typo = may_be_typo && has_digit(&text) && !text.contains([':', '/']);
    let is_placeholder =
        is_missing(&text) || is_bare(&text) || is_spreadsheet_error(&text) || cell.is_ditto();
    !(is_quantity(cell) || is_placeholder || is_typo)
}

#[inline]
pub(super) fn starts_with_number(cell: Cell) -> bool {
    match cell {
        Cell::Number(_) => true,
        Cell::Text(text) => {
            matches!(text.as_bytes(), [b'0'..=b'9', ..] | [b'-' | b'+' | b'.', b'0'..=b'9', ..])
        }
    }
}

//! The warnings of a file that was read.
//!
//! A warning reports a documented rule that was applied, or a value that was used as written. A row or column
//! that could mean two things is an error.

use std::fmt;

use crate::limits;
use crate::role::Role;
use crate::text::{quote, quote_list};

/// How something in a file was interpreted. Each message gives the remedy.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it and its fields mean")]
pub enum Warning {
    #[error("{}: {}.", .1, .0.get_code_and_text().1)]
    Rows(Finding, Lines),
    #[error("worksheet {}, {}", quote(.0), .1)]
    InWorksheet(String, Box<Warning>),
    #[error(
        "line {line}: the {role} is {} than is usual on this sheet. It was used as written; check its unit \
         and its digits.",
        format_ratio(*ratio)
    )]
    OutOfLine { line: u64, role: Role, ratio: f64 },
    #[error("A typical fruit on this sheet weighs {0:.2} g. Check the unit in the header.")]
    UnlikelyWeight(f64),
    #[error(
        "Column weight_g was read as the weight of one fruit, but is very heavy or rises with the counts. If \
         it is the tree's whole crop, use --column yield=weight_g."
    )]
    WeightsLikeCrops,
    #[error(
        "line {line}: {stated} trees are stated, but the area and spacing give {positions:.0}. The stated \
         number was used; check the units and digits of all three."
    )]
    TreesAndAreaDisagree { line: u64, stated: f64, positions: f64 },
    #[error(
        "{} was read as the {role}. If it is something else, give it a header that says so, or use --column.",
        if column.is_empty() { "The column without a header".into() } else { format!("Column {}", quote(column)) }
    )]
    Guessed { column: String, role: Role },
    #[error(
        "No weight was read from {}. To use one, name it with --column weight=HEADER (one fruit) or \
         --column yield=HEADER (the whole tree).",
        quote_list(.0)
    )]
    UnusedWeights(Vec<String>),
    #[error("Left out for holding text: {}. Write parameters as numbers.", quote_list(.0))]
    TextColumns(Vec<String>),
    #[error(
        "Left out for draws that are infinite or undefined, first on line {line}: {}. Check the model for \
         overflow.",
        quote_list(parameters)
    )]
    NotFinite { parameters: Vec<String>, line: u64 },
    #[error("{0} warm-up draws were left out. Only the draws after warm-up are used.")]
    WarmUp(usize),
}

impl Warning {
    /// A stable name for the kind of warning, in kebab case.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Rows(finding, _) => finding.get_code_and_text().0,
            Self::InWorksheet(_, warning) => warning.code(),
            Self::OutOfLine { .. } => "out-of-line",
            Self::UnlikelyWeight(_) => "unlikely-weight",
            Self::WeightsLikeCrops => "weights-like-crops",
            Self::TreesAndAreaDisagree { .. } => "trees-and-area-disagree",
            Self::Guessed { .. } => "column-guessed",
            Self::UnusedWeights(_) => "unused-weights",
            Self::TextColumns(_) => "text-columns",
            Self::NotFinite { .. } => "not-finite",
            Self::WarmUp(_) => "warm-up-left-out",
        }
    }
}

fn format_ratio(ratio: f64) -> String {
    let (factor, direction) = if ratio > 1.0 { (ratio, "larger") } else { (ratio.recip(), "smaller") };
    format!("{factor:.*} times {direction}", usize::from(factor < 10.0))
}

macro_rules! findings {
    ($($variant:ident $code:literal $text:literal,)*) => {
        /// What was found on the lines of a [`Warning::Rows`].
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Finding { $(#[doc = $text] $variant,)* }

        impl Finding {
            fn get_code_and_text(self) -> (&'static str, &'static str) {
                match self { $(Self::$variant => ($code, $text),)* }
            }
        }
    };
}

findings! {
    NotRecorded "not-recorded"
        "nothing recorded, so left out. A blank is not a zero: write 0 where there was none",
    EmptyLine "empty-line"
        "an empty line, read as not recorded. A blank is not a zero: write 0 where there was none",
    WeightWithoutCount "weight-without-count"
        "a fruit weight but no count, so the row and its weight were left out. Fill in the count, or name the \
         tree that the fruit came from in a tree column",
    NotMeasured "not-measured" "no size, so left out. Fill it in, or remove the row",
    PricePerKilogram "price-per-kg"
        "a price but no carton, so read as the price of one kilogram. Add carton_kg if it is for a carton",
    Incomplete "incomplete-row"
        "a value without its frequency, exposure or trials, so left out. Fill in the blank",
    Total "total-row" "read as a total or summary, and left out. If it is data, use --keep-lines",
    Comment "comment-row" "read as a comment, and left out. If it is data, remove the #",
    Note "text-row" "a note outside the table, left out. If it is data, use --keep-lines",
    AboveHeader "above-header" "numbers above the header, left out. If they are data, move them below it",
    Remark "note-in-number" "a note beside a number. The number was used; check that it is complete",
    SpreadsheetError "spreadsheet-error"
        "a spreadsheet error, read as not recorded. Correct the formula if it should give a value",
    BlockCarriedDown "block-carried-down"
        "each block is named on its first row only, so these rows belong to the block above",
    BareTree "bare-tree"
        "marked as dead or bare, and counted as 0. The number of trees must then include such trees",
    RepeatedRow "tree-listed-twice"
        "the same tree and figures as an earlier row, counted once. If it is another tree, rename it",
    SeveralFruit "several-fruit"
        "read as more fruit from a tree above, and averaged. If it is another tree, name and count it",
    FractionalCount "fractional-count"
        "a count that is not a whole number, used as written. Check that it is a count",
    ZeroWeight "zero-weight" "a fruit weight of 0, read as not weighed. Leave it blank or correct it",
    CountYieldMismatch "count-and-yield-disagree"
        "one of count and yield is 0 and the other is not. Leave blank what was not recorded",
}

/// The first few of a sequence of line numbers, and its length.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Lines {
    /// At most [`limits::MAX_LISTED`] of them.
    pub first: Vec<u64>,
    /// The total number of lines.
    pub count: u64,
    /// The last of them, or 0.
    pub last: u64,
}

impl Lines {
    pub(crate) fn push(&mut self, line: u64) {
        if std::mem::replace(&mut self.last, line) != line {
            self.count += 1;
            if self.first.len() < limits::MAX_LISTED {
                self.first.push(line);
            }
        }
    }
}

impl FromIterator<u64> for Lines {
    fn from_iter<I: IntoIterator<Item = u64>>(lines: I) -> Self {
        let mut all = Self::default();
        lines.into_iter().for_each(|line| all.push(line));
        all
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_SHOWN: usize = 8;
        let shown: Vec<_> = self.first.iter().take(MAX_SHOWN).map(|line| format!("line {line}")).collect();
        f.write_str(&shown.join(", "))?;
        match self.count.saturating_sub(shown.len() as u64) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}

//! Columns that would change what a count means, and that no model covers. Each is neutral, or is an error.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::extent_columns::TREE_COUNT_PATTERN;
use crate::decode::row::Row;
use crate::error::ErrorKind;
use crate::numeral::{Numeral, is_missing};
use crate::options::{DecimalMark, ReadOptions};
use crate::role::Role;
use crate::table::Table;
use crate::table::columns::QUALIFIERS;
use crate::table::names::FillDownColumn;
use crate::table::parse::ParseContext;
use crate::table::phrase::Phrase;

/// Dates this many months apart belong to different seasons.
const SEASON_MONTHS: i64 = 10;
/// A column with more trees than this gives the size of a block, not of a plot.
const MAX_PLOT_TREES: f64 = 30.0;
/// The same for a column that differs only between blocks.
const MAX_PANEL_TREES: f64 = 12.0;

pub(super) struct Qualifiers {
    /// Each column's role, index, header and values.
    columns: Vec<(Role, usize, String, FillDownColumn)>,
    /// A column that may say how many trees a row covers, and the block and number of each row.
    pub trees_column: Option<usize>,
    tree_counts: Vec<(Option<u32>, f64)>,
}

impl Qualifiers {
    pub fn new(table: &Table, options: &ReadOptions) -> Self {
        let assigned = table
            .header
            .assigned
            .iter()
            .filter(|used| QUALIFIERS.contains(&used.role) && used.role != Role::Length);
        let names = &table.header.names;
        let columns = assigned
            .map(|used| (used.role, used.column, names[used.column].clone(), FillDownColumn::default()));
        let mut value_columns =
            [Role::Count, Role::Yield].into_iter().filter_map(|role| table.get_assigned(role));
        let is_per_tree = value_columns.all(|value_column| value_column.phrase.has("tree"));
        let is_anonymous = table.get_column(Role::Tree).is_none();
        let counts_trees = |phrase: Phrase| {
            (phrase.matches(TREE_COUNT_PATTERN) && (is_anonymous || !is_per_tree))
                || (is_anonymous && phrase.matches("frequency ?trees ?tree ?number ?n"))
                || (is_anonymous && phrase.matches("n") && table.get_column(Role::Weight).is_none())
        };
        let trees_column =
            table.unassigned_columns().find(|&at| Phrase::parse(&names[at]).is_some_and(counts_trees));
        let trees_column = trees_column.filter(|_| {
            [Role::Trees, Role::PanelTrees].iter().all(|&role| options.get_header(role).is_none())
        });
        Self { columns: columns.collect(), trees_column, tree_counts: Vec::new() }
    }

    /// Checks a row, and returns a number that is equal for the rows of one date and pick.
    pub fn read(
        &mut self,
        row: Row,
        block: Option<u32>,
        is_recorded: bool,
        context: &mut ParseContext,
    ) -> u64 {
        let mut occasion = 0;
        for (role, column, header, values) in &mut self.columns {
            let text = row.cell(*column).text();
            if role.is_label() {
                if is_recorded || !text.is_empty() {
                    values.read(row, *column);
                }
                occasion = FixedState::default().hash_one((occasion, values.above));
            } else if is_recorded
                && !is_missing(&text)
                && !["0", "no", "false"].iter().any(|word| text.eq_ignore_ascii_case(word))
            {
                context
                    .record_error(row.line, ErrorKind::PartialCount { role: *role, column: header.clone() });
            }
        }
        let numeral = self.trees_column.and_then(|column| Numeral::parse_exact(&row.cell(column).text()));
        self.tree_counts.extend(numeral.map(|numeral| (block, numeral.value(DecimalMark::Point))));
        occasion
    }

    /// What is wrong with the columns as a whole.
    pub fn find_error(&self, table: &Table, options: &ReadOptions, has_names: bool) -> Option<ErrorKind> {
        let several = self.columns.iter().find_map(|(role, _, header, values)| {
            let values: Vec<_> =
                values.names.spellings.iter().filter(|text| !is_missing(text)).cloned().collect();
            let is_pooled = match role {
                Role::Date => options.get_header(Role::Season) != Some("") && spans_seasons(&values),
                _ => values.len() > 1 && !(*role == Role::Pick && has_names),
            };
            let role = if *role == Role::Date { Role::Season } else { *role };
            is_pooled.then(|| ErrorKind::SeveralOccasions { role, column: header.clone(), values })
        });
        let column = self.trees_column.filter(|_| !self.is_one_tree_per_row(has_names));
        several.or(column.map(|column| ErrorKind::SeveralTrees(table.header.names[column].clone())))
    }

    /// Whether the column of trees is all ones, numbers the rows, or gives the size of each block.
    fn is_one_tree_per_row(&self, has_names: bool) -> bool {
        let counts = || self.tree_counts.iter().map(|(_, count)| *count);
        let pairs = || self.tree_counts.array_windows().filter(|[a, b]| a.0 == b.0).map(|[a, b]| (a.1, b.1));
        let is_constant = counts().all(|count| Some(count) == counts().next());
        let has_blocks = self.tree_counts.iter().any(|(block, _)| block.is_some());
        counts().all(|count| count == 1.0)
            || (!has_names && pairs().count() > 0 && pairs().all(|(a, b)| a < b))
            || (pairs().all(|(a, b)| a == b)
                && (counts().any(|count| count > MAX_PLOT_TREES)
                    || (has_blocks
                        && !is_constant
                        && pairs().count() > 0
                        && counts().all(|count| count > MAX_PANEL_TREES))))
    }
}

/// Whether dates lie in more than one season, whichever of day and month is written first.
fn spans_seasons(dates: &[String]) -> bool {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let count_months = |text: &str, month_index: usize| {
        let numbers: Vec<i64> = text
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|n| n.parse::<u32>().ok().map(i64::from))
            .collect();
        let named =
            MONTHS.iter().position(|month| text.to_lowercase().contains(month)).map(|index| index as i64 + 1);
        let (year, month) = match (named, numbers.as_slice()) {
            (Some(month), [year] | [year @ 1900..=2200, ..] | [_, year, ..]) => (*year, month),
            (None, [year @ 1900..=2200]) => (*year, 1),
            (None, [compact @ 19_000_101..=22_001_231]) => (compact / 10_000, compact / 100 % 100),
            (None, [year @ 1900..=2200, month, ..]) => (*year, *month),
            (None, [_, _, year, ..]) => (*year, numbers[month_index]),
            _ => return None,
        };
        Some((12 * (year % 100) + month, month <= 12))
    };
    (0..2).all(|month_index| {
        let months = || dates.iter().filter_map(|text| count_months(text, month_index));
        let is_other_order = months().any(|(_, is_valid)| !is_valid);
        let span = months().max().zip(months().min()).map_or(0, |(last, first)| last.0 - first.0);
        span >= SEASON_MONTHS
            || (is_other_order
                && dates.iter().filter_map(|text| count_months(text, 1 - month_index)).all(|month| month.1))
    })
}

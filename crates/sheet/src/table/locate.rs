//! Finds the header among the first rows of a file.

use std::ops::ControlFlow;

use super::columns::{Assignment, Schema};
use super::phrase::Phrase;
use crate::decode::Decoder;
use crate::decode::row::{Cell, Selection};
use crate::error::{ErrorKind, LocatedError};
use crate::limits;
use crate::numeral::{Numeral, is_missing, is_not_finite};
use crate::options::ReadOptions;
use crate::role::Role;
use crate::text::to_key;
use crate::unit::Unit;

/// The preview of a very wide file has fewer rows.
const MAX_PREVIEW_CELLS: usize = 20_000;
/// CmdStan writes about fifty lines of comments above its header.
const MAX_COMMENTS: usize = 1000;

/// One of the first rows.
#[derive(Clone)]
pub(super) struct PreviewRow {
    pub line: u64,
    pub cells: Vec<String>,
    pub is_quoted: bool,
    numbers: Vec<bool>,
}

impl PreviewRow {
    pub fn get(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn is_number(&self, column: usize) -> bool {
        self.numbers.get(column) == Some(&true)
    }

    pub fn is_comment(&self) -> bool {
        self.cells[0].starts_with('#')
    }

    pub fn filled_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.cells.len()).filter(|&column| !self.cells[column].is_empty())
    }

    fn has_number(&self) -> bool {
        self.numbers.contains(&true)
    }

    /// Whether this is a row of units, or a horizontal rule, below a header.
    fn is_units(&self) -> bool {
        self.cells.iter().all(|cell| is_unit(cell))
    }
}

fn is_unit(text: &str) -> bool {
    const DIMENSIONLESS_UNITS: [&str; 9] = ["", "n", "no", "number", "count", "pcs", "fruit", "mm", "min"];
    let unit = text.split('/').next().unwrap_or_default();
    (DIMENSIONLESS_UNITS.contains(&to_key(unit).as_str()) || Unit::from_spelling(unit).is_some())
        && !(text.eq_ignore_ascii_case("n/a") || text == "?")
}

/// Whether a cell is a number, alone, as a bound or with a unit.
pub(super) fn is_quantity(cell: Cell) -> bool {
    let Cell::Text(text) = cell else { return true };
    let text = text.trim_start_matches(['<', '>', '=', '≤', '≥', ' ']);
    let is_suffix = |rest: &str| {
        Unit::from_spelling(rest).is_some() || Phrase::parse(rest).is_some_and(|rest| rest.matches("fruit"))
    };
    Numeral::parse_exact(text).is_some()
        || (is_not_finite(text) && !is_missing(text))
        || (text.starts_with(char::is_numeric)
            && Numeral::parse_prefix(text).is_some_and(|(_, rest)| is_suffix(&rest)))
}

/// The first non-empty rows, and the error that ended the preview early, if any.
pub(super) fn read_preview(decoder: &Decoder) -> (Vec<PreviewRow>, Option<LocatedError>) {
    let (mut rows, mut comment_count, mut cell_count) = (Vec::new(), 0, 0);
    let result = decoder.scan(Selection::Preview, |row| {
        if !row.cells().all(Cell::is_blank) {
            let (cells, numbers) = row.cells().map(|cell| (cell.label().into(), is_quantity(cell))).unzip();
            let row = PreviewRow { line: row.line, cells, is_quoted: row.is_quoted, numbers };
            comment_count += usize::from(row.is_comment());
            cell_count += row.cells.iter().map(|cell| 1 + cell.len() / 16).sum::<usize>();
            rows.push(row);
        }
        let row_count = rows.len() - comment_count;
        let is_enough =
            row_count > limits::MAX_HEADER_ROWS || (cell_count > MAX_PREVIEW_CELLS && row_count > 3);
        if is_enough || comment_count > MAX_COMMENTS {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    (rows, result.err())
}

/// One candidate interpretation of the first rows as a table.
pub(super) struct Candidate {
    pub rows: Vec<PreviewRow>,
    /// The indices in `rows` of the one or two header rows; empty for a bare column of numbers.
    pub header: std::ops::Range<usize>,
    pub names: Vec<String>,
    pub assignment: Assignment,
    /// Whether the header has a required role.
    pub has_required_role: bool,
}

/// Higher for a more probable header.
fn score_header(schema: &Schema, assignment: &Assignment) -> (bool, usize) {
    let role_count = assignment.columns.chunk_by(|a, b| a.role == b.role).count();
    (schema.has_required_role_in(&assignment.columns), role_count)
}

impl Candidate {
    pub fn find(decoder: &Decoder, schema: &Schema, options: &ReadOptions) -> Result<Self, LocatedError> {
        let (rows, read_error) = read_preview(decoder);
        let first_data = find_first_data_row(&rows);
        let by_shape = first_data.and_then(|start| find_header_by_shape(&rows[..start]));
        // A column's name is never one of its values, even if it is a number such as 2025.
        let names_row = rows.first().filter(|row| decoder.has_column_names() && row.line == 1);
        let index = match names_row {
            Some(row) if row.has_number() => Some(0),
            _ => find_header_by_names(&rows, by_shape, schema, options).or(by_shape).or(names_row.map(|_| 0)),
        };
        let Some(index) = index else {
            let kind = if rows.is_empty() {
                ErrorKind::Empty
            } else {
                ErrorKind::NoHeader { example: schema.example }
            };
            let start = first_data.filter(|&start| is_bare_column(&rows[start..]));
            let names =
                vec![String::new(); rows[start.ok_or(read_error.unwrap_or(kind.into()))?].cells.len()];
            return Ok(Self {
                rows,
                header: 0..0,
                names,
                assignment: Assignment::default(),
                has_required_role: false,
            });
        };
        let score = |names: &[String]| score_header(schema, &schema.assign(names, options));
        let (mut header, mut names) = (index..index + 1, rows[index].cells.clone());
        for top in [Some(index), index.checked_sub(1)].into_iter().flatten() {
            let Some([upper, lower]) = rows.get(top..top + 2) else { continue };
            if upper.has_number() || lower.has_number() || upper.is_comment() || lower.is_comment() {
                continue;
            }
            let joined = join_header_rows(upper, lower, schema);
            // A tree may be called G or M, and a title may have a word such as "count".
            let is_tree_name = |used: &super::columns::AssignedColumn| {
                used.role == Role::Tree && to_key(lower.get(used.column)).len() == 1
            };
            let wins_tie = match top == index {
                true => {
                    lower.is_units() && !schema.assign(&upper.cells, options).columns.iter().any(is_tree_name)
                }
                false => upper.filled_columns().count() > 1 && upper.line + 1 == lower.line,
            };
            if score(&joined) > score(&names) || (wins_tie && score(&joined) == score(&names)) {
                (header, names) = (top..top + 2, joined);
                break;
            }
        }
        let assignment = schema.assign(&names, options);
        Ok(Self {
            has_required_role: schema.has_required_role_in(&assignment.columns),
            rows,
            header,
            names,
            assignment,
        })
    }

    pub fn data_rows(&self) -> impl Iterator<Item = &PreviewRow> {
        self.rows[self.header.end..].iter().filter(|row| !row.is_comment())
    }

    /// Whether nearly all rows are `extra` cells wider than the header.
    pub fn has_consistent_width(&self, extra: usize) -> bool {
        let mismatched = self.data_rows().filter(|row| row.cells.len() != self.names.len() + extra);
        5 * mismatched.count() <= self.data_rows().count()
    }

    /// Whether the first column numbers the rows from 1.
    pub fn is_numbered_from_one(&self) -> bool {
        self.data_rows().count() > 2
            && self.data_rows().zip(1_u32..).all(|(row, number)| row.get(0).parse() == Ok(number))
    }

    /// Higher for a more probable candidate.
    pub fn score(&self, schema: &Schema) -> impl Ord + use<> {
        let has_consistent_width = self.has_consistent_width(0) || self.has_consistent_width(1);
        (
            score_header(schema, &self.assignment),
            self.names.len() > 1,
            has_consistent_width,
            !self.header.is_empty(),
        )
    }
}

/// Each column's header from two rows. An upper cell spans the blank ones to its right.
fn join_header_rows(upper: &PreviewRow, lower: &PreviewRow, schema: &Schema) -> Vec<String> {
    let has_role = |name: &str| Phrase::parse(name).is_some_and(|phrase| schema.find_role(&phrase).is_some());
    let mut group = "";
    let join = |column: usize| {
        let below = lower.get(column);
        if !upper.get(column).is_empty() || below.is_empty() {
            group = upper.get(column);
        }
        let joined = format!("{group} {below}").trim().to_owned();
        match () {
            () if to_key(below).is_empty() => upper.get(column).to_owned(),
            () if has_role(&joined) => joined,
            () if is_unit(below) && has_role(upper.get(column)) => upper.get(column).to_owned(),
            () if has_role(below) || !(is_unit(below) || has_role(group)) => below.to_owned(),
            () => joined,
        }
    };
    (0..upper.cells.len().max(lower.cells.len())).map(join).collect()
}

/// The row that matches the most roles. A title can match one too: "Fruit count".
fn find_header_by_names(
    rows: &[PreviewRow],
    by_shape: Option<usize>,
    schema: &Schema,
    options: &ReadOptions,
) -> Option<usize> {
    let score = |assignment: &Assignment| score_header(schema, assignment);
    let mut best: Option<(usize, Assignment)> = None;
    for (index, row) in rows.iter().enumerate() {
        if let Some((_, assignment)) = &best {
            let (has_required_role, role_count) = score(assignment);
            let in_role = assignment.columns.iter().any(|assigned| row.is_number(assigned.column));
            if in_role && (has_required_role || schema.accepts_any_header)
                || (has_required_role && role_count > 1 && row.has_number())
            {
                break;
            }
        }
        let is_setting = row.is_comment() && row.cells.iter().any(|cell| cell.contains([':', '=']));
        let is_data = row.filled_columns().all(|column| row.is_number(column));
        let continues_data = index > 0
            && row.filled_columns().any(|column| row.is_number(column) && rows[index - 1].is_number(column));
        let is_unit_row =
            |(above, assignment): &(usize, _)| above + 1 == index && score(assignment).0 && row.is_units();
        if is_setting || is_data || continues_data || best.as_ref().is_some_and(is_unit_row) {
            continue;
        }
        let assignment = schema.assign(&row.cells, options);
        let improves = match &best {
            Some((above, other)) if above + 1 == index => score(&assignment) >= score(other),
            Some((_, other)) => score(&assignment) > score(other),
            // "Trees, 1800" is metadata, not a header.
            None => !assignment.columns.is_empty() && (score(&assignment).0 || !row.has_number()),
        };
        if improves {
            best = Some((index, assignment));
        }
    }
    // Unknown headers below a title that happens to be a known word.
    let (index, assignment) = best?;
    let get_width = |index: usize| rows[index].filled_columns().count();
    let is_title = by_shape.is_some_and(|other| other > index && get_width(other) > get_width(index));
    (assignment.columns.len() > 1 || !is_title).then_some(index)
}

/// The first row with numbers, skipping a single line of metadata such as "Season, 2024".
fn find_first_data_row(rows: &[PreviewRow]) -> Option<usize> {
    (0..rows.len()).find(|&index| {
        let row = &rows[index];
        let starts_with_number = row.filled_columns().next().is_some_and(|column| row.is_number(column));
        !row.is_comment()
            && row.has_number()
            && (starts_with_number || rows.get(index + 1).is_none_or(PreviewRow::has_number))
    })
}

/// The text row above the data with the most filled cells; the last if several tie.
fn find_header_by_shape(above: &[PreviewRow]) -> Option<usize> {
    // A mistyped number, such as `1O` or `3-4`, is no header, but `x1` is.
    let is_value = |text: &str| {
        is_missing(text)
            || (text.contains(char::is_numeric)
                && text.matches(char::is_alphabetic).count() <= 1
                && !text.starts_with(|c: char| c.is_alphabetic() && !"lIO".contains(c)))
    };
    let is_text = |row: &PreviewRow| {
        !(row.is_comment() || row.cells[0].starts_with("```") || row.has_number())
            && !row.filled_columns().any(|column| is_missing(&row.cells[column]))
            && !row.filled_columns().all(|column| is_value(&row.cells[column]))
    };
    let candidates = (0..above.len()).filter(|&index| is_text(&above[index]));
    candidates.max_by_key(|&index| (!above[index].is_units(), above[index].filled_columns().count()))
}

/// Whether the only numbers of `rows` are in the first filled column of the first row.
fn is_bare_column(rows: &[PreviewRow]) -> bool {
    rows[0].filled_columns().next().is_some_and(|column| {
        let is_alone =
            |row: &PreviewRow| row.filled_columns().all(|other| other == column || !row.is_number(other));
        rows[0].is_number(column) && rows.iter().all(|row| row.is_comment() || is_alone(row))
    })
}

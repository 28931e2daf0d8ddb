//! Finds a file's separator or worksheet, its header, and the columns that belong to its table.

use std::ops::Range;
use std::str::FromStr;

use super::columns::{AssignedColumn, Schema, list_nonblank_headers};
use super::labels::find_year;
use super::locate::{Candidate, PreviewRow, read_preview};
use crate::decode::Decoder;
use crate::decode::delimited::Separator;
use crate::decode::source::Source;
use crate::error::{ErrorKind, LocatedError};
use crate::numeral::is_missing;
use crate::options::ReadOptions;
use crate::text::has_digit;

/// The type of the first cells of a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Empty,
    Numbers,
    Text,
}

#[derive(Clone)]
pub(crate) struct Header {
    /// `None` for a bare column of numbers.
    pub line: Option<u64>,
    /// The last line that is not data.
    pub end: u64,
    /// One for each column of the table. Cells further right are notes.
    pub names: Vec<String>,
    /// The headers of those further columns, and the number of cells in the header row.
    pub(super) outside_names: Vec<String>,
    pub(super) cell_count: usize,
    /// The first column of the table. There may be notes further left, beyond an empty column.
    pub(super) first_column: usize,
    pub contents: Vec<Content>,
    pub assigned: Vec<AssignedColumn>,
    /// The comments above the header.
    pub comments: Vec<String>,
    /// Lines above the header that have numbers where the data do.
    pub(super) numeric_lines: Vec<u64>,
    /// The year in the title above the header.
    pub(super) title_year: Option<u32>,
    first_rows: Vec<PreviewRow>,
}

/// The best candidates for the table of a file: one for a text, and any number of worksheets.
pub(super) fn find_tables(
    source: &Source,
    schema: &Schema,
    options: &ReadOptions,
) -> Result<Vec<(Decoder, Candidate)>, LocatedError> {
    let (mut tables, mut best_error) = (Vec::new(), LocatedError::from(ErrorKind::Empty));
    let is_absence =
        |error: &LocatedError| matches!(error.kind, ErrorKind::Empty | ErrorKind::NoHeader { .. });
    for decoder in Decoder::list_candidates(source, options.worksheet.as_deref())? {
        match Candidate::find(&decoder, schema, options) {
            Ok(candidate) => tables.push((decoder, candidate)),
            Err(error) if decoder.separator().is_none() && !is_absence(&error) => return Err(error),
            Err(error) if is_absence(&best_error) && !matches!(error.kind, ErrorKind::Empty) => {
                best_error = error
            }
            Err(_) => {}
        }
    }
    tables.retain(|(decoder, candidate)| match decoder.separator() {
        None | Some(Separator::SingleColumn) => true,
        Some(_)
            if candidate.has_consistent_width(1)
                && (candidate.is_numbered_from_one() || candidate.rows.iter().all(|row| row.is_quoted)) =>
        {
            true
        }
        // Spaces also separate the words of one header, so some row must fill every column.
        Some(Separator::Spaces) => {
            candidate.data_rows().any(|row| row.cells.len() >= candidate.names.len().max(2))
                && (candidate.assignment.columns.len() > 1 || candidate.has_consistent_width(0))
        }
        Some(_) => candidate.names.len() > 1,
    });
    if tables.first().is_some_and(|(decoder, _)| decoder.separator().is_some()) {
        let score = |(_, candidate): &(_, Candidate)| {
            (candidate.score(schema), candidate.data_rows().any(|row| row.is_number(1)))
        };
        return Ok(tables.into_iter().rev().max_by_key(score).into_iter().collect());
    }
    let score = |(_, candidate): &(_, Candidate)| {
        (candidate.has_required_role, candidate.data_rows().next().is_some())
    };
    let best = tables.iter().map(score).max().ok_or(best_error)?;
    tables.retain(|table| score(table) == best);
    Ok(tables)
}

impl Header {
    pub(super) fn new(
        decoder: &mut Decoder,
        mut candidate: Candidate,
        schema: &Schema,
        options: &ReadOptions,
    ) -> Result<Self, Vec<LocatedError>> {
        let lines = || candidate.rows[candidate.header.clone()].iter().map(|row| row.line);
        let (line, end) = (lines().next(), lines().next_back().unwrap_or(0));
        check_bare_column(&candidate, decoder.separator(), options).map_err(|error| vec![error])?;
        let mut first_rows: Vec<_> = candidate.data_rows().cloned().collect();
        if decoder.separator().is_some() && has_row_names(&candidate).map_err(|error| vec![error])? {
            candidate.names.insert(0, String::new());
        } else if let Decoder::Delimited(text) = decoder
            && text.separator == Separator::Spaces
        {
            text.header_line = line;
            first_rows = read_preview(decoder).0;
            first_rows.retain(|row| row.line > end && !row.is_comment());
        }
        let mut names = std::mem::take(&mut candidate.names);
        let find_content = |column: usize| {
            let number_count = first_rows.iter().filter(|row| row.is_number(column)).count();
            match first_rows.iter().filter(|row| !is_missing(row.get(column))).count() {
                0 => Content::Empty,
                filled_count if 2 * number_count >= filled_count => Content::Numbers,
                _ => Content::Text,
            }
        };
        let mut contents: Vec<_> = (0..names.len()).map(find_content).collect();
        let extent = find_extent(
            &candidate.rows[candidate.header.start],
            &names,
            &contents,
            &first_rows,
            schema,
            options,
        );
        let first_column =
            extent.clone().find(|&column| contents[column] != Content::Empty).unwrap_or(extent.start);
        let (cell_count, outside_names) = (names.len(), list_nonblank_headers(&names.split_off(extent.end)));
        contents.truncate(extent.end);

        let assignment = schema.assign(&names, options);
        if !assignment.errors.is_empty() {
            return Err(assignment.errors.into_iter().map(|kind| kind.at_line(line)).collect());
        }
        let assigned = assignment.columns;
        let (comments, mut above): (Vec<_>, Vec<_>) =
            candidate.rows[..candidate.header.start].iter().partition(|row| row.is_comment());
        let measured = || assigned.iter().filter(|used| used.role.is_measurement());
        above.retain(|row| measured().count() > 0 && measured().all(|used| row.is_number(used.column)));
        let is_data = |row: &&&PreviewRow| {
            assigned.len() > 1 && assigned.iter().all(|used| has_digit(row.get(used.column)))
        };
        if let Some(row) = above.iter().find(is_data).filter(|row| !options.skip_lines.contains(row.line)) {
            return Err(vec![ErrorKind::DataAboveHeader.at_line(row.line)]);
        }
        let comments = comments.iter().map(|row| row.cells.join(" ")).collect();
        let numeric_lines = above.iter().map(|row| row.line).collect();
        Ok(Self {
            line,
            end,
            names,
            outside_names,
            cell_count,
            first_column,
            contents,
            assigned,
            comments,
            numeric_lines,
            title_year: candidate.rows[..candidate.header.start]
                .iter()
                .find_map(|row| find_year(&row.cells.join(" "))),
            first_rows,
        })
    }

    /// Whether a column has a header or something in its first rows.
    pub fn is_in_use(&self, column: usize) -> bool {
        !self.names[column].is_empty() || self.contents[column] != Content::Empty
    }

    pub fn columns_in_use(&self) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(|&column| self.is_in_use(column))
    }

    /// The non-missing cells in the first rows of a column.
    pub fn preview_cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.first_rows.iter().map(move |row| row.get(column)).filter(|cell| !is_missing(cell))
    }

    /// The same as numbers of one type, up to the first cell that is not one.
    pub fn preview_numbers<T: FromStr>(&self, column: usize) -> Vec<T> {
        self.preview_cells(column).map_while(|cell| cell.parse().ok()).collect()
    }
}

/// The column range of the table. It ends at an empty column, unless later ones are measurements or fully
/// filled.
fn find_extent(
    header_row: &PreviewRow,
    names: &[String],
    contents: &[Content],
    first_rows: &[PreviewRow],
    schema: &Schema,
    options: &ReadOptions,
) -> Range<usize> {
    let assigned = schema.assign(names, options).columns;
    let essential =
        assigned.iter().filter(|used| schema.required_roles.contains(&used.role)).map(|used| used.column);
    let anchor = essential.min().or(contents.iter().position(|&content| content == Content::Numbers));
    let is_in_table = |&column: &usize| {
        let is_measured = |used: &AssignedColumn| {
            used.column == column && (used.is_requested || used.role.is_measurement())
        };
        let is_filled = first_rows.iter().all(|row| !row.get(column).is_empty());
        // "Trees, 1800" beside the header is a label and its value.
        !names[column].is_empty()
            && !header_row.is_number(column + 1)
            && (is_filled || assigned.iter().any(is_measured))
    };
    let first = assigned.iter().map(|used| used.column).min().or(anchor).unwrap_or(0);
    let last = (0..names.len()).rfind(is_in_table).max(anchor).unwrap_or(names.len());
    let is_empty = |&column: &usize| names[column].is_empty() && contents[column] == Content::Empty;
    let end = (last..names.len()).find(is_empty).unwrap_or(names.len());
    (0..first.min(end.saturating_sub(1))).rfind(is_empty).map_or(0, |column| column + 1)..end
}

/// Rejects a text without a header in which every line could be one number or two.
fn check_bare_column(
    candidate: &Candidate,
    separator: Option<Separator>,
    options: &ReadOptions,
) -> Result<(), LocatedError> {
    let numbers = || candidate.data_rows().filter(|row| row.is_number(0));
    let is_ambiguous = separator == Some(Separator::SingleColumn)
        && candidate.header.is_empty()
        && options.decimal.is_none()
        && [',', ' '].iter().any(|&mark| numbers().all(|row| row.get(0).contains(mark)));
    let row = numbers().next().filter(|_| is_ambiguous);
    row.map_or(Ok(()), |row| Err(ErrorKind::AmbiguousColumnCount(row.get(0).into()).at_line(row.line)))
}

/// Whether each row starts with a name that has no header, as R's `write.table` writes it. If the cell
/// without a header could equally be the last, that is an error.
fn has_row_names(candidate: &Candidate) -> Result<bool, LocatedError> {
    let (rows, width) = (|| candidate.data_rows(), candidate.names.len());
    let Some(first) = rows().next().filter(|_| !candidate.header.is_empty()) else { return Ok(false) };
    let assigned = &candidate.assignment.columns;
    let fits_shifted = |row: &PreviewRow| {
        let mut measured = assigned.iter().filter(|used| used.role.is_measurement());
        row.cells.len() == width + 1
            && measured.all(|used| row.is_number(used.column + 1) || is_missing(row.get(used.column + 1)))
    };
    if !rows().all(fits_shifted)
        || 2 * rows().filter(|row| row.get(width).is_empty()).count() > rows().count()
    {
        return Ok(false);
    }
    let starts_with_label = assigned.iter().any(|used| used.column == 0 && used.role.is_label());
    let is_quoted = candidate.rows[candidate.header.start].is_quoted && rows().all(|row| row.is_quoted);
    if is_quoted
        || (candidate.is_numbered_from_one()
            && (!starts_with_label || rows().all(|row| row.get(0) == row.get(1) || !row.is_number(1))))
    {
        return Ok(true);
    }
    Err(ErrorKind::ExtraCell(first.get(width).into()).at_line(first.line))
}

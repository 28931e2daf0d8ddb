//! One pass over the rows below a header.

use std::ops::ControlFlow;

use super::classify::RowClassifier;
use super::columns::TableKind;
use super::filter::Filter;
use super::header::Content;
use super::labels::{find_year, get_only_cell, starts_with_number};
use super::parse::ParseContext;
use super::{RowVisitor, Table};
use crate::decode::row::{Cell, Row, Selection};
use crate::error::{ErrorKind, LocatedError};
use crate::options::HiddenRows;
use crate::text::to_key;
use crate::warning::{Finding, Lines};

struct Scan<'a> {
    table: &'a Table,
    /// Absent for draws, which have no summaries, and once every row is known.
    classifier: Option<RowClassifier>,
    filters: Vec<Filter>,
    /// A column with a header, and that header's key, for cheap detection of a repeated header.
    sentinel: Option<(usize, String)>,
    previous_line: u64,
    /// The line of a title with another year than that of the first title, until a row of data follows it.
    season_title_line: Option<u64>,
    /// For a single column, where a spreadsheet saves a blank cell as an empty line: the last data line, the
    /// empty lines between data lines, and whether any two data lines are adjacent.
    data_line: Option<u64>,
    empty_lines: Lines,
    has_adjacent_rows: bool,
    is_single_column: bool,
    /// Whether no option and no earlier pass includes or excludes any row.
    selects_all_rows: bool,
}

pub(super) fn scan_rows<V: RowVisitor>(
    table: &Table,
    visitor: &mut V,
    context: &mut ParseContext,
) -> Result<(), LocatedError> {
    let header = &table.header;
    let filters = Filter::from_options(header, &table.options).map_err(|kind| kind.at_line(header.line))?;
    let is_needed = |&column: &usize| {
        visitor.reads_column(column, header.contents[column])
            || header.first_column == column
            || header.assigned.iter().any(|used| used.column == column)
            || filters.iter().any(|filter| filter.column == column)
    };
    let needed: Vec<usize> = (0..header.names.len()).filter(is_needed).collect();
    let numeric = (0..header.names.len()).filter(|&column| header.contents[column] == Content::Numbers);
    let mut keys = numeric.chain(0..header.names.len()).map(|column| (column, to_key(&header.names[column])));
    // If every row is stated to be data, there is nothing to classify, and the rows can take the fast path.
    let keeps_all_rows = table
        .options
        .keep_lines
        .0
        .iter()
        .any(|lines| *lines.start() <= header.end + 1 && *lines.end() == u64::MAX);
    let mut scan = Scan {
        table,
        classifier: (!keeps_all_rows && !table.inferred.is_final && table.schema.kind != TableKind::Draws)
            .then(|| RowClassifier::new(header, table.schema)),
        selects_all_rows: filters.is_empty()
            && table.inferred.excluded_rows.is_empty()
            && table.options.skip_lines.0.is_empty()
            && (keeps_all_rows || table.options.keep_lines.0.is_empty()),
        filters,
        sentinel: keys.find(|(_, key)| !key.is_empty()),
        previous_line: header.end,
        season_title_line: None,
        data_line: None,
        empty_lines: Lines::default(),
        has_adjacent_rows: false,
        is_single_column: V::REPORTS_EMPTY_LINES && header.columns_in_use().count() == 1,
    };
    table.decoder.scan(Selection::Columns(&needed), |row| {
        if row.line > header.end {
            scan.visit(row, visitor, context);
        }
        if context.is_halted { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    if let Some(classifier) = scan.classifier {
        classifier.finish(context);
    }
    // A file that is double-spaced throughout has no blank cells.
    if scan.has_adjacent_rows || scan.empty_lines.count == 1 {
        context.record_findings(Finding::EmptyLine, scan.empty_lines);
    }
    let Some(filter) = scan.filters.iter().find(|filter| !filter.has_matched && !context.is_halted) else {
        return Ok(());
    };
    let mut actual: Vec<String> = header.preview_cells(filter.column).map(str::to_owned).collect();
    actual.dedup();
    let (column, value) = (header.names[filter.column].clone(), filter.patterns[0].0.clone());
    Err(ErrorKind::NoMatchingRow { column, value, actual }.into())
}

impl Scan<'_> {
    #[inline(always)]
    fn visit(&mut self, row: Row, visitor: &mut impl RowVisitor, context: &mut ParseContext) {
        let is_plain = self.selects_all_rows
            && self.data_line == Some(row.line - 1)
            && row.is_regular(self.table.header.cell_count)
            && self
                .classifier
                .as_mut()
                .map_or_else(|| starts_with_number(row.cell(0)), |classifier| classifier.accept_plain(&row));
        if is_plain {
            (self.previous_line, self.data_line, self.has_adjacent_rows) = (row.line, Some(row.line), true);
        } else if !self.check_is_data(row, visitor, context) {
            return;
        }
        visitor.visit_row(row, context);
        if let Some(classifier) = &mut self.classifier {
            classifier.record_values(
                row.line,
                !is_plain && self.table.options.keep_lines.contains(row.line),
                context,
            );
        }
    }

    /// Whether a row is data.
    #[inline(never)]
    fn check_is_data(
        &mut self,
        full_row: Row,
        visitor: &mut impl RowVisitor,
        context: &mut ParseContext,
    ) -> bool {
        let (options, width) = (&self.table.options, self.table.header.names.len());
        let (row, line) = (full_row.truncate(width), full_row.line);
        // A workbook has no row where a text has an empty line.
        if std::mem::replace(&mut self.previous_line, line) + 1 < line && self.table.separator().is_none() {
            self.classifier.iter_mut().for_each(|classifier| classifier.record_gap(context));
        }
        if !starts_with_number(row.cell(0)) && self.visit_if_structural(row, visitor, context) {
            self.classifier.iter_mut().for_each(|classifier| classifier.record_gap(context));
            return false;
        }
        let (mut is_selected, mut blank_filter) = (!options.skip_lines.contains(line), None);
        for filter in &mut self.filters {
            is_selected &= filter.is_selected(row).unwrap_or_else(|role| blank_filter.insert(role) == &role);
        }
        if !is_selected || (row.is_hidden && options.hidden_rows == Some(HiddenRows::Skip)) {
            self.data_line = None;
            visitor.visit_skipped(row);
            return false;
        }
        let is_forced = options.keep_lines.contains(line);
        let year = get_only_cell(row).and_then(|cell| find_year(&cell.text()));
        let first_year = self.table.header.title_year;
        self.season_title_line = (!is_forced
            && self.table.schema.kind == TableKind::FieldSheet
            && year.zip(first_year).is_some_and(|(year, first)| year != first))
        .then_some(line);
        let known_rows = &self.table.inferred.excluded_rows;
        let known =
            known_rows.binary_search_by_key(&line, |(line, _)| *line).ok().map(|index| known_rows[index].1);
        if let Some((classifier, finding)) = self.classifier.as_mut().zip(known) {
            classifier.record_exclusion(finding, false, context);
        }
        if !is_forced
            && let Some(finding) = known.or_else(|| self.classifier.as_mut()?.classify(row, context))
        {
            context.excluded_rows.push((line, finding));
            self.data_line = None;
            context.record_finding(finding, line);
            visitor.visit_excluded(row, context);
            return false;
        }
        if let Some(kind) = blank_filter.map(ErrorKind::Blank).or_else(|| self.find_row_error(full_row)) {
            context.record_error(line, kind);
            return false;
        }
        if row.spans_lines && !is_forced && row.cells().any(|cell| self.contains_rows(cell)) {
            let cause =
                "a quotation mark joins this line to others that look like rows, unless it is removed";
            context.record_ambiguous_rows(&Lines::from_iter([line]), cause);
        }
        if let Some(above) = self.data_line.replace(line).filter(|_| self.is_single_column) {
            self.has_adjacent_rows |= above + 1 == line;
            if above + 1 < line {
                (above + 1..line).for_each(|empty| self.empty_lines.push(empty));
                visitor.visit_empty_lines(line - above - 1, context);
            }
        }
        if let Some(classifier) = &mut self.classifier {
            classifier.record_data(row, is_forced, context);
        }
        true
    }

    /// Whether a row is empty, a code fence, a comment or a repeated header.
    fn visit_if_structural(
        &mut self,
        row: Row,
        visitor: &mut impl RowVisitor,
        context: &mut ParseContext,
    ) -> bool {
        let names = &self.table.header.names;
        let is_comment = |text: &str| {
            text.strip_prefix('#').is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '#', '\t']))
        };
        let is_header = |(column, key): &(usize, String)| {
            let is_same = |(index, name): (usize, &String)| to_key(&row.cell(index).text()) == to_key(name);
            matches!(row.cell(*column), Cell::Text(text) if text.len() >= key.len())
                && !starts_with_number(row.cell(*column))
                && names.iter().enumerate().all(is_same)
        };
        match row.cells().find(|cell| !cell.is_blank()) {
            None => return !(names.len() == 1 && row.is_quoted),
            Some(Cell::Text(text)) if text.starts_with("```") => {}
            Some(Cell::Text(text)) if is_comment(text) && !row.cell(0).is_blank() => {
                visitor.visit_comment(row, context)
            }
            _ if self.sentinel.as_ref().is_some_and(is_header) => {
                if let Some(line) = self.season_title_line.take() {
                    context.record_error(line, ErrorKind::SecondSeason(line));
                }
                visitor.visit_header();
            }
            _ => return false,
        }
        self.data_line = None;
        true
    }

    /// The structural error of a data row, if any.
    fn find_row_error(&self, row: Row) -> Option<ErrorKind> {
        let (header, width) = (&self.table.header, self.table.header.names.len());
        if row.is_hidden && self.table.options.hidden_rows.is_none() {
            return Some(ErrorKind::HiddenRow);
        }
        if row.is_unaligned {
            return Some(ErrorKind::UnalignedRow);
        }
        if self.table.separator().is_none() {
            return header.assigned.iter().find_map(|used| {
                let cause = row.get_unreadable_cause(used.column)?;
                Some(ErrorKind::UnreadableCell { column: header.names[used.column].clone(), cause })
            });
        }
        // A remark may follow the last column, but a number there, or one shifted right, means misaligned
        // cells.
        let is_shifted =
            || header.contents[width - 1] == Content::Text && starts_with_number(row.cell(width - 1));
        let extra =
            (row.width() > header.cell_count).then(|| row.cell(width)).filter(|cell| !cell.is_blank())?;
        (starts_with_number(extra) || is_shifted()).then(|| ErrorKind::ExtraCell(extra.text().into()))
    }

    /// Whether a multi-line cell contains what look like rows of the table.
    fn contains_rows(&self, cell: Cell) -> bool {
        let Some(separator) = self.table.separator() else { return false };
        cell.text().split(['\n', '\r']).skip(1).any(|line| {
            let cells = || line.split(separator as u8 as char).map(|text| Cell::Text(text.trim()));
            cells().count() >= self.table.header.names.len() && cells().any(super::locate::is_quantity)
        })
    }
}

//! Writes the data rows that a reader used as a normalised table.

use std::io::{self, Write};

use super::csv::CsvWriter;
use crate::decode::row::{Cell, Row};
use crate::decode::source::Source;
use crate::numeral::Numeral;
use crate::options::DecimalMark;
use crate::role::Role;
use crate::table::columns::{AssignedColumn, GROUP_SEPARATORS, TableKind};
use crate::table::header::Content;
use crate::table::layout::Layout;
use crate::table::parse::ParseContext;
use crate::table::phrase::Phrase;
use crate::table::{RowVisitor, Table};
use crate::text::to_key;

impl Layout {
    /// Whether `source` is among the inputs that were read.
    pub fn is_from(&self, source: &Source) -> bool {
        self.tables.0.iter().any(|table| table.source.is_same_input(source))
    }

    /// Writes the rows and columns of `source` that were used, as a CSV file that gives the same values. Options
    /// that chose a worksheet or rows do not apply to it.
    pub fn write_used_columns(&self, source: &Source, output: &mut dyn Write) -> io::Result<()> {
        let mut csv = CsvWriter::new(output, b',');
        let tables: Vec<_> =
            self.tables.0.iter().filter(|table| table.source.is_same_input(source)).collect();
        copy_tables(&tables, true, &mut |cells| {
            cells.iter().for_each(|cell| csv.push_text(cell));
            csv.end_row()
        })?;
        csv.finish()
    }

    /// The header, and then every row of data with all of its columns. Ditto marks and names that were carried
    /// down are written out, and numbers have a decimal point.
    pub fn read_records(&self) -> io::Result<Vec<Vec<String>>> {
        let mut records = Vec::new();
        copy_tables(&self.tables.0.iter().collect::<Vec<_>>(), false, &mut |cells| {
            records.push(cells.to_vec());
            Ok(())
        })?;
        Ok(records)
    }
}

type Sink<'a> = &'a mut dyn FnMut(&[String]) -> io::Result<()>;

fn copy_tables(tables: &[&Table], only_used: bool, sink: Sink) -> io::Result<()> {
    // Several tables are worksheets named after their blocks.
    let adds_block = tables.len() > 1 && tables[0].get_column(Role::Block).is_none();
    let mut headers: Vec<String> = adds_block.then(|| Role::Block.to_string()).into_iter().collect();
    let mut mappings = Vec::new();
    for table in tables {
        let existing_count = if mappings.is_empty() { 0 } else { headers.len() };
        let mut mapping = Vec::new();
        for column in table.header.columns_in_use() {
            let assigned = table.header.assigned.iter().find(|used| used.column == column);
            let role = assigned.map(|used| used.role);
            let is_used = role.is_some() || table.inferred.other_used_columns.binary_search(&column).is_ok();
            if only_used && !is_used {
                continue;
            }
            let name = Some(strip_form_group(&table.header.names[column], assigned).to_owned())
                .filter(|name| !name.is_empty() || !is_used);
            let name = name.unwrap_or_else(|| role.unwrap_or(Role::Value).to_string());
            let existing_index =
                headers[..existing_count].iter().position(|header| to_key(header) == to_key(&name));
            mapping.push(ColumnCopy {
                column,
                index: existing_index.unwrap_or(headers.len()),
                role,
                is_used,
            });
            headers.extend(existing_index.is_none().then_some(name));
        }
        mappings.push(mapping);
    }
    if tables.iter().all(|table| table.header.line.is_some()) || !only_used {
        sink(&headers)?;
    }
    for (table, mapping) in tables.iter().zip(&mappings) {
        let mut cells = vec![String::new(); headers.len()];
        if adds_block {
            cells[0] = table.worksheet_name().unwrap_or_default();
        }
        let mut copier = Copier { table, mapping, headers: &headers, cells, sink, result: Ok(()) };
        table.pass(&mut copier).map_err(io::Error::other)?;
        copier.result?;
    }
    Ok(())
}

/// A header without the name of its form group, which may be unrecognisable among the columns of a copy.
fn strip_form_group<'a>(header: &'a str, assigned: Option<&AssignedColumn>) -> &'a str {
    let is_read_as = |text: &str| {
        assigned.is_some_and(|used| !used.is_requested && Phrase::parse(text).as_ref() == Some(&used.phrase))
    };
    header
        .rsplit(GROUP_SEPARATORS)
        .next()
        .filter(|leaf| is_read_as(leaf) && !is_read_as(header))
        .unwrap_or(header)
}

struct ColumnCopy {
    column: usize,
    index: usize,
    role: Option<Role>,
    is_used: bool,
}

struct Copier<'a> {
    table: &'a Table,
    mapping: &'a [ColumnCopy],
    headers: &'a [String],
    /// The previous row, until the next one overwrites it.
    cells: Vec<String>,
    sink: Sink<'a>,
    result: io::Result<()>,
}

impl RowVisitor for Copier<'_> {
    fn reads_column(&self, column: usize, _: Content) -> bool {
        self.mapping.binary_search_by_key(&column, |copy| copy.column).is_ok()
    }

    fn visit_skipped(&mut self, row: Row) {
        let (inferred, schema) = (&self.table.inferred, self.table.schema);
        let is_zero = inferred.zero_lines.binary_search(&row.line).is_ok();
        for &ColumnCopy { column, index, role, is_used } in self.mapping {
            let (cell, text) = (row.cell(column), &mut self.cells[index]);
            let is_filled_down = role.is_some_and(|role| {
                (role == Role::Block && schema.kind != TableKind::History)
                    || (role.is_filled_down() && schema.kind == TableKind::FieldSheet)
            });
            let is_number = is_used && !role.is_some_and(Role::is_label);
            if (cell.is_ditto() && !is_number) || (cell.is_blank() && is_filled_down) {
                continue;
            }
            *text = match cell {
                _ if is_zero && role.is_some_and(|role| schema.required_roles.contains(&role)) => "0".into(),
                _ if cell.is_ditto() || row.get_unreadable_cause(column).is_some() => String::new(),
                _ if role.is_some_and(Role::is_label) => cell.label().into(),
                _ => cell.text().into(),
            };
            let is_marked = |numeral: &Numeral| {
                !matches!(numeral, Numeral::Plain(_) | Numeral::Marked(_, DecimalMark::Point))
            };
            if is_number
                && Numeral::parse_common(text).is_none_or(|numeral| is_marked(&numeral))
                && let Some((numeral, rest)) =
                    Numeral::parse_prefix(text).filter(|(numeral, _)| is_marked(numeral))
            {
                let value = if let Cell::Number(value) = cell {
                    value
                } else {
                    numeral.value(inferred.marks[column])
                };
                let digits = Cell::Number(value).text();
                // A fourth decimal keeps 1.234 from being read as a thousand.
                let padding = if matches!(Numeral::parse_common(&digits), Some(Numeral::Either { .. })) {
                    "0"
                } else {
                    ""
                };
                *text = format!("{digits}{padding} {rest}").trim_end().into();
            }
        }
    }

    fn visit_row(&mut self, row: Row, _: &mut ParseContext) {
        self.visit_skipped(row);
        if self.result.is_ok() && self.table.inferred.discarded_lines.binary_search(&row.line).is_err() {
            self.result = (self.sink)(&self.cells);
        }
    }

    fn visit_header(&mut self) {
        if self.result.is_ok() && self.table.schema.kind == TableKind::Draws {
            self.result = (self.sink)(self.headers);
        }
    }
}

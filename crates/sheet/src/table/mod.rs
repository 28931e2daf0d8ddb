//! A file as a rectangle of rows under a header: the layer that every reader shares.

mod aggregate;
mod classify;
pub(crate) mod columns;
mod filter;
pub(crate) mod header;
mod labels;
pub(crate) mod layout;
mod locate;
mod marks;
pub(crate) mod names;
pub(crate) mod parse;
mod passes;
pub(crate) mod phrase;
mod scan;

use self::columns::{AssignedColumn, Schema, TableKind, list_nonblank_headers};
use self::header::{Content, Header, find_tables};
use self::parse::ParseContext;
use crate::decode::Decoder;
use crate::decode::delimited::Separator;
use crate::decode::row::Row;
use crate::decode::source::Source;
use crate::error::{Error, ErrorKind};
use crate::options::{DecimalMark, ReadOptions};
use crate::role::Role;
use crate::text::sanitize;
use crate::warning::Finding;

/// The callbacks through which a reader receives the rows of a table.
pub(crate) trait RowVisitor {
    /// Whether an empty line within a single column is an observation that was not recorded.
    const REPORTS_EMPTY_LINES: bool = false;

    fn visit_row(&mut self, row: Row, context: &mut ParseContext);

    /// Whether it reads a column that has no role. A decoder may leave the others blank.
    fn reads_column(&self, _column: usize, _: Content) -> bool {
        false
    }

    /// A line below the header that starts with `#`.
    fn visit_comment(&mut self, row: Row, context: &mut ParseContext) {
        context.record_finding(Finding::Comment, row.line);
    }

    /// A repeated header, as on a new page or where two files were concatenated.
    fn visit_header(&mut self) {}

    /// A summary or a note.
    fn visit_excluded(&mut self, _: Row, _: &mut ParseContext) {}

    /// A row that an option excludes. It may still name the block of the rows below it.
    fn visit_skipped(&mut self, _: Row) {}

    /// The number of empty lines in a single column above the next row.
    fn visit_empty_lines(&mut self, _: u64, _: &mut ParseContext) {}
}

#[derive(Clone)]
pub(crate) struct Table {
    pub source: Source,
    decoder: Decoder,
    pub schema: &'static Schema,
    options: ReadOptions,
    pub header: Header,
    pub inferred: Inferred,
}

/// Properties that only a complete pass can determine. They have default values until one does.
#[derive(Debug, Clone, Default)]
pub(crate) struct Inferred {
    /// The decimal mark of each column.
    pub marks: Vec<DecimalMark>,
    /// The mark from the options, or the one that the parsed numbers prove.
    pub file_mark: Option<DecimalMark>,
    /// Rows that are known not to be data, in order, and whether these are all of them.
    excluded_rows: Vec<(u64, Finding)>,
    is_final: bool,
    /// The columns without a role that the reader used.
    pub other_used_columns: Vec<usize>,
    /// The lines of data that the reader discarded, in order.
    pub discarded_lines: Vec<u64>,
    /// The lines whose blank values the reader interpreted as 0, in order.
    pub zero_lines: Vec<u64>,
}

impl Table {
    pub fn open(source: &Source, schema: &'static Schema, options: &ReadOptions) -> Result<Self, Error> {
        Ok(Self::open_all(source, schema, options, |_| false)?.swap_remove(0))
    }

    /// The one table of a file, or else those of several worksheets if each has a name that `is_part` accepts.
    pub fn open_all(
        source: &Source,
        schema: &'static Schema,
        options: &ReadOptions,
        is_part: impl Fn(&str) -> bool,
    ) -> Result<Vec<Self>, Error> {
        let file = source.name();
        let tables = find_tables(source, schema, options).map_err(|error| Error::input(file, error))?;
        let names = || tables.iter().filter_map(|(decoder, _)| decoder.worksheet_name());
        if tables.len() > 1 && !names().all(is_part) {
            return Err(Error::input(
                file,
                ErrorKind::SeveralWorksheets(names().map(str::to_owned).collect()),
            ));
        }
        let open = |(mut decoder, candidate)| {
            let header = Header::new(&mut decoder, candidate, schema, options);
            let mut header = header.map_err(|errors| Error::Input { file: file.into(), errors })?;
            for assigned in &mut header.assigned {
                if let Some(&(role, unit)) = options.units.iter().rfind(|(role, _)| *role == assigned.role) {
                    if role.dimension() != Some(unit.dimension()) {
                        return Err(Error::input(file, ErrorKind::WrongUnit { role, unit }));
                    }
                    assigned.unit.get_or_insert(unit);
                }
            }
            if let Decoder::Worksheet(worksheet) = &mut decoder {
                worksheet.decodes_percentages =
                    matches!(schema.kind, TableKind::BlockTable | TableKind::FieldSheet);
            }
            let marks = vec![options.decimal.unwrap_or(DecimalMark::Point); header.names.len()];
            let inferred = Inferred { marks, file_mark: options.decimal, ..Inferred::default() };
            Ok(Self { source: source.clone(), decoder, schema, options: options.clone(), header, inferred })
        };
        tables.into_iter().map(open).collect()
    }

    pub fn get_assigned(&self, role: Role) -> Option<&AssignedColumn> {
        self.header.assigned.iter().find(|assigned| assigned.role == role)
    }

    pub fn get_column(&self, role: Role) -> Option<usize> {
        self.get_assigned(role).map(|assigned| assigned.column)
    }

    pub fn separator(&self) -> Option<Separator> {
        self.decoder.separator()
    }

    pub fn worksheet_name(&self) -> Option<String> {
        self.decoder.worksheet_name().map(|name| sanitize(name).into())
    }

    pub fn unassigned_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.header.names.len())
            .filter(|&column| self.header.assigned.iter().all(|used| used.column != column))
    }

    /// An error about the header.
    pub fn make_error(&self, kind: ErrorKind) -> Error {
        Error::input(self.source.name(), kind.at_line(self.header.line))
    }

    pub fn make_missing_error(&self, role: Role) -> Error {
        self.make_error(match self.header.line {
            Some(_) => ErrorKind::MissingColumn { role, actual: list_nonblank_headers(&self.header.names) },
            None => ErrorKind::NoHeader { example: self.schema.example },
        })
    }
}

//! The columns of names and dates that these files share.

use jiff::civil::Date;

use crate::date::{list_readings, parse_date};
use crate::decode::row::Row;
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::role::Role;
use crate::table::Table;
use crate::table::columns::{AssignedColumn, Patterns};
use crate::table::names::FillDownColumn;
use crate::table::parse::ParseContext;
use crate::warning::{Finding, Lines};

pub(super) const VARIETY: Patterns = (Role::Variety, &["variety ?name"]);
pub(super) const SEASON: Patterns = (Role::Season, &["season ?harvest ?id ?name ?number"]);
pub(super) const DATE: Patterns = (Role::Date, &["date ?survey ?batch ?harvest ?pick ?delivered ?measured"]);

/// A column of names, each of which may be written only on the first of its rows.
pub(super) struct LabelColumn {
    column: Option<usize>,
    filled: FillDownColumn,
    /// For each row, its line, the index of its name or of the one above, and whether its cell is blank.
    rows: Vec<(u64, Option<u32>, bool)>,
}

impl LabelColumn {
    pub fn new(columns: &[AssignedColumn], role: Role) -> Self {
        let column = find_column(columns, role).map(|used| used.column);
        Self { column, filled: FillDownColumn::default(), rows: Vec::new() }
    }

    pub fn push(&mut self, row: Row) {
        let read = |column| (self.filled.read(row, column), row.cell(column).is_blank());
        let (index, is_blank) = self.column.map(read).unwrap_or_default();
        self.rows.push((row.line, index, is_blank));
    }

    /// A row that is not used may still name the rows below it.
    pub fn skip(&mut self, row: Row) {
        self.column.inspect(|&column| _ = self.filled.read(row, column));
    }

    pub fn is_blank(&self, index: usize) -> bool {
        self.rows[index].2
    }

    /// Each row's name. A blank stands for the name above, unless names are repeated elsewhere in the column.
    pub fn list_names(&self) -> Vec<Option<String>> {
        let get_name = |&(_, index, is_blank): &(u64, Option<u32>, bool)| {
            let index = index.filter(|_| !(is_blank && self.filled.has_repeats))?;
            Some(self.filled.names.spellings[index as usize].clone())
        };
        self.rows.iter().map(get_name).collect()
    }

    /// As [`Self::list_names`], with a warning of the blanks that were filled.
    pub fn list_blocks(&self, context: &mut ParseContext) -> Vec<Option<String>> {
        let names = self.list_names();
        let filled = self.rows.iter().zip(&names).filter(|(row, name)| row.2 && name.is_some());
        context.record_findings(Finding::BlockCarriedDown, filled.map(|(row, _)| row.0).collect::<Lines>());
        names
    }

    /// Each row's date. One date such as 24/03/2027 proves the order of day and month for the whole column.
    pub fn list_dates(&self, context: &mut ParseContext) -> Vec<Option<Date>> {
        let readings: Vec<_> = self.filled.names.spellings.iter().map(|text| list_readings(text)).collect();
        let is_possible =
            |order: usize| readings.iter().all(|own| own[order].is_some() || own[1 - order].is_none());
        let order = (is_possible(0) != is_possible(1)).then(|| usize::from(is_possible(1)));
        let (mut dates, mut has_error) = (Vec::new(), false);
        for (text, &(line, index, _)) in self.list_names().into_iter().zip(&self.rows) {
            let proven = order.zip(index).and_then(|(order, index)| readings[index as usize][order]);
            match text.map(|text| proven.map_or_else(|| parse_date(&text), Ok)).transpose() {
                Ok(date) => dates.push(date),
                Err(error) => {
                    if !std::mem::replace(&mut has_error, true) {
                        context.record_error(line, ErrorKind::Date(error));
                    }
                    dates.push(None);
                }
            }
        }
        dates
    }
}

pub(super) fn find_column(columns: &[AssignedColumn], role: Role) -> Option<&AssignedColumn> {
    columns.iter().find(|used| used.role == role)
}

/// The columns of `table`, once it is known to have one for each of the `required` roles, and one at most for any.
pub(super) fn require_columns(table: &Table, required: &[Role]) -> Result<Vec<AssignedColumn>, Error> {
    let columns = table.header.assigned.clone();
    if let Some(&role) = required.iter().find(|&&role| table.get_column(role).is_none()) {
        return Err(table.make_missing_error(role));
    }
    for role in columns.iter().map(|used| used.role) {
        let headers = columns
            .iter()
            .filter(|used| used.role == role)
            .map(|used| table.header.names[used.column].clone());
        if let actual @ [_, _, ..] = &Vec::from_iter(headers)[..] {
            return Err(table.make_error(ErrorKind::SeveralColumns { role, actual: actual.to_vec() }));
        }
    }
    Ok(columns)
}

/// Records an error if a file has more than the limit of rows.
pub(super) fn is_within_limit(row_count: usize, line: u64, context: &mut ParseContext) -> bool {
    if row_count > limits::MAX_SHEET_ROWS {
        let (limit, remedy) = (limits::MAX_SHEET_ROWS, "use a sample of them, or their totals");
        context.record_error(line, ErrorKind::Limit { what: "rows", limit, remedy });
    }
    row_count <= limits::MAX_SHEET_ROWS
}

//! Where a table was found, and the role of each column that was used.

use std::fmt;

use super::Table;
use super::columns::{AssignedColumn, TableKind, find_columns};
use super::parse::ParseContext;
use crate::error::{Error, ErrorKind};
use crate::role::Role;
use crate::text::quote;
use crate::unit::Unit;
use crate::warning::Warning;

/// Where a table was found, and the role of each column that was used. It displays as a list of those
/// columns.
#[derive(Debug, Clone, PartialEq)]
pub struct Layout {
    /// The input's name.
    pub file: String,
    /// The kind of table.
    pub kind: TableKind,
    /// The worksheet, if the input is a workbook. Several are separated by commas.
    pub worksheet: Option<String>,
    /// The line of the header, or `None` for a bare column of numbers.
    pub header_line: Option<u64>,
    /// The columns that were used, in an order that does not depend on the file's.
    pub columns: Vec<UsedColumn>,
    /// The headers of the columns that selected rows.
    pub filtered_columns: Vec<String>,
    /// The headers of the columns that were not used.
    pub ignored_columns: Vec<String>,
    pub(crate) tables: Tables,
}

/// The tables that were read, from which their rows can be copied. Equality of layouts ignores them.
#[derive(Clone)]
pub(crate) struct Tables(pub Vec<Table>);

impl PartialEq for Tables {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// A column and its role.
#[derive(Debug, Clone, PartialEq)]
pub struct UsedColumn {
    /// Its role.
    pub role: Role,
    /// Its header, which is empty in a file that has none.
    pub header: String,
    /// The unit in which it was read.
    pub unit: Option<Unit>,
}

impl Layout {
    /// Whether rows were selected by the column that `header` refers to.
    pub fn is_filtered_by(&self, header: &str) -> bool {
        !find_columns(&self.filtered_columns, header).is_empty()
    }

    /// The column that was used as `role`.
    pub fn column(&self, role: Role) -> Option<&UsedColumn> {
        self.columns.iter().find(|column| column.role == role)
    }
}

impl fmt::Display for UsedColumn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = self.role.to_string();
        let (used_as, default_header) = match self.unit {
            Some(unit) => (format!("{role} in {unit}"), format!("{role}_{unit}")),
            None => (role.clone(), role),
        };
        match self.header.as_str() {
            "" => write!(f, "the only column as {used_as}"),
            header if header == default_header => f.write_str(header),
            header => write!(f, "{} as {used_as}", quote(header)),
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.columns.iter().map(UsedColumn::to_string).collect::<Vec<_>>().join(", "))?;
        self.worksheet.as_ref().map_or(Ok(()), |name| write!(f, " (worksheet {})", quote(name)))
    }
}

impl Table {
    /// The layout and the warnings, unless there were errors or no rows of the `expected` kind.
    pub fn finish(
        &self,
        context: ParseContext,
        row_count: usize,
        expected: &'static str,
    ) -> Result<(Layout, Vec<Warning>), Error> {
        let (ParseContext { mut errors, warnings, .. }, header) = (context, &self.header);
        if !errors.is_empty() {
            errors.sort_by_key(|error| error.line);
            return Err(Error::Input { file: self.source.name().into(), errors });
        }
        if row_count == 0 {
            return Err(self.make_error(ErrorKind::NoRows(expected)));
        }
        let get_name = |column: usize| header.names[column].clone();
        let describe = |used: &AssignedColumn| UsedColumn {
            role: used.role,
            header: get_name(used.column),
            unit: used.unit,
        };
        let mut columns: Vec<_> = header.assigned.iter().map(describe).collect();
        columns.sort_by_key(|column| column.role as u8);
        let filtered: Vec<_> =
            self.options.filters.iter().flat_map(|(name, _)| find_columns(&header.names, name)).collect();
        let is_ignored = |column: &usize| {
            let is_used =
                filtered.contains(column) || self.inferred.other_used_columns.binary_search(column).is_ok();
            !is_used && !header.names[*column].is_empty()
        };
        let layout = Layout {
            file: self.source.name().into(),
            kind: self.schema.kind,
            worksheet: self.worksheet_name(),
            header_line: header.line,
            columns,
            ignored_columns: self
                .unassigned_columns()
                .filter(is_ignored)
                .map(get_name)
                .chain(header.outside_names.clone())
                .collect(),
            filtered_columns: filtered.into_iter().map(get_name).collect(),
            tables: Tables(vec![self.clone()]),
        };
        Ok((layout, warnings))
    }
}

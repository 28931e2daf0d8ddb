//! Several measurements of each item, and optionally a known label for some of the items.

use foldhash::HashMap;

use super::tally::columns::is_row_number_column;
use crate::decode::row::Row;
use crate::decode::source::Source;
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::numeral::is_missing;
use crate::options::ReadOptions;
use crate::role::Role;
use crate::table::columns::{AssignedColumn, Schema, TableKind, find_columns, list_nonblank_headers};
use crate::table::header::Content;
use crate::table::layout::Layout;
use crate::table::parse::ParseContext;
use crate::table::{RowVisitor, Table};
use crate::text::fold_name;
use crate::warning::{Finding, Warning};

static SCHEMA: Schema = Schema {
    kind: TableKind::Tally,
    roles: &[(Role::Value, &[]), (Role::Label, &[]), (Role::Frequency, &["frequency"])],
    required_roles: &[Role::Value],
    accepts_any_header: true,
    example: "length,width",
};

/// The columns that hold measurements.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ColumnSelection {
    /// Those with these headers, in this order.
    Named(Vec<String>),
    /// Every column of numbers that has a header and does not number or select the rows, except these.
    AllExcept(Vec<String>),
}

/// A file of measurements that has been validated, and whose rows [`annotate`](Self::annotate) can stream.
#[derive(Debug, Clone)]
pub struct MeasurementFile {
    /// The headers of the measurements.
    pub column_names: Vec<String>,
    /// Which column was used as what.
    pub layout: Layout,
    /// What the user should know.
    pub warnings: Vec<Warning>,
    pub(crate) columns: MeasurementColumns,
}

/// Rows of measurements. A row without any measurement is not among them.
#[derive(Debug, Clone, Default)]
pub struct Measurements {
    /// In row-major order, with NaN for a missing cell.
    pub values: Vec<f64>,
    /// The line of each row.
    pub lines: Vec<u64>,
    /// For each row, an index into `label_names`; empty if no label column was named.
    pub labels: Vec<Option<usize>>,
    /// The distinct labels as first written. Case and spacing do not distinguish labels.
    pub label_names: Vec<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct MeasurementColumns {
    pub values: Vec<usize>,
    label: Option<usize>,
}

impl MeasurementColumns {
    /// Appends the cells of `row` to `values`, unless they are all missing.
    pub fn read_values(&self, row: Row, context: &mut ParseContext, values: &mut Vec<f64>) -> bool {
        let start = values.len();
        values.extend(self.values.iter().map(|&column| context.read_number(row, column).unwrap_or(f64::NAN)));
        let has_value = values[start..].iter().any(|value| !value.is_nan());
        if !has_value {
            values.truncate(start);
            context.record_finding(Finding::NotRecorded, row.line);
        }
        has_value
    }
}

/// Reads the `selection` into memory, with the labels in the column that `options` give for [`Role::Label`].
pub fn read_measurements(
    source: &Source,
    selection: &ColumnSelection,
    options: &ReadOptions,
) -> Result<(MeasurementFile, Measurements), Error> {
    read_rows(source, selection, options, true)
}

/// Validates the columns with these `headers`, in memory that does not grow with the rows.
pub fn scan_measurements(
    source: &Source,
    headers: &[String],
    options: &ReadOptions,
) -> Result<MeasurementFile, Error> {
    Ok(read_rows(source, &ColumnSelection::Named(headers.to_vec()), options, false)?.0)
}

fn read_rows(
    source: &Source,
    selection: &ColumnSelection,
    options: &ReadOptions,
    keeps_rows: bool,
) -> Result<(MeasurementFile, Measurements), Error> {
    let mut table_options = options.clone();
    table_options.columns.retain(|(role, _)| *role != Role::Value);
    // The first named column tells the header from a title, and the right worksheet from the others.
    if let ColumnSelection::Named(headers) = selection {
        table_options.columns.extend(headers.first().map(|header| (Role::Value, header.clone())));
    }
    let mut table = Table::open(source, &SCHEMA, &table_options)?;
    let values = select_columns(&table, selection, options)?;
    if let Some(column) =
        table.get_column(Role::Frequency).filter(|column| keeps_rows && !values.contains(column))
    {
        return Err(table
            .make_error(ErrorKind::UnsupportedFrequencies { column: table.header.names[column].clone() }));
    }
    table.header.assigned.retain(|assigned| assigned.role == Role::Label);
    table.header.assigned.extend(values.iter().map(|&column| AssignedColumn::new(Role::Value, column)));
    let columns = MeasurementColumns { values, label: table.get_column(Role::Label) };
    let create = || Collector {
        columns: &columns,
        keeps_rows,
        rows: Measurements::default(),
        row_count: 0,
        label_indices: HashMap::default(),
    };
    let (Collector { rows, row_count, .. }, context) = table.read(create)?;
    let (layout, warnings) = table.finish(context, row_count, "values")?;
    let column_names = columns.values.iter().map(|&column| table.header.names[column].clone()).collect();
    Ok((MeasurementFile { column_names, layout, warnings, columns }, rows))
}

fn select_columns(
    table: &Table,
    selection: &ColumnSelection,
    options: &ReadOptions,
) -> Result<Vec<usize>, Error> {
    let (header, names) = (&table.header, &table.header.names);
    let find_all = |headers: &[String], option: &str| {
        let find_one = |requested: &String| match find_columns(names, requested)[..] {
            [column] => Ok(column),
            [] => Err(ErrorKind::NoSuchColumn {
                option: option.to_owned(),
                requested: requested.clone(),
                actual: list_nonblank_headers(names),
            }),
            _ => Err(ErrorKind::RepeatedColumn(requested.clone())),
        };
        headers.iter().map(find_one).collect::<Result<Vec<usize>, _>>().map_err(|kind| table.make_error(kind))
    };
    let columns = match selection {
        ColumnSelection::Named(headers) => find_all(headers, "value")?,
        ColumnSelection::AllExcept(headers) => {
            let mut excluded = find_all(headers, "--except")?;
            excluded.extend(options.filters.iter().flat_map(|(name, _)| find_columns(names, name)));
            let is_measurement = |column: &usize| {
                header.contents[*column] != Content::Text
                    && !is_row_number_column(header, *column)
                    && !excluded.contains(column)
            };
            table.unassigned_columns().filter(is_measurement).collect()
        }
    };
    match columns.len() {
        0 => Err(table.make_missing_error(Role::Value)),
        count if count > limits::MAX_MEASURED_COLUMNS => {
            let (what, remedy) = ("columns of measurements", "name fewer with --column value=HEADER");
            Err(table.make_error(ErrorKind::Limit { what, limit: limits::MAX_MEASURED_COLUMNS, remedy }))
        }
        _ => Ok(columns),
    }
}

struct Collector<'a> {
    columns: &'a MeasurementColumns,
    keeps_rows: bool,
    rows: Measurements,
    row_count: usize,
    /// By folded label.
    label_indices: HashMap<String, usize>,
}

impl Collector<'_> {
    fn read_label(&mut self, row: Row, column: usize) -> Option<usize> {
        let label = row.cell(column).label();
        if is_missing(&label) {
            return None;
        }
        let names = &mut self.rows.label_names;
        Some(*self.label_indices.entry(fold_name(&label)).or_insert_with(|| {
            names.push(label.into_owned());
            names.len() - 1
        }))
    }
}

impl RowVisitor for Collector<'_> {
    fn visit_row(&mut self, row: Row, context: &mut ParseContext) {
        if !self.columns.read_values(row, context, &mut self.rows.values) {
            return;
        }
        self.row_count += 1;
        if !self.keeps_rows {
            return self.rows.values.clear();
        }
        self.rows.lines.push(row.line);
        if let Some(column) = self.columns.label {
            let label = self.read_label(row, column);
            self.rows.labels.push(label);
        }
        if self.rows.values.len() > limits::MAX_MEASURED_CELLS {
            let (what, remedy) =
                ("measurements", "fit a sample of the rows, and score the rest with windrow predict");
            context
                .record_error(row.line, ErrorKind::Limit { what, limit: limits::MAX_MEASURED_CELLS, remedy });
        }
    }
}

//! What was delivered: one row for each block, or for each load.

use jiff::civil::Date;

use super::labels::{DATE, LabelColumn, SEASON, VARIETY, find_column, is_within_limit, require_columns};
use crate::decode::row::Row;
use crate::decode::source::Source;
use crate::error::{Error, ErrorKind};
use crate::options::ReadOptions;
use crate::role::Role;
use crate::table::columns::{AssignedColumn, BLOCK, Schema, TableKind};
use crate::table::layout::Layout;
use crate::table::parse::{ParseContext, ValueRange};
use crate::table::{RowVisitor, Table};
use crate::unit::Unit;
use crate::warning::Warning;

/// The headers of a weight that was delivered.
pub(super) const DELIVERED_HEADERS: &[&str] = &[
    "actual ?delivered ?weight ?yield ?total ?harvest",
    "delivered ?weight ?total ?net",
    "net @ ?weight",
    "yield ?total ?weight",
    "harvest @ ?weight ?total",
    "weight ?total",
    "@ ?total",
];

static SCHEMA: Schema = Schema {
    kind: TableKind::Deliveries,
    roles: &[BLOCK, VARIETY, SEASON, DATE, (Role::Delivered, DELIVERED_HEADERS)],
    required_roles: &[Role::Delivered],
    accepts_any_header: false,
    example: "block,actual_kg",
};

/// The contents of a file of deliveries.
#[derive(Debug, Clone, PartialEq)]
pub struct DeliveryTable {
    /// In the order of the file. Never empty.
    pub deliveries: Vec<DeliveryRow>,
    /// Which column was used as what.
    pub layout: Layout,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

/// One delivery, or the sum of several.
#[derive(Debug, Clone, PartialEq)]
#[expect(missing_docs, reason = "each field is named after its column")]
pub struct DeliveryRow {
    pub line: u64,
    pub block: Option<String>,
    pub variety: Option<String>,
    pub season: Option<String>,
    /// `None` also if the column cannot be read, since a date serves only to name the season.
    pub date: Option<Date>,
    pub weight_kg: f64,
}

/// Reads the weights that were delivered. A blank weight is an error, since it would understate the total.
pub fn read_deliveries(source: &Source, options: &ReadOptions) -> Result<DeliveryTable, Error> {
    let mut table = Table::open(source, &SCHEMA, options)?;
    let columns = require_columns(&table, &[Role::Delivered])?;
    let create_labels = || {
        [Role::Block, Role::Variety, Role::Season, Role::Date].map(|role| LabelColumn::new(&columns, role))
    };
    let (rows, mut context) =
        table.read(|| DeliveryRows { columns: &columns, labels: create_labels(), weights: Vec::new() })?;
    let [blocks, varieties, seasons, dates] = &rows.labels;
    let (blocks, dates) = (blocks.list_blocks(&mut context), dates.list_dates(&mut context.fork()));
    let labels =
        blocks.into_iter().zip(varieties.list_names()).zip(seasons.list_names().into_iter().zip(dates));
    let build = |(&(line, weight_kg), ((block, variety), (season, date)))| DeliveryRow {
        line,
        block,
        variety,
        season,
        date,
        weight_kg,
    };
    let deliveries: Vec<_> = rows.weights.iter().zip(labels).map(build).collect();
    let (layout, warnings) = table.finish(context, deliveries.len(), "deliveries")?;
    Ok(DeliveryTable { deliveries, layout, warnings })
}

/// The weight under `role` in kilograms, which every row must have.
pub(super) fn read_required_weight(
    columns: &[AssignedColumn],
    role: Role,
    row: Row,
    context: &mut ParseContext,
) -> Option<f64> {
    let used = find_column(columns, role)?;
    let weight_kg =
        context.read_measurement(row.cell(used.column), row, used, Unit::Kilogram, ValueRange::NonNegative);
    if weight_kg.is_none() && !context.has_error_at(row.line) && !context.has_missing_unit() {
        context.record_error(row.line, ErrorKind::Blank(role));
    }
    weight_kg
}

struct DeliveryRows<'a> {
    columns: &'a [AssignedColumn],
    labels: [LabelColumn; 4],
    weights: Vec<(u64, f64)>,
}

impl RowVisitor for DeliveryRows<'_> {
    fn visit_row(&mut self, row: Row, context: &mut ParseContext) {
        if let Some(weight_kg) = read_required_weight(self.columns, Role::Delivered, row, context)
            && is_within_limit(self.weights.len(), row.line, context)
        {
            self.labels.iter_mut().for_each(|labels| labels.push(row));
            self.weights.push((row.line, weight_kg));
        }
    }

    fn visit_skipped(&mut self, row: Row) {
        self.labels.iter_mut().for_each(|labels| labels.skip(row));
    }
}

//! Earlier forecasts, and what was delivered.

use super::deliveries::{DELIVERED_HEADERS, read_required_weight};
use super::labels::{LabelColumn, SEASON, find_column, is_within_limit, require_columns};
use crate::decode::row::Row;
use crate::decode::source::Source;
use crate::error::{Error, ErrorKind};
use crate::options::ReadOptions;
use crate::role::Role;
use crate::table::columns::{AssignedColumn, BLOCK, Schema, TableKind};
use crate::table::layout::Layout;
use crate::table::parse::ParseContext;
use crate::table::{RowVisitor, Table};
use crate::warning::Warning;

static SCHEMA: Schema = Schema {
    kind: TableKind::History,
    roles: &[
        SEASON,
        BLOCK,
        (Role::Forecast, &["forecast ?weight ?total ?yield ?harvest"]),
        (Role::Actual, DELIVERED_HEADERS),
        (Role::Factors, &["factors"]),
    ],
    required_roles: &[Role::Forecast],
    accepts_any_header: false,
    example: "season,block,forecast_kg,actual_kg",
};

/// The contents of a history.
#[derive(Debug, Clone, PartialEq)]
pub struct HistoryTable {
    /// In the order of the file. Empty if it has only a header.
    pub rows: Vec<HistoryRow>,
    /// Which column was used as what.
    pub layout: Layout,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

/// One season of a block, or of the farm if it has no block.
#[derive(Debug, Clone, PartialEq)]
#[expect(missing_docs, reason = "each field is named after its column")]
pub struct HistoryRow {
    pub line: u64,
    pub season: String,
    pub block: Option<String>,
    pub forecast_kg: f64,
    pub actual_kg: f64,
    pub factors: Option<String>,
}

/// Reads a history of forecasts and deliveries.
pub fn read_history(source: &Source, options: &ReadOptions) -> Result<HistoryTable, Error> {
    let mut table = Table::open(source, &SCHEMA, options)?;
    let columns = require_columns(&table, &[Role::Season, Role::Forecast, Role::Actual])?;
    let create = || HistoryRows {
        columns: &columns,
        seasons: LabelColumn::new(&columns, Role::Season),
        rows: Vec::new(),
    };
    let (HistoryRows { seasons, mut rows, .. }, mut context) = table.read(create)?;
    for (row, season) in rows.iter_mut().zip(seasons.list_names()) {
        match season {
            Some(season) => row.season = season,
            None => context.record_error(row.line, ErrorKind::Blank(Role::Season)),
        }
    }
    let (layout, warnings) = table.finish(context, rows.len().max(1), "seasons")?;
    Ok(HistoryTable { rows, layout, warnings })
}

struct HistoryRows<'a> {
    columns: &'a [AssignedColumn],
    seasons: LabelColumn,
    rows: Vec<HistoryRow>,
}

impl RowVisitor for HistoryRows<'_> {
    fn visit_row(&mut self, row: Row, context: &mut ParseContext) {
        let weights =
            [Role::Forecast, Role::Actual].map(|role| read_required_weight(self.columns, role, row, context));
        let read_text = |role, get_above: fn(&HistoryRow) -> &Option<String>| {
            let cell = row.cell(find_column(self.columns, role)?.column);
            if cell.is_ditto() {
                get_above(self.rows.last()?).clone()
            } else {
                (!cell.is_blank()).then(|| cell.label().into_owned())
            }
        };
        let (block, factors) =
            (read_text(Role::Block, |above| &above.block), read_text(Role::Factors, |above| &above.factors));
        if let [Some(forecast_kg), Some(actual_kg)] = weights
            && is_within_limit(self.rows.len(), row.line, context)
        {
            self.seasons.push(row);
            self.rows.push(HistoryRow {
                line: row.line,
                season: String::new(),
                block,
                forecast_kg,
                actual_kg,
                factors,
            });
        }
    }

    fn visit_skipped(&mut self, row: Row) {
        self.seasons.skip(row);
    }
}

//! Size classes, with their cartons and prices.

use std::collections::HashSet;

use super::labels::{VARIETY, find_column, is_within_limit, require_columns};
use crate::decode::row::{Cell, Row};
use crate::decode::source::Source;
use crate::error::{Error, ErrorKind};
use crate::options::ReadOptions;
use crate::role::Role;
use crate::table::columns::{AssignedColumn, Schema, TableKind};
use crate::table::layout::Layout;
use crate::table::parse::{ParseContext, ValueRange};
use crate::table::{RowVisitor, Table};
use crate::unit::Unit;
use crate::warning::{Finding, Warning};

static SCHEMA: Schema = Schema {
    kind: TableKind::Grades,
    roles: &[
        (Role::Grade, &["grade ?name ?size ?id", "size ?name", "count ?size", "name"]),
        VARIETY,
        (Role::MinDiameter, &["min diameter ?fruit", "min @ ?size", "lower @ ?bound ?diameter"]),
        (Role::MaxDiameter, &["max diameter ?fruit", "max @ ?size", "upper @ ?bound ?diameter"]),
        (Role::MinWeight, &["min ?weight ?fruit ?size", "lower ?bound ?weight"]),
        (Role::MaxWeight, &["max ?weight ?fruit ?size", "upper ?bound ?weight"]),
        (Role::Carton, &["carton ?weight ?net ?size ?per"]),
        (Role::Price, &["price ?per ?carton"]),
    ],
    required_roles: &[Role::MinWeight, Role::MaxWeight, Role::MinDiameter, Role::MaxDiameter],
    accepts_any_header: false,
    example: "grade,min_g,max_g,carton_kg",
};

/// The contents of a file of size classes.
#[derive(Debug, Clone, PartialEq)]
pub struct GradeTable {
    /// In the order of the file. Never empty.
    pub grades: Vec<GradeRow>,
    /// Which column was used as what.
    pub layout: Layout,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

/// One size class.
#[derive(Debug, Clone, PartialEq)]
pub struct GradeRow {
    /// Its line.
    pub line: u64,
    /// Its name.
    pub name: String,
    /// The variety that it applies to; `None` for all.
    pub variety: Option<String>,
    /// The unit of its limits: grams or millimetres.
    pub unit: Unit,
    /// Its lower limit; `None` for an open end.
    pub min: Option<f64>,
    /// Its upper limit; `None` for an open end.
    pub max: Option<f64>,
    /// The net weight of one carton.
    pub carton_kg: Option<f64>,
    /// Its price for one kilogram. The file gives it for a carton, unless its header has a unit or the class has no
    /// carton.
    pub price_per_kg: Option<f64>,
}

/// Reads a table of size classes, whose limits are weights or diameters.
pub fn read_grades(source: &Source, options: &ReadOptions) -> Result<GradeTable, Error> {
    let mut table = Table::open(source, &SCHEMA, options)?;
    let has_any = |roles: [Role; 2]| roles.iter().any(|&role| table.get_column(role).is_some());
    let kinds = [
        ([Role::MinWeight, Role::MaxWeight], Unit::Gram),
        ([Role::MinDiameter, Role::MaxDiameter], Unit::Millimetre),
    ];
    let kinds = Vec::from_iter(kinds.into_iter().filter(|(roles, _)| has_any(*roles)));
    // A missing column must not pass for open ends.
    let required =
        kinds.iter().flat_map(|(roles, _)| *roles).chain(kinds.is_empty().then_some(Role::MinWeight));
    let columns = require_columns(&table, &Vec::from_iter(required.chain([Role::Grade])))?;
    let (mut rows, context) =
        table.read(|| GradeRows { columns: &columns, kinds: &kinds, grades: Vec::new() })?;
    fill_varieties(&mut rows.grades);
    let (layout, warnings) = table.finish(context, rows.grades.len(), "classes")?;
    Ok(GradeTable { grades: rows.grades, layout, warnings })
}

/// If no variety is named twice, each is named on its first row only, and a blank does not mean "all varieties".
fn fill_varieties(grades: &mut [GradeRow]) {
    let mut names = HashSet::new();
    if grades.iter().filter_map(|grade| grade.variety.as_ref()).all(|name| names.insert(name)) {
        let mut above = None;
        for grade in grades {
            above = grade.variety.take().or(above);
            grade.variety.clone_from(&above);
        }
    }
}

struct GradeRows<'a> {
    columns: &'a [AssignedColumn],
    /// The pairs of limits that the file has, with their unit.
    kinds: &'a [([Role; 2], Unit)],
    grades: Vec<GradeRow>,
}

impl GradeRows<'_> {
    fn measure(
        &self,
        role: Role,
        unit: Unit,
        range: ValueRange,
        row: Row,
        context: &mut ParseContext,
    ) -> Option<f64> {
        let used = find_column(self.columns, role)?;
        context.read_measurement(row.cell(used.column), row, used, unit, range)
    }

    fn read_price(&self, carton_kg: Option<f64>, row: Row, context: &mut ParseContext) -> Option<f64> {
        let used = find_column(self.columns, Role::Price)?;
        let cell = match row.cell(used.column) {
            Cell::Text(text) => Cell::Text(text.trim_matches(['$', '€', '£', '¥', '₹', ' ', '\u{a0}'])),
            number => number,
        };
        let (price, cell_unit) = context.read_quantity(cell, used.column, row.line)?;
        if price < 0.0 || cell_unit.is_some() {
            context.record_range_error(row, used.column, "a price of 0 or more, with any unit in the header");
        } else if used.unit.is_none() && carton_kg.is_none() && used.phrase.has("carton") && price > 0.0 {
            context.record_error(row.line, ErrorKind::Blank(Role::Carton));
        } else if used.unit.is_none() && carton_kg.is_none() && price > 0.0 {
            context.record_finding(Finding::PricePerKilogram, row.line);
        }
        Some(price / used.unit.map(|unit| unit.convert(1.0, Unit::Kilogram)).or(carton_kg).unwrap_or(1.0))
    }
}

impl RowVisitor for GradeRows<'_> {
    fn visit_row(&mut self, row: Row, context: &mut ParseContext) {
        let get_cell = |role| {
            find_column(self.columns, role).map(|used| row.cell(used.column)).filter(|cell| !cell.is_blank())
        };
        let Some(name) = get_cell(Role::Grade).filter(|cell| !cell.is_ditto()) else {
            return context.record_error(row.line, ErrorKind::Blank(Role::Grade));
        };
        let above = self.grades.last().map(|grade| (grade.variety.clone(), grade.unit));
        let variety = match get_cell(Role::Variety) {
            Some(cell) if cell.is_ditto() => above.clone().and_then(|above| above.0),
            cell => cell.map(|cell| cell.label().into_owned()),
        };
        let mut read_limits = |&(roles, unit): &([Role; 2], Unit)| {
            (roles.map(|role| self.measure(role, unit, ValueRange::NonNegative, row, context)), unit)
        };
        let limits = Vec::from_iter(
            self.kinds.iter().map(&mut read_limits).filter(|(limits, _)| *limits != [None; 2]),
        );
        let ([min, max], unit) = match limits[..] {
            [] => ([None; 2], above.map_or(self.kinds[0].1, |above| above.1)),
            [only] => only,
            _ => return context.record_error(row.line, ErrorKind::WeightAndDiameterLimits),
        };
        let carton_kg = self.measure(Role::Carton, Unit::Kilogram, ValueRange::Positive, row, context);
        let price_per_kg = self.read_price(carton_kg, row, context);
        if is_within_limit(self.grades.len(), row.line, context) {
            self.grades.push(GradeRow {
                line: row.line,
                name: name.label().into_owned(),
                variety,
                unit,
                min,
                max,
                carton_kg,
                price_per_kg,
            });
        }
    }
}

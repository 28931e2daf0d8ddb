//! Measurements of single fruit.

use jiff::civil::Date;

use super::labels::{DATE, LabelColumn, SEASON, VARIETY, find_column, is_within_limit, require_columns};
use crate::decode::row::Row;
use crate::decode::source::Source;
use crate::error::{Error, ErrorKind};
use crate::options::ReadOptions;
use crate::role::Role;
use crate::table::columns::{AssignedColumn, BLOCK, POSITION, ROW, Schema, TableKind};
use crate::table::layout::Layout;
use crate::table::parse::{ParseContext, ValueRange};
use crate::table::{RowVisitor, Table};
use crate::text::to_key;
use crate::unit::Unit;
use crate::warning::{Finding, Warning};

static SCHEMA: Schema = Schema {
    kind: TableKind::Sizes,
    roles: &[
        (Role::Tree, &["tree ?id ?name ?number ?batch", "plot ?id ?name ?number ?batch"]),
        BLOCK,
        ROW,
        POSITION,
        VARIETY,
        SEASON,
        DATE,
        (Role::Diameter, &["diameter ?fruit ?per", "size @ ?fruit ?per", "@ ?fruit"]),
        (Role::SingleWeight, &["weight ?fruit ?per", "size @ ?fruit ?per", "@ ?fruit"]),
        (Role::Tag, &["fruit ?id ?name", "fruit number", "id ?number"]),
        (Role::Frequency, &["frequency"]),
    ],
    required_roles: &[Role::Diameter, Role::SingleWeight],
    accepts_any_header: false,
    example: "tree,diameter_mm,weight_g",
};

/// The roles of the columns of names, in the order in which the visitor keeps them.
const LABEL_ROLES: [Role; 8] =
    [Role::Block, Role::Variety, Role::Tree, Role::Row, Role::Position, Role::Tag, Role::Date, Role::Season];

/// The contents of a file of sizes.
#[derive(Debug, Clone, PartialEq)]
pub struct SizeTable {
    /// One for each measurement, in the order of the file. Never empty.
    pub fruit: Vec<MeasuredFruit>,
    /// Which column was used as what.
    pub layout: Layout,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

/// One measurement of one fruit. It has a weight, a diameter or both.
#[derive(Debug, Clone, Default, PartialEq)]
#[expect(missing_docs, reason = "each field is named after its column")]
pub struct MeasuredFruit {
    pub line: u64,
    pub block: Option<String>,
    pub variety: Option<String>,
    pub tree: Option<String>,
    pub row: Option<String>,
    pub position: Option<String>,
    pub tag: Option<String>,
    pub date: Option<Date>,
    pub weight_g: Option<f64>,
    pub diameter_mm: Option<f64>,
}

/// Reads the weights or diameters of single fruit, with one row for each fruit or a frequency for each size.
pub fn read_sizes(source: &Source, options: &ReadOptions) -> Result<SizeTable, Error> {
    let mut table = Table::open(source, &SCHEMA, options)?;
    if !SCHEMA.has_required_role_in(&table.header.assigned) {
        return Err(table.make_missing_error(Role::SingleWeight));
    }
    reject_possible_frequencies(&table, options)?;
    let columns = require_columns(&table, &[])?;
    let create = || SizeRows {
        columns: &columns,
        labels: LABEL_ROLES.map(|role| LabelColumn::new(&columns, role)),
        sizes: Vec::new(),
        fruit_count: 0,
    };
    let (SizeRows { labels, sizes, .. }, mut context) = table.read(create)?;
    let (blocks, dates) = (labels[0].list_blocks(&mut context), labels[6].list_dates(&mut context));
    let [_, varieties, trees, rows, positions, tags, _, seasons] =
        labels.each_ref().map(LabelColumn::list_names);
    if let Some(index) = seasons.iter().position(|season| *season != seasons[0]) {
        let column = table
            .get_column(Role::Season)
            .map(|column| table.header.names[column].clone())
            .unwrap_or_default();
        let values = [0, index].iter().filter_map(|&index| seasons[index].clone()).collect();
        context.record_error(
            sizes[index].0.line,
            ErrorKind::SeveralOccasions { role: Role::Season, column, values },
        );
    }
    let mut fruit = Vec::new();
    for (index, (size, frequency)) in sizes.into_iter().enumerate() {
        let [block, variety, tree, row, position, tag] =
            [&blocks, &varieties, &trees, &rows, &positions, &tags].map(|names| names[index].clone());
        // A tag is one fruit's, so a blank never stands for the one above.
        let tag = tag.filter(|_| !labels[5].is_blank(index));
        fruit.extend(std::iter::repeat_n(
            MeasuredFruit { block, variety, tree, row, position, tag, date: dates[index], ..size },
            frequency,
        ));
    }
    let (layout, warnings) = table.finish(context, fruit.len(), "measured fruit")?;
    Ok(SizeTable { fruit, layout, warnings })
}

/// In `diameter_mm,count` the counts are frequencies, but beside a tree they may be its load.
fn reject_possible_frequencies(table: &Table, options: &ReadOptions) -> Result<(), Error> {
    const COUNT_HEADERS: [&str; 6] = ["count", "n", "qty", "quantity", "fruitcount", "tally"];
    let tree_cells = Vec::from_iter(
        table.get_column(Role::Tree).into_iter().flat_map(|column| table.header.preview_cells(column)),
    );
    let is_load = |column: usize| {
        let pairs = Vec::from_iter(tree_cells.iter().zip(table.header.preview_cells(column)));
        !pairs.is_empty()
            && pairs.array_windows().all(|[above, below]| above.0 != below.0 || above.1 == below.1)
    };
    let is_count = |&column: &usize| {
        COUNT_HEADERS.contains(&to_key(&table.header.names[column]).as_str()) && !is_load(column)
    };
    match table.unassigned_columns().find(is_count).filter(|_| options.get_header(Role::Frequency).is_none())
    {
        Some(column) => {
            Err(table
                .make_error(ErrorKind::PossibleFrequencies { column: table.header.names[column].clone() }))
        }
        None => Ok(()),
    }
}

struct SizeRows<'a> {
    columns: &'a [AssignedColumn],
    labels: [LabelColumn; LABEL_ROLES.len()],
    /// Each row's sizes, and how many fruit have them.
    sizes: Vec<(MeasuredFruit, usize)>,
    fruit_count: usize,
}

impl RowVisitor for SizeRows<'_> {
    fn visit_row(&mut self, row: Row, context: &mut ParseContext) {
        let [weight_g, diameter_mm] = [(Role::SingleWeight, Unit::Gram), (Role::Diameter, Unit::Millimetre)]
            .map(|(role, unit)| {
                let used = find_column(self.columns, role)?;
                context.read_measurement(row.cell(used.column), row, used, unit, ValueRange::Positive)
            });
        let read_frequency =
            |used: &AssignedColumn| context.read_count(row, used.column, ValueRange::Integer);
        let frequency = find_column(self.columns, Role::Frequency).map_or(Some(1.0), read_frequency);
        let Some(frequency) = frequency.filter(|_| weight_g.or(diameter_mm).is_some()) else {
            context.record_finding(Finding::NotMeasured, row.line);
            return self.visit_skipped(row);
        };
        self.fruit_count += frequency as usize;
        if is_within_limit(self.fruit_count, row.line, context) {
            self.labels.iter_mut().for_each(|labels| labels.push(row));
            self.sizes.push((
                MeasuredFruit { line: row.line, weight_g, diameter_mm, ..MeasuredFruit::default() },
                frequency as usize,
            ));
        }
    }

    fn visit_skipped(&mut self, row: Row) {
        self.labels.iter_mut().for_each(|labels| labels.skip(row));
    }
}

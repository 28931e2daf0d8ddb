//! The columns of a field sheet.

use super::extent_columns::ExtentColumns;
use crate::error::{Error, ErrorKind};
use crate::options::ReadOptions;
use crate::role::Role;
use crate::table::Table;
use crate::table::columns::{AssignedColumn, BLOCK, POSITION, ROW, Schema, TREE, TableKind, is_fruit_number};
use crate::table::header::Content;
use crate::table::phrase::BATCH_SIZES;
use crate::text::to_key;
use crate::unit::{Dimension, Unit};
use crate::warning::Warning;

pub(super) static SCHEMA: Schema = Schema {
    kind: TableKind::FieldSheet,
    roles: &[
        TREE,
        BLOCK,
        ROW,
        POSITION,
        (Role::Season, &["season ?survey ?harvest ?count ?id ?name ?number"]),
        (Role::Date, &["date ?survey ?count ?harvest ?batch ?pick"]),
        (Role::Pick, &["pick ?id ?number", "harvest number"]),
        (
            Role::Side,
            &[
                "side ?survey ?tree ?row ?count ?batch ?number ?per",
                "sides ?survey ?tree ?row ?count ?batch ?number ?per",
            ],
        ),
        (Role::CountedLimbs, &["limbs count ?number ?n ?per ?tree", "limbs batch ?number ?n ?per ?tree"]),
        (
            Role::LimbCount,
            &["limbs ?number ?n ?total ?per ?tree", "limb total ?number ?count", "limb count ?per ?tree"],
        ),
        (Role::Limb, &["limb ?id ?name ?number ?n ?batch"]),
        // These depend on other columns; see `ExtentColumns`.
        (Role::LimbSize, &[]),
        (Role::TrunkSize, &[]),
        (Role::PanelTrees, &[]),
        (
            Role::QuickCount,
            &[
                "quick count ?fruit ?total ?number ?per ?tree ?plot",
                "quick ?fruit ?estimated ?per ?tree ?number",
                "estimated count ?fruit",
            ],
        ),
        (Role::Variety, &["variety ?name"]),
        (Role::Counter, &["counter ?id ?name"]),
        (
            Role::Fraction,
            &[
                "fraction ?survey ?tree ?count ?batch",
                "@ count ?tree ?survey",
                "@ batch ?tree",
                "@ tree",
                "scale factor",
            ],
        ),
        (Role::Length, &["length ?row ?count ?batch ?plot", "@ ?count ?row ?batch"]),
        (Role::Censored, &["censored"]),
        (
            Role::Count,
            &[
                "count ?careful ?fruit ?total ?number ?per ?tree ?plot",
                "fruit ?careful ?number ?n ?total ?per ?tree ?plot",
                "number per tree",
                "careful",
            ],
        ),
        (
            Role::BatchCount,
            &[
                "weighed fruit ?number ?n ?count",
                "weighed number",
                "weighed n",
                "weighed count",
                "batch fruit ?number ?n ?count ?per",
                "batch count",
                "batch size",
                "batch n ?per",
                "batch number per",
            ],
        ),
        (Role::BatchWeight, &["batch weight ?total ?fruit", "weight weighed ?total ?fruit", "batch @ ?per"]),
        (
            Role::Weight,
            &[
                "weight mean ?fruit ?batch ?per ?tree",
                "weight fruit ?per",
                "weight ?per",
                "fruit @ ?mean ?per",
                "@ ?mean",
            ],
        ),
        (
            Role::Yield,
            &[
                "yield ?total ?weight ?fruit ?per ?tree ?plot",
                "harvest weight ?total ?fruit ?per ?tree ?plot",
                "harvest @ ?total ?fruit ?per ?tree ?plot",
                "weight tree ?total ?fruit ?per",
                "weight plot ?total ?fruit ?per",
                "weight total ?fruit ?per",
                "tree @ ?total ?fruit ?per",
                "plot @ ?total ?fruit ?per",
                "total @ ?fruit",
            ],
        ),
    ],
    required_roles: &[Role::Count, Role::Yield],
    accepts_any_header: false,
    example: "tree,count,weight_g",
};

pub(super) struct Columns {
    pub tree: Option<usize>,
    pub block: Option<usize>,
    pub row: Option<usize>,
    pub position: Option<usize>,
    pub count: Option<usize>,
    pub quick_count: Option<usize>,
    pub counter: Option<usize>,
    pub variety: Option<usize>,
    pub extent: ExtentColumns,
    pub batch_count: Option<usize>,
    pub batch_weight: Option<AssignedColumn>,
    /// One for each weighed fruit, if they stand side by side.
    pub weights: Vec<AssignedColumn>,
    pub tree_yield: Option<AssignedColumn>,
    /// The columns of text without a role, and the one just beyond the header.
    pub notes: Vec<usize>,
}

impl Columns {
    pub fn new(table: &mut Table, options: &ReadOptions, warnings: &mut Vec<Warning>) -> Result<Self, Error> {
        if table.header.line.is_none() {
            let column = table.header.contents.iter().position(|content| *content == Content::Numbers);
            table.header.assigned.extend(column.map(|column| AssignedColumn::new(Role::Count, column)));
            warnings.push(Warning::Guessed { column: String::new(), role: Role::Count });
        }
        // Beside a yield, a column `fruit` that holds words names the crop.
        let (has_yield, contents) = (table.get_column(Role::Yield).is_some(), &table.header.contents);
        let names_crop =
            |used: &AssignedColumn| used.phrase.matches("fruit") && contents[used.column] == Content::Text;
        table.header.assigned.retain(|used| !(has_yield && used.role == Role::Count && names_crop(used)));
        for batch in table
            .header
            .assigned
            .iter_mut()
            .filter(|used| used.role == Role::BatchWeight && used.is_requested)
        {
            batch.phrase.batch =
                batch.phrase.batch.or(batch.phrase.index.filter(|size| BATCH_SIZES.contains(size)));
        }
        // A form numbers each submission under `_id`, a repeated one too, but keeps its `_uuid`.
        let names = &table.header.names;
        table.header.assigned.retain(|used| used.is_requested || names[used.column] != "_id");
        let uuid = names.iter().position(|name| name == "_uuid" || name.ends_with("instanceID"));
        let uuid =
            uuid.filter(|_| table.get_column(Role::Tree).or(table.get_column(Role::Position)).is_none());
        table.header.assigned.extend(uuid.map(|column| AssignedColumn::new(Role::Tree, column)));
        // A column `camera` that holds words names the device.
        let contents = &table.header.contents;
        table.header.assigned.retain(|used| {
            used.role != Role::QuickCount
                || !used.phrase.matches("quick")
                || contents[used.column] != Content::Text
        });
        let quick_count = table.get_column(Role::QuickCount);
        table.header.assigned.retain(|used| used.role != Role::Counter || quick_count.is_some());
        let extent = ExtentColumns::new(table, options)?;
        let weights = table.header.assigned.iter().filter(|assigned| assigned.role == Role::Weight);
        let columns = Self {
            tree: table.get_column(Role::Tree),
            block: table.get_column(Role::Block),
            row: table.get_column(Role::Row),
            position: table.get_column(Role::Position),
            count: table.get_column(Role::Count),
            quick_count,
            counter: table.get_column(Role::Counter),
            variety: table.get_column(Role::Variety),
            extent,
            batch_count: table.get_column(Role::BatchCount),
            batch_weight: table.get_assigned(Role::BatchWeight).cloned(),
            weights: weights.cloned().collect(),
            tree_yield: table.get_assigned(Role::Yield).cloned(),
            notes: table
                .unassigned_columns()
                .filter(|&at| {
                    table.header.contents[at] != Content::Numbers
                        || table.header.preview_cells(at).any(|cell| cell.starts_with(char::is_alphabetic))
                })
                .chain([table.header.names.len()])
                .collect(),
        };
        columns.check(table)?;
        if let Some(figure) = table.header.assigned.iter().find(|used| continues_in_next_column(used, table))
        {
            return Err(table.make_error(ErrorKind::SplitValue(table.header.names[figure.column].clone())));
        }
        Ok(columns)
    }

    fn check(&self, table: &Table) -> Result<(), Error> {
        let name = |assigned: &AssignedColumn| table.header.names[assigned.column].clone();
        let is_filled = |column: usize| table.header.contents[column] != Content::Empty;
        if self.count.is_none() && self.tree_yield.is_none() {
            if let Some(quick_count) = table.get_assigned(Role::QuickCount) {
                return Err(table.make_error(ErrorKind::UncalibratedQuickCounts(name(quick_count))));
            }
            let weighs_trees = self
                .weights
                .iter()
                .any(|weight| weight.unit != Some(Unit::Gram) && may_weigh_trees(weight, table));
            let may_be_yield =
                weighs_trees || list_unused_weights(table).iter().any(|name| to_key(name).contains("yield"));
            return Err(table.make_missing_error(if may_be_yield { Role::Yield } else { Role::Count }));
        }
        let whole_batch = |unclear| {
            let (column, whole, role) = (name(unclear), "the whole batch", Role::BatchWeight);
            table.make_error(ErrorKind::AmbiguousWeight { column, whole, role })
        };
        // "Wt 20", with no other numbered weight beside it.
        if let [only] = self.weights.as_slice()
            && only.phrase.index.is_some_and(|number| number > 1 && is_fruit_number(number))
            && !name(only).contains('/')
            && !(only.is_requested || only.phrase.has("mean"))
        {
            return Err(whole_batch(only));
        }
        match (&self.batch_weight, self.batch_count) {
            (Some(weight), None) if weight.phrase.batch.is_none() && is_filled(weight.column) => {
                Err(table.make_missing_error(Role::BatchCount))
            }
            (None, Some(count)) if is_filled(count) => {
                let total = self.tree_yield.iter().filter(|total| {
                    self.weights.is_empty() && (total.phrase.matches("weight total ?fruit ?per"))
                });
                let weights = self.weights.iter().filter(|weight| may_weigh_trees(weight, table));
                weights
                    .chain(total)
                    .find(|column| !column.is_requested)
                    .map_or(Ok(()), |unclear| Err(whole_batch(unclear)))
            }
            _ => Ok(()),
        }
    }
}

/// Whether a figure goes on in the next column: under a merged header, or as pounds and then ounces.
fn continues_in_next_column(figure: &AssignedColumn, table: &Table) -> bool {
    let (header, next) = (&table.header, figure.column + 1);
    // A workbook's headers may end before its rows do. In text, a cell beyond the header is an error.
    let name = header.names.get(next).map(String::as_str).or(table.separator().is_none().then_some(""));
    let is_ounces = |name| figure.unit == Some(Unit::Pound) && Unit::from_spelling(name) == Some(Unit::Ounce);
    let count_numbers =
        |column| header.preview_cells(column).filter(|cell| cell.starts_with(char::is_numeric)).count();
    // A few numbers beside a table are somebody's sums.
    figure.role.is_measurement()
        && name.is_some_and(|name| name.is_empty() || is_ounces(name))
        && 2 * count_numbers(next) > count_numbers(figure.column)
}

/// Whether a column taken for the weight of one fruit has a header that also suits a tree's whole crop.
pub(super) fn may_weigh_trees(weight: &AssignedColumn, table: &Table) -> bool {
    let phrase = &weight.phrase;
    let per_fruit =
        phrase.has("fruit") && (phrase.has("per") || table.header.names[weight.column].contains('/'));
    !(weight.is_requested || per_fruit || phrase.has("mean") || phrase.index.or(phrase.batch).is_some())
}

/// The headers of unused columns of numbers that speak of weight.
pub(super) fn list_unused_weights(table: &Table) -> Vec<String> {
    let speaks_of_weight = |name: &&String| {
        Unit::find_in_header(name, Dimension::Mass).is_some()
            || ["weight", "yield"].iter().any(|word| to_key(name).contains(word))
    };
    let numeric =
        table.unassigned_columns().filter(|&column| table.header.contents[column] == Content::Numbers);
    numeric.map(|column| &table.header.names[column]).filter(speaks_of_weight).cloned().collect()
}

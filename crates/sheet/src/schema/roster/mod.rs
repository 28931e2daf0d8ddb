//! Rosters: one line for every tree.

mod axis;
mod identity;
mod names;

pub use axis::Axis;
use axis::AxisReader;
pub use identity::{TreeList, locate_trees};
use names::{TreeNames, find_duplicates};

use crate::decode::row::Row;
use crate::decode::source::Source;
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::options::ReadOptions;
use crate::role::Role;
use crate::table::columns::{
    AssignedColumn, BLOCK, POSITION, ROW, Schema, TREE, TableKind, find_columns, list_nonblank_headers,
};
use crate::table::layout::Layout;
use crate::table::names::FillDownColumn;
use crate::table::parse::ParseContext;
use crate::table::{RowVisitor, Table};
use crate::warning::Warning;

static SCHEMA: Schema = Schema {
    kind: TableKind::Roster,
    roles: &[TREE, BLOCK, ROW, POSITION],
    required_roles: &[Role::Tree],
    accepts_any_header: false,
    example: "tree,block,row,position",
};

/// Every tree of an orchard, column by column. Trees are numbered from 0 in the order of the file.
#[derive(Debug, Clone, PartialEq)]
pub struct Roster {
    /// The names of the blocks in order of first appearance; empty if the roster has none.
    pub block_names: Vec<String>,
    /// Each tree's index in `block_names`; empty if the roster has no blocks.
    pub blocks: Vec<u32>,
    /// The row of each tree.
    pub rows: Option<Axis>,
    /// Each tree's position along its row.
    pub positions: Option<Axis>,
    /// The requested covariates, in the order requested.
    pub covariates: Vec<Covariate>,
    /// The line of each tree.
    pub lines: Vec<u64>,
    /// The role of each column that was used.
    pub layout: Layout,
    /// The warnings of the file.
    pub warnings: Vec<Warning>,
    names: TreeNames,
}

/// An auxiliary variable of the trees of a roster.
#[derive(Debug, Clone, PartialEq)]
pub struct Covariate {
    /// The header of its column.
    pub name: String,
    /// A finite value for each tree, or NaN where the roster has none.
    pub values: Vec<f64>,
}

impl Roster {
    /// The number of trees, which is at least 1.
    pub fn tree_count(&self) -> usize {
        self.lines.len()
    }

    /// The name of a tree. Names may repeat between blocks, or between rows.
    pub fn name(&self, tree: usize) -> &str {
        self.names.get(tree)
    }
}

/// Reads a roster, with the columns whose headers are `covariates`.
pub fn read_roster(source: &Source, covariates: &[String], options: &ReadOptions) -> Result<Roster, Error> {
    let mut table = Table::open(source, &SCHEMA, options)?;
    let [tree, block, row, position] =
        [Role::Tree, Role::Block, Role::Row, Role::Position].map(|r| table.get_column(r));
    let tree = tree.ok_or_else(|| table.make_missing_error(Role::Tree))?;
    let mut columns = Vec::new();
    for requested in covariates {
        let names = &table.header.names;
        match find_columns(names, requested).as_slice() {
            [] => {
                return Err(table.make_error(ErrorKind::NoSuchColumn {
                    option: "--covariate".into(),
                    requested: requested.clone(),
                    actual: list_nonblank_headers(names),
                }));
            }
            [column] => columns.push(*column),
            _ => return Err(table.make_error(ErrorKind::RepeatedColumn(requested.clone()))),
        }
    }
    table.header.assigned.extend(columns.iter().map(|&column| AssignedColumn::new(Role::Covariate, column)));

    let (trees, mut context) = table.read(|| RosterCollector {
        tree,
        block,
        names: TreeNames::default(),
        lines: Vec::new(),
        block_names: FillDownColumn::default(),
        blocks: Vec::new(),
        axes: [row, position].map(|column| column.map(AxisReader::new)),
        covariates: columns.iter().map(|&column| (column, Vec::new())).collect(),
    })?;
    let block_names = trees.block_names.finish(&mut context);
    let blocks = if block_names.is_empty() { Vec::new() } else { trees.blocks };
    let [rows, positions] = trees.axes.map(|axis| axis.and_then(AxisReader::finish));
    for (first, duplicate) in find_duplicates(&trees.names, &blocks, rows.as_ref()) {
        let (name, first_line) = (trees.names.get(duplicate).into(), trees.lines[first]);
        context.record_error(
            trees.lines[duplicate],
            ErrorKind::DuplicateName { what: Role::Tree, name, first_line },
        );
    }
    let (layout, warnings) = table.finish(context, trees.lines.len(), "trees")?;
    let covariate =
        |(column, values): (usize, _)| Covariate { name: table.header.names[column].clone(), values };
    let covariates = trees.covariates.into_iter().map(covariate).collect();
    let (lines, names) = (trees.lines, trees.names);
    Ok(Roster { block_names, blocks, rows, positions, covariates, lines, layout, warnings, names })
}

struct RosterCollector {
    tree: usize,
    block: Option<usize>,
    names: TreeNames,
    lines: Vec<u64>,
    block_names: FillDownColumn,
    blocks: Vec<u32>,
    axes: [Option<AxisReader>; 2],
    covariates: Vec<(usize, Vec<f64>)>,
}

impl RowVisitor for RosterCollector {
    fn visit_skipped(&mut self, row: Row) {
        self.block.map(|column| self.block_names.read(row, column));
    }

    fn visit_row(&mut self, row: Row, context: &mut ParseContext) {
        if self.lines.len() >= limits::MAX_ROSTER_TREES {
            let remedy = "split the roster by farm";
            return context.record_error(
                row.line,
                ErrorKind::Limit { what: "trees", limit: limits::MAX_ROSTER_TREES, remedy },
            );
        }
        let name = row.cell(self.tree).label();
        if name.is_empty() || row.cell(self.tree).is_ditto() {
            return context.record_error(row.line, ErrorKind::Blank(Role::Tree));
        }
        self.names.push(&name);
        self.lines.push(row.line);
        if let Some(column) = self.block {
            self.blocks.push(self.block_names.read(row, column).unwrap_or_default());
        }
        self.axes.iter_mut().flatten().for_each(|axis| axis.read(row, context));
        for (column, values) in &mut self.covariates {
            values.push(context.read_number(row, *column).unwrap_or(f64::NAN));
        }
    }
}

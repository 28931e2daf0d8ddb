//! Block tables: each block's size, variety and assumptions.

pub(crate) mod assumptions;
mod expected_crop;
mod size;

use self::assumptions::{FractionColumn, StatedRange, read_mass};
use self::expected_crop::{CropBasis, find_crop_basis, rank_crop_header, read_crop_hint};
use crate::decode::row::Row;
use crate::decode::source::Source;
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::numeral::is_missing;
use crate::options::ReadOptions;
use crate::role::Role;
use crate::table::columns::{AssignedColumn, BLOCK, Schema, TableKind};
use crate::table::layout::Layout;
use crate::table::names::NameIndex;
use crate::table::parse::ParseContext;
use crate::table::{RowVisitor, Table};
use crate::text::to_key;
use crate::unit::Unit;
use crate::warning::Warning;

const SCHEMA: Schema = Schema {
    kind: TableKind::BlockTable,
    roles: &[
        BLOCK,
        (Role::Density, &["density ?tree ?trees ?per", "trees @ ?per ?number"]),
        (
            Role::Trees,
            &[
                "trees ?number ?n ?count ?total ?per ?block",
                "tree ?number ?n ?count ?total",
                "stand count",
                "trees stand ?number",
            ],
        ),
        // "Planted" alone is more likely a year.
        (
            Role::Planted,
            &["planted trees ?number ?n ?total", "planted number", "positions ?tree ?number ?n ?total"],
        ),
        (Role::Missing, &["missing ?fraction ?trees ?tree ?per ?number"]),
        (Role::Stand, &["stand ?fraction ?trees ?tree ?per"]),
        (Role::Area, &["area ?block ?total ?per", "size @ ?block ?per", "@"]),
        (Role::RowSpacing, &["row spacing ?between", "row between", "row @"]),
        (
            Role::TreeSpacing,
            &[
                "tree spacing ?between ?per ?row",
                "trees spacing ?between",
                "trees between",
                "row per spacing",
                "tree @",
            ],
        ),
        (Role::Spacing, &["spacing ?per"]),
        (Role::Variety, &["variety ?name ?fruit"]),
        (
            Role::TreesPerRow,
            &["trees row ?per ?number ?n ?mean", "tree per row", "positions row ?per ?number"],
        ),
        (Role::Rows, &["row ?number ?n ?count ?total"]),
        (
            Role::FruitWeight,
            &[
                "fruit weight ?mean ?expected ?harvest ?per",
                "fruit size @ ?mean ?expected",
                "weight @ ?mean ?expected",
            ],
        ),
        (
            Role::Drop,
            &["drop ?fruit ?fraction ?lost ?retained ?expected ?per", "retained ?fruit ?fraction ?per"],
        ),
        (Role::PackOut, &["packout ?fraction ?expected ?per"]),
        (Role::Bin, &["bin @ ?size ?weight ?capacity ?per", "bin size", "bin weight", "bin capacity"]),
        // It has too many spellings for patterns; see `rank_crop_header`.
        (Role::ExpectedCrop, &[]),
    ],
    required_roles: &[Role::Trees, Role::Planted, Role::Area, Role::TreesPerRow],
    accepts_any_header: false,
    example: "block,trees",
};

/// Beside a roster, a table may state assumptions alone. This is tried second, since a field sheet in the same
/// workbook may have a variety too.
static SCHEMA_WITHOUT_SIZES: Schema = Schema {
    required_roles: &[Role::Variety, Role::FruitWeight, Role::Drop, Role::PackOut, Role::Bin],
    ..SCHEMA
};

/// The roles that give a number of trees, alone or with an area.
const SIZE_ROLES: [Role; 9] = [
    Role::Trees,
    Role::Planted,
    Role::TreesPerRow,
    Role::Density,
    Role::Spacing,
    Role::RowSpacing,
    Role::TreeSpacing,
    Role::Stand,
    Role::Missing,
];

/// The blocks of a farm.
#[derive(Debug, Clone, PartialEq)]
pub struct BlockTable {
    /// Each block once, in the order of the file. Never empty.
    pub blocks: Vec<Block>,
    /// Which column was used as what.
    pub layout: Layout,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

/// One block.
#[derive(Debug, Clone, PartialEq)]
pub struct Block {
    /// Its line.
    pub line: u64,
    /// Its name.
    pub name: String,
    /// Its trees, at least 1: as stated, or its planting positions less the empty ones, rounded. `None` if the
    /// table gives no sizes.
    pub trees: Option<u64>,
    /// Its area in hectares.
    pub area_ha: Option<f64>,
    /// Its variety, spelt as on the first line that has it. Either every block has one or none has.
    pub variety: Option<String>,
    /// Its rows, if their number or their length is stated.
    pub grid: Option<RowGrid>,
    /// Its whole length of row in metres, gaps included, if a spacing is stated.
    pub row_length_m: Option<f64>,
    /// The expected weight of one fruit, in grams.
    pub fruit_grams: Option<StatedRange>,
    /// The fraction of the counted fruit that does not drop, however the table states it.
    pub retained: Option<StatedRange>,
    /// The fraction of the picked fruit that is packed.
    pub pack_out: Option<StatedRange>,
    /// The capacity of one bin, in kilograms.
    pub bin_kg: Option<StatedRange>,
    /// A hint of its whole crop, in some unit that the table's blocks share.
    pub expected_crop: Option<f64>,
}

/// A block's planting positions as a rectangle.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RowGrid {
    /// The number by which its first row is known.
    pub first_row: u64,
    /// How many rows it has.
    pub row_count: u64,
    /// How many planting positions each has.
    pub trees_per_row: u64,
}

/// Reads a table of blocks with their numbers of trees, or with their areas and planting distances.
pub fn read_block_table(source: &Source, options: &ReadOptions) -> Result<BlockTable, Error> {
    let is_complete = |table: &Table| table.schema.has_required_role_in(&table.header.assigned);
    let mut table = match Table::open(source, &SCHEMA, options) {
        Ok(table) if is_complete(&table) => table,
        other => {
            Table::open(source, &SCHEMA_WITHOUT_SIZES, options).ok().filter(is_complete).map_or(other, Ok)?
        }
    };
    if table.get_column(Role::Block).is_none() {
        let is_name =
            |&column: &usize| ["name", "id"].contains(&to_key(&table.header.names[column]).as_str());
        let column = table.unassigned_columns().find(is_name);
        table.header.assigned.extend(column.map(|column| AssignedColumn::new(Role::Block, column)));
    }
    let name = table.get_column(Role::Block).ok_or_else(|| table.make_missing_error(Role::Block))?;
    if !is_complete(&table) {
        return Err(table.make_missing_error(Role::Trees));
    }
    // A bare "weight" in a larger unit is more likely the block's crop.
    table.header.assigned.retain(|used| {
        used.role != Role::FruitWeight
            || used.is_requested
            || used.phrase.has("fruit")
            || matches!(used.unit, Some(Unit::Gram | Unit::Ounce))
    });
    if options.get_header(Role::ExpectedCrop).is_none() {
        let rank = |column: usize| Some((rank_crop_header(&table.header.names[column])?, column));
        let best = table.unassigned_columns().filter_map(rank).max();
        table.header.assigned.extend(best.map(|(_, column)| AssignedColumn::new(Role::ExpectedCrop, column)));
    }
    // Nobody who measures blocks in hectares spaces trees in feet.
    let area_unit = table.get_assigned(Role::Area).and_then(|area| area.unit);
    if matches!(area_unit, Some(Unit::Hectare | Unit::SquareMetre)) {
        let spacings = [Role::Spacing, Role::RowSpacing, Role::TreeSpacing];
        for column in table.header.assigned.iter_mut().filter(|column| spacings.contains(&column.role)) {
            column.unit.get_or_insert(Unit::Metre);
        }
    }
    let columns = table.header.assigned.clone();
    let is_percentage = |used: &&AssignedColumn| {
        let is_stated = options.units.iter().any(|(role, _)| *role == used.role);
        used.unit == Some(Unit::Percent)
            && (is_stated
                || table.header.preview_cells(used.column).any(|cell| !cell.starts_with('0') && cell != "1"))
    };
    let percentages: Vec<_> = columns.iter().filter(is_percentage).map(|used| used.role).collect();
    let [drop, pack_out] = [Role::Drop, Role::PackOut].map(|role| {
        table
            .get_assigned(role)
            .map(|used| FractionColumn::new(used, table.header.preview_cells(used.column)))
    });
    let headers = table.header.names.clone();
    let (rows, mut context) = table.read(|| BlockReader {
        name,
        columns: &columns,
        headers: &headers,
        percentages: &percentages,
        drop: drop.clone(),
        pack_out: pack_out.clone(),
        ..BlockReader::default()
    })?;
    if rows.blocks.iter().any(|block| block.variety.is_some()) {
        for block in rows.blocks.iter().filter(|block| block.variety.is_none()) {
            context.record_error(block.line, ErrorKind::Blank(Role::Variety));
        }
    }
    let (layout, mut warnings) = table.finish(context, rows.blocks.len(), "blocks")?;
    warnings.extend(rows.disagreements);
    Ok(BlockTable { blocks: rows.blocks, layout, warnings })
}

#[derive(Default)]
struct BlockReader<'a> {
    name: usize,
    columns: &'a [AssignedColumn],
    headers: &'a [String],
    /// The roles whose bare numbers are percentages. Under a header with `%`, 0.05 alone could as well be 5%.
    percentages: &'a [Role],
    names: NameIndex,
    varieties: NameIndex,
    drop: Option<FractionColumn>,
    pack_out: Option<FractionColumn>,
    blocks: Vec<Block>,
    /// For cells that serve only as a check, and so need not be readable.
    unreported: Option<ParseContext>,
    disagreements: Vec<Warning>,
}

impl RowVisitor for BlockReader<'_> {
    fn visit_row(&mut self, row: Row, context: &mut ParseContext) {
        let (line, name) = (row.line, row.cell(self.name).label().into_owned());
        if self.blocks.len() >= limits::MAX_SHEET_ROWS {
            let (limit, remedy) = (limits::MAX_SHEET_ROWS, "give each block one row");
            return context.record_error(line, ErrorKind::Limit { what: "blocks", limit, remedy });
        } else if name.is_empty() || row.cell(self.name).is_ditto() {
            return context.record_error(line, ErrorKind::Blank(Role::Block));
        } else if let Some(first) = self.blocks.get(self.names.intern(&name) as usize) {
            return context.record_error(
                line,
                ErrorKind::DuplicateName { what: Role::Block, name, first_line: first.line },
            );
        }
        let area_ha = self.read_measure(Role::Area, Unit::Hectare, row, context);
        let (rows, trees_per_row) =
            (self.read_rows(row, context), self.read_grid_count(Role::TreesPerRow, row, context));
        let grid_size =
            rows.zip(trees_per_row).map(|((_, row_count), length)| row_count as f64 * length as f64);
        let trees = self
            .read_tree_count(area_ha, grid_size, row, context)
            .filter(|trees| (1.0..=limits::MAX_MAGNITUDE).contains(trees));
        // Beside a roster, a table needs no sizes.
        let has_size_column = SIZE_ROLES.into_iter().any(|role| self.find_column(role).is_some());
        if trees.is_none() && has_size_column && !context.has_error_at(line) && !context.has_missing_unit() {
            context.record_error(line, ErrorKind::MissingTreeCount(name.clone()));
        }
        let trees_as_integer = trees.map(|trees| trees as u64);
        let read_mass = |role, context: &mut ParseContext| read_mass(self.find_column(role)?, row, context);
        let block = Block {
            line,
            name,
            trees: trees_as_integer,
            area_ha,
            grid: complete_grid(rows, trees_per_row, trees_as_integer),
            row_length_m: self.read_row_length(area_ha, trees, row, context),
            fruit_grams: read_mass(Role::FruitWeight, context),
            bin_kg: read_mass(Role::Bin, context),
            expected_crop: self.read_expected_crop(area_ha, trees, row, context),
            retained: self.drop.as_mut().and_then(|column| column.read(row, context)),
            pack_out: self.pack_out.as_mut().and_then(|column| column.read(row, context)),
            variety: self.read_variety(row),
        };
        self.blocks.push(block);
    }
}

impl BlockReader<'_> {
    fn read_variety(&mut self, row: Row) -> Option<String> {
        let cell = row.cell(self.find_column(Role::Variety)?.column);
        if cell.is_ditto() {
            return self.blocks.last()?.variety.clone();
        }
        let index = self.varieties.intern(&Some(cell.label()).filter(|name| !is_missing(name))?);
        Some(self.varieties.spellings[index as usize].clone())
    }

    fn read_expected_crop(
        &self,
        area_ha: Option<f64>,
        tree_count: Option<f64>,
        row: Row,
        context: &mut ParseContext,
    ) -> Option<f64> {
        let column = self.find_column(Role::ExpectedCrop)?.column;
        let size = match find_crop_basis(&self.headers[column]) {
            CropBasis::Block => 1.0,
            // Without any areas, trees are taken to be equally far apart.
            CropBasis::Area if self.find_column(Role::Area).is_some() => area_ha?,
            CropBasis::Area | CropBasis::Tree => tree_count?,
        };
        Some(size * read_crop_hint(row, column, context)?)
    }
}

/// The grid from the first row and number of `rows`, and `trees_per_row`. `tree_count` gives the one that is missing.
fn complete_grid(
    rows: Option<(u64, u64)>,
    trees_per_row: Option<u64>,
    tree_count: Option<u64>,
) -> Option<RowGrid> {
    let (first_row, row_count) = rows.or_else(|| Some((1, tree_count?.div_ceil(trees_per_row?))))?;
    let trees_per_row = trees_per_row.or_else(|| Some(tree_count?.div_ceil(row_count)))?;
    Some(RowGrid { first_row, row_count, trees_per_row })
}

//! The rows of a field sheet, one by one.

use super::columns::Columns;
use super::extent::RowExtent;
use super::qualifiers::Qualifiers;
use super::tree::SampledTree;
use crate::decode::row::{Cell, Row};
use crate::error::ErrorKind;
use crate::limits;
use crate::numeral::{Numeral, is_bare, is_missing};
use crate::options::DecimalMark;
use crate::role::Role;
use crate::table::RowVisitor;
use crate::table::columns::AssignedColumn;
use crate::table::header::Content;
use crate::table::names::FillDownColumn;
use crate::table::parse::{ParseContext, ValueRange};
use crate::text::fold_name;
use crate::unit::Unit;
use crate::warning::Finding;

/// Fruit of one tree differ by less than this factor, which tells the list `150 160` from the number `1 250`.
const MAX_LIST_RATIO: f64 = 5.0;
/// In a note beside a blank count, these words suggest that the tree has no fruit without saying so.
const POSSIBLY_BARE_WORDS: [&str; 9] =
    ["dead", "died", "bare", "barren", "missing", "removed", "gone", "stump", "replant"];

/// Some weighed fruit.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Weighing {
    pub grams: f64,
    pub fruit_count: f64,
}

impl Weighing {
    pub fn add(&mut self, other: Self) {
        self.grams += other.grams;
        self.fruit_count += other.fruit_count;
    }

    pub fn mean(self) -> Option<f64> {
        (self.fruit_count > 0.0).then(|| self.grams / self.fruit_count)
    }
}

/// One row, which may be a tree or more of a tree above.
pub(super) struct Entry {
    /// Still without its block's name and its fruit weight.
    pub tree: SampledTree,
    pub block: Option<u32>,
    pub weighing: Weighing,
    /// Equal for the rows of one date and pick.
    pub occasion: u64,
    pub extent: RowExtent,
}

impl Entry {
    pub fn is_identified(&self) -> bool {
        self.tree.name.is_some() || (self.tree.row.is_some() && self.tree.position.is_some())
    }

    /// What tells one tree from another. Names often start again in each block, or in each row.
    pub fn get_identity(&self) -> Option<(Option<u32>, [Option<String>; 3])> {
        let SampledTree { name, row, position, .. } = &self.tree;
        let labels = [name, row, if name.is_some() { &None } else { position }];
        self.is_identified().then(|| (self.block, labels.map(|label| label.as_deref().map(fold_name))))
    }
}

pub(super) struct Entries<'a> {
    columns: &'a Columns,
    pub entries: Vec<Entry>,
    pub blocks: FillDownColumn,
    rows: FillDownColumn,
    /// The indices of the entries whose row was carried down.
    blank_rows: Vec<usize>,
    counters: FillDownColumn,
    /// The lines of quick counts without a counter, and whether each precedes the first name.
    blank_counters: Vec<(u64, bool)>,
    pub qualifiers: Qualifiers,
    /// Every fruit weight, with its line.
    pub weights: Vec<(u64, f64)>,
    /// The lines of trees that a word or a note shows to have no fruit.
    pub bare_lines: Vec<u64>,
    /// The columns of those notes.
    pub bare_columns: Vec<usize>,
}

impl<'a> Entries<'a> {
    pub fn new(columns: &'a Columns, qualifiers: Qualifiers) -> Self {
        let (entries, blocks, rows, blank_rows, weights, bare_lines, bare_columns) = Default::default();
        let (counters, blank_counters) = Default::default();
        Self {
            columns,
            entries,
            blocks,
            rows,
            blank_rows,
            counters,
            blank_counters,
            qualifiers,
            weights,
            bare_lines,
            bare_columns,
        }
    }

    /// A few blanks in the column of rows are rows that nobody recorded, and not short for the row above.
    pub fn clear_unrecorded_rows(&mut self) {
        if self.rows.has_repeats || 3 * self.blank_rows.len() <= self.entries.len() {
            self.blank_rows.iter().for_each(|&index| self.entries[index].tree.row = None);
        }
    }

    /// A blank counter is the one above, unless the sheet repeats the names of several.
    pub fn resolve_counters(&mut self, context: &mut ParseContext) {
        match self.counters.names.spellings.as_slice() {
            [] => {}
            [only] if !self.counters.has_repeats => {
                self.entries.iter_mut().for_each(|entry| entry.tree.counter = Some(only.clone()));
            }
            _ => {
                let lines =
                    self.blank_counters.iter().filter(|(_, is_first)| *is_first || self.counters.has_repeats);
                lines.for_each(|&(line, _)| context.record_error(line, ErrorKind::Blank(Role::Counter)));
            }
        }
    }

    fn read_counter(&mut self, row: Row) -> Option<String> {
        let column = self.columns.counter?;
        let index = self.counters.read(row, column);
        if index.is_none() || row.cell(column).is_blank() {
            self.blank_counters.push((row.line, index.is_none()));
        }
        Some(self.counters.names.spellings[index? as usize].clone())
    }

    /// Each weight on the row, with the number of fruit that it is the weight of.
    fn read_weighings(&self, row: Row, context: &mut ParseContext) -> Vec<Weighing> {
        let read_grams = |cell: Cell, column: &AssignedColumn, context: &mut ParseContext| {
            (!is_bare(&cell.text()))
                .then(|| context.read_measurement(cell, row, column, Unit::Gram, ValueRange::NonNegative))?
        };
        let mut weighings = Vec::new();
        for column in &self.columns.weights {
            // The "mean weight of 10 fruit" is one fruit's, and the "mean weight per 100" is not.
            let phrase = &column.phrase;
            let fruit_count =
                phrase.batch.filter(|_| phrase.is_divided || !phrase.has("mean")).map_or(1.0, f64::from);
            let per_unit = column.unit.filter(|_| phrase.is_fruit_per_unit());
            let to_weighing = |grams: f64| match per_unit.map(|unit| unit.convert(1.0, Unit::Gram)) {
                Some(unit) if grams > 0.0 => Weighing { grams: unit * unit / grams, fruit_count },
                _ => Weighing { grams, fruit_count },
            };
            for part in split_list(row.cell(column.column)) {
                weighings.extend(read_grams(part, column, context).map(to_weighing));
            }
        }
        let Some(column) = &self.columns.batch_weight else { return weighings };
        let counted =
            self.columns.batch_count.and_then(|at| context.read_count(row, at, ValueRange::Integer));
        let batch = read_grams(row.cell(column.column), column, context);
        // A mean beside the batch was worked out from it, and often rounded.
        match (batch, counted.or(column.phrase.batch.map(f64::from))) {
            (Some(grams), Some(fruit_count)) if fruit_count > 0.0 => {
                return vec![Weighing { grams, fruit_count }];
            }
            (Some(grams), _) if grams > 0.0 && weighings.is_empty() && !context.has_error_at(row.line) => {
                context.record_error(row.line, ErrorKind::Blank(Role::BatchCount));
            }
            _ => {}
        }
        weighings
    }

    /// The row's count and yield. A cell that is merged with the one above belongs to that row.
    fn read_values(
        &mut self,
        row: Row,
        is_merged: bool,
        has_quick_count: bool,
        context: &mut ParseContext,
    ) -> [Option<f64>; 2] {
        let columns = [self.columns.count, self.columns.tree_yield.as_ref().map(|used| used.column)];
        let mut is_bare_tree = false;
        let mut select = |column: usize| match row.cell(column) {
            cell if is_merged && cell.is_ditto() => None,
            Cell::Text(text) if is_bare(text) => {
                is_bare_tree = true;
                None
            }
            Cell::Text(text) if text.eq_ignore_ascii_case("none") => {
                context.record_error(row.line, ErrorKind::ZeroOrMissing(text.into()));
                None
            }
            _ => Some(column),
        };
        let [count, tree_yield] = columns.map(|column| column.and_then(&mut select));
        let count = count.and_then(|column| context.read_count(row, column, ValueRange::NonNegative));
        let yield_kg = tree_yield.zip(self.columns.tree_yield.as_ref()).and_then(|(column, used)| {
            context.read_measurement(row.cell(column), row, used, Unit::Kilogram, ValueRange::NonNegative)
        });
        if count.or(yield_kg).is_some() || is_merged || (has_quick_count && !is_bare_tree) {
            return [count, yield_kg];
        }
        let notes = || self.columns.notes.iter().map(|&column| row.cell(column).text());
        let mut columns_of_words =
            self.columns.notes.iter().copied().chain(self.columns.weights.iter().map(|used| used.column));
        if let Some(column) = columns_of_words.find(|&column| is_bare(&row.cell(column).text())) {
            is_bare_tree = true;
            self.bare_columns.extend((!self.bare_columns.contains(&column)).then_some(column));
        }
        let suggests_bare = |note: &str| {
            note.to_lowercase()
                .split(|c: char| !c.is_alphabetic())
                .any(|word| POSSIBLY_BARE_WORDS.contains(&word))
        };
        if is_bare_tree {
            self.bare_lines.push(row.line);
            context.record_finding(Finding::BareTree, row.line);
            return columns.map(|column| column.and(Some(0.0)));
        }
        // `NA` in place of the blank says that the tree was not counted.
        if columns.iter().flatten().all(|&column| row.cell(column).is_blank())
            && let Some(note) = notes().find(|note| suggests_bare(note))
        {
            context.record_error(row.line, ErrorKind::ZeroOrMissing(note.into()));
        }
        [None, None]
    }
}

impl RowVisitor for Entries<'_> {
    const REPORTS_EMPTY_LINES: bool = true;

    fn reads_column(&self, column: usize, _: Content) -> bool {
        self.columns.notes.binary_search(&column).is_ok() || self.qualifiers.trees_column == Some(column)
    }

    fn visit_skipped(&mut self, row: Row) {
        self.columns.block.map(|column| self.blocks.read(row, column));
        self.columns.row.map(|column| self.rows.read(row, column));
    }

    fn visit_row(&mut self, row: Row, context: &mut ParseContext) {
        let (columns, line) = (self.columns, row.line);
        if self.entries.len() >= limits::MAX_SHEET_ROWS {
            let (limit, remedy) = (limits::MAX_SHEET_ROWS, "list only the trees that were sampled");
            return context.record_error(line, ErrorKind::Limit { what: "rows", limit, remedy });
        }
        let is_merged = columns.tree.or(columns.position).is_some_and(|column| row.cell(column).is_ditto());
        let above = self.entries.last().map(|entry| &entry.tree);
        let read_label = |column: Option<usize>, above: Option<&Option<String>>| match row.cell(column?) {
            cell if cell.is_ditto() => above?.clone(),
            cell => Some(cell.label().into_owned()).filter(|text| !text.is_empty()),
        };
        let name = read_label(columns.tree, above.map(|tree| &tree.name));
        let position =
            read_label(columns.position, above.map(|tree| &tree.position)).filter(|text| !is_missing(text));
        let quick_count = columns.quick_count.and_then(|column| match row.cell(column) {
            cell if is_merged && cell.is_ditto() => None,
            Cell::Text(text) if is_bare(text) => Some(0.0),
            _ => context.read_count(row, column, ValueRange::NonNegative),
        });
        let counter = quick_count.and_then(|_| self.read_counter(row));
        let [count, yield_kg] = self.read_values(row, is_merged, quick_count.is_some(), context);
        let mut weighing = Weighing::default();
        for part in self.read_weighings(row, context) {
            if part.grams > 0.0 {
                weighing.add(part);
                self.weights.push((line, part.grams / part.fruit_count));
            } else if count.is_some_and(|count| count > 0.0) {
                context.record_finding(Finding::ZeroWeight, line);
            }
        }
        // A tree that was not counted, or one more weighed fruit, needs no block of its own.
        let is_recorded = count.or(yield_kg).or(quick_count).is_some();
        let read_group = |labels: &mut FillDownColumn, column: Option<usize>| match column {
            Some(column) if is_recorded || !row.cell(column).is_blank() => labels.read(row, column),
            _ => labels.above,
        };
        let (block, tree_row) =
            (read_group(&mut self.blocks, columns.block), read_group(&mut self.rows, columns.row));
        let tree_row = tree_row.map(|index| self.rows.names.spellings[index as usize].clone());
        self.blank_rows.extend(
            columns
                .row
                .filter(|&column| is_recorded && row.cell(column).is_blank())
                .map(|_| self.entries.len()),
        );
        let occasion = self.qualifiers.read(row, block, is_recorded, context);
        let extent = RowExtent::read(&columns.extent, row, context);
        let variety = columns.variety.map(|column| row.cell(column)).filter(|cell| !cell.is_ditto());
        let variety = variety.map(|cell| cell.label().into_owned()).filter(|name| !is_missing(name));
        let row = tree_row.filter(|text| !is_missing(text));
        let tree = SampledTree {
            line,
            name,
            row,
            position,
            count,
            yield_kg,
            quick_count,
            counter,
            variety,
            ..SampledTree::default()
        };
        self.entries.push(Entry { tree, block, weighing, occasion, extent });
    }
}

/// The weights in a cell that lists several (`150; 160; 155`), or else the cell.
fn split_list(cell: Cell<'_>) -> Vec<Cell<'_>> {
    let Cell::Text(text) = cell else { return vec![cell] };
    let parts = text.split([';', ' ', '/']).map(|part| part.trim_end_matches(','));
    let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
    let parse = |part: &&str| Numeral::parse_exact(part).map(|numeral| numeral.value(DecimalMark::Point));
    let values: Option<Vec<f64>> = if parts.len() > 1 { parts.iter().map(parse).collect() } else { None };
    let is_similar = |values: Vec<f64>| {
        values.iter().all(|value| (1.0 / MAX_LIST_RATIO..MAX_LIST_RATIO).contains(&(value / values[0])))
    };
    // "1/2" is a half, and "1 005" a thousand and five.
    let is_number =
        parts.iter().skip(1).any(|part| part.starts_with("00")) || (text.contains('/') && text.len() < 4);
    if !is_number && values.is_some_and(is_similar) {
        parts.into_iter().map(Cell::Text).collect()
    } else {
        vec![cell]
    }
}

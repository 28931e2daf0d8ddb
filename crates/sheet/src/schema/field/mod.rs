//! Field sheets: what was counted and weighed on the sampled trees.

mod columns;
mod entries;
mod extent;
mod extent_columns;
mod outliers;
mod parts;
mod qualifiers;
mod repeats;
pub(crate) mod tree;
mod weights;

use self::columns::{Columns, SCHEMA, list_unused_weights, may_weigh_trees};
use self::entries::{Entries, Entry};
use self::qualifiers::Qualifiers;
use self::tree::{PLAUSIBLE_FRUIT_GRAMS, SampledTree};
use crate::decode::source::Source;
use crate::error::{Error, ErrorKind};
use crate::options::ReadOptions;
use crate::role::Role;
use crate::table::Table;
use crate::table::layout::Layout;
use crate::text::{fold_name, to_key};
use crate::warning::Warning;

/// The header that is documented to mean one fruit, and so is never ambiguous.
const FRUIT_WEIGHT: &str = "weight_g";

/// The trees of a field sheet.
#[derive(Debug, Clone, PartialEq)]
pub struct FieldSheet {
    /// Each tree once, in the order of the sheet. Never empty.
    pub trees: Vec<SampledTree>,
    /// Which column was used as what.
    pub layout: Layout,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

/// Reads a field sheet.
///
/// Summaries and rows with nothing recorded are skipped, and the rows of one tree are joined; the warnings
/// name every such line. Worksheets named after [`ReadOptions::block_names`] are read as those blocks.
pub fn read_field_sheet(source: &Source, options: &ReadOptions) -> Result<FieldSheet, Error> {
    let is_block = |name: &str| options.block_names.iter().any(|block| fold_name(block) == fold_name(name));
    let mut tables = Table::open_all(source, &SCHEMA, options, is_block)?;
    if tables.len() == 1 {
        return read_table(tables.swap_remove(0), options);
    }
    let names: Vec<String> = tables.iter().filter_map(Table::worksheet_name).collect();
    let mut combined: Option<FieldSheet> = None;
    for (mut table, name) in tables.into_iter().zip(&names) {
        table.source = table.source.named(&format!("{}, worksheet {name}", source.name()));
        let mut sheet = read_table(table, options)?;
        sheet.trees.iter_mut().for_each(|tree| _ = tree.block.get_or_insert_with(|| name.clone()));
        sheet.warnings = sheet
            .warnings
            .into_iter()
            .map(|warning| Warning::InWorksheet(name.clone(), warning.into()))
            .collect();
        (sheet.layout.file, sheet.layout.worksheet) = (source.name().into(), Some(names.join(", ")));
        let Some(all) = &mut combined else {
            combined = Some(sheet);
            continue;
        };
        let list_keys =
            |layout: &Layout| layout.columns.iter().map(|column| to_key(&column.header)).collect::<Vec<_>>();
        if list_keys(&all.layout) != list_keys(&sheet.layout) {
            return Err(Error::input(source.name(), ErrorKind::SeveralWorksheets(names)));
        }
        all.trees.append(&mut sheet.trees);
        all.warnings.append(&mut sheet.warnings);
        all.layout.tables.0.append(&mut sheet.layout.tables.0);
        sheet.layout.ignored_columns.retain(|header| !all.layout.ignored_columns.contains(header));
        all.layout.ignored_columns.append(&mut sheet.layout.ignored_columns);
    }
    combined.ok_or_else(|| Error::input(source.name(), ErrorKind::Empty))
}

fn read_table(mut table: Table, options: &ReadOptions) -> Result<FieldSheet, Error> {
    let mut warnings = Vec::new();
    let columns = Columns::new(&mut table, options, &mut warnings)?;
    let unread = table.clone();
    let (mut rows, mut context) = table.read(|| Entries::new(&columns, Qualifiers::new(&unread, options)))?;
    rows.clear_unrecorded_rows();
    let has_names = rows.entries.iter().any(Entry::is_identified);
    if let Some(kind) = rows.qualifiers.find_error(&table, options, has_names) {
        return Err(table.make_error(kind));
    } else if options.repeats.is_some() && !has_names {
        return Err(table.make_missing_error(Role::Tree));
    }
    rows.resolve_counters(&mut context);
    table.inferred.zero_lines = rows.bare_lines;
    let blocks = rows.blocks.finish(&mut context);
    let groups = repeats::group_rows(&rows.entries, &mut context);
    let name_block = |(block, tree): (Option<u32>, SampledTree)| SampledTree {
        block: block.map(|index| blocks[index as usize].clone()),
        ..tree
    };
    let trees = parts::assemble_trees(&groups, &columns.extent, options.repeats, &mut context);
    let trees: Vec<_> = trees.into_iter().map(name_block).collect();
    let (mut layout, row_warnings) = table.finish(context, trees.len(), "trees with a count or a yield")?;
    layout
        .ignored_columns
        .retain(|name| rows.bare_columns.iter().all(|&at| table.header.names.get(at) != Some(name)));
    warnings.extend(row_warnings);

    let has_yields = trees.iter().any(|tree| tree.yield_kg.is_some());
    let weights = outliers::sort_positive(rows.weights);
    if let Some(grams) = outliers::get_median(&weights) {
        if let Some(weight) = columns.weights.iter().find(|weight| may_weigh_trees(weight, &table))
            && !has_yields
            && weights::are_tree_yields(&trees, grams)
        {
            let column = table.header.names[weight.column].clone();
            if column != FRUIT_WEIGHT {
                let whole = "a tree's whole crop";
                return Err(table.make_error(ErrorKind::AmbiguousWeight {
                    column,
                    whole,
                    role: Role::Yield,
                }));
            }
            warnings.push(Warning::WeightsLikeCrops);
        }
        warnings.extend((!PLAUSIBLE_FRUIT_GRAMS.contains(&grams)).then_some(Warning::UnlikelyWeight(grams)));
    } else if !has_yields {
        warnings.extend(
            Some(list_unused_weights(&table)).filter(|names| !names.is_empty()).map(Warning::UnusedWeights),
        );
    }
    warnings.extend(outliers::find_outliers(&trees, &weights));
    Ok(FieldSheet { trees, layout, warnings })
}

//! How many trees there are, and where: from options or a block table.

use std::collections::HashMap;
use std::path::Path;

use windrow_crop::{Block, Factor, Measure, Settings, Survey, Uncertain};
use windrow_sheet::{FieldSheet, Layout, ReadOptions, Role, StatedRange, TableKind, fold_name};

use super::session::Session;
use crate::error::{DataErrorKind, Error, Result};
use crate::request::farm::FarmOptions;
use crate::request::value::{ByBlock, Count, Parsed};

/// A block table, whose layout is added to `layouts`. Beside a roster it needs no sizes.
pub fn read_blocks(
    session: &mut Session,
    path: &Path,
    options: &ReadOptions,
    has_roster: bool,
    layouts: &mut Vec<Layout>,
) -> Result<Vec<windrow_sheet::Block>> {
    let mut table = windrow_sheet::read_block_table(&session.open_input(path)?, options)?;
    let file = &table.layout.file;
    if !has_roster && table.blocks.iter().any(|block| block.trees.is_none()) {
        return Err(Error::in_data(file, None, DataErrorKind::AreasOnly));
    }
    session.add_file_warnings(file, &table.warnings);
    // A roster lists the trees that stand, which the rows give only roughly.
    if has_roster
        && table.layout.column(Role::TreesPerRow).is_some()
        && table.layout.column(Role::Trees).is_none()
    {
        table.blocks.iter_mut().for_each(|block| block.trees = None);
    }
    layouts.push(table.layout);
    Ok(table.blocks)
}

/// A line of a block table as the model takes it.
pub fn convert_block(block: &windrow_sheet::Block) -> Block {
    // The reader has checked that each range is ordered and within the bounds of an `Uncertain`.
    let convert =
        |range: Option<StatedRange>| range.and_then(|range| Uncertain::between(range.low, range.high).ok());
    let factors =
        [("drop", block.retained), ("pack-out", block.pack_out)].into_iter().filter_map(|(name, range)| {
            Some(Factor { name: name.to_owned(), multiplier: convert(range)?, acts_on: Measure::Fruit })
        });
    Block {
        name: block.name.clone(),
        trees: block.trees,
        hectares: block.area_ha,
        variety: block.variety.clone(),
        fruit_grams: convert(block.fruit_grams),
        factors: factors.collect(),
        bin_kg: convert(block.bin_kg),
        expected_crop: block.expected_crop,
    }
}

/// Checks the sheet's varieties against those of the blocks. If the blocks have none, they take the sheet's, provided
/// that it gives each of them exactly one. `survey` has the sheet's trees in order.
pub fn reconcile_varieties(survey: &mut Survey, sheet: &FieldSheet) -> Result<()> {
    let block_indices: HashMap<String, usize> =
        survey.blocks.iter().map(|block| block.name.clone()).zip(0..).collect();
    let is_stated = survey.blocks.iter().any(|block| block.variety.is_some());
    let mut varieties: Vec<Option<String>> =
        survey.blocks.iter().map(|block| block.variety.clone()).collect();
    let mut spellings = HashMap::new();
    for (tree, record) in survey.sample.iter().zip(&sheet.trees) {
        let listed = survey.roster.as_ref().zip(tree.roster_index);
        let block = listed
            .map(|(roster, index)| &roster.block_names()[roster.block_of(index)])
            .or(tree.block.as_ref());
        let (Some(block), Some(actual)) = (block, &record.variety) else { continue };
        let Some(&index) = block_indices.get(block) else { continue };
        let folded = fold_name(actual);
        let spelling = spellings.entry(folded.clone()).or_insert(actual);
        let expected = varieties[index].get_or_insert_with(|| spelling.to_string());
        if fold_name(expected) != folded {
            let kind = DataErrorKind::VarietyMismatch {
                block: block.clone(),
                actual: actual.clone(),
                expected: expected.clone(),
            };
            return if is_stated {
                Err(Error::in_data(&sheet.layout.file, Some(record.line), kind))
            } else {
                Ok(())
            };
        }
    }
    let has_all_blocks =
        survey.roster.as_ref().is_none_or(|roster| roster.block_names().len() == varieties.len());
    if has_all_blocks && varieties.iter().all(Option::is_some) {
        survey.blocks.iter_mut().zip(varieties).for_each(|(block, variety)| block.variety = variety);
    }
    Ok(())
}

/// Refuses a blank in a block table's drop or pack-out that no option fills, since it would count as no loss at all.
/// The scopes in `settings` are spelt as in `survey`.
pub fn require_complete_factors(
    table: &[windrow_sheet::Block],
    layouts: &[Layout],
    survey: &Survey,
    settings: &Settings,
) -> Result<()> {
    let Some(layout) = layouts.iter().find(|layout| layout.kind == TableKind::BlockTable) else {
        return Ok(());
    };
    let mut stated: Vec<&Factor> = survey.blocks.iter().flat_map(|block| &block.factors).collect();
    stated.sort_by_key(|factor| &factor.name);
    stated.dedup_by_key(|factor| &factor.name);
    for (block, record) in survey.blocks.iter().zip(table) {
        let is_in_scope = |scope: &String| *scope == block.name || block.variety.as_ref() == Some(scope);
        let scoped = settings.scoped_factors.iter().filter(|factor| is_in_scope(&factor.scope));
        let applied = block.factors.iter().chain(&settings.factors).chain(scoped.map(|factor| &factor.value));
        if let Some(factor) =
            stated.iter().find(|factor| !applied.clone().any(|own| own.has_same_name(factor)))
        {
            let kind =
                DataErrorKind::BlockFactorMissing { block: block.name.clone(), factor: factor.name.clone() };
            return Err(Error::in_data(&layout.file, Some(record.line), kind));
        }
    }
    Ok(())
}

/// Spells the block or variety of each factor and contract as the survey does.
pub fn respell_scopes(settings: &mut Settings, survey: &Survey) {
    let roster_names = survey.roster.iter().flat_map(|roster| roster.block_names());
    let names =
        survey.blocks.iter().flat_map(|block| block.variety.iter().chain([&block.name])).chain(roster_names);
    let factor_scopes = settings.scoped_factors.iter_mut().map(|factor| &mut factor.scope);
    for scope in factor_scopes
        .chain(settings.decisions.scoped_contracts.iter_mut().map(|contract| &mut contract.scope))
    {
        let folded = fold_name(scope);
        if !names.clone().any(|name| name == scope)
            && let Some(name) = names.clone().find(|name| fold_name(name) == folded)
        {
            scope.clone_from(name);
        }
    }
}

/// The blocks of `--trees`.
pub fn list_stated_blocks(trees: &[Parsed<ByBlock<Count>>]) -> Vec<Block> {
    trees.iter().map(|stated| Block::new(&stated.block, stated.value.0)).collect()
}

/// Adds the stated areas, and gives each block one spelling across the options and files.
pub fn complete_survey(options: &FarmOptions, survey: &mut Survey) -> Result<()> {
    if survey.blocks.is_empty() && survey.roster.is_none() {
        let message =
            "the number of trees is missing; give --trees N, a block table with --blocks, or a --roster";
        return Err(Error::invalid_option("trees", message));
    }
    let mut spellings = HashMap::new();
    let mut respell =
        |name: &mut String| name.clone_from(spellings.entry(fold_name(name)).or_insert_with(|| name.clone()));
    for name in survey.roster.iter().flat_map(|roster| roster.block_names()) {
        respell(&mut name.clone());
    }
    survey.blocks.iter_mut().for_each(|block| respell(&mut block.name));
    survey.sample.iter_mut().filter_map(|tree| tree.block.as_mut()).for_each(&mut respell);

    for area in &options.hectares {
        let (mut name, hectares) = (area.block.clone(), area.value.0);
        respell(&mut name);
        let subject = if name.is_empty() { "the farm".to_owned() } else { format!("block {name:?}") };
        match survey.blocks.iter_mut().find(|block| block.name == name) {
            Some(block) if block.hectares.is_some() => {
                return Err(Error::invalid_option(
                    "hectares",
                    format!("the area of {subject} is given twice; give it once"),
                ));
            }
            Some(block) => block.hectares = Some(hectares),
            None if survey
                .roster
                .as_ref()
                .is_some_and(|roster| !name.is_empty() || roster.block_names() == [""]) =>
            {
                survey.blocks.push(Block { name, hectares: Some(hectares), ..Block::default() })
            }
            None if name.is_empty() => {
                return Err(Error::invalid_option(
                    "hectares",
                    format!(
                        "--hectares needs a block on a farm with blocks; write --hectares BLOCK={hectares}"
                    ),
                ));
            }
            None => {
                return Err(Error::invalid_option(
                    "hectares",
                    format!("--hectares names {subject}, which has no number of trees; check its spelling"),
                ));
            }
        }
    }
    Ok(())
}

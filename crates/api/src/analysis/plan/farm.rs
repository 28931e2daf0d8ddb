//! What a plan takes from a list of blocks: where their trees stand, and how much each is expected to crop.

use std::collections::BTreeSet;

use windrow_crop::{
    Block, Roster, RosterColumns, RosterError, TreeNames, Uncertain, estimate_relative_crops,
};
use windrow_sheet::{RowGrid, fold_name};

use crate::error::{Error, Result};
use crate::input::roster::Listing;
use crate::result::plan::CropHint;

/// A roster of every planting position in the blocks that have a grid, and of trees numbered from 1 in the others.
/// `table` is the block table that `blocks` came from, or is empty.
pub fn generate_roster(blocks: &[Block], table: &[windrow_sheet::Block]) -> Result<(Roster, Listing)> {
    let get_grid = |block: usize| table.get(block)?.grid;
    let count_positions = |block: usize| match get_grid(block) {
        Some(grid) => grid.row_count.saturating_mul(grid.trees_per_row),
        None => blocks[block].trees.unwrap_or_default(),
    };
    let total = (0..blocks.len()).map(count_positions).fold(0, u64::saturating_add);
    let total = total.try_into().unwrap_or(usize::MAX);
    if total > Roster::MAX_TREES {
        return Err(RosterError::TooManyTrees { trees: total }.into());
    }
    let distinct: BTreeSet<_> = blocks.iter().map(|block| fold_name(&block.name)).collect();
    if distinct.len() < blocks.len() || (blocks.len() > 1 && distinct.contains("")) {
        let message = "give each --trees a block name of its own, as in --trees East=900 --trees West=900";
        return Err(Error::invalid_option("trees", message));
    }
    let has_grids = table.iter().any(|block| block.grid.is_some());
    let (mut trees, mut block_indices, mut coordinates) = (TreeNames::default(), Vec::new(), Vec::new());
    for (block, index) in
        (0..blocks.len()).flat_map(|block| (0..count_positions(block)).map(move |index| (block, index)))
    {
        block_indices.push(block as u32);
        if let Some(RowGrid { first_row, trees_per_row, .. }) = get_grid(block) {
            let (row, position) = (first_row + index / trees_per_row, 1 + index % trees_per_row);
            trees.push(&format!("R{row}-T{position}"));
            coordinates.push((row as f64, position as f64));
        } else {
            trees.push(&(index + 1).to_string());
            coordinates.extend(has_grids.then_some((f64::NAN, f64::NAN)));
        }
    }
    let (rows, positions) = has_grids.then(|| coordinates.into_iter().unzip()).unzip();
    let names = blocks.iter().map(|block| block.name.clone()).collect();
    let columns = RosterColumns {
        trees,
        blocks: Some((names, block_indices)),
        rows,
        positions,
        ..RosterColumns::default()
    };
    let title = if has_grids { "the rows of the block table" } else { "the trees as numbered from 1" };
    Ok((Roster::new(columns)?, Listing::Shape(title.to_owned())))
}

/// Each block's stated value, or the others' mean where it has none; all 1 if no block has one.
fn fill_with_mean(values: Vec<Option<f64>>) -> Vec<f64> {
    let stated_count = values.iter().flatten().count() as f64;
    let mean = if stated_count > 0.0 { values.iter().flatten().sum::<f64>() / stated_count } else { 1.0 };
    values.into_iter().map(|value| value.unwrap_or(mean)).collect()
}

/// The product of each block's factors, times its fruit weight if `includes_fruit_weight`.
pub fn compute_multipliers(blocks: &[Block], includes_fruit_weight: bool) -> Vec<f64> {
    let get_grams =
        |block: &Block| block.fruit_grams.as_ref().filter(|_| includes_fruit_weight).map(Uncertain::median);
    let multiply_factors = |block: &Block| {
        block
            .factors
            .iter()
            .map(|factor| factor.multiplier.median())
            .reduce(|product, factor| product * factor)
    };
    let grams = fill_with_mean(blocks.iter().map(get_grams).collect());
    let factors = fill_with_mean(blocks.iter().map(multiply_factors).collect());
    grams.into_iter().zip(factors).map(|(grams, factor)| grams * factor).collect()
}

/// Each block's expected fraction of the packed crop, and the best hint of it that `table` has.
/// `None` if it has nothing but numbers of trees.
pub fn estimate_crop_fractions(
    blocks: &[Block],
    table: &[windrow_sheet::Block],
) -> Option<(CropHint, Vec<f64>)> {
    let has_assumptions = blocks.iter().any(|block| block.fruit_grams.is_some() || !block.factors.is_empty());
    let (hint, mut crops) = match estimate_relative_crops(blocks) {
        Some(crops) if blocks.iter().any(|block| block.expected_crop > Some(0.0)) => {
            (CropHint::StatedCrop, crops)
        }
        Some(areas) => (CropHint::Area, areas),
        None if has_assumptions || has_gaps(table) => {
            (CropHint::Trees, blocks.iter().map(|block| block.trees.unwrap_or(1) as f64).collect())
        }
        None => return None,
    };
    let multipliers = compute_multipliers(blocks, hint == CropHint::Trees);
    crops.iter_mut().zip(multipliers).for_each(|(crop, multiplier)| *crop *= multiplier);
    let total: f64 = crops.iter().sum();
    (blocks.len() > 1).then(|| (hint, crops.iter().map(|crop| crop / total).collect()))
}

/// Whether some planting positions of a grid have no tree.
pub fn has_gaps(table: &[windrow_sheet::Block]) -> bool {
    let mut grids = table.iter().filter_map(|block| block.grid.zip(block.trees));
    grids.any(|(grid, trees)| trees < grid.row_count.saturating_mul(grid.trees_per_row))
}

//! The trees of a field sheet as the model takes them.

use std::collections::HashMap;

use windrow_crop::{Part, SampledTree};
use windrow_sheet::{Block, FieldSheet, fold_name};

use crate::error::{DataErrorKind, Error, Result};

/// `roster_indices` has each tree's index in the roster, or is empty. `blocks` turns lengths of row into trees.
pub fn build_sample(
    sheet: &FieldSheet,
    roster_indices: &[usize],
    blocks: &[Block],
) -> Result<Vec<SampledTree>> {
    let by_name: HashMap<String, &Block> =
        blocks.iter().map(|block| (fold_name(&block.name), block)).collect();
    // The block's own trees to the metre allow for its gaps, which a counted length includes.
    let count_trees = |tree: &windrow_sheet::SampledTree, length_m: f64| {
        let block = match (&tree.block, blocks) {
            (None, [only]) => Some(only),
            (name, _) => name.as_ref().and_then(|name| by_name.get(&fold_name(name)).copied()),
        };
        let tree_count = block.and_then(|block| Some(length_m * block.trees? as f64 / block.row_length_m?));
        tree_count
            .ok_or_else(|| Error::in_data(&sheet.layout.file, Some(tree.line), DataErrorKind::SpacingMissing))
    };
    let convert_part = |&windrow_sheet::Part { fraction, amount, side }: &_| Part {
        fraction,
        amount,
        side: side.map(str::to_owned),
    };
    let convert = |(index, tree): (usize, &windrow_sheet::SampledTree)| {
        Ok(SampledTree {
            block: tree.block.clone(),
            line: Some(tree.line),
            count: tree.count,
            fruit_grams: tree.weight_g,
            yield_kg: tree.yield_kg,
            roster_index: roster_indices.get(index).copied(),
            tree_count: tree
                .length_m
                .map(|length_m| count_trees(tree, length_m))
                .transpose()?
                .or(tree.tree_count),
            parts: tree.parts.iter().map(convert_part).collect(),
            quick_count: tree.quick_count,
            counter: tree.counter.clone(),
        })
    };
    sheet.trees.iter().enumerate().map(convert).collect()
}

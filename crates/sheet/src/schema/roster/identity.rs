//! Matches the trees of a field sheet to the lines of a roster.

use foldhash::HashMap;

use super::Roster;
use crate::schema::field::tree::SampledTree;
use crate::text::{fold_into, fold_name};

/// Sampled trees by name or position, and then by block if both files have blocks.
type SampleIndex = HashMap<String, HashMap<Option<usize>, Vec<usize>>>;

/// Trees, by index from 0, among which a field sheet's trees can be matches.
pub trait TreeList {
    /// The number of trees.
    fn count_trees(&self) -> usize;
    /// A tree's name.
    fn get_name(&self, tree: usize) -> &str;
    /// The names of the blocks; empty if there are none.
    fn get_block_names(&self) -> &[String];
    /// The index of a tree's block among those names.
    fn get_block_index(&self, tree: usize) -> Option<usize>;
    /// A tree's row and position as written; `None` for one that the list lacks.
    fn get_labels(&self, tree: usize) -> [Option<String>; 2];
}

impl Roster {
    /// For each sampled tree, the trees of this roster that it could be; see [`locate_trees`].
    pub fn locate(&self, sample: &[SampledTree]) -> Vec<Vec<usize>> {
        locate_trees(self, sample)
    }
}

impl TreeList for Roster {
    fn count_trees(&self) -> usize {
        self.tree_count()
    }

    fn get_name(&self, tree: usize) -> &str {
        self.name(tree)
    }

    fn get_block_names(&self) -> &[String] {
        &self.block_names
    }

    fn get_block_index(&self, tree: usize) -> Option<usize> {
        self.blocks.get(tree).map(|&block| block as usize)
    }

    fn get_labels(&self, tree: usize) -> [Option<String>; 2] {
        [&self.rows, &self.positions].map(|axis| Some(axis.as_ref()?.label(tree)))
    }
}

/// For each sampled tree, the trees of the roster that it could be: one if all is well, none if the
/// roster lacks it, and several if the sheet needs a block or row column to tell them apart.
///
/// Trees are matched by name within their block, as [`fold_name`] compares names. The row decides among
/// trees of the same name. A tree without a name is matched by row and position.
pub fn locate_trees(roster: &impl TreeList, sample: &[SampledTree]) -> Vec<Vec<usize>> {
    let blocks: HashMap<String, usize> =
        roster.get_block_names().iter().map(|name| fold_name(name)).zip(0..).collect();
    let (mut by_name, mut by_position) = (SampleIndex::default(), SampleIndex::default());
    for (index, tree) in sample.iter().enumerate() {
        let block = tree.block.as_deref().filter(|_| !blocks.is_empty());
        let block = block.map(|name| blocks.get(&fold_name(name)).copied().unwrap_or(usize::MAX));
        let (index_by_key, key) = match (&tree.name, &tree.row, &tree.position) {
            (Some(name), ..) => (&mut by_name, fold_name(name)),
            (None, Some(row), Some(position)) => (&mut by_position, get_position_key(row, position)),
            _ => continue,
        };
        index_by_key.entry(key).or_default().entry(block).or_default().push(index);
    }

    let (mut matches, mut name) = (vec![Vec::new(); sample.len()], String::new());
    for tree in 0..roster.count_trees() {
        fold_into(roster.get_name(tree), &mut name);
        let position_matches = match (!by_position.is_empty()).then(|| roster.get_labels(tree)) {
            Some([Some(row), Some(position)]) => by_position.get(&get_position_key(&row, &position)),
            _ => None,
        };
        for by_block in by_name.get(&name).into_iter().chain(position_matches) {
            let in_block = roster.get_block_index(tree).and_then(|block| by_block.get(&Some(block)));
            by_block
                .get(&None)
                .into_iter()
                .chain(in_block)
                .flatten()
                .for_each(|&index| matches[index].push(tree));
        }
    }
    for (candidates, tree) in matches.iter_mut().zip(sample).filter(|(candidates, _)| candidates.len() > 1) {
        if let Some(row) = tree.row.as_deref().map(fold_name) {
            candidates.retain(|&candidate| {
                roster.get_labels(candidate)[0].as_deref().is_none_or(|label| fold_name(label) == row)
            });
        }
    }
    matches
}

fn get_position_key(row: &str, position: &str) -> String {
    format!("{}\n{}", fold_name(row), fold_name(position))
}

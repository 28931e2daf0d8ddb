//! The tree names of a roster, and the detection of duplicates among them.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::axis::Axis;
use crate::limits;
use crate::text::{fold_into, fold_name};

/// Concatenated names, which take a quarter of the memory of one `String` each.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct TreeNames {
    text: String,
    ends: Vec<usize>,
}

impl TreeNames {
    pub fn push(&mut self, name: &str) {
        self.text.push_str(name);
        self.ends.push(self.text.len());
    }

    pub fn get(&self, tree: usize) -> &str {
        let start = tree.checked_sub(1).and_then(|before| self.ends.get(before));
        self.ends.get(tree).map_or("", |&end| &self.text[start.copied().unwrap_or(0)..end])
    }
}

/// The first few pairs of trees that are one tree listed twice, in order of the second.
pub(super) fn find_duplicates(names: &TreeNames, blocks: &[u32], rows: Option<&Axis>) -> Vec<(usize, usize)> {
    let in_block = find_duplicates_by_group(names, |tree| (blocks.get(tree).copied(), None));
    // Where trees are numbered along each row most names repeat; a few repeats are mistakes.
    let mut pairs = match rows {
        Some(rows) if 3 * in_block.len() >= names.ends.len() => find_duplicates_by_group(names, |tree| {
            (blocks.get(tree).copied(), Some(rows.values[tree].to_bits()))
        }),
        _ => in_block,
    };
    pairs.sort_unstable_by_key(|&(_, duplicate)| duplicate);
    pairs.truncate(limits::MAX_LISTED);
    pairs
}

/// Sorting hashes needs less memory and time than a map of a million names.
fn find_duplicates_by_group(
    names: &TreeNames,
    group: impl Fn(usize) -> (Option<u32>, Option<u64>),
) -> Vec<(usize, usize)> {
    let mut folded = String::new();
    let hash_tree = |tree| {
        fold_into(names.get(tree), &mut folded);
        (FixedState::default().hash_one((&folded, group(tree))), tree)
    };
    let mut hashes: Vec<(u64, usize)> = (0..names.ends.len()).map(hash_tree).collect();
    hashes.sort_unstable();
    let is_duplicate = |&(first, duplicate): &(usize, usize)| {
        let (name, other) = (names.get(first), names.get(duplicate));
        group(first) == group(duplicate) && (name == other || fold_name(name) == fold_name(other))
    };
    let runs = hashes.chunk_by(|a, b| a.0 == b.0);
    runs.flat_map(|run| run[1..].iter().map(|&(_, duplicate)| (run[0].1, duplicate)))
        .filter(is_duplicate)
        .collect()
}

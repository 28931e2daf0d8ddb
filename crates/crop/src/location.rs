//! References to lines, blocks and trees in messages.

use std::fmt;

/// Where a sampled tree is to be found in the user's records.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RecordLocation {
    /// On this line of the file.
    Line(u64),
    /// At this position in the sample, from 1.
    Position(usize),
}

impl fmt::Display for RecordLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Position(position) => write!(f, "sampled tree {position}"),
        }
    }
}

/// The names of some blocks. The first twenty are displayed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Names(pub Vec<String>);

impl fmt::Display for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format_list(self.0.iter().take(20).map(|name| format!("{name:?}")), self.0.len()))
    }
}

/// The `shown` items, and how many more there are of `count` in all.
pub(crate) fn format_list(shown: impl Iterator<Item = String>, count: usize) -> String {
    let shown: Vec<String> = shown.collect();
    match count.saturating_sub(shown.len()) {
        0 => shown.join(", "),
        others => format!("{} and {others} more", shown.join(", ")),
    }
}

/// " in block NAME", or nothing for an undivided orchard.
pub(crate) fn format_in_block(block: &str) -> String {
    if block.is_empty() { String::new() } else { format!(" in block {block:?}") }
}

pub(crate) fn format_block_name(block: &str) -> String {
    if block.is_empty() { "the orchard".to_owned() } else { format!("block {block:?}") }
}

/// The first few of a set of trees, by name, for a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeNameList {
    /// Up to ten trees, each as its block (empty if none) and its name.
    pub first: Vec<(String, String)>,
    /// How many there are in all.
    pub count: usize,
}

impl TreeNameList {
    const MAX_SHOWN: usize = 10;

    /// `None` when there are no trees to name.
    pub(crate) fn from_trees<'a>(mut trees: impl Iterator<Item = (&'a str, &'a str)>) -> Option<Self> {
        let shown = trees.by_ref().take(Self::MAX_SHOWN);
        let first: Vec<_> = shown.map(|(block, tree)| (block.to_owned(), tree.to_owned())).collect();
        let count = first.len() + trees.count();
        (count > 0).then_some(Self { first, count })
    }
}

impl fmt::Display for TreeNameList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = self.first.iter().map(|(block, tree)| match block.as_str() {
            "" => format!("{tree:?}"),
            _ => format!("{tree:?} (block {block:?})"),
        });
        write!(f, "{} {}", if self.count == 1 { "tree" } else { "trees" }, format_list(named, self.count))
    }
}

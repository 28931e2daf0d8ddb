//! Maps of the blocks that a plan visits.

use std::collections::BTreeMap;

use windrow_crop::Roster;

use crate::result::plan::PlanResult;
use windrow_report::chart::{self, Chart, Plot};

const BLOCKS_PER_MAP: usize = 4;
pub(super) const MAX_MAPPED_BLOCKS: usize = 12 * BLOCKS_PER_MAP;
/// Lettered rows that a map's caption places.
const MAX_KEY_ENTRIES: usize = 26;

impl PlanResult {
    /// None unless the roster has rows.
    pub(super) fn build_maps(&self) -> Vec<Chart> {
        let plot = |(block, name): (usize, &String)| {
            let coordinates = self.roster.list_coordinates(block);
            let locate =
                |tree: usize| coordinates[self.roster.members(block).binary_search(&(tree as u32)).ok()?];
            Plot {
                name: name.clone(),
                trees: coordinates.iter().copied().flatten().collect(),
                chosen: self.chosen.iter().filter_map(|chosen| locate(chosen.tree)).collect(),
                counted: self.counted.iter().copied().filter_map(locate).collect(),
            }
        };
        let visited =
            self.roster.block_names().iter().enumerate().filter(|&(block, _)| self.blocks[block].chosen > 0);
        let plots = visited.map(plot).filter(|plot| !plot.chosen.is_empty());
        let plots: Vec<Plot> = plots.take(MAX_MAPPED_BLOCKS).collect();
        let plant = [&self.words.plant.one, &self.words.plant.many].map(String::as_str);
        let map = |plots| chart::field_map("Where to count", "Row", "Position in the row", plant, plots);
        let key = [
            self.format_label_key("row", 0, Roster::row),
            self.format_label_key("position", 1, Roster::position),
        ]
        .concat();
        plots.chunks(BLOCKS_PER_MAP).map(|plots| map(plots).with_caption(key.trim())).collect()
    }

    /// Where the rows or positions to visit are drawn, if they are named by letters. Otherwise empty.
    fn format_label_key(
        &self,
        noun: &str,
        axis: usize,
        coordinate: fn(&Roster, usize) -> Option<f64>,
    ) -> String {
        let lettered = self.chosen.iter().filter_map(|chosen| {
            let (label, at) = (chosen.labels[axis].as_deref()?, coordinate(&self.roster, chosen.tree)?);
            let digits = label.trim_start_matches(char::is_alphabetic).trim();
            (digits.parse() != Ok(at)).then_some((at as u64, label))
        });
        let lettered: BTreeMap<u64, &str> = lettered.collect();
        let step = lettered.len().div_ceil(MAX_KEY_ENTRIES).max(1);
        let pairs: Vec<_> =
            lettered.iter().step_by(step).map(|(at, label)| format!("{label} at {at}")).collect();
        if pairs.is_empty() { String::new() } else { format!("The map has {noun} {}. ", pairs.join(", ")) }
    }
}

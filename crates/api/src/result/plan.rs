//! The result of `plan`.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use windrow_crop::{BlockPlan, MoreTrees, Precision, Roster};
use windrow_dist::Level;
use windrow_sheet::Layout;

use super::metrics::Metrics;
use super::outcome::Outcome;
use super::record::{ColumnRecord, list_columns};
use crate::words::Words;

/// The result of planning.
#[derive(Debug, Clone)]
pub struct PlanResult {
    /// The orchard.
    pub roster: Roster,
    /// The trees to count, in walking order; none if the precision is reached already.
    pub chosen: Vec<ChosenTree>,
    /// Each block's part, if there are trees to count.
    pub blocks: Vec<BlockPlan>,
    /// The trees counted before, by index in the roster.
    pub counted: Vec<usize>,
    /// What each block's expected fraction of the crop rests on, and those fractions, if they decided the allocation.
    pub expected_crop: Option<(CropHint, Vec<f64>)>,
    /// Whether the roster lists planting positions, some of which have no tree.
    pub has_gaps: bool,
    /// Why that many trees, if a precision was asked for.
    pub sizing: Option<Sizing>,
    /// The name of the file that holds the sheet, if one was written.
    pub sheet: Option<String>,
    /// The command that reads the sheet back. It holds paths, so only the terminal shows it.
    pub next_command: Option<String>,
    /// What the trees and fruit are called.
    pub words: Words,
    /// Which columns of each input were used.
    pub layouts: Vec<Layout>,
}

/// What a block table shows of each block's crop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CropHint {
    /// A column of expected or earlier crops.
    StatedCrop,
    /// The areas.
    Area,
    /// The standing trees and any fruit weights.
    Trees,
}

/// One tree to count.
#[derive(Debug, Clone)]
pub struct ChosenTree {
    /// Its index in the roster.
    pub tree: usize,
    /// Its row and position as the roster writes them; `None` for a column that the roster lacks.
    pub labels: [Option<String>; 2],
}

/// The number of trees that a precision takes.
#[derive(Debug, Clone)]
pub struct Sizing {
    /// The precision asked for.
    pub goal: Precision,
    /// The probability of the range that it is asked of.
    pub level: Level,
    /// What the number rests on.
    pub basis: Basis,
    /// Whether the number takes credit for the roster's positions and covariates.
    pub has_roster: bool,
    /// `None` if the trees counted so far are enough.
    pub more: Option<MoreTrees>,
}

/// What is known of how much the trees vary.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
pub enum Basis {
    /// A guessed coefficient of variation.
    #[serde(rename = "guessed_variation")]
    Guess(f64),
    /// A pilot of this many trees, which are not part of the sample.
    #[serde(rename = "pilot_trees")]
    Pilot(usize),
    /// The trees counted so far, which give this precision.
    #[serde(rename = "precision_so_far")]
    Counted(f64),
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct PlanRecord<'a> {
    sample: usize,
    counted: usize,
    trees: usize,
    precision: Option<SizingRecord>,
    blocks: IndexMap<&'a String, &'a BlockPlan>,
    chosen: Vec<ChosenTreeRecord<'a>>,
    columns: Vec<ColumnRecord<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct SizingRecord {
    goal: Precision,
    level: Level,
    basis: Basis,
    chance: f64,
    even_chance_trees: u64,
}

#[derive(Serialize, JsonSchema)]
struct ChosenTreeRecord<'a> {
    tree: &'a str,
    block: Option<&'a str>,
    row: Option<&'a str>,
    position: Option<&'a str>,
    probability: f64,
}

impl PlanResult {
    pub(crate) fn has_blocks(&self) -> bool {
        self.roster.block_names() != [""]
    }

    pub(crate) fn get_block_name(&self, tree: usize) -> &str {
        &self.roster.block_names()[self.roster.block_of(tree)]
    }

    pub(crate) fn to_record(&self) -> PlanRecord<'_> {
        let chosen =
            self.chosen.iter().map(|ChosenTree { tree, labels: [row, position] }| ChosenTreeRecord {
                tree: self.roster.name(*tree),
                block: self.has_blocks().then(|| self.get_block_name(*tree)),
                row: row.as_deref(),
                position: position.as_deref(),
                probability: self.blocks[self.roster.block_of(*tree)].probability,
            });
        PlanRecord {
            sample: self.chosen.len(),
            counted: self.counted.len(),
            trees: self.roster.trees(),
            precision: self.sizing.as_ref().map(|&Sizing { goal, level, basis, ref more, .. }| {
                SizingRecord {
                    goal,
                    level,
                    basis,
                    chance: more.as_ref().map_or(1.0, |more| more.chance),
                    even_chance_trees: more.as_ref().map_or(0, |more| more.even_chance_trees),
                }
            }),
            blocks: self
                .roster
                .block_names()
                .iter()
                .zip(&self.blocks)
                .filter(|_| self.has_blocks())
                .collect(),
            chosen: chosen.collect(),
            columns: list_columns(&self.layouts),
        }
    }
}

impl Outcome for PlanResult {
    fn get_layouts(&self) -> &[Layout] {
        &self.layouts
    }

    /// Which trees are chosen depends on the seed, so only the numbers are guarded.
    fn record_metrics(&self, metrics: &mut Metrics) {
        metrics.add_exact("sample", self.chosen.len() as f64);
        for (name, block) in self.roster.block_names().iter().zip(&self.blocks) {
            let prefix = if name.is_empty() { String::new() } else { format!("blocks.{name}.") };
            metrics.add_exact(format!("{prefix}probability"), block.probability);
        }
    }
}

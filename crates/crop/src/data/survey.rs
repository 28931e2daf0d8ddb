//! What is known about a farm: its blocks and the trees that were sampled.

use super::factor::Factor;
use super::part::Part;
use super::roster::Roster;
use super::uncertain::Uncertain;
use crate::limits;
use crate::location::RecordLocation;

/// The input of [`estimate`](crate::estimate).
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// The parts of the farm; one unnamed block when it is not divided. With a roster, they need no trees.
    pub blocks: Vec<Block>,
    /// The sampled trees, in any order.
    pub sample: Vec<SampledTree>,
    /// Every tree on the farm. Each sampled tree then needs its index in it.
    pub roster: Option<Roster>,
}

impl Survey {
    /// The most trees that a block may have.
    pub const MAX_TREES: u64 = limits::MAX_TREES_PER_BLOCK;
    /// The most blocks that a farm may have.
    pub const MAX_BLOCKS: usize = limits::MAX_BLOCKS;

    /// An undivided orchard of `trees` trees.
    pub fn new(trees: u64, sample: impl IntoIterator<Item = SampledTree>) -> Self {
        Self { blocks: vec![Block::new("", trees)], sample: sample.into_iter().collect(), roster: None }
    }
}

/// A part of the farm that is sampled and reported on its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// Its name, spelt as in the sample and the roster.
    pub name: String,
    /// How many trees it has, the sampled ones included. Needed unless there is a roster.
    pub trees: Option<u64>,
    /// Its area, for figures per hectare.
    pub hectares: Option<f64>,
    /// Its variety. Either every block has one or none has.
    pub variety: Option<String>,
    /// The expected weight of one fruit, used if nothing was weighed in this block.
    pub fruit_grams: Option<Uncertain>,
    /// Its own factors. Each replaces the farm's factor of the same name.
    pub factors: Vec<Factor>,
    /// The capacity of one of its picking bins, in kilograms.
    pub bin_kg: Option<Uncertain>,
    /// A hint of its whole crop, such as last season's, in any unit that the blocks share.
    pub expected_crop: Option<f64>,
}

impl Block {
    /// A block with a known number of trees.
    pub fn new(name: impl Into<String>, trees: u64) -> Self {
        Self { name: name.into(), trees: Some(trees), ..Self::default() }
    }

    /// Sets its variety.
    #[must_use]
    pub fn with_variety(self, variety: impl Into<String>) -> Self {
        Self { variety: Some(variety.into()), ..self }
    }
}

/// One record of a field sheet. `None` is "not recorded"; a count or yield of zero is a bare tree.
///
/// A record is one whole tree unless `tree_count` or `parts` says otherwise. Its count and yield are what was seen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SampledTree {
    /// Its block. Needed when the farm has several and no roster.
    pub block: Option<String>,
    /// Its index in the roster, if there is one.
    pub roster_index: Option<usize>,
    /// Its line in the user's file, for messages.
    pub line: Option<u64>,
    /// The number of fruit on it.
    pub count: Option<f64>,
    /// The mean weight of one of its fruit. Zero is taken as not weighed.
    pub fruit_grams: Option<f64>,
    /// The weight of its whole crop. It takes precedence over `count` times `fruit_grams`.
    pub yield_kg: Option<f64>,
    /// The number of trees that it covers, if it is a panel or a length of row. It need not be whole.
    pub tree_count: Option<f64>,
    /// The parts that were counted; empty for all of it.
    pub parts: Vec<Part>,
    /// A count of all of it by eye or camera, which the records with a careful value as well calibrate.
    pub quick_count: Option<f64>,
    /// Who or what made the quick count. Each counter has a calibration of its own.
    pub counter: Option<String>,
}

impl SampledTree {
    /// A tree whose fruit were counted.
    pub fn counted(count: f64) -> Self {
        Self { count: Some(count), ..Self::default() }
    }

    /// A tree whose whole crop was weighed.
    pub fn harvested(yield_kg: f64) -> Self {
        Self { yield_kg: Some(yield_kg), ..Self::default() }
    }

    /// A tree with `limb_count` limbs, of which a random few have these `counts`.
    pub fn from_limbs(counts: &[f64], limb_count: u32) -> Self {
        Self::from_parts(counts.iter().map(|&count| Part::new(f64::from(limb_count).recip(), count)))
    }

    /// A tree whose fruit were counted on these parts.
    pub fn from_parts(parts: impl IntoIterator<Item = Part>) -> Self {
        let parts = Vec::from_iter(parts);
        Self {
            count: parts.iter().map(|part| part.amount).reduce(|sum, count| sum + count),
            parts,
            ..Self::default()
        }
    }

    /// Makes it a panel or a length of row with this many trees.
    #[must_use]
    pub fn with_tree_count(self, tree_count: f64) -> Self {
        Self { tree_count: Some(tree_count), ..self }
    }

    /// Adds a quick count.
    #[must_use]
    pub fn with_quick_count(self, quick_count: f64) -> Self {
        Self { quick_count: Some(quick_count), ..self }
    }

    /// The number of whole trees that its count and yield stand for.
    pub fn observed_tree_count(&self) -> f64 {
        let fraction = self.parts.iter().map(|part| part.fraction).reduce(|sum, fraction| sum + fraction);
        self.tree_count.unwrap_or(1.0) * fraction.unwrap_or(1.0)
    }

    /// Adds the mean weight of one fruit.
    #[must_use]
    pub fn with_fruit_grams(self, grams: f64) -> Self {
        Self { fruit_grams: Some(grams), ..self }
    }

    /// Where to find it in the user's records, given its index in the sample.
    pub(crate) fn locate(&self, index: usize) -> RecordLocation {
        self.line.map_or(RecordLocation::Position(index + 1), RecordLocation::Line)
    }

    /// Places the tree in a block.
    #[must_use]
    pub fn in_block(self, block: impl Into<String>) -> Self {
        Self { block: Some(block.into()), ..self }
    }
}

//! The limits on a survey and its settings.

pub(crate) const MAX_TREES_PER_BLOCK: u64 = 1_000_000_000_000;
pub(crate) const MAX_BLOCKS: usize = 5_000;
pub(crate) const MAX_FACTORS: usize = 20;
pub(crate) const MIN_DRAWS: usize = 100;
pub(crate) const MAX_ROSTER_TREES: usize = 20_000_000;
pub(crate) const MAX_COVARIATES: usize = 16;
pub(crate) const MAX_COUNTERS: usize = 100;

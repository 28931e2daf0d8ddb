//! The choices that shape an estimate.

use windrow_dist::Level;

use crate::data::factor::Factor;
use crate::data::farm::Scoped;
use crate::data::uncertain::Uncertain;
use crate::decide::decisions::Decisions;
use crate::error::EstimateError;
use crate::limits;
use crate::model::normal::NormalPriors;

/// The options of [`estimate`](crate::estimate). The defaults suit a plain field sheet.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// How trees vary.
    pub model: Model,
    /// The probability of every interval.
    pub level: Level,
    /// Fixes the simulation; it never changes the data.
    pub seed: u64,
    /// How many harvests to simulate. `None` takes 20,000 over the number of blocks, but at least 4,000,
    /// and more for a level or assurance near 100%.
    pub draws: Option<usize>,
    /// Multipliers shared by all trees, such as fruit drop and pack-out.
    pub factors: Vec<Factor>,
    /// Factors for one block or variety. Each replaces the farm's or the block's own factor of the same name.
    pub scoped_factors: Vec<Scoped<Factor>>,
    /// The weight of one fruit in other years, used when the sheet has no weights and a block states none.
    pub fruit_grams: Option<Uncertain>,
    /// The questions to answer from the totals.
    pub decisions: Decisions,
}

impl Settings {
    /// The minimum number of draws.
    pub const MIN_DRAWS: usize = limits::MIN_DRAWS;
    /// The maximum of draws times blocks.
    pub const MAX_DRAWS: usize = 10_000_000;

    const DEFAULT_DRAWS: usize = 20_000;
    const MIN_DEFAULT_DRAWS: usize = 4_000;
    /// The draws beyond the furthest quantile asked for: by default, and at least.
    const DEFAULT_DRAWS_IN_TAIL: f64 = 100.0;
    const MIN_DRAWS_IN_TAIL: f64 = 5.0;
    /// The maximum of the default number of draws.
    const MAX_DEFAULT_DRAWS: usize = 1_000_000;

    pub(crate) fn choose_draw_count(&self, block_count: usize) -> Result<usize, EstimateError> {
        let assurance = self.decisions.assurance.get();
        let tail = self.level.tail_probabilities().0.min(assurance).min(1.0 - assurance);
        let count_draws_for_tail = |in_tail: f64| (in_tail / tail).round() as usize;
        let default = (Self::DEFAULT_DRAWS / block_count).max(Self::MIN_DEFAULT_DRAWS);
        let default =
            count_draws_for_tail(Self::DEFAULT_DRAWS_IN_TAIL).clamp(default, Self::MAX_DEFAULT_DRAWS);
        let max_draw_count = Self::MAX_DRAWS / block_count;
        let (draw_count, min_draw_count) = (
            self.draws.unwrap_or(default.min(max_draw_count)),
            count_draws_for_tail(Self::MIN_DRAWS_IN_TAIL),
        );
        if !(Self::MIN_DRAWS..=max_draw_count).contains(&draw_count) {
            Err(EstimateError::BadDrawCount { draw_count, max_draw_count })
        } else if draw_count < min_draw_count {
            Err(EstimateError::TooFewTailDraws { draw_count, min_draw_count })
        } else {
            Ok(draw_count)
        }
    }
}

/// How trees vary within a block.
#[derive(Clone, Debug, Default)]
pub enum Model {
    /// Bare and skewed trees, with partial pooling of blocks. It needs no priors and has no unit.
    #[default]
    Auto,
    /// The textbook model: counts and fruit weights are independent and normal in each block.
    Normal(Box<NormalPriors>),
}

//! The errors of this crate, and the size limits that they report.

/// The maximum number of harvests in one simulation.
pub const MAX_DRAWS: usize = 10_000_000;

/// The maximum number of trees in one harvest.
pub const MAX_TREES: u64 = 1_000_000_000_000;

/// Why a simulation could not run.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SimError {
    /// No draws, or more than [`MAX_DRAWS`].
    #[error("the number of draws is {0}; use from 1 to {MAX_DRAWS}")]
    DrawCount(usize),

    /// More than [`MAX_TREES`].
    #[error("the number of trees is {0}; use at most {MAX_TREES:e}")]
    TreeCount(u64),

    /// The per-tree path would exceed its work limit.
    #[error(
        "{draw_count} draws of {tree_count} trees would exceed the limit of {limit:e} trees simulated one by one; {}",
        if *forced {
            "use fewer draws or trees, or do not ask for every tree to be simulated"
        } else {
            "these distributions are too heavy-tailed for the approximation, so use fewer draws or trees"
        }
    )]
    WorkLimitExceeded {
        /// The requested number of draws.
        draw_count: usize,
        /// The number of trees in each draw.
        tree_count: u64,
        /// The limit for these laws.
        limit: f64,
        /// Whether the per-tree path was requested.
        forced: bool,
    },

    /// A total overflowed.
    #[error(
        "a harvest with {0} is too large to compute; check the parameters (those of a lognormal are logarithms)"
    )]
    Overflow(String),

    /// The caller's callback returned `Break`.
    #[error("the simulation was cancelled")]
    Cancelled,

    /// A law could not be drawn.
    #[error(transparent)]
    Law(#[from] windrow_dist::Error),
}

#![doc = include_str!("../README.md")]

mod approximate;
mod batch;
mod error;
mod exact;
mod forecast;
mod moments;
mod per_tree;
mod simd_rng;
mod simulation;
mod streams;
mod tree;
mod warning;

pub use error::{MAX_DRAWS, MAX_TREES, SimError};
pub use forecast::{Forecast, TreePriors};
pub use simulation::{Harvests, PathCounts, Simulation};
pub use streams::{Stream, Streams};
pub use tree::TreeLaws;
pub use warning::SimWarning;
/// The distributions and summaries that this crate takes and gives.
pub use windrow_dist as dist;

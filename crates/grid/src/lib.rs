#![doc = include_str!("../README.md")]

mod axis;
mod error;
mod fit;
mod joint;
mod normal;
mod region;
mod sampler;
mod warning;
mod weights;

pub use axis::Axis;
pub use error::{GridError, MAX_CELLS, MAX_POINTS};
pub use fit::Parameter;
pub use joint::Joint;
pub use normal::NormalSample;
pub use region::Region;
pub use sampler::Sampler;
pub use warning::{GridWarning, Side};
/// The distributions and summaries that this crate takes and gives.
pub use windrow_dist as dist;

#![doc = include_str!("../README.md")]

mod convolve;
mod counting;
mod curves;
#[cfg(feature = "serde")]
mod deserialise;
mod error;
mod freq_tab;
mod kde;
mod law;
mod level;
mod numeric;
mod outcome;
mod pmf;
pub mod special;
mod summary;
pub mod triangle;
pub mod variate;
pub mod vector;

pub use curves::{Cdf, Hazard, Survival, Tail};
pub use error::{Error, MAX_POINTS, NotationErrorKind};
pub use freq_tab::FreqTab;
pub use kde::Kde;
pub use law::{Family, Law, NestedLaw};
pub use level::Level;
pub use numeric::linspace;
pub use outcome::Outcome;
pub use pmf::{Pmf, Sampler};
pub use summary::{McError, Summary, compute_quantiles};

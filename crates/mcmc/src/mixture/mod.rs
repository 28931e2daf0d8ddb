//! Finite mixtures: how many groups a column of numbers holds, and each one's share and parameters.
//!
//! ```
//! use windrow_mcmc::mixture::{self, Family, Observations, Settings};
//!
//! // Days with 0 to 9 death notices (Hasselblad 1969).
//! let days = [162, 267, 271, 185, 111, 61, 27, 8, 3, 1];
//! let data = Observations::from_table((0..10).map(f64::from).zip(days))?;
//!
//! // Left to choose, it finds that one wide group is enough.
//! let fit = mixture::fit(&data, &Settings::default())?;
//! assert_eq!((fit.groups.len(), fit.model.family), (1, Family::NegativeBinomial));
//!
//! let two = Settings { family: Some(Family::Poisson), components: Some(2), ..Settings::default() };
//! let fit = mixture::fit(&data, &two)?;
//! let lower = fit.parameter("rate[1]").ok_or("no such parameter")?;
//! assert!(fit.converged && (1.1..1.5).contains(&lower.summary.median));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Components describe the density, and [`Group`]s are the sets of them that the data show to be separate. A
//! fit infers how the values were recorded, compares families and numbers of components by marginal likelihood,
//! and samples the chosen model. Cost follows the number of distinct rows. The limits are constants of
//! [`Settings`] and [`Observations`].
//!
//! [`multivariate`] fits several columns together, and a [`FittedModel`] of either kind scores new rows.

mod agreement;
mod check;
mod data;
mod error;
mod family;
mod fit;
mod fitted;
mod fitted_model;
mod limits;
mod model;
mod moments;
pub mod multivariate;
mod normal_components;
mod prediction;
mod progress;
mod result;
mod select;
mod settings;
mod size;
#[cfg(test)]
mod tests;

pub use self::agreement::compute_adjusted_rand_index;
pub use self::check::warning::MixtureWarning;
pub use self::data::heaping::Heaping;
pub use self::data::observations::{Censoring, Observation, Observations};
pub use self::error::{EntryErrorKind, MixtureError};
pub use self::family::Family;
pub use self::fit::{fit, fit_with_progress};
pub use self::fitted::frequencies::{Bin, Frequencies};
pub use self::fitted::groups::{Boundary, Group};
pub use self::fitted_model::{FittedGroup, FittedModel};
pub use self::model::layout::PriorUsed;
pub use self::model::predictive::PredictiveCheck;
pub use self::model::spec::Model;
pub use self::moments::ClassMoments;
pub use self::normal_components::find_normal_components;
pub use self::prediction::{OUTLIER_TAIL_PROBABILITY, Predictions};
pub use self::progress::Progress;
pub use self::result::Fit;
pub use self::select::choice::Candidate;
pub use self::settings::{Priors, Settings};
pub use self::size::Size;

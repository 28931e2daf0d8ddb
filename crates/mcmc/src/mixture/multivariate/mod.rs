//! Mixtures of several columns: how many groups the rows form, and each one's share and profile.
//!
//! ```
//! use windrow_mcmc::mixture::FittedModel;
//! use windrow_mcmc::mixture::multivariate::{self, Settings, Table};
//!
//! // Two parallel bands, which neither column shows alone.
//! let length: Vec<f64> = (0..200).map(|row| 10.0 * f64::from(row).sin()).collect();
//! let offsets = (0..200).map(|row| f64::from(row % 2) * 3.0 + 0.4 * f64::from(row * row).cos());
//! let width: Vec<f64> = length.iter().zip(offsets).map(|(length, offset)| length + offset).collect();
//!
//! let table = Table::from_columns(&[("length", &length), ("width", &width)])?;
//! let fit = multivariate::fit(&table, &Settings { components: Some(2), ..Settings::default() })?;
//! assert!((fit.groups[0].share.median - 0.5).abs() < 0.05);
//!
//! let predictions = FittedModel::from_multivariate(&fit).predict(&[1.0, 1.1, 1.0, 3.9, 1.0, 40.0])?;
//! assert_ne!(predictions.groups[0], predictions.groups[1]);
//! assert_eq!(predictions.outliers, [false, false, true]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Components are normal or Student t, on columns that may be transformed to remove a skew. EM compares models by
//! marginal likelihood, components that are not separate are merged into groups, and a Gibbs sampler draws from
//! the selected model. The limits are constants of [`Table`].

// Imports run from `fitted` to `select`, `model` and `data`.
pub(super) mod data;
mod fit;
pub(super) mod fitted;
mod matrix;
mod model;
pub(super) mod result;
mod select;
mod settings;
mod summary;
#[cfg(test)]
mod tests;
mod warning;

pub use self::data::table::Table;
pub use self::fit::{fit, fit_with_progress};
pub use self::result::{Fit, Group, Model};
pub use self::settings::Settings;
pub use self::warning::Warning;

//! Earlier forecasts against what was delivered, and the correction that they teach.
//!
//! ```
//! use windrow_crop::history::{SeasonRecord, apply_history};
//! use windrow_crop::{HarvestPosterior, SampledTree, Settings, Survey};
//!
//! let survey = Survey::new(1000, [48.0, 52.0, 50.0, 51.0, 49.0, 50.0].map(SampledTree::harvested));
//! let history = [("2024", 45e3, 52e3), ("2025", 60e3, 71e3), ("2026", 38e3, 42e3)]
//!     .map(|(season, forecast_kg, actual_kg)| SeasonRecord::new(season, forecast_kg, actual_kg));
//!
//! let settings = Settings::default();
//! let mut posterior = HarvestPosterior::fit(&survey, &settings)?;
//! let correction = apply_history(&history, &mut posterior)?;
//! assert!((1.1..1.2).contains(&correction.bias.median));
//! assert!(posterior.summarize()?.farm.net.weight_kg.is_some_and(|kg| kg.median > 55e3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each module imports only from those in the groups before it.
mod error;
mod factors;

mod record;

mod model;

mod correction;
mod review;

pub use self::correction::{HistoryCorrection, UncorrectedForecast, apply_history};
pub use self::error::{HistoryError, HistoryWarning};
pub use self::factors::{StatedFactors, StatedFactorsError};
pub use self::record::{SeasonRecord, validate_history};
pub use self::review::{Comparison, Delivery, Review, SavedForecast, SavedTotal, review_forecast};

#![doc = include_str!("../README.md")]

// Shared types; these import from no layer.
mod context;
mod error;
mod files;
mod outputs;
mod warning;
mod weight_unit;
mod words;

// The layers. Each imports only from those listed before it.
pub mod request;

pub mod result;

mod input;

mod analysis;

mod draws;

mod view;

mod run;

pub mod study;

pub mod regression;

pub use context::{DEFAULT_SEED, Destination, NamedInput, Progress, ProgressCallback, RunContext};
pub use draws::NamedDraws;
pub use error::{DataError, DataErrorKind, Error, OptionErrorKind};
pub use outputs::StagedOutputs;
pub use request::Request;
pub use request::style::OptionStyle;
pub use result::AnalysisResult;
pub use run::{Response, format_warnings, run_analysis};
pub use weight_unit::{UnknownWeightUnit, WeightUnit};
pub use windrow_report::Warning;
pub use windrow_sheet::{ColumnValues, Source};
pub use words::{Noun, Words, WordsError};
pub use {
    windrow_crop as crop, windrow_dist as dist, windrow_mcmc as mcmc, windrow_report as report,
    windrow_sheet as sheet,
};

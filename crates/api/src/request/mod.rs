//! What to compute. Each option is declared once, as a field: its name in kebab case is the command's flag and
//! the study file's key, and its doc comment is the help text.

pub(crate) mod command;
pub(crate) mod decisions;
pub(crate) mod diagnose;
pub(crate) mod estimate;
pub(crate) mod farm;
pub(crate) mod grid;
pub(crate) mod mixture;
pub(crate) mod options;
pub(crate) mod plan;
pub(crate) mod predict;
pub(crate) mod reading;
pub(crate) mod review;
pub(crate) mod rules;
pub(crate) mod season;
pub(crate) mod simulate;
pub(crate) mod style;
pub(crate) mod value;

pub use self::command::Request;
pub use self::decisions::{DecisionOptions, FactorOptions, StatedAmount};
pub use self::diagnose::DiagnoseRequest;
pub use self::estimate::{EstimateRequest, ModelName, ModelOptions};
pub use self::farm::{FarmOptions, Hectares, RosterOptions};
pub use self::grid::{Bounds, GridModelOptions, GridRequest};
pub use self::mixture::{ChainCount, MixtureRequest, TrueGroup, Truncation};
pub use self::options::{CommandSpec, OptionKind, OptionSpec, Setting, list_commands};
pub use self::plan::{Fraction, PlanRequest};
pub use self::predict::PredictRequest;
pub use self::reading::{FieldOptions, FileLines, ReadOptions, UnitOptions};
pub use self::review::{DeliveryStage, ReviewRequest};
pub use self::season::{SeasonOptions, StatedDate, StatedRelation};
pub use self::simulate::{SimulateRequest, SimulationOptions};
pub use self::value::{ByBlock, Count, FilePath, Named, Parsed};

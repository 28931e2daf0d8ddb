#![doc = include_str!("../README.md")]

// Shared vocabulary; these import from no layer.
mod categorical;
mod error;
mod limits;
mod location;
mod measure;
mod parallel;
mod warning;

// The layers. Each imports only from those listed before it.
mod data;

mod design;

mod model;

mod predict;

mod decide;

// The entry point, which joins the layers.
mod estimate;
pub mod evaluation;
mod grading;
mod harvest;
mod settings;
mod survey_warnings;

// Models that add their draws to a fitted harvest.
pub mod history;
pub mod sizes;

pub use data::expected_crop::estimate_relative_crops;
pub use data::factor::{Factor, FactorError, Stage};
pub use data::farm::Scoped;
pub use data::part::Part;
pub use data::roster::error::RosterError;
pub use data::roster::names::TreeNames;
pub use data::roster::{Covariate, Roster, RosterColumns};
pub use data::survey::{Block, SampledTree, Survey};
pub use data::uncertain::{Uncertain, UncertainError};
pub use decide::advice::Advice;
pub use decide::decisions::{Amount, Answers, ContainerKind, Containers, Contract, Decisions, Simulated};
pub use decide::effort::{
    Calibration, DesignSummary, PanelSummary, PartSummary, PartTradeoff, QuickCountSummary,
};
pub use decide::first_plan::{Variation, trees_needed, trees_needed_with_roster};
pub use decide::forecast::MoreTrees;
pub use decide::precision::Precision;
pub use design::classical::Interval;
pub use design::plan::{BlockPlan, Plan, PlanError, PlanRequest, SampleSize, plan};
pub use error::{DesignError, EstimateError};
pub use estimate::estimate;
pub use estimate::posterior::HarvestPosterior;
pub use grading::{GradeTotals, Grading};
pub use harvest::{Assumptions, BlockHarvest, Forecast, Harvest, Totals, VarietyHarvest};
pub use location::{Names, RecordLocation, TreeNameList};
pub use measure::{ByMeasure, Measure};
pub use model::normal::{MeanAndSdPriors, NormalFit, NormalPriors};
pub use predict::factors::{Source, VarianceContribution};
pub use predict::joint_draws::JointDraws;
pub use settings::{Model, Settings};
pub use warning::{RosterWarning, Warning};
/// The distributions and summaries that this crate takes and gives.
pub use windrow_dist as dist;

//! What each analysis computed. A result keeps the library types; its record is the JSON form.

pub(crate) mod cross_check;
pub(crate) mod diagnose;
pub(crate) mod estimate;
pub(crate) mod grid;
pub(crate) mod metrics;
pub(crate) mod mixture;
pub(crate) mod multivariate;
pub(crate) mod outcome;
pub(crate) mod plan;
pub(crate) mod predict;
pub(crate) mod record;
pub(crate) mod review;
pub(crate) mod season;
pub(crate) mod simulate;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::cross_check::CrossCheck;
use self::diagnose::DiagnoseRecord;
pub use self::diagnose::DiagnoseResult;
use self::estimate::EstimateRecord;
pub use self::estimate::EstimateResult;
use self::grid::GridRecord;
pub use self::grid::{GridResult, Marginal, Quantity, Refit, Update};
pub use self::metrics::{Metric, Metrics};
use self::mixture::MixtureRecord;
pub use self::mixture::MixtureResult;
use self::multivariate::MultivariateRecord;
pub use self::multivariate::{MultivariateResult, ScoredRow};
use self::outcome::Outcome;
use self::plan::PlanRecord;
pub use self::plan::{Basis, ChosenTree, PlanResult, Sizing};
use self::predict::PredictRecord;
pub use self::predict::{PredictResult, RowCounts};
use self::review::ReviewRecord;
pub use self::review::{HistoryUpdate, ReviewResult};
pub use self::season::{FactorRecord, SeasonResult};
use self::simulate::SimulateRecord;
pub use self::simulate::{SimulateResult, Simulated};

/// The result of the [`Request`](crate::Request) variant of the same name. A mixture of several columns, or with
/// labels, gives `MultivariateMixture`.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's type describes it")]
pub enum AnalysisResult {
    Estimate(Box<EstimateResult>),
    Plan(Box<PlanResult>),
    Review(Box<ReviewResult>),
    Simulate(Box<SimulateResult>),
    Grid(Box<GridResult>),
    Mixture(Box<MixtureResult>),
    Diagnose(Box<DiagnoseResult>),
    Predict(Box<PredictResult>),
    MultivariateMixture(Box<MultivariateResult>),
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "a record exists only while it is serialised")]
pub(crate) enum AnalysisRecord<'a> {
    Estimate(EstimateRecord<'a>),
    Plan(PlanRecord<'a>),
    Review(ReviewRecord<'a>),
    Simulate(SimulateRecord<'a>),
    Grid(GridRecord<'a>),
    Mixture(MixtureRecord<'a>),
    Diagnose(DiagnoseRecord<'a>),
    Predict(PredictRecord<'a>),
    MultivariateMixture(MultivariateRecord<'a>),
}

impl AnalysisResult {
    pub(crate) fn as_outcome(&self) -> &dyn Outcome {
        match self {
            Self::Estimate(result) => &**result,
            Self::Plan(result) => &**result,
            Self::Simulate(result) => &**result,
            Self::Grid(result) => &**result,
            Self::Mixture(result) => &**result,
            Self::Review(result) => &**result,
            Self::Diagnose(result) => &**result,
            Self::Predict(result) => &**result,
            Self::MultivariateMixture(result) => &**result,
        }
    }

    pub(crate) fn to_record(&self) -> AnalysisRecord<'_> {
        match self {
            Self::Estimate(result) => AnalysisRecord::Estimate(result.to_record()),
            Self::Plan(result) => AnalysisRecord::Plan(result.to_record()),
            Self::Simulate(result) => AnalysisRecord::Simulate(result.to_record()),
            Self::Grid(result) => AnalysisRecord::Grid(result.to_record()),
            Self::Mixture(result) => AnalysisRecord::Mixture(result.to_record()),
            Self::Review(result) => AnalysisRecord::Review(result.to_record()),
            Self::Diagnose(result) => AnalysisRecord::Diagnose(result.to_record()),
            Self::Predict(result) => AnalysisRecord::Predict(result.to_record()),
            Self::MultivariateMixture(result) => AnalysisRecord::MultivariateMixture(result.to_record()),
        }
    }
}

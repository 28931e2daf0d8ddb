//! The errors of this crate, and the size limits that they report.

/// The maximum number of cells in a grid. An array over them takes 400 MB.
pub const MAX_CELLS: usize = 50_000_000;

/// The maximum number of points on one axis.
pub const MAX_POINTS: usize = 1_000_000;

/// Why a grid could not be built, updated or read.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum GridError {
    #[error("the axis {axis:?} has {point_count} points; use from 2 to {MAX_POINTS}")]
    PointCount { axis: String, point_count: usize },

    #[error(
        "the axis {axis:?} runs from {low} to {high}; use finite, increasing bounds wide enough for distinct points"
    )]
    Bounds { axis: String, low: f64, high: f64 },

    #[error("the grid would have {cell_count} cells and the limit is {MAX_CELLS}; use fewer points")]
    TooManyCells { cell_count: f64 },

    #[error("a grid needs at least one axis")]
    NoAxes,

    #[error("the axis {axis:?} is named twice; name each axis once")]
    RepeatedAxis { axis: String },

    #[error("no axis is named {axis:?}; the axes are {known:?}")]
    UnknownAxis { axis: String, known: Vec<String> },

    #[error("{value} is outside the axis {axis:?}, which runs from {low} to {high}")]
    OutsideAxis { axis: String, value: f64, low: f64, high: f64 },

    #[error(
        "the prior {prior} gives no probability to the values that {axis:?} can take; change the prior or the bounds"
    )]
    EmptyPrior { axis: String, prior: String },

    #[error("the prior {prior} of {axis:?} has infinite density at {point}; choose bounds that exclude it")]
    InfinitePrior { axis: String, prior: String, point: f64 },

    #[error("the prior {prior} of {axis:?} is discrete; use a continuous one, such as a normal or a gamma")]
    DiscretePrior { axis: String, prior: String },

    #[error("the log-likelihood is {value} at {point:?}; it must be finite, or minus infinity")]
    Likelihood { value: f64, point: Vec<f64> },

    #[error("a log-likelihood of shape {shape:?} does not broadcast to a grid of shape {grid:?}")]
    ShapeMismatch { shape: Vec<usize>, grid: Vec<usize> },

    #[error("every cell of the grid has probability 0; check the data, the priors and the bounds")]
    ZeroMass,

    #[error("a sample needs at least one value")]
    EmptySample,

    #[error("the sample's {statistic} is {value}, which is out of range; check the data")]
    Sample { statistic: &'static str, value: f64 },

    #[error(
        "all {size} values are {value}, so their sd cannot be estimated; add more varied data, or fix the sd"
    )]
    ZeroVariance { size: u64, value: f64 },

    #[error(
        "no grid fits the posterior of {axis:?}, which is improper or too extreme to compute; use a more informative prior, in the unit of the data"
    )]
    FitFailed { axis: String },
}

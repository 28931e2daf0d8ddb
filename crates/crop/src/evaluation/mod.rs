//! Measures estimates against farms whose every tree is known: simulated ones, and real censuses.
//!
//! ```
//! use windrow_crop::evaluation::{BlockSpec, FarmSpec, SamplingDesign, Scores};
//!
//! let spec = FarmSpec::from_block(BlockSpec::new(10, 20));
//! let scores = Scores::from_trials(200, |seed| spec.simulate(seed)?.run_trial(SamplingDesign::Random(10), seed))?;
//! assert!((0.84..0.96).contains(&scores.model.coverage()));
//! # Ok::<(), windrow_crop::evaluation::EvaluationError>(())
//! ```

mod census;
mod counting;
mod recorded;
mod score;
mod simulator;
mod varieties;

pub use census::{AdviceOutcome, Census, EvaluationError, SamplingDesign};
pub use counting::{CountingMethod, QuickCountSpec};
pub use recorded::LimbCensus;
pub use score::{IntervalScore, Scores, Trial};
pub use simulator::{BlockSpec, FarmSpec, FruitWeightSpec, Subgroup, TreeDistribution};
pub use varieties::{VarietyFarmSpec, VarietyScores};

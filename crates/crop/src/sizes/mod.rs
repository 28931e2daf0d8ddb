//! Size classes and cartons, from measurements of single fruit.
//!
//! ```
//! use windrow_crop::sizes::{Grade, SizeModel, SizeSurvey, SizeUnit, SizedFruit};
//! use windrow_crop::{HarvestPosterior, SampledTree, Settings, Survey};
//!
//! let survey = Survey::new(1000, [74.0, 65.0, 89.0, 70.0].map(SampledTree::counted));
//! let weigh = |grams| SizedFruit { weight_g: Some(f64::from(grams)), ..SizedFruit::default() };
//! let sizes = SizeSurvey {
//!     fruit: (150..250).map(weigh).collect(),
//!     grades: vec![Grade::new("Large", SizeUnit::Grams, Some(200.0), None)],
//!     ..SizeSurvey::default()
//! };
//!
//! let settings = Settings::default();
//! let mut posterior = HarvestPosterior::fit(&survey, &settings)?;
//! // The closure finds the peaks of the distribution. This one finds none, which gives a single skewed peak.
//! let model = SizeModel::fit(&sizes, &mut posterior, &|_| Vec::new())?;
//! let mut harvest = posterior.summarize()?;
//! model.apportion(&mut harvest)?;
//!
//! let grading = harvest.farm.grading.ok_or("no classes")?;
//! assert!((0.4..0.6).contains(&grading.grades[0].fraction.median));
//! assert_eq!(grading.grades[1].name, Grade::UNGRADED);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each module imports only from those in the groups before it.
mod error;
mod input;

mod grades;
mod sample;

mod warp;

mod conversion;
mod distribution;
mod growth;
mod mixing;

mod chain;
mod prepare;
mod variety;

mod forecast;
mod grade_draws;
mod model;

pub use self::distribution::Component;
pub use self::error::{SizeError, SizeInput, SizeWarning};
pub use self::forecast::{
    GradeContractAnswer, GrowthSummary, PickingShift, RelationSummary, SizeBin, SizeForecast, VarietySizes,
};
pub use self::growth::GrowthSource;
pub use self::input::{
    ForVariety, Grade, GradeContract, GradeQuantity, SizeSurvey, SizeUnit, SizedFruit, TreeLoad,
    WeightRelation, WeightRelationError,
};
pub use self::mixing::MAX_COMPONENTS;
pub use self::model::SizeModel;
pub use self::variety::FindComponents;

//! Study files: several analyses with one seed, and the report that holds their results.

mod bundle;
mod format;
mod read;
pub(crate) mod results;

use std::path::PathBuf;

use windrow_dist::Level;

pub use self::bundle::STUDY_FILE;
pub use self::format::generate_study_schema;
pub use self::results::{CompletedStep, StudyResult, generate_results_schema};
use crate::context::{Destination, ProgressCallback, RunContext};
use crate::error::{Error, Result};
use crate::request::Request;
use crate::run::run_analysis;

/// The analyses to run, and their seed.
#[derive(Clone, Debug)]
pub struct Study {
    /// The report's heading.
    pub title: Option<String>,
    /// A paragraph under the title, such as where the data came from.
    pub about: Option<String>,
    /// The seed of every analysis.
    pub seed: u64,
    /// The directory from which relative paths start.
    pub base_directory: PathBuf,
    /// The analyses, in the order of the report.
    pub steps: Vec<Step>,
}

/// One analysis of a study.
#[derive(Clone, Debug)]
pub struct Step {
    /// Its key in `results.json` and in a baseline.
    pub name: String,
    /// The heading of its section, if not the analysis's own.
    pub title: Option<String>,
    /// The probability of its intervals.
    pub level: Level,
    /// What it computes.
    pub request: Request,
}

impl Study {
    /// Runs every analysis in turn.
    ///
    /// # Errors
    /// [`Error::InAnalysis`] for the first that fails.
    pub fn run(&self, destination: Destination, progress: Option<&ProgressCallback>) -> Result<StudyResult> {
        let run_step = |step: &Step| {
            let (seed, level, base_directory) = (self.seed, step.level, self.base_directory.clone());
            let context =
                RunContext { seed, level, base_directory, inputs: Vec::new(), destination, progress };
            let response = run_analysis(&step.request, &context)
                .map_err(|cause| Error::InAnalysis { name: step.name.clone(), cause: cause.into() })?;
            Ok(CompletedStep { name: step.name.clone(), title: step.title.clone(), response })
        };
        let steps = self.steps.iter().map(run_step).collect::<Result<_>>()?;
        Ok(StudyResult { title: self.title.clone(), about: self.about.clone(), seed: self.seed, steps })
    }
}

//! What a run takes besides its request.

use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;

use windrow_dist::Level;
use windrow_report::number;
use windrow_sheet::Source;

/// The seed of a run that states none.
pub const DEFAULT_SEED: u64 = 1;

/// Receives progress from any thread. It cancels the run by returning `Break`.
pub type ProgressCallback<'a> = dyn Fn(Progress) -> ControlFlow<()> + Sync + 'a;

/// The settings and surroundings that every analysis shares.
#[derive(Clone)]
pub struct RunContext<'a> {
    /// The seed of all random draws.
    pub seed: u64,
    /// The probability of every interval.
    pub level: Level,
    /// The directory from which relative input paths start; empty for the working directory.
    pub base_directory: PathBuf,
    /// Inputs that are open already. A request's path is looked up here before the file system.
    pub inputs: Vec<NamedInput>,
    /// Where the files go that the request names as outputs.
    pub destination: Destination,
    /// Called between the stages of a run and during a mixture's fit.
    pub progress: Option<&'a ProgressCallback<'a>>,
}

impl Default for RunContext<'_> {
    fn default() -> Self {
        Self {
            seed: DEFAULT_SEED,
            level: Level::default(),
            base_directory: PathBuf::new(),
            inputs: Vec::new(),
            destination: Destination::default(),
            progress: None,
        }
    }
}

impl RunContext<'_> {
    /// Adds an input, which a request refers to by the source's name.
    #[must_use]
    pub fn with_input(mut self, source: Source) -> Self {
        self.inputs.push(NamedInput { path: source.name().into(), source });
        self
    }
}

/// An open input.
#[derive(Clone, Debug)]
pub struct NamedInput {
    /// The path by which the request refers to it.
    pub path: PathBuf,
    /// Its contents.
    pub source: Source,
}

/// Where the files go that an analysis writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Destination {
    /// Into [`Response::files`](crate::Response::files), under their file names.
    #[default]
    Memory,
    /// Into temporary files, which [`Response::take_outputs`](crate::Response::take_outputs) hands over.
    Staged,
    /// Nowhere.
    Discard,
}

/// The stage that a run has reached. Its text form is a line for a progress display.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// An input is about to be read.
    Reading,
    /// The inputs are read, and the model is about to be fitted or simulated.
    Computing,
    /// A mixture is being fitted.
    Mixture(windrow_mcmc::mixture::Progress),
    /// An output is about to be written.
    Writing,
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use windrow_mcmc::mixture::Progress::{Comparing, Sampling, Searching};
        match *self {
            Self::Reading => f.write_str("Reading"),
            Self::Computing => f.write_str("Computing"),
            Self::Mixture(Searching) => f.write_str("Looking for groups"),
            Self::Mixture(Comparing { done }) => write!(f, "Comparing {done} models"),
            Self::Mixture(Sampling { done, total }) => {
                write!(
                    f,
                    "Sampling: {} of {} draws",
                    number::format_integer(done as f64),
                    number::format_integer(total as f64)
                )
            }
            Self::Writing => f.write_str("Writing"),
        }
    }
}

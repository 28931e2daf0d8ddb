//! Why a request has no response.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use windrow_crop::history::{HistoryError, StatedFactorsError};
use windrow_crop::sizes::SizeError;
use windrow_crop::{EstimateError, FactorError, PlanError, Precision, RosterError};
use windrow_grid::GridError;
use windrow_mcmc::DrawsError;
use windrow_mcmc::mixture::MixtureError;
use windrow_report::ReportError;
use windrow_sheet::Lines;
use windrow_sim::SimError;

use crate::words::Words;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request has no response. Each message names the cause, the location and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("{}", kind.format(option))]
    Option { option: String, kind: OptionErrorKind },

    /// An input that is not a valid table, or an output that cannot be written.
    #[error(transparent)]
    Sheet(#[from] windrow_sheet::Error),

    /// A valid table that does not suit the request or the other inputs.
    #[error("{}", format_data_errors(file, errors))]
    Data { file: String, errors: Vec<DataError> },

    #[error("{}", words.adapt(&cause.to_string()))]
    Estimate { cause: Box<EstimateError>, words: Box<Words> },

    #[error(transparent)]
    Factor(#[from] FactorError),

    #[error(transparent)]
    Plan(#[from] PlanError),

    #[error(transparent)]
    Roster(#[from] RosterError),

    #[error(transparent)]
    Distribution(#[from] windrow_dist::Error),

    #[error(transparent)]
    Grid(#[from] GridError),

    #[error(transparent)]
    Simulation(#[from] SimError),

    /// Settings that no mixture can have.
    #[error(transparent)]
    Mixture(#[from] MixtureError),

    #[error("cannot cross-check the {subject}: {cause}")]
    CrossCheck { subject: String, cause: Box<dyn std::error::Error + Send + Sync> },

    #[error(transparent)]
    Report(#[from] ReportError),

    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },

    #[error("{} is named for two outputs; give each a file of its own", path.display())]
    RepeatedOutput { path: PathBuf },

    #[error("{} is also an input, and would be lost; name another file for the output", path.display())]
    OutputIsInput { path: PathBuf },

    #[error(
        "{} exists, and Windrow did not write it or it has been changed since, so it may hold someone's work; name \
         another file, or delete it first",
        path.display()
    )]
    ForeignOutput { path: PathBuf },

    /// A study, baseline or other stored file that is malformed, too large or of an unknown version.
    #[error("{}{}: {reason}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
    Format { path: PathBuf, line: Option<u64>, reason: String },

    #[error("in analysis `{name}`: {cause}")]
    InAnalysis { name: String, cause: Box<Self> },

    #[error("the run was cancelled")]
    Cancelled,
}

/// What is wrong with an option. Other options are named by their keys, as in `trees-per-row`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptionErrorKind {
    /// The command has no such option.
    Unknown {
        /// The options that it has.
        valid: Vec<String>,
    },
    /// Neither the option nor any of its alternatives is given.
    Missing {
        /// Options that would do in its stead.
        alternatives: Vec<&'static str>,
    },
    /// It excludes this other option.
    Conflicts(&'static str),
    /// It has no meaning without this other option.
    Requires(&'static str),
    /// Its value has the wrong type or cannot be parsed, for this reason.
    Unparsable(String),
    /// Its value does not suit the other options or the data. The text is the whole message.
    Invalid(String),
}

impl OptionErrorKind {
    fn format(&self, option: &str) -> String {
        match self {
            Self::Unknown { valid } => format_unknown("key", option, valid),
            Self::Missing { alternatives } => {
                let others: String = alternatives.iter().map(|other| format!(" or --{other}")).collect();
                format!("this analysis also needs --{option}{others}")
            }
            Self::Conflicts(other) => format!("--{option} cannot be used with --{other}; give one of them"),
            Self::Requires(other) => format!("--{option} also needs --{other}; add that, or leave it out"),
            Self::Unparsable(reason) => format!("invalid value for --{option}: {reason}"),
            Self::Invalid(message) => message.clone(),
        }
    }
}

/// An error in the rows of an input.
#[derive(Debug)]
pub struct DataError {
    /// The first line that has it; `None` for the input as a whole.
    pub line: Option<u64>,
    /// What is wrong there.
    pub kind: DataErrorKind,
    /// Later lines with the same kind of error.
    pub other_lines: Vec<u64>,
}

/// Why a valid table does not suit the request or the other inputs.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum DataErrorKind {
    #[error(
        "it gives no numbers of trees; add trees, rows and trees_per_row, or area and spacing, or give a --roster"
    )]
    AreasOnly,
    #[error("it does not say which trees were counted; add a tree column, or row and position columns")]
    TreesNotIdentified,
    #[error(
        "it has no block column, and does not say which trees of the roster were counted; add a block column"
    )]
    BlocksNotIdentified,
    #[error("{tree} has no name; give its name, or its row and position")]
    TreeUnnamed { tree: String },
    #[error("{tree} is not in {roster}; correct it, or add the tree to the roster{}", match has_positions {
        true => ". If a spreadsheet has turned names into dates, delete the sheet's tree column: row and position will do",
        false => "",
    })]
    TreeNotInRoster { tree: String, roster: String, has_positions: bool },
    #[error("{tree} is also on line {first_line}; keep one of the two")]
    TreeRepeated { tree: String, first_line: u64 },
    #[error("{tree} fits {candidate_count} trees of the roster; give its block and row")]
    TreeAmbiguous { tree: String, candidate_count: usize },
    #[error(
        "the variety is {actual:?}, but the block table gives {expected:?} for block {block:?}; correct one of them, or \
         list trees of another variety as a block of their own"
    )]
    VarietyMismatch { block: String, actual: String, expected: String },
    #[error(
        "block {block:?} has no {factor} while others have one; fill it in, or state it for the rest of the farm with \
         --factor {factor}=RANGE"
    )]
    BlockFactorMissing { block: String, factor: String },
    #[error("the roster has no block \"{block}\"; correct it or remove the row")]
    BlockNotInRoster { block: String },
    #[error("every tree has been counted, so counting cannot reach {goal}; weigh fruit on more of the trees")]
    PrecisionOutOfReach { goal: Precision },
    #[error(
        "a length of row needs its block's trees to the metre; give a table with --blocks that lists this block with \
         its trees and tree spacing, or its area and both spacings"
    )]
    SpacingMissing,
    #[error(
        "the count is not that of one whole tree, which grid needs; use estimate for parts, panels and lengths"
    )]
    NotWholeTree,
    #[error("it gives no tree's {quantity}; add that column, or name it with --column")]
    QuantityMissing { quantity: &'static str },
    #[error(
        "it has both exposure and trials, and no family uses both; leave one out with --column exposure= or \
         --column trials="
    )]
    ExposureWithTrials,
    #[error(
        "it has exposures or trials, but the model was fitted without; leave them out with --column exposure= or --column trials="
    )]
    UnexpectedSize,
    #[error("{}", match .0 { MixtureError::Entry { kind, .. } => kind.to_string(), other => other.to_string() })]
    Mixture(MixtureError),
    #[error("{}", strip_line(.0, .0.get_line()))]
    Sizes(Box<SizeError>),
    #[error("{}", strip_line(.0, .0.get_line()))]
    History(Box<HistoryError>),
    #[error(transparent)]
    Factors(StatedFactorsError),
    #[error("the deliveries are from more than one season; choose one with --season or --where")]
    SeveralSeasons,
    #[error(
        "season {season:?} is in the history already; remove its rows to review it again, or name another with --season"
    )]
    SeasonRecorded { season: String },
    #[error(
        "the season has no row to add: a history without a block column needs the deliveries of every block, and \
         deliveries must be within a factor of 5 of the forecast. Correct them, or leave out --history"
    )]
    NothingToRecord,
    #[error(transparent)]
    Draws(DrawsError),
}

/// A library's message without the line that it starts with, which [`DataError`] shows.
fn strip_line(error: &impl fmt::Display, line: Option<u64>) -> String {
    error.to_string().trim_prefix(&format!("line {}: ", line.unwrap_or_default())).to_owned()
}

impl fmt::Display for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.line.map_or(Ok(()), |line| write!(f, "line {line}: "))?;
        self.kind.fmt(f)?;
        match self.other_lines.as_slice() {
            [] => Ok(()),
            lines => write!(f, " (likewise {})", lines.iter().copied().collect::<Lines>()),
        }
    }
}

fn format_data_errors(file: &str, errors: &[DataError]) -> String {
    match errors {
        [only] => format!("{file}: {only}"),
        all => all
            .iter()
            .fold(format!("{file} has {} problems:", all.len()), |text, error| format!("{text}\n  {error}")),
    }
}

impl Error {
    /// A stable name for the kind of error: `option`, `data`, `model`, `file`, `format` or `cancelled`.
    pub fn code(&self) -> &'static str {
        use windrow_sheet::Error::{Input, Output};
        match self {
            Self::Option { .. } | Self::Factor(_) | Self::Mixture(_) | Self::RepeatedOutput { .. } => {
                "option"
            }
            Self::Sheet(Input { errors, .. })
                if errors.iter().any(|error| matches!(error.kind, windrow_sheet::ErrorKind::Io(_))) =>
            {
                "file"
            }
            Self::Sheet(Input { .. }) | Self::Data { .. } | Self::Roster(_) => "data",
            Self::Sheet(Output { .. })
            | Self::Report(_)
            | Self::Io { .. }
            | Self::OutputIsInput { .. }
            | Self::ForeignOutput { .. } => "file",
            Self::Format { .. } => "format",
            Self::InAnalysis { cause, .. } => cause.code(),
            Self::Cancelled => "cancelled",
            _ => "model",
        }
    }

    /// The key of the option at fault, as in `trees-per-row`.
    pub fn option(&self) -> Option<&str> {
        match self {
            Self::Option { option, .. } => Some(option),
            Self::InAnalysis { cause, .. } => cause.option(),
            _ => None,
        }
    }

    /// The input at fault, and its first line at fault if there is one. Columns in memory count their names as line 1.
    pub fn location(&self) -> Option<(String, Option<u64>)> {
        match self {
            Self::Sheet(windrow_sheet::Error::Input { file, errors }) => {
                Some((file.clone(), errors.first().and_then(|error| error.line)))
            }
            Self::Data { file, errors } => Some((file.clone(), errors.first().and_then(|error| error.line))),
            Self::Format { path, line, .. } => Some((path.display().to_string(), *line)),
            Self::InAnalysis { cause, .. } => cause.location(),
            _ => None,
        }
    }

    /// The column of the first error in an input: its header, or the role of a column that is blank or missing.
    pub fn column(&self) -> Option<String> {
        use windrow_sheet::ErrorKind as Kind;
        match self {
            Self::Sheet(windrow_sheet::Error::Input { errors, .. }) => match &errors.first()?.kind {
                Kind::NotANumber { column, .. }
                | Kind::OutOfRange { column, .. }
                | Kind::AmbiguousNumber { column, .. }
                | Kind::AmbiguousFraction { column, .. }
                | Kind::AmbiguousWeight { column, .. }
                | Kind::MixedMarks { column, .. }
                | Kind::NoUnit { column, .. }
                | Kind::NoMatchingRow { column, .. }
                | Kind::SeveralOccasions { column, .. }
                | Kind::UnreadableCell { column, .. }
                | Kind::NoSuchColumn { requested: column, .. }
                | Kind::RepeatedColumn(column) => Some(column.clone()),
                Kind::Blank(role) | Kind::MissingColumn { role, .. } | Kind::Conflict { role, .. } => {
                    Some(role.to_string())
                }
                _ => None,
            },
            Self::InAnalysis { cause, .. } => cause.column(),
            _ => None,
        }
    }

    /// Whether a file that was to be read does not exist.
    pub fn is_not_found(&self) -> bool {
        let is_not_found = |cause: &io::Error| cause.kind() == io::ErrorKind::NotFound;
        match self {
            Self::Sheet(windrow_sheet::Error::Input { errors, .. }) => errors.iter().any(
                |error| matches!(&error.kind, windrow_sheet::ErrorKind::Io(cause) if is_not_found(cause)),
            ),
            Self::Io { cause, .. } => is_not_found(cause),
            Self::InAnalysis { cause, .. } => cause.is_not_found(),
            _ => false,
        }
    }

    /// Whether the reader of an output pipe went away, which a command should pass over quietly.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Sheet(error) if error.is_closed_pipe())
    }

    pub(crate) fn in_option(option: &str, kind: OptionErrorKind) -> Self {
        Self::Option { option: option.to_owned(), kind }
    }

    pub(crate) fn invalid_option(option: &str, message: impl Into<String>) -> Self {
        Self::in_option(option, OptionErrorKind::Invalid(message.into()))
    }

    pub(crate) fn in_data(file: &str, line: Option<u64>, kind: DataErrorKind) -> Self {
        Self::Data { file: file.to_owned(), errors: vec![DataError { line, kind, other_lines: Vec::new() }] }
    }

    pub(crate) fn in_format(path: &Path, line: Option<u64>, reason: impl fmt::Display) -> Self {
        Self::Format { path: path.to_owned(), line, reason: reason.to_string() }
    }

    /// For `map_err`; `action` is a verb such as "read".
    pub(crate) fn from_io(action: &'static str, path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.as_ref().to_owned(), cause }
    }

    pub(crate) fn from_estimate(cause: EstimateError, words: &Words) -> Self {
        Self::Estimate { cause: cause.into(), words: words.clone().into() }
    }
}

impl From<EstimateError> for Error {
    fn from(cause: EstimateError) -> Self {
        Self::from_estimate(cause, &Words::default())
    }
}

/// Says that `name` is not among the `valid` names of its kind, and suggests the nearest.
pub(crate) fn format_unknown(kind: &str, name: &str, valid: &[impl AsRef<str>]) -> String {
    let valid: Vec<&str> = valid.iter().map(AsRef::as_ref).collect();
    let nearest = valid.iter().min_by_key(|known| compute_edit_distance(name, known));
    let hint = nearest.map(|known| format!("; did you mean `{known}`?")).unwrap_or_default();
    format!("unknown {kind} `{name}`{hint} The {kind}s here are: {}", valid.join(", "))
}

pub(crate) fn compute_edit_distance(typed: &str, known: &str) -> usize {
    strsim::osa_distance(&typed.to_lowercase(), known)
}

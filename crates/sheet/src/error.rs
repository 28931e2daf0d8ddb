//! The errors of reading and writing files.

use std::{fmt, io, mem};

use crate::date::DateError;
use crate::limits;
use crate::role::Role;
use crate::text::{quote, quote_list, sanitize};
use crate::unit::Unit;
use crate::warning::Lines;

/// A file that could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An input with one or more errors.
    #[error("{}", format_errors(file, errors))]
    Input {
        /// The input's name.
        file: String,
        /// In order of line, and no more than [`limits::MAX_LISTED`].
        errors: Vec<LocatedError>,
    },
    /// An output that could not be written. Any existing file is unchanged.
    #[error("cannot write {file}: {cause}")]
    Output {
        /// The output's path.
        file: String,
        /// The operating system's error.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn input(file: &str, error: impl Into<LocatedError>) -> Self {
        Self::Input { file: file.into(), errors: vec![error.into()] }
    }

    /// Whether an output pipe was closed by its reader, which a command should ignore.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

fn format_errors(file: &str, errors: &[LocatedError]) -> String {
    if let [only] = errors {
        return format!("{file}: {only}");
    }
    let at_least = if errors.len() >= limits::MAX_LISTED { "at least " } else { "" };
    let list: String = errors.iter().map(|error| format!("\n  {error}")).collect();
    format!("{file} has {at_least}{} problems:{list}", errors.len())
}

/// An error and the lines on which it occurs.
#[derive(Debug)]
pub struct LocatedError {
    /// The line as an editor counts it, or the row of a worksheet. `None` for the file as a whole.
    pub line: Option<u64>,
    /// The kind of error.
    pub kind: ErrorKind,
    /// Later lines with the same kind of error in the same column.
    pub repeats: Box<Lines>,
}

impl fmt::Display for LocatedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.line.map_or(Ok(()), |line| write!(f, "line {line}: "))?;
        self.kind.fmt(f)?;
        if self.repeats.count > 0 { write!(f, " (likewise {})", self.repeats) } else { Ok(()) }
    }
}

impl From<ErrorKind> for LocatedError {
    fn from(kind: ErrorKind) -> Self {
        kind.at_line(None)
    }
}

impl From<io::Error> for LocatedError {
    fn from(cause: io::Error) -> Self {
        ErrorKind::Io(cause).into()
    }
}

/// The kinds of input error. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it and its fields mean")]
pub enum ErrorKind {
    #[error("cannot be read: {0}")]
    Io(io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("this is not a table; save it as CSV (UTF-8), xlsx, ods or Parquet")]
    NotATable,
    #[error("cannot be read as {format} ({}); save it again, or as CSV", sanitize(cause))]
    Damaged { format: &'static str, cause: String },
    #[error("more than {limit} {what}, which is the limit; {remedy}")]
    Limit { what: &'static str, limit: usize, remedy: &'static str },
    #[error("the workbook is protected by a password; save a copy without one")]
    Password,
    #[error("a quotation mark opens a cell and nothing closes it; remove it or add the closing one")]
    UnclosedQuote,
    #[error(
        "no worksheet is called {}; use --worksheet with one of {}",
        quote(requested),
        quote_list(actual)
    )]
    NoSuchWorksheet { requested: String, actual: Vec<String> },
    #[error(
        "several worksheets could be meant ({}); choose one with --worksheet NAME, --roster-worksheet or \
         --blocks-worksheet. Worksheets of counts are read together if each has the name of a block, as in \
         --trees NAME=N, and all have the same columns",
        quote_list(.0)
    )]
    SeveralWorksheets(Vec<String>),
    #[error("no header found; put a line that names the columns above the data, such as {example}")]
    NoHeader { example: &'static str },
    #[error(
        "{} could be one number or two columns, and there is no header; add a line that names the columns, \
         or say that these are numbers with --decimal",
        quote(.0)
    )]
    AmbiguousColumnCount(String),
    #[error(
        "no {role} column among {}; rename one, or name it with --column {role}=HEADER",
        quote_list(actual)
    )]
    MissingColumn { role: Role, actual: Vec<String> },
    #[error(
        "no column is called {} (for {option}); the columns are {}",
        quote(requested),
        quote_list(actual)
    )]
    NoSuchColumn { option: String, requested: String, actual: Vec<String> },
    #[error(
        "no row has {} in column {}, which starts with {}; correct --where",
        quote(value),
        quote(column),
        quote_list(actual)
    )]
    NoMatchingRow { column: String, value: String, actual: Vec<String> },
    #[error(
        "several columns could be the {role} ({}); rename the others, or choose with --column {role}=HEADER",
        quote_list(actual)
    )]
    SeveralColumns { role: Role, actual: Vec<String> },
    #[error("two columns are called {}; rename one", quote(.0))]
    RepeatedColumn(String),
    #[error(
        "column {} has no unit; add one to its header, or give it with --unit {role}=UNIT ({})",
        quote(column), list_units(*role)
    )]
    NoUnit { role: Role, column: String },
    #[error("{unit} is not a unit of {role}; use {}", list_units(*role))]
    WrongUnit { role: Role, unit: Unit },
    #[error(
        "column {0} could hold the weight of one fruit or of {whole}; say which with --column weight={0} \
         or --column {role}={0}",
        quote(column)
    )]
    AmbiguousWeight { column: String, whole: &'static str, role: Role },
    #[error(
        "column {0} has more than one {role} ({1}), and these cannot be pooled; choose one with --where {0}=VALUE \
         (a * stands for any text), or add --column {role}= if the rows are one sample",
        quote(column),
        quote_list(values)
    )]
    SeveralOccasions { role: Role, column: String, values: Vec<String> },
    #[error(
        "column {} says that this is not a count of one whole tree; give each tree's whole figure, or add \
         --column {role}= if the column means something else",
        quote(column)
    )]
    PartialCount { role: Role, column: String },
    #[error(
        "column {name} could say that each row covers several trees; add --column panel-trees={name} if each figure is \
         their total, and otherwise give each tree a row of its own, or add --column trees= if the farm's size is \
         stated in such plots or the column means something else",
        name = quote(.0)
    )]
    SeveralTrees(String),
    #[error("column {} {cause}, or add --column {role}= if it means something else", quote(column))]
    AmbiguousExtent { role: Role, column: String, cause: &'static str },
    #[error("the {role} differs from that of the same tree on line {first_line}; correct one of them")]
    InconsistentExtent { role: Role, first_line: u64 },
    #[error(
        "the {0} is missing, and other rows count part of a tree; fill it in, or write all for a whole tree"
    )]
    BlankPart(Role),
    #[error(
        "{counted} limbs of this tree were counted, but it has only {limb_count}; correct the limbs column"
    )]
    TooManyLimbs { counted: f64, limb_count: f64 },
    #[error(
        "the counted parts come to {fraction:.2} times the tree; correct them, since a fraction is at most 1"
    )]
    PartsExceedTree { fraction: f64 },
    #[error(
        "nothing calibrates the quick counts in column {name}; add a count column with careful counts of some of the \
         same trees, or take them as exact with --column count={name}",
        name = quote(.0)
    )]
    UncalibratedQuickCounts(String),
    #[error(
        "the figures under {} seem to go on in the next column; keep one column with each tree's whole figure, \
         and give any other a header of its own",
        quote(.0)
    )]
    SplitValue(String),
    #[error(
        "each value is listed once, as in a frequency table; if column {0} says how often each occurs, add \
         --column frequency={0}, and if not, add --column frequency= with no name",
        quote(column)
    )]
    PossibleFrequencies { column: String },
    #[error(
        "column {0} could hold the values, or how often each number in the first column occurs; say which with \
         --column value={0} or --column frequency={0}",
        quote(column)
    )]
    ValuesOrFrequencies { column: String },
    #[error(
        "the values could be those of the value column or the classes between the bounds; give --column value= to \
         use the bounds, or --column value={} to ignore them",
        quote(column)
    )]
    ValuesOrBounds { column: String },
    #[error(
        "column {0} may say that some values are only bounds. If 1 in it means at least the value, give --column \
         censored={0}; otherwise write those values as <5 or >5, and ignore it with --column censored=",
        quote(column)
    )]
    PossibleCensoring { column: String },
    #[error("--column {role}= is given more than once, but only one column can have that role; give it once")]
    RepeatedRole { role: Role },
    #[error(
        "column {} may hold frequencies, which a fit of several columns or of labels does not take. Write one row \
         for each item, or add --column frequency= if it is something else",
        quote(column)
    )]
    UnsupportedFrequencies { column: String },
    #[error(
        "{} in column {} could be a number of trees, a fraction or a percentage; write it as 5% or 0.05, add \
         --unit {role}=%, or give the trees still standing in a trees column and add --column {role}=",
        quote(text),
        quote(column)
    )]
    AmbiguousFraction { role: Role, column: String, text: String },
    #[error(
        "column {0} may or may not include the empty positions; add --column planted={0} if it does, and \
         --column {role}= if it has only the trees still standing",
        quote(column)
    )]
    PlantedOrStanding { column: String, role: Role },
    #[error("{cause}; if it is data add --keep-lines {lines}, and if not add --skip-lines {lines}")]
    AmbiguousRow { cause: &'static str, lines: String },
    #[error(
        "this title starts a table of another year; choose one with --skip-lines {0}- or --skip-lines 1-{0}"
    )]
    SecondSeason(u64),
    #[error("the row is hidden; add --hidden-rows keep to use hidden rows, or --hidden-rows skip")]
    HiddenRow,
    #[error("column {} {cause}", quote(column))]
    UnreadableCell { column: String, cause: &'static str },
    #[error(
        "the row has fewer cells than the header and they do not line up with it; write NA for each blank"
    )]
    UnalignedRow,
    #[error("a row of data stands above the header; move the header to the top")]
    DataAboveHeader,
    #[error(
        "{} could mean a tree without fruit or one that was not counted; write 0 or NA as its figure",
        quote(.0)
    )]
    ZeroOrMissing(String),
    #[error("there are no {0} below the header")]
    NoRows(&'static str),
    #[error(
        "{} lies beyond the last column of the header; give every column a header, row names too, or put \
         quotes around any cell that holds a separator, such as a decimal comma",
        quote(.0)
    )]
    ExtraCell(String),
    #[error(
        "{} in column {} is not a number; write a plain number, and put any note in another column",
        quote(text),
        quote(column)
    )]
    NotANumber { column: String, text: String },
    #[error("{} in column {} must be {expected}; correct it", quote(text), quote(column))]
    OutOfRange { column: String, text: String, expected: &'static str },
    #[error(
        "{} in column {} could have a decimal mark or a thousands separator; say which mark the file \
         uses for decimals with --decimal point or --decimal comma",
        quote(text),
        quote(column)
    )]
    AmbiguousNumber { column: String, text: String },
    #[error(
        "column {} is written with a decimal comma here and with a decimal point on line {point_line}; \
         use one of them throughout",
        quote(column)
    )]
    MixedMarks { column: String, point_line: u64 },
    #[error(transparent)]
    Date(DateError),
    #[error("the class has limits of both weight and diameter; keep the pair that the packhouse sorts by")]
    WeightAndDiameterLimits,
    #[error("the season cannot be added to this history, because {0}")]
    NotAppendable(&'static str),
    #[error("the {0} is missing; fill it in or remove the row")]
    Blank(Role),
    #[error("{what} {} is also on line {first_line}; remove one of the rows, or rename it", quote(name))]
    DuplicateName { what: Role, name: String, first_line: u64 },
    #[error(
        "tree {} is also on line {first_line} with another {role}; add --repeats sum for picks, --repeats mean \
         for recounts or --repeats last for corrections, or choose rows with --where COLUMN=VALUE",
        quote(name)
    )]
    Conflict { name: String, role: Role, first_line: u64 },
    #[error("block {} needs its number of trees, or its area with both spacings or a density", quote(.0))]
    MissingTreeCount(String),
    #[error(
        "this draw has the same chain and iteration as line {first_line}; remove one, or number the chains"
    )]
    RepeatedDraw { first_line: u64 },
    #[error("the row ends before the last column, as when a run is cut off; complete it or remove it")]
    ShortRow,
    #[error(
        "every parameter has a draw that is missing or not finite, first here; remove or correct those draws"
    )]
    NoFiniteParameter,
    #[error("the chains differ in length, from {shortest} to {longest} draws; cut them to the same length")]
    UnequalChains { shortest: usize, longest: usize },
    #[error("its parameters differ from those of {0}; give files from one run of one model")]
    ParameterMismatch(String),
    #[error(
        "this is {0}, for which R-hat and effective sample size mean nothing; give the draws of an MCMC run"
    )]
    NotMarkovChains(&'static str),
    #[error(
        "PyStan interleaves its chains, and stepsize__ does not tell them apart here; add a chain column, which \
         is the draws column modulo the number of chains, and leave out the warm-up"
    )]
    InterleavedChains,
}

impl ErrorKind {
    pub(crate) fn at_line(self, line: impl Into<Option<u64>>) -> LocatedError {
        LocatedError { line: line.into(), kind: self, repeats: Box::default() }
    }

    pub(crate) fn damaged(format: &'static str, cause: impl ToString) -> LocatedError {
        Self::Damaged { format, cause: cause.to_string() }.into()
    }

    /// Whether the two have the same cause and remedy, so that they can share one message.
    pub(crate) fn is_repeat_of(&self, other: &Self) -> bool {
        let get_subject = |kind: &Self| match kind {
            Self::NotANumber { column, .. }
            | Self::AmbiguousNumber { column, .. }
            | Self::AmbiguousFraction { column, .. } => column.clone(),
            Self::OutOfRange { column, expected, .. } => format!("{column}{expected}"),
            Self::ExtraCell(_) | Self::ZeroOrMissing(_) | Self::MissingTreeCount(_) => String::new(),
            Self::Conflict { .. } | Self::DuplicateName { .. } | Self::RepeatedDraw { .. } => String::new(),
            Self::TooManyLimbs { .. } | Self::PartsExceedTree { .. } => String::new(),
            Self::InconsistentExtent { role, .. } => role.to_string(),
            other => other.to_string(),
        };
        mem::discriminant(self) == mem::discriminant(other) && get_subject(self) == get_subject(other)
    }
}

fn list_units(role: Role) -> String {
    let units = Unit::SPELLINGS.iter().filter(|(unit, _)| Some(unit.dimension()) == role.dimension());
    let symbols: Vec<_> = units.map(|(_, spellings)| spellings[0]).collect();
    if symbols.is_empty() { "no unit".into() } else { symbols.join(", ") }
}

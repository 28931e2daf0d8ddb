//! Why sizes cannot be forecast, and reasons for care with a forecast.

use jiff::civil::Date;

use super::input::SizeUnit;
use crate::error::EstimateError;
use crate::location::Names;

/// " of NAME", or nothing on a farm without varieties.
fn format_of_variety(variety: &Option<String>) -> String {
    variety.as_ref().map_or_else(String::new, |name| format!(" of {name:?}"))
}

fn format_known(names: &Names) -> String {
    if names.0.is_empty() { "there are none".to_owned() } else { format!("the known ones are {names}") }
}

/// The part of a [`SizeSurvey`](super::SizeSurvey) that an error is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named after its field")]
pub enum SizeInput {
    Fruit,
    Grades,
    Relations,
    GrowthRates,
    HarvestDates,
    Contracts,
}

/// Invalid sizes, classes or growth. Its text names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum SizeError {
    #[error("there are more than {limit} {what}, which is the limit for a forecast of sizes")]
    Limit { input: SizeInput, what: &'static str, limit: usize },
    #[error("line {line}: a fruit needs a weight or a diameter, and each must be a number above 0")]
    InvalidSize { line: u64 },
    #[error("line {line}: the farm has no block {name:?}; {}", format_known(known))]
    UnknownBlock { line: u64, name: String, known: Names },
    #[error(
        "{}the farm has no variety {name:?}; {}. Varieties come from the block table",
        line.map_or_else(String::new, |line| format!("line {line}: ")), format_known(known)
    )]
    UnknownVariety { input: SizeInput, line: Option<u64>, name: String, known: Names },
    #[error("the value{} is stated twice; state it once", format_of_variety(variety))]
    RepeatedValue { input: SizeInput, variety: Option<String> },
    #[error(
        "line {line}: the fruit's block is not known; add a block column, and fill it in for every fruit"
    )]
    MissingBlock { line: u64 },
    #[error("line {line}: the fruit has no date, although others have; fill it in")]
    MissingDate { line: u64 },
    #[error(
        "line {line}: fruit {tag:?} is also on line {first_line} with the same date; remove one row, or add the \
         tree or block that tells them apart"
    )]
    RepeatedTag { line: u64, tag: String, first_line: u64 },
    #[error(
        "line {line}: a {} of {size} {unit} is implausible where the median is {median:.1} {unit}; correct or \
         remove it",
        unit.get_quantity_name()
    )]
    ImplausibleSize { line: u64, size: f64, median: f64, unit: SizeUnit },
    #[error(
        "line {line}: {weight_g} g does not fit {diameter_mm} mm, at which other fruit weigh about \
         {expected_g:.0} g; correct or remove one of the two"
    )]
    InconsistentSize { line: u64, weight_g: f64, diameter_mm: f64, expected_g: f64 },
    #[error(
        "only {count} fruit{} were measured, and at least {minimum} are needed; measure more, or estimate the \
         other varieties on their own",
        format_of_variety(variety)
    )]
    TooFewFruit { variety: Option<String>, count: usize, minimum: usize },
    #[error(
        "all the fruit{} have the same size; list each fruit's own measurement",
        format_of_variety(variety)
    )]
    ConstantSizes { variety: Option<String> },
    #[error(
        "line {line}: the fruit has only a {}, but {purpose} in {unit}. Measure both weight and diameter on at \
         least {minimum} fruit, or state the relation, as in --diameter-weight 70mm=160g",
        unit.get_other().get_quantity_name()
    )]
    RelationMissing { line: u64, unit: SizeUnit, purpose: &'static str, minimum: usize },
    #[error(
        "the stated relation gives {weight_g:.3} g for a fruit of {diameter_mm:.1} mm, which is {density:.3} times \
         the weight of a sphere of water; state grams from millimetres, as in 70mm=160g"
    )]
    ImplausibleRelation { diameter_mm: f64, weight_g: f64, density: f64 },
    #[error(
        "the median fruit{} is {median:.1} {unit}, far from the class limits of {lowest} to {highest} {unit}; check \
         the units of both files, or add --harvest-date if the fruit will grow",
        format_of_variety(variety)
    )]
    SizesFarFromGrades { variety: Option<String>, median: f64, lowest: f64, highest: f64, unit: SizeUnit },

    #[error(
        "line {line}: class {name:?} needs a lower limit below its upper one, a carton above 0 kg and no negative \
         price; correct it"
    )]
    InvalidGrade { line: u64, name: String },
    #[error(
        "line {line}: class {name:?} overlaps class {other:?} on line {other_line}; a class may start where another \
         ends, but not before"
    )]
    OverlappingGrades { line: u64, name: String, other: String, other_line: u64 },
    #[error("line {line}: class {name:?} is also on line {first_line}; remove one of the rows, or rename it")]
    RepeatedGrade { line: u64, name: String, first_line: u64 },
    #[error(
        "line {line}: the class is in {unit}, unlike that on line {other_line}; use one unit for each variety"
    )]
    MixedGradeUnits { line: u64, unit: SizeUnit, other_line: u64 },
    #[error("there are no classes{}; add some, or leave their variety blank", format_of_variety(variety))]
    GradesMissing { variety: Option<String> },

    #[error("a growth rate needs a date to grow to; add --harvest-date")]
    HarvestDateMissing,
    #[error("growth to the harvest date needs the date of each measurement; add a date column to the sizes")]
    DatesMissing,
    #[error(
        "line {line}: the fruit was measured on {date}, after the harvest date {harvest_date}; correct one of them"
    )]
    HarvestBeforeMeasurement { line: u64, date: Date, harvest_date: Date },
    #[error(
        "line {line}: the fruit was measured on {date}, more than a year before {last_date}; use one season"
    )]
    SeveralSeasons { line: u64, date: Date, last_date: Date },
    #[error(
        "the growth{} cannot be fitted, because no fruit or block was measured twice at least {minimum_days} days \
         apart; state it with --growth-rate, in mm a day",
        format_of_variety(variety)
    )]
    GrowthRateMissing { variety: Option<String>, minimum_days: i32 },
    #[error(
        "the fruit{} did not grow between the dates; check the dates and tags, or state --growth-rate",
        format_of_variety(variety)
    )]
    NoGrowth { variety: Option<String> },
    #[error(
        "the growth{} would make the fruit {ratio:.1} times as wide by {harvest_date}; check the date, and that the \
         rate is in mm a day",
        format_of_variety(variety)
    )]
    ImplausibleGrowth { variety: Option<String>, ratio: f64, harvest_date: Date },
    #[error(
        "the sizes are grown to the harvest date, so the factor {name:?} would count growth twice; remove the \
         factor or --harvest-date"
    )]
    GrowthCountedTwice { name: String },

    #[error("the contract names the class {name:?}, which does not exist; {}", format_known(known))]
    UnknownGrade { name: String, known: Names },
    #[error("the contract on class {name:?} needs {requirement}")]
    InvalidContract { name: String, requirement: &'static str },

    #[error(transparent)]
    Estimate(#[from] EstimateError),
}

impl SizeError {
    /// The line at fault, with which the message starts.
    pub fn get_line(&self) -> Option<u64> {
        match self {
            Self::InvalidSize { line, .. }
            | Self::UnknownBlock { line, .. }
            | Self::MissingBlock { line, .. }
            | Self::MissingDate { line, .. }
            | Self::RepeatedTag { line, .. }
            | Self::ImplausibleSize { line, .. }
            | Self::InconsistentSize { line, .. }
            | Self::RelationMissing { line, .. }
            | Self::InvalidGrade { line, .. }
            | Self::OverlappingGrades { line, .. }
            | Self::RepeatedGrade { line, .. }
            | Self::MixedGradeUnits { line, .. }
            | Self::HarvestBeforeMeasurement { line, .. }
            | Self::SeveralSeasons { line, .. } => Some(*line),
            Self::UnknownVariety { line, .. } => *line,
            _ => None,
        }
    }

    /// The input to correct; `None` for an error of the harvest's estimate.
    pub fn get_input(&self) -> Option<SizeInput> {
        Some(match self {
            Self::Limit { input, .. }
            | Self::UnknownVariety { input, .. }
            | Self::RepeatedValue { input, .. } => *input,
            Self::InvalidGrade { .. }
            | Self::OverlappingGrades { .. }
            | Self::RepeatedGrade { .. }
            | Self::MixedGradeUnits { .. }
            | Self::GradesMissing { .. } => SizeInput::Grades,
            Self::ImplausibleRelation { .. } => SizeInput::Relations,
            Self::HarvestDateMissing | Self::ImplausibleGrowth { .. } => SizeInput::GrowthRates,
            Self::DatesMissing | Self::GrowthRateMissing { .. } | Self::GrowthCountedTwice { .. } => {
                SizeInput::HarvestDates
            }
            Self::UnknownGrade { .. } | Self::InvalidContract { .. } => SizeInput::Contracts,
            Self::Estimate(_) => return None,
            _ => SizeInput::Fruit,
        })
    }
}

/// A reason for care with a forecast of sizes. Its text says what was done and what to do.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum SizeWarning {
    #[error(
        "The sizes do not name the tree of {count} fruit, so each is taken to come from a different tree. If several \
         came from one, add a tree column, or the ranges of the classes are too narrow."
    )]
    TreesNotNamed { count: usize },
    #[error(
        "{count} of the {total} trees with measured fruit have no count in the field sheet, and are taken to carry an \
         average crop. Name the trees alike in both files."
    )]
    LoadsMissing { count: usize, total: usize },
    #[error(
        "The sizes{} name no block, so every block gets the same sizes. Add a block column to tell them apart.",
        format_of_variety(variety)
    )]
    BlocksPooled { variety: Option<String> },
    #[error(
        "No fruit were measured in {blocks}, whose sizes are predicted from the other blocks of the variety."
    )]
    UnsizedBlocks { blocks: Names },
    #[error(
        "The sizes{} are as measured up to {date}, without further growth. Add --harvest-date to forecast them at picking.",
        format_of_variety(variety)
    )]
    NotGrown { variety: Option<String>, date: Date },
    #[error(
        "Limits such as {max} and {min} are read as adjoining: the lower class runs up to {min}. Write the same limit \
         in both classes to say so."
    )]
    GapsClosed { max: f64, min: f64 },
    #[error(
        "The mean fruit weight of the field sheet and that of the sizes differ by up to {:.0}%{}. The total \
         uses the more precise of the two, and the fractions use the sizes; check both.",
        100.0 * difference, if blocks.0 == [""] { String::new() } else { format!(", in {blocks}") }
    )]
    WeightsDisagree { blocks: Names, difference: f64 },
    #[error(
        "The weight of the classes is not known, so they have no cartons or revenue. Weigh some of the measured fruit, \
         or add --diameter-weight."
    )]
    WeightUnknown,
}

impl SizeWarning {
    /// A name that stays the same when the wording changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::TreesNotNamed { .. } => "size-trees-not-named",
            Self::LoadsMissing { .. } => "size-loads-missing",
            Self::BlocksPooled { .. } => "size-blocks-pooled",
            Self::UnsizedBlocks { .. } => "unsized-blocks",
            Self::NotGrown { .. } => "sizes-not-grown",
            Self::GapsClosed { .. } => "grade-gaps-closed",
            Self::WeightsDisagree { .. } => "fruit-weights-disagree",
            Self::WeightUnknown => "grade-weight-unknown",
        }
    }
}

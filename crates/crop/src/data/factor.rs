//! Multipliers that all trees share, and which more counting therefore cannot narrow.

use super::uncertain::Uncertain;
use crate::limits;
use crate::measure::Measure;

/// How far the fruit has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Stage {
    /// As counted, before any factors.
    OnTree,
    /// After counting bias, drop and growth. Bins hold this, culls included.
    Picked,
    /// After pack-out and shrinkage too. Trays and contracts take this.
    Packed,
}

/// A named multiplier of the harvest, such as counter bias, fruit drop, growth or pack-out.
#[derive(Clone, Debug, PartialEq)]
pub struct Factor {
    /// What the user calls it. It sets the [`stage`](Self::stage).
    pub name: String,
    /// What the total is multiplied by: 0.9 for a tenth lost.
    pub multiplier: Uncertain,
    /// [`Measure::Fruit`] changes the number of fruit and so their weight too; [`Measure::Weight`] only that.
    pub acts_on: Measure,
}

/// Why a name and a multiplier do not make a factor.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum FactorError {
    #[error(
        "the factor {name:?} could mean two things: {first:?} and {second:?} act on different totals. Name it for \
         one of them: drop, growth, pack-out or shrinkage"
    )]
    ConflictingWords { name: String, first: String, second: String },

    #[error(
        "the factor {name:?} could multiply the number of fruit or only their weight. Put count or growth in its \
         name, as in \"{name} growth\""
    )]
    UnknownGain { name: String },

    #[error(
        "the factor {name:?} is about a length, and weight grows with about its cube. State the multiplier of the \
         weight, as in growth={:.2}",
        median.powi(3)
    )]
    LinearDimension { name: String, median: f64 },

    #[error(
        "the factor {name:?} has a colon in its name. For one block or variety, write BLOCK:NAME=RANGE with \
         one colon"
    )]
    ColonInName { name: String },

    #[error(
        "the factor {name:?} would keep only {:.0}% of the harvest. State a multiplier: 0.9 for a 10% loss, 1.1 \
         for a 10% gain. If that little really is kept, name the factor for it, as in retained={multiplier}",
        100.0 * median
    )]
    LossAsMultiplier { name: String, median: f64, multiplier: String },

    #[error(
        "the factor {name:?} would make the fruit lighter. State a multiplier: {:.2} for a gain of {:.0}%",
        1.0 + median,
        100.0 * median
    )]
    GainAsMultiplier { name: String, median: f64 },

    #[error(
        "the factor {name:?} would multiply the harvest by {median:.1}. State a multiplier, such as 0.85 or 85%"
    )]
    ImplausibleMultiplier { name: String, median: f64 },
}

/// The words that fix what a factor acts on, and the first stage that it changes.
#[rustfmt::skip]
const KNOWN_WORDS: [(&[&str], Option<Measure>, Option<Stage>); 6] = [
    (
        &[
            "count", "counts", "counter", "counting", "bias", "error", "undercount", "overcount", "missed", "hidden",
            "calibration", "occlusion", "visibility", "drop", "thinning", "retained", "retention",
        ],
        Some(Measure::Fruit), Some(Stage::Picked),
    ),
    (&["growth", "size", "sizing", "lag"], Some(Measure::Weight), Some(Stage::Picked)),
    (
        &["pack", "packout", "packed", "packing", "cull", "culls", "reject", "rejects", "marketable", "grading"],
        Some(Measure::Fruit), Some(Stage::Packed),
    ),
    (&["shrink", "shrinkage", "drying"], Some(Measure::Weight), Some(Stage::Packed)),
    (&["weight"], Some(Measure::Weight), None),
    (&["postharvest", "storage"], None, Some(Stage::Packed)),
];
const LENGTH_WORDS: [&str; 7] = ["diameter", "length", "width", "radius", "girth", "circumference", "mm"];
/// These name a change, so a small value is more likely the size of the change than a multiplier.
#[rustfmt::skip]
const CHANGE_WORDS: [&str; 21] = [
    "drop", "loss", "losses", "lost", "cull", "culls", "rejects", "waste", "damage", "hail", "thinning", "bias",
    "counter", "error", "undercount", "overcount", "missed", "growth", "sizing", "shrink", "shrinkage",
];
/// These name what is left, which cannot be more than all of it.
const REMAINDER_WORDS: [&str; 6] = ["pack", "packout", "retained", "retention", "kept", "marketable"];

fn split_words(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_alphabetic()).map(str::to_lowercase).collect()
}

/// The key under which `pack-out`, `pack_out` and `Packout` are one factor.
pub(crate) fn normalize_factor_name(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The one value of `property` that the known words in `name` agree on, if any of them has it.
fn look_up_property<T: PartialEq>(
    name: &str,
    property: fn(Option<Measure>, Option<Stage>) -> Option<T>,
) -> Result<Option<T>, FactorError> {
    let mut known = split_words(name).into_iter().filter_map(|word| {
        let &(_, measure, stage) = KNOWN_WORDS.iter().find(|(words, ..)| words.contains(&word.as_str()))?;
        Some((word, property(measure, stage)?))
    });
    let Some((first, value)) = known.next() else { return Ok(None) };
    match known.find(|(_, other)| *other != value) {
        Some((second, _)) => Err(FactorError::ConflictingWords { name: name.to_owned(), first, second }),
        None => Ok(Some(value)),
    }
}

impl Factor {
    /// The most factors that an estimate may have.
    pub const MAX_FACTORS: usize = limits::MAX_FACTORS;

    /// Checks a factor as a user states it. Without `acts_on`, its name says what it acts on; a loss under an
    /// unknown name acts on the fruit.
    pub fn from_name(
        name: &str,
        multiplier: Uncertain,
        acts_on: Option<Measure>,
    ) -> Result<Self, FactorError> {
        let (words, median) = (split_words(name), multiplier.median());
        let contains_any = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
        let (is_change, is_remainder) = (contains_any(&CHANGE_WORDS), contains_any(&REMAINDER_WORDS));
        let name = name.to_owned();
        if name.contains(':') {
            return Err(FactorError::ColonInName { name });
        } else if acts_on.is_none() && contains_any(&LENGTH_WORDS) {
            return Err(FactorError::LinearDimension { name, median });
        } else if median < 0.5 && is_change && !is_remainder {
            return Err(FactorError::LossAsMultiplier { name, median, multiplier: multiplier.to_string() });
        } else if median < 0.9 && contains_any(&["growth"]) {
            return Err(FactorError::GainAsMultiplier { name, median });
        } else if (median > 1.0 && is_remainder) || (median >= 5.0 && is_change) {
            return Err(FactorError::ImplausibleMultiplier { name, median });
        }
        let acts_on = match acts_on {
            Some(measure) => measure,
            None => {
                look_up_property(&name, |_, stage| stage)?;
                match look_up_property(&name, |measure, _| measure)? {
                    Some(measure) => measure,
                    None if median > 1.0 => return Err(FactorError::UnknownGain { name }),
                    None => Measure::Fruit,
                }
            }
        };
        Ok(Self { name, multiplier, acts_on })
    }

    /// The first stage whose totals it changes. That is [`Stage::Picked`] unless its name says otherwise, as
    /// `pack-out`, `culls` and `shrinkage` do.
    pub fn stage(&self) -> Stage {
        self.find_known_stage().unwrap_or(Stage::Picked)
    }

    /// Whether one of the two would replace the other: their names differ at most in case and punctuation.
    pub fn has_same_name(&self, other: &Self) -> bool {
        self.name == other.name || normalize_factor_name(&self.name) == normalize_factor_name(&other.name)
    }

    /// `None` for a loss that could happen on the tree or after picking. A gain happens on the tree.
    pub(crate) fn find_known_stage(&self) -> Option<Stage> {
        let named = look_up_property(&self.name, |_, stage| stage).ok().flatten();
        named.or((self.multiplier.median() >= 1.0).then_some(Stage::Picked))
    }
}

//! What the user knows about the sizes of the fruit.

use std::fmt;
use std::str::FromStr;

use jiff::civil::Date;

use crate::data::uncertain::Uncertain;

/// The input of [`SizeModel::fit`](super::SizeModel::fit).
#[derive(Clone, Debug, Default)]
pub struct SizeSurvey {
    /// The measurements of single fruit, in any order.
    pub fruit: Vec<SizedFruit>,
    /// The crop load of every sampled tree, whether or not its fruit were measured.
    pub loads: Vec<TreeLoad>,
    /// The size classes. Without them the sizes give only the mean fruit weight.
    pub grades: Vec<Grade>,
    /// Stated relations of weight to diameter. Each takes precedence over a fitted one.
    pub relations: Vec<ForVariety<WeightRelation>>,
    /// Stated growth in millimetres of diameter a day. Each takes precedence over a fitted rate.
    pub growth_rates: Vec<ForVariety<Uncertain>>,
    /// The dates to which the sizes are extrapolated.
    pub harvest_dates: Vec<ForVariety<Date>>,
    /// Amounts of some classes that have been promised.
    pub contracts: Vec<ForVariety<GradeContract>>,
}

impl SizeSurvey {
    /// The maximum number of measurements.
    pub const MAX_FRUIT: usize = 100_000;
    /// The maximum number of distinct class names.
    pub const MAX_GRADES: usize = 50;
    /// The maximum number of blocks of a farm whose sizes are forecast.
    pub const MAX_BLOCKS: usize = 1_000;
}

/// A value for one variety, or for every variety that has none of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct ForVariety<T> {
    /// The variety, spelt as in the blocks; `None` for all.
    pub variety: Option<String>,
    /// The value.
    pub value: T,
}

impl<T> From<T> for ForVariety<T> {
    fn from(value: T) -> Self {
        Self { variety: None, value }
    }
}

/// The value of `variety`, or else the one for all varieties.
pub(super) fn find_for_variety<'a, T>(values: &'a [ForVariety<T>], variety: Option<&str>) -> Option<&'a T> {
    let find = |name| values.iter().find(|stated| stated.variety.as_deref() == name);
    find(variety).or_else(|| find(None)).map(|stated| &stated.value)
}

/// One measurement of one fruit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SizedFruit {
    /// Its line in the user's file, for messages.
    pub line: u64,
    /// Its block. If no fruit of a variety has one, they are one sample of all that variety's blocks.
    pub block: Option<String>,
    /// Its variety, needed only if it has no block and the farm has several varieties.
    pub variety: Option<String>,
    /// Its tree, spelt as in the loads. A fruit without one is taken to be the only one from its tree.
    pub tree: Option<String>,
    /// A name, unique on its tree, under which it is measured on several dates.
    pub tag: Option<String>,
    /// The date of the measurement.
    pub date: Option<Date>,
    /// Its weight.
    pub weight_g: Option<f64>,
    /// Its diameter.
    pub diameter_mm: Option<f64>,
}

impl SizedFruit {
    /// Its diameter, or the cube root of its weight. The two are nearly proportional, and nearly normal in a crop.
    pub(super) fn get_length(&self, unit: SizeUnit) -> Option<f64> {
        match unit {
            SizeUnit::Grams => self.weight_g,
            SizeUnit::Millimetres => self.diameter_mm,
        }
        .map(|size| unit.to_length(size))
    }
}

/// The count or the yield of one sampled tree.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TreeLoad {
    /// Its block; `None` in an undivided orchard.
    pub block: Option<String>,
    /// Its name.
    pub tree: Option<String>,
    /// Its crop, in any unit that is the same for all trees of its block.
    pub load: f64,
}

/// What a size is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum SizeUnit {
    /// Grams of weight.
    #[cfg_attr(feature = "serde", serde(rename = "g"))]
    Grams,
    /// Millimetres of diameter.
    #[cfg_attr(feature = "serde", serde(rename = "mm"))]
    Millimetres,
}

impl SizeUnit {
    pub(super) const ALL: [Self; 2] = [Self::Grams, Self::Millimetres];

    pub(super) fn get_other(self) -> Self {
        if self == Self::Grams { Self::Millimetres } else { Self::Grams }
    }

    pub(super) fn to_length(self, size: f64) -> f64 {
        if self == Self::Grams { size.cbrt() } else { size }
    }

    pub(super) fn to_size(self, length: f64) -> f64 {
        if self == Self::Grams { length.powi(3) } else { length }
    }

    /// "weight" or "diameter".
    pub fn get_quantity_name(self) -> &'static str {
        if self == Self::Grams { "weight" } else { "diameter" }
    }
}

impl fmt::Display for SizeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Grams { "g" } else { "mm" })
    }
}

/// A size class: the fruit from `min` up to but not including `max`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Grade {
    /// Its line in the user's file, for messages.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub line: u64,
    /// Its name. Classes of several varieties that have one name are added up in the farm's totals.
    pub name: String,
    /// The variety that it applies to; `None` for every variety without classes of its own.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub variety: Option<String>,
    /// The unit of the limits.
    pub unit: SizeUnit,
    /// The lower limit; `None` for an open end.
    pub min: Option<f64>,
    /// The upper limit; `None` for an open end.
    pub max: Option<f64>,
    /// The net weight of one carton.
    pub carton_kg: Option<f64>,
    /// The price of one kilogram, in any currency.
    pub price_per_kg: Option<f64>,
}

impl Grade {
    /// The name under which the fruit outside every class are reported.
    pub const UNGRADED: &str = "ungraded";

    /// A class for every variety, without cartons or a price.
    pub fn new(name: impl Into<String>, unit: SizeUnit, min: Option<f64>, max: Option<f64>) -> Self {
        Self {
            line: 0,
            name: name.into(),
            variety: None,
            unit,
            min,
            max,
            carton_kg: None,
            price_per_kg: None,
        }
    }
}

/// A promised amount of some classes together, after pack-out.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GradeContract {
    /// The names of the classes; empty for all that have the quantity.
    pub grades: Vec<String>,
    /// How much was promised.
    pub amount: f64,
    /// What the amount counts.
    pub quantity: GradeQuantity,
}

/// What an amount of a class counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum GradeQuantity {
    /// Single fruit.
    Fruit,
    /// Kilograms.
    WeightKg,
    /// Cartons.
    Cartons,
}

/// Weight in grams as `coefficient` × (diameter in millimetres) ^ `exponent`.
///
/// As text it is one typical fruit, `70mm=160g`, which implies an exponent of 3, or a formula, `0.00047*d^3`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeightRelation {
    /// The multiplier.
    pub coefficient: f64,
    /// The power of the diameter.
    pub exponent: f64,
}

/// Text that is not a [`WeightRelation`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(
    "cannot read {0:?} as a relation of weight to diameter: write one typical fruit, as in 70mm=160g, or grams \
     from millimetres with an exponent from 1.5 to 4, as in 0.00047*d^3"
)]
pub struct WeightRelationError(String);

impl FromStr for WeightRelation {
    type Err = WeightRelationError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let compact = text.to_lowercase().replace(' ', "");
        let parse_pair =
            |(left, right): (&str, &str)| left.parse::<f64>().ok().zip(right.parse::<f64>().ok());
        let from_fruit = || {
            let (diameter_mm, weight_g) = parse_pair(compact.strip_suffix('g')?.split_once("mm=")?)?;
            Some((weight_g / diameter_mm.powi(3), 3.0))
        };
        let parameters = compact.split_once("*d^").and_then(parse_pair).or_else(from_fruit);
        let relation = parameters.map(|(coefficient, exponent)| Self { coefficient, exponent });
        relation.filter(Self::is_valid).ok_or_else(|| WeightRelationError(text.to_owned()))
    }
}

impl WeightRelation {
    pub(super) fn is_valid(&self) -> bool {
        self.coefficient.is_normal() && self.coefficient > 0.0 && (1.5..=4.0).contains(&self.exponent)
    }
}

//! A harvest's totals by size class.

#[cfg(feature = "serde")]
use serde::{Serialize, Serializer};
use windrow_dist::Summary;

use crate::measure::ByMeasure;

/// The size classes of a block, a variety or the farm. In each draw they add up to its totals.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Grading {
    /// The classes in the order given, and last the fruit outside them if the classes leave any sizes out.
    #[cfg_attr(feature = "serde", serde(serialize_with = "serialize_grades"))]
    #[cfg_attr(feature = "schema", schemars(with = "std::collections::BTreeMap<String, GradeTotals>"))]
    pub grades: Vec<GradeTotals>,
    /// The cartons of all classes that have a carton size.
    pub cartons: Option<Summary>,
    /// The revenue of all classes that have a price.
    pub revenue: Option<Summary>,
}

/// The figures of one size class.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GradeTotals {
    /// The name of the class.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub name: String,
    /// Its fraction of the picked fruit, by number.
    pub fraction: Summary,
    /// Its totals after all factors. Pack-out takes the same fraction of every class.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub net: ByMeasure<Summary>,
    /// Its totals before pack-out.
    pub picked: ByMeasure<Summary>,
    /// Its net weight in cartons, not rounded.
    pub cartons: Option<Summary>,
    /// Its net weight times its price.
    pub revenue: Option<Summary>,
}

impl Grading {
    /// The figures of the class called `name`.
    pub fn get_grade(&self, name: &str) -> Option<&GradeTotals> {
        self.grades.iter().find(|grade| grade.name == name)
    }
}

#[cfg(feature = "serde")]
fn serialize_grades<S: Serializer>(grades: &[GradeTotals], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(grades.iter().map(|grade| (&grade.name, grade)))
}

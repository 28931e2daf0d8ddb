//! The two measures of a harvest.

#[cfg(feature = "serde")]
use serde::Serialize;

/// One of the two things that a harvest is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(Serialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Measure {
    /// The number of fruit.
    Fruit,
    /// Their weight, in kilograms.
    Weight,
}

impl Measure {
    /// Both, the fruit first.
    pub const ALL: [Self; 2] = [Self::Fruit, Self::Weight];

    /// Whether multiplying this measure changes `other`. More fruit also weigh more.
    pub(crate) fn affects(self, other: Self) -> bool {
        self == Self::Fruit || other == Self::Weight
    }
}

/// A value for each [`Measure`]; `None` where the survey says nothing about it.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ByMeasure<T> {
    /// For the number of fruit.
    pub fruit: Option<T>,
    /// For their weight in kilograms.
    pub weight_kg: Option<T>,
}

impl<T> ByMeasure<T> {
    /// The value for one measure.
    pub fn get(&self, measure: Measure) -> Option<&T> {
        match measure {
            Measure::Fruit => self.fruit.as_ref(),
            Measure::Weight => self.weight_kg.as_ref(),
        }
    }

    /// The value that an answer should lead with: the weight if there is one, or else the fruit.
    pub fn headline(&self) -> Option<(Measure, &T)> {
        [Measure::Weight, Measure::Fruit].into_iter().find_map(|measure| Some((measure, self.get(measure)?)))
    }

    pub(crate) fn from_fn(mut value: impl FnMut(Measure) -> Option<T>) -> Self {
        Self { fruit: value(Measure::Fruit), weight_kg: value(Measure::Weight) }
    }

    pub(crate) fn try_from_fn<E>(mut value: impl FnMut(Measure) -> Result<Option<T>, E>) -> Result<Self, E> {
        Ok(Self { fruit: value(Measure::Fruit)?, weight_kg: value(Measure::Weight)? })
    }

    pub(crate) fn get_mut(&mut self, measure: Measure) -> Option<&mut T> {
        match measure {
            Measure::Fruit => self.fruit.as_mut(),
            Measure::Weight => self.weight_kg.as_mut(),
        }
    }

    pub(crate) fn take(&mut self, measure: Measure) -> Option<T> {
        match measure {
            Measure::Fruit => self.fruit.take(),
            Measure::Weight => self.weight_kg.take(),
        }
    }

    pub(crate) fn map<U>(&self, convert: impl Fn(&T) -> U) -> ByMeasure<U> {
        ByMeasure::from_fn(|measure| self.get(measure).map(&convert))
    }
}

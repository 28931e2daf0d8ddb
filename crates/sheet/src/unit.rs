//! Units of weight, area and length.

use crate::text::{keyword_enum, to_key};

// "Ton" is omitted because it can mean three different weights.
keyword_enum! {
    /// A unit that a header or a cell may carry. Its text form is its symbol.
    Unit "unit" {
        Gram ["g", "gr", "gm", "gms", "gram", "grams", "gramme", "grammes", "gramm", "gramos"] "`g`",
        Kilogram ["kg", "kgs", "kilo", "kilos", "kilogram", "kilograms"] "`kg`",
        Tonne ["t", "tonne", "tonnes"] "`t`, 1,000 kg",
        Ounce ["oz", "ounce", "ounces"] "`oz`, avoirdupois",
        Pound ["lb", "lbs", "pound", "pounds"] "`lb`, avoirdupois",
        Hectare ["ha", "hectare", "hectares"] "`ha`",
        Acre ["acre", "acres", "ac", "acreage"] "`acre`, international",
        SquareMetre ["m2", "sqm", "squaremetres", "squaremeters"] "`m2`",
        Metre ["m", "metre", "metres", "meter", "meters"] "`m`",
        Centimetre ["cm"] "`cm`",
        Millimetre ["mm", "millimetres", "millimeters"] "`mm`",
        Inch ["inch", "inches"] "`inch`, international",
        Foot ["ft", "foot", "feet"] "`ft`, international",
        Percent ["%", "pct", "percent", "percentage"] "`%`",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dimension {
    Mass,
    Area,
    Length,
    Fraction,
}

impl Unit {
    /// The unit's dimension, and its size in grams, square metres, metres or as a fraction.
    fn definition(self) -> (Dimension, f64) {
        match self {
            Self::Gram => (Dimension::Mass, 1.0),
            Self::Kilogram => (Dimension::Mass, 1e3),
            Self::Tonne => (Dimension::Mass, 1e6),
            Self::Ounce => (Dimension::Mass, 28.349_523_125),
            Self::Pound => (Dimension::Mass, 453.592_37),
            Self::Hectare => (Dimension::Area, 1e4),
            Self::Acre => (Dimension::Area, 4_046.856_422_4),
            Self::SquareMetre => (Dimension::Area, 1.0),
            Self::Metre => (Dimension::Length, 1.0),
            Self::Centimetre => (Dimension::Length, 0.01),
            Self::Millimetre => (Dimension::Length, 0.001),
            Self::Inch => (Dimension::Length, 0.0254),
            Self::Foot => (Dimension::Length, 0.3048),
            Self::Percent => (Dimension::Fraction, 0.01),
        }
    }

    pub(crate) fn dimension(self) -> Dimension {
        self.definition().0
    }

    /// `value` of this unit, in `target`. Exact when the two are the same.
    pub(crate) fn convert(self, value: f64, target: Unit) -> f64 {
        if self == target { value } else { value * self.definition().1 / target.definition().1 }
    }

    /// The unit that `text` spells, whatever its case and punctuation.
    pub(crate) fn from_spelling(text: &str) -> Option<Self> {
        let key = to_key(text);
        Self::SPELLINGS.iter().find(|(_, spellings)| spellings.contains(&key.as_str())).map(|(unit, _)| *unit)
    }

    /// The last word of a header that is a unit of `dimension`.
    pub(crate) fn find_in_header(header: &str, dimension: Dimension) -> Option<Self> {
        let words = header.rsplit(|c: char| !c.is_alphanumeric() && c != '%');
        words.filter_map(Self::from_spelling).find(|unit| unit.dimension() == dimension)
    }
}

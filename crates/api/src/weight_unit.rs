//! The units in which a harvest's weight is shown.

use std::str::FromStr;

const KG_PER_POUND: f64 = 0.453_592_37;

/// A unit of weight.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum WeightUnit {
    /// `kg`
    #[default]
    Kilograms,
    /// `t`, of 1,000 kg.
    Tonnes,
    /// `lb`
    Pounds,
    /// `ton`, of 2,000 lb.
    UsTons,
}

impl WeightUnit {
    /// The kilograms in one of this unit.
    pub fn kilograms(self) -> f64 {
        match self {
            Self::Kilograms => 1.0,
            Self::Tonnes => 1000.0,
            Self::Pounds => KG_PER_POUND,
            Self::UsTons => 2000.0 * KG_PER_POUND,
        }
    }

    /// What follows a number. Tonnes and tons are spelt out, since `t` is used for both.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Kilograms => "kg",
            Self::Tonnes => "tonnes",
            Self::Pounds => "lb",
            Self::UsTons => "US tons",
        }
    }
}

/// Text that names no [`WeightUnit`].
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0:?} is not a unit of weight; use kg, tonnes, lb or us-tons")]
pub struct UnknownWeightUnit(String);

impl FromStr for WeightUnit {
    type Err = UnknownWeightUnit;

    fn from_str(text: &str) -> Result<Self, UnknownWeightUnit> {
        let letters = text.to_lowercase().replace([' ', '-', '_'], "");
        match letters.strip_suffix('s').unwrap_or(&letters) {
            "kg" | "kilo" | "kilogram" => Ok(Self::Kilograms),
            "t" | "tonne" | "metricton" => Ok(Self::Tonnes),
            "lb" | "pound" => Ok(Self::Pounds),
            "ton" | "uston" | "shortton" => Ok(Self::UsTons),
            _ => Err(UnknownWeightUnit(text.to_owned())),
        }
    }
}

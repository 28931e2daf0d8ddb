//! Deserialises the discrete forms, with the validation of their constructors.

use serde::de::{Deserialize, Deserializer, Error as _};

use crate::curves::{Cdf, Hazard, Survival, Tail};
use crate::error::{Error, check_lengths, check_weights};
use crate::freq_tab::FreqTab;
use crate::numeric::sum;
use crate::outcome::{Outcome, check_increasing};
use crate::pmf::Pmf;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct RawPmf<T> {
    values: Vec<T>,
    masses: Vec<f64>,
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct RawFreqTab<T> {
    values: Vec<T>,
    counts: Vec<u64>,
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct RawCurve {
    values: Vec<f64>,
    probabilities: Vec<f64>,
}

impl<T: Outcome> RawPmf<T> {
    /// Unlike a constructor this does not normalise, so the masses round-trip bit for bit.
    fn validate(self) -> Result<Pmf<T>, Error> {
        let Self { values, masses } = self;
        check_lengths(values.len(), masses.len())?;
        check_increasing(&values)?;
        check_weights(&masses)?;
        let total = sum(&masses);
        if (total - 1.0).abs() <= 1e-9 {
            Ok(Pmf { values, masses })
        } else {
            Err(Error::NotNormalised(total))
        }
    }
}

impl<'de, T: Outcome + Deserialize<'de>> Deserialize<'de> for Pmf<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        RawPmf::deserialize(deserializer)?.validate().map_err(D::Error::custom)
    }
}

impl<'de, T: Outcome + Deserialize<'de>> Deserialize<'de> for FreqTab<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let RawFreqTab::<T> { values, counts } = RawFreqTab::deserialize(deserializer)?;
        Self::from_counts(values, counts).map_err(D::Error::custom)
    }
}

macro_rules! impl_deserialize_for_curves {
    ($($define_curve:ty),+) => {$(
        impl<'de> Deserialize<'de> for $define_curve {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let RawCurve { values, probabilities } = RawCurve::deserialize(deserializer)?;
                Self::from_points(values, probabilities).map_err(D::Error::custom)
            }
        }
    )+};
}

impl_deserialize_for_curves!(Cdf, Survival, Tail, Hazard);

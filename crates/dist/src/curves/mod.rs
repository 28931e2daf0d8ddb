//! The forms of a distribution that are step functions over strictly increasing values.

mod conversions;
mod cumulative;
mod lifetime;

pub use cumulative::{Cdf, Tail};
pub use lifetime::{Hazard, Survival};

use crate::error::{Error, check_lengths};
use crate::outcome::check_increasing;

/// The absolute tolerance within which a supplied probability counts as 0 or 1.
const END_TOLERANCE: f64 = 1e-9;

/// Validates the points of any curve; `is_ordered` tests consecutive probabilities. Probabilities within
/// [`END_TOLERANCE`] of 0 to 1 are clamped to it.
fn validate_points(
    values: &[f64],
    probabilities: &[f64],
    is_ordered: fn(f64, f64) -> bool,
    rule: &'static str,
) -> Result<(Vec<f64>, Vec<f64>), Error> {
    check_lengths(values.len(), probabilities.len())?;
    check_increasing(values)?;
    for (index, &value) in probabilities.iter().enumerate() {
        let is_probability = (-END_TOLERANCE..=1.0 + END_TOLERANCE).contains(&value);
        if !is_probability || (index > 0 && !is_ordered(probabilities[index - 1], value)) {
            return Err(Error::InvalidCurve { index, value, rule });
        }
    }
    Ok((values.to_vec(), probabilities.iter().map(|p| p.clamp(0.0, 1.0)).collect()))
}

/// Declares a curve with its accessors.
macro_rules! define_curve {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize))]
        pub struct $name {
            pub(crate) values: Vec<f64>,
            pub(crate) probabilities: Vec<f64>,
        }

        impl $name {
            /// The values, in increasing order.
            #[inline]
            pub fn values(&self) -> &[f64] {
                &self.values
            }

            /// The probability at each of the [`values`](Self::values).
            #[inline]
            pub fn probabilities(&self) -> &[f64] {
                &self.probabilities
            }

            /// Each value with its probability.
            pub fn iter(&self) -> impl DoubleEndedIterator<Item = (f64, f64)> + ExactSizeIterator + Clone {
                self.values.iter().copied().zip(self.probabilities.iter().copied())
            }
        }
    };
}
use define_curve;

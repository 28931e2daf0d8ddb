//! Formats numbers for reading: grouped in thousands and rounded to their meaningful digits.
//!
//! ```
//! use windrow_report::number::{format_percent, format_probability, format_rounded, format_significant};
//!
//! assert_eq!(format_rounded(134_678.2, 8_400.0), "134,700");
//! assert_eq!(format_rounded(3.01372, 0.09), "3.014");
//! assert_eq!(format_significant(0.000_123_46, 3), "0.000123");
//! assert_eq!(format_percent(0.0624, 1), "6.2%");
//! assert_eq!(format_probability(0.9999), "over 99%");
//! ```

/// The placeholder for a value that does not exist.
pub const MISSING: &str = "–";

/// The number of significant decimal digits of an `f64`.
const MAX_DIGITS: i32 = 15;
/// Magnitudes that are written without an exponent.
const PLAIN_RANGE: std::ops::Range<f64> = 1e-6..1e15;

/// A number format.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    /// See [`format_integer`].
    Integer,
    /// See [`format_decimals`].
    Decimals(u8),
    /// See [`format_significant`].
    Significant(u8),
    /// A fraction as a percentage with this many decimals; see [`format_percent`].
    Percent(u8),
    /// See [`format_probability`].
    Probability,
    /// Rounded to the digits that this uncertainty justifies; see [`format_rounded`].
    Uncertainty(f64),
    /// See [`format_plain`].
    Plain,
}

impl Format {
    /// Writes `value` in this format.
    pub fn apply(self, value: f64) -> String {
        match self {
            Self::Integer => format_integer(value),
            Self::Decimals(decimal_count) => format_decimals(value, decimal_count),
            Self::Significant(digits) => format_significant(value, digits),
            Self::Percent(decimal_count) => format_percent(value, decimal_count),
            Self::Probability => format_probability(value),
            Self::Uncertainty(uncertainty) => format_rounded(value, uncertainty),
            Self::Plain => format_plain(value),
        }
    }
}

/// The nearest integer: `1,800`.
pub fn format_integer(value: f64) -> String {
    format_at_exponent(value, 0)
}

/// A count with the singular or plural noun: `1 tree`, `1,800 trees`.
pub fn format_count(count: u64, singular: &str, plural: &str) -> String {
    format!("{} {}", group_thousands(&count.to_string()), if count == 1 { singular } else { plural })
}

/// A fixed number of decimals: `1,234.50`.
pub fn format_decimals(value: f64, decimal_count: u8) -> String {
    format_at_exponent(value, -i32::from(decimal_count))
}

/// A fixed number of significant digits: `0.0120`, `135,000`.
pub fn format_significant(value: f64, digits: u8) -> String {
    if value == 0.0 {
        format_integer(value)
    } else {
        format_at_exponent(value, get_last_digit_exponent(value, digits.max(1).into()))
    }
}

/// Up to ten significant digits, with no trailing zeros, which reproduces most typed numbers.
pub fn format_plain(value: f64) -> String {
    trim_zeros(&format_at_exponent(value, get_last_digit_exponent(value, 10).min(0)))
}

/// Rounds `value` at the second significant digit of `uncertainty` (an sd, or half a range).
///
/// A whole number far smaller than the uncertainty keeps two digits, so the low end of a skewed
/// range does not read as zero. With no uncertainty this is [`format_plain`].
pub fn format_rounded(value: f64, uncertainty: f64) -> String {
    get_rounding_exponent(value, uncertainty)
        .map_or_else(|| format_plain(value), |decimal_exponent| format_at_exponent(value, decimal_exponent))
}

/// The power of ten to a multiple of which [`format_rounded`] rounds `value`; `None` with no uncertainty.
pub fn get_rounding_step(value: f64, uncertainty: f64) -> Option<f64> {
    get_rounding_exponent(value, uncertainty).map(|exponent| 10f64.powi(exponent))
}

/// Like [`format_rounded`] but never above `value`, for lower bounds such as "at least".
pub fn format_rounded_down(value: f64, uncertainty: f64) -> String {
    get_rounding_exponent(value, uncertainty).map_or_else(
        || format_plain(value),
        |decimal_exponent| {
            let unit = 10f64.powi(decimal_exponent);
            // In floating point, 0.3 / 0.1 is slightly less than 3.
            format_at_exponent((value / unit + 1e-9).floor() * unit, decimal_exponent)
        },
    )
}

/// A range with both ends rounded to suit its width: `126,300 to 143,100`.
pub fn format_range(lower: f64, upper: f64) -> String {
    let half = (upper - lower) / 2.0;
    format!("{} to {}", format_rounded(lower, half), format_rounded(upper, half))
}

/// A fraction as a percentage: `6.2%`.
pub fn format_percent(fraction: f64, decimal_count: u8) -> String {
    if fraction.is_finite() {
        format_decimals(fraction * 100.0, decimal_count) + "%"
    } else {
        MISSING.to_owned()
    }
}

/// A stated probability, such as an interval's level, with all its digits: `90%`, `99.5%`.
pub fn format_level(probability: f64) -> String {
    format_plain(probability * 100.0) + "%"
}

/// An estimated probability, which is never shown as certain: `73%`, `over 99%`, `under 1%`.
pub fn format_probability(probability: f64) -> String {
    if probability > 0.99 {
        "over 99%".to_owned()
    } else if probability < 0.01 {
        "under 1%".to_owned()
    } else {
        format_percent(probability, 0)
    }
}

fn get_rounding_exponent(value: f64, uncertainty: f64) -> Option<i32> {
    (uncertainty.is_finite() && uncertainty > 0.0)
        .then(|| get_last_digit_exponent(uncertainty, 2).min(get_last_digit_exponent(value, 2).max(0)))
}

/// The decimal exponent of the last of `digits` significant digits, allowing for 9.99 rounding to 10.
fn get_last_digit_exponent(value: f64, digits: i32) -> i32 {
    let text = format!("{value:.*e}", digits.clamp(1, MAX_DIGITS + 2) as usize - 1);
    let leading = text.split_once('e').and_then(|(_, exponent)| exponent.parse().ok());
    leading.unwrap_or(0) - digits + 1
}

/// Formats `value` rounded to a multiple of ten to the power `decimal_exponent`.
pub(crate) fn format_at_exponent(value: f64, decimal_exponent: i32) -> String {
    if value.is_nan() {
        return MISSING.to_owned();
    }
    if value.is_infinite() {
        return if value < 0.0 { "-∞" } else { "∞" }.to_owned();
    }
    let magnitude = value.abs();
    let leading = get_last_digit_exponent(magnitude, MAX_DIGITS) + MAX_DIGITS - 1;
    let decimal_exponent = decimal_exponent.max(leading + 1 - MAX_DIGITS);
    let digits = if magnitude >= PLAIN_RANGE.end
        || (magnitude > 0.0 && magnitude < PLAIN_RANGE.start && decimal_exponent <= leading)
    {
        trim_zeros(&format!("{magnitude:.*e}", (leading - decimal_exponent).max(0) as usize))
    } else if decimal_exponent > 0 {
        let unit = 10f64.powi(decimal_exponent.min(MAX_DIGITS + 1));
        group_thousands(&format!("{:.0}", (magnitude / unit).round() * unit))
    } else if decimal_exponent == 0 {
        group_thousands(&format!("{:.0}", magnitude.round()))
    } else if decimal_exponent < -MAX_DIGITS && magnitude < PLAIN_RANGE.start {
        "0".to_owned()
    } else {
        group_thousands(&format!("{magnitude:.*}", decimal_exponent.unsigned_abs() as usize))
    };
    let is_zero = digits.bytes().all(|byte| matches!(byte, b'0' | b'.'));
    if value < 0.0 && !is_zero { format!("-{digits}") } else { digits }
}

fn group_thousands(digits: &str) -> String {
    let (integer, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let mut grouped = String::with_capacity(digits.len() + 5);
    for (index, digit) in integer.chars().enumerate() {
        if index > 0 && (integer.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped + fraction
}

/// Removes the zeros that end a decimal fraction, and the point if nothing follows it.
pub fn trim_zeros(text: &str) -> String {
    let (digits, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    let digits =
        if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits };
    format!("{digits}{exponent}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn rounding_follows_the_uncertainty() {
        for (value, uncertainty, expected) in [
            (21_038.4, 1_134.0, "21,000"),
            (74.819, 2.858, "74.8"),
            (0.4612, 0.0161, "0.461"),
            (-0.0004, 1.0, "0.0"),
            (999_960.0, 3_000.0, "1,000,000"),
            (5.55, 0.0999, "5.55"),
            (3.141e-9, 2e-10, "3.14e-9"),
            (2.718e21, 3e20, "2.72e21"),
            (750.0, 0.0, "750"),
            (f64::NAN, 1.0, MISSING),
        ] {
            assert_eq!(format_rounded(value, uncertainty), expected, "{value} ± {uncertainty}");
        }
    }

    #[test]
    fn lower_end_of_skewed_range_keeps_two_digits() {
        assert_eq!(format_range(342.0, 950_400.0), "340 to 950,000");
    }

    #[test]
    fn lower_bound_is_rounded_down() {
        assert_eq!(format_rounded_down(19_599.0, 1_900.0), "19,500");
        assert_eq!(format_rounded_down(0.3, 2.0), "0.3");
    }

    #[test]
    fn exact_values_keep_their_digits() {
        assert_eq!([format_level(0.9), format_level(0.995), format_level(0.07)], ["90%", "99.5%", "7%"]);
        assert_eq!(
            [format_plain(0.1 + 0.2), format_plain(-1234.5), format_plain(123_456_789_012.0)],
            ["0.3", "-1,234.5", "123,456,789,012"]
        );
        assert_eq!([format_significant(9.996, 3), format_significant(0.0, 3)], ["10.0", "0"]);
        assert_eq!(
            [format_count(1, "tree", "trees"), format_count(1800, "tree", "trees")],
            ["1 tree", "1,800 trees"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn rounded_value_is_short_and_within_its_uncertainty(
            mantissa in -10.0..10.0f64, exponent in -300..300, precision in -12..3,
        ) {
            let (value, uncertainty) = (mantissa * 10f64.powi(exponent), 10f64.powi(exponent + precision));
            let text = format_rounded(value, uncertainty);
            let read: f64 = text.replace(',', "").parse().unwrap();
            prop_assert!(text.len() <= 24 && (read - value).abs() <= 0.11 * uncertainty, "{}", text);
        }
    }
}

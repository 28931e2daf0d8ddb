//! A relative difference in words.

use windrow_report::number;

/// "14% above", "3% below" or "level with".
pub(super) fn format_difference(error: f64) -> String {
    match number::format_percent(error.abs(), 0) {
        percent if percent == "0%" => "level with".to_owned(),
        percent => format!("{percent} {}", if error > 0.0 { "above" } else { "below" }),
    }
}

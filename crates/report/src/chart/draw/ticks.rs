//! Chooses an axis's range, its round tick values, and labels that stay short at any scale or offset.

use crate::chart::figure::{Axis, Ticks};
use crate::number::format_at_exponent;

/// Ticks that would need more digits than this are labelled relative to a round offset.
const MAX_DIGITS: i32 = 7;

pub(super) struct AxisTicks {
    /// The axis label, with any factor or offset that the tick labels omit.
    pub label: String,
    pub ticks: Vec<(f64, String)>,
}

/// The smallest of 1, 2 and 5 times a power of ten that is at least `min_step`.
pub(in crate::chart) fn round_step(min_step: f64) -> f64 {
    let unit = 10f64.powi(get_exponent(min_step));
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|factor| factor * unit)
        .find(|&step| step >= min_step * (1.0 - 1e-9))
        .unwrap_or(10.0 * unit)
}

fn get_exponent(value: f64) -> i32 {
    (value.abs().log10() + 1e-9).floor() as i32
}

/// The range with a margin at each end that is not zero.
pub(super) fn pad_range((lower, upper): (f64, f64), margin: f64) -> (f64, f64) {
    let margin = margin * (upper - lower);
    (if lower == 0.0 { 0.0 } else { lower - margin }, if upper == 0.0 { 0.0 } else { upper + margin })
}

/// The range, expanded if it is degenerate.
pub(super) fn expand_degenerate_range((lower, upper): (f64, f64)) -> (f64, f64) {
    let magnitude = lower.abs().max(upper.abs());
    if magnitude < 1e-290 {
        (-1.0, 1.0)
    } else if lower == upper {
        (lower - 0.1 * magnitude, upper + 0.1 * magnitude)
    } else if upper - lower < 1e-13 * magnitude {
        (lower - 1e-13 * magnitude, upper + 1e-13 * magnitude)
    } else {
        (lower, upper)
    }
}

/// As many ticks as fit along `length` pixels, when a label needs `label_width(label)` pixels.
pub(super) fn choose_ticks(
    axis: &Axis,
    range: (f64, f64),
    length: f64,
    label_width: impl Fn(&str) -> f64,
) -> AxisTicks {
    if matches!(axis.ticks, Ticks::Hidden | Ticks::Rows(_)) {
        return AxisTicks { label: axis.label.clone(), ticks: Vec::new() };
    }
    let span = range.1 - range.0;
    let mut step = round_step(span / 10.5).max(if axis.ticks == Ticks::Integers { 1.0 } else { 0.0 });
    loop {
        let axis_ticks = build_ticks_with_step(axis, range, step);
        let required_width = axis_ticks.ticks.iter().map(|(_, label)| label_width(label)).fold(0.0, f64::max);
        let coarser = round_step(step * 1.5);
        // Crowded labels are better than only two ticks, and one tick gives no scale at all.
        let overlap_factor = match iter_multiples(range, coarser).count() {
            0 | 1 => return axis_ticks,
            2 => 1.3,
            _ => 1.0,
        };
        if required_width <= overlap_factor * length * (step / span) {
            return axis_ticks;
        }
        step = coarser;
    }
}

fn iter_multiples((lower, upper): (f64, f64), step: f64) -> impl Iterator<Item = f64> {
    ((lower / step - 1e-9).ceil() as i64..=(upper / step + 1e-9).floor() as i64)
        .map(move |index| index as f64 * step)
}

fn build_ticks_with_step(axis: &Axis, range: (f64, f64), step: f64) -> AxisTicks {
    let mut notes = vec![axis.label.clone()];
    let mut magnitude = range.0.abs().max(range.1.abs());
    let mut offset = 0.0;
    if get_exponent(magnitude) - get_exponent(step) >= MAX_DIGITS {
        let decimal_exponent = get_exponent(range.1 - range.0) + 1;
        let unit = 10f64.powi(decimal_exponent);
        offset = (range.0 / unit + 0.1).floor() * unit;
        magnitude = range.1 - offset;
        notes.push(format!(
            "{} {}",
            if offset < 0.0 { "plus" } else { "minus" },
            format_at_exponent(offset.abs(), decimal_exponent)
        ));
    }
    let (exponent, suffix) = match get_exponent(magnitude) {
        _ if axis.ticks == Ticks::Percent && (-6..4).contains(&get_exponent(magnitude)) => (-2, "%"),
        -3..=5 => (0, ""),
        6..=8 if step < 1e4 => (0, ""),
        6..=8 => (6, ""),
        other => (other, ""),
    };
    match (exponent, suffix) {
        (0, _) | (_, "%") => {}
        (6, _) => notes.push("in millions".to_owned()),
        _ => notes.push(format!("in units of 10{}", format_superscript(exponent))),
    }
    let label = |value: f64| {
        let shown = ((value - offset) / step).round() * (step / 10f64.powi(exponent));
        let decimal_exponent = if shown == 0.0 { 0 } else { (get_exponent(step) - exponent).min(0) };
        format_at_exponent(shown, decimal_exponent).replace('-', "−") + suffix
    };
    notes.retain(|note| !note.is_empty());
    AxisTicks {
        label: notes.join(", "),
        ticks: iter_multiples(range, step).map(|value| (value, label(value))).collect(),
    }
}

fn format_superscript(exponent: i32) -> String {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    exponent
        .to_string()
        .chars()
        .map(|character| character.to_digit(10).map_or('⁻', |digit| DIGITS[digit as usize]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_ticks(ticks: Ticks, lower: f64, upper: f64) -> String {
        let axis_ticks = choose_ticks(&Axis::new("x", ticks), (lower, upper), 400.0, |_| 80.0);
        let labels: Vec<String> = axis_ticks.ticks.into_iter().map(|(_, label)| label).collect();
        format!("{}: {}", axis_ticks.label, labels.join(" "))
    }

    #[test]
    fn ticks_are_round_and_short_at_any_scale() {
        assert_eq!(format_ticks(Ticks::Numbers, 17_300.0, 25_100.0), "x: 18,000 20,000 22,000 24,000");
        assert_eq!(format_ticks(Ticks::Numbers, -0.31, 0.45), "x: −0.2 0 0.2 0.4");
        assert_eq!(format_ticks(Ticks::Numbers, 0.0, 3.6e-4), "x, in units of 10⁻⁴: 0 1 2 3");
        assert_eq!(format_ticks(Ticks::Numbers, 7.1e8, 7.9e8), "x, in millions: 720 740 760 780");
        assert_eq!(
            format_ticks(Ticks::Numbers, 1e12 - 1.0, 1e12 + 7.0),
            "x, minus 1,000,000,000,000: 0 2 4 6"
        );
        assert_eq!(format_ticks(Ticks::Integers, -0.5, 2.5), "x: 0 1 2");
        assert_eq!(format_ticks(Ticks::Percent, 0.0, 1.0), "x: 0% 20% 40% 60% 80% 100%");
    }
}

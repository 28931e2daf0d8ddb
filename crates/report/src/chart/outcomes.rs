//! Forecast ranges beside what happened.

use super::figure::{Axis, Figure, Mark, Panel, Row, Swatch, Ticks, compute_extent, widen_range};
use super::rows::Interval;
use super::style::{BLUE, Dot, FOREGROUND, Pen, VERMILION, with_alpha};
use super::{Chart, format_omission, join_phrases};
use crate::number::format_percent;

const MAX_ROWS: usize = 60;

/// For each of up to 60 items, from the top down, a range as a bar and its outcome as a dot. The values are fractions,
/// and a dot outside its range is hollow.
pub fn outcomes(
    title: &str,
    x_label: &str,
    range_label: &str,
    outcome_label: &str,
    rows: &[(Interval, f64)],
) -> Chart {
    let shown = &rows[..rows.len().min(MAX_ROWS)];
    let extent =
        compute_extent(shown.iter().flat_map(|(range, outcome)| [range.lower, range.upper, *outcome]));
    let names = shown.iter().map(|(range, _)| Row::new(&range.label)).collect();
    let x_axis =
        Axis::new(x_label, Ticks::Percent).with_range(extent.map(|extent| widen_range(extent, 0.05)));
    let mut panel = Panel::new(x_axis, Axis::rows(names));
    panel.height = shown.len() as f64 * if shown.len() > 16 { 18.0 } else { 32.0 };
    let (fill, inside, outside) = (
        with_alpha(BLUE, 0.35),
        Dot::filled(FOREGROUND, 4.5),
        Dot { is_hollow: true, ..Dot::filled(VERMILION, 4.5) },
    );
    panel.marks.push(Mark::VerticalLine(0.0, Pen::solid(BLUE, 1.0)));
    let is_inside = |(range, outcome): &(Interval, f64)| (range.lower..=range.upper).contains(outcome);
    for (row @ (range, outcome), y) in shown.iter().zip((0..).map(|index| -f64::from(index))) {
        panel.marks.push(Mark::Tiles(vec![[(range.lower, y - 0.22), (range.upper, y + 0.22)]], fill));
        panel.marks.push(Mark::Dots(vec![(*outcome, y)], if is_inside(row) { inside } else { outside }));
    }
    let mut figure = Figure::single(panel);
    figure.add_legend_entry(range_label, Swatch::Fill(fill));
    figure.add_legend_entry(outcome_label, Swatch::Dot(inside));
    if !shown.iter().all(is_inside) {
        figure.add_legend_entry("Outside the range", Swatch::Dot(outside));
    }
    let describe = |row @ (range, outcome): &(Interval, f64)| {
        format!(
            "{} {}, {} its range",
            range.label,
            format_percent(*outcome, 0),
            if is_inside(row) { "inside" } else { "outside" }
        )
    };
    Chart::new(title, &format!("{x_label}: {}", join_phrases(rows.iter().map(describe))), figure)
        .with_caption(format_omission(rows.len(), MAX_ROWS, "rows"))
}

//! Charts with one named row for each item.

use super::figure::{Axis, Figure, Mark, Panel, Row, Swatch, Ticks, compute_extent, widen_range};
use super::style::{BLUE, Dot, FOREGROUND, Pen, with_alpha};
use super::{Chart, format_omission, join_phrases};
use crate::number::{self, Format, format_rounded};

const MAX_ROWS: usize = 240;
/// A longer list is split into columns.
const MAX_ROWS_PER_PANEL: usize = 50;

/// An estimate with its range.
#[derive(Debug, Clone)]
pub struct Interval {
    /// What is estimated, such as a block's name.
    pub label: String,
    /// The low end of the range.
    pub lower: f64,
    /// The estimate.
    pub middle: f64,
    /// The high end of the range.
    pub upper: f64,
}

/// A dot and a range for each of up to 240 items, from the top down. `range_label` names the
/// ranges in the legend, as in "90% range".
pub fn intervals(title: &str, x_label: &str, range_label: &str, intervals: &[Interval]) -> Chart {
    let shown = &intervals[..intervals.len().min(MAX_ROWS)];
    let range = compute_extent(shown.iter().flat_map(|row| [row.lower, row.middle, row.upper]));
    let range = range.map(|range| widen_range(range, 0.04));
    let is_dense = shown.len() > 20;
    let pen = Pen::solid(BLUE, if is_dense { 2.0 } else { 3.0 });
    let dot = Dot::filled(FOREGROUND, if is_dense { 2.8 } else { 4.0 });

    let panels =
        if shown.len() > MAX_ROWS_PER_PANEL { shown.len().div_ceil(2 * MAX_ROWS_PER_PANEL) * 2 } else { 1 };
    let panels = shown.chunks(shown.len().div_ceil(panels).max(1)).map(|rows| {
        let names = rows.iter().map(|row| Row::new(&row.label)).collect();
        let mut panel = Panel::new(Axis::numbers(x_label).with_range(range), Axis::rows(names));
        panel.height = rows.len() as f64 * if is_dense { 15.0 } else { 32.0 };
        for (row, y) in rows.iter().zip((0..).map(|index| -f64::from(index))) {
            panel.marks.push(Mark::Line(vec![(row.lower, y), (row.upper, y)], pen));
            panel.marks.push(Mark::Dots(vec![(row.middle, y)], dot));
        }
        panel
    });
    let mut figure = Figure::grid(panels.collect());
    figure.add_legend_entry("Estimate", Swatch::Dot(dot));
    figure.add_legend_entry(range_label, Swatch::Line(pen));

    let rows = intervals.iter().map(|row| {
        let middle = format_rounded(row.middle, (row.upper - row.lower) / 2.0);
        format!("{} {middle} ({})", row.label, number::format_range(row.lower, row.upper))
    });
    Chart::new(title, &format!("{x_label}, with the {range_label}: {}", join_phrases(rows)), figure)
        .with_caption(format_omission(intervals.len(), MAX_ROWS, "rows"))
}

/// Horizontal bars from the top down, each with its value beside it in `format`. With
/// [`Format::Percent`] the values are fractions.
pub fn bars(title: &str, x_label: &str, bars: &[(&str, f64)], format: Format) -> Chart {
    let shown = &bars[..bars.len().min(MAX_ROWS_PER_PANEL)];
    let rows = shown.iter().map(|&(name, value)| Row { name: name.to_owned(), value: format.apply(value) });
    let ticks = match format {
        Format::Percent(_) | Format::Probability => Ticks::Percent,
        Format::Integer => Ticks::Integers,
        _ => Ticks::Numbers,
    };
    let mut panel = Panel::new(Axis::new(x_label, ticks), Axis::rows(rows.collect()));
    panel.height = shown.len() as f64 * if shown.len() > 12 { 18.0 } else { 32.0 };
    let boxes = shown.iter().zip(0..).map(|(&(_, value), index)| {
        let y = -f64::from(index);
        [(0.0, y - 0.3), (value, y + 0.3)]
    });
    panel.marks.push(Mark::Tiles(boxes.collect(), with_alpha(BLUE, 1.0)));

    let values = bars.iter().map(|&(name, value)| format!("{name} {}", format.apply(value)));
    Chart::new(title, &format!("{x_label}: {}", join_phrases(values)), Figure::single(panel))
        .with_caption(format_omission(bars.len(), MAX_ROWS_PER_PANEL, "rows"))
}

//! Groups of rows with several columns: scatter plots of pairs of columns, and each group's profile.

use super::figure::{Axis, Figure, Mark, Panel, Point, Row, Swatch, Ticks, compute_extent, widen_range};
use super::style::{Dot, FOREGROUND, GREY, Pen, get_hue};
use super::{Chart, format_omission, join_phrases};

/// The maximum number of columns in a pairs plot, which gives six panels.
pub const MAX_PAIRED_COLUMNS: usize = 4;
const MAX_PROFILE_COLUMNS: usize = 30;
/// The number of colours, after which dots become hollow.
const HUE_COUNT: usize = 7;

/// The rows of one group.
#[derive(Debug, Clone, Default)]
pub struct RowGroup {
    /// Its name in the legend.
    pub label: String,
    /// Each row's value in each column, with NaN for a missing one.
    pub rows: Vec<Vec<f64>>,
}

fn get_group_dot(index: usize, radius: f64) -> Dot {
    Dot { is_hollow: index / HUE_COUNT % 2 == 1, ..Dot::filled(get_hue(index), radius) }
}

/// A scatter plot for each pair of the first [`MAX_PAIRED_COLUMNS`] columns, coloured by group, with a ring around
/// the rows of `highlighted`. A single column is plotted in one strip for each group.
pub fn plot_pairs(title: &str, column_names: &[&str], groups: &[RowGroup], highlighted: &RowGroup) -> Chart {
    let radius = if groups.iter().map(|group| group.rows.len()).sum::<usize>() > 400 { 1.6 } else { 2.4 };
    let ring = Dot { is_hollow: true, ..Dot::filled(FOREGROUND, radius + 2.0) };
    let create_axis = |column: usize| {
        let values = groups.iter().chain([highlighted]).flat_map(|group| &group.rows).map(|row| row[column]);
        Axis::numbers(column_names[column])
            .with_range(compute_extent(values).map(|range| widen_range(range, 0.04)))
    };
    let create_panel = |(x, y): (usize, usize)| {
        let list_points =
            |group: &RowGroup| group.rows.iter().map(|row| (row[x], row[y])).collect::<Vec<Point>>();
        let dots = groups
            .iter()
            .enumerate()
            .map(|(index, group)| Mark::Dots(list_points(group), get_group_dot(index, radius)));
        let marks = [Mark::Dots(list_points(highlighted), ring)].into_iter().chain(dots).collect();
        Panel { marks, is_map: true, ..Panel::new(create_axis(x), create_axis(y)) }
    };
    let shown = &column_names[..column_names.len().min(MAX_PAIRED_COLUMNS)];
    let mut panels: Vec<Panel> =
        (0..shown.len()).flat_map(|y| (0..y).map(move |x| (x, y))).map(create_panel).collect();
    if shown.len() == 1 {
        let create_strip = |(index, group): (usize, &RowGroup)| {
            // The golden ratio spreads successive rows evenly over the strip.
            let offsets = (0..).map(|rank| 0.7 * (f64::from(rank) * 0.618_034).fract() - 0.35 - index as f64);
            Mark::Dots(
                group.rows.iter().map(|row| row[0]).zip(offsets).collect(),
                get_group_dot(index, radius),
            )
        };
        let rows = Axis::rows(groups.iter().map(|group| Row::new(&group.label)).collect());
        panels.push(Panel {
            marks: groups.iter().enumerate().map(create_strip).collect(),
            ..Panel::new(create_axis(0), rows)
        });
    }
    let mut figure = Figure::grid(panels);
    for (index, group) in groups.iter().enumerate() {
        figure.add_legend_entry(&group.label, Swatch::Dot(get_group_dot(index, 4.0)));
    }
    if shown.len() > 1 && !highlighted.rows.is_empty() {
        figure.add_legend_entry(&highlighted.label, Swatch::Dot(ring));
    }
    let sizes = groups.iter().map(|group| format!("{} with {} rows", group.label, group.rows.len()));
    Chart::new(title, &format!("Scatter plots of {}: {}", shown.join(", "), join_phrases(sizes)), figure)
}

/// A line for each of the `profiles`, which are a label and a value for each column, across one row for each column.
pub fn plot_profiles(
    title: &str,
    x_label: &str,
    column_names: &[&str],
    profiles: &[(&str, Vec<f64>)],
) -> Chart {
    let shown = &column_names[..column_names.len().min(MAX_PROFILE_COLUMNS)];
    let range =
        compute_extent(profiles.iter().flat_map(|(_, values)| values.iter().take(shown.len()).copied()));
    let x = Axis::new(x_label, Ticks::Numbers).with_range(range.map(|range| widen_range(range, 0.06)));
    let rows = Axis::rows(shown.iter().copied().map(Row::new).collect());
    let mut figure =
        Figure::single(Panel { height: 28.0 * shown.len().max(3) as f64, ..Panel::new(x, rows) });
    figure.add_mark(Mark::VerticalLine(0.0, Pen::solid(GREY, 1.0)));
    for (index, (label, values)) in profiles.iter().enumerate() {
        let points: Vec<Point> =
            values.iter().zip(0..shown.len()).map(|(&value, row)| (value, -(row as f64))).collect();
        figure.add_mark(Mark::Line(points.clone(), Pen::series(index)));
        figure.add_mark(Mark::Dots(points, get_group_dot(index, 3.5)));
        figure.add_legend_entry(label, Swatch::Line(Pen::series(index)));
    }
    let describe = |(label, values): &(&str, Vec<f64>)| {
        let (value, name) = values.iter().zip(shown).max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()))?;
        Some(format!("{label} stands out most for its {} {name}", if *value > 0.0 { "high" } else { "low" }))
    };
    Chart::new(title, &join_phrases(profiles.iter().filter_map(describe)), figure)
        .with_caption(format_omission(column_names.len(), MAX_PROFILE_COLUMNS, "columns"))
}

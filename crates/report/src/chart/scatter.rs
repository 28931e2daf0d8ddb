//! Scatter plots with lines through the origin.

use super::Chart;
use super::figure::{Axis, Figure, Mark, Panel, Swatch};
use super::style::{Dot, Pen, get_hue};
use crate::number;

/// Points, and the ratio of `y` to `x` that summarises them.
#[derive(Debug, Clone, PartialEq)]
pub struct RatioSeries {
    /// Its entry in the legend; empty for none.
    pub label: String,
    /// Pairs of `x` and `y`.
    pub points: Vec<(f64, f64)>,
    /// The slope of its line.
    pub ratio: f64,
}

/// Each series as dots, with its line from the origin to its last point.
pub fn plot_ratios(title: &str, x_label: &str, y_label: &str, series: &[RatioSeries]) -> Chart {
    let mut figure = Figure::single(Panel::new(Axis::numbers(x_label), Axis::numbers(y_label)));
    let mut descriptions = Vec::new();
    for (index, RatioSeries { label, points, ratio }) in series.iter().enumerate() {
        let points: Vec<_> = points.iter().copied().filter(|(x, y)| x.is_finite() && y.is_finite()).collect();
        let max_x = points.iter().map(|point| point.0).fold(0.0, f64::max);
        let dot = Dot { is_hollow: index % 2 == 1, ..Dot::filled(get_hue(index), 3.6) };
        let point_count = number::format_count(points.len() as u64, "point", "points");
        descriptions.push(format!(
            "{label} {point_count} about a ratio of {}",
            number::format_significant(*ratio, 2)
        ));
        if ratio.is_finite() {
            figure.add_mark(Mark::Line(vec![(0.0, 0.0), (max_x, ratio * max_x)], Pen::series(index)));
        }
        figure.add_mark(Mark::Dots(points, dot));
        figure.add_legend_entry(label, Swatch::Dot(dot));
    }
    Chart::new(title, &format!("{y_label} by {x_label}: {}.", descriptions.join("; ").trim_start()), figure)
}

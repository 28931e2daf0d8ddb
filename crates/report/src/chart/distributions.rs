//! Charts of one variable's distribution.

use windrow_dist::{Cdf, Pmf};

use super::curve::{Curve, decimate, slice_curve};
use super::figure::{Axis, Figure, Mark, Panel, Point, Swatch, Ticks, compute_extent};
use super::style::{BLUE, Pen, get_hue, with_alpha};
use super::{Chart, join_phrases};
use crate::number::{self, format_rounded};

/// More masses than this are too thin to draw as bars.
const MAX_BARS: usize = 150;
/// More steps than this are not distinguishable.
const MAX_STEPS: usize = 1200;
/// The mass of each tail that may lie outside a chart of CDFs.
const HIDDEN_TAIL_MASS: f64 = 0.002;

/// The probability of each value, as bars; or as an outline when there are very many.
pub fn pmf(title: &str, x_label: &str, pmf: &Pmf) -> Chart {
    let curve = Curve::new("", zip_points(pmf.values(), pmf.masses()));
    let range = curve.visible_range();
    let shown: Vec<Point> = range.map_or_else(Vec::new, |(lower, upper)| {
        curve.points.iter().copied().filter(|point| (lower..=upper).contains(&point.0)).collect()
    });
    let x = Axis::for_values(x_label, shown.iter().map(|point| point.0));
    let mut figure = Figure::single(Panel::new(x, Axis::numbers("Probability")));
    if shown.len() <= MAX_BARS {
        let gap = shown.windows(2).map(|pair| pair[1].0 - pair[0].0).reduce(f64::min).unwrap_or(1.0);
        let bars = shown.iter().map(|&(x, mass)| [(x - 0.4 * gap, 0.0), (x + 0.4 * gap, mass)]);
        figure.add_mark(Mark::Bars(bars.collect(), with_alpha(BLUE, 1.0)));
    } else {
        let outline = decimate(&shown, MAX_STEPS);
        figure.add_mark(Mark::area_under(&outline, with_alpha(BLUE, 0.25)));
        figure.add_mark(Mark::Line(outline, Pen::series(0)));
    }
    Chart::new(title, &format!("Probabilities by {x_label}, {}.", describe_shape(&curve)), figure)
}

/// Overlaid cumulative distributions, each with its name.
pub fn cdfs(title: &str, x_label: &str, cdfs: &[(&str, &Cdf)]) -> Chart {
    let curves: Vec<Curve> = cdfs
        .iter()
        .map(|(label, cdf)| Curve::new(*label, zip_points(cdf.values(), cdf.probabilities())))
        .collect();
    let ends = curves
        .iter()
        .flat_map(|curve| [HIDDEN_TAIL_MASS, 1.0 - HIDDEN_TAIL_MASS].map(|p| find_quantile(curve, p)));
    let range = compute_extent(ends).map(|(lower, upper)| {
        let margin = if lower < upper { 0.04 * (upper - lower) } else { 0.1 * lower.abs().max(10.0) };
        (lower - margin, upper + margin)
    });
    let x = Axis::for_values(x_label, curves.iter().flat_map(|curve| &curve.points).map(|point| point.0));
    let mut figure =
        Figure::single(Panel::new(x.with_range(range), Axis::probability("Cumulative probability")));
    for (index, curve) in curves.iter().enumerate() {
        let (lower, upper) = range.unwrap_or_default();
        figure.add_mark(Mark::Line(build_step_path(&curve.points, lower, upper), Pen::series(index)));
        figure.add_legend_entry(&curve.label, Swatch::Line(Pen::series(index)));
    }
    let descriptions = curves.iter().map(|curve| {
        let [low, median, high] = [0.05, 0.5, 0.95].map(|p| find_quantile(curve, p));
        let (median, range) = (format_rounded(median, (high - low) / 2.0), number::format_range(low, high));
        format!("{} has median {median}, with 90% from {range}", get_curve_name(curve))
    });
    Chart::new(title, &format!("Cumulative probability by {x_label}: {}", join_phrases(descriptions)), figure)
}

/// Overlaid probability densities, with any [shaded](Curve::shaded) intervals. Tails too low to see are
/// omitted.
pub fn densities(title: &str, x_label: &str, curves: &[Curve]) -> Chart {
    let range = compute_extent(curves.iter().filter_map(Curve::visible_range).flat_map(<[f64; 2]>::from));
    let panel = Panel::new(Axis::numbers(x_label).with_range(range), Axis::numbers("Probability density"));
    let mut figure = Figure::single(panel);
    let outlines: Vec<Vec<Point>> = curves.iter().map(Curve::interpolate).collect();
    for (index, (curve, outline)) in curves.iter().zip(&outlines).enumerate() {
        // Overlapping fills of several hues are illegible.
        if index == 0 {
            figure.add_mark(Mark::area_under(outline, with_alpha(get_hue(index), 0.08)));
        }
        figure.add_legend_entry(&curve.label, Swatch::Line(Pen::series(index)));
        if let Some(shading) = &curve.interval {
            figure.add_mark(Mark::area_under(
                &slice_curve(outline, shading.lower, shading.upper),
                with_alpha(get_hue(index), 0.24),
            ));
            figure.add_legend_entry(&shading.label, Swatch::Fill(with_alpha(get_hue(index), 0.3)));
        }
    }
    for (index, outline) in outlines.into_iter().enumerate() {
        // A constant has one point, and is drawn as a vertical line.
        let pen = Pen::series(index);
        figure.add_mark(Mark::Line(
            if let [(x, y)] = outline[..] { vec![(x, 0.0), (x, y)] } else { outline },
            pen,
        ));
    }
    let descriptions = curves.iter().map(|curve| {
        let shaded = curve.interval.iter().map(|shading| {
            format!(
                ", shaded from {} ({})",
                number::format_range(shading.lower, shading.upper),
                shading.label
            )
        });
        format!("{} is {}{}", get_curve_name(curve), describe_shape(curve), shaded.collect::<String>())
    });
    Chart::new(title, &format!("Probability density by {x_label}: {}", join_phrases(descriptions)), figure)
}

/// Any curves, with their points joined by straight lines.
pub fn lines(title: &str, x_label: &str, y_label: &str, curves: &[Curve]) -> Chart {
    let figure = build_overlay(x_label, Axis::new(y_label, Ticks::Numbers), curves);
    let ends = curves.iter().filter_map(|curve| {
        let format_point = |&(x, y): &Point| {
            format!("{} at {}", number::format_significant(y, 3), number::format_significant(x, 3))
        };
        Some(format!(
            "{} goes from {} to {}",
            get_curve_name(curve),
            format_point(curve.points.first()?),
            format_point(curve.points.last()?)
        ))
    });
    Chart::new(title, &format!("{y_label} by {x_label}: {}", join_phrases(ends)), figure)
}

pub(super) fn build_overlay(x_label: &str, y: Axis, curves: &[Curve]) -> Figure {
    let x = Axis::for_values(x_label, curves.iter().flat_map(|curve| &curve.points).map(|point| point.0));
    let mut figure = Figure::single(Panel::new(x, y));
    for (index, curve) in curves.iter().enumerate() {
        figure.add_mark(Mark::Line(decimate(&curve.points, MAX_STEPS), Pen::series(index)));
        figure.add_legend_entry(&curve.label, Swatch::Line(Pen::series(index)));
    }
    figure
}

pub(super) fn get_curve_name(curve: &Curve) -> &str {
    if curve.label.is_empty() { "the curve" } else { &curve.label }
}

fn zip_points(x: &[f64], y: &[f64]) -> impl Iterator<Item = Point> {
    x.iter().copied().zip(y.iter().copied())
}

fn describe_shape(curve: &Curve) -> String {
    curve.peak().zip(curve.visible_range()).map_or_else(
        || "empty".to_owned(),
        |((peak, _), (lower, upper))| {
            let peak = format_rounded(peak, (upper - lower) / 2.0);
            format!("highest at {peak} and nearly all from {}", number::format_range(lower, upper))
        },
    )
}

/// The first value at which a cumulative curve reaches `p`.
fn find_quantile(curve: &Curve, p: f64) -> f64 {
    curve.points.iter().find(|point| point.1 >= p).map_or(f64::NAN, |point| point.0)
}

/// A step for each visible jump, extended horizontally to both ends of the axis.
fn build_step_path(cumulative: &[Point], lower: f64, upper: f64) -> Vec<Point> {
    let min_jump = 1.0 / MAX_STEPS as f64;
    let mut path: Vec<Point> = cumulative.first().map(|&(x, _)| (lower.min(x), 0.0)).into_iter().collect();
    let (mut drawn, mut previous) = (0.0, 0.0);
    for &(x, p) in cumulative {
        if p - previous >= min_jump {
            path.push((x, previous));
        }
        if p - drawn >= min_jump {
            path.push((x, p));
            drawn = p;
        }
        previous = p;
    }
    path.extend(cumulative.last().into_iter().flat_map(|&(x, p)| [(x, p), (upper.max(x), p)]));
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cdf_jumps_at_each_value() {
        let path = build_step_path(&[(1.0, 0.25), (3.0, 1.0)], 0.0, 4.0);
        assert_eq!(path[..5], [(0.0, 0.0), (1.0, 0.0), (1.0, 0.25), (3.0, 0.25), (3.0, 1.0)]);
        assert_eq!(path.last(), Some(&(4.0, 1.0)));
    }
}

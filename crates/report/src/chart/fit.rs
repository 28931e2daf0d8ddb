//! Charts that compare a fitted mixture with the data.

use super::curve::{Curve, compute_cell_widths, slice_curve};
use super::distributions::{build_overlay, get_curve_name};
use super::figure::{Axis, Figure, Mark, Panel, Point, Swatch, Ticks, compute_extent};
use super::histogram::{Bin, Histogram};
use super::style::{Dot, FOREGROUND, GREY, MUTED, Pen, VERMILION, get_hue, with_alpha};
use super::{Chart, join_phrases};
use crate::number::{self, format_integer, format_rounded};

/// With more points than this, the dots on a line overlap.
const MAX_DOTS: usize = 45;

/// A fitted mixture's curves, all as probability per unit of the variable: a density, or for
/// counts the probability of each whole number.
#[derive(Debug, Clone)]
pub struct Fit {
    /// The whole mixture.
    pub total: Curve,
    /// Each group, times its mixing weight. A single group is not drawn, since it equals the total.
    pub groups: Vec<Curve>,
    /// The distribution that the data were simulated from, if they were.
    pub truth: Option<Curve>,
}

/// The observations alone.
pub fn histogram(title: &str, x_label: &str, observed: &Histogram) -> Chart {
    let mut figure = Figure::single(build_histogram_panel(x_label, observed));
    figure.add_mark(Mark::Bars(build_bars(observed), with_alpha(get_hue(0), 0.85)));
    Chart::new(title, &describe_histogram(x_label, observed), figure)
}

/// A mixture and its groups over the histogram, scaled to the number of observations.
pub fn mixture(title: &str, x_label: &str, observed: &Histogram, fit: &Fit) -> Chart {
    let mut figure = Figure::single(build_histogram_panel(x_label, observed));
    figure.add_mark(Mark::Bars(build_bars(observed), with_alpha(GREY, 0.7)));
    figure.add_legend_entry("Observed", Swatch::Fill(with_alpha(GREY, 0.7)));

    let scale = observed.total() * observed.width();
    let (lower, upper) = get_span(observed).unwrap_or_default();
    let scaled = |points: &[Point]| points.iter().map(|&(x, y)| (x, y * scale)).collect::<Vec<_>>();
    // A group much narrower than a bin would be far taller than the bars, so the curves are then binned too.
    let max_count = observed.bins.iter().map(|bin| bin.count).fold(0.0, f64::max);
    let needs_binning = fit.total.peak().is_some_and(|peak| peak.1 * scale > 2.0 * max_count);
    let outline = |curve: &Curve| {
        if needs_binning {
            bin_curve(curve, observed)
        } else {
            slice_curve(&curve.interpolate(), lower, upper)
        }
    };

    let groups = if fit.groups.len() > 1 { &fit.groups[..] } else { &[] };
    let truth_pen = Pen { dash: Some((5.0, 4.0)), ..Pen::solid(VERMILION, 1.7) };
    // Wider than the total, so that a group is still visible where the two coincide.
    let group_pens = (0..).map(|index| Pen { width: 3.0, ..Pen::series(index) });
    let curves = groups.iter().zip(group_pens).chain([(&fit.total, Pen::solid(FOREGROUND, 1.7))]);
    for (curve, pen) in curves.chain(fit.truth.iter().zip([truth_pen])) {
        figure.add_mark(Mark::Line(scaled(&outline(curve)), pen));
        figure.add_legend_entry(&curve.label, Swatch::Line(pen));
    }
    let points = &fit.total.points;
    if !needs_binning && points.len() <= MAX_DOTS && points.iter().all(|point| point.0.fract() == 0.0) {
        figure.add_mark(Mark::Dots(scaled(points), Dot::filled(FOREGROUND, 2.6)));
    }

    let peaks = groups.iter().chain([&fit.total]).chain(&fit.truth).filter_map(|curve| {
        Some(format!(
            "{} peaks at {}",
            get_curve_name(curve),
            format_rounded(curve.peak()?.0, (upper - lower) / 2.0)
        ))
    });
    Chart::new(
        title,
        &format!("{} Over it, {}", describe_histogram(x_label, observed), join_phrases(peaks)),
        figure,
    )
}

/// A hanging rootogram: each bin's observed count hangs from its `expected` one, both as square
/// roots, so a good fit leaves every bar ending near zero.
pub fn rootogram(title: &str, x_label: &str, observed: &Histogram, expected: &[f64]) -> Chart {
    let pairs = || observed.bins.iter().zip(expected);
    let residual = |(bin, expected): (&Bin, &f64)| expected.sqrt() - bin.count.sqrt();
    let tops: Vec<Point> = pairs().map(|(bin, expected)| (bin.middle(), expected.sqrt())).collect();
    let bars = pairs().filter(|(bin, _)| bin.count > 0.0);
    let bars = bars.map(|pair| [(pair.0.lower, residual(pair)), (pair.0.upper, pair.1.sqrt())]);

    let panel =
        Panel { y: Axis::numbers("Square root of the count"), ..build_histogram_panel(x_label, observed) };
    let mut figure = Figure::single(panel);
    figure.add_mark(Mark::Bars(bars.collect(), with_alpha(GREY, 1.0)));
    figure.add_mark(Mark::HorizontalLine(0.0, Pen::solid(MUTED, 1.0)));
    figure.add_mark(Mark::Line(tops.clone(), Pen::series(0)));
    if tops.len() <= MAX_DOTS {
        figure.add_mark(Mark::Dots(tops, Dot::filled(get_hue(0), 3.0)));
    }
    figure.add_legend_entry("Observed", Swatch::Fill(with_alpha(GREY, 1.0)));
    figure.add_legend_entry("Expected", Swatch::Line(Pen::series(0)));

    let largest_residual = pairs()
        .filter(|&pair| residual(pair).is_finite())
        .max_by(|&a, &b| residual(a).abs().total_cmp(&residual(b).abs()));
    let largest_residual = largest_residual.map_or_else(String::new, |(bin, &expected)| {
        let (position, expected) = (number::format_plain(bin.middle()), number::format_decimals(expected, 1));
        format!(
            " The widest gap is at {position}, with {} observed and {expected} expected.",
            format_integer(bin.count)
        )
    });
    Chart::new(
        title,
        &format!("Observed counts hang from the expected ones, by {x_label}.{largest_residual}"),
        figure,
    )
}

/// The probability that an observation belongs to each group, by its value. One curve for each group.
pub fn membership(title: &str, x_label: &str, groups: &[Curve]) -> Chart {
    let mut figure = build_overlay(x_label, Axis::probability("Chance of belonging"), groups);
    for (index, group) in groups.iter().enumerate().filter(|(_, group)| group.points.len() <= MAX_DOTS) {
        figure.add_mark(Mark::Dots(group.points.clone(), Dot::filled(get_hue(index), 2.8)));
    }
    let ranges = groups.iter().map(|group| {
        match compute_extent(group.points.iter().filter(|point| point.1 > 0.5).map(|point| point.0)) {
            Some((lower, upper)) => {
                format!("{} passes 50% within {}", get_curve_name(group), number::format_range(lower, upper))
            }
            None => format!("{} never passes 50%", get_curve_name(group)),
        }
    });
    Chart::new(title, &format!("Chance of each group by {x_label}: {}", join_phrases(ranges)), figure)
}

/// Steps at the curve's mean height over each bin.
fn bin_curve(curve: &Curve, observed: &Histogram) -> Vec<Point> {
    let grid: Vec<f64> = curve.points.iter().map(|point| point.0).collect();
    let areas: Vec<Point> =
        curve.points.iter().zip(compute_cell_widths(&grid)).map(|(&(x, y), width)| (x, y * width)).collect();
    let step = |bin: &Bin| {
        let inside = areas.iter().filter(|area| (bin.lower..bin.upper).contains(&area.0));
        let height = inside.map(|area| area.1).sum::<f64>() / (bin.upper - bin.lower);
        [(bin.lower, height), (bin.upper, height)]
    };
    observed.bins.iter().flat_map(step).collect()
}

fn build_histogram_panel(x_label: &str, observed: &Histogram) -> Panel {
    let x = Axis::for_values(x_label, observed.bins.iter().map(Bin::middle)).with_range(get_span(observed));
    Panel::new(x, Axis::new("Observations", Ticks::Integers))
}

fn get_span(observed: &Histogram) -> Option<(f64, f64)> {
    compute_extent(observed.bins.iter().flat_map(|bin| [bin.lower, bin.upper]))
}

/// The height of a wider bin is scaled down, so that area is proportional to count.
fn build_bars(observed: &Histogram) -> Vec<[Point; 2]> {
    let width = observed.width();
    let occupied = observed.bins.iter().filter(|bin| bin.count > 0.0);
    occupied
        .map(|bin| [(bin.lower, 0.0), (bin.upper, bin.count * (width / (bin.upper - bin.lower)))])
        .collect()
}

fn describe_histogram(x_label: &str, observed: &Histogram) -> String {
    let modal_bin = observed.bins.iter().max_by(|a, b| a.count.total_cmp(&b.count));
    let mode = number::format_plain(modal_bin.map_or(f64::NAN, Bin::middle));
    format!("Histogram of {} observations by {x_label}, tallest at {mode}.", format_integer(observed.total()))
}

//! A density divided into named classes.

use super::curve::{Curve, slice_curve};
use super::figure::{Axis, Figure, Mark, Panel, Swatch, Ticks, compute_extent};
use super::histogram::Histogram;
use super::style::{BLUE, FOREGROUND, Pen, get_hue, with_alpha};
use super::{Chart, join_phrases};
use crate::number::format_significant;

/// A named range of the horizontal axis.
#[derive(Debug, Clone)]
pub struct ClassRange {
    /// Its name.
    pub label: String,
    /// Its lower limit; `None` for an open end.
    pub lower: Option<f64>,
    /// Its upper limit; `None` for an open end.
    pub upper: Option<f64>,
}

/// A `density` whose area is shaded by class, with the labelled histogram of a `sample` in outline. The area outside
/// every class is left blank.
pub fn classes(
    title: &str,
    x_label: &str,
    density: &Curve,
    sample: (&str, &Histogram),
    classes: &[ClassRange],
) -> Chart {
    let (points, total) = (density.interpolate(), sample.1.total());
    let steps = sample
        .1
        .bins
        .iter()
        .flat_map(|bin| [bin.lower, bin.upper].map(|x| (x, bin.count / total / (bin.upper - bin.lower))));
    let outline: Vec<_> = steps.collect();
    let (start, end) = density.visible_range().unwrap_or((0.0, 1.0));
    let x_range = compute_extent(outline.iter().map(|point| point.0).chain([start, end]));
    let peak = points.iter().chain(&outline).map(|point| point.1).fold(0.0, f64::max);
    let y_axis = Axis::new("Relative frequency", Ticks::Hidden).with_range(Some((0.0, 1.25 * peak)));
    let mut figure = Figure::single(Panel::new(Axis::numbers(x_label).with_range(x_range), y_axis));

    let mut labels = Vec::new();
    for (index, class) in classes.iter().enumerate() {
        let (lower, upper) = (
            class.lower.map_or(start, |lower| lower.max(start)),
            class.upper.map_or(end, |upper| upper.min(end)),
        );
        if lower < upper {
            let fill = with_alpha(BLUE, if index % 2 == 0 { 0.45 } else { 0.2 });
            figure.add_mark(Mark::area_under(&slice_curve(&points, lower, upper), fill));
            // Neighbours alternate in height, so that narrow classes have room for their names.
            labels.push((
                (lower.midpoint(upper), peak * if index % 2 == 0 { 1.16 } else { 1.08 }),
                1.8 * (upper - lower),
                class.label.clone(),
            ));
        }
        for limit in
            [class.lower, class.upper].into_iter().flatten().filter(|limit| (start..end).contains(limit))
        {
            figure
                .add_mark(Mark::Line(vec![(limit, 0.0), (limit, 1.02 * peak)], Pen::solid(FOREGROUND, 0.6)));
        }
    }
    let (pen, sample_pen) = (Pen::solid(BLUE, 2.0), Pen::solid(get_hue(1), 1.4));
    figure.add_mark(Mark::Line(outline, sample_pen));
    figure.add_mark(Mark::Line(points, pen));
    figure.add_mark(Mark::CentredLabels(labels));
    figure.add_legend_entry(&density.label, Swatch::Line(pen));
    figure.add_legend_entry(sample.0, Swatch::Line(sample_pen));

    let mode =
        density.peak().map(|peak| format!(" peaks at {}", format_significant(peak.0, 3))).unwrap_or_default();
    let names = join_phrases(classes.iter().map(|class| class.label.clone()));
    Chart::new(
        title,
        &format!("The distribution of {x_label}{mode}. Its classes, in ascending order: {names}"),
        figure,
    )
}

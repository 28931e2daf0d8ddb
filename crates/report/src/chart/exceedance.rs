//! The probability that a total reaches each value.

use super::figure::{Axis, Figure, Mark, Panel, Point, Ticks, compute_extent, widen_range};
use super::style::{BLUE, Dot, FOREGROUND, Pen, with_alpha};
use super::{Chart, join_phrases};

/// The curve is drawn through this many quantiles, between the omitted tails.
const POINT_COUNT: u32 = 200;
const HIDDEN_TAIL_PROBABILITY: f64 = 0.005;
/// In pixels. It is low enough to share a printed page with a table.
const PANEL_HEIGHT: f64 = 170.0;

/// A labelled point on an [`exceedance`] curve.
#[derive(Debug, Clone)]
pub struct Marker {
    /// The total.
    pub value: f64,
    /// The probability of reaching it.
    pub probability: f64,
    /// The text beside the point, which should state both.
    pub label: String,
}

/// The fraction of `draws` that reach each value, with `markers` on the curve.
pub fn exceedance(title: &str, x_label: &str, y_label: &str, draws: &[f64], markers: &[Marker]) -> Chart {
    let mut sorted: Vec<f64> = draws.iter().copied().filter(|draw| draw.is_finite()).collect();
    sorted.sort_by(f64::total_cmp);
    let get_point = |index: u32| {
        let fraction = f64::from(index) / f64::from(POINT_COUNT);
        let below = HIDDEN_TAIL_PROBABILITY + (1.0 - 2.0 * HIDDEN_TAIL_PROBABILITY) * fraction;
        Some((*sorted.get((below * sorted.len() as f64) as usize)?, 1.0 - below))
    };
    let mut curve: Vec<Point> = (0..=POINT_COUNT).filter_map(get_point).collect();
    let values = curve.iter().map(|point| point.0).chain(markers.iter().map(|marker| marker.value));
    let range = compute_extent(values).map(|range| {
        let (lower, upper) = widen_range(range, 0.04);
        (if range.0 >= 0.0 { lower.max(0.0) } else { lower }, upper)
    });
    if let Some((lower, upper)) = range.filter(|_| !curve.is_empty()) {
        curve.insert(0, (lower, 1.0));
        curve.push((upper, 0.0));
    }
    // The space above 100% is for the label of a total that is almost certain.
    let y_axis = Axis::new(y_label, Ticks::Percent).with_range(Some((0.0, 1.14)));
    let mut panel = Panel::new(Axis::numbers(x_label).with_range(range), y_axis);
    let labels: Vec<_> =
        markers.iter().map(|marker| ((marker.value, marker.probability), marker.label.clone())).collect();
    panel.height = PANEL_HEIGHT;
    panel.marks = vec![
        Mark::area_under(&curve, with_alpha(BLUE, 0.08)),
        Mark::Line(curve, Pen::series(0)),
        Mark::Dots(labels.iter().map(|label| label.0).collect(), Dot::filled(FOREGROUND, 4.0)),
        Mark::Labels(labels),
    ];
    let description = join_phrases(markers.iter().map(|marker| marker.label.clone()));
    Chart::new(title, &format!("{y_label}, by {x_label}: {description}"), Figure::single(panel))
}

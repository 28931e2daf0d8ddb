//! The common description of every kind of chart: panels of marks in data coordinates.

use plotters::style::RGBAColor;

use super::style::{Dot, Pen};

pub(super) type Point = (f64, f64);

/// The height of a chart's only panel, in pixels.
const FULL_HEIGHT: f64 = 270.0;

/// Whether coordinates of this magnitude can be added, subtracted and padded without overflow.
pub(super) fn is_drawable(value: f64) -> bool {
    value.abs() < 1e300
}

pub(super) fn is_drawable_point(&(x, y): &Point) -> bool {
    is_drawable(x) && is_drawable(y)
}

/// The minimum and maximum of the drawable values.
pub(super) fn compute_extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let drawable = values.into_iter().filter(|&value| is_drawable(value));
    drawable.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// A range with this fraction of its width added at each end.
pub(super) fn widen_range((lower, upper): (f64, f64), fraction: f64) -> (f64, f64) {
    let margin = fraction * (upper - lower);
    (lower - margin, upper + margin)
}

#[derive(Debug, Clone)]
pub(super) struct Figure {
    pub legend: Vec<(String, Swatch)>,
    /// In reading order.
    pub panels: Vec<Panel>,
    /// Each column's fraction of the width, on a page and on a phone.
    pub columns: [&'static [f64]; 2],
}

impl Figure {
    pub fn single(panel: Panel) -> Self {
        Self::grid(vec![panel])
    }

    /// Two panels per row on a page, and one on a phone.
    pub fn grid(panels: Vec<Panel>) -> Self {
        let on_page: &[f64] = if panels.len() > 1 { &[0.5, 0.5] } else { &[1.0] };
        Self { legend: Vec::new(), panels, columns: [on_page, &[1.0]] }
    }

    /// Adds an entry to the legend, unless it has no name.
    pub fn add_legend_entry(&mut self, label: &str, swatch: Swatch) {
        if !label.is_empty() {
            self.legend.push((label.to_owned(), swatch));
        }
    }

    /// Adds a mark to the last panel.
    pub fn add_mark(&mut self, mark: Mark) {
        if let Some(panel) = self.panels.last_mut() {
            panel.marks.push(mark);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.panels.iter().all(|panel| !panel.marks.iter().flat_map(Mark::points).any(is_drawable_point))
    }

    pub fn count_vertical_lines(&self) -> usize {
        self.legend.iter().filter(|(_, swatch)| matches!(swatch, Swatch::VerticalLine(_))).count()
    }
}

#[derive(Debug, Clone)]
pub(super) enum Swatch {
    Line(Pen),
    VerticalLine(Pen),
    Fill(RGBAColor),
    Dot(Dot),
}

#[derive(Debug, Clone)]
pub(super) struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    /// Later marks cover earlier ones.
    pub marks: Vec<Mark>,
    /// Of the area inside the axes, in pixels.
    pub height: f64,
    /// A map has grid lines in both directions.
    pub is_map: bool,
}

impl Panel {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { title: String::new(), x, y, marks: Vec::new(), height: FULL_HEIGHT, is_map: false }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Axis {
    pub label: String,
    pub ticks: Ticks,
    /// Fitted to the marks if there is none.
    pub range: Option<(f64, f64)>,
}

impl Axis {
    pub fn new(label: &str, ticks: Ticks) -> Self {
        Self { label: label.to_owned(), ticks, range: None }
    }

    pub fn numbers(label: &str) -> Self {
        Self::new(label, Ticks::Numbers)
    }

    /// With integer ticks only, if all of `values` are integers.
    pub fn for_values(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let are_integers = values.into_iter().all(|value| value.fract() == 0.0);
        Self::new(label, if are_integers { Ticks::Integers } else { Ticks::Numbers })
    }

    /// From 0% to 100%, with a margin for a line along either end.
    pub fn probability(label: &str) -> Self {
        Self::new(label, Ticks::Percent).with_range(Some((-0.02, 1.02)))
    }

    /// Row `i` of `rows` lies at `-i`, so the first is at the top.
    pub fn rows(rows: Vec<Row>) -> Self {
        let range = Some((0.5 - rows.len() as f64, 0.5));
        Self::new("", Ticks::Rows(rows)).with_range(range)
    }

    pub fn with_range(mut self, range: Option<(f64, f64)>) -> Self {
        if let Some((lower, upper)) = range {
            self.set_range(lower, upper);
        }
        self
    }

    pub fn set_range(&mut self, lower: f64, upper: f64) {
        if is_drawable(lower) && is_drawable(upper) && lower < upper {
            self.range = Some((lower, upper));
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Ticks {
    Numbers,
    Integers,
    Percent,
    Hidden,
    Rows(Vec<Row>),
}

/// The text on either side of a row.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Row {
    pub name: String,
    pub value: String,
}

impl Row {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), value: String::new() }
    }
}

#[derive(Debug, Clone)]
pub(super) enum Mark {
    Line(Vec<Point>, Pen),
    Polygon(Vec<Point>, RGBAColor),
    /// Opposite corners of each box. Boxes that are wide enough are separated by a thin gap.
    Bars(Vec<[Point; 2]>, RGBAColor),
    /// Boxes that merge into one area.
    Tiles(Vec<[Point; 2]>, RGBAColor),
    Dots(Vec<Point>, Dot),
    /// Text above and beside each point, moved as far as needed to keep clear of the others.
    Labels(Vec<(Point, String)>),
    /// Text centred on each point, and truncated to the given width on the horizontal axis.
    CentredLabels(Vec<(Point, f64, String)>),
    /// A vertical line at this `x`.
    VerticalLine(f64, Pen),
    /// A horizontal line at this `y`.
    HorizontalLine(f64, Pen),
}

impl Mark {
    /// The area between a curve and zero.
    pub fn area_under(curve: &[Point], colour: RGBAColor) -> Self {
        let baseline = curve.last().into_iter().chain(curve.first()).map(|&(x, _)| (x, 0.0));
        Self::Polygon(curve.iter().copied().chain(baseline).collect(), colour)
    }

    pub fn points(&self) -> &[Point] {
        match self {
            Self::Line(points, _) | Self::Polygon(points, _) | Self::Dots(points, _) => points,
            Self::Bars(boxes, _) | Self::Tiles(boxes, _) => boxes.as_flattened(),
            Self::Labels(_) | Self::CentredLabels(_) | Self::VerticalLine(..) | Self::HorizontalLine(..) => {
                &[]
            }
        }
    }
}

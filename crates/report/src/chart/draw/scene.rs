//! Shapes at pixel positions, measured from the top left.

use plotters::style::text_anchor::HPos;
use plotters::style::{RGBAColor, RGBColor};

use crate::chart::figure::Point;
use crate::chart::style::{Dot, Pen};

/// A chart is laid out separately for each width, so that its text is legible at both.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Width {
    Page,
    Phone,
}

pub(super) struct Scene {
    pub width: f64,
    pub height: f64,
    pub shapes: Vec<Shape>,
}

pub(super) enum Shape {
    Line(Vec<Point>, Pen),
    Polygon(Vec<Point>, RGBAColor),
    /// The top left and bottom right corners.
    Box([Point; 2], RGBAColor),
    Dot(Point, Dot),
    Text(Text),
}

/// One line of text, vertically centred on `position`.
pub(super) struct Text {
    pub content: String,
    pub position: Point,
    pub anchor: HPos,
    pub size: f64,
    pub colour: RGBColor,
    pub is_bold: bool,
    /// Rotated to read from bottom to top.
    pub is_rotated: bool,
}

/// The area inside a panel's axes, and the data range that it spans.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
    pub x: (f64, f64),
    pub y: (f64, f64),
}

impl Frame {
    pub fn project_x(&self, x: f64) -> f64 {
        self.left + (self.right - self.left) * normalise(x, self.x)
    }

    pub fn project_y(&self, y: f64) -> f64 {
        self.bottom - (self.bottom - self.top) * normalise(y, self.y)
    }

    pub fn project(&self, (x, y): Point) -> Point {
        (self.project_x(x), self.project_y(y))
    }

    pub fn clamp(&self, (x, y): Point) -> Point {
        (x.max(self.left).min(self.right), y.max(self.top).min(self.bottom))
    }

    pub fn contains(&self, point: Point) -> bool {
        let clamped = self.clamp(point);
        (clamped.0 - point.0).abs() + (clamped.1 - point.1).abs() < 0.01
    }
}

/// Clamped so that a point far outside the chart stays finite.
fn normalise(value: f64, (lower, upper): (f64, f64)) -> f64 {
    ((value - lower) / (upper - lower)).clamp(-1e9, 1e9)
}

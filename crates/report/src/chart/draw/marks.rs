//! Converts marks in data coordinates to shapes inside a frame.

use std::collections::BTreeSet;

use super::geometry::{clip_line, clip_polygon};
use super::scene::{Frame, Shape};
use crate::chart::figure::{Mark, Point, is_drawable_point};
use crate::chart::style::Dot;

/// A bar narrower than this, in pixels, is drawn without a gap beside it.
const MIN_SPACED_BAR_WIDTH: f64 = 4.0;
/// With more dots than this in a mark, those hidden under others are omitted.
const DECIMATION_THRESHOLD: usize = 2500;

pub(super) fn append_shapes(mark: &Mark, frame: &Frame, shapes: &mut Vec<Shape>) {
    let projected =
        || mark.points().iter().copied().filter(is_drawable_point).map(|point| frame.project(point));
    match *mark {
        Mark::Line(_, pen) => {
            let pieces = clip_line(&projected().collect::<Vec<_>>(), frame);
            shapes.extend(pieces.into_iter().map(|piece| Shape::Line(piece, pen)));
        }
        Mark::Polygon(_, colour) => {
            let outline = clip_polygon(&projected().collect::<Vec<_>>(), frame);
            shapes.extend((outline.len() > 3).then_some(Shape::Polygon(outline, colour)));
        }
        Mark::Bars(ref boxes, colour) | Mark::Tiles(ref boxes, colour) => {
            // Tiles overlap a little, or a browser shows seams between them.
            let gap = if matches!(mark, Mark::Bars(..)) { 0.5 } else { -0.4 };
            let boxes = boxes.iter().filter_map(|corners| project_box(corners, frame, gap));
            shapes.extend(boxes.map(|corners| Shape::Box(corners, colour)));
        }
        Mark::Dots(ref points, dot @ Dot { radius, .. }) => {
            let mut occupied_cells = BTreeSet::new();
            let cell = |coordinate: f64| (coordinate / (3.0 * radius)) as i32;
            let visible = projected().filter(|&point| frame.contains(point));
            let visible = visible.filter(|&(x, y)| {
                points.len() <= DECIMATION_THRESHOLD || occupied_cells.insert((cell(x), cell(y)))
            });
            shapes.extend(visible.map(|point| Shape::Dot(point, dot)));
        }
        // The layout writes them, since it knows the font.
        Mark::Labels(_) | Mark::CentredLabels(_) => {}
        Mark::VerticalLine(x, pen) => {
            shapes.push(Shape::Line(
                vec![(frame.project_x(x), frame.bottom), (frame.project_x(x), frame.top)],
                pen,
            ));
        }
        Mark::HorizontalLine(y, pen) => {
            let ends = vec![(frame.left, frame.project_y(y)), (frame.right, frame.project_y(y))];
            shapes.extend(frame.contains(ends[0]).then_some(Shape::Line(ends, pen)));
        }
    }
}

/// Every box is at least one pixel in each direction, so that a single observation stays visible.
fn project_box(corners: &[Point; 2], frame: &Frame, gap: f64) -> Option<[Point; 2]> {
    let [a, b] = corners.map(|corner| frame.project(corner));
    let (left, right, top, bottom) = (a.0.min(b.0), a.0.max(b.0), a.1.min(b.1), a.1.max(b.1));
    if !corners.iter().all(is_drawable_point) || right < frame.left || left > frame.right {
        return None;
    }
    let gap = if right - left >= MIN_SPACED_BAR_WIDTH { gap } else { gap.min(0.0) };
    let ((left, top), (right, bottom)) = (frame.clamp((left + gap, top)), frame.clamp((right - gap, bottom)));
    Some([(left, top.min(bottom - 1.0)), (right.max(left + 1.0), bottom)])
}

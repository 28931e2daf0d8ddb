//! Clips paths to a frame and simplifies them. SVG and PNG share the result.

use super::scene::Frame;
use crate::chart::figure::Point;

/// The maximum deviation of a simplified path, in pixels.
const TOLERANCE: f64 = 0.08;

/// The pieces of a polyline that lie inside the frame.
pub(super) fn clip_line(path: &[Point], frame: &Frame) -> Vec<Vec<Point>> {
    let path = insert_crossings(path, frame);
    let pieces = path.split(|&point| !frame.contains(point));
    pieces.filter(|piece| piece.len() > 1).map(simplify).collect()
}

/// The part of a polygon that lies inside the frame.
pub(super) fn clip_polygon(outline: &[Point], frame: &Frame) -> Vec<Point> {
    let closed: Vec<Point> = outline.iter().chain(outline.first()).copied().collect();
    simplify(
        &insert_crossings(&closed, frame).into_iter().map(|point| frame.clamp(point)).collect::<Vec<_>>(),
    )
}

/// The path with a point added wherever it crosses the line of one of the frame's sides.
fn insert_crossings(path: &[Point], frame: &Frame) -> Vec<Point> {
    let mut split: Vec<Point> = path.first().copied().into_iter().collect();
    for edge in path.windows(2) {
        let ((x, y), (dx, dy)) = (edge[0], (edge[1].0 - edge[0].0, edge[1].1 - edge[0].1));
        let mut parameters =
            [(frame.left - x) / dx, (frame.right - x) / dx, (frame.top - y) / dy, (frame.bottom - y) / dy];
        parameters.sort_by(f64::total_cmp);
        split.extend(parameters.iter().filter(|&&t| 0.0 < t && t < 1.0).map(|t| (x + t * dx, y + t * dy)));
        split.push(edge[1]);
    }
    split
}

/// Ramer–Douglas–Peucker simplification.
fn simplify(path: &[Point]) -> Vec<Point> {
    let mut kept: Vec<Point> = path.first().copied().into_iter().collect();
    let mut pending = if path.len() > 1 { vec![(0, path.len() - 1)] } else { Vec::new() };
    while let Some((start, end)) = pending.pop() {
        let distances =
            (start + 1..end).map(|index| (index, squared_distance(path[index], path[start], path[end])));
        match distances.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, distance)) if distance > TOLERANCE * TOLERANCE => {
                pending.extend([(index, end), (start, index)])
            }
            _ => kept.push(path[end]),
        }
    }
    kept
}

fn squared_distance(point: Point, start: Point, end: Point) -> f64 {
    let (dx, dy, x, y) = (end.0 - start.0, end.1 - start.1, point.0 - start.0, point.1 - start.1);
    let projection = ((x * dx + y * dy) / (dx * dx + dy * dy).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    (x - projection * dx).powi(2) + (y - projection * dy).powi(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: Frame =
        Frame { left: 0.0, right: 10.0, top: 0.0, bottom: 10.0, x: (0.0, 1.0), y: (0.0, 1.0) };

    #[test]
    fn line_is_split_at_frame_edge() {
        let pieces = clip_line(&[(0.0, 4.0), (1.0, 2.0), (4.0, -4.0), (8.0, 4.0)], &FRAME);
        assert_eq!(pieces, [[(0.0, 4.0), (2.0, 0.0)], [(6.0, 0.0), (8.0, 4.0)]]);
    }

    #[test]
    fn polygon_is_clipped_at_frame_edge() {
        let clipped = clip_polygon(&[(6.0, 2.0), (14.0, 6.0), (6.0, 10.0)], &FRAME);
        assert_eq!(clipped, [(6.0, 2.0), (10.0, 4.0), (10.0, 8.0), (6.0, 10.0), (6.0, 2.0)]);
    }
}

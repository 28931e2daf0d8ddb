//! Named curves, with interpolation and decimation for drawing.

use windrow_dist::{Pmf, linspace};

use super::figure::{Point, compute_extent, is_drawable_point};
use super::smoothing::{SMOOTH_POINT_COUNT, estimate_density};

/// A density below this fraction of its peak is less than a pixel high.
const MIN_VISIBLE_FRACTION: f64 = 0.002;
/// Limits on the log scale, from one point to the next. A larger change of slope is drawn as a corner, and a
/// larger change of value as a straight line.
const MAX_LOG_CURVATURE: f64 = 1.5;
const MAX_LOG_CHANGE: f64 = 5.0;

/// A named function of one variable, given at some points.
#[derive(Debug, Clone)]
pub struct Curve {
    pub(super) label: String,
    /// In increasing order of `x`.
    pub(super) points: Vec<Point>,
    pub(super) interval: Option<Shading>,
}

#[derive(Debug, Clone)]
pub(super) struct Shading {
    pub label: String,
    pub lower: f64,
    pub upper: f64,
}

impl Curve {
    /// A curve through `(x, y)` points. An empty label keeps it out of the legend.
    pub fn new(label: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let mut points: Vec<Point> = points.into_iter().filter(is_drawable_point).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { label: label.into(), points, interval: None }
    }

    /// The function `y` at enough points between `lower` and `upper` to look smooth.
    pub fn of(label: impl Into<String>, lower: f64, upper: f64, y: impl Fn(f64) -> f64) -> Self {
        Self::new(label, linspace(lower, upper, SMOOTH_POINT_COUNT + 1).into_iter().map(|x| (x, y(x))))
    }

    /// The density of a distribution on a grid: each mass divided by the width of its cell.
    pub fn from_pmf(label: impl Into<String>, pmf: &Pmf) -> Self {
        let cells = pmf.iter().zip(compute_cell_widths(pmf.values()));
        Self::new(label, cells.map(|((&x, mass), width)| (x, mass / width)))
    }

    /// A kernel density estimate from draws. The far end of a heavy tail is omitted, since it would compress
    /// the rest, and non-negative draws give no density below zero.
    pub fn from_draws(label: impl Into<String>, draws: &[f64]) -> Self {
        Self::new(label, estimate_density(draws))
    }

    /// Shades the area under the curve between two values, in [`densities`](super::densities).
    #[must_use]
    pub fn shaded(self, label: impl Into<String>, lower: f64, upper: f64) -> Self {
        Self { interval: Some(Shading { label: label.into(), lower, upper }), ..self }
    }

    pub(super) fn peak(&self) -> Option<Point> {
        self.points.iter().copied().reduce(|best, point| if point.1 > best.1 { point } else { best })
    }

    /// The range outside which the curve is indistinguishable from zero.
    pub(super) fn visible_range(&self) -> Option<(f64, f64)> {
        let threshold = self.peak()?.1 * MIN_VISIBLE_FRACTION;
        let first = self.points.iter().position(|point| point.1 >= threshold)?;
        let last = self.points.iter().rposition(|point| point.1 >= threshold)?;
        let kept = &self.points[first.saturating_sub(1)..(last + 2).min(self.points.len())];
        let shaded = self.interval.iter().flat_map(|shading| [shading.lower, shading.upper]);
        compute_extent(kept.iter().map(|point| point.0).chain(shaded))
    }

    /// The points, with enough interpolated between them to hide the corners. The logarithm is interpolated
    /// by cubics, which is exact for a normal or an exponential and never negative.
    pub(super) fn interpolate(&self) -> Vec<Point> {
        const SUBDIVISION_COUNT: u8 = 6;
        let points = &self.points;
        if points.len() < 3 || points.len() > SMOOTH_POINT_COUNT {
            return decimate(points, 4 * SMOOTH_POINT_COUNT);
        }
        let slopes: Vec<f64> =
            points.windows(2).map(|pair| (pair[1].1 / pair[0].1).ln() / (pair[1].0 - pair[0].0)).collect();
        let mut smooth = Vec::new();
        for (index, (pair, slope)) in points.windows(2).zip(&slopes).enumerate() {
            let ((x, y), width) = (pair[0], pair[1].0 - pair[0].0);
            let log_change = slope * width;
            // Half the change of slope towards a neighbouring segment, or 0 at a corner.
            let curvature = |neighbour: usize| {
                let curvature = slopes.get(neighbour).map(|other| other * width - log_change);
                curvature
                    .filter(|curvature| curvature.abs() < MAX_LOG_CURVATURE)
                    .map_or(0.0, |curvature| curvature / 2.0)
            };
            let (start, end) = (curvature(index.wrapping_sub(1)), curvature(index + 1));
            smooth.push(pair[0]);
            if log_change.abs() < MAX_LOG_CHANGE {
                smooth.extend((1..SUBDIVISION_COUNT).map(|step| {
                    let t = f64::from(step) / f64::from(SUBDIVISION_COUNT);
                    (
                        x + t * width,
                        y * (t * log_change + t * (1.0 - t) * (start * (1.0 - t) - end * t)).exp(),
                    )
                }));
            }
        }
        smooth.extend(points.last());
        smooth
    }
}

/// The cell width of each point of an increasing grid.
pub(super) fn compute_cell_widths(grid: &[f64]) -> impl Iterator<Item = f64> {
    (0..grid.len()).map(|index| {
        let (before, after) = (index.saturating_sub(1), (index + 1).min(grid.len() - 1));
        if before < after { (grid[after] - grid[before]) / (after - before) as f64 } else { 1.0 }
    })
}

/// At most about `max_count` of the points, keeping both ends and the minimum and maximum of each run.
pub(super) fn decimate(points: &[Point], max_count: usize) -> Vec<Point> {
    if points.len() <= max_count {
        return points.to_vec();
    }
    let mut kept = vec![points[0]];
    for run in points.chunks(points.len().div_ceil(max_count / 2)) {
        let by_height = |a: &usize, b: &usize| run[*a].1.total_cmp(&run[*b].1);
        let low = (0..run.len()).min_by(by_height).unwrap_or(0);
        let high = (0..run.len()).max_by(by_height).unwrap_or(0);
        kept.extend([run[low.min(high)], run[low.max(high)]]);
    }
    kept.extend(points.last());
    kept
}

/// The part of a curve from `lower` to `upper`, cut exactly there.
pub(super) fn slice_curve(points: &[Point], lower: f64, upper: f64) -> Vec<Point> {
    let crossing = |x: f64| {
        let after = points.partition_point(|point| point.0 < x);
        let (a, b) = (points.get(after.checked_sub(1)?)?, points.get(after)?);
        Some((x, a.1 + (b.1 - a.1) * ((x - a.0) / (b.0 - a.0))))
    };
    let inside = points.iter().copied().filter(|point| (lower..=upper).contains(&point.0));
    crossing(lower).into_iter().chain(inside).chain(crossing(upper)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interpolation_recovers_normal_from_coarse_grid() {
        let normal = |x: f64| (-x * x / 2.0).exp();
        let coarse = Curve::new("", (-8..=8).map(|step| f64::from(step) / 2.0).map(|x| (x, normal(x))));
        let max_error = coarse.interpolate().iter().map(|&(x, y)| (y - normal(x)).abs()).fold(0.0, f64::max);
        // Linear interpolation between the same points has an error of 0.028.
        assert!(max_error < 1e-4, "{max_error}");
    }

    #[test]
    fn interpolation_keeps_steep_decay_convex() {
        let decay =
            Curve::new("", [(0.0, 180.0), (1.0, 39.0), (2.0, 12.0), (3.0, 4.5), (4.0, 1.9)]).interpolate();
        assert!(decay.windows(3).all(|run| run[0].1 - run[1].1 > run[1].1 - run[2].1), "{decay:?}");
    }

    #[test]
    fn interpolation_does_not_overshoot_a_step() {
        let step = Curve::new("", [(0.0, 0.0), (1.0, 0.0), (2.0, 1.0), (3.0, 1.0)]);
        assert!(step.interpolate().iter().all(|point| (0.0..=1.0).contains(&point.1)));
    }

    #[test]
    fn decimation_keeps_a_single_spike() {
        let points: Vec<Point> = (0..100_000).map(|x| (f64::from(x), f64::from(x == 54_321))).collect();
        let kept = decimate(&points, 200);
        assert!(kept.len() <= 202 && kept.contains(&(54_321.0, 1.0)));
    }

    #[test]
    fn sliced_curve_ends_on_the_curve() {
        let triangle = [(0.0, 0.0), (2.0, 2.0), (4.0, 0.0)];
        assert_eq!(slice_curve(&triangle, 1.0, 3.5), [(1.0, 1.0), (2.0, 2.0), (3.5, 0.5)]);
    }
}

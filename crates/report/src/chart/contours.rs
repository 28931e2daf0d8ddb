//! Credible regions of two variables.

use contour::ContourBuilder;

use super::curve::compute_cell_widths;
use super::figure::{Axis, Figure, Mark, Panel, Point, Swatch, compute_extent, is_drawable};
use super::style::{Pen, get_hue, with_alpha};
use super::{Chart, join_phrases};
use crate::number;

/// The opacity of each region of the top surface.
const REGION_OPACITY: f64 = 0.16;

/// A joint distribution on a grid, whose steps need not be uniform.
#[derive(Debug, Clone, Copy)]
pub struct Surface<'a> {
    /// Its name in the legend, such as "Posterior".
    pub label: &'a str,
    /// The grid's values along the horizontal axis, increasing.
    pub x: &'a [f64],
    /// The grid's values along the vertical axis, increasing.
    pub y: &'a [f64],
    /// The mass at `x[i]` and `y[j]` is `mass[i * y.len() + j]`. It need not sum to one.
    pub mass: &'a [f64],
}

/// The highest-density regions at each of `levels` (such as 0.5 and 0.9) of each surface. The last
/// surface is drawn solid and on top, so give a prior before its posterior.
pub fn contours(title: &str, x_label: &str, y_label: &str, surfaces: &[Surface], levels: &[f64]) -> Chart {
    let mut levels: Vec<f64> = levels.iter().copied().filter(|&level| 0.0 < level && level < 1.0).collect();
    levels.sort_by(f64::total_cmp);
    let panel = Panel { height: 330.0, ..Panel::new(Axis::numbers(x_label), Axis::numbers(y_label)) };
    let mut figure = Figure::single(panel);
    let mut extents = Vec::new();
    for (surface, style) in surfaces.iter().zip((0..surfaces.len()).rev()) {
        let pen = Pen { width: 1.5, ..Pen::series(style) };
        let regions = surface.compute_regions(&levels);
        for ring in regions.iter().flatten() {
            figure.add_mark(Mark::Polygon(
                ring.clone(),
                with_alpha(get_hue(style), if style == 0 { REGION_OPACITY } else { 0.07 }),
            ));
            figure.add_mark(Mark::Line(ring.clone(), pen));
        }
        figure.add_legend_entry(surface.label, Swatch::Line(pen));
        let format_extent = |coordinate: fn(&Point) -> f64| {
            let (lower, upper) = compute_extent(regions.iter().flatten().flatten().map(coordinate))?;
            Some(number::format_range(lower, upper))
        };
        if let Some((x, y)) = format_extent(|point| point.0).zip(format_extent(|point| point.1)) {
            extents.push(format!("{} spans {x} in {x_label} and {y} in {y_label}", surface.label));
        }
    }
    let levels: Vec<String> = levels.into_iter().map(number::format_level).collect();
    for (level, layer_count) in levels.iter().zip((1..=levels.len()).rev()) {
        figure.add_legend_entry(
            level,
            Swatch::Fill(with_alpha(get_hue(0), 1.0 - (1.0 - REGION_OPACITY).powf(layer_count as f64))),
        );
    }
    let caption = format!("From the inside out, the contours hold {} of the probability.", levels.join(", "));
    Chart::new(title, &format!("{caption} {}", join_phrases(extents)), figure).with_caption(caption)
}

impl Surface<'_> {
    /// The closed outlines of the region at each level.
    fn compute_regions(&self, levels: &[f64]) -> Vec<Vec<Vec<Point>>> {
        if self.mass.is_empty() || self.mass.len() != self.x.len() * self.y.len() {
            return Vec::new();
        }
        let areas = compute_cell_widths(self.x)
            .flat_map(|width| compute_cell_widths(self.y).map(move |height| width * height));
        let cells: Vec<Cell> =
            self.mass.iter().zip(areas).map(|(&mass, area)| Cell::new(mass, area)).collect();
        let heights: Vec<f64> = cells.iter().map(|cell| cell.height).collect();
        // The `contour` crate's first coordinate varies fastest.
        let lines = ContourBuilder::new(self.y.len(), self.x.len(), true)
            .lines(&heights, &compute_thresholds(cells, levels));
        let outlines = lines.unwrap_or_default().into_iter().map(|line| {
            let rings = line.geometry().iter().map(|ring| {
                let ring: Vec<Point> = ring
                    .coords()
                    .map(|point| (interpolate_grid(self.x, point.y), interpolate_grid(self.y, point.x)))
                    .collect();
                cut_corners(&cut_corners(&ring))
            });
            rings.collect()
        });
        outlines.collect()
    }
}

struct Cell {
    mass: f64,
    /// The fourth root of the density. For a normal it is nearly linear where the contours cross it, so it
    /// interpolates better between grid points than the density does.
    height: f64,
}

impl Cell {
    fn new(mass: f64, area: f64) -> Self {
        let height = (mass / area).sqrt().sqrt();
        if is_drawable(mass) && height.is_finite() {
            Self { mass, height }
        } else {
            Self { mass: 0.0, height: 0.0 }
        }
    }
}

/// The value at a coordinate of the contour library, which centres grid point `i` at `i + 0.5`.
fn interpolate_grid(grid: &[f64], coordinate: f64) -> f64 {
    let position = (coordinate - 0.5).clamp(0.0, (grid.len() - 1) as f64);
    let (below, above) = (grid[position as usize], grid[position.ceil() as usize]);
    below + (above - below) * position.fract()
}

/// For each level, a height between the minimum inside its region and the maximum outside.
fn compute_thresholds(mut cells: Vec<Cell>, levels: &[f64]) -> Vec<f64> {
    cells.sort_by(|a, b| b.height.total_cmp(&a.height));
    let total: f64 = cells.iter().map(|cell| cell.mass).sum();
    let threshold = |level: &f64| {
        let mut cumulative_mass = 0.0;
        let last = cells.iter().find(|cell| {
            cumulative_mass += cell.mass;
            cumulative_mass >= level * total
        })?;
        let outside = cells.iter().map(|cell| cell.height).find(|&height| height < last.height);
        (last.height > 0.0).then(|| last.height.midpoint(outside.unwrap_or(0.0)))
    };
    levels.iter().filter_map(threshold).collect()
}

/// Smooths a closed outline by one step of Chaikin's corner cutting.
fn cut_corners(ring: &[Point]) -> Vec<Point> {
    let interpolate = |a: Point, b: Point, t: f64| (a.0 + t * (b.0 - a.0), a.1 + t * (b.1 - a.1));
    let mut cut: Vec<Point> =
        ring.windows(2).flat_map(|edge| [0.25, 0.75].map(|t| interpolate(edge[0], edge[1], t))).collect();
    cut.extend(cut.first().copied());
    cut
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normal_regions_match_ellipses() {
        let x: Vec<f64> = (0..101).map(|step| 20.0 + f64::from(step)).collect();
        let y: Vec<f64> = (0..61).map(|step| 0.25 * f64::from(step)).collect();
        let radius = |x: f64, y: f64| ((x - 60.0) / 8.0).hypot((y - 9.0) / 1.2);
        let mass: Vec<f64> =
            x.iter().flat_map(|&x| y.iter().map(move |&y| (-radius(x, y).powi(2) / 2.0).exp())).collect();
        let regions = Surface { label: "", x: &x, y: &y, mass: &mass }.compute_regions(&[0.5, 0.9]);
        for (rings, level) in regions.iter().zip([0.5f64, 0.9]) {
            let expected = (-2.0 * (1.0 - level).ln()).sqrt();
            assert_eq!(rings.len(), 1);
            for &(x, y) in &rings[0] {
                assert!((radius(x, y) - expected).abs() < 0.02, "{} for {expected}", radius(x, y));
            }
        }
        assert_eq!(regions.len(), 2);
    }
}

//! A map of the field with the trees to count.

use super::figure::{
    Axis, Figure, Mark, Panel, Point, Swatch, compute_extent, is_drawable_point, widen_range,
};
use super::style::{BLUE, Dot, GREY, GRID, VERMILION, with_alpha};
use super::{Chart, format_omission, join_phrases};
use crate::number::{self, format_integer};

const MAX_PLOTS: usize = 12;
/// Above this many trees on a chart, the planted area is shaded instead of drawing a dot for each.
const MAX_DOTS: usize = 2500;
/// The maximum number of cells along each side of the shading.
const MAX_CELLS_PER_SIDE: usize = 64;

/// One block of a map. Each tree is an `(x, y)` position, such as its row and its position in the row.
#[derive(Debug, Clone, Default)]
pub struct Plot {
    /// The block's name, which may be empty.
    pub name: String,
    /// Every tree.
    pub trees: Vec<(f64, f64)>,
    /// The trees to count.
    pub chosen: Vec<(f64, f64)>,
    /// The trees counted in an earlier round.
    pub counted: Vec<(f64, f64)>,
}

/// A panel for each of up to 12 blocks, with the selected trees highlighted. `[singular, plural]` are the
/// words for what is counted, as in `["tree", "trees"]`. The file's size does not grow with the field's.
pub fn field_map(
    title: &str,
    x_label: &str,
    y_label: &str,
    [singular, plural]: [&str; 2],
    plots: &[Plot],
) -> Chart {
    let shown = &plots[..plots.len().min(MAX_PLOTS)];
    let total = |count: fn(&Plot) -> usize| shown.iter().map(count).sum::<usize>();
    let has_dots = total(|plot| plot.trees.len()) <= MAX_DOTS;
    let max_highlighted = shown.iter().map(|plot| plot.chosen.len() + plot.counted.len()).max().unwrap_or(0);
    let radius = (45.0 / (max_highlighted as f64).sqrt()).clamp(1.5, if shown.len() > 1 { 3.6 } else { 4.5 });
    let chosen = Dot::filled(VERMILION, radius);
    let counted = Dot { is_hollow: true, ..Dot::filled(BLUE, radius) };
    let planted = Dot::filled(GREY, 1.8);

    let panels = shown.iter().map(|plot| {
        let positions = || plot.trees.iter().chain(&plot.chosen).chain(&plot.counted);
        let x = Axis::for_values(x_label, positions().map(|position| position.0));
        let y = Axis::for_values(y_label, positions().map(|position| position.1));
        let mut panel = Panel { title: plot.name.clone(), is_map: true, ..Panel::new(x, y) };
        let bounds = compute_extent(positions().map(|position| position.0))
            .zip(compute_extent(positions().map(|position| position.1)));
        if let Some((x, y)) = bounds {
            let full_height = if shown.len() > 1 { 280.0 } else { 520.0 };
            panel.height = full_height * ((y.1 - y.0 + 1.0) / (x.1 - x.0 + 1.0)).clamp(0.45, 0.9);
            let margin = |range| Some(widen_range(range, 0.04));
            (panel.x, panel.y) = (panel.x.with_range(margin(x)), panel.y.with_range(margin(y)));
            panel.marks = vec![
                if has_dots {
                    Mark::Dots(plot.trees.clone(), planted)
                } else {
                    Mark::Tiles(cover_planted_area(&plot.trees, x, y), with_alpha(GRID, 1.0))
                },
                Mark::Dots(plot.counted.clone(), counted),
                Mark::Dots(plot.chosen.clone(), chosen),
            ];
        }
        panel
    });
    let mut figure = Figure::grid(panels.collect());
    figure.add_legend_entry("To count", Swatch::Dot(chosen));
    if total(|plot| plot.counted.len()) > 0 {
        figure.add_legend_entry("Already counted", Swatch::Dot(counted));
    }
    figure.add_legend_entry(
        &format!("Other {plural}"),
        if has_dots { Swatch::Dot(planted) } else { Swatch::Fill(with_alpha(GRID, 1.0)) },
    );

    let counts = plots.iter().map(|plot| {
        let trees = number::format_count(plot.trees.len() as u64, singular, plural);
        format!("{} {} of {trees}", plot.name, format_integer(plot.chosen.len() as f64))
            .trim_start()
            .to_owned()
    });
    Chart::new(title, &format!("Map by {x_label} and {y_label}. To count: {}", join_phrases(counts)), figure)
        .with_caption(format_omission(plots.len(), MAX_PLOTS, "blocks"))
}

/// Boxes that cover the cells that contain a tree. Identical adjacent columns share boxes.
fn cover_planted_area(trees: &[Point], x: (f64, f64), y: (f64, f64)) -> Vec<[Point; 2]> {
    let side = (trees.len() / 4).isqrt().clamp(1, MAX_CELLS_PER_SIDE);
    let (x_cells, y_cells) = (CellAxis::new(x, side), CellAxis::new(y, side));
    let mut columns = vec![vec![false; y_cells.count]; x_cells.count];
    for &(x, y) in trees.iter().filter(|position| is_drawable_point(position)) {
        columns[x_cells.index(x)][y_cells.index(y)] = true;
    }
    let mut boxes = Vec::new();
    let mut left = 0;
    for identical in columns.chunk_by(|a, b| a == b) {
        let mut bottom = 0;
        for run in identical[0].chunk_by(|a, b| a == b) {
            if run[0] {
                boxes.push([
                    (x_cells.edge(left), y_cells.edge(bottom)),
                    (x_cells.edge(left + identical.len()), y_cells.edge(bottom + run.len())),
                ]);
            }
            bottom += run.len();
        }
        left += identical.len();
    }
    boxes
}

/// Equal cells along one side of a block.
struct CellAxis {
    lower: f64,
    width: f64,
    count: usize,
}

impl CellAxis {
    /// Cells narrower than the step between numbered rows would show aliasing stripes.
    fn new((lower, upper): (f64, f64), max_count: usize) -> Self {
        let count = ((upper - lower) as usize).clamp(1, max_count);
        Self { lower, width: (upper - lower) / count as f64, count }
    }

    fn index(&self, position: f64) -> usize {
        (((position - self.lower) / self.width) as usize).min(self.count - 1)
    }

    fn edge(&self, index: usize) -> f64 {
        self.lower + self.width * index as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn l_shaped_field_is_covered_by_two_boxes() {
        let grid = (0..=256).flat_map(|x| (0..=256).map(move |y| (f64::from(x), f64::from(y))));
        let trees: Vec<Point> = grid.filter(|&(x, y)| x < 64.0 || y < 32.0).collect();
        let boxes = cover_planted_area(&trees, (0.0, 256.0), (0.0, 256.0));
        assert_eq!(boxes, [[(0.0, 0.0), (64.0, 256.0)], [(64.0, 0.0), (256.0, 32.0)]]);
    }
}

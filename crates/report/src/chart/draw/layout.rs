//! Lays out the legend above a grid of panels, with margins measured from their labels.

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::scene::{Frame, Scene, Shape, Text, Width};
use super::ticks::{self, AxisTicks};
use super::{font, marks};
use crate::chart::figure::{Figure, Mark, Panel, Point, Row, Swatch, Ticks, compute_extent};
use crate::chart::style::{FOREGROUND, GRID, MUTED, Pen};

const TICK_LENGTH: f64 = 4.0;
/// Between a label and what it labels.
const LABEL_GAP: f64 = 4.0;
const CANVAS_MARGIN: f64 = 4.0;
const SWATCH_WIDTH: f64 = 28.0;
const COLUMN_GAP: f64 = 10.0;

pub(super) fn compute_layout(figure: &Figure, width: Width) -> Scene {
    let (pixels, size, columns) = match width {
        Width::Page => (720.0, 13.0, figure.columns[0]),
        Width::Phone => (340.0, 12.0, figure.columns[1]),
    };
    let mut canvas =
        Canvas { scene: Scene { width: pixels, height: CANVAS_MARGIN, shapes: Vec::new() }, size, width };
    if figure.is_empty() {
        canvas.draw_text("No data to show", (pixels / 2.0, 40.0), HPos::Center, MUTED);
        return Scene { height: 80.0, ..canvas.scene };
    }
    let usable = pixels - 2.0 * CANVAS_MARGIN - COLUMN_GAP * (columns.len() - 1) as f64;
    let widths: Vec<f64> = columns.iter().map(|fraction| fraction * usable).collect();
    let all_metrics: Vec<PanelMetrics> = figure
        .panels
        .iter()
        .zip(widths.iter().cycle())
        .map(|(panel, &width)| canvas.measure_panel(panel, width))
        .collect();
    // Panels in a column share their margins, so that their axes are aligned.
    let margins: Vec<f64> = (0..widths.len())
        .map(|column| {
            all_metrics
                .iter()
                .skip(column)
                .step_by(widths.len())
                .map(|metrics| metrics.left)
                .fold(0.0, f64::max)
        })
        .collect();

    canvas.draw_legend(
        &figure.legend,
        CANVAS_MARGIN + if width == Width::Page { margins[0].min(0.4 * pixels) } else { 0.0 },
    );
    for row in all_metrics.chunks(widths.len()) {
        let has_titles = row.iter().any(|metrics| !metrics.title.is_empty());
        let top = canvas.scene.height + if has_titles { canvas.line_height() + 10.0 } else { 8.0 };
        let mut start = CANVAS_MARGIN;
        for ((metrics, width), margin) in row.iter().zip(&widths).zip(&margins) {
            let (left, right) = (start + margin, start + width - metrics.right);
            let frame = Frame {
                left,
                right,
                top,
                bottom: top + metrics.height,
                x: compute_x_range(metrics.panel),
                y: metrics.range,
            };
            canvas.draw_panel(metrics, &frame, (start, start + width));
            start += width + COLUMN_GAP;
        }
    }
    Scene { height: (canvas.scene.height + CANVAS_MARGIN).ceil(), ..canvas.scene }
}

fn compute_x_range(panel: &Panel) -> (f64, f64) {
    let fitted = panel.x.range.or_else(|| fit_range(panel, |point| point.0, 0.02)).unwrap_or_default();
    let marked = panel
        .marks
        .iter()
        .filter_map(|mark| if let Mark::VerticalLine(x, _) = mark { Some(*x) } else { None });
    ticks::expand_degenerate_range(marked.fold(fitted, |(lower, upper), x| {
        let margin = 0.03 * (upper.max(x) - lower.min(x));
        (lower.min(x - margin), upper.max(x + margin))
    }))
}

fn fit_range(panel: &Panel, coordinate: fn(&Point) -> f64, margin: f64) -> Option<(f64, f64)> {
    compute_extent(panel.marks.iter().flat_map(Mark::points).map(coordinate))
        .map(|range| ticks::pad_range(range, margin))
}

/// A panel's vertical axis and its left and right margins.
struct PanelMetrics<'a> {
    panel: &'a Panel,
    title: String,
    range: (f64, f64),
    height: f64,
    axis_ticks: AxisTicks,
    label: Vec<String>,
    /// The lines of each row's name.
    names: Vec<Vec<String>>,
    left: f64,
    right: f64,
}

struct Canvas {
    /// Its height is the vertical position that the layout has reached.
    scene: Scene,
    size: f64,
    width: Width,
}

impl Canvas {
    fn line_height(&self) -> f64 {
        self.size + 3.0
    }

    fn measure_widest<'a>(&self, texts: impl IntoIterator<Item = &'a String>) -> f64 {
        texts.into_iter().map(|text| font::measure_width(text, self.size)).fold(0.0, f64::max)
    }

    fn build_text(&self, content: &str, position: Point, anchor: HPos, colour: RGBColor) -> Text {
        Text {
            content: content.to_owned(),
            position,
            anchor,
            size: self.size,
            colour,
            is_bold: false,
            is_rotated: false,
        }
    }

    fn draw_text(&mut self, content: &str, position: Point, anchor: HPos, colour: RGBColor) {
        if !content.is_empty() {
            self.scene.shapes.push(Shape::Text(self.build_text(content, position, anchor, colour)));
        }
    }

    fn draw_line(&mut self, from: Point, to: Point, colour: RGBColor) {
        self.scene.shapes.push(Shape::Line(vec![from, to], Pen::solid(colour, 1.0)));
    }

    fn draw_legend(&mut self, entries: &[(String, Swatch)], left: f64) {
        let right = self.scene.width - CANVAS_MARGIN;
        let mut x = f64::INFINITY;
        for (label, swatch) in entries {
            let swatch_width =
                if matches!(swatch, Swatch::Line(_)) { SWATCH_WIDTH } else { SWATCH_WIDTH / 2.0 };
            let label = font::truncate(label, self.size, right - left - swatch_width - 6.0);
            let width = swatch_width + 6.0 + font::measure_width(&label, self.size);
            if x + width > right {
                x = left;
                self.scene.height += self.line_height() + 3.0;
            }
            let (middle, y) = (x + swatch_width / 2.0, self.scene.height - self.line_height() / 2.0 - 3.0);
            self.scene.shapes.push(match *swatch {
                Swatch::Line(pen) => Shape::Line(vec![(x, y), (x + swatch_width, y)], pen),
                Swatch::VerticalLine(pen) => Shape::Line(vec![(middle, y - 7.0), (middle, y + 7.0)], pen),
                Swatch::Fill(colour) => Shape::Box([(x, y - 6.0), (x + swatch_width, y + 6.0)], colour),
                Swatch::Dot(dot) => Shape::Dot((middle, y), dot),
            });
            self.draw_text(&label, (x + swatch_width + 6.0, y), HPos::Left, FOREGROUND);
            x += width + 16.0;
        }
    }

    fn measure_panel<'a>(&self, panel: &'a Panel, width: f64) -> PanelMetrics<'a> {
        let rows: &[Row] = if let Ticks::Rows(rows) = &panel.y.ticks { rows } else { &[] };
        let shrinks = self.width == Width::Phone && rows.is_empty() && panel.height > 200.0;
        let height = if shrinks { (0.78 * panel.height).clamp(200.0, 300.0) } else { panel.height };
        let range = panel.y.range.or_else(|| fit_range(panel, |point| point.1, 0.05));
        let range = ticks::expand_degenerate_range(range.unwrap_or_default());
        let axis_ticks =
            ticks::choose_ticks(&panel.y, range, height, |_| (height / 8.0).max(1.6 * self.size));
        // An axis that the panel's title names has no label, so any note on its ticks is appended to the
        // title.
        let (title, label) = if panel.y.label.is_empty() && !axis_ticks.label.is_empty() {
            (format!("{}, {}", panel.title, axis_ticks.label), Vec::new())
        } else {
            (panel.title.clone(), font::wrap_lines(&axis_ticks.label, self.size, height + 12.0))
        };
        let names: Vec<Vec<String>> = rows
            .iter()
            .map(|row| match height / rows.len() as f64 >= 2.0 * self.line_height() {
                true => font::wrap_lines(&row.name, self.size, 0.36 * width),
                false => vec![font::truncate(&row.name, self.size, 0.36 * width)],
            })
            .collect();

        let ticks =
            self.measure_widest(axis_ticks.ticks.iter().map(|tick| &tick.1).chain(names.iter().flatten()));
        let with_padding = |width: f64| if width > 0.0 { width + LABEL_GAP + TICK_LENGTH } else { 0.0 };
        let left = with_padding(label.len() as f64 * self.line_height()) + with_padding(ticks);
        let right = with_padding(self.measure_widest(rows.iter().map(|row| &row.value)))
            .max(if self.width == Width::Page { 12.0 } else { 6.0 });
        PanelMetrics { panel, title, range, height, axis_ticks, label, names, left, right }
    }

    /// `bounds` are the left and right of the panel with its labels.
    fn draw_panel(&mut self, metrics: &PanelMetrics, frame: &Frame, bounds: (f64, f64)) {
        let panel = metrics.panel;
        if !metrics.title.is_empty() {
            let title =
                font::truncate(&metrics.title, self.size * font::BOLD_WIDTH_FACTOR, bounds.1 - frame.left);
            let title = self.build_text(
                &title,
                (frame.left, frame.top - self.line_height() / 2.0 - LABEL_GAP),
                HPos::Left,
                FOREGROUND,
            );
            self.scene.shapes.push(Shape::Text(Text { is_bold: true, ..title }));
        }
        let label_width = |label: &str| 1.35 * font::measure_width(label, self.size).max(self.size) + 10.0;
        let x_ticks = ticks::choose_ticks(&panel.x, frame.x, frame.right - frame.left, label_width);
        self.draw_y_axis(metrics, frame, bounds.0);
        for &(value, _) in x_ticks.ticks.iter().filter(|_| panel.is_map || !metrics.names.is_empty()) {
            self.draw_line((frame.project_x(value), frame.top), (frame.project_x(value), frame.bottom), GRID);
        }
        if let Ticks::Rows(rows) = &panel.y.ticks {
            self.draw_row_labels(rows, &metrics.names, frame, bounds.1);
        }
        for mark in &panel.marks {
            marks::append_shapes(mark, frame, &mut self.scene.shapes);
            if let Mark::Labels(labels) = mark {
                self.write_point_labels(labels, frame);
            } else if let Mark::CentredLabels(labels) = mark {
                for (point, width, text) in labels {
                    let text = font::truncate(
                        text,
                        self.size,
                        frame.project_x(point.0 + width) - frame.project_x(point.0),
                    );
                    self.draw_text(&text, frame.project(*point), HPos::Center, FOREGROUND);
                }
            }
        }
        self.draw_x_axis(&x_ticks, frame, bounds);
    }

    /// Each label has a line of its own, in the order of the points from the top down.
    fn write_point_labels(&mut self, labels: &[(Point, String)], frame: &Frame) {
        let (line_height, offset) = (self.line_height(), 2.0 * LABEL_GAP);
        let mut labels: Vec<_> = labels.iter().map(|(point, text)| (frame.project(*point), text)).collect();
        labels.retain(|(point, _)| frame.contains(*point));
        labels.sort_by(|(one, _), (other, _)| one.1.total_cmp(&other.1));
        let mut min_y = frame.top + line_height / 2.0;
        for (index, &((x, y), text)) in labels.iter().enumerate() {
            let max_y = frame.bottom - line_height * (labels.len() - index) as f64 + LABEL_GAP;
            let text = font::truncate(text, self.size, frame.right - frame.left - offset);
            let width = font::measure_width(&text, self.size);
            // A falling curve leaves room above a point on its right, and below it on its left.
            let is_on_left =
                x + offset + width > frame.right && x - offset - width >= frame.left && y + offset < max_y;
            let (x, y) = match is_on_left {
                true => (x - offset - width, y + offset),
                false => ((x + offset).min(frame.right - width), y - offset - 2.0),
            };
            let y = y.max(min_y).min(max_y);
            min_y = y + line_height;
            self.draw_text(&text, (x, y), HPos::Left, FOREGROUND);
        }
    }

    fn draw_y_axis(&mut self, metrics: &PanelMetrics, frame: &Frame, start: f64) {
        for (value, label) in &metrics.axis_ticks.ticks {
            let y = frame.project_y(*value);
            self.draw_line((frame.left, y), (frame.right, y), GRID);
            self.draw_line((frame.left - TICK_LENGTH, y), (frame.left, y), MUTED);
            self.draw_text(label, (frame.left - TICK_LENGTH - LABEL_GAP, y), HPos::Right, MUTED);
        }
        self.draw_line((frame.left, frame.top), (frame.left, frame.bottom), MUTED);
        for (index, line) in metrics.label.iter().enumerate() {
            let position =
                (start + (index as f64 + 0.5) * self.line_height(), frame.top.midpoint(frame.bottom));
            self.scene.shapes.push(Shape::Text(Text {
                is_rotated: true,
                ..self.build_text(line, position, HPos::Center, FOREGROUND)
            }));
        }
    }

    fn draw_row_labels(&mut self, rows: &[Row], names: &[Vec<String>], frame: &Frame, end: f64) {
        for (index, (row, lines)) in rows.iter().zip(names).enumerate() {
            let y = frame.project_y(-(index as f64));
            for (line, name) in lines.iter().enumerate() {
                let shift = (line as f64 - (lines.len() - 1) as f64 / 2.0) * (self.size + 1.0);
                self.draw_text(
                    name,
                    (frame.left - TICK_LENGTH - LABEL_GAP, y + shift),
                    HPos::Right,
                    FOREGROUND,
                );
            }
            self.draw_text(&row.value, (end, y), HPos::Right, FOREGROUND);
        }
    }

    fn draw_x_axis(&mut self, axis_ticks: &AxisTicks, frame: &Frame, (start, end): (f64, f64)) {
        self.draw_line((frame.left, frame.bottom), (frame.right, frame.bottom), MUTED);
        let mut y = frame.bottom + TICK_LENGTH + 2.0 + self.line_height() / 2.0;
        // A label near either end is shifted inwards, and dropped if it would overlap the previous one.
        let centred = |x: f64, width: f64| x.min(end - width / 2.0).max(start + width / 2.0);
        let mut next_free_x = f64::NEG_INFINITY;
        for (value, label) in &axis_ticks.ticks {
            let (x, width) = (frame.project_x(*value), font::measure_width(label, self.size));
            self.draw_line((x, frame.bottom), (x, frame.bottom + TICK_LENGTH), MUTED);
            let middle = centred(x, width);
            if middle - width / 2.0 >= next_free_x {
                self.draw_text(label, (middle, y), HPos::Center, MUTED);
                next_free_x = middle + width / 2.0 + LABEL_GAP;
            }
        }
        for line in font::wrap_lines(&axis_ticks.label, self.size, end - start) {
            y += self.line_height() + 2.0;
            let middle = centred(frame.left.midpoint(frame.right), font::measure_width(&line, self.size));
            self.draw_text(&line, (middle, y), HPos::Center, FOREGROUND);
        }
        self.scene.height = self.scene.height.max(y + self.line_height() / 2.0 + 2.0);
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// Left, top, right and bottom.
    fn get_bounds(text: &Text) -> [f64; 4] {
        let length = font::measure_width(&text.content, text.size)
            * if text.is_bold { font::BOLD_WIDTH_FACTOR } else { 1.0 };
        let ((x, y), half) = (text.position, text.size / 2.0);
        match text.anchor {
            _ if text.is_rotated => [x - half, y - length / 2.0, x + half, y + length / 2.0],
            HPos::Left => [x, y - half, x + length, y + half],
            HPos::Center => [x - length / 2.0, y - half, x + length / 2.0, y + half],
            HPos::Right => [x - length, y - half, x, y + half],
        }
    }

    /// At both widths, every shape lies on the canvas and no two texts overlap.
    pub(in crate::chart) fn assert_legible(figure: &Figure) {
        for scene in [Width::Page, Width::Phone].map(|width| compute_layout(figure, width)) {
            let is_inside =
                |&(x, y): &Point| (0.0..=scene.width).contains(&x) && (0.0..=scene.height).contains(&y);
            let mut text_boxes: Vec<([f64; 4], &str)> = Vec::new();
            for shape in &scene.shapes {
                match shape {
                    Shape::Line(points, _) | Shape::Polygon(points, _) => {
                        assert!(points.iter().all(is_inside), "{points:?}")
                    }
                    Shape::Box(corners, _) => assert!(corners.iter().all(is_inside), "{corners:?}"),
                    Shape::Dot(point, _) => assert!(is_inside(point), "{point:?}"),
                    Shape::Text(text) => {
                        let [left, top, right, bottom] = get_bounds(text);
                        assert!(
                            is_inside(&(left, top)) && is_inside(&(right, bottom)),
                            "{} is cut off",
                            text.content
                        );
                        for (other, content) in &text_boxes {
                            let is_disjoint = right <= other[0]
                                || other[2] <= left
                                || bottom <= other[1]
                                || other[3] <= top;
                            assert!(
                                is_disjoint,
                                "{} touches {content} at width {}",
                                text.content, scene.width
                            );
                        }
                        text_boxes.push((get_bounds(text), &text.content));
                    }
                }
            }
        }
    }
}

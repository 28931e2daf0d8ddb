//! Writes a scene as SVG through plotters. Its coordinates are integers, so the scene is scaled up first.

use std::error::Error;

use maud::{Html, html};
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{Pos, VPos};

use super::font::PLOTTERS_LINE_HEIGHT;
use super::layout::compute_layout;
use super::scene::{Scene, Shape, Text, Width};
use crate::chart::figure::{Figure, Point};
use crate::text::sanitize_text;

const SCALE: f64 = 10.0;
const SVG_FONTS: &str = "Helvetica,Arial,sans-serif";

pub(in crate::chart) fn render_svg(
    figure: &Figure,
    width: Width,
    title: &str,
    alt: &str,
) -> Result<String, Box<dyn Error>> {
    let scene = compute_layout(figure, width);
    let size = ((scene.width * SCALE) as u32, (scene.height * SCALE) as u32);
    let mut document = String::new();
    draw_scene(SVGBackend::with_string(&mut document, size), &scene)?;
    // The root element of plotters has no accessible name or display size, so it is replaced.
    let body = document
        .split_once('\n')
        .and_then(|(_, rest)| rest.rsplit_once("</svg>"))
        .map_or("", |parts| parts.0);
    // Quotes in text are escaped by now, so only attributes can match.
    let body = body.replace(" opacity=\"1\"", "").replace(&format!(" font-family=\"{SVG_FONTS}\""), "");
    let markup = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(scene.width) height=(scene.height)
            viewBox={ "0 0 " (size.0) " " (size.1) } role="img" aria-label=(sanitize_text(alt))
            font-family=(SVG_FONTS) stroke-linejoin="round" {
            title { (sanitize_text(title)) }
            desc { (sanitize_text(alt)) }
            "\n" (Html::from_already_escaped(body))
        }
    };
    Ok(markup.into_string() + "\n")
}

fn scale_point((x, y): Point) -> (i32, i32) {
    ((x * SCALE).round() as i32, (y * SCALE).round() as i32)
}

fn draw_scene<B: DrawingBackend>(
    backend: B,
    scene: &Scene,
) -> Result<(), DrawingAreaErrorKind<B::ErrorType>> {
    let area = backend.into_drawing_area();
    let scale_length = |pixels: f64| (pixels * SCALE).round() as u32;
    let path = |points: &[Point]| points.iter().copied().map(scale_point).collect::<Vec<_>>();
    area.fill(&WHITE)?;
    for shape in &scene.shapes {
        match shape {
            Shape::Line(points, pen) => {
                let style = pen.colour.stroke_width(scale_length(pen.width));
                match pen.dash {
                    Some((dash, gap)) => area.draw(&DashedPathElement::new(
                        path(points),
                        scale_length(dash),
                        scale_length(gap),
                        style,
                    )),
                    None => area.draw(&PathElement::new(path(points), style)),
                }
            }
            Shape::Polygon(points, colour) => area.draw(&Polygon::new(path(points), colour.filled())),
            Shape::Box(corners, colour) => {
                area.draw(&Rectangle::new(corners.map(scale_point), colour.filled()))
            }
            Shape::Dot(position, dot) => {
                let draw_disc = |radius, colour: RGBColor| {
                    area.draw(&Circle::new(scale_point(*position), scale_length(radius), colour.filled()))
                };
                draw_disc(dot.radius, dot.colour)?;
                if dot.is_hollow { draw_disc(0.6 * dot.radius, WHITE) } else { Ok(()) }
            }
            Shape::Text(text) => {
                area.draw_text(&text.content, &build_text_style(text), scale_point(text.position))
            }
        }?;
    }
    area.present()
}

fn build_text_style(text: &Text) -> TextStyle<'static> {
    let weight = if text.is_bold { FontStyle::Bold } else { FontStyle::Normal };
    let font = FontDesc::new(FontFamily::Name(SVG_FONTS), text.size * SCALE * PLOTTERS_LINE_HEIGHT, weight);
    let font = if text.is_rotated { font.transform(FontTransform::Rotate270) } else { font };
    font.color(&text.colour).pos(Pos::new(text.anchor, VPos::Center))
}

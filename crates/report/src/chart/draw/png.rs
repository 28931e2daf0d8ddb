//! Renders a scene as PNG with tiny-skia. The bitmap backend of plotters rounds every vertex to a pixel and
//! ignores the side bearings of glyphs, which gives jagged lines and uneven text.

use std::error::Error;

use ab_glyph::{Font, OutlineCurve};
use plotters::style::text_anchor::HPos;
use plotters::style::{RGBAColor, WHITE};
use tiny_skia::{
    FillRule, LineJoin, Paint, Path, PathBuilder, PixmapMut, Rect, Stroke, StrokeDash, Transform,
};

use super::font::{self, FONT};
use super::layout::compute_layout;
use super::scene::{Shape, Text, Width};
use crate::chart::figure::{Figure, Point};
use crate::chart::style::with_alpha;
use crate::text::sanitize_text;

/// PNG pixels per layout pixel.
const SCALE: f32 = 3.0;
const TRANSFORM: Transform = Transform { sx: SCALE, kx: 0.0, ky: 0.0, sy: SCALE, tx: 0.0, ty: 0.0 };
/// 300 dpi.
const PIXELS_PER_METRE: u32 = 11_811;
/// The distance from the vertical centre of a line of text to its baseline, as a fraction of the font size.
const BASELINE_OFFSET: f32 = 0.32;

/// Whether the built-in font covers all the text of the figure.
pub(in crate::chart) fn can_render_text(figure: &Figure) -> bool {
    compute_layout(figure, Width::Page).shapes.iter().all(|shape| match shape {
        Shape::Text(text) => text.content.chars().all(font::can_draw),
        _ => true,
    })
}

pub(in crate::chart) fn render_png(figure: &Figure, alt: &str) -> Result<Vec<u8>, Box<dyn Error>> {
    let scene = compute_layout(figure, Width::Page);
    let [width, height] = [scene.width, scene.height].map(|length| (length as f32 * SCALE) as u32);
    let mut pixels = vec![[u8::MAX; 4]; width as usize * height as usize];
    let mut pixmap =
        PixmapMut::from_bytes(pixels.as_flattened_mut(), width, height).ok_or("the image is too large")?;
    for shape in &scene.shapes {
        draw_shape(&mut pixmap, shape);
    }
    // The image is opaque, so the alpha channel is dropped.
    let pixels: Vec<[u8; 3]> = pixels.into_iter().map(|[red, green, blue, _]| [red, green, blue]).collect();

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::Filter::Up);
    let (xppu, yppu) = (PIXELS_PER_METRE, PIXELS_PER_METRE);
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu, yppu, unit: png::Unit::Meter }));
    encoder.add_itxt_chunk("Description".to_owned(), sanitize_text(alt).into_owned())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    Ok(file)
}

/// `None` if the shape is empty.
fn draw_shape(pixmap: &mut PixmapMut, shape: &Shape) -> Option<()> {
    match shape {
        Shape::Line(points, pen) => {
            let dash = pen.dash.and_then(|(dash, gap)| StrokeDash::new(vec![dash as f32, gap as f32], 0.0));
            let stroke =
                Stroke { width: pen.width as f32, line_join: LineJoin::Bevel, dash, ..Stroke::default() };
            // The thinnest lines are dense traces, for which anti-aliasing is slow and barely visible at 300 dpi.
            let paint = Paint { anti_alias: pen.width >= 1.0, ..to_paint(pen.colour) };
            pixmap.stroke_path(&build_polyline(points)?, &paint, &stroke, TRANSFORM, None);
        }
        Shape::Polygon(points, colour) => fill_path(pixmap, &build_polyline(points)?, *colour, TRANSFORM),
        Shape::Box([(left, top), (right, bottom)], colour) => {
            // Edges on whole pixels stay sharp.
            let [left, top, right, bottom] =
                [left, top, right, bottom].map(|&edge| (edge as f32 * SCALE).round());
            let paint = Paint { anti_alias: false, ..to_paint(*colour) };
            pixmap.fill_rect(Rect::from_ltrb(left, top, right, bottom)?, &paint, Transform::identity(), None);
        }
        Shape::Dot((x, y), dot) => {
            for (radius, colour) in [(dot.radius, dot.colour)]
                .into_iter()
                .chain(dot.is_hollow.then_some((0.6 * dot.radius, WHITE)))
            {
                let circle = PathBuilder::from_circle(*x as f32, *y as f32, radius as f32)?;
                fill_path(pixmap, &circle, with_alpha(colour, 1.0), TRANSFORM);
            }
        }
        Shape::Text(text) => draw_text(pixmap, text),
    }
    Some(())
}

fn to_paint(RGBAColor(red, green, blue, alpha): RGBAColor) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, (255.0 * alpha).round() as u8);
    paint
}

fn fill_path(pixmap: &mut PixmapMut, path: &Path, colour: RGBAColor, transform: Transform) {
    pixmap.fill_path(path, &to_paint(colour), FillRule::Winding, transform, None);
}

fn build_polyline(points: &[Point]) -> Option<Path> {
    let (&(x, y), rest) = points.split_first()?;
    let mut path = PathBuilder::new();
    path.move_to(x as f32, y as f32);
    rest.iter().for_each(|&(x, y)| path.line_to(x as f32, y as f32));
    path.finish()
}

fn draw_text(pixmap: &mut PixmapMut, text: &Text) {
    let width = font::measure_width(&text.content, text.size);
    let mut offset = match text.anchor {
        HPos::Left => 0.0,
        HPos::Center => -width / 2.0,
        HPos::Right => -width,
    };
    let origin = TRANSFORM.pre_translate(text.position.0 as f32, text.position.1 as f32);
    let origin = origin.pre_rotate(if text.is_rotated { -90.0 } else { 0.0 });
    let scale = text.size as f32 / FONT.units_per_em().unwrap_or(1.0);
    for character in text.content.chars() {
        let transform =
            origin.pre_translate(offset as f32, BASELINE_OFFSET * text.size as f32).pre_scale(scale, -scale);
        offset += text.size * font::get_advance(character);
        let Some(glyph) = build_glyph_path(character) else { continue };
        // Bold is synthesised by drawing the glyph again one pixel to the right.
        for shift in 0..=u8::from(text.is_bold) {
            fill_path(
                pixmap,
                &glyph,
                with_alpha(text.colour, 1.0),
                transform.post_translate(shift.into(), 0.0),
            );
        }
    }
}

/// The outline of a character, in font units.
fn build_glyph_path(character: char) -> Option<Path> {
    let mut path = PathBuilder::new();
    for curve in FONT.outline(FONT.glyph_id(character))?.curves {
        let (OutlineCurve::Line(start, _) | OutlineCurve::Quad(start, ..) | OutlineCurve::Cubic(start, ..)) =
            curve;
        if path.last_point() != Some((start.x, start.y).into()) {
            path.move_to(start.x, start.y);
        }
        match curve {
            OutlineCurve::Line(_, end) => path.line_to(end.x, end.y),
            OutlineCurve::Quad(_, control, end) => path.quad_to(control.x, control.y, end.x, end.y),
            OutlineCurve::Cubic(_, a, b, end) => path.cubic_to(a.x, a.y, b.x, b.y, end.x, end.y),
        }
    }
    path.finish()
}

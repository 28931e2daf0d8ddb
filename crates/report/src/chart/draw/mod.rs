//! Lays a figure out as shapes at pixel positions, which plotters writes as SVG and tiny-skia renders as PNG.
//!
//! The layout is done here because that of plotters cannot measure labels before choosing ticks and margins,
//! and puts its legend over the data.

mod font;
mod geometry;
mod layout;
mod marks;
mod png;
mod scene;
mod svg;
mod ticks;

pub(super) use self::png::{can_render_text, render_png};
#[cfg(test)]
pub(super) use layout::tests::assert_legible;
pub(crate) use scene::Width;
pub(super) use svg::render_svg;
pub(super) use ticks::round_step;

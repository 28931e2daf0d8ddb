//! Measures and fits text. A browser picks its own font for an SVG, so widths come from a font that is
//! slightly wider than the common ones.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, GlyphId};
use unicode_width::UnicodeWidthChar;

use crate::text::{elide, sanitize_text};

/// Plotters divides a font size by this to get the em size.
pub(super) const PLOTTERS_LINE_HEIGHT: f64 = 1.24;
/// An upper bound on the width of bold text relative to regular.
pub(super) const BOLD_WIDTH_FACTOR: f64 = 1.14;

pub(super) static FONT: LazyLock<FontRef<'static>> = LazyLock::new(|| {
    FontRef::try_from_slice(dejavu::sans_condensed::regular()).expect("the built-in font is a valid one")
});

/// Right-to-left scripts need reordering and shaping, which the PNG renderer does not do.
pub(super) fn can_draw(character: char) -> bool {
    FONT.glyph_id(character) != GlyphId(0) && !('\u{590}'..='\u{8ff}').contains(&character)
}

/// A character's advance width as a fraction of the font size.
pub(super) fn get_advance(character: char) -> f64 {
    match FONT.glyph_id(character) {
        GlyphId(0) => [0.0, 0.75, 1.05][character.width().unwrap_or(0).min(2)],
        glyph => f64::from(FONT.h_advance_unscaled(glyph) / FONT.units_per_em().unwrap_or(1.0)),
    }
}

pub(super) fn measure_width(text: &str, size: f64) -> f64 {
    size * text.chars().map(get_advance).sum::<f64>()
}

/// `text` on one line of at most `max_width` pixels.
pub(super) fn truncate(text: &str, size: f64, max_width: f64) -> String {
    let text = sanitize_text(text);
    if measure_width(&text, size) <= max_width {
        text.into_owned()
    } else {
        elide(&text, max_width / size - get_advance('…'), get_advance)
    }
}

/// `text` on at most two lines of `max_width` pixels, broken at a space if it has one early enough.
pub(super) fn wrap_lines(text: &str, size: f64, max_width: f64) -> Vec<String> {
    let text = sanitize_text(text);
    let mut line_width = 0.0;
    let overflow = text.char_indices().find(|&(_, character)| {
        line_width += size * get_advance(character);
        line_width > max_width
    });
    match overflow {
        None if text.is_empty() => Vec::new(),
        None => vec![text.into_owned()],
        Some((end, _)) => {
            let (first, rest) =
                text.split_at(text[..end].rfind(' ').filter(|&space| space > end / 3).unwrap_or(end));
            vec![first.to_owned(), truncate(rest.trim_start(), size, max_width)]
        }
    }
}

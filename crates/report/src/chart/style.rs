//! Colours and pens. The hues are from Okabe and Ito's palette for colour-blind readers.

use plotters::style::{RGBAColor, RGBColor};

pub(super) const FOREGROUND: RGBColor = RGBColor(0x1f, 0x29, 0x33);
pub(super) const MUTED: RGBColor = RGBColor(0x52, 0x5c, 0x66);
pub(super) const GRID: RGBColor = RGBColor(0xe6, 0xe9, 0xec);
pub(super) const GREY: RGBColor = RGBColor(0xc5, 0xcc, 0xd3);
pub(super) const BLUE: RGBColor = RGBColor(0x00, 0x72, 0xb2);
pub(super) const VERMILION: RGBColor = RGBColor(0xd5, 0x5e, 0x00);
const ORANGE: RGBColor = RGBColor(0xe6, 0x9f, 0x00);
const GREEN: RGBColor = RGBColor(0x00, 0x9e, 0x73);
const PURPLE: RGBColor = RGBColor(0xcc, 0x79, 0xa7);
const SKY: RGBColor = RGBColor(0x56, 0xb4, 0xe9);

/// Neighbours differ in lightness. Seven hues and five dash patterns give 35 distinct pens.
const HUES: [RGBColor; 7] = [BLUE, ORANGE, GREEN, PURPLE, MUTED, SKY, VERMILION];
const DASHES: [Option<Dash>; 5] =
    [None, Some((9.0, 4.0)), Some((2.5, 3.0)), Some((16.0, 4.0)), Some((5.0, 5.0))];

/// The lengths of a dash and of a gap, in pixels.
pub(super) type Dash = (f64, f64);

pub(super) fn get_hue(index: usize) -> RGBColor {
    HUES[index % HUES.len()]
}

pub(super) fn with_alpha(RGBColor(red, green, blue): RGBColor, opacity: f64) -> RGBAColor {
    RGBAColor(red, green, blue, opacity)
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Pen {
    pub colour: RGBAColor,
    pub width: f64,
    pub dash: Option<Dash>,
}

impl Pen {
    pub fn solid(colour: RGBColor, width: f64) -> Self {
        Self { colour: with_alpha(colour, 1.0), width, dash: None }
    }

    /// The pen of one of several curves.
    pub fn series(index: usize) -> Self {
        Self { dash: DASHES[index % DASHES.len()], ..Self::solid(get_hue(index), 2.0) }
    }

    /// The pen of one of several marked values.
    pub fn marker(index: usize) -> Self {
        let colour = [FOREGROUND, VERMILION, MUTED][index % 3];
        Self {
            dash: [None, Some((5.0, 3.0)), Some((2.0, 3.0)), Some((10.0, 3.0))][index % 4],
            ..Self::solid(colour, 1.4)
        }
    }
}

/// The symbol at a point.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Dot {
    pub colour: RGBColor,
    pub radius: f64,
    pub is_hollow: bool,
}

impl Dot {
    pub fn filled(colour: RGBColor, radius: f64) -> Self {
        Self { colour, radius, is_hollow: false }
    }
}

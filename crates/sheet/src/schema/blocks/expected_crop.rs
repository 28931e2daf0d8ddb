//! A block table's hint of each block's crop, such as last season's tonnes. Only its ratios between blocks are used.

use crate::decode::row::{Cell, Row};
use crate::numeral::Numeral;
use crate::table::parse::ParseContext;
use crate::unit::{Dimension, Unit};

#[rustfmt::skip]
const FORECAST_WORDS: [&str; 7] = ["expected", "estimate", "estimated", "est", "forecast", "target", "budget"];
#[rustfmt::skip]
const CROP_WORDS: [&str; 10] =
    ["last", "previous", "prev", "prior", "yield", "crop", "harvest", "production", "tonnage", "delivered"];

/// What a hint is stated for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum CropBasis {
    Block,
    Area,
    Tree,
}

fn split_words(header: &str) -> Vec<String> {
    header.split(|c: char| !c.is_alphabetic()).map(str::to_lowercase).collect()
}

pub(super) fn find_crop_basis(header: &str) -> CropBasis {
    if Unit::find_in_header(header, Dimension::Area).is_some() {
        CropBasis::Area
    } else if split_words(header).iter().any(|word| ["tree", "vine", "plant"].contains(&word.as_str())) {
        CropBasis::Tree
    } else {
        CropBasis::Block
    }
}

/// How good a hint the column with this header is; `None` if it is not one.
pub(super) fn rank_crop_header(header: &str) -> Option<u8> {
    let words = split_words(header);
    let contains_any = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let has_crop_unit = contains_any(&["ton", "tons", "bins"])
        || Unit::find_in_header(header, Dimension::Mass)
            .is_some_and(|unit| !matches!(unit, Unit::Gram | Unit::Ounce));
    let is_unit_only = words.iter().all(|word| {
        ["", "per", "ton", "tons"].contains(&word.as_str()) || Unit::from_spelling(word).is_some()
    });
    let is_crop = contains_any(&["yield", "crop", "tonnage"]);
    match () {
        () if contains_any(&FORECAST_WORDS) && (has_crop_unit || is_crop) => Some(2),
        () if has_crop_unit && (contains_any(&CROP_WORDS) || is_unit_only) => Some(1),
        () => None,
    }
}

/// A cell that is not a plain number is no hint, and no error either.
pub(super) fn read_crop_hint(row: Row, column: usize, context: &mut ParseContext) -> Option<f64> {
    let cell = row.cell(column);
    if let Cell::Text(text) = cell {
        Numeral::parse_exact(text)?;
    }
    context.read_quantity(cell, column, row.line).map(|(value, _)| value).filter(|&value| value >= 0.0)
}

//! How much of a tree or of a row one line of the sheet covers.

use super::extent_columns::{ExtentColumns, SizeColumn};
use crate::decode::row::{Cell, Row};
use crate::numeral::is_missing;
use crate::table::columns::AssignedColumn;
use crate::table::parse::{ParseContext, ValueRange};
use crate::text::{fold_name, to_key};
use crate::unit::Unit;

/// Pairs of opposite sides, each with its spellings. The first spelling is the standard one.
#[rustfmt::skip]
const SIDES: [[&[&str]; 2]; 11] = [
    [&["east", "e", "eastern"], &["west", "w", "western"]],
    [&["north", "n", "northern"], &["south", "s", "southern"]],
    [&["northeast", "ne"], &["southwest", "sw"]],
    [&["northwest", "nw"], &["southeast", "se"]],
    [&["left", "l"], &["right", "r"]],
    [&["front"], &["back", "rear"]],
    [&["sun", "sunny"], &["shade", "shaded", "shady"]],
    [&["morning", "am"], &["afternoon", "pm"]],
    [&["uphill"], &["downhill"]],
    [&["a"], &["b"]],
    [&["1", "one", "half", "single"], &["2"]],
];
/// The index of the numbered pair, whose second side could also mean both.
pub(super) const NUMBERED_SIDES: usize = SIDES.len() - 1;
const WHOLE_WORDS: [&str; 5] = ["all", "whole", "both", "bothsides", "wholetree"];
const MIN_FRACTION: f64 = 1e-6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Side {
    /// Indices into the table of sides.
    pub pair: usize,
    pub member: usize,
}

impl Side {
    pub fn get_name(self) -> &'static str {
        SIDES[self.pair][self.member][0]
    }
}

/// What the cells of one line say. `None` is a blank.
#[derive(Debug, Clone, Default)]
pub(super) struct RowExtent {
    /// Whether a word such as `all` or `both` says that the whole tree was counted.
    pub is_whole: bool,
    pub side: Option<Side>,
    pub limb: Option<String>,
    pub limb_count: Option<f64>,
    pub counted_limbs: Option<f64>,
    pub limb_area: Option<f64>,
    pub trunk_area: Option<f64>,
    pub fraction: Option<f64>,
    pub tree_count: Option<f64>,
    pub length_m: Option<f64>,
}

impl RowExtent {
    pub fn read(columns: &ExtentColumns, row: Row, context: &mut ParseContext) -> Self {
        let mut is_whole = false;
        // A merged cell belongs to the line above, where the tree gets its value.
        let mut has_value = |column: usize| {
            let (cell, text) = (row.cell(column), row.cell(column).text());
            let is_word =
                text.starts_with(char::is_alphabetic) && WHOLE_WORDS.contains(&to_key(&text).as_str());
            is_whole |= is_word;
            !(is_word || is_missing(&text) || cell.is_ditto())
        };
        let mut read_count = |column: Option<usize>, range| {
            let column = column.filter(|&column| has_value(column))?;
            let count = context.read_count(row, column, range)?;
            if count == 0.0 {
                context.record_range_error(row, column, "more than 0");
            }
            Some(count)
        };
        let mut extent = Self {
            limb_count: read_count(columns.limb_count, ValueRange::Integer),
            counted_limbs: read_count(columns.counted_limbs, ValueRange::Integer),
            tree_count: read_count(columns.panel_trees, ValueRange::Positive),
            ..Self::default()
        };
        if let Some(sizes) = columns.sizes {
            [extent.limb_area, extent.trunk_area] = sizes.map(|SizeColumn { column, exponent, scale }| {
                let size = has_value(column)
                    .then(|| context.read_number_in_range(row, column, ValueRange::Positive))?;
                Some(scale * size?.powi(exponent))
            });
        }
        if let Some(used) = columns.length.as_ref().filter(|used| has_value(used.column)) {
            extent.length_m =
                context.read_measurement(row.cell(used.column), row, used, Unit::Metre, ValueRange::Positive);
        }
        if let Some(used) = columns.fraction.as_ref().filter(|used| has_value(used.column)) {
            extent.fraction = read_fraction(used, columns.has_multipliers, row, context);
        }
        if let Some(column) = columns.limb.filter(|&column| has_value(column)) {
            let label = row.cell(column).label();
            if label.contains([',', ';', '+', '&']) {
                context.record_range_error(row, column, "the name of one limb, with a row for each");
            }
            extent.limb = Some(fold_name(&label));
        }
        if let Some(used) = columns.side.as_ref().filter(|used| has_value(used.column)) {
            match parse_side(&row.cell(used.column).label()) {
                Some(Side { pair: NUMBERED_SIDES, member: 1 }) if used.phrase.has("sides") => is_whole = true,
                None => {
                    context.record_range_error(row, used.column, "one side, such as east or left, or both")
                }
                side => extent.side = side,
            }
        }
        Self { is_whole, ..extent }
    }

    /// Whether it names or measures a part of the tree.
    pub fn has_part(&self) -> bool {
        self.side.is_some()
            || self.limb.is_some()
            || self.fraction.or(self.limb_area).or(self.counted_limbs).is_some()
    }
}

fn parse_side(text: &str) -> Option<Side> {
    let key = to_key(text);
    // "N/E" and "1/2" are not the sides "ne" and "12".
    let key =
        if text.contains(['/', '+', '&', ',']) { "" } else { key.trim_suffix("side").trim_prefix("side") };
    let find_member = |(pair, members): (usize, &[&[&str]; 2])| {
        Some(Side { pair, member: members.iter().position(|spellings| spellings.contains(&key))? })
    };
    SIDES.iter().enumerate().find_map(find_member)
}

/// Reads `0.25`, `25%` or `1/4`; or `4` in a column of multipliers.
fn read_fraction(
    used: &AssignedColumn,
    is_multiplier: bool,
    row: Row,
    context: &mut ParseContext,
) -> Option<f64> {
    let (cell, text) = (row.cell(used.column), row.cell(used.column).text());
    let parse_integer = |text: &str| text.trim().parse::<u32>().ok().map(f64::from);
    let ratio =
        text.split_once('/').and_then(|(above, below)| Some(parse_integer(above)? / parse_integer(below)?));
    let (value, unit) = match (ratio, cell) {
        (Some(ratio), Cell::Text(_)) => (ratio, None),
        _ => context.read_quantity(cell, used.column, row.line)?,
    };
    let is_percentage = used.unit == Some(Unit::Percent) && ratio.is_none();
    let (fraction, expected) = match unit {
        None if is_multiplier => (value.recip(), "a multiplier of 1 or more"),
        None if is_percentage && value <= 1.0 => {
            (f64::NAN, "written with its % sign, since it could be a fraction")
        }
        None if !is_percentage => (value, "a fraction above 0 and at most 1, such as 0.25, 1/4 or 25%"),
        None | Some(Unit::Percent) => (value / 100.0, "a percentage above 0 and at most 100"),
        Some(_) => (f64::NAN, "a fraction, such as 0.25, 1/4 or 25%"),
    };
    let is_valid = (MIN_FRACTION..=1.0).contains(&fraction);
    if !is_valid {
        context.record_range_error(row, used.column, expected);
    }
    is_valid.then_some(fraction)
}

//! The cells of a block table that state a number or a range: fruit weight, drop, pack-out and bin size.

use std::ops::RangeInclusive;

use crate::decode::row::{Cell, Row};
use crate::numeral::Numeral;
use crate::role::Role;
use crate::table::columns::AssignedColumn;
use crate::table::parse::ParseContext;
use crate::unit::Unit;

/// From a currant to a bunch of bananas. A slip between grams and kilograms mostly falls outside.
const PLAUSIBLE_FRUIT_GRAMS: RangeInclusive<f64> = 0.5..=100_000.0;
const PLAUSIBLE_BIN_KG: RangeInclusive<f64> = 1.0..=50_000.0;
/// A drop of a percentage in this range is as plausible as what it leaves.
const AMBIGUOUS_DROP: RangeInclusive<f64> = 0.501..=0.749;

/// A stated value. Its ends are equal for a single number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StatedRange {
    /// The lower end; above zero.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// The two ends of `150`, `140-160`, `140..160 g` or `80 to 90%`, and their unit if the cell has one.
fn read_ends(row: Row, column: usize, context: &mut ParseContext) -> Option<([f64; 2], Option<Unit>)> {
    let (cell, text) = (row.cell(column), row.cell(column).text());
    let is_number = |part: &&str| Numeral::parse_prefix(part.trim()).is_some();
    let parts = ["..", " to ", "-", "\u{2013}", "\u{2014}"]
        .into_iter()
        .filter_map(|separator| text.split_once(separator))
        .find(|(low, high)| matches!(cell, Cell::Text(_)) && is_number(low) && is_number(high));
    let Some((low, high)) = parts else {
        return context.read_quantity(cell, column, row.line).map(|(value, unit)| ([value; 2], unit));
    };
    let (low, low_unit) = context.read_quantity(Cell::Text(low.trim()), column, row.line)?;
    let (high, unit) = context.read_quantity(Cell::Text(high.trim()), column, row.line)?;
    if low > high || (low_unit.is_some() && low_unit != unit) {
        context.record_range_error(
            row,
            column,
            "a range with its lower end first and one unit, such as 80-90",
        );
        return None;
    }
    Some(([low, high], unit))
}

/// A fruit's weight in grams, or a bin's capacity in kilograms.
pub(super) fn read_mass(used: &AssignedColumn, row: Row, context: &mut ParseContext) -> Option<StatedRange> {
    let (target, plausible, expected) = match used.role {
        Role::Bin => (Unit::Kilogram, PLAUSIBLE_BIN_KG, "the weight in one bin, from 1 kg to 50 t"),
        _ => (Unit::Gram, PLAUSIBLE_FRUIT_GRAMS, "the weight of one fruit, from 0.5 g to 100 kg"),
    };
    let (ends, unit) = read_ends(row, used.column, context)?;
    let Some(unit) = unit.or(used.unit) else {
        context.record_missing_unit(row.line, used);
        return None;
    };
    let [low, high] = ends.map(|end| unit.convert(end, target));
    if unit.dimension() != target.dimension() || !plausible.contains(&low) || !plausible.contains(&high) {
        context.record_range_error(row, used.column, expected);
        return None;
    }
    Some(StatedRange { low, high })
}

/// A column of drop or pack-out, read as the fraction of the fruit that is kept.
#[derive(Clone)]
pub(super) struct FractionColumn {
    used: AssignedColumn,
    /// Whether its bare numbers are percentages, as they are if any of them is above 1.
    has_bare_percentages: bool,
    /// Whether its cells so far have stated what is lost.
    states_loss: Option<bool>,
}

impl FractionColumn {
    pub fn new<'a>(used: &AssignedColumn, first_cells: impl Iterator<Item = &'a str>) -> Self {
        let mut numbers = first_cells
            .filter(|cell| !cell.contains('%'))
            .flat_map(|cell| cell.split(|c: char| !c.is_ascii_digit() && c != '.' && c != ','))
            .flat_map(|part| part.split(".."))
            .filter_map(|part| part.replace(',', ".").parse::<f64>().ok());
        Self {
            used: used.clone(),
            has_bare_percentages: numbers.any(|number| number > 1.0),
            states_loss: None,
        }
    }

    pub fn read(&mut self, row: Row, context: &mut ParseContext) -> Option<StatedRange> {
        let (ends, unit) = read_ends(row, self.used.column, context)?;
        self.interpret(ends, unit)
            .map_err(|expected| context.record_range_error(row, self.used.column, expected))
            .ok()
    }

    /// The error says what the cell should have been.
    fn interpret(&mut self, ends: [f64; 2], unit: Option<Unit>) -> Result<StatedRange, &'static str> {
        let is_percentage = unit.is_some() || self.has_bare_percentages;
        let [low, high] = ends.map(|end| if is_percentage { end / 100.0 } else { end });
        let (is_drop, is_named_loss) = (self.used.phrase.has("drop"), self.used.phrase.has("lost"));
        let can_be_loss = self.used.role == Role::Drop && !self.used.phrase.has("retained");
        // Under a header with a percent sign, or beside percentages, 0.8 could be 80% or 0.8%.
        let is_bare_fraction = unit.is_none() && 0.0 < ends[1] && ends[1] <= 1.0;
        if unit.is_some_and(|unit| unit != Unit::Percent) || low < 0.0 || high > 1.0 {
            return Err("a fraction or a percentage of at most 100%, such as 0.85 or 80-90%");
        } else if is_bare_fraction
            && if self.has_bare_percentages {
                self.used.unit.is_none() || !can_be_loss
            } else {
                self.used.unit.is_some() && can_be_loss
            }
        {
            return Err("clearly a fraction or a percentage (write it with its sign, as in 80%)");
        }
        let is_loss = can_be_loss && (is_named_loss || (is_drop && low < 0.5));
        if can_be_loss && !is_named_loss {
            let is_ambiguous = (low < 0.5 && high > 0.5) || (is_percentage && AMBIGUOUS_DROP.contains(&high));
            if is_ambiguous
                || ([low, high] != [0.5; 2] && *self.states_loss.get_or_insert(is_loss) != is_loss)
            {
                return Err(
                    "clearly what is lost or what is kept (name the column \"drop lost\" or \"retained\")",
                );
            }
        }
        // Rounding keeps 1 - 0.07 from being shown with sixteen digits.
        let complement = |fraction: f64| (1e12 * (1.0 - fraction)).round() / 1e12;
        let [low, high] = if is_loss { [complement(high), complement(low)] } else { [low, high] };
        if low < 1e-6 {
            return Err("a fraction that keeps some fruit (remove a block that will not be picked)");
        }
        Ok(StatedRange { low, high })
    }
}

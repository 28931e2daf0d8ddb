//! The cells of a block table that give a block's number of trees.

use super::BlockReader;
use crate::decode::row::{Cell, Row};
use crate::error::ErrorKind;
use crate::limits;
use crate::numeral::{Numeral, is_missing};
use crate::role::Role;
use crate::table::columns::AssignedColumn;
use crate::table::parse::{ParseContext, ValueRange};
use crate::unit::Unit;
use crate::warning::Warning;

/// Gaps and headlands do not part the trees of a block from its planting positions by more than this factor.
const MAX_DISAGREEMENT: f64 = 2.0;

impl BlockReader<'_> {
    pub(super) fn find_column(&self, role: Role) -> Option<&AssignedColumn> {
        self.columns.iter().find(|column| column.role == role)
    }

    pub(super) fn read_measure(
        &self,
        role: Role,
        target: Unit,
        row: Row,
        context: &mut ParseContext,
    ) -> Option<f64> {
        let column = self.find_column(role)?;
        context.read_measurement(row.cell(column.column), row, column, target, ValueRange::Positive)
    }

    /// Planting positions in a hectare.
    fn read_density(&self, row: Row, context: &mut ParseContext) -> Option<f64> {
        if let Some(column) = self.find_column(Role::Density)
            && let Some(positions) = context.read_count(row, column.column, ValueRange::Positive)
        {
            if column.unit.is_none() {
                context.record_missing_unit(row.line, column);
            }
            return Some(positions / column.unit?.convert(1.0, Unit::Hectare));
        }
        let between = self.read_measure(Role::RowSpacing, Unit::Metre, row, context);
        let along = self.read_measure(Role::TreeSpacing, Unit::Metre, row, context);
        let square_metres = match (between, along) {
            (Some(between), Some(along)) => between * along,
            (Some(one), None) | (None, Some(one)) => {
                one * self.read_measure(Role::Spacing, Unit::Metre, row, context)?
            }
            (None, None) => self.read_spacing_pair(row, context).map(|(one, other)| one * other)?,
        };
        Some(Unit::Hectare.convert(1.0, Unit::SquareMetre) / square_metres)
    }

    /// The two distances in a cell such as `6 x 4 m`, in metres.
    fn read_spacing_pair(&self, row: Row, context: &mut ParseContext) -> Option<(f64, f64)> {
        let mut column = self.find_column(Role::Spacing).or(self.find_column(Role::TreeSpacing))?.clone();
        let text = row.cell(column.column).text();
        let Some((first, second)) = text.split_once(['x', 'X', '\u{d7}', '*']) else {
            if !is_missing(&text) {
                context.record_range_error(row, column.column, "two distances, such as 6 x 4");
            }
            return None;
        };
        column.unit = Numeral::parse_prefix(second.trim())
            .and_then(|(_, rest)| Unit::from_spelling(&rest))
            .or(column.unit);
        let mut metres = |part: &str| {
            context.read_measurement(Cell::Text(part.trim()), row, &column, Unit::Metre, ValueRange::Positive)
        };
        Some((metres(first)?, metres(second)?))
    }

    /// The fraction of the planting positions that have a tree, and the role of the column that gives it.
    fn read_stand(&self, row: Row, context: &mut ParseContext) -> Option<(f64, Role)> {
        let [stand, missing] = [Role::Stand, Role::Missing]
            .map(|role| self.read_stand_from(self.find_column(role)?, row, context));
        if stand.zip(missing).is_some_and(|(stand, missing)| (stand.0 - missing.0).abs() > 0.01) {
            context.record_range_error(
                row,
                self.find_column(Role::Missing)?.column,
                "what the stand leaves of 100%",
            );
        }
        stand.or(missing)
    }

    fn read_stand_from(
        &self,
        used: &AssignedColumn,
        row: Row,
        context: &mut ParseContext,
    ) -> Option<(f64, Role)> {
        let (cell, role) = (row.cell(used.column), used.role);
        let (value, unit) = context.read_quantity(cell, used.column, row.line)?;
        let fraction = match unit {
            Some(unit) if unit != Unit::Percent => f64::NAN,
            _ if unit.is_some() || self.percentages.contains(&role) => value / 100.0,
            // No block has under 1% of its trees.
            _ if value == 0.0
                || (role == Role::Stand && value <= 1.0)
                || (used.unit.is_none() && value < 1.0) =>
            {
                value
            }
            _ => {
                let (column, text) = (self.headers[used.column].clone(), cell.text().into());
                context.record_error(row.line, ErrorKind::AmbiguousFraction { role, column, text });
                return None;
            }
        };
        let stand = if role == Role::Stand { fraction } else { 1.0 - fraction };
        if !(stand > 0.0 && stand <= 1.0) {
            context.record_range_error(
                row,
                used.column,
                "a part of the block that leaves some trees, such as 5% or 0.05",
            );
        }
        Some((stand, role))
    }

    /// The number of the block's first row, and how many rows it has.
    pub(super) fn read_rows(&self, row: Row, context: &mut ParseContext) -> Option<(u64, u64)> {
        let column = self.find_column(Role::Rows)?.column;
        let text = row.cell(column).text();
        let ends = ["-", "\u{2013}", " to ", ".."].into_iter().find_map(|separator| {
            let (first, last) = text.split_once(separator)?;
            first.trim().parse::<u32>().ok().zip(last.trim().parse::<u32>().ok())
        });
        match ends.filter(|(first, last)| first <= last) {
            Some((first, last)) => Some((first.into(), u64::from(last - first) + 1)),
            None => Some((1, self.read_grid_count(Role::Rows, row, context)?)),
        }
    }

    /// A number of rows or positions. If the block's size is stated in another way, it need not be readable.
    pub(super) fn read_grid_count(&self, role: Role, row: Row, context: &mut ParseContext) -> Option<u64> {
        let column = self.find_column(role)?.column;
        let is_stated =
            |role| self.find_column(role).is_some_and(|used| !is_missing(&row.cell(used.column).text()));
        let is_optional = [Role::Trees, Role::Planted, Role::Density, Role::Spacing, Role::TreeSpacing]
            .into_iter()
            .any(is_stated);
        let mut unreported = is_optional.then(|| context.fork());
        let context = unreported.as_mut().unwrap_or(context);
        let count = context.read_count(row, column, ValueRange::Integer)?;
        if count == 0.0 {
            context.record_range_error(row, column, "at least 1");
        }
        (count > 0.0).then_some(count as u64)
    }

    /// The block's whole length of row, gaps included.
    pub(super) fn read_row_length(
        &self,
        area_ha: Option<f64>,
        tree_count: Option<f64>,
        row: Row,
        context: &ParseContext,
    ) -> Option<f64> {
        let context = &mut context.fork();
        let [between, along] = [Role::RowSpacing, Role::TreeSpacing]
            .map(|role| self.read_measure(role, Unit::Metre, row, context));
        // Of the two distances in one cell, the longer is that between rows.
        let pair = between.or(along).is_none().then(|| self.read_spacing_pair(row, context)).flatten();
        let between = between.or(pair.map(|(one, other)| one.max(other)));
        let along = along.or(pair.map(|(one, other)| one.min(other)));
        let stand = self.read_stand(row, context).map_or(1.0, |(stand, _)| stand);
        let from_area = area_ha
            .zip(between)
            .map(|(area, between)| Unit::Hectare.convert(area, Unit::SquareMetre) / between);
        from_area.or(tree_count.zip(along).map(|(trees, along)| trees / stand * along))
    }

    /// `grid_size` is the block's rows times their planting positions.
    pub(super) fn read_tree_count(
        &mut self,
        area_ha: Option<f64>,
        grid_size: Option<f64>,
        row: Row,
        context: &mut ParseContext,
    ) -> Option<f64> {
        let stand = self.read_stand(row, context);
        let find_stated = |role| {
            self.find_column(role)
                .map(|used| used.column)
                .filter(|&column| !is_missing(&row.cell(column).text()))
        };
        let Some(column) = find_stated(Role::Trees) else {
            let positions = match find_stated(Role::Planted) {
                Some(column) => context.read_count(row, column, ValueRange::Integer)?,
                None => grid_size.or_else(|| Some(self.read_density(row, context)? * area_ha?))?,
            };
            return Some((positions * stand.map_or(1.0, |(stand, _)| stand)).round());
        };
        let trees = context.read_count(row, column, ValueRange::Integer)?;
        if trees == 0.0 {
            context.record_range_error(row, column, "at least 1 (remove a block that has no trees)");
        }
        if grid_size.is_some_and(|positions| (trees / positions).max(positions / trees) > MAX_DISAGREEMENT) {
            context.record_range_error(row, column, "near the rows times the trees in each row");
        }
        if let Some((_, role)) =
            stand.filter(|(stand, _)| *stand < 1.0 && find_stated(Role::Planted).is_none())
        {
            context.record_error(
                row.line,
                ErrorKind::PlantedOrStanding { column: self.headers[column].clone(), role },
            );
        }
        let mut unreported = self.unreported.take().unwrap_or_else(|| context.fork());
        if let Some(positions) =
            area_ha.zip(self.read_density(row, &mut unreported)).map(|(area, density)| area * density)
            && positions.is_normal()
            && (trees / positions).max(positions / trees) > MAX_DISAGREEMENT
            && self.disagreements.len() < limits::MAX_LISTED
        {
            self.disagreements.push(Warning::TreesAndAreaDisagree {
                line: row.line,
                stated: trees,
                positions,
            });
        }
        self.unreported = Some(unreported);
        Some(trees)
    }
}

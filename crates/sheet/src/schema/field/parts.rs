//! From the rows of one tree to its counted parts, and to the size of a panel or a length of row.

use foldhash::{HashMap, HashMapExt};

use super::entries::Entry;
use super::extent::{NUMBERED_SIDES, RowExtent};
use super::extent_columns::ExtentColumns;
use super::repeats::combine_repeats;
use super::tree::{Part, SampledTree};
use crate::error::ErrorKind;
use crate::options::Repeats;
use crate::role::Role;
use crate::table::parse::ParseContext;

/// Fractions that were rounded, such as three of 0.34, may add up to this.
const MAX_FRACTION_SUM: f64 = 1.025;

/// An error and its line.
type LineError = (u64, ErrorKind);

/// The rows of one part of a tree, combined. A whole tree has one piece.
struct Piece<'a> {
    values: SampledTree,
    rows: Vec<&'a Entry>,
}

impl Piece<'_> {
    /// The first of its rows with a count, a yield or a quick count.
    fn get_entry(&self) -> &Entry {
        self.rows.iter().find(|entry| entry.tree.line == self.values.line).unwrap_or(&self.rows[0])
    }
}

/// What the sheet as a whole shows of its columns.
struct Assembler<'a> {
    columns: &'a ExtentColumns,
    /// The role of a column that some row uses to name a part, so that a blank in it is not a whole tree.
    part_role: Option<Role>,
    has_panel_trees: bool,
    has_lengths: bool,
    /// Whether a quick count is that of its row's part, and not of the whole tree.
    has_quick_parts: bool,
}

/// One record for each of `groups`, the rows of one tree, that has anything recorded.
pub(super) fn assemble_trees(
    groups: &[Vec<&Entry>],
    columns: &ExtentColumns,
    repeats: Option<Repeats>,
    context: &mut ParseContext,
) -> Vec<(Option<u32>, SampledTree)> {
    let pieces: Vec<_> = groups.iter().map(|rows| split_into_pieces(rows, repeats, context)).collect();
    let extents = || pieces.iter().flatten().map(|piece| &piece.get_entry().extent);
    let part_role = extents().find_map(|extent| match extent {
        RowExtent { fraction: Some(..1.0), .. } => Some(Role::Fraction),
        RowExtent { limb: Some(_), .. } => Some(Role::Limb),
        RowExtent { limb_area: Some(_), .. } => Some(Role::LimbSize),
        RowExtent { counted_limbs: Some(_), .. } => Some(Role::CountedLimbs),
        _ => extent.side.and(Some(Role::Side)),
    });
    let has_quick_parts = pieces.iter().any(|pieces| {
        let mut counts = pieces.iter().filter_map(|piece| piece.values.quick_count);
        counts.next().is_some_and(|first| counts.any(|count| count != first))
            || pieces.iter().any(|piece| !piece.values.is_measured() && piece.get_entry().extent.has_part())
    });
    let assembler = Assembler {
        columns,
        part_role,
        has_panel_trees: extents().any(|extent| extent.tree_count.is_some()),
        has_lengths: extents().any(|extent| extent.length_m.is_some()),
        has_quick_parts,
    };
    let mut errors: Vec<_> = [assembler.check_sides(&pieces), assembler.check_yields(&pieces)].into();
    let mut trees = Vec::new();
    for (rows, pieces) in groups.iter().zip(&pieces).filter(|(_, pieces)| !pieces.is_empty()) {
        errors.push(assembler.assemble_tree(rows, pieces).map(|tree| trees.push((rows[0].block, tree))));
    }
    // A cell that could not be read looks blank here, and has its own error.
    if !context.has_errors() {
        errors.into_iter().filter_map(Result::err).for_each(|(line, kind)| context.record_error(line, kind));
    }
    trees
}

fn split_into_pieces<'a>(
    rows: &[&'a Entry],
    repeats: Option<Repeats>,
    context: &mut ParseContext,
) -> Vec<Piece<'a>> {
    let is_one_visit = repeats.is_none() && rows.iter().all(|entry| entry.occasion == rows[0].occasion);
    let (mut groups, mut indices, mut above) = (Vec::<Vec<&Entry>>::new(), HashMap::new(), 0);
    for &entry in rows {
        let RowExtent { side, limb, .. } = &entry.extent;
        // Without a name, each row that measures a part is another part.
        let is_unnamed = is_one_visit && side.is_none() && limb.is_none() && entry.extent.has_part();
        if rows.len() > 1 && (entry.tree.is_recorded() || side.is_some() || limb.is_some()) {
            let line = (is_unnamed && entry.extent.fraction != Some(1.0)).then_some(entry.tree.line);
            let next = indices.len();
            above = *indices.entry((*side, limb.as_deref(), line)).or_insert(next);
        }
        groups.resize_with(groups.len().max(above + 1), Vec::new);
        groups[above].push(entry);
    }
    let combine =
        |rows: Vec<&'a Entry>| Some(Piece { values: combine_repeats(&rows, repeats, context)?, rows });
    groups.into_iter().filter_map(combine).collect()
}

/// The value that any of `rows` gives, if they agree.
fn find_shared(
    rows: &[&Entry],
    role: Role,
    get: fn(&RowExtent) -> Option<f64>,
) -> Result<Option<f64>, LineError> {
    let mut values = rows.iter().filter_map(|entry| Some((entry.tree.line, get(&entry.extent)?)));
    let Some((first_line, first)) = values.next() else { return Ok(None) };
    match values.find(|(_, value)| *value != first) {
        Some((line, _)) => Err((line, ErrorKind::InconsistentExtent { role, first_line })),
        None => Ok(Some(first)),
    }
}

impl Assembler<'_> {
    fn assemble_tree(&self, rows: &[&Entry], pieces: &[Piece]) -> Result<SampledTree, LineError> {
        let line = pieces[0].values.line;
        let find_size = |is_required: bool, role, get| match find_shared(rows, role, get)? {
            None if is_required => Err((line, ErrorKind::Blank(role))),
            size => Ok(size),
        };
        let tree_count = find_size(self.has_panel_trees, Role::PanelTrees, |extent| extent.tree_count)?;
        let length_m = find_size(self.has_lengths, Role::Length, |extent| extent.length_m)?;
        let limb_count = find_shared(rows, Role::LimbCount, |extent| extent.limb_count)?;
        let trunk_area = find_shared(rows, Role::TrunkSize, |extent| extent.trunk_area)?;

        let measured: Vec<&Piece> = pieces.iter().filter(|piece| piece.values.is_measured()).collect();
        let parts = self.list_parts(&measured, limb_count, trunk_area)?;
        if let Some(role) = self.columns.per_tree_role.filter(|_| !parts.is_empty() || length_m.is_some()) {
            let cause = "is headed as a whole tree's, but the row covers a part or a length; rename it if it has \
                         what was counted";
            return Err((line, self.columns.describe_ambiguity(role, cause)));
        }
        let sum = |role, get: fn(&SampledTree) -> Option<f64>| {
            let sum = measured.iter().filter_map(|piece| get(&piece.values)).reduce(|sum, value| sum + value);
            match measured.iter().find(|piece| get(&piece.values).is_none()).filter(|_| sum.is_some()) {
                Some(piece) => Err((piece.values.line, ErrorKind::Blank(role))),
                None => Ok(sum),
            }
        };
        let (mut quick_total, mut quick_fraction, mut counter) = (0.0, 0.0, None);
        for (piece, count) in pieces.iter().filter_map(|piece| Some((piece, piece.values.quick_count?))) {
            let is_part = self.has_quick_parts && piece.get_entry().extent.has_part();
            quick_fraction += if is_part { self.find_fraction(piece, limb_count, trunk_area)? } else { 1.0 };
            quick_total += count;
            counter = counter.or(piece.rows.iter().find_map(|entry| entry.tree.counter.clone()));
        }
        Ok(SampledTree {
            count: sum(Role::Count, |values| values.count)?,
            yield_kg: sum(Role::Yield, |values| values.yield_kg)?,
            weight_g: average_weights(pieces),
            quick_count: (quick_fraction > 0.0).then(|| quick_total / quick_fraction),
            tree_count,
            length_m,
            parts,
            counter,
            ..pieces[0].values.clone()
        })
    }

    /// Empty for a whole tree.
    fn list_parts(
        &self,
        pieces: &[&Piece],
        limb_count: Option<f64>,
        trunk_area: Option<f64>,
    ) -> Result<Vec<Part>, LineError> {
        let Some(last_line) = pieces.last().map(|piece| piece.values.line) else { return Ok(Vec::new()) };
        let count_limbs = |piece: &&Piece| match &piece.get_entry().extent {
            RowExtent { limb: None, counted_limbs: Some(count), .. } => *count,
            extent => f64::from(extent.limb.is_some() || extent.limb_area.is_some()),
        };
        let counted: f64 = pieces.iter().map(count_limbs).sum();
        if let Some(limb_count) = limb_count.filter(|&limb_count| counted > limb_count) {
            return Err((last_line, ErrorKind::TooManyLimbs { counted, limb_count }));
        }
        let mut parts = Vec::new();
        for piece in pieces {
            let fraction = self.find_fraction(piece, limb_count, trunk_area)?;
            let extent = &piece.get_entry().extent;
            let side = extent.side.filter(|_| fraction == 0.5 && extent.limb.is_none());
            let amount = piece.values.count.or(piece.values.yield_kg).unwrap_or_default();
            parts.push(Part { fraction, amount, side: side.map(|side| side.get_name()) });
        }
        let sum: f64 = parts.iter().map(|part| part.fraction).sum();
        // The cross-sections of all the limbs need not add up to that of the trunk.
        let is_complete = limb_count == Some(counted);
        if sum > MAX_FRACTION_SUM && !is_complete {
            return Err((last_line, ErrorKind::PartsExceedTree { fraction: sum }));
        } else if sum > 1.0 || is_complete {
            parts.iter_mut().for_each(|part| part.fraction /= sum);
        }
        Ok(if matches!(parts.as_slice(), [only] if only.fraction == 1.0) { Vec::new() } else { parts })
    }

    fn find_fraction(
        &self,
        piece: &Piece,
        limb_count: Option<f64>,
        trunk_area: Option<f64>,
    ) -> Result<f64, LineError> {
        let (entry, line) = (piece.get_entry(), piece.values.line);
        let extent = &entry.extent;
        let report_blank = |role| (line, ErrorKind::Blank(role));
        let report_ambiguity = |role, cause| (line, self.columns.describe_ambiguity(role, cause));
        let has_column = |role| self.columns.get_header(role).is_some();
        let counted_limbs = find_shared(&piece.rows, Role::CountedLimbs, |extent| extent.counted_limbs)?;
        if extent.limb.is_some() && !entry.is_identified() {
            return Err(report_ambiguity(Role::Limb, "names limbs but not their trees; add a tree column"));
        } else if let Some(fraction) = find_shared(&piece.rows, Role::Fraction, |extent| extent.fraction)? {
            return Ok(fraction);
        } else if let Some(area) = find_shared(&piece.rows, Role::LimbSize, |extent| extent.limb_area)? {
            return Ok(area / trunk_area.ok_or_else(|| report_blank(Role::TrunkSize))?);
        }
        let counted_limbs = extent.limb.as_ref().and(Some(1.0)).or(counted_limbs);
        let is_bare = piece.values.count.or(piece.values.yield_kg) == Some(0.0);
        match (counted_limbs, limb_count, self.part_role) {
            (Some(_), ..) if has_column(Role::LimbSize) => Err(report_blank(Role::LimbSize)),
            (Some(counted), Some(limb_count), _) => Ok(counted / limb_count),
            (Some(_), None, _) if has_column(Role::LimbCount) => Err(report_blank(Role::LimbCount)),
            (_, _, Some(Role::Fraction)) if extent.has_part() => Err(report_blank(Role::Fraction)),
            (Some(_), None, _) => Err(report_ambiguity(
                if extent.limb.is_some() { Role::Limb } else { Role::CountedLimbs },
                "says that limbs were counted; add a limbs column with the number that each tree has",
            )),
            _ if extent.side.is_some() => Ok(0.5),
            _ if extent.is_whole || is_bare => Ok(1.0),
            (_, _, Some(role)) => Err((line, ErrorKind::BlankPart(role))),
            (None, Some(_), None) => Err(report_ambiguity(
                Role::LimbCount,
                "does not say how many limbs were counted; add a limb column and a row for each, or a limbs_counted \
                 column",
            )),
            (None, None, None) => Ok(1.0),
        }
    }

    /// A side is half of a tree only if its block has no sides but one pair of opposites.
    fn check_sides(&self, trees: &[Vec<Piece>]) -> Result<(), LineError> {
        let is_quadrant =
            self.columns.get_header(Role::Side).is_some_and(|name| name.to_lowercase().contains("quad"));
        let has_two_pieces = trees.iter().any(|pieces| pieces.len() > 1);
        let mut pairs = HashMap::new();
        for entry in trees.iter().flatten().map(Piece::get_entry) {
            let RowExtent {
                side: Some(side),
                limb: None,
                fraction: None,
                limb_area: None,
                counted_limbs: None,
                ..
            } = entry.extent
            else {
                continue;
            };
            let cause = if is_quadrant || *pairs.entry(entry.block).or_insert(side.pair) != side.pair {
                "has parts that are not two opposite sides; add a fraction column with each row's part of the tree"
            } else if (side.pair, side.member) == (NUMBERED_SIDES, 1) && !has_two_pieces {
                "has a 2, which could be the second side or both; write both, or name the sides"
            } else {
                continue;
            };
            return Err((entry.tree.line, self.columns.describe_ambiguity(Role::Side, cause)));
        }
        Ok(())
    }

    /// A whole tree's yield that is repeated on each part's row must not be added up.
    fn check_yields(&self, trees: &[Vec<Piece>]) -> Result<(), LineError> {
        let pairs =
            trees.iter().flat_map(|pieces| pieces.array_windows()).map(|[a, b]| (&a.values, &b.values));
        let mut pairs =
            pairs.filter(|(a, b)| a.count != b.count && a.yield_kg > Some(0.0) && b.yield_kg.is_some());
        match pairs.next() {
            Some((a, b)) if a.yield_kg == b.yield_kg && pairs.all(|(a, b)| a.yield_kg == b.yield_kg) => {
                let cause = "is the same for all the parts of a tree; give each part's own yield";
                Err((b.line, self.columns.describe_ambiguity(Role::Yield, cause)))
            }
            _ => Ok(()),
        }
    }
}

/// The mean weight of one fruit, with each piece weighted by its count.
fn average_weights(pieces: &[Piece]) -> Option<f64> {
    if let [only] = pieces {
        return only.values.weight_g;
    }
    let pairs =
        pieces.iter().filter_map(|piece| Some((piece.values.count.unwrap_or(1.0), piece.values.weight_g?)));
    let (count, grams) =
        pairs.fold((0.0, 0.0), |sums, (count, grams)| (sums.0 + count, sums.1 + count * grams));
    (count > 0.0).then(|| grams / count)
}

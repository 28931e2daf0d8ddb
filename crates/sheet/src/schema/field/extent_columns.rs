//! The columns that say how much of a tree or of a row was counted.

use std::f64::consts::PI;

use crate::error::{Error, ErrorKind};
use crate::options::ReadOptions;
use crate::role::Role;
use crate::table::Table;
use crate::table::columns::AssignedColumn;
use crate::table::header::Content;
use crate::table::phrase::Phrase;
use crate::text::to_key;
use crate::unit::Unit;

/// The headers of a column that may give the number of trees that each row covers.
pub(super) const TREE_COUNT_PATTERN: &str = "trees ?number ?n ?count ?per ?plot ?batch";

/// A column of limb or trunk sizes. Its values to the power `exponent`, times `scale`, are cross-sections.
#[derive(Clone, Copy)]
pub(super) struct SizeColumn {
    pub column: usize,
    pub exponent: i32,
    pub scale: f64,
}

pub(super) struct ExtentColumns {
    pub side: Option<AssignedColumn>,
    pub limb: Option<usize>,
    pub limb_count: Option<usize>,
    pub counted_limbs: Option<usize>,
    /// Of the limb and of the trunk.
    pub sizes: Option<[SizeColumn; 2]>,
    pub fraction: Option<AssignedColumn>,
    /// Whether that column has the reciprocals of the fractions.
    pub has_multipliers: bool,
    pub panel_trees: Option<usize>,
    pub length: Option<AssignedColumn>,
    pub headers: Vec<(Role, String)>,
    /// The count or yield, if its header says that it is for a whole tree.
    pub per_tree_role: Option<Role>,
}

impl ExtentColumns {
    /// Also assigns the roles that depend on other columns, and withdraws those that do not apply.
    pub fn new(table: &mut Table, options: &ReadOptions) -> Result<Self, Error> {
        let is_per_tree = |role: &Role| {
            table.get_assigned(*role).is_some_and(|used| used.phrase.has("tree") && !used.is_requested)
        };
        let per_tree_role = [Role::Count, Role::Yield].into_iter().find(is_per_tree);
        let has_panels = table.get_assigned(Role::Tree).is_some_and(|used| used.phrase.has("plot"));
        if has_panels && per_tree_role.is_none() && options.get_header(Role::Trees) != Some("") {
            let is_tree_count =
                |name: &str| Phrase::parse(name).is_some_and(|own| own.matches(TREE_COUNT_PATTERN));
            assign_matching(table, options, Role::PanelTrees, is_tree_count);
        }
        select_length(table, has_panels)?;
        let sizes = find_sizes(table, options)?;

        let header = &table.header;
        let find_filled =
            |role| table.get_assigned(role).filter(|used| header.contents[used.column] != Content::Empty);
        if let Some(fraction) = find_filled(Role::Fraction)
            && (sizes.is_some() || find_filled(Role::LimbCount).is_some())
        {
            let cause = "and the limb columns both give the fraction counted; keep one of them";
            return Err(make_ambiguity_error(table, fraction, cause));
        }
        let fraction = table.get_assigned(Role::Fraction).cloned();
        let has_multipliers = fraction.as_ref().is_some_and(|used| {
            used.phrase.has("factor") || to_key(&header.names[used.column]).contains("multiplier")
        });
        Ok(Self {
            side: table.get_assigned(Role::Side).cloned(),
            limb: table.get_column(Role::Limb),
            limb_count: table.get_column(Role::LimbCount),
            counted_limbs: table.get_column(Role::CountedLimbs),
            sizes,
            fraction,
            has_multipliers,
            panel_trees: table.get_column(Role::PanelTrees),
            length: table.get_assigned(Role::Length).cloned(),
            headers: header
                .assigned
                .iter()
                .map(|used| (used.role, header.names[used.column].clone()))
                .collect(),
            per_tree_role,
        })
    }

    pub fn get_header(&self, role: Role) -> Option<&str> {
        self.headers.iter().find(|(own, _)| *own == role).map(|(_, header)| header.as_str())
    }

    /// The error for a column whose meaning is unclear. `cause` follows its name, and ends in a remedy.
    pub fn describe_ambiguity(&self, role: Role, cause: &'static str) -> ErrorKind {
        ErrorKind::AmbiguousExtent { role, column: self.get_header(role).unwrap_or_default().into(), cause }
    }
}

fn make_ambiguity_error(table: &Table, used: &AssignedColumn, cause: &'static str) -> Error {
    let column = table.header.names[used.column].clone();
    table.make_error(ErrorKind::AmbiguousExtent { role: used.role, column, cause })
}

/// Gives `role` to the first free column whose header `is_match`, unless an option has decided it.
fn assign_matching(table: &mut Table, options: &ReadOptions, role: Role, is_match: impl Fn(&str) -> bool) {
    let column = table.unassigned_columns().find(|&column| is_match(&table.header.names[column]));
    let column = column.filter(|_| options.get_header(role).is_none());
    table.header.assigned.extend(column.map(|column| AssignedColumn::new(role, column)));
}

/// Leaves at most one column of row lengths.
fn select_length(table: &mut Table, has_panels: bool) -> Result<(), Error> {
    let has_panel_trees = table.get_column(Role::PanelTrees).is_some();
    let names = &table.header.names;
    // "Metres of row" has the words of a row's coordinate, in the other order.
    for used in table.header.assigned.iter_mut().filter(|used| used.role == Role::Row && !used.is_requested) {
        if used.phrase.unit.is_some() && !to_key(&names[used.column]).starts_with("row") {
            (used.role, used.unit) = (Role::Length, used.phrase.unit);
        }
    }
    let has_positions = table.get_column(Role::Position).is_some();
    let is_row_in_metres = |used: &&AssignedColumn| used.phrase.unit.is_some() && !used.is_requested;
    if let Some(row) = table.get_assigned(Role::Row).filter(is_row_in_metres).filter(|_| !has_positions) {
        let cause =
            "could be the length of row that was counted; name it with --column length=HEADER if it is";
        return Err(make_ambiguity_error(table, row, cause));
    }
    // Small units measure fruit, not rows. A panel's trees are a better measure of it than its length.
    let is_row_length = |used: &AssignedColumn| {
        !has_panel_trees && (used.is_requested || matches!(used.unit, None | Some(Unit::Metre | Unit::Foot)))
    };
    table.header.assigned.retain(|used| used.role != Role::Length || is_row_length(used));
    let lengths: Vec<_> = table.header.assigned.iter().filter(|used| used.role == Role::Length).collect();
    let names_trees =
        !has_panels && table.get_assigned(Role::Tree).is_some_and(|used| used.phrase.has("tree"));
    match lengths.as_slice() {
        [only]
            if names_trees
                && !(only.is_requested || only.phrase.has("row"))
                && table.header.contents[only.column] == Content::Numbers =>
        {
            let cause =
                "could be a length of row or the size of one tree; call it row_length if it is the first";
            Err(make_ambiguity_error(table, only, cause))
        }
        [] | [_] => Ok(()),
        _ => {
            let actual = lengths.iter().map(|used| table.header.names[used.column].clone()).collect();
            Err(table.make_error(ErrorKind::SeveralColumns { role: Role::Length, actual }))
        }
    }
}

/// The columns of limb and trunk sizes, if the sheet has both.
fn find_sizes(table: &mut Table, options: &ReadOptions) -> Result<Option<[SizeColumn; 2]>, Error> {
    let is_size_of = |name: &str, words: &[&str]| {
        let key = to_key(name);
        words.iter().any(|word| key.contains(word))
            && (parse_size_kind(name).is_some() || key.contains("size") || parse_size_unit(name).is_some())
            && !key.contains("length")
    };
    assign_matching(table, options, Role::TrunkSize, |name| is_size_of(name, &["trunk", "tcsa"]));
    assign_matching(table, options, Role::LimbSize, |name| {
        is_size_of(name, &["limb", "branch", "scaffold", "lcsa", "bcsa"])
    });
    let find_filled = |role| {
        table.get_assigned(role).filter(|used| table.header.contents[used.column] != Content::Empty).cloned()
    };
    let (limb, trunk) = match (find_filled(Role::LimbSize), find_filled(Role::TrunkSize)) {
        (Some(limb), Some(trunk)) => (limb, trunk),
        (Some(limb), None)
            if table.get_column(Role::LimbCount).or(table.get_column(Role::Fraction)).is_none() =>
        {
            let cause = "gives the size of a limb; add a column with that of the trunk, or a limbs column";
            return Err(make_ambiguity_error(table, &limb, cause));
        }
        _ => {
            table.header.assigned.retain(|used| !matches!(used.role, Role::LimbSize | Role::TrunkSize));
            return Ok(None);
        }
    };
    let get_unit = |used: &AssignedColumn| parse_size_unit(&table.header.names[used.column]);
    let parse = |used: &AssignedColumn, other: &AssignedColumn| {
        let Some((exponent, scale)) = parse_size_kind(&table.header.names[used.column]) else {
            let cause = "could be an area, a girth or a diameter; add that word to its header";
            return Err(make_ambiguity_error(table, used, cause));
        };
        if get_unit(used).is_none() && get_unit(other).is_some() {
            return Err(make_ambiguity_error(table, used, "has no unit; add mm, cm or in to its header"));
        }
        Ok(SizeColumn { column: used.column, exponent, scale: scale * get_unit(used).unwrap_or(1.0).powi(2) })
    };
    Ok(Some([parse(&limb, &trunk)?, parse(&trunk, &limb)?]))
}

/// The exponent and the scale that turn the size in a header into an area.
fn parse_size_kind(header: &str) -> Option<(i32, f64)> {
    let key = to_key(&header.replace('²', "2"));
    let kinds: [(&[&str], _); 3] = [
        (&["area", "csa", "section", "m2", "in2"], (1, 1.0)),
        (&["girth", "circ"], (2, 0.25 / PI)),
        (&["diam"], (2, 0.25 * PI)),
    ];
    kinds.into_iter().find(|(words, _)| words.iter().any(|word| key.contains(word))).map(|(_, kind)| kind)
}

/// The unit of length in a header, in millimetres.
fn parse_size_unit(header: &str) -> Option<f64> {
    let header = header.to_lowercase();
    let mut words = header.rsplit(|character: char| !character.is_ascii_alphabetic());
    words.find_map(|word| match word.trim_prefix("sq") {
        "mm" => Some(1.0),
        "cm" => Some(10.0),
        "in" | "inch" | "inches" => Some(25.4),
        "m" => Some(1000.0),
        _ => None,
    })
}

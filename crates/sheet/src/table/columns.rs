//! Assigns a role to each column.

use super::phrase::Phrase;
use crate::error::ErrorKind;
use crate::options::ReadOptions;
use crate::role::Role;
use crate::text::{sanitize, to_key};
use crate::unit::Unit;

/// A role and the header patterns that match it, best first, in the notation of [`Phrase::matches`].
pub(crate) type Patterns = (Role, &'static [&'static str]);

pub(crate) const TREE: Patterns =
    (Role::Tree, &["tree ?id ?name ?number ?batch", "plot ?id ?name ?number ?batch", "id ?batch"]);
pub(crate) const BLOCK: Patterns = (
    Role::Block,
    &[
        "block ?id ?name ?number ?field",
        "parcel ?id ?name ?number",
        "field ?id ?name ?number",
        "plot ?id ?name ?number",
    ],
);
pub(crate) const ROW: Patterns = (Role::Row, &["row ?id ?name ?number"]);
pub(crate) const POSITION: Patterns =
    (Role::Position, &["position ?number ?per ?row ?tree", "tree per row ?number"]);

/// The roles of columns that change what a count means.
pub(crate) const QUALIFIERS: [Role; 5] = [Role::Season, Role::Date, Role::Pick, Role::Length, Role::Censored];

/// The characters that form exports put between a group name and a question name.
pub(crate) const GROUP_SEPARATORS: [char; 4] = ['/', '-', '.', ':'];

/// Numbers above this in a header are years, not the numbers of weighed fruit.
const MAX_WEIGHED_FRUIT: u32 = 200;

/// The kind of table that a file was read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named after its reader")]
pub enum TableKind {
    FieldSheet,
    Roster,
    BlockTable,
    Sizes,
    Grades,
    Deliveries,
    History,
    Tally,
    Draws,
}

/// The columns of one kind of file.
pub(crate) struct Schema {
    pub kind: TableKind,
    /// In the order in which they are assigned.
    pub roles: &'static [Patterns],
    /// The roles of which a header needs at least one to match this schema.
    pub required_roles: &'static [Role],
    /// Whether a header without any of them is accepted.
    pub accepts_any_header: bool,
    /// An example header, for the error of a file that has none.
    pub example: &'static str,
}

/// A column and its role.
#[derive(Debug, Clone)]
pub(crate) struct AssignedColumn {
    pub role: Role,
    pub column: usize,
    pub unit: Option<Unit>,
    pub phrase: Phrase,
    /// Whether the user named it in an option.
    pub is_requested: bool,
}

impl AssignedColumn {
    pub fn new(role: Role, column: usize) -> Self {
        Self { role, column, unit: None, phrase: Phrase::default(), is_requested: false }
    }
}

/// The roles assigned to a row of headers, and the errors of that assignment.
#[derive(Default)]
pub(super) struct Assignment {
    pub columns: Vec<AssignedColumn>,
    pub errors: Vec<ErrorKind>,
}

/// The columns whose header equals `requested`, or failing that has the same key.
pub(crate) fn find_columns(names: &[String], requested: &str) -> Vec<usize> {
    let filter_names =
        |is_match: &dyn Fn(&str) -> bool| (0..names.len()).filter(|&index| is_match(&names[index])).collect();
    let (requested, key) = (sanitize(requested), to_key(requested));
    let exact: Vec<usize> = filter_names(&|name| name == requested);
    if exact.is_empty() && !key.is_empty() { filter_names(&|name| to_key(name) == key) } else { exact }
}

/// The headers that are not blank, for a message.
pub(crate) fn list_nonblank_headers(names: &[String]) -> Vec<String> {
    names.iter().filter(|name| !name.is_empty()).cloned().collect()
}

impl Schema {
    pub(super) fn assign(&self, names: &[String], options: &ReadOptions) -> Assignment {
        // R's posterior and Stan mark their own columns, so that a parameter may be called `draw`.
        let is_marked = |name: &String| name.starts_with('.') || name.ends_with("__");
        let has_any = |known: &[&str]| names.iter().any(|name| known.contains(&name.as_str()));
        let is_stan_csv = names.first().is_some_and(|first| first == "lp__") && !has_any(&["chain"]);
        let only_marked = self.kind == TableKind::Draws && (is_stan_csv || has_any(&[".chain", "chain__"]));
        let parse = |name: &String| Phrase::parse(name).filter(|_| !only_marked || is_marked(name));
        let mut phrases: Vec<Option<Phrase>> = names.iter().map(parse).collect();
        self.strip_form_groups(names, &mut phrases);
        let unnumbered = self.assign_phrases(names, &phrases, options, false);
        // "Count 2024" is the count only if no header matches without a number: it may be a covariate.
        let numbered =
            !self.accepts_any_header && phrases.iter().flatten().any(|phrase| phrase.index.is_some());
        if numbered && !self.has_required_role_in(&unnumbered.columns) {
            return self.assign_phrases(names, &phrases, options, true);
        }
        unnumbered
    }

    /// The first role that a header matches.
    pub fn find_role(&self, phrase: &Phrase) -> Option<Role> {
        let is_match = |(role, patterns): &&Patterns| {
            is_compatible(phrase, *role, false) && patterns.iter().any(|pattern| phrase.matches(pattern))
        };
        self.roles.iter().find(is_match).map(|(role, _)| *role)
    }

    /// Form exports put a group's name before each header: `grp/tree`, `harvest-fruit_count`. The name is
    /// dropped if that gives the group's columns a role that they and the other columns lack.
    fn strip_form_groups(&self, names: &[String], phrases: &mut [Option<Phrase>]) {
        const FORM_COLUMNS: [&str; 6] =
            ["_id", "_uuid", "_index", "KEY", "SubmissionDate", "meta-instanceID"];
        const GROUP_WORDS: [&str; 4] = ["grp", "group", "data", "form"];
        if self.kind == TableKind::Draws || names.len() > MAX_WEIGHED_FRUIT as usize {
            return;
        }
        let is_form = names.iter().any(|name| FORM_COLUMNS.contains(&name.as_str()));
        let split = |index: usize| {
            names[index]
                .rsplit_once(GROUP_SEPARATORS)
                .filter(|(_, leaf)| !names[index].ends_with(&format!(". {}", leaf.trim())))
        };
        let find_role = |phrase: &Option<Phrase>| self.find_role(phrase.as_ref()?);
        for (group, _) in (0..names.len()).filter_map(split) {
            let parse_leaf = |index| {
                Some((index, Phrase::parse(split(index).filter(|assignment| assignment.0 == group)?.1)))
            };
            let mut leaves: Vec<_> = (0..names.len()).filter_map(parse_leaf).collect();
            leaves.retain(|(_, leaf)| find_role(leaf).is_some());
            let is_taken = |role| {
                (0..names.len())
                    .any(|index| parse_leaf(index).is_none() && find_role(&phrases[index]) == role)
            };
            let has_ungrouped_required = self.required_roles.iter().any(|&role| is_taken(Some(role)));
            let is_group = is_form
                || (leaves.len() > 1 && !has_ungrouped_required)
                || GROUP_WORDS.iter().any(|word| to_key(group).starts_with(word));
            if is_group
                && leaves.iter().any(|(index, _)| find_role(&phrases[*index]).is_none())
                && !leaves
                    .iter()
                    .map(|(_, leaf)| find_role(leaf))
                    .any(|role| role != Some(Role::Tree) && is_taken(role))
            {
                leaves.into_iter().for_each(|(index, leaf)| phrases[index] = leaf);
            }
        }
    }

    pub fn has_required_role_in(&self, columns: &[AssignedColumn]) -> bool {
        columns.iter().any(|assigned| self.required_roles.contains(&assigned.role))
    }

    fn assign_phrases(
        &self,
        names: &[String],
        phrases: &[Option<Phrase>],
        options: &ReadOptions,
        allows_numbered: bool,
    ) -> Assignment {
        let requested = |role| options.get_header(role);
        let (requested_roles, others): (Vec<_>, Vec<_>) =
            self.roles.iter().partition(|(role, _)| requested(*role).is_some());
        let mut assignment = Assignment::default();
        for &(role, patterns) in requested_roles.into_iter().chain(others) {
            let find_by_pattern = |assigned_columns: &[AssignedColumn]| {
                let is_free =
                    |column: &usize| assigned_columns.iter().all(|assigned| assigned.column != *column);
                let find_matching = |pattern: &&str| -> Vec<usize> {
                    let is_match = |phrase: &Phrase| {
                        is_compatible(phrase, role, allows_numbered) && phrase.matches(pattern)
                    };
                    (0..names.len())
                        .filter(|&index| phrases[index].as_ref().is_some_and(is_match))
                        .filter(is_free)
                        .collect()
                };
                patterns.iter().map(find_matching).find(|columns| !columns.is_empty()).unwrap_or_default()
            };
            let mut columns = match requested(role) {
                Some("") => continue,
                Some(name) => find_columns(names, name),
                None => find_by_pattern(&assignment.columns),
            };
            if let (Some(name), []) = (requested(role), columns.as_slice()) {
                // The option may be meant for the roster and not the field sheet, or vice versa.
                columns = if role.is_label() { find_by_pattern(&assignment.columns) } else { Vec::new() };
                if columns.is_empty() {
                    assignment.errors.push(ErrorKind::NoSuchColumn {
                        option: role.to_string(),
                        requested: name.to_owned(),
                        actual: list_nonblank_headers(names),
                    });
                }
            }
            let numbered = |index: &usize| {
                phrases[*index].as_ref().is_some_and(|p| p.index.is_some_and(is_fruit_number))
            };
            let is_per_fruit = role == Role::Weight
                && columns.len() <= MAX_WEIGHED_FRUIT as usize
                && columns.iter().all(numbered);
            // Each column of these roles is only checked, so there may be several.
            let may_repeat =
                is_per_fruit || (QUALIFIERS.contains(&role) && columns.len() <= MAX_WEIGHED_FRUIT as usize);
            if columns.len() > 1 && !may_repeat {
                let headers = columns.iter().map(|&column| names[column].clone()).collect();
                assignment.errors.push(ErrorKind::SeveralColumns { role, actual: headers });
            }
            for column in columns {
                let phrase = phrases[column].clone().unwrap_or_default();
                let unit = role.dimension().and_then(|dimension| {
                    let unit = phrase.unit.filter(|unit| unit.dimension() == dimension);
                    unit.or_else(|| Unit::find_in_header(&names[column], dimension))
                });
                assignment.columns.push(AssignedColumn {
                    role,
                    column,
                    unit,
                    phrase,
                    is_requested: requested(role).is_some(),
                });
            }
        }
        assignment
    }
}

pub(crate) fn is_fruit_number(index: u32) -> bool {
    index <= MAX_WEIGHED_FRUIT
}

/// Whether the unit and the numbers of a header are compatible with `role`.
fn is_compatible(phrase: &Phrase, role: Role, allows_numbered: bool) -> bool {
    let is_weight = role == Role::Weight;
    let accepts_any_unit = matches!(role, Role::Value | Role::Exposure | Role::Row | Role::Position);
    phrase.unit.is_none_or(|unit| accepts_any_unit || Some(unit.dimension()) == role.dimension())
        && phrase.index.is_none_or(|index| {
            (is_weight && is_fruit_number(index)) || (allows_numbered && !role.is_label())
        })
        && (phrase.batch.is_none() || is_weight || role == Role::BatchWeight)
}

//! The list of every tree on a farm, with whatever is known about each before counting.

pub(crate) mod error;
pub(crate) mod layout;
pub(crate) mod names;
#[cfg(test)]
mod tests;

use std::fmt::Write;

use self::error::RosterError;
use self::names::TreeNames;
use crate::limits;
use crate::location::TreeNameList;
use crate::warning::RosterWarning;

/// A number known before counting, such as a camera count, canopy size or an earlier season's yield.
#[derive(Clone, Debug, PartialEq)]
pub struct Covariate {
    /// What the user calls it.
    pub name: String,
    /// One value for each tree; NaN where it was not recorded.
    pub values: Vec<f64>,
}

/// The unchecked columns of a [`Roster`], each with one entry for every tree.
#[derive(Clone, Debug, Default)]
pub struct RosterColumns {
    /// Each tree's name, for messages and sheets. Names may repeat.
    pub trees: TreeNames,
    /// The blocks' names, and for each tree an index into them.
    pub blocks: Option<(Vec<String>, Vec<u32>)>,
    /// Each tree's row; NaN where it was not recorded. Only the order of the values matters.
    pub rows: Option<Vec<f64>>,
    /// Each tree's position along its row; NaN where it was not recorded. Only the order matters.
    pub positions: Option<Vec<f64>>,
    /// The covariates that plans and estimates should use.
    pub covariates: Vec<Covariate>,
}

/// Every tree on a farm. A tree is identified by its index, from 0 in the order given.
///
/// Like indexing a slice, [`name`](Self::name), [`block_of`](Self::block_of), [`members`](Self::members) and
/// [`list_coordinates`](Self::list_coordinates) panic on an index past the last tree or block.
#[derive(Clone, Debug)]
pub struct Roster {
    names: TreeNames,
    block_names: Vec<String>,
    block_of: Vec<u32>,
    members: Vec<Vec<u32>>,
    rows: Option<Vec<f64>>,
    positions: Option<Vec<f64>>,
    covariates: Vec<Covariate>,
    /// For each covariate, the trees whose value was set aside.
    outliers: Vec<Vec<usize>>,
}

impl Roster {
    /// The most trees that a roster may list.
    pub const MAX_TREES: usize = limits::MAX_ROSTER_TREES;
    /// The most covariates that a roster may hold.
    pub const MAX_COVARIATES: usize = limits::MAX_COVARIATES;

    /// A full rectangle of trees, named like `R3-T12` for the twelfth tree of the third row.
    pub fn from_rows(rows: usize, trees_per_row: usize) -> Result<Self, RosterError> {
        let count = check_size(rows.saturating_mul(trees_per_row))?;
        let coordinates = || (0..count).map(|tree| (tree / trees_per_row + 1, tree % trees_per_row + 1));
        let (mut trees, mut name) = (TreeNames::default(), String::new());
        for (row, position) in coordinates() {
            name.clear();
            // Writing to a string cannot fail.
            let _ = write!(name, "R{row}-T{position}");
            trees.push(&name);
        }
        Self::new(RosterColumns {
            trees,
            rows: Some(coordinates().map(|(row, _)| row as f64).collect()),
            positions: Some(coordinates().map(|(_, position)| position as f64).collect()),
            ..RosterColumns::default()
        })
    }

    /// Checks that the columns agree in length and that every block has trees.
    ///
    /// A covariate's value far out of line with the rest becomes a gap, and [`Self::warnings`] names its tree.
    pub fn new(columns: RosterColumns) -> Result<Self, RosterError> {
        let RosterColumns { trees: names, blocks, rows, positions, mut covariates } = columns;
        let trees = check_size(names.len())?;
        if covariates.len() > Self::MAX_COVARIATES {
            return Err(RosterError::TooManyCovariates { covariates: covariates.len() });
        }
        let (block_names, block_of) = blocks.unwrap_or_else(|| (vec![String::new()], vec![0; trees]));
        let coordinates = [("row", &rows), ("position", &positions)];
        let lengths = coordinates
            .into_iter()
            .filter_map(|(column, values)| Some((column, values.as_ref()?.len())))
            .chain(covariates.iter().map(|covariate| (covariate.name.as_str(), covariate.values.len())));
        for (column, length) in lengths.chain([("block", block_of.len())]) {
            if length != trees {
                return Err(RosterError::UnevenColumn { column: column.to_owned(), length, trees });
            }
        }
        let mut members = vec![Vec::new(); block_names.len()];
        for (tree, &block) in block_of.iter().enumerate() {
            let unnamed = RosterError::UnnamedBlock { block, blocks: block_names.len() };
            members.get_mut(block as usize).ok_or(unnamed)?.push(tree as u32);
        }
        if let Some(block) = members.iter().position(Vec::is_empty) {
            return Err(RosterError::EmptyBlock { block: block_names[block].clone() });
        }
        let outliers = covariates.iter_mut().map(|covariate| mask_outliers(&mut covariate.values)).collect();
        Ok(Self { names, block_names, block_of, members, rows, positions, covariates, outliers })
    }

    pub(crate) fn with_covariates(self, covariates: Vec<Covariate>) -> Result<Self, RosterError> {
        let Self { names: trees, block_names, block_of, rows, positions, .. } = self;
        Self::new(RosterColumns { trees, blocks: Some((block_names, block_of)), rows, positions, covariates })
    }

    /// How many trees there are; at least one.
    pub fn trees(&self) -> usize {
        self.names.len()
    }

    /// A tree's name.
    pub fn name(&self, tree: usize) -> &str {
        self.names.get(tree)
    }

    /// The blocks' names; one empty name when the roster has no blocks.
    pub fn block_names(&self) -> &[String] {
        &self.block_names
    }

    /// How many trees each block has, in the order of [`Self::block_names`].
    pub fn block_sizes(&self) -> Vec<usize> {
        self.members.iter().map(Vec::len).collect()
    }

    /// A tree's block, as an index into [`Self::block_names`].
    pub fn block_of(&self, tree: usize) -> usize {
        self.block_of[tree] as usize
    }

    /// A block's trees, in the order they were listed.
    pub fn members(&self, block: usize) -> &[u32] {
        &self.members[block]
    }

    /// A tree's row, if it was recorded.
    pub fn row(&self, tree: usize) -> Option<f64> {
        get_finite_value(self.rows.as_deref()?, tree)
    }

    /// A tree's position along its row, if it was recorded.
    pub fn position(&self, tree: usize) -> Option<f64> {
        get_finite_value(self.positions.as_deref()?, tree)
    }

    /// The covariates, in the order given.
    pub fn covariates(&self) -> &[Covariate] {
        &self.covariates
    }

    pub(crate) fn has_varying_covariate(&self) -> bool {
        !self.covariates.iter().all(|covariate| is_constant(&covariate.values))
    }

    /// Gaps and unusable columns that the user should hear of.
    pub fn warnings(&self) -> Vec<RosterWarning> {
        let gaps = |values: &[f64], outliers: &[usize]| {
            self.name_trees(
                (0..values.len())
                    .filter(|tree| !values[*tree].is_finite() && outliers.binary_search(tree).is_err()),
            )
        };
        let mut warnings = Vec::new();
        for (column, values) in [("row", &self.rows), ("position", &self.positions)] {
            let trees = values.as_deref().and_then(|values| gaps(values, &[]));
            warnings.extend(trees.map(|trees| RosterWarning::CoordinateMissing { column, trees }));
        }
        for (Covariate { name, values }, outliers) in self.covariates.iter().zip(&self.outliers) {
            if is_constant(values) {
                warnings.push(RosterWarning::CovariateConstant { covariate: name.clone() });
            } else if let Some(trees) = gaps(values, outliers) {
                warnings.push(RosterWarning::CovariateMissing { covariate: name.clone(), trees });
            }
            let outliers = self.name_trees(outliers.iter().copied());
            warnings.extend(
                outliers.map(|trees| RosterWarning::CovariateOutOfLine { covariate: name.clone(), trees }),
            );
        }
        warnings
    }

    fn name_trees(&self, trees: impl Iterator<Item = usize>) -> Option<TreeNameList> {
        TreeNameList::from_trees(
            trees.map(|tree| (self.block_names[self.block_of(tree)].as_str(), self.name(tree))),
        )
    }
}

/// Turns typing errors and codes such as 9999 into gaps, since a slope would carry each of them into the total.
/// Returns their trees.
fn mask_outliers(values: &mut [f64]) -> Vec<usize> {
    /// How far below and above the central 96% of the values an outlier lies, in widths of that range.
    const OUTLIER_DISTANCES: (f64, f64) = (3.0, 10.0);
    const MIN_VALUE_COUNT: usize = 20;
    let mut known: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    if known.len() < MIN_VALUE_COUNT {
        return Vec::new();
    }
    let tail = known.len().div_ceil(50);
    let [low, high] =
        [tail, known.len() - 1 - tail].map(|rank| *known.select_nth_unstable_by(rank, f64::total_cmp).1);
    let is_outlier = |value: f64| {
        low < high
            && (value < low - OUTLIER_DISTANCES.0 * (high - low)
                || value > high + OUTLIER_DISTANCES.1 * (high - low))
    };
    let outliers: Vec<usize> = (0..values.len()).filter(|&tree| is_outlier(values[tree])).collect();
    outliers.iter().for_each(|&tree| values[tree] = f64::NAN);
    outliers
}

fn is_constant(values: &[f64]) -> bool {
    let mut known = values.iter().filter(|value| value.is_finite());
    let first = known.next();
    known.all(|value| Some(value) == first)
}

fn get_finite_value(values: &[f64], tree: usize) -> Option<f64> {
    values.get(tree).copied().filter(|value| value.is_finite())
}

fn check_size(trees: usize) -> Result<usize, RosterError> {
    match trees {
        0 => Err(RosterError::Empty),
        1..=Roster::MAX_TREES => Ok(trees),
        _ => Err(RosterError::TooManyTrees { trees }),
    }
}

//! The roster of an orchard, from a file or from its shape, and where a sheet's trees are in it.

use std::collections::HashMap;
use std::mem::discriminant;

use windrow_crop::{Block, Covariate, Roster, RosterColumns};
use windrow_report::Warning;
use windrow_sheet::{Axis, FieldSheet, Layout, SampledTree, TableKind, TreeList, fold_name, locate_trees};

use super::session::Session;
use crate::error::{DataError, DataErrorKind, Error, Result};
use crate::request::farm::RosterOptions;
use crate::request::reading::ReadOptions;

/// A roster as its file has it: with lines, and with rows and positions as they were written.
pub enum Listing {
    File(Box<windrow_sheet::Roster>),
    /// There is no file, and these words stand in for its name.
    Shape(String),
}

/// `None` if neither a roster nor rows were given.
pub fn read_roster(
    session: &mut Session,
    options: &RosterOptions,
    reading: &ReadOptions,
) -> Result<Option<(Roster, Listing)>> {
    if let Some((rows, trees)) = options.rows.as_deref().zip(options.trees_per_row.as_deref()) {
        let roster = Roster::from_rows(rows.to_usize(), trees.to_usize())?;
        return Ok(Some((roster, Listing::Shape(format!("{rows} rows of {trees} trees, named like R1-T1")))));
    }
    let Some(path) = &options.roster else { return Ok(None) };
    let reading = reading.get_for(Some(TableKind::Roster), options.roster_worksheet.as_deref());
    let mut listed = windrow_sheet::read_roster(&session.open_input(path)?, &options.covariate, &reading)?;
    session.add_file_warnings(&listed.layout.file, &listed.warnings);
    let covariates = std::mem::take(&mut listed.covariates).into_iter();
    let values = |axis: &Option<Axis>| axis.as_ref().map(|axis| axis.values.clone());
    let roster = Roster::new(RosterColumns {
        trees: (0..listed.tree_count()).map(|tree| listed.name(tree)).collect(),
        blocks: (!listed.blocks.is_empty()).then(|| (listed.block_names.clone(), listed.blocks.clone())),
        rows: values(&listed.rows),
        positions: values(&listed.positions),
        covariates: covariates.map(|known| Covariate { name: known.name, values: known.values }).collect(),
    })?;
    Ok(Some((roster, Listing::File(listed.into()))))
}

impl Listing {
    /// Which of the file's columns was used as what.
    pub fn get_layout(&self) -> Option<Layout> {
        if let Self::File(listed) = self { Some(listed.layout.clone()) } else { None }
    }

    /// A tree's row and position as written; `None` for a column that the roster lacks.
    pub fn get_labels(&self, roster: &Roster, tree: usize) -> [Option<String>; 2] {
        match self {
            Self::File(listed) => listed.get_labels(tree),
            Self::Shape(_) => GeneratedRoster(roster).get_labels(tree),
        }
    }

    /// For each of `trees`, the indices of the roster's trees that it could be.
    pub fn find_candidates(&self, roster: &Roster, trees: &[SampledTree]) -> Vec<Vec<usize>> {
        match self {
            Self::File(listed) => listed.locate(trees),
            Self::Shape(_) if roster.row(0).is_none() => locate_trees(&GeneratedRoster(roster), trees),
            Self::Shape(_) => locate_trees(
                &GeneratedRoster(roster),
                &trees.iter().map(number_along_row).collect::<Vec<_>>(),
            ),
        }
    }

    /// The index in the roster of each of the sheet's trees.
    pub fn locate(&self, roster: &Roster, sheet: &FieldSheet) -> Result<Vec<usize>> {
        let file = &sheet.layout.file;
        if !sheet.trees.iter().any(is_identified) {
            return Err(Error::in_data(file, None, DataErrorKind::TreesNotIdentified));
        }
        let candidates = self.find_candidates(roster, &sheet.trees);
        let has_positions = sheet.trees.iter().all(|tree| tree.row.is_some() && tree.position.is_some());
        let (mut first_lines, mut errors) = (HashMap::new(), Vec::<DataError>::new());
        for (sampled, matches) in sheet.trees.iter().zip(&candidates) {
            let tree = describe_tree(sampled);
            let kind = match matches.as_slice() {
                [] if !is_identified(sampled) => DataErrorKind::TreeUnnamed { tree },
                [] => DataErrorKind::TreeNotInRoster {
                    tree,
                    roster: self.get_title().to_owned(),
                    has_positions,
                },
                [only] => match first_lines.insert(only, sampled.line) {
                    Some(first_line) => DataErrorKind::TreeRepeated { tree, first_line },
                    None => continue,
                },
                several => DataErrorKind::TreeAmbiguous { tree, candidate_count: several.len() },
            };
            // Each kind of error is described for its first tree, and then only by line.
            match errors.iter_mut().find(|error| discriminant(&error.kind) == discriminant(&kind)) {
                Some(error) => error.other_lines.push(sampled.line),
                None => errors.push(DataError { line: Some(sampled.line), kind, other_lines: Vec::new() }),
            }
        }
        if errors.is_empty() {
            Ok(candidates.concat())
        } else {
            Err(Error::Data { file: file.clone(), errors })
        }
    }

    /// Names the trees to which the sheet and the roster give different rows or positions.
    pub fn check_positions(&self, roster: &Roster, sheet: &FieldSheet, located: &[usize]) -> Option<Warning> {
        const MAX_NAMED: usize = 5;
        let differs = |(written, listed): (&Option<String>, Option<String>)| {
            let listed = listed.filter(|label| !label.is_empty());
            written
                .as_ref()
                .zip(listed)
                .is_some_and(|(written, listed)| fold_name(&written.replace(',', ".")) != fold_name(&listed))
        };
        let trees = sheet.trees.iter().zip(located);
        let trees = trees.filter(|&(tree, &index)| {
            [&tree.row, &tree.position].into_iter().zip(self.get_labels(roster, index)).any(differs)
        });
        let trees: Vec<_> =
            trees.map(|(tree, _)| format!("{} (line {})", describe_tree(tree), tree.line)).collect();
        let first = trees.chunks(MAX_NAMED).next()?.join(", ");
        let others = if trees.len() > MAX_NAMED {
            format!(" and {} more", trees.len() - MAX_NAMED)
        } else {
            String::new()
        };
        let message = format!(
            "{} and the roster disagree on the row or position of {first}{others}. The names were trusted; check \
             that they are of the trees that were counted.",
            sheet.layout.file
        );
        Some(Warning::new("place-differs", message))
    }

    fn get_title(&self) -> &str {
        match self {
            Self::File(listed) => &listed.layout.file,
            Self::Shape(words) => words,
        }
    }
}

/// A roster that came from no file.
struct GeneratedRoster<'a>(&'a Roster);

impl TreeList for GeneratedRoster<'_> {
    fn count_trees(&self) -> usize {
        self.0.trees()
    }

    fn get_name(&self, tree: usize) -> &str {
        self.0.name(tree)
    }

    fn get_block_names(&self) -> &[String] {
        Some(self.0.block_names()).filter(|names| *names != [""]).unwrap_or_default()
    }

    fn get_block_index(&self, tree: usize) -> Option<usize> {
        Some(self.0.block_of(tree))
    }

    fn get_labels(&self, tree: usize) -> [Option<String>; 2] {
        [self.0.row(tree), self.0.position(tree)].map(|coordinate| Some(coordinate?.to_string()))
    }
}

/// In a rectangle of trees, a tree's number beside its row's is its position along that row.
fn number_along_row(tree: &SampledTree) -> SampledTree {
    match tree {
        SampledTree { name: Some(name), row: Some(_), position: None, .. } if name.parse::<u32>().is_ok() => {
            SampledTree { name: None, position: Some(name.clone()), ..tree.clone() }
        }
        _ => tree.clone(),
    }
}

/// A roster's blocks with their numbers of trees, for an estimate that uses nothing else of it.
pub fn list_roster_blocks(roster: &Roster) -> Vec<Block> {
    let sizes = roster.block_names().iter().zip(roster.block_sizes());
    sizes.map(|(name, trees)| Block::new(name, trees as u64)).collect()
}

/// Whether a sheet says which tree this is.
pub fn is_identified(tree: &SampledTree) -> bool {
    tree.name.is_some() || (tree.row.is_some() && tree.position.is_some())
}

fn describe_tree(tree: &SampledTree) -> String {
    let which = match (&tree.name, &tree.row, &tree.position) {
        (Some(name), ..) => format!("tree \"{name}\""),
        (None, Some(row), Some(position)) => format!("the tree in row {row} at position {position}"),
        _ => "the tree".to_owned(),
    };
    tree.block.iter().fold(which, |which, block| format!("{which} of block \"{block}\""))
}

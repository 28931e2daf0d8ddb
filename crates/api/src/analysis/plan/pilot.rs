//! A filled-in field sheet that a plan builds on.

use std::collections::BTreeMap;
use std::path::Path;

use windrow_crop::{
    Advice, Block, Decisions, EstimateError, MoreTrees, Precision, Roster, Settings, Survey, estimate,
};
use windrow_dist::Level;
use windrow_report::Warning;
use windrow_sheet::{FieldSheet, ReadOptions, SampledTree, fold_name, read_field_sheet};

use super::farm::compute_multipliers;
use crate::error::{DataErrorKind, Error, Result};
use crate::input::roster::{Listing, is_identified};
use crate::input::sample::build_sample;
use crate::input::session::Session;
use crate::result::plan::Basis;

/// The user's seed chooses the trees but not their number, which a baseline guards as exact.
const ADVICE_SEED: u64 = 1;

pub struct Pilot {
    pub sheet: FieldSheet,
    /// The index in the roster of each of the sheet's trees; empty if they are not part of the sample.
    pub counted: Vec<usize>,
    /// Counts or yields, each with its block's index.
    pub values: Vec<(usize, f64)>,
}

impl Pilot {
    pub fn read(
        session: &mut Session,
        path: &Path,
        options: &ReadOptions,
        roster: &Roster,
        listing: &Listing,
        afresh: bool,
    ) -> Result<Self> {
        let sheet = read_field_sheet(&session.open_input(path)?, options)?;
        let is_anonymous = !afresh && !sheet.trees.iter().any(is_identified);
        let counted = if afresh || is_anonymous { Vec::new() } else { listing.locate(roster, &sheet)? };
        let blocks = match counted.as_slice() {
            [] => find_blocks(&sheet, roster, listing)?,
            trees => trees.iter().map(|&tree| roster.block_of(tree)).collect(),
        };
        let values = list_pilot_values(&sheet, &blocks);
        let file = &sheet.layout.file;
        session.add_file_warnings(file, &sheet.warnings);
        if is_anonymous {
            let message = format!(
                "{file} does not say which trees were counted, so it shows only how much they vary and the plan starts \
                 afresh. Add a tree column to build on them."
            );
            session.warnings.push(Warning::new("pilot-not-located", message));
        }
        session.warnings.extend(listing.check_positions(roster, &sheet, &counted));
        Ok(Self { sheet, counted, values })
    }

    /// Scales the values by each block's stated factors and, if nothing was weighed, by its stated fruit weight.
    pub fn apply_assumptions(&mut self, blocks: &[Block]) {
        let is_unweighed = self.sheet.trees.iter().all(|tree| tree.weight_g.or(tree.yield_kg).is_none());
        let multipliers = compute_multipliers(blocks, is_unweighed);
        self.values.iter_mut().for_each(|(block, value)| *value *= multipliers.get(*block).unwrap_or(&1.0));
    }

    /// What `estimate` advises for the trees counted so far. It is given the `blocks` that the roster was generated
    /// from, or the roster if there are none.
    pub fn compute_advice(
        &self,
        roster: &Roster,
        blocks: &[Block],
        goal: Precision,
        level: Level,
    ) -> Result<(Basis, Option<MoreTrees>)> {
        let survey = if blocks.is_empty() {
            Survey {
                blocks: Vec::new(),
                sample: build_sample(&self.sheet, &self.counted, &[])?,
                roster: Some(roster.clone()),
            }
        } else {
            let names = roster.block_names();
            let trees = build_sample(&self.sheet, &[], &[])?.into_iter().zip(&self.counted);
            let sample = trees.map(|(tree, &index)| tree.in_block(&names[roster.block_of(index)]));
            // An estimate may take the rest of these from its options, which a plan does not have.
            let has_all_weights = blocks.iter().all(|block| block.fruit_grams.is_some());
            let strip_block = |block: &Block| Block {
                fruit_grams: block.fruit_grams.clone().filter(|_| has_all_weights),
                bin_kg: None,
                ..block.clone()
            };
            Survey {
                blocks: blocks.iter().map(strip_block).collect(),
                sample: sample.collect(),
                roster: None,
            }
        };
        let decisions = Decisions { precision: Some(goal), ..Decisions::default() };
        let harvest =
            estimate(&survey, &Settings { level, seed: ADVICE_SEED, decisions, ..Settings::default() })?;
        let (_, total) = harvest.farm.net.headline().ok_or(EstimateError::NothingSampled)?;
        let more = match harvest.decisions.advice {
            Some(Advice::Count(more)) => Some(more),
            Some(Advice::OutOfReach { best }) if harvest.farm.sampled < harvest.farm.trees => {
                let message = format!(
                    "counting cannot reach {goal}, because the block table's ranges alone leave ±{:.1}%; narrow them, or \
                     ask for a wider range",
                    100.0 * best
                );
                return Err(Error::invalid_option("precision", message));
            }
            Some(Advice::DesignLimited { best }) => {
                let message = format!(
                    "more trees cannot reach {goal}, because sampling all of them as the pilot does would leave ±{:.1}%; \
                     count more of each tree or make more careful counts, or ask for a wider range",
                    100.0 * best
                );
                return Err(Error::invalid_option("precision", message));
            }
            Some(Advice::OutOfReach { .. }) => {
                return Err(Error::in_data(
                    &self.sheet.layout.file,
                    None,
                    DataErrorKind::PrecisionOutOfReach { goal },
                ));
            }
            _ => None,
        };
        Ok((Basis::Counted((total.upper - total.lower) / (2.0 * total.median)), more))
    }
}

/// Each tree's yield, with its block, or its count if more trees have that. A precision is asked of the weight
/// where there is one, so a tree that was not weighed takes the mean fruit weight of those that were.
fn list_pilot_values(sheet: &FieldSheet, blocks: &[usize]) -> Vec<(usize, f64)> {
    let list_values = |get_value: &dyn Fn(&SampledTree) -> Option<f64>| -> Vec<(usize, f64)> {
        blocks
            .iter()
            .zip(&sheet.trees)
            .filter_map(|(&block, tree)| Some((block, get_value(tree)? / tree.compute_extent())))
            .collect()
    };
    let get_yield =
        |tree: &SampledTree| tree.yield_kg.or(tree.count.zip(tree.weight_g).map(|(n, g)| n * g / 1000.0));
    let pairs = sheet.trees.iter().filter_map(|tree| tree.count.zip(get_yield(tree)));
    let (fruit, kilograms) = pairs.fold((0.0, 0.0), |sums, (fruit, kg)| (sums.0 + fruit, sums.1 + kg));
    let fruit_kg = Some(kilograms / fruit).filter(|kg| f64::is_normal(*kg));
    let yields = list_values(&|tree| get_yield(tree).or_else(|| Some(tree.count? * fruit_kg?)));
    std::cmp::max_by_key(list_values(&|tree| tree.count), yields, Vec::len)
}

/// The roster's block for each tree of a sheet whose trees need not be in the roster.
fn find_blocks(sheet: &FieldSheet, roster: &Roster, listing: &Listing) -> Result<Vec<usize>> {
    let file = &sheet.layout.file;
    let names: BTreeMap<String, usize> =
        roster.block_names().iter().map(|name| fold_name(name)).zip(0..).collect();
    if roster.block_names().len() == 1 {
        return Ok(vec![0; sheet.trees.len()]);
    }
    if sheet.trees.iter().all(|tree| tree.block.is_none()) {
        if !sheet.trees.iter().any(is_identified) {
            return Err(Error::in_data(file, None, DataErrorKind::BlocksNotIdentified));
        }
        let trees = listing.locate(roster, sheet)?;
        return Ok(trees.iter().map(|&tree| roster.block_of(tree)).collect());
    }
    let find = |tree: &SampledTree| {
        let block = tree.block.clone().unwrap_or_default();
        let index = names.get(&fold_name(&block)).copied();
        index.ok_or_else(|| Error::in_data(file, Some(tree.line), DataErrorKind::BlockNotInRoster { block }))
    };
    sheet.trees.iter().map(find).collect()
}

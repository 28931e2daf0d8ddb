//! Checks a survey, and sorts its trees into strata.

use std::collections::{BTreeMap, HashMap, HashSet};

use windrow_dist::special::beta_cdf;

use super::moments::{Moments, WeightedMean};
use super::roster::Roster;
use super::stratum::{Tree, ValidatedStratum};
use super::survey::{Block, SampledTree, Survey};
use crate::error::{DesignError, EstimateError};
use crate::location::Names;
use crate::warning::Warning;

/// Checks a survey. Blocks are sorted by name and trees by value, so that no result depends on their order.
pub(crate) fn validate_survey(
    survey: &Survey,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<ValidatedStratum>, EstimateError> {
    let blocks = list_blocks(survey)?.into_iter().enumerate();
    let mut strata = blocks
        .map(|(input_index, block)| ValidatedStratum::new(input_index, block))
        .collect::<Result<Vec<_>, _>>()?;
    let (records, trees): (Vec<_>, Vec<_>) = read_trees(&survey.sample)?.into_iter().unzip();
    let stratum_indices = match &survey.roster {
        Some(roster) => {
            warnings.extend(roster.warnings().into_iter().map(Warning::Roster));
            assign_by_roster(&records, roster)?
        }
        None => assign_by_name(&records, &strata)?,
    };
    if matches!(strata.as_slice(), [only] if only.name.is_empty()) {
        warnings.extend(check_merged_blocks(&records, &trees)?);
    }
    for (tree, index) in trees.into_iter().zip(stratum_indices) {
        let stratum = &mut strata[index];
        match (tree.is_sampled(), tree.quick_count) {
            (true, _) => stratum.sample.push(tree),
            (false, Some(_)) => stratum.quick_only.push(tree),
            (false, None) => stratum.weighed_only.push(tree),
        }
    }
    strata.sort_by(|a, b| a.name.cmp(&b.name));
    strata.iter_mut().for_each(ValidatedStratum::sort_trees);
    check_sample_sizes(&strata)?;
    Ok(strata)
}

fn index_by_name(names: &[String]) -> HashMap<&str, usize> {
    names.iter().map(String::as_str).zip(0..).collect()
}

fn list_blocks(survey: &Survey) -> Result<Vec<Block>, EstimateError> {
    let given: Vec<String> = survey.blocks.iter().map(|block| block.name.clone()).collect();
    let count = survey.roster.as_ref().map_or(0, |roster| roster.block_names().len()).max(given.len());
    if count > Survey::MAX_BLOCKS {
        return Err(EstimateError::TooManyBlocks { block_count: count });
    }
    let index = index_by_name(&given);
    if let Some((_, name)) = given.iter().enumerate().find(|&(block, name)| index[name.as_str()] != block) {
        return Err(EstimateError::RepeatedBlock { block: name.clone() });
    }
    match &survey.roster {
        Some(roster) => list_roster_blocks(roster, &survey.blocks),
        None if given.is_empty() => Err(EstimateError::TreesMissing { block: String::new() }),
        None if given.len() > 1 && given.iter().any(String::is_empty) => Err(EstimateError::UnnamedBlock),
        None => Ok(survey.blocks.clone()),
    }
}

fn list_roster_blocks(roster: &Roster, given: &[Block]) -> Result<Vec<Block>, EstimateError> {
    let names = roster.block_names();
    let mut blocks: Vec<Block> =
        names.iter().zip(roster.block_sizes()).map(|(name, trees)| Block::new(name, trees as u64)).collect();
    let index = index_by_name(names);
    for Block { name, trees, hectares, .. } in given {
        // An unnamed block stands for the whole farm.
        let listed = match (index.get(name.as_str()), blocks.as_mut_slice()) {
            (Some(&block), blocks) => &mut blocks[block],
            (None, [only]) if name.is_empty() => only,
            (None, _) if name.is_empty() && hectares.is_none() => &mut Block::new("", roster.trees() as u64),
            _ => {
                return Err(EstimateError::BlockNotInRoster {
                    block: name.clone(),
                    known: Names(names.to_vec()),
                });
            }
        };
        if let Some((trees, listed)) = trees.zip(listed.trees).filter(|(trees, listed)| trees != listed) {
            return Err(EstimateError::TreesDisagree {
                block: name.clone(),
                tree_count: trees,
                listed_count: listed,
            });
        }
        listed.hectares = *hectares;
    }
    Ok(blocks)
}

/// A sampled tree with its index in the survey.
type Record<'a> = (usize, &'a SampledTree);

/// The trees on which anything was recorded.
fn read_trees(sample: &[SampledTree]) -> Result<Vec<(Record<'_>, Tree)>, EstimateError> {
    let mut trees = Vec::new();
    for (index, record) in sample.iter().enumerate() {
        let tree = Tree::from_record(index, record)?;
        if tree.is_sampled() || tree.fruit_kg.or(tree.quick_count).is_some() {
            trees.push(((index, record), tree));
        }
    }
    Ok(trees)
}

fn assign_by_roster(records: &[Record], roster: &Roster) -> Result<Vec<usize>, EstimateError> {
    let mut sampled_indices = HashSet::new();
    let find = |&(index, tree): &Record| match tree.roster_index.filter(|&listed| listed < roster.trees()) {
        _ if tree.tree_count.is_some_and(|count| count != 1.0) => {
            Err(EstimateError::Design { location: tree.locate(index), kind: DesignError::PanelInRoster })
        }
        Some(listed) if sampled_indices.insert(listed) => Ok(roster.block_of(listed)),
        Some(_) => Err(EstimateError::SampledTwice { location: tree.locate(index) }),
        None => Err(EstimateError::NotInRoster { location: tree.locate(index) }),
    };
    records.iter().map(find).collect()
}

fn assign_by_name(records: &[Record], strata: &[ValidatedStratum]) -> Result<Vec<usize>, EstimateError> {
    let names: Vec<String> = strata.iter().map(|stratum| stratum.name.clone()).collect();
    let (blocks, known) = (index_by_name(&names), || Names(names.clone()));
    let find = |&(index, tree): &Record| match &tree.block {
        _ if names == [""] => Ok(0),
        None if names.len() == 1 => Ok(0),
        None => Err(EstimateError::BlockMissing { location: tree.locate(index), known: known() }),
        Some(block) => blocks.get(block.as_str()).copied().ok_or_else(|| EstimateError::UnknownBlock {
            location: tree.locate(index),
            block: block.clone(),
            known: known(),
        }),
    };
    records.iter().map(find).collect()
}

fn check_sample_sizes(strata: &[ValidatedStratum]) -> Result<(), EstimateError> {
    if let Some(stratum) = strata.iter().find(|stratum| stratum.unsampled_count() < 0.0) {
        return Err(EstimateError::SampleExceedsBlock {
            block: stratum.name.clone(),
            sampled: stratum.sampled_count().max(stratum.tree_count + 1) as usize,
            tree_count: stratum.tree_count,
        });
    }
    if strata.iter().all(|stratum| stratum.sample.is_empty() && stratum.quick_only.is_empty()) {
        Err(EstimateError::NothingSampled)
    } else {
        Ok(())
    }
}

/// The sample names several blocks, but the farm has one number of trees. Merging them is right only if they are
/// alike or were sampled in proportion to size, so blocks that differ by an analysis of variance are refused.
fn check_merged_blocks(records: &[Record], trees: &[Tree]) -> Result<Option<Warning>, EstimateError> {
    const SIGNIFICANCE_LEVEL: f64 = 0.01;
    let mut blocks: BTreeMap<&String, Vec<Tree>> = BTreeMap::new();
    for ((_, record), &tree) in records.iter().zip(trees) {
        record.block.iter().for_each(|name| blocks.entry(name).or_default().push(tree));
    }
    let names = Names(blocks.keys().copied().cloned().collect());
    let variables: [fn(&Tree) -> Option<f64>; 3] =
        [|tree| tree.count, |tree| tree.kg, |tree| tree.quick_count];
    for get_value in variables {
        let compute_moments = |transform: fn(f64) -> f64| -> Vec<Moments> {
            let values = blocks.values().map(|trees| trees.iter().filter_map(get_value).map(transform));
            values.map(Moments::from_values).filter(|block| block.count > 0.0).collect()
        };
        // The square root brings together the variances of light and heavy blocks, and keeps zeros finite.
        if compute_anova_p_value(&compute_moments(f64::sqrt)) < SIGNIFICANCE_LEVEL {
            let means = compute_moments(|value| value).into_iter().map(|block| block.mean);
            let (lowest_mean, highest_mean) =
                means.fold((f64::MAX, 0.0), |ends, mean| (mean.min(ends.0), mean.max(ends.1)));
            return Err(EstimateError::UnlikeBlocksMerged { blocks: names, lowest_mean, highest_mean });
        }
    }
    Ok((blocks.len() > 1).then_some(Warning::BlocksMerged { blocks: names }))
}

/// Of the one-way F test that `groups` have equal means; 1 where it is undefined.
fn compute_anova_p_value(groups: &[Moments]) -> f64 {
    let mean = WeightedMean::from_pairs(groups.iter().map(|group| (group.count, group.mean)))
        .mean()
        .unwrap_or_default();
    let between: f64 = groups.iter().map(|group| group.count * (group.mean - mean).powi(2)).sum();
    let within: f64 = groups.iter().map(|group| group.squares).sum();
    let degrees_of_freedom: f64 = groups.iter().map(|group| group.degrees_of_freedom()).sum();
    // Equal values leave a rounding error between the groups.
    if groups.len() < 2 || degrees_of_freedom == 0.0 || between <= 1e-20 * mean * mean {
        return 1.0;
    }
    beta_cdf(within / (within + between), 0.5 * degrees_of_freedom, 0.5 * (groups.len() - 1) as f64)
}

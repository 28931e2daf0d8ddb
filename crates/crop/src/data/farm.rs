//! The varieties of a farm, and the assumptions that apply to each of its blocks.

use std::collections::HashMap;

use super::expected_crop::estimate_relative_crops;
use super::factor::{Factor, normalize_factor_name};
use super::moments::Moments;
use super::stratum::ValidatedStratum;
use super::survey::Block;
use crate::error::EstimateError;
use crate::limits::MAX_FACTORS;
use crate::location::Names;

/// A value that applies to one block or variety.
#[derive(Clone, Debug, PartialEq)]
pub struct Scoped<T> {
    /// The name of the block or variety.
    pub scope: String,
    /// The value.
    pub value: T,
}

/// A variety and the indices of its strata, in ascending order.
#[derive(Clone, Debug)]
pub(crate) struct Variety {
    pub name: String,
    pub strata: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Farm {
    /// One for each stratum, in the order of the strata.
    pub blocks: Vec<Block>,
    /// In order of first appearance in the input; empty if no block has a variety.
    pub varieties: Vec<Variety>,
    /// The index of each block's stratum, in input order.
    pub stratum_indices: Vec<usize>,
}

impl Farm {
    /// `stated` has the survey's blocks, which beside a roster may be only some of the strata.
    pub fn new(stated: &[Block], strata: &[ValidatedStratum]) -> Result<Self, EstimateError> {
        let by_name: HashMap<&str, &Block> =
            stated.iter().map(|block| (block.name.as_str(), block)).collect();
        let find_block = |stratum: &ValidatedStratum| {
            // An unnamed block stands for the whole farm.
            let block = by_name.get(stratum.name.as_str()).or(by_name.get(""));
            Block {
                name: stratum.name.clone(),
                trees: Some(stratum.tree_count),
                ..block.copied().cloned().unwrap_or_default()
            }
        };
        let blocks: Vec<Block> = strata.iter().map(find_block).collect();
        let mut stratum_indices: Vec<usize> = (0..strata.len()).collect();
        stratum_indices.sort_by_key(|&index| strata[index].input_index);

        let mut varieties: Vec<Variety> = Vec::new();
        let mut variety_indices = HashMap::new();
        for &index in &stratum_indices {
            let Some(name) = &blocks[index].variety else { continue };
            let variety = *variety_indices.entry(name).or_insert_with(|| {
                varieties.push(Variety { name: name.clone(), strata: Vec::new() });
                varieties.len() - 1
            });
            varieties[variety].strata.push(index);
        }
        varieties.iter_mut().for_each(|variety| variety.strata.sort_unstable());
        match blocks.iter().find(|block| block.variety.is_none()) {
            Some(block) if !varieties.is_empty() => {
                Err(EstimateError::VarietyMissing { block: block.name.clone() })
            }
            _ => Ok(Self { blocks, varieties, stratum_indices }),
        }
    }

    /// The index of each stratum's variety, in an order that does not depend on the input's; 0 without varieties.
    pub fn index_varieties(&self) -> Vec<usize> {
        let mut varieties: Vec<_> = self.varieties.iter().collect();
        varieties.sort_by_key(|variety| &variety.name);
        let mut indices = vec![0; self.blocks.len()];
        for (index, variety) in varieties.into_iter().enumerate() {
            variety.strata.iter().for_each(|&stratum| indices[stratum] = index);
        }
        indices
    }

    /// The log of each stratum's expected crop per tree, less the mean of those logs. All are 0 if nothing is expected,
    /// or if the strata differ too little for it to matter.
    pub fn compute_ln_expected_means(&self) -> Vec<f64> {
        const MIN_SD: f64 = 0.05;
        let crops = estimate_relative_crops(&self.blocks).into_iter().flatten();
        let logs: Vec<f64> = crops
            .zip(&self.blocks)
            .map(|(crop, block)| (crop / block.trees.unwrap_or(1) as f64).ln())
            .collect();
        let moments = Moments::from_values(logs.iter().copied());
        if moments.count as usize == self.blocks.len() && moments.variance().sqrt() >= MIN_SD {
            logs.iter().map(|log| log - moments.mean).collect()
        } else {
            vec![0.0; self.blocks.len()]
        }
    }

    /// The strata of the block or variety named `scope`. `what` names the value that has this scope.
    pub fn resolve_scope(&self, what: &'static str, scope: &str) -> Result<Vec<usize>, EstimateError> {
        let block = self.blocks.iter().position(|block| block.name == scope && !scope.is_empty());
        match (block, self.varieties.iter().find(|variety| variety.name == scope)) {
            (Some(block), Some(variety)) if variety.strata != [block] => {
                Err(EstimateError::AmbiguousScope { what, scope: scope.to_owned() })
            }
            (Some(block), _) => Ok(vec![block]),
            (None, Some(variety)) => Ok(variety.strata.clone()),
            (None, None) => {
                let blocks = self.stratum_indices.iter().map(|&index| self.blocks[index].name.clone());
                Err(EstimateError::UnknownScope {
                    what,
                    scope: scope.to_owned(),
                    varieties: Names(self.varieties.iter().map(|variety| variety.name.clone()).collect()),
                    blocks: Names(blocks.filter(|name| !name.is_empty()).collect()),
                })
            }
        }
    }

    /// Each stratum's factors. Of those with one name, a factor scoped to the block takes precedence, then one
    /// scoped to its variety, then the block's own, and last the farm's.
    pub fn resolve_factors(
        &self,
        farm_factors: &[Factor],
        scoped_factors: &[Scoped<Factor>],
    ) -> Result<Vec<Vec<Factor>>, EstimateError> {
        require_distinct_names(farm_factors.iter().map(|factor| ("", factor)))?;
        require_distinct_names(scoped_factors.iter().map(|scoped| (scoped.scope.as_str(), &scoped.value)))?;
        let mut resolved = vec![farm_factors.to_vec(); self.blocks.len()];
        let mut insert = |stratum: usize, factor: &Factor| {
            resolved[stratum].retain(|other| !other.has_same_name(factor));
            resolved[stratum].push(factor.clone());
        };
        for (stratum, block) in self.blocks.iter().enumerate() {
            require_distinct_names(block.factors.iter().map(|factor| ("", factor)))?;
            block.factors.iter().for_each(|factor| insert(stratum, factor));
        }
        let mut scoped_factors: Vec<_> = scoped_factors.iter().collect();
        scoped_factors.sort_by_key(|scoped| self.blocks.iter().any(|block| block.name == scoped.scope));
        for Scoped { scope, value } in scoped_factors {
            self.resolve_scope("factor", scope)?.into_iter().for_each(|stratum| insert(stratum, value));
        }
        match resolved.iter().map(Vec::len).max() {
            Some(factor_count) if factor_count > MAX_FACTORS => {
                Err(EstimateError::TooManyFactors { factor_count })
            }
            _ => Ok(resolved),
        }
    }
}

/// Each item is a scope and a factor.
fn require_distinct_names<'a>(
    factors: impl Iterator<Item = (&'a str, &'a Factor)>,
) -> Result<(), EstimateError> {
    let mut keys = std::collections::HashSet::new();
    for (scope, factor) in factors {
        if !keys.insert((scope, normalize_factor_name(&factor.name))) {
            return Err(EstimateError::RepeatedFactor { name: factor.name.clone() });
        }
    }
    Ok(())
}

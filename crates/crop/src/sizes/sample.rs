//! Checks the measured fruit, and sorts them into varieties, blocks and trees.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use jiff::civil::Date;

use super::error::{SizeError, SizeInput, SizeWarning};
use super::input::{ForVariety, SizeSurvey, SizeUnit, SizedFruit};
use crate::data::survey::Block;
use crate::location::Names;

const MIN_FRUIT: usize = 5;
const DAYS_IN_SEASON: i32 = 366;

/// One measurement, with the index of its group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Record<'a> {
    pub fruit: &'a SizedFruit,
    pub group: usize,
    /// Its tree's load over the mean load of its block.
    pub relative_load: Option<f64>,
}

/// The measurements of one variety. A group is a block, or all the blocks if the fruit name none.
#[derive(Clone, Debug)]
pub(super) struct VarietySample<'a> {
    pub name: Option<String>,
    /// The index of each block in the farm, and that of its group.
    pub blocks: Vec<(usize, usize)>,
    /// For each group, the relative load of every sampled tree.
    pub relative_loads: Vec<Vec<f64>>,
    /// In an order that does not depend on that of the input: by group, tree, tag, date and size.
    pub records: Vec<Record<'a>>,
    pub last_date: Option<Date>,
}

/// The measured fruit of one tree.
#[derive(Clone, Debug)]
pub(super) struct Tree {
    pub group: usize,
    /// Indices into the variety's lengths.
    pub fruit: Range<usize>,
    pub relative_load: Option<f64>,
}

impl Tree {
    /// A tree whose load is unknown counts as average.
    pub fn get_load(&self) -> f64 {
        self.relative_load.unwrap_or(1.0)
    }
}

/// The regressor for a relative load. Size falls fastest among light loads, but a logarithm would let a tree with one
/// fruit decide the slope.
pub(super) fn transform_load(relative_load: f64) -> f64 {
    2.0 * (relative_load.sqrt() - 1.0)
}

pub(super) fn count_days(from: Date, to: Date) -> i32 {
    (to - from).get_days()
}

pub(super) fn compute_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// The blocks and loads of the farm, indexed by name.
struct FarmIndex<'a> {
    blocks: &'a [Block],
    block_indices: HashMap<&'a str, usize>,
    varieties: Vec<Option<&'a str>>,
    /// For each tree name, the blocks that have such a tree and its relative load there.
    trees: HashMap<&'a str, Vec<(usize, f64)>>,
    relative_loads: Vec<Vec<f64>>,
}

impl<'a> FarmIndex<'a> {
    fn new(blocks: &'a [Block], survey: &'a SizeSurvey) -> Self {
        let mut varieties = Vec::new();
        for variety in blocks.iter().map(|block| block.variety.as_deref()) {
            if !varieties.contains(&variety) {
                varieties.push(variety);
            }
        }
        let block_indices = blocks.iter().map(|block| block.name.as_str()).zip(0..).collect();
        let mut index =
            Self { blocks, block_indices, varieties, trees: HashMap::new(), relative_loads: Vec::new() };
        let mut by_block = vec![Vec::new(); blocks.len()];
        for tree in survey.loads.iter().filter(|tree| (0.0..f64::INFINITY).contains(&tree.load)) {
            if let Some(block) = index.find_block(tree.block.as_deref()) {
                by_block[block].push(tree);
            }
        }
        for (block, mut trees) in by_block.into_iter().enumerate() {
            trees.sort_by(|one, other| one.load.total_cmp(&other.load));
            let mean = trees.iter().map(|tree| tree.load).sum::<f64>() / trees.len() as f64;
            let to_relative = |load: f64| if mean > 0.0 { load / mean } else { 1.0 };
            for (name, load) in trees.iter().filter_map(|tree| Some((tree.tree.as_deref()?, tree.load))) {
                index.trees.entry(name).or_default().push((block, to_relative(load)));
            }
            index.relative_loads.push(trees.iter().map(|tree| to_relative(tree.load)).collect());
        }
        index
    }

    fn find_block(&self, name: Option<&str>) -> Option<usize> {
        match (self.blocks, name) {
            ([only], name) if only.name.is_empty() || name.is_none() => Some(0),
            (_, name) => self.block_indices.get(name?).copied(),
        }
    }

    fn find_variety(&self, name: &str, input: SizeInput, line: Option<u64>) -> Result<usize, SizeError> {
        self.varieties.iter().position(|&variety| variety == Some(name)).ok_or_else(|| {
            let known = Names(self.varieties.iter().flatten().map(|&name| name.to_owned()).collect());
            SizeError::UnknownVariety { input, line, name: name.to_owned(), known }
        })
    }

    fn validate_varieties<T>(&self, values: &[ForVariety<T>], input: SizeInput) -> Result<(), SizeError> {
        let mut seen = HashSet::new();
        for ForVariety { variety, .. } in values {
            variety.as_deref().map(|name| self.find_variety(name, input, None)).transpose()?;
            if !seen.insert(variety) && input != SizeInput::Contracts {
                return Err(SizeError::RepeatedValue { input, variety: variety.clone() });
            }
        }
        Ok(())
    }

    /// The fruit's variety, its block if that is known, and its tree's relative load.
    fn locate(&self, fruit: &SizedFruit) -> Result<(usize, Option<usize>, Option<f64>), SizeError> {
        let line = fruit.line;
        let trees =
            fruit.tree.as_deref().and_then(|tree| self.trees.get(tree)).map_or(&[][..], Vec::as_slice);
        let block = match (self.find_block(fruit.block.as_deref()), &fruit.block, trees) {
            (None, Some(name), _) => {
                let known = Names(self.blocks.iter().map(|block| block.name.clone()).collect());
                return Err(SizeError::UnknownBlock { line, name: name.clone(), known });
            }
            (None, None, [(block, _)]) => Some(*block),
            (block, ..) => block,
        };
        let variety = match (block.map(|block| &self.blocks[block].variety), &fruit.variety) {
            (Some(Some(name)), _) | (_, Some(name)) if self.varieties != [None] => {
                self.find_variety(name, SizeInput::Fruit, Some(line))?
            }
            _ if self.varieties.len() == 1 => 0,
            _ => return Err(SizeError::MissingBlock { line }),
        };
        Ok((variety, block, trees.iter().find(|tree| Some(tree.0) == block).map(|tree| tree.1)))
    }
}

pub(super) fn split_by_variety<'a>(
    survey: &'a SizeSurvey,
    blocks: &[Block],
    warnings: &mut Vec<SizeWarning>,
) -> Result<Vec<VarietySample<'a>>, SizeError> {
    let grade_count = survey.grades.iter().map(|grade| &grade.name).collect::<HashSet<_>>().len();
    for (count, limit, what, input) in [
        (survey.fruit.len(), SizeSurvey::MAX_FRUIT, "measured fruit", SizeInput::Fruit),
        (blocks.len(), SizeSurvey::MAX_BLOCKS, "blocks", SizeInput::Fruit),
        (grade_count, SizeSurvey::MAX_GRADES, "classes", SizeInput::Grades),
    ] {
        if count > limit {
            return Err(SizeError::Limit { input, what, limit });
        }
    }
    let farm = FarmIndex::new(blocks, survey);
    farm.validate_varieties(&survey.relations, SizeInput::Relations)?;
    farm.validate_varieties(&survey.growth_rates, SizeInput::GrowthRates)?;
    farm.validate_varieties(&survey.harvest_dates, SizeInput::HarvestDates)?;
    farm.validate_varieties(&survey.contracts, SizeInput::Contracts)?;

    let mut located = vec![Vec::new(); farm.varieties.len()];
    for fruit in &survey.fruit {
        let sizes = || [fruit.weight_g, fruit.diameter_mm].into_iter().flatten();
        if sizes().next().is_none() || !sizes().all(|size| (1e-6..1e9).contains(&size)) {
            return Err(SizeError::InvalidSize { line: fruit.line });
        }
        let (variety, block, relative_load) = farm.locate(fruit)?;
        located[variety].push((fruit, block, relative_load));
    }
    let build = |(&name, located): (_, &Vec<_>)| build_sample(&farm, name, located, warnings);
    let samples: Vec<_> = farm.varieties.iter().zip(&located).map(build).collect::<Result<_, _>>()?;
    warnings.extend(check_trees(&samples));
    Ok(samples)
}

fn build_sample<'a>(
    farm: &FarmIndex,
    name: Option<&str>,
    located: &[(&'a SizedFruit, Option<usize>, Option<f64>)],
    warnings: &mut Vec<SizeWarning>,
) -> Result<VarietySample<'a>, SizeError> {
    let variety = name.map(str::to_owned);
    if located.len() < MIN_FRUIT {
        return Err(SizeError::TooFewFruit { variety, count: located.len(), minimum: MIN_FRUIT });
    }
    let mut members: Vec<usize> =
        (0..farm.blocks.len()).filter(|&block| farm.blocks[block].variety.as_deref() == name).collect();
    members.sort_by_key(|&block| &farm.blocks[block].name);
    let is_pooled = members.len() == 1 || located.iter().all(|(_, block, _)| block.is_none());
    let groups: BTreeMap<usize, usize> =
        members.iter().zip(0..).map(|(&block, group)| (block, if is_pooled { 0 } else { group })).collect();
    let mut relative_loads = vec![Vec::new(); if is_pooled { 1 } else { members.len() }];
    members.iter().for_each(|block| relative_loads[groups[block]].extend(&farm.relative_loads[*block]));

    let mut records = Vec::new();
    for &(fruit, block, relative_load) in located {
        let group = block.map(|block| groups[&block]).or(is_pooled.then_some(0));
        let group = group.ok_or(SizeError::MissingBlock { line: fruit.line })?;
        records.push(Record { fruit, group, relative_load });
    }
    let last_date = validate_dates(&records)?;
    SizeUnit::ALL.into_iter().try_for_each(|unit| reject_outliers(&records, unit))?;
    let get_key = |record: &Record<'a>| {
        let SizedFruit { block, tree, tag, date, weight_g, diameter_mm, .. } = record.fruit;
        (record.group, block, tree, tag, *date, weight_g.map(f64::to_bits), diameter_mm.map(f64::to_bits))
    };
    records.sort_by_key(get_key);

    let sized: HashSet<usize> = records.iter().map(|record| record.group).collect();
    let unsized_blocks = groups.iter().filter(|(_, group)| !sized.contains(group));
    let names: Vec<_> = unsized_blocks.map(|(&block, _)| farm.blocks[block].name.clone()).collect();
    warnings.extend((!names.is_empty()).then_some(SizeWarning::UnsizedBlocks { blocks: Names(names) }));
    if is_pooled && members.len() > 1 {
        warnings.push(SizeWarning::BlocksPooled { variety: variety.clone() });
    }
    let blocks = members.iter().map(|block| (*block, groups[block])).collect();
    Ok(VarietySample { name: variety, blocks, relative_loads, records, last_date })
}

/// Returns the last date.
fn validate_dates(records: &[Record]) -> Result<Option<Date>, SizeError> {
    let Some(last_date) = records.iter().filter_map(|record| record.fruit.date).max() else {
        return Ok(None);
    };
    for &SizedFruit { line, date, .. } in records.iter().map(|record| record.fruit) {
        let date = date.ok_or(SizeError::MissingDate { line })?;
        if count_days(date, last_date) > DAYS_IN_SEASON {
            return Err(SizeError::SeveralSeasons { line, date, last_date });
        }
    }
    Ok(Some(last_date))
}

/// Refuses typing and unit errors. A second flowering can be half as wide as the first, but is then no rarity.
fn reject_outliers(records: &[Record], unit: SizeUnit) -> Result<(), SizeError> {
    /// Ratios of a length to the median: those that any fruit may have, and those that a rare one may.
    const POSSIBLE_RATIOS: Range<f64> = 0.2..5.0;
    const ORDINARY_RATIOS: Range<f64> = 0.3..1.9;
    const RARE_FRACTION: f64 = 0.03;
    let mut by_date: BTreeMap<Option<Date>, Vec<f64>> = BTreeMap::new();
    for fruit in records.iter().map(|record| record.fruit) {
        by_date.entry(fruit.date).or_default().extend(fruit.get_length(unit));
    }
    let Some(overall) = compute_median(by_date.values().flatten().copied()) else { return Ok(()) };
    let mut medians = BTreeMap::new();
    for (date, lengths) in by_date {
        let own = compute_median(lengths.iter().copied()).filter(|_| lengths.len() >= MIN_FRUIT);
        let median = own.unwrap_or(overall);
        let outlier_count =
            lengths.iter().filter(|&length| !ORDINARY_RATIOS.contains(&(length / median))).count();
        let is_rare = outlier_count as f64 <= (RARE_FRACTION * lengths.len() as f64).max(2.0);
        medians.insert(date, (median, if is_rare { ORDINARY_RATIOS } else { POSSIBLE_RATIOS }));
    }
    for fruit in records.iter().map(|record| record.fruit) {
        let (median, ratios) = &medians[&fruit.date];
        if fruit.get_length(unit).is_some_and(|length| !ratios.contains(&(length / median))) {
            let size = if unit == SizeUnit::Grams { fruit.weight_g } else { fruit.diameter_mm };
            let (size, median) = (size.unwrap_or_default(), unit.to_size(*median));
            return Err(SizeError::ImplausibleSize { line: fruit.line, size, median, unit });
        }
    }
    Ok(())
}

impl Record<'_> {
    pub fn is_on_same_tree(&self, other: &Self) -> bool {
        let (one, two) = (self.fruit, other.fruit);
        self.group == other.group && one.block == two.block && one.tree.is_some() && one.tree == two.tree
    }

    pub fn is_same_fruit(&self, other: &Self) -> bool {
        let (one, two) = (self.fruit, other.fruit);
        self.group == other.group
            && one.tag.is_some()
            && (&one.block, &one.tree, &one.tag) == (&two.block, &two.tree, &two.tag)
    }
}

fn check_trees(samples: &[VarietySample]) -> Vec<SizeWarning> {
    let trees = samples.iter().flat_map(|sample| sample.records.chunk_by(Record::is_on_same_tree));
    let (named, unnamed): (Vec<&Record>, Vec<_>) =
        trees.map(|tree| &tree[0]).partition(|first| first.fruit.tree.is_some());
    let count = named.iter().filter(|first| first.relative_load.is_none()).count();
    let warnings = [
        (!unnamed.is_empty()).then_some(SizeWarning::TreesNotNamed { count: unnamed.len() }),
        (count > 0).then_some(SizeWarning::LoadsMissing { count, total: named.len() }),
    ];
    warnings.into_iter().flatten().collect()
}

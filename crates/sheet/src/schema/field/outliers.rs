//! Naming values that look like a slip of unit or of typing, and not the heavy trees of a rough orchard.
//!
//! On a log scale, an outlier stands apart twice over: there is a wide gap between it and the nearest ordinary
//! value, and its distance is large beside the scatter of the ordinary values. A skewed orchard has wide gaps
//! too, but then its scatter is wide as well.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::tree::SampledTree;
use crate::limits;
use crate::role::Role;
use crate::warning::Warning;

/// Of two values, neither is the odd one.
const MIN_VALUES: usize = 3;

/// The least ratio to the nearest ordinary value that is worth naming, above and below.
struct GapRatios {
    above: f64,
    below: f64,
}

/// Fruit of one crop weigh much the same; pounds for kilograms are a factor of 2.2.
const FRUIT_WEIGHT_GAPS: GapRatios = GapRatios { above: 2.0, below: 2.5 };
/// Yield over count, which is rough on a tree with a handful of fruit.
const IMPLIED_WEIGHT_GAPS: GapRatios = GapRatios { above: 4.0, below: 4.0 };
/// An extra digit is a factor of 10. A nearly bare tree is common, so only a slip of unit shows below.
const TREE_GAPS: GapRatios = GapRatios { above: 4.0, below: 300.0 };

/// Bare trees betray a rough orchard whose few bearing trees may happen to be alike: the standard deviation
/// is taken to be at least this times the bare fraction.
const MIN_SD_PER_BARE_FRACTION: f64 = 3.0;

/// How many standard deviations an outlier lies from the ordinary values: more if they are few.
fn compute_z_threshold(ordinary: usize) -> f64 {
    2.5 + 24.0 / (ordinary * ordinary) as f64 + 6.0 / ordinary as f64
}

pub(super) fn get_median(sorted: &[(u64, f64)]) -> Option<f64> {
    sorted.get(sorted.len() / 2).map(|&(_, value)| value)
}

/// The positive values in rising order, with their lines.
pub(super) fn sort_positive(values: impl IntoIterator<Item = (u64, f64)>) -> Vec<(u64, f64)> {
    let mut values: Vec<_> = values.into_iter().filter(|(_, value)| value.is_normal()).collect();
    values.sort_by(|a, b| a.1.total_cmp(&b.1));
    values
}

/// Warnings of values far out of line, at most one for each line. `weights` are from [`sort_positive`].
pub(super) fn find_outliers(trees: &[SampledTree], weights: &[(u64, f64)]) -> Vec<Warning> {
    let implied =
        sort_positive(trees.iter().filter_map(|tree| Some((tree.line, tree.yield_kg? / tree.count?))));
    let implied_outliers = find_in_column(&implied, 0.0, Role::Weight, &IMPLIED_WEIGHT_GAPS);
    // A heavy tree whose count and yield bear each other out is no outlier.
    let mut confirmed: HashSet<u64> =
        implied.iter().filter(|_| implied.len() >= MIN_VALUES).map(|&(line, _)| line).collect();
    implied_outliers.iter().for_each(|outlier| _ = confirmed.remove(&outlier.line));

    // Blocks may differ by any factor, so a tree is compared with its own.
    let mut blocks: BTreeMap<Option<&str>, Vec<&SampledTree>> = BTreeMap::new();
    trees.iter().for_each(|tree| blocks.entry(tree.block.as_deref()).or_default().push(tree));
    let mut suspects = find_in_column(weights, 0.0, Role::Weight, &FRUIT_WEIGHT_GAPS);
    for (trees, role) in blocks
        .values()
        .flat_map(|trees| [Role::Count, Role::Yield, Role::QuickCount].map(|role| (trees, role)))
    {
        let get_value = |tree: &&SampledTree| {
            let value = match role {
                Role::Count => tree.count? / tree.compute_extent(),
                Role::Yield => tree.yield_kg? / tree.compute_extent(),
                _ => tree.quick_count? / tree.get_size(),
            };
            Some((tree.line, value))
        };
        let values: Vec<_> = trees.iter().filter_map(get_value).collect();
        let bare_fraction =
            values.iter().filter(|(_, value)| *value == 0.0).count() as f64 / values.len() as f64;
        let outliers = find_in_column(&sort_positive(values), bare_fraction, role, &TREE_GAPS);
        suspects.extend(outliers.into_iter().filter(|outlier| !confirmed.contains(&outlier.line)));
    }
    suspects.extend(implied_outliers);
    suspects.sort_by_key(|outlier| outlier.line);
    suspects.dedup_by_key(|outlier| outlier.line);
    let warning = |SuspectedOutlier { line, role, ratio }| Warning::OutOfLine { line, role, ratio };
    suspects.into_iter().take(limits::MAX_LISTED).map(warning).collect()
}

struct SuspectedOutlier {
    line: u64,
    role: Role,
    ratio: f64,
}

/// The outliers among `sorted`, from a column in which `bare_fraction` of the values are zeros.
fn find_in_column(
    sorted: &[(u64, f64)],
    bare_fraction: f64,
    role: Role,
    gaps: &GapRatios,
) -> Vec<SuspectedOutlier> {
    let Some(median) = get_median(sorted).filter(|_| sorted.len() >= MIN_VALUES) else { return Vec::new() };
    let logs: Vec<f64> = sorted.iter().map(|(_, value)| (value / median).ln()).collect();
    // The ordinary values are the run around the median that no wide gap breaks.
    let middle = logs.len() / 2;
    let gap_before = |index: usize| logs[index] - logs[index - 1];
    let end =
        (middle + 1..logs.len()).find(|&index| gap_before(index) >= gaps.above.ln()).unwrap_or(logs.len());
    let start = (1..=middle).rfind(|&index| gap_before(index) >= gaps.below.ln()).unwrap_or(0);
    let ordinary = &logs[start..end];
    if ordinary.len() < 2 {
        return Vec::new();
    }
    let size = ordinary.len() as f64;
    let mean = ordinary.iter().sum::<f64>() / size;
    let sd = (ordinary.iter().map(|log| (log - mean).powi(2)).sum::<f64>() / (size - 1.0)).sqrt();
    let margin =
        sd.max(MIN_SD_PER_BARE_FRACTION * bare_fraction.min(0.5)) * compute_z_threshold(ordinary.len());
    let is_outlier = |&index: &usize| !(start..end).contains(&index) && (logs[index] - mean).abs() > margin;
    let outlier =
        |index: usize| SuspectedOutlier { line: sorted[index].0, role, ratio: sorted[index].1 / median };
    (0..logs.len()).filter(is_outlier).map(outlier).collect()
}

//! Groups the rows of each tree, and combines those that repeat a count.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::entries::{Entry, Weighing};
use super::tree::SampledTree;
use crate::error::ErrorKind;
use crate::options::Repeats;
use crate::role::Role;
use crate::table::parse::ParseContext;
use crate::warning::Finding;

/// The rows of each tree, in order of first appearance.
pub(super) fn group_rows<'a>(entries: &'a [Entry], context: &mut ParseContext) -> Vec<Vec<&'a Entry>> {
    let has_names = entries.iter().any(|entry| entry.tree.name.is_some());
    let has_identities = entries.iter().any(Entry::is_identified);
    let (mut groups, mut indices, mut above) =
        (Vec::<Vec<&Entry>>::new(), HashMap::with_capacity(entries.len()), None);
    for entry in entries {
        let is_recorded = entry.tree.is_recorded();
        let index = match entry.get_identity() {
            Some(identity) => *indices.entry(identity).or_insert(groups.len()),
            None if has_names && is_recorded => {
                context.record_error(entry.tree.line, ErrorKind::Blank(Role::Tree));
                continue;
            }
            None => {
                let is_more_fruit = has_identities && !is_recorded && entry.weighing.mean().is_some();
                above
                    .filter(|&at: &usize| is_more_fruit && groups[at][0].block == entry.block)
                    .unwrap_or(groups.len())
            }
        };
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(entry);
        above = Some(index);
    }
    groups
}

/// The values of one tree or part. `None`, with a warning, if nothing was recorded.
pub(super) fn combine_repeats(
    rows: &[&Entry],
    repeats: Option<Repeats>,
    context: &mut ParseContext,
) -> Option<SampledTree> {
    let Some(first) = rows.iter().position(|entry| entry.tree.is_recorded()) else {
        let is_weighed = rows.iter().any(|entry| entry.weighing.mean().is_some());
        context.record_finding(
            if is_weighed { Finding::WeightWithoutCount } else { Finding::NotRecorded },
            rows[0].tree.line,
        );
        return None;
    };
    let (tree, mut weighing) = (&rows[first].tree, Weighing::default());
    for (index, entry) in rows.iter().enumerate() {
        let (line, grams) = (entry.tree.line, entry.weighing.mean());
        let is_copy = index > first
            && entry.tree.is_recorded()
            && (grams.is_none() || grams == rows[first].weighing.mean());
        match repeats {
            // A pick's fruit weight stands for the fruit of that pick.
            Some(Repeats::Sum) if let Some((grams, fruit_count)) = grams.zip(entry.tree.count) => {
                weighing.add(Weighing { grams: grams * fruit_count, fruit_count });
                continue;
            }
            Some(Repeats::Last) if entry.tree.is_recorded() && grams.is_some() => {
                weighing = Weighing::default()
            }
            None if is_copy => context.record_finding(Finding::RepeatedRow, line),
            None if grams.is_some() && index > 0 && (weighing.mean().is_some() || !entry.is_identified()) => {
                context.record_finding(Finding::SeveralFruit, line);
            }
            _ => {}
        }
        weighing.add(entry.weighing);
    }
    let mut combine = |role, get: fn(&SampledTree) -> Option<f64>| {
        let values = || rows.iter().filter_map(|&entry| Some((entry, get(&entry.tree)?)));
        let ((earliest, value), sum) = (values().next()?, values().map(|(_, value)| value).sum::<f64>());
        let differs = |&(entry, other): &(&Entry, f64)| other != value || entry.occasion != earliest.occasion;
        let find_unfilled = || {
            let filled: HashSet<u64> = values().map(|(entry, _)| entry.occasion).collect();
            rows.iter().find(|entry| !filled.contains(&entry.occasion))
        };
        match repeats {
            // Leaving a pick out would understate the tree.
            Some(Repeats::Sum) if let Some(entry) = find_unfilled() => {
                context.record_error(entry.tree.line, ErrorKind::Blank(role));
            }
            Some(Repeats::Sum) => return Some(sum),
            Some(Repeats::Mean) => return Some(sum / values().count() as f64),
            Some(Repeats::Last) => return values().next_back().map(|(_, value)| value),
            None if let Some((entry, _)) = values().find(differs) => {
                let position =
                    || [&tree.row, &tree.position].map(|label| label.clone().unwrap_or_default()).join("/");
                let (name, first_line) = (tree.name.clone().unwrap_or_else(position), earliest.tree.line);
                let role = if get(&entry.tree) == Some(value) { Role::Pick } else { role };
                context.record_error(entry.tree.line, ErrorKind::Conflict { name, role, first_line });
            }
            None => {}
        }
        Some(value)
    };
    let (count, yield_kg) =
        (combine(Role::Count, |tree| tree.count), combine(Role::Yield, |tree| tree.yield_kg));
    let quick_count = combine(Role::QuickCount, |tree| tree.quick_count);
    if repeats != Some(Repeats::Mean) && count.is_some_and(|count| count.fract() != 0.0) {
        context.record_finding(Finding::FractionalCount, tree.line);
    }
    if count.zip(yield_kg).is_some_and(|(count, kg)| (count == 0.0) != (kg == 0.0)) {
        context.record_finding(Finding::CountYieldMismatch, tree.line);
    }
    Some(SampledTree { count, yield_kg, quick_count, weight_g: weighing.mean(), ..tree.clone() })
}

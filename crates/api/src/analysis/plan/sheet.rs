//! The field sheet that a plan writes.

use std::collections::HashMap;

use windrow_crop::{Plan, Roster};
use windrow_sheet::{OutputTable, Role, SampledTree};

use super::pilot::Pilot;
use crate::error::{Error, Result};
use crate::input::roster::{Listing, is_identified};

const LABELS: [Role; 4] = [Role::Tree, Role::Block, Role::Row, Role::Position];

/// The columns in which a crew records who counted, when, and anything else.
const CREW_HEADERS: [&str; 3] = ["counter", "date", "notes"];

/// The new trees in walking order, and then every row of the pilot sheet with all of its columns.
pub fn build_table(
    roster: &Roster,
    listing: &Listing,
    plan: &Plan,
    pilot: Option<&Pilot>,
    has_crew_columns: bool,
) -> Result<OutputTable<'static>> {
    let get_labels = |tree: usize| {
        let block =
            (roster.block_names() != [""]).then(|| roster.block_names()[roster.block_of(tree)].clone());
        let [row, position] = listing.get_labels(roster, tree);
        [Some(roster.name(tree).to_owned()), block, row, position]
    };
    let layout = pilot.filter(|pilot| !pilot.counted.is_empty()).map(|pilot| &pilot.sheet.layout);
    let mut records = layout
        .map(|layout| layout.read_records().map_err(Error::from_io("read", &layout.file)))
        .transpose()?
        .unwrap_or_else(|| vec![Vec::new()]);
    let mut headers = records.remove(0);
    // A header may have lost the name of its form's group, and worksheets named after blocks add that column.
    let find_role = |headers: &[String], role: Role| match layout?.column(role) {
        Some(used) => {
            let suffixes = (0..headers.len()).filter(|&index| used.header.ends_with(&headers[index]));
            suffixes.max_by_key(|&index| headers[index].len())
        }
        None => headers.iter().position(|header| *header == role.to_string()),
    };
    let mut label_columns = LABELS.map(|role| find_role(&headers, role));
    let earlier: Vec<_> = records.iter().map(|record| to_tree(record, label_columns)).collect();
    for (index, (column, role)) in label_columns.iter_mut().zip(LABELS).enumerate() {
        if column.is_none() && plan.trees.iter().any(|&tree| get_labels(tree)[index].is_some()) {
            *column = Some(headers.len());
            headers.push(role.to_string());
        }
    }
    let has_role = |role| layout.is_some_and(|layout| layout.column(role).is_some());
    let is_unweighed = has_role(Role::Count)
        && !has_role(Role::Weight)
        && !has_role(Role::BatchWeight)
        && !headers.iter().any(|header| header == "weight_g");
    let value_headers: &[&str] = if layout.is_none() {
        &["count", "weight_g", "yield_kg"]
    } else if is_unweighed {
        &["weight_g"]
    } else {
        &[]
    };
    headers.extend(value_headers.iter().map(|&header| header.to_owned()));
    for header in CREW_HEADERS.into_iter().filter(|_| has_crew_columns) {
        if !header.parse().is_ok_and(has_role)
            && !headers.iter().any(|earlier| earlier.eq_ignore_ascii_case(header))
        {
            headers.push(header.to_owned());
        }
    }

    let fill_labels = |record: &mut Vec<String>, tree: usize| {
        for (index, (column, label)) in label_columns.into_iter().zip(get_labels(tree)).enumerate() {
            if let Some((column, label)) = column.zip(label)
                && (index == 0 || record[column].is_empty())
            {
                record[column] = label;
            }
        }
    };
    // A new row has to pass the filters that the earlier ones did.
    let is_filtered = |header: &String| layout.is_some_and(|layout| layout.filtered_columns.contains(header));
    let mut blank = vec![String::new(); headers.len()];
    for column in (0..headers.len())
        .filter(|&index| is_filtered(&headers[index]) && !label_columns.contains(&Some(index)))
    {
        blank[column].clone_from(&records[0][column]);
    }
    // A tree that was listed but not counted may be chosen again, and then brings its row along.
    let mut movable = HashMap::new();
    let candidates = if records.is_empty() { Vec::new() } else { listing.find_candidates(roster, &earlier) };
    for (index, (record, candidates)) in records.iter_mut().zip(candidates).enumerate() {
        record.resize(headers.len(), String::new());
        if let [tree] = candidates[..] {
            fill_labels(record, tree);
            movable.extend(earlier.get(index + 1).is_none_or(is_identified).then_some((tree, index)));
        }
    }
    let create_row = |tree: &usize| {
        let mut record =
            movable.get(tree).map_or_else(|| blank.clone(), |&index| std::mem::take(&mut records[index]));
        fill_labels(&mut record, *tree);
        record
    };
    let mut rows: Vec<_> = plan.trees.iter().map(create_row).collect();
    rows.extend(records.into_iter().filter(|record| !record.is_empty()));
    // The labels come first, for whoever walks the rows.
    let mut columns: Vec<_> = headers.iter().enumerate().collect();
    columns.sort_by_key(|(column, _)| {
        label_columns.iter().position(|label| *label == Some(*column)).unwrap_or(LABELS.len())
    });
    Ok(columns.into_iter().fold(OutputTable::new(), |table, (column, header)| {
        let cells = || rows.iter().map(|row| row[column].as_str());
        if cells().all(str::is_empty) {
            table.numbers(header, Vec::new())
        } else {
            table.text(header, cells())
        }
    }))
}

/// The labels of a record, as far as they say which tree it is.
fn to_tree(record: &[String], label_columns: [Option<usize>; 4]) -> SampledTree {
    let [name, block, row, position] =
        label_columns.map(|column| Some(record[column?].clone()).filter(|text| !text.is_empty()));
    SampledTree { name, block, row, position, ..SampledTree::default() }
}

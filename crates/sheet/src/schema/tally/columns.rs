//! Which columns of mixture data hold the values, their frequencies and their sizes.

use super::entry::{Columns, ValueColumns};
use crate::decode::source::Source;
use crate::error::{Error, ErrorKind};
use crate::options::ReadOptions;
use crate::role::Role;
use crate::table::Table;
use crate::table::columns::{AssignedColumn, Schema, TableKind};
use crate::table::header::{Content, Header};
use crate::text::to_key;
use crate::warning::Warning;

static SCHEMA: Schema = Schema {
    kind: TableKind::Tally,
    roles: &[
        (Role::Value, &["value", "successes ?number ?n"]),
        (Role::Lower, &["lower ?bound"]),
        (Role::Upper, &["upper ?bound"]),
        (Role::Censored, &["censored"]),
        (Role::Frequency, &["frequency"]),
        (Role::Exposure, &["exposure"]),
        (Role::Trials, &["trials ?number ?n"]),
    ],
    required_roles: &[Role::Value, Role::Lower],
    accepts_any_header: true,
    example: "value,frequency",
};

/// Headers of columns that number the rows.
const ROW_NUMBER_HEADERS: [&str; 11] =
    ["", "id", "index", "no", "obs", "row", "rownames", "tree", "year", "unnamed0", "indexlevel0"];
/// So many whole numbers in a row are no measurements, whatever their header.
const MIN_SERIAL_ROWS: usize = 8;
/// With fewer rows than this, a file may well be a tally of counts.
const MAX_SHORT_TALLY_ROWS: usize = 40;
/// Fewer values than this may be evenly spaced by chance.
const MIN_TABULATED_VALUES: usize = 4;

/// Headers of columns that mark censored values in some other way than `censored` does.
const CENSORING_HEADERS: [&str; 14] = [
    "cens",
    "censor",
    "censoring",
    "iscensored",
    "leftcensored",
    "rightcensored",
    "uncensored",
    "truncated",
    "detected",
    "nondetect",
    "belowlod",
    "belowlimit",
    "event",
    "status",
];
/// Headers of survey weights, beside a column that is called `value`.
const WEIGHT_HEADERS: [&str; 7] =
    ["weight", "weights", "wt", "w", "sampleweight", "samplingweight", "surveyweight"];

pub(super) fn open_table(
    source: &Source,
    options: &ReadOptions,
) -> Result<(Table, Columns, Vec<Warning>), Error> {
    let mut table = Table::open(source, &SCHEMA, options)?;
    let is_repeated = |role: &&Role| {
        options
            .columns
            .iter()
            .any(|(other, header)| other == *role && Some(header.as_str()) != options.get_header(**role))
    };
    if let Some(&role) = SCHEMA.roles.iter().map(|(role, _)| role).find(is_repeated) {
        return Err(Error::input(source.name(), ErrorKind::RepeatedRole { role }));
    }
    let is_named_value = table.get_assigned(Role::Value).is_some_and(|value| value.phrase.has("value"));
    if let Some(column) =
        find_censoring_column(&table).filter(|_| options.get_header(Role::Censored).is_none())
    {
        return Err(
            table.make_error(ErrorKind::PossibleCensoring { column: table.header.names[column].clone() })
        );
    }
    let values = find_value_columns(&mut table)?;
    // Passing over the second column of `value,count` would fit each value once.
    let successes = table.get_assigned(Role::Value).is_some_and(|value| value.phrase.has("successes"));
    let role = if successes { Role::Trials } else { Role::Frequency };
    let is_stated = options
        .columns
        .iter()
        .any(|(named, header)| *named == role || *named == Role::Value && !header.is_empty());
    let is_unspecified = table.get_column(role).is_none() && !is_stated;
    let may_be_weighted = is_named_value || matches!(values, ValueColumns::Classes { .. });
    let counts = table.unassigned_columns().find(|&column| {
        let header = &table.header;
        let is_weight = may_be_weighted && has_weight_header(header, column);
        let is_count =
            header.contents[column] == Content::Numbers && (has_count_header(header, column) || is_weight);
        is_unspecified && is_count && !is_consecutive(header, column, MIN_SERIAL_ROWS)
    });
    let guessed = counts.map(|column| Warning::Guessed { column: table.header.names[column].clone(), role });
    table.header.assigned.extend(counts.map(|column| AssignedColumn::new(role, column)));
    let [censored, frequency, exposure, trials] =
        [Role::Censored, Role::Frequency, Role::Exposure, Role::Trials].map(|role| table.get_column(role));
    let has_weights = frequency.is_some_and(|column| has_weight_header(&table.header, column));
    Ok((
        table,
        Columns { values, censored, frequency, has_weights, exposure, trials },
        guessed.into_iter().collect(),
    ))
}

/// The value column or the two bounds. Bounds that are not used lose their roles.
fn find_value_columns(table: &mut Table) -> Result<ValueColumns, Error> {
    let (lower, upper) = (table.get_column(Role::Lower), table.get_column(Role::Upper));
    match (table.get_assigned(Role::Value), lower.zip(upper)) {
        (None, Some((lower, upper))) => return Ok(ValueColumns::Classes { lower, upper }),
        (Some(value), _) if !value.is_requested && lower.or(upper).is_some() => {
            return Err(table
                .make_error(ErrorKind::ValuesOrBounds { column: table.header.names[value.column].clone() }));
        }
        (None, None) if lower.or(upper).is_some() && table.header.columns_in_use().count() > 1 => {
            return Err(table.make_missing_error(if lower.is_some() { Role::Upper } else { Role::Lower }));
        }
        _ => table.header.assigned.retain(|assigned| !matches!(assigned.role, Role::Lower | Role::Upper)),
    }
    if let Some(column) = table.get_column(Role::Value) {
        return Ok(ValueColumns::Single(column));
    }
    let column = find_only_value_column(table)?;
    table.header.assigned.push(AssignedColumn::new(Role::Value, column));
    Ok(ValueColumns::Single(column))
}

/// A column of flags whose header suggests censoring.
fn find_censoring_column(table: &Table) -> Option<usize> {
    const FLAGS: [&str; 13] =
        ["", "0", "1", "2", "true", "false", "yes", "no", "y", "n", "left", "right", "censored"];
    let header = &table.header;
    table.unassigned_columns().filter(|_| header.columns_in_use().count() > 1).find(|&column| {
        let is_flag = |cell: &str| FLAGS.contains(&cell.trim_end_matches(".0").to_lowercase().as_str());
        header.is_in_use(column)
            && CENSORING_HEADERS.contains(&to_key(&header.names[column]).as_str())
            && header.preview_cells(column).all(is_flag)
    })
}

/// The one column of numbers that has no other role and does not merely number the rows.
fn find_only_value_column(table: &Table) -> Result<usize, Error> {
    let header = &table.header;
    let has_frequencies = table.get_column(Role::Frequency).is_some();
    let mut columns: Vec<usize> = table.unassigned_columns().collect();
    let mut filter_if_any = |keep: &dyn Fn(&usize) -> bool| {
        if columns.iter().any(keep) {
            columns.retain(keep);
        }
        columns.clone()
    };
    let in_use = filter_if_any(&|&column| header.is_in_use(column));
    let numeric = filter_if_any(&|&column| header.contents[column] == Content::Numbers);
    filter_if_any(&|&column| !has_row_number_header(header, column));
    match (columns.as_slice(), numeric.as_slice()) {
        (&[only], &[first, _]) if first != only && may_be_tally(header, first, only) => {
            return Err(
                table.make_error(ErrorKind::ValuesOrFrequencies { column: header.names[only].clone() })
            );
        }
        // The values may start late or be mistyped, and reading them will tell.
        (&[only], _) if header.line.is_some() && header.columns_in_use().count() > 1 => {
            let is_unnamed_value = has_frequencies && header.names[only].is_empty();
            if (has_row_number_header(header, only) && !is_unnamed_value)
                || (!has_frequencies && is_consecutive(header, only, MIN_SERIAL_ROWS))
            {
                columns = in_use.into_iter().filter(|&column| column != only).collect();
            }
        }
        _ => {}
    }
    match columns.as_slice() {
        [] => Err(table.make_missing_error(Role::Value)),
        [only] => Ok(*only),
        _ => {
            let headers = columns.iter().map(|&column| header.names[column].clone()).collect();
            Err(table.make_error(ErrorKind::SeveralColumns { role: Role::Value, actual: headers }))
        }
    }
}

/// Whether `first` may hold the values and `second` their frequencies, as pandas writes a tally, and not the
/// numbers of rows and their counts. A tally is short or has falling counts, and does not count up from 1.
fn may_be_tally(header: &Header, first: usize, second: usize) -> bool {
    let counts: Vec<u64> = header.preview_numbers(second);
    let is_row_index = is_consecutive(header, first, 1) && header.preview_cells(first).next() == Some("1");
    has_count_header(header, second)
        && ["", "no"].contains(&to_key(&header.names[first]).as_str())
        && !is_row_index
        && (counts.len() < MAX_SHORT_TALLY_ROWS || counts.iter().rev().is_sorted())
}

fn has_count_header(header: &Header, column: usize) -> bool {
    ["count", "counts", "n"].contains(&to_key(&header.names[column]).as_str())
}

fn has_weight_header(header: &Header, column: usize) -> bool {
    WEIGHT_HEADERS.contains(&to_key(&header.names[column]).as_str())
}

/// Whether a column of numbers identifies the rows, by its header or by counting up.
pub(crate) fn is_row_number_column(header: &Header, column: usize) -> bool {
    let name = header.names[column].to_lowercase();
    let is_identifier = name.strip_suffix("id").is_some_and(|stem| stem.ends_with(['_', ' ', '.', '-']));
    is_identifier || has_row_number_header(header, column) || is_consecutive(header, column, MIN_SERIAL_ROWS)
}

fn has_row_number_header(header: &Header, column: usize) -> bool {
    ROW_NUMBER_HEADERS.contains(&to_key(&header.names[column]).as_str())
}

/// Whether a column starts with at least `rows` whole numbers, each one more than the last.
fn is_consecutive(header: &Header, column: usize, rows: usize) -> bool {
    let numbers: Vec<u32> = header.preview_numbers(column);
    numbers.len() >= rows && numbers.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(1))
}

/// Rejects what looks like a frequency table whose frequencies have an unknown header: evenly spaced values
/// or a few classes, each seen once, beside another column of numbers.
pub(super) fn check_for_frequencies(
    table: &Table,
    options: &ReadOptions,
    list_sorted_values: impl FnOnce() -> Vec<f64>,
) -> Result<(), Error> {
    let header = &table.header;
    let is_unspecified = header
        .assigned
        .iter()
        .all(|assigned| matches!(assigned.role, Role::Value | Role::Lower | Role::Upper))
        && options.columns.iter().all(|(role, _)| *role != Role::Frequency);
    let may_hold_frequencies = |&column: &usize| {
        header.contents[column] == Content::Numbers
            && !has_row_number_header(header, column)
            && !is_consecutive(header, column, MIN_TABULATED_VALUES)
    };
    let Some(column) = table.unassigned_columns().find(may_hold_frequencies).filter(|_| is_unspecified)
    else {
        return Ok(());
    };
    let values = list_sorted_values();
    let gaps = || values.windows(2).map(|pair| pair[1] - pair[0]);
    let min_gap = gaps().fold(f64::INFINITY, f64::min);
    let even_count = gaps().filter(|gap| *gap < 1.001 * min_gap).count();
    let is_few_classes = table.get_column(Role::Lower).is_some() && values.len() < MAX_SHORT_TALLY_ROWS;
    if is_few_classes || values.len() >= MIN_TABULATED_VALUES && 4 * even_count >= 3 * gaps().len() {
        return Err(table.make_error(ErrorKind::PossibleFrequencies { column: header.names[column].clone() }));
    }
    Ok(())
}

//! Classifies each row below the header as data, a summary, a note outside the table, or an error.
//!
//! A row is *anomalous* if its key, the cell that names it, differs in kind from those above: a summary
//! keyword, text among numbers, or a blank among names. Only such a row, or one at either end of a run, can
//! be other than data.

use super::aggregate::{ColumnAggregate, compute_coincidence};
use super::columns::{AssignedColumn, Schema, TableKind};
use super::header::{Content, Header};
use super::labels::{
    LabelKind, classify_label, count_words, is_calculation_label, is_code, is_plain_name, is_prose,
    is_single_sentence, is_total, starts_with_number,
};
use super::locate::is_quantity;
use super::parse::ParseContext;
use crate::decode::row::{Cell, Row};
use crate::numeral::{Numeral, is_missing};
use crate::role::Role;
use crate::text::has_digit;
use crate::warning::{Finding, Lines};

/// A row is a summary if data would match the rows above with a lower probability than this: for a row
/// without a name, for one with text among numeric keys, and for any other.
const UNNAMED_COINCIDENCE: f64 = 0.34;
const TEXT_KEY_COINCIDENCE: f64 = 0.11;
const SUMMARY_COINCIDENCE: f64 = 2e-5;
/// Below this, a row cannot be accepted as data either.
const AMBIGUOUS_COINCIDENCE: f64 = 2e-3;

const ANOMALOUS_KEY_CAUSE: &str = "the row is unlike those above, and could be a summary or a calculation";
pub(super) const MATCHES_TOTAL_CAUSE: &str = "the row equals the sum or the mean of those above";
const INSIDE_TABLE_CAUSE: &str = "the row looks like a note or a summary, but has data below it";

/// The kind of the rows since the last data row, ordered by how strongly it suggests that the table has
/// ended.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum PreviousRow {
    #[default]
    Data,
    /// Provisionally data, and an error if the table ends in such rows.
    Suspect,
    Gap,
    Summary,
    Note,
}

/// The kind of a row's key, from the strongest evidence of a data row to the weakest.
#[derive(Clone, Copy, PartialEq)]
enum KeyKind {
    /// A number, a name with a digit, or a letter.
    Serial,
    Name,
    Absent,
}

/// How a row's key compares with those above it.
struct KeyDescription<'a> {
    text: &'a str,
    /// Of the key and the row's other labels.
    label: LabelKind,
    is_among_numbers: bool,
    /// A blank among names.
    is_unnamed: bool,
    /// Text among numeric keys.
    is_textual: bool,
    is_anomalous: bool,
}

#[derive(Default)]
pub(super) struct RowClassifier {
    is_field_sheet: bool,
    is_block_table: bool,
    /// The column that names each row, or else a first column that is not measured.
    key: Option<usize>,
    /// Whether the key identifies one row, and not a group of rows.
    is_key_unique: bool,
    /// The other columns that may label a summary, each with the last name that it had.
    label_columns: Vec<(usize, String)>,
    has_text_columns: bool,
    numeric_columns: Vec<usize>,
    has_several_roles: bool,
    block: Option<(usize, String)>,
    aggregates: Vec<ColumnAggregate>,
    /// The lines and keys of the run's last two rows, the newest first.
    tail: [Option<(u64, KeyKind)>; 2],
    previous: PreviousRow,
    row_count: u64,
    /// The number of rows whose key has no digit, and the maximum word count of the first few keys.
    text_key_count: u64,
    max_key_words: usize,
    /// The number of consecutive rows that have had a key.
    consecutive_key_count: u64,
    suspects: Lines,
    trailing_suspect_count: u64,
    /// Whether the suspects are errors at any position.
    is_inconsistent: bool,
    /// Rows with values that were excluded because the table appeared to have ended, and the key of the last.
    provisional: Lines,
    provisional_key: String,
}

impl RowClassifier {
    pub fn new(header: &Header, schema: &Schema) -> Self {
        let find = |role| header.assigned.iter().find(|used| used.role == role).map(|used| used.column);
        let measured = || header.assigned.iter().filter(|used| used.role.is_measurement());
        let name = find(if schema.kind == TableKind::BlockTable { Role::Block } else { Role::Tree });
        let first = Some(header.first_column).filter(|&first| measured().all(|used| used.column != first));
        let key = name.or(first);
        let labels = header.assigned.iter().filter(|used| used.role.is_label()).map(|used| used.column);
        let create = |used: &AssignedColumn| {
            ColumnAggregate::new(used.column, schema.required_roles.contains(&used.role))
        };
        let numeric = header
            .columns_in_use()
            .filter(|&column| header.contents[column] == Content::Numbers && Some(column) != key);
        let mut label_columns: Vec<_> =
            labels.chain([header.first_column]).filter(|&column| Some(column) != key).collect();
        label_columns.sort_unstable();
        label_columns.dedup();
        Self {
            is_field_sheet: schema.kind == TableKind::FieldSheet,
            is_block_table: schema.kind == TableKind::BlockTable,
            key,
            is_key_unique: name.is_some() || header.assigned.iter().all(|used| Some(used.column) != key),
            label_columns: label_columns.into_iter().map(|column| (column, String::new())).collect(),
            has_text_columns: header.contents.contains(&Content::Text),
            numeric_columns: numeric.collect(),
            has_several_roles: header.assigned.len() > 1,
            block: find(Role::Block)
                .filter(|_| schema.kind == TableKind::FieldSheet)
                .zip(Some(String::new())),
            aggregates: measured().map(create).collect(),
            ..Self::default()
        }
    }

    /// Records an empty row, a comment or a repeated header.
    pub fn record_gap(&mut self, context: &mut ParseContext) {
        self.end_run(context);
        if self.row_count > 0 {
            self.previous = self.previous.max(PreviousRow::Gap);
        }
    }

    /// Records a row that was excluded as `finding`.
    pub fn record_exclusion(&mut self, finding: Finding, has_values: bool, context: &mut ParseContext) {
        self.record_gap(context);
        match finding {
            Finding::Total => self.previous = self.previous.max(PreviousRow::Summary),
            // A heading between two runs does not make the rows below it notes.
            _ if has_values => self.previous = PreviousRow::Note,
            _ => {}
        }
    }

    /// The fast path for nearly all rows of a large file: whether a row continues the pattern of those above
    /// it. It is then data, and has been recorded except for its values.
    #[inline(always)]
    pub fn accept_plain(&mut self, row: &Row) -> bool {
        let is_same =
            |(column, above): &(usize, String)| !above.is_empty() && row.cell(*column) == Cell::Text(above);
        let key = match self.key.map(|column| row.cell(column)) {
            None if !self.has_text_columns => KeyKind::Absent,
            Some(cell) if self.is_key_unique && (starts_with_number(cell) || is_code(cell)) => {
                KeyKind::Serial
            }
            Some(cell)
                if self.text_key_count > 2
                    && starts_with_number(row.cell(row.width().saturating_sub(1)))
                    && is_plain_name(cell) =>
            {
                KeyKind::Name
            }
            _ => return false,
        };
        let mut is_plain = self.previous == PreviousRow::Data
            && self.row_count > 2
            && self.block.as_ref().is_none_or(is_same);
        for label in &self.label_columns {
            is_plain &= starts_with_number(row.cell(label.0)) || is_same(label);
        }
        if is_plain {
            self.tail = [(key != KeyKind::Serial).then_some((row.line, key)), self.tail[0]];
            (self.row_count, self.consecutive_key_count) =
                (self.row_count + 1, self.consecutive_key_count + 1);
        }
        is_plain
    }

    /// Why `row` is not data, if it is not. A row of data is passed to [`Self::record_data`].
    pub fn classify(&mut self, row: Row, context: &mut ParseContext) -> Option<Finding> {
        let key = self.describe_key(row);
        let finding = if self.has_summary_label(&key) {
            Finding::Total
        } else if self.has_several_roles && is_single_sentence(row) {
            Finding::Note
        } else if key.is_anomalous || self.previous != PreviousRow::Data {
            self.classify_by_values(row, &key, context)?
        } else {
            return None;
        };
        self.record_exclusion(finding, self.provisional.last == row.line, context);
        Some(finding)
    }

    fn describe_key<'a>(&mut self, row: Row<'a>) -> KeyDescription<'a> {
        let (cell, text) = self.get_key(row);
        let is_among_numbers = self.key.is_some()
            && self.is_key_unique
            && self.row_count > 1 + self.text_key_count
            && self.text_key_count <= self.trailing_suspect_count;
        let mut label =
            if is_among_numbers || text.len() > 1 { classify_label(cell) } else { LabelKind::Name };
        for (column, name) in &mut self.label_columns {
            match classify_label(row.cell(*column)) {
                LabelKind::Name => row.cell(*column).text().as_ref().clone_into(name),
                // A tree with a name of its own may stand in a block called Total Ridge.
                other if other == LabelKind::Summary || !self.is_key_unique || text.is_empty() => {
                    label = label.max(other)
                }
                _ => {}
            }
        }
        let is_unnamed = self.key.is_some()
            && text.is_empty()
            && self.consecutive_key_count > u64::from(!self.is_key_unique);
        let is_textual = is_among_numbers
            && !(is_missing(text) || cell.is_ditto())
            && (!has_digit(text) || (text.contains(' ') && count_words(text) > self.max_key_words));
        let has_total_label = self.key.is_none() && row.cells().any(is_total);
        let is_anomalous = label != LabelKind::Name || is_unnamed || is_textual || has_total_label;
        KeyDescription { text, label, is_among_numbers, is_unnamed, is_textual, is_anomalous }
    }

    /// The key's cell and its text, in which any stored number is 0.
    fn get_key<'a>(&self, row: Row<'a>) -> (Cell<'a>, &'a str) {
        let cell = self.key.map_or(Cell::Text(""), |column| row.cell(column));
        (cell, if let Cell::Text(text) = cell { text } else { "0" })
    }

    fn has_summary_label(&self, key: &KeyDescription) -> bool {
        match key.label {
            LabelKind::Name => false,
            LabelKind::Summary => true,
            LabelKind::AmbiguousPhrase if self.is_field_sheet && self.is_key_unique => true,
            // A block may be called Farm or Estate among numbered ones.
            LabelKind::AmbiguousTotal if self.is_block_table => false,
            _ => key.is_among_numbers || self.previous >= PreviousRow::Summary,
        }
    }

    fn classify_by_values(
        &mut self,
        row: Row,
        key: &KeyDescription,
        context: &mut ParseContext,
    ) -> Option<Finding> {
        let get_value = |aggregate: &ColumnAggregate| {
            let numeral = Numeral::parse_prefix(&row.cell(aggregate.column).text());
            numeral.map_or(f64::NAN, |(numeral, _)| numeral.value(context.columns[aggregate.column].mark))
        };
        let has_value =
            self.aggregates.iter().any(|column| column.is_essential && !get_value(column).is_nan());
        let is_outlier = self.aggregates.iter().any(|column| column.is_outlier(get_value(column)));
        let follows_summary = self.key.is_none() && self.previous >= PreviousRow::Summary;
        let max_coincidence = match key.label {
            LabelKind::AmbiguousTotal | LabelKind::AmbiguousPhrase => f64::INFINITY,
            LabelKind::Name if key.is_unnamed => UNNAMED_COINCIDENCE,
            LabelKind::Name if key.is_anomalous || follows_summary => TEXT_KEY_COINCIDENCE,
            _ => 0.0,
        };
        if has_value && compute_coincidence(&self.aggregates, get_value, 0, false) < max_coincidence {
            // If some such rows are summaries, the others are unlikely to be data.
            self.is_inconsistent |= key.label == LabelKind::AmbiguousTotal || key.is_textual;
            if !key.is_anomalous {
                self.provisional.push(row.line);
            }
            return Some(Finding::Total);
        }
        if self.is_note(row, key, has_value, is_outlier) {
            if self.aggregates.iter().any(|column| !row.cell(column.column).is_blank()) {
                self.provisional.push(row.line);
                // A label that repeats names a group of rows.
                let above = std::mem::replace(&mut self.provisional_key, key.text.to_owned());
                if has_value && !key.text.is_empty() && above == key.text {
                    context
                        .record_ambiguous_rows(&std::mem::take(&mut self.provisional), ANOMALOUS_KEY_CAUSE);
                }
            }
            return Some(Finding::Note);
        }
        let has_data = has_value || (self.aggregates.is_empty() && self.previous > PreviousRow::Suspect);
        let is_suspect_outlier = is_outlier && self.previous != PreviousRow::Data && !key.is_among_numbers;
        if has_data && (key.label != LabelKind::Name || key.is_textual || is_suspect_outlier) {
            self.is_inconsistent |= key.label == LabelKind::AmbiguousPhrase;
            self.suspects.push(row.line);
        }
        None
    }

    fn is_note(&self, row: Row, key: &KeyDescription, has_value: bool, is_outlier: bool) -> bool {
        let is_after_break = self.previous > PreviousRow::Suspect;
        if self.aggregates.is_empty() {
            // A roster has no measurements, but its rows and positions are numbers.
            let is_number = |&column: &usize| is_quantity(row.cell(column));
            return is_after_break
                && key.is_textual
                && !self.numeric_columns.is_empty()
                && !self.numeric_columns.iter().any(is_number);
        }
        let may_be_typo = !(key.is_anomalous && is_after_break);
        let has_text = self.aggregates.iter().any(|column| is_prose(row.cell(column.column), may_be_typo));
        let is_calculation = (key.is_textual || !key.is_among_numbers)
            && !self.is_block_table
            && is_calculation_label(key.text);
        match self.previous {
            PreviousRow::Data | PreviousRow::Suspect => has_text && key.is_textual && !has_value,
            PreviousRow::Note if key.is_anomalous => true,
            _ => has_text || is_calculation || (is_outlier && (key.is_textual || key.is_unnamed)),
        }
    }

    /// Records the labels of a data row.
    pub fn record_data(&mut self, row: Row, is_forced: bool, context: &mut ParseContext) {
        if let Some((column, block)) = &mut self.block
            && let name = row.cell(*column).text()
            && !name.is_empty()
            && name != *block
        {
            *block = name.into_owned();
            self.end_run(context);
        }
        if self.provisional.count > 0 {
            context.record_ambiguous_rows(&std::mem::take(&mut self.provisional), INSIDE_TABLE_CAUSE);
        }
        let (cell, text) = self.get_key(row);
        let is_textual =
            !(text.is_empty() || text.bytes().any(|byte| byte.is_ascii_digit()) || has_digit(text));
        let key = match text.len() {
            0 => KeyKind::Absent,
            length if !self.is_key_unique || (is_textual && length > 1) => KeyKind::Name,
            _ => KeyKind::Serial,
        };
        let is_suspect = self.suspects.last == row.line;
        self.previous = if is_suspect { PreviousRow::Suspect } else { PreviousRow::Data };
        self.trailing_suspect_count = if is_suspect { self.trailing_suspect_count + 1 } else { 0 };
        self.tail = [(!is_forced && key != KeyKind::Serial).then_some((row.line, key)), self.tail[0]];
        self.consecutive_key_count = if key == KeyKind::Absent { 0 } else { self.consecutive_key_count + 1 };
        if self.row_count < 3 {
            self.max_key_words = self.max_key_words.max(count_words(text));
        }
        self.row_count += u64::from(key != KeyKind::Absent || self.key.is_none());
        self.text_key_count += u64::from(is_textual && !cell.is_ditto());
    }

    /// Records the values that were read from the data row on `line`.
    #[inline(always)]
    pub fn record_values(&mut self, line: u64, is_forced: bool, context: &mut ParseContext) {
        let mut has_new_decimals = false;
        for aggregate in &mut self.aggregates {
            has_new_decimals |=
                aggregate.push(std::mem::replace(&mut context.columns[aggregate.column].latest, f64::NAN));
        }
        if has_new_decimals && !is_forced {
            self.check_for_mean(line, context);
        }
    }

    /// A fractional mean among integers is detectable even in the middle of a run.
    #[cold]
    fn check_for_mean(&mut self, line: u64, context: &mut ParseContext) {
        let coincidence = compute_coincidence(&self.aggregates, |column| column.tail[0], 1, true);
        if self.flag_if_summary(
            line,
            self.tail[0].map_or(KeyKind::Serial, |(_, key)| key),
            coincidence,
            context,
        ) {
            self.aggregates.iter_mut().for_each(|column| column.tail[0] = f64::NAN);
            self.tail = [None; 2];
            self.end_run(context);
        }
    }

    /// Whether a row that was read as data matches the rows above too closely to be data. It is then an
    /// error, or a summary for the next pass.
    fn flag_if_summary(&self, line: u64, key: KeyKind, coincidence: f64, context: &mut ParseContext) -> bool {
        if coincidence < SUMMARY_COINCIDENCE && (key == KeyKind::Absent || !self.is_key_unique) {
            context.new_summary_lines.push(line);
        } else if coincidence < AMBIGUOUS_COINCIDENCE {
            context.record_ambiguous_rows(&Lines::from_iter([line]), MATCHES_TOTAL_CAUSE);
        }
        coincidence < AMBIGUOUS_COINCIDENCE
    }

    /// Tests the last two rows of a run against those above them.
    fn end_run(&mut self, context: &mut ParseContext) {
        let compute = |index: usize, skip| {
            let values = |column: &ColumnAggregate| column.tail[index];
            self.tail[index]
                .map_or(f64::INFINITY, |_| compute_coincidence(&self.aggregates, values, skip, true))
        };
        // A sum and a mean may be in either order.
        let (first, second) = (compute(1, 2), compute(0, 2));
        let pair = if first.is_finite() && second.is_finite() { first.min(second) } else { f64::INFINITY };
        // A row with its group's label is not anomalous, and with many groups some match by coincidence.
        let is_significant = |key, coincidence| {
            key == KeyKind::Absent || self.is_key_unique || coincidence < SUMMARY_COINCIDENCE
        };
        for (entry, coincidence) in self.tail.into_iter().zip([compute(0, 1).min(pair), pair]) {
            if let Some((line, key)) = entry.filter(|(_, key)| is_significant(*key, coincidence)) {
                self.flag_if_summary(line, key, coincidence, context);
            }
        }
        self.tail = [None; 2];
        self.aggregates.iter_mut().for_each(ColumnAggregate::end_run);
    }

    pub fn finish(mut self, context: &mut ParseContext) {
        self.end_run(context);
        let is_rare =
            2 * self.suspects.count <= self.row_count || self.trailing_suspect_count == self.suspects.count;
        if self.is_inconsistent || (self.trailing_suspect_count > 0 && is_rare) {
            context.record_ambiguous_rows(&self.suspects, ANOMALOUS_KEY_CAUSE);
        }
    }
}

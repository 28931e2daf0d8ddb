//! The rows that `--where` selects.

use super::columns::{find_columns, list_nonblank_headers};
use super::header::Header;
use super::names::FillDownColumn;
use crate::decode::row::Row;
use crate::error::ErrorKind;
use crate::options::ReadOptions;
use crate::role::Role;
use crate::text::{fold_into, fold_name};

/// One column, and the values that it may have.
pub(super) struct Filter {
    pub column: usize,
    /// Each value as given, and its folded form split at the wildcards.
    pub patterns: Vec<(String, Vec<String>)>,
    pub has_matched: bool,
    /// For a column whose names may be written only where they change.
    labels: Option<(Role, FillDownColumn)>,
    folded: String,
}

impl Filter {
    pub fn from_options(header: &Header, options: &ReadOptions) -> Result<Vec<Self>, ErrorKind> {
        let mut filters: Vec<Self> = Vec::new();
        for (name, value) in &options.filters {
            let column = match find_columns(&header.names, name)[..] {
                [column] => column,
                [] if options.ignores_absent_filters => continue,
                [] => {
                    let (option, requested, actual) =
                        ("--where".into(), name.clone(), list_nonblank_headers(&header.names));
                    return Err(ErrorKind::NoSuchColumn { option, requested, actual });
                }
                _ => return Err(ErrorKind::RepeatedColumn(name.clone())),
            };
            let patterns = vec![(value.clone(), fold_name(value).split('*').map(str::to_owned).collect())];
            if let Some(filter) = filters.iter_mut().find(|filter| filter.column == column) {
                filter.patterns.extend(patterns);
                continue;
            }
            let role = header.assigned.iter().find(|used| used.column == column).map(|used| used.role);
            let labels = role.filter(|role| role.is_filled_down()).zip(Some(FillDownColumn::default()));
            filters.push(Self { column, patterns, has_matched: false, labels, folded: String::new() });
        }
        Ok(filters)
    }

    /// Whether `row` is selected, or the column's role if a blank cell makes that undecidable.
    pub fn is_selected(&mut self, row: Row) -> Result<bool, Role> {
        let cell = row.cell(self.column);
        if let Some((role, labels)) = &mut self.labels {
            let index = labels.read(row, self.column).filter(|_| !(cell.is_blank() && labels.has_repeats));
            fold_into(&labels.names.spellings[index.ok_or(*role)? as usize], &mut self.folded);
        } else if !cell.is_ditto() {
            fold_into(&cell.text(), &mut self.folded);
        }
        let is_match = self.patterns.iter().any(|(_, parts)| match parts.as_slice() {
            [first, middle @ .., last] => {
                let inner = self.folded.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
                let skip = |rest: &'_ str, part: &String| rest.find(part).map(|offset| offset + part.len());
                inner.is_some_and(|inner| {
                    middle
                        .iter()
                        .try_fold(0, |offset, part| Some(offset + skip(&inner[offset..], part)?))
                        .is_some()
                })
            }
            parts => parts[0] == self.folded,
        });
        self.has_matched |= is_match;
        Ok(is_match)
    }
}

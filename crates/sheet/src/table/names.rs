//! Columns of names, which are often filled in only where the name changes.

use foldhash::HashMap;

use super::parse::ParseContext;
use crate::decode::row::Row;
use crate::error::ErrorKind;
use crate::role::Role;
use crate::text::fold_name;
use crate::warning::{Finding, Lines};

/// Interns names in order of first appearance, and keeps the first spelling of each.
#[derive(Default)]
pub(crate) struct NameIndex {
    pub spellings: Vec<String>,
    /// By folded name, and by every spelling seen, which avoids folding each cell of a large file.
    indices: HashMap<String, u32>,
}

impl NameIndex {
    pub fn intern(&mut self, name: &str) -> u32 {
        if let Some(&index) = self.indices.get(name) {
            return index;
        }
        let next = self.spellings.len() as u32;
        let index = *self.indices.entry(fold_name(name)).or_insert(next);
        if index == next {
            self.spellings.push(name.into());
        }
        self.indices.insert(name.into(), index);
        index
    }
}

/// A column in which a ditto mark means the name above, and so does a blank if no name is ever repeated.
#[derive(Default)]
pub(crate) struct FillDownColumn {
    pub names: NameIndex,
    /// The name that was last written.
    pub above: Option<u32>,
    is_above_written: bool,
    /// Whether a name was written on two consecutive rows, so that a blank does not mean "the same".
    pub has_repeats: bool,
    blanks: Lines,
    leading_blanks: Lines,
}

impl FillDownColumn {
    /// The index of this row's name.
    pub fn read(&mut self, row: Row, column: usize) -> Option<u32> {
        let cell = row.cell(column);
        let is_written = !cell.is_blank() && !cell.is_ditto();
        if is_written {
            let index = Some(self.names.intern(&cell.label()));
            self.has_repeats |= self.is_above_written && self.above == index;
            self.above = index;
        } else if self.above.is_none() {
            self.leading_blanks.push(row.line);
        } else if cell.is_blank() {
            self.blanks.push(row.line);
        }
        self.is_above_written = is_written;
        self.above
    }

    /// The names of a block column, by index. A column without any name is treated as absent.
    pub fn finish(self, context: &mut ParseContext) -> Vec<String> {
        let name_count = self.names.spellings.len();
        if name_count > 0 {
            let gaps = self.blanks.first.iter().filter(|_| self.has_repeats && name_count > 1);
            for &line in self.leading_blanks.first.iter().chain(gaps) {
                context.record_error(line, ErrorKind::Blank(Role::Block));
            }
            context.record_findings(Finding::BlockCarriedDown, self.blanks);
        }
        self.names.spellings
    }
}

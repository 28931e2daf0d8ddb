//! Mixture data that is validated but not kept, for scoring row by row.

use super::columns::open_table;
use super::entry::Columns;
use crate::decode::row::Row;
use crate::decode::source::Source;
use crate::error::Error;
use crate::options::ReadOptions;
use crate::table::RowVisitor;
use crate::table::layout::Layout;
use crate::table::parse::ParseContext;
use crate::warning::Warning;

/// A file of mixture data that has been validated, and whose rows [`annotate`](Self::annotate) can stream.
#[derive(Debug, Clone)]
pub struct ObservationFile {
    /// Which column was used as what.
    pub layout: Layout,
    /// What the user should know.
    pub warnings: Vec<Warning>,
    pub(crate) columns: Columns,
}

/// Validates the columns that [`read_tally`](super::read_tally) would read, except for frequencies, in memory that
/// does not grow with the rows.
pub fn scan_observations(source: &Source, options: &ReadOptions) -> Result<ObservationFile, Error> {
    let (mut table, columns, _) = open_table(source, options)?;
    let columns = Columns { frequency: None, ..columns };
    let (validator, context) = table.read(|| Validator { columns, row_count: 0 })?;
    let (layout, warnings) = table.finish(context, validator.row_count, "values")?;
    Ok(ObservationFile { layout, warnings, columns })
}

struct Validator {
    columns: Columns,
    row_count: usize,
}

impl RowVisitor for Validator {
    const REPORTS_EMPTY_LINES: bool = true;

    fn visit_row(&mut self, row: Row, context: &mut ParseContext) {
        self.row_count += usize::from(self.columns.read_entry(row, context).is_some());
    }
}

#![doc = include_str!("../README.md")]

// Imports run from `write` to `schema`, `table` and `decode`, and from any of them to the other modules.
mod date;
mod decode;
mod error;
pub mod limits;
mod numeral;
mod options;
mod role;
mod schema;
mod table;
mod text;
mod unit;
mod warning;
mod word_list;
mod write;

pub use date::{DateError, parse_date};
pub use decode::columns::ColumnValues;
#[cfg(feature = "parquet")]
pub use decode::parquet::quiet_parquet_panics;
pub use decode::source::Source;
pub use error::{Error, ErrorKind, LocatedError};
/// The calendar date that the readers give.
pub use jiff::civil::Date;
pub use options::{DecimalMark, HiddenRows, LineRanges, ReadOptions, Repeats};
pub use role::Role;
pub use schema::blocks::assumptions::StatedRange;
pub use schema::blocks::{Block, BlockTable, RowGrid, read_block_table};
pub use schema::draws::{DrawsFile, read_draws};
pub use schema::field::tree::{Part, SampledTree};
pub use schema::field::{FieldSheet, read_field_sheet};
pub use schema::measurements::{
    ColumnSelection, MeasurementFile, Measurements, read_measurements, scan_measurements,
};
pub use schema::roster::{Axis, Covariate, Roster, TreeList, locate_trees, read_roster};
pub use schema::season::deliveries::{DeliveryRow, DeliveryTable, read_deliveries};
pub use schema::season::grades::{GradeRow, GradeTable, read_grades};
pub use schema::season::history::{HistoryRow, HistoryTable, read_history};
pub use schema::season::sizes::{MeasuredFruit, SizeTable, read_sizes};
pub use schema::tally::entry::{Bound, Entry};
pub use schema::tally::scan::{ObservationFile, scan_observations};
pub use schema::tally::{Tally, read_tally};
pub use table::columns::TableKind;
pub use table::layout::{Layout, UsedColumn};
pub use text::{ParseKeywordError, fold_name};
pub use unit::Unit;
pub use warning::{Finding, Lines, Warning};
pub use write::annotator::{AddedCell, EntryError};
pub use write::file::{StagedFile, write_file};
pub use write::table::OutputTable;

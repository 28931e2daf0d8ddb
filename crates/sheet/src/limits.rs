//! The size limits of input files.

/// Bytes in one line of text, or in one row whose quoted cells span several lines.
pub const MAX_LINE_BYTES: usize = 4 << 20;
/// Columns in a table.
pub const MAX_COLUMNS: usize = 100_000;
/// Rows, not counting empty ones and comments, that are searched for the header.
pub const MAX_HEADER_ROWS: usize = 50;
/// Rows of a field sheet or a block table.
pub const MAX_SHEET_ROWS: usize = 2_000_000;
/// Trees in a roster.
pub const MAX_ROSTER_TREES: usize = 20_000_000;
/// Distinct combinations of value, exposure and trials in mixture data. Rows are not limited.
pub const MAX_DISTINCT_VALUES: usize = 3_000_000;
/// Columns of measurements that are fitted together.
pub const MAX_MEASURED_COLUMNS: usize = 100;
/// Rows times columns of measurements that are fitted together.
pub const MAX_MEASURED_CELLS: usize = 200_000_000;
/// Draws times parameters in a file of draws.
pub const MAX_DRAWN_VALUES: usize = 100_000_000;
/// Bytes in a decompressed workbook.
pub const MAX_WORKBOOK_BYTES: usize = 512 << 20;
/// Cells, empty ones included, in the rectangles that hold the contents of an ods or xls workbook.
pub const MAX_WORKBOOK_CELLS: usize = 10_000_000;
/// Bytes from standard input or a pipe, which are copied to a temporary file as they are read.
pub const MAX_STREAM_BYTES: u64 = 16 << 30;
/// Errors listed for one file, and lines named in one warning.
pub const MAX_LISTED: usize = 20;
/// The magnitude of any count, weight or area, so that sums and squares of them stay finite.
pub const MAX_MAGNITUDE: f64 = 1e15;

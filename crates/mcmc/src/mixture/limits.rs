//! The range of the number of rows in a mixture of one column.

pub const MIN_ROWS: u64 = 3;
pub const MAX_ROWS: u64 = 1_000_000_000_000;

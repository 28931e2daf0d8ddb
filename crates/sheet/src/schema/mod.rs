//! Converts the rows of a table to typed values, for each kind of file.

pub(crate) mod blocks;
pub(crate) mod draws;
pub(crate) mod field;
pub(crate) mod measurements;
pub(crate) mod roster;
pub(crate) mod season;
pub(crate) mod tally;

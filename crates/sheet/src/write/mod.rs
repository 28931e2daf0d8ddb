//! Writing tables and files.

mod annotate;
pub(crate) mod annotator;
mod copy;
mod csv;
pub(crate) mod file;
mod history;
#[cfg(feature = "parquet")]
mod parquet;
pub(crate) mod table;
mod xlsx;

#![doc = include_str!("../README.md")]

pub mod chart;
mod column;
mod digest;
mod document;
mod error;
pub mod number;
mod output;
mod page;
mod table;
pub mod terminal;
mod text;
mod warning;

pub use column::Column;
pub use document::{Attachment, Check, Headline, Input, Part, Provenance, Report, Section};
pub use error::ReportError;
pub use number::Format;
pub use output::{Extras, Saved, save_with_index};
pub use page::escape_markdown;
pub use table::Table;
pub use warning::Warning;
/// The distributions and summaries that this crate takes and gives.
pub use windrow_dist as dist;

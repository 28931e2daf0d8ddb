//! Guards a study's results against a committed baseline.

mod baseline;
mod compare;
mod describe;

pub use self::baseline::{BASELINE_SIGNATURE, Baseline};
pub use self::compare::{Changes, Comparison, Verdict};
pub use self::describe::{JUNIT_SIGNATURE, MARKDOWN_SIGNATURE, format_junit, format_markdown, format_text};

//! A report as a page: one outline, rendered as HTML and as Markdown.

mod fragment;
mod html;
mod markdown;
mod outline;

pub(crate) use html::{render_html, render_index};
pub use markdown::escape as escape_markdown;
pub(crate) use markdown::render_markdown;
pub(crate) use outline::{Block, PAGE, RESULTS, build_outline};

//! Paragraphs and aligned tables for a terminal.
//!
//! All text passes through [`sanitize_text`], and every function's output ends with a line break.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::column::Column;
pub use crate::text::sanitize_text;

/// Paragraphs wrap at this column regardless of the window size, so that output is reproducible.
pub const LINE_WIDTH: usize = 80;
/// A longer name is elided in the middle, so that it cannot push the numbers off the screen.
const MAX_CELL_WIDTH: usize = 48;

/// `text` wrapped at spaces. A word longer than a line, such as a path, is not broken.
pub fn wrap_paragraph(text: &str) -> String {
    wrap_with_prefix("", text)
}

/// `text` wrapped after `prefix` (`"Warning: "`, `"  - "`), with a hanging indent.
pub fn wrap_with_prefix(prefix: &str, text: &str) -> String {
    let mut wrapped = sanitize_text(prefix).into_owned();
    let indent = wrapped.width();
    let mut line_width = indent;
    for (index, word) in sanitize_text(text).split(' ').filter(|word| !word.is_empty()).enumerate() {
        if index > 0 && line_width + 1 + word.width() > LINE_WIDTH {
            wrapped.push('\n');
            wrapped.push_str(&" ".repeat(indent));
            line_width = indent;
        } else if index > 0 {
            wrapped.push(' ');
            line_width += 1;
        }
        wrapped.push_str(word);
        line_width += word.width();
    }
    wrapped + "\n"
}

/// Columns side by side, indented by two spaces: text aligned left and numbers aligned right.
/// If every header is empty there is no header line.
pub fn format_table(columns: &[Column]) -> String {
    let has_header = columns.iter().any(|column| !column.header().is_empty());
    let row_count = columns.iter().map(|column| column.series.len()).max().unwrap_or(0);
    let mut lines = vec![String::new(); row_count + usize::from(has_header)];
    for column in columns {
        let header = has_header.then(|| column.header().to_owned());
        let cells = header.into_iter().chain((0..row_count).map(|row| column.format_cell(row)));
        let cells: Vec<String> = cells.map(|cell| truncate(&sanitize_text(&cell), MAX_CELL_WIDTH)).collect();
        let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(&cells) {
            let padding = " ".repeat(width - cell.width());
            line.extend(if column.aligns_right() { ["  ", &padding, cell] } else { ["  ", cell, &padding] });
        }
    }
    lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

fn truncate(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    crate::text::elide(text, width as f64 - 1.0, |character| character.width().unwrap_or(0) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::number::Format;

    #[test]
    fn wide_characters_and_missing_values_are_aligned() {
        let columns = [
            Column::text("Block", ["北区", "East\u{1b}"]),
            Column::numbers("Fruit", [Some(1_234_567.0), None], Format::Integer),
        ];
        assert_eq!(format_table(&columns), "  Block      Fruit\n  北区   1,234,567\n  East�          –\n");
    }

    #[test]
    fn long_name_keeps_both_ends() {
        let line = format_table(&[Column::text("", [format!("North {} 12", "x".repeat(200))])]);
        assert!(line.starts_with("  North x") && line.ends_with("x 12\n") && line.contains('…'), "{line}");
        assert!(line.trim().width() <= MAX_CELL_WIDTH);
    }

    #[test]
    fn continuation_lines_are_indented() {
        let wrapped = wrap_with_prefix("Note: ", &"seven77 ".repeat(10));
        assert_eq!(wrapped, format!("Note:{}\n      seven77\n", " seven77".repeat(9)));
    }
}

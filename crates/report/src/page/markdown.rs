//! The page as GitHub-flavoured Markdown, with its charts as links to their SVG files.

use super::outline::{Block, Numbered, encode_link};
use crate::table::Table;
use crate::text::sanitize_text;

pub(crate) fn render_markdown(blocks: &[Block]) -> String {
    let rendered: Vec<String> = blocks.iter().map(render_block).filter(|text| !text.is_empty()).collect();
    rendered.join("\n\n") + "\n"
}

fn render_block(block: &Block) -> String {
    match block {
        Block::Heading(level, text, _) => format!("{} {}", "#".repeat(*level), escape(text)),
        Block::Contents(sections) => render_list(sections.iter().map(|(section, _)| {
            format!(
                "**{}:** {}",
                escape(&section.title),
                escape(section.answer.first().map_or("", String::as_str))
            )
        })),
        Block::PageBreak => String::new(),
        Block::Answer(text) | Block::Subtitle(text) | Block::Paragraph(text) => escape(text),
        Block::Alert(text, _) => format!("> {text}: see below."),
        Block::Headlines(headlines) => render_list(headlines.iter().map(|headline| {
            let detail = if headline.detail.is_empty() {
                String::new()
            } else {
                format!(" ({})", escape(&headline.detail))
            };
            format!("{}: **{}**{detail}", escape(&headline.label), escape(&headline.value))
        })),
        Block::List(entries) => render_list(entries.iter().map(|entry| escape(entry))),
        Block::Chart(numbered) => {
            let chart = numbered.item;
            let image = format!("![{}]({})", escape(&chart.alt), encode_link(&numbered.path("svg")));
            let title = escape(chart.title.trim_end_matches('.'));
            format!("{image}\n\n**Figure {}. {title}.** {}", numbered.number, escape(&chart.caption))
                .trim_end()
                .to_owned()
        }
        Block::Table(numbered) => render_table(numbered),
        Block::Warnings(warnings) => render_list(
            warnings.iter().map(|warning| format!("{} (`{}`)", escape(&warning.message), warning.code)),
        ),
        Block::Checks(checks) => render_list(checks.iter().map(|check| {
            let outcome = if check.passed { "Passed" } else { "Not passed" };
            format!("**{outcome}:** {}. {}", escape(check.name.trim_end_matches('.')), escape(&check.detail))
        })),
        Block::Facts(facts) => {
            render_list(facts.iter().map(|(name, value)| format!("{}: {}", escape(name), escape(value))))
        }
        Block::Files(paths) => {
            let links: Vec<String> = paths.iter().map(|path| render_file_link(path)).collect();
            format!("Saved beside this page: {}", links.join(", "))
        }
    }
}

fn render_list(entries: impl Iterator<Item = String>) -> String {
    entries.map(|entry| format!("- {}", entry.trim_end())).collect::<Vec<_>>().join("\n")
}

fn render_file_link(path: &str) -> String {
    format!("[{}]({})", escape(path), encode_link(path))
}

fn render_table(numbered: &Numbered<Table>) -> String {
    let (table, csv) = (numbered.item, numbered.path("csv"));
    let rows = table.format_rows();
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let escaped = |cells: &Vec<String>| line(cells.iter().map(|cell| escape(cell)).collect());
    let alignments =
        table.columns.iter().map(|column| if column.aligns_right() { "---:" } else { "---" }.to_owned());
    let mut lines = vec![
        format!("**Table {}.** {} [CSV]({})\n", numbered.number, escape(&table.caption), encode_link(&csv)),
        line(table.columns.iter().map(|column| escape(column.header())).collect()),
        line(alignments.collect()),
    ];
    lines.extend(rows.iter().map(escaped));
    lines.extend(
        numbered
            .format_omission(rows.len())
            .map(|omission| format!("\n{omission} {}.", render_file_link(&csv))),
    );
    lines.join("\n")
}

/// Escapes `text` so that a Markdown renderer shows it literally: no markup, list, formula or link.
pub fn escape(text: &str) -> String {
    let text = sanitize_text(text);
    let text = text.trim();
    let leading_digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let mut escaped = String::with_capacity(text.len());
    for (index, character) in text.char_indices() {
        let (before, after) = (&text[..index], &text[index + character.len_utf8()..]);
        let is_markup = match character {
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '#' | '$' | '@' | '{' => true,
            '_' => !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)),
            '-' | '+' => index == 0 && !after.starts_with(|next: char| next.is_ascii_digit()),
            '.' | ')' if index > 0 && index == leading_digits => after.is_empty() || after.starts_with(' '),
            '.' => before.get(index.saturating_sub(3)..).is_some_and(|word| word.eq_ignore_ascii_case("www")),
            ':' => after.starts_with("//"),
            _ => false,
        };
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            _ if is_markup => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped() {
        for (text, expected) in [
            ("<b>A|B</b>", r"&lt;b&gt;A\|B&lt;/b&gt;"),
            ("![x](y) *z* _w_ $a$", r"!\[x\](y) \*z\* \_w\_ \$a\$"),
            ("    - one\n# two", r"\- one \# two"),
            ("12. row", r"12\. row"),
            ("https://a.example WWW.b.example", r"https\://a.example WWW\.b.example"),
        ] {
            assert_eq!(escape(text), expected);
        }
    }

    #[test]
    fn ordinary_text_is_unchanged() {
        for text in ["weight_g (北区): 90%", "-1,234.5", "3.14"] {
            assert_eq!(escape(text), text);
        }
    }
}

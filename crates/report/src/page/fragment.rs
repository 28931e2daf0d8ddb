//! A report's content without its directory: HTML to embed in another page, and its tables and charts by name.

use maud::{Html, html};

use super::html::render_block;
use super::outline::{Block, build_outline};
use crate::chart::Chart;
use crate::document::Report;
use crate::error::ReportError;
use crate::table::Table;

/// Overrides for a host page, which has its own colours and table styles, and none of the linked files.
const EMBEDDED_STYLE: &str = "
& { max-width: 752px; padding: 1rem; }
h1 { margin-top: 0; font-size: 1.4rem; }
table { color: inherit; table-layout: auto; }
tbody tr { background: none !important; }
.download, .alert { display: none; }
.on-page { display: block; }";

impl Report {
    /// The page up to its provenance as one `div`, for a notebook. Its style rules apply only inside it.
    ///
    /// # Errors
    /// If a chart cannot be drawn.
    pub fn render_fragment(&self) -> Result<String, ReportError> {
        let render = |item: &Block| match item {
            Block::Chart(numbered) => {
                let chart = numbered.item;
                let svg = Html::from_already_escaped(chart.to_svg()?);
                Ok(html! { figure { (svg) figcaption { strong { (chart.title) } " " (chart.caption) } } })
            }
            other => render_block(other),
        };
        let blocks = build_outline(self);
        let is_heading = |item: &Block| matches!(item, Block::Heading(..));
        let provenance_index = blocks.iter().rposition(is_heading).unwrap_or(blocks.len());
        let body: Vec<Html> = blocks[..provenance_index].iter().map(render).collect::<Result<_, _>>()?;
        let rules = include_str!("page.css").replace(":root {", "& {").replace("\nbody {", "\n& {");
        let style = Html::from_already_escaped(format!(".windrow-report {{\n{rules}{EMBEDDED_STYLE}\n}}"));
        Ok(html! { div.windrow-report { style { (style) } @for item in body { (item) "\n" } } }.into_string())
    }

    /// Each table, with the stem of its file in `tables/`.
    pub fn list_tables(&self) -> Vec<(String, &Table)> {
        let to_entry = |item| match item {
            Block::Table(table) => Some((get_stem(&table.path("")), table.item)),
            _ => None,
        };
        build_outline(self).into_iter().filter_map(to_entry).collect()
    }

    /// Each chart, with the stem of its file in `charts/`.
    pub fn list_charts(&self) -> Vec<(String, &Chart)> {
        let to_entry = |item| match item {
            Block::Chart(chart) => Some((get_stem(&chart.path("")), chart.item)),
            _ => None,
        };
        build_outline(self).into_iter().filter_map(to_entry).collect()
    }
}

fn get_stem(path: &str) -> String {
    path.split_once('/').map_or(path, |(_, name)| name).trim_suffix('.').to_owned()
}

#[cfg(test)]
mod tests {
    use crate::column::Column;
    use crate::document::{Part, Report, Section};
    use crate::table::Table;

    #[test]
    fn fragment_has_escaped_tables_and_scoped_style_without_provenance() {
        let table = Table::new("By block", "", [Column::text("Block", ["<b>East"])]).unwrap();
        let section = Section { parts: vec![Part::new("Blocks").table(table)], ..Section::default() };
        let report = Report { sections: vec![section], ..Report::default() };
        let fragment = report.render_fragment().unwrap();
        assert!(fragment.starts_with("<div class=\"windrow-report\"><style>.windrow-report {"));
        assert!(fragment.contains("&lt;b&gt;East"));
        assert!(![":root", "\nbody", "results.json"].iter().any(|text| fragment.contains(text)));
        assert_eq!(report.list_tables()[0].0, "by-block");
    }
}

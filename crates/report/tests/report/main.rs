//! Reports through the public interface: saved to a directory, and opened in a browser.

mod browser;
mod output_directory;
mod page;

use windrow_report::chart::{self, Interval};
use windrow_report::{
    Check, Column, Format, Headline, Input, Part, Provenance, Report, Section, Table, Warning,
};

/// A formula, markup in HTML, SVG and Markdown, a path, and three scripts.
const HOSTILE_NAME: &str = "=1+1 </svg><img src=x onerror=alert(1)>|[a](b) ../北区 مزرعة";

/// A report with `name` in every text field, and a table of `row_count` rows.
fn build_report(name: &str, row_count: u32) -> Report {
    let numbers = || (1..=row_count).map(|row| f64::from(row) * 1000.0 / 3.0);
    let names = Column::text(name, vec![name; row_count as usize]);
    let number_columns = (0..9).map(|_| Column::numbers("Weight (kg)", numbers(), Format::Integer));
    let table = Table::new(name, name, [names].into_iter().chain(number_columns)).unwrap();
    let interval = Interval { label: name.into(), lower: 1.0, middle: 2.0, upper: row_count.into() };
    let section = Section {
        title: name.into(),
        answer: vec![name.into()],
        headlines: vec![Headline::new(name, name, name)],
        lead_chart: Some(chart::intervals(name, name, name, &[interval]).with_caption(name)),
        parts: vec![Part::new(name).text(name).list([name]).table(table)],
        warnings: vec![Warning::new("odd-name", name)],
        checks: vec![Check::new(name, false, name)],
        method: vec![name.into()],
        ..Section::default()
    };
    let provenance = Provenance {
        version: "1.2.3".into(),
        seed: 42,
        settings: vec![(name.into(), name.into())],
        inputs: vec![Input { name: name.into(), sha256: "ab".repeat(32) }],
    };
    let results = serde_json::json!({ "rows": row_count });
    Report { title: name.into(), sections: vec![section], provenance, results, ..Report::default() }
}

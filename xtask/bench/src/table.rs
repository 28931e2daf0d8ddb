//! Markdown tables of results, and the formatting of their numbers.

use std::fmt;

use anyhow::Result;

pub struct Table {
    header: &'static [&'static str],
    rows: Vec<Vec<String>>,
    has_failures: bool,
}

impl Table {
    pub fn new(header: &'static [&'static str]) -> Self {
        Self { header, rows: Vec::new(), has_failures: false }
    }

    /// Runs one row and shows it as progress. A failure is reported and leaves the other rows to run.
    pub fn add(&mut self, name: &str, measure_cells: impl FnOnce() -> Result<Vec<String>>) {
        eprintln!("{name}");
        let cells = measure_cells().unwrap_or_else(|error| {
            eprintln!("  error: {error:#}");
            self.has_failures = true;
            vec!["failed".to_owned()]
        });
        eprintln!("  {}", cells.join(" | "));
        let mut row = [vec![name.to_owned()], cells].concat();
        row.resize(self.header.len(), String::new());
        self.rows.push(row);
    }

    pub fn has_failures(&self) -> bool {
        self.has_failures
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return Ok(());
        }
        writeln!(f, "\n| {} |\n|{}", self.header.join(" | "), " --- |".repeat(self.header.len()))?;
        self.rows.iter().try_for_each(|row| writeln!(f, "| {} |", row.join(" | ")))
    }
}

/// Two significant digits, or all of those before the point: timings are rarely more repeatable.
fn format_rounded(value: f64) -> String {
    format!("{value:.*}", (1.0 - value.log10().floor()).clamp(0.0, 6.0) as usize)
}

pub fn format_duration(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{} s", format_rounded(seconds)),
        1e-3.. => format!("{} ms", format_rounded(seconds * 1e3)),
        _ => format!("{} µs", format_rounded(seconds * 1e6)),
    }
}

pub fn format_rate(per_second: f64) -> String {
    match per_second {
        1e6.. => format!("{}M ESS/s", format_rounded(per_second / 1e6)),
        1e3.. => format!("{}k ESS/s", format_rounded(per_second / 1e3)),
        _ => format!("{} ESS/s", format_rounded(per_second)),
    }
}

pub fn format_ratio(ratio: f64) -> String {
    format!("{}×", format_rounded(ratio))
}

/// A whole number with commas between its thousands.
pub fn format_grouped(count: usize) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", format_grouped(count / 1000), count % 1000)
    }
}

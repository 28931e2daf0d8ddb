//! Markdown tables, and the formatting of their cells.

use std::fmt;

pub struct Table {
    pub title: &'static str,
    header: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(title: &'static str, header: &'static [&'static str]) -> Self {
        Self { title, header, rows: Vec::new() }
    }

    pub fn push_row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "## {}\n\n| {} |", self.title, self.header.join(" | "))?;
        writeln!(f, "|{}", " --- |".repeat(self.header.len()))?;
        self.rows.iter().try_for_each(|row| writeln!(f, "| {} |", row.join(" | ")))
    }
}

/// The number of trials to run at `effort` percent of `documented_count`.
pub fn scale_trial_count(documented_count: u64, effort: u64) -> u64 {
    (documented_count * effort).div_ceil(100)
}

/// Empty for NaN, which marks a metric that does not apply.
pub fn format_percent(fraction: f64) -> String {
    if fraction.is_nan() { String::new() } else { format!("{:.1}%", 100.0 * fraction) }
}

/// Empty for NaN, which marks a metric that does not apply.
pub fn format_ratio(ratio: f64) -> String {
    if ratio.is_nan() { String::new() } else { format!("{ratio:.2}") }
}

pub fn compute_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

pub fn compute_geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    compute_mean(values.map(f64::ln)).exp()
}

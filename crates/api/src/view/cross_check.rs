//! The normal model's parameters on a grid, beside the same by NUTS.

use crate::result::cross_check::CrossCheck;

use windrow_report::{Check, Column, Format};

pub(super) fn columns(checks: &[CrossCheck]) -> Vec<Column> {
    let column = |header: &str, value: fn(&CrossCheck) -> Option<f64>| {
        let format = |check: &CrossCheck| Format::Uncertainty((check.grid.upper - check.grid.lower) / 40.0);
        Column::with_row_formats(header, checks.iter().map(|check| (value(check), format(check))))
    };
    vec![
        Column::text("Parameter", checks.iter().map(|check| &check.name)),
        column("Grid mean", |check| check.grid.mean),
        column("NUTS mean", |check| check.nuts.summary.mean),
        column("Grid sd", |check| check.grid.sd),
        column("NUTS sd", |check| check.nuts.summary.sd),
        Column::numbers("R-hat", checks.iter().map(|check| check.nuts.diagnostics.rhat), Format::Decimals(3)),
        Column::text("Agree", checks.iter().map(|check| if check.agrees { "yes" } else { "no" })),
    ]
}

/// Nothing if there was no cross-check.
pub(super) fn verdict(checks: &[CrossCheck]) -> Option<Check> {
    let agreeing = checks.iter().filter(|check| check.agrees).count();
    let detail = format!("{agreeing} of {} parameters agree within Monte Carlo error.", checks.len());
    (!checks.is_empty()).then(|| Check::new("NUTS agrees with the grid", agreeing == checks.len(), detail))
}

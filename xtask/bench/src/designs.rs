//! Field sheets of limbs, sides, panels and quick counts.

use anyhow::Result;
use windrow_sheet::OutputTable;

use crate::inputs::sample;

/// How a crew counts each block.
#[derive(Clone, Copy)]
pub enum Design {
    /// Four of twelve limbs on ten trees.
    Limbs,
    /// One side of ten trees.
    OneSide,
    /// Ten panels of three to five trees.
    Panels,
    /// Thirty quick counts by three counters, six of them with a careful count.
    QuickCounts,
}

impl Design {
    /// A sheet for blocks named `B0`, `B1` and so on.
    pub fn build_sheet(self, block_count: usize) -> Result<OutputTable<'static>> {
        let (unit_header, unit_count, rows_per_unit) = match self {
            Self::Limbs => ("tree", 10, 4),
            Self::OneSide => ("tree", 10, 1),
            Self::Panels => ("panel", 10, 1),
            Self::QuickCounts => ("tree", 30, 1),
        };
        let rows = || 0..block_count * unit_count * rows_per_unit;
        let (means, errors) =
            (sample("gamma(8,0.1)", rows().len())?, sample("gamma(16,16)", 2 * rows().len())?);
        let get_mean = |row: usize| means[row / rows_per_unit];
        let get_count = |row: usize, scale: f64| (scale * get_mean(row) * errors[rows().len() + row]).round();
        let list_counts =
            |get_scale: fn(usize) -> f64| Vec::from_iter(rows().map(|row| get_count(row, get_scale(row))));
        let table = OutputTable::new()
            .text("block", rows().map(|row| format!("B{}", row / (unit_count * rows_per_unit))))
            .integers(unit_header, rows().map(|row| (row / rows_per_unit) as i64));
        Ok(match self {
            Self::Limbs => table
                .integers("limb", rows().map(|row| (row % rows_per_unit) as i64))
                .integers("limbs", rows().map(|_| 12))
                .numbers("count", list_counts(|_| 0.25)),
            Self::OneSide => {
                table.text("side", rows().map(|_| "east")).numbers("count", list_counts(|_| 0.5))
            }
            Self::Panels => table
                .integers("vines", rows().map(|row| 3 + (row % 3) as i64))
                .numbers("count", list_counts(|row| 3.0 + (row % 3) as f64)),
            Self::QuickCounts => {
                let format_count = |row: usize| match row % 5 {
                    0 => get_mean(row).round().to_string(),
                    _ => String::new(),
                };
                table
                    .text("counter", rows().map(|row| format!("C{}", row % 3)))
                    .numbers("quick_count", list_counts(|row| 0.5 + 0.1 * (row % 3) as f64))
                    .text("count", rows().map(format_count))
            }
        })
    }
}

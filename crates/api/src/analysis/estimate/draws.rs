//! The table of `--save-draws`.

use windrow_crop::{Harvest, Measure};
use windrow_sheet::OutputTable;

fn get_column_name(measure: Measure) -> &'static str {
    match measure {
        Measure::Fruit => "fruit",
        Measure::Weight => "weight_kg",
    }
}

/// A row for each simulated harvest: the farm's net totals, each block's as in `fruit[East]`, and each
/// variety's as in `fruit[variety=Gala]`.
pub fn build_draws_table(harvest: &Harvest) -> OutputTable<'_> {
    let mut table = OutputTable::new();
    for measure in Measure::ALL {
        if let Some(draws) = harvest.draws.get(measure) {
            table = table.numbers(get_column_name(measure), draws.as_slice());
        }
    }
    let blocks = harvest.blocks.iter().enumerate().map(|(index, block)| (block.name.clone(), vec![index]));
    let varieties = harvest
        .varieties
        .iter()
        .map(|variety| (format!("variety={}", variety.name), variety.block_indices.clone()));
    for (label, indices) in blocks.chain(varieties) {
        for measure in Measure::ALL {
            if let Some(draws) = harvest.joint_draws.sum_selected_blocks(indices.iter().copied(), measure) {
                table = table.numbers(&format!("{}[{label}]", get_column_name(measure)), draws);
            }
        }
    }
    table
}

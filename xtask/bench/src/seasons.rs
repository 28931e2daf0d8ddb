//! Simulated sizes, histories and deliveries of a farm of twelve blocks.

use anyhow::Result;
use windrow_sheet::OutputTable;

use crate::inputs::sample;

pub const BLOCK_COUNT: usize = 12;
/// The trees of each block that are counted, and on which fruit are measured.
pub const SAMPLE_SIZE: usize = 10;
const TREE_COUNT: usize = BLOCK_COUNT * SAMPLE_SIZE;

fn list_blocks(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|index| format!("B{}", index % BLOCK_COUNT))
}

fn list_trees(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|index| format!("T{}", index % TREE_COUNT))
}

/// The options that give each block's number of trees.
pub fn format_tree_options() -> String {
    list_blocks(BLOCK_COUNT).map(|block| format!(" --trees {block}=500")).collect()
}

pub fn build_sheet() -> Result<OutputTable<'static>> {
    let table =
        OutputTable::new().text("block", list_blocks(TREE_COUNT)).text("tree", list_trees(TREE_COUNT));
    Ok(table.numbers("count", sample("negative-binomial(80,15)", TREE_COUNT)?))
}

/// A `second_fraction` of the fruit are from a second flowering, and every tenth fruit is also weighed.
pub fn build_sizes(fruit_count: usize, second_fraction: f64) -> Result<OutputTable<'static>> {
    let (noise, flowerings) =
        (sample("normal(0,1)", fruit_count + TREE_COUNT)?, sample("uniform(0,1)", fruit_count)?);
    let compute_diameter = |index: usize| {
        let mean = if flowerings[fruit_count - 1 - index] < second_fraction { 48.0 } else { 66.0 };
        let size = mean
            + 0.3 * (index % BLOCK_COUNT) as f64
            + 2.0 * noise[fruit_count + index % TREE_COUNT]
            + 4.0 * noise[index];
        (10.0 * size).round() / 10.0
    };
    let diameters: Vec<f64> = (0..fruit_count).map(compute_diameter).collect();
    let weigh = |(index, diameter): (usize, &f64)| {
        if index % 10 == 0 { (0.00046 * diameter.powi(3)).round() } else { f64::NAN }
    };
    let weights: Vec<f64> = diameters.iter().enumerate().map(weigh).collect();
    let table =
        OutputTable::new().text("block", list_blocks(fruit_count)).text("tree", list_trees(fruit_count));
    Ok(table
        .text("date", vec!["2027-01-10"; fruit_count])
        .numbers("diameter_mm", diameters)
        .numbers("weight_g", weights))
}

pub fn build_grades() -> OutputTable<'static> {
    let limits = [100.0, 120.0, 135.0, 150.0, 170.0, 190.0, 215.0, f64::NAN];
    let table = OutputTable::new().text("grade", ["163", "138", "125", "113", "100", "88", "80"]);
    let table = table.numbers("min_g", limits[..7].to_vec()).numbers("max_g", limits[1..].to_vec());
    table.numbers("carton_kg", vec![18.0; 7]).numbers("price", vec![30.0; 7])
}

pub fn build_history(season_count: usize) -> Result<OutputTable<'static>> {
    let row_count = season_count * BLOCK_COUNT;
    let table =
        OutputTable::new().integers("season", (0..row_count).map(|row| 1970 + (row / BLOCK_COUNT) as i64));
    let table = table.text("block", list_blocks(row_count)).numbers("forecast_kg", vec![6000.0; row_count]);
    Ok(table.numbers("actual_kg", sample("normal(6600,600)", row_count)?))
}

pub fn build_deliveries(row_count: usize) -> Result<OutputTable<'static>> {
    let weights =
        sample("normal(1,0.1)", row_count)?.into_iter().map(|weight| 72_000.0 * weight / row_count as f64);
    Ok(OutputTable::new()
        .text("block", list_blocks(row_count))
        .numbers("actual_kg", weights.collect::<Vec<_>>()))
}

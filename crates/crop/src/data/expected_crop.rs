//! What is known of each block's crop before any tree is counted. Plans allocate by it, so estimates must allow for it.

use super::survey::Block;

/// A block that was bare last season may crop in this one, so its expected crop is at least this fraction of
/// the farm's for its size.
const MIN_RELATIVE_CROP: f64 = 0.1;

/// Each block's expected crop, in some common unit: as stated, or else its area. A block that states none gets the
/// others' mean for its area, or for its trees. `None` if no block states one and some have no area.
pub fn estimate_relative_crops(blocks: &[Block]) -> Option<Vec<f64>> {
    let areas: Option<Vec<f64>> = blocks.iter().map(|block| block.hectares).collect();
    let sizes = areas.clone().or_else(|| blocks.iter().map(|block| Some(block.trees? as f64)).collect())?;
    let get_stated = |block: &Block| block.expected_crop.filter(|&crop| crop >= 0.0);
    let stated = || blocks.iter().zip(&sizes).filter_map(|(block, &size)| Some((get_stated(block)?, size)));
    let mean_rate = stated().map(|(crop, _)| crop).sum::<f64>() / stated().map(|(_, size)| size).sum::<f64>();
    let complete_crop = |(block, size): (&Block, &f64)| {
        get_stated(block).unwrap_or(mean_rate * size).max(MIN_RELATIVE_CROP * mean_rate * size)
    };
    if mean_rate.is_normal() { Some(blocks.iter().zip(&sizes).map(complete_crop).collect()) } else { areas }
}

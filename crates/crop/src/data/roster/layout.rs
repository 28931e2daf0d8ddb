//! Where a block's trees stand, as ranks, so that units, gaps and stray values do not matter.

use super::Roster;

/// A tree with its row and position, each as a rank from 0 within its block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TreeLocation {
    pub tree: u32,
    pub grid_position: [u32; 2],
}

/// The smallest rectangle that holds some locations.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub first: [u32; 2],
    pub extent: [u32; 2],
}

impl Bounds {
    pub fn from_locations<'a>(locations: impl Iterator<Item = &'a TreeLocation> + Clone) -> Self {
        let along = |axis: usize| locations.clone().map(move |location| location.grid_position[axis]);
        let first = [0, 1].map(|axis| along(axis).min().unwrap_or(0));
        Self { first, extent: [0, 1].map(|axis| along(axis).max().unwrap_or(0) - first[axis] + 1) }
    }
}

impl Roster {
    /// The row and position of each of a block's [`members`](Self::members), for a map. If the roster has no
    /// positions, trees stand along their row in the order listed.
    pub fn list_coordinates(&self, block: usize) -> Vec<Option<(f64, f64)>> {
        let get_coordinates = |TreeLocation { tree, grid_position: [_, order] }| {
            let tree = tree as usize;
            let position = if self.positions.is_some() { self.position(tree)? } else { f64::from(order + 1) };
            Some((self.row(tree)?, position))
        };
        self.locate_trees(block).into_iter().map(get_coordinates).collect()
    }

    /// A block's trees in the order listed. Without rows they form one row; without positions they stand
    /// along their row in the order listed.
    pub(crate) fn locate_trees(&self, block: usize) -> Vec<TreeLocation> {
        let members = self.members(block);
        let ranked = |column: &Option<Vec<f64>>| compute_ranks(column.as_deref()?, members);
        let rows = ranked(&self.rows).unwrap_or_else(|| vec![0; members.len()]);
        let positions = ranked(&self.positions).unwrap_or_else(|| rank_within_rows(&rows));
        let coordinates = rows.into_iter().zip(positions);
        members
            .iter()
            .zip(coordinates)
            .map(|(&tree, coordinate)| TreeLocation { tree, grid_position: coordinate.into() })
            .collect()
    }
}

/// Each member's rank among the distinct values; a gap takes the value before it. `None` if all are gaps.
fn compute_ranks(values: &[f64], members: &[u32]) -> Option<Vec<u32>> {
    let listed = members.iter().map(|&tree| values[tree as usize]);
    let mut last = listed.clone().find(|value| value.is_finite())?;
    let fill = |value: f64| {
        last = if value.is_finite() { value } else { last };
        last
    };
    let filled: Vec<f64> = listed.map(fill).collect();
    let mut distinct = filled.clone();
    distinct.dedup();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    Some(filled.iter().map(|value| distinct.partition_point(|other| other < value) as u32).collect())
}

fn rank_within_rows(rows: &[u32]) -> Vec<u32> {
    let mut listed = vec![0; rows.len()];
    let next = |&row: &u32| {
        listed[row as usize] += 1;
        listed[row as usize] - 1
    };
    rows.iter().map(next).collect()
}

/// Sorts along a Hilbert curve, on which any run of locations is a compact piece of the field.
pub(crate) fn sort_along_hilbert_curve(locations: &mut [TreeLocation]) {
    let last = locations
        .iter()
        .map(|location| location.grid_position[0].max(location.grid_position[1]))
        .max()
        .unwrap_or(0);
    let levels = u32::BITS - last.leading_zeros();
    locations.sort_by_cached_key(|location| compute_hilbert_index(location.grid_position, levels));
}

fn compute_hilbert_index([mut x, mut y]: [u32; 2], levels: u32) -> u64 {
    let mut distance = 0;
    for level in (0..levels).rev() {
        let (right, top) = (x >> level & 1, y >> level & 1);
        distance = distance << 2 | u64::from((3 * right) ^ top);
        // The two lower quadrants hold the curve reflected about one diagonal or the other.
        if top == 0 {
            (x, y) = if right == 1 { (!y, !x) } else { (y, x) };
        }
    }
    distance
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::roster::RosterColumns;

    #[test]
    fn the_curve_steps_between_neighbours() {
        let mut locations = Roster::from_rows(16, 16).unwrap().locate_trees(0);
        sort_along_hilbert_curve(&mut locations);
        let step = |pair: &[TreeLocation]| {
            (0..2).map(|i| pair[0].grid_position[i].abs_diff(pair[1].grid_position[i])).sum::<u32>()
        };
        assert!(locations.windows(2).all(|pair| step(pair) == 1));
    }

    #[test]
    fn gaps_and_missing_positions_follow_the_listing() {
        let roster = Roster::new(RosterColumns {
            trees: ["a", "b", "c", "d", "e"].iter().collect(),
            rows: Some(vec![f64::NAN, 900.0, -2.5, f64::NAN, 900.0]),
            ..RosterColumns::default()
        });
        let coordinates: Vec<_> =
            roster.unwrap().locate_trees(0).iter().map(|location| location.grid_position).collect();
        assert_eq!(coordinates, [[1, 0], [1, 1], [0, 0], [0, 1], [1, 2]]);
    }
}

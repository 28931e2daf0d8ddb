//! A few posterior draws of all parameters, from which predictions are averaged.

use rayon::prelude::*;
use windrow_dist::vector;

use crate::mixture::data::interval::Interval;
use crate::mixture::data::observations::Observation;
use crate::mixture::data::recording::Recording;
use crate::mixture::error::MixtureError;
use crate::mixture::family::component::Support;
use crate::mixture::model::cells::Cells;
use crate::mixture::model::likelihood::Allocation;
use crate::mixture::model::spec::{Model, Parameters};
use crate::mixture::select::families::{BLOCK_LENGTH, find_support_error};
use crate::mixture::size::Size;

/// The draws that are kept.
pub const KEPT_DRAW_COUNT: usize = 250;

/// Evenly thinned draws, with components in their reported order.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Fitted {
    pub model: Model,
    pub size: Size,
    pub recording: Recording,
    /// The indices of each group's components.
    pub groups: Vec<Vec<usize>>,
    pub draws: Vec<Parameters>,
}

/// At most `count` of the `draws`, evenly spread.
pub fn thin_draws(draws: &[Parameters], count: usize) -> Vec<&Parameters> {
    draws.iter().step_by(draws.len().div_ceil(count)).collect()
}

impl Fitted {
    /// The index of a class's group; the extra zeros follow the groups.
    pub fn find_group(&self, class: usize) -> usize {
        self.groups.iter().position(|members| members.contains(&class)).unwrap_or(self.groups.len())
    }

    /// The number of groups, with the extra zeros as one more.
    pub fn get_column_count(&self) -> usize {
        self.groups.len() + usize::from(self.model.zero_inflated)
    }

    /// Each group's mean posterior probability for each row.
    pub fn compute_memberships(&self, rows: &[Observation]) -> Result<Vec<Vec<f64>>, MixtureError> {
        self.average_allocations(rows, |_, _| {})
    }

    /// Each group's mean share times probability or density at each row.
    pub fn compute_densities(&self, rows: &[Observation]) -> Result<Vec<Vec<f64>>, MixtureError> {
        self.average_allocations(rows, |Allocation { weights, ln_masses, .. }, cells| {
            vector::exp_in_place(ln_masses);
            for (mass, row) in
                ln_masses.iter_mut().zip(&cells.intervals).filter(|(_, row)| row.width().is_normal())
            {
                *mass /= row.width();
            }
            weights.iter_mut().zip(ln_masses.iter().cycle()).for_each(|(weight, mass)| *weight *= mass);
        })
    }

    /// The mean over the draws of each row's allocation, after `adjust` has changed it.
    fn average_allocations(
        &self,
        rows: &[Observation],
        adjust: impl Fn(&mut Allocation, &Cells) + Sync,
    ) -> Result<Vec<Vec<f64>>, MixtureError> {
        let family = self.model.family;
        let size = match family.spec().support {
            Support::Successes => Size::Trials,
            Support::Counts => Size::Exposure,
            _ => Size::None,
        };
        for (index, row) in rows.iter().enumerate() {
            if let Some(kind) = find_support_error(family, row, true).or(row.find_error(size)) {
                return Err(MixtureError::Entry { index, kind });
            }
        }
        let average_block = |block: &[Observation]| {
            let intervals: Vec<Interval> =
                block.iter().map(|row| self.recording.to_interval(&row.times(1))).collect();
            let cells = Cells::new(family, &intervals, self.recording.truncation);
            let (mut allocation, mut sums) =
                (Allocation::default(), vec![vec![0.0; block.len()]; self.get_column_count()]);
            for draw in &self.draws {
                allocation.compute_responsibilities(&cells, draw);
                adjust(&mut allocation, &cells);
                for class in 0..self.model.classes() {
                    sums[self.find_group(class)]
                        .iter_mut()
                        .zip(allocation.get_weights(class))
                        .for_each(|(sum, weight)| *sum += weight);
                }
            }
            sums
        };
        let blocks: Vec<Vec<Vec<f64>>> = rows.par_chunks(BLOCK_LENGTH).map(average_block).collect();
        let join_column = |column: usize| {
            // Anything this small is the floor that keeps the vector exponential from underflowing.
            let sums = blocks.iter().flat_map(|block| &block[column]);
            sums.map(|&sum| if sum < 1e-120 { 0.0 } else { sum / self.draws.len() as f64 }).collect()
        };
        Ok((0..self.get_column_count()).map(join_column).collect())
    }
}

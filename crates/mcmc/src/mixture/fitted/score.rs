//! Scores new rows against a fit of one column.

use rayon::prelude::*;
use windrow_dist::vector;

use super::predict::{Fitted, thin_draws};
use crate::mixture::data::interval::Interval;
use crate::mixture::data::observations::{Censoring, Observation};
use crate::mixture::error::MixtureError;
use crate::mixture::model::cells::Cells;
use crate::mixture::model::likelihood::Allocation;
use crate::mixture::model::spec::Parameters;
use crate::mixture::prediction::{OUTLIER_TAIL_PROBABILITY, Predictions};
use crate::mixture::select::families::find_support_error;
use crate::mixture::size::Size;

/// The number of draws over which a row's tail probability is averaged.
const TAIL_DRAW_COUNT: usize = 8;
/// The number of rows in one parallel task.
const TASK_ROWS: usize = 256;

impl Fitted {
    /// The name of a field that does not suit a model with `group_count` groups.
    pub fn find_invalid_field(&self, group_count: usize) -> Option<&'static str> {
        let mut members = self.groups.concat();
        members.sort_unstable();
        let is_valid_draw = |draw: &Parameters| {
            (draw.components.len(), draw.ln_weights.len()) == (self.model.components, self.model.classes())
                && (draw.ln_weights.iter().map(|ln_weight| ln_weight.exp()).sum::<f64>() - 1.0).abs() < 1e-6
        };
        let checks = [
            ("groups", self.groups.len() == group_count && members.into_iter().eq(0..self.model.components)),
            ("recording", self.recording.is_valid()),
            ("draws", !self.draws.is_empty() && self.draws.iter().all(is_valid_draw)),
        ];
        checks.into_iter().find(|(_, is_valid)| !is_valid).map(|(name, _)| name)
    }

    /// Scores `rows`, in which a NaN value is missing.
    pub fn predict(&self, rows: &[Observation]) -> Result<Predictions, MixtureError> {
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| !row.value.is_nan()) {
            if let Some(kind) = row.find_error(self.size) {
                return Err(MixtureError::Entry { index, kind });
            }
        }
        let parts = rows.par_chunks(TASK_ROWS).map(|rows| self.predict_batch(rows)).collect();
        Ok(Predictions::concatenate(self.get_column_count(), parts))
    }

    /// The interval of a row that the model can produce.
    fn to_possible_interval(&self, row: &Observation) -> Option<Interval> {
        let size = if self.size == Size::None { 1.0 } else { row.size };
        let row = Observation { frequency: 1.0, size, ..*row };
        let interval = self.recording.to_interval(&row);
        let is_truncated = self.recording.truncation.is_some_and(|(lower, upper)| {
            interval.upper() <= lower && row.value < lower || interval.lower() >= upper && row.value > upper
        });
        (!row.value.is_nan() && !is_truncated && find_support_error(self.model.family, &row, true).is_none())
            .then_some(interval)
    }

    fn predict_batch(&self, rows: &[Observation]) -> Predictions {
        let possible: Vec<Option<Interval>> = rows.iter().map(|row| self.to_possible_interval(row)).collect();
        let intervals: Vec<Interval> = possible.iter().flatten().copied().collect();
        let cells = Cells::new(self.model.family, &intervals, self.recording.truncation);
        let (class_count, draw_count) = (self.get_column_count(), self.draws.len());
        let (mut sums, mut ln_masses) =
            (vec![0.0; intervals.len() * class_count], vec![0.0; intervals.len() * draw_count]);
        let mut allocation = Allocation::default();
        for (index, draw) in self.draws.iter().enumerate().filter(|_| !intervals.is_empty()) {
            allocation.compute_responsibilities(&cells, draw);
            for class in 0..self.model.classes() {
                let sums = sums[self.find_group(class)..].iter_mut().step_by(class_count);
                sums.zip(allocation.get_weights(class)).for_each(|(sum, weight)| *sum += weight);
            }
            ln_masses[index..]
                .iter_mut()
                .step_by(draw_count)
                .zip(&allocation.ln_masses)
                .for_each(|(slot, value)| *slot = *value);
        }
        sums.iter_mut().for_each(|sum| *sum /= draw_count as f64);
        let mut results = sums.chunks(class_count).zip(ln_masses.chunks_mut(draw_count));
        let (mut predictions, tail_draws) =
            (Predictions::new(class_count), thin_draws(&self.draws, TAIL_DRAW_COUNT));
        for (row, interval) in rows.iter().zip(possible) {
            match interval.and_then(|interval| Some((interval, results.next()?))) {
                None if row.value.is_nan() => predictions.push_empty(),
                None => predictions.push(&vec![f64::NAN; class_count], f64::NEG_INFINITY, true),
                Some((interval, (probabilities, ln_masses))) => {
                    let max = ln_masses.iter().copied().fold(f64::MIN, f64::max);
                    ln_masses.iter_mut().for_each(|value| *value -= max);
                    vector::exp_in_place(ln_masses);
                    let is_rounded = row.censoring == Censoring::None && interval.width().is_normal();
                    let divisor = draw_count as f64 * if is_rounded { interval.width() } else { 1.0 };
                    let ln_density = max + (vector::sum_by(ln_masses, |mass| mass) / divisor).ln();
                    predictions.push(probabilities, ln_density, is_outlier(&cells, &tail_draws, &interval));
                }
            }
        }
        predictions
    }
}

/// Whether the two-sided tail probability of `row` in the class that suits it best, averaged over `draws`, is small.
fn is_outlier(cells: &Cells, draws: &[&Parameters], row: &Interval) -> bool {
    let mut total = 0.0;
    draws.iter().all(|draw| {
        let [below, through] =
            [row.lower(), row.upper()].map(|edge| cells.iterate_cumulative(draw, edge, row.size));
        let tails = below.zip(through).zip(&draw.ln_weights).map(|((below, through), ln_weight)| {
            2.0 * through.min(ln_weight.exp() - below) / ln_weight.exp()
        });
        total += tails.fold(0.0, f64::max);
        total < OUTLIER_TAIL_PROBABILITY * draws.len() as f64
    })
}

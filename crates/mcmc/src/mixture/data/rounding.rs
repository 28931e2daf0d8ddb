//! The step to which values were rounded.

use std::f64::consts::TAU;

use windrow_dist::linspace;

use super::interval::{Interval, sum_frequencies};
use super::observations::find_weighted_median;

/// Fewer distinct values than this share a coarse step too easily by probability.
const MIN_LATTICE_VALUES: usize = 4;
/// The fraction of rows that must lie on a step for the others to count as strays.
const MIN_ON_STEP: f64 = 0.9;

/// The minimum number of values that can show a lattice from another unit, and the most terms spent in the search for it.
const MIN_CONVERTED_VALUES: usize = 12;
const MAX_SCAN_TERMS: f64 = 1e6;

/// How values were rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Rounding {
    /// The step, or zero if nothing shows one.
    pub step: f64,
    /// A value that lies on the step.
    origin: f64,
    /// The step of the values that lie between the steps.
    fine_step: f64,
    /// One such value, if nearly all others lie on the step.
    pub stray: Option<f64>,
}

impl Rounding {
    /// Every value has this step.
    pub fn uniform(step: f64) -> Self {
        Self { step, origin: 0.0, fine_step: step, stray: None }
    }

    /// The rounding of the sorted, distinct `rows`, which are merged where they differ only by the noise of
    /// arithmetic. It comes from gaps, not digits, and so follows any change of unit or origin.
    pub fn infer(rows: &mut Vec<Interval>) -> Self {
        if rows.is_empty() {
            return Self::default();
        }
        // Tight groups look like noise too, so more is merged only if it leaves enough values to show a step.
        let merged = merge_noise(rows, 1e-9);
        *rows = if merged.len() < MIN_LATTICE_VALUES { merge_noise(rows, 1e-13) } else { merged };
        let (fine_step, is_lattice) = find_common_step(rows);
        let Some((step, origin)) = find_step_of_ties(rows).filter(|(step, _)| *step > 1.5 * fine_step) else {
            return Self::uniform(fine_step);
        };
        // The commonest value lies on any step, and so is no evidence for this one.
        let others = rows.iter().filter(|row| row.value != origin);
        let is_off_step = |row: &&Interval| !is_multiple(row.value - origin, step);
        let is_on_step = |min_frequency: f64| {
            let rows = others.clone().filter(move |row| row.frequency >= min_frequency);
            sum_frequencies(rows.clone().filter(is_off_step)) <= (1.0 - MIN_ON_STEP) * sum_frequencies(rows)
        };
        if is_on_step(0.0) {
            Self { step, origin, fine_step, stray: others.clone().find(is_off_step).map(|row| row.value) }
        } else if !is_lattice && is_on_step(2.0) {
            // Some rows were rounded, and the rest kept all their digits.
            Self { step, origin, fine_step, stray: None }
        } else if let Some(step) = is_lattice.then(|| restore_converted(rows, step, fine_step)).flatten() {
            Self::uniform(step)
        } else {
            Self::uniform(fine_step)
        }
    }

    pub fn is_valid(&self) -> bool {
        self.step >= 0.0 && self.fine_step >= 0.0
    }

    /// The width of the interval that rounds to `value`.
    pub fn get_width(&self, value: f64) -> f64 {
        if self.step == self.fine_step || is_multiple(value - self.origin, self.step) {
            self.step
        } else {
            self.fine_step
        }
    }
}

/// Finds values that were rounded, converted to another unit and rounded again to `fine_step`, as inches are to
/// whole centimetres. If they are such, moves `rows` back to the first lattice and returns its step, which is
/// near `usual_gap`.
fn restore_converted(rows: &mut Vec<Interval>, usual_gap: f64, fine_step: f64) -> Option<f64> {
    // The commonest value may be a spike, which would lie on any lattice.
    let commonest = rows.iter().max_by(|a, b| a.frequency.total_cmp(&b.frequency))?.value;
    let others: Vec<&Interval> = rows.iter().filter(|row| row.value != commonest).collect();
    let (row_count, span) =
        (sum_frequencies(others.iter().copied()), rows[rows.len() - 1].value - rows[0].value);
    let (min_rate, max_rate) =
        (1.0 / (usual_gap + fine_step), 1.0 / (usual_gap - fine_step).max(2.2 * fine_step));
    let scan_length = (8.0 * span * (max_rate - min_rate)).ceil();
    if others.len() < MIN_CONVERTED_VALUES
        || row_count < 2.0 * others.len() as f64
        || scan_length * others.len() as f64 > MAX_SCAN_TERMS
    {
        return None;
    }
    // The periodogram's highest peak is at the lattice's points for each unit, and its phase gives their origin.
    let compute_amplitude = |rate: f64| {
        let terms =
            others.iter().map(|row| (row.frequency, (TAU * rate * (row.value - commonest)).sin_cos()));
        let (sine, cosine) = terms
            .fold((0.0, 0.0), |sums, (weight, (sin, cos))| (sums.0 + weight * sin, sums.1 + weight * cos));
        (sine.hypot(cosine), rate, sine.atan2(cosine))
    };
    let rates = linspace(min_rate, max_rate, scan_length as usize + 2).into_iter();
    let (_, rate, phase) = rates.map(compute_amplitude).max_by(|a, b| a.0.total_cmp(&b.0))?;
    let get_position = |row: &Interval| rate * (row.value - commonest) - phase / TAU;
    let is_near = |row: &&Interval| {
        (get_position(row) - get_position(row).round()).abs() < 0.5 * rate * fine_step + 0.06
    };
    if sum_frequencies(others.iter().copied().filter(is_near)) < MIN_ON_STEP * row_count {
        return None;
    }
    // On a multiple of the fine step, the rows are heaped and not converted.
    if is_multiple(rate.recip(), fine_step) {
        return None;
    }
    // A conversion by a factor alone keeps zero on the lattice, which heaps on round numbers need.
    let origin = commonest + phase / TAU / rate;
    let mut rounded_steps =
        (1..8).filter_map(|digits| format!("{:.digits$e}", rate.recip()).parse::<f64>().ok());
    let has_zero = |step: &f64| {
        (step * rate - 1.0).abs() * span * rate < 0.15
            && (origin / step - (origin / step).round()).abs() < 0.15
    };
    let (step, origin) = rounded_steps
        .find(has_zero)
        .map_or((rate.recip(), origin), |step| (step, step * (origin / step).round()));
    let moved: Vec<Interval> = rows
        .iter()
        .map(|row| Interval { value: origin + step * get_position(row).round(), ..*row })
        .collect();
    *rows = merge_noise(&moved, 0.0);
    Some(step)
}

/// Merges values that are within `tolerance` times the interquartile range of the distinct values.
fn merge_noise(rows: &[Interval], tolerance: f64) -> Vec<Interval> {
    let noise = tolerance * (rows[3 * rows.len() / 4].value - rows[(rows.len() - 1) / 4].value);
    let runs = rows.chunk_by(|a, b| b.value - a.value <= noise);
    runs.map(|run| Interval { frequency: sum_frequencies(run), ..run[0] }).collect()
}

/// The usual gap between tied values, and the commonest value.
fn find_step_of_ties(rows: &[Interval]) -> Option<(f64, f64)> {
    let tied: Vec<&Interval> = rows.iter().filter(|row| row.frequency >= 2.0).collect();
    let gaps = tied.array_windows().map(|[a, b]| (b.value - a.value, a.frequency.min(b.frequency)));
    let step = find_weighted_median(gaps.collect()).filter(|_| tied.len() >= MIN_LATTICE_VALUES)?;
    Some((step, tied.iter().max_by(|a, b| a.frequency.total_cmp(&b.frequency))?.value))
}

pub fn is_multiple(gap: f64, step: f64) -> bool {
    (gap / step - (gap / step).round()).abs() < 0.01
}

/// The step that all rows share, or zero, and whether they lie on a lattice of it.
///
/// Whole numbers always have one, so that their probabilities compare with those of counts. Other values
/// have one only if some are tied.
fn find_common_step(rows: &[Interval]) -> (f64, bool) {
    let gaps: Vec<f64> = rows.array_windows().map(|[a, b]| b.value - a.value).collect();
    let has_few_values = rows.len() < MIN_LATTICE_VALUES;
    if rows.iter().all(|row| row.value.fract() == 0.0) {
        return (if has_few_values { 1.0 } else { gaps.into_iter().fold(0.0, compute_gcd) }, true);
    }
    let get_gap = |index: usize| gaps.get(index).copied().unwrap_or(f64::INFINITY);
    let tied = rows.iter().enumerate().filter(|(_, row)| row.frequency >= 2.0);
    let beside_ties = tied.map(|(index, _)| (get_gap(index).min(get_gap(index.wrapping_sub(1))), 1.0));
    let Some(gap_beside_ties) = find_weighted_median(beside_ties.collect()).filter(|gap| gap.is_finite())
    else {
        return (0.0, false);
    };
    let min_gap = gaps.iter().copied().fold(f64::INFINITY, f64::min);
    if has_few_values {
        return (min_gap / 10.0, false);
    }
    let divides_all = |step: &f64| gaps.iter().all(|&gap| is_multiple(gap, *step));
    if let Some(step) = (1..=20).map(|parts| min_gap / f64::from(parts)).find(divides_all) {
        // The whole span gives the step to more digits than one gap does.
        let step_count: f64 = gaps.iter().map(|gap| (gap / step).round()).sum();
        let step = (rows[rows.len() - 1].value - rows[0].value) / step_count;
        return (format!("{step:.11e}").parse().unwrap_or(step), true);
    }
    // Values that were transformed after rounding lie on no lattice; ties then show the local step.
    let (mut gaps, quartile_index) = (gaps, (rows.len() - 1) / 4);
    (gap_beside_ties.min(*gaps.select_nth_unstable_by(quartile_index, f64::total_cmp).1), false)
}

fn compute_gcd(a: f64, b: f64) -> f64 {
    if b == 0.0 { a } else { compute_gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn infer_rounding(values: &[f64]) -> Rounding {
        let mut rows: Vec<_> = values.iter().map(|&value| Interval::centred(value, 0.0, 1.0)).collect();
        rows.sort_by(|a, b| a.value.total_cmp(&b.value));
        Rounding::infer(&mut rows)
    }

    #[test]
    fn step_follows_unit_and_origin() {
        let values = [3.0, 5.0, 5.0, 8.0, 12.0, 12.0, 19.0];
        for (scale, shift) in [(1.0, 0.0), (0.25, 0.125), (1e-6, 0.0), (1e6, 0.0), (0.1, 1e9)] {
            let step = infer_rounding(&values.map(|value| value * scale + shift)).step;
            assert!((step / scale - 1.0).abs() < 1e-5, "{step} at scale {scale}");
        }
    }

    #[test]
    fn noise_in_the_last_digits_is_not_a_step() {
        let differences: Vec<f64> =
            (0..200).map(|i| f64::from(i + i % 9) / 10.0 - f64::from(i) / 10.0).collect();
        assert!((infer_rounding(&differences).step - 0.1).abs() < 1e-9);
    }

    #[test]
    fn few_finer_values_are_strays() {
        let values: Vec<f64> = (0..200).map(|i| f64::from(i % 9)).chain([2.5, 2.5, 4.25]).collect();
        let rounding = infer_rounding(&values);
        assert_eq!((rounding.step, rounding.stray, rounding.get_width(4.25)), (1.0, Some(2.5), 0.25));
    }

    #[test]
    fn untied_fractions_have_no_step() {
        assert_eq!(infer_rounding(&[0.5, 1.5, 4.25, 7.0]).step, 0.0);
    }

    #[test]
    fn far_heap_does_not_coarsen_the_step() {
        let mut values: Vec<f64> = (1..40).map(|i| f64::from(i).sqrt()).collect();
        values.extend([50.0; 8]);
        assert!((0.05..0.1).contains(&infer_rounding(&values).step));
    }
}

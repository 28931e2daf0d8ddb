//! The troughs of a fitted density, and the evidence that the data have them too.
//!
//! Components that trace one flat or skewed population leave ripples, which the model finds probable and the
//! data do not show. So each trough is levelled by isotonic regression, and its evidence is the log-likelihood
//! that the data lose.

use std::cmp::Ordering;
use std::ops::Range;

use crate::mixture::data::interval::Interval;

/// A peak with fewer rows than this is an outlier, and not a group.
pub const MIN_GROUP_ROWS: f64 = 2.5;

/// One value is a heap, and not a peak, if its neighbours have this fraction of its height.
const MIN_HEAP_BASE: f64 = 0.02;

/// A density that is constant on each of some adjacent bins.
pub struct Profile<'a> {
    /// One more than there are bins, in the unit of the data.
    pub edges: &'a [f64],
    /// The bins' widths on the scale on which peaks are sought.
    pub widths: Vec<f64>,
    /// The rows expected for each unit of those widths.
    pub heights: Vec<f64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Trough {
    /// The index of the lowest bin.
    pub bin: usize,
    pub ln_likelihood_ratio: f64,
}

/// The bins of the peaks, in rising order. Either end may be one.
pub fn find_peaks(heights: &[f64]) -> Vec<usize> {
    let (mut peaks, mut is_rising) = (Vec::new(), true);
    for (bin, [here, next]) in heights.array_windows().enumerate() {
        if is_rising && *next < here * (1.0 - 1e-9) {
            peaks.push(bin);
            is_rising = false;
        } else if *next > here * (1.0 + 1e-9) {
            is_rising = true;
        }
    }
    peaks.extend(heights.len().checked_sub(1).filter(|_| is_rising));
    peaks
}

impl Profile<'_> {
    /// Levels the troughs one by one, the least supported by `data` first, and returns them.
    pub fn level_troughs(mut self, data: &[Interval]) -> Vec<Trough> {
        self.clip_heaps();
        let mut troughs = Vec::new();
        for _ in 1..find_peaks(&self.heights).len() {
            let peaks = find_peaks(&self.heights);
            let find_lowest = |[from, to]: &[usize; 2]| {
                (*from..*to).min_by(|&a, &b| self.heights[a].total_cmp(&self.heights[b]))
            };
            let lowest = peaks.array_windows().filter_map(find_lowest);
            let limits: Vec<usize> = [0].into_iter().chain(lowest).chain([self.heights.len() - 1]).collect();
            // A trough goes with the peak after it or with the peak before it.
            let removals = (1..peaks.len()).flat_map(|index| {
                let [before, bin, after] = [limits[index - 1], limits[index], limits[index + 1]];
                [
                    (bin, peaks[index - 1]..after + 1, bin..after + 1, -1.0),
                    (bin, before..peaks[index] + 1, before..bin + 1, 1.0),
                ]
            });
            let weighed = removals.map(|(bin, range, basin, direction)| {
                let mut levelled = self.heights.clone();
                regress_isotonically(&mut levelled[range.clone()], &self.widths[range.clone()], direction);
                let row_count: f64 = basin.map(|bin| self.heights[bin] * self.widths[bin]).sum();
                let ln_likelihood_ratio = if row_count < MIN_GROUP_ROWS {
                    f64::NEG_INFINITY
                } else {
                    self.compute_evidence_against(&levelled, bin, range, data)
                };
                (Trough { bin, ln_likelihood_ratio }, levelled)
            });
            let Some((trough, levelled)) =
                weighed.min_by(|a, b| a.0.ln_likelihood_ratio.total_cmp(&b.0.ln_likelihood_ratio))
            else {
                break;
            };
            troughs.push(trough);
            self.heights = levelled;
        }
        troughs
    }

    /// Lowers each peak to its higher neighbour, since one value that stands above a populated range is a heap, a
    /// ceiling or extra zeros.
    fn clip_heaps(&mut self) {
        for peak in find_peaks(&self.heights) {
            let neighbours = [peak.wrapping_sub(1), peak + 1]
                .map(|bin| self.heights.get(bin).copied())
                .into_iter()
                .flatten();
            if neighbours.clone().all(|height| height > MIN_HEAP_BASE * self.heights[peak]) {
                self.heights[peak] = neighbours.fold(0.0, f64::max);
            }
        }
    }

    /// The evidence for the heights against the `levelled` ones, which differ in the bins of `range`.
    ///
    /// Levelling also loses the steep side of a trough, which the data may have without the rise after it. So
    /// there is no evidence unless they are denser where the heights were lowered than where they were raised, in
    /// the level stretch around the `lowest` bin.
    fn compute_evidence_against(
        &self,
        levelled: &[f64],
        lowest: usize,
        range: Range<usize>,
        data: &[Interval],
    ) -> f64 {
        let get_side = |bin: usize| {
            if levelled[bin] == levelled[lowest] {
                self.heights[bin].total_cmp(&levelled[bin])
            } else {
                Ordering::Equal
            }
        };
        let sum_rows = |side: Ordering| {
            range
                .clone()
                .filter(|&bin| get_side(bin) == side)
                .map(|bin| levelled[bin] * self.widths[bin])
                .sum::<f64>()
        };
        let (lowered, raised) = (sum_rows(Ordering::Greater), sum_rows(Ordering::Less));
        let moved = 0.01 * lowered.min(raised);
        let tilt = |bin: usize| match get_side(bin) {
            Ordering::Greater => levelled[bin] * (1.0 + moved / lowered),
            Ordering::Less => levelled[bin] * (1.0 - moved / raised),
            Ordering::Equal => levelled[bin],
        };
        let tilted: Vec<f64> = (0..levelled.len()).map(tilt).collect();
        let [evidence, rise] = [&self.heights, &tilted]
            .map(|heights| self.compare_heights(heights, levelled, range.clone(), data));
        if rise > 0.0 { evidence } else { evidence.min(0.0) }
    }

    /// The log-likelihood ratio of `heights` over `other` ones, which differ in the bins of `range`.
    fn compare_heights(&self, heights: &[f64], other: &[f64], range: Range<usize>, data: &[Interval]) -> f64 {
        let (inner_edges, from, to) =
            (&self.edges[1..self.heights.len()], self.edges[range.start], self.edges[range.end]);
        let compute_ln_ratio = |row: &Interval| {
            let [first, last] =
                [row.lower(), row.upper()].map(|end| inner_edges.partition_point(|&edge| edge <= end));
            let (mut own, mut others) = (f64::MIN_POSITIVE, f64::MIN_POSITIVE);
            for bin in first..=last {
                let (lower, upper) = (self.edges[bin], self.edges[bin + 1]);
                let overlap = if first == last {
                    1.0
                } else {
                    (upper.min(row.upper()) - lower.max(row.lower())) / (upper - lower)
                };
                own += overlap * self.widths[bin] * heights[bin];
                others += overlap * self.widths[bin] * other[bin];
            }
            row.frequency * (own / others).ln()
        };
        data.iter().filter(|row| row.upper() >= from && row.lower() <= to).map(compute_ln_ratio).sum()
    }
}

/// Replaces `heights` by the nearest sequence that rises (`direction` 1) or falls (−1), by pooling adjacent violators.
fn regress_isotonically(heights: &mut [f64], widths: &[f64], direction: f64) {
    // Each block's height, width and number of bins.
    let mut blocks: Vec<(f64, f64, usize)> = Vec::new();
    for (&height, &width) in heights.iter().zip(widths) {
        let mut block = (height, width, 1);
        while let Some(last) = blocks.pop_if(|last| direction * (last.0 - block.0) > 0.0) {
            block = (
                (last.0 * last.1 + block.0 * block.1) / (last.1 + block.1),
                last.1 + block.1,
                last.2 + block.2,
            );
        }
        blocks.push(block);
    }
    let pooled = blocks.into_iter().flat_map(|(height, _, count)| std::iter::repeat_n(height, count));
    heights.iter_mut().zip(pooled).for_each(|(height, pooled)| *height = pooled);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_trough_evidences(heights: &[f64], frequencies: &[f64]) -> Vec<f64> {
        let edges: Vec<f64> = (1..=heights.len() + 1).map(|edge| edge as f64).collect();
        let profile = Profile { edges: &edges, widths: vec![1.0; heights.len()], heights: heights.to_vec() };
        let data: Vec<_> = edges
            .iter()
            .zip(frequencies)
            .map(|(edge, &frequency)| Interval::centred(edge + 0.5, 0.0, frequency))
            .collect();
        profile.level_troughs(&data).iter().map(|trough| trough.ln_likelihood_ratio).collect()
    }

    #[test]
    fn evidence_is_the_likelihood_ratio_against_the_levelled_density() {
        // Levelling gives the last four bins a height of 20 each.
        let heights = [90.0, 90.0, 10.0, 10.0, 30.0, 30.0];
        assert!(
            (compute_trough_evidences(&heights, &heights)[0] - (20.0 * 0.5f64.ln() + 60.0 * 1.5f64.ln()))
                .abs()
                < 1e-12
        );
        assert!(
            (compute_trough_evidences(&heights, &[90.0, 90.0, 20.0, 20.0, 20.0, 20.0])[0]
                - 40.0 * 0.75f64.ln())
            .abs()
                < 1e-12
        );
    }

    #[test]
    fn steep_fall_without_a_rise_is_no_evidence() {
        // The data follow the fall from 20 to 1, and that alone favours the heights.
        assert_eq!(
            compute_trough_evidences(
                &[90.0, 90.0, 20.0, 1.0, 1.0, 70.0, 70.0],
                &[900.0, 900.0, 600.0, 0.0, 0.0, 190.0, 190.0]
            ),
            [0.0]
        );
    }

    #[test]
    fn single_value_is_a_peak_only_beyond_a_gap() {
        let (heaped, separate) = ([90.0, 50.0, 30.0, 80.0, 10.0], [90.0, 50.0, 0.1, 80.0, 0.1]);
        assert_eq!(
            [heaped, separate].map(|heights| compute_trough_evidences(&heights, &heights).len()),
            [0, 1]
        );
    }
}

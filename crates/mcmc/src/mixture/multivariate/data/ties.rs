//! How far the true values of a column may lie from the recorded ones, judging by its ties.

/// A value is a spike if it holds this fraction and this number of the rows, and this multiple of its neighbours' rows.
const MIN_SPIKE_FRACTION: f64 = 0.03;
const MIN_SPIKE_COUNT: usize = 6;
const MIN_SPIKE_RATIO: usize = 3;

/// The rounding of a column. It comes from gaps, not digits, and so follows any change of unit or origin.
#[derive(Clone, Debug)]
pub struct Ties {
    /// The lower quartile of the gaps between distinct values, or 0 if no value is tied.
    step: f64,
    /// The least and greatest representation of each value that is far commoner than its neighbours, such as an extra
    /// zero or a detection limit, and the width at which it would be about as dense as they are.
    spikes: Vec<(f64, f64, f64)>,
}

impl Ties {
    pub fn infer(sorted: &[f64]) -> Self {
        // Differences that are only the noise of arithmetic count as ties.
        let runs: Vec<&[f64]> =
            sorted.chunk_by(|low, high| high - low <= 1e-14 * low.abs().max(high.abs())).collect();
        if !(2..sorted.len()).contains(&runs.len()) {
            return Self { step: 0.0, spikes: Vec::new() };
        }
        let mut gaps: Vec<f64> = runs.array_windows().map(|[low, high]| high[0] - low[0]).collect();
        let step = *gaps.select_nth_unstable_by((runs.len() - 1) / 4, f64::total_cmp).1;
        let min_count = MIN_SPIKE_COUNT.max((MIN_SPIKE_FRACTION * sorted.len() as f64) as usize);
        let is_spike = |&index: &usize| {
            let neighbours =
                [index.wrapping_sub(1), index + 1].map(|other| runs.get(other).map_or(0, |run| run.len()));
            runs[index].len() >= min_count.max(MIN_SPIKE_RATIO * neighbours[0].max(neighbours[1]))
        };
        let describe_spike = |index: usize| {
            let run = runs[index];
            let others = runs.iter().filter(|other| other[0] != run[0]).flat_map(|other| other.iter());
            let mut distances: Vec<f64> = others.map(|value| (value - run[0]).abs()).collect();
            distances.sort_unstable_by(f64::total_cmp);
            // A gap beside the spike is no part of its width, so that a group with one value stays apart.
            let width = distances[run.len().min(distances.len() / 2)] - distances[0];
            (run[0], run[run.len() - 1], width.max(step))
        };
        Self { step, spikes: (0..runs.len()).filter(is_spike).map(describe_spike).collect() }
    }

    #[inline]
    pub fn get_width(&self, value: f64) -> f64 {
        self.spikes
            .iter()
            .find(|(min, max, _)| (*min..=*max).contains(&value))
            .map_or(self.step, |(.., width)| *width)
    }
}

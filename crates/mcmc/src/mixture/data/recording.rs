//! How the values were recorded: rounding, heaping, classes, censoring and truncation.

use super::binning::{Binned, bin_censored, bin_rounded};
use super::heaping::{Heaping, split_by_step, summarise_steps, widen_ties};
use super::interval::{Interval, sum_frequencies};
use super::observations::{Censoring, Observation, Observations};
use super::rounding::{Rounding, is_multiple};
use crate::mixture::size::Size;

/// The largest multiple of the step that is searched for heaps.
const MAX_LATTICE_INDEX: f64 = 1e12;

/// The rows from which a value with no close neighbour may be the midpoint of a class.
const MIN_CLASS_ROWS: f64 = 5.0;

/// The rule that turns a row into the interval that it stands for.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Recording {
    pub rounding: Rounding,
    /// The width of a zero among values that have no step.
    zero_width: f64,
    /// What a stated lower and upper bound move by, to hold the values that round to them.
    bound_shifts: (f64, f64),
    /// Whether one class ends where another starts, so that the values are measurements.
    pub has_shared_edges: bool,
    /// The range outside which no value could have been recorded.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "deserialize_range"))]
    pub truncation: Option<(f64, f64)>,
}

/// JSON stores an infinite end as null.
#[cfg(feature = "serde")]
fn deserialize_range<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<(f64, f64)>, D::Error> {
    let range: Option<(Option<f64>, Option<f64>)> = serde::Deserialize::deserialize(deserializer)?;
    Ok(range.map(|(lower, upper)| (lower.unwrap_or(f64::NEG_INFINITY), upper.unwrap_or(f64::INFINITY))))
}

impl Recording {
    /// Whether a deserialised value gives intervals whose ends are in order.
    pub fn is_valid(&self) -> bool {
        self.rounding.is_valid()
            && self.zero_width >= 0.0
            && self.truncation.is_none_or(|(lower, upper)| lower < upper)
    }

    pub fn to_interval(self, row: &Observation) -> Interval {
        let width = self.rounding.get_width(row.value);
        let width = if width == 0.0 && row.value == 0.0 { self.zero_width } else { width };
        let rounded = Interval { size: row.size, ..Interval::centred(row.value, width, row.frequency) };
        let ((lower, upper), (lower_shift, upper_shift)) = (row.bounds(), self.bound_shifts);
        match row.censoring {
            Censoring::None => rounded,
            Censoring::Below => rounded.with_ends(lower, upper + lower_shift),
            Censoring::Above => rounded.with_ends(lower + upper_shift, upper),
            _ => rounded.with_ends(lower + lower_shift, upper + upper_shift),
        }
    }
}

/// The data as intervals.
#[derive(Debug)]
pub struct Recorded {
    pub recording: Recording,
    pub heaping: Vec<Heaping>,
    /// The rows with a value, sorted by width and then value.
    pub rounded: Vec<Interval>,
    /// The rows with bounds.
    pub censored: Vec<Interval>,
}

impl Recorded {
    /// Infers how `data` were recorded. Values that are known to be counts have a step of 1.
    pub fn infer(data: &Observations, is_count: bool, truncation: Option<(f64, f64)>) -> Self {
        let (exact, bounded): (Vec<&Observation>, Vec<_>) =
            data.distinct().iter().partition(|row| row.censoring == Censoring::None);
        let mut rows: Vec<Interval> = exact.iter().map(|row| Recording::default().to_interval(row)).collect();
        let rounding = if is_count { Rounding::uniform(1.0) } else { Rounding::infer(&mut rows) };
        let class_gap = find_class_gap(&bounded);
        let has_shared_edges = class_gap == Some(0.0);
        let half_step =
            0.5 * if rows.is_empty() && !is_count { class_gap.unwrap_or(0.0) } else { rounding.step };
        let bound_shifts = match (has_shared_edges, is_count) {
            (false, _) => (-half_step, half_step),
            (true, false) => (0.0, 0.0),
            // A count on a shared edge belongs to the class that starts there.
            (true, true) => (-0.5, -0.5),
        };
        let magnitudes =
            data.distinct().iter().map(|row| row.value.abs()).filter(|&magnitude| magnitude > 0.0);
        let mut recording = Recording {
            rounding,
            zero_width: magnitudes.reduce(f64::min).unwrap_or(1.0),
            bound_shifts,
            has_shared_edges,
            truncation: truncation.map(|(lower, upper)| (lower - half_step, upper + half_step)),
        };
        for row in &mut rows {
            *row = recording.to_interval(&Observation {
                frequency: row.frequency,
                ..Observation::new(row.value).out_of(row.size)
            });
        }
        let mut censored: Vec<Interval> = bounded.iter().map(|row| recording.to_interval(row)).collect();
        if !is_count && are_class_midpoints(&rows, rounding.step) {
            censored.extend(tile_classes(&rows));
            rows.retain(|row| row.value == 0.0);
            recording.has_shared_edges = true;
        }
        let (rounded, heaping) =
            if data.size() == Size::None { resolve_heaps(&rows, rounding.step) } else { (rows, Vec::new()) };
        Self { recording, heaping, rounded, censored }
    }

    pub fn get_interval_count(&self) -> usize {
        self.rounded.len() + self.censored.len()
    }

    /// Every interval.
    pub fn collect_all(&self) -> Binned {
        Binned { intervals: [&self.rounded[..], &self.censored].concat(), ln_offset: 0.0 }
    }

    /// The intervals of rows without sizes, in bins of up to 1 / `resolution` of the rows.
    pub fn bin(&self, resolution: f64) -> Binned {
        if self.get_interval_count() as f64 <= 1.5 * resolution {
            return self.collect_all();
        }
        let (rounded, censored) =
            (bin_rounded(&self.rounded, resolution), bin_censored(&self.censored, resolution));
        Binned {
            intervals: [rounded.intervals, censored.intervals].concat(),
            ln_offset: rounded.ln_offset + censored.ln_offset,
        }
    }
}

/// Whether the values are a few much-repeated ones on no common step, as the midpoints of unequal classes are.
fn are_class_midpoints(rows: &[Interval], step: f64) -> bool {
    let is_isolated = |index: &usize| {
        let neighbours = &rows[index.saturating_sub(1)..rows.len().min(index + 2)];
        rows[*index].frequency >= MIN_CLASS_ROWS
            && neighbours.array_windows().all(|[a, b]| b.value - a.value > 1.5 * step)
    };
    let isolated =
        (0..rows.len()).filter(is_isolated).map(|index| &rows[index]).filter(|row| row.value != 0.0);
    isolated.clone().count() >= 4
        && sum_frequencies(isolated) > 0.9 * sum_frequencies(rows.iter().filter(|row| row.value != 0.0))
}

/// Each row but a zero as a class that reaches halfway to its neighbours, unless a far wider gap parts them.
fn tile_classes(rows: &[Interval]) -> impl Iterator<Item = Interval> {
    let tile = |index: usize| {
        let value = rows[index].value;
        let [below, above] = [index.wrapping_sub(1), index + 1]
            .map(|other| rows.get(other).map(|row| (row.value - value).abs()));
        let get_extent = |gap: Option<f64>, opposite: Option<f64>| {
            0.5 * gap.or(opposite).unwrap_or(0.0).min(opposite.map_or(f64::INFINITY, |gap| 3.0 * gap))
        };
        rows[index].with_ends(value - get_extent(below, above), value + get_extent(above, below))
    };
    (0..rows.len()).filter(|&index| rows[index].value != 0.0).map(tile)
}

/// Gives heaped rows their wider intervals, and sorts by width and then value.
fn resolve_heaps(rows: &[Interval], step: f64) -> (Vec<Interval>, Vec<Heaping>) {
    let (on_step, mut intervals): (Vec<Interval>, Vec<_>) = rows.iter().partition(|row| row.width() == step);
    let is_on_lattice =
        |row: &Interval| is_multiple(row.value, step) && row.value.abs() < MAX_LATTICE_INDEX * step;
    intervals.extend(if on_step.iter().all(is_on_lattice) { split_by_step(&on_step, step) } else { on_step });
    let heaping = if step > 0.0 { summarise_steps(&intervals, step) } else { Vec::new() };
    widen_ties(&mut intervals, rows);
    intervals.sort_by(|a, b| a.width().total_cmp(&b.width()).then(a.value.total_cmp(&b.value)));
    (intervals, heaping)
}

/// The least distance from one class's upper bound to the next one's lower bound: 1 for 10–19 and 20–29, and 0
/// for 10–20 and 20–30. `None` if the rows are not neighbouring classes.
fn find_class_gap(rows: &[&Observation]) -> Option<f64> {
    let bounds = rows.iter().map(|row| row.bounds());
    let lower_bounds: Vec<f64> =
        bounds.clone().map(|(lower, _)| lower).filter(|lower| lower.is_finite()).collect();
    let classes = bounds.filter(|(lower, upper)| (upper - lower).is_finite());
    let gaps = classes.filter_map(|(lower, upper)| {
        let gap = lower_bounds.get(lower_bounds.partition_point(|&next| next < upper))? - upper;
        (gap <= upper - lower).then_some(gap)
    });
    gaps.reduce(f64::min)
}

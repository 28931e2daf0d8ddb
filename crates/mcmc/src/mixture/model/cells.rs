//! Intervals as padded columns, and their probabilities under one component.
//!
//! An interval that is narrow beside the component gets its probability from the density at two Gauss nodes,
//! which vectorises. Any other gets it from the tails at its ends.

use fearless_simd::{Level, dispatch, prelude::*};
use windrow_dist::vector::{self, LANES, Lanes};

use super::spec::Parameters;
use crate::mixture::data::condense::PseudoObservation;
use crate::mixture::data::interval::{Interval, sum_frequencies};
use crate::mixture::family::Family;
use crate::mixture::family::component::{Bend, ComponentParameters, DataScale, Moments, Support};
use crate::mixture::family::nodes::Nodes;

/// The log-probability that an extra zero is not zero; finite, so that it can be subtracted.
const LOG_ZERO: f64 = -1e290;
/// The least probability that is taken from tails, which underflow beyond it.
const MIN_TAIL_MASS: f64 = 1e-290;

/// Intervals prepared for one family, padded to whole vectors with cells of frequency zero.
#[derive(Debug)]
pub struct Cells {
    pub family: Family,
    /// The intervals within the family's support, without padding.
    pub intervals: Vec<Interval>,
    pub frequencies: Vec<f64>,
    /// Each cell's value over its size, on the scale of the family's moments.
    pub locations: Vec<f64>,
    /// Each cell's log-probability for an extra zero.
    pub zero_terms: Vec<f64>,
    pub row_count: f64,
    sizes: Vec<f64>,
    /// The least variance that a cell gives a component, on the scale of `locations`.
    min_variances: Vec<f64>,
    /// One node for each cell, then a second for each if any has a width.
    nodes: Nodes,
    ln_widths: Vec<f64>,
    /// The cells with a width, the widest first. The width is infinite for one that always needs tails.
    by_width: Vec<(f64, usize)>,
    /// The highest log-probability that a component may give each cell; empty unless they are condensed.
    ceilings: Vec<f64>,
    truncation: Option<(f64, f64)>,
}

impl Cells {
    pub fn new(family: Family, rows: &[Interval], truncation: Option<(f64, f64)>) -> Self {
        let (implementation, support) = (family.get_implementation(), family.spec().support);
        // A count stands for the interval from half below it to half above it.
        let unit = f64::from(family.is_count());
        let get_range =
            |size: f64| (support.get_bounds(size).0 - 0.5 * unit, support.get_bounds(size).1 + 0.5 * unit);
        let clip =
            |row: &Interval| truncation.map_or(*row, |range| row.clip_to(range)).clip_to(get_range(row.size));
        let intervals: Vec<Interval> = rows.iter().map(clip).collect();
        let is_inside =
            |row: &&Interval| get_range(row.size).0 < row.value && row.value < get_range(row.size).1;
        let fallback_value = intervals.iter().find(is_inside).map_or(0.5, |row| row.value);

        let padded = rows.len().next_multiple_of(LANES);
        let padding = intervals
            .last()
            .into_iter()
            .flat_map(|&last| std::iter::repeat(Interval { frequency: 0.0, ..last }));
        let [mut frequencies, mut locations, mut zero_terms, mut sizes, mut min_variances, mut ln_widths] =
            [(); 6].map(|()| Vec::with_capacity(padded));
        let (mut by_width, mut node_pairs) = (Vec::new(), Vec::with_capacity(padded));
        for (index, row) in intervals.iter().copied().chain(padding).take(padded).enumerate() {
            let (width, (lower, upper)) = (row.width(), get_range(row.size));
            let value = if is_inside(&&row) || family.is_count() {
                row.value.max(support.get_bounds(row.size).0)
            } else {
                fallback_value
            };
            let is_point = width == unit;
            // Near the end of the support, a density may change by any factor across the interval.
            let needs_tails = !is_point
                && (!width.is_finite()
                    || row.size != 1.0
                    || width > 0.5 * (value - lower).min(upper - value));
            let offset =
                if is_point || needs_tails { 0.0 } else { ((width * width - unit).max(0.0) / 12.0).sqrt() };
            if !is_point && index < rows.len() {
                by_width.push((if needs_tails { f64::INFINITY } else { width }, index));
            }
            let location = implementation.transform_value(value);
            frequencies.push(row.frequency);
            locations.push(location / row.size);
            zero_terms.push(if rows.get(index).is_some_and(Interval::contains_zero) {
                0.0
            } else {
                LOG_ZERO
            });
            sizes.push(row.size);
            let extent = if is_point || !width.is_finite() {
                0.0
            } else {
                implementation.transform_value(value + 0.5 * width) - location
            };
            min_variances.push(extent * extent / 12.0);
            ln_widths.push(if is_point || !width.is_finite() { 0.0 } else { width.ln() });
            node_pairs.push([value - offset, value + offset]);
        }
        by_width.sort_by(|a, b| b.0.total_cmp(&a.0));
        let sides = 0..if by_width.is_empty() { 1 } else { 2 };
        let points =
            sides.flat_map(|side| node_pairs.iter().zip(&sizes).map(move |(pair, &size)| (pair[side], size)));
        let prepared: Vec<_> = points.map(|(value, size)| implementation.prepare_node(value, size)).collect();
        let row_count = sum_frequencies(rows);
        let get_count =
            |row: &Interval| row.frequency * if support == Support::Successes { row.size } else { row.value };
        let nodes = Nodes {
            values: prepared.iter().map(|node| node.value).collect(),
            auxiliaries: prepared.iter().map(|node| node.auxiliary).collect(),
            constants: prepared.iter().map(|node| node.constant).collect(),
            row_count,
            count_total: intervals.iter().map(get_count).sum(),
            level: Level::new(),
        };
        Self {
            family,
            intervals,
            frequencies,
            locations,
            zero_terms,
            row_count,
            sizes,
            min_variances,
            nodes,
            ln_widths,
            by_width,
            ceilings: Vec::new(),
            truncation,
        }
    }

    /// A component could collapse onto a pseudo-observation as if its rows were tied. So none may be denser there
    /// than if it were spread over the whole bin.
    pub fn from_condensed(
        family: Family,
        condensed: &[PseudoObservation],
        truncation: Option<(f64, f64)>,
    ) -> Self {
        let mut cells =
            Self::new(family, &condensed.iter().map(|pseudo| pseudo.row).collect::<Vec<_>>(), truncation);
        cells.ceilings = condensed.iter().map(|pseudo| (0.8 / pseudo.width).ln()).collect();
        cells
    }

    /// The number of cells, padding included.
    pub fn padded_len(&self) -> usize {
        self.frequencies.len()
    }

    pub fn is_condensed(&self) -> bool {
        !self.ceilings.is_empty()
    }

    /// Each class's share times its probability of a value below `edge`, in a row of this `size`.
    pub fn iterate_cumulative(&self, draw: &Parameters, edge: f64, size: f64) -> impl Iterator<Item = f64> {
        let compute_cdf = move |&component| {
            let compute_at = |edge: f64| compute_tails(self.family, component, edge, size);
            let Some((lower, upper)) = self.truncation else { return compute_at(edge).0 };
            let [from, at, to] = [lower, edge.clamp(lower, upper), upper].map(compute_at);
            subtract_tails(from, at) / subtract_tails(from, to).max(MIN_TAIL_MASS)
        };
        let probabilities = draw.components.iter().map(compute_cdf).chain([f64::from(edge > 0.0)]);
        probabilities.zip(&draw.ln_weights).map(|(probability, ln_weight)| probability * ln_weight.exp())
    }

    #[cfg(test)]
    pub fn set_level(&mut self, level: Level) {
        self.nodes.level = level;
    }

    pub fn level(&self) -> Level {
        self.nodes.level
    }

    /// Writes each cell's log-probability under one component. `scratch` is working space.
    pub fn write_ln_masses(&self, parameters: ComponentParameters, out: &mut [f64], scratch: &mut Vec<f64>) {
        let implementation = self.family.get_implementation();
        if self.by_width.is_empty() {
            implementation.write_ln_densities(&self.nodes, parameters, out);
        } else {
            scratch.resize(2 * out.len(), 0.0);
            implementation.write_ln_densities(&self.nodes, parameters, scratch);
            dispatch!(self.level(), simd => integrate_pairs(simd, scratch, &self.ln_widths, out));
            self.write_wide_masses(parameters, out);
        }
        out.iter_mut().zip(&self.ceilings).for_each(|(term, &ceiling)| *term = term.min(ceiling));
        if let Some((lower, upper)) = self.truncation {
            let (mut last_size, mut ln_mass) = (f64::NAN, 0.0);
            for (term, &size) in out.iter_mut().zip(&self.sizes) {
                if size != last_size {
                    let [from, to] =
                        [lower, upper].map(|edge| compute_tails(self.family, parameters, edge, size));
                    (last_size, ln_mass) = (size, subtract_tails(from, to).max(MIN_TAIL_MASS).ln());
                }
                *term -= ln_mass;
            }
        }
    }

    fn write_wide_masses(&self, parameters: ComponentParameters, out: &mut [f64]) {
        let bends = self.family.get_implementation().locate_bends(parameters);
        let max_width = bends[0].max_width.min(bends[1].max_width);
        let mut last = (f64::NAN, f64::NAN, (0.0, 0.0));
        for &(width, index) in self.by_width.iter().take_while(|(width, _)| *width > max_width) {
            let row = &self.intervals[index];
            let is_bent = |bend: &Bend| {
                width > bend.max_width && row.upper() + width > bend.lower && row.lower() - width < bend.upper
            };
            if width.is_finite() && !bends.iter().any(is_bent) {
                continue;
            }
            let is_adjacent = (last.0, last.1) == (row.lower(), row.size);
            let from = if is_adjacent {
                last.2
            } else {
                compute_tails(self.family, parameters, row.lower(), row.size)
            };
            last = (row.upper(), row.size, compute_tails(self.family, parameters, row.upper(), row.size));
            let mass = subtract_tails(from, last.2);
            out[index] = if mass > MIN_TAIL_MASS { mass.ln() } else { out[index].min(MIN_TAIL_MASS.ln()) };
        }
    }

    /// The moments of the cells with these `weights` in place of their frequencies.
    pub fn compute_moments(&self, weights: &[f64]) -> Moments {
        dispatch!(self.level(), simd => self.compute_moments_at(simd, weights))
    }

    #[inline(always)]
    fn compute_moments_at<S: Simd>(&self, simd: S, weights: &[f64]) -> Moments {
        let origin = self.locations[0];
        let mut sums = [Lanes::splat(simd, 0.0); 7];
        for start in (0..weights.len()).step_by(LANES) {
            let weight = vector::load(simd, &weights[start..], 0.0);
            let size = vector::load(simd, &self.sizes[start..], 0.0);
            sums[0] += weight;
            sums[1] += weight * size;
            sums[2] += weight * size * size;
            sums[3] += weight * size * (vector::load(simd, &self.locations[start..], 0.0) - origin);
            sums[4] += weight * vector::load(simd, &self.min_variances[start..], 0.0);
        }
        let mean = origin + vector::sum(sums[3]) / vector::sum(sums[1]);
        for start in (0..weights.len()).step_by(LANES) {
            let size = vector::load(simd, &self.sizes[start..], 0.0);
            let deviation = vector::load(simd, &self.locations[start..], 0.0) - mean;
            let square = vector::load(simd, &weights[start..], 0.0) * size * size * deviation * deviation;
            sums[5] += square;
            sums[6] += square * deviation;
        }
        let [row_count, size_total, square_total, _, floor, second, third] = sums.map(vector::sum);
        let variance = second.max(floor) / square_total;
        Moments {
            mean,
            variance: if row_count > 1.5 && variance > 0.0 { variance } else { f64::NAN },
            skewness: third / square_total / (variance * variance.sqrt()),
            inverse_size: size_total / square_total,
            row_count,
        }
    }

    /// The scale of the data, for priors with this many components.
    pub fn measure_scale(&self, component_count: usize) -> DataScale {
        let Moments { mean, variance, inverse_size, .. } = self.compute_moments(&self.frequencies);
        let min = self.locations.iter().copied().fold(f64::INFINITY, f64::min);
        let mut max = self.locations.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        // The variance that probability alone would give keeps the scale of counts above zero.
        let sampling_variance = match self.family.spec().support {
            Support::Counts => mean * inverse_size,
            Support::Successes => mean * (1.0 - mean) * inverse_size,
            _ => 0.0,
        };
        if self.family.is_count() {
            let counted = self.intervals.iter().filter(|row| row.value > 0.0);
            max = counted.map(|row| (2.0 * row.value + 10.0) / row.size).fold(0.0, f64::max);
        }
        let sd = variance.max(sampling_variance).sqrt();
        DataScale { mean, sd, min, max, component_sd: sd / component_count as f64 }
    }
}

/// The log of each width times the mean density, given the log densities at all first nodes and then at all
/// second nodes.
#[inline(always)]
fn integrate_pairs<S: Simd>(simd: S, ln_densities: &[f64], ln_widths: &[f64], out: &mut [f64]) {
    let (first, second) = ln_densities.split_at(out.len());
    let pairs = first.as_chunks().0.iter().zip(second.as_chunks().0);
    for ((out, ln_width), (first, second)) in
        out.as_chunks_mut().0.iter_mut().zip(ln_widths.as_chunks().0).zip(pairs)
    {
        let (first, second) = (Lanes::load_array_ref(simd, first), Lanes::load_array_ref(simd, second));
        let half_rise = ((first - second) * 0.5).abs();
        // Gauss's rule adds ln cosh(half_rise). This matches it to fourth order, and never passes the higher node.
        let convexity = ((half_rise * half_rise * 1.5 + 2.25).sqrt() - 1.5).min(half_rise);
        ((first + second) * 0.5 + convexity + Lanes::load_array_ref(simd, ln_width)).store_array(out);
    }
}

/// A component's probabilities below and above the `edge` of an interval.
fn compute_tails(family: Family, parameters: ComponentParameters, edge: f64, size: f64) -> (f64, f64) {
    let (lower, upper) = family.spec().support.get_bounds(size);
    let compute_at = |value: f64| {
        if value >= upper {
            (1.0, 0.0)
        } else if value < lower || value == lower && !family.is_count() {
            (0.0, 1.0)
        } else {
            family.get_implementation().compute_tails(parameters, value, size)
        }
    };
    if family.is_count() && edge.fract() == 0.0 {
        // A count on the edge is rounded either way.
        let [before, at] = [edge - 1.0, edge].map(compute_at);
        return (before.0.midpoint(at.0), before.1.midpoint(at.1));
    }
    compute_at(edge)
}

/// The probability between two edges, from the tail in which it is accurate.
fn subtract_tails(from: (f64, f64), to: (f64, f64)) -> f64 {
    if from.0 < 0.5 { to.0 - from.0 } else { from.1 - to.1 }
}

//! Which components of a mixture form separate groups, and how probably.

use super::families::PreparedFamily;
use super::troughs::{MIN_GROUP_ROWS, Profile, Trough, find_peaks};
use crate::mixture::data::interval::Interval;
use crate::mixture::model::cells::Cells;
use crate::mixture::model::likelihood::Scratch;
use crate::mixture::model::mesh::create_mesh;
use crate::mixture::model::spec::Parameters;

/// The log prior odds that a fitted trough is real. They are against it when components may only trace a shape,
/// and for it when one component to each peak fits the data.
const TROUGH_LN_ODDS: f64 = 3.0;
/// Positive values that span more than this ratio are also examined as logarithms.
const MIN_LOG_RATIO: f64 = 10.0;
/// Components whose spread is set by their mean need no trough if their means are this many sds apart.
const MIN_DISTANCE_SDS: f64 = 2.0;

/// The ways to cut a model's components into groups.
#[derive(Clone, Debug)]
pub struct Separation {
    /// The components in rising order of their peaks.
    order: Vec<usize>,
    /// For each pair of neighbours in that order, the probability that they are in different groups.
    probabilities: Vec<f64>,
    /// The probability that every component is a group, if they are distinct and the model fits.
    plain_probability: f64,
}

impl Separation {
    /// Each of `count` components is certainly a group.
    pub fn complete(count: usize) -> Self {
        Self { order: (0..count).collect(), probabilities: vec![1.0; count - 1], plain_probability: 0.0 }
    }

    /// Cuts at the troughs of the density at `parameters`, with the probability that the data give each.
    pub fn from_troughs(prepared: &PreparedFamily, parameters: &Parameters) -> Self {
        let count = parameters.components.len();
        let unseparated = Self { probabilities: vec![0.0; count - 1], ..Self::complete(count) };
        let Some(density) = (count > 1).then(|| MeshDensity::new(prepared, parameters)).flatten() else {
            return unseparated;
        };
        let masses = density.compute_masses(parameters);
        let data: Vec<Interval> = if prepared.median_size.is_some() {
            // Rows of other sizes cannot be placed on the mesh, so the expected rows stand in for them.
            let knots = density.mesh.intervals.iter().zip(sum_columns(&masses));
            knots.map(|(knot, frequency)| Interval::centred(knot.value, 0.0, frequency)).collect()
        } else {
            let is_zero_inflated = parameters.ln_weights.len() > count;
            prepared
                .cells
                .intervals
                .iter()
                .filter(|row| !(is_zero_inflated && row.contains_zero()))
                .copied()
                .collect()
        };
        let separate = |widths: Vec<f64>| {
            let peaks: Vec<usize> =
                masses.iter().map(|masses| find_highest(&divide(masses, &widths))).collect();
            let heights = divide(&sum_columns(&masses), &widths);
            let troughs = Profile { edges: &density.edges, widths, heights }.level_troughs(&data);
            (Self::from_peaks(&peaks, &troughs), troughs)
        };
        let (linear, troughs) = separate(density.compute_widths(|edge| edge));
        let weakest = troughs.iter().map(|trough| trough.ln_likelihood_ratio).reduce(f64::min).unwrap_or(0.0);
        let has_rows = parameters.ln_weights[..count]
            .iter()
            .all(|ln_weight| ln_weight.exp() * density.row_count > 2.0 * MIN_GROUP_ROWS);
        let has_troughs = match prepared.family.parameter_names().len() {
            1 => true,
            2 => troughs.len() >= count - 1,
            _ => false,
        };
        let is_plain = has_rows && has_troughs && density.are_distinct(parameters);
        let plain_probability = if is_plain { to_probability(weakest + TROUGH_LN_ODDS) } else { 0.0 };
        let shift = prepared.step;
        let (min, max) = (density.edges[0] + shift, density.edges[density.edges.len() - 1] + shift);
        let logarithmic = (min > 0.0 && max > MIN_LOG_RATIO * min)
            .then(|| separate(density.compute_widths(|edge| (edge + shift).ln())).0);
        let sum = |separation: &Self| separation.probabilities.iter().sum::<f64>();
        Self {
            plain_probability,
            ..logarithmic.filter(|logarithmic| sum(logarithmic) > sum(&linear)).unwrap_or(linear)
        }
    }

    /// `peaks` holds the bin at which each component is highest.
    fn from_peaks(peaks: &[usize], troughs: &[Trough]) -> Self {
        let mut order: Vec<usize> = (0..peaks.len()).collect();
        order.sort_by_key(|&component| peaks[component]);
        let compute_probability = |&[lower, upper]: &[usize; 2]| {
            let between = troughs.iter().filter(|trough| (peaks[lower]..peaks[upper]).contains(&trough.bin));
            between
                .map(|trough| to_probability(trough.ln_likelihood_ratio - TROUGH_LN_ODDS))
                .fold(0.0, f64::max)
        };
        let probabilities = order.array_windows().map(compute_probability).collect();
        Self { order, probabilities, plain_probability: 0.0 }
    }

    /// Whether [`apply_plain_fit_evidence`](Self::apply_plain_fit_evidence) could change anything.
    pub fn is_plain_fit_plausible(&self) -> bool {
        self.probabilities.iter().any(|&probability| self.plain_probability > probability + 0.01)
    }

    /// Counts the evidence of a model that fits the data with one component to each group: the fraction of
    /// its posterior `draws` in which all components are distinct.
    pub fn apply_plain_fit_evidence(
        &mut self,
        prepared: &PreparedFamily,
        mode: &Parameters,
        draws: &[Parameters],
    ) {
        let Some(density) = MeshDensity::new(prepared, mode) else { return };
        let plain = self.plain_probability
            * draws.iter().filter(|draw| density.are_distinct(draw)).count() as f64
            / draws.len() as f64;
        self.probabilities.iter_mut().for_each(|probability| *probability = probability.max(plain));
    }

    /// The probability of at least `count` groups.
    pub fn get_survival(&self, count: usize) -> f64 {
        count
            .checked_sub(2)
            .map_or(1.0, |rank| self.rank_cuts().get(rank).map_or(0.0, |&cut| self.probabilities[cut]))
    }

    /// The probability of exactly `count` groups.
    pub fn get_probability(&self, count: usize) -> f64 {
        self.get_survival(count) - self.get_survival(count + 1)
    }

    /// The number of components beyond one for each probable group.
    pub fn count_shape_components(&self) -> usize {
        self.probabilities.iter().filter(|&&probability| probability < 0.5).count()
    }

    /// The components of each group, after the `count` − 1 most probable cuts.
    pub fn partition(&self, count: usize) -> Vec<Vec<usize>> {
        let mut ends: Vec<usize> = self
            .rank_cuts()
            .into_iter()
            .take(count - 1)
            .map(|cut| cut + 1)
            .chain([0, self.order.len()])
            .collect();
        ends.sort_unstable();
        ends.array_windows().map(|&[from, to]| self.order[from..to].to_vec()).collect()
    }

    fn rank_cuts(&self) -> Vec<usize> {
        let mut cuts: Vec<usize> = (0..self.probabilities.len()).collect();
        cuts.sort_by(|&a, &b| self.probabilities[b].total_cmp(&self.probabilities[a]));
        cuts
    }
}

/// A mesh with a bin around each knot.
struct MeshDensity {
    mesh: Cells,
    edges: Vec<f64>,
    row_count: f64,
}

impl MeshDensity {
    fn new(prepared: &PreparedFamily, parameters: &Parameters) -> Option<Self> {
        let mesh =
            create_mesh(&prepared.cells, parameters, prepared.step, prepared.median_size.unwrap_or(1.0));
        let [first, _, .., last] = mesh.intervals[..] else { return None };
        let inner = mesh.intervals.array_windows().map(|[a, b]| a.upper().midpoint(b.lower()));
        let edges = [first.lower()].into_iter().chain(inner).chain([last.upper()]).collect();
        Some(Self { mesh, edges, row_count: prepared.cells.row_count })
    }

    fn compute_widths(&self, transform: impl Fn(f64) -> f64) -> Vec<f64> {
        self.edges
            .array_windows()
            .map(|&[from, to]| (transform(to) - transform(from)).max(f64::MIN_POSITIVE))
            .collect()
    }

    /// Whether each component has its own peak, or else has a spread that its mean sets and is far from the next.
    fn are_distinct(&self, parameters: &Parameters) -> bool {
        let family = self.mesh.family;
        if family.parameter_names().len() > 1 {
            let heights =
                divide(&sum_columns(&self.compute_masses(parameters)), &self.compute_widths(|edge| edge));
            return find_peaks(&heights).len() >= parameters.components.len();
        }
        let size = self.mesh.intervals[0].size;
        let moments: Vec<_> = parameters
            .components
            .iter()
            .map(|&component| family.get_implementation().compute_moments(component, size))
            .collect();
        moments.array_windows().all(|[a, b]| (b.0 - a.0).abs() > MIN_DISTANCE_SDS * a.1.midpoint(b.1))
    }

    /// The rows that each component expects in each bin.
    fn compute_masses(&self, parameters: &Parameters) -> Vec<Vec<f64>> {
        let mut scratch = Scratch::default();
        let compute_component = |(&component, ln_weight): (_, &f64)| {
            let mut masses =
                scratch.compute_ln_masses(&self.mesh, component)[..self.mesh.intervals.len()].to_vec();
            windrow_dist::vector::exp_in_place(&mut masses);
            let row_count = ln_weight.exp() * self.row_count;
            for ((mass, knot), [from, to]) in
                masses.iter_mut().zip(&self.mesh.intervals).zip(self.edges.array_windows())
            {
                *mass *= row_count * (to - from) / if knot.width() > 0.0 { knot.width() } else { 1.0 };
            }
            masses
        };
        parameters.components.iter().zip(&parameters.ln_weights).map(compute_component).collect()
    }
}

fn to_probability(ln_odds: f64) -> f64 {
    1.0 / (1.0 + (-ln_odds).exp())
}

fn sum_columns(rows: &[Vec<f64>]) -> Vec<f64> {
    (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).sum()).collect()
}

fn divide(masses: &[f64], widths: &[f64]) -> Vec<f64> {
    masses.iter().zip(widths).map(|(mass, width)| mass / width).collect()
}

fn find_highest(heights: &[f64]) -> usize {
    (0..heights.len()).max_by(|&a, &b| heights[a].total_cmp(&heights[b])).unwrap_or(0)
}

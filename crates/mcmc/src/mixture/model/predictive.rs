//! Whether data from the fitted model would look like the data.
//!
//! Under the right model and a posterior draw, each row's cumulative probability, spread at random over
//! its jump when it stands for an interval, is uniform. Pearson's statistic on bins of those probabilities is
//! then chi-square (Johnson 2004), whatever the family, exposures or trials. Its tail probability,
//! averaged over draws, is the posterior predictive p-value.

use rand::RngExt;
use rayon::prelude::*;
use windrow_dist::special::gamma_survival;
use windrow_dist::variate::sample_binomial;
use windrow_sim::{Stream, Streams};

use super::cells::Cells;
use super::posterior::Posterior;
use super::spec::Parameters;
use crate::mixture::data::interval::Interval;

/// The p-value below which the model is said not to fit.
pub const POOR_FIT_P_VALUE: f64 = 0.01;
/// With very many rows every model is rejected, so a misfit must also be of this fraction of them.
const POOR_FIT_MISPLACED: f64 = 0.05;
/// The probability of so extreme a row, among all rows, below which it is called an outlier.
const OUTLIER_P_VALUE: f64 = 0.002;
/// The minimum number of rows expected in a bin of the check.
const MIN_EXPECTED: f64 = 5.0;

/// The outcome of the posterior predictive check.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PredictiveCheck {
    /// The probability that data from the fitted model would be at least as far from it as these are.
    pub p_value: f64,
    /// The share of rows that would have to change bins for a perfect match. With very many rows, this
    /// tells a slight misfit from a severe one.
    pub misplaced: f64,
    /// The most extreme value, if the model makes it all but impossible.
    pub outlier: Option<f64>,
    /// Whether there is no outlier, and the p-value is at least 0.01 or under 5% of the rows are misplaced.
    pub fits: bool,
}

impl PredictiveCheck {
    pub(crate) fn is_poor(&self) -> bool {
        self.p_value < POOR_FIT_P_VALUE && self.misplaced > POOR_FIT_MISPLACED
    }
}

/// How far the data are from one posterior draw.
struct Discrepancy {
    p_value: f64,
    misplaced: f64,
    /// The value furthest into either tail, and the probability of that tail.
    extreme: f64,
    tail: f64,
}

/// Checks posterior `draws` against the data.
pub fn check_fit(posterior: &Posterior<'_>, draws: &[&Parameters], streams: Streams) -> PredictiveCheck {
    let (cells, rows) = (posterior.cells, posterior.cells.row_count);
    let blocks = if cells.is_condensed() { posterior.exact_cells } else { std::slice::from_ref(cells) };
    let edges = compute_upper_edges(rows);
    let measure = |(index, draw): (usize, &&Parameters)| {
        measure_discrepancy(blocks, draw, rows, &edges, streams.stream(index as u64))
    };
    let discrepancies: Vec<Discrepancy> = draws.par_iter().enumerate().map(measure).collect();
    let average = |get: &dyn Fn(&Discrepancy) -> f64| {
        discrepancies.iter().map(get).sum::<f64>() / discrepancies.len() as f64
    };
    let (p_value, misplaced) = (average(&|draw| draw.p_value), average(&|draw| draw.misplaced));
    let as_extreme = average(&|draw| (2.0 * rows * draw.tail).min(1.0));
    let outlier = (as_extreme < OUTLIER_P_VALUE).then_some(discrepancies[0].extreme);
    let check = PredictiveCheck { p_value, misplaced, outlier, fits: true };
    PredictiveCheck { fits: !check.is_poor() && outlier.is_none(), ..check }
}

/// The cumulative probabilities at the ends of `row`.
fn compute_jump(cells: &Cells, draw: &Parameters, row: &Interval) -> (f64, f64) {
    let compute_cdf = |edge: f64| cells.iterate_cumulative(draw, edge, row.size).sum::<f64>().min(1.0);
    let below = compute_cdf(row.lower());
    (below, if row.width() > 0.0 { compute_cdf(row.upper()).max(below) } else { below })
}

fn measure_discrepancy(
    blocks: &[Cells],
    draw: &Parameters,
    rows: f64,
    edges: &[f64],
    mut stream: Stream,
) -> Discrepancy {
    let mut observed = vec![0.0; edges.len()];
    let (mut extreme, mut tail) = (0.0, f64::INFINITY);
    for (cells, row) in blocks.iter().flat_map(|cells| cells.intervals.iter().map(move |row| (cells, row))) {
        let (below, at) = compute_jump(cells, draw, row);
        scatter_rows(row.frequency, (below, at), edges, &mut observed, &mut stream);
        // Upper tails round to zero early; the last of those is the furthest out.
        let beyond = at.min(1.0 - below);
        if beyond < tail || beyond < 1e-15 && below > 0.5 {
            (extreme, tail) = (row.value, beyond);
        }
    }
    let widths = edges.iter().scan(0.0, |lower, &upper| Some(upper - std::mem::replace(lower, upper)));
    let (mut pearson, mut misplaced) = (0.0, 0.0);
    for (observed, width) in observed.iter().zip(widths) {
        pearson += (observed - rows * width).powi(2) / (rows * width);
        misplaced += 0.5 * (observed / rows - width).abs();
    }
    Discrepancy {
        p_value: gamma_survival(0.5 * pearson, 0.5 * (edges.len() - 1) as f64),
        misplaced,
        extreme,
        tail,
    }
}

/// Bins of probability: equal ones, more of them for more rows, and ever thinner ones into both tails.
fn compute_upper_edges(rows: f64) -> Vec<f64> {
    let equal = (rows / MIN_EXPECTED).min(1.5 * rows.powf(0.35)).clamp(2.0, 40.0).floor();
    let mut edges: Vec<f64> = (1..=equal as u32).map(|bin| f64::from(bin) / equal).collect();
    let mut tail = 0.25 / equal;
    while tail * rows >= MIN_EXPECTED {
        edges.extend([tail, 1.0 - tail]);
        tail *= 0.25;
    }
    edges.sort_by(f64::total_cmp);
    edges
}

/// Adds `frequency` uniform draws from the range to the bins' counts; a fraction of a row counts as that fraction.
fn scatter_rows(
    frequency: f64,
    (mut from, to): (f64, f64),
    edges: &[f64],
    counts: &mut [f64],
    stream: &mut Stream,
) {
    let find_bin = |probability: f64| edges.partition_point(|&edge| edge < probability).min(edges.len() - 1);
    let mut rows = frequency.ceil() as u64 - 1;
    counts[find_bin(from + (to - from) * stream.random::<f64>())] += frequency - rows as f64;
    let last = find_bin(to);
    for bin in find_bin(from)..last {
        let taken = sample_binomial(rows, (edges[bin] - from) / (to - from), stream);
        counts[bin] += taken as f64;
        (rows, from) = (rows - taken, edges[bin]);
    }
    counts[last] += rows as f64;
}

//! The evidence, on one line through the data, that a set of components is more than one population.

use windrow_dist::linspace;
use windrow_dist::special::{ln_gamma, ln_normal_density, log_add_exp};
use windrow_dist::vector::dot;

use super::candidate::{Completion, MIN_GROUP_ROWS};
use crate::mixture::multivariate::data::transform::{Transform, list_transforms, sum_ln_jacobians};
use crate::mixture::multivariate::matrix::subtract;

/// The number of grid points for each component.
const GRID_POINTS: usize = 48;
/// The maximum that one row counts against a trough, since a stray row there is no proof against it.
const MAX_LN_GAP: f64 = 4.0;
/// The powers of the flat-topped rivals.
const FLAT_POWERS: [i32; 3] = [4, 8, 24];

/// A component's rows on the line.
#[derive(Clone, Copy)]
struct Normal {
    row_count: f64,
    mean: f64,
    sd: f64,
}

/// The log-likelihood ratio along `direction` of the mixture of the `members` over its best single-population rival.
///
/// One rival is the mixture's log-concave majorant, which fills its troughs and shoulders. The others are
/// flat-topped and skewed distributions, which several normal components fit better than that majorant does.
pub fn compute_ln_ratio(members: &[usize], direction: &[f64], completion: &Completion) -> f64 {
    let projections: Vec<f64> = completion.iterate_rows().map(|(row, _)| dot(row, direction)).collect();
    let fit_normal = |&member: &usize| {
        let responsibilities = &completion.responsibilities[member];
        let weights: Vec<f64> =
            responsibilities.iter().zip(&completion.row_weights).map(|(a, b)| a * b).collect();
        let total: f64 = weights.iter().sum();
        let mean = dot(&weights, &projections) / total;
        let squares: f64 =
            weights.iter().zip(&projections).map(|(weight, value)| weight * (value - mean).powi(2)).sum();
        Normal { row_count: responsibilities.iter().sum(), mean, sd: (squares / total).sqrt() }
    };
    let mut normals: Vec<Normal> = members.iter().map(fit_normal).collect();
    if normals.iter().filter(|normal| normal.row_count >= MIN_GROUP_ROWS).count() > 1 {
        normals.retain(|normal| normal.row_count >= MIN_GROUP_ROWS);
    }
    let sum_responsibilities =
        |row: usize| members.iter().map(|&member| completion.responsibilities[member][row]).sum();
    let weights: Vec<f64> = (0..projections.len()).map(sum_responsibilities).collect();
    let own_values: Vec<f64> = projections
        .iter()
        .zip(&weights)
        .filter(|(_, weight)| **weight > 0.5)
        .map(|(value, _)| *value)
        .collect();
    // No row counts for less than it would at the edge of the grid, or outliers would decide the comparison.
    let ln_floor = normals
        .iter()
        .map(|normal| compute_ln_density(&normals, normal.mean + 4.0 * normal.sd))
        .fold(f64::INFINITY, f64::min);
    let ln_likelihood: f64 =
        own_values.iter().map(|&value| compute_ln_density(&normals, value).max(ln_floor)).sum();
    let flat_ratios = FLAT_POWERS.map(|power| ln_likelihood - fit_generalised_normal(&own_values, power));
    let skewed_ratio = ln_likelihood - fit_skewed(own_values);
    let ln_ratio = flat_ratios
        .into_iter()
        .chain([skewed_ratio])
        .fold(compare_with_majorant(&normals, &projections, &weights), f64::min);
    if ln_ratio.is_nan() { 0.0 } else { ln_ratio }
}

fn compute_ln_density(normals: &[Normal], value: f64) -> f64 {
    let total: f64 = normals.iter().map(|normal| normal.row_count).sum();
    let terms = normals.iter().map(|normal| {
        (normal.row_count / (total * normal.sd)).ln() + ln_normal_density((value - normal.mean) / normal.sd)
    });
    terms.reduce(log_add_exp).unwrap_or(f64::NAN)
}

/// The maximum log-likelihood of `values` under a density ∝ exp(−|(x − centre) / width|^`power`), for an even `power`.
fn fit_generalised_normal(values: &[f64], power: i32) -> f64 {
    let (min, max) =
        values.iter().fold((f64::MAX, f64::MIN), |(min, max), &value| (min.min(value), max.max(value)));
    let sum_powers = |centre: f64, power: i32| {
        values.iter().map(|value| ((value - centre) / (max - min)).powi(power)).sum::<f64>()
    };
    let (mut low, mut high) = (min, max);
    for _ in 0..10 {
        let middle = low.midpoint(high);
        if sum_powers(middle, power - 1) > 0.0 { low = middle } else { high = middle }
    }
    let (count, exponent) = (values.len() as f64, f64::from(power).recip());
    let width = (max - min) * (sum_powers(low.midpoint(high), power) / (exponent * count)).powf(exponent);
    -count * ((2.0 * width).ln() + ln_gamma(1.0 + exponent) + exponent)
}

/// The maximum log-likelihood of `values` under a distribution that is normal after one of the columns' transforms.
fn fit_skewed(mut values: Vec<f64>) -> f64 {
    if values.len() < 2 {
        return f64::NAN;
    }
    values.sort_unstable_by(f64::total_cmp);
    let count = values.len() as f64;
    let fit_normal = |transform: Transform| {
        let transformed: Vec<f64> = values.iter().map(|&value| transform.apply(value)).collect();
        let mean = transformed.iter().sum::<f64>() / count;
        let variance = transformed.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count;
        count * (ln_normal_density(1.0) - 0.5 * variance.ln()) + sum_ln_jacobians(&values, &[transform])
    };
    list_transforms(&values).map(fit_normal).into_iter().fold(f64::NAN, f64::max)
}

/// The log-likelihood ratio of the weighted `values` under the `normals` and under their normalised majorant.
fn compare_with_majorant(normals: &[Normal], values: &[f64], weights: &[f64]) -> f64 {
    // Each normal has its own stretch of the grid, so that a narrow one is resolved beside a wide one.
    let list_points =
        |normal: &Normal| linspace(normal.mean - 4.0 * normal.sd, normal.mean + 4.0 * normal.sd, GRID_POINTS);
    let mut grid: Vec<f64> = normals.iter().flat_map(list_points).collect();
    grid.sort_unstable_by(f64::total_cmp);
    grid.dedup();
    let ln_densities: Vec<f64> = grid.iter().map(|&value| compute_ln_density(normals, value)).collect();
    let majorant = compute_concave_majorant(&grid, &ln_densities);
    let excess: Vec<f64> =
        majorant.iter().zip(&ln_densities).map(|(high, low)| high.exp() - low.exp()).collect();
    let added_mass: f64 = (1..grid.len())
        .map(|index| (grid[index] - grid[index - 1]) * excess[index].midpoint(excess[index - 1]))
        .sum();
    let gaps = subtract(&majorant, &ln_densities);
    let compute_gap = |value: f64| {
        let index = grid.partition_point(|&knot| knot < value);
        if !(1..grid.len()).contains(&index) {
            return 0.0;
        }
        let fraction = (value - grid[index - 1]) / (grid[index] - grid[index - 1]);
        (gaps[index - 1] + fraction * (gaps[index] - gaps[index - 1])).min(MAX_LN_GAP)
    };
    values
        .iter()
        .zip(weights)
        .map(|(&value, weight)| weight * (added_mass.ln_1p() - compute_gap(value)))
        .sum()
}

/// The least concave majorant of the points with the rising `grid` as abscissas, at each of them.
fn compute_concave_majorant(grid: &[f64], values: &[f64]) -> Vec<f64> {
    let compute_slope = |from: usize, to: usize| (values[to] - values[from]) / (grid[to] - grid[from]);
    let mut hull: Vec<usize> = Vec::new();
    for index in 0..grid.len() {
        while let [.., first, second] = hull[..]
            && compute_slope(first, second) <= compute_slope(first, index)
        {
            hull.pop();
        }
        hull.push(index);
    }
    let mut majorant = values.to_vec();
    for &[from, to] in hull.array_windows() {
        (from + 1..to).for_each(|index| {
            majorant[index] = values[from] + compute_slope(from, to) * (grid[index] - grid[from])
        });
    }
    majorant
}

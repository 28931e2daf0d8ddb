//! Proposes the transforms under which the components of a fitted model would be most nearly normal.

use super::candidate::{Candidate, Completion, SKEW_PENALTY};
use crate::mixture::multivariate::data::prepare::Prepared;
use crate::mixture::multivariate::data::transform::TRANSFORM_COUNT;
use crate::mixture::multivariate::matrix::{Symmetric, add_scaled, subtract};

/// The maximum number of rows that a proposal examines.
const MAX_ROWS: usize = 1500;
const MAX_SWEEPS: usize = 4;

/// The index of each column's transform that maximises the likelihood of normal components with one covariance
/// shape, given the `candidate`'s allocation of the rows. `raw_rows` is the completed sample in the data's units.
pub fn propose_transforms(
    prepared: &Prepared,
    candidate: &Candidate,
    completion: &Completion,
    raw_rows: &[f64],
) -> Vec<usize> {
    let (dimension, components) = (completion.dimension, &candidate.parameters.components);
    let row_count = completion.components.len();
    let indices: Vec<usize> = (0..row_count).step_by(row_count.div_ceil(MAX_ROWS)).collect();
    let transforms = || {
        prepared
            .columns
            .iter()
            .enumerate()
            .flat_map(|(index, column)| column.transforms.iter().map(move |transform| (index, transform)))
    };
    let expand = |&row: &usize| {
        transforms().map(|(column, transform)| transform.apply(raw_rows[row * dimension + column])).collect()
    };
    let rows: Vec<Vec<f64>> = indices.iter().map(expand).collect();
    let ln_jacobians: Vec<f64> = transforms()
        .map(|(column, transform)| {
            indices.iter().map(|row| transform.compute_ln_jacobian(raw_rows[row * dimension + column])).sum()
        })
        .collect();

    // The scatter within components of every transform of every column.
    let mut means = vec![(vec![0.0; ln_jacobians.len()], 0.0); components.len()];
    for (row, &index) in rows.iter().zip(&indices) {
        let (sum, weight) = &mut means[completion.components[index]];
        add_scaled(sum, completion.row_weights[index], row);
        *weight += completion.row_weights[index];
    }
    means.iter_mut().for_each(|(sum, weight)| sum.iter_mut().for_each(|value| *value /= *weight));
    let mut scatter = Symmetric::zeros(ln_jacobians.len());
    for (row, &index) in rows.iter().zip(&indices) {
        let component = completion.components[index];
        let weight = completion.row_weights[index] / components[component].volume;
        scatter.add_outer_product(weight, &subtract(row, &means[component].0));
    }

    let compute_score = |selection: &[usize]| {
        let get_index = |column: usize| column * TRANSFORM_COUNT + selection[column];
        let selected =
            Symmetric::from_fn(dimension, |row, column| scatter.get(get_index(row), get_index(column)));
        let score = (0..dimension).map(|column| ln_jacobians[get_index(column)]).sum::<f64>()
            - 0.5 * rows.len() as f64 * selected.into_ln_determinant()
            - SKEW_PENALTY * selection.iter().filter(|&&index| index > 0).count() as f64;
        if score.is_finite() { score } else { f64::NEG_INFINITY }
    };
    let ascend = |mut selection: Vec<usize>| {
        let mut best_score = compute_score(&selection);
        for _ in 0..MAX_SWEEPS {
            let initial_score = best_score;
            for (column, index) in
                (0..dimension).flat_map(|column| (0..TRANSFORM_COUNT).map(move |index| (column, index)))
            {
                let previous = std::mem::replace(&mut selection[column], index);
                match compute_score(&selection) {
                    score if score > best_score => best_score = score,
                    _ => selection[column] = previous,
                }
            }
            if best_score == initial_score {
                break;
            }
        }
        (best_score, selection)
    };
    // Correlated columns gain only if they change together, so one start gives them all the same transform.
    let uniform = (0..TRANSFORM_COUNT)
        .map(|index| vec![index; dimension])
        .map(|selection| (compute_score(&selection), selection));
    let uniform = uniform.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, selection)| selection);
    let starts = uniform.into_iter().chain([candidate.space.transform_indices.clone()]);
    starts.map(ascend).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, selection)| selection).unwrap_or_default()
}

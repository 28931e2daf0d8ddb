//! The mean and sd of each column within each group, in the data's units.
//!
//! They are those of the rows allocated to the group, so they hold whatever the transforms and the tails are.

use crate::mixture::multivariate::data::prepare::Prepared;
use crate::mixture::multivariate::data::transform::Transform;
use crate::mixture::multivariate::model::gibbs::Allocation;

/// For each group, weighted sums of the standardised cells and of their squares.
#[derive(Clone, Debug)]
pub struct ProfileSums {
    dimension: usize,
    pub weights: Vec<f64>,
    /// Group after group.
    moments: Vec<[f64; 2]>,
}

/// The model's columns of the table's `rows`, centred and scaled, with 0 in missing cells.
pub fn standardise_cells(prepared: &Prepared, rows: &[usize]) -> Vec<f64> {
    let cells = rows.iter().flat_map(|&row| {
        prepared
            .columns
            .iter()
            .map(move |column| column.transforms[0].apply(prepared.table.get_row(row)[column.index]))
    });
    cells.map(|value| if value.is_nan() { 0.0 } else { value }).collect()
}

impl ProfileSums {
    pub fn zeros(group_count: usize, dimension: usize) -> Self {
        Self { dimension, weights: vec![0.0; group_count], moments: vec![[0.0; 2]; group_count * dimension] }
    }

    pub fn add(&mut self, other: &Self) {
        self.weights.iter_mut().zip(&other.weights).for_each(|(total, part)| *total += part);
        self.moments
            .as_flattened_mut()
            .iter_mut()
            .zip(other.moments.as_flattened())
            .for_each(|(total, part)| *total += part);
    }

    /// Adds rows with these `cells` from [`standardise_cells`]. `groups` has the group of each component.
    pub fn add_rows(
        &mut self,
        (prepared, transforms): (&Prepared, &[Transform]),
        (cells, row_weights): (&[f64], &[f64]),
        allocation: &Allocation,
        groups: &[usize],
    ) {
        for ((row, weight), &component) in
            cells.chunks(self.dimension).zip(row_weights).zip(&allocation.components)
        {
            self.weights[groups[component]] += weight;
            for ([sum, squares], value) in
                self.moments[groups[component] * self.dimension..].iter_mut().zip(row)
            {
                (*sum, *squares) = (*sum + weight * value, *squares + weight * value * value);
            }
        }
        for &(row, index, imputed) in &allocation.imputed {
            let column = &prepared.columns[index];
            // On a logarithmic scale, a draw from a heavy tail would outweigh all the observed cells.
            let (min, max) = column.range;
            let raw = transforms[index].invert(imputed);
            let value = column.transforms[0].apply(if transforms[index].is_skewed {
                raw.clamp(min, max)
            } else {
                raw
            });
            let [sum, squares] =
                &mut self.moments[groups[allocation.components[row]] * self.dimension + index];
            (*sum, *squares) = (*sum + row_weights[row] * value, *squares + row_weights[row] * value * value);
        }
    }

    /// For each group, its element of `shares`, then the mean of each column, then the sd of each. An empty group has
    /// the columns' medians and no spread.
    pub fn compute_figures(&self, prepared: &Prepared, shares: &[f64]) -> Vec<f64> {
        let mut figures = Vec::with_capacity(shares.len() * (1 + 2 * self.dimension));
        for ((moments, weight), &share) in self.moments.chunks(self.dimension).zip(&self.weights).zip(shares)
        {
            let weight = weight.max(f64::MIN_POSITIVE);
            let columns = moments
                .iter()
                .zip(&prepared.columns)
                .map(|([sum, squares], column)| (sum / weight, squares / weight, column.transforms[0]));
            figures.push(if shares.len() == 1 { 1.0 } else { share });
            figures.extend(columns.clone().map(|(mean, _, linear)| linear.invert(mean)));
            figures.extend(columns.map(|(mean, square, linear)| {
                // What is left of a constant column is rounding error.
                let variance = square - mean * mean;
                if variance > 1e-13 * square { linear.scale * variance.sqrt() } else { 0.0 }
            }));
        }
        figures
    }
}

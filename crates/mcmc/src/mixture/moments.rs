//! The weight, means and covariances of each class, from rows and their probabilities.

use rayon::prelude::*;

use super::prediction::Predictions;

/// The moments of the rows, each weighted by its probability of one class, as in the M step of EM.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassMoments {
    /// The mean probability of the class.
    pub weight: f64,
    /// The mean of each column, over the rows that have it.
    pub means: Vec<f64>,
    /// The covariance of each pair of columns, over the rows that have both, in row-major order.
    pub covariances: Vec<f64>,
}

impl Predictions {
    /// The moments of each class. `values` has the rows that were scored, in row-major order with NaN for a missing
    /// cell, and may have columns that the model lacks. A moment without any weight is NaN.
    pub fn compute_moments(&self, values: &[f64]) -> Vec<ClassMoments> {
        let column_count = (values.len() / self.groups.len().max(1)).max(1);
        let compute = |class: usize| {
            let weights = self.probabilities.iter().skip(class).step_by(self.class_count).copied();
            let rows =
                || values.chunks_exact(column_count).zip(weights.clone()).filter(|(_, weight)| *weight > 0.0);
            let mut sums = vec![WeightedSum::default(); column_count];
            for (row, weight) in rows() {
                sums.iter_mut().zip(row).for_each(|(sum, &value)| sum.add(weight, value));
            }
            let means: Vec<f64> = sums.iter().map(WeightedSum::get_mean).collect();
            let mut products = vec![WeightedSum::default(); column_count * column_count];
            for (row, weight) in rows() {
                for (i, sums) in products.chunks_exact_mut(column_count).enumerate() {
                    for (j, sum) in sums[..=i].iter_mut().enumerate() {
                        sum.add(weight, (row[i] - means[i]) * (row[j] - means[j]));
                    }
                }
            }
            let get_covariance = |index: usize| {
                let (i, j) = (index / column_count, index % column_count);
                products[i.max(j) * column_count + i.min(j)].get_mean()
            };
            let mut total = WeightedSum::default();
            weights.for_each(|weight| total.add(1.0, weight));
            let covariances = (0..products.len()).map(get_covariance).collect();
            ClassMoments { weight: total.get_mean(), means, covariances }
        };
        (0..self.class_count).into_par_iter().map(compute).collect()
    }
}

/// Skips NaN.
#[derive(Clone, Copy, Default)]
struct WeightedSum {
    weight: f64,
    sum: f64,
}

impl WeightedSum {
    fn add(&mut self, weight: f64, value: f64) {
        if !value.is_nan() {
            (self.weight, self.sum) = (self.weight + weight, self.sum + weight * value);
        }
    }

    fn get_mean(&self) -> f64 {
        self.sum / self.weight
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_are_weighted_and_skip_missing_cells() {
        let mut predictions = Predictions::new(2);
        for probability in [1.0, 0.5, 0.5, 0.0] {
            predictions.push(&[probability, 1.0 - probability], 0.0, false);
        }
        let moments = predictions.compute_moments(&[0.0, 1.0, 2.0, 4.0, 6.0, f64::NAN, 99.0, 99.0]);
        let expected = ClassMoments {
            weight: 0.5,
            means: vec![2.0, 2.0],
            covariances: vec![6.0, 4.0 / 3.0, 4.0 / 3.0, 2.0],
        };
        assert_eq!(moments[0], expected);
    }
}

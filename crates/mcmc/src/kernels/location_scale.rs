//! A centre and a covariance, held as triangular factors. Matrices are square, row after row.

use windrow_dist::triangle;
use windrow_dist::vector::dot;

/// The shape of a normal or t distribution.
#[derive(Clone, Debug)]
pub struct LocationScale {
    pub centre: Vec<f64>,
    /// The lower Cholesky factor of the covariance.
    factor: Vec<f64>,
    /// Its inverse.
    whitener: Vec<f64>,
}

impl LocationScale {
    /// `None` unless `covariance`, of which only the lower triangle is read, is positive definite.
    pub fn new(centre: Vec<f64>, covariance: &[f64]) -> Option<Self> {
        let (factor, whitener) = compute_factors(covariance, centre.len())?;
        Some(Self { centre, factor, whitener })
    }

    /// The same from the inverse of the covariance.
    pub fn from_precision(centre: Vec<f64>, precision: &[f64]) -> Option<Self> {
        let n = centre.len();
        let (_, inverse) = compute_factors(precision, n)?;
        let entry = |at: usize| (0..n).map(|k| inverse[k * n + at / n] * inverse[k * n + at % n]).sum();
        Self::new(centre, &(0..n * n).map(entry).collect::<Vec<f64>>())
    }

    /// The same with every sd multiplied by `ratio`.
    pub fn widen(&self, ratio: f64) -> Self {
        let multiply = |matrix: &[f64], ratio: f64| matrix.iter().map(|entry| entry * ratio).collect();
        Self {
            centre: self.centre.clone(),
            factor: multiply(&self.factor, ratio),
            whitener: multiply(&self.whitener, ratio.recip()),
        }
    }

    /// The covariance of coordinates `i` and `j`.
    pub fn covariance(&self, i: usize, j: usize) -> f64 {
        let n = self.centre.len();
        dot(&self.factor[i * n..][..n], &self.factor[j * n..][..n])
    }

    /// Each coordinate's standard deviation given all the others.
    pub fn compute_conditional_sds(&self) -> Vec<f64> {
        let n = self.centre.len();
        let precision = |i: usize| (i..n).map(|k| self.whitener[k * n + i].powi(2)).sum::<f64>();
        (0..n).map(|i| precision(i).sqrt().recip()).collect()
    }

    /// Half the log-determinant of the covariance.
    pub fn compute_ln_volume(&self) -> f64 {
        self.factor.iter().step_by(self.centre.len() + 1).map(|pivot| pivot.ln()).sum()
    }

    /// The squared Mahalanobis distance of `point` from the centre.
    #[inline]
    pub fn compute_squared_distance(&self, point: &[f64]) -> f64 {
        let whitened = self.whitener.chunks_exact(point.len()).enumerate().map(|(i, row)| {
            row[..=i]
                .iter()
                .zip(point)
                .zip(&self.centre)
                .map(|((w, x), centre)| w * (x - centre))
                .sum::<f64>()
        });
        whitened.map(|z| z * z).sum()
    }

    /// Adds `scale` times the Cholesky factor times `whitened` to `point`.
    #[inline]
    pub fn update_position(&self, point: &mut [f64], scale: f64, whitened: &[f64]) {
        for (i, (x, row)) in point.iter_mut().zip(self.factor.chunks_exact(whitened.len())).enumerate() {
            *x += scale * dot(&row[..=i], whitened);
        }
    }

    /// Adds `scale` times `gradient`, taken to whitened coordinates, to `momentum`.
    pub fn update_momentum(&self, momentum: &mut [f64], scale: f64, gradient: &[f64]) {
        for (slope, row) in gradient.iter().zip(self.factor.chunks_exact(gradient.len())) {
            momentum.iter_mut().zip(row).for_each(|(p, entry)| *p += scale * slope * entry);
        }
    }
}

/// The lower Cholesky factor and its inverse, unless rounding leaves a pivot in doubt.
fn compute_factors(matrix: &[f64], n: usize) -> Option<(Vec<f64>, Vec<f64>)> {
    let mut packed: Vec<f64> = (0..n).flat_map(|i| &matrix[i * n..][..=i]).copied().collect();
    triangle::factorise_cholesky(&mut packed, n);
    let (mut factor, mut inverse) = (vec![0.0; n * n], vec![0.0; n * n]);
    for j in 0..n {
        let mut column: Vec<f64> = (0..n).map(|i| f64::from(i == j)).collect();
        triangle::whiten(&packed, &mut column);
        for i in j..n {
            (factor[i * n + j], inverse[i * n + j]) = (triangle::get_entry(&packed, i, j), column[i]);
        }
        factor[j * n + j] = factor[j * n + j].recip();
        let pivot = factor[j * n + j].powi(2);
        if !(pivot.is_normal() && pivot > 1e-13 * matrix[j * n + j].abs()) {
            return None;
        }
    }
    Some((factor, inverse))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_a_two_by_two_inverse() {
        // The precision [[2, 1], [1, 3]] has determinant 5 and inverse [[3, −1], [−1, 2]] / 5.
        let shape = LocationScale::from_precision(vec![1.0, 2.0], &[2.0, 1.0, 1.0, 3.0]).unwrap();
        let actual = [
            shape.covariance(0, 1),
            shape.covariance(1, 1),
            shape.compute_ln_volume(),
            shape.compute_squared_distance(&[2.0, 4.0]),
            shape.compute_conditional_sds()[1],
        ];
        for (actual, expected) in actual.into_iter().zip([-0.2, 0.4, -0.5 * 5f64.ln(), 18.0, 3f64.powf(-0.5)])
        {
            assert!((actual - expected).abs() < 1e-12, "{actual} is not {expected}");
        }
        assert!(LocationScale::new(vec![0.0; 2], &[1.0, 2.0, 2.0, 1.0]).is_none());
    }
}

//! Kriging the mean of the unsampled trees in one part of a stratum.

use windrow_dist::triangle::{factorise_cholesky, get_row_offset, whiten};
use windrow_dist::vector::dot;

use super::covariance::{Correlations, CovarianceParameters, PATTERN_COUNT, get_pattern_ranges};
use crate::data::moments::Moments;
use crate::data::roster::layout::{Bounds, TreeLocation};

/// A compact part of a stratum, with a mean of its own and few enough sampled trees to solve directly.
pub(super) struct Tile {
    pub sampled: Vec<TreeLocation>,
    pub unsampled: Vec<TreeLocation>,
    /// The tile's fraction of its stratum's unsampled trees.
    pub unsampled_fraction: f64,
    /// The measure and then each covariate, on the sampled trees.
    pub columns: Vec<Vec<f64>>,
    /// The mean of each of those on the other trees; zero for the measure, which is unknown there.
    pub unsampled_means: Vec<f64>,
    /// The part of the noise that grows with the covariate, on each sampled tree; 1 for an average tree.
    pub noise: Vec<f64>,
    /// The mean of that on the other trees.
    pub unsampled_noise: f64,
}

/// What one set of covariance parameters gives for a tile, or for a stratum when added up over its tiles.
#[derive(Clone, Debug)]
pub(super) struct KrigingResult {
    /// Products of the columns' whitened deviations from their means, as a triangle.
    pub products: Vec<f64>,
    /// The same with each tree weighted by its noise, as it is in the error of a total.
    pub weighted_products: Vec<f64>,
    /// For each column, its kriged mean on the unsampled trees less the known one.
    pub excess: Vec<f64>,
    /// For each column, the sample's plain mean residual. Adding it to the prediction removes the bias of
    /// trusting the least noisy trees where the model does not quite fit, as when blocks differ in slope.
    pub mean_residual: Vec<f64>,
    /// The variance of the prediction's error, for noise of variance 1.
    pub variance: f64,
    pub ln_determinant: f64,
    pub degrees_of_freedom: f64,
}

impl KrigingResult {
    pub fn add(mut self, other: &Self) -> Self {
        add_scaled(&mut self.products, &other.products, 1.0);
        add_scaled(&mut self.weighted_products, &other.weighted_products, 1.0);
        add_scaled(&mut self.excess, &other.excess, 1.0);
        add_scaled(&mut self.mean_residual, &other.mean_residual, 1.0);
        self.variance += other.variance;
        self.ln_determinant += other.ln_determinant;
        self.degrees_of_freedom += other.degrees_of_freedom;
        self
    }
}

impl Tile {
    /// Roughly the arithmetic that one set of covariance parameters takes.
    pub fn cost(&self) -> usize {
        (self.sampled.len() + 6).pow(3)
    }

    pub fn krige(&self, parameter_sets: &[CovarianceParameters]) -> Vec<KrigingResult> {
        let bounds = Bounds::from_locations(self.sampled.iter().chain(&self.unsampled));
        let mut patterns: [Option<Correlations>; PATTERN_COUNT] = Default::default();
        let krige = |parameters: &CovarianceParameters| {
            let mut system = System::from_noise(self, parameters);
            for (pattern, variance) in parameters.patterns.into_iter().filter(|&(_, variance)| variance > 0.0)
            {
                let correlate =
                    || Correlations::new(get_pattern_ranges(pattern), bounds, &self.sampled, &self.unsampled);
                system.add(patterns[pattern].get_or_insert_with(correlate), variance);
            }
            system.solve(self, parameters)
        };
        parameter_sets.iter().map(krige).collect()
    }
}

/// The covariances of a tile's sampled trees and of the mean of the others.
struct System(Correlations);

impl System {
    fn from_noise(tile: &Tile, parameters: &CovarianceParameters) -> Self {
        let size = tile.sampled.len();
        let mut among_sampled = vec![0.0; get_row_offset(size)];
        for (tree, &noise) in tile.noise.iter().enumerate() {
            among_sampled[get_row_offset(tree) + tree] = parameters.mix_noise(noise);
        }
        let of_unsampled = parameters.mix_noise(tile.unsampled_noise) / tile.unsampled.len().max(1) as f64;
        Self(Correlations { among_sampled, with_unsampled: vec![0.0; size], of_unsampled })
    }

    fn add(&mut self, pattern: &Correlations, variance: f64) {
        add_scaled(&mut self.0.among_sampled, &pattern.among_sampled, variance);
        add_scaled(&mut self.0.with_unsampled, &pattern.with_unsampled, variance);
        self.0.of_unsampled += variance * pattern.of_unsampled;
    }

    /// Ordinary kriging: the tile's mean has a flat prior and is integrated out.
    fn solve(self, tile: &Tile, parameters: &CovarianceParameters) -> KrigingResult {
        let Correlations { among_sampled: mut factor, with_unsampled: mut cross_covariance, of_unsampled } =
            self.0;
        let size = cross_covariance.len();
        let ln_determinant = factorise_cholesky(&mut factor, size);
        let mut ones = vec![1.0; size];
        whiten(&factor, &mut ones);
        whiten(&factor, &mut cross_covariance);
        let information = dot(&ones, &ones);
        let unexplained = 1.0 - dot(&cross_covariance, &ones);

        // Whitens a column, and takes out and returns its mean.
        let centre = |column: &mut [f64]| {
            whiten(&factor, column);
            let mean = dot(column, &ones) / information;
            add_scaled(column, &ones, -mean);
            mean
        };
        let mut averaging_weights: Vec<f64> =
            tile.noise.iter().map(|&noise| parameters.mix_noise(noise) / size as f64).collect();
        centre(&mut averaging_weights);

        let mut deviations = tile.columns.concat();
        let (mut excess, mut mean_residual) = (Vec::new(), Vec::new());
        for (column, unsampled_mean) in deviations.chunks_mut(size).zip(&tile.unsampled_means) {
            let mean = centre(column);
            excess.push(tile.unsampled_fraction * (mean + dot(&cross_covariance, column) - unsampled_mean));
            mean_residual.push(tile.unsampled_fraction * dot(&averaging_weights, column));
        }
        let kriging_variance =
            of_unsampled - dot(&cross_covariance, &cross_covariance) + unexplained.powi(2) / information;
        let plain = compute_products(&deviations, size);
        let weights = compute_root_weights(tile, parameters);
        deviations.iter_mut().zip(weights.iter().cycle()).for_each(|(value, weight)| *value *= weight);
        KrigingResult {
            products: plain,
            weighted_products: compute_products(&deviations, size),
            excess,
            mean_residual,
            variance: tile.unsampled_fraction.powi(2)
                * (kriging_variance + dot(&averaging_weights, &averaging_weights)),
            ln_determinant: ln_determinant + information.ln(),
            degrees_of_freedom: size as f64 - 1.0,
        }
    }
}

fn add_scaled(sums: &mut [f64], terms: &[f64], scale: f64) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += scale * term);
}

/// The triangle of dot products of columns that lie end to end.
fn compute_products(columns: &[f64], size: usize) -> Vec<f64> {
    let row = |(index, one)| columns.chunks(size).take(index + 1).map(move |other| dot(one, other));
    columns.chunks(size).enumerate().flat_map(row).collect()
}

/// The roots of weights that follow each tree's noise, and are 1 when the noise is constant.
fn compute_root_weights(tile: &Tile, parameters: &CovarianceParameters) -> Vec<f64> {
    let noise = tile.noise.iter().map(|&noise| parameters.mix_noise(noise));
    let mean = Moments::from_values(noise.clone()).mean;
    // Real noise often grows faster than the covariate, which matters when the sample missed the large trees.
    let unsampled_ratio = (parameters.mix_noise(tile.unsampled_noise) / mean).sqrt();
    noise.map(|noise| (unsampled_ratio * noise / mean).sqrt()).collect()
}

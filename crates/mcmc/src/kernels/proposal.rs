//! A mixture of multivariate t distributions that imitates a posterior.

use std::f64::consts::PI;

use rand::RngExt;
use windrow_dist::special::ln_gamma;
use windrow_dist::variate::{sample_gamma, sample_normal};
use windrow_sim::Stream;

use super::location_scale::LocationScale;

/// Degrees of freedom, or one more, around a mode, around a cluster of draws, and as a safety net.
const MODE_DEGREES: usize = 40;
const CLUSTER_DEGREES: usize = 7;
const DEFENSIVE_DEGREES: usize = 3;
const MAX_CLUSTERS: usize = 8;
/// One point in this many is fitted again, by up to this many patches.
const RESIDUAL_THINNING: usize = 12;
const MAX_RESIDUAL_CLUSTERS: usize = 4;
const EM_STEPS: usize = 8;

/// One t distribution of the mixture.
#[derive(Clone, Debug)]
pub struct Part {
    pub shape: LocationScale,
    /// The shape's conditional sds, which size the differences of a gradient.
    pub scales: Vec<f64>,
    weight: f64,
    degrees: f64,
    /// (degrees + dimension) / 2, which is made whole so that a density needs no logarithm.
    power: i32,
    /// Weight times the density at the centre, over that of the highest part.
    height: f64,
}

impl Part {
    fn new(shape: LocationScale, weight: f64, degrees: usize) -> Self {
        let dimension = shape.centre.len();
        let power = (degrees + dimension).div_ceil(2);
        let (scales, degrees) = (shape.compute_conditional_sds(), (2 * power - dimension) as f64);
        Self { shape, scales, weight, degrees, power: power as i32, height: 1.0 }
    }

    fn compute_ln_peak(&self) -> f64 {
        let half_dimension = 0.5 * self.shape.centre.len() as f64;
        self.weight.ln() + ln_gamma(f64::from(self.power))
            - ln_gamma(0.5 * self.degrees)
            - half_dimension * (PI * self.degrees).ln()
            - self.shape.compute_ln_volume()
    }

    /// Weight times density, in units shared by all parts; never zero.
    #[inline]
    pub fn density(&self, point: &[f64]) -> f64 {
        let base = self.degrees / (self.degrees + self.shape.compute_squared_distance(point));
        (self.height * base.powi(self.power)).max(1e-300)
    }
}

/// The distribution of independent proposals.
#[derive(Clone, Debug)]
pub struct Proposal {
    parts: Vec<Part>,
    ln_unit: f64,
}

impl Proposal {
    fn new(mut parts: Vec<Part>) -> Self {
        let total: f64 = parts.iter().map(|part| part.weight).sum();
        parts.iter_mut().for_each(|part| part.weight /= total);
        let ln_unit = parts.iter().map(Part::compute_ln_peak).fold(f64::NEG_INFINITY, f64::max);
        parts.iter_mut().for_each(|part| part.height = (part.compute_ln_peak() - ln_unit).exp());
        Self { parts, ln_unit }
    }

    /// Nearly normal around each weighted mode, with a heavy tail around the first.
    pub fn from_modes(modes: &[(LocationScale, f64)]) -> Self {
        let close = modes.iter().map(|(shape, weight)| Part::new(shape.clone(), *weight, MODE_DEGREES));
        Self::new(close.chain([Part::new(modes[0].0.widen(1.5), 0.06, DEFENSIVE_DEGREES)]).collect())
    }

    /// Clusters fitted to `points`, a heavy tail over them all, and a little weight at each mode so that none
    /// is forgotten.
    ///
    /// A chain sticks wherever the proposal is thin beside the posterior, so the points at which that is
    /// worst, given their `ln_densities`, get heavy-tailed patches of their own.
    pub fn from_draws<'p>(
        points: &[&'p [f64]],
        ln_densities: &[f64],
        modes: &[(LocationScale, f64)],
    ) -> Self {
        let floor: Vec<f64> = modes[0].0.compute_conditional_sds().iter().map(|sd| sd * sd).collect();
        let Some((bulk, overall)) = Self::fit_clusters(points, &floor, CLUSTER_DEGREES, MAX_CLUSTERS) else {
            return Self::from_modes(modes);
        };
        // Tempering the posterior brings its tails, which pilot runs see too seldom, to the front.
        let rank =
            |(&point, ln_density): (&&'p [f64], &f64)| (bulk.ln_density(point) - 0.6 * ln_density, point);
        let mut ranked: Vec<(f64, &[f64])> = points.iter().zip(ln_densities).map(rank).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let undercovered: Vec<&[f64]> =
            ranked[..points.len() / RESIDUAL_THINNING].iter().map(|&(_, point)| point).collect();
        let mut parts = bulk.parts;
        if let Some((residual_clusters, _)) =
            Self::fit_clusters(&undercovered, &floor, DEFENSIVE_DEGREES, MAX_RESIDUAL_CLUSTERS)
        {
            parts.extend(
                residual_clusters.parts.into_iter().map(|part| Part { weight: 0.35 * part.weight, ..part }),
            );
        }
        parts.push(Part::new(overall, 0.1, DEFENSIVE_DEGREES));
        parts.extend(
            modes.iter().map(|(shape, weight)| Part::new(shape.clone(), 0.1 * weight, CLUSTER_DEGREES)),
        );
        Self::new(parts)
    }

    /// Up to `most` clusters fitted to `points` by EM, and the shape of all the points together.
    fn fit_clusters(
        points: &[&[f64]],
        floor: &[f64],
        degrees: usize,
        max_count: usize,
    ) -> Option<(Self, LocationScale)> {
        let (overall, _) = compute_moments(points, &vec![1.0; points.len()], floor)?;
        let count = (points.len() / (25 * floor.len())).clamp(1, max_count);
        let seeded = (0..count).map(|cluster| {
            let mut shape = overall.clone();
            shape.centre = points[(2 * cluster + 1) * points.len() / (2 * count)].to_vec();
            Part::new(shape, 1.0, degrees)
        });
        let mut fit_clusters = Self::new(seeded.collect());
        for _ in 0..EM_STEPS {
            fit_clusters = fit_clusters.refit(points, floor, degrees).unwrap_or(fit_clusters);
        }
        Some((fit_clusters, overall))
    }

    /// One step of EM, which drops clusters with too few points for a covariance.
    fn refit(&self, points: &[&[f64]], floor: &[f64], degrees: usize) -> Option<Self> {
        let mut rows: Vec<Vec<f64>> =
            self.parts.iter().map(|part| points.iter().map(|point| part.density(point)).collect()).collect();
        for point in 0..points.len() {
            let total: f64 = rows.iter().map(|row| row[point]).sum();
            rows.iter_mut().for_each(|row| row[point] /= total);
        }
        let fitted = rows.iter().filter_map(|weights| compute_moments(points, weights, floor));
        let parts: Vec<Part> = fitted.map(|(shape, weight)| Part::new(shape, weight, degrees)).collect();
        (!parts.is_empty()).then(|| Self::new(parts))
    }

    /// The sum of the parts' densities.
    #[inline]
    pub fn density(&self, point: &[f64]) -> f64 {
        self.parts.iter().map(|part| part.density(point)).sum()
    }

    /// The log of the normalised density.
    #[inline]
    pub fn ln_density(&self, point: &[f64]) -> f64 {
        self.density(point).ln() + self.ln_unit
    }

    /// Writes a draw to `point`. `whitened` is scratch space of the same length.
    #[inline]
    pub fn draw(&self, stream: &mut Stream, whitened: &mut [f64], point: &mut [f64]) {
        let part = self.choose(stream.random(), |part| part.weight);
        whitened.fill_with(|| sample_normal(stream));
        point.copy_from_slice(&part.shape.centre);
        let half = 0.5 * part.degrees;
        part.shape.update_position(point, (half / sample_gamma(half, stream)).sqrt(), whitened);
    }

    /// A part, drawn with the probability that it gave `point`.
    pub fn sample_part_at(&self, point: &[f64], stream: &mut Stream) -> &Part {
        self.choose(stream.random::<f64>() * self.density(point), |part| part.density(point))
    }

    #[inline]
    fn choose(&self, mut level: f64, weight: impl Fn(&Part) -> f64) -> &Part {
        let reached = self.parts.iter().find(|part| {
            level -= weight(part);
            level < 0.0
        });
        reached.unwrap_or(&self.parts[0])
    }
}

/// The weighted mean and covariance of `points`, and their total weight.
///
/// A pilot run's points are few and repeat, so variances gain one point's worth of `floor` and then a
/// margin that fades as the points grow in number.
fn compute_moments(points: &[&[f64]], weights: &[f64], floor: &[f64]) -> Option<(LocationScale, f64)> {
    let n = floor.len();
    let total: f64 = weights.iter().sum();
    if total < (2 * n) as f64 {
        return None;
    }
    let origin = points[0];
    let mut centre = origin.to_vec();
    for (point, weight) in points.iter().zip(weights) {
        (0..n).for_each(|i| centre[i] += weight / total * (point[i] - origin[i]));
    }
    let (mut covariance, mut gaps) = (vec![0.0; n * n], vec![0.0; n]);
    for (point, weight) in points.iter().zip(weights).filter(|(_, weight)| **weight > 1e-3) {
        (0..n).for_each(|i| gaps[i] = point[i] - centre[i]);
        for (i, row) in covariance.chunks_exact_mut(n).enumerate() {
            let scale = weight / total * gaps[i];
            row[..=i].iter_mut().zip(&gaps).for_each(|(entry, gap)| *entry += scale * gap);
        }
    }
    // The margin follows the conditional variances, not the marginal ones, so that ridges stay thin.
    let diagonal = |covariance: &mut [f64], extra: &[f64], scale: f64| {
        covariance.iter_mut().step_by(n + 1).zip(extra).for_each(|(entry, extra)| *entry += scale * extra);
    };
    diagonal(&mut covariance, floor, 1.0 / total);
    let conditional = LocationScale::new(centre.clone(), &covariance)?.compute_conditional_sds();
    diagonal(
        &mut covariance,
        &conditional.iter().map(|sd| sd * sd).collect::<Vec<_>>(),
        3.0 * n as f64 / total,
    );
    Some((LocationScale::new(centre, &covariance)?, total))
}

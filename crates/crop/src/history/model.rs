//! ln(actual / forecast) = bias + season effect + block effect + residual + sampling error.
//!
//! Given the three sds the model is linear and normal, so those lie on a grid and all else is integrated exactly.

use windrow_dist::special::softmax;
use windrow_dist::triangle::{factorise_cholesky, get_entry, get_row_offset, whiten};
use windrow_dist::variate::sample_normal;
use windrow_dist::vector::dot;
use windrow_sim::Stream;

use crate::categorical::sample_index;

const BIAS_PRIOR_SD: f64 = 0.3;
/// Lognormal priors of the sds, as the median, the log sd and the number of grid points.
const SEASON_SD_PRIOR: (f64, f64, usize) = (0.085, 0.85, 28);
const BLOCK_SD_PRIOR: (f64, f64, usize) = (0.035, 0.9, 7);
const RESIDUAL_SD_PRIOR: (f64, f64, usize) = (0.05, 0.8, 9);
/// The grids end this many prior sds from the median.
const GRID_RADIUS: f64 = 3.0;

/// The seasons of one block, or of the farm as a whole.
#[derive(Clone, Debug)]
pub(super) struct Series {
    /// The index of each season, and the log ratio in it.
    pub observations: Vec<(usize, f64)>,
    /// The variance of the logarithm of a forecast, as far as it is not shared with other blocks.
    pub sampling_variance: f64,
    /// The fraction of a block's variances that it has: 1 for a block, and less for a sum of several.
    pub variance_fraction: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sds {
    pub season: f64,
    /// Of a block's lasting bias.
    pub block: f64,
    /// Of a block in one season.
    pub residual: f64,
}

/// The posterior of the seasons' means, bias included, at one point of the grid.
struct GridPoint {
    sds: Sds,
    /// The Cholesky factor of the precision, and the whitened mean.
    factor: Vec<f64>,
    whitened: Vec<f64>,
}

pub(super) struct BiasPosterior<'a> {
    series: &'a [Series],
    points: Vec<GridPoint>,
    probabilities: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct BiasDraw {
    pub sds: Sds,
    pub bias: f64,
    /// One for each series.
    pub block_effects: Vec<f64>,
}

/// Each grid value with its log prior density.
fn list_grid((median, log_sd, count): (f64, f64, usize)) -> impl Iterator<Item = (f64, f64)> {
    let to_z = move |index| GRID_RADIUS * (2.0 * index as f64 / (count - 1) as f64 - 1.0);
    (0..count).map(to_z).map(move |z| (median * (log_sd * z).exp(), -0.5 * z * z))
}

impl Series {
    /// The precision of one observation, and the posterior variance of the block's effect given the seasons.
    fn compute_precisions(&self, sds: Sds) -> (f64, f64) {
        let precision = (self.sampling_variance + self.variance_fraction * sds.residual.powi(2)).recip();
        let prior_precision = (self.variance_fraction * sds.block.powi(2)).recip();
        (precision, (prior_precision + precision * self.observations.len() as f64).recip())
    }
}

/// The likelihood of the seasons' means with the block effects integrated out.
struct SeasonLikelihood {
    precision: Vec<f64>,
    weighted_sums: Vec<f64>,
    /// −2 × the terms of its logarithm that do not depend on the means.
    deviance: f64,
}

impl SeasonLikelihood {
    fn new(series: &[Series], season_count: usize, sds: Sds) -> Self {
        let mut sums = Self {
            precision: vec![0.0; get_row_offset(season_count)],
            weighted_sums: vec![0.0; season_count],
            deviance: 0.0,
        };
        for own in series.iter().filter(|own| !own.observations.is_empty()) {
            let (precision, variance) = own.compute_precisions(sds);
            let total: f64 = own.observations.iter().map(|observation| precision * observation.1).sum();
            sums.deviance +=
                (own.variance_fraction * sds.block.powi(2) / variance).ln() - variance * total * total;
            for &(season, value) in &own.observations {
                sums.deviance += precision * value * value - precision.ln();
                sums.weighted_sums[season] += precision * (value - variance * total);
                sums.precision[get_row_offset(season) + season] += precision;
                for &(other, _) in own.observations.iter().filter(|observation| observation.0 <= season) {
                    sums.precision[get_row_offset(season) + other] -= variance * precision * precision;
                }
            }
        }
        sums
    }
}

/// The posterior variance of the bias given the means of `season_count` seasons.
fn compute_bias_variance(season_sd: f64, season_count: usize) -> f64 {
    (BIAS_PRIOR_SD.powi(-2) + season_count as f64 * season_sd.powi(-2)).recip()
}

impl<'a> BiasPosterior<'a> {
    pub fn fit(series: &'a [Series], season_count: usize) -> Self {
        let (mut points, mut probabilities) = (Vec::new(), Vec::new());
        for (block, block_prior) in list_grid(BLOCK_SD_PRIOR) {
            for (residual, residual_prior) in list_grid(RESIDUAL_SD_PRIOR) {
                let likelihood =
                    SeasonLikelihood::new(series, season_count, Sds { season: 0.0, block, residual });
                for (season, season_prior) in list_grid(SEASON_SD_PRIOR) {
                    let (precision, bias_variance) =
                        (season.powi(-2), compute_bias_variance(season, season_count));
                    let mut factor: Vec<f64> = likelihood
                        .precision
                        .iter()
                        .map(|entry| entry - bias_variance * precision * precision)
                        .collect();
                    (0..season_count).for_each(|index| factor[get_row_offset(index) + index] += precision);
                    let ln_determinant = factorise_cholesky(&mut factor, season_count);
                    let mut whitened = likelihood.weighted_sums.clone();
                    whiten(&factor, &mut whitened);
                    let prior_ln_determinant = -(season_count as f64) * precision.ln() - bias_variance.ln();
                    let deviance = likelihood.deviance + ln_determinant + prior_ln_determinant
                        - dot(&whitened, &whitened);
                    probabilities.push(block_prior + residual_prior + season_prior - 0.5 * deviance);
                    points.push(GridPoint { sds: Sds { season, block, residual }, factor, whitened });
                }
            }
        }
        softmax(&mut probabilities);
        Self { series, points, probabilities }
    }

    /// Samples the bias, and the effects of the first `block_count` series.
    pub fn sample(&self, block_count: usize, rng: &mut Stream) -> BiasDraw {
        let GridPoint { sds, factor, whitened } = &self.points[sample_index(&self.probabilities, 1.0, rng)];
        let mut means: Vec<f64> = whitened.iter().map(|value| value + sample_normal(rng)).collect();
        // Back substitution. The factor's diagonal holds reciprocals.
        for row in (0..means.len()).rev() {
            let later: f64 =
                (row + 1..means.len()).map(|column| get_entry(factor, column, row) * means[column]).sum();
            means[row] = (means[row] - later) * get_entry(factor, row, row);
        }
        let variance = compute_bias_variance(sds.season, means.len());
        let bias =
            variance * means.iter().sum::<f64>() / sds.season.powi(2) + variance.sqrt() * sample_normal(rng);
        let sample_effect = |own: &Series| {
            let (precision, variance) = own.compute_precisions(*sds);
            let total: f64 = own.observations.iter().map(|&(season, value)| value - means[season]).sum();
            variance * precision * total + variance.sqrt() * sample_normal(rng)
        };
        BiasDraw {
            sds: *sds,
            bias,
            block_effects: self.series[..block_count].iter().map(sample_effect).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use windrow_sim::Streams;

    use super::*;
    use crate::data::moments::Moments;

    /// Simulation-based calibration: with parameters from the prior, the truth's posterior rank is uniform.
    #[test]
    fn posterior_ranks_are_uniform_under_the_prior() {
        let rng = &mut Streams::new(5).stream(0);
        let mut ranks = [const { Vec::new() }; 3];
        for _ in 0..400 {
            let mut sample_sd =
                |(median, log_sd, _): (f64, f64, usize)| median * (log_sd * sample_normal(rng)).exp();
            let [season_sd, block_sd, residual_sd] =
                [SEASON_SD_PRIOR, BLOCK_SD_PRIOR, RESIDUAL_SD_PRIOR].map(&mut sample_sd);
            let bias = BIAS_PRIOR_SD * sample_normal(rng);
            let seasons: [f64; 4] = std::array::from_fn(|_| season_sd * sample_normal(rng));
            let effects: [f64; 4] = std::array::from_fn(|_| block_sd * sample_normal(rng));
            let simulate = |block: usize| {
                let observe = |season: usize| {
                    (
                        season,
                        bias + seasons[season]
                            + effects[block]
                            + residual_sd.hypot(0.03) * sample_normal(rng),
                    )
                };
                Series {
                    observations: (block / 2..4).map(observe).collect(),
                    sampling_variance: 0.03 * 0.03,
                    variance_fraction: 1.0,
                }
            };
            let series: Vec<Series> = (0..4).map(simulate).collect();
            let posterior = BiasPosterior::fit(&series, 4);
            let draws: Vec<BiasDraw> = (0..100).map(|_| posterior.sample(4, rng)).collect();
            let compute_rank = |is_below: &dyn Fn(&BiasDraw) -> bool| {
                draws.iter().filter(|draw| is_below(draw)).count() as f64 / 100.0
            };
            ranks[0].push(compute_rank(&|draw| draw.bias < bias));
            ranks[1].push(compute_rank(&|draw| draw.block_effects[3] < effects[3]));
            ranks[2].push(compute_rank(&|draw| draw.sds.season < season_sd));
        }
        for ranks in ranks {
            let moments = Moments::from_values(ranks.into_iter());
            assert!(
                (moments.mean - 0.5).abs() < 0.045 && (12.0 * moments.variance() - 1.0).abs() < 0.15,
                "{moments:?}"
            );
        }
    }
}

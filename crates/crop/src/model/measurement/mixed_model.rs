//! The linear mixed model that calibrates quick counts.
//!
//! A careful value over its cell's scale is a level for the counter, plus an effect of the stratum, plus a slope
//! times the quick count's relative deviation from its cell's mean, plus noise. Given the two variances and the
//! slope's prior the posterior is normal, so those three lie on a grid and the draws are independent.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use windrow_dist::special::softmax;
use windrow_dist::triangle::{factorise_cholesky, get_entry, get_row_offset, whiten};
use windrow_dist::variate::sample_normal;
use windrow_dist::vector::dot;
use windrow_sim::Stream;

use crate::model::priors::{CALIBRATION_NOISE_LN_SD, CALIBRATION_SLOPES, CALIBRATION_STRATUM_SDS, Normal};

/// The grid of the log of the noise's sd over its prior median: the first node, the spacing and the node count.
const LN_NOISE_GRID: (f64, f64, u32) = (-4.5, 0.1, 70);
/// A grid point this far below the best in log probability is dropped.
const NEGLIGIBLE_LN_WEIGHT: f64 = 12.0;

/// A tree with both a quick count and a careful value.
pub(super) struct Observation {
    pub stratum: usize,
    pub counter: usize,
    pub deviation: f64,
    pub response: f64,
    /// The reciprocal of its relative noise variance.
    pub weight: f64,
}

/// One stratum's weighted sums of 1, of the response and of each fixed effect's regressor.
#[derive(Clone, Debug, Default)]
struct StratumSums {
    weight: f64,
    response: f64,
    /// By rising index of the fixed effect; those that are zero are left out.
    regressors: Vec<(usize, f64)>,
}

impl StratumSums {
    fn add_regressor(&mut self, index: usize, value: f64) {
        match self.regressors.binary_search_by_key(&index, |entry| entry.0) {
            Ok(position) => self.regressors[position].1 += value,
            Err(position) => self.regressors.insert(position, (index, value)),
        }
    }
}

/// The normal posterior of the fixed effects at one grid point.
#[derive(Clone, Debug)]
struct GridPoint {
    noise_sd: f64,
    stratum_sd: f64,
    /// The Cholesky factor of the precision.
    factor: Vec<f64>,
    /// The mean, multiplied by the transpose of that factor.
    whitened: Vec<f64>,
}

impl GridPoint {
    /// The variance of a stratum's effect given the fixed effects, over that of the noise.
    fn compute_effect_variance(&self, sums: &StratumSums) -> f64 {
        (sums.weight + (self.noise_sd / self.stratum_sd).powi(2)).recip()
    }
}

/// One value of every parameter.
#[derive(Clone, Debug, Default)]
pub(super) struct Parameters {
    pub counter_levels: Vec<f64>,
    pub slope: f64,
    pub stratum_effects: Vec<f64>,
    pub noise_variance: f64,
}

#[derive(Clone, Debug)]
pub(super) struct MixedModel {
    strata: Vec<StratumSums>,
    points: Vec<GridPoint>,
    probabilities: Vec<f64>,
    distribution: WeightedIndex<f64>,
}

impl MixedModel {
    /// Every counter has an observation. `noise_median` is the prior median of the noise's sd. `None` if the
    /// values overflow.
    pub fn fit(
        observations: &[Observation],
        [counter_count, stratum_count]: [usize; 2],
        has_stratum_effects: bool,
        noise_median: f64,
    ) -> Option<Self> {
        // The slope is the last fixed effect.
        let (slope, size) = (counter_count, counter_count + 1);
        let get_index = |row: usize, column: usize| get_row_offset(row) + column;
        let (mut products, mut moments, mut squares) =
            (vec![0.0; get_row_offset(size)], vec![0.0; size], 0.0);
        let mut strata = vec![StratumSums::default(); stratum_count];
        for &Observation { stratum, counter, deviation, response, weight } in observations {
            products[get_index(counter, counter)] += weight;
            products[get_index(slope, counter)] += weight * deviation;
            products[get_index(slope, slope)] += weight * deviation * deviation;
            moments[counter] += weight * response;
            moments[slope] += weight * deviation * response;
            squares += weight * response * response;
            let sums = &mut strata[stratum];
            sums.weight += weight;
            sums.response += weight * response;
            sums.add_regressor(counter, weight);
            sums.add_regressor(slope, weight * deviation);
        }

        let condition = |ln_noise: f64, stratum_sd: f64, (probability, prior): (f64, Normal)| {
            let noise_sd = noise_median * ln_noise.exp();
            let mut point = GridPoint { noise_sd, stratum_sd, factor: Vec::new(), whitened: Vec::new() };
            let (mut factor, mut whitened, mut squares) = (products.clone(), moments.clone(), squares);
            let mut deviance = 2.0 * observations.len() as f64 * noise_sd.ln();
            // The strata's effects are integrated out one at a time.
            for sums in strata.iter().filter(|sums| sums.weight > 0.0) {
                let variance = point.compute_effect_variance(sums);
                for (position, &(row, one)) in sums.regressors.iter().enumerate() {
                    whitened[row] -= variance * one * sums.response;
                    for &(column, other) in &sums.regressors[..=position] {
                        factor[get_index(row, column)] -= variance * one * other;
                    }
                }
                squares -= variance * sums.response.powi(2);
                deviance += (sums.weight * (stratum_sd / noise_sd).powi(2)).ln_1p();
            }
            factor.iter_mut().chain(&mut whitened).for_each(|entry| *entry /= noise_sd * noise_sd);
            factor[get_index(slope, slope)] += prior.sd.powi(-2);
            whitened[slope] += prior.mean / prior.sd.powi(2);
            deviance += factorise_cholesky(&mut factor, size);
            whiten(&factor, &mut whitened);
            deviance += squares / noise_sd.powi(2) - dot(&whitened, &whitened);
            let ln_prior =
                probability.ln() + prior.ln_density(0.0) - 0.5 * (ln_noise / CALIBRATION_NOISE_LN_SD).powi(2);
            (point.factor, point.whitened) = (factor, whitened);
            (point, ln_prior - 0.5 * deviance)
        };
        let stratum_sds: &[f64] = if has_stratum_effects { &CALIBRATION_STRATUM_SDS } else { &[0.0] };
        let mut grid = Vec::new();
        for ln_noise in (0..LN_NOISE_GRID.2).map(|node| LN_NOISE_GRID.0 + LN_NOISE_GRID.1 * f64::from(node)) {
            for &stratum_sd in stratum_sds {
                grid.extend(CALIBRATION_SLOPES.map(|prior| condition(ln_noise, stratum_sd, prior)));
            }
        }
        grid.retain(|(_, ln_weight)| ln_weight.is_finite());
        let best = grid.iter().map(|(_, ln_weight)| *ln_weight).reduce(f64::max)?;
        let (points, mut probabilities): (Vec<_>, Vec<_>) =
            grid.into_iter().filter(|(_, ln_weight)| *ln_weight > best - NEGLIGIBLE_LN_WEIGHT).unzip();
        softmax(&mut probabilities);
        Some(Self { strata, points, distribution: WeightedIndex::new(&probabilities).ok()?, probabilities })
    }

    pub fn compute_posterior_mean(&self) -> Parameters {
        let add_scaled = |sums: &mut Vec<f64>, terms: &[f64], scale: f64| {
            sums.resize(terms.len(), 0.0);
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += scale * term);
        };
        let mut mean = Parameters::default();
        for (point, &probability) in self.points.iter().zip(&self.probabilities) {
            let own = self.solve(point, || 0.0);
            add_scaled(&mut mean.counter_levels, &own.counter_levels, probability);
            add_scaled(&mut mean.stratum_effects, &own.stratum_effects, probability);
            mean.slope += probability * own.slope;
            mean.noise_variance += probability * own.noise_variance;
        }
        mean
    }

    pub fn sample(&self, rng: &mut Stream) -> Parameters {
        self.solve(&self.points[rng.sample(&self.distribution)], || sample_normal(rng))
    }

    /// The parameters at the standard normal scores that `next_score` gives.
    fn solve(&self, point: &GridPoint, mut next_score: impl FnMut() -> f64) -> Parameters {
        let mut fixed: Vec<f64> = point.whitened.iter().map(|mean| mean + next_score()).collect();
        for row in (0..fixed.len()).rev() {
            let solved =
                (row + 1..fixed.len()).map(|other| get_entry(&point.factor, other, row) * fixed[other]);
            // The factor holds the reciprocals of its diagonal.
            fixed[row] = (fixed[row] - solved.sum::<f64>()) * get_entry(&point.factor, row, row);
        }
        let solve_effect = |sums: &StratumSums| {
            let fitted: f64 = sums.regressors.iter().map(|&(index, sum)| sum * fixed[index]).sum();
            let variance = point.compute_effect_variance(sums);
            variance * (sums.response - fitted) + point.noise_sd * variance.sqrt() * next_score()
        };
        let stratum_effects = self.strata.iter().map(solve_effect).collect();
        let slope = fixed.pop().unwrap_or_default();
        Parameters { counter_levels: fixed, slope, stratum_effects, noise_variance: point.noise_sd.powi(2) }
    }
}

#[cfg(test)]
mod tests {
    use windrow_sim::Streams;

    use super::*;

    /// Simulation-based calibration: with parameters drawn from the prior, each one's posterior rank is uniform.
    #[test]
    fn posterior_ranks_are_uniform() {
        const TRIAL_COUNT: u64 = 300;
        let components = WeightedIndex::new(CALIBRATION_SLOPES.map(|component| component.0)).unwrap();
        let mut ranks = [const { Vec::new() }; 3];
        for seed in 0..TRIAL_COUNT {
            let rng = &mut Streams::new(seed).stream(0);
            let noise_sd = 0.3 * (CALIBRATION_NOISE_LN_SD * sample_normal(rng)).exp();
            let stratum_sd = CALIBRATION_STRATUM_SDS[rng.random_range(0..CALIBRATION_STRATUM_SDS.len())];
            let (_, prior) = CALIBRATION_SLOPES[rng.sample(&components)];
            let slope = prior.mean + prior.sd * sample_normal(rng);
            let effects = [(); 4].map(|()| stratum_sd * sample_normal(rng));
            let observe = |index: usize| {
                let (stratum, counter, deviation) = (index % 3, index % 2, 0.4 * sample_normal(rng));
                let weight = 0.5 + (index % 4) as f64;
                let noise = noise_sd / weight.sqrt() * sample_normal(rng);
                let response = 1.0 + counter as f64 + effects[stratum] + slope * deviation + noise;
                Observation { stratum, counter, deviation, response, weight }
            };
            let model = MixedModel::fit(&Vec::from_iter((0..14).map(observe)), [2, 4], true, 0.3).unwrap();
            let draws: Vec<_> = (0..100).map(|_| model.sample(rng)).collect();
            let get_rank = |is_below: &dyn Fn(&Parameters) -> bool| {
                draws.iter().filter(|draw| is_below(draw)).count() as f64 / 100.0
            };
            ranks[0].push(get_rank(&|draw| draw.slope < slope));
            for (index, stratum) in [(1, 0), (2, 3)] {
                let truth = 2.0 + effects[stratum];
                ranks[index]
                    .push(get_rank(&|draw| draw.counter_levels[1] + draw.stratum_effects[stratum] < truth));
            }
        }
        for mut ranks in ranks {
            ranks.sort_by(f64::total_cmp);
            let distances = (0..).zip(ranks).map(|(index, rank)| (rank - f64::from(index) / 300.0).abs());
            // The 0.1% point of Kolmogorov's statistic is 0.113.
            assert!(distances.fold(0.0, f64::max) < 0.113);
        }
    }
}

//! Joint posterior draws of one variable's mean and coefficient of variation (CV) in every stratum.

use ndarray::{Array2, ArrayViewMut2, Axis};
use rand::RngExt;
use rayon::prelude::*;
use windrow_dist::special::softmax;
use windrow_dist::variate::sample_ln_gamma;
use windrow_sim::{Stream, Streams};

use super::benchmark::{WeightedSums, benchmark_draws};
use super::chain::{Chain, LN_CV, LN_MEAN};
use super::effects::{count_varieties, group_strata};
use super::likelihood::{StratumLikelihood, build_likelihoods};
use super::priors::{OUTLIER_FRACTION, Priors};
use super::statistics::StratumStatistics;

/// Fixed, so that the draws do not depend on the number of threads.
const CHAIN_COUNT: usize = 2;
/// The cells that resolve the posterior of a single stratum's log CV.
const CELL_COUNT: usize = 256;
/// Nodes this far below the highest log posterior are outside those cells.
const NEGLIGIBLE_LN_DENSITY: f64 = 20.0;

/// Both arrays are stratum × draw.
pub(crate) struct PosteriorDraws {
    pub ln_means: Array2<f64>,
    pub ln_cvs: Array2<f64>,
}

/// At least one of `strata` has a positive mean.
pub(crate) fn sample_posterior(
    strata: &[StratumStatistics],
    priors: &Priors,
    draw_count: usize,
    streams: Streams,
) -> PosteriorDraws {
    let groups = group_strata(strata);
    let select_sampled = |group: &[usize]| -> Vec<_> {
        group.iter().map(|&index| strata[index]).filter(|stratum| stratum.sample_size > 0.0).collect()
    };
    let likelihoods = build_likelihoods(&select_sampled(&groups.concat()), priors);
    let shape = (strata.len(), draw_count);
    let mut draws = PosteriorDraws { ln_means: Array2::zeros(shape), ln_cvs: Array2::zeros(shape) };
    if strata.len() == 1 {
        sample_single_stratum(&likelihoods[0], priors, &mut draws, &mut streams.stream(0));
        return draws;
    }
    let outlier_fraction =
        if count_varieties(strata) > 1 { OUTLIER_FRACTION } else { priors.outlier_fraction };
    let priors = &Priors { outlier_fraction, ..*priors };
    let chain_length = draw_count.div_ceil(CHAIN_COUNT);
    let outputs: Vec<_> = (draws.ln_means.axis_chunks_iter_mut(Axis(1), chain_length))
        .zip(draws.ln_cvs.axis_chunks_iter_mut(Axis(1), chain_length))
        .collect();
    let run = |(index, (ln_means, ln_cvs))| {
        run_chain(
            Chain::new(&likelihoods, strata, priors, streams.stream(index as u64)),
            strata,
            &groups,
            [ln_means, ln_cvs],
        )
    };
    let chains: Vec<_> = outputs.into_par_iter().enumerate().map(run).collect();
    for (index, group) in groups.iter().enumerate() {
        let sums: Vec<_> = chains.iter().flat_map(|chain| &chain[index]).copied().collect();
        benchmark_draws(&mut draws.ln_means, group, &sums, &select_sampled(group));
    }
    draws
}

/// Independent draws. The flat prior on the log mean integrates out, which leaves one dimension.
fn sample_single_stratum(
    likelihood: &StratumLikelihood,
    priors: &Priors,
    draws: &mut PosteriorDraws,
    rng: &mut Stream,
) {
    let ln_posterior = |ln_cv: f64| {
        let terms = likelihood.get_terms(ln_cv);
        terms.map_or(f64::NEG_INFINITY, |terms| {
            terms.ln_dispersion_likelihood + priors.ln_density_of_ln_cv(ln_cv)
        })
    };
    let node_count = likelihood.node_count();
    let at_nodes: Vec<f64> =
        (1..node_count).map(|node| ln_posterior(likelihood.get_ln_cv_at(node as f64 - 0.5))).collect();
    let threshold = at_nodes.iter().copied().fold(f64::MIN, f64::max) - NEGLIGIBLE_LN_DENSITY;
    let first = at_nodes.iter().position(|&value| value >= threshold).unwrap_or(0).saturating_sub(1);
    let last = (at_nodes.iter().rposition(|&value| value >= threshold).unwrap_or(node_count) + 2)
        .min(node_count - 1);
    let get_cell_ln_cv = |cell: usize| {
        likelihood
            .get_ln_cv_at(first as f64 + (last - first) as f64 * (cell as f64 + 0.5) / CELL_COUNT as f64)
    };
    let cells: Vec<_> = (0..CELL_COUNT)
        .map(get_cell_ln_cv)
        .filter_map(|ln_cv| {
            likelihood.get_terms(ln_cv).map(|terms| (ln_cv, terms.shape, terms.ln_center + terms.shape.ln()))
        })
        .collect();
    let mut cumulative: Vec<f64> = cells.iter().map(|&(ln_cv, ..)| ln_posterior(ln_cv)).collect();
    softmax(&mut cumulative);
    (1..cumulative.len()).for_each(|cell| cumulative[cell] += cumulative[cell - 1]);
    for (ln_mean, ln_cv) in draws.ln_means.iter_mut().zip(&mut draws.ln_cvs) {
        let uniform: f64 = rng.random();
        let (cell_ln_cv, shape, ln_scale) =
            cells[cumulative.partition_point(|&sum| sum < uniform).min(cells.len() - 1)];
        (*ln_mean, *ln_cv) = (ln_scale - sample_ln_gamma(shape, rng), cell_ln_cv);
    }
}

/// Returns each group's sums in each draw. The chain has the sampled strata of each group in turn.
fn run_chain(
    mut chain: Chain,
    strata: &[StratumStatistics],
    groups: &[Vec<usize>],
    [mut ln_means, mut ln_cvs]: [ArrayViewMut2<f64>; 2],
) -> Vec<Vec<WeightedSums>> {
    let mut sums = vec![vec![WeightedSums::default(); ln_means.ncols()]; groups.len()];
    for draw in 0..ln_means.ncols() {
        chain.run_sweep();
        let mut sampled = chain.states.iter().zip(chain.likelihoods);
        for (group, sums) in groups.iter().zip(&mut sums) {
            for &index in group {
                let stratum = &strata[index];
                let parameters = match (stratum.sample_size > 0.0).then(|| sampled.next()).flatten() {
                    Some((state, likelihood)) => {
                        sums[draw].add_stratum(likelihood, state);
                        state.parameters
                    }
                    None => {
                        let offsets = chain.effects.compute_offsets(stratum);
                        chain.hyperparameters.sample_stratum(offsets, chain.priors, &mut chain.rng)
                    }
                };
                (ln_means[[index, draw]], ln_cvs[[index, draw]]) = (parameters[LN_MEAN], parameters[LN_CV]);
            }
        }
    }
    sums
}

//! The samplers against each other and against closed forms, and simulation-based calibration
//! (Talts and others 2018, <https://arxiv.org/abs/1804.06788>).

use rand::RngExt;
use rayon::prelude::*;
use windrow_dist::compute_quantiles;
use windrow_dist::special::gamma_quantile;
use windrow_dist::variate::{sample_beta, sample_gamma, sample_normal};
use windrow_sim::{Stream, Streams};

use super::posterior::sample_posterior;
use super::priors::{
    CROP, CV_RANGE, EXPECTED_MEAN_SLOPE, FRUIT_WEIGHT, MAX_LN_MEAN_SD, MAX_VARIETY_SD, Normal,
    OUTLIER_FRACTION, Priors, VARIETY_SD_DEGREES_OF_FREEDOM,
};
use super::statistics::StratumStatistics;

fn sample_normal_prior(normal: Normal, rng: &mut Stream) -> f64 {
    normal.mean + normal.sd * sample_normal(rng)
}

/// Each stratum's mean and coefficient of variation, from the prior. The farm's log mean is 0, and the strata take
/// the varieties in turn.
fn sample_prior(
    priors: &Priors,
    stratum_count: usize,
    variety_count: usize,
    rng: &mut Stream,
) -> Vec<(f64, f64)> {
    let is_off_season = rng.random_bool(priors.off_season_probability);
    let farm_ln_cv =
        sample_normal_prior(if is_off_season { priors.off_season_ln_cv } else { priors.ln_cv }, rng);
    let max_angle = (MAX_LN_MEAN_SD / priors.ln_mean_sd_scale).atan();
    let ln_mean_sd = priors.ln_mean_sd_scale * (max_angle * rng.random::<f64>()).tan();
    let ln_cv_sd = if stratum_count > 1 { priors.ln_cv_sd_scale * sample_normal(rng) } else { 0.0 };
    let [alpha, beta] = if variety_count > 1 { OUTLIER_FRACTION } else { priors.outlier_fraction };
    let outlier_probability = sample_beta(alpha, beta, rng);
    let mut effects = vec![[0.0; 2]; variety_count];
    for (parameter, scale) in priors.variety_sd_scales.into_iter().enumerate().filter(|_| variety_count > 1) {
        let half_degrees = 0.5 * VARIETY_SD_DEGREES_OF_FREEDOM;
        let sd = (scale * (half_degrees / sample_gamma(half_degrees, rng)).sqrt()).min(MAX_VARIETY_SD);
        effects.iter_mut().for_each(|effects| effects[parameter] = sd * sample_normal(rng));
    }
    let sample_stratum = |stratum: usize| {
        let [mean_effect, cv_effect] = effects[stratum % variety_count];
        let (ln_mean, ln_cv_sd) = if stratum_count > 1 && rng.random_bool(outlier_probability) {
            (priors.outlier_ln_mean, priors.outlier_ln_cv_sd)
        } else {
            (Normal { mean: 0.0, sd: ln_mean_sd }, ln_cv_sd)
        };
        let cv = (farm_ln_cv + cv_effect + ln_cv_sd * sample_normal(rng)).exp();
        (sample_normal_prior(ln_mean, rng).exp() * mean_effect.exp(), cv.clamp(CV_RANGE[0], CV_RANGE[1]))
    };
    (0..stratum_count).map(sample_stratum).collect()
}

/// The largest distance from uniform of the ranks of the truth among the posterior draws: for the mean of the
/// first stratum, and for the sum of all. Trees are gamma, and go through the same statistics as real ones.
fn measure_rank_distances(
    priors: &Priors,
    sample_sizes: &[usize],
    variety_count: usize,
    trial_count: u64,
) -> [f64; 2] {
    const DRAW_COUNT: usize = 400;
    let run_trial = |seed: u64| {
        let rng = &mut Streams::new(seed).stream(sample_sizes.len() as u64);
        let mut truth = sample_prior(priors, sample_sizes.len(), variety_count, rng);
        // Farms with varieties also have expected crops.
        let get_ln_expected_mean = |index: usize| if variety_count > 1 { (index as f64).sin() } else { 0.0 };
        if variety_count > 1 {
            let slope = sample_normal_prior(EXPECTED_MEAN_SLOPE, rng);
            truth
                .iter_mut()
                .enumerate()
                .for_each(|(index, own)| own.0 *= (slope * get_ln_expected_mean(index)).exp());
        }
        let sample_stratum = |(&(mean, cv), &size): (&(f64, f64), &usize)| {
            let values: Vec<f64> =
                (0..size).map(|_| mean * cv * cv * sample_gamma(cv.powi(-2), rng)).collect();
            StratumStatistics::from_values(&values)
        };
        let mut strata: Vec<_> = truth.iter().zip(sample_sizes).map(sample_stratum).collect();
        for (index, stratum) in strata.iter_mut().enumerate() {
            (stratum.variety, stratum.ln_expected_mean) =
                (index % variety_count, get_ln_expected_mean(index));
        }
        let means = sample_posterior(&strata, priors, DRAW_COUNT, Streams::new(!seed)).ln_means.exp();
        let rank = |draws: ndarray::ArrayView1<f64>, truth: f64| {
            draws.iter().filter(|&&draw| draw < truth).count() as f64 / DRAW_COUNT as f64
        };
        let total = truth.iter().map(|stratum| stratum.0).sum();
        [rank(means.row(0), truth[0].0), rank(means.sum_axis(ndarray::Axis(0)).view(), total)]
    };
    let trials: Vec<_> = (0..trial_count).into_par_iter().map(run_trial).collect();
    [0, 1].map(|quantity| {
        let mut ranks: Vec<f64> = trials.iter().map(|ranks| ranks[quantity]).collect();
        ranks.sort_by(f64::total_cmp);
        let distances = ranks
            .iter()
            .zip(0..)
            .map(|(rank, index)| (rank - (f64::from(index) + 0.5) / trial_count as f64).abs());
        distances.fold(0.0, f64::max)
    })
}

#[test]
fn ranks_are_uniform_for_one_or_several_strata_and_small_or_large_samples() {
    const TRIAL_COUNT: u64 = 1_000;
    // Kolmogorov's statistic exceeds this once in a thousand times.
    let critical_distance = 1.95 / (TRIAL_COUNT as f64).sqrt();
    let designs: [(&Priors, &[usize]); 8] = [
        (&CROP, &[10]),
        (&CROP, &[2_000]),
        (&CROP, &[5; 3]),
        (&CROP, &[4; 12]),
        (&CROP, &[300; 4]),
        (&CROP, &[0, 2, 6, 30, 100]),
        (&FRUIT_WEIGHT, &[3]),
        (&FRUIT_WEIGHT, &[1, 2, 2, 3, 5, 8]),
    ];
    let distances = designs.map(|(priors, sizes)| measure_rank_distances(priors, sizes, 1, TRIAL_COUNT));
    assert!(distances.as_flattened().iter().all(|&distance| distance < critical_distance), "{distances:.3?}");
}

#[test]
fn ranks_are_uniform_with_varieties_and_expected_crops() {
    const TRIAL_COUNT: u64 = 1_000;
    let designs: [(&Priors, &[usize], usize); 3] =
        [(&CROP, &[4; 9], 3), (&CROP, &[0, 5, 5, 30, 10], 2), (&FRUIT_WEIGHT, &[0, 3, 3, 0, 3, 3], 3)];
    let distances = designs.map(|(priors, sizes, variety_count)| {
        measure_rank_distances(priors, sizes, variety_count, TRIAL_COUNT)
    });
    let critical_distance = 1.95 / (TRIAL_COUNT as f64).sqrt();
    assert!(distances.as_flattened().iter().all(|&distance| distance < critical_distance), "{distances:.3?}");
}

fn compute_mean_quantiles(strata: &[StratumStatistics], priors: &Priors) -> Vec<f64> {
    let mut means = sample_posterior(strata, priors, 200_000, Streams::new(1)).ln_means.row(0).exp().to_vec();
    compute_quantiles(&mut means, &[0.05, 0.5, 0.95]).unwrap()
}

#[test]
fn known_cv_gives_the_inverse_gamma_posterior() {
    let priors =
        Priors { ln_cv: Normal { mean: 0.5_f64.ln(), sd: 0.02 }, off_season_probability: 0.0, ..CROP };
    let single_tree = [StratumStatistics::from_values(&[80.0])];
    for (actual, probability) in
        compute_mean_quantiles(&single_tree, &priors).into_iter().zip([0.95, 0.5, 0.05])
    {
        let expected = 80.0 * 4.0 / gamma_quantile(probability, 4.0);
        assert!((actual / expected - 1.0).abs() < 0.01, "{actual} {expected}");
    }
}

#[test]
fn markov_chain_matches_the_direct_sampler() {
    // With no variation in the CV among strata, an unsampled one leaves the other's posterior as it is alone.
    let priors = Priors { ln_cv_sd_scale: 1e-3, outlier_ln_cv_sd: 1e-3, ..CROP };
    let sampled = StratumStatistics::from_values(&[150., 30., 210., 95., 120., 60., 180., 240., 45., 130.]);
    let direct = compute_mean_quantiles(&[sampled], &priors);
    let by_chain = compute_mean_quantiles(&[sampled, StratumStatistics::from_values(&[])], &priors);
    assert!(
        direct.iter().zip(&by_chain).all(|(one, other)| (one / other - 1.0).abs() < 0.02),
        "{direct:?} {by_chain:?}"
    );
}

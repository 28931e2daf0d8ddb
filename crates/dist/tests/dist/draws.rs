//! Random draws from a `Pmf`, and the variates that samplers use.

use windrow_dist::special::gamma_survival;
use windrow_dist::variate::{sample_binomial, sample_gamma, sample_ln_gamma, sample_poisson};
use windrow_dist::{FreqTab, Pmf};

use crate::{assert_close, create_rng};

#[test]
fn pmf_draws_pass_chi_square_test() {
    const DRAW_COUNT: usize = 200_000;
    let weights: Vec<f64> = (0..100).map(|value| f64::from(value * value % 17)).collect();
    let pmf = Pmf::from_weights((0..100).collect::<Vec<i32>>(), weights).unwrap();
    let observed = FreqTab::from_samples(&pmf.sample_many(DRAW_COUNT, &mut create_rng(1))).unwrap();
    assert!(observed.values().iter().eq(pmf.iter().filter(|point| point.1 > 0.0).map(|point| point.0)));
    let expected = |value| DRAW_COUNT as f64 * pmf.mass(value);
    let statistic: f64 = observed
        .iter()
        .map(|(value, count)| (count as f64 - expected(value)).powi(2) / expected(value))
        .sum();
    let probability = gamma_survival(statistic / 2.0, (observed.values().len() - 1) as f64 / 2.0);
    assert!((0.001..0.999).contains(&probability), "{probability}");
}

#[test]
fn ln_gamma_variate_mean_matches_digamma() {
    let mut rng = create_rng(1);
    // The mean is the digamma function of the shape, here from SciPy.
    for (shape, digamma) in
        [(1e-8, -100_000_000.6), (0.005, -200.5690209), (0.5, -1.963510026), (30.0, 3.384438133)]
    {
        let mean = (0..40_000).map(|_| sample_ln_gamma(shape, &mut rng)).sum::<f64>() / 40_000.0;
        assert_close(mean, digamma, 0.025);
    }
}

#[test]
fn variates_are_constant_at_degenerate_parameters() {
    let rng = &mut create_rng(1);
    assert_eq!([sample_gamma(0.0, rng), sample_poisson(0.0, rng)], [0.0; 2]);
    assert_eq!([0.0, 1.0].map(|probability| sample_binomial(u64::MAX, probability, rng)), [0, u64::MAX]);
}

//! The diagnostics against ArviZ and against the scatter between runs.

use windrow_dist::{Level, Summary};

use crate::diagnostics::{Diagnostics, ParameterSummary};
use crate::draws::Draws;
use crate::warning::ConvergenceWarning;

/// Autoregressive chains driven by uniform noise from Knuth's 64-bit congruential generator, which takes
/// three lines in any language and gives the same bits in all of them.
fn autoregression(seed: u64, chains: usize, iterations: usize, correlation: f64) -> Vec<f64> {
    let mut state = seed;
    let mut draw = 0.0;
    let step = |at: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let before = if at.is_multiple_of(iterations) { 0.0 } else { draw };
        draw = correlation * before + ((state >> 11) as f64 / (1u64 << 53) as f64 - 0.5);
        draw
    };
    (0..chains * iterations).map(step).collect()
}

fn summarised(chains: usize, column: Vec<f64>) -> ParameterSummary {
    Draws::new(vec!["x".into()], chains, vec![column]).unwrap().summarise(Level::default()).remove(0)
}

fn codes(parameters: &[ParameterSummary]) -> Vec<&'static str> {
    ConvergenceWarning::from_summaries(parameters).iter().map(ConvergenceWarning::code).collect()
}

/// R-hat, bulk ESS, tail ESS, and the errors of the mean and the sd. NaN stands for "not defined".
fn figures(actual: &ParameterSummary) -> [f64; 5] {
    let Diagnostics { rhat, ess_bulk, ess_tail, mcse_mean } = actual.diagnostics;
    [rhat, ess_bulk, ess_tail, mcse_mean, Some(actual.summary.mc_error.sd)]
        .map(|figure| figure.unwrap_or(f64::NAN))
}

fn assert_close(case: &str, actual: [f64; 5], expected: [f64; 5]) {
    let agree = |(a, b): (f64, f64)| (a / b - 1.0).abs() < 1e-6 || a.is_nan() && b.is_nan();
    assert!(actual.into_iter().zip(expected).all(agree), "{case}: {actual:?}, expected {expected:?}");
}

/// A name; chains, iterations and correlation; a function of the draw and its chain's index; the figures.
type Case = (&'static str, (usize, usize, f64), fn(f64, f64) -> f64, [f64; 5]);

/// From ArviZ 1.3: `rhat`, `ess` (bulk, and tail at 5% and 95%) and `mcse` (mean and sd), with seed 1.
#[rustfmt::skip]
const ARVIZ: [Case; 16] = [
    ("independent", (4, 1000, 0.0), |x, _| x, [0.99956682, 4026.90684, 4010.59604, 0.00451749112, 0.00204411377]),
    ("correlated", (4, 1000, 0.9), |x, _| x, [1.0149002, 286.1268, 618.27408, 0.0362529771, 0.016142812]),
    ("very slow", (4, 2000, 0.999), |x, _| x, [1.28055509, 10.992654, 24.5952887, 1.15462811, 0.474522195]),
    ("antithetic", (4, 1000, -0.4), |x, _| x, [0.999481323, 11673.1672, 3746.35138, 0.00303630371, 0.00308249386]),
    ("very antithetic", (4, 500, -0.95), |x, _| x, [1.02231096, 6602.05999, 563.451907, 0.0106963273, 0.0427342057]),
    ("one stuck", (4, 700, 0.5), |x, chain| if chain == 0.0 { 0.25 } else { x },
        [1.11166707, 83.0409802, 1137.70197, 0.0469149725, 0.023023826]),
    ("apart", (4, 1000, 0.3), |x, chain| x + 0.2 * chain, [1.2662021, 11.335321, 56.8259332, 0.110629733, 0.0151684595]),
    ("spreads differ", (4, 1000, 0.0), |x, chain| x * (1.0 + chain),
        [1.20300734, 4031.39358, 64.5993499, 0.0123694138, 0.146452147]),
    ("tied", (4, 1000, 0.7), |x, _| (4.0 * x).floor(), [1.0024034, 878.560297, 1538.23314, 0.0539418125, 0.0254688505]),
    ("rare event", (4, 1000, 0.7), |x, _| f64::from(x > 0.8),
        [1.00161813, 1633.72128, 1633.72128, 0.00354785861, 0.0118507689]),
    ("heavy-tailed", (4, 1000, 0.5), |x, _| 1.0 / x, [1.00056454, 3843.9535, 4013.51235, 189.36552, 5984.39608]),
    ("far from zero", (4, 1000, 0.5), |x, _| x + 1e9, [1.00072758, 1495.83462, 2333.64363, 0.00842406244, 0.00374168721]),
    ("odd length", (3, 667, 0.6), |x, _| x, [1.00388198, 538.284342, 880.192104, 0.0154247898, 0.00696186815]),
    ("short", (4, 13, 0.8), |x, _| x, [1.55423616, 16.9938575, 17.7777778, 0.085444302, 0.0555174902]),
    ("shortest", (2, 4, 0.0), |x, _| x, [0.855557635, 7.2247199, 7.2247199, 0.0794149053, 0.0555148475]),
    ("single", (1, 1001, 0.5), |x, _| x, [f64::NAN, 359.185505, 609.967076, 0.0171521997, 0.0069715457]),
];

#[test]
fn diagnostics_equal_arviz() {
    for (case, (chains, iterations, correlation), shape, expected) in ARVIZ {
        let draws = autoregression(1, chains, iterations, correlation);
        let column = draws.iter().enumerate().map(|(at, &x)| shape(x, (at / iterations) as f64)).collect();
        assert_close(case, figures(&summarised(chains, column)), expected);
    }
}

#[test]
fn unit_does_not_matter() {
    let draws = autoregression(2, 4, 300, 0.5);
    let [rhat, bulk, tail, mean_error, sd_error] = figures(&summarised(4, draws.clone()));
    for unit in [2f64.powi(-1000), 2f64.powi(-60), 2f64.powi(1023)] {
        let actual = summarised(4, draws.iter().map(|x| x * unit).collect());
        assert_close("scaled", figures(&actual), [rhat, bulk, tail, mean_error * unit, sd_error * unit]);
    }
}

fn values(summary: &Summary) -> [f64; 5] {
    [summary.mean.unwrap(), summary.sd.unwrap(), summary.median, summary.lower, summary.upper]
}

#[test]
fn summary_is_that_of_all_draws() {
    let column = (0..21).map(|at| f64::from(at * 8 % 21)).collect();
    let expected = [10.0, 38.5f64.sqrt(), 10.0, 1.0, 19.0];
    assert_close("0 to 20, shuffled", values(&summarised(3, column).summary), expected);
}

#[test]
fn monte_carlo_errors_match_the_sd_between_runs() {
    const RUNS: usize = 1000;
    for correlation in [-0.5, 0.8] {
        let draws = autoregression(3, 4 * RUNS, 500, correlation);
        let skewed = |run: &[f64]| summarised(4, run.iter().map(|x| (x / 2.0).exp()).collect()).summary;
        let runs: Vec<Summary> = draws.chunks(4 * 500).map(skewed).collect();
        for figure in 0..5 {
            let centre = runs.iter().map(|run| values(run)[figure]).sum::<f64>() / RUNS as f64;
            let squared_score = |run: &Summary| {
                let error = run.mc_error;
                let errors = [error.mean, error.sd, error.median, error.lower, error.upper];
                ((values(run)[figure] - centre) / errors[figure]).powi(2)
            };
            // The root mean square of 1,000 standard normal scores has an sd of 0.022.
            let spread = (runs.iter().map(squared_score).sum::<f64>() / RUNS as f64).sqrt();
            assert!((0.88..1.12).contains(&spread), "figure {figure} at {correlation}: {spread}");
        }
    }
}

#[test]
fn constant_is_not_defined_and_not_unconverged() {
    let actual = summarised(4, vec![0.1; 400]);
    assert_eq!((actual.summary, actual.diagnostics), (Summary::from_constant(0.1), Diagnostics::default()));
    assert!(actual.diagnostics.meets(1000.0));
    assert!(codes(&[actual]).is_empty());
}

#[test]
fn chains_that_never_move_are_stuck() {
    let actual = summarised(4, (0..400).map(|at| 0.1 * f64::from(at / 100)).collect());
    assert_eq!(actual.diagnostics.rhat, Some(f64::INFINITY));
    assert!(!actual.diagnostics.meets(0.0));
    assert_eq!(codes(&[actual]), ["stuck-chains", "few-effective-draws"]);
}

#[test]
fn each_failure_mode_has_its_warning_code() {
    let warned =
        |chains, correlation| codes(&[summarised(chains, autoregression(1, chains, 2000, correlation))]);
    assert!(warned(4, 0.5).is_empty());
    assert_eq!(warned(4, 0.999), ["not-converged", "few-effective-draws"]);
    assert_eq!(warned(1, 0.0), ["one-chain"]);
}

#[test]
fn warning_names_the_worst_parameters_first() {
    let names = ["a", "b", "c", "d", "e", "f"].map(String::from).to_vec();
    let drifting = |slope: i32| {
        let draws = autoregression(1, 2, 500, 0.0).into_iter().enumerate();
        draws.map(|(at, x)| x + f64::from(slope) * at as f64 / 4000.0).collect()
    };
    let parameters =
        Draws::new(names, 2, (1..=6).map(drifting).collect()).unwrap().summarise(Level::default());
    std::assert_matches!(&ConvergenceWarning::from_summaries(&parameters)[0], ConvergenceWarning::NotConverged { parameters, .. } if *parameters == ["f", "e", "d", "c", "b", "a"]);
}

#[test]
fn parameters_that_share_a_buffer_do_not_affect_each_other() {
    let columns: Vec<_> = (0..12).map(|k| autoregression(k, 3, 701, 1.0 - 0.5f64.powi(k as i32))).collect();
    let draws = Draws::new((0..12).map(|k| k.to_string()).collect(), 3, columns.clone()).unwrap();
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for (actual, column) in one_thread.install(|| draws.summarise(Level::default())).iter().zip(columns) {
        let alone = summarised(3, column);
        assert_eq!((actual.summary, actual.diagnostics), (alone.summary, alone.diagnostics));
    }
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn extreme_draws_give_no_nan(
        chains in 1..4usize,
        iterations in 4..12usize,
        pool in proptest::sample::subsequence(vec![-1e308, -1.0, -0.0, 0.0, 5e-324, 1.0, 1.0 + f64::EPSILON, 1e308], 1..4),
        picks in proptest::collection::vec(0..6usize, 36),
    ) {
        let column = picks[..chains * iterations].iter().map(|pick| pool[pick % pool.len()]).collect();
        let actual = summarised(chains, column);
        let (error, diagnostics) = (actual.summary.mc_error, actual.diagnostics);
        let errors = [error.mean, error.sd, error.median, error.lower, error.upper];
        assert!(values(&actual.summary).iter().chain(&errors).all(|figure| figure.is_finite()), "{actual:?}");
        assert!([diagnostics.rhat, diagnostics.get_min_ess()].iter().flatten().all(|&figure| figure > 0.0), "{actual:?}");
    }
}

//! Summaries of draws, their Monte Carlo errors, and levels.

use std::assert_matches;

use windrow_dist::{Error, Level, Summary, compute_quantiles};

use crate::{assert_all_near, assert_close, draw_sample, parse_law};

fn get_statistics(summary: &Summary) -> [f64; 5] {
    [summary.mean.unwrap(), summary.sd.unwrap(), summary.median, summary.lower, summary.upper]
}

fn get_mc_errors(summary: &Summary) -> [f64; 5] {
    let error = summary.mc_error;
    [error.mean, error.sd, error.median, error.lower, error.upper]
}

#[test]
fn quantiles_interpolate_between_order_statistics() {
    let actual = compute_quantiles(&mut [30.0, 0.0, 40.0, 10.0, 20.0], &[0.9, 0.0, 0.5, 1.0, 0.1]).unwrap();
    assert_all_near(&actual, &[36.0, 0.0, 20.0, 40.0, 4.0], 1e-13);
    assert_eq!(compute_quantiles(&mut [1.0], &[1.5]), Err(Error::Probability(1.5)));
}

#[test]
fn monte_carlo_errors_match_variation_between_seeds() {
    const RUN_COUNT: u64 = 600;
    for name in ["normal(80,8)", "gamma(2,1)"] {
        let expected = get_statistics(&parse_law(name).summary(Level::default()));
        let mut squares = [0.0; 5];
        for seed in 0..RUN_COUNT {
            let summary = Summary::from_draws(&draw_sample(name, 2000, seed), Level::default()).unwrap();
            (0..5).for_each(|i| {
                squares[i] +=
                    ((get_statistics(&summary)[i] - expected[i]) / get_mc_errors(&summary)[i]).powi(2)
            });
        }
        assert_all_near(&squares.map(|sum| (sum / RUN_COUNT as f64).sqrt()), &[1.0; 5], 0.1);
    }
}

#[test]
fn quantile_between_tied_values_has_nonzero_error() {
    let [a, b] = [1, 2].map(|seed| {
        Summary::from_draws(&draw_sample("binomial(1,0.5)", 1001, seed), Level::default()).unwrap()
    });
    assert!(a.mc_error.median > 0.3 && b.mc_error.median > 0.3);
    assert_eq!(a.mc_error.upper, 0.0);
}

#[test]
fn degenerate_and_huge_draws_are_summarised_without_nan() {
    let level = Level::default();
    assert_eq!(Summary::from_draws(&[0.1; 7], level), Ok(Summary::from_constant(0.1)));
    assert_eq!(Summary::from_draws(&[0.1], level).unwrap().sd, None);
    assert_close(Summary::from_draws(&[1e200, 2e200, 3e200], level).unwrap().sd.unwrap(), 1e200, 1e-15);
    assert_eq!(Summary::from_draws(&[], level), Err(Error::Empty));
    assert_matches!(Summary::from_draws(&[1.0, f64::NAN], level), Err(Error::NotFinite { index: 1, .. }));
}

#[test]
fn scaling_commutes_with_summarising() {
    let draws = draw_sample("gamma(2,1)", 500, 1);
    let scaled: Vec<f64> = draws.iter().map(|x| -3.0 * x).collect();
    let [unscaled, expected] =
        [draws, scaled].map(|draws| Summary::from_draws(&draws, Level::default()).unwrap());
    assert_all_near(&get_statistics(&unscaled.scaled(-3.0)), &get_statistics(&expected), 1e-12);
    assert_all_near(&get_mc_errors(&unscaled.scaled(-3.0)), &get_mc_errors(&expected), 1e-12);
}

#[test]
fn level_parses_fractions_and_percentages() {
    assert_eq!("99.9 %".parse(), Level::new(0.999));
    assert_eq!(
        ["0.9", "0.57", "0.995"].map(|text| text.parse::<Level>().unwrap().to_string()),
        ["90%", "57%", "99.5%"]
    );
    assert!(["90", "0", "1", "100%", "nan", "-0.5", ""].iter().all(|text| text.parse::<Level>().is_err()));
}

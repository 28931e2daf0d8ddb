//! NUTS against closed forms and quadrature, and what it rejects.

use windrow_dist::{Level, Summary};

use super::*;

const COUNTS: [f64; 10] = [74.0, 72.0, 65.0, 73.0, 67.0, 89.0, 85.0, 70.0, 75.0, 80.0];

/// An empty text stands for the reference prior.
fn normal_model(values: &[f64], mean: &str, sd: &str) -> Result<NormalModel, NormalModelError> {
    let prior = |text: &str| (!text.is_empty()).then(|| text.parse().unwrap());
    NormalModel::new(values, prior(mean), prior(sd))
}

/// The summaries of a run that must raise no warning.
fn sampled(model: &dyn Model) -> Vec<Summary> {
    let nuts = Nuts { draws: 4000, target_acceptance: 0.95, ..Nuts::default() };
    let fit = nuts.sample(model, Streams::new(1)).unwrap();
    let parameters = fit.draws.summarise(Level::default());
    assert_eq!(fit.warnings(&parameters), []);
    parameters.into_iter().map(|actual| actual.summary).collect()
}

#[track_caller]
fn assert_moments(actual: &Summary, mean: f64, sd: f64) {
    assert!((actual.mean.unwrap() - mean).abs() < 4.0 * actual.mc_error.mean, "{actual:?}, mean {mean}");
    assert!((actual.sd.unwrap() - sd).abs() < 4.0 * actual.mc_error.sd, "{actual:?}, sd {sd}");
    assert!(actual.mc_error.mean < 0.02 * sd, "{actual:?}");
}

#[test]
fn ten_counts_match_quadrature() {
    let actual = sampled(&normal_model(&COUNTS, "normal(70,15)", "half-normal(50)").unwrap());
    assert_moments(&actual[0], 74.819, 2.858);
    assert_moments(&actual[1], 8.907, 2.571);
}

#[test]
fn reference_priors_give_the_textbook_posterior_in_any_unit() {
    // With a sum of squares of 524, the mean is a t and the variance a scaled inverse chi-square, both on
    // 9 degrees of freedom; 6 / 11.6317284 is Γ(4) / Γ(4.5).
    let (variance, sd) = (524.0 / 7.0_f64, 262f64.sqrt() * 6.0 / 11.6317284);
    for (unit, shift) in [(1.0, 0.0), (1e-200, 0.0), (1e200, 0.0), (1.0, 1e9)] {
        let actual = sampled(&normal_model(&COUNTS.map(|count| count * unit + shift), "", "").unwrap());
        assert_moments(&actual[0], 75.0 * unit + shift, (variance / 10.0).sqrt() * unit);
        assert_moments(&actual[1], sd * unit, (variance - sd * sd).sqrt() * unit);
    }
}

#[test]
fn constant_prior_fixes_its_parameter() {
    let actual = sampled(&normal_model(&COUNTS, "normal(70,15)", "constant(8)").unwrap());
    let precision = 1.0 / 225.0 + 10.0 / 64.0_f64;
    assert_moments(&actual[0], (70.0 / 225.0 + 750.0 / 64.0) / precision, precision.sqrt().recip());
    assert_eq!(actual[1], Summary::from_constant(8.0));
}

#[test]
fn bounded_and_contradicted_priors_match_the_midpoint_rule() {
    let cases = [
        ("uniform(76,200)", "uniform(-5,7)", [(76.0, 96.0), (0.0, 7.0)]),
        ("gamma(2,0.01)", "normal(10,3)", [(50.0, 100.0), (0.0, 30.0)]),
        ("normal(20,0.01)", "lognormal(2,0.5)", [(19.9, 20.1), (0.0, 150.0)]),
    ];
    for (mean_prior, sd_prior, bounds) in cases {
        let priors: [windrow_dist::Law; 2] = [mean_prior, sd_prior].map(|text| text.parse().unwrap());
        let [means, sds] = bounds
            .map(|(low, high)| (0..200).map(move |at| low + (high - low) * (f64::from(at) + 0.5) / 200.0));
        let weighted = |point: [f64; 2]| {
            let likelihood =
                COUNTS.iter().map(|count| -((count - point[0]) / point[1]).powi(2) / 2.0 - point[1].ln());
            (
                point,
                (likelihood.sum::<f64>() + priors[0].ln_density(point[0]) + priors[1].ln_density(point[1]))
                    .exp(),
            )
        };
        let grid: Vec<_> = means.flat_map(|mean| sds.clone().map(move |sd| weighted([mean, sd]))).collect();
        for (axis, actual) in
            sampled(&normal_model(&COUNTS, mean_prior, sd_prior).unwrap()).iter().enumerate()
        {
            let [mass, first, second] = [0, 1, 2]
                .map(|power| grid.iter().map(|(at, weight)| at[axis].powi(power) * weight).sum::<f64>());
            assert_moments(actual, first / mass, (second / mass - (first / mass).powi(2)).sqrt());
        }
    }
}

#[test]
fn gradient_matches_finite_differences() {
    for (mean, sd) in [
        ("", ""),
        ("uniform(60,90)", "uniform(1,30)"),
        ("lognormal(4,1)", "constant(3)"),
        ("constant(70)", "gamma(2,0.2)"),
    ] {
        let model = normal_model(&COUNTS, mean, sd).unwrap();
        let (position, mut gradient) = ([0.7, -1.1], [0.0; 2]);
        model.ln_density(&position, &mut gradient);
        for axis in 0..2 {
            let [before, after] = [-1e-6, 1e-6].map(|step| {
                let mut moved = position;
                moved[axis] += step;
                model.ln_density(&moved, &mut [0.0; 2])
            });
            assert!(((after - before) / 2e-6 - gradient[axis]).abs() < 1e-6, "{mean}, {sd}, axis {axis}");
        }
    }
}

#[test]
fn funnel_reports_its_divergences() {
    let funnel = from_fn(&["ln_variance", "x"], |at, gradient| {
        let precision = (-at[0]).exp();
        gradient[0] = -at[0] / 25.0 - 0.5 + at[1] * at[1] * precision / 2.0;
        gradient[1] = -at[1] * precision;
        -at[0] * at[0] / 50.0 - at[0] / 2.0 - at[1] * at[1] * precision / 2.0
    });
    let fit = Nuts::default().sample(&funnel, Streams::new(1)).unwrap();
    assert_eq!(fit.warnings(&[]), [ConvergenceWarning::Divergences { count: fit.divergences, draws: 4000 }]);
}

#[test]
fn draws_follow_the_seed_and_not_the_threads() {
    let model = normal_model(&COUNTS, "", "").unwrap();
    let run = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            Nuts { warmup: 50, draws: 50, ..Nuts::default() }.sample(&model, Streams::new(seed)).unwrap()
        })
    };
    assert_eq!(run(1, 1), run(3, 1));
    assert_ne!(run(1, 1), run(1, 2));
}

#[test]
fn impossible_requests_are_errors() {
    let model = normal_model(&COUNTS, "", "").unwrap();
    let error = |nuts: Nuts, model: &dyn Model| nuts.sample(model, Streams::new(1)).unwrap_err();
    let usual = Nuts::default();
    assert_eq!(error(Nuts { chains: 0, ..usual }, &model), NutsError::Size { chains: 0, draws: 1500 });
    assert!(matches!(error(Nuts { draws: usize::MAX, ..usual }, &model), NutsError::Size { .. }));
    assert_eq!(error(Nuts { draws: 0, ..usual }, &model), DrawsError::TooShort(0).into());
    assert_eq!(error(Nuts { target_acceptance: 1.0, ..usual }, &model), NutsError::TargetAcceptance(1.0));
    assert_eq!(error(usual, &from_fn(&["x"], |_, _| f64::NAN)), NutsError::NoStart);
    assert_eq!(error(usual, &from_fn(&[], |_, _| 0.0)), DrawsError::NoParameters.into());

    assert_eq!(normal_model(&[], "", "").unwrap_err(), NormalModelError::NoSpread(0));
    assert_eq!(normal_model(&[3.0, 3.0], "", "").unwrap_err(), NormalModelError::NoSpread(2));
    assert!(matches!(normal_model(&[3.0, f64::NAN], "", ""), Err(NormalModelError::NotFinite(_))));
    assert!(matches!(normal_model(&COUNTS, "poisson(70)", ""), Err(NormalModelError::DiscretePrior(_))));
    assert!(matches!(normal_model(&COUNTS, "", "uniform(-2,0)"), Err(NormalModelError::NoPositiveSd(_))));
}

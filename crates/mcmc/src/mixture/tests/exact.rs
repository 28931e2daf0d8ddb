//! Posteriors and evidence against closed forms and quadrature.

use windrow_dist::special::{ln_gamma, ln_poisson, normal_cdf};

use super::*;

/// The integral of a density over weighted points, and each coordinate's mean and sd.
fn integrate<const N: usize>(points: impl Iterator<Item = ([f64; N], f64)>) -> (f64, [(f64, f64); N]) {
    let (mut total, mut sums) = (0.0, [(0.0, 0.0); N]);
    for (point, weight) in points {
        total += weight;
        sums = std::array::from_fn(|i| {
            (sums[i].0 + weight * point[i], sums[i].1 + weight * point[i] * point[i])
        });
    }
    (total, sums.map(|(first, second)| (first / total, (second / total - (first / total).powi(2)).sqrt())))
}

fn midpoints(from: f64, to: f64, count: u32) -> impl Iterator<Item = f64> + Clone {
    (0..count).map(move |step| from + (to - from) * (f64::from(step) + 0.5) / f64::from(count))
}

/// The mean and sd agree within four Monte Carlo errors.
#[track_caller]
fn assert_moments(fit: &Fit, name: &str, (mean, sd): (f64, f64)) {
    let actual = fit.parameter(name).unwrap().summary;
    assert!(
        (actual.mean.unwrap() - mean).abs() < 4.0 * actual.mc_error.mean,
        "{name}: {actual:?}, not {mean}"
    );
    assert!((actual.sd.unwrap() - sd).abs() < 4.0 * actual.mc_error.sd, "{name}: {actual:?}, not ± {sd}");
    assert!(actual.mc_error.mean < 0.02 * sd, "{name} is too rough to test: {actual:?}");
}

#[track_caller]
fn assert_evidence(fit: &Fit, components: usize, expected: f64) {
    let is_wanted =
        |model: crate::mixture::Model| (model.family, model.components) == (Family::Poisson, components);
    let actual = fit.candidates.iter().find(|candidate| is_wanted(candidate.model)).unwrap();
    // Laplace's method is all but exact for one Poisson group.
    let tolerance = 0.01 + 4.0 * actual.log_evidence_error.unwrap_or(0.0);
    assert!((actual.log_evidence - expected).abs() < tolerance.min(0.1), "{actual:?}, not {expected}");
}

#[test]
fn two_poissons_match_quadrature() {
    let prior = law("exponential(0.46362)");
    let masses = |rate: f64| std::array::from_fn::<f64, 10, _>(|count| ln_poisson(count as f64, rate).exp());
    let rates: Vec<(f64, [f64; 10])> = midpoints(0.0, 10.0, 250).map(|rate| (rate, masses(rate))).collect();
    let pairs =
        rates.iter().take(60).enumerate().flat_map(|(i, low)| rates[i..].iter().map(move |high| (low, high)));
    let points = pairs.flat_map(|(low, high)| {
        // Shares are spaced by their cosine, to resolve a group that is nearly empty.
        midpoints(0.0, std::f64::consts::PI, 100).map(move |angle| {
            let share = 0.5 * (1.0 - angle.cos());
            let ln_mass = |count: usize| (share * low.1[count] + (1.0 - share) * high.1[count]).ln();
            let ln_likelihood: f64 = (0..10).map(|count| DEATH_NOTICES[count] as f64 * ln_mass(count)).sum();
            let density = (ln_likelihood + 1990.0).exp() * prior.density(low.0) * prior.density(high.0);
            ([share, low.0, high.0], density * 0.5 * angle.sin())
        })
    });
    let (total, moments) = integrate(points);

    let mut settings = Settings { draws: Some(5000), ..create_settings(Family::Poisson, 2) };
    settings.priors.set("rate", prior).unwrap();
    let two = fit(&death_notices(), &settings).unwrap();
    for (name, moments) in ["share[1]", "rate[1]", "rate[2]"].into_iter().zip(moments) {
        assert_moments(&two, name, moments);
    }
    assert!(
        (two.log_likelihood + 1989.946).abs() < 5e-4,
        "Hasselblad's maximum is not {}",
        two.log_likelihood
    );
    let compared =
        fit(&death_notices(), &Settings { components: None, draws: Some(100), ..settings }).unwrap();
    let volume = 2.0 * 0.04 * 0.04 * std::f64::consts::PI / 100.0;
    assert_evidence(&compared, 2, (total * volume).ln() - 1990.0);
}

#[test]
fn one_poisson_with_exposure_is_conjugate() {
    use crate::mixture::{Observation, Size};
    // So many exposures that moves are made on condensed rows.
    let exposures = sample_pooled(1, &[("lognormal(1,1.2)", 5000)]);
    let mut stream = Streams::new(2).stream(0);
    let count = |&exposure: &f64| {
        Observation::new(Law::poisson(4.0 * exposure).unwrap().sample(&mut stream)).out_of(exposure)
    };
    let rows: Vec<Observation> = exposures.iter().map(count).collect();
    let mut settings = Settings { family: Some(Family::Poisson), draws: Some(2000), ..Settings::default() };
    settings.priors.set("rate", law("gamma(3,2)")).unwrap();
    let actual = fit(&Observations::new(rows.clone(), Size::Exposure).unwrap(), &settings).unwrap();

    let shape = 3.0 + rows.iter().map(|row| row.value).sum::<f64>();
    let rate = 2.0 + exposures.iter().sum::<f64>();
    assert_moments(&actual, "rate[1]", (shape / rate, shape.sqrt() / rate));
    let constants: f64 = rows.iter().map(|row| row.value * row.size.ln() - ln_gamma(row.value + 1.0)).sum();
    assert_evidence(
        &actual,
        1,
        constants + 3.0 * 2f64.ln() - ln_gamma(3.0) + ln_gamma(shape) - shape * rate.ln(),
    );
}

#[test]
fn coarsely_rounded_values_match_quadrature() {
    let table = [(1.0, 1), (2.0, 30), (3.0, 55), (4.0, 4)];
    let points = midpoints(2.0, 3.5, 150).flat_map(|mean| {
        midpoints(0.2, 1.0, 160).map(move |sd| {
            let probability =
                |value: f64| normal_cdf((value + 0.5 - mean) / sd) - normal_cdf((value - 0.5 - mean) / sd);
            ([mean, sd], table.iter().map(|&(value, times)| probability(value).powf(times as f64)).product())
        })
    });
    let (_, [mean, sd]) = integrate(points);
    let settings = with_priors(
        Settings { draws: Some(2000), ..create_settings(Family::Normal, 1) },
        &[("mean", "uniform(0,5)"), ("sd", "uniform(0,2)")],
    );
    let actual = fit(&Observations::from_table(table).unwrap(), &settings).unwrap();
    assert_eq!(actual.rounding, Some(1.0));
    assert_moments(&actual, "mean[1]", mean);
    assert_moments(&actual, "sd[1]", sd);
}

#[test]
fn predictions_agree_with_the_fitted_parameters() {
    use crate::mixture::Observation;
    let values = sample_pooled(3, &[("poisson(3)", 90_000), ("poisson(10)", 100_000)]);
    let data = Observations::from_values(&values).unwrap();
    let actual = fit(&data, &create_settings(Family::Poisson, 2)).unwrap();
    let rows: Vec<Observation> = (0..60).map(|count| Observation::new(f64::from(count))).collect();
    let (probabilities, densities) = (actual.memberships(&rows).unwrap(), actual.densities(&rows).unwrap());
    for count in 0..15 {
        let low = 9.0 / 19.0 * law("poisson(3)").density(count as f64);
        let high = 10.0 / 19.0 * law("poisson(10)").density(count as f64);
        assert!((probabilities[0][count] - low / (low + high)).abs() < 0.01, "membership of {count}");
        assert!((densities[1][count] - high).abs() < 0.001, "density at {count}");
    }
    assert!((densities.concat().iter().sum::<f64>() - 1.0).abs() < 1e-9);
    let bins = actual.frequencies().bins;
    assert_eq!(bins.iter().map(|bin| bin.observed).sum::<f64>(), 190_000.0);
    assert_eq!((bins[0].lower, bins[0].upper), (-0.5, 0.5));
    for bin in bins {
        assert!((bin.observed.sqrt() - bin.expected.sqrt()).abs() < 2.0, "{bin:?}");
    }
}

//! The vector kernels, quadrature, priors and binning against their plain forms.

use windrow_dist::{Law, linspace, vector};

use super::cells::Cells;
use super::likelihood::{Allocation, Scratch};
use super::spec::Parameters;
use crate::mixture::data::interval::Interval;
use crate::mixture::data::observations::Observations;
use crate::mixture::data::recording::Recorded;
use crate::mixture::family::Family;
use crate::mixture::family::component::{ComponentParameters, DataScale};
use crate::mixture::tests::{law, sample_pooled};

/// Parameters for every family of measurements, whose mass lies within the range beside them.
const MEASUREMENTS: [(Family, ComponentParameters, (f64, f64)); 10] = [
    (Family::Normal, [20.3, 4.0, 0.0, 0.0], (-20.0, 60.0)),
    (Family::Lognormal, [3.0, 0.3, 0.0, 0.0], (0.0, 200.0)),
    (Family::Gamma, [20.0, 4.0, 0.0, 0.0], (0.0, 200.0)),
    (Family::Weibull, [20.0, 3.0, 0.0, 0.0], (0.0, 100.0)),
    (Family::StudentT, [20.0, 2.0, 9.0, 0.0], (-200.0, 240.0)),
    (Family::Skewed, [20.0, 3.0, 0.7, 0.4], (-60.0, 200.0)),
    (Family::Skewed, [20.0, 3.0, -0.999, 0.5], (-300.0, 40.0)),
    (Family::GeneralisedNormal, [20.0, 5.0, 3.0, 0.0], (-10.0, 50.0)),
    (Family::GeneralisedNormal, [20.2, 5.0, 60.0, 0.0], (5.0, 35.0)),
    (Family::Beta, [0.3, 14.0, 0.0, 0.0], (0.0, 1.0)),
];

fn compute_ln_masses(family: Family, rows: &[Interval], component: ComponentParameters) -> Vec<f64> {
    Scratch::default().compute_ln_masses(&Cells::new(family, rows, None), component)[..rows.len()].to_vec()
}

#[test]
fn count_kernels_match_their_laws() {
    let rows = [(0.0, 1.0), (1.0, 3.0), (7.0, 9.0), (250.0, 4000.0), (90_000.0, 1e6)];
    let rows = rows.map(|(count, size)| Interval { size, ..Interval::centred(count, 1.0, 1.0) });
    let cases = [
        (Family::Poisson, 0.09, 0.0),
        (Family::Binomial, 0.09, 0.0),
        (Family::NegativeBinomial, 0.09, 1e-4),
        (Family::NegativeBinomial, 2.0, 3.5),
        (Family::NegativeBinomial, 0.09, 6e16),
    ];
    for (family, rate, shape) in cases {
        for (row, actual) in rows.iter().zip(compute_ln_masses(family, &rows, [rate, shape, 0.0, 0.0])) {
            let law = match family {
                Family::Poisson => Law::poisson(rate * row.size),
                Family::Binomial => Law::binomial(row.size, rate),
                _ => Law::negative_binomial(rate * row.size, shape),
            };
            let expected = law.unwrap().ln_density(row.value);
            assert!(
                (actual - expected).abs() < 1e-8,
                "{family} {shape} at {row:?}: {actual}, not {expected}"
            );
        }
    }
}

/// Checks that `masses` at `values` add up to the family's tails at `edges`, and have its moments.
#[track_caller]
fn assert_consistent(
    family: Family,
    component: ComponentParameters,
    size: f64,
    values: &[f64],
    edges: &[f64],
    masses: &[f64],
) {
    let (implementation, mut total) = (family.get_implementation(), 0.0);
    for (index, (mass, &edge)) in masses.iter().zip(edges).take(masses.len() - 1).enumerate() {
        total += mass;
        if index % (masses.len() / 20) == 0 {
            let (lower, upper) = implementation.compute_tails(component, edge, size);
            assert!(
                (lower - total).abs() < 1e-5 && (lower + upper - 1.0).abs() < 1e-12,
                "{family} at {edge}: {lower}, not {total}"
            );
        }
    }
    let mean = vector::dot(values, masses);
    let sd = values.iter().zip(masses).map(|(value, mass)| mass * (value - mean).powi(2)).sum::<f64>().sqrt();
    let actual = implementation.compute_moments(component, size);
    assert!(
        (actual.0 / mean - 1.0).abs() < 1e-5 && (actual.1 / sd - 1.0).abs() < 1e-4,
        "{family}: {actual:?}, not {mean} and {sd}"
    );
}

#[test]
fn densities_integrate_to_their_tails_and_moments() {
    for (family, component, (lower, upper)) in MEASUREMENTS {
        let edges = linspace(lower, upper, 40_001);
        let values: Vec<f64> = edges.array_windows().map(|[from, to]| from.midpoint(*to)).collect();
        let rows: Vec<_> = values.iter().map(|&value| Interval::centred(value, 0.0, 1.0)).collect();
        let masses: Vec<f64> = compute_ln_masses(family, &rows, component)
            .iter()
            .map(|term| term.exp() * (edges[1] - edges[0]))
            .collect();
        assert_consistent(family, component, 1.0, &values, &edges[1..], &masses);
    }
}

#[test]
fn count_probabilities_sum_to_their_tails_and_moments() {
    let cases = [
        (Family::Poisson, 0.0),
        (Family::NegativeBinomial, 9.0),
        (Family::Binomial, 0.0),
        (Family::BetaBinomial, 0.8),
        (Family::BetaBinomial, 1e9),
    ];
    for (family, dispersion) in cases {
        let (component, values) = ([0.1, dispersion, 0.0, 0.0], linspace(0.0, 200.0, 201));
        let rows: Vec<_> = values
            .iter()
            .map(|&value| Interval { size: 200.0, ..Interval::centred(value.round(), 1.0, 1.0) })
            .collect();
        let masses: Vec<f64> =
            compute_ln_masses(family, &rows, component).into_iter().map(f64::exp).collect();
        assert_consistent(family, component, 200.0, &values, &linspace(0.5, 200.5, 201), &masses);
    }
}

#[test]
fn intervals_of_any_width_get_their_probability() {
    let counts = [
        (Family::Poisson, [20.0, 0.0, 0.0, 0.0], (-0.5, 89.5)),
        (Family::NegativeBinomial, [20.0, 2.0, 0.0, 0.0], (-0.5, 179.5)),
    ];
    for (family, component, (lower, upper)) in MEASUREMENTS.into_iter().chain(counts) {
        let implementation = family.get_implementation();
        for count in [9, 18, 45, 90] {
            let edges = linspace(lower, upper, count + 1);
            let rows: Vec<_> = edges
                .array_windows()
                .map(|&[from, to]| Interval::centred(0.0, 0.0, 1.0).with_ends(from, to))
                .collect();
            for (row, actual) in
                rows.iter().zip(compute_ln_masses(family, &rows, component)).skip(1).take(count - 2)
            {
                let [from, to] = [row.lower(), row.upper()]
                    .map(|edge| implementation.compute_tails(component, edge, 1.0).0);
                assert!(
                    (actual.exp() - (to - from)).abs() < 2e-4 + 0.005 * (to - from),
                    "{family} {row:?}: {}, not {}",
                    actual.exp(),
                    to - from
                );
            }
        }
    }
}

#[test]
fn likelihood_matches_a_plain_sum_with_the_same_bits_at_every_level() {
    let values = sample_pooled(1, &[("normal(0,1)", 600), ("normal(4,2)", 99)]);
    let rows: Vec<_> = values
        .iter()
        .zip(1..)
        .map(|(&value, index)| Interval::centred(value, 0.0, if index % 100 == 0 { 2.5 } else { 1.0 }))
        .collect();
    let mut cells = Cells::new(Family::Normal, &rows, None);
    let (components, shares) =
        (vec![[0.0, 1.0, 0.0, 0.0], [4.0, 2.0, 0.0, 0.0], [90.0, 0.01, 0.0, 0.0]], [0.7, 0.2, 0.1]);
    let compute_density = |value: f64| -> f64 {
        components
            .iter()
            .zip(shares)
            .map(|(&[mean, sd, ..], share)| share * Law::normal(mean, sd).unwrap().density(value))
            .sum()
    };
    let expected: f64 = rows.iter().map(|row| row.frequency * compute_density(row.value).ln()).sum();
    let parameters = Parameters { components, ln_weights: shares.map(f64::ln).to_vec() };
    let compute_both = |cells: &Cells| {
        [
            parameters.compute_ln_likelihood(cells, &mut Scratch::default()),
            Allocation::default().compute_responsibilities(cells, &parameters),
        ]
    };
    let actual = compute_both(&cells);
    assert!(actual.iter().all(|actual| (actual - expected).abs() < 1e-9), "{actual:?}, not {expected}");
    for level in vector::detect_simd_levels() {
        cells.set_level(level);
        assert_eq!(compute_both(&cells), actual, "{level:?}");
    }
}

#[test]
fn every_prior_integrates_to_one_in_its_coordinate() {
    let scale = DataScale { mean: 0.3, sd: 0.2, min: 0.01, max: 0.9, component_sd: 0.07 };
    for family in Family::ALL {
        let defaults = family.get_implementation().create_priors(&scale);
        assert_eq!(defaults.len(), family.parameter_names().len());
        let stated = defaults[0].replace_with(&law("normal(0.1,0.5)")).unwrap();
        for prior in defaults.iter().chain([&stated]) {
            let total: f64 =
                (-4000..4000).map(|step| 0.01 * prior.evaluate_at(0.01 * f64::from(step)).1.exp()).sum();
            assert!((total - 1.0).abs() < 1e-6, "{prior:?} has mass {total}");
            assert!((prior.to_coordinate(prior.evaluate_at(-1.5).0) + 1.5).abs() < 1e-9, "{prior:?}");
        }
    }
}

#[test]
fn bins_keep_the_shape_of_the_likelihood() {
    let cases = [
        (Family::Normal, ["normal(0,1)", "normal(4,1.5)"], [[0.0, 1.0], [4.0, 1.5]]),
        (Family::Lognormal, ["lognormal(0,2)", "lognormal(5,0.2)"], [[0.0, 2.0], [5.0, 0.2]]),
        (
            Family::NegativeBinomial,
            ["negative-binomial(900,2)", "negative-binomial(9000,30)"],
            [[900.0, 2.0], [9000.0, 30.0]],
        ),
    ];
    for (family, laws, components) in cases {
        let data = Observations::from_values(&sample_pooled(2, &laws.map(|law| (law, 10_000)))).unwrap();
        let recorded = Recorded::infer(&data, family.is_count(), None);
        let binned = recorded.bin(48.0);
        let [full, coarse] =
            [&recorded.rounded, &binned.intervals].map(|rows| Cells::new(family, rows, None));
        let compute_error = |widening: f64| {
            let components =
                components.map(|[location, spread]| [location, widening * spread, 0.0, 0.0]).to_vec();
            let parameters = Parameters { components, ln_weights: vec![0.5f64.ln(); 2] };
            let [full, coarse] = [&full, &coarse]
                .map(|cells| parameters.compute_ln_likelihood(cells, &mut Scratch::default()));
            coarse + binned.ln_offset - full
        };
        // A constant error is harmless; one that changes across the posterior moves it.
        let (at_truth, aside) = (compute_error(1.0), compute_error(1.01));
        assert!(
            at_truth.abs() < 0.005 * 20_000.0 && (aside - at_truth).abs() < 0.3,
            "{family}: {at_truth}, {aside}"
        );
        assert!(coarse.intervals.len() < 300 && coarse.row_count == 20_000.0, "{}", coarse.intervals.len());
    }
}

//! Kernel densities against SciPy, and the binned curve against the exact sum.

use windrow_dist::{Error, Kde, Pmf};

use crate::{REFERENCES, assert_all_near, assert_close, draw_sample, parse_numbers};

#[test]
fn densities_match_scipy() {
    let values = parse_numbers(&REFERENCES["sample"]);
    let weighted = Kde::from_weighted_values(&values, &parse_numbers(&REFERENCES["weighted_kde"]["weights"]));
    for (name, kde) in [("kde", Kde::new(&values).unwrap()), ("weighted_kde", weighted.unwrap())] {
        let expected = parse_numbers(&REFERENCES[name]["density"]);
        assert_close(kde.bandwidth(), REFERENCES[name]["bandwidth"].as_f64().unwrap(), 1e-14);
        let (positions, densities) = kde.evaluate_between(-2.0, 16.0, 7).unwrap();
        assert_all_near(&densities, &expected, 1e-14);
        assert_all_near(&positions.iter().map(|&x| kde.density(x)).collect::<Vec<_>>(), &expected, 1e-14);
    }
}

#[test]
fn binning_error_is_bounded() {
    let weights = draw_sample("exponential(1)", 6000, 2);
    for name in ["normal(1e9,8)", "poisson(2)", "lognormal(0,2)"] {
        let values = draw_sample(name, 6000, 1);
        for kde in [Kde::new(&values).unwrap(), Kde::from_weighted_values(&values, &weights).unwrap()] {
            let zoomed = kde.evaluate_between(values[0], values[0] + kde.bandwidth(), 50);
            let peak = values[..200].iter().map(|&x| kde.density(x)).fold(0.0, f64::max);
            for (positions, densities) in
                [kde.evaluate_on_grid(400), kde.evaluate_on_grid(11), zoomed].map(Result::unwrap)
            {
                assert_all_near(
                    &densities,
                    &positions.iter().map(|&x| kde.density(x)).collect::<Vec<_>>(),
                    0.002 * peak,
                );
            }
        }
    }
}

#[test]
fn rejects_zero_variance_and_invalid_grids() {
    assert_eq!(Kde::new(&[3.0, 3.0]).unwrap_err(), Error::ZeroVariance(3.0));
    assert_eq!(
        Kde::from_pmf(&Pmf::from_weights([1.0, 2.0], [0.0, 1.0]).unwrap()).unwrap_err(),
        Error::ZeroVariance(2.0)
    );
    let kde = Kde::new(&[1.0, 2.0]).unwrap();
    assert!(
        kde.evaluate_on_grid(1).is_err()
            && kde.evaluate_on_grid(usize::MAX).is_err()
            && kde.evaluate_between(2.0, f64::NAN, 9).is_err()
    );
    assert!(kde.with_bandwidth(0.0).is_err());
}

#[test]
fn bandwidth_is_scale_equivariant() {
    let unit = Kde::new(&[1.0, 2.0, 4.0]).unwrap().bandwidth();
    for scale in [1e-200, 1e200] {
        assert_close(Kde::new(&[scale, 2.0 * scale, 4.0 * scale]).unwrap().bandwidth(), scale * unit, 1e-14);
    }
}

//! The six discrete forms, their conversions and their serialisation.

use std::assert_matches;

use windrow_dist::{Cdf, Error, FreqTab, Hazard, Pmf, Survival, Tail};

use crate::{REFERENCES, assert_all_near, assert_close, assert_points, parse_numbers};

#[test]
fn every_conversion_matches_empiricaldist() -> Result<(), Error> {
    let sample = parse_numbers(&REFERENCES["sample"]);
    let (table, pmf, cdf) =
        (FreqTab::from_samples(&sample)?, Pmf::from_samples(&sample)?, Cdf::from_samples(&sample)?);
    let (survival, tail) = (Survival::from_samples(&sample)?, Tail::from_samples(&sample)?);
    let hazard = Hazard::from_samples(&sample)?;
    for form in [&pmf, &table.to_pmf(), &cdf.to_pmf(), &survival.to_pmf()?, &tail.to_pmf(), &hazard.to_pmf()?]
    {
        assert_points("pmf", form.values(), form.masses());
    }
    for form in [&cdf, &table.to_cdf(), &pmf.to_cdf(), &survival.to_cdf()?, &tail.to_cdf(), &hazard.to_cdf()?]
    {
        assert_points("cdf", form.values(), form.probabilities());
    }
    for form in
        [&survival, &table.to_survival(), &cdf.to_survival(), &tail.to_survival(), &hazard.to_survival()]
    {
        assert_points("surv", form.values(), form.probabilities());
    }
    for form in [&tail, &table.to_tail(), &cdf.to_tail(), &survival.to_tail()?, &hazard.to_tail()?] {
        assert_points("tail", form.values(), form.probabilities());
    }
    for form in [&hazard, &table.to_hazard(), &cdf.to_hazard(), &survival.to_hazard(), &tail.to_hazard()] {
        assert_points("hazard", form.values(), form.probabilities());
    }
    assert_all_near(
        &[table.mean(), cdf.mean(), tail.mean(), survival.mean()?, hazard.mean()?],
        &[4.65; 5],
        1e-14,
    );
    Ok(())
}

#[test]
fn curves_are_step_functions() {
    let pmf = Pmf::from_weights([1.0, 2.0], [1.0, 3.0]).unwrap();
    let points = [f64::NEG_INFINITY, 1.0, 1.5, 2.0, f64::INFINITY];
    assert_eq!(points.map(|x| pmf.to_cdf().evaluate_at(x)), [0.0, 0.25, 0.25, 1.0, 1.0]);
    assert_eq!(points.map(|x| pmf.to_survival().evaluate_at(x)), [1.0, 0.75, 0.75, 0.0, 0.0]);
    assert_eq!(points.map(|x| pmf.to_tail().evaluate_at(x)), [1.0, 1.0, 0.75, 0.75, 0.0]);
    assert_eq!(points.map(|x| pmf.to_hazard().evaluate_at(x)), [0.0, 0.25, 0.0, 1.0, 0.0]);
    assert_eq!([1.0, 0.8, 0.75].map(|p| pmf.to_tail().get_lower_bound(p).unwrap()), [1.0, 1.0, 2.0]);
    assert_eq!(pmf.to_cdf().compute_ks_distance(&Cdf::from_samples(&[1.5]).unwrap()), 0.75);
}

#[test]
fn upper_tail_keeps_relative_accuracy() {
    let pmf = Pmf::from_weights([1.0, 2.0, 3.0], [1.0, 3e-40, 1e-40]).unwrap();
    assert_close(pmf.to_survival().evaluate_at(1.0), 4e-40, 1e-15);
    assert_close(pmf.to_hazard().evaluate_at(2.0), 0.75, 1e-15);
}

#[test]
fn censored_lifetimes_match_kaplan_meier() {
    let survival = Hazard::from_censored(&[1.0, 2.0, 4.0], &[2.0, 3.0, 6.0]).unwrap().to_survival();
    assert_all_near(
        survival.probabilities(),
        &[5.0 / 6.0, 2.0 / 3.0, 2.0 / 3.0, 1.0 / 3.0, 1.0 / 3.0],
        1e-15,
    );
    assert_eq!(survival.quantile(0.5), Ok(4.0));
    assert_matches!(survival.quantile(0.9), Err(Error::OpenEnded { last: 6.0, .. }));
    assert!(survival.mean().is_err());
}

#[test]
fn rejects_invalid_curves() {
    let values = [1.0, 2.0];
    assert_matches!(Cdf::from_points(values, [0.5, 0.9]), Err(Error::InvalidCurve { index: 1, .. }));
    assert_matches!(Cdf::from_points(values, [f64::NAN, 1.0]), Err(Error::InvalidCurve { index: 0, .. }));
    assert_eq!(Cdf::from_points([2.0, 1.0], [0.5, 1.0]), Err(Error::NotIncreasing { index: 1 }));
    assert_matches!(Tail::from_points(values, [0.9, 0.5]), Err(Error::InvalidCurve { index: 0, .. }));
    assert_matches!(Survival::from_points(values, [0.2, 0.3]), Err(Error::InvalidCurve { index: 1, .. }));
    assert_matches!(Hazard::from_points(values, [0.2, 1.5]), Err(Error::InvalidCurve { index: 1, .. }));
    assert_eq!(Cdf::from_points(values, [0.5, 1.0 - 1e-16]).unwrap().quantile(1.0), Ok(2.0));
}

#[test]
fn frequency_tables_merge_and_do_not_overflow() {
    let letters = FreqTab::from_samples(&['b', 'a', 'b']).unwrap();
    let merged = letters.merge(&FreqTab::from_counts(['c', 'b'], [1, 5]).unwrap()).unwrap();
    assert_eq!((merged.count(&'b'), merged.count(&'z'), merged.total()), (7, 0, 9));
    assert_eq!(FreqTab::from_counts([1, 2], [u64::MAX, 1]), Err(Error::CountOverflow));
    assert_eq!(FreqTab::from_counts([1], [0]), Err(Error::ZeroMass));
}

#[cfg(feature = "serde")]
#[test]
fn serde_round_trips_and_revalidates() {
    use serde_json::{from_str, from_value, to_value};
    use windrow_dist::{Law, Level, NestedLaw};

    fn check_round_trip<T: serde::Serialize + serde::de::DeserializeOwned + PartialEq + std::fmt::Debug>(
        form: T,
        invalid: &str,
    ) {
        assert_eq!(from_value::<T>(to_value(&form).unwrap()).unwrap(), form);
        assert!(from_str::<T>(invalid).is_err(), "{invalid}");
    }
    let pmf = Pmf::from_samples(&parse_numbers(&REFERENCES["sample"])).unwrap();
    let out_of_range = r#"{"values": [1, 2], "probabilities": [1, 2]}"#;
    check_round_trip(pmf.to_cdf(), out_of_range);
    check_round_trip(pmf.to_survival(), out_of_range);
    check_round_trip(pmf.to_tail(), out_of_range);
    check_round_trip(pmf.to_hazard(), out_of_range);
    check_round_trip(pmf, r#"{"values": [1, 2], "masses": [0.5, 0.6]}"#);
    check_round_trip(Pmf::point("a".to_owned()).unwrap(), r#"{"values": ["a", "a"], "masses": [0.5, 0.5]}"#);
    check_round_trip(FreqTab::from_samples(&[3, 3, 4]).unwrap(), r#"{"values": [1], "counts": []}"#);
    check_round_trip(Law::normal(0.1, 3.0).unwrap(), r#""normal(0,-1)""#);
    check_round_trip("poisson(gamma(2,0.5))".parse::<NestedLaw>().unwrap(), r#""poisson(-1)""#);
    check_round_trip(Level::default(), "1.5");
}

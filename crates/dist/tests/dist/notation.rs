//! The text notation: accepted spellings, errors, and absence of panics.

use std::assert_matches;

use proptest::prelude::*;
use windrow_dist::{Error, Family, Law, NestedLaw, NotationErrorKind};

use crate::{create_rng, parse_law, seeded_config};

#[test]
fn accepts_spelling_variants() {
    for text in ["half-normal(50)", " HalfNormal ( 50.0 ) ", "half_normal(+5e1)", "Half Normal(50)\n"] {
        assert_eq!(parse_law(text), Law::half_normal(50.0).unwrap(), "{text}");
    }
    assert_eq!(parse_law("N(\u{2212}1, .5)").family(), Family::Normal { mean: -1.0, sd: 0.5 });
    assert_eq!(parse_law("150"), parse_law("constant(150)"));
    assert_eq!(parse_law("gamma( 1e-300 , 0.50 )").to_string(), "gamma(1e-300,0.5)");
}

#[test]
fn errors_report_position_and_kind() {
    use NotationErrorKind::*;
    let unexpected = |expected, actual| Unexpected { expected, actual };
    let usage = "normal(mean,sd)".to_owned();
    let parameter_count = |actual| ParameterCount { usage: usage.clone(), actual };
    for (text, position, kind) in [
        ("nromal(80,8)", 1, UnknownFamily { name: "nromal".into(), candidates: vec![usage.clone()] }),
        ("zzz(1)", 1, UnknownFamily { name: "zzz".into(), candidates: Family::notations() }),
        ("normal(80)", 1, parameter_count(1)),
        ("normal(80,5,8)", 1, parameter_count(3)),
        ("normal", 1, parameter_count(0)),
        ("normal(80;8)", 10, unexpected("',' or ')'", Some(';'))),
        ("normal(80,8", 12, unexpected("',' or ')'", None)),
        ("normal(80,)", 11, unexpected("a number", Some(')'))),
        ("normal(80,8) kg", 14, unexpected("the end", Some('k'))),
        ("normal(80g,8)", 8, Number("80g".into())),
        ("normal(nan,8)", 8, Number("nan".into())),
        ("normal(1e999,8)", 8, Number("1e999".into())),
        ("normal(\u{1b}[2J,1)", 8, unexpected("a number", Some('\u{1b}'))),
        ("", 1, unexpected("a distribution such as normal(80,8)", None)),
        ("normal(normal(1,1),1)", 8, Nested),
    ] {
        assert_eq!(text.parse::<Law>(), Err(Error::Notation { position, kind }), "{text}");
    }
}

#[test]
fn errors_report_the_invalid_parameter() {
    let parse = str::parse::<NestedLaw>;
    assert_matches!(parse("normal(80,-8)"), Err(Error::Parameter { parameter: "sd", value: -8.0, .. }));
    assert_matches!(parse("uniform(2,1)"), Err(Error::Parameter { family: "uniform", value: 1.0, .. }));
    assert_matches!(parse("binomial(2.5,0.5)"), Err(Error::Parameter { parameter: "trials", .. }));
    assert_matches!(parse("normal(80,normal(-10,1))"), Err(Error::ParameterLaw { parameter: "sd", .. }));
}

#[test]
fn enforces_depth_and_length_limits() {
    let kind = |text: String| match text.parse::<NestedLaw>() {
        Err(Error::Notation { kind, .. }) => Some(kind),
        _ => None,
    };
    let nested = |depth: usize| "poisson(".repeat(depth) + "3" + &")".repeat(depth);
    assert!(nested(NestedLaw::MAX_DEPTH).parse::<NestedLaw>().is_ok());
    assert_eq!(
        kind(nested(NestedLaw::MAX_DEPTH + 1)),
        Some(NotationErrorKind::TooDeep(NestedLaw::MAX_DEPTH))
    );
    assert!("0".repeat(NestedLaw::MAX_LENGTH).parse::<NestedLaw>().is_ok());
    assert_eq!(kind(nested(1_000_000)), Some(NotationErrorKind::TooLong(NestedLaw::MAX_LENGTH)));
}

/// Mostly well-formed text, so that it reaches every branch of the parser.
fn notation() -> impl Strategy<Value = String> {
    let number = prop_oneof![4 => "[0-9]{1,2}(\\.[0-9])?", 2 => "-?[0-9]e-?[0-9]{1,3}", 1 => "0\\.[0-9]"];
    number.prop_recursive(4, 12, 3, |inner| {
        (proptest::sample::select(Family::notations()), [inner.clone(), inner.clone(), inner]).prop_map(
            |(usage, parameters)| {
                let (name, list) = usage.split_once('(').unwrap();
                format!("{name}({})", parameters[..list.split(',').count()].join(","))
            },
        )
    })
}

fn check_round_trip(text: &str) {
    match text.parse::<NestedLaw>() {
        Ok(law) => {
            assert_eq!(law.to_string().parse(), Ok(law.clone()));
            assert!(law.has_mean() || !law.has_variance());
            if let Ok(drawn) = law.draw_law(&mut create_rng(1)) {
                let results = [
                    drawn.sample(&mut create_rng(2)),
                    drawn.quantile(0.3),
                    drawn.cdf(1.0),
                    drawn.ln_density(1.0),
                ];
                assert!(!results.iter().any(|x| x.is_nan()), "{drawn}: {results:?}");
            }
        }
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
}

proptest! {
    #![proptest_config(seeded_config(1500))]

    #[test]
    fn parser_never_panics_and_round_trips(text in notation(), arbitrary in any::<String>(), index: usize, inserted: char) {
        check_round_trip(&text);
        check_round_trip(&arbitrary);
        let (before, after) = text.split_at(index % text.len());
        check_round_trip(&format!("{before}{inserted}{after}"));
        check_round_trip(&format!("{before}{}", &after[1..]));
    }
}

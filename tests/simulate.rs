//! `windrow simulate`.

use crate::support::{Scratch, assert_contains, assert_near, assert_warning};

const KNOWN: &str = "simulate --trees 1800 --count 'normal(80,8)' --weight 'normal(150,15)'";

#[test]
fn both_paths_match_exact_moments_and_are_reported() {
    for (option, path, description) in
        [("", "exact", "closed form"), ("--per-tree", "per-tree", "tree by tree")]
    {
        let (scratch, command) = (Scratch::new(), format!("{KNOWN} {option}"));
        let result = scratch.json(&command);
        assert_eq!(result["path"], path);
        assert_near(&result["fruit"]["mean"], 144_000.0, 14.0);
        assert_near(&result["fruit"]["sd"], 339.41, 10.0);
        assert_near(&result["weight_kg"]["mean"], 21_600.0, 3.0);
        assert_near(&result["weight_kg"]["sd"], 72.18, 2.1);
        let kilograms = format!("21,{:.0}", result["weight_kg"]["median"].as_f64().unwrap() - 21_000.0);
        assert_contains(&scratch.run(&command).assert_success(), &["1,800 trees", &kilograms, description]);
    }
}

#[test]
fn draws_depend_on_seed_and_not_on_thread_count() {
    let run = |options| Scratch::new().json(&format!("{KNOWN} --per-tree --draws 500 {options}"));
    assert_eq!(run("--threads 1"), run("--threads 3"));
    assert_ne!(run("--seed 2")["fruit"], run("--seed 3")["fruit"]);
}

#[test]
fn counts_alone_have_no_weight() {
    let result = Scratch::new().json("simulate --trees 1e7 --count 'lognormal(4,0.5)'");
    assert_eq!(result["path"], "approximate");
    assert!(result["weight_kg"].is_null());
    assert_near(&result["fruit"]["mean"], 1e7 * 4.125f64.exp(), 5e3);
}

#[test]
fn undefined_moments_are_null() {
    let result = Scratch::new().json("simulate --trees 50 --count 'poisson(half-cauchy(20))' --weight 100");
    assert!(result["fruit"]["mean"].is_null() && result["weight_kg"]["sd"].is_null());
    assert_near(&result["fruit"]["median"], 1000.0, 70.0);
    assert_warning(&result, "long-tail", &[]);
}

#[test]
fn warns_of_negative_counts() {
    let result = Scratch::new().json("simulate --trees 50 --count 'normal(10,10)'");
    assert_warning(&result, "negative-values", &["15.9%"]);
}

#[test]
fn rejects_invalid_simulations() {
    for (options, reason) in [
        ("--trees 0 --count 5", "at least 1"),
        ("--trees -5 --count 5", "whole number"),
        ("--trees 9 --draws 1e9 --count 5", "10000000"),
        ("--trees 1e9 --count 'normal(80,8)' --per-tree", "one by one"),
        ("--trees 9 --count 'normal(80,-8)'", "-8"),
        ("--trees 9 --count 'lognormal(800,8)'", "too large"),
    ] {
        Scratch::new().run(&format!("simulate {options}")).assert_error(&[reason]);
    }
}

#[test]
fn report_charts_only_non_constant_totals() {
    let scratch = Scratch::new();
    scratch.run("simulate --trees 10 --count 5 --weight 'gamma(20,0.1)' --report out").assert_success();
    assert_contains(&scratch.read("out/report.md"), &["Expect about 50 fruit", "total-weight.svg"]);
    assert!(!scratch.read("out/report.md").contains("total-fruit.svg"));
}

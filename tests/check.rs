//! `windrow check` against baselines.

use serde_json::Value;

use crate::support::{Scratch, assert_contains};

const CHECK: &str = "check data/mango.toml --baseline mango.toml";

fn create_baseline() -> Scratch {
    let scratch = Scratch::with_data();
    scratch.run(&format!("{CHECK} --update")).assert_success();
    scratch
}

/// Multiplies the counts in the mango sheet.
fn scale_counts(scratch: &Scratch, factor: f64) {
    let sheet = scratch.read("data/mango.csv");
    let shift = |line: &str| match line.split_once(',').map(|(count, rest)| (count.parse::<f64>(), rest)) {
        Some((Ok(count), rest)) => format!("{},{rest}\n", count * factor),
        _ => format!("{line}\n"),
    };
    scratch.write("data/mango.csv", sheet.lines().map(shift).collect::<String>());
}

/// Whether the comparison failed for a simulated metric, one with a standard error.
fn has_simulated_regression(scratch: &Scratch, seed: u64) -> bool {
    let verdict: Value =
        serde_json::from_str(&scratch.run(&format!("{CHECK} --seed {seed} --json")).stdout).unwrap();
    let comparisons = verdict["comparisons"].as_array().unwrap();
    comparisons
        .iter()
        .any(|comparison| comparison["passed"] == false && comparison["now"]["error"].is_number())
}

#[test]
fn new_seeds_pass_and_are_reported() {
    let scratch = create_baseline();
    assert_contains(
        &scratch.run(CHECK).assert_success(),
        &["Passed", "Unchanged: inputs, settings, version"],
    );
    for seed in 100..110 {
        let text = scratch.run(&format!("{CHECK} --seed {seed}")).assert_success();
        assert_contains(&text, &["Settings changed: seed was", &format!("is {seed}")]);
    }
}

#[test]
fn simulated_metrics_detect_two_percent_shift() {
    let scratch = create_baseline();
    scale_counts(&scratch, 1.02);
    assert!((100..105).all(|seed| has_simulated_regression(&scratch, seed)));
}

#[test]
fn regression_exits_with_1_and_is_reported_in_every_format() {
    let scratch = create_baseline();
    scale_counts(&scratch, 1.02);
    let run = scratch.run(&format!("{CHECK} --junit out.xml --markdown out.md"));
    assert_eq!(run.status, 1);
    assert_contains(&run.stdout, &["Failed", "fruit.median", "+2.0%", "Inputs changed: mango.csv"]);
    assert_contains(&scratch.read("out.xml"), &["<testsuite ", "<failure ", "fruit.median"]);
    assert_contains(&scratch.read("out.md"), &["Failed", "| Baseline |"]);
}

#[test]
fn failed_run_overwrites_previous_passing_summary() {
    let scratch = create_baseline();
    let check = format!("{CHECK} --junit out.xml --markdown out.md");
    scratch.run(&check).assert_success();
    scratch.write("data/mango.csv", "count\n70\nlots\n");
    scratch.run(&check).assert_error(&["line 3"]);
    assert_contains(&scratch.read("out.xml"), &["errors=\"1\"", "line 3"]);
    assert_contains(&scratch.read("out.md"), &["could not be checked", "line 3"]);
}

#[test]
fn added_analysis_is_reported_as_changed_settings_and_inputs() {
    let scratch = create_baseline();
    let added = "[[analysis]]\ncommand = \"mixture\"\ndata = \"counts.csv\"\n";
    scratch.write("data/mango.toml", scratch.read("data/mango.toml") + added);
    assert_contains(
        &scratch.run(CHECK).stdout,
        &["Failed", "mixture was added", "Inputs changed: counts.csv"],
    );
}

#[test]
fn lost_convergence_is_a_regression() {
    let study = "version = 1\n[[analysis]]\ncommand = \"mixture\"\ndata = \"data/death-notices.csv\"\n\
                 family = \"poisson\"\ncomponents = 2\n";
    let scratch = Scratch::with_data();
    scratch.write("study.toml", study);
    scratch.run("check study.toml --baseline base.toml --update").assert_success();
    scratch.write("study.toml", format!("{study}draws = 20\n"));
    let run = scratch.run("check study.toml --baseline base.toml");
    assert_eq!(run.status, 1, "{run:?}");
    assert_contains(&run.stdout, &["not converged", "draws was not set, is 20"]);
}

#[test]
fn rejects_files_that_are_not_baselines() {
    let scratch = create_baseline();
    let sheet = scratch.read("data/mango.csv");
    scratch.run("check data/mango.toml --baseline absent.toml").assert_error(&["absent.toml", "--update"]);
    scratch.run("check data/mango.toml --baseline data/mango.toml").assert_error(&["not a Windrow baseline"]);
    scratch
        .run("check data/mango.toml --baseline data/mango.csv --update")
        .assert_error(&["not a Windrow baseline"]);
    scratch.run(&format!("{CHECK} --junit data/mango.csv")).assert_error(&["not a Windrow check summary"]);
    assert_eq!(scratch.read("data/mango.csv"), sheet);
    scratch.run(&format!("{CHECK} --junit out.xml")).assert_success();
    scratch.run(&format!("{CHECK} --markdown out.xml")).assert_error(&["not a Windrow check summary"]);
    scratch.run(&format!("{CHECK} --junit same --markdown same")).assert_error(&["a file of its own"]);

    scratch.write("mango.toml", scratch.read("mango.toml").replace("version = 2", "version = 99"));
    scratch.run(CHECK).assert_error(&["version 99", "upgrade"]);
}

#[test]
fn version_one_files_still_open_and_agree() {
    let scratch = Scratch::with("study.toml", include_str!("formats/study-v1.toml"));
    scratch.write("baseline.toml", include_str!("formats/baseline-v1.toml"));
    scratch.write("sheet.csv", include_str!("formats/sheet.csv"));
    assert_contains(&scratch.run("check study.toml --baseline baseline.toml").assert_success(), &["Passed"]);
}

fn is_regression(counts: &str, before: &str, after: &str) -> bool {
    let scratch = Scratch::with("sheet.csv", format!("count\n{}\n", counts.replace(' ', "\n")));
    let check = |option: &str, arguments: &str| {
        let study = format!(
            "version = 1\n[[analysis]]\ncommand = 'estimate'\ndata = 'sheet.csv'\ntrees = 900\n{option}"
        );
        scratch.write("study.toml", study);
        scratch.run(&format!("check study.toml --baseline baseline.toml {arguments}"))
    };
    check(before, "--update").assert_success();
    check(before, "--seed 2").assert_success();
    check(after, "--seed 3").status == 1
}

#[test]
fn changed_advice_is_a_regression() {
    assert!(is_regression("61 70 66 83 59 77 72 68", "precision = '5%'", "precision = '3%'"));
}

#[test]
fn small_shift_in_skewed_total_is_a_regression() {
    assert!(is_regression(
        "0 2 0 210 9 0 55 1 0 0",
        "factor = { drop = '0.90' }",
        "factor = { drop = '0.93' }"
    ));
}

#[test]
fn error_summary_omits_directory_names() {
    let scratch = create_baseline();
    scratch
        .run("check data/mango.toml --baseline client/absent.toml --markdown out.md")
        .assert_error(&["client/absent.toml"]);
    assert!(scratch.read("out.md").contains("absent") && !scratch.read("out.md").contains("client"));
}

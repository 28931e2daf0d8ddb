//! `windrow mixture`, and the worked example of two hidden groups of counts.

use std::fs;

use rand::seq::SliceRandom;
use serde_json::Value;
use windrow_dist::Law;
use windrow_sim::Streams;

use crate::support::{
    Scratch, assert_contains, assert_near, assert_no_warnings, get_repository_path, read_files_recursively,
};

/// The seed that `data/counts.toml` records for `data/counts.csv`.
const COUNTS_SEED: u64 = 1900;
const TWO_POISSONS: &str = "--family poisson --components 2";

/// The given number of draws from each distribution, shuffled.
fn sample_groups(seed: u64, groups: &[(usize, &str)]) -> Vec<f64> {
    let mut stream = Streams::new(seed).stream(0);
    let mut values = Vec::new();
    for &(size, law) in groups {
        let law: Law = law.parse().unwrap();
        values.extend((0..size).map(|_| law.sample(&mut stream)));
    }
    values.shuffle(&mut stream);
    values
}

fn format_column(header: &str, values: &[f64]) -> String {
    values.iter().fold(format!("{header}\n"), |text, value| text + &format!("{value}\n"))
}

fn sample_example_counts() -> Vec<f64> {
    sample_groups(COUNTS_SEED, &[(900, "poisson(3)"), (1000, "poisson(10)")])
}

/// Each parameter's true value is within four posterior sds of its posterior mean.
#[track_caller]
fn assert_recovers(result: &Value, true_values: &[(&str, f64)]) {
    for &(name, true_value) in true_values {
        let actual = &result["parameters"][name];
        assert_near(&actual["mean"], true_value, 4.0 * actual["sd"].as_f64().unwrap());
        assert_near(&actual["rhat"], 1.0, 0.01);
    }
}

#[test]
fn example_counts_match_their_recorded_seed() {
    let counts = sample_example_counts();
    assert_eq!(
        fs::read_to_string(get_repository_path("data/counts.csv")).unwrap(),
        format_column("simulated_count", &counts)
    );
    let prior = format!("exponential({:.5})", counts.len() as f64 / counts.iter().sum::<f64>());
    assert_contains(
        &fs::read_to_string(get_repository_path("data/counts.toml")).unwrap(),
        &[&format!("seed {COUNTS_SEED}"), &prior],
    );
}

#[test]
fn worked_example_has_every_result_and_chart() {
    let scratch = Scratch::with_data();
    scratch.run("run data/counts.toml --out report").assert_success();
    let results = scratch.results("report");
    let [counts, notices] = ["counts", "death-notices"].map(|name| &results["analyses"][name]);

    assert_recovers(counts, &[("rate[1]", 3.0), ("rate[2]", 10.0), ("share[1]", 9.0 / 19.0)]);
    for (name, sd) in [("rate[1]", 0.09), ("rate[2]", 0.13), ("share[1]", 0.016)] {
        assert_near(&counts["parameters"][name]["sd"], sd, 0.15 * sd);
    }
    // By quadrature.
    for (name, mean, sd) in [("share[1]", 0.380, 0.167), ("rate[1]", 1.248, 0.320), ("rate[2]", 2.698, 0.253)]
    {
        let actual = &notices["parameters"][name];
        assert_near(&actual["mean"], mean, 0.0005 + 4.0 * actual["mcse_mean"].as_f64().unwrap());
        assert_near(&actual["sd"], sd, 0.06 * sd);
    }
    assert_near(&notices["log_likelihood"], -1989.946, 0.001);
    let groups = scratch.read("report/tables/1-groups.csv");
    assert_contains(&groups, &["Group,Share,Share 5%,Share 95%,Rate,Rate 5%,Rate 95%"]);
    assert_contains(&groups, &[&counts["parameters"]["rate[2]"]["upper"].to_string()]);

    let page = scratch.read("report/index.html");
    assert_contains(&page, &["-1,989.946"]);
    assert_contains(
        &page,
        &[
            "The observed values",
            "Traces",
            "True mixture",
            "belongs to each group",
            "Rootogram",
            "Rank plots",
        ],
    );
}

#[test]
fn defaults_find_two_groups_and_output_fits_a_screen() {
    let scratch = Scratch::with_data();
    let result = scratch.json("mixture data/counts.csv");
    assert_eq!((&result["family"], &result["components"]), (&"poisson".into(), &2.into()));
    assert_no_warnings(&result);

    let run = scratch.run("mixture data/counts.csv");
    assert_eq!(run.stderr, "", "progress is for terminals only");
    let shown = run.assert_success();
    assert_contains(
        &shown,
        &["1,900 values fall into 2 Poisson groups", "Models compared", "1 Weibull", "chosen"],
    );
    assert!(shown.lines().count() <= 24 && shown.lines().all(|line| line.chars().count() <= 80), "{shown}");
}

#[test]
fn rows_and_frequency_table_give_the_same_fit() {
    let scratch = Scratch::with("table.csv", "value,frequency\n9,12\n1,30\n2,25\n11,7\n");
    scratch.write(
        "rows.csv",
        format_column("value", &[vec![2.0; 25], vec![11.0; 7], vec![1.0; 30], vec![9.0; 12]].concat()),
    );
    let fitted =
        |arguments: &str| scratch.json(&format!("mixture {arguments} {TWO_POISSONS}"))["parameters"].take();
    assert_eq!(fitted("table.csv --threads 1"), fitted("rows.csv --threads 3"));
    assert_ne!(fitted("table.csv"), fitted("table.csv --seed 99"));
}

#[test]
fn saved_draws_round_trip() {
    let scratch = Scratch::with_data();
    for file in ["draws.csv", "draws.parquet"] {
        let fit = scratch.json(&format!(
            "mixture data/counts.csv {TWO_POISSONS} --chains 3 --draws 200 --save-draws {file}"
        ));
        assert_eq!(scratch.json(&format!("diagnose {file}"))["parameters"], fit["parameters"]);
    }
    assert!(fs::read(scratch.path("draws.parquet")).unwrap().starts_with(b"PAR1"));
    let text = scratch.read("draws.csv");
    assert!(text.starts_with(".chain,.iteration,.draw,share[1],share[2],rate[1],rate[2]\n1,1,1,"));
    assert!(text.lines().last().unwrap().starts_with("3,200,600,"));
}

#[test]
fn memberships_are_appended_to_input_columns() {
    let mut text = "trap,depth,moths\n=A1,4,0\nB,4,\nC,5,40\n".to_owned();
    text.extend(
        sample_groups(1, &[(60, "poisson(2)"), (60, "poisson(30)")])
            .iter()
            .map(|count| format!("D,7,{count}\n")),
    );
    let scratch = Scratch::with("traps.csv", text);
    scratch.run("mixture traps.csv").assert_error(&["depth", "moths", "--column"]);
    scratch
        .run(&format!("mixture traps.csv --column value=moths {TWO_POISSONS} --memberships rows.csv"))
        .assert_success();

    let written = scratch.read("rows.csv");
    let rows: Vec<Vec<&str>> = written.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(rows.len(), 124);
    assert_eq!(rows[0], ["trap", "depth", "moths", "group", "chance_1", "chance_2"]);
    assert_eq!(rows[1][..4], ["'=A1", "4", "0", "1"]);
    assert_eq!(rows[2], ["B", "4", "", "", "", ""]);
    assert_eq!(rows[3][..4], ["C", "5", "40", "2"]);
    assert!(rows[1][4].parse::<f64>().unwrap() > 0.999 && rows[3][5].parse::<f64>().unwrap() > 0.999);
}

#[test]
fn no_output_replaces_the_input() {
    let scratch =
        Scratch::with("counts.csv", format_column("value", &sample_groups(1, &[(50, "poisson(4)")])));
    let before = read_files_recursively(&scratch.path(""));
    for output in ["--memberships ./counts.csv", "--save-draws counts.csv"] {
        scratch.run(&format!("mixture counts.csv --components 1 {output}")).assert_error(&["also an input"]);
    }
    assert_eq!(read_files_recursively(&scratch.path("")), before);
}

/// Fits with a report, so that every family's tables and charts are drawn too.
fn fit_with_report(text: String, options: &str) -> Value {
    let scratch = Scratch::with("data.csv", text);
    let result = scratch.json(&format!("mixture data.csv {options} --report out"));
    assert!(!scratch.read("out/report.md").contains("NaN"));
    assert_contains(&scratch.read("out/charts/membership.svg"), &["Group 1"]);
    result
}

#[test]
fn exposure_scales_the_rates() {
    let rows = |exposure: u64| {
        let laws = [2, 12].map(|rate| format!("poisson({})", rate * exposure));
        let counts = sample_groups(exposure, &[(50, &laws[0]), (50, &laws[1])]).into_iter();
        counts.map(move |count| format!("{count},{exposure}\n"))
    };
    let text = "value,exposure\n".to_owned() + &[1, 5, 20].into_iter().flat_map(rows).collect::<String>();
    assert_recovers(&fit_with_report(text, TWO_POISSONS), &[("rate[1]", 2.0), ("rate[2]", 12.0)]);
}

#[test]
fn trials_column_selects_binomial() {
    let successes = sample_groups(1, &[(100, "binomial(20,0.2)"), (200, "binomial(20,0.7)")]);
    let text =
        successes.iter().fold("value,trials\n".to_owned(), |text, value| text + &format!("{value},20\n"));
    let result = fit_with_report(text, "--components 2");
    assert_eq!(result["family"], "binomial");
    assert_recovers(&result, &[("rate[1]", 0.2), ("rate[2]", 0.7), ("share[1]", 1.0 / 3.0)]);
}

#[test]
fn recovers_zero_inflation_weight() {
    let text = format_column("value", &sample_groups(1, &[(100, "constant(0)"), (300, "poisson(5)")]));
    assert_recovers(
        &fit_with_report(text, "--family poisson --components 1 --zero-inflated"),
        &[("rate[1]", 5.0), ("zero_share", 0.25)],
    );
}

#[test]
fn equal_spreads_are_one_parameter() {
    let text =
        format_column("Length (mm)", &sample_groups(1, &[(150, "normal(-20,3)"), (100, "normal(0,3)")]));
    let result = fit_with_report(text, "--family normal --components 2 --equal-spreads");
    assert_recovers(&result, &[("mean[1]", -20.0), ("mean[2]", 0.0), ("sd[1]", 3.0)]);
    assert_eq!(result["parameters"]["sd[1]"], result["parameters"]["sd[2]"]);
}

#[test]
fn data_errors_report_their_line() {
    let assert_rejected = |text: &str, options: &str, fragments: &[&str]| {
        Scratch::new().pipe(text, &format!("mixture - {options}")).assert_error(fragments)
    };
    assert_rejected("value\n1\n4\n2.5\n7\n", "--family poisson", &["line 4", "2.5 is not a count"]);
    assert_rejected("value\n1.5\n4\n3\n0\n", "--family lognormal", &["line 5", "not above zero"]);
    assert_rejected("value,trials\n1,5\n9,5\n2,5\n", "", &["line 3", "9 successes"]);
    assert_rejected("value\n0\n0\n0\n0\n", "", &["every value is 0"]);
    assert_rejected("value,trials,exposure\n1,5,1\n2,5,1\n3,5,1\n", "", &["both exposure and trials"]);
}

#[test]
fn options_are_validated_before_reading_data() {
    let cases = [
        ("--family cauchy", "negative-binomial"),
        ("--truncation 5..1", "lower end"),
        ("--truncation 5", "1..100"),
        ("--prior 'mean[1]=0'", "number of components"),
        ("--max-components 0", "max-components must be from 1"),
        ("--components 0", "components must be from 1"),
        ("--chains 1e9", "chains must be from 1"),
        ("--draws 1e12", "draws must be from"),
        ("--prior 'slope=normal(0,1)'", "no prior \"slope\""),
        ("--prior 'rate=gamma(1,1)' --prior 'rate=gamma(2,1)'", "stated twice"),
        ("--prior 'mean=normal(0,1)' --prior 'log_mean=normal(5,1)'", "stated twice"),
        ("--family poisson --equal-spreads", "no use for equal spreads"),
        ("--truth '0*poisson(3)'", "positive size"),
        ("--memberships rows.xlsx", "end it in .csv"),
    ];
    for (options, reason) in cases {
        Scratch::new().run(&format!("mixture absent.csv {options}")).assert_error(&[reason]);
    }
}

#[test]
fn explains_why_best_model_was_not_selected() {
    let text = Scratch::with_data().run("mixture data/death-notices.csv --family poisson").assert_success();
    assert_contains(&text, &["The leading model is not of the stated family"]);
}

#[test]
fn headline_json_and_memberships_are_about_groups() {
    let values = sample_groups(1, &[(900, "normal(0,1)"), (600, "normal(0,4)"), (500, "normal(40,2)")]);
    let scratch = Scratch::with("data.csv", format_column("value", &values));
    let shown =
        scratch.run("mixture data.csv --family normal --memberships rows.csv --report out").assert_success();
    assert_contains(&shown, &["2 groups, described by 3 components"]);
    assert!(scratch.read("rows.csv").starts_with("value,group,chance_1,chance_2\n"));
    assert!(!scratch.read("out/charts/mixture.svg").contains("Group 3"));

    let result = scratch.json("mixture data.csv --family normal");
    assert_eq!(result["groups"][0]["components"], serde_json::json!([1, 2]));
    assert_near(&result["groups"][1]["share"]["median"], 0.25, 0.005);
    assert_near(&result["group_probabilities"]["2"], 1.0, 0.01);
    assert_near(&result["boundaries"][0]["median"], 26.7, 2.0);
}

#[test]
fn limits_flags_and_truncation_reach_the_fit() {
    let values = sample_groups(2, &[(3000, "normal(10,2)")]);
    let format_row = |&value: &f64| match value {
        ..7.0 => String::new(),
        7.0..8.5 => "<8.5,0\n".to_owned(),
        12.0.. => "12,1\n".to_owned(),
        _ => format!("{value},0\n"),
    };
    let scratch = Scratch::with(
        "data.csv",
        "value,censored\n".to_owned() + &values.iter().map(format_row).collect::<String>(),
    );
    let result = scratch.json("mixture data.csv --truncation 7.. --memberships rows.csv --report out");
    assert_recovers(&result, &[("mean[1]", 10.0), ("sd[1]", 2.0)]);
    assert_contains(&scratch.read("rows.csv"), &["<8.5,0,1,1", "12,1,1,1"]);
    assert!(!scratch.read("out/report.md").contains("NaN"));
}

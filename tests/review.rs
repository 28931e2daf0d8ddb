//! `windrow review`, and `windrow estimate --history`.

use crate::support::{Scratch, assert_contains, assert_near, assert_warning};

const ESTIMATE: &str = "estimate sheet.csv --trees A=1000 --trees B=500";
const HEADER: &str = "season,block,forecast_kg,actual_kg,factors\n";

/// Blocks of 50 t and 25 t.
fn create_farm() -> Scratch {
    let rows = ["A", "B"].map(|block| format!("{block},48\n{block},50\n{block},52\n").repeat(6));
    let scratch = Scratch::with("sheet.csv", format!("block,yield_kg\n{}", rows.concat()));
    scratch.write("actual.csv", "block,actual_kg\na,31250\nB,30500\nA,28750\n");
    scratch
}

#[test]
fn reviews_build_a_history_that_corrects_the_next_forecast() {
    let scratch = create_farm();
    scratch.run(&format!("{ESTIMATE} --report first")).assert_success();
    let review = scratch.json("review first --actual actual.csv --history history.csv --season 2026");
    assert_near(&review["farm"]["error"], 0.207, 0.005);
    assert_near(&review["blocks"]["A"]["actual_kg"], 60_000.0, 0.0);
    assert_eq!(review["blocks"]["B"]["within_range"], false);
    let first = scratch.read("history.csv");
    assert!(first.starts_with(HEADER) && first.ends_with(",30500,none\n"), "{first}");

    let forecast = scratch.json(&format!("{ESTIMATE} --history history.csv"));
    assert_near(&forecast["weight_kg"]["median"], 89_000.0, 2_000.0);
    assert_warning(&forecast, "one-season", &[]);
    scratch.write("second.json", forecast.to_string());
    let review = scratch.json("review second.json --actual actual.csv --history history.csv --season 2027");
    assert_eq!(review["farm"]["within_range"], true);
    // The second season records the same forecast as the first, since the correction is left out.
    assert_eq!(
        scratch.read("history.csv"),
        format!("{first}{}", first[HEADER.len()..].replace("2026,", "2027,"))
    );
}

#[test]
fn failed_review_leaves_the_history_unchanged() {
    let (scratch, history) = (create_farm(), "season,block,forecast_kg,actual_kg\r\n2026,A,50000,55000\r\n");
    scratch.write("history.csv", history);
    scratch.run(&format!("{ESTIMATE} --report first")).assert_success();
    let review =
        |options: &str| scratch.run(&format!("review first/results.json --history history.csv {options}"));
    review("--actual actual.csv --season 2026").assert_error(&["history.csv: line 2", "2026"]);
    for (deliveries, fragment) in [
        ("block,actual_kg\nA,60000\nC,1\n", "line 3"),
        ("block,actual_kg\nA,60\nB,30\n", "90 kg"),
        ("season,actual_kg\n2027,80000\n2028,81000\n", "--season"),
    ] {
        scratch.write("other.csv", deliveries);
        review("--actual other.csv").assert_error(&["other.csv", fragment]);
    }
    // No other output may replace a history, whoever wrote it last.
    review("--actual other.csv --season 2028").assert_success();
    scratch.run(&format!("{ESTIMATE} --save-draws history.csv")).assert_error(&["history.csv"]);
    let actual = scratch.read("history.csv");
    assert!(actual.starts_with(&format!("{history}2028,,7")) && actual.ends_with(",81000\r\n"), "{actual}");
}

#[test]
fn pack_out_is_applied_once_at_either_stage() {
    for (stage, multiplier) in [("picked", 1.0), ("packed", 0.5)] {
        let (scratch, estimate) = (create_farm(), format!("{ESTIMATE} --factor pack-out=0.5"));
        scratch.run(&format!("{estimate} --report first")).assert_success();
        scratch.write("actual.csv", format!("actual_kg\n{}\n", 90_000.0 * multiplier));
        for season in 2021..2026 {
            scratch
                .run(&format!(
                    "review first --actual actual.csv --history history.csv --season {season} --stage {stage}"
                ))
                .assert_success();
        }
        assert_near(
            &scratch.json(&format!("{estimate} --history history.csv"))["weight_kg"]["median"],
            45_000.0,
            500.0,
        );
        // Without the factor, the history alone leads to what was delivered.
        assert_near(
            &scratch.json(&format!("{ESTIMATE} --history history.csv"))["weight_kg"]["median"],
            90_000.0 * multiplier,
            1_000.0,
        );
    }
}

#[test]
fn deliveries_of_one_variety_are_not_compared_with_the_farm() {
    let scratch = Scratch::with_data();
    scratch.write("actual.csv", "variety,actual_t\ngala,150\n");
    let review = scratch.json("review data/season/forecast.json --actual actual.csv");
    assert!(review["farm"].is_null());
    assert_near(&review["varieties"]["Gala"]["actual_kg"], 150_000.0, 0.0);
    assert_warning(&review, "blocks-not-delivered", &["Fuji"]);
}

#[test]
fn invalid_history_names_its_line() {
    let scratch = create_farm();
    for (rows, options, fragments) in [
        ("2025,A,100,110,\n2025,a,100,120,\n", "", ["line 3", "line 2"]),
        ("2025,A,100,110000,\n", "", ["line 2", "110000"]),
        ("2025,A,100,110,\n", "--factor counter=1.1", ["line 2", "counter"]),
        ("2025,A,100,110,lots\n", "", ["line 2", "lots"]),
    ] {
        scratch.write("history.csv", format!("{HEADER}{rows}"));
        scratch.run(&format!("{ESTIMATE} --history history.csv {options}")).assert_error(&fragments);
    }
}

#[test]
fn review_report_repeats_the_review() {
    let scratch = create_farm();
    scratch.run(&format!("{ESTIMATE} --report first")).assert_success();
    scratch.run("review first --actual actual.csv --season 2027 --report second").assert_success();
    scratch.run("run second/study.toml --out third").assert_success();
    let [second, third] =
        ["second", "third"].map(|report| scratch.results(report)["analyses"]["review"]["blocks"].clone());
    assert_eq!(second, third);
    assert_contains(&scratch.read("second/index.html"), &["review.svg"]);
    scratch.run("review second --actual actual.csv").assert_error(&["results.json"]);
}

#[test]
fn opens_saved_forecasts_of_every_version() {
    for (contents, factors) in [
        (include_str!("formats/results-v1.json"), "drop=0.8986 * growth=1.1"),
        (include_str!("formats/estimate-v1.json"), ""),
        (include_str!("formats/results-v1-history.json"), "drop=0.8986 * growth=1.1"),
    ] {
        let scratch = Scratch::with("saved.json", contents);
        scratch.write("actual.csv", "season,block,actual_kg\n2027,A,52000\n2027,B,24000\n");
        let review = scratch.json("review saved.json --actual actual.csv --history history.csv");
        assert_near(&review["farm"]["actual_kg"], 76_000.0, 0.0);
        let history = scratch.read("history.csv");
        assert!(
            history.starts_with(&format!("{HEADER}2027,A,49"))
                && history.ends_with(&format!(",24000,{factors}\n")),
            "{history}"
        );
    }
}

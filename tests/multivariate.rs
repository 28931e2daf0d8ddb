//! `windrow mixture` with several columns or labels, `--save-model` and `windrow predict`.

use std::fs;

use crate::support::{Scratch, assert_near, assert_no_warnings, get_repository_path, list_warning_codes};

const FIT: &str = "mixture data/apples.csv --all-columns";

/// The cells under `header` in CSV without quotes.
fn get_column<'a>(csv: &'a str, header: &str) -> Vec<&'a str> {
    let mut rows = csv.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let index = rows.next().unwrap().iter().position(|name| *name == header).unwrap();
    rows.map(|row| row[index]).collect()
}

#[test]
fn named_columns_and_all_columns_give_the_same_groups() {
    let scratch = Scratch::with_data();
    let all = scratch.json(&format!("{FIT} --except weight_g"));
    let named = scratch.json(
        "mixture data/apples.csv --column value=diameter_mm --column value=firmness_kg --column value=brix --column value=height_mm",
    );
    assert_no_warnings(&all);
    assert_eq!((&all["rows"], &all["missing_cells"]), (&300.into(), &9.into()));
    assert_eq!(all["variables"], serde_json::json!(["diameter_mm", "height_mm", "brix", "firmness_kg"]));
    assert_eq!(all["groups"].as_array().unwrap().len(), 3);
    assert_eq!(all["groups"][0]["mean"]["brix"], named["groups"][0]["mean"]["brix"]);
    assert_near(&all["groups"][0]["mean"]["brix"]["median"], 13.0, 0.2);
}

#[test]
fn labels_name_the_groups_of_memberships_and_predictions() {
    let scratch = Scratch::with_data();
    scratch
        .run(&format!("{FIT} --column label=variety --memberships rows.csv --save-model model.json"))
        .assert_success();
    let rows = scratch.read("rows.csv");
    assert_eq!(get_column(&rows, "variety")[..15], get_column(&rows, "group_name")[..15]);

    let result = scratch.json("predict model.json data/apples.csv --out again.csv");
    assert_eq!((&result["rows"], &result["groups"][0]["name"]), (&300.into(), &"Gala".into()));
    assert_eq!(get_column(&scratch.read("again.csv"), "chance_2")[15..], get_column(&rows, "chance_2")[15..]);
    let scored = scratch.run("predict model.json data/new-apples.csv --out -").assert_success();
    assert_eq!(get_column(&scored, "outlier"), ["0", "0", "0", "0", "0", "1"]);
}

#[test]
fn predict_matches_columns_by_header_and_keeps_every_row_across_batches() {
    let scratch = Scratch::with_data();
    scratch
        .run("mixture data/apples.csv --column value=diameter_mm --column value=brix --save-model model.json")
        .assert_success();
    let rows = "a;15,2;75\nb;;\nc;11,2;73\n".repeat(3000);
    let scored = scratch
        .pipe(&format!("name;brix;diameter_mm\n{rows}"), "predict model.json - --out -")
        .assert_success();
    let groups = get_column(&scored, "group");
    assert!(groups[0] != groups[2] && groups[1].is_empty());
    assert_eq!(groups, groups[..3].repeat(3000));
    scratch.pipe("brix,width\n13,66\n", "predict model.json -").assert_error(&["diameter_mm"]);
    scratch
        .pipe("brix,width\n13,66\n", "predict model.json - --column value=width --column value=brix")
        .assert_success();
}

#[test]
fn predict_with_one_column_matches_the_memberships() {
    let scratch = Scratch::with_data();
    let fit = "mixture data/death-notices.csv --family poisson --components 2 --truncation 0.. --memberships rows.csv --save-model model.json";
    scratch.run(fit).assert_success();
    let scored = scratch.run("predict model.json data/death-notices.csv --out -").assert_success();
    assert_eq!(get_column(&scored, "chance_1"), get_column(&scratch.read("rows.csv"), "chance_1"));
    let scored = scratch.pipe("value\n2\n>=5\n50\n-1\n", "predict model.json - --out -").assert_success();
    assert_eq!(get_column(&scored, "outlier"), ["0", "0", "1", "1"]);
    scratch.pipe("value,exposure\n2,10\n", "predict model.json -").assert_error(&["--column exposure="]);
}

#[test]
fn version_1_models_keep_their_predictions() {
    let scratch = Scratch::with_data();
    for name in ["univariate", "multivariate"] {
        let read_fixture = |suffix: &str| {
            fs::read_to_string(get_repository_path(&format!("tests/formats/model-v1-{name}{suffix}")))
                .unwrap()
        };
        scratch.write("model.json", read_fixture(".json"));
        let (actual, expected) = (
            scratch.run("predict model.json data/new-apples.csv --out -").assert_success(),
            read_fixture("-scored.csv"),
        );
        for header in ["group", "chance_1", "log_density", "outlier"] {
            for (actual, expected) in
                get_column(&actual, header).into_iter().zip(get_column(&expected, header))
            {
                assert!(
                    actual == expected
                        || (actual.parse::<f64>().unwrap() / expected.parse::<f64>().unwrap() - 1.0).abs()
                            < 1e-6,
                    "{header}"
                );
            }
        }
    }
}

#[test]
fn damaged_and_future_models_are_rejected() {
    let scratch = Scratch::with_data();
    let model = fs::read_to_string(get_repository_path("tests/formats/model-v1-multivariate.json")).unwrap();
    let variants = [
        (model.replace("\"version\":1", "\"version\":7"), "7"),
        (model.replace("\"scale\":[[", "\"scale\":[[-"), "scale"),
        (model.replace("\"group\":2", "\"group\":9"), "components"),
        (model[..model.len() / 2].to_owned(), "model.json"),
        (scratch.read("data/apples.csv"), "--save-model"),
    ];
    for (text, fragment) in variants {
        scratch.write("model.json", text);
        scratch.run("predict model.json data/new-apples.csv").assert_error(&[fragment]);
    }
}

#[test]
fn options_and_columns_for_one_column_are_rejected() {
    let scratch = Scratch::with_data();
    for (options, fragment) in [
        ("--zero-inflated", "--zero-inflated"),
        ("--family poisson", "poisson"),
        ("--except colour", "colour"),
        ("--column value=brix", "--all-columns"),
    ] {
        scratch.run(&format!("{FIT} {options}")).assert_error(&[fragment]);
    }
    let rows: String = (0..40).map(|row| format!("{},{},5\n", row * row % 17, row * 7 % 23)).collect();
    scratch.write("weighted.csv", format!("a,b,frequency\n{rows}"));
    scratch.run("mixture weighted.csv --all-columns").assert_error(&["--column frequency="]);
    assert!(
        list_warning_codes(&scratch.json("mixture weighted.csv --all-columns --column frequency="))
            .contains(&"constant-column")
    );
}

#[test]
fn reports_have_their_charts_and_can_be_repeated() {
    let scratch = Scratch::with_data();
    scratch
        .run(&format!("{FIT} --except weight_g --column label=variety --save-model model.json --report fit"))
        .assert_success();
    scratch.run("predict model.json data/new-apples.csv --report scores").assert_success();
    for file in ["charts/pairs.svg", "charts/profiles.svg", "tables/profiles.csv"] {
        assert!(scratch.path(&format!("fit/{file}")).exists(), "{file}");
    }
    for directory in ["fit", "scores"] {
        scratch.run(&format!("run {directory}/study.toml --out {directory}-again")).assert_success();
        let read_groups = |directory: &str| scratch.read(&format!("{directory}/tables/groups.csv"));
        assert_eq!(read_groups(&format!("{directory}-again")), read_groups(directory));
    }
}

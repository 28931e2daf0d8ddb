//! `windrow estimate`, from sheet to answer.

use crate::support::{Scratch, assert_contains, assert_near, assert_no_warnings, assert_warning};

const MANGO: &str = include_str!("../data/mango.csv");
const PRIORS: &str = "--model normal --prior count.mean=normal(70,15) --prior count.sd=normal(10,3) \
                      --prior weight.mean=normal(140,20) --prior weight.sd=normal(15,5)";

fn create_sheet(text: &str) -> Scratch {
    Scratch::with("sheet.csv", text)
}

#[test]
fn worked_example_matches_published_moments() {
    let result = create_sheet(MANGO).json(&format!("estimate sheet.csv --trees 1800 {PRIORS}"));
    assert_near(&result["fruit"]["mean"], 134_680.0, 150.0);
    assert_near(&result["fruit"]["sd"], 5_095.0, 130.0);
    assert_near(&result["weight_kg"]["mean"], 21_038.0, 35.0);
    assert_near(&result["weight_kg"]["sd"], 1_134.0, 30.0);
    assert_no_warnings(&result);
}

#[test]
fn terminal_output_fits_a_screen_and_is_rounded() {
    let text = create_sheet(MANGO).run("estimate sheet.csv --trees 1,800").assert_success();
    assert!(text.lines().count() <= 20 && text.lines().all(|line| line.chars().count() <= 80), "{text}");
    assert_contains(
        &text,
        &["1,800 trees", "90% range", "±", "sure of at least", "classical", "135,000 fruit"],
    );
    let fruit = text.lines().find(|line| line.trim_start().starts_with("Fruit")).unwrap();
    assert!(fruit.split_whitespace().nth(1).unwrap().ends_with("00"), "{fruit}");
}

#[test]
fn nuts_agrees_with_grid() {
    let result = create_sheet(MANGO).json(&format!("estimate sheet.csv --trees 1800 {PRIORS} --cross-check"));
    let checks = result["cross_check"].as_array().unwrap();
    assert_eq!(checks.iter().map(|check| check["agrees"].as_bool()).collect::<Vec<_>>(), [Some(true); 4]);
}

#[test]
fn warns_of_prior_data_conflict() {
    let result = create_sheet("count\n250\n300\n350\n280\n")
        .json("estimate sheet.csv --trees 100 --model normal --prior count.mean=normal(70,15)");
    assert_warning(&result, "prior-conflict", &["count.mean"]);
}

#[test]
fn rejects_invalid_input_with_its_cause() {
    let cases: [(&str, &str, &[&str]); 15] = [
        ("count\n80\nmany\n", "--trees 100", &["line 3", "many"]),
        ("count\n80\n-4\n", "--trees 100", &["line 3", "-4"]),
        ("height,age\n3,8\n4,9\n", "--trees 100", &["count"]),
        ("count\n0\n0\n0\n", "--trees 100", &["fruit"]),
        (MANGO, "--trees 9", &["10", "9"]),
        (MANGO, "", &["--trees"]),
        (MANGO, "--trees 1.800", &["whole number"]),
        (MANGO, "--trees 100 --prior count.mean=normal(70,15)", &["--model normal"]),
        (MANGO, "--trees 100 --factor drop=10%", &["keep only 10%"]),
        (MANGO, "--trees 100 --factor counter-bias=5..10%", &["keep only 7%"]),
        (MANGO, "--trees 100 --factor pack-out=85", &["85%"]),
        (MANGO, "--trees 100 --contract '3 crates'", &["crates"]),
        (MANGO, "--trees 100 --contract 20.000kg", &["thousands"]),
        (MANGO, "--trees 100 --hectares -2", &["-2", "area"]),
        (MANGO, "--trees 100 --draws 1e9", &["1000000000", "draws"]),
    ];
    for (text, options, fragments) in cases {
        create_sheet(text).run(&format!("estimate sheet.csv {options}")).assert_error(fragments);
    }
    Scratch::new().run("estimate absent.csv --trees 100").assert_error(&["absent.csv"]);
}

#[test]
fn census_gives_exact_decisions_in_any_unit() {
    let scratch = create_sheet("count,weight_g\n100,500\n300,500\n");
    let options = "--trees 2 --hectares 0.5 --factor pack-out=0.8 --factor growth=1.25 --container 30kg";
    let result = scratch.json(&format!("estimate sheet.csv {options} --output-unit lb --contract 440"));
    assert_near(&result["fruit"]["median"], 320.0, 1e-9);
    assert_near(&result["weight_kg"]["median"], 200.0, 1e-9);
    assert_near(&result["weight"]["median"], 440.9245, 1e-4);
    assert_near(&result["per_hectare"]["weight_kg"]["median"], 400.0, 1e-9);
    assert_near(&result["decisions"]["containers"]["enough"], 7.0, 0.0);
    assert_near(&result["decisions"]["contract"]["chance"], 1.0, 0.0);
    let result = scratch.json(&format!("estimate sheet.csv {options} --contract '0.221 us tons'"));
    assert_near(&result["decisions"]["contract"]["chance"], 0.0, 0.0);
}

#[test]
fn terminal_output_has_decisions_and_uncertainty_sources() {
    let run = |options: &str| {
        create_sheet(MANGO).run(&format!("estimate sheet.csv --trees 1800 {options}")).assert_success()
    };
    let text = run("--factor drop=0.7..0.95 --contract 15t --bin 400kg --precision 5% --output-unit tonnes");
    assert_contains(
        &text,
        &[
            "on the tree",
            "picked",
            "contract for 15 tonnes",
            "bins of",
            "cannot reach ±5%",
            "comes from: drop",
        ],
    );
    assert_contains(&text, &["drop multiplies the harvest by 0.7 to 0.95"]);
    assert_contains(&run("--precision 5%"), &["To reach ±5%, count", "more trees"]);
}

#[test]
fn blocks_match_across_spellings_and_sources() {
    let scratch = create_sheet("Block,Count\neast,70\nEAST,80\neast ,76\nWest,90\nwest,95\nWest,85\n");
    // Two hectares at 5 m by 4 m are 1,000 planting positions, and a tenth are empty.
    scratch.write("blocks.csv", "block,area_ha,spacing_m,missing\nEast,2,5x4,10%\nWest,1,5x4,0%\n");
    let from_table = scratch.json("estimate sheet.csv --blocks blocks.csv");
    let from_options = scratch
        .json("estimate sheet.csv --trees East=900 --trees West=500 --hectares east=2 --hectares WEST=1");
    assert_eq!(from_table["blocks"], from_options["blocks"]);
    assert_near(&from_table["blocks"]["East"]["trees"], 900.0, 0.0);
    assert_near(&from_table["blocks"]["West"]["per_hectare"]["fruit"]["median"], 45_000.0, 3_000.0);
}

#[test]
fn unsampled_block_is_predicted_with_a_warning() {
    let result = create_sheet("block,count\nA,70\nA,80\nA,76\n")
        .json("estimate sheet.csv --trees A=100 --trees Far=100");
    let far = &result["blocks"]["Far"]["fruit"];
    assert!(far["lower"].as_f64().unwrap() > 0.0 && far["upper"].as_f64() > far["median"].as_f64());
    assert_warning(&result, "unsampled-block", &["Far"]);
}

#[test]
fn vineyard_output_uses_vine_terms() {
    let text = create_sheet("Vine,Bunches\n1,30\n2,41\n3,35\n")
        .run("estimate sheet.csv --vines 500")
        .assert_success();
    assert_contains(&text, &["500 vines", "bunches", "only 3 vines"]);
}

#[test]
fn saved_block_draws_sum_to_farm_draws() {
    let scratch = Scratch::with("sheet.csv", "block,count,weight_g\nW,70,400\nW,90,380\nE,30,420\nE,44,\n");
    let command = "estimate sheet.csv --trees W=900 --trees E=300 --factor drop=0.8..0.9 --draws 500";
    let result = scratch.json(&format!("{command} --save-draws draws.csv"));
    let text = scratch.read("draws.csv");
    let (header, rows) = text.split_once('\n').unwrap();
    assert_eq!(header.trim_end(), "fruit,weight_kg,fruit[W],weight_kg[W],fruit[E],weight_kg[E]");
    let rows: Vec<Vec<f64>> =
        rows.lines().map(|row| row.split(',').map(|cell| cell.parse().unwrap()).collect()).collect();
    assert!(rows.iter().all(|row| ((row[3] + row[5]) / row[1] - 1.0).abs() < 1e-9));
    let median = result["weight_kg"]["median"].as_f64().unwrap();
    assert_eq!((rows.len(), rows.iter().filter(|row| row[1] < median).count()), (500, 250));
}

#[test]
fn bin_and_tray_options_choose_the_stage_whatever_the_capacity() {
    let scratch = Scratch::with("sheet.csv", "yield_kg\n400\n600\n");
    for (option, expected) in [("--bin 20kg", 50.0), ("--tray 100kg", 5.0), ("--container 100kg", 10.0)] {
        let result = scratch.json(&format!("estimate sheet.csv --trees 2 --factor pack-out=0.5 {option}"));
        assert_eq!(result["decisions"]["containers"]["enough"], expected, "{option}");
    }
}

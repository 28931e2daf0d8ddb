//! The sample size advice of `plan` and `estimate`.

use crate::support::{Scratch, assert_contains};

#[test]
fn pilot_weight_variation_increases_sample_size() {
    let sheet =
        |weights: [u32; 6]| (70..).zip(weights).map(|(n, g)| format!("{n},{g}\n")).collect::<String>();
    let get_sample_size = |weights| {
        let scratch = Scratch::with("pilot.csv", format!("count,weight_g\n{}", sheet(weights)));
        scratch.json("plan --trees 1800 --pilot pilot.csv --precision 5%")["sample"].as_u64().unwrap()
    };
    assert!(get_sample_size([300, 500, 350, 450, 250, 550]) > 5 * get_sample_size([400; 6]));
}

#[test]
fn advice_requests_weighing_when_few_fruit_are_weighed() {
    let rows: String = (0..20).map(|tree| format!("{},\n", 100 + tree % 7)).collect();
    let scratch = Scratch::with("sheet.csv", format!("count,weight_g\n104,400\n{rows}"));
    let text = scratch.run("estimate sheet.csv --trees 2000 --precision 8%").assert_success();
    assert_contains(&text, &["count and weigh fruit on"]);
    scratch
        .run("estimate sheet.csv --trees 2000 --factor growth=60%")
        .assert_error(&["1.60 for a gain of 60%"]);
}

#[test]
fn advice_requests_second_tree_in_singleton_blocks() {
    let lines = |value: fn(u32) -> u32| {
        (1..=8).map(|block| format!("B{block},{}\n", value(block))).collect::<String>()
    };
    let scratch = Scratch::with("sheet.csv", format!("block,count\n{}", lines(|block| 30 * block)));
    scratch.write("blocks.csv", format!("block,trees\n{}", lines(|_| 500)));
    let text = scratch.run("estimate sheet.csv --blocks blocks.csv --precision 10%").assert_success();
    assert_contains(&text, &["first count a second tree in each block"]);
}

#[test]
fn plan_and_estimate_give_the_same_advice_on_numbered_trees() {
    let line = |tree: u32| format!("{tree},{},{}\n", 30 + tree * 37 % 101, if tree < 4 { "400" } else { "" });
    let scratch = Scratch::with(
        "sheet.csv",
        format!("tree,count,weight_g\n{}", (1..=20).map(line).collect::<String>()),
    );
    let planned = scratch.json("plan --trees 4000 --pilot sheet.csv --precision 9%");
    let advised = scratch.json("estimate sheet.csv --trees 4000 --precision 9%");
    assert_eq!(planned["sample"], advised["decisions"]["advice"]["trees"]);

    scratch.run("plan --trees 20 --pilot sheet.csv --precision 1%").assert_error(&["weigh fruit on more"]);
    let census = "estimate sheet.csv --trees 20 --precision 1%";
    assert_contains(&scratch.run(census).assert_success(), &["Weigh fruit on more trees"]);
    assert!(scratch.json(census)["classical"]["weight_kg"].is_null());
}

#[test]
fn advice_in_json_is_keyed_by_block_name() {
    let scratch =
        Scratch::with("sheet.csv", "block,count\nWest,90\nWest,40\nWest,65\nEast,70\nEast,82\nEast,31\n");
    let result = scratch.json("estimate sheet.csv --trees West=2000 --trees East=100 --precision 10%");
    let by_block = &result["decisions"]["advice"]["by_block"];
    assert!(by_block["West"].as_u64().unwrap() > by_block["East"].as_u64().unwrap(), "{by_block}");
    let result = scratch.json("estimate sheet.csv --trees 2100 --column block= --precision 10%");
    assert_eq!(result["decisions"]["advice"]["by_block"][0], result["decisions"]["advice"]["trees"]);
}

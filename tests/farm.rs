//! Farms of several varieties, and the simulated one in `data/farm`, whose true harvest is known.
//!
//! Run with `REMAKE_FARM=1` to write its counts again, after a change to how trees are planned.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;
use windrow_dist::variate::{sample_normal, sample_poisson};
use windrow_sim::Streams;

use crate::support::{Scratch, assert_near, get_repository_path, read_files_recursively};

const SEED: u64 = 2027;
/// Name, rows, trees in a row, and median count.
const BLOCKS: [(&str, [u32; 2], u32, f64); 7] = [
    ("Creek", [1, 32], 250, 150.0),
    ("Top", [33, 53], 250, 135.0),
    ("New", [1, 24], 250, 35.0),
    ("Dam", [1, 35], 160, 125.0),
    ("Road", [36, 55], 160, 115.0),
    ("Old", [1, 24], 50, 640.0),
    ("Shed", [1, 15], 100, 280.0),
];
const BLOCK_TABLE: &str = "block,variety,rows,trees_per_row,fruit_weight_g,pack_out,bin_kg\n\
    A,Gala,2,5,150,0.8,45\nB,Gala,5,2,200,0.5,50\nC,Fuji,1,10,250,0.9,62.5\n";

/// Each tree's count, by block and name.
fn simulate_counts() -> BTreeMap<(String, String), f64> {
    let rng = &mut Streams::new(SEED).stream(0);
    let mut counts = BTreeMap::new();
    for (block, [first_row, last_row], trees_per_row, median) in BLOCKS {
        for row in first_row..=last_row {
            let row_effect = 0.15 * sample_normal(rng);
            for position in 1..=trees_per_row {
                let count = sample_poisson(median * (row_effect + 0.35 * sample_normal(rng)).exp(), rng);
                counts.insert((block.to_owned(), format!("R{row}-T{position}")), count);
            }
        }
    }
    counts
}

/// Writes the count and `date` on each line of a planned sheet that has no count.
fn fill_sheet(sheet: &str, counts: &BTreeMap<(String, String), f64>, date: &str) -> String {
    let fill_line = |line: &str| match line.split(',').collect::<Vec<_>>()[..] {
        [tree, block, row, position, "", ..] => {
            format!(
                "{tree},{block},{row},{position},{},,,{date}\n",
                counts[&(block.to_owned(), tree.to_owned())]
            )
        }
        _ => format!("{line}\n"),
    };
    let lines = sheet.lines().skip(1).map(fill_line);
    "tree,block,row,position,count,weight_g,yield_kg,date\n".to_owned() + &lines.collect::<String>()
}

#[test]
fn example_files_are_one_season_on_the_simulated_farm() {
    let (counts, scratch) = (simulate_counts(), Scratch::with_data());
    for (round, size, date) in [
        ("first", "--sample 40", "2027-01-11"),
        ("second", "--pilot first-count.csv --precision 14%", "2027-01-14"),
    ] {
        scratch.run(&format!("plan --blocks data/farm/blocks.csv {size} --out {round}.csv")).assert_success();
        let (name, sheet) =
            (format!("{round}-count.csv"), fill_sheet(&scratch.read(&format!("{round}.csv")), &counts, date));
        let committed = get_repository_path(&format!("data/farm/{name}"));
        if std::env::var_os("REMAKE_FARM").is_some() {
            fs::write(&committed, &sheet).unwrap();
        }
        assert!(fs::read_to_string(committed).unwrap() == sheet, "{name} is out of date");
        scratch.write(&name, sheet);
    }
    let result = scratch.json("estimate second-count.csv --blocks data/farm/blocks.csv --level 0.99");
    for (block, ..) in BLOCKS {
        let own: Vec<f64> =
            counts.iter().filter(|((name, _), _)| name == block).map(|(_, &count)| count).collect();
        let totals = &result["blocks"][block];
        let truth = totals["trees"].as_f64().unwrap() * own.iter().sum::<f64>() / own.len() as f64;
        let [lower, upper] = ["lower", "upper"].map(|end| totals["gross"]["fruit"][end].as_f64().unwrap());
        assert!((lower..upper).contains(&truth), "{block}: {truth} is outside {lower} to {upper}");
    }
}

/// A full count of 750 fruit in each of three blocks.
fn create_counted_farm() -> Scratch {
    let scratch = Scratch::with("blocks.csv", BLOCK_TABLE);
    let lines = ["A", "B", "C"].map(|block| {
        [60, 90, 70, 80, 75, 65, 85, 72, 78, 75].map(|count| format!("{block},{count}\n")).concat()
    });
    scratch.write("sheet.csv", format!("block,count\n{}", lines.concat()));
    scratch
}

#[test]
fn block_table_and_scoped_options_reach_each_variety() {
    let options = "--factor b:drop=0.5 --factor FUJI:pack-out=0.6 --contract gala=127kg --contract Fuji=113kg --contract 1t";
    let result = create_counted_farm().json(&format!("estimate sheet.csv --blocks blocks.csv {options}"));
    let [gala, fuji] = ["Gala", "Fuji"].map(|name| &result["varieties"][name]);
    assert_near(&gala["weight_kg"]["median"], 112.5 * 0.8 + 150.0 * 0.5 * 0.5, 1e-9);
    assert_near(&fuji["weight_kg"]["median"], 187.5 * 0.6, 1e-9);
    assert_near(&result["picked"]["weight_kg"]["median"], 375.0, 1e-9);
    let get_decision =
        |totals: &Value, pointer: &str| totals["decisions"].pointer(pointer).unwrap().as_f64().unwrap();
    assert_eq!([gala, fuji, &result].map(|totals| get_decision(totals, "/contract/chance")), [1.0, 0.0, 0.0]);
    assert_eq!([gala, fuji, &result].map(|totals| get_decision(totals, "/bins/likely")), [4.0, 3.0, 7.0]);
}

#[test]
fn unknown_varieties_and_repeated_contracts_are_refused() {
    let scratch = create_counted_farm();
    for (options, expected) in [
        ("--contract Braeburn=1t", &["\"Braeburn\"", "\"Gala\", \"Fuji\""][..]),
        ("--factor Gaal:drop=0.9", &["\"Gaal\"", "\"A\""]),
        ("--contract Gala=1t --contract gala=2t", &["\"Gala\""]),
        ("--contract 1t --contract 2t", &["--contract"]),
    ] {
        scratch.run(&format!("estimate sheet.csv --blocks blocks.csv {options}")).assert_error(expected);
    }
}

#[test]
fn blank_pack_out_needs_a_default() {
    let scratch = create_counted_farm();
    scratch.write("blocks.csv", BLOCK_TABLE.replace(",0.5,", ",,"));
    scratch.run("estimate sheet.csv --blocks blocks.csv").assert_error(&["line 3", "pack-out"]);
    let result = scratch.json("estimate sheet.csv --blocks blocks.csv --factor pack-out=0.6");
    assert_near(&result["varieties"]["Gala"]["fruit"]["median"], 750.0 * (0.8 + 0.6), 1e-9);
}

#[test]
fn sheet_varieties_are_checked_against_the_table_or_stand_in_for_it() {
    let scratch = Scratch::with("blocks.csv", BLOCK_TABLE);
    scratch.write(
        "sheet.csv",
        "block,variety,count\nA,Gala,70\nA,,80\nB,gala,60\nB,Gala,75\nC,Braeburn,90\nC,,85\n",
    );
    scratch.run("estimate sheet.csv --blocks blocks.csv").assert_error(&[
        "line 6",
        "\"Braeburn\"",
        "\"Fuji\"",
    ]);
    let result = scratch.json("estimate sheet.csv --trees A=100 --trees B=200 --trees C=400");
    assert_eq!(
        [&result["varieties"]["Gala"]["trees"], &result["varieties"]["Braeburn"]["trees"]],
        [300, 400]
    );
}

#[test]
fn overview_table_adds_up_to_the_headline() {
    let scratch = Scratch::with_data();
    let command = "estimate data/farm/first-count.csv --blocks data/farm/blocks.csv --output-unit tonnes --farm-name Hillside";
    scratch.run(&format!("{command} --report report")).assert_success();
    let (table, result) = (scratch.read("report/tables/overview.csv"), scratch.results("report"));
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split(',').collect()).collect();
    let estimate = result.pointer("/analyses/estimate").unwrap_or(&result);
    let page = scratch.read("report/index.html");
    let headline: f64 =
        page.split_once("<dd class=\"value\">").unwrap().1.split_once('<').unwrap().0.parse().unwrap();
    assert_near(&estimate["weight_kg"]["median"], 1000.0 * headline, 5000.0);
    for (header, expected) in
        [("Packed (tonnes)", headline), ("Bins", estimate["decisions"]["bins"]["likely"].as_f64().unwrap())]
    {
        let column = rows[0].iter().position(|&name| name == header).unwrap();
        let sum_rows = |is_selected: fn(&[&str]) -> bool| -> f64 {
            rows[1..]
                .iter()
                .filter(|row| is_selected(row))
                .map(|row| row[column].parse::<f64>().unwrap())
                .sum()
        };
        let sums = [
            sum_rows(|row| row[1] != "All"),
            sum_rows(|row| row[1] == "All" && row[0] != "Farm"),
            sum_rows(|row| row[0] == "Farm"),
        ];
        assert!(sums.iter().all(|sum| (sum - expected).abs() < 1e-6), "{header}: {sums:?} and {expected}");
    }
    let first_page = page.split_once("<div class=\"page-break\">").unwrap().0;
    assert!(["Hillside", "2027-01-11", "Granny Smith", "<svg"].iter().all(|text| first_page.contains(text)));
    scratch.run(&format!("{command} --report again")).assert_success();
    assert!(
        read_files_recursively(&scratch.path("report")) == read_files_recursively(&scratch.path("again"))
    );
}

#[test]
fn very_wide_range_passes_no_check() {
    let scratch = Scratch::with("sheet.csv", "count\n3\n400\n");
    scratch.run("estimate sheet.csv --trees 1000 --report report").assert_success();
    let page = scratch.read("report/index.html");
    assert!(page.contains("class=\"failed\"") && !page.contains("class=\"passed\""));
}

#[test]
fn plan_allocates_by_the_best_hint_of_the_crop() {
    for (columns, values, expected) in [
        ("", ["", ""], [8, 32]),
        (",fruit_weight_g", [",400", ",100"], [20, 20]),
        (",area_ha", [",3", ",1"], [30, 10]),
        (",area_ha,last_year_t", [",3,90", ",1,10"], [36, 4]),
    ] {
        let table =
            format!("block,rows,trees_per_row{columns}\nOld,5,20{}\nNew,11-18,50{}\n", values[0], values[1]);
        let result = Scratch::with("blocks.csv", table).json("plan --blocks blocks.csv --sample 40");
        assert_eq!(
            ["Old", "New"].map(|block| result["blocks"][block]["chosen"].as_u64().unwrap()),
            expected,
            "{columns}"
        );
        for tree in result["chosen"].as_array().unwrap().iter().filter(|tree| tree["block"] == "New") {
            let [row, position] =
                ["row", "position"].map(|key| tree[key].as_str().unwrap().parse::<u32>().unwrap());
            assert!((11..=18).contains(&row) && (1..=50).contains(&position), "{tree}");
        }
    }
}

#[test]
fn second_round_workbook_keeps_the_counts_and_reads_back() {
    let scratch = Scratch::with_data();
    scratch
        .run(
            "plan --blocks data/farm/blocks.csv --pilot data/farm/first-count.csv --sample 5 --out more.xlsx",
        )
        .assert_success();
    let [from_csv, from_workbook] = ["data/farm/first-count.csv", "more.xlsx"]
        .map(|sheet| scratch.json(&format!("estimate {sheet} --blocks data/farm/blocks.csv")));
    assert_eq!(from_workbook["varieties"], from_csv["varieties"]);
    assert_eq!(from_workbook["sampled"], 40);
}

//! The simulated orchard in `data/orchard`, whose true harvest is known.
//!
//! Run with `REMAKE_ORCHARD=1` to write its files again, after a change to how trees are planned.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::fs;

use rand::RngExt;
use windrow_dist::variate::{sample_normal, sample_poisson};
use windrow_sim::Streams;

use crate::support::{Scratch, get_repository_path};

const SEED: u64 = 2027;
/// Name, row count, trees per row, typical count, and the fraction of bare trees.
const BLOCKS: [(&str, u32, u32, f64, f64); 4] = [
    ("River", 16, 32, 210.0, 0.02),
    ("House", 12, 30, 180.0, 0.03),
    ("Ridge", 14, 24, 150.0, 0.08),
    ("Young", 10, 28, 55.0, 0.05),
];
const GAP_FRACTION: f64 = 0.03;
const HECTARES_PER_POSITION: f64 = 8.0 * 5.0 / 10_000.0;
const ROSTER: &str = "--roster roster.csv --covariate camera";

struct Tree {
    /// Its line of the roster.
    roster_line: String,
    count: f64,
    grams: f64,
}

/// Loads vary smoothly over each block and from tree to tree, heavy loads make smaller fruit, and a
/// camera sees about 45% of them.
fn simulate_orchard() -> BTreeMap<String, Tree> {
    let rng = &mut Streams::new(SEED).stream(0);
    let mut trees = BTreeMap::new();
    for (block, rows, length, typical, bare_fraction) in BLOCKS {
        let phase = TAU * rng.random::<f64>();
        for (row, position) in (1..=rows).flat_map(|row| (1..=length).map(move |position| (row, position))) {
            if rng.random_bool(GAP_FRACTION) {
                continue;
            }
            let soil =
                0.3 * (f64::from(row) / 3.5 + phase).sin() + 0.25 * (f64::from(position) / 7.0 - phase).cos();
            let ln_load = soil + 0.4 * sample_normal(rng);
            let count = if rng.random_bool(bare_fraction) {
                0.0
            } else {
                sample_poisson(typical * ln_load.exp(), rng)
            };
            let grams = (420.0 * (0.07 * sample_normal(rng) - 0.1 * ln_load).exp()).round();
            let camera = sample_poisson(1.0 + 0.45 * count * (0.25 * sample_normal(rng)).exp(), rng);
            let name = format!("{}-{row:02}-{position:02}", block[..3].to_uppercase());
            trees.insert(
                name.clone(),
                Tree { roster_line: format!("{name},{block},{row},{position},{camera}\n"), count, grams },
            );
        }
    }
    trees
}

/// Counts the blank lines of a planned sheet, and weighs fruit on every other tree.
fn fill_sheet(sheet: &str, trees: &BTreeMap<String, Tree>) -> String {
    let fill = |(index, line): (usize, &str)| match line.strip_suffix(",,,") {
        None => format!("{line}\n"),
        Some(labels) => {
            let tree = &trees[labels.split(',').next().unwrap()];
            let grams =
                if index % 2 == 1 && tree.count > 0.0 { tree.grams.to_string() } else { String::new() };
            format!("{labels},{},{grams},\n", tree.count)
        }
    };
    sheet.lines().enumerate().map(fill).collect()
}

#[test]
fn committed_files_match_the_simulated_orchard() {
    let trees = simulate_orchard();
    let scratch = Scratch::new();
    let roster_lines: String = trees.values().map(|tree| tree.roster_line.as_str()).collect();
    scratch.write("roster.csv", format!("tree,block,row,position,camera\n{roster_lines}"));
    let areas = BLOCKS.map(|(block, rows, length, ..)| {
        let standing = roster_lines.matches(&format!(",{block},")).count();
        format!("{block},{standing},{:.2}\n", f64::from(rows * length) * HECTARES_PER_POSITION)
    });
    scratch.write("blocks.csv", format!("block,trees,area_ha\n{}", areas.concat()));
    for (round, size) in [("first", "--sample 24"), ("second", "--pilot first-count.csv --precision 6%")] {
        scratch.run(&format!("plan {ROSTER} {size} --out {round}.csv")).assert_success();
        scratch
            .write(&format!("{round}-count.csv"), fill_sheet(&scratch.read(&format!("{round}.csv")), &trees));
    }
    for name in ["roster.csv", "blocks.csv", "first-count.csv", "second-count.csv"] {
        let committed = get_repository_path(&format!("data/orchard/{name}"));
        if std::env::var_os("REMAKE_ORCHARD").is_some() {
            fs::write(&committed, scratch.read(name)).unwrap();
        }
        assert!(fs::read_to_string(committed).unwrap() == scratch.read(name), "{name} is out of date");
    }

    let result = scratch.json(&format!("estimate second-count.csv {ROSTER} --level 0.99"));
    let fruit: f64 = trees.values().map(|tree| tree.count).sum();
    let kilograms: f64 = trees.values().map(|tree| tree.count * tree.grams / 1000.0).sum();
    for (measure, truth) in [("fruit", fruit), ("weight_kg", kilograms)] {
        let [lower, upper] = ["lower", "upper"].map(|end| result[measure][end].as_f64().unwrap());
        println!("true {measure}: {truth:.0}");
        assert!((lower..upper).contains(&truth), "{truth} is outside {lower} to {upper}");
    }
}

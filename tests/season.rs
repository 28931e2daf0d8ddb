//! The simulated season in `data/season`, whose true sizes and deliveries are known.
//!
//! Run with `REMAKE_SEASON=1` to write its files again, after a change to how trees are planned.

use std::fmt::Write;
use std::fs;

use serde_json::Value;
use windrow_dist::variate::sample_normal;
use windrow_sim::{Stream, Streams};

use crate::support::{Scratch, assert_near, get_repository_path};

const SEED: u64 = 2027;
/// Name, rows, trees in a row, median count, mean diameter at the last measurement, days from then to harvest, and pack-out.
const BLOCKS: [(&str, usize, usize, f64, f64, f64, f64); 4] = [
    ("North", 25, 160, 170.0, 61.0, 35.0, 0.86),
    ("South", 20, 160, 140.0, 63.5, 35.0, 0.83),
    ("Hill", 24, 150, 130.0, 59.0, 56.0, 0.8),
    ("Flat", 16, 150, 150.0, 57.5, 56.0, 0.82),
];
/// Each date, and its days from the last.
const DATES: [(&str, f64); 3] = [("2026-12-23", -28.0), ("2027-01-06", -14.0), ("2027-01-20", 0.0)];
/// The crew's counts over the true ones, and the fraction of the fruit that does not drop.
const COUNTED_FRACTION: f64 = 0.89;
const RETAINED_FRACTION: f64 = 0.94;
const CLASS_100_GRAMS: std::ops::Range<f64> = 170.0..192.0;

/// A fruit's diameter after `days`, by a rate that slows and that is larger for a large fruit.
fn grow(diameter: f64, days: f64) -> f64 {
    diameter + 0.32 * (diameter / 60.0).sqrt() * (1.0 - (-0.005 * days).exp()) / 0.005
}

fn weigh(diameter: f64, rng: &mut Stream) -> f64 {
    0.00055 * diameter.powf(2.95) * (0.04 * sample_normal(rng)).exp()
}

struct Season {
    /// Each file's name and contents.
    files: [(&'static str, String); 4],
    class_100_fraction: f64,
}

fn simulate_season(plan: &str) -> Season {
    let (mut counts, mut sizes) =
        ("block,tree,count\n".to_owned(), "block,tree,fruit,date,diameter_mm,weight_g\n".to_owned());
    let (mut deliveries, mut class_100_count, mut fruit_count) =
        ("season,block,actual_kg\n".to_owned(), 0.0, 0.0);
    for ((block, row_count, trees_per_row, median, diameter, days, pack_out), index) in
        BLOCKS.into_iter().zip(0..)
    {
        let (streams, mut packed_kg) = (Streams::new(SEED).child(index), 0.0);
        for number in 0..row_count * trees_per_row {
            let (tree, rng) = (
                format!("R{}-T{}", number / trees_per_row + 1, number % trees_per_row + 1),
                &mut streams.stream(number as u64),
            );
            let load = (0.3 * sample_normal(rng)).exp();
            let mean = diameter * load.powf(-0.06) * (0.025 * sample_normal(rng)).exp();
            let diameters: [f64; 8] = std::array::from_fn(|_| mean * (1.0 + 0.055 * sample_normal(rng)));
            // Eight fruit stand for the tree.
            for grams in diameters.map(|diameter| weigh(grow(diameter, days), rng)) {
                let count = median * load / 8.0;
                packed_kg += count * RETAINED_FRACTION * pack_out * grams / 1000.0;
                (class_100_count, fruit_count) = (
                    class_100_count + count * f64::from(CLASS_100_GRAMS.contains(&grams)),
                    fruit_count + count,
                );
            }
            if !plan.contains(&format!("\n{tree},{block},")) {
                continue;
            }
            writeln!(counts, "{block},{tree},{:.0}", median * load * COUNTED_FRACTION).unwrap();
            // Two fruit are tagged and followed. The others are measured once, and the last is picked and weighed.
            for (fruit, diameter) in (1..=6).zip(diameters) {
                for (date, days) in &DATES[if fruit <= 2 { 0 } else { 2 }..] {
                    let weight =
                        if fruit == 6 { format!("{:.0}", weigh(diameter, rng)) } else { String::new() };
                    writeln!(
                        sizes,
                        "{block},{tree},{fruit},{date},{:.1},{weight}",
                        grow(diameter, *days) + 0.3 * sample_normal(rng)
                    )
                    .unwrap();
                }
            }
        }
        writeln!(deliveries, "2027,{block},{packed_kg:.0}").unwrap();
    }
    let files = [
        ("counts.csv", counts),
        ("sizes.csv", sizes),
        ("deliveries.csv", deliveries),
        ("history.csv", simulate_history()),
    ];
    Season { files, class_100_fraction: class_100_count / fruit_count }
}

fn simulate_history() -> String {
    let (mut history, rng) =
        ("season,block,forecast_kg,actual_kg,factors\n".to_owned(), &mut Streams::new(SEED).stream(0));
    for season in 2023..=2026 {
        let effect = 0.05 * sample_normal(rng);
        for (block, row_count, trees_per_row, median, .., pack_out) in BLOCKS {
            let actual_kg =
                (row_count * trees_per_row) as f64 * median * 0.14 * (0.15 * sample_normal(rng)).exp();
            let forecast_kg = actual_kg * COUNTED_FRACTION * (effect + 0.09 * sample_normal(rng)).exp();
            writeln!(
                history,
                "{season},{block},{forecast_kg:.0},{actual_kg:.0},drop=0.94 * pack-out={pack_out}"
            )
            .unwrap();
        }
    }
    history
}

/// The saved forecast keeps only what a review reads.
fn remove_details(value: &mut Value) {
    if let Value::Object(entries) = value {
        let kept = [
            "weight_kg",
            "picked",
            "median",
            "lower",
            "upper",
            "variety",
            "level",
            "blocks",
            "varieties",
            "factors",
            "history",
        ];
        entries.retain(|key, _| {
            kept.contains(&key.as_str()) || key == "uncorrected" || key.starts_with(char::is_uppercase)
        });
        entries
            .iter_mut()
            .filter(|(key, _)| *key != "uncorrected")
            .for_each(|(_, value)| remove_details(value));
    }
}

#[test]
fn example_files_are_one_season_from_plan_to_review() {
    let (scratch, is_remade) = (Scratch::with_data(), std::env::var_os("REMAKE_SEASON").is_some());
    let read_committed = |name: &str, contents: &str| {
        let path = get_repository_path(&format!("data/season/{name}"));
        if is_remade {
            fs::write(&path, contents).unwrap();
            scratch.write(&format!("data/season/{name}"), contents);
        }
        fs::read_to_string(path).unwrap()
    };
    scratch.run("plan --blocks data/season/blocks.csv --sample 48 --out plan.csv").assert_success();
    let season = simulate_season(&scratch.read("plan.csv"));
    for (name, contents) in &season.files {
        assert!(read_committed(name, contents) == *contents, "{name} is out of date");
    }
    let mut forecast = scratch.json(
        "estimate data/season/counts.csv --blocks data/season/blocks.csv --sizes data/season/sizes.csv --grades data/season/grades.csv \
         --harvest-date Gala=2027-02-24 --harvest-date Fuji=2027-03-17 --history data/season/history.csv",
    );
    assert_near(&forecast["grades"]["100"]["fraction"]["median"], season.class_100_fraction, 0.03);
    assert_near(&forecast["history"]["bias"]["median"], COUNTED_FRACTION.recip(), 0.1);
    remove_details(&mut forecast);
    let saved: Value =
        serde_json::from_str(&read_committed("forecast.json", &format!("{forecast:#}\n"))).unwrap();
    let median = saved["weight_kg"]["median"].as_f64().unwrap();
    assert_near(&forecast["weight_kg"]["median"], median, 0.02 * median);

    let earlier = scratch.read("data/season/history.csv");
    scratch.run("run data/season.toml --out report").assert_success();
    let review = &scratch.results("report")["analyses"]["review"];
    assert_eq!((&review["farm"]["within_range"], &review["history"]["seasons"]), (&true.into(), &5.into()));
    // A study puts the longer history in its report, and leaves its inputs alone.
    assert_eq!(scratch.read("data/season/history.csv"), earlier);
    assert!(scratch.read("report/history.csv").starts_with(&format!("{earlier}2027,North,")));
}

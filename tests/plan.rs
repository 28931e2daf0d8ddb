//! `windrow plan`, and `estimate` reading its sheets back.

use crate::support::{Scratch, assert_contains, assert_near, assert_warning};

/// A simulated orchard of two blocks, whose camera sees about half of the fruit.
fn create_orchard() -> Scratch {
    let line = |tree: u32| {
        let (block, row, position) =
            (["East", "West"][tree as usize / 300], tree % 300 / 20 + 1, tree % 20 + 1);
        format!("t{tree},{block},{row},{position},{}\n", fruit(tree) / 2 + tree % 5)
    };
    Scratch::with(
        "roster.csv",
        format!("tree,block,row,position,camera\n{}", (0..400).map(line).collect::<String>()),
    )
}

fn fruit(tree: u32) -> u32 {
    20 + tree / 20 * 3 + tree.wrapping_mul(2_654_435_761) % 101
}

/// Fills a count into every blank line of a sheet; the tree's index is the digits of its name.
fn fill_sheet(scratch: &Scratch, sheet: &str) {
    let fill = |line: &str| {
        let digits: String = line.split(',').next().unwrap().matches(|c: char| c.is_ascii_digit()).collect();
        match line.strip_suffix(",,,") {
            Some(labels) => format!("{labels},{},,\n", fruit(digits.parse().unwrap_or(0))),
            None => format!("{line}\n"),
        }
    };
    scratch.write(sheet, scratch.read(sheet).lines().map(fill).collect::<String>());
}

fn compute_relative_half_width(result: &serde_json::Value) -> f64 {
    let [lower, median, upper] =
        ["lower", "median", "upper"].map(|key| result["fruit"][key].as_f64().unwrap());
    (upper - lower) / (2.0 * median)
}

#[test]
fn planned_sheet_round_trips_and_covariate_narrows_interval() {
    let scratch = create_orchard();
    let text = scratch
        .run("plan --roster roster.csv --covariate camera --sample 32 --out sheet.csv")
        .assert_success();
    assert_contains(&text, &["Count 32 trees of the 400", "East 300 24", "West 100 8"]);
    assert_contains(&text, &["windrow estimate sheet.csv --roster roster.csv --covariate camera"]);
    assert!(scratch.read("sheet.csv").starts_with("tree,block,row,position,count,weight_g,yield_kg\n"));
    fill_sheet(&scratch, "sheet.csv");
    let informed = scratch.json("estimate sheet.csv --roster roster.csv --covariate camera");
    let plain = scratch.json("estimate sheet.csv --trees East=300 --trees West=100");
    let truth = f64::from((0..400).map(fruit).sum::<u32>());
    assert_near(&informed["fruit"]["median"], truth, 0.02 * truth);
    assert!(compute_relative_half_width(&informed) < 0.25 * compute_relative_half_width(&plain));
}

#[test]
fn plan_from_row_grid_is_determined_by_seed() {
    let scratch = Scratch::new();
    let sheet = |seed| {
        scratch
            .run(&format!("plan --rows 20 --trees-per-row 50 --sample 30 --seed {seed} --out -"))
            .assert_success()
    };
    assert!(sheet(1) == sheet(1) && sheet(1) != sheet(2));
    scratch.write("sheet.csv", sheet(1));
    assert_eq!(scratch.read("sheet.csv").lines().count(), 31);
    fill_sheet(&scratch, "sheet.csv");
    let [placed, plain] = ["--rows 20 --trees-per-row 50", "--trees 1000"]
        .map(|farm| scratch.json(&format!("estimate sheet.csv {farm}")));
    let median = plain["fruit"]["median"].as_f64().unwrap();
    assert_near(&placed["fruit"]["median"], median, 0.1 * median);
}

#[test]
fn second_round_keeps_counted_trees_and_values() {
    let scratch = create_orchard();
    scratch.write("first.csv", "Tree;Count;Weight (kg)\nt3;41;0,4125\nt150;0;\nt390;120;0,38\nt20;77;\n");
    let result = scratch.json("plan --roster roster.csv --pilot first.csv --sample 396 --out second.csv");
    assert_eq!((&result["sample"], &result["counted"]), (&396.into(), &4.into()));
    let sheet = scratch.read("second.csv");
    assert!(sheet.starts_with("Tree,block,row,position,Count,Weight (kg)\n"), "{sheet}");
    assert!(
        sheet.ends_with(
            "t3,East,1,4,41,0.4125\nt150,East,8,11,0,\nt390,West,5,11,120,0.38\nt20,East,2,1,77,\n"
        )
    );
    scratch.write("second.csv", sheet.replace(",,\n", ",50,0.4\n"));
    assert_eq!(compute_relative_half_width(&scratch.json("estimate second.csv --roster roster.csv")), 0.0);
}

#[test]
fn second_round_keeps_other_columns_weights_and_uncounted_trees() {
    let scratch = Scratch::new();
    let rows = "2025,1,Ann,300,9,\n2026,2,Ann,70,5,hail\n2026,2,Ann,,6,\n2026,3,\",80,4; 5,\n2026,4,Bo,,,could not reach\n";
    scratch.write("first.csv", format!("year,tree,by,Mangoes,weight,notes\n{rows}"));
    let options = "--where year=2026 --column count=Mangoes --unit weight=oz";
    let text = scratch
        .run(&format!("plan --trees 5 --pilot first.csv {options} --sample 3 --out second.csv"))
        .assert_success();
    let expected = "tree,year,by,Mangoes,weight,notes\n1,2026,,,,\n4,2026,Bo,,,could not reach\n5,2026,,,,\n\
                    2,2026,Ann,70,5,hail\n2,2026,Ann,,6,\n3,2026,Ann,80,\"4; 5\",\n";
    assert_eq!(scratch.read("second.csv"), expected);
    assert_eq!(scratch.json(find_next_command(&text))["sampled"], 2);
}

#[test]
fn precision_sample_size_matches_estimate_advice() {
    let scratch = create_orchard();
    scratch.run("plan --roster roster.csv --sample 20 --out first.csv").assert_success();
    fill_sheet(&scratch, "first.csv");
    let advice = scratch.json("estimate first.csv --roster roster.csv --precision 6%");
    let plan = scratch.json("plan --roster roster.csv --pilot first.csv --precision 6% --out second.csv");
    assert!(plan["sample"].as_u64() > Some(20) && plan["sample"] == advice["decisions"]["advice"]["trees"]);
    let reseeded = scratch.json("plan --roster roster.csv --pilot first.csv --precision 6% --seed 77");
    assert!(reseeded["precision"] == plan["precision"] && reseeded["chosen"] != plan["chosen"]);
    let text = scratch
        .run("plan --roster roster.csv --pilot first.csv --precision 50% --out third.csv")
        .assert_success();
    assert_contains(&text, &["No more trees"]);
    assert!(!scratch.path("third.csv").exists());
}

#[test]
fn variation_guess_or_unnamed_pilot_gives_sample_size() {
    let scratch = Scratch::with("pilot.csv", "count\n40\n160\n90\n110\n55\n145\n");
    let guessed = scratch.json("plan --trees 1800 --precision 10% --variation 50%");
    // With the variation known exactly, (1.645 × 0.5 / 0.1)² trees less the finite population correction are 65.
    assert_near(&guessed["precision"]["even_chance_trees"], 66.0, 2.0);
    let piloted = scratch.json("plan --trees 1800 --precision 10% --pilot pilot.csv");
    assert!(piloted["sample"].as_u64() > guessed["sample"].as_u64());
    assert_warning(&piloted, "pilot-not-located", &["pilot.csv"]);
    scratch.run("plan --trees 1800 --precision 10%").assert_error(&["--pilot", "--variation"]);
    scratch.run("plan --trees 1800 --precision 10% --variation 50").assert_error(&["50%"]);
}

#[test]
fn only_an_unmodified_plan_is_replaced() {
    let scratch = create_orchard();
    let plan = |options| scratch.run(&format!("plan --roster roster.csv {options}"));
    plan("--sample 9 --out sheet.csv").assert_success();
    plan("--sample 5 --out sheet.csv").assert_success();
    let blank = scratch.read("sheet.csv");
    for typed in [
        blank.replacen(",,,", ",0,,", 1),
        blank.replacen(",,,", ",80,,,,", 1),
        blank.replace("\n", ",x\n"),
        "notes".into(),
    ] {
        scratch.write("sheet.csv", &typed);
        plan("--sample 5 --out sheet.csv").assert_error(&["sheet.csv", "changed since"]);
        assert_eq!(scratch.read("sheet.csv"), typed);
    }
    plan("--sample 5 --out ./roster.csv").assert_error(&["roster.csv"]);
}

#[test]
fn names_stay_text_and_still_match() {
    let scratch =
        Scratch::with("roster.csv", "tree,block\n=1+1,@home\n\"a,2\",@home\n007,@home\n-3x,@home\n");
    scratch.run("plan --roster roster.csv --sample 4 --out sheet.csv").assert_success();
    assert!(
        scratch
            .read("sheet.csv")
            .ends_with("'=1+1,'@home,,,\n\"a,2\",'@home,,,\n007,'@home,,,\n'-3x,'@home,,,\n")
    );
    scratch.write("sheet.csv", scratch.read("sheet.csv").replace(",,,", ",10,,").replace("007", "7"));
    assert_eq!(scratch.json("estimate sheet.csv --roster roster.csv")["fruit"]["median"], 40.0);
}

#[test]
fn distinguishes_trees_numbered_within_lettered_rows() {
    let lines = ["A", "B", "C"].map(|row| (1..=9).map(|tree| format!("{row},{tree}\n")).collect::<String>());
    let scratch = Scratch::with("roster.csv", format!("row,tree\n{}", lines.concat()));
    scratch.run("plan --roster roster.csv --sample 27 --out sheet.csv --report out").assert_success();
    assert!(scratch.path("out/charts/where-to-count.svg").exists());
    assert!(scratch.read("sheet.csv").contains("9,A,,,\n9,B,,,\n8,B,,,\n"));
    fill_sheet(&scratch, "sheet.csv");
    assert_eq!(compute_relative_half_width(&scratch.json("estimate sheet.csv --roster roster.csv")), 0.0);
}

#[test]
fn reports_unknown_tree_ids_and_missing_covariates() {
    let scratch = create_orchard();
    scratch.write("sheet.csv", "tree,count\nt1,50\nghost,60\nt2,70\nspectre,80\nt3,60\n");
    for command in ["estimate sheet.csv", "plan --sample 5 --pilot sheet.csv"] {
        let run = scratch.run(&format!("{command} --roster roster.csv"));
        run.assert_error(&["line 3: tree \"ghost\" is not in roster.csv", "line 5"]);
    }
    scratch.write("roster.csv", scratch.read("roster.csv") + "late,West,6,1,\n");
    let result = scratch.json("plan --roster roster.csv --covariate camera --sample 3");
    assert_warning(&result, "covariate-missing", &["\"camera\"", "\"late\""]);
    assert_warning(&result, "thin-plan", &["\"West\""]);
    scratch.run("plan --roster roster.csv --sample 402").assert_error(&["402", "401"]);
}

#[test]
fn the_report_has_a_map_and_every_tree_of_the_sheet() {
    let scratch = create_orchard();
    let result = scratch.json("plan --roster roster.csv --sample 90 --report out");
    let page = scratch.read("out/index.html");
    assert!(page.contains("<svg"));
    scratch.write("typed.csv", scratch.read("out/tables/field-sheet.csv").replace(",,,", ",50,400,"));
    assert_near(
        &scratch.json("estimate typed.csv --roster roster.csv")["weight_kg"]["median"],
        8_000.0,
        80.0,
    );
    for stop in result["chosen"].as_array().unwrap() {
        assert!(page.contains(&format!(">{}<", stop["tree"].as_str().unwrap())), "{stop}");
    }
}

#[test]
fn blocks_of_numbered_trees_need_no_roster() {
    let scratch = Scratch::new();
    let text = scratch
        .run("plan --trees 'Old Hill=600' --trees West=300 --sample 12 --out sheet.csv")
        .assert_success();
    assert_contains(&text, &["Old Hill 600 8", "estimate sheet.csv --trees 'Old Hill=600'"]);
    fill_sheet(&scratch, "sheet.csv");
    assert_eq!(
        scratch.json("plan --trees 'old hill=600' --trees West=300 --sample 6 --pilot sheet.csv")["counted"],
        12
    );
    scratch.run("plan --trees A=5 --trees a=5 --sample 2").assert_error(&["name of its own"]);
    scratch
        .run("plan --rows 3 --trees-per-row 4 --covariate camera --sample 2")
        .assert_error(&["--covariate"]);
}

#[test]
fn sheet_without_tree_names_uses_only_roster_block_sizes() {
    let scratch = create_orchard();
    scratch.write("sheet.csv", "block,count\nEast,70\nEast,90\nEast,85\nwest,40\nwest,55\n");
    let result = scratch.json("estimate sheet.csv --roster roster.csv");
    assert_eq!(
        result["fruit"],
        scratch.json("estimate sheet.csv --trees East=300 --trees West=100")["fruit"]
    );
    assert_warning(&result, "trees-not-located", &[]);
}

#[test]
fn warns_when_position_differs_from_roster() {
    let scratch = create_orchard();
    scratch.write("sheet.csv", "tree,row,position,count\nt0,01,1,50\nt1,7,2,60\nt2,,3,70\n");
    for command in ["estimate sheet.csv", "plan --sample 5 --pilot sheet.csv"] {
        let result = scratch.json(&format!("{command} --roster roster.csv"));
        assert_warning(&result, "place-differs", &["\"t1\"", "line 3"]);
    }
}

/// The `estimate` command that a plan tells its user to run.
fn find_next_command(text: &str) -> &str {
    text.lines().find_map(|line| line.trim().strip_prefix("windrow ")).unwrap()
}

#[test]
fn the_next_command_reads_the_roster_as_the_plan_did() {
    let scratch = create_orchard();
    scratch.write("roster.csv", scratch.read("roster.csv").replacen("tree,", "Stem,", 1));
    let text =
        scratch.run("plan --roster roster.csv --column tree=Stem --words vines --sample 12 --out sheet.csv");
    fill_sheet(&scratch, "sheet.csv");
    assert_contains(&scratch.run(find_next_command(&text.assert_success())).assert_success(), &["400 vines"]);
}

#[test]
fn block_table_sizes_a_plan_or_adds_areas_to_a_roster() {
    let scratch = create_orchard();
    scratch.write("blocks.csv", "block,area_ha,spacing\nEast,0.72,6x4\nWest,0.24,6x4\n");
    let text = scratch.run("plan --blocks blocks.csv --sample 12 --out numbered.csv").assert_success();
    assert_contains(&text, &["East 300 9", "West 100 3"]);
    fill_sheet(&scratch, "numbered.csv");
    assert_eq!(scratch.json(find_next_command(&text))["sampled"], 12);

    scratch.write("areas.csv", "block,area_ha\nEast,1.5\nWest,0.5\n");
    scratch.write("sheet.csv", "tree,count\nt1,80\nt2,70\nt301,60\nt302,75\n");
    let result = scratch.json("estimate sheet.csv --roster roster.csv --blocks areas.csv");
    assert!(result["trees"] == 400 && result["hectares"] == 2.0, "{result}");
    scratch.run("estimate numbered.csv --blocks areas.csv").assert_error(&["areas.csv", "--roster"]);
    scratch.run("estimate sheet.csv --roster roster.csv --hectares 2").assert_error(&["--hectares BLOCK=2"]);
}

#[test]
fn trees_may_be_numbered_along_their_rows() {
    let scratch = Scratch::with("along.csv", "row,tree,count\n1,2,120\n3,5,95\n7,2,101\n");
    scratch.write("placed.csv", scratch.read("along.csv").replace("tree", "position"));
    let fruit =
        |name| scratch.json(&format!("estimate {name}.csv --rows 8 --trees-per-row 9"))["fruit"].clone();
    assert_eq!(fruit("along"), fruit("placed"));
}

#[test]
fn map_caption_gives_coordinates_of_lettered_rows() {
    let trees = ["A", "B", "C"]
        .map(|row| (1..=4).map(|position| format!("{row}{position},{row},{position}\n")).collect::<String>());
    let scratch = Scratch::with("roster.csv", format!("tree,row,position\n{}", trees.concat()));
    scratch.run("plan --roster roster.csv --sample 11 --report out").assert_success();
    assert_contains(&scratch.read("out/report.md"), &["The map has row A at 1, B at 2, C at 3."]);
}

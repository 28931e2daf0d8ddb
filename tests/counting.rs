//! `estimate` on sheets of limbs, sides, panels, lengths of row and quick counts.

use crate::support::{Scratch, assert_near};

/// Their mean is 75.
const COUNTS: [u32; 10] = [74, 72, 65, 73, 67, 89, 85, 70, 75, 80];

fn build_sheet(header: &str, format_rows: impl Fn(usize, u32) -> String) -> Scratch {
    let rows: String =
        COUNTS.into_iter().enumerate().map(|(index, count)| format_rows(index, count) + "\n").collect();
    Scratch::with("sheet.csv", format!("{header}\n{rows}"))
}

#[test]
fn each_design_expands_to_the_same_total() {
    for scratch in [
        build_sheet("tree,limb,limbs,count", |tree, count| {
            format!("{tree},a,4,17\n{tree},b,4,{}", count as f64 / 2.0 - 17.0)
        }),
        build_sheet("tree,side,count", |tree, count| format!("{tree},E,30\n{tree},W,{}", count - 30)),
        build_sheet("panel,vines,count", |panel, count| format!("{panel},3,{}", 3 * count)),
        build_sheet("row,length_m,count", |row, count| format!("{row},4,{}", 2 * count)),
    ] {
        scratch.write("blocks.csv", "block,area_ha,row spacing (m),tree spacing (m)\nA,0.6,3,2\n");
        let result = scratch.json("estimate sheet.csv --blocks blocks.csv");
        assert_near(&result["classical"]["fruit"]["estimate"], 75_000.0, 1e-6);
    }
}

#[test]
fn length_of_row_includes_its_gaps() {
    let scratch = build_sheet("row,length_m,count", |row, count| format!("{row},4,{}", 2 * count));
    scratch.write("blocks.csv", "block,area_ha,spacing,stand (%)\nA,0.6,3 x 2,80\n");
    let result = scratch.json("estimate sheet.csv --blocks blocks.csv");
    assert_near(&result["classical"]["fruit"]["estimate"], 75_000.0, 1e-6);
    assert_near(&result["design"]["panels"]["trees_per_panel"], 1.6, 1e-9);
    scratch.run("estimate sheet.csv --trees 1000").assert_error(&["line 2", "--blocks"]);
}

#[test]
fn calibration_is_reported_for_each_counter() {
    let scratch = build_sheet("counter,quick_count,count", |_, count| {
        let [low, high] = [0.6, 0.9].map(|fraction| fraction * f64::from(count));
        format!("<b>Eye,{low},{count}\n<b>Eye,{low},\nCamera,{high},{count}\nCamera,{high},")
    });
    let result = scratch.json("estimate sheet.csv --trees 1000 --report report");
    let counters = &result["design"]["quick_counts"]["counters"];
    assert_eq!((&counters[0]["counter"], &counters[1]["quick_only_count"]), (&"<b>Eye".into(), &10.into()));
    assert_near(&counters[0]["ratio"]["median"], 0.6, 0.01);
    assert_near(&counters[1]["ratio"]["median"], 0.9, 0.01);
    let page = scratch.read("report/index.html");
    assert!(page.contains("&lt;b&gt;Eye") && !page.contains("<b>Eye"));
}

#[test]
fn precision_beyond_the_design_is_reported_by_estimate_and_plan() {
    let scratch = build_sheet("tree,side,count", |tree, count| format!("R1-T{},E,{count}", tree + 1));
    let result = scratch.json("estimate sheet.csv --trees 200 --precision 5%");
    assert_eq!(result["decisions"]["advice"]["verdict"], "design_limited");
    let plan =
        scratch.run("plan --rows 10 --trees-per-row 20 --pilot sheet.csv --precision 5% --out plan.csv");
    plan.assert_error(&["±5%"]);
}

#[test]
fn grid_rejects_counts_of_parts() {
    let scratch = build_sheet("tree,fraction,count", |tree, count| format!("{tree},0.5,{count}"));
    scratch
        .run(
            "grid sheet.csv --trees 100 --prior count.mean=normal(70,15) --prior count.sd=normal(10,3) \
             --bounds count.mean=40..110 --bounds count.sd=1..30",
        )
        .assert_error(&["line 2"]);
}

#[test]
fn invalid_sheets_are_rejected_with_their_line() {
    for (sheet, line) in [
        ("tree,limb,limbs,count\n1,a,2,5\n1,b,2,6\n1,c,2,7\n", "line 4"),
        ("tree,fraction,count\n1,0.5,40\n2,1.5,30\n", "line 3"),
        ("tree,quick_count,count\n1,50,\n2,,70\n", "line 2"),
        ("tree,quick_count\n1,50\n2,40\n", "line 1"),
    ] {
        Scratch::with("sheet.csv", sheet).run("estimate sheet.csv --trees 100").assert_error(&[line]);
    }
}

//! `windrow grid`, and the mango example that is built on it.

use crate::support::{
    Scratch, assert_contains, assert_near, assert_no_warnings, assert_warning, read_files_recursively,
};

const COUNT_MODEL: &str = "--trees 1800 --prior 'count.mean=normal(70,15)' --prior 'count.sd=normal(10,3)' \
                           --bounds count.mean=20..120 --bounds count.sd=1..21";

#[test]
fn mango_study_has_every_result_and_chart() {
    let scratch = Scratch::with_data();
    scratch.run("run data/mango.toml --out out").assert_success();
    let results = scratch.results("out");
    let result = &results["analyses"]["textbook"];
    assert_no_warnings(result);

    for (name, prior, posterior) in [
        ("count.mean", 70.0, 74.821_166_123_246_29),
        ("count.sd", 10.010_748_154_085_311, 8.972_027_617_693_856),
        ("weight.mean", 140.0, 156.199_143_918_885_1),
        ("weight.sd", 15.025_600_177_464_42, 19.742_726_687_101_27),
    ] {
        assert_near(&result["parameters"][name]["prior_mean"], prior, 1e-10);
        assert_near(&result["parameters"][name]["mean"], posterior, 1e-10);
    }
    for (total, mean, sd) in [
        (&result["known"]["fruit"], 144_000.0, 339.41),
        (&result["known"]["weight_kg"], 21_600.0, 72.18),
        (&result["prior"]["fruit"], 126_000.0, 27_004.0),
        (&result["prior"]["weight_kg"], 17_640.0, 4_576.0),
        (&result["fruit"], 134_678.0, 5_123.0),
        (&result["weight_kg"], 21_037.0, 1_141.0),
    ] {
        let tolerance = 4.0 * sd / 100_000f64.sqrt();
        assert_near(&total["mean"], mean, tolerance);
        assert_near(&total["sd"], sd, tolerance);
    }
    for (check, mean, sd) in
        [(&result["cross_check"][0], 74.819, 2.858), (&result["cross_check"][1], 8.907, 2.571)]
    {
        assert_near(&check["grid"]["mean"], mean, 1e-3);
        assert_near(&check["grid"]["sd"], sd, 1e-3);
        assert_near(&check["nuts"]["mean"], mean, 4.0 * check["nuts"]["mcse_mean"].as_f64().unwrap());
        assert_eq!(check["agrees"], true);
    }

    let normal_model = &results["analyses"]["normal"];
    assert_near(&normal_model["fruit"]["mean"], 134_680.0, 250.0);
    assert_near(&normal_model["weight_kg"]["sd"], 1_134.0, 45.0);

    let charts = read_files_recursively(&scratch.path("out/charts"));
    for (kind, count) in
        [("prior-", 4), ("joint-", 2), ("posterior-", 4), ("total-", 2), ("traces", 1), ("cross-check-", 2)]
    {
        let matching = charts.iter().filter(|(name, _)| name.starts_with(&format!("1-{kind}")));
        assert_eq!(matching.count(), count, "{kind}");
    }
    assert_contains(
        &scratch.read("out/report.md"),
        &["Allen B. Downey", "Step 1:", "Step 5:", "The default model"],
    );
}

#[test]
fn warns_when_grid_truncates_posterior() {
    let result =
        Scratch::with("far.csv", "count\n250\n300\n350\n").json(&format!("grid far.csv {COUNT_MODEL}"));
    assert_warning(&result, "grid-cut-off", &["\"count.mean\"", "120"]);
    assert!(result["weight_kg"].is_null() && result["known"].is_null());
}

#[test]
fn rejects_incomplete_model() {
    let scratch = Scratch::with("counts.csv", "count\n70\n80\n");
    let weights = "--prior 'weight.mean=normal(9,3)' --prior 'weight.sd=normal(9,3)'";
    for (options, reason) in [
        ("--known count.mean=80", "give both"),
        ("--known count.mean=80 --known count.sd=-1", "sd positive"),
        ("--prior count.median=3", "the parameters are"),
        ("--bounds count.sd=1..2", "twice"),
        ("--bounds weight.sd=1-2", "20..120"),
        ("--points 5000", "2001"),
        (weights, "each need a --prior and --bounds"),
        (&format!("{weights} --bounds weight.mean=1..9 --bounds weight.sd=1..9"), "no tree's weight"),
    ] {
        scratch.run(&format!("grid counts.csv {COUNT_MODEL} {options}")).assert_error(&[reason]);
    }
}

//! `windrow estimate --sizes --grades`.

use windrow_dist::special::normal_quantile;

use crate::support::{Scratch, assert_contains, assert_near, assert_warning};

const COMMAND: &str = "estimate sheet.csv --trees 1000 --sizes sizes.csv --grades grades.csv";
const DIAMETER_GRADES: &str = "grade,min_mm,max_mm\nSmall,,70\nLarge,70,\n";

fn list_quantiles(count: u32, mean: f64, sd: f64) -> impl Iterator<Item = f64> {
    (0..count).map(move |index| mean + sd * normal_quantile((f64::from(index) + 0.5) / f64::from(count)))
}

/// An orchard of 75,000 fruit.
fn create_files(sizes: &str, grades: &str) -> Scratch {
    let scratch = Scratch::with("sheet.csv", "count\n74\n72\n65\n73\n67\n89\n85\n70\n75\n80\n");
    scratch.write("sizes.csv", sizes);
    scratch.write("grades.csv", grades);
    scratch
}

fn format_diameters(mean: f64) -> String {
    list_quantiles(100, mean, 4.0)
        .fold("date,diameter_mm\n".to_owned(), |text, size| format!("{text}2027-01-10,{size:.1}\n"))
}

#[test]
fn two_flowerings_leave_the_middle_class_empty() {
    let weights = list_quantiles(150, 250.0, 25.0).chain(list_quantiles(150, 500.0, 35.0));
    let sizes = weights.fold("weight_g\n".to_owned(), |text, grams| format!("{text}{grams:.0}\n"));
    let scratch = create_files(
        &sizes,
        "grade,min_g,max_g,carton_kg,price\n20,,330,5,8\n16,330,400,5,10\n12+,400,,5,12\n",
    );
    let result =
        scratch.json(&format!("{COMMAND} --contract '12++16=3000 cartons' --contract 20=12t --contract 25t"));
    assert_near(&result["grades"]["16"]["fraction"]["median"], 0.0, 0.015);
    assert_near(&result["grades"]["12+"]["cartons"]["median"], 3750.0, 120.0);
    assert_near(&result["revenue"]["median"], 3750.0 * 12.0 + 1875.0 * 8.0, 1500.0);
    let contracts = &result["sizes"]["contracts"];
    assert_eq!(contracts[0]["grades"], serde_json::json!(["12+", "16"]));
    assert_near(&contracts[0]["chance"], 1.0, 0.02);
    assert_near(&contracts[1]["chance"], 0.0, 0.02);
    assert_near(&result["decisions"]["contract"]["chance"], 1.0, 0.05);
}

#[test]
fn fruit_outside_every_class_are_reported() {
    let scratch = create_files(&format_diameters(70.0), "grade,min_mm,max_mm\nLarge,70,\n");
    let result = scratch.json(COMMAND);
    assert_near(&result["grades"]["ungraded"]["fruit"]["median"], 37_500.0, 1_000.0);
    assert_warning(&result, "sizes-not-grown", &["2027-01-10"]);
    assert_contains(&scratch.run(COMMAND).assert_success(), &["ungraded"]);
}

#[test]
fn report_repeats_the_forecast_and_escapes_class_names() {
    let scratch = create_files(
        &format_diameters(60.0),
        "grade,min_mm,max_mm,carton_kg\n<b>Small,,70,18\n=Large,70,,18\n",
    );
    let options = "--growth-rate 0.2..0.3 --harvest-date '19 Feb 2027' --diameter-weight 70mm=160g";
    scratch.run(&format!("{COMMAND} {options} --report first")).assert_success();
    scratch.run("run first/study.toml --out second").assert_success();
    let [first, second] =
        ["first", "second"].map(|report| scratch.results(report)["analyses"]["estimate"]["grades"].clone());
    assert_near(&first["=Large"]["fraction"]["median"], 0.48, 0.04);
    assert_eq!(first, second);
    for file in ["index.html", "charts/sizes.svg", "charts/classes.svg"] {
        assert!(!scratch.read(&format!("first/{file}")).contains("<b>Small"), "{file}");
    }
    assert_contains(&scratch.read("first/tables/grades.csv"), &["'=Large"]);
}

#[test]
fn result_does_not_depend_on_thread_count() {
    let command = "estimate data/season/counts.csv --blocks data/season/blocks.csv --sizes data/season/sizes.csv \
                   --grades data/season/grades.csv --history data/season/history.csv --draws 500 --threads";
    let scratch = Scratch::with_data();
    assert_eq!(scratch.json(&format!("{command} 1")), scratch.json(&format!("{command} 3")));
}

#[test]
fn invalid_input_names_its_file_and_line() {
    let sizes = format_diameters(70.0);
    let cases = [
        (sizes.clone(), "grade,min_mm,max_mm\nSmall,,72\nLarge,70,\n", "", ["grades.csv: line 3", "line 2"]),
        (sizes.clone(), "grade,min_g,max_g\nSmall,,150\n", "", ["sizes.csv: line 2", "--diameter-weight"]),
        (format!("{sizes}2027-01-10,474\n"), DIAMETER_GRADES, "", ["sizes.csv: line 102", "474 mm"]),
        (sizes.replace("2027-01-10", "03/04/2027"), DIAMETER_GRADES, "", ["sizes.csv: line 2", "2027-04-03"]),
        (
            sizes.clone(),
            DIAMETER_GRADES,
            "--growth-rate 0.2 --harvest-date 2027-01-05",
            ["sizes.csv: line 2", "2027-01-05"],
        ),
        (
            sizes.clone(),
            DIAMETER_GRADES,
            "--growth-rate 0.2 --harvest-date 03/04/2027",
            ["--harvest-date", "2027-03-04"],
        ),
        (sizes.clone(), DIAMETER_GRADES, "--harvest-date 2027-02-05", ["--harvest-date", "--growth-rate"]),
        (
            sizes.clone(),
            DIAMETER_GRADES,
            "--growth-rate 25 --harvest-date 2027-02-05",
            ["--growth-rate", "2027-02-05"],
        ),
        (sizes.clone(), DIAMETER_GRADES, "--contract 'Jumbo=50 fruit'", ["Jumbo", "Large"]),
        (sizes.clone(), DIAMETER_GRADES, "--contract 'Large=50 cartons'", ["Large", "carton_kg"]),
    ];
    for (sizes, grades, options, fragments) in cases {
        create_files(&sizes, grades).run(&format!("{COMMAND} {options}")).assert_error(&fragments);
    }
}

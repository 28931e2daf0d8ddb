use std::assert_matches;
use std::fs;

use windrow_report::{Column, Extras, Format, Part, Report, ReportError, Table, save_with_index};

use crate::{HOSTILE_NAME, build_report};

fn save_and_read(report: &Report, path: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    report.save(directory.path(), Extras::default()).unwrap();
    fs::read_to_string(directory.path().join(path)).unwrap()
}

#[test]
fn the_answer_comes_first_and_the_provenance_last() {
    let mut report = build_report("East", 3);
    report.sections[0].answer = vec!["Expect plenty.".into()];
    report.introduction = vec!["Counted in May.".into()];
    let twice = Report { sections: vec![report.sections[0].clone(); 2], ..report.clone() };
    assert!(
        twice.to_html().unwrap().split_once("Counted in May.").unwrap().0.matches("Expect plenty.").count()
            == 2
    );
    for path in ["index.html", "report.md"] {
        let page = save_and_read(&report, path);
        let offsets = [
            "Expect plenty.",
            "Figure 1.",
            "Counted in May.",
            "Table 1.",
            "Warnings",
            "Not passed",
            "Method",
            "1.2.3",
            "SHA-256 abab",
        ]
        .map(|text| page.find(text).unwrap_or_else(|| panic!("{path} lacks {text}")));
        assert!(offsets.is_sorted(), "{path}: {offsets:?}");
    }
}

#[test]
fn hostile_names_stay_text_in_every_file() {
    let report = build_report(HOSTILE_NAME, 2);
    let stem = "1-1-svg-img-src-x-onerror-alert-1-a-b-北区-مزرعة";
    for path in ["index.html", "report.md", &format!("charts/{stem}.svg")] {
        let text = save_and_read(&report, path);
        assert!(!text.contains("<img") && text.contains("&lt;img") && text.contains("北区 مزرعة"), "{path}");
    }
    assert!(!save_and_read(&report, "report.md").contains("|[a](b)"));
    let csv = save_and_read(&report, &format!("tables/{stem}.csv"));
    let lines: Vec<&str> = csv.trim_start_matches('\u{feff}').lines().collect();
    assert_eq!(lines.len(), 3);
    assert!(lines.iter().all(|line| line.trim_start_matches('"').starts_with("'=1+1")), "{csv}");
}

#[test]
fn long_table_is_truncated_on_the_page_but_not_in_its_file() {
    let mut report = build_report("East", 300);
    let page = report.to_html().unwrap();
    assert!(
        page.contains("The first 40 of 300 rows") && page.contains("13,333") && !page.contains("100,000")
    );
    let csv = save_and_read(&report, "tables/east.csv");
    assert_eq!(csv.lines().count(), 301);
    assert!(csv.contains("East,333.3333333333333,"), "{csv}");

    let sheet = Table::new("sheet", "", [Column::numbers("Tree", (1..=300).map(f64::from), Format::Integer)])
        .unwrap();
    report.sections[0].parts = vec![Part::new("Sheet").table(sheet.printable())];
    assert!(report.to_html().unwrap().contains(">300</td>"));
}

#[test]
fn parquet_holds_the_same_frame() {
    let columns =
        [Column::text("Tree", ["=北区", "b"]), Column::numbers("Share", [Some(0.1), None], Format::Plain)];
    let table = Table::new("shares", "", columns).unwrap();
    let mut report = build_report("East", 1);
    report.sections[0].parts = vec![Part::new("").table(table)];
    let directory = tempfile::tempdir().unwrap();
    report.save(directory.path(), Extras { parquet: true, png: false }).unwrap();
    let source = windrow_sheet::Source::open(directory.path().join("tables/shares.parquet")).unwrap();
    let roster = windrow_sheet::read_roster(&source, &["Share".into()], &Default::default()).unwrap();
    let shares = &roster.covariates[0].values;
    assert_eq!((roster.name(0), roster.name(1), shares[0], shares[1].is_nan()), ("=北区", "b", 0.1, true));
}

#[test]
fn warns_when_png_font_lacks_a_script() {
    for (name, expected) in [("Süd Ωμέγα Север", 0), ("北区", 1)] {
        let directory = tempfile::tempdir().unwrap();
        let saved =
            build_report(name, 3).save(directory.path(), Extras { png: true, parquet: false }).unwrap();
        assert_eq!(saved.warnings.len(), expected, "{name}");
    }
}

#[test]
fn rejects_columns_of_unequal_length() {
    let columns = [Column::text("Block", ["East", "West"]), Column::blank("Count", 3)];
    assert_matches!(Table::new("sheet", "", columns), Err(ReportError::Table { .. }));
}

#[test]
fn index_links_to_each_report() {
    let directory = tempfile::tempdir().unwrap();
    for title in ["Earlier", "<Later>"] {
        let report = Report { title: title.into(), ..build_report("East", 3) };
        let (saved, _) = save_with_index(directory.path(), &[("a #1", &report)], Extras::default()).unwrap();
        assert!(saved[0].page.exists());
    }
    let index = fs::read_to_string(directory.path().join("index.html")).unwrap();
    assert!(index.contains(r#"<a href="a%20%231/index.html">&lt;Later&gt;</a>"#));
}

//! Study files, and the reports that `run` and `--report` write.

use crate::support::{Scratch, assert_contains, read_files_recursively};

const SHEET: &str = "block,count,weight_g\nEast,70,400\nEast,82,380\nEast,64,430\nWest,95,370\nWest,88,390\n";
const STUDY: &str = "version = 1\n\n[[analysis]]\ncommand = \"estimate\"\ndata = \"sheet.csv\"\n\
                     trees = { East = 900, West = 400 }\n";

fn create_study(text: &str) -> Scratch {
    let scratch = Scratch::with("farm/sheet.csv", SHEET);
    scratch.write("farm/study.toml", text);
    scratch
}

#[test]
fn study_matches_equivalent_command() {
    let scratch = create_study(STUDY);
    scratch.run("run farm/study.toml --out out").assert_success();
    let command = scratch.json("estimate farm/sheet.csv --trees East=900 --trees West=400");
    let stored = scratch.results("out");
    for (key, value) in command.as_object().unwrap() {
        assert_eq!(&stored["analyses"]["estimate"][key], value, "{key}");
    }
}

#[test]
fn report_bytes_are_independent_of_directory_and_thread_count() {
    let (here, there) = (Scratch::with_data(), Scratch::with_data());
    for name in ["mango", "counts", "orchard"] {
        here.run(&format!("run data/{name}.toml --out {name} --threads 1")).assert_success();
        let absolute = there.path(&format!("data/{name}.toml"));
        there.run(&format!("run '{}' --out deep/er/{name} --threads 5", absolute.display())).assert_success();
        let files = read_files_recursively(&here.path(name));
        assert!(files == read_files_recursively(&there.path(&format!("deep/er/{name}"))), "{name} differs");
        for suffix in ["index.html", "report.md", "results.json", ".csv", ".svg"] {
            assert!(files.iter().any(|(file, _)| file.ends_with(suffix)), "{name} has no {suffix}");
        }
    }
}

#[test]
fn saved_study_reproduces_the_command() {
    let scratch = create_study(STUDY);
    let options =
        "--trees East=900 --trees West=400 --factor 'pack out=80-90%' --level 0.8 --seed 77 --all-blocks";
    scratch.run(&format!("estimate farm/sheet.csv {options} --report reports/first")).assert_success();
    assert_contains(&scratch.read("reports/first/study.toml"), &["\"inputs/data.csv\""]);
    scratch.run("run reports/first/study.toml --out again").assert_success();
    // The study names the report's copy of the sheet.
    let read_results = |directory| {
        let mut results = scratch.results(directory);
        results["analyses"]["estimate"]["inputs"].take();
        results["analyses"]["estimate"]["settings"]["data"].take();
        results
    };
    assert_eq!(read_results("again"), read_results("reports/first"));

    scratch.pipe(SHEET, &format!("estimate - {options} --report piped")).assert_success();
    scratch.run("run piped/study.toml --out piped-again").assert_success();
    let fruit = |directory| scratch.results(directory)["analyses"]["estimate"]["fruit"].clone();
    assert_eq!(fruit("piped-again"), fruit("again"));
}

#[test]
fn saved_study_reruns_in_its_own_directory() {
    let scratch = Scratch::new();
    scratch.pipe(SHEET, "estimate - --trees East=900 --trees West=400 --report .").assert_success();
    let (saved, first) = (scratch.read("study.toml"), scratch.results("."));
    // The second run needs the study and the piped sheet to have survived the first.
    for _ in 0..2 {
        scratch.run("run study.toml --out .").assert_success();
    }
    assert_eq!((scratch.read("study.toml"), scratch.read("inputs/data.csv")), (saved, SHEET.to_owned()));
    assert_eq!(
        scratch.results(".")["analyses"]["estimate"]["blocks"],
        first["analyses"]["estimate"]["blocks"]
    );
}

#[test]
fn study_errors_report_their_line() {
    let cases: [(&str, &str, &[&str]); 10] = [
        ("trees =", "tres =", &["line 6", "`tres`", "did you mean `trees`"]),
        ("version = 1", "version = 1\nsede = 4", &["line 2", "did you mean `seed`"]),
        ("command =", "comand =", &["line 4", "did you mean `command`"]),
        ("\"estimate\"", "\"estimat\"", &["line 4", "did you mean `estimate`"]),
        ("East = 900", "East = \"lots\"", &["line 6", "`trees`", "whole number"]),
        ("data = \"sheet.csv\"", "", &["line 3", "needs `data`"]),
        ("sheet.csv\"", "sheet.csv", &["line 5", "TOML"]),
        ("version = 1", "", &["version = 1"]),
        ("version = 1", "version = 2\nnovelty = 1", &["line 1", "upgrade Windrow"]),
        ("trees =", "all-blocks = \"yes\"\ntrees =", &["line 6", "true or false"]),
    ];
    for (original, replacement, fragments) in cases {
        create_study(&STUDY.replace(original, replacement))
            .run("run farm/study.toml --out out")
            .assert_error(fragments);
    }
}

#[test]
fn study_accepts_bom_crlf_and_utf16() {
    let scratch = create_study(STUDY);
    let plain = scratch.json("run farm/study.toml --out out");
    let text = format!("\u{feff}{}", STUDY.replace('\n', "\r\n"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        scratch.write("farm/study.toml", bytes);
        assert_eq!(scratch.json("run farm/study.toml --out out"), plain);
    }
}

#[test]
fn failed_run_leaves_previous_report_intact() {
    let scratch = create_study(STUDY);
    scratch.run("run farm/study.toml --out out").assert_success();
    let previous = read_files_recursively(&scratch.path("out"));
    scratch.write("farm/sheet.csv", SHEET.replace("82", "lots"));
    scratch.run("run farm/study.toml --out out").assert_error(&["farm/study.toml", "estimate", "line 3"]);
    assert!(read_files_recursively(&scratch.path("out")) == previous);
}

#[test]
fn unmanaged_files_are_never_replaced() {
    let scratch = create_study(STUDY);
    scratch.write("site/index.html", "mine");
    scratch.run("run farm/study.toml --out site").assert_error(&["index.html"]);
    assert_eq!(scratch.read("site/index.html"), "mine");
    scratch.run("estimate farm/sheet.csv --trees 900 --report farm").assert_error(&["study.toml"]);
    assert_eq!(scratch.read("farm/study.toml"), STUDY);
}

#[test]
fn names_stay_text_in_every_file() {
    let name = "=1+1<script>alert(1)</script>";
    let scratch = create_study(&STUDY.replace("East", &format!("{name:?}")));
    scratch.write("farm/sheet.csv", SHEET.replace("East", name));
    scratch.run("run farm/study.toml --out out").assert_success();
    assert!(scratch.results("out")["analyses"]["estimate"]["blocks"][name].is_object());
    for (file, bytes) in read_files_recursively(&scratch.path("out")) {
        let text = String::from_utf8(bytes).unwrap();
        match file.rsplit('.').next() {
            Some("html" | "svg" | "md") => assert!(!text.contains("<script>"), "{file}"),
            Some("csv") => assert!(
                text.split(['\n', ',']).all(|cell| !cell.trim_matches('"').starts_with('=')),
                "{file}"
            ),
            _ => {}
        }
    }
}

#[test]
fn several_studies_get_an_index_and_extra_formats() {
    let scratch = create_study(STUDY);
    scratch.write("farm/other.toml", STUDY);
    assert_contains(
        &scratch.run("run farm/study.toml farm/other.toml --out all --png --parquet").assert_success(),
        &["Index"],
    );
    assert_contains(&scratch.read("all/index.html"), &["study/index.html", "other/index.html"]);
    let files = read_files_recursively(&scratch.path("all/other"));
    for magic in [&b"\x89PNG"[..], b"PAR1"] {
        assert!(files.iter().any(|(_, bytes)| bytes.starts_with(magic)));
    }

    scratch.write("all/other/report.md", "mine now");
    let previous = read_files_recursively(&scratch.path("all"));
    scratch.run("run farm/study.toml farm/other.toml --out all --seed 2").assert_error(&["report.md"]);
    assert!(read_files_recursively(&scratch.path("all")) == previous);
}

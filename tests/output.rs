//! Output files and streams: overwriting, privacy, closed pipes and full disks.

use std::process::{Command, Stdio};

use crate::support::{Scratch, assert_contains, get_repository_path, read_files_recursively};

fn estimate_into(stdout: impl Into<Stdio>) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_windrow"));
    command
        .arg("estimate")
        .arg(get_repository_path("data/mango.csv"))
        .args(["--trees", "1800"])
        .stdout(stdout);
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn closed_pipe_exits_silently() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(estimate_into(writer), (Some(0), String::new()));
}

#[test]
#[cfg(target_os = "linux")]
fn full_disk_is_reported() {
    let (status, message) = estimate_into(std::fs::File::create("/dev/full").unwrap());
    assert_eq!(status, Some(2));
    assert_contains(&message, &["No space left"]);
}

#[test]
fn reports_directory_that_cannot_be_created() {
    let scratch = Scratch::with_data();
    let run = scratch.run("estimate data/mango.csv --trees 1800 --report data/mango.csv/report");
    run.assert_error(&["mango.csv"]);
    assert_contains(&scratch.read("data/mango.csv"), &["count"]);
}

const VALUES: &str = "value\n1\n2\n2\n3\n3\n3\n4\n5\n";
const FIT: &str = "--family poisson --components 1";

#[test]
fn output_replaces_only_an_unmodified_output() {
    for option in ["--save-draws", "--memberships"] {
        let scratch = Scratch::with("values.csv", VALUES);
        let run = |seed| scratch.run(&format!("mixture values.csv {FIT} --seed {seed} {option} out.csv"));
        run(1).assert_success();
        scratch.write("values.csv", format!("{VALUES}6\n"));
        run(2).assert_success();
        for other in [scratch.read("out.csv") + "7\n", "tree,count\n1,80\n".to_owned()] {
            scratch.write("out.csv", &other);
            run(3).assert_error(&["out.csv", "did not write"]);
            assert_eq!(scratch.read("out.csv"), other);
        }
    }
}

#[test]
fn output_never_replaces_an_input() {
    let scratch = Scratch::with("values.csv", VALUES);
    scratch.run(&format!("mixture values.csv {FIT} --memberships rows.csv")).assert_success();
    let rows = scratch.read("rows.csv");
    for data in ["./rows.csv", "-"] {
        scratch
            .pipe(&rows, &format!("mixture {data} {FIT} --memberships rows.csv"))
            .assert_error(&["also an input"]);
    }
    assert_eq!(scratch.read("rows.csv"), rows);
}

#[test]
fn failed_run_writes_nothing() {
    let scratch = Scratch::with("values.csv", VALUES);
    scratch.write("report/index.html", "someone's page");
    let before = read_files_recursively(&scratch.path(""));
    for options in ["--report report", "--save-draws absent/draws.csv", "--save-draws ./rows.csv"] {
        scratch.run(&format!("mixture values.csv {FIT} --memberships rows.csv {options}")).assert_error(&[]);
        assert!(read_files_recursively(&scratch.path("")) == before, "{options}");
    }
}

#[test]
fn files_are_written_despite_closed_pipe() {
    let scratch = Scratch::with("values.csv", VALUES);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let arguments =
        format!("mixture values.csv {FIT} --memberships - --save-draws draws.csv --report report");
    let mut command = Command::new(env!("CARGO_BIN_EXE_windrow"));
    command.current_dir(scratch.path("")).args(arguments.split(' ')).stdout(writer);
    assert!(command.output().unwrap().status.success());
    assert!(scratch.path("report/index.html").exists() && scratch.path("draws.csv").exists());
}

#[test]
fn report_copies_only_used_rows_and_columns() {
    let sheet = "year,block,tree,count,phone\n2025,East,1,98765,555-0101\n2026,East,1,70,555-0101\n\
                 2026,East,2,80,\n2026,East,3,75,\n2026,West,1,60,\n2026,West,2,64,\n";
    let scratch = Scratch::with("client/sheet.csv", sheet);
    scratch.write("client/blocks.csv", "block,trees,owner\nEast,900,555-0101\nWest,400,\n");
    let commands = ["client/sheet.csv", "-"]
        .map(|data| format!("estimate {data} --blocks client/blocks.csv --where year=2026"));
    for command in commands {
        let text = scratch.pipe(sheet, &format!("{command} --report report")).assert_success();
        assert_contains(&text, &["Ignored: \"phone\"", "inputs/data.csv, inputs/blocks.csv"]);
        for (name, bytes) in read_files_recursively(&scratch.path("report")) {
            let contents = String::from_utf8_lossy(&bytes);
            assert!(
                !["555-0101", "client", ",98765"].iter().any(|secret| contents.contains(secret)),
                "{name}"
            );
        }
        scratch.run("run report/study.toml --out again").assert_success();
        let [first, again] =
            ["report", "again"].map(|directory| scratch.results(directory)["analyses"]["estimate"].take());
        assert_eq!(
            (&first["fruit"], &first["ignored_columns"]),
            (&again["fruit"], &["phone", "owner"].into())
        );
    }
    scratch
        .run("estimate client/sheet.csv --blocks client/blocks.csv --where yr=2026")
        .assert_error(&["\"yr\""]);
}

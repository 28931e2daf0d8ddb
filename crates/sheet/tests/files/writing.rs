//! Tables and files that are written.

use std::{assert_matches, fs, io};

use windrow_sheet::{Error, OutputTable, StagedFile, write_file};

use crate::read_sheet;

#[test]
fn formulas_are_escaped_and_text_round_trips() {
    let names = ["=SUM(A1)", "+a", "-2+3", "@x", "'=quoted", "＝1", "a;=1", "-5", "'t Hof", "say \"hi\""];
    let csv =
        OutputTable::new().text("tree", names).integers("count", 1..=10).text("=note", ["\t=1"]).to_csv();
    assert_eq!(
        csv,
        "tree,count,'=note\n'=SUM(A1),1,\"'\t=1\"\n'+a,2,\n'-2+3,3,\n'@x,4,\n''=quoted,5,\n'＝1,6,\n\"a;=1\",7,\n\
         -5,8,\n't Hof,9,\n\"say \"\"hi\"\"\",10,\n"
    );
    assert_eq!(read_sheet(csv).trees.into_iter().filter_map(|tree| tree.name).collect::<Vec<_>>(), names);
}

#[test]
fn failed_write_keeps_the_existing_file_and_leaves_no_temporary_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("plan.csv");
    fs::write(&path, "earlier").unwrap();
    let disk_full = write_file(&path, |output| {
        output.write_all(&[b'x'; 100_000])?;
        Err(io::ErrorKind::StorageFull.into())
    });
    assert_matches!(disk_full, Err(Error::Output { file, cause }) if file.ends_with("plan.csv") && cause.kind() == io::ErrorKind::StorageFull);
    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}

#[test]
fn write_removes_only_stale_temporary_files() {
    let directory = tempfile::tempdir().unwrap();
    let [stale, first, second] =
        [".windrow-a1B2c3", "first.csv", "second.csv"].map(|name| directory.path().join(name));
    fs::write(&stale, "half a file").unwrap();
    let live = StagedFile::create(&first, |output| output.write_all(b"first")).unwrap();
    write_file(&second, |output| output.write_all(b"second")).unwrap();
    assert!(!stale.exists() && !first.exists());
    live.commit().unwrap();
    assert_eq!(fs::read_to_string(first).unwrap(), "first");
}

#[test]
fn files_that_cannot_be_written_are_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let table = OutputTable::new().text("tree", ["a"]);
    let message = table.save(directory.path().join("absent/plan.csv")).unwrap_err().to_string();
    assert!(message.contains("plan.csv") && !message.contains(".windrow-"), "{message}");
    assert_matches!(table.save(directory.path().join("plan.ODS")), Err(Error::Output { cause, .. }) if cause.to_string().contains(".csv"));
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
    let closed = write_file(directory.path().join("x"), |_| Err(io::ErrorKind::BrokenPipe.into()));
    assert!(closed.unwrap_err().is_closed_pipe());
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let directory = tempfile::tempdir().unwrap();
    let [link, target, ordinary] = ["link", "target", "ordinary"].map(|name| directory.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let write = |text: &str| write_file(&link, |output| output.write_all(text.as_bytes()));
    symlink("target", &link).unwrap();
    fs::write(&ordinary, "").unwrap();
    write("first").unwrap();
    assert_eq!(mode(&target), mode(&ordinary));

    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    write("second").unwrap();
    assert!(link.is_symlink() && mode(&target) == 0o640);

    fs::set_permissions(&target, fs::Permissions::from_mode(0o440)).unwrap();
    assert_matches!(write("third"), Err(Error::Output { cause, .. }) if cause.kind() == io::ErrorKind::PermissionDenied);
    assert_eq!(fs::read_to_string(&target).unwrap(), "second");
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_round_trips() {
    use windrow_sheet::{ReadOptions, Source, read_field_sheet};

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("sheet.parquet");
    let table = OutputTable::new().integers("tree", [(1 << 53) + 1, 2, 3]).text("block", ["=A", "=A", "B"]);
    table.numbers("yield_kg", vec![1.234, f64::NAN, 0.1 + 0.2]).save(&path).unwrap();
    let read = read_field_sheet(&Source::open(&path).unwrap(), &ReadOptions::default()).unwrap();
    let tree = &read.trees[0];
    assert_eq!((tree.name.as_deref(), tree.block.as_deref()), (Some("9007199254740993"), Some("=A")));
    assert_eq!((tree.yield_kg, read.trees[1].yield_kg), (Some(1.234), Some(0.1 + 0.2)));
    assert_eq!(crate::list_warnings(&read.warnings), [("not-recorded", vec![3])]);

    let bytes = fs::read(&path).unwrap();
    assert_eq!(read_sheet(bytes.clone()).trees, read.trees);
    crate::assert_error!(crate::try_read_sheet(&bytes[..bytes.len() / 2]), Damaged, &["Parquet"]);
}

#[test]
fn workbook_is_reproducible_and_reads_back_with_text_as_text() {
    let names = ["=1+1", "007", "1.10", "33", "1e3"];
    let table = OutputTable::new().text("tree", names).integers("count", 1..=5).numbers("notes", Vec::new());
    let encode = || {
        let mut bytes = Vec::new();
        table.write_as("plan.xlsx".as_ref(), &mut bytes).unwrap();
        bytes
    };
    assert_eq!(encode(), encode());
    let source = windrow_sheet::Source::bytes("plan.xlsx", encode());
    let trees = windrow_sheet::read_field_sheet(&source, &Default::default()).unwrap().trees;
    assert_eq!(trees.iter().map(|tree| tree.name.as_deref().unwrap()).collect::<Vec<_>>(), names);
    assert_eq!(trees.iter().filter_map(|tree| tree.count).sum::<f64>(), 15.0);
}

use std::assert_matches;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use windrow_report::{Attachment, Extras, Report, ReportError};

use crate::build_report;

/// Every file under `directory`, including hidden ones.
fn read_all_files(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.file_type().unwrap().is_dir() {
            files.extend(
                read_all_files(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes)),
            );
        } else {
            files.insert(name, fs::read(entry.path()).unwrap_or_default());
        }
    }
    files
}

/// A temporary directory, and within it the output directory of a report on "East".
fn save_previous_report() -> (TempDir, PathBuf) {
    let root = tempfile::tempdir().unwrap();
    let directory = root.path().join("out");
    build_report("East", 3).save(&directory, Extras::default()).unwrap();
    (root, directory)
}

fn assert_conflict(report: &Report, root: &TempDir, conflicting_path: &str) {
    let (before, directory) = (read_all_files(root.path()), root.path().join("out"));
    match report.save(&directory, Extras::default()) {
        Err(ReportError::PathConflict { path }) => assert_eq!(path, directory.join(conflicting_path)),
        other => panic!("{other:?}"),
    }
    assert!(read_all_files(root.path()) == before);
}

#[test]
fn bytes_are_independent_of_directory_and_thread_count() {
    let mut report = build_report("East", 3);
    report.sections.push(report.sections[0].clone());
    let [one, four] = [1, 4].map(|threads| {
        let directory = tempfile::tempdir().unwrap();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| report.save(directory.path(), Extras { png: true, parquet: true })).unwrap();
        read_all_files(directory.path())
    });
    assert!(one == four);
    assert_eq!(one.len(), 4 + 2 * 4);
}

#[test]
fn replacing_a_report_removes_stale_files() {
    let (root, directory) = save_previous_report();
    let fresh = tempfile::tempdir().unwrap();
    for directory in [directory, fresh.path().join("out")] {
        build_report("West", 5).save(&directory, Extras::default()).unwrap();
    }
    assert!(read_all_files(root.path()) == read_all_files(fresh.path()));
}

#[test]
fn unmanaged_and_edited_files_are_kept() {
    // With an unmanaged subdirectory, the report is replaced file by file instead of atomically.
    for notes in ["notes.txt", "field/notes.txt"] {
        let (_root, directory) = save_previous_report();
        fs::create_dir_all(directory.join(notes).parent().unwrap()).unwrap();
        let unmanaged = [notes, "charts/mine.svg", "tables/east.csv"];
        unmanaged.iter().for_each(|path| fs::write(directory.join(path), "mine").unwrap());
        for _ in 0..2 {
            build_report("West", 5).save(&directory, Extras::default()).unwrap();
        }
        assert!(unmanaged.iter().all(|path| fs::read(directory.join(path)).unwrap() == b"mine"));
        assert!(directory.join("charts/west.svg").exists() && !directory.join("charts/east.svg").exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn swap_preserves_inodes_of_unmanaged_files() {
    use std::os::unix::fs::{MetadataExt, symlink};

    let (_root, directory) = save_previous_report();
    fs::write(directory.join("notes.txt"), "mine").unwrap();
    symlink("nowhere", directory.join("link")).unwrap();
    let inodes =
        || ["", "notes.txt", "link"].map(|path| fs::symlink_metadata(directory.join(path)).unwrap().ino());
    let before = inodes();
    build_report("West", 5).save(&directory, Extras::default()).unwrap();
    assert!(inodes()[0] != before[0] && inodes()[1..] == before[1..]);
}

#[test]
fn saved_study_is_kept_only_while_it_is_a_source() {
    let (_root, directory) = save_previous_report();
    let study = directory.join("study.toml");
    let attachments = vec![Attachment { name: "study.toml".into(), bytes: b"seed = 1".into() }];
    Report { attachments, ..build_report("East", 3) }.save(&directory, Extras::default()).unwrap();
    Report { sources: vec![study.clone()], ..build_report("East", 3) }
        .save(&directory, Extras::default())
        .unwrap();
    assert!(study.exists());
    build_report("West", 3).save(&directory, Extras::default()).unwrap();
    assert!(!study.exists());
}

#[test]
fn edited_or_unmanaged_file_is_not_overwritten() {
    for path in ["report.md", "tables/west.csv"] {
        let (root, directory) = save_previous_report();
        fs::write(directory.join(path), "mine").unwrap();
        assert_conflict(&build_report("West", 5), &root, path);
    }
}

#[test]
fn edited_manifest_is_a_conflict() {
    let (root, directory) = save_previous_report();
    fs::copy(directory.join("tables/east.csv"), directory.join("tables/kept.csv")).unwrap();
    let manifest = directory.join(".windrow-manifest");
    fs::write(&manifest, fs::read_to_string(&manifest).unwrap().replace("east.csv", "kept.csv")).unwrap();
    assert_conflict(&build_report("West", 5), &root, ".windrow-manifest");
}

#[cfg(unix)]
#[test]
fn symlink_is_neither_followed_nor_replaced() {
    for path in ["index.html", "charts", ".windrow-manifest"] {
        let (root, directory) = save_previous_report();
        fs::rename(directory.join(path), root.path().join("elsewhere")).unwrap();
        std::os::unix::fs::symlink("../elsewhere", directory.join(path)).unwrap();
        assert_conflict(&build_report("West", 5), &root, path);
    }
}

#[cfg(unix)]
#[test]
fn symlinked_output_directory_keeps_the_link() {
    let (root, directory) = save_previous_report();
    let link = root.path().join("latest");
    std::os::unix::fs::symlink("out", &link).unwrap();
    build_report("West", 5).save(&link, Extras::default()).unwrap();
    assert!(link.is_symlink() && directory.join("charts/west.svg").exists());
}

#[cfg(unix)]
#[test]
fn locked_directory_is_an_error() {
    let (_root, directory) = save_previous_report();
    let other_run = fs::File::open(&directory).unwrap();
    other_run.lock().unwrap();
    assert_matches!(
        build_report("West", 5).save(&directory, Extras::default()),
        Err(ReportError::Locked { .. })
    );
}

#[test]
fn unmanaged_copy_of_an_attachment_stays_unmanaged() {
    let (_root, directory) = save_previous_report();
    fs::write(directory.join("study.toml"), "seed = 1").unwrap();
    let attachments = vec![Attachment { name: "study.toml".into(), bytes: b"seed = 1".into() }];
    Report { attachments, ..build_report("East", 3) }.save(&directory, Extras::default()).unwrap();
    build_report("East", 3).save(&directory, Extras::default()).unwrap();
    assert!(directory.join("study.toml").exists());
}

#[test]
fn rejects_attachment_outside_directory_or_named_as_page() {
    let (_root, directory) = save_previous_report();
    for name in ["../study.toml", "Index.html"] {
        let attachments = vec![Attachment { name: name.into(), bytes: Vec::new() }];
        let saved = Report { attachments, ..build_report("East", 3) }.save(&directory, Extras::default());
        assert_matches!(saved, Err(ReportError::AttachmentName { .. }), "{name}");
    }
}

#[test]
fn report_with_crlf_line_ends_is_replaced() {
    let (_root, directory) = save_previous_report();
    for (path, bytes) in read_all_files(&directory) {
        fs::write(directory.join(path), String::from_utf8(bytes).unwrap().replace('\n', "\r\n")).unwrap();
    }
    build_report("West", 5).save(&directory, Extras::default()).unwrap();
    assert!(read_all_files(&directory).values().all(|bytes| !bytes.contains(&b'\r')));
}

#[test]
fn first_save_removes_abandoned_staging_directory() {
    let root = tempfile::tempdir().unwrap();
    let staging = root.path().join(".out.windrow-staging");
    fs::create_dir(&staging).unwrap();
    fs::write(staging.join("index.html"), "half a page").unwrap();
    build_report("East", 3).save(&root.path().join("out"), Extras::default()).unwrap();
    assert!(!staging.exists());
}

//! Replaces a set of files in a directory atomically.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, io};

use super::manifest::{Files, MANIFEST, Manifest, STAGING};
use super::preflight;
use crate::error::ReportError;
use crate::page::PAGE;

/// A directory with more unmanaged files than this is not swapped.
const MAX_UNMANAGED_FILES: usize = 20;

/// Files that can be written without a conflict. The directory is locked until this is dropped.
pub(super) struct Replacement {
    directory: PathBuf,
    previous: Files,
    files: Files,
    _lock: Option<File>,
}

impl Replacement {
    pub fn new(directory: &Path, mut files: Files, sources: &[PathBuf]) -> Result<Self, ReportError> {
        let directory = if directory.as_os_str().is_empty() { Path::new(".") } else { directory };
        if directory.exists() && !directory.is_dir() {
            return Err(ReportError::PathConflict { path: directory.to_owned() });
        }
        fs::create_dir_all(directory).map_err(ReportError::io(directory))?;
        let _lock = lock_directory(directory)?;
        // With the lock held, any staging directory was left by a killed run.
        let sibling = directory.canonicalize().ok().map(|path| get_sibling_staging(&path));
        for path in sibling.into_iter().chain([directory.join(STAGING)]) {
            if fs::symlink_metadata(&path).is_ok_and(|metadata| metadata.is_dir())
                && lock_directory(&path).is_ok()
            {
                drop(Staging(path));
            }
        }
        let previous = preflight::read_previous_report(directory)?;
        let sources: Vec<PathBuf> = sources.iter().filter_map(|path| path.canonicalize().ok()).collect();
        for (path, bytes) in &previous {
            let is_source = path != MANIFEST
                && directory.join(path).canonicalize().is_ok_and(|path| sources.contains(&path));
            if is_source && files.entry(path.clone()).or_insert_with(|| bytes.clone()) != bytes {
                return Err(ReportError::ReplacesInput { path: directory.join(path) });
            }
        }
        let files = preflight::select_writable_files(directory, files, &previous)?;
        Ok(Self { directory: directory.to_owned(), previous, files, _lock })
    }

    pub fn commit(self) -> Result<(), ReportError> {
        let Self { ref directory, mut previous, files, _lock } = self;
        // A swap can fail where an update in place does not, for example for a mount point.
        if !previous.is_empty() && swap_directory(directory, &previous, &files).is_ok() {
            return Ok(());
        }
        let previous_manifest = previous.remove(MANIFEST);
        let manifest = Manifest::from_files(&files);
        // Until the last step the manifest claims both reports, so a killed run orphans no file.
        let (both, manifest) =
            (manifest.union(&Manifest::from_files(&previous)).to_text(), manifest.to_text());
        let mut steps =
            vec![Step { path: MANIFEST, before: previous_manifest.as_deref(), after: Some(both.as_bytes()) }];
        steps.extend(plan_steps(&previous, &files));
        steps.push(Step { path: MANIFEST, before: Some(both.as_bytes()), after: Some(manifest.as_bytes()) });
        apply_in_place(directory, &steps)
    }
}

/// Locks a directory against other runs until dropped, on systems that support it.
fn lock_directory(directory: &Path) -> Result<Option<File>, ReportError> {
    let handle = File::open(directory).ok();
    match handle.as_ref().map(File::try_lock) {
        Some(Err(TryLockError::WouldBlock)) => Err(ReportError::Locked { path: directory.to_owned() }),
        _ => Ok(handle),
    }
}

/// A temporary directory, removed when dropped.
struct Staging(PathBuf);

impl Staging {
    fn new(path: PathBuf) -> io::Result<Self> {
        fs::create_dir(&path).map(|()| Self(path))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // What cannot be removed now is removed by the next run.
        let _ = fs::remove_dir_all(&self.0);
    }
}

fn get_sibling_staging(directory: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.extend([directory.file_name().unwrap_or_default(), STAGING.as_ref()]);
    directory.with_file_name(name)
}

fn create_parent_directories(path: &Path) -> io::Result<&Path> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map(|()| path)
}

/// Builds the whole report in a sibling directory, hard-links the unmanaged files into it, and exchanges the
/// two atomically.
fn swap_directory(directory: &Path, previous: &Files, files: &Files) -> io::Result<()> {
    let directory = directory.canonicalize()?;
    let permissions = fs::metadata(&directory)?.permissions();
    // A shell whose working directory is inside would be left in a deleted directory.
    if permissions.readonly() || env::current_dir()?.starts_with(&directory) {
        return Err(io::ErrorKind::ResourceBusy.into());
    }
    let list_unmanaged = || {
        let paths = preflight::list_unmanaged_files(&directory, previous)
            .filter(|paths| paths.len() <= MAX_UNMANAGED_FILES);
        paths.ok_or(io::ErrorKind::DirectoryNotEmpty)
    };
    list_unmanaged()?;
    let staging = Staging::new(get_sibling_staging(&directory))?;
    let _lock = lock_directory(&staging.0).map_err(io::Error::other)?;
    fs::set_permissions(&staging.0, permissions)?;
    fs::write(staging.0.join(MANIFEST), Manifest::from_files(files).to_text())?;
    for (path, bytes) in files {
        fs::write(create_parent_directories(&staging.0.join(path))?, bytes)?;
    }
    // Listed again, in case one was saved while the report was being built.
    for path in list_unmanaged()? {
        fs::hard_link(directory.join(&path), create_parent_directories(&staging.0.join(&path))?)?;
    }
    exchange(&staging.0, &directory)?;
    // The previous report is removed while the lock still prevents other runs from staging here.
    drop(staging);
    Ok(())
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// One file's change of content, where `None` is no file.
struct Step<'a> {
    path: &'a str,
    before: Option<&'a [u8]>,
    after: Option<&'a [u8]>,
}

/// New and changed files, then the page, then the removals.
fn plan_steps<'a>(previous: &'a Files, files: &'a Files) -> Vec<Step<'a>> {
    let paths = files.keys().chain(previous.keys().filter(|path| !files.contains_key(*path)));
    let content = |files: &'a Files, path: &str| files.get(path).map(Vec::as_slice);
    let steps = paths.map(|path| Step { path, before: content(previous, path), after: content(files, path) });
    let mut steps: Vec<Step> = steps.filter(|step| step.before != step.after).collect();
    steps.sort_by_key(|step| (step.after.is_none(), step.path == PAGE));
    steps
}

/// Stages both sides of every step first, so that applying or rolling back a step needs no disk space.
fn apply_in_place(directory: &Path, steps: &[Step]) -> Result<(), ReportError> {
    let staging = Staging::new(directory.join(STAGING)).map_err(ReportError::io(directory))?;
    let mut staged = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let stage = |side: &str, bytes: Option<&[u8]>| {
            let path = staging.0.join(format!("{index}-{side}"));
            let written = bytes.map(|bytes| {
                let mut file = File::create(&path)?;
                file.write_all(bytes)?;
                // Otherwise the rename does the flushing, which makes the critical section far longer.
                if side == "after" && step.before.is_some() {
                    file.sync_data()?;
                }
                Ok(path)
            });
            written.transpose().map_err(ReportError::io(&directory.join(step.path)))
        };
        staged.push((step.path, stage("before", step.before)?, stage("after", step.after)?));
    }
    for (applied_count, (path, _, after)) in staged.iter().enumerate() {
        if let Err(cause) = apply_step(directory, path, after.as_deref()) {
            for (path, before, _) in staged[..applied_count].iter().rev() {
                // The first error is the one to report.
                let _ = apply_step(directory, path, before.as_deref());
            }
            return Err(ReportError::Io { path: directory.join(path), cause });
        }
    }
    Ok(())
}

/// Moves `source` to `path`; or without one removes the file there, and any subdirectory left empty.
fn apply_step(directory: &Path, path: &str, source: Option<&Path>) -> io::Result<()> {
    if let Some(source) = source {
        return fs::rename(source, create_parent_directories(&directory.join(path))?);
    }
    fs::remove_file(directory.join(path))?;
    for (end, _) in path.rmatch_indices('/') {
        // This fails, as it should, if the directory is not empty.
        let _ = fs::remove_dir(directory.join(&path[..end]));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    fn save(directory: &Path, files: Files, sources: &[PathBuf]) -> Result<(), ReportError> {
        Replacement::new(directory, files, sources)?.commit()
    }

    fn build_files(entries: &[(&str, &str)]) -> Files {
        entries.iter().map(|(path, text)| ((*path).to_owned(), text.as_bytes().to_vec())).collect()
    }

    #[test]
    fn failed_step_rolls_back_earlier_steps() {
        let directory = tempfile::tempdir().unwrap();
        let previous = build_files(&[("a.csv", "old"), (PAGE, "old")]);
        save(directory.path(), previous.clone(), &[]).unwrap();
        // No file can be created under "z" once that is itself a file.
        let later = build_files(&[
            ("a.csv", "new"),
            ("charts/b.svg", "new"),
            ("z", "new"),
            ("z/c", "new"),
            (PAGE, "new"),
        ]);
        assert_matches!(save(directory.path(), later, &[]), Err(ReportError::Io { .. }));

        let mut actual = preflight::read_previous_report(directory.path()).unwrap();
        assert_eq!(preflight::list_unmanaged_files(directory.path(), &actual), Some(Vec::new()));
        actual.remove(MANIFEST);
        assert_eq!(actual, previous);
    }

    #[test]
    fn next_run_cleans_up_after_killed_run() {
        let directory = tempfile::tempdir().unwrap();
        let (previous, killed) =
            (build_files(&[("a", "1"), (PAGE, "1")]), build_files(&[("a", "2"), ("b", "2"), (PAGE, "2")]));
        let both = Manifest::from_files(&previous).union(&Manifest::from_files(&killed)).to_text();
        for (path, text) in
            [(MANIFEST, &*both), ("a", "2"), ("b", "2"), (PAGE, "1"), (".windrow-staging/3-after", "2")]
        {
            fs::write(create_parent_directories(&directory.path().join(path)).unwrap(), text).unwrap();
        }
        save(directory.path(), build_files(&[(PAGE, "3")]), &[]).unwrap();
        assert_eq!(
            preflight::list_unmanaged_files(directory.path(), &build_files(&[(PAGE, "")])),
            Some(vec![MANIFEST.to_owned()])
        );
        assert_eq!(fs::read(directory.path().join(PAGE)).unwrap(), b"3");
    }
}

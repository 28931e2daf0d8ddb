//! Determines which files in a directory Windrow may replace, before anything is modified.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::manifest::{Files, MANIFEST, Manifest};
use crate::error::ReportError;

/// The state of a file's path.
enum PathState {
    Absent,
    File(Vec<u8>),
    /// A link, directory or device, at the path or at one of its ancestors.
    Conflict(PathBuf),
}

/// The files of a previous report that are unmodified, including its manifest.
pub(super) fn read_previous_report(directory: &Path) -> Result<Files, ReportError> {
    let bytes = match inspect_path(directory, MANIFEST)? {
        PathState::Absent => return Ok(Files::new()),
        PathState::File(bytes) => bytes,
        PathState::Conflict(path) => return Err(ReportError::PathConflict { path }),
    };
    let manifest = Manifest::parse(&bytes)
        .ok_or_else(|| ReportError::PathConflict { path: directory.join(MANIFEST) })?;
    let mut managed = Files::from([(MANIFEST.to_owned(), bytes)]);
    for path in manifest.paths() {
        if let PathState::File(bytes) = inspect_path(directory, path)?
            && manifest.contains(path, &bytes)
        {
            managed.insert(path.to_owned(), bytes);
        }
    }
    Ok(managed)
}

/// The files that need writing. An unmanaged file with identical bytes, such as the study itself, is omitted
/// and stays unmanaged.
pub(super) fn select_writable_files(
    directory: &Path,
    files: Files,
    previous: &Files,
) -> Result<Files, ReportError> {
    let mut writable = Files::new();
    for (path, bytes) in files {
        match if previous.contains_key(&path) { PathState::Absent } else { inspect_path(directory, &path)? } {
            PathState::Absent => _ = writable.insert(path, bytes),
            PathState::File(existing) if existing == bytes => {}
            PathState::File(_) => return Err(ReportError::PathConflict { path: directory.join(path) }),
            PathState::Conflict(path) => return Err(ReportError::PathConflict { path }),
        }
    }
    Ok(writable)
}

/// The paths of the files and links in a directory that are not among `managed`, or `None` if it has an
/// unmanaged subdirectory or cannot be listed.
pub(super) fn list_unmanaged_files(directory: &Path, managed: &Files) -> Option<Vec<String>> {
    let (mut unmanaged, mut pending) = (Vec::new(), vec![String::new()]);
    while let Some(prefix) = pending.pop() {
        for entry in fs::read_dir(directory.join(&prefix)).ok()? {
            let entry = entry.ok()?;
            let path = prefix.clone() + entry.file_name().to_str()?;
            if entry.file_type().ok()?.is_dir() {
                let inner = path + "/";
                managed.keys().find(|file| file.starts_with(&inner))?;
                pending.push(inner);
            } else if !managed.contains_key(&path) {
                unmanaged.push(path);
            }
        }
    }
    Some(unmanaged)
}

/// Follows no symbolic link.
fn inspect_path(directory: &Path, path: &str) -> Result<PathState, ReportError> {
    let mut full_path = directory.to_owned();
    let mut parts = path.split('/').peekable();
    while let Some(part) = parts.next() {
        full_path.push(part);
        let kind = match fs::symlink_metadata(&full_path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(PathState::Absent),
            metadata => metadata.map_err(ReportError::io(&full_path))?.file_type(),
        };
        let is_as_expected = if parts.peek().is_some() { kind.is_dir() } else { kind.is_file() };
        if !is_as_expected {
            return Ok(PathState::Conflict(full_path));
        }
    }
    fs::read(&full_path).map(PathState::File).map_err(ReportError::io(&full_path))
}

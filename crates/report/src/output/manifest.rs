//! The record of which files in an output directory Windrow wrote.

use std::collections::{BTreeMap, BTreeSet};

use crate::digest::compute_hash;
use crate::text::sanitize_text;

/// The contents of each file, by its relative path in the output directory.
pub(super) type Files = BTreeMap<String, Vec<u8>>;

/// The prefix of every name that Windrow reserves in an output directory.
const RESERVED_PREFIX: &str = ".windrow-";
pub(super) const MANIFEST: &str = ".windrow-manifest";
pub(super) const STAGING: &str = ".windrow-staging";
const HEADER: &str =
    "# Files written by Windrow, which may replace them while they have these SHA-256 hashes.\n";

/// Paths with their hashes. While a report is being replaced, a path has both its old and its new hash.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Manifest(BTreeSet<(String, String)>);

impl Manifest {
    pub fn from_files(files: &Files) -> Self {
        Self(files.iter().map(|(path, bytes)| (path.clone(), compute_hash(bytes))).collect())
    }

    /// Accepts only what [`Manifest::to_text`] would write, so that an edited manifest claims no file.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let text = &to_unix_line_ends(bytes)?;
        let entries =
            text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once("  "));
        let entries = entries.filter(|(_, path)| is_plain_path(path));
        let manifest = Self(entries.map(|(hash, path)| (path.to_owned(), hash.to_owned())).collect());
        (manifest.to_text() == *text).then_some(manifest)
    }

    pub fn to_text(&self) -> String {
        let entries: String = self.0.iter().flat_map(|(path, hash)| [hash, "  ", path, "\n"]).collect();
        format!("{HEADER}{entries}# Seal: {}\n", compute_hash(format!("{HEADER}{entries}").as_bytes()))
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(&self.0 | &other.0)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(path, _)| path.as_str())
    }

    pub fn contains(&self, path: &str, bytes: &[u8]) -> bool {
        let is_listed = |bytes: &[u8]| self.0.contains(&(path.to_owned(), compute_hash(bytes)));
        is_listed(bytes) || to_unix_line_ends(bytes).is_some_and(|text| is_listed(text.as_bytes()))
    }
}

/// Text as it was before a checkout on Windows converted it.
fn to_unix_line_ends(bytes: &[u8]) -> Option<String> {
    Some(str::from_utf8(bytes).ok()?.replace("\r\n", "\n"))
}

/// Whether `path` stays inside its directory on every system.
pub(super) fn is_plain_path(path: &str) -> bool {
    let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.starts_with(RESERVED_PREFIX);
    sanitize_text(path) == path && !path.contains(['\\', ':']) && path.split('/').all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_manifest(path: &str) -> Manifest {
        Manifest::from_files(&Files::from([(path.to_owned(), b"abc".to_vec())]))
    }

    #[test]
    fn manifest_round_trips_and_uses_sha_256() {
        let manifest = build_manifest("charts/北 区.svg");
        assert!(
            manifest
                .to_text()
                .contains("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  charts/")
        );
        assert_eq!(Manifest::parse(manifest.to_text().as_bytes()), Some(manifest));
    }

    #[test]
    fn manifest_rejects_paths_outside_its_directory() {
        for path in ["../notes.txt", "/notes.txt", "a/../../b", r"..\b", "C:b", STAGING] {
            assert_eq!(Manifest::parse(build_manifest(path).to_text().as_bytes()), None, "{path}");
        }
    }
}

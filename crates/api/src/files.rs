//! Small text files and their names.

use std::path::Path;

use windrow_sheet::Source;

use crate::error::{Error, Result};

/// The text of a study, a baseline or another stored file of this `kind`.
pub fn read_text(path: &Path, kind: &str, max_bytes: usize) -> Result<String> {
    let text = Source::open(path)?.read_text(max_bytes).map_err(Error::from_io("read", path))?;
    text.ok_or_else(|| {
        let mebibytes = max_bytes >> 20;
        let reason =
            format!("it is over {mebibytes} MiB, the limit for a {kind}; check that it is the right file");
        Error::in_format(path, None, reason)
    })
}

/// A file's name without its directory, which is all that a result may depend on.
pub fn get_file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

//! The errors of this crate.

use std::io;
use std::path::{Path, PathBuf};

use polars_core::error::PolarsError;

/// Why a report could not be built or saved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// Polars rejected a table, for example because its columns differ in length.
    #[error("cannot build the table \"{table}\": {cause}")]
    Table {
        /// The table's name.
        table: String,
        /// The error from Polars.
        cause: Box<PolarsError>,
    },
    /// The drawing library failed.
    #[error("cannot draw the chart \"{chart}\": {cause}")]
    Chart {
        /// The chart's title.
        chart: String,
        /// The library's error message.
        cause: String,
    },
    /// An attachment's name is already used, or is not a plain relative path.
    #[error(
        "cannot attach \"{name}\" to the report: give it a plain name that no other file of the report has"
    )]
    AttachmentName {
        /// The name as given.
        name: String,
    },
    /// Saving would overwrite something that Windrow did not write.
    #[error(
        "{} is in the way of the report: Windrow did not write it, or it has been changed since. \
         Nothing was written. Move it, or choose another output directory",
        path.display()
    )]
    PathConflict {
        /// The conflicting file, link or directory.
        path: PathBuf,
    },
    /// Saving would overwrite a file that the analysis read.
    #[error("{} is an input, and the report would replace it: choose another output directory", path.display())]
    ReplacesInput {
        /// The input.
        path: PathBuf,
    },
    /// Another process is saving a report in the same directory.
    #[error("another run is writing a report to {}: wait for it, or choose another output directory", path.display())]
    Locked {
        /// The output directory.
        path: PathBuf,
    },
    /// A file system error, such as a full disk or a read-only directory.
    #[error("cannot write {}: {cause}", path.display())]
    Io {
        /// The file or directory.
        path: PathBuf,
        /// The operating system's error.
        cause: io::Error,
    },
}

impl ReportError {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

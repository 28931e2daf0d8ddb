//! Atomic file output.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, SpooledTempFile};

use crate::error::Error;
use crate::text::sanitize;

/// The limit that Linux applies to a chain of symbolic links.
const MAX_LINK_DEPTH: usize = 40;
const TEMPORARY_PREFIX: &str = ".windrow-";
const TEMPORARY_SUFFIX_LENGTH: usize = 6;
/// Longer contents for a stream are spooled to disk.
const MAX_SPOOLED_BYTES: usize = 4 << 20;

/// Writes a file through a temporary one beside it, so that a failure leaves any existing file intact.
///
/// A symbolic link is followed and kept, and a file that is replaced keeps its permissions; a read-only one
/// is not replaced. Devices and pipes are written in place, and `-` is standard output.
pub fn write_file(
    path: impl AsRef<Path>,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    StagedFile::create(path.as_ref(), contents)?.commit()
}

/// The first phase of [`write_file`]. Dropping it removes the temporary file.
pub struct StagedFile {
    path: PathBuf,
    staging: Staging,
}

enum Staging {
    File(NamedTempFile, PathBuf),
    Stream(SpooledTempFile),
}

impl StagedFile {
    /// Writes the contents to a temporary file, and removes those that a killed process left beside it.
    pub fn create(
        path: &Path,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self, Error> {
        let fill = |mut staging: Staging| {
            let mut output = BufWriter::with_capacity(1 << 16, staging.as_writer());
            contents(&mut output).and_then(|()| output.flush())?;
            drop(output);
            Ok(Self { path: path.to_owned(), staging })
        };
        Staging::create(path).and_then(fill).map_err(|cause| make_error(path, cause))
    }

    /// The temporary file and the file that it will become, unless the output is a stream.
    pub fn get_paths(&self) -> Option<(&Path, &Path)> {
        if let Staging::File(staging, target) = &self.staging { Some((staging.path(), target)) } else { None }
    }

    /// Renames the temporary file into place, or copies the contents to the stream.
    pub fn commit(self) -> Result<(), Error> {
        let is_stdout = self.path == Path::new("-") || self.path == Path::new("/dev/stdout");
        let copy = |mut contents: SpooledTempFile| {
            let mut output: Box<dyn Write> = if is_stdout {
                Box::new(io::stdout())
            } else {
                Box::new(OpenOptions::new().append(true).open(&self.path)?)
            };
            contents.rewind()?;
            io::copy(&mut contents, &mut output).and_then(|_| output.flush())
        };
        match self.staging {
            Staging::File(staging, target) => {
                staging.persist(target).map(drop).map_err(|failure| failure.error)
            }
            Staging::Stream(contents) => copy(contents),
        }
        .map_err(|cause| make_error(&self.path, cause))
    }
}

fn make_error(path: &Path, cause: io::Error) -> Error {
    Error::Output { file: sanitize(&path.to_string_lossy()).into(), cause }
}

impl Staging {
    fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        // A descriptor may refer to a file that the shell has open, which a rename would unlink.
        let is_descriptor =
            ["/dev/stdout", "/dev/fd", "/dev/stderr", "/proc"].iter().any(|prefix| path.starts_with(prefix));
        if existing.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(io::ErrorKind::IsADirectory.into());
        } else if path == Path::new("-")
            || is_descriptor
            || existing.as_ref().is_some_and(|file| !file.is_file())
        {
            return Ok(Self::Stream(SpooledTempFile::new(MAX_SPOOLED_BYTES)));
        }
        let permissions = existing.map(|existing| existing.permissions());
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        let target = resolve_links(path)?;
        let directory =
            target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        remove_abandoned_files(directory);
        // Created under the user's umask, as an ordinary file is; `tempfile` defaults to mode 0600.
        let mut builder = tempfile::Builder::new();
        let staging = builder
            .prefix(TEMPORARY_PREFIX)
            .rand_bytes(TEMPORARY_SUFFIX_LENGTH)
            .make_in(directory, |path| File::create_new(path))?;
        // Where locks are not supported, no temporary file counts as abandoned either.
        let _ = staging.as_file().lock();
        permissions.map_or(Ok(()), |permissions| staging.as_file().set_permissions(permissions))?;
        Ok(Self::File(staging, target))
    }

    fn as_writer(&mut self) -> &mut dyn Write {
        match self {
            Self::File(staging, _) => staging.as_file_mut(),
            Self::Stream(contents) => contents,
        }
    }
}

/// A temporary file is locked before anything is written to it, and for as long as its process lives.
fn remove_abandoned_files(directory: &Path) {
    let is_temporary = |name: &str| {
        name.strip_prefix(TEMPORARY_PREFIX).is_some_and(|rest| rest.len() == TEMPORARY_SUFFIX_LENGTH)
    };
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let is_written = |file: fs::Metadata| {
            file.is_file()
                && (file.len() > 0
                    || file.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age.as_secs() > 0)))
        };
        if is_temporary(&entry.file_name().to_string_lossy())
            && entry.metadata().is_ok_and(is_written)
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// The end of a chain of symbolic links, whether or not a file exists there.
fn resolve_links(path: &Path) -> io::Result<PathBuf> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINK_DEPTH {
        let Ok(next) = fs::read_link(&target) else { return Ok(target) };
        target = target.parent().unwrap_or(Path::new("")).join(next);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

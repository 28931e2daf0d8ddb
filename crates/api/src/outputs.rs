//! The files that a command was asked to write. They are staged while it runs, and put in place once all of it
//! has succeeded. A hidden list in each directory records their hashes, so that only these are ever replaced.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use windrow_report::Input;
use windrow_sheet::StagedFile;

use crate::error::{Error, Result};
use crate::files::{get_file_name, is_standard_stream};

const MANIFEST: &str = ".windrow-outputs";
const MANIFEST_HEADER: &str =
    "# Files written by Windrow, which may replace them while they have these SHA-256 hashes.";

/// StagedOutputs in temporary files, which are deleted unless they are committed.
#[derive(Default)]
pub struct StagedOutputs {
    files: Vec<OutputFile>,
    streams: Vec<(PathBuf, StagedFile)>,
}

struct OutputFile {
    /// As the user wrote it, and with links and relative parts resolved.
    path: PathBuf,
    target: PathBuf,
    sha256: String,
    staged: StagedFile,
}

impl StagedOutputs {
    pub(crate) fn stage(
        &mut self,
        path: &Path,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let staged = StagedFile::create(path, contents)?;
        let mut is_repeated = self.streams.iter().any(|(earlier, _)| earlier == path);
        if let Some((draft, target)) = staged.get_paths() {
            let (sha256, target) = (
                hash_file(draft)?,
                draft
                    .canonicalize()
                    .map_err(Error::from_io("write", path))?
                    .with_file_name(get_file_name(target)),
            );
            is_repeated |= self.files.iter().any(|earlier| earlier.target == target);
            self.files.push(OutputFile { path: path.to_owned(), target, sha256, staged });
        } else {
            self.streams.push((path.to_owned(), staged));
        }
        if is_repeated {
            return Err(Error::RepeatedOutput { path: path.to_owned() });
        }
        Ok(())
    }

    /// Stages a longer version of a user's file. It gets no entry in the list, so that no other output may replace it.
    pub(crate) fn stage_extension(&mut self, path: &Path, contents: &[u8]) -> Result<()> {
        self.streams.push((path.to_owned(), StagedFile::create(path, |output| output.write_all(contents))?));
        Ok(())
    }

    /// Whether an output takes standard output, so that the answer must go elsewhere.
    pub fn takes_stdout(&self) -> bool {
        self.streams.iter().any(|(path, _)| is_standard_stream(path) || path == Path::new("/dev/stdout"))
    }

    /// Refuses to replace a file that Windrow did not write or that has changed since. An input is known by its
    /// hash, so that it is safe whether it came by name, by a link or through a pipe.
    pub(crate) fn check_replaceable(&self, hash_inputs: impl Fn() -> Result<Vec<Input>>) -> Result<()> {
        for file in self
            .files
            .iter()
            .filter(|file| fs::metadata(&file.target).is_ok_and(|metadata| metadata.len() > 0))
        {
            let sha256 = hash_file(&file.target)?;
            if sha256 == file.sha256 {
                continue;
            }
            if hash_inputs()?.iter().any(|input| input.sha256 == sha256) {
                return Err(Error::OutputIsInput { path: file.path.clone() });
            }
            let manifest = fs::read_to_string(file.target.with_file_name(MANIFEST)).unwrap_or_default();
            if !manifest.lines().any(|line| line == format_entry(&sha256, &file.target)) {
                return Err(Error::ForeignOutput { path: file.path.clone() });
            }
        }
        Ok(())
    }

    /// Moves each file to its path. Streams come last, since their reader may go away.
    ///
    /// # Errors
    /// If an output cannot be written.
    pub fn commit(self) -> Result<()> {
        for file in self.files {
            let manifest = file.target.with_file_name(MANIFEST);
            // Without its entry the file is still whole, and the next run only refuses to replace it.
            file.staged.commit()?;
            let _ = record_entry(
                &manifest,
                &format_entry(&file.sha256, &file.target),
                &get_file_name(&file.target),
            );
        }
        Ok(self.streams.into_iter().try_for_each(|(_, staged)| staged.commit())?)
    }
}

fn hash_file(path: &Path) -> Result<String> {
    let digest = File::open(path).and_then(|file| Input::from_reader("", file));
    Ok(digest.map_err(Error::from_io("read", path))?.sha256)
}

fn format_entry(sha256: &str, path: &Path) -> String {
    format!("{sha256}  {}", get_file_name(path))
}

/// Replaces the entry of the file `name`, and drops those of files that are gone.
fn record_entry(manifest: &Path, entry: &str, name: &str) -> io::Result<()> {
    if manifest.is_symlink() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut file = File::options().read(true).write(true).create(true).truncate(false).open(manifest)?;
    // Other runs may be writing to the same directory. Some file systems have no locks.
    let _ = file.lock();
    let mut text = String::new();
    file.read_to_string(&mut text)?;
    let is_current = |line: &&str| {
        line.split_once("  ")
            .is_some_and(|(_, listed)| listed != name && manifest.with_file_name(listed).is_file())
    };
    let lines = [MANIFEST_HEADER].into_iter().chain(text.lines().filter(is_current)).chain([entry]);
    let text: String = lines.flat_map(|line| [line, "\n"]).collect();
    file.rewind()?;
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)
}

//! The state of one run: its open inputs, its outputs and its warnings.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use windrow_dist::Level;
use windrow_report::{Attachment, Warning};
use windrow_sheet::Source;

use crate::context::{Destination, NamedInput, Progress, RunContext};
use crate::error::{Error, Result};
use crate::files::{get_file_name, is_standard_stream};
use crate::outputs::StagedOutputs;
use crate::warning::ToWarning;

pub struct Session<'a> {
    pub seed: u64,
    pub level: Level,
    context: &'a RunContext<'a>,
    /// The inputs that were read, in that order.
    pub inputs: Vec<NamedInput>,
    pub staged_outputs: StagedOutputs,
    pub files: Vec<Attachment>,
    pub warnings: Vec<Warning>,
}

impl<'a> Session<'a> {
    pub fn new(context: &'a RunContext<'a>) -> Self {
        let (inputs, staged_outputs, files, warnings) = Default::default();
        Self { seed: context.seed, level: context.level, context, inputs, staged_outputs, files, warnings }
    }

    /// Passes `progress` to the caller's callback. For a library's own callback; otherwise see `check_cancelled`.
    pub fn report_progress(&self, progress: Progress) -> ControlFlow<()> {
        self.context.progress.map_or(ControlFlow::Continue(()), |callback| callback(progress))
    }

    pub fn check_cancelled(&self, progress: Progress) -> Result<()> {
        self.report_progress(progress).continue_ok().map_err(|()| Error::Cancelled)
    }

    /// Opens an input once, since a pipe cannot be opened twice, and records it for the report's provenance.
    pub fn open_input(&mut self, path: &Path) -> Result<Source> {
        self.check_cancelled(Progress::Reading)?;
        let find =
            |inputs: &[NamedInput]| Some(inputs.iter().find(|input| input.path == path)?.source.clone());
        if let Some(source) = find(&self.inputs) {
            return Ok(source);
        }
        let source = match find(&self.context.inputs) {
            Some(source) => source,
            None if is_standard_stream(path) => Source::open(path)?,
            None => Source::open(self.context.base_directory.join(path))?.named(&get_file_name(path)),
        };
        self.inputs.push(NamedInput { path: path.to_owned(), source: source.clone() });
        Ok(source)
    }

    pub fn resolve_path(&self, path: &Path) -> PathBuf {
        self.context.base_directory.join(path)
    }

    /// Whether `path` names an input in memory, or a file that is not empty.
    pub fn has_input(&self, path: &Path) -> bool {
        self.context.inputs.iter().any(|input| input.path == path)
            || self.resolve_path(path).metadata().is_ok_and(|metadata| metadata.len() > 0)
    }

    /// Whether two paths lead to one input.
    pub fn is_same_input(&self, a: &Path, b: &Path) -> bool {
        let [first, second] = [a, b].map(|path| self.context.base_directory.join(path));
        // The comparison opens both files, which would block on a named pipe.
        a == b
            || (first.is_file()
                && second.is_file()
                && same_file::is_same_file(first, second).unwrap_or(false))
    }

    /// Sends an output to the context's destination.
    pub fn write_output(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.check_cancelled(Progress::Writing)?;
        match self.context.destination {
            // An input in memory has no file to replace, and its name is not meant for one.
            Destination::Staged if self.context.inputs.iter().any(|input| input.path == path) => {
                let cause = io::Error::other("it is data in memory; give the path of a file");
                return Err(Error::from_io("write", path)(cause));
            }
            Destination::Staged => self.staged_outputs.stage(path, write)?,
            Destination::Memory => {
                let mut bytes = Vec::new();
                write(&mut bytes).map_err(Error::from_io("write", path))?;
                self.files.push(Attachment { name: get_file_name(path), bytes });
            }
            Destination::Discard => {}
        }
        Ok(())
    }

    /// Sends the new `contents` of a file that is the user's own, which start with all that it had.
    pub fn extend_file(&mut self, path: &Path, contents: &[u8]) -> Result<()> {
        match self.context.destination {
            Destination::Staged => self.staged_outputs.stage_extension(&self.resolve_path(path), contents),
            _ => self.write_output(path, |output| output.write_all(contents)),
        }
    }

    pub fn add_warnings(&mut self, warnings: &[impl ToWarning]) {
        self.warnings.extend(warnings.iter().map(ToWarning::to_warning));
    }

    /// The same, naming the file, for any input but the main one.
    pub fn add_file_warnings(&mut self, file: &str, warnings: &[impl ToWarning]) {
        self.warnings.extend(warnings.iter().map(|warning| warning.to_warning().in_file(file)));
    }
}

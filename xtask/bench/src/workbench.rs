//! A temporary directory in which the command and the peers run, on the same input files.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;
use windrow_sheet::OutputTable;

use crate::measure::{Effort, Measurement, RunResult};

/// The file from which a peer reads its input, as little-endian doubles.
pub const PEER_INPUT: &str = "input.f64";

pub struct Workbench {
    pub effort: Effort,
    directory: TempDir,
    windrow: PathBuf,
    python: PathBuf,
}

impl Workbench {
    /// Uses the `windrow` that was built beside this program.
    pub fn new(python: &Path, effort: Effort) -> Result<Self> {
        let windrow = env::current_exe()?.with_file_name(format!("windrow{}", env::consts::EXE_SUFFIX));
        ensure!(
            windrow.exists(),
            "{} is missing; run `cargo xtask bench`, which builds it",
            windrow.display()
        );
        // Peers run in the temporary directory, so a relative path is resolved here. A bare name is looked
        // up.
        let python =
            if python.components().count() > 1 { std::path::absolute(python)? } else { python.to_owned() };
        Ok(Self { effort, directory: TempDir::new()?, windrow, python })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        fs::write(self.path(name), contents).with_context(|| format!("cannot write {name}"))
    }

    pub fn save(&self, name: &str, table: &OutputTable) -> Result<()> {
        Ok(table.save(self.path(name))?)
    }

    pub fn write_peer_input(&self, values: &[f64]) -> Result<()> {
        self.write(PEER_INPUT, values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
    }

    /// Runs `windrow` with space-separated `arguments`, and returns what it prints.
    pub fn run_windrow(&self, arguments: &str) -> Result<Vec<u8>> {
        self.capture_stdout(Command::new(&self.windrow).args(arguments.split_whitespace()))
            .with_context(|| format!("windrow {arguments}"))
    }

    /// Times the whole process of a command; `describe` reads its JSON.
    pub fn time_command(
        &self,
        arguments: &str,
        describe: impl Fn(&Value) -> Result<RunResult>,
    ) -> Result<Measurement> {
        let run = |seed| self.run_windrow(&format!("{arguments} --json --seed {seed}"));
        self.effort.measure(run, |stdout| describe(&serde_json::from_slice(&stdout)?))
    }

    /// Runs a script of `peers/`, which times itself.
    pub fn time_peer(&self, script: &str, arguments: &str) -> Result<Measurement> {
        let mut command = Command::new(&self.python);
        command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("peers").join(script));
        command.args(arguments.split_whitespace());
        command.args([
            format!("--repeats={}", self.effort.repeats),
            format!("--seconds={}", self.effort.seconds),
        ]);
        let stdout = self.capture_stdout(&mut command).with_context(|| format!("{script} {arguments}"))?;
        Ok(serde_json::from_slice(&stdout)?)
    }

    /// Runs an R script of `peers/` on one input file, and returns what it prints.
    pub fn run_r_peer(&self, rscript: &Path, script: &str, input: &str) -> Result<Vec<u8>> {
        let rscript =
            if rscript.components().count() > 1 { std::path::absolute(rscript)? } else { rscript.to_owned() };
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("peers").join(script);
        self.capture_stdout(Command::new(rscript).arg(path).arg(input))
            .with_context(|| format!("{script} {input}"))
    }

    pub fn check_python(&self) -> Result<()> {
        let result =
            self.capture_stdout(Command::new(&self.python).args(["-c", "import empiricaldist, numpy"]));
        result.map(drop).with_context(|| {
            format!(
                "{} cannot run the peers; install xtask/bench/peers/requirements.txt and give --python, or use --no-peers",
                self.python.display()
            )
        })
    }

    fn capture_stdout(&self, command: &mut Command) -> Result<Vec<u8>> {
        let output = command.current_dir(self.directory.path()).output()?;
        ensure!(
            output.status.success(),
            "{}: {}",
            output.status,
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(output.stdout)
    }
}

/// The number under `key` in a command's JSON.
pub fn get_number(object: &Value, key: &str) -> Result<f64> {
    object[key].as_f64().with_context(|| format!("no number {key:?} in {object}"))
}

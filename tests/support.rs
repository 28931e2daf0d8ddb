//! Runs the binary in a temporary directory, as a user would.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A path in the repository.
pub fn get_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A temporary directory that is the working directory of every command run in it.
pub struct Scratch(TempDir);

/// A finished command.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A directory with one file.
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let scratch = Self::new();
        scratch.write(name, contents);
        scratch
    }

    /// A directory with a copy of the repository's `data`.
    pub fn with_data() -> Self {
        let scratch = Self::new();
        for (name, contents) in read_files_recursively(&get_repository_path("data")) {
            scratch.write(&format!("data/{name}"), contents);
        }
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The `results.json` of the report in `directory`.
    pub fn results(&self, directory: &str) -> Value {
        serde_json::from_str(&self.read(&format!("{directory}/results.json"))).unwrap()
    }

    /// Runs `windrow` with these arguments, split as a shell would.
    pub fn run(&self, arguments: &str) -> Run {
        self.pipe("", arguments)
    }

    pub fn pipe(&self, input: &str, arguments: &str) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_windrow"));
        command.current_dir(self.0.path()).args(shlex::split(arguments).unwrap());
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // A command that rejects its options closes the pipe unread.
            scope.spawn(move || stdin.write_all(input.as_bytes()));
            child.wait_with_output().unwrap()
        });
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// The result of a command that must succeed.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json")).assert_success()).unwrap()
    }
}

impl Run {
    /// Standard output, after checking that the command succeeded.
    #[track_caller]
    pub fn assert_success(self) -> String {
        assert_eq!(self.status, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Checks for exit status 2, no output, and an error message that contains each of `fragments`.
    #[track_caller]
    pub fn assert_error(self, fragments: &[&str]) {
        assert_eq!((self.status, self.stdout.as_str()), (2, ""), "{}", self.stderr);
        assert_contains(&self.stderr, fragments);
    }
}

#[track_caller]
pub fn assert_contains(text: &str, fragments: &[&str]) {
    let unwrapped = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for fragment in fragments {
        assert!(unwrapped.contains(fragment), "no {fragment:?} in:\n{text}");
    }
}

#[track_caller]
pub fn assert_near(actual: &Value, expected: f64, tolerance: f64) {
    let actual = actual.as_f64().unwrap();
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

/// The code of each warning.
pub fn list_warning_codes(result: &Value) -> Vec<&str> {
    result["warnings"].as_array().unwrap().iter().map(|warning| warning["code"].as_str().unwrap()).collect()
}

#[track_caller]
pub fn assert_no_warnings(result: &Value) {
    assert_eq!(result["warnings"], Value::Array(Vec::new()));
}

/// Checks for a warning with this `code` whose message quotes each of `values`.
#[track_caller]
pub fn assert_warning(result: &Value, code: &str, values: &[&str]) {
    let is_match = |warning: &Value| {
        let message = warning["message"].as_str().unwrap();
        warning["code"] == code && values.iter().all(|value| message.contains(value))
    };
    let warnings = &result["warnings"];
    assert!(warnings.as_array().unwrap().iter().any(is_match), "no {code} with {values:?} in {warnings:#}");
}

/// The relative name and bytes of every file below `directory`, sorted.
pub fn read_files_recursively(directory: &Path) -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            let inner = read_files_recursively(&entry.path()).into_iter();
            files.extend(inner.map(|(rest, bytes)| (format!("{name}/{rest}"), bytes)));
        } else {
            files.push((name, fs::read(entry.path()).unwrap()));
        }
    }
    files.sort();
    files
}

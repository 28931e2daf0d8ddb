//! Standard output and standard error.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use windrow_api::report::terminal;

/// Writes a whole file, or standard output for `-`.
pub fn write_text(path: &Path, text: &str) -> Result<()> {
    let written = windrow_api::sheet::write_file(path, |output| output.write_all(text.as_bytes()));
    Ok(written.map_err(windrow_api::Error::from)?)
}

pub fn print_text(text: &str) -> Result<()> {
    write_text(Path::new("-"), text)
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
    print_text(&format!("{value:#}\n"))
}

/// For text that must stay out of standard output, which holds JSON or data.
pub fn print_to_stderr(text: &str) {
    // There is nowhere left to report a failure to write here.
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn print_error(error: &anyhow::Error) {
    let message = format!("error: {error:#}");
    print_to_stderr(
        &message.lines().map(|line| format!("{}\n", terminal::sanitize_text(line))).collect::<String>(),
    );
}

//! The study file that repeats a command, with copies of its inputs that hold only what was used.

use std::io::Read;
use std::path::Path;

use toml::Value;
use windrow_report::Attachment;
use windrow_sheet::TableKind;

use super::format::FORMAT_VERSION;
use crate::error::{Error, Result};
use crate::files::get_file_name;
use crate::request::command::Request;
use crate::request::options::{OptionKind, Setting};
use crate::run::Response;

/// The name of the study file in the report of a single analysis.
pub const STUDY_FILE: &str = "study.toml";

/// The files that let a report be repeated anywhere. None of them names a directory outside it.
pub(super) fn bundle_study(response: &Response) -> Result<Vec<Attachment>> {
    let (command, settings) = response.request.list_settings();
    let mut files = Vec::new();
    let mut lines = vec![
        "# Repeat this analysis with: windrow run study.toml --out FOLDER".to_owned(),
        format!("version = {FORMAT_VERSION}"),
        format!("seed = {}", to_scalar(&response.seed.to_string())),
        format!("\n[[analysis]]\ncommand = {}", Value::from(command)),
        format!("level = {}", Value::from(response.level.get())),
    ];
    for setting in &settings {
        let key = setting.option.key.as_str();
        if setting.values == setting.option.default.as_slice() || is_row_selector(key) {
            continue;
        }
        let convert = |text: &String| match setting.option.kind {
            OptionKind::Flag => Ok(Value::Boolean(true)),
            OptionKind::Path => {
                attach_input(response, setting, Path::new(text), &mut files).map(Value::String)
            }
            // Every line of a copy is data.
            OptionKind::Text if key == "keep-lines" => {
                Ok(format!("{}1-", &text[..text.find(':').map_or(0, |index| index + 1)]).into())
            }
            OptionKind::Text => Ok(to_scalar(text)),
        };
        let mut values = setting.values.iter().map(convert).collect::<Result<Vec<_>>>()?;
        lines.push(format!(
            "{key} = {}",
            if values.len() == 1 { values.remove(0) } else { Value::Array(values) }
        ));
    }
    files.push(Attachment { name: STUDY_FILE.to_owned(), bytes: (lines.join("\n") + "\n").into_bytes() });
    Ok(files)
}

/// Whether an option chooses among an input's rows or columns. The copies have the chosen ones alone.
fn is_row_selector(key: &str) -> bool {
    key.ends_with("worksheet") || ["where", "except", "skip-lines", "hidden-rows"].contains(&key)
}

/// The options that name a table of this kind. One workbook may hold the sheet, the roster and the blocks.
fn get_option_keys(kind: TableKind) -> &'static [&'static str] {
    match kind {
        TableKind::Roster => &["roster"],
        TableKind::BlockTable => &["blocks"],
        TableKind::Sizes => &["sizes"],
        TableKind::Grades => &["grades"],
        TableKind::Deliveries => &["actual"],
        TableKind::History => &["history"],
        _ => &["data", "pilot"],
    }
}

/// Adds the copy of an input to `files`, and returns its path in the report. An output keeps only its name.
fn attach_input(
    response: &Response,
    setting: &Setting,
    path: &Path,
    files: &mut Vec<Attachment>,
) -> Result<String> {
    let key = setting.option.key.as_str();
    if let Some(input) = response.inputs.iter().find(|input| key == "model" && input.path == path) {
        let (name, mut bytes) = ("inputs/model.json".to_owned(), Vec::new());
        std::io::copy(&mut input.source.reader(), &mut bytes).map_err(Error::from_io("read", path))?;
        files.push(Attachment { name: name.clone(), bytes });
        return Ok(name);
    }
    let mut layouts = response.result.as_outcome().get_layouts().iter();
    // A saved forecast is no table, and is copied whole. It is the first input of a review.
    if let (Request::Review(_), "data", Some(input)) = (&response.request, key, response.inputs.first()) {
        let (name, mut bytes) = ("inputs/forecast.json".to_owned(), Vec::new());
        input.source.reader().read_to_end(&mut bytes).map_err(Error::from_io("read", path))?;
        files.push(Attachment { name: name.clone(), bytes });
        return Ok(name);
    }
    let input = response.inputs.iter().find(|input| input.path == path).and_then(|input| {
        let layout = layouts
            .find(|layout| get_option_keys(layout.kind).contains(&key) && layout.is_from(&input.source));
        Some((&input.source, layout?))
    });
    let Some((source, layout)) = input else { return Ok(get_file_name(path)) };
    let mut bytes = Vec::new();
    layout.write_used_columns(source, &mut bytes).map_err(Error::from_io("read", source.name()))?;
    let suffix = if setting.values.len() > 1 { format!("-{}", files.len() + 1) } else { String::new() };
    let name = format!("inputs/{key}{suffix}.csv");
    files.push(Attachment { name: name.clone(), bytes });
    Ok(name)
}

/// A bare number only if it reads back as the same text: a column called `007` stays a string.
fn to_scalar(text: &str) -> Value {
    match text.parse::<Value>() {
        Ok(number @ (Value::Integer(_) | Value::Float(_))) if number.to_string() == text => number,
        _ => Value::from(text),
    }
}

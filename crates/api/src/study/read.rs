//! Reads a study file, with a line number in every error.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use serde_json::Map;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use windrow_dist::Level;

use super::format::{FORMAT_VERSION, StepKeys, StudyKeys, list_keys};
use super::{Step, Study};
use crate::context::DEFAULT_SEED;
use crate::error::{Error, Result, compute_edit_distance, format_unknown};
use crate::files::read_text;
use crate::request::Request;
use crate::request::options::{CommandSpec, format_scalar, list_commands};
use crate::request::style::OptionStyle;

const MAX_ANALYSES: usize = 1000;
const MAX_STUDY_BYTES: usize = 4 << 20;

type Value<'a> = Spanned<DeValue<'a>>;

impl Study {
    /// Reads and validates the whole file, so that an error in the last analysis is found before the first runs.
    ///
    /// # Errors
    /// If the file cannot be read, or is not a valid study of a version that this release reads.
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path, "study file", MAX_STUDY_BYTES)?;
        Reader { path, text: &text }.read_study()
    }
}

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
}

impl Reader<'_> {
    fn make_error(&self, span: Range<usize>, reason: impl Display) -> Error {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        Error::in_format(self.path, Some(line as u64), reason)
    }

    fn read_study(&self) -> Result<Study> {
        let table = DeTable::parse(self.text).map_err(|error| {
            self.make_error(
                error.span().unwrap_or_default(),
                format!("this is not valid TOML: {}", error.message()),
            )
        })?;
        let table = table.get_ref();
        // A newer format may have keys that this release lacks, so the version is checked first.
        let version = self.parse_optional(table, "version", check_version)?;
        self.check_keys(table, &list_keys::<StudyKeys>())?;
        if version.is_none() {
            return Err(self.make_error(
                0..0,
                format!("the version is missing; start with `version = {FORMAT_VERSION}`"),
            ));
        }
        let parse_seed = |text: &str| text.parse().map_err(|_| "it must be a whole number, 0 or more");
        let level = self.parse_optional(table, "level", str::parse::<Level>)?.unwrap_or_default();
        Ok(Study {
            title: self.parse_optional(table, "title", str::parse)?,
            about: self.parse_optional(table, "about", str::parse)?,
            seed: self.parse_optional(table, "seed", parse_seed)?.unwrap_or(DEFAULT_SEED),
            base_directory: self.path.parent().unwrap_or(Path::new("")).to_owned(),
            steps: self.read_steps(table, level)?,
        })
    }

    fn check_keys(&self, table: &DeTable, valid: &[String]) -> Result<()> {
        match table.keys().find(|key| valid.iter().all(|known| known != key.get_ref())) {
            Some(key) => Err(self.make_error(key.span(), format_unknown("key", key.get_ref(), valid))),
            None => Ok(()),
        }
    }

    fn read_steps(&self, study: &DeTable, level: Level) -> Result<Vec<Step>> {
        let entries = match study.get("analysis") {
            Some(entry) => entry.get_ref().as_array().map_or(std::slice::from_ref(entry), |list| list),
            None => &[],
        };
        if entries.is_empty() {
            let reason = "it has no analysis; add an [[analysis]] table with a `command`";
            return Err(Error::in_format(self.path, None, reason));
        }
        if let Some(extra) = entries.get(MAX_ANALYSES) {
            return Err(self.make_error(
                extra.span(),
                format!("a study holds at most {MAX_ANALYSES} analyses; split it"),
            ));
        }
        let step_keys = [vec!["command".to_owned()], list_keys::<StepKeys>()].concat();
        let mut steps = Vec::new();
        for entry in entries {
            steps.push(self.read_step(entry, &step_keys, level, &steps)?);
        }
        Ok(steps)
    }

    fn read_step(&self, entry: &Value, step_keys: &[String], level: Level, earlier: &[Step]) -> Result<Step> {
        let Some(table) = entry.get_ref().as_table() else {
            return Err(self.make_error(entry.span(), "an analysis is a table; start it with [[analysis]]"));
        };
        let command = self.read_command(entry, table, step_keys)?;
        let option_keys = command.options.iter().map(|option| &option.key);
        self.check_keys(table, &step_keys.iter().chain(option_keys.clone()).cloned().collect::<Vec<_>>())?;

        let options =
            option_keys.filter_map(|key| Some((key.clone(), convert_value(table.get(key.as_str())?))));
        let request = Request::from_options(&command.name, &options.collect()).map_err(|error| {
            let value = error.option().and_then(|key| table.get(key)).unwrap_or(entry);
            self.make_error(value.span(), OptionStyle::Key.apply(&error.to_string()))
        })?;
        Ok(Step {
            name: self.read_name(table, &command.name, earlier)?,
            title: self.parse_optional(table, "title", str::parse)?,
            level: self.parse_optional(table, "level", str::parse)?.unwrap_or(level),
            request,
        })
    }

    fn read_command(
        &self,
        entry: &Value,
        table: &DeTable,
        step_keys: &[String],
    ) -> Result<&'static CommandSpec> {
        if let Some(command) = self.parse_optional(table, "command", CommandSpec::find)? {
            return Ok(command);
        }
        // A misspelt `command` is best reported as an unknown key, on its own line.
        if let Some(key) = table.keys().find(|key| compute_edit_distance(key.get_ref(), "command") <= 2) {
            return Err(self.make_error(key.span(), format_unknown("key", key.get_ref(), step_keys)));
        }
        let names: Vec<_> = list_commands().iter().map(|command| command.name.as_str()).collect();
        Err(self.make_error(
            entry.span(),
            format!("this analysis needs a `command`: one of {}", names.join(", ")),
        ))
    }

    /// The stated name, or else the command's, numbered from its second use.
    fn read_name(&self, table: &DeTable, command: &str, earlier: &[Step]) -> Result<String> {
        let is_free = |name: &str| earlier.iter().all(|step| step.name != name);
        let stated = self.parse_optional(table, "name", |name| match name {
            "" => Err("it is empty; give a name or leave the key out"),
            name if is_free(name) => Ok(name.to_owned()),
            _ => Err("an earlier analysis has that name; choose another"),
        })?;
        let mut numbered = std::iter::once(command.to_owned()).chain((2..).map(|n| format!("{command}-{n}")));
        Ok(stated.or_else(|| numbered.find(|name| is_free(name))).unwrap_or_default())
    }

    fn parse_optional<T, E: Display>(
        &self,
        table: &DeTable,
        key: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        let Some(value) = table.get(key) else { return Ok(None) };
        let parsed = format_scalar(&convert_value(value))
            .and_then(|text| parse(&text).map_err(|error| error.to_string()));
        parsed.map(Some).map_err(|reason| self.make_error(value.span(), format!("in `{key}`, {reason}")))
    }
}

fn check_version(text: &str) -> Result<(), String> {
    match text.parse::<i64>() {
        Ok(FORMAT_VERSION) => Ok(()),
        Ok(newer) if newer > FORMAT_VERSION => Err(format!(
            "study version {newer} is newer than this Windrow reads ({FORMAT_VERSION}); upgrade Windrow"
        )),
        _ => Err(format!("there is no such study version; write `version = {FORMAT_VERSION}`")),
    }
}

/// Numbers and dates become the text that was written, which is what an option parses.
fn convert_value(value: &Value) -> serde_json::Value {
    match value.get_ref() {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Float(number) => number.as_str().into(),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
            .map_or_else(|_| number.to_string(), |number| number.to_string())
            .into(),
        DeValue::Datetime(date) => date.to_string().into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Array(items) => items.iter().map(convert_value).collect(),
        DeValue::Table(pairs) => pairs
            .iter()
            .map(|(key, value)| (key.get_ref().to_string(), convert_value(value)))
            .collect::<Map<_, _>>()
            .into(),
    }
}

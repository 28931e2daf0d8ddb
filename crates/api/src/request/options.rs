//! Requests as options by name, which is how study files and Python state them and how reports record them.

use std::path::Path;
use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use super::command::Request;
use crate::error::{Error, OptionErrorKind, Result, format_unknown};
use crate::files::get_file_name;

/// One command, as its request type declares it.
#[derive(Clone, Debug)]
pub struct CommandSpec {
    /// As in `estimate`.
    pub name: String,
    /// One line of help.
    pub description: String,
    /// Its options.
    pub options: Vec<OptionSpec>,
}

/// One option of a command.
#[derive(Clone, Debug)]
pub struct OptionSpec {
    /// The flag without its dashes, as in `trees-per-row`. The positional argument is `data`.
    pub key: String,
    /// Its help text.
    pub description: String,
    /// The type of its values.
    pub kind: OptionKind,
    /// Whether it takes a list of values.
    pub is_repeatable: bool,
    /// The value that it has when it is not given.
    pub default: Option<String>,
}

/// The type of an option's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionKind {
    /// True or false.
    Flag,
    /// An input or an output.
    Path,
    /// A number or text.
    Text,
}

/// An option that has a value.
#[derive(Clone, Debug)]
pub struct Setting {
    /// Which option.
    pub option: &'static OptionSpec,
    /// As the user wrote them.
    pub values: Vec<String>,
}

impl Setting {
    /// The values as a report shows them. Paths lose their directory, so that it reads the same anywhere.
    pub fn format_values(&self) -> String {
        let format = |value: &String| match self.option.kind {
            OptionKind::Path => get_file_name(Path::new(value)),
            OptionKind::Flag | OptionKind::Text => value.clone(),
        };
        self.values.iter().map(format).collect::<Vec<_>>().join("; ")
    }
}

/// The schema of [`Request`] with no references, so that each option's schema is whole.
pub(crate) fn generate_request_schema() -> Value {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Request>().to_value()
}

/// Every command with its options.
pub fn list_commands() -> &'static [CommandSpec] {
    static COMMANDS: LazyLock<Vec<CommandSpec>> = LazyLock::new(|| {
        let get_text = |value: &Value| value.as_str().unwrap_or_default().replace('\n', " ");
        let to_option = |(key, schema): (&String, &Value)| {
            let item = schema.get("items").unwrap_or(schema);
            OptionSpec {
                key: key.clone(),
                description: get_text(&schema["description"]),
                kind: match item {
                    _ if item["type"] == "boolean" => OptionKind::Flag,
                    _ if item["format"] == "path" => OptionKind::Path,
                    _ => OptionKind::Text,
                },
                is_repeatable: schema["type"] == "array",
                default: Some(get_text(&schema["default"])).filter(|text| !text.is_empty()),
            }
        };
        let to_command = |schema: &Value| {
            let properties = schema["properties"].as_object().into_iter().flatten();
            CommandSpec {
                name: get_text(&schema["properties"]["command"]["const"]),
                description: get_text(&schema["description"]),
                options: properties.filter(|(key, _)| *key != "command").map(to_option).collect(),
            }
        };
        generate_request_schema()["oneOf"].as_array().into_iter().flatten().map(to_command).collect()
    });
    &COMMANDS
}

impl CommandSpec {
    /// The command of this name.
    ///
    /// # Errors
    /// If there is none.
    pub fn find(name: &str) -> Result<&'static Self> {
        list_commands().iter().find(|command| command.name == name).ok_or_else(|| {
            let names: Vec<_> = list_commands().iter().map(|command| &command.name).collect();
            Error::invalid_option("command", format_unknown("command", name, &names))
        })
    }

    /// The option with this key.
    ///
    /// # Errors
    /// If there is none.
    pub fn find_option(&self, key: &str) -> Result<&OptionSpec> {
        self.options.iter().find(|option| option.key == key).ok_or_else(|| {
            let valid = self.options.iter().map(|option| option.key.clone()).collect();
            Error::in_option(key, OptionErrorKind::Unknown { valid })
        })
    }
}

impl OptionSpec {
    /// The value in the form that the request's field deserialises from: a boolean, text or a list of texts.
    fn normalise_value(&self, value: &Value) -> Result<Value, String> {
        match value {
            Value::Bool(_) if self.kind == OptionKind::Flag => Ok(value.clone()),
            _ if self.kind == OptionKind::Flag => Err("it must be true or false, without quotes".to_owned()),
            Value::Array(items) if self.is_repeatable => items.iter().map(format_scalar).collect(),
            Value::Object(pairs) if self.is_repeatable => Ok(format_pairs(pairs)?.into()),
            _ if self.is_repeatable => Ok(json!([format_scalar(value)?])),
            _ => Ok(format_scalar(value)?.into()),
        }
    }
}

pub(crate) fn format_scalar(value: &Value) -> Result<String, String> {
    let actual = match value {
        Value::String(text) => return Ok(text.clone()),
        Value::Number(number) => return Ok(number.to_string()),
        Value::Null => "an empty value",
        Value::Bool(_) => "a boolean",
        Value::Array(_) => "a list",
        Value::Object(_) => "a table",
    };
    Err(format!("it takes one number or text, not {actual}"))
}

/// A table as NAME=VALUE texts. TOML nests a bare `count.mean`, so the dots are put back.
fn format_pairs(pairs: &Map<String, Value>) -> Result<Vec<String>, String> {
    let mut texts = Vec::new();
    for (name, value) in pairs {
        match value {
            Value::Object(inner) => {
                texts.extend(format_pairs(inner)?.iter().map(|rest| format!("{name}.{rest}")))
            }
            _ => texts.push(format!("{name}={}", format_scalar(value)?)),
        }
    }
    Ok(texts)
}

impl Request {
    /// A validated request from options by key. A repeatable option takes one value, a list, or a table of
    /// `NAME=VALUE` pairs. A null is an option that is not given.
    ///
    /// # Errors
    /// If the command or a key is unknown, a value is invalid, or [`validate`](Self::validate) fails.
    pub fn from_options(command: &str, options: &Map<String, Value>) -> Result<Self> {
        let spec = CommandSpec::find(command)?;
        let to_error = |key: &str, reason| Error::in_option(key, OptionErrorKind::Unparsable(reason));
        let mut normalised = Map::new();
        for (key, value) in options {
            let option = spec.find_option(key)?;
            if !value.is_null() {
                normalised.insert(
                    key.clone(),
                    option.normalise_value(value).map_err(|reason| to_error(key, reason))?,
                );
            }
        }
        let deserialize = |options: Value| Self::deserialize_command(command, &options).transpose();
        match deserialize(normalised.clone().into()) {
            Ok(Some(request)) => request.validate().map(|()| request),
            // `flatten` loses the path of an error. Every field has a default, so each key can be tried alone.
            _ => Err(normalised
                .iter()
                .find_map(|(key, value)| {
                    Some(to_error(key, deserialize(json!({ key: value })).err()?.to_string()))
                })
                .unwrap_or_else(|| to_error("command", format!("the options of {command} cannot be read")))),
        }
    }

    /// The command, and every option that has a value, in the order of the command's help.
    pub fn list_settings(&self) -> (&'static str, Vec<Setting>) {
        let options = json!(self);
        let Ok(spec) = CommandSpec::find(options["command"].as_str().unwrap_or_default()) else {
            return ("", Vec::new());
        };
        let to_setting = |(key, value): (&String, &Value)| {
            let values: Vec<String> = match value {
                Value::Bool(true) => vec!["true".to_owned()],
                Value::Array(items) => items.iter().flat_map(format_scalar).collect(),
                other => format_scalar(other).into_iter().collect(),
            };
            let option = spec.options.iter().find(|option| option.key == *key)?;
            (!values.is_empty()).then_some(Setting { option, values })
        };
        (&spec.name, options.as_object().into_iter().flatten().filter_map(to_setting).collect())
    }
}

/// From a map with `command` and that command's options, as [`Request::from_options`] takes them.
impl<'de> Deserialize<'de> for Request {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut options = Map::deserialize(deserializer)?;
        let command =
            options.shift_remove("command").ok_or_else(|| serde::de::Error::missing_field("command"))?;
        Self::from_options(command.as_str().unwrap_or_default(), &options).map_err(serde::de::Error::custom)
    }
}

//! The keys of a study file, and its JSON Schema.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::request::options::generate_request_schema;

/// The study format that this release writes, and the newest that it reads.
pub(super) const FORMAT_VERSION: i64 = 1;

/// A Windrow study: analyses to run together, in a TOML file.
#[derive(JsonSchema)]
#[schemars(title = "Windrow study", deny_unknown_fields)]
#[expect(dead_code, reason = "the reader takes values from the TOML tree, which has their line numbers")]
pub(super) struct StudyKeys {
    /// The version of this format
    #[schemars(range(min = 1, max = FORMAT_VERSION))]
    version: i64,
    /// The report's heading
    title: Option<String>,
    /// A paragraph under the title, such as where the data came from
    about: Option<String>,
    /// Seed of the random draws
    seed: Option<String>,
    /// Probability of every range, such as 0.95 or 95%
    level: Option<String>,
    /// The analyses, in the order of the report
    analysis: Vec<Value>,
}

/// The keys that every analysis has besides its command's options.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "the reader takes values from the TOML tree, which has their line numbers")]
pub(super) struct StepKeys {
    /// Its key in results.json and in a baseline [default: the command]
    name: Option<String>,
    /// The heading of its section
    title: Option<String>,
    /// Probability of its ranges [default: the study's]
    level: Option<String>,
}

fn generate_schema<T: JsonSchema>() -> Value {
    SchemaSettings::default().into_generator().into_root_schema_for::<T>().to_value()
}

pub(super) fn list_keys<T: JsonSchema>() -> Vec<String> {
    generate_schema::<T>()["properties"]
        .as_object()
        .into_iter()
        .flat_map(|keys| keys.keys().cloned())
        .collect()
}

/// The JSON Schema of a study file, for an editor to check and complete it.
pub fn generate_study_schema() -> Value {
    let mut commands = generate_request_schema()["oneOf"].take();
    for command in commands.as_array_mut().into_iter().flatten() {
        if let Some(properties) = command["properties"].as_object_mut() {
            properties
                .extend(generate_schema::<StepKeys>()["properties"].as_object().cloned().unwrap_or_default());
            properties.values_mut().for_each(accept_shorthands);
        }
        command["additionalProperties"] = false.into();
    }
    let mut study = generate_schema::<StudyKeys>();
    study["properties"]
        .as_object_mut()
        .into_iter()
        .flatten()
        .for_each(|(_, property)| accept_shorthands(property));
    study["properties"]["analysis"]["items"] = json!({ "oneOf": commands });
    study["properties"]["analysis"]["type"] = "array".into();
    study
}

/// Text may be written as a number, and a list as one value or as a table of pairs. TOML has no null.
fn accept_shorthands(property: &mut Value) {
    let Some(schema) = property.as_object_mut() else { return };
    schema.retain(|key, value| key != "default" || value.as_str().is_some_and(|text| !text.is_empty()));
    match schema.get("type").map(|kind| kind.get(0).unwrap_or(kind)).and_then(Value::as_str) {
        Some("string") => schema["type"] = json!(["string", "number"]),
        Some("array") => {
            schema["type"] = json!(["array", "string", "number", "object"]);
            schema.get_mut("items").into_iter().for_each(accept_shorthands);
        }
        _ => {}
    }
}

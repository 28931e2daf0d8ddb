//! A warning as a code and a message.

use schemars::JsonSchema;
use serde::Serialize;

/// A warning, ready to show.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Warning {
    /// A stable name in kebab case, for scripts.
    pub code: &'static str,
    /// What is wrong and what to do about it.
    pub message: String,
}

impl Warning {
    /// From a typed warning's code and its display form.
    pub fn new(code: &'static str, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }

    /// The same, naming the file that it is about.
    #[must_use]
    pub fn in_file(self, file: &str) -> Self {
        Self::new(self.code, format!("{file}, {}", self.message))
    }
}

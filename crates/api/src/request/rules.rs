//! Rules between options, which every front end shares.

use serde::Serialize;
use serde_json::Value;

use crate::error::{Error, OptionErrorKind, Result};

/// Which options of a request are given, by key.
pub(crate) struct Rules(Value);

impl Rules {
    pub fn new(options: &impl Serialize) -> Self {
        Self(serde_json::to_value(options).unwrap_or_default())
    }

    fn is_given(&self, option: &str) -> bool {
        debug_assert!(self.0.get(option).is_some(), "there is no option {option}");
        match &self.0[option] {
            Value::Null | Value::Bool(false) => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            _ => true,
        }
    }

    /// Exactly one of `options` is given.
    pub fn require_one(&self, options: &[&'static str]) -> Result<()> {
        match options.iter().position(|option| self.is_given(option)) {
            Some(index) => self.exclude(options[index], &options[index + 1..]),
            None => Err(Error::in_option(
                options[0],
                OptionErrorKind::Missing { alternatives: options[1..].to_vec() },
            )),
        }
    }

    /// If `option` is given, none of `others` is.
    pub fn exclude(&self, option: &str, others: &[&'static str]) -> Result<()> {
        let conflict = others.iter().find(|other| self.is_given(option) && self.is_given(other));
        conflict.map_or(Ok(()), |other| Err(Error::in_option(option, OptionErrorKind::Conflicts(other))))
    }

    /// If `option` is given, all of `others` are.
    pub fn require_with(&self, option: &str, others: &[&'static str]) -> Result<()> {
        let missing = others.iter().find(|other| self.is_given(option) && !self.is_given(other));
        missing.map_or(Ok(()), |other| Err(Error::in_option(option, OptionErrorKind::Requires(other))))
    }
}

/// The value of an option that has no default.
pub(crate) fn require<'a, T>(option: &str, value: &'a Option<T>) -> Result<&'a T> {
    value
        .as_ref()
        .ok_or_else(|| Error::in_option(option, OptionErrorKind::Missing { alternatives: Vec::new() }))
}

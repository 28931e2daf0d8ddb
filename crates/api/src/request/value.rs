//! The types of option values.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt::{self, Display};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A value with the text that it was parsed from, which reports and baselines record as the user wrote it.
#[derive(Clone, Debug)]
pub struct Parsed<T> {
    value: T,
    text: String,
}

impl<T> Deref for Parsed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: FromStr<Err: Display>> FromStr for Parsed<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self { value: parse_text(text)?, text: text.to_owned() })
    }
}

impl<T: Display> From<T> for Parsed<T> {
    fn from(value: T) -> Self {
        Self { text: value.to_string(), value }
    }
}

impl<T: Default + Display> Default for Parsed<T> {
    fn default() -> Self {
        T::default().into()
    }
}

impl<T> Display for Parsed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl<T> Serialize for Parsed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map_err(|reason| serde::de::Error::custom(format!("in {text:?}, {reason}")))
    }
}

impl<T> JsonSchema for Parsed<T> {
    fn schema_name() -> Cow<'static, str> {
        "Parsed".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

/// The value of an optional option.
pub(crate) fn get_value<T: Clone>(option: &Option<Parsed<T>>) -> Option<T> {
    option.as_deref().cloned()
}

fn parse_text<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

/// A file, `-` for a standard stream, or the name of an input in the [`RunContext`](crate::RunContext).
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct FilePath(pub PathBuf);

impl Deref for FilePath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl From<OsString> for FilePath {
    fn from(path: OsString) -> Self {
        Self(path.into())
    }
}

impl From<&str> for FilePath {
    fn from(path: &str) -> Self {
        Self(path.into())
    }
}

/// Lossy, so that a path that is not UTF-8 can still be shown in a report.
impl Serialize for FilePath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0.display())
    }
}

impl JsonSchema for FilePath {
    fn schema_name() -> Cow<'static, str> {
        "FilePath".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "path" })
    }
}

#[cfg(feature = "clap")]
impl clap::builder::ValueParserFactory for FilePath {
    type Parser = clap::builder::ValueParser;

    fn value_parser() -> Self::Parser {
        use clap::builder::{PathBufValueParser, TypedValueParser};
        PathBufValueParser::new().map(Self).into()
    }
}

/// A value of the form `NAME=VALUE`.
#[derive(Clone, Debug)]
pub struct Named<T, N = String> {
    /// What precedes the first equals sign.
    pub name: N,
    /// What follows it.
    pub value: T,
}

impl<T: FromStr<Err: Display>, N: FromStr<Err: Display>> FromStr for Named<T, N> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pair = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
        let (name, value) = pair.ok_or("write a name, an equals sign and a value, as NAME=VALUE")?;
        Ok(Self { name: parse_text(name.trim())?, value: parse_text(value.trim())? })
    }
}

/// A value of the form `[BLOCK=]VALUE`. The last `=` divides them, since only the name can hold one.
#[derive(Clone, Debug)]
pub struct ByBlock<T> {
    /// Empty for the whole farm.
    pub block: String,
    /// The block's value.
    pub value: T,
}

impl<T: FromStr<Err: Display>> FromStr for ByBlock<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (block, value) = text.rsplit_once('=').unwrap_or(("", text));
        Ok(Self { block: block.trim().to_owned(), value: parse_text(value)? })
    }
}

impl<T: Display> Display for ByBlock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.block.is_empty() { "" } else { "=" };
        write!(f, "{}{separator}{}", self.block, self.value)
    }
}

/// A whole number, as people type it: `1800`, `1,800`, `1_800` or `1e6`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count(pub u64);

impl Count {
    /// Saturates, so that the limit of whatever is counted applies.
    pub fn to_usize(self) -> usize {
        self.0.try_into().unwrap_or(usize::MAX)
    }
}

impl FromStr for Count {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut groups = text.trim().split([',', '_', ' ']);
        let first = groups.next().unwrap_or_default();
        let is_grouped = groups.clone().all(|group| group.len() == 3);
        // `1.800` is 1,800 with a decimal comma, and no whole number with a decimal point.
        let is_ambiguous = text.contains('.') && !text.contains(['e', 'E']);
        let number = groups.fold(first.to_owned(), |digits, group| digits + group).parse::<f64>().ok();
        match number.filter(|number| is_grouped && !is_ambiguous && *number >= 0.0 && number.fract() == 0.0) {
            Some(number) if number < u64::MAX as f64 => Ok(Self(number as u64)),
            Some(_) => Err("that is far too many"),
            None => Err("write a whole number, such as 1800"),
        }
    }
}

impl Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn count_accepts_digit_groups_and_rejects_ambiguous_text() {
        for text in ["1800", "1,800", " 1_800", "1 800", "1.8e3"] {
            assert_eq!(text.parse(), Ok(Count(1800)), "{text}");
        }
        for text in ["1.800", "1.000", "18,00", "-5", "many", "", "inf", "NaN", "1e-1", "1e30"] {
            assert!(text.parse::<Count>().is_err(), "{text}");
        }
    }
}

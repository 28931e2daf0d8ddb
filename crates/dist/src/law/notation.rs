//! Parses and formats the notation: `law = number | name "(" law ("," law)* ")"`.

use std::{fmt, str::FromStr};

use super::family::{Family, Law, SIGNATURES, Signature};
use super::nested::{NestedLaw, Node};
use crate::error::{Error, NotationErrorKind, ShortestFloat};

/// Other names in common use, without punctuation, for families with the same parameters.
const ALIASES: [(&str, &str); 5] = [
    ("gaussian", "normal"),
    ("n", "normal"),
    ("t", "student-t"),
    ("invgamma", "inverse-gamma"),
    ("fixed", "constant"),
];
/// The least Jaro similarity at which a name is suggested.
const MIN_SUGGESTION_SIMILARITY: f64 = 0.7;
/// The typographic minus, which comes with numbers pasted from documents.
const UNICODE_MINUS: char = '\u{2212}';

fn normalise_name(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn find_family(name: &str) -> Result<&'static Signature, NotationErrorKind> {
    let key = normalise_name(name);
    let key = ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key, |(_, name)| normalise_name(name));
    SIGNATURES.iter().find(|signature| normalise_name(signature.name) == key).ok_or_else(|| {
        let scored = SIGNATURES
            .iter()
            .map(|signature| (strsim::jaro(&key, &normalise_name(signature.name)), signature));
        let nearest = scored
            .filter(|(score, _)| *score >= MIN_SUGGESTION_SIMILARITY)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let candidates = nearest.map_or_else(Family::notations, |(_, signature)| vec![signature.usage()]);
        NotationErrorKind::UnknownFamily { name: name.trim().to_owned(), candidates }
    })
}

struct Parser<'a> {
    text: &'a str,
    /// The unparsed suffix of `text`, without leading whitespace.
    rest: &'a str,
    allows_nesting: bool,
}

impl<'a> Parser<'a> {
    fn parse(text: &'a str, allows_nesting: bool) -> Result<NestedLaw, Error> {
        if text.chars().nth(NestedLaw::MAX_LENGTH).is_some() {
            return Err(Error::Notation {
                position: NestedLaw::MAX_LENGTH + 1,
                kind: NotationErrorKind::TooLong(NestedLaw::MAX_LENGTH),
            });
        }
        let mut parser = Self { text, rest: text.trim_start(), allows_nesting };
        let law = parser.parse_law(0)?;
        if parser.rest.is_empty() { Ok(law) } else { Err(parser.unexpected_token_error("the end")) }
    }

    /// An error at the start of the suffix `rest`.
    fn error_at(&self, rest: &str, kind: NotationErrorKind) -> Error {
        Error::Notation { position: self.text[..self.text.len() - rest.len()].chars().count() + 1, kind }
    }

    fn unexpected_token_error(&self, expected: &'static str) -> Error {
        self.error_at(self.rest, NotationErrorKind::Unexpected { expected, actual: self.rest.chars().next() })
    }

    fn take_while(&mut self, predicate: impl Fn(char) -> bool) -> &'a str {
        let (token, rest) = self.rest.split_at(self.rest.find(|c| !predicate(c)).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        token
    }

    fn consume(&mut self, symbol: char) -> bool {
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    /// Parses a law at nesting `depth`.
    fn parse_law(&mut self, depth: usize) -> Result<NestedLaw, Error> {
        let start = self.rest;
        if !start.starts_with(char::is_alphabetic) {
            return self.parse_number(depth);
        }
        let name = self.take_while(|c| c.is_alphabetic() || c.is_whitespace() || matches!(c, '-' | '_'));
        if depth > 0 && !self.rest.starts_with('(') {
            return Err(self.error_at(start, NotationErrorKind::Number(name.trim().to_owned())));
        }
        let signature = find_family(name).map_err(|kind| self.error_at(start, kind))?;
        if depth > 0 && !self.allows_nesting {
            return Err(self.error_at(start, NotationErrorKind::Nested));
        }
        if depth == NestedLaw::MAX_DEPTH {
            return Err(self.error_at(start, NotationErrorKind::TooDeep(NestedLaw::MAX_DEPTH)));
        }
        let parameters = if self.rest.is_empty() { Vec::new() } else { self.parse_parameters(depth + 1)? };
        if parameters.len() != signature.parameters.len() {
            let kind =
                NotationErrorKind::ParameterCount { usage: signature.usage(), actual: parameters.len() };
            return Err(self.error_at(start, kind));
        }
        NestedLaw::new(signature, parameters)
    }

    fn parse_parameters(&mut self, depth: usize) -> Result<Vec<NestedLaw>, Error> {
        if !self.consume('(') {
            return Err(self.unexpected_token_error("'('"));
        }
        let mut parameters = Vec::new();
        while !self.consume(')') {
            if !parameters.is_empty() && !self.consume(',') {
                return Err(self.unexpected_token_error("',' or ')'"));
            }
            parameters.push(self.parse_law(depth)?);
        }
        Ok(parameters)
    }

    fn parse_number(&mut self, depth: usize) -> Result<NestedLaw, Error> {
        let start = self.rest;
        let token = self.take_while(|c| c.is_alphanumeric() || matches!(c, '.' | '+' | '-' | UNICODE_MINUS));
        if token.is_empty() {
            return Err(self.unexpected_token_error(if depth == 0 {
                "a distribution such as normal(80,8)"
            } else {
                "a number"
            }));
        }
        let law = token.replace(UNICODE_MINUS, "-").parse().ok().and_then(|value| Law::constant(value).ok());
        law.map(NestedLaw::from)
            .ok_or_else(|| self.error_at(start, NotationErrorKind::Number(token.to_owned())))
    }
}

impl FromStr for NestedLaw {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Parser::parse(text, true)
    }
}

impl FromStr for Law {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let law = Parser::parse(text, false)?;
        law.as_fixed().copied().ok_or(Error::Notation { position: 1, kind: NotationErrorKind::Nested })
    }
}

fn write_call(
    f: &mut fmt::Formatter<'_>,
    signature: &Signature,
    parameters: impl IntoIterator<Item: fmt::Display>,
) -> fmt::Result {
    let texts =
        parameters.into_iter().take(signature.parameters.len()).map(|parameter| parameter.to_string());
    write!(f, "{}({})", signature.name, texts.collect::<Vec<_>>().join(","))
}

impl fmt::Display for Law {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Family::Constant { value } = self.0 {
            return ShortestFloat(value).fmt(f);
        }
        let (signature, values) = self.0.parts();
        write_call(f, signature, values.map(ShortestFloat))
    }
}

impl fmt::Display for NestedLaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Node::Fixed(law) => law.fmt(f),
            Node::Random(signature, parameters) => write_call(f, signature, parameters),
        }
    }
}

macro_rules! impl_string_conversions {
    ($($law:ty),+) => {$(
        impl TryFrom<String> for $law {
            type Error = Error;

            fn try_from(text: String) -> Result<Self, Error> {
                text.parse()
            }
        }

        impl From<$law> for String {
            fn from(law: $law) -> Self {
                law.to_string()
            }
        }
    )+};
}

impl_string_conversions!(Law, NestedLaw);

//! How each front end spells an option in a message.

use super::options::list_commands;

/// How a front end spells an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionStyle {
    /// `--trees-per-row`, on the command line. Messages are written in this style.
    Flag,
    /// `` `trees-per-row` ``, in a study file.
    Key,
    /// `` `trees_per_row=` ``, in a Python call.
    Keyword,
}

impl OptionStyle {
    /// `message` with each option in this style. Text in double quotes is the user's own, and is kept.
    pub fn apply(self, message: &str) -> String {
        let is_option = |key: &str| list_commands().iter().any(|command| command.find_option(key).is_ok());
        let mut is_quoted = false;
        let mut restyle = |word: &str| {
            let flag = word.strip_prefix("--").filter(|_| !is_quoted).unwrap_or_default();
            let (key, rest) =
                flag.split_at(flag.find(|c: char| !c.is_ascii_lowercase() && c != '-').unwrap_or(flag.len()));
            is_quoted ^= (word.matches('"').count() - word.matches("\\\"").count()) % 2 == 1;
            match self {
                Self::Key if !key.is_empty() && is_option(key) => format!("`{key}`{rest}"),
                Self::Keyword if !key.is_empty() && is_option(key) => {
                    format!("`{}=`{rest}", key.replace('-', "_"))
                }
                _ => word.to_owned(),
            }
        };
        message.split_inclusive(' ').map(&mut restyle).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn restyles_known_options_outside_quotes() {
        let message = "give --trees-per-row N, not \"a --trees b\" or --bogus; see --rows.";
        let expected = "give `trees_per_row=` N, not \"a --trees b\" or --bogus; see `rows=`.";
        assert_eq!(OptionStyle::Keyword.apply(message), expected);
        assert_eq!(OptionStyle::Flag.apply(message), message);
    }
}

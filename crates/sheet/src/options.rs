//! Options that resolve what a file leaves ambiguous.

use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::role::Role;
use crate::text::{ParseKeywordError, keyword_enum};
use crate::unit::Unit;

/// Options that resolve what a file leaves ambiguous. The default sets none.
///
/// One value can serve several files: a reader ignores the roles that its kind of file does not have.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ReadOptions {
    /// `--worksheet`: the sheet of a workbook, by name or by its index from 1.
    pub worksheet: Option<String>,
    /// `--decimal`: the decimal mark of columns whose numbers can be read both ways.
    pub decimal: Option<DecimalMark>,
    /// `--column`: the header of the column with each role. An empty header means that no column has it.
    pub columns: Vec<(Role, String)>,
    /// `--unit`: the unit of a column whose header has none.
    pub units: Vec<(Role, Unit)>,
    /// `--where`: a header and a value. A row is used if each of these columns has one of its values.
    pub filters: Vec<(String, String)>,
    /// Whether a filter whose column the file lacks is ignored, because it may be meant for another file.
    pub ignores_absent_filters: bool,
    /// `--repeats`: how the rows of one tree are combined.
    pub repeats: Option<Repeats>,
    /// `--hidden-rows`: what to do with the rows that a workbook hides.
    pub hidden_rows: Option<HiddenRows>,
    /// `--skip-lines`: lines that are not data.
    pub skip_lines: LineRanges,
    /// `--keep-lines`: lines that are data, whatever they look like.
    pub keep_lines: LineRanges,
    /// The farm's blocks. Worksheets named after them are read together as one field sheet.
    pub block_names: Vec<String>,
}

impl ReadOptions {
    /// The header that was given for `role`.
    pub(crate) fn get_header(&self, role: Role) -> Option<&str> {
        self.columns.iter().rfind(|(named, _)| *named == role).map(|(_, header)| header.as_str())
    }
}

keyword_enum! {
    /// The character between the integer and the fractional part of a number.
    DecimalMark "decimal mark" {
        Point ["point", "dot", "."] "`1,234.5`",
        Comma ["comma", ","] "`1.234,5`",
    }
}

keyword_enum! {
    /// How the counts and yields on several rows of one tree are combined.
    Repeats "way to combine rows" {
        Sum ["sum"] "The rows are parts of the crop, such as picks.",
        Mean ["mean"] "The rows are recounts.",
        Last ["last"] "A later row corrects an earlier one.",
    }
}

keyword_enum! {
    /// What to do with rows that are hidden or filtered out in a workbook.
    HiddenRows "choice for hidden rows" {
        Keep ["keep"] "They are data.",
        Skip ["skip"] "They are skipped.",
    }
}

impl DecimalMark {
    pub(crate) fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

/// Lines of a file, parsed from text such as `5,12-14,30-`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LineRanges(pub Vec<RangeInclusive<u64>>);

impl LineRanges {
    #[inline]
    pub(crate) fn contains(&self, line: u64) -> bool {
        self.0.iter().any(|range| range.contains(&line))
    }
}

impl FromStr for LineRanges {
    type Err = ParseKeywordError;

    fn from_str(text: &str) -> Result<Self, ParseKeywordError> {
        let parse_range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let last = if last.trim().is_empty() { u64::MAX } else { last.trim().parse().ok()? };
            Some(first.trim().parse().ok()?..=last).filter(|range| !range.is_empty())
        };
        let ranges = text.split(',').map(parse_range).collect::<Option<_>>();
        ranges
            .map(Self)
            .ok_or_else(|| ParseKeywordError::new(text, "list of lines", ["12", "12-14", "5,12-"]))
    }
}

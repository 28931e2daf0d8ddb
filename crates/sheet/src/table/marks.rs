//! Infers each column's decimal mark from all of its numbers.

use crate::decode::delimited::Separator;
use crate::numeral::Numeral;
use crate::options::DecimalMark::{self, Comma, Point};

/// The evidence of one column's numbers about its decimal mark.
#[derive(Debug, Clone, Default)]
pub(super) struct MarkEvidence {
    /// The first lines that can be read only with a point, and only with a comma.
    point: Option<u64>,
    comma: Option<u64>,
    /// The first number that can be read both ways.
    pub ambiguous: Option<AmbiguousNumber>,
    /// Whether both `1,234` and `1.234` occur.
    has_both_forms: bool,
    max_plain: f64,
}

#[derive(Debug, Clone)]
pub(super) struct AmbiguousNumber {
    pub line: u64,
    pub text: String,
    written: DecimalMark,
    decimal: f64,
}

/// The evidence from outside the column.
pub(super) struct FileEvidence {
    pub stated: Option<DecimalMark>,
    /// The mark on which the other columns agree.
    pub other_columns_mark: Option<DecimalMark>,
    pub separator: Option<Separator>,
    pub is_count: bool,
}

impl MarkEvidence {
    #[inline(always)]
    pub fn observe(&mut self, numeral: Numeral, text: &str, line: u64) {
        match numeral {
            Numeral::Plain(value) if value.abs() > self.max_plain => self.max_plain = value.abs(),
            Numeral::Plain(_) => {}
            Numeral::Marked(_, Point) => _ = self.point.get_or_insert(line),
            Numeral::Marked(_, Comma) => _ = self.comma.get_or_insert(line),
            Numeral::Either { written, decimal, .. } => {
                let first = self.ambiguous.get_or_insert_with(|| AmbiguousNumber {
                    line,
                    text: text.into(),
                    written,
                    decimal,
                });
                self.has_both_forms |= first.written != written;
            }
        }
    }

    /// The lines of a point and of a comma, if the column has both.
    pub fn find_conflict(&self) -> Option<(u64, u64)> {
        self.point.zip(self.comma)
    }

    /// The mark that some of the columns prove and none contradicts.
    pub fn find_proven_mark<'a>(columns: impl IntoIterator<Item = &'a Self>) -> Option<DecimalMark> {
        let add = |(point, comma), column: &Self| {
            (point || column.point.is_some(), comma || column.comma.is_some())
        };
        match columns.into_iter().fold((false, false), add) {
            (true, false) => Some(Point),
            (false, true) => Some(Comma),
            _ => None,
        }
    }

    /// The column's mark, or `None` if it is ambiguous.
    pub fn infer_mark(&self, file: &FileEvidence) -> Option<DecimalMark> {
        if let Some(mark) = Self::find_proven_mark([self]).or(file.stated) {
            return Some(mark);
        }
        let Some(ambiguous) = &self.ambiguous else { return Some(Point) };
        if self.has_both_forms {
            return file.other_columns_mark;
        }
        // Next to 980, the number 1.234 is closer as 1234; next to 120, the number 133.333 is not.
        let is_closer_if_grouped =
            self.max_plain >= 100.0 && ambiguous.decimal.abs() * 1e3_f64.sqrt() < self.max_plain;
        let grouped = Some(ambiguous.written.other());
        if file.is_count && (is_closer_if_grouped || file.other_columns_mark == grouped) {
            return grouped;
        }
        // A count rarely has three decimals, especially a small count or every count of a column.
        if file.is_count && (self.max_plain == 0.0 || ambiguous.decimal < 10.0) {
            return grouped
                .filter(|_| (ambiguous.written, file.separator) == (Comma, Some(Separator::Comma)));
        }
        file.other_columns_mark.or(match (ambiguous.written, file.separator) {
            (Point, Some(Separator::Comma)) => Some(Point),
            (Point, Some(Separator::Semicolon)) => None,
            (Point, _) => (!is_closer_if_grouped).then_some(Point),
            (Comma, Some(Separator::Comma)) if is_closer_if_grouped => grouped,
            (Comma, _) => None,
        })
    }
}

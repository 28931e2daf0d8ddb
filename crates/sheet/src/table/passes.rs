//! Repeats the pass over a table until its decimal marks and summary rows are stable.

use super::columns::TableKind;
use super::marks::{FileEvidence, MarkEvidence};
use super::parse::ParseContext;
use super::{RowVisitor, Table, classify, scan};
use crate::error::{Error, ErrorKind};
use crate::warning::Finding;

impl Table {
    /// Visits the rows. Numbers such as `1,234` and unlabelled totals can be resolved only from the rows after
    /// them; if a pass assumed wrongly, a new visitor visits the rows again.
    pub fn read<V: RowVisitor>(&mut self, create: impl Fn() -> V) -> Result<(V, ParseContext), Error> {
        const MAX_PASSES: usize = 4;
        let mut pass_count = 0;
        loop {
            let mut visitor = create();
            let mut context = self.pass(&mut visitor)?;
            pass_count += 1;
            let has_new_marks = self.infer_marks(&mut context);
            let late_lines = std::mem::take(&mut context.new_summary_lines);
            if (!has_new_marks && late_lines.is_empty()) || pass_count == MAX_PASSES {
                context
                    .record_ambiguous_rows(&late_lines.into_iter().collect(), classify::MATCHES_TOTAL_CAUSE);
                (self.inferred.excluded_rows, self.inferred.is_final) =
                    (std::mem::take(&mut context.excluded_rows), true);
                return Ok((visitor, context));
            } else if !has_new_marks {
                self.inferred.excluded_rows.extend(late_lines.into_iter().map(|line| (line, Finding::Total)));
                self.inferred.excluded_rows.sort_unstable_by_key(|(line, _)| *line);
            }
        }
    }

    /// Visits each row once, under what has been inferred so far.
    pub fn pass(&self, visitor: &mut impl RowVisitor) -> Result<ParseContext, Error> {
        let mut context = ParseContext::new(&self.header.names, &self.inferred.marks);
        context.option_prefix = match self.schema.kind {
            TableKind::Roster => "roster:",
            TableKind::BlockTable => "blocks:",
            TableKind::Sizes => "sizes:",
            TableKind::Grades => "grades:",
            TableKind::History => "history:",
            _ => "",
        };
        context.record_findings(Finding::AboveHeader, self.header.numeric_lines.iter().copied().collect());
        if let Err(error) = scan::scan_rows(self, visitor, &mut context) {
            context.errors.push(error);
            return Err(Error::Input { file: self.source.name().into(), errors: context.errors });
        }
        Ok(context)
    }

    /// Infers each column's decimal mark, and returns whether that changes any number that was read.
    fn infer_marks(&mut self, context: &mut ParseContext) -> bool {
        let (stated, separator) = (self.options.decimal, self.separator());
        let other_columns_mark =
            MarkEvidence::find_proven_mark(context.columns.iter().map(|column| &column.evidence));
        self.inferred.file_mark = stated.or(other_columns_mark);
        let (mut has_changed, mut errors) = (false, Vec::new());
        for (index, column) in context.columns.iter().enumerate() {
            let is_count =
                self.header.assigned.iter().any(|used| used.column == index && used.role.is_count());
            let mark =
                column.evidence.infer_mark(&FileEvidence { stated, other_columns_mark, separator, is_count });
            let name = || column.name.clone();
            match (
                column.evidence.find_conflict().filter(|_| stated.is_none()),
                &column.evidence.ambiguous,
                mark,
            ) {
                (Some((point_line, line)), ..) => {
                    errors.push((line, ErrorKind::MixedMarks { column: name(), point_line }))
                }
                (_, Some(_), Some(mark)) => {
                    has_changed |= std::mem::replace(&mut self.inferred.marks[index], mark) != mark
                }
                (_, Some(number), None) => {
                    errors.push((
                        number.line,
                        ErrorKind::AmbiguousNumber { column: name(), text: number.text.clone() },
                    ));
                }
                _ => {}
            }
        }
        errors.into_iter().for_each(|(line, kind)| context.record_error(line, kind));
        has_changed
    }
}

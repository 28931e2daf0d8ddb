//! Excel and OpenDocument workbooks.

use std::io::BufReader;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use calamine::{
    Data, DataRef, Ods, OdsError, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, XlsOptions, Xlsb,
    XlsbError, Xlsx, XlsxError,
};

use super::annotations::{self, Annotations, Archive};
use super::row::{Cell, DITTO, Row, RowBuffer, Selection, Slot, too_many_columns};
use super::source::{Source, SourceCursor};
use crate::error::{ErrorKind, LocatedError};
use crate::limits;
use crate::text::fold_name;

const UNCALCULATED_CAUSE: &str =
    "has a formula with no saved result; recalculate the workbook in a spreadsheet and save it";

struct Workbook {
    sheets: Sheets<BufReader<SourceCursor>>,
    source: Source,
    ods_annotations: Vec<Annotations>,
}

#[derive(Clone)]
pub(crate) struct Worksheet {
    workbook: Arc<Mutex<Workbook>>,
    index: usize,
    pub name: String,
    /// Whether a cell that shows 5% is decoded as that text, and not as the stored 0.05.
    pub decodes_percentages: bool,
}

fn damaged_error(cause: impl ToString) -> LocatedError {
    ErrorKind::damaged("a workbook", cause)
}

fn too_many_cells() -> LocatedError {
    let remedy = "delete stray cells far from the table, or save it as CSV";
    ErrorKind::Limit { what: "cells in the workbook", limit: limits::MAX_WORKBOOK_CELLS, remedy }.into()
}

fn convert_error(error: impl Into<calamine::Error>) -> LocatedError {
    use calamine::Error::{Ods, Xls, Xlsb, Xlsx};
    match error.into() {
        Xls(XlsError::Password) | Xlsx(XlsxError::Password) => ErrorKind::Password.into(),
        Xlsb(XlsbError::Password) | Ods(OdsError::Password) => ErrorKind::Password.into(),
        Xls(XlsError::CellLimitExceeded { .. }) => too_many_cells(),
        other => damaged_error(other),
    }
}

fn open_archive(source: &Source) -> Result<Archive, LocatedError> {
    Archive::new(BufReader::new(source.cursor())).map_err(damaged_error)
}

impl Workbook {
    fn open(source: &Source, is_zip: bool) -> Result<Self, LocatedError> {
        let (reader, mut ods_annotations) = (|| BufReader::new(source.cursor()), Vec::new());
        let sheets = if is_zip {
            let mut archive = open_archive(source)?;
            if archive.decompressed_size().is_some_and(|size| size > limits::MAX_WORKBOOK_BYTES as u128) {
                let (what, limit) = ("bytes in the unpacked workbook", limits::MAX_WORKBOOK_BYTES);
                return Err(ErrorKind::Limit { what, limit, remedy: "save it as CSV" }.into());
            }
            if archive.index_for_name("encrypted-package").is_some() {
                return Err(ErrorKind::Password.into());
            } else if archive.index_for_name("content.xml").is_some() {
                // Encrypted contents are not XML; calamine reports that below.
                let metadata = annotations::read_ods(&mut archive);
                let counts = metadata.iter().flatten().map(|sheet| sheet.cell_count);
                if counts.fold(0, u64::saturating_add) > limits::MAX_WORKBOOK_CELLS as u64 {
                    return Err(too_many_cells());
                }
                let sheets = Ods::new(reader()).map_err(convert_error)?;
                ods_annotations = metadata.map_err(damaged_error)?;
                Sheets::Ods(sheets)
            } else if archive.index_for_name("xl/workbook.bin").is_some() {
                Sheets::Xlsb(Xlsb::new(reader()).map_err(convert_error)?)
            } else {
                Sheets::Xlsx(Xlsx::new(reader()).map_err(convert_error)?)
            }
        } else if let Err(XlsxError::Password) = Xlsx::new(reader()) {
            // An encrypted xlsx has the container of an xls.
            return Err(ErrorKind::Password.into());
        } else {
            let mut options = XlsOptions::default();
            options.max_cells = limits::MAX_WORKBOOK_CELLS;
            Sheets::Xls(Xls::new_with_options(reader(), options).map_err(convert_error)?)
        };
        Ok(Self { sheets, source: source.clone(), ods_annotations })
    }

    fn read_annotations(&mut self, index: usize, name: &str) -> Result<Annotations, LocatedError> {
        let (metadata, merged) = match &mut self.sheets {
            Sheets::Ods(_) => return Ok(self.ods_annotations.get(index).cloned().unwrap_or_default()),
            Sheets::Xls(sheets) => (
                annotations::read_xls(&self.source, index),
                sheets.merge_cells_by_sheet_name(name).map_err(damaged_error)?,
            ),
            Sheets::Xlsb(sheets) => {
                let merged = sheets.merge_cells_by_sheet_name(name).map_err(damaged_error)?;
                (annotations::read_xlsb(&mut open_archive(&self.source)?, index), merged)
            }
            Sheets::Xlsx(sheets) => match annotations::read_xlsx(&mut open_archive(&self.source)?, index) {
                Ok((metadata, true)) => {
                    (Ok(metadata), sheets.merge_cells_by_sheet_name(name).map_err(damaged_error)?)
                }
                other => (other.map(|(metadata, _)| metadata), Vec::new()),
            },
        };
        Ok(Annotations { merged, ..metadata.map_err(damaged_error)? })
    }
}

impl Worksheet {
    /// The worksheet with the `requested` name or number, or else the visible ones.
    pub fn list_candidates(
        source: &Source,
        is_zip: bool,
        requested: Option<&str>,
    ) -> Result<impl Iterator<Item = Self>, LocatedError> {
        let workbook = Workbook::open(source, is_zip)?;
        let sheets = workbook.sheets.sheets_metadata().iter().cloned().enumerate();
        let mut sheets: Vec<_> = sheets.filter(|(_, sheet)| sheet.typ == SheetType::WorkSheet).collect();
        if let Some(requested) = requested {
            let by_name = sheets.iter().find(|(_, sheet)| fold_name(&sheet.name) == fold_name(requested));
            let by_index = || sheets.get(requested.trim().parse::<usize>().ok()?.checked_sub(1)?);
            let actual = sheets.iter().map(|(_, sheet)| sheet.name.clone()).collect();
            let error = ErrorKind::NoSuchWorksheet { requested: requested.into(), actual };
            sheets = vec![by_name.or_else(by_index).ok_or(error)?.clone()];
        } else {
            sheets.retain(|(_, sheet)| sheet.visible == SheetVisible::Visible);
        }
        let workbook = Arc::new(Mutex::new(workbook));
        let create = move |(index, sheet): (usize, calamine::Sheet)| Self {
            workbook: workbook.clone(),
            index,
            name: sheet.name,
            decodes_percentages: false,
        };
        Ok(sheets.into_iter().map(create))
    }

    pub fn scan(
        &self,
        selection: Selection,
        visit: &mut dyn FnMut(Row) -> ControlFlow<()>,
    ) -> Result<(), LocatedError> {
        let mut workbook = self.workbook.lock().unwrap_or_else(PoisonError::into_inner);
        let mut annotations = match selection {
            Selection::Preview => Annotations::default(),
            Selection::Columns(_) => workbook.read_annotations(self.index, &self.name)?,
        };
        annotations.merged.sort_by_key(|range| std::cmp::Reverse(range.start));
        let styles =
            self.decodes_percentages.then(|| workbook.sheets.worksheet_style(&self.name).ok()).flatten();
        let percentages =
            if self.decodes_percentages { std::mem::take(&mut annotations.percentages) } else { Vec::new() };
        let has_placeholders = annotations.has_placeholders;
        let mut rows =
            RowAssembler { visit, annotations, merged: Vec::new(), buffer: RowBuffer::default(), index: 0 };
        let mut add = |position: (u32, u32), value: Option<Data>| {
            let format = styles.as_ref().and_then(|styles| styles.get(position)?.number_format.as_ref());
            let is_percentage = format.is_some_and(|format| format.format_code.ends_with("0%"))
                || percentages.iter().any(|range| range.contains(position.0, position.1));
            match value {
                Some(Data::Empty) => Ok(ControlFlow::Continue(())),
                Some(Data::Float(value)) if is_percentage => {
                    rows.add(position, Some(Data::String(format!("{:e}%", 100.0 * value))))
                }
                other => rows.add(position, other),
            }
        };
        // Stream cells where calamine can, so that a stray cell far from the table allocates nothing.
        macro_rules! add_all {
            ($next:expr) => {
                while let Some((position, value)) = $next {
                    if add(position, value)?.is_break() {
                        return Ok(());
                    }
                }
            };
        }
        match &mut workbook.sheets {
            Sheets::Xlsx(sheets) => {
                let mut cells = sheets.worksheet_cells_reader(&self.name).map_err(damaged_error)?;
                add_all!(cells.next_cell_with_formula_metadata().map_err(damaged_error)?.map(|cell| {
                    let is_unset = cell.value == DataRef::Empty
                        || (has_placeholders && cell.value == DataRef::Float(0.0));
                    (cell.pos, (cell.formula.is_none() || !is_unset).then(|| cell.value.into()))
                }));
            }
            Sheets::Xlsb(sheets) => {
                let mut cells = sheets.worksheet_cells_reader(&self.name).map_err(damaged_error)?;
                let convert = |cell: calamine::Cell<DataRef>| {
                    (cell.get_position(), Some(cell.get_value().clone().into()))
                };
                add_all!(cells.next_cell().map_err(damaged_error)?.map(convert));
            }
            sheets => {
                let values = sheets.worksheet_range(&self.name).map_err(damaged_error)?;
                let formulas = sheets.worksheet_formula(&self.name).map_err(damaged_error)?;
                // These formats have no flag for it, but a writer that does not calculate saves no result at
                // all.
                let has_result =
                    |position| values.get_value(position).is_some_and(|value| !value.to_string().is_empty());
                let is_calculated = list_cells(&formulas).any(|(position, _)| has_result(position));
                let mut unset =
                    list_cells(&formulas).map(|(position, _)| position).filter(|_| !is_calculated).peekable();
                let mut stored = list_cells(&values).peekable();
                let mut cells = std::iter::from_fn(|| {
                    match unset.next_if(|position| stored.peek().is_none_or(|(next, _)| position <= next)) {
                        Some(position) => {
                            stored.next_if(|(next, _)| *next == position);
                            Some((position, None))
                        }
                        None => stored.next().map(|(position, value)| (position, Some(value.clone()))),
                    }
                });
                add_all!(cells.next());
            }
        }
        let _ = rows.finish_row();
        Ok(())
    }
}

fn list_cells<T: calamine::CellType>(range: &calamine::Range<T>) -> impl Iterator<Item = ((u32, u32), &T)> {
    let (top, left) = range.start().unwrap_or_default();
    range.used_cells().map(move |(row, column, value)| ((top + row as u32, left + column as u32), value))
}

/// Groups cells, which arrive in row-major order, into rows.
struct RowAssembler<'a> {
    visit: &'a mut dyn FnMut(Row) -> ControlFlow<()>,
    /// Its merged ranges are those that start below this row, in reverse order.
    annotations: Annotations,
    /// The merged ranges that extend into this row from above.
    merged: Vec<calamine::Dimensions>,
    buffer: RowBuffer,
    index: u32,
}

impl RowAssembler<'_> {
    /// A `value` of `None` is a formula without a result.
    fn add(
        &mut self,
        (row, column): (u32, u32),
        value: Option<Data>,
    ) -> Result<ControlFlow<()>, LocatedError> {
        if row != self.index && self.finish_row().is_break() {
            return Ok(ControlFlow::Break(()));
        }
        self.index = row;
        if column as usize >= limits::MAX_COLUMNS {
            return Err(too_many_columns().at_line(u64::from(row) + 1));
        }
        if (column as usize) < self.buffer.slots.len() {
            return Err(damaged_error("the cells of a row are out of order"));
        }
        self.buffer.slots.resize(column as usize, Slot::Span(0, 0));
        match value {
            None => self.buffer.slots.push(Slot::Unreadable(&UNCALCULATED_CAUSE)),
            Some(Data::Float(value)) => self.buffer.push(Cell::Number(value)),
            Some(Data::Int(value)) => self.buffer.push(Cell::Number(value as f64)),
            // Formatted as a date, or its serial number would be read as a count.
            Some(Data::DateTime(date)) => {
                let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
                let (day, time) =
                    (format!("{year}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
                self.buffer.push(Cell::Text(&match date.as_f64() {
                    0.0..1.0 => time,
                    serial if serial.fract() == 0.0 => day,
                    _ => format!("{day} {time}"),
                }));
            }
            Some(other) => self.buffer.push(Cell::Text(&other.to_string())),
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish_row(&mut self) -> ControlFlow<()> {
        let (index, hidden) = (self.index, &self.annotations.hidden_rows);
        let is_hidden = hidden
            .get(hidden.partition_point(|rows| rows.end <= index))
            .is_some_and(|rows| rows.contains(&index));
        self.merged
            .extend(std::iter::from_fn(|| self.annotations.merged.pop_if(|range| range.start.0 < index)));
        self.merged.retain(|range| range.end.0 >= index && (range.start.1 as usize) < limits::MAX_COLUMNS);
        for column in self.merged.iter().map(|range| range.start.1 as usize) {
            self.buffer.slots.resize(self.buffer.slots.len().max(column + 1), Slot::Span(0, 0));
            self.buffer.slots[column] = self.buffer.store(Cell::Text(DITTO));
        }
        let has_unreadable_cell = self.buffer.slots.iter().any(|slot| matches!(slot, Slot::Unreadable(_)));
        let flow =
            (self.visit)(Row { is_hidden, has_unreadable_cell, ..self.buffer.as_row(u64::from(index) + 1) });
        self.buffer.clear();
        flow
    }
}

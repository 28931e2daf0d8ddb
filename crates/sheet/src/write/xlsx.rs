//! A table as a workbook that is ready to print and to fill in.

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, FormatAlign, FormatBorder, Workbook, XlsxError};

use crate::decode::row::Cell;
use crate::text::push_number;

/// Cells are ruled only in tables that somebody might print.
const MAX_RULED_ROWS: usize = 5_000;
const RULED_ROW_HEIGHT: f64 = 22.0;
/// In characters. An empty column is there to be written in.
const MIN_COLUMN_WIDTH: usize = 7;
const MIN_EMPTY_COLUMN_WIDTH: usize = 12;
const MAX_COLUMN_WIDTH: usize = 40;

/// Encodes `row_count` rows under `headers`. `get_cell` takes a row and a column.
pub(super) fn encode_workbook<'a>(
    headers: &[&str],
    row_count: usize,
    get_cell: impl Fn(usize, usize) -> Option<Cell<'a>>,
) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // The default is the current time, which would make the bytes differ between runs.
    workbook
        .set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    let sheet = workbook.add_worksheet();
    let is_ruled = row_count <= MAX_RULED_ROWS;
    let format = match is_ruled {
        true => Format::new().set_border(FormatBorder::Thin).set_align(FormatAlign::VerticalCenter),
        false => Format::new(),
    };
    let last_row = u32::try_from(row_count).map_err(|_| XlsxError::RowColumnLimitError)?;
    for (index, &header) in headers.iter().enumerate() {
        let column = u16::try_from(index).map_err(|_| XlsxError::RowColumnLimitError)?;
        sheet.write_string_with_format(0, column, header, &format.clone().set_bold())?;
        let mut content_width = None;
        for row in 1..=last_row {
            let cell = get_cell(row as usize - 1, index).map(convert_canonical_number);
            match cell {
                Some(Cell::Number(value)) => sheet.write_number_with_format(row, column, value, &format)?,
                Some(cell) => sheet.write_string_with_format(row, column, cell.text(), &format)?,
                None => sheet.write_blank(row, column, &format)?,
            };
            content_width = content_width.max(cell.map(|cell| cell.text().chars().count()));
        }
        let width = match content_width {
            Some(width) => (width + 2).max(MIN_COLUMN_WIDTH),
            None if header == "notes" => MAX_COLUMN_WIDTH,
            None => MIN_EMPTY_COLUMN_WIDTH,
        };
        sheet.set_column_width(column, width.max(header.chars().count() + 2).min(MAX_COLUMN_WIDTH) as f64)?;
    }
    for row in (0..=last_row).filter(|_| is_ruled) {
        sheet.set_row_height(row, RULED_ROW_HEIGHT)?;
    }
    sheet.set_freeze_panes(1, 0)?.set_repeat_rows(0, 0)?.set_landscape().set_print_fit_to_pages(1, 0);
    sheet.set_footer("&CPage &P of &N");
    workbook.save_to_buffer()
}

/// Text such as a row's `33` becomes a number, unless that would change it, as it would `007` or `1.10`.
fn convert_canonical_number(cell: Cell) -> Cell {
    const MAX_EXACT_DIGITS: usize = 15;
    let Cell::Text(text) = cell else { return cell };
    let is_canonical = |&value: &f64| {
        let mut written = String::new();
        push_number(value, &mut written);
        written == text && text.len() <= MAX_EXACT_DIGITS
    };
    text.parse().ok().filter(|value: &f64| value.is_finite()).filter(is_canonical).map_or(cell, Cell::Number)
}

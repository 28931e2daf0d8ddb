//! Row and cell metadata of a workbook that calamine does not report.

use std::error::Error;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};

use super::source::{Source, SourceCursor};
use crate::limits;

pub(super) type Archive = zip::ZipArchive<BufReader<SourceCursor>>;
type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Rows and columns count from 0.
#[derive(Clone, Default)]
pub(super) struct Annotations {
    /// In increasing order.
    pub hidden_rows: Vec<Range<u32>>,
    pub merged: Vec<Dimensions>,
    /// The cells of an ods worksheet that are percentages.
    pub percentages: Vec<Dimensions>,
    /// Whether the writer requested a recalculation, as writers do that save 0 for every formula.
    pub has_placeholders: bool,
    /// The cells, empty ones included, that calamine allocates for an ods worksheet.
    pub cell_count: u64,
}

fn get_attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.attributes().flatten();
    attributes
        .find(|attribute| attribute.key.local_name().as_ref() == name)
        .map(|attribute| attribute.value.into_owned())
}

fn is_set(tag: &BytesStart, name: &str) -> bool {
    matches!(get_attribute(tag, name).as_deref(), Some("1" | "true"))
}

fn open_part<'a>(archive: &'a mut Archive, path: &str) -> Result<impl BufRead + use<'a>> {
    let part = archive.by_name(path)?.take(limits::MAX_WORKBOOK_BYTES as u64);
    Ok(BufReader::with_capacity(1 << 16, part))
}

fn visit_tags(archive: &mut Archive, path: &str, mut visit: impl FnMut(&str, &BytesStart)) -> Result<()> {
    let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(open_part(archive, path)?), Vec::new());
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer)? {
            Event::Start(tag) | Event::Empty(tag) => visit(tag.local_name().as_ref(), &tag),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// The path of the part that the relationship `id` of the part `xl/{workbook}` refers to.
fn resolve_relationship(archive: &mut Archive, workbook: &str, id: Option<&String>) -> Result<String> {
    let mut target = None;
    visit_tags(archive, &format!("xl/_rels/{workbook}.rels"), |_, tag| {
        if get_attribute(tag, "Id").as_ref() == id {
            target = get_attribute(tag, "Target");
        }
    })?;
    let target = target.ok_or("a worksheet is missing")?;
    Ok(target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), str::to_owned))
}

/// Also returns whether the worksheet has merged cells.
pub(super) fn read_xlsx(archive: &mut Archive, sheet_index: usize) -> Result<(Annotations, bool)> {
    let (mut annotations, mut ids) = (Annotations::default(), Vec::new());
    visit_tags(archive, "xl/workbook.xml", |name, tag| match name {
        "sheet" => ids.extend(get_attribute(tag, "id")),
        "calcPr" => annotations.has_placeholders = is_set(tag, "fullCalcOnLoad"),
        _ => {}
    })?;
    let path = resolve_relationship(archive, "workbook.xml", ids.get(sheet_index))?;
    // Most worksheets have none of these markers, and a byte search is far cheaper than parsing.
    let (mut part, mut chunk) = (open_part(archive, &path)?, Vec::new());
    let mut markers =
        [("hidden=\"1", false), ("hidden=\"t", false), ("hidden='", false), ("mergeCell", false)];
    while (&mut part).take(1 << 16).read_to_end(&mut chunk)? > 0 {
        part.read_until(b'>', &mut chunk)?;
        markers.iter_mut().for_each(|(marker, is_seen)| {
            *is_seen |= memchr::memmem::find(&chunk, marker.as_bytes()).is_some()
        });
        chunk.clear();
    }
    drop(part);
    if markers[..3].iter().any(|(_, is_seen)| *is_seen) {
        let mut line = 0_u32;
        visit_tags(archive, &path, |name, tag| {
            if name == "row" {
                line = get_attribute(tag, "r").and_then(|r| r.parse().ok()).unwrap_or(line.saturating_add(1));
                annotations.hidden_rows.extend(is_set(tag, "hidden").then(|| line.saturating_sub(1)..line));
            }
        })?;
    }
    Ok((annotations, markers[3].1))
}

/// The annotations of every worksheet.
pub(super) fn read_ods(archive: &mut Archive) -> Result<Vec<Annotations>> {
    let (mut sheets, mut rows, mut column, mut width) = (Vec::<Annotations>::new(), 0..0_u32, 0_u32, 0);
    visit_tags(archive, "content.xml", |name, tag| {
        let get_count = |name| get_attribute(tag, name).and_then(|n| n.parse().ok()).unwrap_or(1_u32).max(1);
        match (name, sheets.last_mut()) {
            ("table", _) => {
                sheets.push(Annotations::default());
                (rows, width) = (0..0, 0);
            }
            ("table-row", Some(sheet)) => {
                (rows, column) = (rows.end..rows.end.saturating_add(get_count("number-rows-repeated")), 0);
                let is_hidden = get_attribute(tag, "visibility").is_some_and(|value| value != "visible");
                sheet.hidden_rows.extend(is_hidden.then(|| rows.clone()));
            }
            ("table-cell" | "covered-table-cell", Some(sheet)) => {
                let (start, mut repeat_count, mut has_content) = ((rows.start, column), 1, false);
                let (mut is_percentage, mut spanned_rows) = (false, 1);
                for attribute in tag.attributes().with_checks(false).flatten() {
                    match attribute.key.local_name().as_ref() {
                        "number-columns-repeated" => repeat_count = get_count("number-columns-repeated"),
                        "number-rows-spanned" => spanned_rows = get_count("number-rows-spanned"),
                        "value-type" => {
                            (has_content, is_percentage) = (true, attribute.value == "percentage")
                        }
                        "formula" => has_content = true,
                        _ => {}
                    }
                }
                column = column.saturating_add(repeat_count);
                let to_row = |row| Dimensions::new(start, (row, column - 1));
                sheet
                    .merged
                    .extend((spanned_rows > 1).then(|| to_row(start.0.saturating_add(spanned_rows - 1))));
                sheet.percentages.extend(is_percentage.then(|| to_row(rows.end.saturating_sub(1))));
                if has_content {
                    width = width.max(column);
                    sheet.cell_count = u64::from(width) * u64::from(rows.end);
                }
            }
            _ => {}
        }
    })?;
    Ok(sheets)
}

/// The type and data of each record of an xlsb part (MS-XLSB 2.1.4), or of an xls stream (MS-XLS 2.1.4).
fn split_records(mut bytes: &[u8], is_xlsb: bool) -> impl Iterator<Item = (u32, &[u8])> {
    let read_integer = move |bytes: &mut &[u8]| {
        let length = if is_xlsb { 1 + bytes.iter().take(4).position(|byte| *byte < 0x80)? } else { 2 };
        let (bits, mask) = if is_xlsb { (7, 0x7F) } else { (8, 0xFF) };
        Some(bytes.split_off(..length)?.iter().rfold(0, |sum, byte| sum << bits | u32::from(byte & mask)))
    };
    std::iter::from_fn(move || {
        let (kind, length) = (read_integer(&mut bytes)?, read_integer(&mut bytes)?);
        Some((kind, bytes.split_off(..length as usize)?))
    })
}

fn read_bytes(mut reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The rows whose record of type `kind` has the bit fDyZero, at `flag`. A record starts with its row index.
fn find_hidden_rows<'a>(
    records: impl Iterator<Item = (u32, &'a [u8])>,
    kind: u32,
    flag: (usize, u8),
) -> Annotations {
    let hidden = records.filter(|(record_kind, data)| {
        *record_kind == kind && data.get(flag.0).is_some_and(|b| b & flag.1 != 0)
    });
    let get_index =
        |data: &[u8]| u32::from_le_bytes([data[0], data[1], if kind == 0 { data[2] } else { 0 }, 0]);
    let hidden_rows = hidden.map(|(_, data)| get_index(data)..get_index(data) + 1).collect();
    Annotations { hidden_rows, ..Annotations::default() }
}

pub(super) fn read_xlsb(archive: &mut Archive, sheet_index: usize) -> Result<Annotations> {
    const BRT_BUNDLE_SH: u32 = 0x9C;
    const BRT_ROW_HDR: u32 = 0;
    let workbook = read_bytes(open_part(archive, "xl/workbook.bin")?)?;
    let sheet = split_records(&workbook, true).filter(|(kind, _)| *kind == BRT_BUNDLE_SH).nth(sheet_index);
    let id = sheet.and_then(|(_, data)| data.get(12..12 + 2 * usize::from(*data.get(8)?)));
    let id = id.map(String::from_utf16le_lossy);
    let path = resolve_relationship(archive, "workbook.bin", id.as_ref())?;
    Ok(find_hidden_rows(
        split_records(&read_bytes(open_part(archive, &path)?)?, true),
        BRT_ROW_HDR,
        (11, 0x10),
    ))
}

pub(super) fn read_xls(source: &Source, sheet_index: usize) -> Result<Annotations> {
    const BOUND_SHEET: u32 = 0x85;
    const ROW: u32 = 0x208;
    const EOF: u32 = 0x0A;
    let mut file = cfb::CompoundFile::open(BufReader::new(source.cursor()))?;
    let stream = read_bytes(file.open_stream("Workbook").or_else(|_| file.open_stream("Book"))?)?;
    let sheet = split_records(&stream, false).filter(|(kind, _)| *kind == BOUND_SHEET).nth(sheet_index);
    let records = sheet.and_then(|(_, data)| stream.get(u32::from_le_bytes(*data.first_chunk()?) as usize..));
    let records = split_records(records.ok_or("a worksheet is missing")?, false);
    Ok(find_hidden_rows(records.take_while(|(kind, _)| *kind != EOF), ROW, (12, 0x20)))
}

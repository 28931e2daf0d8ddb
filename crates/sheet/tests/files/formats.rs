//! Separators, encodings, layouts, workbooks, streams and limits.

use std::io::{self, Cursor, Read, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use windrow_sheet::{ReadOptions, Source, limits, read_block_table, read_field_sheet, read_tally};
use zip::write::SimpleFileOptions;

use crate::{
    assert_error, create_source, get_counts, get_lines, get_weights, list_warnings, read_sheet,
    try_read_sheet,
};

#[test]
fn ordinary_layouts_give_the_same_trees() {
    for text in [
        "tree\tcount\tweight_g\na\t80\t435\nb\t72\t450",
        "tree   count weight_g\na      80    435\nb      72    450\n",
        "\"tree\" \"count\" \"weight_g\"\n\"a 1\" 80 435\n\"b 1\" 72 450\n",
        "| tree | count | weight_g |\n|---|--:|--:|\n| a | 80 | 435 |\n| b | 72 | 450 |\n",
        "sep=;\ntree;count;weight_g\na;80;435\nb;72;450\n",
        "```csv\ntree, count, weight_g\n\"a, old\", \"80\", 435\nb, 72, 450\n```\n",
        "Fruit count\nSeason,2024\nTrees,1800\n\ntree,count,weight_g\na,80,435\nb,72,450\n",
        "Details,Values,\ntree,count,weight\n,-,(g)\na,80,435\nb,72,450\n",
        ",,,\n,tree,,count,weight_g,\n,a,,80,435,\n,,,\n,b,,72,450,windfall\n,,,\n\u{1a}",
        "# count,weight_g\n80,435\n72,450\n",
        "tree,count,weight_g\na,80,435,broken limb\nTree,Count,Weight (g)\nb,72,450\n",
    ] {
        let read = read_sheet(text);
        assert_eq!((get_counts(&read), get_weights(&read)), (vec![80.0, 72.0], vec![435.0, 450.0]), "{text}");
        assert_eq!(read.warnings, [], "{text}");
    }
}

#[test]
fn line_numbers_count_every_kind_of_line_break() {
    let read = read_sheet("title\r\rtree,count,note\r\na,80,\"two\r\nlines\"\n\nb,72\rc,75\n");
    assert_eq!((read.layout.header_line, get_lines(&read)), (Some(3), vec![4, 7, 8]));
}

#[test]
fn rows_may_span_buffer_boundaries() {
    // Rows of 11 bytes put a buffer boundary at every offset in a row, also inside a CRLF and a character.
    let text = format!("note,count\r\n{}", "\"é,\",123\r\n".repeat(70_000));
    let read = read_tally(&create_source(format!("{text}x,7\r\n")), &ReadOptions::default()).unwrap();
    assert_eq!(
        (read.values, read.frequencies, read.lines),
        (vec![7.0, 123.0], vec![1.0, 70_000.0], vec![70_002, 2])
    );
}

#[test]
fn windows_encodings_are_decoded() {
    let cases = [
        (encoding_rs::WINDOWS_1252, "Côte d'été"),
        (encoding_rs::WINDOWS_1251, "Восточный участок"),
        (encoding_rs::SHIFT_JIS, "ひがしの果樹園"),
    ];
    for (encoding, name) in cases {
        let text = format!("block,count\n{name},80\n{name},72\n");
        assert_eq!(read_sheet(encoding.encode(&text).0).trees[0].block.as_deref(), Some(name));
    }
}

#[test]
fn late_non_ascii_character_determines_the_encoding() {
    for rows in [10_000, 200_000] {
        let text = format!("block,count\n{}Côte d'été,72\n", "East,80\n".repeat(rows));
        for encoding in [encoding_rs::WINDOWS_1252, encoding_rs::UTF_8] {
            assert_eq!(read_sheet(encoding.encode(&text).0).trees[rows].block.as_deref(), Some("Côte d'été"));
        }
    }
}

#[test]
fn files_that_are_not_tables_are_rejected() {
    assert_error!(try_read_sheet(""), Empty, &["test.csv"]);
    assert_error!(try_read_sheet("tree,count\n"), NoRows, &["trees"]);
    assert_error!(try_read_sheet((0..=255).collect::<Vec<u8>>()), NotATable);
    assert_error!(try_read_sheet("80,435,1\n72,450,2\n"), NoHeader, &["tree,count"]);
    assert_error!(try_read_sheet(*b"PK\x03\x04 cut off"), Damaged, &["workbook"]);
    assert_error!(Source::open("no such file.csv"), Io, &["no such file.csv"]);
    assert_error!(Source::open(std::env::temp_dir()), Io, &["directory"]);
}

#[test]
fn unbalanced_quotes_never_drop_a_row() {
    assert_error!(try_read_sheet("tree,count\na,80\n\"b,72\nc,75\n"), UnclosedQuote, &["line 3"]);
    assert_eq!(get_counts(&read_sheet("tree,count,note\na,80,6\" pot\nb,72,\n")), [80.0, 72.0]);
    assert_eq!(get_counts(&read_sheet("count,note\n80,\"\n72,\n75,\"\n70,\n")), [80.0, 72.0, 75.0, 70.0]);
    assert_error!(
        try_read_sheet("count,note\n80,\"hail\n72,\n75,6\"\n70,\n"),
        AmbiguousRow,
        &["line 2", "quotation mark"]
    );
}

#[test]
fn rows_above_the_header_and_comment_rows_warn() {
    let read = read_sheet("a,70\ntree,count\n#1,80\n# b,60\nc,72\n");
    assert_eq!(get_counts(&read), [80.0, 72.0]);
    assert_eq!(list_warnings(&read.warnings), [("above-header", vec![1]), ("comment-row", vec![4])]);
}

#[test]
fn endless_input_is_rejected_without_being_read_to_its_end() {
    let endless = Source::stream("pipe", Cursor::new("count\n80\n").chain(io::repeat(b'7')));
    assert_error!(read_field_sheet(&endless, &ReadOptions::default()), Limit, &["line 3", "bytes in a line"]);
}

#[test]
fn too_many_columns_are_rejected() {
    assert_error!(
        try_read_sheet(format!("count,note\n80,x\n72,x\n{}", ",".repeat(limits::MAX_COLUMNS))),
        Limit,
        &["line 4", "columns"]
    );
}

#[test]
fn stream_can_be_read_again() {
    let bytes: Vec<u8> = (0..5_000_000_u32).map(|n| (n % 251) as u8).collect();
    let stream = Source::stream("pipe", Cursor::new(bytes.clone()));
    stream.reader().read_exact(&mut [0; 10]).unwrap();
    for _ in 0..2 {
        let mut again = Vec::new();
        stream.reader().read_to_end(&mut again).unwrap();
        assert!(again == bytes);
    }
}

/// Worksheets whose cells are numbers where they parse as such, with the table starting at B2.
pub fn build_xlsx(sheets: &[(&str, &str)]) -> Workbook {
    let mut workbook = Workbook::new();
    for (name, text) in sheets {
        let worksheet = workbook.add_worksheet().set_name(*name).unwrap();
        for (row, line) in (1..).zip(text.lines()) {
            for (column, cell) in (1..).zip(line.split(';')) {
                match cell.parse::<f64>() {
                    Ok(number) => worksheet.write(row, column, number),
                    Err(_) => worksheet.write(row, column, cell),
                }
                .unwrap();
            }
        }
    }
    workbook
}

/// A workbook with one worksheet, from the XML of its rows.
pub fn build_ods(rows: &str) -> Vec<u8> {
    let content = format!(
        "<office:document-content><office:body><office:spreadsheet><table:table table:name=\"Counts\">{rows}\
         </table:table></office:spreadsheet></office:body></office:document-content>"
    );
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest/>"),
        ("content.xml", &content),
    ] {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn format_ods_row(cells: &[impl AsRef<str>]) -> String {
    let cell = |text: &str| match text.parse::<f64>() {
        Ok(number) => format!("<table:table-cell office:value-type=\"float\" office:value=\"{number}\"/>"),
        Err(_) if text.is_empty() => "<table:table-cell/>".into(),
        Err(_) => format!(
            "<table:table-cell office:value-type=\"string\"><text:p>{text}</text:p></table:table-cell>"
        ),
    };
    format!(
        "<table:table-row>{}</table:table-row>",
        cells.iter().map(|text| cell(text.as_ref())).collect::<String>()
    )
}

#[test]
fn only_matching_worksheet_is_selected() {
    let data = "count;Weight (kg)\n80;1.234\n\n72;1.456";
    let read =
        read_sheet(build_xlsx(&[("Notes", "Counted in March"), ("Trees", data)]).save_to_buffer().unwrap());
    assert_eq!((get_weights(&read), get_lines(&read)), (vec![1234.0, 1456.0], vec![3, 5]));
    assert_eq!(read.layout.worksheet.as_deref(), Some("Trees"));
}

#[test]
fn several_matching_worksheets_require_an_option() {
    let bytes = build_xlsx(&[("East", "count\n80"), ("West", "count\n72")]).save_to_buffer().unwrap();
    let read_worksheet = |name: &str| {
        let options = ReadOptions { worksheet: Some(name.into()), ..ReadOptions::default() };
        read_field_sheet(&create_source(bytes.clone()), &options)
    };
    assert_error!(try_read_sheet(bytes.clone()), SeveralWorksheets, &["\"East\", \"West\"", "--worksheet"]);
    assert_error!(read_worksheet("North"), NoSuchWorksheet, &["North", "\"East\", \"West\""]);
    assert_eq!(get_counts(&read_worksheet(" west").unwrap()), [72.0]);
    assert_eq!(get_counts(&read_worksheet("1").unwrap()), [80.0]);
}

#[test]
fn columns_under_a_merged_last_header_are_rejected() {
    let mut workbook = build_xlsx(&[("Trees", "tree;Yield (kg)\n;Pick 1;Pick 2\n1;80;70\n2;60;65")]);
    assert_error!(try_read_sheet(workbook.save_to_buffer().unwrap()), SplitValue);
}

#[test]
fn date_is_not_a_count() {
    let mut workbook = build_xlsx(&[("Trees", "count\n80")]);
    let (date, format) =
        (ExcelDateTime::from_ymd(2024, 3, 4).unwrap(), Format::new().set_num_format("d-mmm"));
    workbook.worksheet_from_index(0).unwrap().write_datetime_with_format(3, 1, date, &format).unwrap();
    assert_error!(
        try_read_sheet(workbook.save_to_buffer().unwrap()),
        NotANumber,
        &["line 4", "\"2024-03-04\""]
    );
    let time = ExcelDateTime::parse_from_str("2024-03-04 08:30:00").unwrap();
    workbook.worksheet_from_index(0).unwrap().write_datetime_with_format(3, 1, time, &format).unwrap();
    assert_error!(try_read_sheet(workbook.save_to_buffer().unwrap()), NotANumber, &["2024-03-04 08:30:00"]);
}

#[test]
fn distant_cell_does_not_allocate_a_dense_grid() {
    let mut workbook = build_xlsx(&[("Trees", "count\n80\n72")]);
    workbook.worksheet_from_index(0).unwrap().write(1_048_575, 16_383, "oops").unwrap();
    assert_eq!(get_counts(&read_sheet(workbook.save_to_buffer().unwrap())), [80.0, 72.0]);

    let table = format_ods_row(&["count"]) + &format_ods_row(&["80"]);
    let gap = "<table:table-row table:number-rows-repeated=\"1000000\"><table:table-cell/></table:table-row>";
    assert_eq!(get_counts(&read_sheet(build_ods(&format!("{table}{gap}")))), [80.0]);
    let stray = format_ods_row(&[&[""; 90][..], &["oops"]].concat());
    assert_error!(
        try_read_sheet(build_ods(&format!("{table}{gap}{stray}"))),
        Limit,
        &["cells in the workbook"]
    );
}

#[test]
fn percentage_format_is_honoured() {
    let read = |format: &str, missing: [f64; 2]| {
        let mut workbook = build_xlsx(&[("Blocks", "block;ha;trees/ha;missing %\nA;1;1000\nB;1;1000")]);
        let (worksheet, format) =
            (workbook.worksheet_from_index(0).unwrap(), Format::new().set_num_format(format));
        for (row, value) in (2..).zip(missing) {
            worksheet.write_with_format(row, 4, value, &format).unwrap();
        }
        let table =
            read_block_table(&create_source(workbook.save_to_buffer().unwrap()), &ReadOptions::default());
        table.map(|table| [0, 1].map(|index| table.blocks[index].trees.unwrap()))
    };
    assert_eq!(read("0%", [0.05, 0.4]).unwrap(), [950, 600]);
    assert_eq!(read("0.0", [0.4, 5.0]).unwrap(), [996, 950]);
    assert_error!(read("0.0", [0.05, 0.4]), AmbiguousFraction, &["line 3", "--unit missing=%"]);
}

/// The file was written by pandas, with a row group for each row and columns of 8-bit integers, categories,
/// dates, 16-bit integers, 32-bit floats, decimals and lists.
#[cfg(feature = "parquet")]
#[test]
fn parquet_columns_of_any_type_are_read() {
    let read = read_sheet(*include_bytes!("many_types.parquet"));
    assert_eq!(
        (get_counts(&read), get_weights(&read), get_lines(&read)),
        (vec![80.0, 72.0], vec![400.1], vec![2, 3])
    );
    let tree = &read.trees[1];
    assert_eq!(
        (tree.name.as_deref(), tree.block.as_deref(), tree.yield_kg),
        (Some("2"), Some("West"), Some(1.234))
    );
}

#[cfg(feature = "parquet")]
#[test]
fn only_parquet_decoder_panics_are_suppressed() {
    use std::cell::Cell;
    use std::panic;

    thread_local!(static PRINTED: Cell<u32> = const { Cell::new(0) });
    let default_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        PRINTED.set(PRINTED.get() + 1);
        default_hook(panic);
    }));
    let whole = include_bytes!("many_types.parquet");
    let damaged = |at: usize| {
        let mut bytes = *whole;
        bytes[at] ^= 0x0F;
        try_read_sheet(bytes)
    };
    let fatal = (5..whole.len()).find(|&at| damaged(at).is_err() && PRINTED.take() > 0).unwrap();

    windrow_sheet::quiet_parquet_panics();
    assert_error!(damaged(fatal), UnreadableCell, &["Parquet", "damaged"]);
    assert_eq!(PRINTED.get(), 0);
    assert!(panic::catch_unwind(|| panic!("unrelated panic")).is_err());
    assert_eq!(PRINTED.get(), 1);
}

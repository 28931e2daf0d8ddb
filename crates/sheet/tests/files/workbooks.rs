//! Hidden rows, merged cells, formulas and multiple worksheets.

use rust_xlsxwriter::{Format, Formula, Worksheet};
use windrow_sheet::{HiddenRows, ReadOptions, read_field_sheet};

use crate::formats::{build_ods, build_xlsx, format_ods_row};
use crate::{
    assert_error, create_source, get_counts, get_weights, list_warnings, read_sheet, try_read_sheet,
};

fn edit_xlsx(text: &str, edit: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut workbook = build_xlsx(&[("Notes", "Counted in March"), ("Trees", text)]);
    edit(workbook.worksheet_from_index(1).unwrap());
    workbook.save_to_buffer().unwrap()
}

#[test]
fn hidden_rows_require_an_option() {
    let hidden = format_ods_row(&["300"])
        .replace("row>", "row table:visibility=\"filter\">")
        .replace("</table:table-row table:visibility=\"filter\">", "</table:table-row>");
    for bytes in [
        edit_xlsx("count\n300\n72", |worksheet| _ = worksheet.set_row_hidden(2).unwrap()),
        build_ods(
            &[format_ods_row(&[""]), format_ods_row(&["count"]), hidden, format_ods_row(&["72"])].concat(),
        ),
        include_bytes!("hidden_row.xls").to_vec(),
    ] {
        assert_error!(try_read_sheet(bytes.clone()), HiddenRow, &["line 3", "--hidden-rows"]);
        for (choice, expected) in [(HiddenRows::Keep, &[300.0, 72.0][..]), (HiddenRows::Skip, &[72.0])] {
            let options = ReadOptions { hidden_rows: Some(choice), ..ReadOptions::default() };
            assert_eq!(
                get_counts(&read_field_sheet(&create_source(bytes.clone()), &options).unwrap()),
                expected
            );
        }
    }
}

#[test]
fn merged_label_holds_for_each_row_and_a_merged_count_for_one_tree() {
    let merge = |columns: &'static [(u16, f64)]| {
        edit_xlsx("tree;count;weight_g\n1;80;400\n;;440\n2;72;450", move |worksheet| {
            for &(column, value) in columns {
                worksheet
                    .merge_range(2, column, 3, column, "", &Format::new())
                    .unwrap()
                    .write(2, column, value)
                    .unwrap();
            }
        })
    };
    let read = read_sheet(merge(&[(1, 1.0), (2, 80.0)]));
    assert_eq!((get_counts(&read), get_weights(&read)), (vec![80.0, 72.0], vec![420.0, 450.0]));
    assert_error!(try_read_sheet(merge(&[(2, 80.0)])), UnreadableCell, &["line 4", "merged cell"]);
}

#[test]
fn formula_without_a_result_is_rejected_where_it_is_used() {
    let with_formula = |row, column, formula: Formula| {
        edit_xlsx("tree;count;note\n1;80\n2;72\nTotal", |worksheet| {
            _ = worksheet.write_formula(row, column, formula).unwrap()
        })
    };
    assert_error!(
        try_read_sheet(with_formula(3, 2, Formula::new("=70+2"))),
        UnreadableCell,
        &["line 4", "formula"]
    );
    for bytes in [
        with_formula(3, 2, Formula::new("=70+2").set_result("72")),
        with_formula(3, 3, Formula::new("=70+2")),
        with_formula(4, 2, Formula::new("=C3+C4")),
    ] {
        assert_eq!(get_counts(&read_sheet(bytes)), [80.0, 72.0]);
    }
    let overflowing = read_sheet(with_formula(3, 2, Formula::new("=A1:A9").set_result("#SPILL!")));
    assert_eq!(list_warnings(&overflowing.warnings)[0], ("spreadsheet-error", vec![4]));
}

#[test]
fn worksheets_named_after_the_blocks_are_read_together() {
    let read = |west: &str, names: &[&str]| {
        let bytes = build_xlsx(&[("East", "tree;count\n1;80"), ("West", west)]).save_to_buffer().unwrap();
        let block_names = names.iter().map(|&name| name.into()).collect();
        read_field_sheet(&create_source(bytes), &ReadOptions { block_names, ..ReadOptions::default() })
    };
    let both = read("Count;Tree\n72;1\n;2", &["east", "west"]).unwrap();
    let blocks: Vec<_> = both.trees.iter().map(|tree| (tree.block.as_deref(), tree.count)).collect();
    assert_eq!(blocks, [(Some("East"), Some(80.0)), (Some("West"), Some(72.0))]);
    assert!(both.warnings[0].to_string().starts_with("worksheet \"West\", line 4"));
    assert_eq!(both.layout.read_records().unwrap()[2], ["West", "1", "72"]);
    assert_error!(read("tree;count\n1;72", &["East"]), SeveralWorksheets);
    assert_error!(read("tree;yield_kg\n1;72", &["East", "West"]), SeveralWorksheets);
}

/// The files were written by pyxlsbwriter, by xlwt, and by msoffcrypto-tool from one of openpyxl's.
#[test]
fn binary_workbooks_are_read_and_encrypted_ones_rejected() {
    assert_eq!(get_counts(&read_sheet(*include_bytes!("counts.xlsb"))), [80.0, 72.0]);
    assert_error!(try_read_sheet(*include_bytes!("far_cell.xls")), Limit, &["cells in the workbook"]);
    assert_error!(try_read_sheet(*include_bytes!("encrypted.xlsx")), Password);
}

/// The file was written by pyarrow, with columns of time32, decimal256 and list_view.
#[cfg(feature = "parquet")]
#[test]
fn unused_parquet_column_may_have_any_type() {
    let read = read_sheet(*include_bytes!("unusual_types.parquet"));
    assert_eq!((get_counts(&read), read.layout.ignored_columns.len()), (vec![80.0, 72.0], 3));
}

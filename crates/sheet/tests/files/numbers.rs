//! Number formats, decimal marks and missing values.

use windrow_sheet::{DecimalMark, Error, ReadOptions, read_tally};

use crate::{
    assert_error, create_source, get_counts, get_weights, list_warnings, read_sheet, try_read_sheet,
};

/// The values of a column in a file with `separator`, in ascending order.
fn parse_column(separator: char, cells: &[&str], decimal: Option<DecimalMark>) -> Result<Vec<f64>, Error> {
    let rows: String = cells.iter().map(|cell| format!("a{separator}\"{cell}\"\n")).collect();
    let options = ReadOptions { decimal, ..ReadOptions::default() };
    Ok(read_tally(&create_source(format!("site{separator}value\n{rows}")), &options)?.values)
}

#[test]
fn every_number_format_is_parsed() {
    for (text, value) in [
        ("12,5", 12.5),
        ("0,435", 0.435),
        (",5", 0.5),
        ("+.5", 0.5),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1.234.567", 1_234_567.0),
        ("1\u{a0}234,5", 1234.5),
        ("1\u{202f}234", 1234.0),
        ("1'234.5", 1234.5),
        ("12,34,567", 1_234_567.0),
        ("\u{2212}3", -3.0),
        ("１２．５", 12.5),
        ("1.5E+03", 1500.0),
        ("1,234e2", 123.4),
        ("12345678901234567890", 12_345_678_901_234_567_890.0),
    ] {
        assert_eq!(parse_column(';', &[text], None).unwrap(), [value], "{text}");
    }
}

#[test]
fn non_numeric_cells_are_rejected() {
    for text in [
        "8O", "80-90", "~100", "10+", "12 5", "1,23,4", "3/4", "1.2.2024", "inf", "1e999", "(3)", "5½", "10²",
    ] {
        assert_error!(parse_column(';', &["1", text], None), NotANumber, &["line 3", text]);
    }
}

#[test]
fn one_unambiguous_number_sets_the_decimal_mark() {
    assert_eq!(parse_column(';', &["1,234", "2,5"], None).unwrap(), [1.234, 2.5]);
    assert_eq!(parse_column(';', &["1.234", "2,5"], None).unwrap(), [2.5, 1234.0]);
    assert_eq!(parse_column(',', &["1,234", "2.5"], None).unwrap(), [2.5, 1234.0]);
}

#[test]
fn ambiguous_decimal_mark_is_rejected() {
    for (separator, cells) in
        [(';', ["1,234", "2,345"]), (';', ["1.234", "980"]), (',', ["1,234", "2"]), ('\t', ["1.234", "980"])]
    {
        assert_error!(
            parse_column(separator, &cells, None),
            AmbiguousNumber,
            &["line 2", cells[0], "--decimal"]
        );
    }
    assert_eq!(parse_column(';', &["1,234"], Some(DecimalMark::Comma)).unwrap(), [1.234]);
    assert_eq!(parse_column(';', &["1,234"], Some(DecimalMark::Point)).unwrap(), [1234.0]);
    assert_error!(parse_column(';', &["1.5", "2,5"], None), MixedMarks, &["line 3", "line 2"]);
}

#[test]
fn decimal_mark_is_inferred_from_other_columns() {
    assert_eq!(parse_column(',', &["1.234", "980"], None).unwrap(), [1.234, 980.0]);
    assert_eq!(parse_column(',', &["1,234", "980"], None).unwrap(), [980.0, 1234.0]);
    assert_eq!(get_weights(&read_sheet("yield_kg;count;weight_kg\n98,5;80;1,234\n")), [1234.0]);
    assert_eq!(get_counts(&read_sheet("count;tree\n980;a\n1.234;b\n")), [980.0, 1234.0]);
    assert_eq!(get_counts(&read_sheet("count,tree\n120,a\n133.333,b\n")), [120.0, 133.333]);
}

#[test]
fn decimal_comma_is_not_a_separator() {
    assert_eq!(read_sheet("yield_kg\n12,5\n13\n").trees[0].yield_kg, Some(12.5));
    assert_error!(try_read_sheet("count,weight_kg\n80,0,435\n"), ExtraCell, &["line 2", "435"]);
}

#[test]
fn missing_values_warn_and_are_never_zero() {
    let read = read_sheet("tree,count\na,80\nb,\nc,NA\nd,n/a\ne,-\nf,NaN\ng,#N/A\nh,null\ni,#DIV/0!\nj,0\n");
    assert_eq!(get_counts(&read), [80.0, 0.0]);
    assert_eq!(
        list_warnings(&read.warnings),
        [("spreadsheet-error", vec![10]), ("not-recorded", (3..=10).collect())]
    );
    assert_eq!(list_warnings(&read_sheet("count\n80\n\"\"\n72\n").warnings), [("not-recorded", vec![3])]);
}

#[test]
fn errors_are_listed_together_and_a_repeated_one_once() {
    let parts = ["line 2: \"many\"", "line 3: \"-4\"", "line 5: \"x\"", "line 6: \"1e300\""];
    assert_error!(
        try_read_sheet("count,weight_g\nmany,400\n-4,400\n80,400\n80,x\n1e300,\n"),
        NotANumber + OutOfRange + NotANumber + OutOfRange,
        &parts
    );
    let rows: String = (0..30).map(|index| format!("x{index}\n")).collect();
    let Err(Error::Input { errors, .. }) = try_read_sheet(format!("count\n1\n{rows}")) else {
        panic!("text is not a count");
    };
    assert_eq!((errors.len(), errors[0].line, errors[0].repeats.count), (1, Some(3), 29));
}

#[test]
fn messages_contain_no_control_characters() {
    let message =
        try_read_sheet(format!("count\n8\u{1b}[2J\u{202e}{}\n", "0".repeat(500))).unwrap_err().to_string();
    assert!(message.len() < 250 && !message.contains(['\u{1b}', '\u{202e}']), "{message}");
}

//! Mixture data.

use windrow_sheet::{Bound, Error, ReadOptions, Role, Tally, read_tally};

use crate::{assert_error, assign_column, create_source, list_warnings};

fn parse_tally(text: &str) -> Result<Tally, Error> {
    read_tally(&create_source(text), &ReadOptions::default())
}

#[test]
fn rows_and_frequency_tables_give_the_same_tally() {
    for text in [
        "5000\n3\n-1.5\n3\n",
        "Heights of seedlings\n\nheight\n3\n5000\n3.0\n-1.5\n",
        "3\n-1,5\n3\n5000\n",
        ",height,site\n0,3,a\n1,5000,b\n2,3,c\n3,-1.5,d\n",
        "id,height (cm)\n1,3 cm\n2,5000\n3,3\n4,-1.5\n",
        "Value;Freq\n3;1\n7;0\n5000;1\n-1,5;1\n3;1\nTotal;4\n",
        "value,count\n3,2\n5000,1\n-1.5,1\n",
        "count,frequency\n3,2\n5000,1\n-1.5,1\n",
    ] {
        let read = parse_tally(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!((read.values, read.frequencies), (vec![-1.5, 3.0, 5000.0], vec![1.0, 2.0, 1.0]), "{text}");
    }
}

#[test]
fn exposure_and_trials_distinguish_entries() {
    let read = parse_tally("value,exposure,trials\n1,2.5,10\n1,0.5,10\n1,2.5,10\n1,2.5,4\n1,,4\n").unwrap();
    assert_eq!((read.exposures.unwrap(), read.trials.unwrap()), (vec![0.5, 2.5, 2.5], vec![10, 4, 10]));
    assert_eq!((read.frequencies, read.lines), (vec![1.0, 1.0, 2.0], vec![3, 5, 2]));
    assert_eq!(list_warnings(&read.warnings), [("incomplete-row", vec![6])]);
}

#[test]
fn chosen_column_is_not_weighted_by_a_count_beside_it() {
    let read =
        read_tally(&create_source("count,weight_g\n80,435\n"), &assign_column(Role::Value, "weight_g"))
            .unwrap();
    assert_eq!((read.values, read.frequencies), (vec![435.0], vec![1.0]));
}

#[test]
fn known_word_among_the_data_is_not_a_header() {
    assert_eq!(parse_tally("kind,height\na,1\nb,2\nvalue,3\nc,4\n").unwrap().values, [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn invalid_input_gives_a_located_error() {
    assert_error!(
        parse_tally("length,width\n1,2\n"),
        SeveralColumns,
        &["\"length\", \"width\"", "--column value="]
    );
    assert_error!(parse_tally("0,162\n1,267\n"), AmbiguousColumnCount, &["line 1"]);
    assert_error!(parse_tally("5\noops\n6\n7\n"), NotANumber, &["line 2", "oops"]);
    assert_error!(parse_tally("value,frequency\n1,2.5\n2,-1\n"), OutOfRange, &["line 3", "0 or more"]);
    assert_error!(parse_tally("value,exposure\n1,0\n"), OutOfRange, &["line 2", "more than 0"]);
    assert_error!(parse_tally("value,frequency\n1,9e14\n2,9e14\n"), Limit, &["line 3", "observations"]);
    assert_error!(parse_tally("mass_kg\n0.4\n450 g\n"), OutOfRange, &["line 3", "same unit"]);
}

#[test]
fn rows_are_written_again_with_added_columns() {
    let read = parse_tally("Survey\nsite;value;p\n=A1;1,234;x\n\"b;c\";;y\nd;0,5;z\nTotal;1,734;\n").unwrap();
    let mut output = Vec::new();
    read.annotate(&["p".into()], |entry, added| added[0] = 10.0 * read.values[entry], &mut output).unwrap();
    assert_eq!(
        String::from_utf8(output).unwrap(),
        "site,value,p,p_\n'=A1,1.234,x,12.34\n\"b;c\",,y,\nd,0.5,z,5\nTotal,\"1,734\",,\n"
    );
}

#[test]
fn empty_line_in_a_single_column_warns_and_keeps_its_row() {
    for (text, named, rows) in [
        ("value\n1\n\n2\n4\n\n", vec![("empty-line", vec![3])], "value,p\n1,1\n,\n2,1\n4,1\n"),
        ("value\n1\n\n2\n\n4\n", vec![], "value,p\n1,1\n2,1\n4,1\n"),
    ] {
        let (read, mut output) = (parse_tally(text).unwrap(), Vec::new());
        read.annotate(&["p".into()], |_, added| added[0] = 1.0, &mut output).unwrap();
        assert_eq!((list_warnings(&read.warnings), String::from_utf8(output).unwrap()), (named, rows.into()));
    }
}

#[test]
fn mistyped_first_value_is_not_a_header() {
    for first in ["1O", "l0", "3-4"] {
        assert_error!(parse_tally(&format!("{first}\n3\n5\n9\n")), NotANumber, &["line 1", first]);
    }
    for first in ["x", "V1", "2024 counts"] {
        assert_eq!(parse_tally(&format!("{first}\n3\n5\n9\n")).unwrap().values, [3.0, 5.0, 9.0], "{first}");
    }
}

/// A header, then twenty rows made from their numbers.
fn format_indexed_rows(header: &str, row: impl Fn(usize) -> String) -> String {
    (1..=20).fold(format!("{header}\n"), |text, number| text + &row(number) + "\n")
}

#[test]
fn row_indices_are_never_read_as_values() {
    assert_error!(
        parse_tally(&format_indexed_rows("id,price", |n| format!("{n},${n}.50"))),
        NotANumber,
        &["line 2", "$1.50"]
    );
    assert_error!(
        parse_tally(&format_indexed_rows("sample,time", |n| format!("{n},2:{n:02}"))),
        NotANumber,
        &["line 2", "2:01"]
    );
    assert_error!(
        parse_tally(&format_indexed_rows("id,frequency", |n| format!("{n},{}", n * n))),
        MissingColumn,
        &["--column value="]
    );
    let blanks: String = (1..=100).map(|n| format!("{n},\n")).collect();
    assert_eq!(parse_tally(&format!("id,length\n{blanks}101,7.5\n102,9\n")).unwrap().values, [7.5, 9.0]);
    for header in ["moths,frequency", ",frequency"] {
        assert_eq!(
            parse_tally(&format_indexed_rows(header, |n| format!("{n},2"))).unwrap().frequencies,
            [2.0; 20]
        );
    }
}

#[test]
fn frequency_table_under_other_headers_is_not_read_as_rows() {
    let table = format_indexed_rows("value,days", |n| format!("{n},{}", 30 - n));
    assert_error!(parse_tally(&table), PossibleFrequencies, &["--column frequency=\"days\""]);
    let total = |header| {
        read_tally(&create_source(&*table), &assign_column(Role::Frequency, header))
            .unwrap()
            .frequencies
            .iter()
            .sum::<f64>()
    };
    assert_eq!([total("days"), total("")], [390.0, 20.0]);
    let chosen = read_tally(
        &create_source(table.replace("value,days", "moths,count")),
        &assign_column(Role::Value, "moths"),
    );
    assert_error!(chosen, PossibleFrequencies, &["--column frequency=\"count\""]);
    for text in [",count\n4,58\n2,51\n5,49\n", ",count\n0,51\n1,58\n2,49\n"] {
        assert_error!(
            parse_tally(text),
            ValuesOrFrequencies,
            &["--column value=\"count\" or --column frequency=\"count\""]
        );
        assert_eq!(
            read_tally(&create_source(text), &assign_column(Role::Frequency, "count"))
                .unwrap()
                .frequencies
                .len(),
            3
        );
    }
    assert_eq!(parse_tally(",count\n1,58\n2,51\n3,49\n").unwrap().values, [49.0, 51.0, 58.0]);
    let filtered: String = (0..60).map(|row| format!("{},{}\n", 3 * row, row % 2)).collect();
    assert_eq!(parse_tally(&format!(",count\n{filtered}")).unwrap().frequencies, [30.0, 30.0]);
    assert_eq!(
        parse_tally(&format_indexed_rows("n,value", |n| format!("{n},{}", n % 2))).unwrap().frequencies,
        [10.0, 10.0]
    );
    assert_eq!(
        parse_tally(&format_indexed_rows("value,age", |n| format!("{},{}", n * n, n % 7)))
            .unwrap()
            .values
            .len(),
        20
    );
}

#[test]
fn other_columns_lose_their_commas_only_where_those_are_decimal_marks() {
    for (text, rows) in [
        ("id;value;other\n007;-4,5;-2,405\n008;1,5;2,5\n", "007,-4.5,-2.405\n008,1.5,2.5\n"),
        ("id;value;other\na;4.5;2,405\nb;1.5;12,500\n", "a,4.5,\"2,405\"\nb,1.5,\"12,500\"\n"),
        ("id,value,other\na,4,\"1,10\"\nb,1,\"1,2\"\n", "a,4,\"1,10\"\nb,1,\"1,2\"\n"),
    ] {
        let mut output = Vec::new();
        parse_tally(text).unwrap().annotate(&[], |_, _| (), &mut output).unwrap();
        assert_eq!(String::from_utf8(output).unwrap(), format!("id,value,other\n{rows}"));
    }
}

#[test]
fn signs_and_flags_make_values_bounds() {
    let read = parse_tally("value,censored\n<0.5,0\n< 0.5,\n0.5,0\n0.5,1\n≤2,no\n>100,1\n>=7,0\n").unwrap();
    assert_eq!(read.values, [0.5, 0.5, 0.5, 2.0, 7.0, 100.0]);
    assert_eq!(
        read.bounds,
        [Bound::Exact, Bound::Below, Bound::AtLeast, Bound::AtMost, Bound::AtLeast, Bound::Above]
    );
    assert_eq!(read.frequencies[1], 2.0);
    assert_eq!(parse_tally("site;value\na;<0,5\nb;1,5\nc;2,25\n").unwrap().values, [0.5, 1.5, 2.25]);
    assert_error!(parse_tally("value\n1\n<\n3\n"), OutOfRange, &["line 3"]);
    assert_error!(parse_tally("value,censored\n1,0\n2,2\n"), OutOfRange, &["line 3", "censored"]);
}

#[test]
fn classes_have_open_ends_and_are_written_back() {
    let read = parse_tally("Lower bound,Upper bound,count\n,10,4\n10,20,9\n25,25,1\n30,,2\n").unwrap();
    assert_eq!(read.bounds, [Bound::AtMost, Bound::UpTo(20.0), Bound::Exact, Bound::AtLeast]);
    let mut output = Vec::new();
    read.annotate(&["p".into()], |entry, added| added[0] = read.frequencies[entry], &mut output).unwrap();
    assert_eq!(
        String::from_utf8(output).unwrap(),
        "Lower bound,Upper bound,count,p\n,10,4,4\n10,20,9,9\n25,25,1,1\n30,,2,2\n"
    );
    assert_error!(
        parse_tally("lower,upper\n1,2\n5,3\n"),
        OutOfRange,
        &["line 3", "at least the lower bound"]
    );
    assert_error!(parse_tally("lower,upper\n1,2\n2,#REF!\n3,4\n"), OutOfRange, &["line 3", "open end"]);
    assert_error!(
        parse_tally("lower,upper,people\n0,5,12\n5,20,30\n20,,9\n"),
        PossibleFrequencies,
        &["--column frequency=\"people\""]
    );
}

#[test]
fn frequencies_may_be_fractions_and_survey_weights_are_scaled_to_the_rows() {
    for (header, expected) in [("frequency", [4.5, 1.5]), ("weight", [2.25, 0.75])] {
        assert_eq!(
            parse_tally(&format!("value,{header}\n1,0.5\n2,1.5\n1,4\n")).unwrap().frequencies,
            expected
        );
    }
    assert_eq!(parse_tally("value,weight\n1,30\n2,12\n").unwrap().frequencies, [30.0, 12.0]);
}

#[test]
fn column_that_may_change_the_meaning_of_values_is_rejected() {
    assert_error!(parse_tally("value,lower,upper\n5,0,10\n"), ValuesOrBounds, &["--column value="]);
    assert_error!(parse_tally("lower,frequency\n5,3\n"), MissingColumn, &["upper"]);
    let survival = "time,event\n5.5,1\n3,0\n";
    assert_error!(parse_tally(survival), PossibleCensoring, &["--column censored=\"event\""]);
    let options = ReadOptions {
        columns: vec![(Role::Value, "time".into()), (Role::Censored, String::new())],
        ..Default::default()
    };
    assert_eq!(read_tally(&create_source(survival), &options).unwrap().bounds, [Bound::Exact; 2]);
    let repeated = ReadOptions {
        columns: vec![(Role::Value, "a".into()), (Role::Value, "b".into())],
        ..Default::default()
    };
    assert_error!(read_tally(&create_source("a,b\n1,2\n"), &repeated), RepeatedRole);
}

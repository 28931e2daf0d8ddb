//! Seasons, picks and other columns that change what a count means.

use windrow_sheet::{Error, FieldSheet, ReadOptions, Repeats, Role, read_field_sheet, read_tally};

use crate::{
    assert_error, assign_column, create_source, get_counts, get_weights, read_sheet, try_read_sheet,
};

fn filter_by(filters: &[(&str, &str)]) -> ReadOptions {
    ReadOptions {
        filters: filters.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
        ..ReadOptions::default()
    }
}

fn read_with_repeats(text: &str, repeats: Repeats) -> Result<FieldSheet, Error> {
    read_field_sheet(&create_source(text), &ReadOptions { repeats: Some(repeats), ..ReadOptions::default() })
}

#[test]
fn seasons_are_not_pooled() {
    for (header, first, second, pattern) in [
        ("Year", "2025", "2026", "2026"),
        ("season", "2024/25", "2025/26", "*26"),
        ("survey date", "2025-01-28", "2026-01-05", "2026-*"),
        ("date", "28/01/2025", "5/1/2026", "*/2026"),
        ("date", "28 Jan 25", "5 Jan 26", "*jan*26"),
    ] {
        let text = format!("{header},tree,count\n{first},1,300\n,2,310\n{second},3,80\n,4,72\n");
        assert_error!(try_read_sheet(&*text), SeveralOccasions, &[header, "--where", "--column season="]);
        let read = |options| get_counts(&read_field_sheet(&create_source(&*text), &options).unwrap());
        assert_eq!(read(filter_by(&[(header, pattern)])), [80.0, 72.0], "{text}");
        assert_eq!(read(assign_column(Role::Season, "")).len(), 4);
    }
    for [first, second] in
        [["28/12/2025", "05/01/2026"], ["12/28/2025", "1/5/2026"], ["01/12/2025", "12/01/2026"]]
    {
        assert_eq!(read_sheet(format!("date,count\n{first},80\n{second},72\n")).trees.len(), 2);
    }
}

#[test]
fn filters_of_one_column_are_alternatives_and_of_several_all_apply() {
    let text = "site,sex,value\nA,m,1\nB,f,2\nC,f,3\nA,f,4\nA,,5\n";
    let read = |filters| read_tally(&create_source(text), &filter_by(filters));
    assert_eq!(read(&[("site", "a"), ("Site", "B"), ("sex", "f")]).unwrap().values, [2.0, 4.0]);
    assert_error!(read(&[("site", "D")]), NoMatchingRow, &["\"D\"", "\"A\", \"B\""]);
    assert_error!(read(&[("plot", "A")]), NoSuchColumn, &["\"plot\"", "--where"]);
}

#[test]
fn filtered_row_still_fills_down_its_block() {
    let text = "block,variety,count\nEast,Kent,80\nWest,Keitt,300\n,Kent,72\n";
    let read = read_field_sheet(&create_source(text), &filter_by(&[("variety", "Kent")])).unwrap();
    assert_eq!(read.trees[1].block.as_deref(), Some("West"));
    let gap = "year,count\n2025,300\n2025,310\n,75\n2026,80\n";
    assert_error!(
        read_field_sheet(&create_source(gap), &filter_by(&[("year", "2026")])),
        Blank,
        &["line 4", "season"]
    );
}

#[test]
fn rows_of_one_tree_are_combined_only_on_request() {
    let text = "pick,tree,count,weight_g\n1,a,30,500\n1,b,40,400\n2,a,10,300\n2,b,40,400\n";
    assert_error!(try_read_sheet(text), Conflict, &["line 4", "line 5", "--repeats sum"]);
    let sum = read_with_repeats(text, Repeats::Sum).unwrap();
    assert_eq!((get_counts(&sum), get_weights(&sum)), (vec![40.0, 80.0], vec![450.0, 400.0]));
    assert_eq!(get_counts(&read_with_repeats(text, Repeats::Mean).unwrap()), [20.0, 40.0]);
    let last = read_with_repeats(text, Repeats::Last).unwrap();
    assert_eq!((get_counts(&last), get_weights(&last)), (vec![10.0, 40.0], vec![300.0, 400.0]));
    assert_error!(
        read_with_repeats(&text.replace("a,10,300", "a,,"), Repeats::Sum),
        Blank,
        &["line 4", "count"]
    );
    assert_error!(try_read_sheet("pick,count\n1,30\n2,10\n"), SeveralOccasions, &["pick"]);
    assert_error!(read_with_repeats("count\n30\n10\n", Repeats::Sum), MissingColumn, &["tree"]);
}

#[test]
fn censored_count_is_rejected() {
    let text = "tree,censored,count\n1,1,80\n";
    assert_error!(try_read_sheet(text), PartialCount, &["line 2", "--column censored="]);
    let read = read_field_sheet(&create_source(text), &assign_column(Role::Censored, "")).unwrap();
    assert_eq!(read.layout.ignored_columns, ["censored"]);
}

#[test]
fn tables_under_the_titles_of_different_years_are_not_pooled() {
    let text = |title: &str| format!("Season 2025\ntree,count\n1,300\n2,310\n\n{title}\ntree,count\n3,80\n");
    assert_error!(try_read_sheet(text("Season 2026")), SecondSeason, &["line 6", "--skip-lines 1-6"]);
    let options = ReadOptions { skip_lines: "1-6".parse().unwrap(), ..ReadOptions::default() };
    assert_eq!(get_counts(&read_field_sheet(&create_source(text("Season 2026")), &options).unwrap()), [80.0]);
    assert_eq!(get_counts(&read_sheet(text("Season 2025"))), [300.0, 310.0, 80.0]);
}

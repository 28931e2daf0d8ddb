//! Rosters.

use windrow_sheet::{Error, ReadOptions, Role, Roster, read_roster};

use crate::{assert_error, assign_column, create_source, read_sheet};

fn parse_roster(text: &str, covariates: &[&str]) -> Result<Roster, Error> {
    let covariates: Vec<String> = covariates.iter().map(|&name| name.into()).collect();
    read_roster(&create_source(text), &covariates, &ReadOptions::default())
}

#[test]
fn every_column_is_read() {
    let text =
        "Tree;Block;Row;Pos;Canopy (m2);2023\nt1;East;1;1;2,5;7\nt2;east;1;2;NA;8\n\nt1;West;2;1;-3;9\n";
    let read = parse_roster(text, &["2023", "canopy m2"]).unwrap();
    assert_eq!((read.tree_count(), read.name(1), &read.lines), (3, "t2", &vec![2, 3, 5]));
    assert_eq!((read.block_names, read.blocks), (vec!["East".into(), "West".into()], vec![0, 0, 1]));
    assert_eq!(read.rows.unwrap().values, [1.0, 1.0, 2.0]);
    assert_eq!(read.covariates[0].values, [7.0, 8.0, 9.0]);
    assert_eq!(format!("{:?}", read.covariates[1].values), "[2.5, NaN, -3.0]");
}

#[test]
fn rows_may_be_labels() {
    for (labels, coordinates) in [
        (["B", "AA", "A", "Z"], [2.0, 4.0, 1.0, 3.0]),
        (["R12", "R2", "R10", "R1"], [12.0, 2.0, 10.0, 1.0]),
        (["10", "2a", "2", "1"], [4.0, 3.0, 2.0, 1.0]),
    ] {
        let text: String = labels.iter().map(|label| format!("t{label},{label}\n")).collect();
        let rows = parse_roster(&format!("tree,row\n{text}"), &[]).unwrap().rows.unwrap();
        assert_eq!(rows.values, coordinates);
        assert_eq!([0, 1, 2, 3].map(|tree| rows.label(tree)), labels);
    }
}

#[test]
fn tree_name_may_equal_a_unit() {
    assert_eq!(parse_roster("tree\nG\nH\n", &[]).unwrap().tree_count(), 2);
}

#[test]
fn invalid_input_gives_a_located_error() {
    assert_error!(
        parse_roster("tree,row\na,1\nb,1\nc,1\nd,2\nA,2\n", &[]),
        DuplicateName,
        &["line 6", "line 2", "\"A\""]
    );
    assert_error!(parse_roster("tree,row\na,1\n,2\n", &[]), Blank, &["line 3", "tree"]);
    assert_error!(parse_roster("row,position\n1,1\n", &[]), MissingColumn, &["tree"]);
    assert_error!(parse_roster("tree,size\na,big\n", &["size"]), NotANumber, &["line 2", "big"]);
    assert_error!(parse_roster("tree,size\na,1\n", &["canopy"]), NoSuchColumn, &["\"canopy\"", "\"size\""]);
}

#[test]
fn field_sheet_option_does_not_hide_the_default_column() {
    assert_eq!(
        read_roster(&create_source("tree\na\n"), &[], &assign_column(Role::Tree, "Stock")).unwrap().name(0),
        "a"
    );
}

#[test]
fn sampled_trees_are_located() {
    let by_block = parse_roster("block,tree\nEast,007\nEast,8\nWest,007\n", &[]).unwrap();
    let sample = read_sheet("block,tree,count\nwest,7,1\nEAST,8,1\nWest,8,1\nNorth,7,1\n");
    assert_eq!(by_block.locate(&sample.trees), [vec![2], vec![1], vec![], vec![]]);
    assert_eq!(by_block.locate(&read_sheet("tree,count\n7,1\n8,1\n").trees), [vec![0, 2], vec![1]]);

    let by_row = parse_roster("row,position,tree\nA,1,1\nA,2,2\nB,1,1\nB,2,2\n", &[]).unwrap();
    assert_eq!(by_row.locate(&read_sheet("row,tree,count\nb,1,5\n").trees), [vec![2]]);
    assert_eq!(by_row.locate(&read_sheet("row,position,count\nB,2,5\n").trees), [vec![3]]);
}

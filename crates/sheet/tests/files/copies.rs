//! Copies of the rows and columns that were used.

use windrow_sheet::{Layout, ReadOptions, SampledTree, Source, read_draws, read_field_sheet};

use crate::{create_source, read_sheet};

fn copy_used_columns(layout: &Layout, file: &Source) -> String {
    let mut bytes = Vec::new();
    layout.write_used_columns(file, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn copy_has_only_used_cells_and_round_trips() {
    for (text, expected) in [
        (
            "Farm\ntree;phone;count;yield_kg\n1;555;980;0,5\n2;556;1.200;1,234\n\nTrees;;90000\n",
            "tree,count,yield_kg\n1,980,0.5\n2,1200,1.2340\n",
        ),
        (
            "block,count,note\nEast,80,555\n,,dead\n\",72,\nTotal,152,\n",
            "block,count\nEast,80\nEast,0\nEast,72\n",
        ),
        ("farm/tree,farm/count,_id\n1,80,555\n", "tree,count\n1,80\n"),
        ("80\n72\n", "80\n72\n"),
    ] {
        let file = create_source(text);
        let read = read_field_sheet(&file, &ReadOptions::default()).unwrap();
        assert_eq!(copy_used_columns(&read.layout, &file), expected);
        let clear_lines = |trees: Vec<SampledTree>| {
            trees.into_iter().map(|tree| SampledTree { line: 0, ..tree }).collect::<Vec<_>>()
        };
        assert_eq!(clear_lines(read_sheet(expected).trees), clear_lines(read.trees));
    }
}

#[test]
fn copy_of_draws_has_no_comments_or_warm_up() {
    let file = create_source(
        "# file = /home/client/data.json\nlp__,energy__,mu\n-9,3,50\n# Adaptation terminated\n-1,2,1\n-2,2,2\n",
    );
    let read = read_draws(std::slice::from_ref(&file), &ReadOptions::default()).unwrap();
    assert_eq!(copy_used_columns(&read.layout, &file), "lp__,mu\n-1,1\n-2,2\n");
}

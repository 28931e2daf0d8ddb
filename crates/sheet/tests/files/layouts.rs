//! Tables that are not one header over one cell for each column.

use crate::{assert_error, get_counts, get_weights, list_warnings, read_sheet, try_read_sheet};

const COUNTS: [f64; 3] = [80.0, 72.0, 65.0];

#[test]
fn row_names_without_a_header_do_not_shift_the_columns() {
    for separator in [",", ";", "\t", " ", "|"] {
        for text in [
            "'tree' 'count' 'note'\n'7' 1 80 'ok'\n'8' 2 72 'ok'\n'9' 3 65 NA\n",
            "'count'\n'1' 80\n'2' 72\n'3' 65\n",
            "count\n1 80\n2 72\n3 65\n",
            "count weight_g\n1 80 400\n2 72 NA\n3 65 410\n",
        ] {
            let text = text.replace(' ', separator).replace('\'', "\"");
            assert_eq!(get_counts(&read_sheet(&*text)), COUNTS, "{text}");
        }
    }
    assert_error!(
        try_read_sheet("tree count note\n1 31 80 ok\n2 32 72 ok\n3 33 65 ok\n"),
        ExtraCell,
        &["line 2"]
    );
}

#[test]
fn form_groups_are_dropped_from_headers_and_resubmissions_count_once() {
    for header in [
        "grp/tree,count,weight_g,_id",
        "id,harvest-fruit_count,harvest-fruit_weight_g,KEY",
        "tree,Harvest: fruit count,Harvest: fruit weight (g),start",
        "_uuid,form.count,form.weight_g,_id",
    ] {
        let read = read_sheet(format!("{header}\nu1,80,400,1\nu2,72,450,2\nu3,65,410,3\nu2,72,450,4\n"));
        assert_eq!(
            (get_counts(&read), get_weights(&read)),
            (COUNTS.to_vec(), vec![400.0, 450.0, 410.0]),
            "{header}"
        );
        assert_eq!(list_warnings(&read.warnings), [("tree-listed-twice", vec![5])]);
    }
    let read = read_sheet("yield_kg,prev-count,prev-weight_g\n30,80,400\n");
    assert_eq!(
        (get_counts(&read), read.layout.ignored_columns),
        (vec![], vec!["prev-count".into(), "prev-weight_g".into()])
    );
    assert_eq!(get_weights(&read_sheet("count,batch-weight-g,batch-count\n80,4000,10\n")), [400.0]);
}

#[test]
fn ditto_marks_repeat_a_label_and_drop_no_row() {
    let read = read_sheet("block,row,tree,count,note\nEast,4,1,80,hail\n\",\",2,72,\"\n\",\",3,65,\"\n");
    assert_eq!((get_counts(&read), &read.warnings), (COUNTS.to_vec(), &vec![]));
    assert_eq!((read.trees[2].block.as_deref(), read.trees[2].row.as_deref()), (Some("East"), Some("4")));
    assert_error!(
        try_read_sheet("tree,count\n1,80\n2,\"\n3,65\n"),
        UnreadableCell,
        &["line 3", "ditto mark"]
    );
    assert_eq!(
        get_counts(&read_sheet("note,count\n\", and so on\",80\n\"\nsecond line\",72\n")),
        [80.0, 72.0]
    );
}

#[test]
fn two_header_rows_are_joined() {
    for (header, cells) in [
        ("Tree,Fruit,Fruit\nNo.,count,weight (g)", "1,80,400"),
        ("Tree,Fruit,\n,Count,Weight (g)", "1,80,400"),
        ("Tree,Number,Mean weight\nnumber,of fruit,(g)", "1,80,400"),
        ("Tree,Fruit,Sample,\n,count,weight (g),size", "1,80,2000,5"),
    ] {
        let read = read_sheet(format!("{header}\n{cells}\n"));
        assert_eq!(
            (get_counts(&read), get_weights(&read), read.warnings),
            (vec![80.0], vec![400.0], vec![]),
            "{header}"
        );
    }
}

#[test]
fn blank_in_aligned_text_keeps_its_column() {
    for text in [
        "tree  count  weight_g\n1     80     400\n2            450\n3     65\n",
        "tree  count  weight_g\n   1     80       400\n   2              450\n   3     65\n",
    ] {
        let read = read_sheet(text);
        assert_eq!((get_counts(&read), get_weights(&read)), (vec![80.0, 65.0], vec![400.0]), "{text}");
    }
    assert_error!(try_read_sheet("tree count weight_g\n1 80 400\n2 450\n"), UnalignedRow, &["line 3"]);
}

#[test]
fn words_for_a_tree_without_fruit_are_zero_or_rejected() {
    for cells in ["dead,", ",dead", "NA,Dead tree", "no fruit,hail"] {
        let read = read_sheet(format!("tree,count,note\n1,80 fruit,\n2,{cells}\n"));
        assert_eq!(
            (get_counts(&read), list_warnings(&read.warnings)),
            (vec![80.0, 0.0], vec![("bare-tree", vec![3])]),
            "{cells}"
        );
    }
    for cells in ["none,", ",dead limb", ",missing"] {
        assert_error!(
            try_read_sheet(format!("tree,count,note\n1,80,\n2,{cells}\n")),
            ZeroOrMissing,
            &["line 3"]
        );
    }
    assert_eq!(get_counts(&read_sheet("tree,count,note\n1,80,dead limb\n2,NA,dead limb\n")), [80.0]);
}

#[test]
fn count_with_three_decimals_is_ambiguous() {
    for rows in ["1\t1.481\n2\t1.472\n", "1\t12\n2\t1.472\n"] {
        assert_error!(try_read_sheet(format!("tree\tcount\n{rows}")), AmbiguousNumber, &["--decimal"]);
    }
}

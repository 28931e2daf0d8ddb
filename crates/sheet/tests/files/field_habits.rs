//! Field sheets with batches, totals, notes, duplicates and typing errors.

use windrow_sheet::{Role, read_field_sheet};

use crate::{
    assert_error, assign_column, create_source, get_counts, get_lines, get_weights, list_warnings,
    read_sheet, try_read_sheet,
};

#[test]
fn partly_filled_plan_is_read_back() {
    let read = read_sheet(
        "order,block,tree,row,position,count,weight_g,notes\n1,A,t4,B,4,80,,\n2,A,t9,B,9,,,\n3,A,t2,C,2,0,,bare\n",
    );
    assert_eq!((get_counts(&read), get_lines(&read)), (vec![80.0, 0.0], vec![2, 4]));
    assert_eq!((read.trees[1].row.as_deref(), read.trees[1].position.as_deref()), (Some("C"), Some("2")));
    assert_eq!(list_warnings(&read.warnings), [("not-recorded", vec![3])]);
    assert!(read.warnings[0].to_string().starts_with("line 3: "));
}

#[test]
fn batch_gives_a_mean_weight() {
    assert_eq!(
        get_weights(&read_sheet("count,Batch weight (kg),Fruit in batch\n80,4.5,10\n72,2,5\n0,,\n")),
        [450.0, 400.0]
    );
    assert_eq!(get_weights(&read_sheet("count,Weight of 10 fruit (g)\n80,4500\n")), [450.0]);
    assert_eq!(get_weights(&read_sheet("tree,count,sample_g,n_weighed\na,80,4500,10\na,,1500,5\n")), [400.0]);
}

#[test]
fn batch_of_unknown_size_is_rejected() {
    assert_error!(try_read_sheet("count,sample weight g\n80,4500\n"), MissingColumn, &["batch-count"]);
    assert_error!(
        try_read_sheet("count,batch_g,batch_n\n80,4500,10\n72,4400,\n"),
        Blank,
        &["line 3", "batch-count"]
    );
    let ambiguous = "count,weight_g,fruit weighed\n80,4500,10\n";
    assert_error!(try_read_sheet(ambiguous), AmbiguousWeight, &["--column batch-weight="]);
    assert_eq!(
        get_weights(
            &read_field_sheet(&create_source(ambiguous), &assign_column(Role::BatchWeight, "weight_g"))
                .unwrap()
        ),
        [450.0]
    );
}

#[test]
fn several_weighed_fruit_are_averaged() {
    for text in [
        "tree,count,weight_g\na,80,400\na,80,400\na,80,460\nb,72,450\n",
        "tree,count,weight_g\na,80,400\nb,72,450\nA,,400\na,,460\n",
        "block,tree,count,weight_g\nE,b,72,450\nE,a,80,400\n,,,400\n,,,460\nW,c,0,\n",
        "tree,count,fruit 1 (g),fruit 2 (g),fruit 3 (g)\na,80,400,400,460\nb,72,,450,\n",
        "tree,count,weight_g\na,80,400; 400; 460\nb,72,440 460\n",
    ] {
        let mut grams = get_weights(&read_sheet(text));
        grams.sort_by(f64::total_cmp);
        assert_eq!(grams, [420.0, 450.0], "{text}");
    }
    assert_eq!(get_weights(&read_sheet("count;weight_g\n8;1 250\n")), [1250.0]);
}

#[test]
fn total_rows_are_skipped_with_a_warning() {
    let read = read_sheet(
        "block,tree,count\nEast,1,80\nEast,2,72\nEast,Subtotal,152\nWest,1,60\nWest,2,50\nWest total,,110\n\
         TOTAL:,4,262\n,Average,65.5\n",
    );
    assert_eq!(get_counts(&read), [80.0, 72.0, 60.0, 50.0]);
    assert_eq!(list_warnings(&read.warnings), [("total-row", vec![4, 7, 8, 9])]);
}

#[test]
fn calculations_and_footnotes_are_skipped_with_a_warning() {
    let read = read_sheet(
        "count,tree\n80,1\n72,2\n152,Σ\n76,Mean per tree\n136800,Estimated crop\nCounted by eye on 3/4\n",
    );
    assert_eq!(list_warnings(&read.warnings), [("total-row", vec![4, 5, 6]), ("text-row", vec![7])]);
}

#[test]
fn weight_column_without_a_header_is_rejected() {
    assert_error!(try_read_sheet("count,weight_g,\n80,400,420\n"), SplitValue);
}

#[test]
fn unlabelled_total_rows_are_detected_by_their_sum() {
    let read = read_sheet("block,tree,count\nE,1,80\nE,2,72\n,,152\nW,1,60\nW,2,50\n,,110\n,,262\n");
    assert_eq!(list_warnings(&read.warnings), [("total-row", vec![4, 7, 8])]);
    assert_eq!(get_counts(&read_sheet("count\n80\n72\n60\n50\n70\n332\n")).len(), 5);
    assert_eq!(get_counts(&read_sheet("count\n10\n20\n30\n")).len(), 3);
    assert_error!(try_read_sheet("tree,count\na,80\nb,72\n,79\n"), Blank, &["line 4", "tree"]);
}

#[test]
fn remark_or_a_name_does_not_make_a_total() {
    let read = read_sheet(
        "block,tree,count,note\nTotal Ridge,1,80,average\nTotal Ridge,2,0,total loss\nSummit,3,70,total\n",
    );
    assert_eq!((get_counts(&read).len(), read.warnings), (3, vec![]));
    assert_eq!(get_counts(&read_sheet("count,vigour\n80,average\n0,total loss\n")).len(), 2);
}

#[test]
fn text_in_numeric_cells_is_reported() {
    let read = read_sheet("count\n80 (hail)\n72*\n75\n");
    assert_eq!(
        (get_counts(&read), list_warnings(&read.warnings)),
        (vec![80.0, 72.0, 75.0], vec![("note-in-number", vec![2, 3])])
    );
    assert_error!(
        try_read_sheet("count\n75\nabout 80\n40 (one side)\n80 (+12)\n"),
        NotANumber,
        &["line 3", "line 4", "line 5"]
    );
}

#[test]
fn duplicate_tree_is_deduplicated_or_rejected() {
    let read = read_sheet("tree,count\nT1,80\nT2,72\n t1,80\n");
    assert_eq!(
        (get_counts(&read), list_warnings(&read.warnings)),
        (vec![80.0, 72.0], vec![("tree-listed-twice", vec![4])])
    );
    assert_error!(
        try_read_sheet("tree,count\n01,80\n2,72\n1,85\n"),
        Conflict,
        &["line 4", "line 2", "count"]
    );
    let second_round = read_sheet("tree,count\na,\nb,72\na,80\n");
    assert_eq!((get_lines(&second_round), second_round.warnings), (vec![4, 3], vec![]));
}

#[test]
fn tree_names_are_scoped_by_block_and_row() {
    assert_eq!(get_counts(&read_sheet("block,tree,count\nEast,1,80\nWest,1,72\n")), [80.0, 72.0]);
    assert_eq!(get_counts(&read_sheet("row,tree,count\n1,5,80\n2,5,72\n")), [80.0, 72.0]);
}

#[test]
fn block_names_are_normalised() {
    let read = read_sheet("block,count\nCôte Est,80\n CO\u{302}TE\u{a0} EST ,72\ncôte est.,75\n");
    assert!(read.trees.iter().all(|tree| tree.block.as_deref() == Some("Côte Est")));
}

#[test]
fn block_name_is_filled_down() {
    let read = read_sheet("block,count\nEast,80\n,72\nWest,60\n\"\"\"\",50\n");
    let blocks: Vec<_> = read.trees.iter().filter_map(|tree| tree.block.as_deref()).collect();
    assert_eq!(blocks, ["East", "East", "West", "West"]);
    assert_eq!(list_warnings(&read.warnings), [("block-carried-down", vec![3])]);
    assert_error!(
        try_read_sheet("block,count\nEast,80\nEast,72\n,75\nWest,60\n"),
        Blank,
        &["line 4", "block"]
    );
    assert_error!(try_read_sheet("block,count\n,80\nEast,72\n"), Blank, &["line 2", "block"]);
    assert_eq!(read_sheet("block,count\n,80\n,72\n").trees[0].block, None);
}

#[test]
fn implausible_values_warn() {
    let read = read_sheet("count,weight_g,yield_kg\n80.5,400,\n72,0,\n0,0,\n0,,12\n");
    assert_eq!((get_counts(&read), get_weights(&read)), (vec![80.5, 72.0, 0.0, 0.0], vec![400.0]));
    let expected =
        [("zero-weight", vec![3]), ("fractional-count", vec![2]), ("count-and-yield-disagree", vec![5])];
    assert_eq!(list_warnings(&read.warnings), expected);
}

fn list_outlier_warnings(header: &str, rows: &[&str]) -> Vec<u64> {
    let found = list_warnings(&read_sheet(format!("{header}\n{}", rows.join("\n"))).warnings);
    found.into_iter().filter(|(code, _)| *code == "out-of-line").flat_map(|(_, lines)| lines).collect()
}

#[test]
fn unit_and_typing_errors_warn() {
    assert_eq!(list_outlier_warnings("count,weight_g", &["80,435", "72,0.45", "91,410", "66,470"]), [3]);
    assert_eq!(list_outlier_warnings("count,weight_g", &["80,435", "72,450", "91,4100"]), [4]);
    assert_eq!(list_outlier_warnings("count", &["74", "72", "650", "73", "67", "89"]), [4]);
    assert_eq!(list_outlier_warnings("yield_kg", &["36", "5", "48000", "12", "80", "22", "0", "51"]), [4]);
    assert_eq!(list_outlier_warnings("count,yield_kg", &["93,36", "16,5.4", "5,21", "200,81", "41,17"]), [4]);
}

#[test]
fn variable_orchards_and_heterogeneous_blocks_do_not_warn() {
    assert_eq!(list_outlier_warnings("count", &["0", "0", "0", "5", "200"]), [0_u64; 0]);
    assert_eq!(
        list_outlier_warnings("count", &["0", "1", "3", "0", "12", "2", "40", "7", "310", "0"]),
        [0_u64; 0]
    );
    assert_eq!(list_outlier_warnings("count", &["0", "0", "0", "0", "4", "5", "6", "90"]), [0_u64; 0]);
    assert_eq!(
        list_outlier_warnings("count,yield_kg", &["10,4", "11,4.5", "12,5", "10,4.2", "150,58"]),
        [0_u64; 0]
    );
    assert_eq!(list_outlier_warnings("count", &["80", "75", "2", "90", "85", "0"]), [0_u64; 0]);
    assert_eq!(
        list_outlier_warnings("block,count", &["A,10", "A,11", "A,12", "A,10", "B,300", "B,310"]),
        [0_u64; 0]
    );
}

#[test]
fn weight_without_a_count_warns() {
    let read = read_sheet("count,weight_g\n80,150\n,155\n72,160\nNA,\n");
    assert_eq!(list_warnings(&read.warnings), [("weight-without-count", vec![3]), ("not-recorded", vec![5])]);
}

#[test]
fn empty_line_in_a_single_column_warns() {
    assert_eq!(list_warnings(&read_sheet("count\n\n80\n72\n\n75\n\n\n").warnings), [("empty-line", vec![5])]);
    for text in
        ["count\n80\n\n72\n\n75\n", "tree,count\na,80\nb,72\n\nc,75\n", "count\n80\n72\n\ncount\n75\n"]
    {
        assert_eq!(read_sheet(text).warnings, [], "{text}");
    }
}

#[test]
fn batch_size_in_a_header_is_not_a_fruit_index() {
    for header in ["weight of 10 (g)", "Weight per 10 (g)", "weight/10 (g)"] {
        assert_eq!(get_weights(&read_sheet(format!("count,{header}\n80,4500\n"))), [450.0], "{header}");
    }
    let ambiguous = "count,Wt 10 (g)\n80,4500\n";
    assert_error!(try_read_sheet(ambiguous), AmbiguousWeight);
    let as_batch =
        read_field_sheet(&create_source(ambiguous), &assign_column(Role::BatchWeight, "Wt 10 (g)"));
    assert_eq!(get_weights(&as_batch.unwrap()), [450.0]);
    assert_error!(try_read_sheet("count,fruit weight (g),no. weighed\n80,4500,10\n"), AmbiguousWeight);
    assert_eq!(get_weights(&read_sheet("count,mean fruit weight (g),no. weighed\n80,450,10\n")), [450.0]);
}

#[test]
fn tree_counts_without_a_panel_column_are_ambiguous() {
    for text in ["tree,trees,count\n1,5,600\n2,5,475\n", "block,vines,bunches\nA,4,120\nA,4,95\nB,4,99\n"] {
        assert_error!(try_read_sheet(text), SeveralTrees);
        assert!(read_field_sheet(&create_source(text), &assign_column(Role::Trees, "")).is_ok());
    }
    assert_eq!(get_counts(&read_sheet("plot,trees,count per tree\n1,5,60\n2,5,47\n")), [60.0, 47.0]);
    for text in ["block,trees,count\nA,900,60\nA,900,47\n", "block,trees,count\nA,20,60\nA,20,47\nB,25,51\n"]
    {
        assert_eq!(get_counts(&read_sheet(text))[0], 60.0);
    }
}

#[test]
fn date_in_a_weight_header_is_not_a_batch_size() {
    for header in
        ["count,Fruit weight (g) 15/3", "count 2024,weight (g) 2024", "count,mean weight of 10 fruit (g)"]
    {
        assert_eq!(get_weights(&read_sheet(format!("{header}\n80,450\n"))), [450.0], "{header}");
    }
    assert_eq!(get_weights(&read_sheet("count,Average weight per 100 nuts (g)\n80,450\n")), [4.5]);
}

#[test]
fn fruit_per_unit_weight_is_inverted() {
    for (header, grams) in
        [("fruit/kg", 400.0), ("nuts per lb", 181.436_948), ("kg/fruit", 2500.0), ("fruit in g", 2.5)]
    {
        let read = get_weights(&read_sheet(format!("count,{header}\n80,2.5\n")));
        assert!((read[0] / grams - 1.0).abs() < 1e-12, "{header}: {read:?}");
    }
}

#[test]
fn value_split_over_columns_is_rejected() {
    for text in [
        "tree,Yield (kg),,\n,Pick 1,Pick 2,Total\n1,80,70,150\n2,60,65,125\n",
        "yield (lb),oz\n80,4\n72,11\n",
    ] {
        assert_error!(try_read_sheet(text), SplitValue);
    }
    assert_error!(try_read_sheet("tree,yield_kg\n1,12,5\n2,13,1\n"), ExtraCell, &["line 2"]);
    assert_eq!(get_counts(&read_sheet("tree,count,\n1,80,75.3\n2,72,\n3,74,\n")).len(), 3);
}

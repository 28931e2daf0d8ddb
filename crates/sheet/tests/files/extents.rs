//! Field sheets of limbs, sides, fractions, panels, lengths of row and quick counts.

use std::assert_matches;

use windrow_sheet::{Error, ErrorKind, ReadOptions, Repeats, Role, read_field_sheet};

use crate::{assign_column, create_source, get_weights, read_sheet, try_read_sheet};

/// Each record's count for one tree, or for one metre, to six decimals.
#[track_caller]
fn expand_counts(text: &str) -> Vec<f64> {
    let trees = read_sheet(text).trees;
    trees.iter().filter_map(|tree| Some((1e6 * tree.count? / tree.compute_extent()).round() / 1e6)).collect()
}

/// The line and the kind of the first error.
#[track_caller]
fn get_error(text: &str) -> (u64, ErrorKind) {
    match try_read_sheet(text) {
        Err(Error::Input { mut errors, .. }) => {
            let first = errors.remove(0);
            (first.line.unwrap(), first.kind)
        }
        other => panic!("{other:?}"),
    }
}

fn list_quick_counts(text: &str) -> Vec<Option<f64>> {
    read_sheet(text).trees.iter().map(|tree| tree.quick_count).collect()
}

#[test]
fn each_layout_expands_to_the_same_trees() {
    for text in [
        "tree,limb,limbs,count\n1,a,8,9\n2,a,6,10\n1,b,8,11\n",
        "Tree,Branch no.,Total branches,Fruit\n1,1,8,9\n1,2,,11\n2,1,6,10\n",
        "tree,limb,limbs,count\n1,a,8,9\n1,b,8,11\n2,all,,60\n",
        "tree,limbs counted,limbs,count\n1,2,8,20\n2,6,6,60\n",
        "tree,fraction,count\n1,0.25,20\n2,1,60\n",
        "tree,fraction,count\n1,1/8,9\n1,1/8,11\n2,50%,30\n",
        "% of tree,count\n25,20\n100,60\n",
        "tree,multiplier,count\n1,4,20\n2,2,30\n",
        "tree,limb_cm2,trunk_cm2,count\n1,10,100,7\n1,15,100,13\n2,20,60,20\n",
        "tree,limb diameter (mm),trunk diameter (cm),count\n1,50,10,20\n2,20,4,15\n",
        "tree,side,count\n1,E,30\n1,west,50\n2,East side,30\n",
        "tree,sides counted,count\n1,1,40\n2,2,60\n",
        "tree,side,fraction,count\n1,N,0.25,15\n1,E,0.25,25\n2,S,0.25,15\n",
        "panel,vines,count\n1,3,240\n2,5,300\n",
        "block,bay,vines per bay,side,bunches\nA,1,4,left,160\nB,1,3,both,180\n",
        "row,length_m,count\n1,4,320\n1,2.5,150\n",
        "row,metres,count\n1,4,320\n2,2,120\n",
        "metres of row,count\n4,320\n2,120\n",
        "row length (ft),count\n10,243.84\n100,1828.8\n",
    ] {
        assert_eq!(expand_counts(text), [80.0, 60.0], "{text}");
    }
}

#[test]
fn parts_keep_their_own_counts_and_sides() {
    let tree = &read_sheet("tree,side,count,weight_g\n1,E,30,100\n1,W,10,200\n").trees[0];
    let parts: Vec<_> = tree.parts.iter().map(|part| (part.fraction, part.amount, part.side)).collect();
    assert_eq!(parts, [(0.5, 30.0, Some("east")), (0.5, 10.0, Some("west"))]);
    assert_eq!(tree.weight_g, Some(125.0));
    assert_eq!(get_weights(&read_sheet("tree,limb,limbs,count,weight_g\n1,a,4,9,100\n1,,,,120\n")), [110.0]);
}

#[test]
fn cross_sections_of_all_limbs_make_a_whole_tree() {
    assert_eq!(expand_counts("tree,limbs,limb girth,trunk girth,count\n1,2,8,10,30\n1,2,9,10,50\n"), [80.0]);
    assert_eq!(read_sheet("tree,trunk girth,count\n1,40,80\n").layout.ignored_columns, ["trunk girth"]);
}

#[test]
fn repeats_combine_within_each_part() {
    let text = "tree,limb,limbs,count\n1,a,4,10\n1,b,4,20\n1,a,4,12\n";
    assert_matches!(get_error(text), (4, ErrorKind::Conflict { .. }));
    let options = ReadOptions { repeats: Some(Repeats::Mean), ..ReadOptions::default() };
    let tree = &read_field_sheet(&create_source(text), &options).unwrap().trees[0];
    assert_eq!((tree.count, tree.compute_extent()), (Some(31.0), 0.5));
}

#[test]
fn impossible_extents_are_reported_with_their_line() {
    use ErrorKind::{InconsistentExtent, OutOfRange, PartsExceedTree, TooManyLimbs};
    assert_matches!(
        get_error("tree,limb,limbs,count\n1,a,2,5\n1,b,2,6\n1,c,2,7\n"),
        (4, TooManyLimbs { .. })
    );
    assert_matches!(
        get_error("tree,limbs_counted,limbs,count\n1,2,4,5\n2,5,4,6\n"),
        (3, TooManyLimbs { .. })
    );
    assert_matches!(get_error("tree,limb,limbs,count\n1,a,4,5\n1,b,5,6\n"), (3, InconsistentExtent { .. }));
    assert_matches!(get_error("tree,fraction,count\n1,0.6,5\n1,0.6,6\n"), (3, PartsExceedTree { .. }));
    assert_matches!(get_error("tree,limb area,trunk area,count\n1,30,20,5\n"), (2, PartsExceedTree { .. }));
    for (header, cell) in [
        ("fraction", "1.5"),
        ("fraction", "0"),
        ("fraction", "1/0"),
        ("% of tree", "0.25"),
        ("side", "E/W"),
        ("side", "top"),
        ("limb", "1+2"),
        ("limbs", "0"),
        ("row_length_m", "0"),
    ] {
        assert_matches!(
            get_error(&format!("tree,{header},count\n1,{cell},80\n")),
            (2, OutOfRange { .. }),
            "{cell}"
        );
    }
}

#[test]
fn blanks_are_not_read_as_whole_trees() {
    assert_matches!(
        get_error("tree,fraction,count\n1,0.5,40\n2,,30\n"),
        (3, ErrorKind::BlankPart(Role::Fraction))
    );
    assert_matches!(get_error("tree,side,count\n1,E,40\n2,,30\n"), (3, ErrorKind::BlankPart(Role::Side)));
    assert_matches!(
        get_error("tree,limb,limbs,count\n1,a,4,4\n2,a,,3\n"),
        (3, ErrorKind::Blank(Role::LimbCount))
    );
    assert_matches!(get_error("panel,vines,count\n1,3,90\n2,,95\n"), (3, ErrorKind::Blank(Role::PanelTrees)));
    assert_eq!(expand_counts("tree,side,count\n1,E,40\n2,,0\n"), [80.0, 0.0]);
}

#[test]
fn ambiguous_extents_name_their_column() {
    for (text, expected) in [
        ("tree,limb,count\n1,a,9\n", Role::Limb),
        ("limb,limbs,count\na,4,9\n", Role::Limb),
        ("tree,limbs,count\n1,5,80\n", Role::LimbCount),
        ("tree,limb,limbs,fraction,count\n1,a,4,0.5,9\n", Role::Fraction),
        ("tree,limb size,trunk size,count\n1,4,10,9\n", Role::LimbSize),
        ("tree,limb girth,trunk girth (cm),count\n1,4,10,9\n", Role::LimbSize),
        ("tree,side,count\n1,N,20\n1,E,25\n", Role::Side),
        ("tree,quadrant,count\n1,N,20\n", Role::Side),
        ("tree,side,count\n1,1,40\n2,2,60\n", Role::Side),
        ("row feet,count\n10,80\n", Role::Row),
        ("tree,length_m,count\n1,3,80\n", Role::Length),
        ("tree,fraction,fruit per tree\n1,0.5,80\n", Role::Count),
        ("tree,side,count,yield_kg\n1,E,30,16\n1,W,50,16\n", Role::Yield),
    ] {
        assert_matches!(get_error(text).1, ErrorKind::AmbiguousExtent { role, .. } if role == expected, "{text}");
    }
}

#[test]
fn panel_sizes_that_differ_by_block_are_not_taken_for_block_sizes() {
    assert_matches!(
        get_error("block,vines,count\nA,3,90\nA,3,80\nB,4,99\nB,4,130\n"),
        (1, ErrorKind::SeveralTrees(_))
    );
}

#[test]
fn options_assign_and_withdraw_roles() {
    let read = |text: &str, role, header| {
        read_field_sheet(&create_source(text), &assign_column(role, header)).unwrap()
    };
    assert_eq!(read("vines,count\n4,120\n4,95\n", Role::PanelTrees, "vines").trees[1].tree_count, Some(4.0));
    assert_eq!(read("plot,trees,count\n1,5,600\n", Role::Trees, "").trees[0].tree_count, None);
    assert_eq!(read("tree,side,count\n1,N,80\n", Role::Side, "").layout.ignored_columns, ["side"]);
    assert_eq!(expand_counts("fraction,side,length_cm,count\n1,both,9,80\n"), [80.0]);
}

#[test]
fn quick_counts_are_those_of_whole_trees() {
    for text in [
        "tree,quick_count,count\n1,50,80\n2,40,\n",
        "tree,Camera count,Hand count,note\n1,50,80,\n2,40,,dead limb\n",
        "tree,limb,limbs,quick count,count\n1,a,8,50,9\n1,b,8,50,11\n2,,,40,\n",
        "tree,limb,limbs,quick count,count\n1,,,50,\n1,a,8,,9\n2,,,40,\n",
        "tree,side,quick count,count\n1,E,25,30\n1,W,25,50\n2,E,20,\n",
    ] {
        assert_eq!(list_quick_counts(text), [Some(50.0), Some(40.0)], "{text}");
    }
    assert_eq!(list_quick_counts("tree,camera,count\n1,left,80\n"), [None]);
    assert_matches!(get_error("tree,quick_count\n1,50\n2,40\n"), (1, ErrorKind::UncalibratedQuickCounts(_)));
}

#[test]
fn counters_are_carried_down_unless_the_sheet_repeats_them() {
    let trees = read_sheet("counter,quick_count,count\nCrew A,50,80\n,40,\nDrone,45,70\ncrew a,30,\n").trees;
    let counters: Vec<_> = trees.iter().filter_map(|tree| tree.counter.as_deref()).collect();
    assert_eq!(counters, ["Crew A", "Crew A", "Drone", "Crew A"]);
    let text = "counter,quick_count,count\nA,50,80\nA,40,\nB,45,70\n,30,\n";
    assert_matches!(get_error(text), (5, ErrorKind::Blank(Role::Counter)));
}

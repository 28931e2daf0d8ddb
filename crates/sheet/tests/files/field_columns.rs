//! Detection of the roles and units of a field sheet's columns.

use windrow_sheet::{ReadOptions, Role, Unit, read_field_sheet};

use crate::{
    assert_error, assign_column, create_source, get_counts, get_weights, list_warnings, read_sheet,
    try_read_sheet,
};

/// The role and unit detected for a header beside a required column.
fn detect_role(header: &str, beside: &str) -> Option<(Role, Option<Unit>)> {
    let read = read_sheet(format!("{beside};{header}\n80;2\n"));
    read.layout.columns.iter().find(|used| used.header == header).map(|used| (used.role, used.unit))
}

#[test]
fn synonyms_of_count() {
    for header in [
        "COUNT",
        "FruitCount",
        "No. of fruits",
        "# fruit",
        "fruit/tree",
        "Bunches per vine",
        "n_fruit",
        "Früchte",
    ] {
        assert_eq!(detect_role(header, "yield_kg"), Some((Role::Count, None)), "{header}");
    }
}

#[test]
fn synonyms_and_units_of_the_other_columns() {
    for (header, role, unit) in [
        ("WEIGHTG", Role::Weight, Some(Unit::Gram)),
        ("Avg. fruit wt [oz]", Role::Weight, Some(Unit::Ounce)),
        ("weight in grams", Role::Weight, Some(Unit::Gram)),
        ("Bunch weight（kg）", Role::Weight, Some(Unit::Kilogram)),
        ("g/fruit", Role::Weight, Some(Unit::Gram)),
        ("Yield (lb)", Role::Yield, Some(Unit::Pound)),
        ("kg per tree", Role::Yield, Some(Unit::Kilogram)),
        ("Total weight, kg", Role::Yield, Some(Unit::Kilogram)),
        ("Vine no.", Role::Tree, None),
        ("Plot", Role::Tree, None),
        ("Block name", Role::Block, None),
        ("Position in row", Role::Position, None),
    ] {
        assert_eq!(detect_role(header, "count"), Some((role, unit)), "{header}");
    }
}

#[test]
fn unrelated_columns_are_ignored() {
    for header in [
        "yield_2023_kg",
        "Yield (t/ha)",
        "known: yield_kg",
        "county",
        "planting",
        "fruiting",
        "counter",
        "height_m",
    ] {
        assert_eq!(detect_role(header, "count"), None, "{header}");
    }
    assert_eq!(read_sheet("fruit,yield_kg\nmango,35\n").trees[0].yield_kg, Some(35.0));
    assert_eq!(get_counts(&read_sheet("count 2023,count\n60,80\n")), [80.0]);
    assert_eq!(get_counts(&read_sheet("tree,Count 2024\na,80\n")), [80.0]);
}

#[test]
fn units_are_converted() {
    let tree = &read_sheet("count,weight (oz),yield (lb)\n80,16,100\n").trees[0];
    assert_eq!(tree.weight_g, Some(453.59237));
    assert!((tree.yield_kg.unwrap() - 45.359237).abs() < 1e-12);
    assert_eq!(
        get_weights(&read_sheet("count,weight_g\n80,435 g\n72,0.45kg\n75,440\n")),
        [435.0, 450.0, 440.0]
    );
    assert_error!(
        try_read_sheet("count,weight_g\n80 kg,4 m\n"),
        OutOfRange + WrongUnit,
        &["without a unit", "m is not a unit of weight"]
    );
}

#[test]
fn weight_without_a_unit_is_rejected() {
    let text = "count,weight\n80,0.5\n72,0.25\n";
    assert_error!(try_read_sheet(text), NoUnit, &["line 2", "--unit weight=UNIT"]);
    let options = ReadOptions { units: vec![(Role::Weight, Unit::Kilogram)], ..ReadOptions::default() };
    assert_eq!(get_weights(&read_field_sheet(&create_source(text), &options).unwrap()), [500.0, 250.0]);
    assert_eq!(get_counts(&read_sheet("count,weight\n80,\n")), [80.0]);
}

#[test]
fn weight_that_may_be_a_tree_yield_is_rejected() {
    let text = "count,Weight (kg)\n80,35\n72,31\n";
    assert_error!(try_read_sheet(text), AmbiguousWeight, &["--column yield=\"Weight (kg)\""]);
    let read = read_field_sheet(&create_source(text), &assign_column(Role::Yield, "weight kg")).unwrap();
    assert_eq!((read.trees[0].yield_kg, read.trees[0].weight_g), (Some(35.0), None));
    assert_eq!(get_weights(&read_sheet("count,Mean weight (kg)\n3,9\n")), [9000.0]);
    assert_eq!(
        list_warnings(&read_sheet("count,weight_g\n80,0.435\n").warnings),
        [("unlikely-weight", vec![])]
    );
}

#[test]
fn options_assign_unrecognised_columns() {
    let text = "Stock,Trauben,Masse (g)\na,80,435\n";
    assert_error!(try_read_sheet(text), MissingColumn, &["count", "\"Trauben\"", "--column count=HEADER"]);
    let mut options = assign_column(Role::Count, "trauben");
    let read = |options: &ReadOptions| read_field_sheet(&create_source(text), options);
    assert_eq!(list_warnings(&read(&options).unwrap().warnings), [("unused-weights", vec![])]);
    options.columns.push((Role::Weight, "Masse (g)".into()));
    assert_eq!(get_weights(&read(&options).unwrap()), [435.0]);
    assert_error!(read(&assign_column(Role::Count, "Traube")), NoSuchColumn, &["\"Traube\"", "\"Trauben\""]);
}

#[test]
fn empty_header_disables_a_role() {
    let read =
        read_field_sheet(&create_source("tree,count\na,80\na,72\n"), &assign_column(Role::Tree, "")).unwrap();
    assert_eq!(get_counts(&read), [80.0, 72.0]);
}

#[test]
fn two_columns_for_one_role_are_rejected() {
    assert_error!(try_read_sheet("count,Count\n80,72\n"), SeveralColumns, &["line 1", "count"]);
    assert_error!(try_read_sheet("count 1,count 2\n80,72\n"), SeveralColumns, &["\"count 1\", \"count 2\""]);
}

#[test]
fn headerless_column_is_read_as_counts_with_a_warning() {
    let read = read_sheet("80\n72\n");
    assert_eq!(
        (get_counts(&read), list_warnings(&read.warnings)),
        (vec![80.0, 72.0], vec![("column-guessed", vec![])])
    );
}

#[test]
fn roles_and_units_parse_from_their_names() {
    assert_eq!("Batch_Weight".parse(), Ok(Role::BatchWeight));
    assert_eq!("lbs".parse(), Ok(Unit::Pound));
    assert!("ton".parse::<Unit>().unwrap_err().to_string().contains("g, kg, t, oz, lb"));
}

#[test]
fn weights_correlated_with_counts_or_too_large_are_rejected() {
    let vines = "20,3.1\n25,3.9\n30,4.6\n12,1.8\n18,2.7\n";
    for (header, rows) in [
        ("weight (kg)", vines),
        ("weight (lb)", vines),
        ("weight (kg)", "20,3.6\n25,3.4\n30,4.9\n12,2.1\n18,2.3\n"),
        ("weight (g)", "20,310\n25,390\n30,460\n12,180\n18,270\n"),
        ("weight (g)", "80,7600\n72,13400\n75,9100\n"),
        ("weight", "20,3.1 kg\n30,4.6 kg\n12,1.8 kg\n"),
        ("weight (kg)", "900,4.1\n950,3.2\n"),
    ] {
        assert_error!(
            try_read_sheet(format!("bunches,{header}\n{rows}")),
            AmbiguousWeight,
            &["--column yield="]
        );
    }
    let documented = read_sheet("count,weight_g\n3,7600\n2,8400\n");
    assert_eq!(list_warnings(&documented.warnings), [("weights-like-crops", vec![])]);
}

#[test]
fn ordinary_fruit_weights_are_accepted() {
    for text in [
        "Count;Weight (kg)\n80;0,435\n72;0,45\n91;0,41\n66;0,47\n",
        "count,weight (g)\n70,400\n80,440\n90,520\n",
        "count,weight (kg)\n3,2.4\n5,2.1\n2,2.6\n4,2.5\n",
        "count,weight (kg)\n3,2.1\n3,2.1\n3,2.1\n",
        "count,kg/fruit\n2,6\n3,9\n",
        "count,weight (kg),yield (kg)\n2,6,12\n3,9,27\n",
    ] {
        assert_eq!(read_sheet(text).warnings, [], "{text}");
    }
}

#[test]
fn frequency_table_of_trees_is_rejected() {
    for header in ["frequency", "No. of trees", "n"] {
        let text = format!("count,{header}\n0,30\n10,4\n20,3\n50,1\n30,2\n");
        assert_error!(try_read_sheet(text), SeveralTrees, &[header]);
    }
    for text in [
        "Trees,count\n1,80\n2,72\n3,60\n",
        "block,trees,count\nE,900,80\nE,900,72\nW,500,60\n",
        "count,frequency\n80,1\n72,1\n60,1\n",
    ] {
        assert_eq!(get_counts(&read_sheet(text)), [80.0, 72.0, 60.0]);
    }
}

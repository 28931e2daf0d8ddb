//! Summary rows in field sheets and mixture data.

use windrow_sheet::{LineRanges, ReadOptions, read_draws, read_field_sheet, read_tally};

use crate::{assert_error, create_source, get_counts, list_warnings, read_sheet, try_read_sheet};

/// Asserts the number of rows that are used and the codes of the warnings, which all name the last line.
#[track_caller]
fn assert_read(rows: &str, used: usize, codes: &[&str]) {
    let last = rows.lines().count() as u64 + 1;
    let expected: Vec<_> = codes.iter().map(|&code| (code, vec![last])).collect();
    let label = if rows.contains(',') { "tree," } else { "" };
    let field = read_sheet(format!("{label}yield_kg\n{rows}\n"));
    assert_eq!((field.trees.len(), list_warnings(&field.warnings)), (used, expected.clone()), "{rows}");
    let tally =
        read_tally(&create_source(format!("{label}value\n{rows}\n")), &ReadOptions::default()).unwrap();
    let observations = tally.frequencies.iter().sum::<f64>() as usize;
    assert_eq!((observations, list_warnings(&tally.warnings)), (used, expected), "{rows}");
}

#[test]
fn labelled_summary_is_skipped() {
    for label in [
        "All trees",
        "Tot.",
        "n",
        "Ave",
        "SE",
        "S.E.",
        "Count",
        "Somme",
        "No. of trees",
        "All\u{a0}trees",
        "Std\u{2013}dev",
    ] {
        assert_read(&format!("1,70\n2,80\n3,75\n4,66\n{label},4"), 4, &["total-row"]);
        assert_read(&format!("T1,70\nT2,80\n{label},2"), 2, &["total-row"]);
    }
}

#[test]
fn sum_too_unlikely_to_be_data_is_skipped() {
    assert_read("70\n80\n75\n66\n291", 4, &["total-row"]);
    assert_read("1,70\n2,80\n3,75\n4,66\n,291", 4, &["total-row"]);
    assert_read("1,70\n2,80\n3,75\n4,66\nYhteensä,291", 4, &["total-row"]);
}

#[test]
fn mean_with_more_digits_than_the_data_is_skipped() {
    assert_read("70\n80\n75\n66\n72.75", 4, &["total-row"]);
    assert_read("70\n80\n76\n75.33", 3, &["total-row"]);
    for footer in ["291,600\n73,150", "73,150\n291,600", "72.75,150"] {
        let read = read_sheet(format!("count,weight_g\n70,140\n80,160\n75,145\n66,155\n{footer}\n"));
        assert_eq!(get_counts(&read), [70.0, 80.0, 75.0, 66.0], "{footer}");
    }
}

#[test]
fn ambiguous_summary_row_requires_an_option() {
    for (text, line) in [
        ("count\n70\n80\n75\n225\n", 5),
        ("tree,count\nAsh,70\nElm,80\nOak,75\nLot,225\n", 5),
        ("tree,count\n1,70\n2,80\n3,75\n4,66\nSpread,14\n", 6),
        ("tree,count\n1,70\n2,80\n3,75\n\nSpare,64\n", 6),
        ("block,count\nEast,70\nEast,80\nEast,75\nSD,5\n", 5),
        ("block,count\nEast,70\nEast,80\nEast,75\nTotal,225\nPopulation,1800\n", 6),
    ] {
        assert_error!(
            try_read_sheet(text),
            AmbiguousRow,
            &[&format!("--keep-lines {line},"), &format!("--skip-lines {line}")]
        );
        let lines: LineRanges = line.to_string().parse().unwrap();
        let count_trees = |options| read_field_sheet(&create_source(text), &options).unwrap().trees.len();
        let kept = count_trees(ReadOptions { keep_lines: lines.clone(), ..ReadOptions::default() });
        assert_eq!(
            count_trees(ReadOptions { skip_lines: lines, ..ReadOptions::default() }),
            kept - 1,
            "{text}"
        );
    }
}

#[test]
fn mean_after_each_run_of_trees_is_skipped() {
    for (header, east, west) in [
        ("block,tree,count", "E,1,70\nE,2,80\nE,3,76\nE,,75", "W,1,50\nW,2,61\nW,3,55\nW,,55"),
        ("block,tree,count", "E,1,70\nE,2,80\nE,3,76\nE,Snitt,75", "W,1,50\nW,2,61\nW,3,55\nW,Snitt,55"),
        ("block,count", "E,70\nE,80\nE,76\n,75", "W,50\nW,61\nW,55\n,55"),
        ("block,count", "E,70\nE,80\nE,76\nE mean,75", "W,50\nW,61\nW,55\nW mean,55"),
        ("block,count", "E,70\nE,80\nE,76\nE,75.33", "W,50\nW,61\nW,55\nW,55.33"),
        ("count", "70\n80\n76\n75.33", "50\n61\n55\n55.33"),
        ("block,count", "E,70\n,80\n,76\n,75.33", "W,50\n,61\n,55\n,55.33"),
    ] {
        assert_eq!(
            get_counts(&read_sheet(format!("{header}\n{east}\n{west}\n"))),
            [70.0, 80.0, 76.0, 50.0, 61.0, 55.0],
            "{east}"
        );
    }
}

#[test]
fn notes_and_calculations_outside_the_table_are_not_data() {
    let table = "tree,count,weight_g\n1,70,140\n2,80,160\n3,76,150\n";
    for below in [
        "Average,75.3,150\nTrees in orchard,1800,\nForecast,135600,\n",
        "\nCounted by,Crew B\nDate,12/03/2026\n",
        "\nPopulation,1800\nCrop,135600\n",
        "\nNumber of trees,1800\nFruit per tree,75\nTonnes,21.3\n",
        "\nBlock 4 trees,1800\n",
        "Counted by,Crew B\n",
        "\nWeather\nWindy\n",
        "Total,226,\n,135600,\n",
    ] {
        assert_eq!(get_counts(&read_sheet(format!("{table}{below}"))), [70.0, 80.0, 76.0], "{below}");
    }
    for text in [
        "tree,count\nAsh,70\nElm,80\nOak,76\nMean,75.3\nOrchard size,1800\nYield (t),21.3\n",
        "block,count\nEast,70\nEast,80\nEast,76\n\nTrees,1800\nBins,50\n",
    ] {
        assert_eq!(get_counts(&read_sheet(text)), [70.0, 80.0, 76.0], "{text}");
    }
    for text in [
        ",,,count\nTrees,1800,,70\nTotal,135600,,80\n,,,76\n",
        "count,weight_g,,,\n70,140,,Trees,1800\n80,160,,Total,135600\n76,150,,,\n,,,Mean,75\n",
        "count,weight_g,,Trees,1800\n70,140,,Total,135600\n80,160\n76,150\n",
        "count,weight_g,,block,size\n70,140,,East,900\n80,160,,West,900\n76,150,,,\n",
    ] {
        let read = read_sheet(text);
        assert_eq!(
            (get_counts(&read), &read.trees[1].block, read.warnings.len()),
            (vec![70.0, 80.0, 76.0], &None, 0),
            "{text}"
        );
    }
    assert_error!(
        try_read_sheet(format!("{table}\nDate,12/03/2026\n4,66,150\n")),
        AmbiguousRow,
        &["line 6", "data below"]
    );
}

#[test]
fn ordinary_rows_do_not_warn() {
    assert_read("N,70\nE,80\nSE,75\nW,66", 4, &[]);
    assert_read("１,70\n2,80\n3,75\n4,66", 4, &[]);
    assert_read("l,70\nm,80\nn,66", 3, &[]);
    assert_read("80\n80\n80\n80", 4, &[]);
    assert_read("0\n0\n0\n0", 4, &[]);
    let small = read_sheet("tree,count\nt1,1\nt2,0\nt3,2\nt4,1\nt5,1\nt6,1\nt7,6\n");
    assert_eq!((small.trees.len(), small.warnings), (7, vec![]));
    assert_eq!(read_sheet("tree,count\n1,1\n2,1\nOak,2\n3,0\n").trees.len(), 4);
    assert_read("1\n1\n2\n1\n0\n1\n6", 7, &[]);
    assert_read("1,70\n2,80\n3,75\n4,66\n5,291", 5, &[]);
    let draws =
        read_draws(&[create_source("mu,tau\n1,2\n2,3\n4,1\ninf,2\n")], &ReadOptions::default()).unwrap();
    assert_eq!(list_warnings(&draws.warnings), [("not-finite", vec![5])]);
    let compass = read_sheet("block,count\n1,70\n2,80\nSE,75\n3,66\n");
    assert_eq!((compass.trees.len(), compass.warnings), (4, vec![]));
}

#[test]
fn statistic_name_among_labels_is_data() {
    let read = |labels: &str| {
        let rows: String =
            labels.split(' ').zip(1..).map(|(label, n)| format!("{label},{}\n", n * n)).collect();
        let tally = read_tally(&create_source(format!("state,value\n{rows}")), &ReadOptions::default());
        let count = tally.ok().map(|tally| tally.values.len());
        assert_eq!(
            try_read_sheet(format!("block,count\n{rows}")).ok().map(|sheet| sheet.trees.len()),
            count,
            "{labels}"
        );
        count
    };
    for (labels, expected) in [
        ("ND SD MN ND SD MN", Some(6)),
        ("average average small small", Some(4)),
        ("big average low big average low", Some(6)),
        ("ND SD MN ND SD MN Mean Max", Some(6)),
        ("Kent Kent Mean SD Kent Kent Mean SD", Some(4)),
        ("p1 p2 Mean p1 p2 Mean", Some(4)),
        ("Kent Kent Average Kent Kent Average", None),
        ("m f m f Average Average SD SD", None),
    ] {
        assert_eq!(read(labels), expected, "{labels}");
    }
}

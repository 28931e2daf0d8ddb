//! Sizes, classes, deliveries and histories.

use std::assert_matches;

use jiff::civil::date;
use windrow_sheet::{
    DateError, Error, ErrorKind, HistoryRow, HistoryTable, ReadOptions, Role, SizeTable, Unit, parse_date,
    read_deliveries, read_grades, read_history, read_sizes,
};

use crate::{assign_column, create_source, list_warnings};

fn try_sizes(text: &str) -> Result<SizeTable, Error> {
    read_sizes(&create_source(text), &ReadOptions::default())
}

#[track_caller]
fn get_first_error<T: std::fmt::Debug>(result: Result<T, Error>) -> (Option<u64>, ErrorKind) {
    match result {
        Err(Error::Input { mut errors, .. }) => (errors[0].line, errors.swap_remove(0).kind),
        other => panic!("expected an input error, got {other:?}"),
    }
}

fn append_row(bytes: &[u8], block: &str) -> Result<Vec<u8>, Error> {
    let (season, block, factors) = ("2027".to_owned(), Some(block.to_owned()), Some("drop=0.9".to_owned()));
    let row = HistoryRow { line: 0, season, block, forecast_kg: 12_345.6, actual_kg: 14_000.0, factors };
    read_history(&create_source(bytes), &ReadOptions::default())?.append_rows(&[row], &ReadOptions::default())
}

#[test]
fn parses_unambiguous_dates() {
    for text in [
        "2027-03-24",
        "2027/3/24",
        "2027-03-24T08:15:00",
        "24/03/2027 8:15",
        "3/24/2027",
        "24.3.2027",
        "24-Mar-27",
        "March 24, 2027",
    ] {
        assert_eq!(parse_date(text), Ok(date(2027, 3, 24)), "{text}");
    }
    assert_eq!(parse_date("03/03/2027"), Ok(date(2027, 3, 3)));
    assert_matches!(parse_date("03/04/2027"), Err(DateError::Ambiguous { .. }));
    for text in ["2027-02-30", "24/03/27", "46470", "soon", ""] {
        assert_matches!(parse_date(text), Err(DateError::Unreadable(_)), "{text}");
    }
}

#[test]
fn one_unambiguous_date_proves_the_order_for_its_column() {
    let get_first_date = |other: &str| {
        try_sizes(&format!("date,diameter_mm\n03/04/2027,60\n{other},61\n")).map(|table| table.fruit[0].date)
    };
    assert_eq!(get_first_date("24/04/2027").unwrap(), Some(date(2027, 4, 3)));
    assert_eq!(get_first_date("03/24/2027").unwrap(), Some(date(2027, 3, 4)));
    for other in ["05/04/2027", "2027-04-24"] {
        assert_matches!(
            get_first_error(get_first_date(other)),
            (Some(2), ErrorKind::Date(DateError::Ambiguous { .. }))
        );
    }
}

#[test]
fn reads_sizes_with_other_units_and_filled_down_labels() {
    let text = "Block;Tree no;Fruit;Diameter (cm);Weight (kg)\nA;1;1;6,5;0,12\n;;2;7,0;\n;2;1;;\n;;2;6,1;0,1\nB;1;1;8,0;0,2\nAverage;;;6,9;0,14\n";
    let table = try_sizes(text).unwrap();
    let actual: Vec<_> = table
        .fruit
        .iter()
        .map(|fruit| {
            (
                fruit.block.as_deref().unwrap(),
                fruit.tree.as_deref().unwrap(),
                fruit.diameter_mm.unwrap().round(),
            )
        })
        .collect();
    assert_eq!(actual, [("A", "1", 65.0), ("A", "1", 70.0), ("A", "2", 61.0), ("B", "1", 80.0)]);
    assert_eq!((table.fruit[0].weight_g, table.fruit[1].weight_g), (Some(120.0), None));
    assert!(list_warnings(&table.warnings).contains(&("not-measured", vec![4])));
}

#[test]
fn count_column_is_never_silently_ignored_as_a_frequency() {
    let text = "diameter_mm,count\n60,3\n65,0\n70,2\n";
    assert_matches!(get_first_error(try_sizes(text)).1, ErrorKind::PossibleFrequencies { .. });
    assert_eq!(
        read_sizes(&create_source(text), &assign_column(Role::Frequency, "count")).unwrap().fruit.len(),
        5
    );
    assert_eq!(try_sizes("tree,count,weight_g\n1,80,150\n1,80,160\n2,95,140\n").unwrap().fruit.len(), 3);
}

#[test]
fn rejects_sizes_without_unit_or_from_several_seasons() {
    assert_matches!(get_first_error(try_sizes("diameter\n65\n")).1, ErrorKind::NoUnit { .. });
    assert_matches!(
        get_first_error(try_sizes("weight_g\n120\n0\n")),
        (Some(3), ErrorKind::OutOfRange { .. })
    );
    assert_matches!(
        get_first_error(try_sizes("year,weight_g\n2026,120\n2027,130\n")),
        (Some(3), ErrorKind::SeveralOccasions { .. })
    );
}

#[test]
fn reads_grades_with_prices_per_carton_or_per_weight() {
    let read = |text: &str| read_grades(&create_source(text), &ReadOptions::default());
    let table = read(
        "Count,From (g),To (g),Carton (kg),Price\n88,200,,18,$36\n100,170,200,18,27\nJuice,-,170,,0.2\n",
    )
    .unwrap();
    let actual: Vec<_> = table
        .grades
        .iter()
        .map(|grade| (grade.name.as_str(), grade.min, grade.max, grade.price_per_kg))
        .collect();
    assert_eq!(
        actual,
        [
            ("88", Some(200.0), None, Some(2.0)),
            ("100", Some(170.0), Some(200.0), Some(1.5)),
            ("Juice", None, Some(170.0), Some(0.2))
        ]
    );
    assert_eq!(list_warnings(&table.warnings), [("price-per-kg", vec![4])]);

    let grade = read("grade,min_mm,max_mm,carton_kg,price_per_t\nA,70,,18,1500\n").unwrap().grades.remove(0);
    assert_eq!((grade.unit, grade.price_per_kg), (Unit::Millimetre, Some(1.5)));
    assert_matches!(
        get_first_error(read("grade,min_g\nA,70\n")).1,
        ErrorKind::MissingColumn { role: Role::MaxWeight, .. }
    );
    assert_matches!(
        get_first_error(read("grade,min_g,max_g,min_mm,max_mm\nA,150,,70,\n")),
        (Some(2), ErrorKind::WeightAndDiameterLimits)
    );
}

#[test]
fn blank_variety_is_filled_down_unless_varieties_are_repeated() {
    for (second, expected) in [("", Some("Gala")), ("Gala", None)] {
        let text = format!("variety,grade,min_g,max_g\nGala,A,,150\n{second},B,150,200\n,C,200,\n");
        let grades = read_grades(&create_source(text), &ReadOptions::default()).unwrap().grades;
        assert_eq!(grades[2].variety.as_deref(), expected);
    }
}

#[test]
fn deliveries_exclude_totals_and_reject_blanks() {
    let read = |text: &str| read_deliveries(&create_source(text), &ReadOptions::default());
    for total in ["Total,71.86\n", ",71.86\n", ""] {
        let table = read(&format!("block,delivered (t)\nA,12.51\nA,8.2\nB,31.15\nC,20\n{total}")).unwrap();
        assert_eq!(
            table.deliveries.iter().map(|row| row.weight_kg.round()).sum::<f64>(),
            71_860.0,
            "{total}"
        );
    }
    assert_matches!(
        get_first_error(read("block,actual_kg\nA,100\nB,\n")),
        (Some(3), ErrorKind::Blank(Role::Delivered))
    );
}

#[test]
fn append_preserves_bytes_and_follows_the_style_of_the_file() {
    let cases = [
        ("season,block,forecast_kg,actual_kg,factors\n", "2027,B,12346,14000,drop=0.9\n"),
        (
            "\u{feff}Block;Year;Notes;Actual (t);Forecast (t)\r\nA;2026;hail;10,5;9,25",
            "\r\nB;2027;;\"14,00\";\"12,35\"\r\n",
        ),
        (
            "# Our forecasts\nseason\tblock\tforecast_kg\tactual_kg\n2026\tA\t900\t1000\n",
            "2027\tB\t12346\t14000\n",
        ),
    ];
    for (earlier, expected) in cases {
        assert_eq!(
            String::from_utf8(append_row(earlier.as_bytes(), "B").unwrap()).unwrap(),
            format!("{earlier}{expected}")
        );
    }
    assert!(HistoryTable::create_empty("new.csv").unwrap().rows.is_empty());
}

#[test]
fn append_keeps_encoding_and_escapes_formulas() {
    let text = "\u{feff}season,block,forecast_kg,actual_kg\n2026,Côte d'été à Genève,900,1000\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin: Vec<u8> = text.chars().skip(1).map(|letter| letter as u8).collect();
    for (earlier, block) in [(utf16, "Pré"), (latin, "Pré"), (text.into(), "=1+1")] {
        let bytes = append_row(&earlier, block).unwrap();
        assert!(bytes.starts_with(&earlier) && !bytes.windows(2).any(|pair| pair == b",="));
        let rows = read_history(&create_source(bytes), &ReadOptions::default()).unwrap().rows;
        assert_eq!(rows[1].block.as_deref(), Some(block));
    }
}

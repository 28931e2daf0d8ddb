//! Seeded properties: any dialect reads back, and no input panics.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use windrow_sheet::{
    OutputTable, ReadOptions, fold_name, read_block_table, read_draws, read_field_sheet, read_roster,
    read_tally,
};

use crate::formats::{build_ods, build_xlsx, format_ods_row};
use crate::{create_source, read_sheet};

fn create_seeded_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}

/// A block, a count and a weight in hundredths of a gram.
type Tree = (&'static str, u32, u32);

fn generate_trees() -> impl Strategy<Value = Vec<Tree>> {
    let block = select(vec!["East", "Côte d'été", "a, b", "c; d", "6\" pots", "東", "x|y"]);
    prop::collection::vec((block, 0..20_000_u32, 100..400_000_u32), 1..12)
}

#[derive(Debug, Clone)]
struct Dialect {
    separator: &'static str,
    line_end: &'static str,
    /// The thousands separator and the decimal mark.
    marks: (&'static str, &'static str),
    encoding: &'static str,
    quote_all: bool,
    padded: bool,
    titled: bool,
    reversed: bool,
}

fn generate_dialect() -> impl Strategy<Value = Dialect> {
    let marks = vec![("", "."), ("", ","), (",", "."), (".", ","), ("\u{a0}", ","), ("'", ".")];
    let choices = (
        select(vec![",", ";", "\t", "|"]),
        select(vec!["\n", "\r\n", "\r"]),
        select(marks),
        select(vec!["UTF-8", "UTF-8 BOM", "UTF-16LE", "UTF-16BE"]),
        any::<[bool; 4]>(),
    );
    choices.prop_map(|(separator, line_end, marks, encoding, [quote_all, padded, titled, reversed])| {
        Dialect { separator, line_end, marks, encoding, quote_all, padded, titled, reversed }
    })
}

fn format_cells(trees: &[Tree], (thousands, decimal): (&str, &str)) -> Vec<Vec<String>> {
    let whole =
        |n: u32| if n < 1000 { n.to_string() } else { format!("{}{thousands}{:03}", n / 1000, n % 1000) };
    let row = |(index, &(block, count, weight)): (usize, &Tree)| {
        let weight = format!("{}{decimal}{:02}", whole(weight / 100), weight % 100);
        vec![format!("t{index}"), block.into(), whole(count), weight]
    };
    let header = ["Tree", "Block", "Fruit count", "Mean weight (g)"].map(String::from).to_vec();
    std::iter::once(header).chain(trees.iter().enumerate().map(row)).collect()
}

impl Dialect {
    fn write(&self, trees: &[Tree]) -> Vec<u8> {
        let mut lines =
            if self.titled { vec!["Harvest, 2024; north".into(), String::new()] } else { Vec::new() };
        for mut row in format_cells(trees, self.marks) {
            for cell in &mut row {
                if self.quote_all || cell.contains(self.separator) || cell.contains('"') {
                    *cell = format!("\"{}\"", cell.replace('"', "\"\""));
                }
            }
            if self.reversed {
                row.reverse();
            }
            lines.push(row.join(&format!("{}{}", self.separator, if self.padded { " " } else { "" })));
        }
        let text = lines.join(self.line_end);
        let marked = format!("\u{feff}{text}");
        match self.encoding {
            "UTF-8" => text.into(),
            "UTF-8 BOM" => marked.into(),
            "UTF-16LE" => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

#[track_caller]
fn assert_round_trip(bytes: Vec<u8>, trees: &[Tree], first_line: u64) {
    let found: Vec<_> =
        read_sheet(bytes).trees.into_iter().map(|t| (t.line, t.block, t.count, t.weight_g)).collect();
    let tree = |(line, &(block, count, weight)): (u64, &Tree)| {
        (line, Some(block.to_owned()), Some(f64::from(count)), Some(f64::from(weight) / 100.0))
    };
    assert_eq!(found, (first_line..).zip(trees).map(tree).collect::<Vec<_>>());
}

/// Text from pieces that the parsers of numbers, headers and rows treat specially.
fn generate_special_text(pieces: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    let known = "0|1|7|234|.|,|;|\t| |\u{a0}|-|+|e|E9|'|\"|\n|\r|#|%|(|)|/|x|é|１|²|\u{2212}|\0|NA|inf|g|kg|ha|count|\
                 weight|tree|block|row|of|10|fruit|total|value|chain|batch|spacing";
    let piece = prop_oneof![
        9 => select(known.split('|').collect::<Vec<_>>()).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, pieces).prop_map(|pieces| pieces.concat())
}

/// Runs every reader, and checks the invariants of the values that it returns.
fn assert_reader_invariants(text: &str) {
    let (file, options) = (create_source(text), ReadOptions::default());
    if let Ok(read) = read_field_sheet(&file, &options) {
        let mut values =
            read.trees.iter().flat_map(|tree| [tree.count, tree.weight_g, tree.yield_kg]).flatten();
        assert!(values.all(|value| value.is_finite() && value >= 0.0));
    }
    match read_tally(&file, &options) {
        Ok(read) => assert!(read.values.is_sorted() && read.values.iter().all(|value| value.is_finite())),
        Err(error) => assert!(!error.to_string().contains(|c: char| c.is_control() && c != '\n')),
    }
    if let Ok(read) = read_block_table(&file, &options) {
        assert!(
            read.blocks.iter().all(|block| block.trees.map_or(block.area_ha.is_some(), |trees| trees > 0))
        );
    }
    if let Ok(read) = read_roster(&file, &[], &options) {
        assert!((0..read.tree_count()).all(|tree| !read.name(tree).is_empty()));
    }
    if let Ok(read) = read_draws(&[file], &options) {
        assert!(
            read.columns
                .iter()
                .all(|draws| draws.len() % read.chain_count == 0 && draws.iter().all(|x| x.is_finite()))
        );
    }
}

proptest! {
    #![proptest_config(create_seeded_config(200))]

    #[test]
    fn every_dialect_round_trips(trees in generate_trees(), dialect in generate_dialect()) {
        assert_round_trip(dialect.write(&trees), &trees, if dialect.titled { 4 } else { 2 });
    }

    #[test]
    fn written_numbers_round_trip_exactly(values in prop::collection::vec(prop::num::f64::NORMAL, 1..20)) {
        let csv = OutputTable::new().numbers("mu", &values).to_csv();
        prop_assert_eq!(&read_draws(&[create_source(csv)], &ReadOptions::default()).unwrap().columns[0], &values);
    }

    #[test]
    fn any_number_cell_is_read_or_refused(cell in generate_special_text(0..7)) {
        let cell = format!("\"{}\"", cell.replace('"', "\"\""));
        assert_reader_invariants(&format!("block;value;count;weight_g;ha;spacing\nA;{cell};{cell};{cell};2;{cell}\n"));
    }

    #[test]
    fn any_header_is_read_or_refused(header in generate_special_text(1..9)) {
        assert_reader_invariants(&format!("{header},tree\n1,2\n3,4\n"));
    }

    #[test]
    fn any_text_is_read_or_refused(text in generate_special_text(0..40)) {
        assert_reader_invariants(&text);
    }

    #[test]
    fn case_and_spaces_do_not_change_a_name(name in generate_special_text(1..6)) {
        prop_assert_eq!(fold_name(&format!(" {}\t", name.to_ascii_uppercase())), fold_name(&name));
    }
}

proptest! {
    #![proptest_config(create_seeded_config(12))]

    #[test]
    fn workbooks_round_trip(mut trees in generate_trees()) {
        trees.retain(|(block, ..)| !block.contains(';'));
        prop_assume!(!trees.is_empty());
        let rows = format_cells(&trees, ("", "."));
        assert_round_trip(build_ods(&rows.iter().map(|row| format_ods_row(row)).collect::<String>()), &trees, 2);
        let text = rows.iter().map(|row| row.join(";")).collect::<Vec<_>>().join("\n");
        assert_round_trip(build_xlsx(&[("Trees", &text)]).save_to_buffer().unwrap(), &trees, 3);
    }
}

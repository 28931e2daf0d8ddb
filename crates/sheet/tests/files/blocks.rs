//! Block tables.

use windrow_sheet::{Block, BlockTable, Error, ReadOptions, Role, RowGrid, StatedRange, read_block_table};

use crate::{assert_error, assign_column, create_source, list_warnings};

fn parse_blocks(text: &str) -> Result<BlockTable, Error> {
    read_block_table(&create_source(text), &ReadOptions::default())
}

#[test]
fn trees_come_from_a_number_or_from_area_and_spacing() {
    for (text, trees) in [
        ("block,No. of trees\nEast,\"1,200\"\nTotal,1200\n", 1200),
        ("Name,Vines\nEast,1200\n", 1200),
        ("block,area_ha,row_spacing_m,tree_spacing_m\nEast,2.4,6,4\n", 1000),
        ("Block;Area (ha);Spacing;Missing (%)\nEast;2,4;6 x 4;5\n", 950),
        ("block,area m²,spacing,missing\nEast,24000,6m×4m,0.1\n", 900),
        ("block,hectares,trees/ha,missing\nEast,2.4,500,10%\n", 1080),
        // An acre is 43,560 square feet.
        ("block,acres,spacing (ft)\nEast,10,22x18\n", 1100),
        ("block,ha,trees per acre\nEast,4.0468564224,100\n", 1000),
    ] {
        assert_eq!(
            parse_blocks(text).unwrap().blocks.iter().map(|block| block.trees).collect::<Vec<_>>(),
            [Some(trees)],
            "{text}"
        );
    }
}

#[test]
fn stated_trees_beside_a_missing_fraction_are_planted_or_standing() {
    let text = "block,trees,acres,spacing_m,missing\nA,900,10,6x4,5%\nB,,2.4 ha,6x4,\n";
    assert_error!(
        parse_blocks(text),
        PlantedOrStanding,
        &["line 2", "--column planted=\"trees\"", "--column missing="]
    );
    let read =
        |role, header| read_block_table(&create_source(text), &assign_column(role, header)).unwrap().blocks;
    let (standing, planted) = (read(Role::Missing, ""), read(Role::Planted, "trees"));
    assert_eq!([standing[0].trees, planted[0].trees, standing[1].trees], [Some(900), Some(855), Some(1000)]);
    assert!((standing[0].area_ha.unwrap() - 4.0468564224).abs() < 1e-12);
}

#[test]
fn invalid_input_gives_a_located_error() {
    let parts = ["line 3", "\"east\"", "line 2", "line 4: \"9.5\"", "line 5", "\"C\"", "line 6: \"0\""];
    assert_error!(
        parse_blocks("block,trees\nEast,900\neast,900\nB,9.5\nC,\nD,0\n"),
        DuplicateName + OutOfRange + MissingTreeCount + OutOfRange,
        &parts
    );
    assert_error!(parse_blocks("block,area,spacing_m\nA,2,6x4\n"), NoUnit, &["--unit area=UNIT"]);
    assert_error!(parse_blocks("block,acres,spacing\nA,2,6x4\n"), NoUnit, &["--unit spacing=UNIT"]);
    assert_error!(parse_blocks("block,ha,spacing\nA,2,6\n"), OutOfRange, &["line 2", "6 x 4"]);
    assert_error!(parse_blocks("block,ha,spacing,missing\nA,2,6x4,12\n"), AmbiguousFraction, &["line 2"]);
    assert_error!(parse_blocks("block,owner\nA,Kent\n"), MissingColumn, &["trees"]);
}

#[test]
fn tree_count_inconsistent_with_area_and_spacing_warns() {
    let read = parse_blocks(
        "block,area_ha,spacing (m),trees\nA,2,6 x 4,83\nB,1,6x4,41700\nC,1,6x4,380\nD,1,wide,9\n",
    )
    .unwrap();
    let code = "trees-and-area-disagree";
    assert_eq!(list_warnings(&read.warnings), [(code, vec![2]), (code, vec![3])]);
    std::assert_matches!(read.warnings[0], windrow_sheet::Warning::TreesAndAreaDisagree { stated: 83.0, positions, .. } if positions.round() == 833.0);
}

#[test]
fn dead_tree_count_is_rejected() {
    assert_error!(
        parse_blocks("block,trees,dead\nA,1000,200\nB,500,30\n"),
        AmbiguousFraction,
        &["line 2", "line 3"]
    );
}

#[test]
fn unlabelled_total_row_is_skipped() {
    for text in ["block,trees\nA,1800\nB,900\n,2700\n", "block,ha,spacing\nA,2.1,6x4\nB,1.2,6x4\n,3.3,\n"] {
        let read = parse_blocks(text).unwrap();
        assert_eq!((read.blocks.len(), list_warnings(&read.warnings)), (2, vec![("total-row", vec![4])]));
    }
    assert_error!(parse_blocks("block,trees\nA,1800\nB,900\n,2600\n"), Blank, &["line 4", "block"]);
}

#[test]
fn labelled_total_row_is_skipped_only_if_its_label_means_the_farm() {
    let read = |last: &str| parse_blocks(&format!("block,trees\nNorth,1000\nSouth,1500\n{last}\n"));
    for last in ["Whole farm,2500", "All,2500"] {
        let read = read(last).unwrap();
        assert_eq!((read.blocks.len(), list_warnings(&read.warnings)), (2, vec![("total-row", vec![4])]));
    }
    assert_eq!(
        parse_blocks("block,ha,spacing\nA,1.25,6x4\nB,2.13,6x4\nFarm,3.4,\n").unwrap().blocks.len(),
        2
    );
    for last in ["Ranch,2500", "Farm,700"] {
        assert_error!(read(last), AmbiguousRow, &["line 4", "--keep-lines blocks:4"]);
    }
    assert_eq!(read("C,2500").unwrap().blocks.len(), 3);
}

#[test]
fn stand_or_missing_fraction_reduces_the_tree_count() {
    for (header, cell) in [
        ("mortality (%)", "10"),
        ("stand (%)", "90"),
        ("Stand", "0.9"),
        ("% stand", "0.9"),
        ("survival", "90%"),
    ] {
        let read = parse_blocks(&format!("block,ha,spacing,{header}\nA,2.4,6x4,{cell}\n")).unwrap();
        assert_eq!(read.blocks[0].trees, Some(900), "{header}");
    }
    assert_eq!(parse_blocks("block,trees planted,stand %\nA,1000,90\n").unwrap().blocks[0].trees, Some(900));
    assert_error!(
        parse_blocks("block,ha,spacing,missing (%)\nA,2.4,6x4,0.1\n"),
        AmbiguousFraction,
        &["line 2", "--unit missing=%"]
    );
    let other = parse_blocks("block,ha,spacing,frosted (%)\nA,2.4,6x4,10\n").unwrap();
    assert_eq!(other.layout.ignored_columns, ["frosted (%)"]);
}

fn read_blocks(text: &str) -> Vec<Block> {
    parse_blocks(text).unwrap().blocks
}

fn get_ends(range: Option<StatedRange>) -> Option<[f64; 2]> {
    range.map(|range| [range.low, range.high])
}

fn list_error_lines(text: &str) -> Vec<u64> {
    let Err(Error::Input { errors, .. }) = parse_blocks(text) else { panic!("{text} was accepted") };
    errors.iter().filter_map(|error| error.line).collect()
}

#[test]
fn rows_and_trees_per_row_give_the_size_and_the_grid() {
    let blocks = read_blocks("block,rows,trees_per_row,stand (%)\nA,10,100,95\nB,13-24,50,\n");
    assert_eq!([blocks[0].trees, blocks[1].trees], [Some(950), Some(600)]);
    assert_eq!(blocks[1].grid, Some(RowGrid { first_row: 13, row_count: 12, trees_per_row: 50 }));
    let from_trees = read_blocks("block,trees,No. of rows\nA,995,10\nB,500,east half\n");
    assert_eq!(from_trees[0].grid, Some(RowGrid { first_row: 1, row_count: 10, trees_per_row: 100 }));
    assert_eq!(from_trees[1].grid, None);
}

#[test]
fn row_length_comes_from_area_or_from_tree_spacing() {
    for text in [
        "block,area_ha,row spacing (m),tree spacing (m)\nA,0.6,3,2\n",
        "block,area_ha,spacing\nA,0.6,2 x 3\n",
        "block,rows,trees_per_row,tree_spacing_m,stand\nA,10,100,2,90%\n",
    ] {
        assert!((read_blocks(text)[0].row_length_m.unwrap() - 2000.0).abs() < 1e-9, "{text}");
    }
}

#[test]
fn assumptions_are_numbers_or_ranges_in_any_unit() {
    let blocks = read_blocks(
        "Block;Cultivar;Trees;Fruit weight (g);Pack-out (%);Bin size (t)\n\
         A;Gala;900;140-160;75..85;0,4\nB;gala ;900;0,2 kg;90%;380 to 400 kg\nC;Fuji;900;;;\n",
    );
    let varieties: Vec<_> = blocks.iter().map(|block| block.variety.as_deref().unwrap()).collect();
    assert_eq!(varieties, ["Gala", "Gala", "Fuji"]);
    let values = |block: &Block| [block.fruit_grams, block.pack_out, block.bin_kg].map(get_ends);
    assert_eq!(values(&blocks[0]), [[140.0, 160.0], [0.75, 0.85], [400.0; 2]].map(Some));
    assert_eq!(values(&blocks[1]), [[200.0; 2], [0.9; 2], [380.0, 400.0]].map(Some));
    assert_eq!(values(&blocks[2]), [None; 3]);
}

#[test]
fn drop_is_read_as_the_retained_fraction() {
    for (header, cell, expected) in [
        ("drop", "0.85..0.95", [0.85, 0.95]),
        ("drop", "5-15%", [0.85, 0.95]),
        ("Drop (%)", "7", [0.93; 2]),
        ("drop", "0", [1.0; 2]),
        ("drop", "0.6", [0.6; 2]),
        ("drop lost", "60%", [0.4; 2]),
        ("retained", "0.3", [0.3; 2]),
    ] {
        let blocks = read_blocks(&format!("block,trees,{header}\nA,900,{cell}\n"));
        assert_eq!(get_ends(blocks[0].retained), Some(expected), "{header}: {cell}");
    }
}

#[test]
fn invalid_or_ambiguous_cells_are_rejected_with_their_line() {
    for (header, valid, invalid) in [
        ("drop", "0.1", "0.9"),
        ("drop", "10%", "60%"),
        ("drop", "10", "0.1"),
        ("pack_out", "80%", "120%"),
        ("pack_out", "80", "0.8"),
        ("pack_out", "0.8", "0"),
        ("pack_out", "0.8", "0.9-0.7"),
        ("fruit_weight_g", "150", "0.15"),
        ("fruit_weight_g", "150", "2027-05-10"),
        ("bin_kg", "400", "0.4"),
        ("variety", "Gala", ""),
    ] {
        let text = format!("block,trees,{header}\nA,900,{valid}\nB,800,{invalid}\n");
        assert_eq!(list_error_lines(&text), [3], "{text}");
    }
    assert_eq!(list_error_lines("block,rows,trees_per_row\nA,10,50\nB,0,50\n"), [3]);
    assert_eq!(list_error_lines("block,trees,rows,trees_per_row\nA,500,10,50\nB,5000,10,50\n"), [3]);
}

#[test]
fn expected_crop_is_a_total_whatever_its_basis() {
    for (header, expected) in [
        ("expected_t", Some(30.0)),
        ("Last year (t/ha)", Some(60.0)),
        ("yield kg per tree", Some(27_000.0)),
        ("Harvest week", None),
    ] {
        let blocks = read_blocks(&format!("block,trees,area_ha,{header}\nA,900,2,30\nB,800,3,young\n"));
        assert_eq!([blocks[0].expected_crop, blocks[1].expected_crop], [expected, None], "{header}");
    }
}

#[test]
fn table_without_sizes_gives_assumptions_alone() {
    let blocks = read_blocks("block,variety\nA,Gala\n");
    assert_eq!((blocks[0].trees, blocks[0].variety.as_deref()), (None, Some("Gala")));
}

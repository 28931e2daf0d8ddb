//! Simulated inputs, the same on every run.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rand::seq::SliceRandom;
use windrow_dist::Law;
use windrow_sheet::OutputTable;
use windrow_sim::{Stream, Streams};

/// The counts of the mango example.
pub const MANGO_COUNTS: [f64; 10] = [74.0, 72.0, 65.0, 73.0, 67.0, 89.0, 85.0, 70.0, 75.0, 80.0];
/// The days with 0 to 9 death notices (Hasselblad 1969).
const DEATH_NOTICES: [usize; 10] = [162, 267, 271, 185, 111, 61, 27, 8, 3, 1];
pub const POISSONS: [&str; 2] = ["poisson(3)", "poisson(10)"];
pub const NORMALS: [&str; 2] = ["normal(0,1)", "normal(4,1.5)"];
pub const CHAIN_COUNT: usize = 4;
const TREES_PER_ROW: usize = 50;

fn create_stream(index: u64) -> Stream {
    Streams::new(1).stream(index)
}

pub fn sample(law: &str, count: usize) -> Result<Vec<f64>> {
    let (law, mut stream): (Law, _) = (law.parse()?, create_stream(0));
    Ok((0..count).map(|_| law.sample(&mut stream)).collect())
}

/// Draws in random order, nine from the first law for every ten from the second.
pub fn sample_two_groups(laws: [&str; 2], rows: usize) -> Result<Vec<f64>> {
    let (laws, mut stream): ([Law; 2], _) = ([laws[0].parse()?, laws[1].parse()?], create_stream(1));
    let mut values: Vec<f64> =
        (0..rows).map(|row| laws[usize::from(row >= rows * 9 / 19)].sample(&mut stream)).collect();
    values.shuffle(&mut stream);
    Ok(values)
}

pub fn list_death_notices() -> Vec<f64> {
    (0..).zip(DEATH_NOTICES).flat_map(|(notices, days)| vec![f64::from(notices); days]).collect()
}

pub fn build_value_table(values: Vec<f64>) -> OutputTable<'static> {
    OutputTable::new().numbers("value", values)
}

/// Counts from two rates, each row with an exposure of its own.
pub fn sample_exposed_counts(rows: usize) -> Result<OutputTable<'static>> {
    let (exposures, mut stream) = (sample("uniform(0.5,4)", rows)?, create_stream(2));
    let rates = sample_two_groups(["3", "10"], rows)?;
    let counts = rates
        .iter()
        .zip(&exposures)
        .map(|(rate, exposure)| Ok(Law::poisson(rate * exposure)?.sample(&mut stream)));
    Ok(build_value_table(counts.collect::<Result<_>>()?).numbers("exposure", exposures))
}

/// For each parameter, [`CHAIN_COUNT`] chains one after another, with a correlation of 0.5 between neighbours.
pub fn sample_autoregressions(draws: usize, parameters: usize) -> Result<Vec<Vec<f64>>> {
    let mut values = sample("normal(0,1)", parameters * CHAIN_COUNT * draws)?;
    values.chunks_mut(draws).for_each(|chain| (1..draws).for_each(|i| chain[i] += 0.5 * chain[i - 1]));
    Ok(values.chunks(CHAIN_COUNT * draws).map(<[f64]>::to_vec).collect())
}

pub fn list_parameter_names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("x{index}")).collect()
}

/// A file of draws, from columns laid out as by [`sample_autoregressions`].
pub fn build_draws_table(columns: &[Vec<f64>]) -> OutputTable<'_> {
    let (rows, draws) = (columns[0].len() as i64, (columns[0].len() / CHAIN_COUNT) as i64);
    let table = OutputTable::new()
        .integers(".chain", (0..rows).map(|row| row / draws + 1))
        .integers(".iteration", (0..rows).map(|row| row % draws + 1))
        .integers(".draw", 1..=rows);
    let named = list_parameter_names(columns.len()).into_iter().zip(columns);
    named.fold(table, |table, (name, column)| table.numbers(&name, column.as_slice()))
}

/// Blocks of equal size whose crop varies smoothly, with a camera count that follows the true one.
pub struct Orchard {
    trees_per_block: usize,
    counts: Vec<f64>,
    camera: Vec<f64>,
}

impl Orchard {
    pub fn new(blocks: usize, trees_per_block: usize) -> Result<Self> {
        let trees = blocks * trees_per_block;
        let vigour = |tree: usize| {
            80.0 + 25.0 * (tree as f64 / 170.0).sin() + 15.0 * ((tree % TREES_PER_ROW) as f64 / 9.0).cos()
        };
        let counts: Vec<f64> = (0..)
            .zip(sample("gamma(8,8)", trees)?)
            .map(|(tree, noise)| (vigour(tree) * noise).round())
            .collect();
        let (detection_rate, mut stream) = (Law::gamma(30.0, 50.0)?, create_stream(3));
        let camera =
            counts.iter().map(|count| (count * detection_rate.sample(&mut stream)).round()).collect();
        Ok(Self { trees_per_block, counts, camera })
    }

    fn build_id_columns(&self, trees: &[usize]) -> OutputTable<'static> {
        OutputTable::new()
            .text("tree", trees.iter().map(|tree| format!("T{tree}")))
            .text("block", trees.iter().map(|tree| format!("B{}", tree / self.trees_per_block)))
    }

    pub fn roster(&self) -> OutputTable<'_> {
        let trees: Vec<usize> = (0..self.counts.len()).collect();
        self.build_id_columns(&trees)
            .integers(
                "row",
                trees.iter().map(|tree| (tree % self.trees_per_block / TREES_PER_ROW + 1) as i64),
            )
            .integers("position", trees.iter().map(|tree| (tree % TREES_PER_ROW + 1) as i64))
            .numbers("camera", self.camera.as_slice())
    }

    /// A field sheet with `counted` random trees from each block.
    pub fn sheet(&self, counted: usize) -> Result<OutputTable<'static>> {
        let mut stream = create_stream(4);
        let mut trees = Vec::new();
        for first in (0..self.counts.len()).step_by(self.trees_per_block) {
            trees.extend(
                rand::seq::index::sample(&mut stream, self.trees_per_block, counted)
                    .iter()
                    .map(|tree| first + tree),
            );
        }
        let weights: Vec<f64> = sample("normal(450,40)", trees.len())?.into_iter().map(f64::round).collect();
        let counts: Vec<f64> = trees.iter().map(|&tree| self.counts[tree]).collect();
        Ok(self.build_id_columns(&trees).numbers("count", counts).numbers("weight_g", weights))
    }

    /// A block table of four varieties, with ranges that differ between blocks.
    pub fn build_block_table(&self) -> OutputTable<'static> {
        let blocks = || 0..self.counts.len() / self.trees_per_block;
        let format_ranges = |low: usize, width: usize, unit: &'static str| {
            blocks().map(move |block| format!("{}-{}{unit}", low + block % 7, low + block % 7 + width))
        };
        OutputTable::new()
            .text("block", blocks().map(|block| format!("B{block}")))
            .text("variety", blocks().map(|block| format!("V{}", block % 4)))
            .integers("rows", blocks().map(|_| (self.trees_per_block / TREES_PER_ROW) as i64))
            .integers("trees_per_row", blocks().map(|_| TREES_PER_ROW as i64))
            .text("drop", format_ranges(3, 8, "%"))
            .text("pack_out", format_ranges(72, 12, "%"))
            .integers("bin_kg", blocks().map(|block| 380 + 20 * (block % 2) as i64))
    }

    /// The `--trees` options that give each block its size.
    pub fn format_tree_options(&self) -> String {
        let blocks = 0..self.counts.len() / self.trees_per_block;
        blocks.map(|block| format!("--trees B{block}={}", self.trees_per_block)).collect::<Vec<_>>().join(" ")
    }
}

/// The stem and the path of each CSV file in `directory`, sorted.
pub fn list_csv_files(directory: Option<&Path>) -> Result<Vec<(String, PathBuf)>> {
    let Some(directory) = directory else { return Ok(Vec::new()) };
    let entries = fs::read_dir(directory).with_context(|| format!("cannot list {}", directory.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "csv"));
    paths.sort();
    Ok(paths
        .into_iter()
        .map(|path| (path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), path))
        .collect())
}

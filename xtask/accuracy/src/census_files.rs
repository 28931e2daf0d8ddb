//! Reads directories of censuses: `DIRECTORY/GROUP/FIELD.csv`, with a line for every tree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use windrow_crop::evaluation::{Census, LimbCensus};
use windrow_crop::{Covariate, Roster, RosterColumns};

/// The censuses of one subdirectory.
pub struct CensusGroup {
    /// `DIRECTORY/GROUP`, without the directory's parents.
    pub name: String,
    pub censuses: Vec<Census>,
}

pub fn read_groups(directories: &[PathBuf]) -> Result<Vec<CensusGroup>> {
    let mut groups = Vec::new();
    for directory in directories {
        let previous_count = groups.len();
        for group in list_entries(directory)?.iter().filter(|path| path.is_dir()) {
            let mut files = list_entries(group)?;
            files.retain(|path| path.extension().is_some_and(|extension| extension == "csv"));
            let read = |path: &PathBuf| read_census(path).with_context(|| format!("in {}", path.display()));
            let name = [directory, group].map(|path| path.file_name().unwrap_or_default().to_string_lossy());
            if !files.is_empty() {
                groups.push(CensusGroup {
                    name: name.join("/"),
                    censuses: files.iter().map(read).collect::<Result<_>>()?,
                });
            }
        }
        ensure!(
            groups.len() > previous_count,
            "{} has no GROUP/FIELD.csv files; put each census in a subdirectory such as even/",
            directory.display()
        );
    }
    Ok(groups)
}

fn list_entries(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries = directory.read_dir().with_context(|| format!("cannot list {}", directory.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// A file with the columns `tree` and `count`, and a line for every limb.
pub fn read_limb_census(path: &Path) -> Result<LimbCensus> {
    let mut trees: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for record in csv::Reader::from_path(path)?.deserialize() {
        let record: BTreeMap<String, String> = record?;
        let get_cell = |name: &str| record.get(name).with_context(|| format!("the column {name} is missing"));
        trees.entry(get_cell("tree")?.clone()).or_default().push(get_cell("count")?.trim().parse()?);
    }
    Ok(LimbCensus::new(trees.into_values().collect())?)
}

fn read_census(path: &Path) -> Result<Census> {
    let mut reader = csv::Reader::from_path(path)?;
    let header = reader.headers()?.clone();
    let records = reader.records().collect::<Result<Vec<_>, _>>()?;
    let read_column = |name: &str| -> Result<Option<Vec<f64>>> {
        let Some(index) = header.iter().position(|column| column == name) else { return Ok(None) };
        let parse = |record: &csv::StringRecord| {
            let (line, text) = (record.position().map_or(0, csv::Position::line), &record[index]);
            text.trim().parse().with_context(|| format!("line {line}: {name} is {text:?}; write a number"))
        };
        records.iter().map(parse).collect::<Result<_>>().map(Some)
    };
    let covariate = read_column("covariate")?.map(|values| Covariate { name: "covariate".into(), values });
    let roster = Roster::new(RosterColumns {
        trees: std::iter::repeat_n("", records.len()).collect(),
        blocks: None,
        rows: read_column("row")?,
        positions: read_column("position")?,
        covariates: Vec::from_iter(covariate),
    })?;
    Ok(Census::new(roster, read_column("count")?, read_column("yield_kg")?)?)
}

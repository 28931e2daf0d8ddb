//! The files of sizes, classes and earlier seasons, as the models take them.

use std::collections::HashMap;
use std::path::Path;

use windrow_crop::Block;
use windrow_crop::history::{HistoryError, SeasonRecord};
use windrow_crop::sizes::{ForVariety, Grade, SizeSurvey, SizeUnit, SizedFruit, TreeLoad};
use windrow_sheet::{
    FieldSheet, GradeRow, GradeTable, HistoryTable, Layout, MeasuredFruit, Role, SampledTree, SizeTable,
    TableKind, Unit, fold_name, read_grades, read_history, read_sizes,
};

use super::session::Session;
use crate::error::{DataErrorKind, Error, Result};
use crate::request::reading::ReadOptions;
use crate::request::season::SeasonOptions;

/// Spells a name as the first of some known names that differs from it only in case, spacing or leading zeros.
pub struct Spellings(HashMap<String, String>);

impl Spellings {
    pub fn new<'a>(known: impl IntoIterator<Item = &'a String>) -> Self {
        let mut spellings = HashMap::new();
        known
            .into_iter()
            .for_each(|name| _ = spellings.entry(fold_name(name)).or_insert_with(|| name.clone()));
        Self(spellings)
    }

    pub fn find(&self, name: &str) -> Option<&String> {
        self.0.get(&fold_name(name))
    }

    /// An unknown name stays as it is.
    pub fn respell(&self, name: &str) -> String {
        self.find(name).map_or(name, String::as_str).to_owned()
    }

    pub fn respell_option(&self, name: &Option<String>) -> Option<String> {
        name.as_deref().map(|name| self.respell(name))
    }

    /// An empty `variety` stands for all.
    pub fn scope<T>(&self, variety: &str, value: T) -> ForVariety<T> {
        ForVariety { variety: (!variety.is_empty()).then(|| self.respell(variety)), value }
    }
}

pub struct SeasonTables {
    pub sizes: Option<SizeTable>,
    pub grades: Option<GradeTable>,
    pub history: Option<HistoryTable>,
}

impl SeasonTables {
    /// Adds each table's layout to `layouts`.
    pub fn read(
        options: &SeasonOptions,
        reading: &ReadOptions,
        session: &mut Session,
        layouts: &mut Vec<Layout>,
    ) -> Result<Self> {
        let mut tables = Self { sizes: None, grades: None, history: None };
        let mut record = |session: &mut Session, layout: &Layout, warnings: &[windrow_sheet::Warning]| {
            session.add_file_warnings(&layout.file, warnings);
            layouts.push(layout.clone());
        };
        if let Some(path) = &options.sizes {
            let options = reading.get_for(Some(TableKind::Sizes), options.sizes_worksheet.as_deref());
            let table = tables.sizes.insert(read_sizes(&session.open_input(path)?, &options)?);
            record(session, &table.layout, &table.warnings);
        }
        if let Some(path) = &options.grades {
            let options = reading.get_for(Some(TableKind::Grades), options.grades_worksheet.as_deref());
            let table = tables.grades.insert(read_grades(&session.open_input(path)?, &options)?);
            record(session, &table.layout, &table.warnings);
        }
        if let Some(path) = &options.history {
            let options = reading.get_for(Some(TableKind::History), options.history_worksheet.as_deref());
            let table = tables.history.insert(read_filtered_history(session, path, options)?);
            record(session, &table.layout, &table.warnings);
        }
        Ok(tables)
    }

    /// `None` without a file of sizes. The contracts are left to the caller.
    pub fn build_size_survey(
        &self,
        options: &SeasonOptions,
        sheet: &FieldSheet,
        blocks: &[Block],
    ) -> Option<SizeSurvey> {
        let measured = &self.sizes.as_ref()?.fruit;
        let block_names = Spellings::new(blocks.iter().map(|block| &block.name));
        let varieties = Spellings::new(blocks.iter().flat_map(|block| &block.variety));
        // Tree numbers often start again in each row, so the row is part of a tree's name if both files give it.
        let uses_rows = measured.iter().all(|fruit| fruit.row.is_some())
            && sheet.trees.iter().all(|tree| tree.row.is_some());
        let uses_names = measured.iter().any(|fruit| fruit.tree.is_some());
        let build_key = |name: &Option<String>, row: &Option<String>, position: &Option<String>| {
            let own = fold_name(if uses_names { name } else { position }.as_deref()?);
            Some(
                row.as_deref()
                    .filter(|_| uses_rows)
                    .map_or(own.clone(), |row| format!("{}\n{own}", fold_name(row))),
            )
        };
        let convert_fruit = |fruit: &MeasuredFruit| SizedFruit {
            line: fruit.line,
            block: block_names.respell_option(&fruit.block),
            variety: varieties.respell_option(&fruit.variety),
            tree: build_key(&fruit.tree, &fruit.row, &fruit.position),
            tag: fruit.tag.clone(),
            date: fruit.date,
            weight_g: fruit.weight_g,
            diameter_mm: fruit.diameter_mm,
        };
        let has_counts = sheet.trees.iter().any(|tree| tree.count.is_some());
        let convert_tree = |tree: &SampledTree| {
            let load = if has_counts { tree.count } else { tree.yield_kg }? / tree.compute_extent();
            let block = block_names.respell_option(&tree.block);
            Some(TreeLoad { block, tree: build_key(&tree.name, &tree.row, &tree.position), load })
        };
        let rows = Vec::from_iter(self.grades.iter().flat_map(|table| &table.grades));
        let grade_names = Spellings::new(rows.iter().map(|row| &row.name));
        let convert_grade = |&row: &&GradeRow| Grade {
            line: row.line,
            name: grade_names.respell(&row.name),
            variety: varieties.respell_option(&row.variety),
            unit: if row.unit == Unit::Gram { SizeUnit::Grams } else { SizeUnit::Millimetres },
            min: row.min,
            max: row.max,
            carton_kg: row.carton_kg,
            price_per_kg: row.price_per_kg,
        };
        Some(SizeSurvey {
            fruit: measured.iter().map(convert_fruit).collect(),
            loads: sheet.trees.iter().filter_map(convert_tree).collect(),
            grades: rows.iter().map(convert_grade).collect(),
            relations: options
                .diameter_weight
                .iter()
                .map(|stated| varieties.scope(&stated.variety, stated.relation))
                .collect(),
            growth_rates: options
                .growth_rate
                .iter()
                .map(|stated| varieties.scope(&stated.block, stated.value.clone()))
                .collect(),
            harvest_dates: options
                .harvest_date
                .iter()
                .map(|stated| varieties.scope(&stated.block, stated.value.0))
                .collect(),
            contracts: Vec::new(),
        })
    }
}

/// A filter on the season chooses this season's counts, and must not choose among the earlier seasons.
fn read_filtered_history(
    session: &mut Session,
    path: &Path,
    mut options: windrow_sheet::ReadOptions,
) -> Result<HistoryTable> {
    let (source, filters) = (session.open_input(path)?, std::mem::take(&mut options.filters));
    let table = read_history(&source, &options)?;
    let season = table.layout.column(Role::Season).map(|column| fold_name(&column.header));
    options.filters = filters.into_iter().filter(|(header, _)| Some(fold_name(header)) != season).collect();
    Ok(if options.filters.is_empty() { table } else { read_history(&source, &options)? })
}

/// The rows of a history, with its blocks spelt as `block_names` are.
pub fn list_season_records<'a>(
    table: &'a HistoryTable,
    block_names: impl Iterator<Item = &'a String>,
) -> Result<Vec<SeasonRecord>> {
    let spellings = Spellings::new(block_names.chain(table.rows.iter().flat_map(|row| &row.block)));
    let convert = |row: &windrow_sheet::HistoryRow| {
        let factors = row.factors.as_deref().map(str::parse).transpose();
        Ok(SeasonRecord {
            line: row.line,
            block: spellings.respell_option(&row.block),
            factors: factors.map_err(|cause| {
                Error::in_data(&table.layout.file, Some(row.line), DataErrorKind::Factors(cause))
            })?,
            ..SeasonRecord::new(&row.season, row.forecast_kg, row.actual_kg)
        })
    };
    table.rows.iter().map(convert).collect()
}

pub fn convert_history_error(file: &str, cause: HistoryError) -> Error {
    Error::in_data(file, cause.get_line(), DataErrorKind::History(cause.into()))
}

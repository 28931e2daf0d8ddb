//! Options for reading files and showing weights, which several commands share.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use windrow_sheet::{DecimalMark, HiddenRows, Layout, LineRanges, Repeats, Role, TableKind, Unit};

use super::value::{Named, Parsed, get_value};
use crate::weight_unit::WeightUnit;

/// The unit of weights in text, tables and charts.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct UnitOptions {
    /// Unit of weights in the answer: kg, tonnes, lb or us-tons [default: kg]
    #[cfg_attr(feature = "clap", arg(long, value_name = "UNIT", help_heading = "Output"))]
    pub output_unit: Option<Parsed<WeightUnit>>,
}

impl UnitOptions {
    pub(crate) fn get_unit(&self) -> WeightUnit {
        get_value(&self.output_unit).unwrap_or_default()
    }
}

/// What a file may leave open.
// Flatten it last: its heading holds for the options after it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", command(next_help_heading = "Reading files"))]
pub struct ReadOptions {
    /// Use the column with this header for a role, as in count=Mangoes; an empty header means none
    #[cfg_attr(feature = "clap", arg(long, value_name = "ROLE=HEADER"))]
    pub column: Vec<Parsed<Named<String, Role>>>,
    /// Unit of a column whose header has none, as in weight=oz
    #[cfg_attr(feature = "clap", arg(long, value_name = "ROLE=UNIT"))]
    pub unit: Vec<Parsed<Named<Unit, Role>>>,
    /// Decimal mark, point or comma, for numbers that could be read both ways
    #[cfg_attr(feature = "clap", arg(long, value_name = "MARK"))]
    pub decimal: Option<Parsed<DecimalMark>>,
    /// Sheet of a workbook, by name or by its index from 1
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub worksheet: Option<String>,
    /// Use only the rows with this value, as in year=2026; * stands for any text; may be repeated
    #[cfg_attr(feature = "clap", arg(long = "where", value_name = "COLUMN=VALUE"))]
    #[serde(rename = "where")]
    pub filters: Vec<Parsed<Named<String>>>,
    /// Lines that are not data, as in 12,14-16; after roster:, blocks:, sizes:, grades: or history: for those files
    #[cfg_attr(feature = "clap", arg(long, value_name = "LINES"))]
    pub skip_lines: Vec<Parsed<FileLines>>,
    /// Lines that are data, though they look like summaries or notes
    #[cfg_attr(feature = "clap", arg(long, value_name = "LINES"))]
    pub keep_lines: Vec<Parsed<FileLines>>,
    /// Whether rows that a workbook hides are used: keep or skip
    #[cfg_attr(feature = "clap", arg(long, value_name = "CHOICE"))]
    pub hidden_rows: Option<Parsed<HiddenRows>>,
}

/// What a field sheet may leave open.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct FieldOptions {
    /// The options for any file.
    #[serde(flatten)]
    #[cfg_attr(feature = "clap", command(flatten))]
    pub files: ReadOptions,
    /// Combine the rows of one tree: sum for picks, mean for recounts, last for corrections
    #[cfg_attr(feature = "clap", arg(long, value_name = "HOW", help_heading = "Reading files"))]
    pub repeats: Option<Parsed<Repeats>>,
}

/// Lines of the main file, or of the roster or the block table.
#[derive(Clone, Debug)]
pub struct FileLines {
    kind: Option<TableKind>,
    lines: LineRanges,
}

impl FromStr for FileLines {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, lines) = match text.split_once(':') {
            Some(("roster", lines)) => (Some(TableKind::Roster), lines),
            Some(("sizes", lines)) => (Some(TableKind::Sizes), lines),
            Some(("grades", lines)) => (Some(TableKind::Grades), lines),
            Some(("history", lines)) => (Some(TableKind::History), lines),
            Some(("blocks", lines)) => (Some(TableKind::BlockTable), lines),
            _ => (None, text),
        };
        let lines = lines.parse::<LineRanges>().map_err(|error| error.to_string())?;
        Ok(Self { kind, lines })
    }
}

impl ReadOptions {
    /// The distinct headers that are given for the role `value`, in order.
    pub(crate) fn list_value_headers(&self) -> Vec<String> {
        let named =
            self.column.iter().filter(|column| column.name == Role::Value && !column.value.is_empty());
        named.map(|column| column.value.clone()).collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// The options for the command's main file.
    pub(crate) fn get_for_data(&self) -> windrow_sheet::ReadOptions {
        self.get_for(None, self.worksheet.as_deref())
    }

    /// The options for the roster or the block table, or else for the main file.
    pub(crate) fn get_for(
        &self,
        kind: Option<TableKind>,
        worksheet: Option<&str>,
    ) -> windrow_sheet::ReadOptions {
        let select = |all: &[Parsed<FileLines>]| {
            LineRanges(
                all.iter()
                    .filter(|given| given.kind == kind)
                    .flat_map(|given| given.lines.0.clone())
                    .collect(),
            )
        };
        windrow_sheet::ReadOptions {
            worksheet: worksheet.map(str::to_owned),
            decimal: get_value(&self.decimal),
            columns: self.column.iter().map(|column| (column.name, column.value.clone())).collect(),
            units: self.unit.iter().map(|unit| (unit.name, unit.value)).collect(),
            filters: self.filters.iter().map(|filter| (filter.name.clone(), filter.value.clone())).collect(),
            ignores_absent_filters: kind.is_some(),
            hidden_rows: get_value(&self.hidden_rows),
            skip_lines: select(&self.skip_lines),
            keep_lines: select(&self.keep_lines),
            ..Default::default()
        }
    }
}

impl FieldOptions {
    /// The options for the field sheet of a farm with these blocks, whose other files were read as `layouts`.
    pub(crate) fn get_for_sheet(
        &self,
        block_names: Vec<String>,
        layouts: &[Layout],
    ) -> windrow_sheet::ReadOptions {
        let options = self.files.get_for_data();
        let ignores_absent_filters =
            options.filters.iter().any(|(name, _)| layouts.iter().any(|layout| layout.is_filtered_by(name)));
        windrow_sheet::ReadOptions {
            repeats: get_value(&self.repeats),
            block_names,
            ignores_absent_filters,
            ..options
        }
    }

    /// Calls `add` with each option that makes `estimate` read a planned sheet, and the farm's files, as this command
    /// read `layouts`. The sheet has the pilot's columns if it `keeps_pilot`.
    pub(crate) fn repeat_arguments(
        &self,
        layouts: &[Layout],
        keeps_pilot: bool,
        add: &mut impl FnMut(&str, String),
    ) {
        let ReadOptions { column, unit, decimal, filters, skip_lines, keep_lines, hidden_rows, .. } =
            &self.files;
        let sheet_roles = [Role::Count, Role::Weight, Role::Yield, Role::BatchWeight, Role::BatchCount];
        let columns = column.iter().map(|column| ("--column", column.name, column.value.clone()));
        let units = unit.iter().map(|unit| ("--unit", unit.name, unit.value.to_string()));
        for (flag, role, value) in
            columns.chain(units).filter(|(_, role, _)| keeps_pilot || !sheet_roles.contains(role))
        {
            add(flag, format!("{role}={value}"));
        }
        decimal.iter().for_each(|mark| add("--decimal", mark.to_string()));
        hidden_rows.iter().for_each(|choice| add("--hidden-rows", choice.to_string()));
        self.repeats.iter().filter(|_| keeps_pilot).for_each(|repeats| add("--repeats", repeats.to_string()));
        let farm_layouts = || layouts.iter().filter(|layout| layout.kind != TableKind::FieldSheet);
        for filter in
            filters.iter().filter(|filter| farm_layouts().any(|layout| layout.is_filtered_by(&filter.name)))
        {
            add("--where", format!("{}={}", filter.name, filter.value));
        }
        for (flag, all) in [("--skip-lines", skip_lines), ("--keep-lines", keep_lines)] {
            all.iter().filter(|given| given.kind.is_some()).for_each(|given| add(flag, given.to_string()));
        }
    }
}

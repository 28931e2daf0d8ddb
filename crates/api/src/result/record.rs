//! Parts of the JSON form that several results share.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use windrow_dist::Summary;
use windrow_mcmc::ParameterSummary;
use windrow_sheet::Layout;

use crate::weight_unit::WeightUnit;

/// A column of an input and what it was used as.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ColumnRecord<'a> {
    role: String,
    header: &'a str,
    unit: Option<String>,
}

pub(crate) fn list_columns(layouts: &[Layout]) -> Vec<ColumnRecord<'_>> {
    let columns = layouts.iter().flat_map(|layout| &layout.columns);
    columns
        .map(|column| ColumnRecord {
            role: column.role.to_string(),
            header: &column.header,
            unit: column.unit.map(|unit| unit.to_string()),
        })
        .collect()
}

/// The total weight in the unit that was asked for.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ConvertedWeight {
    weight: Option<Summary>,
    weight_unit: &'static str,
}

impl ConvertedWeight {
    /// `None` for kilograms, which every result has already.
    pub fn new(weight_kg: Option<Summary>, unit: WeightUnit) -> Option<Self> {
        (unit != WeightUnit::Kilograms).then(|| Self {
            weight: weight_kg.map(|total| total.scaled(unit.kilograms().recip())),
            weight_unit: unit.name(),
        })
    }
}

pub(crate) fn index_parameters(parameters: &[ParameterSummary]) -> IndexMap<&str, &ParameterSummary> {
    parameters.iter().map(|parameter| (parameter.name.as_str(), parameter)).collect()
}

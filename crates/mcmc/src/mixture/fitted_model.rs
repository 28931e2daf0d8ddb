//! A fitted mixture of one column or several, reduced to what scoring new rows needs.

use super::data::observations::Observation;
use super::error::MixtureError;
use super::fitted::predict::Fitted;
use super::multivariate::data::table::check_rows;
use super::multivariate::fitted::density::MultivariateDensity;
use super::multivariate::result::{Fit as MultivariateFit, Group as MultivariateGroup};
use super::prediction::Predictions;
use super::result::Fit;
use crate::mixture::size::Size;

/// The posterior medians that describe one group.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct FittedGroup {
    /// The label of its labelled rows.
    pub name: Option<String>,
    /// Its fraction of the population.
    pub share: f64,
    /// The mean of each column, or `None` where the group has none.
    pub means: Vec<Option<f64>>,
    /// The standard deviation of each column, likewise.
    pub sds: Vec<Option<f64>>,
}

/// A fitted mixture that scores new rows, and that the `serde` feature can store.
///
/// ```
/// use windrow_mcmc::mixture::{self, FittedModel, Observations, Settings};
///
/// let values: Vec<f64> = (0..200).map(|row| f64::from(10 + row % 2 * 8) + f64::from(row).sin()).collect();
/// let fit = mixture::fit(&Observations::from_values(&values)?, &Settings::default())?;
///
/// let model = FittedModel::from_univariate(&fit, "length");
/// let predictions = model.predict(&[10.2, 17.9, 400.0])?;
/// assert_eq!(predictions.groups[..2], [Some(0), Some(model.groups().len() - 1)]);
/// assert_eq!(predictions.outliers, [false, false, true]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The serialised form starts with a `format` and a `version`, and is validated when it is deserialised.
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Contents", into = "Contents")
)]
pub struct FittedModel(Contents);

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
struct Contents {
    format: String,
    version: u32,
    columns: Vec<String>,
    groups: Vec<FittedGroup>,
    density: Density,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
enum Density {
    Univariate(Fitted),
    Multivariate(MultivariateDensity),
}

impl FittedModel {
    /// The `format` of the serialised form.
    pub const FORMAT: &str = "windrow-model";
    /// Its `version`.
    pub const VERSION: u32 = 1;

    fn new(columns: Vec<String>, groups: Vec<FittedGroup>, density: Density) -> Self {
        Self(Contents { format: Self::FORMAT.to_owned(), version: Self::VERSION, columns, groups, density })
    }

    /// The model of a fit of one column, which is given this name.
    pub fn from_univariate(fit: &Fit, column_name: &str) -> Self {
        let groups = fit.groups.iter().map(|group| FittedGroup {
            name: None,
            share: group.share.median,
            means: vec![Some(group.mean.median).filter(|mean| mean.is_finite())],
            sds: vec![Some(group.sd.median).filter(|sd| sd.is_finite())],
        });
        Self::new(vec![column_name.to_owned()], groups.collect(), Density::Univariate(fit.fitted.clone()))
    }

    /// The model of a fit of several columns.
    pub fn from_multivariate(fit: &MultivariateFit) -> Self {
        let convert = |group: &MultivariateGroup| FittedGroup {
            name: group.name.clone(),
            share: group.share.median,
            means: group.means.iter().map(|mean| Some(mean.median)).collect(),
            sds: group.sds.iter().map(|sd| Some(sd.median)).collect(),
        };
        let groups = fit.groups.iter().map(convert).collect();
        Self::new(fit.column_names.clone(), groups, Density::Multivariate(fit.density.clone()))
    }

    /// The columns of the rows that [`predict`](Self::predict) takes.
    pub fn column_names(&self) -> &[String] {
        &self.0.columns
    }

    /// The groups, in the order of the fit.
    pub fn groups(&self) -> &[FittedGroup] {
        &self.0.groups
    }

    /// Whether a class of extra zeros follows the groups in [`Predictions`].
    pub fn has_extra_zeros(&self) -> bool {
        matches!(&self.0.density, Density::Univariate(fitted) if fitted.model.zero_inflated)
    }

    /// What the size of an observation means to a model from [`from_univariate`](Self::from_univariate); `None` for
    /// one from [`from_multivariate`](Self::from_multivariate).
    pub fn get_size(&self) -> Option<Size> {
        match &self.0.density {
            Density::Univariate(fitted) => Some(fitted.size),
            Density::Multivariate(_) => None,
        }
    }

    /// Scores rows that are given in row-major order, with a cell for each of the
    /// [`column_names`](Self::column_names) and NaN for a missing one.
    ///
    /// A row's result depends on no other row, so a stream can be scored in batches of any size.
    pub fn predict(&self, values: &[f64]) -> Result<Predictions, MixtureError> {
        let Contents { columns, groups, density, .. } = &self.0;
        check_rows(values, columns.len())?;
        match density {
            Density::Multivariate(density) => Ok(density.predict(values, columns.len(), groups.len())),
            Density::Univariate(Fitted { size: size @ (Size::Exposure | Size::Trials), .. }) => {
                Err(MixtureError::SizeRequired { size: *size })
            }
            Density::Univariate(fitted) => {
                fitted.predict(&values.iter().copied().map(Observation::new).collect::<Vec<_>>())
            }
        }
    }

    /// As [`predict`](Self::predict), for a model of one column and rows that may have bounds, exposures or trials.
    pub fn predict_observations(&self, rows: &[Observation]) -> Result<Predictions, MixtureError> {
        match &self.0.density {
            Density::Univariate(fitted) => fitted.predict(rows),
            Density::Multivariate(_) => Err(MixtureError::NotUnivariate),
        }
    }
}

impl From<FittedModel> for Contents {
    fn from(model: FittedModel) -> Self {
        model.0
    }
}

impl TryFrom<Contents> for FittedModel {
    type Error = MixtureError;

    fn try_from(contents: Contents) -> Result<Self, MixtureError> {
        let (column_count, group_count) = (contents.columns.len(), contents.groups.len());
        let has_all_columns =
            |group: &FittedGroup| group.means.len() == column_count && group.sds.len() == column_count;
        let field = match &contents.density {
            _ if contents.format != Self::FORMAT => Some("format"),
            _ if contents.version != Self::VERSION => {
                return Err(MixtureError::ModelVersion { version: contents.version.into() });
            }
            _ if group_count == 0 || !contents.groups.iter().all(has_all_columns) => Some("groups"),
            Density::Univariate(_) if column_count != 1 => Some("columns"),
            Density::Univariate(fitted) => fitted.find_invalid_field(group_count),
            Density::Multivariate(density) => density.find_invalid_field(column_count, group_count),
        };
        field.map_or(Ok(Self(contents)), |field| Err(MixtureError::InvalidModel { field }))
    }
}

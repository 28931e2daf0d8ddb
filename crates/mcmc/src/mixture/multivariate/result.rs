//! What a fit of several columns returns.

use windrow_dist::Summary;

use super::fitted::density::MultivariateDensity;
use super::warning::Warning;
use crate::diagnostics::ParameterSummary;
use crate::draws::Draws;

/// Components that the data show to be separate from the rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// The label of its labelled rows.
    pub name: Option<String>,
    /// Its fraction of the population.
    pub share: Summary,
    /// The mean of each of [`Fit::column_names`].
    pub means: Vec<Summary>,
    /// The standard deviation of each.
    pub sds: Vec<Summary>,
    /// The numbers of its components, from 1.
    pub components: Vec<usize>,
}

/// The best model with one number of components.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Model {
    /// The number of components.
    pub components: usize,
    /// The median number of groups that they form.
    pub groups: usize,
    /// The degrees of freedom of Student t components, or `None` for normal ones.
    pub degrees_of_freedom: Option<f64>,
    /// The columns that are modelled on a shifted logarithmic scale.
    pub skewed_columns: Vec<String>,
    /// The log of its marginal likelihood times its prior weight, on the rows that the search used.
    pub log_evidence: f64,
    /// Its posterior probability among the models compared.
    pub probability: f64,
}

/// A fitted mixture of several columns.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The columns of the model, in the table's order. Constant and linearly dependent ones are left out.
    pub column_names: Vec<String>,
    /// The groups, in rising order of the mean of the first column.
    pub groups: Vec<Group>,
    /// The posterior probability of 1, 2, … groups; empty if the number of components was stated.
    pub group_probabilities: Vec<f64>,
    /// The selected model.
    pub model: Model,
    /// The models compared, in rising order of the number of components.
    pub candidates: Vec<Model>,
    /// A summary for each column of `draws`.
    pub parameters: Vec<ParameterSummary>,
    /// For each group g, `share[g]`, `mean[g,COLUMN]` and `sd[g,COLUMN]`; then the `log_likelihood` of the sampled rows.
    pub draws: Draws,
    /// The log-likelihood of all rows at the posterior mode.
    pub log_likelihood: f64,
    /// Whether every R-hat is below 1.01 and every effective sample size is at least 400.
    pub converged: bool,
    /// The number of rows that have a value.
    pub row_count: usize,
    /// The number of those on which models were compared and chains were run.
    pub sampled_row_count: usize,
    /// The number of missing cells in the `row_count` rows.
    pub missing_cell_count: usize,
    /// Reasons to doubt the fit.
    pub warnings: Vec<Warning>,
    pub(crate) density: MultivariateDensity,
}

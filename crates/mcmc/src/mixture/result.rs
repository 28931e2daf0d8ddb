//! What a fit returns.

use std::sync::Arc;

use super::check::warning::MixtureWarning;
use super::data::heaping::Heaping;
use super::data::observations::Observation;
use super::data::recording::Recorded;
use super::error::MixtureError;
use super::fitted::frequencies::{Frequencies, compute_frequencies};
use super::fitted::groups::{Boundary, Group};
use super::fitted::predict::Fitted;
use super::model::layout::PriorUsed;
use super::model::predictive::PredictiveCheck;
use super::model::spec::Model;
use super::select::choice::Candidate;
use crate::diagnostics::ParameterSummary;
use crate::draws::Draws;

/// A fitted mixture.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The groups, in rising order of mean. With a stated number of components, each is a group.
    pub groups: Vec<Group>,
    /// The posterior probability of 1, 2, … groups; empty if the number of components was stated.
    pub group_probabilities: Vec<f64>,
    /// The values at which the most probable group changes, in rising order.
    pub boundaries: Vec<Boundary>,
    /// The family and number of components, as stated or chosen.
    pub model: Model,
    /// A summary for each column of `draws`.
    pub parameters: Vec<ParameterSummary>,
    /// Relabelled draws: `share[k]`, then `mean[k]` and `sd[k]` for measurements, then the family's own
    /// parameters, with k from 1 in rising order of the component's mean. Extra zeros have `zero_share`. All
    /// shares together add up to 1.
    pub draws: Draws,
    /// The models compared, by family and then number of components; empty when there was no choice.
    pub candidates: Vec<Candidate>,
    /// The highest maximum of the log-likelihood of `model` that was found.
    pub log_likelihood: f64,
    /// Whether every R-hat is below 1.01 and every effective sample size reaches the target.
    pub converged: bool,
    /// The priors of `model`.
    pub priors: Vec<PriorUsed>,
    /// The step to which measurements were taken to be rounded, if any.
    pub rounding: Option<f64>,
    /// The coarser steps to which some of the values were rounded.
    pub heaping: Vec<Heaping>,
    /// The posterior predictive check.
    pub check: PredictiveCheck,
    /// Reasons to doubt the fit.
    pub warnings: Vec<MixtureWarning>,
    pub(super) fitted: Fitted,
    pub(super) recorded: Arc<Recorded>,
}

impl Fit {
    /// The summary of the named parameter, such as `"rate[1]"`.
    pub fn parameter(&self, name: &str) -> Option<&ParameterSummary> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    /// Each row's posterior probability of belonging to each group: a column for each, then one for
    /// extra zeros if the model has them. Frequencies are ignored.
    ///
    /// The cost is about a microsecond a row, and equal rows give equal probabilities.
    pub fn memberships(&self, rows: &[Observation]) -> Result<Vec<Vec<f64>>, MixtureError> {
        self.fitted.compute_memberships(rows)
    }

    /// Each group's share times its probability (counts) or density (measurements) at each row, averaged
    /// over the posterior. Columns are as in [`memberships`](Self::memberships), and their sum is the
    /// posterior predictive distribution.
    pub fn densities(&self, rows: &[Observation]) -> Result<Vec<Vec<f64>>, MixtureError> {
        self.fitted.compute_densities(rows)
    }

    /// Observed and expected frequencies of the data. Expectations allow for the rows' exposures or trials.
    pub fn frequencies(&self) -> Frequencies {
        compute_frequencies(&self.fitted, &self.recorded)
    }
}

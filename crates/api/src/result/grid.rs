//! The result of `grid`.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use windrow_dist::{Law, Level, Pmf, Summary};
use windrow_grid::{GridError, Joint};
use windrow_sheet::Layout;

use super::cross_check::{CrossCheck, have_converged};
use super::metrics::Metrics;
use super::outcome::Outcome;
use super::record::{ColumnRecord, list_columns};
use super::simulate::{Simulated, SimulatedRecord};

/// What is measured on a tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    /// Its number of fruit.
    Count,
    /// Their mean weight, in grams.
    Weight,
}

impl Quantity {
    /// `count` or `weight`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Count => "count",
            Self::Weight => "weight",
        }
    }

    /// The names of its mean and its sd, such as `count.mean`.
    pub fn parameters(self) -> [String; 2] {
        ["mean", "sd"].map(|part| format!("{}.{part}", self.name()))
    }

    /// Axis labels for its mean and its sd.
    pub(crate) fn labels(self) -> [&'static str; 2] {
        match self {
            Self::Count => ["Mean count (fruit a tree)", "SD of counts (fruit a tree)"],
            Self::Weight => ["Mean fruit weight (g)", "SD of fruit weights (g)"],
        }
    }
}

/// One quantity's grid, before and after its data.
#[derive(Debug, Clone)]
pub struct Update {
    /// What was measured.
    pub quantity: Quantity,
    /// The data.
    pub values: Vec<f64>,
    /// The joint posterior of the mean and the sd.
    pub posterior: Joint,
    /// The mean, then the sd.
    pub marginals: [Marginal; 2],
    pub(crate) prior: Joint,
    pub(crate) known: Option<[f64; 2]>,
}

/// One parameter, before and after the data.
#[derive(Debug, Clone)]
pub struct Marginal {
    /// Such as `count.mean`.
    pub name: String,
    /// Its prior on the grid.
    pub prior: Pmf,
    /// Its posterior on the grid.
    pub posterior: Pmf,
    pub(crate) law: Law,
    pub(crate) label: &'static str,
}

impl Update {
    /// From the stated priors and any known values of the mean and sd, and the joint prior and posterior.
    pub(crate) fn new(
        quantity: Quantity,
        values: Vec<f64>,
        laws: [Law; 2],
        known: Option<[f64; 2]>,
        [prior, posterior]: [Joint; 2],
    ) -> Result<Self, GridError> {
        let marginal = |index: usize| {
            let (name, label) = (quantity.parameters()[index].clone(), quantity.labels()[index]);
            Ok(Marginal {
                prior: prior.marginal(&name)?,
                posterior: posterior.marginal(&name)?,
                name,
                law: laws[index],
                label,
            })
        };
        let marginals = [marginal(0)?, marginal(1)?];
        Ok(Self { quantity, values, posterior, marginals, prior, known })
    }
}

/// One quantity fitted again, under the cross-check's priors.
#[derive(Debug, Clone)]
pub struct Refit {
    /// What was measured.
    pub quantity: Quantity,
    /// The priors of its mean and its sd.
    pub priors: [Law; 2],
    /// Their posteriors on a fitted grid.
    pub marginals: [Pmf; 2],
}

/// Every step from known parameters to the harvest that the posterior predicts.
#[derive(Debug, Clone)]
pub struct GridResult {
    /// The trees in each harvest.
    pub trees: u64,
    /// The probability that each range holds.
    pub level: Level,
    /// The count's grids, and the weight's if it has any.
    pub updates: Vec<Update>,
    /// Harvests from known parameters, if any were stated.
    pub known: Option<Simulated>,
    /// Harvests from the priors.
    pub prior: Simulated,
    /// Harvests from the posterior.
    pub posterior: Simulated,
    /// The grid's side of the cross-check.
    pub refits: Vec<Refit>,
    /// The mean and then the sd of each of those, by NUTS.
    pub cross_checks: Vec<CrossCheck>,
    /// The sheet's columns.
    pub layout: Layout,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct GridRecord<'a> {
    #[serde(flatten)]
    posterior: SimulatedRecord,
    trees: u64,
    level: Level,
    known: Option<SimulatedRecord>,
    prior: SimulatedRecord,
    parameters: IndexMap<&'a str, MarginalRecord>,
    ln_evidence: IndexMap<&'static str, f64>,
    cross_check: &'a [CrossCheck],
    columns: Vec<ColumnRecord<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct MarginalRecord {
    #[serde(flatten)]
    posterior: Summary,
    prior: Law,
    prior_mean: f64,
}

impl GridResult {
    pub(crate) fn list_marginals(&self) -> impl Iterator<Item = &Marginal> + Clone {
        self.updates.iter().flat_map(|update| &update.marginals)
    }

    /// Each simulation, with where its parameters came from.
    pub(crate) fn list_harvests(&self) -> Vec<(&'static str, &Simulated)> {
        let known = self.known.iter().map(|known| ("Known", known));
        known.chain([("Prior", &self.prior), ("Posterior", &self.posterior)]).collect()
    }

    pub(crate) fn to_record(&self) -> GridRecord<'_> {
        let parameters = self.list_marginals().map(|Marginal { name, prior, posterior, law, .. }| {
            let posterior = posterior.summary(self.level);
            (name.as_str(), MarginalRecord { posterior, prior: *law, prior_mean: prior.mean() })
        });
        let evidence =
            self.updates.iter().map(|update| (update.quantity.name(), update.posterior.ln_evidence()));
        GridRecord {
            posterior: self.posterior.to_record(),
            trees: self.trees,
            level: self.level,
            known: self.known.as_ref().map(Simulated::to_record),
            prior: self.prior.to_record(),
            parameters: parameters.collect(),
            ln_evidence: evidence.collect(),
            cross_check: &self.cross_checks,
            columns: list_columns(self.get_layouts()),
        }
    }
}

impl Outcome for GridResult {
    fn get_layouts(&self) -> &[Layout] {
        std::slice::from_ref(&self.layout)
    }

    fn record_metrics(&self, metrics: &mut Metrics) {
        self.posterior.record_metrics(metrics, "");
        self.prior.record_metrics(metrics, "prior.");
        if let Some(known) = &self.known {
            known.record_metrics(metrics, "known.");
        }
        for update in &self.updates {
            metrics
                .add_exact(format!("ln_evidence.{}", update.quantity.name()), update.posterior.ln_evidence());
            for marginal in &update.marginals {
                metrics.add_exact(format!("parameters.{}.prior_mean", marginal.name), marginal.prior.mean());
                metrics.add_summary(
                    &format!("parameters.{}", marginal.name),
                    &marginal.posterior.summary(self.level),
                );
            }
        }
        for check in &self.cross_checks {
            metrics.add_summary(&format!("cross_check.{}", check.name), &check.nuts.summary);
        }
    }

    fn has_converged(&self) -> Option<bool> {
        have_converged(&self.cross_checks)
    }
}

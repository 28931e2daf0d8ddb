//! The named figures of a result, each with its Monte Carlo error.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Deserialize, Serialize};
use windrow_crop::Advice;
use windrow_dist::Summary;
use windrow_mcmc::ParameterSummary;

/// One thing that a later run should reproduce.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Metric {
    /// A choice, such as the family of a mixture.
    Label(String),
    /// A number that does not depend on the seed.
    Exact(f64),
    /// A number estimated from random draws, with its standard error.
    Simulated {
        /// The estimate.
        value: f64,
        /// Its Monte Carlo standard error.
        error: f64,
    },
}

impl Metric {
    /// The value and its standard error, unless it is a label.
    pub fn get_number(&self) -> Option<(f64, f64)> {
        match *self {
            Self::Label(_) => None,
            Self::Exact(value) => Some((value, 0.0)),
            Self::Simulated { value, error } => Some((value, error)),
        }
    }
}

/// Metrics by name. Names follow the JSON result: `fruit.median`, `parameters.rate[1].mean`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metrics(pub BTreeMap<String, Metric>);

impl Metrics {
    pub(crate) fn add_label(&mut self, name: impl Into<String>, text: impl Display) {
        self.0.insert(name.into(), Metric::Label(text.to_string()));
    }

    pub(crate) fn add_exact(&mut self, name: impl Into<String>, value: f64) {
        self.0.insert(name.into(), Metric::Exact(value));
    }

    pub(crate) fn add_simulated(&mut self, name: impl Into<String>, value: f64, error: f64) {
        let metric = if error == 0.0 { Metric::Exact(value) } else { Metric::Simulated { value, error } };
        self.0.insert(name.into(), metric);
    }

    pub(crate) fn add_summary(&mut self, name: &str, summary: &Summary) {
        let error = &summary.mc_error;
        let parts = [
            ("mean", summary.mean, error.mean),
            ("sd", summary.sd, error.sd),
            ("median", Some(summary.median), error.median),
            ("lower", Some(summary.lower), error.lower),
            ("upper", Some(summary.upper), error.upper),
        ];
        for (part, value, error) in parts {
            if let Some(value) = value {
                self.add_simulated(format!("{name}.{part}"), value, error);
            }
        }
    }

    /// Every verdict as a number of further trees, which moves continuously from one verdict to the next.
    pub(crate) fn add_advice(&mut self, advice: Option<&Advice>, tree_count: u64, sampled_count: u64) {
        /// The sample size goes with the square of a simulated width, whose error is about 1.5%.
        const RELATIVE_ERROR: f64 = 0.03;
        let more_count = match advice {
            None => return,
            Some(Advice::Reached) => 0,
            Some(Advice::Count(more)) => more.trees,
            Some(_) => tree_count.saturating_sub(sampled_count),
        };
        let error = 0.5 + RELATIVE_ERROR * (more_count + sampled_count) as f64;
        self.add_simulated("decisions.advice.trees", more_count as f64, error);
    }

    /// The mean of the figures of runs with different seeds. A label is the first run's.
    pub(crate) fn average(runs: &[Self]) -> Self {
        let mut mean = runs[0].clone();
        for (name, metric) in &runs[0].0 {
            let numbers: Vec<_> = runs.iter().filter_map(|run| run.0.get(name)?.get_number()).collect();
            if metric.get_number().is_some() && numbers.iter().any(|&(_, error)| error > 0.0) {
                let count = numbers.len() as f64;
                let value = numbers.iter().map(|(value, _)| value).sum::<f64>() / count;
                let stated = numbers.iter().map(|(_, error)| error * error).sum::<f64>() / count;
                let observed =
                    numbers.iter().map(|(one, _)| (one - value).powi(2)).sum::<f64>() / (count - 1.0);
                mean.add_simulated(name, value, (stated.max(observed) / count).sqrt());
            }
        }
        mean
    }

    pub(crate) fn add_parameters(&mut self, prefix: &str, parameters: &[ParameterSummary]) {
        for parameter in parameters {
            self.add_summary(&format!("{prefix}.{}", parameter.name), &parameter.summary);
        }
    }
}

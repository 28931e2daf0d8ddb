//! The textbook model: in each block, counts and fruit weights are independent and normal.

use windrow_dist::special::{gamma_cdf, normal_cdf};
use windrow_dist::{Law, Level, Summary};
use windrow_grid::{GridError, Joint, NormalSample, Parameter, Sampler};

use super::priors::CV_OF_IDENTICAL_VALUES;
use crate::data::moments::Moments;
use crate::data::stratum::ValidatedStratum;
use crate::error::EstimateError;
use crate::warning::Warning;

/// The coefficient of variation to expect when no prior for the sd is stated.
const DEFAULT_CV: f64 = 0.3;
/// A statistic this far into either tail of its prior predictive distribution contradicts the prior.
const CONFLICT_TAIL_PROBABILITY: f64 = 0.005;
/// The number of a prior's quantiles over which that tail is averaged.
const PRIOR_QUANTILE_COUNT: u32 = 400;

/// The priors of [`Model::Normal`](crate::Model::Normal); fruit weights are in grams.
#[derive(Clone, Debug, Default)]
pub struct NormalPriors {
    /// For the number of fruit on a tree.
    pub count: MeanAndSdPriors,
    /// For a tree's mean fruit weight.
    pub weight: MeanAndSdPriors,
}

/// The priors of one normal quantity.
#[derive(Clone, Debug, Default)]
pub struct MeanAndSdPriors {
    /// For its mean; nearly flat when not stated.
    pub mean: Option<Law>,
    /// For its standard deviation, cut off at zero; nearly flat on the log scale when not stated.
    pub sd: Option<Law>,
}

impl MeanAndSdPriors {
    pub(crate) fn is_stated(&self) -> bool {
        self.mean.or(self.sd).is_some()
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.mean.and(self.sd).is_some()
    }
}

impl NormalPriors {
    /// States the prior called `count.mean`, `count.sd`, `weight.mean` or `weight.sd`.
    pub fn set(&mut self, name: &str, law: Law) -> Result<(), EstimateError> {
        let prior = match name {
            "count.mean" => &mut self.count.mean,
            "count.sd" => &mut self.count.sd,
            "weight.mean" => &mut self.weight.mean,
            "weight.sd" => &mut self.weight.sd,
            _ => return Err(EstimateError::UnknownPrior { name: name.to_owned() }),
        };
        match prior.replace(law) {
            None => Ok(()),
            Some(_) => Err(EstimateError::RepeatedPrior { name: name.to_owned() }),
        }
    }
}

/// The posterior of one normal quantity in one block, with all that is needed to repeat it by other means.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct NormalFit {
    /// The block's name; empty for an undivided orchard.
    pub block: String,
    /// `count`, `weight` (of one fruit, in grams) or `yield` (of one tree, in kilograms).
    pub quantity: &'static str,
    /// The data, in no particular order.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub values: Vec<f64>,
    /// The prior of the mean: as stated, or else a vague one on the scale of the data.
    pub mean_prior: Law,
    /// The prior of the standard deviation, likewise. It is cut off at zero.
    pub sd_prior: Law,
    /// The posterior of the mean.
    pub mean: Summary,
    /// The posterior of the standard deviation.
    pub sd: Summary,
}

/// One quantity on the whole farm.
pub(crate) struct Quantity<'a> {
    name: &'static str,
    priors: &'a MeanAndSdPriors,
    pub values: Vec<Vec<f64>>,
    /// The mean over all blocks.
    scale: f64,
}

/// A block's posterior, ready to draw from.
pub(crate) struct Posterior {
    pub sampler: Sampler<2>,
    pub moment_count: usize,
}

impl<'a> Quantity<'a> {
    pub fn new(
        name: &'static str,
        priors: &'a MeanAndSdPriors,
        strata: &[ValidatedStratum],
        values: fn(&ValidatedStratum) -> Vec<f64>,
    ) -> Self {
        let values: Vec<Vec<f64>> = strata.iter().map(values).collect();
        let scale =
            Some(Moments::from_values(values.iter().flatten().copied()).mean).filter(|&mean| mean > 0.0);
        Self { name, priors, values, scale: scale.unwrap_or(1.0) }
    }

    pub fn has_data(&self) -> bool {
        self.values.iter().any(|values| !values.is_empty())
    }

    pub fn fit(
        &self,
        block: usize,
        name: &str,
        level: Level,
    ) -> Result<(NormalFit, Posterior), EstimateError> {
        let (values, quantity) = (&self.values[block], self.name);
        if values.is_empty() && !self.priors.is_complete() {
            return Err(EstimateError::NormalWithoutData { block: name.to_owned(), quantity });
        }
        let mean_prior = self.priors.mean.map_or_else(|| Law::normal(self.scale, 100.0 * self.scale), Ok)?;
        let sd_prior =
            self.priors.sd.map_or_else(|| Law::lognormal((DEFAULT_CV * self.scale).ln(), 2.0), Ok)?;
        let compute_posterior = || -> Result<_, GridError> {
            let joint = self.fit_joint(values, &mean_prior, &sd_prior)?;
            Ok((
                joint.marginal("mean")?.summary(level),
                joint.marginal("sd")?.summary(level),
                joint.sampler(["mean", "sd"])?,
            ))
        };
        let (mean, sd, sampler) = compute_posterior().map_err(|source| EstimateError::NormalFit {
            block: name.to_owned(),
            quantity,
            source,
        })?;
        let fit = NormalFit {
            block: name.to_owned(),
            quantity,
            values: values.clone(),
            mean_prior,
            sd_prior,
            mean,
            sd,
        };
        Ok((fit, Posterior { sampler, moment_count: self.count_moments(values.len()) }))
    }

    fn fit_joint(&self, values: &[f64], mean_prior: &Law, sd_prior: &Law) -> Result<Joint, GridError> {
        if values.is_empty() {
            let parameters = [
                Parameter::new("mean", mean_prior)?,
                Parameter::new("sd", sd_prior)?.truncate_to_positive()?,
            ];
            return Joint::fit(&parameters, |prior| Ok(prior.clone()));
        }
        let sample = Moments::from_values(values.iter().copied());
        let is_constant = values.iter().all(|&value| value == values[0]);
        let sd = if is_constant { CV_OF_IDENTICAL_VALUES * self.scale } else { sample.variance().sqrt() };
        Joint::fit_normal(
            mean_prior,
            sd_prior,
            &NormalSample::from_statistics(values.len() as u64, sample.mean, sd)?,
        )
    }

    /// Under a vague or heavy-tailed prior a total is like Student's t, whose moments need enough trees to
    /// exist and more to be found by simulation.
    fn count_moments(&self, sample_size: usize) -> usize {
        let has_light_tails = |prior: Option<Law>| prior.is_some_and(|prior| prior.sd().is_some());
        match sample_size {
            _ if has_light_tails(self.priors.sd)
                && (sample_size > 0 || has_light_tails(self.priors.mean)) =>
            {
                2
            }
            ..4 => 0,
            4..7 => 1,
            _ => 2,
        }
    }

    /// Compares the sample's mean and sd with what each stated prior predicts for them.
    pub fn find_conflicts(&self, fit: &NormalFit) -> Vec<Warning> {
        let sample = Moments::from_values(fit.values.iter().copied());
        let (sd, degrees_of_freedom) = (sample.variance().sqrt(), sample.degrees_of_freedom());
        let check_prior = |parameter: &str,
                           prior: Law,
                           lower_bound: f64,
                           observed: f64,
                           probability_below: &dyn Fn(f64) -> f64| {
            let truncated_mass = prior.cdf(lower_bound);
            let quantile =
                |probability: f64| prior.quantile(truncated_mass + (1.0 - truncated_mass) * probability);
            let probabilities = (0..PRIOR_QUANTILE_COUNT)
                .map(|step| (f64::from(step) + 0.5) / f64::from(PRIOR_QUANTILE_COUNT));
            let below = probabilities.map(quantile).map(probability_below).sum::<f64>()
                / f64::from(PRIOR_QUANTILE_COUNT);
            (below.min(1.0 - below) < CONFLICT_TAIL_PROBABILITY).then(|| Warning::PriorConflict {
                block: fit.block.clone(),
                prior: format!("{}.{parameter}", self.name),
                observed,
                expected: quantile(0.5),
            })
        };
        // The fitted sd swells to absorb a conflict in the mean, so the sample's own is used. That of a few
        // trees can be small by luck.
        let typical_sd = self.priors.sd.map_or(DEFAULT_CV * self.scale, |prior| prior.quantile(0.75));
        let standard_error =
            if degrees_of_freedom > 3.0 && sd > 0.0 { sd } else { typical_sd.max(sd) } / sample.count.sqrt();
        let mean_conflict = self.priors.mean.filter(|_| sample.count > 0.0).and_then(|prior| {
            check_prior("mean", prior, f64::MIN, sample.mean, &|mean| {
                normal_cdf((sample.mean - mean) / standard_error)
            })
        });
        let sd_conflict = self.priors.sd.filter(|_| sd > 0.0).and_then(|prior| {
            check_prior("sd", prior, 0.0, sd, &|true_sd| {
                gamma_cdf(0.5 * degrees_of_freedom * (sd / true_sd).powi(2), 0.5 * degrees_of_freedom)
            })
        });
        mean_conflict.into_iter().chain(sd_conflict).collect()
    }
}

//! The normal model with unknown mean and standard deviation.

use std::f64::consts::TAU;

use windrow_dist::{Law, vector};

use crate::axis::Spacing;
use crate::error::GridError;
use crate::fit::Parameter;
use crate::joint::{Joint, get_stride};

/// Over a wider ratio of standard deviations, the factors of the likelihood could overflow.
const MAX_FACTORED_RANGE: f64 = 1e100;

/// The sufficient statistics of a sample from a normal distribution.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NormalSample {
    size: u64,
    mean: f64,
    /// The root mean square deviation, whose square could overflow.
    rms_deviation: f64,
}

impl NormalSample {
    /// The statistics of `values`.
    ///
    /// # Errors
    /// If there is no value, or one is not finite.
    pub fn new(values: &[f64]) -> Result<Self, GridError> {
        let &first = values.first().ok_or(GridError::EmptySample)?;
        if let Some(&value) = values.iter().find(|value| !value.is_finite()) {
            return Err(GridError::Sample { statistic: "value", value });
        }
        let size = values.len() as f64;
        let mean = first + values.iter().map(|value| value - first).sum::<f64>() / size;
        let scale = values.iter().map(|value| (value - mean).abs()).fold(f64::MIN_POSITIVE, f64::max);
        let squares: f64 = values.iter().map(|value| ((value - mean) / scale).powi(2)).sum();
        Self::from_statistics(values.len() as u64, mean, scale * (squares / (size - 1.0).max(1.0)).sqrt())
    }

    /// A sample of `size` values with this mean and standard deviation (the one with divisor n − 1).
    ///
    /// # Errors
    /// If the size is zero, a statistic is not finite, or `sd` is negative.
    pub fn from_statistics(size: u64, mean: f64, sd: f64) -> Result<Self, GridError> {
        if size == 0 {
            Err(GridError::EmptySample)
        } else if !mean.is_finite() {
            Err(GridError::Sample { statistic: "mean", value: mean })
        } else if !(0.0..f64::INFINITY).contains(&sd) {
            Err(GridError::Sample { statistic: "standard deviation", value: sd })
        } else {
            Ok(Self { size, mean, rms_deviation: sd * ((size - 1) as f64 / size as f64).sqrt() })
        }
    }

    /// The log-likelihood at the sample mean: the part that does not depend on the mean parameter.
    fn ln_likelihood_at_sample_mean(&self, sd: f64, ln_sd: f64) -> f64 {
        if sd <= 0.0 {
            return f64::NEG_INFINITY;
        }
        -(self.size as f64) * (ln_sd + 0.5 * (self.rms_deviation / sd).powi(2) + 0.5 * TAU.ln())
    }

    fn ln_likelihood(&self, mean: f64, sd: f64) -> f64 {
        let distance = if sd > 0.0 { (mean - self.mean) / sd } else { 0.0 };
        self.ln_likelihood_at_sample_mean(sd, sd.ln()) - 0.5 * self.size as f64 * distance.powi(2)
    }
}

impl Joint {
    /// The posterior, given a normal sample whose mean and standard deviation are the named axes.
    ///
    /// The cost does not depend on the sample size, and is lowest when `sd` is the last axis.
    /// Standard deviations of zero or less get no probability.
    ///
    /// # Errors
    /// If a name is unknown or repeated, or the likelihood is 0 in every cell.
    pub fn update_normal(&self, mean: &str, sd: &str, sample: &NormalSample) -> Result<Self, GridError> {
        let axis_indices = self.find_axes(&[mean, sd])?;
        let sds = &self.axes[axis_indices[1]].points;
        let is_narrow = sds
            .iter()
            .find(|&&sd| sd > 0.0)
            .is_some_and(|minimum| sds[sds.len() - 1] / minimum < MAX_FACTORED_RANGE);
        let mut posterior = if axis_indices[1] + 1 == self.axes.len() && is_narrow {
            self.update_normal_by_factors(axis_indices[0], sample)?
        } else {
            self.update([mean, sd], |[mean, sd]| sample.ln_likelihood(mean, sd))?
        };
        if let Spacing::Uniform { support: (low, _), .. } = &mut posterior.axes[axis_indices[1]].spacing {
            *low = low.max(0.0);
        }
        Ok(posterior)
    }

    /// The log-likelihood is a term in the sd, plus a factor in the mean times a factor in the sd.
    fn update_normal_by_factors(&self, mean_axis: usize, sample: &NormalSample) -> Result<Self, GridError> {
        let last = self.axes.len() - 1;
        let (means, sds) = (&self.axes[mean_axis].points, &self.axes[last].points);
        // The column factors depend on the axis alone, so the row factors of several samples can be summed.
        let scale = sds[sds.len() - 1];
        let mut weights = self.weights.clone();
        let mut ln_sds = sds.clone();
        vector::ln_in_place(&mut ln_sds);
        for (index, (&sd, ln_sd)) in sds.iter().zip(ln_sds).enumerate() {
            weights.columns[index] += sample.ln_likelihood_at_sample_mean(sd, ln_sd);
            weights.column_factors[index] = if sd > 0.0 { -0.5 * (scale / sd).powi(2) } else { -1.0 };
        }
        let runs = weights.row_factors.chunks_mut(get_stride(&self.shape()[..last], mean_axis));
        for (run, mean) in runs.zip(means.iter().cycle()) {
            let squares = sample.size as f64 * ((mean - sample.mean) / scale).powi(2);
            run.iter_mut().for_each(|factor| *factor += squares);
        }
        Self::from_weights(self.axes.clone(), weights)
    }

    /// The posterior of a normal sample's `"mean"` and `"sd"`, on a grid that fits it: see [`Joint::fit`].
    ///
    /// The priors are independent, and `sd_prior` is truncated to positive values. When the data conflict
    /// with them, the posterior can have one mode near the data and another near the prior mean with a large
    /// sd; the grid covers both.
    ///
    /// # Errors
    /// As [`Parameter::new`] and [`Joint::fit`], or if the sd is unknown and several values are all the same.
    pub fn fit_normal(mean_prior: &Law, sd_prior: &Law, sample: &NormalSample) -> Result<Self, GridError> {
        let (mean, sd) =
            (Parameter::new("mean", mean_prior)?, Parameter::new("sd", sd_prior)?.truncate_to_positive()?);
        if sample.rms_deviation == 0.0 && sample.size > 1 && !sd.is_constant() {
            return Err(GridError::ZeroVariance { size: sample.size, value: sample.mean });
        }
        let sqrt_size = (sample.size as f64).sqrt();
        let rms_deviation =
            if sample.rms_deviation > 0.0 { sample.rms_deviation } else { sd.get_prior_guess().centre };
        let prior_guess = mean.get_prior_guess();
        let conflict_sd = rms_deviation.hypot(sample.mean - prior_guess.centre);
        let parameters = [
            mean.with_initial_guess(sample.mean, rms_deviation / sqrt_size)
                .with_initial_guess(prior_guess.centre, prior_guess.scale),
            sd.with_initial_guess(rms_deviation, rms_deviation / sqrt_size)
                .with_initial_guess(conflict_sd, conflict_sd / sqrt_size),
        ];
        Self::fit(&parameters, |prior| prior.update_normal("mean", "sd", sample))
    }
}

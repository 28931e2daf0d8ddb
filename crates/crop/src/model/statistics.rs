//! All that the hierarchical model uses of a stratum's sample.
//!
//! The model conditions on the first three moments and not on single trees, so no one value, such as a
//! replant with two fruit, can move the estimate much further than it moves the sample mean.

use super::priors::CV_OF_IDENTICAL_VALUES;
use crate::data::moments::Moments;
use crate::data::sample::StratumSample;

/// One variable in one stratum.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StratumStatistics {
    /// Zero for an unsampled stratum.
    pub sample_size: f64,
    /// The estimate of the mean of the unsampled trees.
    pub mean: f64,
    /// Its relative variance over that of the mean of a simple random sample of the same size.
    pub design_effect: f64,
    /// The sample's coefficient of variation (CV); `None` for fewer than two values, or only zeros.
    pub cv: Option<f64>,
    /// The unbiased third cumulant over the cube of the mean; `None` for fewer than three values.
    pub third_cumulant: Option<f64>,
    /// The index of the stratum's variety; 0 on a farm without varieties.
    pub variety: usize,
    /// The log of the mean that was expected before sampling, less that of the farm; 0 if none was.
    pub ln_expected_mean: f64,
}

impl StratumStatistics {
    /// The statistics of a simple random sample.
    pub fn from_values(values: &[f64]) -> Self {
        let moments = Moments::from_values(values.iter().copied());
        let Moments { count, mean, .. } = moments;
        let cubes: f64 = values.iter().map(|value| (value / mean - 1.0).powi(3)).sum();
        Self {
            sample_size: count,
            mean,
            design_effect: 1.0,
            variety: 0,
            ln_expected_mean: 0.0,
            cv: (count >= 2.0 && mean > 0.0).then(|| replace_zero_cv(moments.variance().sqrt() / mean)),
            third_cumulant: (count >= 3.0 && mean > 0.0)
                .then(|| cubes * count / ((count - 1.0) * (count - 2.0))),
        }
    }

    /// The statistics of a random sample of units. Predicted values get back their residual variance, with the
    /// skewness of a gamma distribution.
    pub fn from_sample(sample: &StratumSample) -> Self {
        let own = Self::from_values(&sample.linearize_values());
        let Some(own_cv) = own.cv else { return own };
        let cv = own_cv.hypot(sample.compute_prediction_variance().sqrt());
        let third_cumulant =
            own.third_cumulant.map(|cumulant| cumulant + 2.0 * (cv.powi(4) - own_cv.powi(4)));
        Self { cv: Some(cv), third_cumulant, ..own }
    }

    pub fn effective_sample_size(&self) -> f64 {
        self.sample_size / self.design_effect
    }

    /// The squared CV over the sample size: 0 for equal trees, and 1 when one tree has all the fruit.
    pub fn dispersion(&self) -> Option<f64> {
        Some(self.cv?.powi(2) / self.sample_size)
    }

    /// The sample variance; zero where there is none.
    pub fn variance(&self) -> f64 {
        self.cv.map_or(0.0, |cv| (cv * self.mean).powi(2))
    }
}

/// Identical values leave only rounding error for a variance.
pub(crate) fn replace_zero_cv(cv: f64) -> f64 {
    if cv > 1e-9 { cv } else { CV_OF_IDENTICAL_VALUES }
}

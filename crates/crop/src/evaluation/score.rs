//! Scores of 90% intervals over repeated trials.

use rayon::prelude::*;

/// Twice the reciprocal of the interval's nominal error rate (Gneiting and Raftery 2007).
const MISS_PENALTY: f64 = 20.0;

/// The lower end, estimate and upper end of each interval of one trial, as multiples of the true total.
#[derive(Clone, Debug)]
pub struct Trial {
    /// For the farm, from the model.
    pub model: [f64; 3],
    /// For the farm, from the classical estimator, if the sample allows one.
    pub classical: Option<[f64; 3]>,
    /// For each block, from the model.
    pub blocks: Vec<[f64; 3]>,
}

/// Intervals as multiples of the true total. Every figure is NaN if there are none.
#[derive(Clone, Debug, Default)]
pub struct IntervalScore(Vec<[f64; 3]>);

impl FromIterator<[f64; 3]> for IntervalScore {
    fn from_iter<I: IntoIterator<Item = [f64; 3]>>(intervals: I) -> Self {
        Self(intervals.into_iter().collect())
    }
}

impl IntervalScore {
    fn average(&self, term: impl Fn([f64; 3]) -> f64) -> f64 {
        self.0.iter().copied().map(term).sum::<f64>() / self.0.len() as f64
    }

    /// The fraction of intervals that hold the truth.
    pub fn coverage(&self) -> f64 {
        1.0 - self.fraction_too_high() - self.fraction_too_low()
    }

    /// The fraction of intervals wholly above the truth.
    pub fn fraction_too_high(&self) -> f64 {
        self.average(|[lower, ..]| f64::from(lower > 1.0))
    }

    /// The fraction of intervals wholly below the truth.
    pub fn fraction_too_low(&self) -> f64 {
        self.average(|[.., upper]| f64::from(upper < 1.0))
    }

    /// The mean interval score on the log scale: the width plus 20 times any miss. Lower is better.
    pub fn log_score(&self) -> f64 {
        self.average(|[lower, _, upper]| {
            (upper / lower).ln() + MISS_PENALTY * (lower.ln().max(0.0) - upper.ln().min(0.0))
        })
    }

    /// The mean relative error of the estimate.
    pub fn bias(&self) -> f64 {
        self.average(|[_, estimate, _]| estimate - 1.0)
    }

    /// The mean squared relative error of the estimate.
    pub fn squared_error(&self) -> f64 {
        self.average(|[_, estimate, _]| (estimate - 1.0).powi(2))
    }

    /// The median width relative to the truth.
    pub fn median_width(&self) -> f64 {
        let mut widths: Vec<f64> = self.0.iter().map(|[lower, _, upper]| upper - lower).collect();
        windrow_dist::compute_quantiles(&mut widths, &[0.5]).map_or(f64::NAN, |median| median[0])
    }
}

/// The scores of many trials.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    /// Of the model's intervals for the farm.
    pub model: IntervalScore,
    /// Of the classical intervals for the farm.
    pub classical: IntervalScore,
    /// Of the model's intervals for single blocks.
    pub blocks: IntervalScore,
}

impl Scores {
    /// Runs `run_trial` in parallel for each seed below `trial_count`.
    pub fn from_trials<E: Send>(
        trial_count: u64,
        run_trial: impl Fn(u64) -> Result<Trial, E> + Send + Sync,
    ) -> Result<Self, E> {
        let mut scores = Self::default();
        for trial in (0..trial_count).into_par_iter().map(run_trial).collect::<Result<Vec<_>, E>>()? {
            scores.model.0.push(trial.model);
            scores.classical.0.extend(trial.classical);
            scores.blocks.0.extend(trial.blocks);
        }
        Ok(scores)
    }

    /// The model's `figure` over the classical estimator's.
    pub fn ratio_to_classical(&self, figure: fn(&IntervalScore) -> f64) -> f64 {
        figure(&self.model) / figure(&self.classical)
    }
}

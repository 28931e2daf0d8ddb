//! Timing, by the same rule as `peers/common.py`, and the test of whether two answers agree.

use std::fmt;
use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Deserialize;
use windrow_dist::compute_quantiles;

use crate::table;

/// Two values agree within this many standard errors of their difference.
const MAX_Z_SCORE: f64 = 5.0;

/// After one warm-up run, the workload is repeated until both of these are reached.
#[derive(Clone, Copy)]
pub struct Effort {
    pub repeats: u64,
    pub seconds: f64,
}

impl Effort {
    pub const FULL: Self = Self { repeats: 5, seconds: 0.5 };
    pub const QUICK: Self = Self { repeats: 1, seconds: 0.02 };

    /// Times `run`, which takes a seed. `describe` reads the results of the first runs, untimed.
    pub fn measure<T>(
        self,
        mut run: impl FnMut(u64) -> Result<T>,
        mut describe: impl FnMut(T) -> Result<RunResult>,
    ) -> Result<Measurement> {
        run(0)?;
        let (mut times, mut total, mut ess_values, mut answer) =
            (Vec::new(), 0.0, Vec::new(), RunResult::default());
        for seed in 1.. {
            let start = Instant::now();
            let result = black_box(run(seed)?);
            let seconds = start.elapsed().as_secs_f64();
            times.push(seconds);
            total += seconds;
            if seed <= self.repeats {
                answer = describe(result)?;
                ess_values.extend(answer.ess);
            }
            if seed >= self.repeats && total >= self.seconds {
                break;
            }
        }
        let ess = answer.ess.map(|_| compute_median(&mut ess_values)).transpose()?;
        Ok(Measurement { seconds: compute_median(&mut times)?, answer: RunResult { ess, ..answer } })
    }
}

fn compute_median(values: &mut [f64]) -> Result<f64> {
    Ok(compute_quantiles(values, &[0.5])?[0])
}

/// A number and its standard error.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Estimate(pub f64, pub f64);

impl Estimate {
    /// A value with no random error, which another must match to within `relative`.
    pub fn within(value: f64, relative: f64) -> Self {
        Self(value, relative * value.abs() / MAX_Z_SCORE)
    }
}

/// The result of a run.
#[derive(Default, Deserialize)]
pub struct RunResult {
    pub estimates: Vec<Estimate>,
    /// For a sampler, the bulk effective sample size of its worst parameter.
    pub ess: Option<f64>,
}

impl RunResult {
    pub fn from_estimates(estimates: impl IntoIterator<Item = Estimate>) -> Self {
        Self { estimates: estimates.into_iter().collect(), ess: None }
    }

    pub fn check_against(&self, other: &Self) -> Result<()> {
        ensure!(
            self.estimates.len() == other.estimates.len(),
            "{:?} is not {:?}",
            self.estimates,
            other.estimates
        );
        for (index, (a, b)) in self.estimates.iter().zip(&other.estimates).enumerate() {
            ensure!((a.0 - b.0).abs() <= MAX_Z_SCORE * a.1.hypot(b.1), "value {index}: {a:?} is not {b:?}");
        }
        Ok(())
    }
}

/// The median time of a run, with its answer.
#[derive(Deserialize)]
pub struct Measurement {
    pub seconds: f64,
    #[serde(flatten)]
    pub answer: RunResult,
}

impl Measurement {
    /// Effective draws a second for a sampler, and otherwise runs a second.
    pub fn speed(&self) -> f64 {
        self.answer.ess.unwrap_or(1.0) / self.seconds
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&if self.answer.ess.is_some() {
            table::format_rate(self.speed())
        } else {
            table::format_duration(self.seconds)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_agree_only_within_their_errors() {
        let agree = |a: Estimate, b: &[Estimate]| {
            RunResult::from_estimates([a]).check_against(&RunResult::from_estimates(b.to_vec())).is_ok()
        };
        assert!(agree(Estimate(10.0, 0.3), &[Estimate(12.4, 0.4)]));
        assert!(!agree(Estimate(10.0, 0.3), &[Estimate(12.6, 0.4)]));
        assert!(agree(Estimate::within(1.0, 1e-6), &[Estimate(1.000_000_9, 0.0)]));
        assert!(!agree(Estimate::within(1.0, 1e-6), &[Estimate(1.000_001_1, 0.0)]));
        assert!(!agree(Estimate(f64::NAN, 1.0), &[Estimate(1.0, 1.0)]));
        assert!(!agree(Estimate(1.0, 1.0), &[]));
    }
}

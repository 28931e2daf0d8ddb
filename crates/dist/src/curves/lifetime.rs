//! Survival and hazard functions. Unlike the other forms they may be open-ended, as with censored data.

use super::{END_TOLERANCE, define_curve, validate_points};
use crate::error::{Error, check_probability};
use crate::freq_tab::FreqTab;
use crate::numeric::quantile_threshold;
use crate::outcome::{count_at_most, search_sorted};
use crate::pmf::Pmf;

define_curve! {
    /// A survival function, P(X > x): a non-increasing step function.
    ///
    /// If it ends above 0 it is open-ended, and methods that need the remaining tail return an error.
    Survival
}

define_curve! {
    /// A hazard function, P(X = x | X ≥ x). It is 0 where P(X ≥ x) is 0.
    ///
    /// If it never reaches 1 it is open-ended, and methods that need the remaining tail return an error.
    Hazard
}

impl Survival {
    /// The fraction of `samples` above each distinct value.
    pub fn from_samples(samples: &[f64]) -> Result<Self, Error> {
        Ok(Pmf::from_samples(samples)?.to_survival())
    }

    /// From strictly increasing `values` and P(X > x) at each.
    pub fn from_points(values: impl AsRef<[f64]>, probabilities: impl AsRef<[f64]>) -> Result<Self, Error> {
        const RULE: &str = "a Survival must be non-increasing, from 0 to 1";
        let (values, probabilities) =
            validate_points(values.as_ref(), probabilities.as_ref(), |a, b| a >= b, RULE)?;
        Ok(Self { values, probabilities })
    }

    /// P(X > x), for any `x`; NaN for NaN. It is constant after the last value.
    pub fn evaluate_at(&self, x: f64) -> f64 {
        let index = count_at_most(&self.values, x).checked_sub(1);
        if x.is_nan() { x } else { index.map_or(1.0, |index| self.probabilities[index]) }
    }

    /// The smallest value whose cumulative probability reaches `p`; an error if `p` is in an open end.
    pub fn quantile(&self, p: f64) -> Result<f64, Error> {
        let threshold = quantile_threshold(check_probability(p)?);
        let index = self.probabilities.partition_point(|&beyond| beyond > 1.0 - threshold);
        self.values.get(index).copied().map_or_else(|| self.get_last_value(), Ok)
    }

    /// The last value, or an error if the function is open-ended.
    fn get_last_value(&self) -> Result<f64, Error> {
        let index = self.values.len() - 1;
        let (last, beyond) = (self.values[index], self.probabilities[index]);
        if beyond <= END_TOLERANCE { Ok(last) } else { Err(Error::OpenEnded { last, beyond }) }
    }

    /// P(X = x) and P(X > x) at each value.
    fn iter_steps(&self) -> impl Iterator<Item = (f64, f64)> {
        let previous = [&1.0].into_iter().chain(&self.probabilities);
        self.probabilities.iter().zip(previous).map(|(&beyond, previous)| (previous - beyond, beyond))
    }

    /// The same distribution as a [`Pmf`], unless it is open-ended.
    pub fn to_pmf(&self) -> Result<Pmf, Error> {
        self.get_last_value()?;
        Pmf::from_weights(&self.values, self.iter_steps().map(|(mass, _)| mass).collect::<Vec<_>>())
    }

    /// The same distribution as a [`Hazard`].
    pub fn to_hazard(&self) -> Hazard {
        Hazard::from_parts(self.values.clone(), self.iter_steps())
    }
}

impl Hazard {
    /// The empirical hazard of uncensored `samples`.
    pub fn from_samples(samples: &[f64]) -> Result<Self, Error> {
        Self::from_censored(samples, &[])
    }

    /// The Kaplan–Meier estimate, from `observed` and right-`censored` lifetimes.
    ///
    /// A lifetime censored at the time of an event counts as surviving that event.
    pub fn from_censored(observed: &[f64], censored: &[f64]) -> Result<Self, Error> {
        let all = FreqTab::from_samples(&[observed, censored].concat())?;
        let mut event_counts = vec![0_u64; all.values().len()];
        observed
            .iter()
            .for_each(|time| event_counts[all.values().partition_point(|value| value < time)] += 1);
        let mut at_risk = all.total();
        let steps = all.counts().iter().zip(event_counts).map(|(exit_count, event_counts)| {
            let survivor_count = at_risk - event_counts;
            at_risk -= exit_count;
            (event_counts as f64, survivor_count as f64)
        });
        Ok(Self::from_parts(all.values().to_vec(), steps))
    }

    /// From strictly increasing `values` and the hazard at each.
    pub fn from_points(values: impl AsRef<[f64]>, probabilities: impl AsRef<[f64]>) -> Result<Self, Error> {
        const RULE: &str = "a Hazard must be from 0 to 1";
        let (values, probabilities) =
            validate_points(values.as_ref(), probabilities.as_ref(), |_, _| true, RULE)?;
        Ok(Self { values, probabilities })
    }

    /// `steps` yields the weight at each value and the weight above it.
    pub(crate) fn from_parts(values: Vec<f64>, steps: impl Iterator<Item = (f64, f64)>) -> Self {
        let probabilities =
            steps.map(|(mass, beyond)| if mass > 0.0 { mass / (mass + beyond) } else { 0.0 }).collect();
        Self { values, probabilities }
    }

    /// The hazard at `x`: 0 if it is not among the values, and NaN for NaN.
    pub fn evaluate_at(&self, x: f64) -> f64 {
        if x.is_nan() {
            x
        } else {
            search_sorted(&self.values, &x).map_or(0.0, |index| self.probabilities[index])
        }
    }

    /// The same distribution as a [`Survival`].
    pub fn to_survival(&self) -> Survival {
        let survive = |survival: &mut f64, hazard: &f64| {
            *survival *= 1.0 - hazard;
            Some(*survival)
        };
        Survival {
            values: self.values.clone(),
            probabilities: self.probabilities.iter().scan(1.0, survive).collect(),
        }
    }

    /// The same distribution as a [`Pmf`], unless it is open-ended.
    pub fn to_pmf(&self) -> Result<Pmf, Error> {
        self.to_survival().to_pmf()
    }
}

//! Probability mass functions: construction, Bayesian updates and transforms.

mod arithmetic;
mod discretise;
mod lattice;
mod order_statistics;
mod sampler;
mod statistics;

use crate::error::{Error, check_lengths, check_size, check_weights};
use crate::numeric::normalise;
use crate::outcome::{Outcome, check_values, compare_outcomes, search_sorted};
use crate::special::softmax;
pub use sampler::Sampler;

/// A probability mass function: at least one value, all distinct, finite and in increasing order, with
/// non-negative masses that sum to 1.
///
/// Constructors normalise, and a value of mass 0 is kept, so a grid keeps its shape.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Pmf<T = f64> {
    pub(crate) values: Vec<T>,
    pub(crate) masses: Vec<f64>,
}

impl<T: Outcome> Pmf<T> {
    /// The relative frequency of each distinct value of `samples`.
    pub fn from_samples(samples: &[T]) -> Result<Self, Error> {
        let (values, masses) = T::count_values(samples)?.into_frequencies();
        Ok(Self { values, masses })
    }

    /// Masses proportional to `weights`. The values may be in any order, and repeats are summed.
    pub fn from_weights(values: impl AsRef<[T]>, weights: impl AsRef<[f64]>) -> Result<Self, Error> {
        Self::from_points(values.as_ref().to_vec(), weights.as_ref().to_vec(), T::eq)
    }

    /// The same mass for each of `values`.
    pub fn uniform(values: impl AsRef<[T]>) -> Result<Self, Error> {
        Self::from_samples(values.as_ref())
    }

    /// All of the mass on one value.
    pub fn point(value: T) -> Result<Self, Error> {
        Self::from_weights([value], [1.0])
    }

    /// The distribution of a draw from one of `components`, chosen in proportion to its weight.
    pub fn mixture<'a>(components: impl IntoIterator<Item = (&'a Self, f64)>) -> Result<Self, Error>
    where
        T: 'a,
    {
        let (components, weights): (Vec<_>, Vec<_>) = components.into_iter().unzip();
        check_weights(&weights)?;
        let weighted = components.into_iter().zip(weights);
        let points = weighted.flat_map(|(component, weight)| {
            component.iter().map(move |(x, mass)| (x.clone(), mass * weight))
        });
        let (values, masses) = points.unzip();
        Self::from_points(values, masses, T::is_close)
    }

    /// Validates, normalises and sorts weighted points, and merges neighbours for which `is_same` holds.
    fn from_points(
        values: Vec<T>,
        mut masses: Vec<f64>,
        is_same: impl Fn(&T, &T) -> bool,
    ) -> Result<Self, Error> {
        check_lengths(values.len(), masses.len())?;
        check_values(&values)?;
        normalise(&mut masses)?;
        if values.is_sorted_by(|a, b| a < b && !is_same(a, b)) {
            return Ok(Self { values, masses });
        }
        let mut points: Vec<_> = values.into_iter().zip(masses).collect();
        points.sort_by(|a, b| compare_outcomes(&a.0, &b.0));
        points.dedup_by(|next, kept| is_same(&next.0, &kept.0).then(|| kept.1 += next.1).is_some());
        let (values, mut masses): (_, Vec<_>) = points.into_iter().unzip();
        normalise(&mut masses)?;
        Ok(Self { values, masses })
    }

    /// The values, in increasing order.
    #[inline]
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The mass of each of the [`values`](Self::values).
    #[inline]
    pub fn masses(&self) -> &[f64] {
        &self.masses
    }

    /// Each value with its mass.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&T, f64)> + ExactSizeIterator + Clone {
        self.values.iter().zip(self.masses.iter().copied())
    }

    /// The values of positive mass, with their masses.
    fn iter_support(&self) -> impl DoubleEndedIterator<Item = (&T, f64)> {
        self.iter().filter(|&(_, mass)| mass > 0.0)
    }

    /// The probability of `value`, allowing for rounding; 0 if it is not among the values.
    pub fn mass(&self, value: &T) -> f64 {
        search_sorted(&self.values, value).map_or(0.0, |index| self.masses[index])
    }

    /// The probability of an event.
    pub fn prob(&self, mut event: impl FnMut(&T) -> bool) -> f64 {
        self.expectation(|value| f64::from(event(value))).min(1.0)
    }

    /// The mean of `f`, which is called only for values of positive mass.
    pub fn expectation(&self, mut f: impl FnMut(&T) -> f64) -> f64 {
        self.iter_support().map(|(value, mass)| mass * f(value)).sum()
    }

    /// The most probable value; the smallest of them if several tie.
    pub fn mode(&self) -> &T {
        let argmax =
            |best: usize, index: usize| if self.masses[index] > self.masses[best] { index } else { best };
        &self.values[(0..self.masses.len()).fold(0, argmax)]
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.iter_support().fold(0.0, |entropy, (_, mass)| entropy - mass * mass.ln())
    }

    /// Applies Bayes's rule, and returns the probability of the data (the evidence).
    ///
    /// `likelihood` is called only for values of positive mass. On an error nothing changes. For the
    /// likelihood of many observations, which can underflow, use [`update_ln`](Self::update_ln).
    pub fn update(&mut self, mut likelihood: impl FnMut(&T) -> f64) -> Result<f64, Error> {
        let mut masses: Vec<f64> =
            self.iter().map(|(x, mass)| if mass > 0.0 { likelihood(x) } else { 0.0 }).collect();
        check_weights(&masses)?;
        let max_likelihood = masses.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        masses.iter_mut().zip(&self.masses).for_each(|(new, prior)| *new = *new / max_likelihood * prior);
        let evidence = normalise(&mut masses)? * max_likelihood;
        self.masses = masses;
        Ok(evidence)
    }

    /// As [`update`](Self::update), from the log-likelihood; returns the log of the evidence.
    pub fn update_ln(&mut self, mut ln_likelihood: impl FnMut(&T) -> f64) -> Result<f64, Error> {
        let ln_joint =
            |(x, mass): (&T, f64)| if mass > 0.0 { mass.ln() + ln_likelihood(x) } else { f64::NEG_INFINITY };
        let mut masses: Vec<f64> = self.iter().map(ln_joint).collect();
        let ln_evidence = normalise_ln(&mut masses)?;
        self.masses = masses;
        Ok(ln_evidence)
    }

    /// The distribution given that an event has occurred. Values outside it are dropped.
    pub fn condition_on(&self, mut event: impl FnMut(&T) -> bool) -> Result<Self, Error> {
        let kept = self.iter().filter(|(value, _)| event(value));
        let (values, mut masses): (_, Vec<_>) = kept.map(|(value, mass)| (value.clone(), mass)).unzip();
        normalise(&mut masses)?;
        Ok(Self { values, masses })
    }

    /// The distribution of `transform(X)`. Results that are equal up to rounding are merged, and a non-finite
    /// result is an error unless its mass is 0.
    pub fn map<U: Outcome>(&self, mut transform: impl FnMut(&T) -> U) -> Result<Pmf<U>, Error> {
        let points = self.iter().map(|(value, mass)| (transform(value), mass));
        let (values, masses) =
            points.filter(|(value, mass)| *mass > 0.0 || value.non_finite().is_none()).unzip();
        Pmf::from_points(values, masses, U::is_close)
    }

    /// The joint distribution of this and an independent `other`.
    ///
    /// [`map`](Self::map) then gives a marginal, or any function of the two, and [`condition_on`](Self::condition_on) a
    /// conditional.
    pub fn joint<U: Outcome>(&self, other: &Pmf<U>) -> Result<Pmf<(T, U)>, Error> {
        check_size(self.values.len().saturating_mul(other.values.len()))?;
        let pairs =
            self.iter().flat_map(|(x, p)| other.iter().map(move |(y, q)| ((x.clone(), y.clone()), p * q)));
        let (values, masses) = pairs.unzip();
        Ok(Pmf { values, masses })
    }
}

/// As [`softmax`], but fails for the log weights for which that returns NaN.
fn normalise_ln(ln_weights: &mut [f64]) -> Result<f64, Error> {
    if let Some(index) = ln_weights.iter().position(|x| x.is_nan() || *x == f64::INFINITY) {
        return Err(Error::Weight { index, value: ln_weights[index] });
    }
    Some(softmax(ln_weights)).filter(|ln_total| ln_total.is_finite()).ok_or(Error::ZeroMass)
}

//! Conversions between the discrete forms, and the statistics that each computes through another form.

use super::cumulative::{Cdf, Tail};
use super::lifetime::{Hazard, Survival};
use crate::error::Error;
use crate::freq_tab::FreqTab;
use crate::level::Level;
use crate::pmf::Pmf;
use crate::summary::{McError, Summary};

impl Pmf {
    /// The 0.5 quantile.
    pub fn median(&self) -> f64 {
        self.to_cdf().median()
    }

    /// The smallest value whose cumulative probability reaches `p`. For many quantiles, build a [`Cdf`] once.
    pub fn quantile(&self, p: f64) -> Result<f64, Error> {
        self.to_cdf().quantile(p)
    }

    /// The equal-tailed interval.
    pub fn interval(&self, level: Level) -> (f64, f64) {
        self.to_cdf().interval(level)
    }

    /// The mean, standard deviation, median and equal-tailed interval, with no Monte Carlo error.
    pub fn summary(&self, level: Level) -> Summary {
        let cdf = self.to_cdf();
        let (lower, upper) = cdf.interval(level);
        let (mean, sd) = (Some(self.mean()), Some(self.sd()));
        Summary { mean, sd, median: cdf.median(), lower, upper, mc_error: McError::default() }
    }

    /// The cumulative distribution function, P(X ≤ x).
    pub fn to_cdf(&self) -> Cdf {
        Cdf { values: self.values.clone(), probabilities: self.compute_cdf() }
    }

    /// The tail distribution, P(X ≥ x).
    pub fn to_tail(&self) -> Tail {
        Tail { values: self.values.clone(), probabilities: self.compute_tail() }
    }

    /// The survival function, P(X > x).
    pub fn to_survival(&self) -> Survival {
        let probabilities = self.compute_tail().into_iter().skip(1).chain([0.0]).collect();
        Survival { values: self.values.clone(), probabilities }
    }

    /// The hazard function, P(X = x | X ≥ x).
    pub fn to_hazard(&self) -> Hazard {
        let survival = self.to_survival().probabilities;
        Hazard::from_parts(self.values.clone(), self.masses.iter().copied().zip(survival))
    }
}

/// Implements the moments and the listed conversions for a form that always converts to a `Pmf`.
macro_rules! impl_infallible_conversions {
    ($form:ty: $($conversion:ident -> $other:ident),+) => {
        impl $form {
            $(#[doc = concat!("The same distribution as a [`", stringify!($other), "`].")]
            pub fn $conversion(&self) -> $other {
                self.to_pmf().$conversion()
            })+

            /// The mean.
            pub fn mean(&self) -> f64 {
                self.to_pmf().mean()
            }

            /// The variance.
            pub fn variance(&self) -> f64 {
                self.to_pmf().variance()
            }

            /// The standard deviation.
            pub fn sd(&self) -> f64 {
                self.to_pmf().sd()
            }

            /// The most probable value.
            pub fn mode(&self) -> f64 {
                *self.to_pmf().mode()
            }
        }
    };
}

impl_infallible_conversions!(FreqTab: to_cdf -> Cdf, to_survival -> Survival, to_tail -> Tail, to_hazard -> Hazard);
impl_infallible_conversions!(Cdf: to_survival -> Survival, to_tail -> Tail, to_hazard -> Hazard);
impl_infallible_conversions!(Tail: to_cdf -> Cdf, to_survival -> Survival, to_hazard -> Hazard);

/// Implements the same for forms that convert to a `Pmf` only if they are not open-ended.
macro_rules! impl_fallible_conversions {
    ($($form:ty),+) => {$(
        impl $form {
            /// The same distribution as a [`Cdf`], unless it is open-ended.
            pub fn to_cdf(&self) -> Result<Cdf, Error> {
                Ok(self.to_pmf()?.to_cdf())
            }

            /// The same distribution as a [`Tail`], unless it is open-ended.
            pub fn to_tail(&self) -> Result<Tail, Error> {
                Ok(self.to_pmf()?.to_tail())
            }

            /// The mean, unless the distribution is open-ended.
            pub fn mean(&self) -> Result<f64, Error> {
                Ok(self.to_pmf()?.mean())
            }

            /// The standard deviation, unless the distribution is open-ended.
            pub fn sd(&self) -> Result<f64, Error> {
                Ok(self.to_pmf()?.sd())
            }
        }
    )+};
}

impl_fallible_conversions!(Survival, Hazard);

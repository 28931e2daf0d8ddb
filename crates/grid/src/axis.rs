//! One named parameter: its grid points and its prior.

use std::ops::RangeInclusive;

use windrow_dist::{Law, Pmf, linspace, special::log_sum_exp};

use crate::error::{GridError, MAX_POINTS};

/// The values that a parameter takes on a grid, in increasing order, each with a prior probability.
#[derive(Debug, Clone, PartialEq)]
pub struct Axis {
    pub(crate) name: String,
    pub(crate) points: Vec<f64>,
    pub(crate) ln_prior: Vec<f64>,
    pub(crate) spacing: Spacing,
}

/// What an axis's points represent.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Spacing {
    /// The support of a discrete parameter.
    Discrete,
    /// Evenly spaced values of a continuous parameter with this `support`.
    Uniform { step: f64, support: (f64, f64) },
    /// The cells between these edges.
    Cells { edges: Vec<f64> },
}

impl Axis {
    /// `point_count` evenly spaced values, both ends included, with a flat prior.
    ///
    /// # Errors
    /// If the bounds are not finite and increasing, or `point_count` is not from 2 to [`MAX_POINTS`].
    pub fn linear(name: &str, bounds: RangeInclusive<f64>, point_count: usize) -> Result<Self, GridError> {
        if !(2..=MAX_POINTS).contains(&point_count) {
            return Err(GridError::PointCount { axis: name.to_owned(), point_count });
        }
        let (low, high) = bounds.into_inner();
        let step = (high - low) / (point_count - 1) as f64;
        let values = linspace(low, high, point_count);
        if !(step.is_finite() && values.is_sorted_by(|a, b| a < b)) {
            return Err(GridError::Bounds { axis: name.to_owned(), low, high });
        }
        Ok(Self {
            name: name.to_owned(),
            points: values,
            ln_prior: vec![-(point_count as f64).ln(); point_count],
            spacing: Spacing::Uniform { step, support: (f64::NEG_INFINITY, f64::INFINITY) },
        })
    }

    /// A discrete parameter that takes only the values of `prior`.
    pub fn from_pmf(name: &str, prior: &Pmf) -> Self {
        Self {
            name: name.to_owned(),
            points: prior.values().to_vec(),
            ln_prior: prior.masses().iter().map(|mass| mass.ln()).collect(),
            spacing: Spacing::Discrete,
        }
    }

    /// Replaces the prior with the density of `prior` at each point, normalised.
    ///
    /// # Errors
    /// If the density is zero at every point, or infinite at one.
    pub fn with_prior(mut self, prior: &Law) -> Result<Self, GridError> {
        let axis = || self.name.clone();
        let mut ln_prior: Vec<f64> = self.points.iter().map(|&point| prior.ln_density(point)).collect();
        if let Some(index) = ln_prior.iter().position(|&ln| ln == f64::INFINITY) {
            let point = self.points[index];
            return Err(GridError::InfinitePrior { axis: axis(), prior: prior.to_string(), point });
        }
        if let Spacing::Cells { .. } = self.spacing {
            ln_prior.iter_mut().enumerate().for_each(|(index, ln)| *ln += self.cell_width(index).ln());
        }
        let ln_total = log_sum_exp(&ln_prior);
        if !ln_total.is_finite() {
            return Err(GridError::EmptyPrior { axis: axis(), prior: prior.to_string() });
        }
        ln_prior.iter_mut().for_each(|ln| *ln -= ln_total);
        self.ln_prior = ln_prior;
        if let Spacing::Uniform { support, .. } = &mut self.spacing {
            *support = prior.support();
        }
        Ok(self)
    }

    /// The parameter's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The parameter's values, in increasing order.
    pub fn points(&self) -> &[f64] {
        &self.points
    }

    /// The width of the cell at `index`: 1 on a discrete axis.
    pub(crate) fn cell_width(&self, index: usize) -> f64 {
        match &self.spacing {
            Spacing::Discrete => 1.0,
            Spacing::Uniform { step, .. } => *step,
            Spacing::Cells { edges } => edges[index + 1] - edges[index],
        }
    }

    /// The index of the point nearest to `value`.
    pub(crate) fn find_nearest_index(&self, value: f64) -> Result<usize, GridError> {
        let (low, high) = (self.points[0], self.points[self.points.len() - 1]);
        if !(low..=high).contains(&value) {
            return Err(GridError::OutsideAxis { axis: self.name.clone(), value, low, high });
        }
        let above = self.points.partition_point(|&point| point < value);
        let below = above.saturating_sub(1);
        Ok(if value - self.points[below] < self.points[above] - value { below } else { above })
    }
}

//! The power law between diameter and weight, as a line between the logarithms of the two lengths.

use windrow_dist::variate::{sample_gamma, sample_normal};
use windrow_sim::Stream;

use super::error::SizeError;
use super::input::{SizeUnit, WeightRelation};
use super::sample::{Record, compute_median};
use crate::data::moments::Moments;

pub(super) const MIN_PAIRS: usize = 5;
/// The sd of the slope around 1, which is that of fruit of one shape and density.
const SLOPE_PRIOR_SD: f64 = 0.07;
/// Keeps the posterior proper when the weights were computed from the diameters.
const MIN_RESIDUAL_SD: f64 = 1e-3;

/// One draw of the relation: ln(target length) = `intercept` + `slope` × ln(source length) + noise.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    pub intercept: f64,
    pub slope: f64,
    pub residual_sd: f64,
}

impl Line {
    pub fn apply(&self, length: f64) -> f64 {
        (self.intercept + self.slope * length.ln()).exp()
    }

    pub fn invert(&self, length: f64) -> f64 {
        ((length.ln() - self.intercept) / self.slope).exp()
    }
}

/// The posterior of the relation from one unit to the other.
#[derive(Clone, Copy, Debug)]
pub(super) struct Conversion {
    pub estimate: Line,
    /// The fruit that it was fitted to; 0 if it was stated.
    pub pair_count: usize,
    centre: f64,
    slope_sd: f64,
}

impl Conversion {
    /// The relation from `source` lengths to those of the other unit; `None` if it is neither stated nor measured.
    pub fn new(
        records: &[Record],
        stated: Option<&WeightRelation>,
        source: SizeUnit,
    ) -> Result<Option<Self>, SizeError> {
        reject_inconsistent_fruit(records)?;
        let Some(relation) = stated else { return Ok(Self::fit(records, source)) };
        let forward = Line {
            intercept: relation.coefficient.ln() / 3.0,
            slope: relation.exponent / 3.0,
            residual_sd: 0.0,
        };
        validate_density(records, &forward, relation.is_valid())?;
        let backward =
            Line { intercept: -forward.intercept / forward.slope, slope: forward.slope.recip(), ..forward };
        let estimate = if source == SizeUnit::Millimetres { forward } else { backward };
        Ok(Some(Self { estimate, pair_count: 0, centre: 0.0, slope_sd: 0.0 }))
    }

    fn fit(records: &[Record], source: SizeUnit) -> Option<Self> {
        let to_pair = |record: &Record| {
            Some((record.fruit.get_length(source)?.ln(), record.fruit.get_length(source.get_other())?.ln()))
        };
        let pairs: Vec<(f64, f64)> = records.iter().filter_map(to_pair).collect();
        if pairs.len() < MIN_PAIRS {
            return None;
        }
        let x = Moments::from_values(pairs.iter().map(|pair| pair.0));
        let y = Moments::from_values(pairs.iter().map(|pair| pair.1));
        let products: f64 = pairs.iter().map(|pair| (pair.0 - x.mean) * (pair.1 - y.mean)).sum();
        let compute_residual_variance = |slope: f64| {
            let squares = y.squares - 2.0 * slope * products + slope * slope * x.squares;
            (squares / (x.count - 1.5)).max(MIN_RESIDUAL_SD.powi(2))
        };
        let (variance, prior_precision) = (compute_residual_variance(1.0), SLOPE_PRIOR_SD.powi(-2));
        let precision = x.squares / variance + prior_precision;
        let slope = ((products / variance + prior_precision) / precision).max(0.3);
        let residual_sd = compute_residual_variance(slope).sqrt();
        let estimate = Line { intercept: y.mean - slope * x.mean, slope, residual_sd };
        Some(Self { estimate, pair_count: pairs.len(), centre: x.mean, slope_sd: precision.sqrt().recip() })
    }

    pub fn sample(&self, rng: &mut Stream) -> Line {
        if self.pair_count == 0 {
            return self.estimate;
        }
        let Line { intercept, slope, residual_sd } = self.estimate;
        let (count, shape) = (self.pair_count as f64, (self.pair_count as f64 - 1.0) / 2.0);
        let residual_sd = residual_sd * (shape / sample_gamma(shape, rng)).sqrt();
        let (tilt, shift) =
            (self.slope_sd * sample_normal(rng), residual_sd / count.sqrt() * sample_normal(rng));
        let tilt = tilt.max(-slope / 2.0);
        Line { intercept: intercept + shift - tilt * self.centre, slope: slope + tilt, residual_sd }
    }
}

/// Catches a relation in other units, such as centimetres.
fn validate_density(records: &[Record], forward: &Line, is_valid: bool) -> Result<(), SizeError> {
    /// From a hollow pepper to a long cucumber, relative to a sphere of water.
    const PLAUSIBLE_DENSITIES: std::ops::Range<f64> = 0.15..20.0;
    const WATER_SPHERE_GRAMS_PER_CUBIC_MM: f64 = std::f64::consts::FRAC_PI_6 / 1000.0;
    let get_diameter = |record: &Record| {
        record.fruit.diameter_mm.or_else(|| Some(forward.invert(record.fruit.get_length(SizeUnit::Grams)?)))
    };
    let diameter_mm = compute_median(records.iter().filter_map(get_diameter)).unwrap_or(1.0);
    let weight_g = forward.apply(diameter_mm).powi(3);
    let density = weight_g / (WATER_SPHERE_GRAMS_PER_CUBIC_MM * diameter_mm.powi(3));
    if is_valid && PLAUSIBLE_DENSITIES.contains(&density) {
        Ok(())
    } else {
        Err(SizeError::ImplausibleRelation { diameter_mm, weight_g, density })
    }
}

fn reject_inconsistent_fruit(records: &[Record]) -> Result<(), SizeError> {
    const MAX_WEIGHT_RATIO: f64 = 4.0;
    let pairs = || {
        records
            .iter()
            .filter_map(|record| Some((record.fruit.line, record.fruit.weight_g?, record.fruit.diameter_mm?)))
    };
    let Some(coefficient) = compute_median(pairs().map(|(_, weight, diameter)| weight / diameter.powi(3)))
    else {
        return Ok(());
    };
    for (line, weight_g, diameter_mm) in pairs() {
        let expected_g = coefficient * diameter_mm.powi(3);
        if (weight_g / expected_g).max(expected_g / weight_g) > MAX_WEIGHT_RATIO {
            return Err(SizeError::InconsistentSize { line, weight_g, diameter_mm, expected_g });
        }
    }
    Ok(())
}

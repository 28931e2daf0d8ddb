//! The size of a first sample, before any of its trees are counted.

use windrow_dist::Level;

use super::forecast::{Basis, Forecast, MoreTrees};
use super::precision::Precision;
use crate::data::moments::{compute_positive_means, shrink_stratum_sds};
use crate::data::roster::Roster;
use crate::design::allocation::AllocationInput;
use crate::design::plan::{PlanError, compute_expected_means, compute_pilot_moments};
use crate::model::priors::{COVARIATE_CORRELATIONS, SPREADING_EXPONENTS};

/// What is known of how much the trees vary.
#[derive(Clone, Copy, Debug)]
pub enum Variation<'a> {
    /// A guess at their standard deviation over their mean, within each block.
    Guess(f64),
    /// The same guess, and each block's expected crop as in [`PlanRequest`](crate::PlanRequest::expected_crops).
    GuessWithCrops(f64, &'a [f64]),
    /// Counts or yields that will not be part of the sample, such as last season's, each with its block's index.
    Pilot(&'a [(usize, f64)]),
}

/// How many trees a first sample needs to reach a precision, in blocks of these sizes and without a roster.
///
/// To add to a sample, ask [`estimate`](crate::estimate) for its [`Advice`](crate::Advice).
pub fn trees_needed(
    block_sizes: &[usize],
    variation: Variation,
    goal: Precision,
    level: Level,
) -> Result<MoreTrees, PlanError> {
    Ok(build_forecast(block_sizes, variation, level)?.find_sample_size(goal.get()))
}

/// How many trees a first sample needs if [`plan`](crate::plan) chooses them and the estimate gets the roster.
///
/// It takes credit for spreading the trees and for any covariates, by as much as real fields usually give.
/// `correlation` is that between the covariates and the crop, if it is known.
pub fn trees_needed_with_roster(
    roster: &Roster,
    variation: Variation,
    correlation: Option<f64>,
    goal: Precision,
    level: Level,
) -> Result<MoreTrees, PlanError> {
    let correlations = match correlation {
        Some(correlation) if !(-1.0..1.0).contains(&correlation.abs()) => {
            return Err(PlanError::BadCorrelation { correlation });
        }
        _ if !roster.has_varying_covariate() => vec![0.0],
        Some(correlation) => vec![correlation],
        None => COVARIATE_CORRELATIONS.into(),
    };
    let mut forecast = build_forecast(&roster.block_sizes(), variation, level)?;
    let pair_with_exponents = |correlation: f64| SPREADING_EXPONENTS.map(|exponent| (exponent, correlation));
    forecast.design_scenarios = correlations.into_iter().flat_map(pair_with_exponents).collect();
    Ok(forecast.find_sample_size(goal.get()))
}

fn build_forecast(block_sizes: &[usize], variation: Variation, level: Level) -> Result<Forecast, PlanError> {
    let (means, sds, basis) = match variation {
        Variation::Guess(cv) => {
            return build_forecast(block_sizes, Variation::GuessWithCrops(cv, &[]), level);
        }
        Variation::GuessWithCrops(cv, expected_crops) if (1e-3..=100.0).contains(&cv) => {
            let means = compute_expected_means(block_sizes, expected_crops)?;
            let sds = means.iter().map(|mean| cv * mean).collect();
            (means, sds, Basis::Guess)
        }
        Variation::GuessWithCrops(variation, _) => return Err(PlanError::BadVariation { variation }),
        Variation::Pilot(pilot) => {
            let strata = compute_pilot_moments(block_sizes.len(), pilot)?;
            let sds = shrink_stratum_sds(&strata).ok_or(PlanError::UniformPilot { trees: pilot.len() })?;
            let degrees_of_freedom = strata.iter().map(|stratum| stratum.degrees_of_freedom()).collect();
            (compute_positive_means(&strata), sds, Basis::Pilot(degrees_of_freedom))
        }
    };
    let build_input =
        |(&size, sd): (&usize, f64)| AllocationInput { tree_count: size as f64, counted: 0.0, sd };
    let strata: Vec<_> = block_sizes.iter().zip(sds).map(build_input).collect();
    let total = strata.iter().zip(means).map(|(stratum, mean)| stratum.tree_count * mean).sum();
    Ok(Forecast::new(strata, total, level, basis))
}

//! Which families are compared, given the data and whatever the user has stated.

use rayon::prelude::*;

use crate::mixture::data::condense::condense;
use crate::mixture::data::interval::Interval;
use crate::mixture::data::observations::{Censoring, MAX_MAGNITUDE, Observation, Observations, is_count};
use crate::mixture::data::recording::Recorded;
use crate::mixture::error::{EntryErrorKind, MixtureError};
use crate::mixture::family::Family;
use crate::mixture::family::component::Support;
use crate::mixture::model::cells::Cells;
use crate::mixture::settings::Settings;
use crate::mixture::size::Size;

/// A bin holds up to this fraction of the rows, inverted: for the search and the moves, and for correcting the
/// draws of a stated number of components.
const SEARCH_RESOLUTION: f64 = 48.0;
const EXACT_RESOLUTION: f64 = 1024.0;
/// The intervals in a block of cells, whose terms then stay in the cache.
pub const BLOCK_LENGTH: usize = 512;
/// The prior odds against a family that must earn its place.
const RIVAL_ODDS: f64 = 20.0;
/// Values this many times their range from zero are as normal as they are gamma or lognormal.
const MAX_OFFSET_RATIO: f64 = 100.0;

/// The data as one family sees them.
pub struct PreparedFamily {
    pub family: Family,
    /// The log of the family's prior weight.
    pub ln_prior: f64,
    /// The maximum number of parameters that the data could identify, if their possible values are few.
    pub max_identifiable_parameters: f64,
    pub cells: Cells,
    /// Empty if `cells` are final.
    pub exact_cells: Vec<Cells>,
    /// What turns a log-likelihood of the final cells into one of the rows.
    pub ln_offset: f64,
    /// The distance between possible values, or zero.
    pub step: f64,
    /// The median exposure or number of trials, if rows have one.
    pub median_size: Option<f64>,
}

/// Infers how the data were recorded, and prepares each family that suits them and the settings.
pub fn prepare_families(
    data: &Observations,
    settings: &Settings,
) -> Result<(Recorded, Vec<PreparedFamily>), MixtureError> {
    check_data(data, settings)?;
    let mut families = list_families(data, settings)?;
    let recorded =
        Recorded::infer(data, families.iter().all(|family| family.is_count()), settings.truncation);
    if recorded.recording.has_shared_edges && families.iter().any(|family| !family.is_count()) {
        families.retain(|family| !family.is_count());
    }
    let (step, truncation) = (recorded.recording.rounding.step, recorded.recording.truncation);
    let is_sized = data.size() != Size::None;
    let condensed = (is_sized && recorded.censored.is_empty()).then(|| condense(&recorded.rounded)).flatten();
    let coarse = if is_sized { recorded.collect_all() } else { recorded.bin(SEARCH_RESOLUTION) };
    let is_refined =
        !is_sized && settings.components.is_some() && coarse.intervals.len() < recorded.get_interval_count();
    let fine = is_refined.then(|| recorded.bin(EXACT_RESOLUTION));
    let exact_rows: &[Interval] = fine
        .as_ref()
        .map_or(if condensed.is_some() { &coarse.intervals } else { &[] }, |fine| &fine.intervals);
    let (span, median_size) = (data.range().1 - data.range().0, is_sized.then(|| data.compute_median_size()));
    let max_trials = data.distinct().iter().map(|row| row.size).fold(0.0, f64::max);
    let prepare = |&family: &Family| PreparedFamily {
        family,
        ln_prior: compute_ln_prior(family, &families, data),
        max_identifiable_parameters: match data.size() {
            Size::Trials => max_trials,
            Size::Exposure => f64::INFINITY,
            Size::None if recorded.rounded.len() < 2 => recorded.get_interval_count() as f64 - 1.0,
            // Counts could also have been higher than the greatest seen.
            Size::None => (span / step).round() + f64::from(family.is_count()),
        },
        cells: match &condensed {
            Some(condensed) => Cells::from_condensed(family, condensed, truncation),
            None => Cells::new(family, &coarse.intervals, truncation),
        },
        exact_cells: exact_rows
            .chunks(BLOCK_LENGTH)
            .map(|block| Cells::new(family, block, truncation))
            .collect(),
        ln_offset: fine.as_ref().unwrap_or(&coarse).ln_offset,
        step: if family.is_count() { 1.0 } else { step },
        median_size,
    };
    let prepared = families.par_iter().map(prepare).collect();
    Ok((recorded, prepared))
}

/// Rejects data that no family could fit.
fn check_data(data: &Observations, settings: &Settings) -> Result<(), MixtureError> {
    if let Some(components) = settings.components.filter(|&components| components as f64 > data.rows()) {
        return Err(MixtureError::MoreGroupsThanRows { components, rows: data.rows() });
    }
    let bounds = || data.distinct().iter().map(Observation::bounds);
    if bounds().all(|(lower, _)| lower.is_infinite()) || bounds().all(|(_, upper)| upper.is_infinite()) {
        return Err(MixtureError::AllCensored);
    }
    if data.distinct().len() < 3 && data.distinct().iter().all(|row| row.censoring != Censoring::None) {
        return Err(MixtureError::TooFewClasses { count: data.distinct().len() });
    }
    let Some((min, max)) = settings.truncation else { return Ok(()) };
    data.check_entries(|row| {
        let (lower, upper) = row.bounds();
        let is_outside = if row.censoring == Censoring::None {
            upper < min || lower > max
        } else {
            upper <= min || lower >= max
        };
        is_outside.then_some(EntryErrorKind::OutsideTruncation { value: row.value })
    })
}

/// The families that suit the data and the settings, the plainest first.
fn list_families(data: &Observations, settings: &Settings) -> Result<Vec<Family>, MixtureError> {
    let (min, max) = data.range();
    if let Some(family) = settings.family {
        check_family(family, data, settings.zero_inflated)?;
        let rival = family
            .find_wider()
            .filter(|_| settings.components != Some(1) && settings.priors.keep_common() == settings.priors);
        return Ok([family].into_iter().chain(rival).collect());
    }
    let first = match data.size() {
        Size::Trials => Family::Binomial,
        Size::Exposure => Family::Poisson,
        Size::None if min == max => return Err(MixtureError::NoVariation { value: min }),
        Size::None => Family::Normal,
    };
    let fits_size = |family: &Family| check_size(*family, data.size()).is_ok();
    let mut families: Vec<Family> = Family::ALL.into_iter().filter(fits_size).collect();
    retain_suitable(&mut families, first, |family| settings.check_family(family))?;
    retain_suitable(&mut families, first, |family| check_family(family, data, true))?;
    let plainest = families[0];
    // A stated prior is on one scale only, and any two values fit a rounded measurement exactly.
    let is_scale_stated = settings.priors.iterate_parameters().next().is_some();
    families.retain(|&family| {
        let support = family.spec().support;
        family == plainest
            || match support {
                _ if is_scale_stated && support != plainest.spec().support => false,
                Support::Counts | Support::Successes => true,
                _ if plainest.is_count() && data.distinct().len() < 3 => false,
                Support::Real => true,
                Support::Positive => min < MAX_OFFSET_RATIO * (max - min),
                Support::UnitInterval => max > 0.5,
            }
    });
    Ok(families)
}

/// Keeps the families that pass `check`; if none does, returns the error of `usual`, or else of the first.
fn retain_suitable(
    families: &mut Vec<Family>,
    usual: Family,
    check: impl Fn(Family) -> Result<(), MixtureError>,
) -> Result<(), MixtureError> {
    let reported = if families.contains(&usual) { usual } else { families[0] };
    families.retain(|&family| check(family).is_ok());
    if families.is_empty() { check(reported) } else { Ok(()) }
}

fn check_size(family: Family, size: Size) -> Result<(), MixtureError> {
    match (family.spec().support, size) {
        (Support::Successes, Size::Trials) | (Support::Counts, Size::Exposure) => Ok(()),
        (Support::Successes, _) => Err(MixtureError::NeedsTrials { family }),
        (_, Size::None) => Ok(()),
        (_, size) => Err(MixtureError::SizeUnused { family, size }),
    }
}

/// Why `family` could not take this row, though another might.
pub fn find_support_error(family: Family, row: &Observation, allows_zero: bool) -> Option<EntryErrorKind> {
    let (value, (lower, upper)) = (row.value, row.bounds());
    let is_bound = row.censoring != Censoring::None;
    let is_negative = value < 0.0 || upper == 0.0 && (is_bound || !allows_zero);
    match family.spec().support {
        Support::Counts | Support::Successes => {
            let is_valid = is_count(value)
                && is_count(row.get_last_number())
                && !(value == 0.0 && row.censoring == Censoring::Below);
            (!is_valid).then_some(EntryErrorKind::NotACount { value })
        }
        Support::Real => None,
        Support::Positive => is_negative.then_some(EntryErrorKind::NotPositive { value, family }),
        Support::UnitInterval => {
            // Only a tie shows the rounding that would make a 1 possible.
            let is_too_large = row.get_last_number() > 1.0
                || lower == 1.0 && (is_bound || row.frequency < 2.0 && !allows_zero);
            (is_negative || is_too_large).then_some(EntryErrorKind::NotAProportion { value })
        }
    }
}

/// Whether `family` can be fitted to `data`.
fn check_family(family: Family, data: &Observations, allows_zero: bool) -> Result<(), MixtureError> {
    check_size(family, data.size())?;
    data.check_entries(|row| find_support_error(family, row, allows_zero))?;
    let (min, max) = data.range();
    // Measurements that differ only in their last bits are one value, reached by different sums.
    let is_constant = max - min <= 2.0 * f64::EPSILON * max.abs();
    if is_constant && (max == 0.0 || !family.is_count()) {
        return Err(MixtureError::NoVariation { value: min });
    }
    if !family.is_count() && max - min < 1.0 / MAX_MAGNITUDE {
        return Err(MixtureError::TooFine { span: max - min });
    }
    if data.size() == Size::Trials && data.distinct().iter().all(|row| row.value == row.size) {
        return Err(MixtureError::NoFailures);
    }
    Ok(())
}

/// The log of a family's prior weight among `rivals`.
///
/// Every other family of measurements is nearly a normal for some parameters, and must earn its place beside
/// it. So must measurements beside counts that include zero.
fn compute_ln_prior(family: Family, rivals: &[Family], data: &Observations) -> f64 {
    let doubts = [
        family != Family::Normal && rivals.contains(&Family::Normal),
        data.range().0 == 0.0 && rivals[0].is_count(),
    ];
    let doubt_count = doubts.into_iter().filter(|&doubt| doubt && !family.is_count()).count();
    -(doubt_count as f64) * RIVAL_ODDS.ln()
}

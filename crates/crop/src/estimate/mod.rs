//! From a survey to a harvest.

mod advice;
pub(crate) mod posterior;
mod summary;

use windrow_sim::Streams;

use self::posterior::HarvestPosterior;
use crate::data::farm::Farm;
use crate::data::roster::Roster;
use crate::data::sample::Sample;
use crate::data::stratum::ValidatedStratum;
use crate::data::survey::Survey;
use crate::data::validation::validate_survey;
use crate::design::classical::bound_bearing_fraction;
use crate::error::EstimateError;
use crate::harvest::Harvest;
use crate::measure::{ByMeasure, Measure};
use crate::model::fruit_weight::{FruitWeightModel, complete_sample};
use crate::model::measurement::MeasurementModel;
use crate::model::regression::apply_roster;
use crate::model::statistics::StratumStatistics;
use crate::predict::factors::FactorDraws;
use crate::predict::total::StageTotals;
use crate::predict::{hierarchical, normal};
use crate::settings::{Model, Settings};
use crate::survey_warnings;
use crate::warning::Warning;

/// Labels of the random streams.
const MODEL_STREAMS: u64 = 0;
const MEASUREMENT_STREAMS: u64 = 1;
const FACTOR_STREAMS: u64 = 2;

/// Estimates a farm's harvest from its sampled trees.
///
/// The sampled trees are kept as seen and the others are predicted, so a block counted in full is exact.
/// The result does not depend on the order of the trees or blocks, nor on the number of threads.
///
/// # Errors
/// If the survey or settings are invalid, or if no sampled tree has any fruit.
pub fn estimate(survey: &Survey, settings: &Settings) -> Result<Harvest, EstimateError> {
    HarvestPosterior::fit(survey, settings)?.summarize()
}

impl<'a> HarvestPosterior<'a> {
    /// Fits the model, and draws the totals on the tree and the stated factors.
    ///
    /// # Errors
    /// As for [`estimate`].
    pub fn fit(survey: &Survey, settings: &'a Settings) -> Result<Self, EstimateError> {
        let mut warnings = Vec::new();
        let mut strata = validate_survey(survey, &mut warnings)?;
        let farm = Farm::new(&survey.blocks, &strata)?;
        let (draw_count, streams) = (settings.choose_draw_count(strata.len())?, Streams::new(settings.seed));
        let measurement = MeasurementModel::fit(
            &survey.sample,
            &mut strata,
            draw_count,
            streams.child(MEASUREMENT_STREAMS),
        )?;
        require_fruit(&strata)?;
        let factors = farm.resolve_factors(&settings.factors, &settings.scoped_factors)?;
        let stated_grams =
            farm.blocks.iter().find_map(|block| block.fruit_grams.as_ref()).or(settings.fruit_grams.as_ref());

        let varieties = farm.index_varieties();
        let fruit_weight = FruitWeightModel::fit(&strata, &varieties);
        let samples = ByMeasure::from_fn(|measure| complete_sample(&strata, measure, fruit_weight.as_ref()));
        warnings.extend(survey_warnings::check_records(&survey.sample, &strata, stated_grams));
        warnings.extend(survey_warnings::check_sample(&strata, &samples, &settings.model));
        warnings.extend(survey_warnings::check_calibration(&measurement));

        let roster = survey.roster.as_ref().filter(|_| matches!(settings.model, Model::Auto));
        // No fruit weight explains a tree with fruit and no yield, or the reverse, so the yields then stand alone.
        let has_contradiction =
            strata.iter().flat_map(|stratum| &stratum.sample).any(|tree| tree.is_contradictory());
        let weight_link = fruit_weight.as_ref().filter(|_| samples.fruit.is_some() && !has_contradiction);
        // Weights that are derived from counts need statistics of their own only for advice.
        let is_weight_derived = weight_link.is_some() && settings.decisions.precision.is_none();
        let statistics = ByMeasure::from_fn(|measure| {
            let sample = samples.get(measure).filter(|_| measure == Measure::Fruit || !is_weight_derived)?;
            let mut statistics = compute_statistics(&strata, sample, roster);
            for ((own, &variety), ln_expected_mean) in
                statistics.iter_mut().zip(&varieties).zip(farm.compute_ln_expected_means())
            {
                *own = StratumStatistics { variety, ln_expected_mean, ..*own };
            }
            Some(statistics)
        });
        let model_streams = streams.child(MODEL_STREAMS);
        let (measures, parameters) = match &settings.model {
            Model::Auto => {
                let totals = hierarchical::predict_totals(
                    &samples,
                    &statistics,
                    weight_link,
                    &measurement,
                    draw_count,
                    model_streams,
                );
                (totals, Vec::new())
            }
            Model::Normal(priors) => {
                warnings.extend(survey.roster.as_ref().map(|_| Warning::RosterUnused));
                normal::predict_totals(
                    &strata,
                    priors,
                    settings.level,
                    draw_count,
                    model_streams,
                    &mut warnings,
                )?
            }
        };
        Ok(Self {
            settings,
            on_tree: StageTotals::new(measures, strata.len(), draw_count),
            factor_draws: FactorDraws::new(&factors, draw_count, streams.child(FACTOR_STREAMS)),
            fruit_grams: vec![None; strata.len()],
            farm,
            factors,
            strata,
            samples,
            measurement,
            statistics,
            parameters,
            warnings,
        })
    }
}

fn require_fruit(strata: &[ValidatedStratum]) -> Result<(), EstimateError> {
    let sample = || strata.iter().flat_map(|stratum| &stratum.sample);
    if sample().any(|tree| tree.has_fruit()) || strata.iter().all(ValidatedStratum::is_census) {
        return Ok(());
    }
    Err(EstimateError::NoFruit {
        sampled: sample().count(),
        max_bearing_fraction: bound_bearing_fraction(strata),
    })
}

fn compute_statistics(
    strata: &[ValidatedStratum],
    sample: &Sample,
    roster: Option<&Roster>,
) -> Vec<StratumStatistics> {
    let mut statistics: Vec<_> = sample.strata.iter().map(StratumStatistics::from_sample).collect();
    if let Some(roster) = roster {
        let block_indices: Vec<_> = strata.iter().map(|stratum| stratum.input_index).collect();
        apply_roster(roster, &block_indices, sample, &mut statistics);
    }
    statistics
}

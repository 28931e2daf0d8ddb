//! The reported figures of each block, each variety and the farm.

use windrow_dist::Summary;
use windrow_sim::Streams;

use super::posterior::HarvestPosterior;
use crate::data::factor::Stage;
use crate::data::moments::WeightedMean;
use crate::data::stratum::GRAMS_PER_KILOGRAM;
use crate::decide::decisions::{Answers, Decider};
use crate::decide::effort::DesignSummary;
use crate::design::classical::Interval;
use crate::error::EstimateError;
use crate::harvest::{Assumptions, BlockHarvest, Forecast, Harvest, Totals, VarietyHarvest};
use crate::measure::{ByMeasure, Measure};
use crate::parallel::map_indices;
use crate::predict::factors::ComonotoneSampler;
use crate::predict::total::{StageTotals, TotalDraws};
use crate::survey_warnings;

/// The label of the random streams of stated bin sizes.
const BIN_SIZE_STREAMS: u64 = 4;

impl HarvestPosterior<'_> {
    /// Applies the fruit weights and factors, and reads every figure off the joint draws.
    ///
    /// # Errors
    /// If only some blocks have a fruit weight or a bin size, or if a decision is invalid.
    pub fn summarize(mut self) -> Result<Harvest, EstimateError> {
        let stated_grams = self.apply_fruit_weights()?;
        let has_weight = self.on_tree.has_measure(Measure::Weight);
        self.warnings.extend(survey_warnings::check_factors(self.settings, &self.factors, has_weight));
        let picked_change = self.factor_draws.apply_stage(&self.on_tree, Stage::Picked);
        let picked = picked_change.as_ref().unwrap_or(&self.on_tree);
        let packed_change = self.factor_draws.apply_stage(picked, Stage::Packed);
        let packed = packed_change.as_ref().unwrap_or(picked);

        let streams = Streams::new(self.settings.seed).child(BIN_SIZE_STREAMS);
        let sampler = ComonotoneSampler::new(self.draw_count(), streams);
        let decider =
            Decider::new(&self.settings.decisions, &self.farm, &self.factors, [picked, packed], sampler)?;
        let summarize_group = |scope: Option<&str>, strata: &[usize]| -> Result<_, EstimateError> {
            let totals = self.summarize_totals(strata, picked_change.as_ref(), packed_change.as_ref())?;
            Ok((totals, decider.answer(scope, strata)?))
        };
        let order = &self.farm.stratum_indices;
        let named_block_count =
            if self.strata[0].name.is_empty() && order.len() == 1 { 0 } else { order.len() };
        let blocks = map_indices(named_block_count, true, |index| {
            let block = &self.farm.blocks[order[index]];
            let (totals, decisions) = summarize_group(Some(&block.name), &[order[index]])?;
            Ok(BlockHarvest { name: block.name.clone(), variety: block.variety.clone(), totals, decisions })
        });
        let mut blocks = blocks.into_iter().collect::<Result<Vec<_>, EstimateError>>()?;
        let varieties = map_indices(self.farm.varieties.len(), true, |index| {
            let variety = &self.farm.varieties[index];
            let (totals, decisions) = summarize_group(Some(&variety.name), &variety.strata)?;
            let mut block_indices: Vec<_> =
                variety.strata.iter().map(|&stratum| self.strata[stratum].input_index).collect();
            block_indices.sort_unstable();
            Ok(VarietyHarvest { name: variety.name.clone(), block_indices, totals, decisions })
        });
        let mut varieties = varieties.into_iter().collect::<Result<Vec<_>, EstimateError>>()?;
        let (farm, decisions) = summarize_group(None, &Vec::from_iter(0..order.len()))?;
        apportion_forecasts(&farm, &mut varieties, &mut blocks);

        let joint_draws = packed.draws.reorder_blocks(order);
        let list_assumptions = |&stratum: &usize| Assumptions {
            factors: self.factors[stratum].clone(),
            fruit_grams: stated_grams[stratum].clone(),
        };
        Ok(Harvest {
            farm,
            blocks,
            varieties,
            design: match self.samples.fruit.as_ref().or(self.samples.weight_kg.as_ref()) {
                Some(sample) => DesignSummary::new(sample, &self.measurement, self.settings.level)?,
                None => DesignSummary::default(),
            },
            assumptions: order.iter().map(list_assumptions).collect(),
            factor_stages: [(Stage::Picked, &picked_change), (Stage::Packed, &packed_change)]
                .into_iter()
                .filter_map(|(stage, change)| change.as_ref().map(|_| stage))
                .collect(),
            uncertainty: ByMeasure::from_fn(|measure| {
                self.factor_draws.decompose_variance(&self.on_tree, packed, measure)
            }),
            decisions: Answers { advice: self.compute_advice(packed)?, ..decisions },
            draws: ByMeasure::from_fn(|measure| packed.draws.sum_blocks(measure)),
            picked_draws: match packed_change {
                Some(_) => picked.draws.reorder_blocks(order),
                None => joint_draws.clone(),
            },
            joint_draws,
            parameters: self.parameters,
            warnings: self.warnings,
        })
    }

    /// The figures for some strata. `picked` and `packed` are `None` if they equal the stage before.
    fn summarize_totals(
        &self,
        indices: &[usize],
        picked: Option<&StageTotals>,
        packed: Option<&StageTotals>,
    ) -> Result<Totals, EstimateError> {
        let level = self.settings.level;
        let summarize_stage = |stage: &StageTotals| {
            ByMeasure::try_from_fn(|measure| {
                stage.sum_strata(indices, measure).map(|total| total.summarize(level)).transpose()
            })
        };
        let fruit_grams = compute_fruit_grams(picked.unwrap_or(&self.on_tree), indices);
        let gross = summarize_stage(&self.on_tree)?;
        let picked = picked.map_or_else(|| Ok(gross.clone()), summarize_stage)?;
        let net = packed.map_or_else(|| Ok(picked.clone()), summarize_stage)?;

        let strata = || indices.iter().map(|&index| &self.strata[index]);
        let has_replaced_weights = indices.iter().any(|&index| self.fruit_grams[index].is_some());
        let samples = ByMeasure::from_fn(|measure| {
            let is_replaced =
                has_replaced_weights && measure == Measure::Weight && self.samples.fruit.is_some();
            let sample = self.samples.get(measure).filter(|_| !is_replaced)?;
            Some(indices.iter().map(|&index| sample.strata[index].clone()).collect::<Vec<_>>())
        });
        let trees = || strata().flat_map(|stratum| &stratum.sample);
        let is_census = strata().all(|stratum| stratum.is_census());
        let hectares: Option<f64> = strata().map(|stratum| stratum.hectares).sum();
        let weighed_count = strata().map(|stratum| stratum.weighed_only.len()).sum::<usize>()
            + trees()
                .filter(|tree| tree.kg > Some(0.0) && (tree.fruit_kg.is_some() || !tree.unit.is_predicted()))
                .count();
        Ok(Totals {
            grading: None,
            per_hectare: hectares.map(|hectares| net.map(|total| total.scaled(hectares.recip()))),
            forecast: Forecast {
                net: net.map(|total| total.median),
                picked: picked.map(|total| total.median),
            },
            fruit_grams: fruit_grams.map(|grams| grams.summarize(level)).transpose()?,
            classical: ByMeasure::from_fn(|measure| {
                // It takes imputed weights as known, and so would call a full count exact.
                gross.get(measure).filter(|total| !is_census || total.lower == total.upper)?;
                Interval::from_strata(samples.get(measure)?, level)
            }),
            sample_mean: ByMeasure::from_fn(|measure| {
                let records = samples.get(measure)?.iter().flat_map(|own| own.records());
                WeightedMean::from_pairs(records.map(|(value, unit)| (unit.tree_count, value))).mean()
            }),
            gross: (!self.factor_draws.is_empty()).then_some(gross),
            picked,
            net,
            trees: strata().map(|stratum| stratum.tree_count).sum(),
            sampled: strata().map(|stratum| stratum.sampled_count()).sum(),
            bare: trees().filter(|tree| !tree.has_fruit() && !tree.unit.is_predicted()).count() as u64,
            weighed: weighed_count as u64,
            hectares,
        })
    }
}

/// The mean weight of one fruit in the draws that have any.
fn compute_fruit_grams(totals: &StageTotals, strata: &[usize]) -> Option<TotalDraws> {
    let [Some(fruit), Some(weight)] = Measure::ALL.map(|measure| totals.sum_strata(strata, measure)) else {
        return None;
    };
    let ratios = weight.draws.iter().zip(&fruit.draws).map(|(kg, count)| GRAMS_PER_KILOGRAM * kg / count);
    // Rounding to single precision keeps an exactly stated weight exact.
    let draws: Vec<f64> =
        ratios.map(|grams| f64::from(grams as f32)).filter(|grams| grams.is_normal()).collect();
    (2 * draws.len() > fruit.draws.len()).then_some(TotalDraws { draws, moment_count: weight.moment_count })
}

fn apportion_forecasts(farm: &Totals, varieties: &mut [VarietyHarvest], blocks: &mut [BlockHarvest]) {
    if varieties.is_empty() {
        return apportion_forecast(farm, blocks.iter_mut().map(|block| &mut block.totals).collect());
    }
    apportion_forecast(farm, varieties.iter_mut().map(|variety| &mut variety.totals).collect());
    for variety in varieties {
        let members = blocks.iter_mut().filter(|block| block.variety.as_ref() == Some(&variety.name));
        apportion_forecast(&variety.totals, members.map(|block| &mut block.totals).collect());
    }
}

/// Moves the forecasts of `parts` from their medians so that they add up to that of `whole`.
fn apportion_forecast(whole: &Totals, mut parts: Vec<&mut Totals>) {
    for measure in Measure::ALL {
        let net = parts.iter_mut().map(|part| part.net.get(measure).zip(part.forecast.net.get_mut(measure)));
        distribute_remainder(whole.forecast.net.get(measure), net.flatten().collect());
        let picked =
            parts.iter_mut().map(|part| part.picked.get(measure).zip(part.forecast.picked.get_mut(measure)));
        distribute_remainder(whole.forecast.picked.get(measure), picked.flatten().collect());
    }
}

fn distribute_remainder(total: Option<&f64>, parts: Vec<(&Summary, &mut f64)>) {
    let sum = |term: fn(&Summary) -> f64| parts.iter().map(|(summary, _)| term(summary)).sum::<f64>();
    let (median_sum, width_sum) = (sum(|own| own.median), sum(|own| own.upper - own.lower));
    if let Some(total) = total.filter(|_| width_sum > 0.0) {
        for (summary, forecast) in parts {
            *forecast += (total - median_sum) * (summary.upper - summary.lower) / width_sum;
        }
    }
}

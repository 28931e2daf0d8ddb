//! A fitted harvest, to which other models can add their draws before it is summarised.

use std::sync::Arc;

use ndarray::ArrayView1;
use windrow_sim::Streams;

use crate::data::factor::{Factor, Stage};
use crate::data::farm::Farm;
use crate::data::sample::Sample;
use crate::data::stratum::ValidatedStratum;
use crate::data::survey::Block;
use crate::data::uncertain::Uncertain;
use crate::error::EstimateError;
use crate::location::Names;
use crate::measure::{ByMeasure, Measure};
use crate::model::measurement::MeasurementModel;
use crate::model::normal::NormalFit;
use crate::model::statistics::StratumStatistics;
use crate::predict::factors::{ComonotoneSampler, FactorDraws, Multiplier};
use crate::predict::total::{StageTotals, TotalDraws};
use crate::settings::Settings;
use crate::warning::Warning;

/// The label of the random streams of stated fruit weights.
const STATED_WEIGHT_STREAMS: u64 = 3;

/// The two steps of [`estimate`](crate::estimate), [`fit`](Self::fit) and [`summarize`](Self::summarize). Between
/// them, another model can supply draws of each block's fruit weight, or of a multiplier.
///
/// Blocks are indexed in the order given, as in [`Harvest::blocks`](crate::Harvest::blocks). An undivided orchard is
/// one block with an empty name.
///
/// ```
/// use windrow_crop::{HarvestPosterior, Measure, SampledTree, Settings, Stage, Survey};
///
/// let (survey, settings) = (Survey::new(2, [90.0, 110.0].map(SampledTree::counted)), Settings::default());
/// let mut posterior = HarvestPosterior::fit(&survey, &settings)?;
/// let draw_count = posterior.draw_count();
/// posterior.set_fruit_grams(0, vec![250.0; draw_count])?;
/// posterior.add_factor("calibration", Measure::Fruit, Stage::Picked, vec![vec![1.5; draw_count]])?;
/// assert_eq!(posterior.summarize()?.farm.net.weight_kg.map(|kg| kg.median), Some(75.0));
/// # Ok::<(), windrow_crop::EstimateError>(())
/// ```
#[derive(Clone, Debug)]
pub struct HarvestPosterior<'a> {
    pub(super) settings: &'a Settings,
    pub(super) strata: Vec<ValidatedStratum>,
    pub(super) farm: Farm,
    pub(super) samples: ByMeasure<Sample>,
    pub(super) measurement: MeasurementModel,
    pub(super) statistics: ByMeasure<Vec<StratumStatistics>>,
    pub(super) parameters: Vec<NormalFit>,
    pub(super) on_tree: StageTotals,
    /// Each stratum's stated factors.
    pub(super) factors: Vec<Vec<Factor>>,
    pub(super) factor_draws: FactorDraws,
    /// For each stratum, the draws that replace the sample's fruit weight.
    pub(super) fruit_grams: Vec<Option<Arc<TotalDraws>>>,
    pub(super) warnings: Vec<Warning>,
}

impl<'a> HarvestPosterior<'a> {
    pub(crate) fn get_settings(&self) -> &'a Settings {
        self.settings
    }

    /// The draws of the product of a block's factors on the weight of a picked fruit; `None` if it has none.
    pub(crate) fn compute_weight_gain(&self, block: usize) -> Option<Vec<f64>> {
        let multipliers = self.factor_draws.select(self.farm.stratum_indices[block], Measure::Weight);
        let gains = multipliers.filter(|own| own.acts_on == Measure::Weight && own.stage == Stage::Picked);
        Some(
            gains
                .map(|own| TotalDraws::clone(&own.draws))
                .reduce(|product, gain| product.multiply(&gain))?
                .draws,
        )
    }

    /// The number of draws of every quantity.
    pub fn draw_count(&self) -> usize {
        self.on_tree.draws.draw_count()
    }

    /// The blocks in the order given, each with its number of trees.
    pub fn list_blocks(&self) -> Vec<Block> {
        self.farm.stratum_indices.iter().map(|&stratum| self.farm.blocks[stratum].clone()).collect()
    }

    /// The draws of a block's total on the tree; `None` for a block or measure that the sample does not have.
    pub fn get_on_tree_draws(&self, block: usize, measure: Measure) -> Option<ArrayView1<'_, f64>> {
        self.on_tree.draws.get_block_draws(*self.farm.stratum_indices.get(block)?, measure)
    }

    /// The stated factors that apply to a block, whether the farm's, its variety's or its own.
    pub fn get_factors(&self, block: usize) -> &[Factor] {
        self.farm.stratum_indices.get(block).map_or(&[], |&stratum| &self.factors[stratum])
    }

    /// Replaces a block's measured or stated mean fruit weight with `draws`, in grams. Its weight is then its count
    /// times these; if no fruit were counted on the farm, its count is its weight over these.
    ///
    /// # Errors
    /// Unless `block` exists and there are [`draw_count`](Self::draw_count) positive draws.
    pub fn set_fruit_grams(&mut self, block: usize, draws: Vec<f64>) -> Result<(), EstimateError> {
        let stratum = self.farm.stratum_indices.get(block).copied();
        let Some((stratum, draws)) = stratum.zip(self.validate_draws(draws)) else {
            return Err(self.make_draws_error("fruit weight"));
        };
        self.fruit_grams[stratum] = Some(draws);
        Ok(())
    }

    /// Adds a multiplier with `draws` for each block. It changes the totals from `stage` on, or from
    /// [`Stage::Picked`] for [`Stage::OnTree`], and is a source of uncertainty under `name`.
    ///
    /// # Errors
    /// If a factor has that name already, or unless each block has [`draw_count`](Self::draw_count) positive draws.
    pub fn add_factor(
        &mut self,
        name: &str,
        acts_on: Measure,
        stage: Stage,
        draws: Vec<Vec<f64>>,
    ) -> Result<(), EstimateError> {
        if draws.len() != self.strata.len() {
            return Err(self.make_draws_error(name));
        }
        let mut by_stratum = vec![None; self.strata.len()];
        for (draws, &stratum) in draws.into_iter().zip(&self.farm.stratum_indices) {
            let draws = self.validate_draws(draws).ok_or_else(|| self.make_draws_error(name))?;
            by_stratum[stratum] = Some(Multiplier { acts_on, stage: stage.max(Stage::Picked), draws });
        }
        self.factor_draws.insert(name, by_stratum)
    }

    fn validate_draws(&self, draws: Vec<f64>) -> Option<Arc<TotalDraws>> {
        (draws.len() == self.draw_count() && draws.iter().all(|&draw| draw.is_normal() && draw > 0.0))
            .then(|| Arc::new(TotalDraws { draws, moment_count: 2 }))
    }

    fn make_draws_error(&self, name: &str) -> EstimateError {
        let (draw_count, block_count) = (self.draw_count(), self.strata.len());
        EstimateError::BadSuppliedDraws { name: name.to_owned(), draw_count, block_count }
    }

    /// Settles each stratum's fruit weight, and returns the stated ones that were used.
    ///
    /// In order of precedence it is supplied, measured in the block, stated for the block, measured in other blocks,
    /// or stated for the farm.
    pub(super) fn apply_fruit_weights(&mut self) -> Result<Vec<Option<Uncertain>>, EstimateError> {
        let [has_counts, has_weights] = Measure::ALL.map(|measure| self.on_tree.has_measure(measure));
        let streams = Streams::new(self.settings.seed).child(STATED_WEIGHT_STREAMS);
        let mut sampler = ComonotoneSampler::new(self.draw_count(), streams);
        let farm_grams = self.settings.fruit_grams.as_ref();
        let (mut used, mut measured_blocks, mut is_farm_weight_used) = (Vec::new(), Vec::new(), false);
        for ((stratum, block), draws) in self.strata.iter().zip(&self.farm.blocks).zip(&mut self.fruit_grams)
        {
            let is_measured = draws.is_some()
                || stratum.weighed_trees().next().is_some()
                || stratum.sample.iter().any(|tree| tree.kg > Some(0.0));
            let stated = block.fruit_grams.as_ref().or(farm_grams.filter(|_| !has_weights));
            let stated = stated.filter(|_| has_counts && !is_measured);
            if is_measured && block.fruit_grams.is_some() {
                measured_blocks.push(block.name.clone());
            }
            is_farm_weight_used |= stated.is_some() && block.fruit_grams.is_none();
            *draws = stated.map(|grams| sampler.sample(grams)).or(draws.take());
            used.push(stated.cloned());
        }
        if farm_grams.is_some() && !is_farm_weight_used {
            self.warnings.push(Warning::StatedWeightUnused);
        }
        if !measured_blocks.is_empty() {
            self.warnings.push(Warning::BlockWeightsUnused { blocks: Names(measured_blocks) });
        }
        if self.fruit_grams.iter().all(Option::is_none) {
            return Ok(used);
        }
        let blocks = self.farm.blocks.iter().zip(&self.fruit_grams);
        let remaining: Vec<_> =
            blocks.filter(|(_, draws)| draws.is_none()).map(|(block, _)| &block.name).collect();
        if let Some(&block) = remaining.first().filter(|_| !(has_counts && has_weights)) {
            return Err(EstimateError::FruitWeightMissing { block: block.clone() });
        }
        self.warnings.retain_mut(|warning| match warning {
            Warning::UnweighedBlocks { blocks } => {
                blocks.0.retain(|name| remaining.contains(&name));
                !blocks.0.is_empty()
            }
            Warning::FewWeighed { .. } | Warning::MeasuresNotLinked => !remaining.is_empty(),
            _ => true,
        });
        self.on_tree.apply_fruit_weights(&self.fruit_grams);
        Ok(used)
    }
}

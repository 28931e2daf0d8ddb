//! Joins the sizes to a harvest: they give it the fruit weight and growth, and it gives them the totals.

use windrow_dist::Level;
use windrow_sim::Streams;

use super::error::{SizeError, SizeInput, SizeWarning};
use super::forecast::{GradeContractAnswer, PickingShift, SizeForecast};
use super::grade_draws::{BlockSizes, GradeDraws, to_size_draw};
use super::input::{ForVariety, Grade, GradeContract, GradeQuantity, SizeSurvey};
use super::sample::{compute_median, split_by_variety};
use super::variety::{FindComponents, VarietyModel};
use crate::data::factor::{Factor, Stage};
use crate::data::moments::Moments;
use crate::data::stratum::GRAMS_PER_KILOGRAM;
use crate::data::survey::Block;
use crate::decide::decisions::compute_fill_probability;
use crate::estimate::posterior::HarvestPosterior;
use crate::grading::Grading;
use crate::harvest::Harvest;
use crate::location::Names;
use crate::measure::Measure;
use crate::parallel::map_indices;
use crate::predict::total::summarize_draws;

/// The label of the random streams.
const SIZE_STREAMS: u64 = 20;
/// Each draw of the sizes serves up to this many draws of the harvest.
const MAX_DRAW_REUSE: usize = 10;
const MIN_SIZE_DRAWS: usize = 1_000;
const MAX_SIZE_DRAWS: usize = 20_000;
const DAYS_IN_WEEK: f64 = 7.0;
/// The name of the multiplier that grows the weight to the harvest date.
const GROWTH_FACTOR: &str = "growth to harvest";

/// The posterior of the distribution of sizes in every block.
#[derive(Clone, Debug)]
pub struct SizeModel {
    varieties: Vec<VarietyModel>,
    /// The names of all classes in the order given, and last that of the ungraded fruit.
    grade_names: Vec<String>,
    contracts: Vec<ForVariety<GradeContract>>,
    /// For each block, the draws of the product of its stated factors on the weight of a picked fruit.
    stated_gains: Vec<Option<Vec<f64>>>,
    level: Level,
    warnings: Vec<SizeWarning>,
}

impl SizeModel {
    /// Fits each variety's sizes, and gives `posterior` each block's mean fruit weight and growth.
    ///
    /// The result does not depend on the order of the fruit, nor on the number of threads.
    ///
    /// # Errors
    /// If the sizes, classes or growth are invalid, or do not match the farm of `posterior`.
    pub fn fit(
        survey: &SizeSurvey,
        posterior: &mut HarvestPosterior,
        find_components: FindComponents,
    ) -> Result<Self, SizeError> {
        let (blocks, settings, mut warnings) =
            (posterior.list_blocks(), posterior.get_settings(), Vec::new());
        let samples = split_by_variety(survey, &blocks, &mut warnings)?;
        validate_grade_varieties(&survey.grades, &blocks)?;
        let draw_count = posterior.draw_count();
        let size_draw_count =
            (draw_count / MAX_DRAW_REUSE).clamp(MIN_SIZE_DRAWS, MAX_SIZE_DRAWS).min(draw_count);
        let fits = map_indices(samples.len(), true, |index| {
            let rank = samples.iter().filter(|other| other.name < samples[index].name).count();
            let (streams, mut warnings) = (Streams::new(settings.seed).child(SIZE_STREAMS), Vec::new());
            let model = VarietyModel::fit(
                &samples[index],
                survey,
                find_components,
                (size_draw_count, streams, rank as u64),
                &mut warnings,
            );
            model.map(|model| (model, warnings))
        });
        let (varieties, variety_warnings): (Vec<_>, Vec<Vec<_>>) =
            fits.into_iter().collect::<Result<_, _>>()?;
        let mut grade_names = Vec::new();
        for name in survey.grades.iter().map(|grade| grade.name.as_str()).chain([Grade::UNGRADED]) {
            push_distinct(&mut grade_names, name.to_owned());
        }
        variety_warnings.into_iter().flatten().for_each(|warning| push_distinct(&mut warnings, warning));
        let stated_gains = (0..blocks.len()).map(|block| posterior.compute_weight_gain(block)).collect();
        let mut model = Self {
            varieties,
            grade_names,
            contracts: survey.contracts.clone(),
            stated_gains,
            level: settings.level,
            warnings,
        };
        model.supply_weights(posterior, &blocks)?;
        Ok(model)
    }

    /// A block's fruit weight comes from the sizes or from the field sheet, whichever is more precise. A stated weight
    /// is one at harvest, so it is used only where nothing was measured, and does not grow.
    fn supply_weights(
        &mut self,
        posterior: &mut HarvestPosterior,
        blocks: &[Block],
    ) -> Result<(), SizeError> {
        let draw_count = posterior.draw_count();
        let has_weight_everywhere = self.varieties.iter().all(VarietyModel::has_weight)
            || posterior.get_on_tree_draws(0, Measure::Weight).is_some()
                == posterior.get_on_tree_draws(0, Measure::Fruit).is_some()
            || posterior.get_settings().fruit_grams.is_some()
            || blocks.iter().any(|block| block.fruit_grams.is_some());
        let (mut growth, mut disagreements) = (vec![vec![1.0; draw_count]; blocks.len()], Vec::new());
        for model in &self.varieties {
            for &(block, group) in &model.blocks {
                let compute_weights = |delay| {
                    let draws = model.distributions[group].iter().enumerate();
                    let weights: Vec<f64> = draws
                        .map(|(index, draw)| draw.compute_mean_weight(&model.build_map(group, index, delay)))
                        .collect();
                    Vec::from_iter(
                        (0..draw_count).map(|draw| weights[to_size_draw(draw, draw_count, weights.len())]),
                    )
                };
                let measured = compute_weights(None);
                let (own, sheet) = (
                    Moments::from_values(measured.iter().map(|grams| grams.ln())),
                    get_sheet_weight(posterior, block),
                );
                let has_weight = model.has_weight() && has_weight_everywhere;
                let is_supplied = has_weight
                    && sheet.is_none_or(|sheet| own.variance() < sheet.variance())
                    && (model.is_measured(group) || blocks[block].fruit_grams.is_none());
                if let Some(sheet) = sheet.filter(|_| has_weight && model.is_measured(group)) {
                    disagreements.extend(
                        measure_disagreement(own, sheet)
                            .map(|difference| (blocks[block].name.clone(), difference)),
                    );
                }
                let is_stated = !model.is_measured(group) && blocks[block].fruit_grams.is_some();
                if model.growth.is_some() {
                    let is_gain = |factor: &&Factor| {
                        factor.acts_on == Measure::Weight && factor.stage() == Stage::Picked
                    };
                    if let Some(factor) = posterior.get_factors(block).iter().find(is_gain) {
                        return Err(SizeError::GrowthCountedTwice { name: factor.name.clone() });
                    }
                    if is_supplied
                        || (!is_stated && posterior.get_on_tree_draws(block, Measure::Weight).is_some())
                    {
                        growth[block] = compute_weights(Some(0.0))
                            .iter()
                            .zip(&measured)
                            .map(|(grown, grams)| grown / grams)
                            .collect();
                    }
                }
                if is_supplied {
                    posterior.set_fruit_grams(block, measured)?;
                }
            }
        }
        if let Some(difference) = disagreements.iter().map(|block| block.1).reduce(f64::max) {
            let blocks = Names(disagreements.into_iter().map(|block| block.0).collect());
            self.warnings.push(SizeWarning::WeightsDisagree { blocks, difference });
        }
        if growth.iter().flatten().any(|&ratio| ratio != 1.0) {
            posterior.add_factor(GROWTH_FACTOR, Measure::Weight, Stage::Picked, growth)?;
        }
        Ok(())
    }

    /// Divides `harvest` into classes, and sets the [`grading`](crate::Totals::grading) of its blocks, its varieties
    /// and the farm. It must be the summary of the posterior that was given to [`fit`](Self::fit).
    ///
    /// # Errors
    /// If a contract names an unknown class, or a quantity that the class lacks.
    pub fn apportion(&self, harvest: &mut Harvest) -> Result<SizeForecast, SizeError> {
        let (names, level, has_grades) = (&self.grade_names, self.level, self.grade_names.len() > 1);
        let has_growth = has_grades && self.varieties.iter().any(|model| model.growth.is_some());
        let delays = &[0.0, -DAYS_IN_WEEK, DAYS_IN_WEEK][..if has_growth { 3 } else { 1 }];
        let mut farm_draws = vec![GradeDraws::new(names.len()); delays.len()];
        let (mut varieties, mut contracts) = (Vec::new(), vec![None; self.contracts.len()]);
        for model in &self.varieties {
            let draws = self.sum_blocks(model, harvest, delays)?;
            farm_draws.iter_mut().zip(&draws).for_each(|(sum, draws)| sum.add(draws));
            let position =
                harvest.varieties.iter().position(|variety| Some(&variety.name) == model.name.as_ref());
            let totals = position.map_or(&mut harvest.farm, |index| &mut harvest.varieties[index].totals);
            let mut gradings =
                draws.iter().filter(|_| has_grades).map(|draws| draws.summarize(names, totals, level));
            let (grading, shift) = split_gradings(&mut gradings)?;
            totals.grading = grading;
            self.answer_contracts(model.name.as_deref().map(Some), &draws[0], &mut contracts)?;
            let shift = shift.filter(|_| model.growth.is_some());
            varieties.push(model.summarize(&self.list_block_weights(model, harvest), shift, level)?);
        }
        self.answer_contracts(Some(None), &farm_draws[0], &mut contracts)?;
        let mut picking_shift = varieties[0].picking_shift.clone();
        if !harvest.varieties.is_empty() && has_grades {
            let mut gradings = farm_draws.iter().map(|draws| draws.summarize(names, &harvest.farm, level));
            let (grading, shift) = split_gradings(&mut gradings)?;
            (harvest.farm.grading, picking_shift) = (grading, shift);
        }
        let mut warnings = self.warnings.clone();
        let mut grades = self.varieties.iter().flat_map(|model| &model.scale).flat_map(|scale| &scale.grades);
        if harvest.farm.net.weight_kg.is_none()
            && grades.any(|grade| grade.carton_kg.or(grade.price_per_kg).is_some())
        {
            warnings.push(SizeWarning::WeightUnknown);
        }
        Ok(SizeForecast {
            varieties,
            contracts: contracts.into_iter().flatten().collect(),
            picking_shift,
            warnings,
        })
    }

    /// The variety's draws for each of `delays`. Sets the grading of its blocks on the way.
    fn sum_blocks(
        &self,
        model: &VarietyModel,
        harvest: &mut Harvest,
        delays: &[f64],
    ) -> Result<Vec<GradeDraws>, SizeError> {
        /// The blocks whose draws are in memory at once.
        const CHUNK_LENGTH: usize = 8;
        let names = &self.grade_names;
        let mut sums = vec![GradeDraws::new(names.len()); delays.len()];
        for chunk in model.blocks.chunks(CHUNK_LENGTH).filter(|_| model.scale.is_some()) {
            let results = map_indices(chunk.len() * delays.len(), true, |index| {
                let ((block, group), delay) = (chunk[index / delays.len()], delays[index % delays.len()]);
                let sizes =
                    BlockSizes { model, block, group, stated_gain: self.stated_gains[block].as_deref() };
                let (draws, own) = (sizes.compute_draws(harvest, names, delay), harvest.blocks.get(block));
                let grading =
                    own.filter(|_| delay == 0.0).map(|own| draws.summarize(names, &own.totals, self.level));
                (block, draws, grading)
            });
            for (index, (block, draws, grading)) in results.into_iter().enumerate() {
                sums[index % delays.len()].add(&draws);
                if let Some(grading) = grading {
                    harvest.blocks[block].totals.grading = Some(grading?);
                }
            }
        }
        Ok(sums)
    }

    /// Each block's group, relative number of picked fruit, and median stated gain.
    fn list_block_weights(&self, model: &VarietyModel, harvest: &Harvest) -> Vec<(usize, f64, f64)> {
        let describe = |&(block, group): &(usize, usize)| {
            let picked = harvest
                .blocks
                .get(block)
                .and_then(|own| own.totals.picked.fruit.or(own.totals.picked.weight_kg));
            let gain = compute_median(self.stated_gains[block].iter().flatten().copied());
            (group, picked.map_or(1.0, |total| total.median.max(1e-100)), gain.unwrap_or(1.0))
        };
        model.blocks.iter().map(describe).collect()
    }

    /// Answers the contracts whose variety is `scope`, which is `Some(None)` for the farm.
    fn answer_contracts(
        &self,
        scope: Option<Option<&str>>,
        draws: &GradeDraws,
        answers: &mut [Option<GradeContractAnswer>],
    ) -> Result<(), SizeError> {
        for (ForVariety { variety, value }, answer) in self.contracts.iter().zip(answers) {
            if Some(variety.as_deref()) == scope {
                let totals = self.sum_contract(value, draws)?;
                *answer = Some(GradeContractAnswer {
                    variety: variety.clone(),
                    contract: value.clone(),
                    total: summarize_draws(&totals, self.level)?,
                    chance: compute_fill_probability(&totals, value.amount),
                });
            }
        }
        Ok(())
    }

    fn sum_contract(&self, contract: &GradeContract, draws: &GradeDraws) -> Result<Vec<f64>, SizeError> {
        let known = || self.grade_names.iter().enumerate().filter(|&(class, _)| draws.has_class(class));
        let mut totals = Vec::new();
        let has_quantity =
            |&(class, _): &(usize, &String)| draws.get_draws(class, contract.quantity).is_some();
        // If no class has the quantity, the first one gives the error.
        let all = Vec::from_iter(known().filter(has_quantity).map(|class| class.1.clone()));
        let names = [&contract.grades[..], &all, &self.grade_names[..1]]
            .into_iter()
            .find(|names| !names.is_empty())
            .unwrap_or_default();
        for (index, name) in names.iter().enumerate() {
            let Some((class, _)) = known().find(|(_, known)| *known == name) else {
                return Err(SizeError::UnknownGrade {
                    name: name.clone(),
                    known: Names(known().map(|class| class.1.clone()).collect()),
                });
            };
            let requirement = match (draws.get_draws(class, contract.quantity), contract.quantity) {
                _ if !(contract.amount.is_normal() && contract.amount > 0.0) => "an amount above 0",
                _ if names[..index].contains(name) => "to name each class once",
                (Some(own), _) => {
                    totals.resize(own.len(), 0.0);
                    totals.iter_mut().zip(own).for_each(|(total, draw)| *total += draw);
                    continue;
                }
                (None, GradeQuantity::Fruit) => "counts of fruit in the field sheet, or weights in the sizes",
                (None, GradeQuantity::WeightKg) => {
                    "the weight of the fruit; weigh some, or add --diameter-weight"
                }
                (None, GradeQuantity::Cartons) => "a carton_kg for the class, and the weight of the fruit",
            };
            return Err(SizeError::InvalidContract { name: name.clone(), requirement });
        }
        Ok(totals)
    }
}

fn push_distinct<T: PartialEq>(values: &mut Vec<T>, value: T) {
    if !values.contains(&value) {
        values.push(value);
    }
}

/// The grading at the harvest date, and those a week before and after it.
fn split_gradings<E>(
    gradings: impl Iterator<Item = Result<Grading, E>>,
) -> Result<(Option<Grading>, Option<PickingShift>), E> {
    let mut gradings = gradings.collect::<Result<Vec<_>, E>>()?.into_iter();
    let grading = gradings.next();
    Ok((
        grading,
        gradings
            .next()
            .zip(gradings.next())
            .map(|(week_earlier, week_later)| PickingShift { week_earlier, week_later }),
    ))
}

/// A packhouse's table may list varieties that the farm does not grow, but a misspelt one must not fall back on the
/// classes for all varieties unnoticed.
fn validate_grade_varieties(grades: &[Grade], blocks: &[Block]) -> Result<(), SizeError> {
    let mut known = Vec::new();
    blocks.iter().filter_map(|block| block.variety.clone()).for_each(|name| push_distinct(&mut known, name));
    let has_own_grades = |name: &String| grades.iter().any(|grade| grade.variety.as_ref() == Some(name));
    if !known.is_empty() && known.iter().all(has_own_grades) {
        return Ok(());
    }
    match grades
        .iter()
        .find_map(|grade| Some((grade.line, grade.variety.clone().filter(|name| !known.contains(name))?)))
    {
        Some((line, name)) => Err(SizeError::UnknownVariety {
            input: SizeInput::Grades,
            line: Some(line),
            name,
            known: Names(known),
        }),
        None => Ok(()),
    }
}

/// The moments of the logarithm of the fruit weight that the field sheet implies, in grams.
fn get_sheet_weight(posterior: &HarvestPosterior, block: usize) -> Option<Moments> {
    let [fruit, kg] = Measure::ALL.map(|measure| posterior.get_on_tree_draws(block, measure));
    let (fruit, kg) = fruit.zip(kg)?;
    let moments = Moments::from_values(
        kg.iter().zip(fruit.iter()).map(|(kg, fruit)| (GRAMS_PER_KILOGRAM * kg / fruit).ln()),
    );
    (moments.count > 1.0).then_some(moments)
}

/// The relative difference of two estimates of a log weight, if it is both large and beyond their errors.
fn measure_disagreement(one: Moments, other: Moments) -> Option<f64> {
    const MIN_LOG_DIFFERENCE: f64 = 0.08;
    const MIN_Z_SCORE: f64 = 2.5;
    let difference = (one.mean - other.mean).abs();
    (difference > MIN_LOG_DIFFERENCE.max(MIN_Z_SCORE * (one.variance() + other.variance()).sqrt()))
        .then(|| difference.exp_m1())
}

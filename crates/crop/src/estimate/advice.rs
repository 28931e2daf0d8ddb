//! The evidence behind the advice on how many more trees to count.

use super::posterior::HarvestPosterior;
use crate::data::moments::Moments;
use crate::decide::advice::{Advice, SharedErrors, StratumEvidence, advise, split_precision};
use crate::design::subsampling::estimate_subsampling;
use crate::error::EstimateError;
use crate::measure::Measure;
use crate::predict::total::{StageTotals, TotalDraws, add_scaled_to_mean};

impl HarvestPosterior<'_> {
    pub(super) fn compute_advice(&self, packed: &StageTotals) -> Result<Option<Advice>, EstimateError> {
        let level = self.settings.level;
        let headline = if packed.has_measure(Measure::Weight) { Measure::Weight } else { Measure::Fruit };
        // Where the fruit weight does not come from the sample, the trees' variation is that of their counts.
        let uses_counts = self.samples.weight_kg.is_none()
            || (self.samples.fruit.is_some() && self.fruit_grams.iter().any(Option::is_some));
        let measure = if uses_counts { Measure::Fruit } else { Measure::Weight };
        let (Some(goal), Some(sample), Some(statistics), Some(on_tree_means), Some(packed_means)) = (
            self.settings.decisions.precision,
            self.samples.get(measure),
            self.statistics.get(measure),
            self.on_tree.compute_means(measure),
            packed.compute_means(headline),
        ) else {
            return Ok(None);
        };
        let (mut evidence, subsampling) = (Vec::new(), estimate_subsampling(&sample.strata));
        let mut stated = vec![0.0; self.draw_count()];
        for &index in &self.farm.stratum_indices {
            let Some(total) = self.on_tree.sum_strata(&[index], measure) else { return Ok(None) };
            let (own, total) = (&sample.strata[index], total.summarize(level)?);
            // Blocks count by what they pack, which depends on their own fruit weights and factors.
            let scale =
                if on_tree_means[index] > 0.0 { packed_means[index] / on_tree_means[index] } else { 1.0 };
            let Moments { count, mean, squares } = own.compute_moments();
            let squared_cv =
                statistics[index].design_effect * statistics[index].cv.unwrap_or_default().powi(2);
            let squares = squares + (count - 1.0).max(0.0) * mean * mean * own.compute_prediction_variance();
            evidence.push(StratumEvidence {
                tree_count: own.tree_count,
                moments: Moments {
                    count,
                    mean: scale * total.median / own.tree_count as f64,
                    squares: scale * scale * squares,
                },
                half_width_without_fruit: (mean == 0.0).then_some(scale * (total.upper - total.lower) / 2.0),
                design_effect: statistics[index].design_effect,
                unit_size: own.mean_unit_size(),
                within_fraction: subsampling[index].compute_variance_fraction(squared_cv).min(1.0),
            });
            let multiplier = self.compute_stated_multiplier(index, headline, uses_counts);
            add_scaled_to_mean(&mut stated, multiplier.as_ref(), packed_means[index]);
        }
        let total = packed.sum_strata(&Vec::from_iter(0..self.strata.len()), headline);
        let (sampling, floor) =
            split_precision(total, Some(TotalDraws { draws: stated, moment_count: 0 }), level)?;
        let is_census = sample.is_census() && sample.units().all(|unit| unit.is_exact());
        let (sampling, floor) = if is_census { (0.0, sampling.hypot(floor)) } else { (sampling, floor) };
        let predicted_count = sample.units().filter(|unit| unit.is_predicted()).count();
        let shared = SharedErrors {
            calibration_variance: self.measurement.calibration_variance,
            predicted_fraction: predicted_count as f64 / sample.units().count() as f64,
            side_variance: self.measurement.side_variance,
        };
        let mut advice = advise(&evidence, shared, sampling, floor, goal, level);
        if let Advice::Count(more) = &mut advice {
            let names = self.farm.stratum_indices.iter().map(|&index| self.farm.blocks[index].name.clone());
            more.block_names = names.filter(|name| !name.is_empty()).collect();
        }
        Ok(Some(advice))
    }

    /// The product of a stratum's multipliers, which more counting cannot narrow.
    fn compute_stated_multiplier(
        &self,
        stratum: usize,
        measure: Measure,
        uses_counts: bool,
    ) -> Option<TotalDraws> {
        let factors = self.factor_draws.select(stratum, measure).map(|multiplier| &multiplier.draws);
        let mut multipliers = self.fruit_grams[stratum].iter().filter(|_| uses_counts).chain(factors);
        let first = TotalDraws::clone(multipliers.next()?);
        Some(multipliers.fold(first, |product, draws| product.multiply(draws)))
    }
}

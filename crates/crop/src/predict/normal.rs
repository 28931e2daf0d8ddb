//! The totals under the textbook normal model.

use windrow_dist::variate::sample_normal;
use windrow_dist::{Law, Level};
use windrow_sim::{Simulation, Streams, TreeLaws};

use super::total::{MeasureDraws, TotalDraws};
use crate::data::stratum::{GRAMS_PER_KILOGRAM, ValidatedStratum};
use crate::error::EstimateError;
use crate::measure::ByMeasure;
use crate::model::normal::{NormalFit, NormalPriors, Posterior, Quantity};
use crate::warning::Warning;

/// The blocks' totals, and the posteriors behind them.
pub(crate) fn predict_totals(
    strata: &[ValidatedStratum],
    priors: &NormalPriors,
    level: Level,
    draw_count: usize,
    streams: Streams,
    warnings: &mut Vec<Warning>,
) -> Result<(ByMeasure<MeasureDraws>, Vec<NormalFit>), EstimateError> {
    let sample = || strata.iter().flat_map(|stratum| &stratum.sample);
    if sample().any(|tree| !tree.unit.is_exact() || tree.unit.tree_count != 1.0) {
        return Err(EstimateError::NormalWithoutWholeTrees);
    }
    let counted = sample().all(|tree| tree.count.is_some());
    if !counted
        && (priors.count.is_stated()
            || priors.weight.is_stated()
            || sample().any(|tree| tree.count.is_some()))
    {
        return Err(EstimateError::NormalWithoutCounts);
    }
    let amount = Quantity::new(if counted { "count" } else { "yield" }, &priors.count, strata, |stratum| {
        stratum.sample.iter().filter_map(|tree| tree.count.or(tree.kg)).collect()
    });
    let weight = Quantity::new("weight", &priors.weight, strata, |stratum| {
        stratum.weighed_trees().map(|(_, kg)| kg * GRAMS_PER_KILOGRAM).collect()
    });
    let weight = Some(weight).filter(|weight| counted && (weight.has_data() || priors.weight.is_complete()));
    if weight.is_none() && priors.weight.is_stated() {
        warnings.push(Warning::PriorUnused { quantity: "weight" });
    }

    let (mut amounts, mut weights, mut fits) = (Vec::new(), Vec::new(), Vec::new());
    for (block, stratum) in strata.iter().enumerate() {
        let mut fit = |quantity: &Quantity| -> Result<Posterior, EstimateError> {
            let (fit, posterior) = quantity.fit(block, &stratum.name, level)?;
            warnings.extend(quantity.find_conflicts(&fit));
            fits.push(fit);
            Ok(posterior)
        };
        let posteriors = (fit(&amount)?, weight.as_ref().map(&mut fit).transpose()?);
        let (rest, kg) = simulate_stratum(
            stratum,
            &posteriors.0,
            posteriors.1.as_ref(),
            draw_count,
            streams.child(block as u64),
        )?;
        amounts.push(rest.add_constant(amount.values[block].iter().sum()));
        weights.extend(kg);
    }
    let (amounts, weights) = (Some(combine_strata(amounts)), weight.map(|_| combine_strata(weights)));
    let (fruit, weight_kg) = if counted { (amounts, weights) } else { (None, amounts) };
    Ok((ByMeasure { fruit, weight_kg }, fits))
}

/// The amount on a block's unsampled trees and, given fruit weights, the weight of its whole crop.
fn simulate_stratum(
    stratum: &ValidatedStratum,
    amount: &Posterior,
    weight: Option<&Posterior>,
    draw_count: usize,
    streams: Streams,
) -> Result<(TotalDraws, Option<TotalDraws>), EstimateError> {
    // Weights are simulated in standard units, so that one draw of their mean and sd can then serve both
    // the unsampled trees and the sampled ones that were not weighed.
    let standard = weight.map(|_| Law::normal(0.0, 1.0)).transpose()?;
    let harvests = Simulation::new(stratum.unsampled_count() as u64, draw_count)?.uncertain(
        streams.child(0),
        |_, rng| {
            let [mean, sd] = amount.sampler.sample(rng);
            Ok(TreeLaws { count: Law::normal(mean, sd)?, weight: standard })
        },
    )?;
    let rest = TotalDraws {
        draws: harvests.fruit.iter().map(|total| total.max(0.0)).collect(),
        moment_count: amount.moment_count,
    };
    let Some((weight, scatter)) = weight.zip(harvests.weight) else { return Ok((rest, None)) };

    let unweighed = || stratum.sample.iter().filter(|tree| tree.kg.is_none()).filter_map(|tree| tree.count);
    let (unweighed, own_scatter) = (unweighed().sum::<f64>(), unweighed().fold(0.0, f64::hypot));
    let rng = &mut streams.stream(0);
    let kilograms = rest.draws.iter().zip(scatter).map(|(fruit, scatter)| {
        let [mean, sd] = weight.sampler.sample(rng);
        let grams = (fruit + unweighed) * mean + (scatter + own_scatter * sample_normal(rng)) * sd;
        grams.max(0.0) / GRAMS_PER_KILOGRAM
    });
    let kilograms =
        TotalDraws { draws: kilograms.collect(), moment_count: weight.moment_count.min(amount.moment_count) };
    Ok((rest, Some(kilograms.add_constant(stratum.sample.iter().filter_map(|tree| tree.kg).sum()))))
}

fn combine_strata(strata: Vec<TotalDraws>) -> MeasureDraws {
    let farm_moment_count = strata.iter().map(|total| total.moment_count).min().unwrap_or_default();
    MeasureDraws { strata, farm_moment_count, farm_given_fruit_weight: None }
}

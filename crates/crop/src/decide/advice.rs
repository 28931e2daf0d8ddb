//! How many more trees a stated precision takes, given those counted.

use windrow_dist::Level;
use windrow_dist::special::normal_quantile;

use super::forecast::{Basis, Forecast, MoreTrees};
use super::precision::Precision;
use crate::data::moments::{Moments, shrink_stratum_sds};
use crate::design::allocation::AllocationInput;
use crate::error::EstimateError;
use crate::predict::total::TotalDraws;

/// The coefficient of variation to start from when the trees counted show none.
const DEFAULT_CV: f64 = 0.5;
/// The degrees of freedom that a stratum's only tree adds to the variation within strata.
const SINGLE_TREE_DEGREES_OF_FREEDOM: f64 = 0.5;

/// What it takes to reach a precision.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(tag = "verdict", rename_all = "snake_case"))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Advice {
    /// The range is narrow enough already.
    Reached,
    /// More trees will probably do it.
    Count(MoreTrees),
    /// The factors alone make the range wider than that, however many trees are counted.
    OutOfReach {
        /// Half the width of the range, as a fraction of its median, if every tree were counted.
        best: f64,
    },
    /// Sampling every tree in this way would not do it. It takes more of each tree, or more careful counts.
    DesignLimited {
        /// Half the width of the range, as a fraction of its median, if every tree were sampled in this way.
        best: f64,
    },
}

/// What one stratum's sample shows of the measure that the precision is asked of.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StratumEvidence {
    pub tree_count: u64,
    /// Those of the sample, with the posterior median for one tree as the mean.
    pub moments: Moments,
    /// Half the width of its total's range, if no sampled tree bears: its sample then shows no variation.
    pub half_width_without_fruit: Option<f64>,
    pub design_effect: f64,
    /// The mean number of trees in a sampling unit. `moments` counts units, and has the values of one tree.
    pub unit_size: f64,
    /// The fraction of the variance among the values that comes from counting only parts of trees.
    pub within_fraction: f64,
}

/// The errors that the strata share, as relative variances of the farm's total.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SharedErrors {
    /// It falls as trees are added in the same mix of quick and careful counts.
    pub calibration_variance: f64,
    /// The fraction of the sampling units that have only a quick count.
    pub predicted_fraction: f64,
    /// More trees counted on the same side leave it as it is.
    pub side_variance: f64,
}

impl StratumEvidence {
    /// The same evidence with one sampling unit in place of one tree.
    fn convert_to_units(&self) -> Self {
        let (Moments { count, mean, squares }, size) = (self.moments, self.unit_size);
        Self {
            tree_count: (self.tree_count as f64 / size).floor().max(count).max(1.0) as u64,
            moments: Moments { count, mean: mean * size, squares: squares * size * size },
            ..*self
        }
    }

    /// The tree-to-tree standard deviation that would give a bare or unsampled stratum its present range.
    fn compute_implied_sd(&self, level: Level) -> Option<f64> {
        let (size, sampled) = (self.tree_count as f64, self.moments.count);
        let error = self.half_width_without_fruit.filter(|_| sampled < size)?
            / normal_quantile(level.tail_probabilities().1);
        Some(error / (size * (size - sampled) / sampled.max(1.0)).sqrt())
    }
}

/// Splits the precision of `total` into the part that more trees can narrow, and that of its `stated` multipliers.
pub(crate) fn split_precision(
    total: Option<TotalDraws>,
    stated: Option<TotalDraws>,
    level: Level,
) -> Result<(f64, f64), EstimateError> {
    let measure_precision = |draws: Option<TotalDraws>| -> Result<f64, EstimateError> {
        let summary =
            draws.map(|draws| draws.summarize(level)).transpose()?.filter(|summary| summary.median > 0.0);
        Ok(summary.map_or(0.0, |summary| (summary.upper - summary.lower) / (2.0 * summary.median)))
    };
    let (all, floor) = (measure_precision(total)?, measure_precision(stated)?);
    Ok(((all * all - floor * floor).max(0.0).sqrt(), floor.min(all)))
}

/// `sampling` is the precision that sampling alone leaves, and `floor` the one that the factors alone do.
pub(crate) fn advise(
    strata: &[StratumEvidence],
    shared: SharedErrors,
    sampling: f64,
    floor: f64,
    goal: Precision,
    level: Level,
) -> Advice {
    if sampling.hypot(floor) <= goal.get() {
        return Advice::Reached;
    }
    if floor >= goal.get() {
        return Advice::OutOfReach { best: floor };
    }
    let side_floor =
        (normal_quantile(level.tail_probabilities().1) * shared.side_variance.sqrt()).min(sampling);
    let (sampling, floor) = ((sampling.powi(2) - side_floor.powi(2)).sqrt(), floor.hypot(side_floor));
    let units: Vec<_> = strata.iter().map(StratumEvidence::convert_to_units).collect();
    let forecast = build_forecast(&units, shared, sampling, level);
    let best = forecast.compute_min_half_width().hypot(floor);
    if best >= goal.get() {
        return Advice::DesignLimited { best };
    }
    let more = forecast.find_sample_size((goal.get().powi(2) - floor.powi(2)).sqrt());
    let convert =
        |(stratum, &count): (&StratumEvidence, &u64)| (count as f64 * stratum.unit_size).round() as u64;
    let by_block: Vec<u64> = strata.iter().zip(&more.by_block).map(convert).collect();
    let trees = by_block.iter().sum();
    let even_chance_trees =
        (more.even_chance_trees as f64 / more.trees.max(1) as f64 * trees as f64).round() as u64;
    Advice::Count(MoreTrees { trees, by_block, even_chance_trees, ..more })
}

fn build_forecast(strata: &[StratumEvidence], shared: SharedErrors, sampling: f64, level: Level) -> Forecast {
    let moments: Vec<Moments> = strata.iter().map(|stratum| stratum.moments).collect();
    // Single trees show their variation only through the differences among strata, which the present range has
    // weighed. Equal values show none, and the range then rests on the prior.
    let single_tree_contrasts = (moments.iter().filter(|own| own.count == 1.0).count() as f64 - 1.0).max(0.0);
    let has_enough_pairs =
        moments.iter().map(|own| own.degrees_of_freedom()).sum::<f64>() >= single_tree_contrasts;
    let observed_sds = shrink_stratum_sds(&moments).filter(|_| has_enough_pairs);
    let is_guessed = observed_sds.is_none();
    let sds = observed_sds.unwrap_or_else(|| moments.iter().map(|own| DEFAULT_CV * own.mean).collect());
    let total = strata.iter().map(|stratum| stratum.tree_count as f64 * stratum.moments.mean).sum();
    let build_input = |(stratum, sd): (&StratumEvidence, f64)| AllocationInput {
        tree_count: stratum.tree_count as f64,
        counted: stratum.moments.count,
        sd: stratum.compute_implied_sd(level).map_or(sd, |implied| implied.max(sd)),
    };
    let mut forecast =
        Forecast::new(strata.iter().zip(sds).map(build_input).collect(), total, level, Basis::Guess);
    forecast.extra_degrees_of_freedom = SINGLE_TREE_DEGREES_OF_FREEDOM * single_tree_contrasts;
    forecast
        .strata
        .iter_mut()
        .zip(strata)
        .for_each(|(input, stratum)| input.sd *= stratum.design_effect.sqrt());
    forecast.known_fractions = strata.iter().map(|stratum| 1.0 - stratum.within_fraction).collect();
    forecast.add_calibration(shared.calibration_variance, shared.predicted_fraction);
    let mut width_ratio = sampling / forecast.compute_half_width(&vec![0; strata.len()]);
    if is_guessed {
        forecast.scale_sds(std::mem::replace(&mut width_ratio, 1.0));
    }
    forecast.basis = Basis::Counted { width_ratio };
    forecast
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_evidence(tree_count: u64, count: f64, mean: f64, sd: f64) -> StratumEvidence {
        let moments = Moments { count, mean, squares: sd * sd * (count - 1.0).max(0.0) };
        StratumEvidence {
            tree_count,
            moments,
            half_width_without_fruit: None,
            design_effect: 1.0,
            unit_size: 1.0,
            within_fraction: 0.0,
        }
    }

    fn count_more(strata: &[StratumEvidence], sampling: f64, floor: f64, goal: f64) -> MoreTrees {
        match advise(
            strata,
            SharedErrors::default(),
            sampling,
            floor,
            Precision::new(goal).unwrap(),
            Level::default(),
        ) {
            Advice::Count(more) => more,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn factor_uncertainty_bounds_the_attainable_precision() {
        let strata = [build_evidence(500, 10.0, 80.0, 30.0)];
        let advice = |sampling, floor| {
            advise(
                &strata,
                SharedErrors::default(),
                sampling,
                floor,
                "±10%".parse().unwrap(),
                Level::default(),
            )
        };
        assert_eq!(
            (advice(0.07, 0.07), advice(0.2, 0.11)),
            (Advice::Reached, Advice::OutOfReach { best: 0.11 })
        );
        assert!(count_more(&strata, 0.2, 0.09, 0.1).trees > 3 * count_more(&strata, 0.2, 0.0, 0.1).trees);
    }

    #[test]
    fn single_or_equal_trees_follow_the_square_root_law() {
        let stratum = |count, sd| build_evidence(5000, count, 80.0, sd);
        let with_a_pair = [vec![stratum(1.0, 0.0); 9], vec![stratum(2.0, 60.0)]].concat();
        for strata in [vec![stratum(1.0, 0.0); 10], with_a_pair, vec![stratum(3.0, 0.0)]] {
            let counted: u64 = strata.iter().map(|stratum| stratum.moments.count as u64).sum();
            let more = count_more(&strata, 0.2, 0.0, 0.1);
            // Half the range takes four times the trees, less what a smaller t saves and plus a margin.
            assert!((2 * counted..=8 * counted).contains(&(counted + more.trees)), "{more:?}");
        }
    }

    #[test]
    fn extreme_evidence_gives_a_feasible_allocation() {
        let stratum = build_evidence;
        for strata in [
            vec![stratum(1_000_000_000_000, 1.0, 80.0, 0.0)],
            vec![stratum(50, 3.0, 80.0, 0.0), stratum(9, 9.0, 0.0, 0.0), stratum(70, 0.0, 80.0, 0.0)],
            vec![stratum(2, 1.0, 1e-12, 0.0), stratum(900, 5.0, 1e15, 2e15)],
        ] {
            let more = count_more(&strata, 3.0, 0.0, 0.05);
            assert!(
                (0.8..=1.0).contains(&more.chance) && more.by_block.iter().sum::<u64>() == more.trees,
                "{more:?}"
            );
            let mut allocation = strata.iter().zip(&more.by_block);
            assert!(
                allocation.all(|(stratum, more)| stratum.moments.count as u64 + more <= stratum.tree_count)
            );
        }
    }
}

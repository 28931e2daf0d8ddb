//! The figures that a grower acts on, read off the simulated totals.

use std::sync::Arc;

#[cfg(feature = "serde")]
use serde::Serialize;
use windrow_dist::{Level, Summary};

use super::advice::Advice;
use super::precision::Precision;
use crate::data::factor::Factor;
use crate::data::farm::{Farm, Scoped};
use crate::error::EstimateError;
use crate::measure::{ByMeasure, Measure};
use crate::predict::factors::ComonotoneSampler;
use crate::predict::total::{StageTotals, TotalDraws, compute_error_inflation, summarize_draws};

/// A quantity of harvest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Amount {
    /// The number of fruit, or the weight in kilograms.
    pub value: f64,
    /// Which of the two it is.
    pub measure: Measure,
}

/// What is being filled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(Serialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum ContainerKind {
    /// It takes all that is picked, culls included.
    Bin,
    /// It takes what is packed.
    Tray,
}

impl ContainerKind {
    /// Growers pack a count or a small weight into trays, and pick a large weight into bins.
    fn infer_from_capacity(capacity: Amount) -> Self {
        const MIN_BIN_KG: f64 = 50.0;
        if capacity.measure == Measure::Weight && capacity.value >= MIN_BIN_KG {
            Self::Bin
        } else {
            Self::Tray
        }
    }
}

/// The questions to answer from the farm's totals. All but bins are about the net totals.
#[derive(Clone, Debug, Default)]
pub struct Decisions {
    /// How sure "at least" and "enough containers" must be.
    pub assurance: Level,
    /// An amount that has been promised.
    pub contract: Option<Amount>,
    /// Amounts that have been promised from one variety or block.
    pub scoped_contracts: Vec<Scoped<Amount>>,
    /// What one bin or tray holds. A block's own bin size takes precedence.
    pub container: Option<Amount>,
    /// Which of the two it is. `None` takes a weight of 50 kg or more as a bin, and anything else as a tray.
    pub container_kind: Option<ContainerKind>,
    /// How narrow the interval of the headline total should be.
    pub precision: Option<Precision>,
}

/// A figure found by simulation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize), serde(transparent))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Simulated {
    /// The figure.
    pub value: f64,
    /// Its Monte Carlo standard error; zero when it is exact.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub mc_error: f64,
}

/// The answers to [`Decisions`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Answers {
    /// The probability behind `at_least` and [`Containers::enough`].
    pub assurance: f64,
    /// The totals that the harvest reaches with that probability.
    pub at_least: ByMeasure<Simulated>,
    /// The prospects of the contract, if one was stated.
    pub contract: Option<Contract>,
    /// The containers to order, if their size was stated: the trays if there are any, or else the bins.
    pub containers: Option<Containers>,
    /// The bins to order, if their size was stated for the farm or for its blocks.
    pub bins: Option<Containers>,
    /// What it takes to reach the precision, if one was stated.
    pub advice: Option<Advice>,
}

/// The prospects of a contract.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Contract {
    /// What was promised.
    pub amount: Amount,
    /// The chance that the harvest reaches it. It is 0 or 1 only when the total is known exactly.
    pub chance: Simulated,
}

/// How many bins or trays the harvest needs, in whole numbers.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Containers {
    /// Which of the two they are.
    pub kind: ContainerKind,
    /// What one of them holds; on average, if `has_uniform_size` is false.
    pub holds: Amount,
    /// Whether all of them have one exact size.
    pub has_uniform_size: bool,
    /// The number that the median harvest fills.
    pub likely: Simulated,
    /// The number that suffices with the probability [`Answers::assurance`].
    pub enough: Simulated,
}

/// The capacity of each stratum's containers of one kind.
struct Capacities {
    kind: ContainerKind,
    measure: Measure,
    by_stratum: Vec<Arc<TotalDraws>>,
}

/// Validated [`Decisions`] with the totals that answer them.
pub(crate) struct Decider<'a> {
    decisions: &'a Decisions,
    picked: &'a StageTotals,
    packed: &'a StageTotals,
    bins: Option<Capacities>,
    trays: Option<Capacities>,
}

impl<'a> Decider<'a> {
    /// `factors` has each stratum's factors, and `sampler` draws the bin sizes that blocks state.
    pub fn new(
        decisions: &'a Decisions,
        farm: &Farm,
        factors: &[Vec<Factor>],
        [picked, packed]: [&'a StageTotals; 2],
        mut sampler: ComonotoneSampler,
    ) -> Result<Self, EstimateError> {
        for (index, Scoped { scope, value }) in decisions.scoped_contracts.iter().enumerate() {
            farm.resolve_scope("contract", scope)?;
            value.validate("contract", packed)?;
            if decisions.scoped_contracts[..index].iter().any(|earlier| earlier.scope == *scope) {
                return Err(EstimateError::RepeatedContract { scope: scope.clone() });
            }
        }
        decisions.contract.map(|amount| amount.validate("contract", packed)).transpose()?;
        decisions.container.map(|amount| amount.validate("container", packed)).transpose()?;
        let [mut bins, trays] = [ContainerKind::Bin, ContainerKind::Tray].map(|kind| {
            let Amount { value, measure } = decisions.container.filter(|&capacity| {
                decisions.container_kind.unwrap_or_else(|| ContainerKind::infer_from_capacity(capacity))
                    == kind
            })?;
            let draws =
                Arc::new(TotalDraws { draws: vec![value; packed.draws.draw_count()], moment_count: 2 });
            Some(Capacities { kind, measure, by_stratum: vec![draws; farm.blocks.len()] })
        });
        // A block table serves all season, also for a count that comes before any fruit weight.
        if packed.has_measure(Measure::Weight) && farm.blocks.iter().any(|block| block.bin_kg.is_some()) {
            let default = bins.filter(|bins| bins.measure == Measure::Weight);
            let by_stratum = farm.blocks.iter().map(|block| {
                (block.bin_kg.as_ref().map(|capacity| sampler.sample(capacity)))
                    .or_else(|| default.as_ref()?.by_stratum.first().cloned())
                    .ok_or_else(|| EstimateError::BinSizeMissing { block: block.name.clone() })
            });
            let by_stratum = by_stratum.collect::<Result<_, _>>()?;
            bins = Some(Capacities { kind: ContainerKind::Bin, measure: Measure::Weight, by_stratum });
        }
        if let Some(bins) = &bins
            && let Some(factor) = (factors.iter().flatten())
                .find(|factor| factor.acts_on.affects(bins.measure) && factor.find_known_stage().is_none())
        {
            return Err(EstimateError::UnknownStage { name: factor.name.clone() });
        }
        Ok(Self { decisions, picked, packed, bins, trays })
    }

    /// The answers for some `strata`, which are the block or variety named `scope`, or the farm for `None`.
    pub fn answer(&self, scope: Option<&str>, strata: &[usize]) -> Result<Answers, EstimateError> {
        let Decisions { assurance, contract, scoped_contracts, .. } = self.decisions;
        let totals = ByMeasure::from_fn(|measure| Some(self.packed.sum_strata(strata, measure)?.draws));
        let at_least = ByMeasure::try_from_fn(|measure| {
            totals.get(measure).map(|draws| compute_quantile(draws, 1.0 - assurance.get())).transpose()
        })?;
        let amount = match scope {
            Some(name) => scoped_contracts.iter().find(|own| own.scope == name).map(|own| own.value),
            None => *contract,
        };
        let contract = amount.and_then(|amount| {
            Some(Contract {
                amount,
                chance: compute_fill_probability(totals.get(amount.measure)?, amount.value),
            })
        });
        let [bins, trays] =
            [(&self.bins, self.picked), (&self.trays, self.packed)].map(|(capacities, totals)| {
                capacities
                    .as_ref()
                    .map(|own| own.count_containers(totals, strata, assurance.get()))
                    .transpose()
            });
        let (bins, trays) = (bins?, trays?);
        Ok(Answers {
            assurance: assurance.get(),
            at_least,
            contract,
            containers: trays.or(bins),
            bins,
            advice: None,
        })
    }
}

impl Capacities {
    fn count_containers(
        &self,
        totals: &StageTotals,
        strata: &[usize],
        assurance: f64,
    ) -> Result<Containers, EstimateError> {
        let first = self.by_stratum[strata[0]].draws[0];
        let (mut counts, mut total, mut has_uniform_size) = (vec![0.0; totals.draws.draw_count()], 0.0, true);
        for &stratum in strata {
            let draws = totals.draws.get_block_draws(stratum, self.measure).into_iter().flatten();
            for ((count, draw), &capacity) in
                counts.iter_mut().zip(draws).zip(&self.by_stratum[stratum].draws)
            {
                *count += draw / capacity;
                total += draw;
                has_uniform_size &= capacity == first;
            }
        }
        let value = if has_uniform_size || total == 0.0 { first } else { total / counts.iter().sum::<f64>() };
        Ok(Containers {
            kind: self.kind,
            holds: Amount { value, measure: self.measure },
            has_uniform_size,
            likely: round_up_count(compute_quantile(&counts, 0.5)?),
            enough: round_up_count(compute_quantile(&counts, assurance)?),
        })
    }
}

impl Amount {
    fn validate(self, what: &'static str, totals: &StageTotals) -> Result<(), EstimateError> {
        if !(self.value.is_normal() && self.value > 0.0) {
            Err(EstimateError::BadAmount { what, value: self.value })
        } else if !totals.has_measure(self.measure) {
            Err(EstimateError::MeasureMissing { what, measure: self.measure })
        } else {
            Ok(())
        }
    }
}

fn compute_quantile(draws: &[f64], probability: f64) -> Result<Simulated, EstimateError> {
    // Every quantile but the median is an end of some central interval.
    let central = Level::new((1.0 - 2.0 * probability).abs()).ok();
    let Summary { median, lower, upper, mc_error, .. } = summarize_draws(draws, central.unwrap_or_default())?;
    let (value, mc_error) = match central {
        None => (median, mc_error.median),
        Some(_) if probability < 0.5 => (lower, mc_error.lower),
        Some(_) => (upper, mc_error.upper),
    };
    Ok(Simulated { value, mc_error })
}

pub(crate) fn compute_fill_probability(draws: &[f64], promised: f64) -> Simulated {
    let filled = draws.iter().filter(|&&total| total >= promised).count() as f64;
    let count = draws.len() as f64;
    if draws.iter().all(|&total| total == draws[0]) {
        return Simulated { value: filled / count, mc_error: 0.0 };
    }
    // Half a success and half a failure keep a finite simulation from claiming certainty.
    let value = (filled + 0.5) / (count + 1.0);
    let inflation = compute_error_inflation(draws, |total| f64::from(total >= promised));
    Simulated { value, mc_error: inflation * (value * (1.0 - value) / count).sqrt() }
}

fn round_up_count(count: Simulated) -> Simulated {
    // A sum of quotients can exceed a whole number by rounding alone.
    const RELATIVE_TOLERANCE: f64 = 1e-12;
    // Rounding up can turn the smallest error into a whole container.
    let rounding = if count.mc_error > 0.0 { 0.5 } else { 0.0 };
    Simulated {
        value: (count.value * (1.0 - RELATIVE_TOLERANCE)).ceil(),
        mc_error: count.mc_error.hypot(rounding),
    }
}

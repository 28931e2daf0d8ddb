//! Draws of each stratum's factors, and each source's part in the uncertainty of a total.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use windrow_sim::Streams;

use super::total::{StageTotals, TotalDraws, add_scaled_to_mean};
use crate::data::factor::{Factor, Stage, normalize_factor_name};
use crate::data::moments::Moments;
use crate::data::uncertain::Uncertain;
use crate::error::EstimateError;
use crate::measure::Measure;

/// The factors of one name, each with the index of its stratum.
type FactorUses<'a> = Vec<(usize, &'a Factor)>;

/// One source's part in the uncertainty of a total.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct VarianceContribution {
    /// Where it comes from.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub source: Source,
    /// Its fraction of the variance of the total's logarithm. The fractions add up to one.
    pub share: f64,
}

/// Something that makes a total uncertain. It is serialised as its `Display` text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// Only some of the trees were sampled.
    Sampling,
    /// The fruit were weighed on only some of the sampled trees, or their weight comes from other years.
    FruitWeight,
    /// The [`Factor`] of this name.
    Factor(String),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sampling => "sampling",
            Self::FruitWeight => "fruit weight",
            Self::Factor(name) => name,
        })
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Source {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Samples the values that blocks state for one assumption, such as pack-out.
///
/// They share their random numbers, and so are high or low together. The same weather and the same judgement lie
/// behind them all, and independent errors would cancel over many blocks.
pub(crate) struct ComonotoneSampler {
    draw_count: usize,
    streams: Streams,
    cache: HashMap<String, Arc<TotalDraws>>,
}

impl ComonotoneSampler {
    pub fn new(draw_count: usize, streams: Streams) -> Self {
        Self { draw_count, streams, cache: HashMap::new() }
    }

    pub fn sample(&mut self, value: &Uncertain) -> Arc<TotalDraws> {
        let sample = || {
            let draws = value.sample(self.draw_count, self.streams);
            Arc::new(TotalDraws { draws, moment_count: value.moment_count() })
        };
        Arc::clone(self.cache.entry(value.to_string()).or_insert_with(sample))
    }
}

/// One factor in one stratum.
#[derive(Clone, Debug)]
pub(crate) struct Multiplier {
    pub acts_on: Measure,
    pub stage: Stage,
    pub draws: Arc<TotalDraws>,
}

/// The factors of one name.
#[derive(Clone, Debug)]
struct NamedMultipliers {
    name: String,
    by_stratum: Vec<Option<Multiplier>>,
}

impl NamedMultipliers {
    fn get_multiplier(&self, stratum: usize, measure: Measure) -> Option<&Multiplier> {
        self.by_stratum[stratum].as_ref().filter(|multiplier| multiplier.acts_on.affects(measure))
    }
}

/// Draws of every factor, by normalised name.
#[derive(Clone, Debug)]
pub(crate) struct FactorDraws(BTreeMap<String, NamedMultipliers>);

impl FactorDraws {
    /// `factors` has each stratum's factors.
    pub fn new(factors: &[Vec<Factor>], draw_count: usize, streams: Streams) -> Self {
        let mut by_name: BTreeMap<String, Vec<(usize, &Factor)>> = BTreeMap::new();
        for (stratum, own) in factors.iter().enumerate() {
            for factor in own {
                by_name.entry(normalize_factor_name(&factor.name)).or_default().push((stratum, factor));
            }
        }
        let sample = |((key, uses), index): ((String, FactorUses), u64)| {
            let mut sampler = ComonotoneSampler::new(draw_count, streams.child(index));
            let mut by_stratum = vec![None; factors.len()];
            for &(stratum, factor) in &uses {
                let draws = sampler.sample(&factor.multiplier);
                by_stratum[stratum] =
                    Some(Multiplier { acts_on: factor.acts_on, stage: factor.stage(), draws });
            }
            (key, NamedMultipliers { name: uses[0].1.name.clone(), by_stratum })
        };
        Self(by_name.into_iter().zip(0..).map(sample).collect())
    }

    pub fn insert(&mut self, name: &str, by_stratum: Vec<Option<Multiplier>>) -> Result<(), EstimateError> {
        let key = normalize_factor_name(name);
        if self.0.contains_key(&key) {
            return Err(EstimateError::RepeatedFactor { name: name.to_owned() });
        }
        self.0.insert(key, NamedMultipliers { name: name.to_owned(), by_stratum });
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The multipliers of one stratum's total.
    pub fn select(&self, stratum: usize, measure: Measure) -> impl Iterator<Item = &Multiplier> {
        self.0.values().filter_map(move |named| named.get_multiplier(stratum, measure))
    }

    /// The totals at `stage`, from those at the stage before it. `None` if no factor changes them.
    pub fn apply_stage(&self, previous: &StageTotals, stage: Stage) -> Option<StageTotals> {
        let mut totals = None;
        for (stratum, measure) in (0..previous.draws.block_count())
            .flat_map(|stratum| Measure::ALL.map(|measure| (stratum, measure)))
        {
            for multiplier in self.select(stratum, measure).filter(|multiplier| multiplier.stage == stage) {
                totals.get_or_insert_with(|| previous.clone()).multiply(stratum, measure, &multiplier.draws);
            }
        }
        totals
    }

    /// The sources multiply and are independent, so the variances of their logarithms add up. A factor's is that of
    /// the farm's total when all else is held at its mean.
    pub fn decompose_variance(
        &self,
        on_tree: &StageTotals,
        packed: &StageTotals,
        measure: Measure,
    ) -> Option<Vec<VarianceContribution>> {
        let farm = on_tree.draws.sum_blocks(measure)?;
        let sampling = on_tree.get_farm_given_fruit_weight(measure).unwrap_or(&farm);
        let fruit_weight = farm.iter().zip(sampling).map(|(total, part)| total / part);
        let mut variances = vec![
            (Source::Sampling, compute_log_variance(sampling.to_vec())),
            (Source::FruitWeight, compute_log_variance(fruit_weight.collect())),
        ];
        let means = packed.compute_means(measure)?;
        for named in self.0.values() {
            let mut totals = vec![0.0; farm.len()];
            for (stratum, &mean) in means.iter().enumerate() {
                let multiplier = named.get_multiplier(stratum, measure);
                add_scaled_to_mean(&mut totals, multiplier.map(|multiplier| &*multiplier.draws), mean);
            }
            variances.push((Source::Factor(named.name.clone()), compute_log_variance(totals)));
        }
        variances.retain(|&(_, variance)| variance > 0.0);
        let total: f64 = variances.iter().map(|(_, variance)| variance).sum();
        Some(
            variances
                .into_iter()
                .map(|(source, variance)| VarianceContribution { source, share: variance / total })
                .collect(),
        )
    }
}

/// Zero for values that differ by rounding alone.
fn compute_log_variance(mut values: Vec<f64>) -> f64 {
    windrow_dist::vector::ln_in_place(&mut values);
    let first = values[0];
    let variance = Moments::from_values(values.iter().map(|log| log - first)).variance();
    if variance > 1e-24 { variance } else { 0.0 }
}

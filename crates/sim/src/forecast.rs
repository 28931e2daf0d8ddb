//! Harvests from laws whose parameters may have priors, with summaries and warnings.

use std::ops::ControlFlow;

use windrow_dist::{Level, NestedLaw, Summary};

use crate::error::SimError;
use crate::simulation::{Harvests, Simulation};
use crate::streams::Streams;
use crate::tree::TreeLaws;
use crate::warning::SimWarning;

/// A higher probability of a negative value gives a warning.
const MAX_NEGATIVE_PROBABILITY: f64 = 0.001;

/// The number of laws drawn to estimate it. The seed is fixed, so the warning depends on the laws alone.
const NEGATIVE_CHECK_DRAW_COUNT: usize = 2000;

/// The minimum number of draws beyond each end of an interval.
const MIN_TAIL_DRAW_COUNT: f64 = 5.0;

/// A standard deviation with a higher relative Monte Carlo error is dominated by a few draws.
const MAX_RELATIVE_SD_ERROR: f64 = 0.15;

/// The laws of one tree, whose parameters are drawn once for each harvest if they are laws themselves.
#[derive(Debug, Clone, PartialEq)]
pub struct TreePriors {
    /// The number of fruit.
    pub count: NestedLaw,
    /// The mean weight of those fruit, if the total weight is requested.
    pub weight: Option<NestedLaw>,
}

/// Simulated harvests with their summaries. A mean or sd that the totals do not have is `None`.
#[derive(Debug, Clone, PartialEq)]
pub struct Forecast {
    /// The total count.
    pub fruit: Summary,
    /// The total weight, in the unit of the weight's law.
    pub weight: Option<Summary>,
    /// Each harvest.
    pub harvests: Harvests,
    /// Reasons why the result may mislead.
    pub warnings: Vec<SimWarning>,
}

impl Simulation {
    /// Simulates harvests from `priors`, and summarises them with intervals at `level`.
    ///
    /// # Errors
    /// As [`Simulation::uncertain`].
    pub fn forecast(
        &self,
        streams: Streams,
        priors: &TreePriors,
        level: Level,
    ) -> Result<Forecast, SimError> {
        self.forecast_cancellable(streams, priors, level, &|| ControlFlow::Continue(()))
    }

    /// As [`forecast`](Self::forecast), calling `poll` from any thread before each chunk of draws.
    ///
    /// # Errors
    /// Also [`SimError::Cancelled`], if `poll` returns `Break`.
    pub fn forecast_cancellable(
        &self,
        streams: Streams,
        priors: &TreePriors,
        level: Level,
        poll: &(dyn Fn() -> ControlFlow<()> + Sync),
    ) -> Result<Forecast, SimError> {
        let TreePriors { count, weight } = priors;
        let harvests = match (count.as_fixed(), weight.as_ref().map(NestedLaw::as_fixed)) {
            (Some(&count), weight @ (None | Some(Some(_)))) => {
                self.run_known(streams, &TreeLaws { count, weight: weight.flatten().copied() }, poll)
            }
            _ => self.run_uncertain(streams, poll, |_, rng| {
                let weight = weight.as_ref().map(|weight| weight.draw_law(rng)).transpose()?;
                Ok(TreeLaws { count: count.draw_law(rng)?, weight })
            }),
        }?;
        let fruit = summarise_totals(&harvests.fruit, &[count], level)?;
        let weight_inputs = harvests.weight.as_ref().zip(weight.as_ref());
        let total_weight = weight_inputs
            .map(|(totals, weight)| summarise_totals(totals, &[count, weight], level))
            .transpose()?;

        let mut warnings = Vec::new();
        for (quantity, law) in [("count", Some(count)), ("weight", weight.as_ref())] {
            let probability = law.map_or(Ok(0.0), estimate_negative_probability)?;
            if probability > MAX_NEGATIVE_PROBABILITY {
                warnings.push(SimWarning::NegativeValues { quantity, probability });
            }
        }
        let (draw_count, min_draw_count) =
            (harvests.fruit.len(), (MIN_TAIL_DRAW_COUNT / level.tail_probabilities().0).round() as usize);
        let has_unstable_sd =
            |total: &Summary| total.sd.is_none_or(|sd| total.mc_error.sd > MAX_RELATIVE_SD_ERROR * sd);
        if draw_count < min_draw_count {
            warnings.push(SimWarning::FewDraws { draw_count, min_draw_count });
        } else if has_unstable_sd(&fruit) || total_weight.as_ref().is_some_and(has_unstable_sd) {
            warnings.push(SimWarning::LongTail);
        }
        Ok(Forecast { fruit, weight: total_weight, harvests, warnings })
    }
}

/// A sum of products of independent factors has the moments that all the factors have.
fn summarise_totals(totals: &[f64], factors: &[&NestedLaw], level: Level) -> Result<Summary, SimError> {
    let summary = Summary::from_draws(totals, level)?;
    Ok(Summary {
        mean: summary.mean.filter(|_| factors.iter().all(|law| law.has_mean())),
        sd: summary.sd.filter(|_| factors.iter().all(|law| law.has_variance())),
        ..summary
    })
}

fn estimate_negative_probability(law: &NestedLaw) -> Result<f64, SimError> {
    let draw_count = if law.as_fixed().is_some() { 1 } else { NEGATIVE_CHECK_DRAW_COUNT };
    let mut rng = Streams::new(0).stream(0);
    let probabilities = (0..draw_count).map(|_| Ok(law.draw_law(&mut rng)?.cdf(-f64::MIN_POSITIVE)));
    Ok(probabilities.sum::<Result<f64, SimError>>()? / draw_count as f64)
}

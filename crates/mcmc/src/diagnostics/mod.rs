//! Convergence diagnostics, and summaries whose Monte Carlo errors allow for autocorrelation.

mod autocovariance;
mod ranks;
mod split;
#[cfg(test)]
mod tests;

use rayon::prelude::*;
use windrow_dist::vector::sum_by;
use windrow_dist::{Level, McError, Summary};

use crate::draws::Draws;
use ranks::{NormalScores, Ranking};
use split::SplitChains;

/// Tail ESS is the smaller of the effective sizes for these two quantiles.
const TAILS: [f64; 2] = [0.05, 0.95];

/// One parameter's posterior summary, and whether to trust it.
///
/// It serialises as one flat object without the name, to stand under that name in a map.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ParameterSummary {
    /// The parameter's name.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub name: String,
    /// The summary of all chains' draws together.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub summary: Summary,
    /// How well the chains mixed.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub diagnostics: Diagnostics,
}

/// The diagnostics of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), "Rank-normalization, folding,
/// and localization: an improved R-hat for assessing convergence of MCMC", as ArviZ 1.3 computes them.
///
/// None of them is defined for a parameter whose draws are all equal. They do not depend on the unit,
/// from the smallest normal `f64` to the largest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Diagnostics {
    /// The larger of the rank-normalised and the folded split R-hat. Not defined for a single chain.
    /// Infinite when the chains differ but none moves; that serialises as the largest finite number, so that
    /// it still fails a reader's threshold in JSON, which has no infinity.
    #[cfg_attr(feature = "serde", serde(serialize_with = "serialize_capped"))]
    pub rhat: Option<f64>,
    /// The effective sample size of the rank-normalised draws.
    pub ess_bulk: Option<f64>,
    /// The smaller of the effective sample sizes for the 5% and 95% quantiles.
    pub ess_tail: Option<f64>,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: Option<f64>,
}

#[cfg(feature = "serde")]
fn serialize_capped<S: serde::Serializer>(value: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&value.map(|value| value.min(f64::MAX)), serializer)
}

impl Diagnostics {
    /// Chains agree when R-hat is below this.
    pub const RHAT_LIMIT: f64 = 1.01;

    /// The smaller of the bulk and tail effective sample sizes.
    pub fn get_min_ess(&self) -> Option<f64> {
        Some(self.ess_bulk?.min(self.ess_tail?))
    }

    /// Whether the chains agree and both effective sample sizes reach `min_ess`.
    ///
    /// A figure that is not defined does not count against a parameter.
    pub fn meets(&self, min_ess: f64) -> bool {
        self.rhat.is_none_or(|rhat| rhat < Self::RHAT_LIMIT)
            && self.get_min_ess().is_none_or(|ess| ess >= min_ess)
    }
}

impl Draws {
    /// Summarises and diagnoses every parameter, in parallel, with intervals at `level`.
    ///
    /// The Monte Carlo errors of each summary allow for the chains' autocorrelation.
    pub fn summarise(&self, level: Level) -> Vec<ParameterSummary> {
        summarise_parameters(self, level)
    }
}

fn summarise_parameters(draws: &Draws, level: Level) -> Vec<ParameterSummary> {
    let (chains, iterations) = (draws.chains(), draws.iterations());
    let scores = NormalScores::new(2 * chains * (iterations / 2));
    let parameters = draws.names().par_iter().zip(draws.columns());
    parameters
        .map_init(
            || (SplitChains::new(chains, iterations), Ranking::default()),
            |(split, ranking), (name, column)| {
                let (summary, diagnostics) = if column.iter().all(|&draw| draw == column[0]) {
                    (Summary::from_constant(column[0]), Diagnostics::default())
                } else {
                    summarise_column(column, level, &scores, split, ranking)
                };
                ParameterSummary { name: name.clone(), summary, diagnostics }
            },
        )
        .collect()
}

fn summarise_column(
    column: &[f64],
    level: Level,
    scores: &NormalScores,
    split: &mut SplitChains,
    ranking: &mut Ranking,
) -> (Summary, Diagnostics) {
    split.fill(column, |draw| draw);
    ranking.sort(split);
    ranking.write_scores(scores, split);
    let bulk = split.centre();
    let ess_bulk = split.compute_ess(bulk);
    ranking.write_folded_scores(scores, split);
    let rhat = bulk.rhat().max(split.centre().rhat());

    let sorted = ranking.merge_sorted(split.iterate_middle_draws(column));
    let mut quantiles = Quantiles { column, sorted, sizes: Vec::new() };
    let [low_tail, high_tail] = TAILS.map(|p| quantiles.compute_ess(p, split));
    let (low, high) = level.tail_probabilities();
    let [lower, median, upper] = [low, 0.5, high].map(|p| quantiles.estimate(p, split));
    let (mean, sd) = moments(column, sorted, split);

    let summary = Summary {
        mean: Some(mean.value),
        sd: Some(sd.value),
        median: median.value,
        lower: lower.value,
        upper: upper.value,
        mc_error: McError {
            mean: mean.error,
            sd: sd.error,
            median: median.error,
            lower: lower.error,
            upper: upper.error,
        },
    };
    let diagnostics = Diagnostics {
        rhat: (split.chains() > 1 && !rhat.is_nan()).then_some(rhat),
        ess_bulk: Some(ess_bulk),
        ess_tail: Some(low_tail.min(high_tail)),
        mcse_mean: Some(mean.error),
    };
    (summary, diagnostics)
}

/// A figure and its Monte Carlo standard error.
struct Estimate {
    value: f64,
    error: f64,
}

/// The mean and the standard deviation.
fn moments(column: &[f64], sorted: &[f64], split: &mut SplitChains) -> (Estimate, Estimate) {
    // In units of a power of two near the largest draw, fourth powers neither overflow nor vanish.
    let largest = sorted[0].abs().max(sorted[sorted.len() - 1].abs());
    let unit = largest.log2().floor().clamp(-1022.0, 1022.0).exp2();
    let per_unit = unit.recip();
    let origin = sorted[sorted.len() / 2] * per_unit;
    let shifted = |draw: f64| draw * per_unit - origin;

    let count = column.len() as f64;
    let mean = sum_by(column, shifted) / count;
    let square = |draw: f64| (shifted(draw) - mean).powi(2);
    let variance = sum_by(column, square) / count;
    let variance_of_squares = sum_by(column, |draw| (square(draw) - variance).powi(2)) / count;
    let sd = (variance * count / (count - 1.0)).sqrt();

    let mean_error = sd / split.compute_series_ess(column, shifted).sqrt();
    let sd_error = (variance_of_squares / split.compute_series_ess(column, square) / variance).sqrt() / 2.0;
    (
        Estimate { value: (origin + mean) * unit, error: mean_error * unit },
        Estimate { value: sd * unit, error: sd_error * unit },
    )
}

/// One parameter's quantiles.
struct Quantiles<'a> {
    column: &'a [f64],
    sorted: &'a [f64],
    /// Effective sizes by the number of draws up to the quantile: a 90% interval ends at the tail quantiles.
    sizes: Vec<(usize, f64)>,
}

impl Quantiles<'_> {
    /// Interpolates between order statistics (type 7 of Hyndman and Fan).
    fn at(&self, p: f64) -> f64 {
        let position = (self.sorted.len() - 1) as f64 * p;
        let (below, above) = (self.sorted[position.floor() as usize], self.sorted[position.ceil() as usize]);
        // Halving first keeps the gap finite.
        (below + (above / 2.0 - below / 2.0) * position.fract() * 2.0).min(above)
    }

    /// The effective size of the series that says whether each draw is at most the `p` quantile.
    fn compute_ess(&mut self, p: f64, split: &mut SplitChains) -> f64 {
        let quantile = self.at(p);
        let count = self.sorted.partition_point(|&draw| draw <= quantile);
        if let Some(&(_, size)) = self.sizes.iter().find(|&&(known, _)| known == count) {
            return size;
        }
        let size = split.compute_series_ess(self.column, |draw| if draw <= quantile { 1.0 } else { 0.0 });
        self.sizes.push((count, size));
        size
    }

    /// The error of the probability, times the slope of the quantile function. The slope is taken over two
    /// errors each way, which is steadier than over one and sees a nearby step of a discrete parameter.
    fn estimate(&mut self, p: f64, split: &mut SplitChains) -> Estimate {
        let error_of_p = (p * (1.0 - p) / self.compute_ess(p, split)).sqrt();
        let (from, to) = ((p - 2.0 * error_of_p).max(0.0), (p + 2.0 * error_of_p).min(1.0));
        let [below, value, above] = [from, p, to].map(|p| self.at(p));
        // Among tied draws the whole rise lies on one side of the window.
        let sides = if value == below || value == above { 2.0 } else { 1.0 };
        let weight = sides * error_of_p / (to - from);
        Estimate { value, error: (above * weight - below * weight).min(f64::MAX) }
    }
}

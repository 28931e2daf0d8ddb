//! Summary statistics of a distribution, with the Monte Carlo error of each.

use crate::error::{Error, check_probability};
use crate::level::Level;
use crate::outcome::check_values;

/// The location, scale and equal-tailed interval of one quantity.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Summary {
    /// The mean, or `None` if the distribution has none.
    pub mean: Option<f64>,
    /// The standard deviation, or `None` if the distribution has none.
    pub sd: Option<f64>,
    /// The median.
    pub median: f64,
    /// The lower end of the interval.
    pub lower: f64,
    /// The upper end of the interval.
    pub upper: f64,
    /// The Monte Carlo error of each statistic. Not serialised.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub mc_error: McError,
}

/// Monte Carlo standard errors of the statistics of a [`Summary`]; zero where one is exact.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct McError {
    /// Of the mean.
    pub mean: f64,
    /// Of the standard deviation.
    pub sd: f64,
    /// Of the median.
    pub median: f64,
    /// Of the interval's lower end.
    pub lower: f64,
    /// Of the interval's upper end.
    pub upper: f64,
}

/// A quantile's error is estimated from the draws within this many standard errors of its rank.
const RANK_WINDOW: f64 = 3.0;

impl Summary {
    /// Summarises independent draws, in linear time. One draw has no standard deviation.
    ///
    /// Quantiles are those of [`compute_quantiles`]. Their errors come from the spacing of the neighbouring
    /// order statistics, and the error of the standard deviation from the fourth moment, so none
    /// assumes normality.
    pub fn from_draws(draws: &[f64], level: Level) -> Result<Self, Error> {
        let count = draws.len() as f64;
        let (low, high) = level.tail_probabilities();
        let rank_error = |p: f64| (p * (1.0 - p) / count).sqrt();
        let windows = [low, 0.5, high].map(|p| {
            let half_width = RANK_WINDOW * rank_error(p);
            [(p - half_width).max(0.0), p, (p + half_width).min(1.0)]
        });
        let quantiles = compute_quantiles(&mut draws.to_vec(), windows.as_flattened())?;
        let [lower, median, upper] = [0, 1, 2].map(|i| {
            let [from, p, to] = windows[i];
            let (below, quantile, above) = (quantiles[3 * i], quantiles[3 * i + 1], quantiles[3 * i + 2]);
            // With tied draws the quantile moves by a whole step, and in one direction only.
            let side_factor = if quantile == below || quantile == above { 2.0 } else { 1.0 };
            (quantile, side_factor * (above - below) / (to - from) * rank_error(p))
        });
        let (mean, sd, kurtosis) = compute_moments(draws, median.0);
        Ok(Self {
            mean: Some(mean).filter(|mean| mean.is_finite()),
            sd: Some(sd).filter(|sd| draws.len() > 1 && sd.is_finite()),
            median: median.0,
            lower: lower.0,
            upper: upper.0,
            mc_error: McError {
                mean: sd / count.sqrt(),
                sd: sd / 2.0 * ((kurtosis - 1.0).max(0.0) / count).sqrt(),
                median: median.1,
                lower: lower.1,
                upper: upper.1,
            },
        })
    }

    /// The summary of a quantity known to be `value`.
    pub fn from_constant(value: f64) -> Self {
        let mc_error = McError::default();
        Self { mean: Some(value), sd: Some(0.0), median: value, lower: value, upper: value, mc_error }
    }

    /// The summary of the quantity times `factor`, as for a change of unit.
    #[must_use]
    pub fn scaled(&self, factor: f64) -> Self {
        let ordered = |lower, upper| if factor < 0.0 { (upper, lower) } else { (lower, upper) };
        let (magnitude, error) = (factor.abs(), self.mc_error);
        let (lower, upper) = ordered(self.lower * factor, self.upper * factor);
        let (lower_error, upper_error) = ordered(error.lower * magnitude, error.upper * magnitude);
        Self {
            mean: self.mean.map(|mean| mean * factor),
            sd: self.sd.map(|sd| sd * magnitude),
            median: self.median * factor,
            lower,
            upper,
            mc_error: McError {
                mean: error.mean * magnitude,
                sd: error.sd * magnitude,
                median: error.median * magnitude,
                lower: lower_error,
                upper: upper_error,
            },
        }
    }
}

/// The mean, sample standard deviation and kurtosis. Deviations are taken from `centre` and scaled by
/// the largest, so that equal draws give their exact value and fourth powers cannot overflow.
fn compute_moments(draws: &[f64], centre: f64) -> (f64, f64, f64) {
    let count = draws.len() as f64;
    let (sum, max_deviation) = draws.iter().fold((0.0, 0.0_f64), |(sum, max_deviation), x| {
        (sum + (x - centre), max_deviation.max((x - centre).abs()))
    });
    if max_deviation < f64::MIN_POSITIVE {
        return (centre, 0.0, 1.0);
    }
    let (mean, scale) = (centre + sum / count, max_deviation.recip());
    let (second, fourth) = draws.iter().fold((0.0, 0.0), |(second, fourth), x| {
        let square = ((x - mean) * scale).powi(2);
        (second + square, fourth + square * square)
    });
    (mean, max_deviation * (second / (count - 1.0)).sqrt(), count * fourth / (second * second))
}

/// The sample quantiles of `values` at each of `probabilities`, found by selection; `values` is reordered.
///
/// They interpolate between order statistics, as R and NumPy do by default.
pub fn compute_quantiles(values: &mut [f64], probabilities: &[f64]) -> Result<Vec<f64>, Error> {
    check_values(values)?;
    let last = (values.len() - 1) as f64;
    let positions = probabilities.iter().map(|&p| Ok(check_probability(p)? * last));
    let positions = positions.collect::<Result<Vec<f64>, Error>>()?;
    let mut ranks: Vec<usize> =
        positions.iter().flat_map(|position| [position.floor() as usize, position.ceil() as usize]).collect();
    ranks.sort_unstable();
    ranks.dedup();
    select_ranks(values, 0, &ranks);
    let interpolate = |position: &f64| {
        let (below, above) = (values[position.floor() as usize], values[position.ceil() as usize]);
        (below * (1.0 - position.fract()) + above * position.fract()).clamp(below, above)
    };
    Ok(positions.iter().map(interpolate).collect())
}

/// Moves the order statistic of each of the increasing `ranks` to its index; `values` starts at rank `first`.
fn select_ranks(values: &mut [f64], first: usize, ranks: &[usize]) {
    let middle = ranks.len() / 2;
    let Some(&rank) = ranks.get(middle) else { return };
    let (below, _, above) = values.select_nth_unstable_by(rank - first, f64::total_cmp);
    select_ranks(below, first, &ranks[..middle]);
    select_ranks(above, rank + 1, &ranks[middle + 1..]);
}

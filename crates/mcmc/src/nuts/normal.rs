//! The posterior of a normal distribution's mean and standard deviation.

use windrow_dist::Law;

use super::model::Model;

/// Independent normal values with unknown `mean` and `sd`, under any continuous or constant priors.
///
/// Without a stated prior, the mean's is flat and the sd's is proportional to 1/sd. Under both of those the
/// posterior of either parameter has a mean only from three values and a variance only from four, so compare
/// quantiles for smaller samples. A prior for the sd is truncated to positive values.
///
/// The sampler's coordinates are centred and scaled from the data and the priors, so the unit does not matter.
#[derive(Clone, Debug)]
pub struct NormalModel {
    count: f64,
    sample_mean: f64,
    /// The root mean square of the values' distances from their mean.
    scatter: f64,
    mean: Coordinate,
    sd: Coordinate,
}

/// Why values and priors do not make a [`NormalModel`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NormalModelError {
    /// This value is infinite or not a number.
    #[error("{0} is not a finite value; leave it out")]
    NotFinite(f64),
    /// There are this many values, and no two differ.
    #[error("no two of the {0} values differ, so their spread cannot be sampled; measure more")]
    NoSpread(usize),
    /// A prior has no density to take the gradient of.
    #[error("the prior {0} is discrete, and NUTS needs a continuous one such as normal or gamma")]
    DiscretePrior(Law),
    /// The prior for the sd allows no positive value.
    #[error("the prior {0} allows no positive sd; use one such as half-normal")]
    NoPositiveSd(Law),
}

impl NormalModel {
    /// The model for `values`, of which at least two must differ.
    pub fn new(
        values: &[f64],
        mean_prior: Option<Law>,
        sd_prior: Option<Law>,
    ) -> Result<Self, NormalModelError> {
        if let Some(&value) = values.iter().find(|value| !value.is_finite()) {
            return Err(NormalModelError::NotFinite(value));
        }
        if values.iter().all(|&value| value == values[0]) {
            return Err(NormalModelError::NoSpread(values.len()));
        }
        if let Some(prior) = sd_prior.filter(|prior| prior.support().1 <= 0.0) {
            return Err(NormalModelError::NoPositiveSd(prior));
        }
        let count = values.len() as f64;
        let sample_mean: f64 = values.iter().map(|value| value / count).sum();
        let scatter =
            values.iter().fold(0.0, |norm: f64, value| norm.hypot(value - sample_mean)) / count.sqrt();

        let sample_sd = scatter * (count / (count - 1.0)).sqrt();
        let mean = Coordinate::new(mean_prior, f64::NEG_INFINITY, sample_mean, sample_sd / count.sqrt())?;
        let sd = Coordinate::new(sd_prior, 0.0, sample_sd, sample_sd / (2.0 * count).sqrt())?;
        Ok(Self { count, sample_mean, scatter, mean, sd })
    }
}

impl Model for NormalModel {
    fn names(&self) -> Vec<String> {
        vec!["mean".into(), "sd".into()]
    }

    fn ln_density(&self, position: &[f64], gradient: &mut [f64]) -> f64 {
        let (mean, sd) = (self.mean.at(position[0]), self.sd.at(position[1]));
        let offset = (self.sample_mean - mean.value) / sd.value;
        let squares = self.count * (offset * offset + (self.scatter / sd.value).powi(2));
        // The prior 1/sd acts as one more factor of the likelihood's 1/sd.
        let power = self.count + f64::from(self.sd.prior.is_none());

        gradient[0] = mean.prior_slope + self.count * offset * (mean.slope / sd.value);
        gradient[1] = sd.prior_slope + (squares - power) * (sd.slope / sd.value);
        mean.ln_prior + sd.ln_prior - power * (sd.value / self.scatter).ln() - squares / 2.0
    }

    fn to_parameters(&self, position: &mut [f64]) {
        position[0] = self.mean.at(position[0]).value;
        position[1] = self.sd.at(position[1]).value;
    }
}

/// The values that a parameter may take, each with its own map from the real line.
#[derive(Clone, Copy, Debug)]
enum Range {
    Any,
    Above(f64),
    Between(f64, f64),
    Fixed(f64),
}

/// A parameter as a function of a sampler's coordinate: `centre + scale × coordinate`, mapped to its range.
#[derive(Clone, Debug)]
struct Coordinate {
    prior: Option<Law>,
    range: Range,
    centre: f64,
    scale: f64,
}

/// A parameter at one value of its coordinate. Slopes are with respect to the coordinate.
struct Point {
    value: f64,
    slope: f64,
    /// The log prior density of the coordinate, so with the map's Jacobian.
    ln_prior: f64,
    prior_slope: f64,
}

impl Coordinate {
    /// For a parameter above `floor`, which the data alone put at `estimate` ± `error`.
    fn new(prior: Option<Law>, floor: f64, estimate: f64, error: f64) -> Result<Self, NormalModelError> {
        let (low, high) = prior.map_or((floor, f64::INFINITY), |prior| prior.support());
        let (guess, width) = match prior {
            Some(_) if low == high => {
                return Ok(Self { prior, range: Range::Fixed(low), centre: 0.0, scale: 1.0 });
            }
            Some(prior) if prior.is_discrete() => return Err(NormalModelError::DiscretePrior(prior)),
            Some(prior) => pool_with_prior(&prior, estimate, error),
            None => (estimate, error),
        };
        let low = low.max(floor);
        let margin = width.min((high - low) / 4.0);
        let (above, below) = ((guess - low).max(margin), (high - guess).max(margin));
        let (range, centre, scale) = match (low.is_finite(), high.is_finite()) {
            (false, _) => (Range::Any, guess, width),
            (true, false) => (Range::Above(low), above.ln(), width / above),
            (true, true) => (Range::Between(low, high), (above / below).ln(), margin / above.min(below)),
        };
        Ok(Self { prior, range, centre, scale })
    }

    fn at(&self, coordinate: f64) -> Point {
        let line = self.centre + self.scale * coordinate;
        // The value, its slope, the log of that slope and the slope of that log, all along `line`.
        let (value, slope, ln_jacobian, jacobian_slope) = match self.range {
            Range::Any => (line, 1.0, 0.0, 0.0),
            Range::Above(low) => {
                let excess = line.exp();
                (low + excess, excess, line, 1.0)
            }
            Range::Between(low, high) => {
                let (share, rest) = (1.0 / (1.0 + (-line).exp()), 1.0 / (1.0 + line.exp()));
                (low + (high - low) * share, (high - low) * share * rest, (share * rest).ln(), rest - share)
            }
            // The coordinate is idle, and a standard normal keeps it from wandering.
            Range::Fixed(value) => {
                return Point {
                    value,
                    slope: 0.0,
                    ln_prior: -coordinate * coordinate / 2.0,
                    prior_slope: -coordinate,
                };
            }
        };
        let (ln_prior, prior_slope) = self
            .prior
            .map_or((0.0, 0.0), |prior| (prior.ln_density(value), prior.ln_density_derivative(value)));
        Point {
            value,
            slope: slope * self.scale,
            ln_prior: ln_prior + ln_jacobian,
            prior_slope: (prior_slope * slope + jacobian_slope) * self.scale,
        }
    }
}

/// Roughly where the posterior lies, and how wide it is: the update that would be exact for normal shapes.
fn pool_with_prior(prior: &Law, estimate: f64, error: f64) -> (f64, f64) {
    let Some((prior_mean, prior_sd)) = prior.mean().zip(prior.sd()).filter(|(_, sd)| sd.is_finite()) else {
        return (estimate, error);
    };
    let both = prior_sd.hypot(error);
    (estimate + (error / both).powi(2) * (prior_mean - estimate), error * (prior_sd / both))
}

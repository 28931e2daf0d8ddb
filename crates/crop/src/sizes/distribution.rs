//! One draw of a block's size distribution, and its division into classes.

use std::sync::LazyLock;

use windrow_dist::special::{ln_normal_density, normal_cdf};

use super::conversion::Line;
use super::warp::Warp;

/// One normal component of a mixture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Component {
    /// Its mixing weight.
    pub weight: f64,
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation.
    pub sd: f64,
}

/// From the mixing weight, the mean and the sd.
impl From<[f64; 3]> for Component {
    fn from([weight, mean, sd]: [f64; 3]) -> Self {
        Self { weight, mean, sd }
    }
}

/// A normal mixture for the Box–Cox transform of a relative length.
#[derive(Clone, Debug)]
pub(super) struct SizeDistribution {
    pub power: f64,
    pub components: Vec<Component>,
    /// Corrects the fractions of the classes. It barely changes the mean, which is computed without it.
    pub warp: Option<Warp>,
}

/// Takes a relative length as measured to a length at harvest, and from that to the other unit.
#[derive(Clone, Copy, Debug)]
pub(super) struct LengthMap {
    /// The length at harvest is `offset` + `scale` × the relative length.
    pub offset: f64,
    pub scale: f64,
    /// From the measured unit to that of the classes, if they differ.
    pub to_grade_unit: Option<Line>,
    /// From diameter to the cube root of the weight, if diameters were measured and the relation is known.
    pub to_weight: Option<Line>,
    /// Multiplies the length in the unit of the classes: the cube root of the stated factors on weight.
    pub stated_gain: f64,
}

impl LengthMap {
    /// In grams, or in an unknown unit if there are only diameters.
    fn compute_weight(&self, relative_length: f64) -> f64 {
        let length = (self.offset + self.scale * relative_length).max(f64::MIN_POSITIVE);
        self.to_weight.map_or(length, |line| line.apply(length)).powi(3)
    }
}

impl SizeDistribution {
    fn to_relative_length(&self, value: f64) -> f64 {
        let base = (1.0 + self.power * value).max(0.0);
        if self.power == 1.0 { base } else { base.powf(self.power.recip()) }
    }

    /// The mixture's cumulative probability at a transformed `value`, before the warp, to within 0.001.
    ///
    /// It is read from a table, since it is needed for every fruit in every sweep.
    pub fn approximate_cdf(&self, value: f64) -> f64 {
        const STEPS_PER_SD: f64 = 256.0;
        const CENTRE: usize = 1024;
        static TABLE: LazyLock<[f64; 2 * CENTRE]> = LazyLock::new(|| {
            std::array::from_fn(|index| normal_cdf((index as f64 + 0.5 - CENTRE as f64) / STEPS_PER_SD))
        });
        let look_up = |z: f64| TABLE[((z * STEPS_PER_SD + CENTRE as f64) as usize).min(2 * CENTRE - 1)];
        self.components.iter().map(|own| own.weight * look_up((value - own.mean) / own.sd)).sum()
    }

    /// The mean weight of a fruit, by three-point Gauss–Hermite quadrature in each component.
    pub fn compute_mean_weight(&self, map: &LengthMap) -> f64 {
        const NODES: [(f64, f64); 3] =
            [(-1.732_050_807_568_877, 1.0 / 6.0), (0.0, 2.0 / 3.0), (1.732_050_807_568_877, 1.0 / 6.0)];
        let integrate = |Component { weight, mean, sd }: &Component| {
            let terms =
                NODES.map(|(z, mass)| mass * map.compute_weight(self.to_relative_length(mean + sd * z)));
            weight * terms.iter().sum::<f64>()
        };
        let lognormal_correction = map.to_weight.map_or(1.0, |line| (4.5 * line.residual_sd.powi(2)).exp());
        lognormal_correction * self.components.iter().map(integrate).sum::<f64>()
    }

    /// For each interval below, between and above `edges`, its fraction of the fruit and of their weight.
    pub fn split(&self, map: &LengthMap, edges: &[f64], fractions: &mut Vec<[f64; 2]>) {
        /// Below this probability, an interval's truncated moments are lost to rounding.
        const MIN_PROBABILITY: f64 = 1e-10;
        let to_value = |edge: &f64| {
            let length = edge / map.stated_gain;
            let relative =
                (map.to_grade_unit.map_or(length, |line| line.invert(length)) - map.offset) / map.scale;
            (relative.max(0.0).powf(self.power) - 1.0) / self.power
        };
        let values: Vec<f64> = edges.iter().map(to_value).collect();
        fractions.clear();
        fractions.resize(edges.len() + 1, [0.0; 2]);
        for &Component { weight, mean, sd } in &self.components {
            // The scatter of one unit around the other widens the component.
            let sd = map.to_grade_unit.map_or(sd, |line| {
                let relative = self.to_relative_length(mean);
                let derivative =
                    (relative + map.offset / map.scale) * relative.max(1e-3).powf(self.power - 1.0);
                sd.hypot(derivative * line.residual_sd / line.slope)
            });
            // The standard normal's CDF, density, and z times density at an edge.
            let evaluate = |value: &f64| {
                let z = (value - mean) / sd;
                let density = ln_normal_density(z).exp();
                [normal_cdf(z), density, z * density]
            };
            let mut lower = [0.0; 3];
            for (upper, sums) in
                values.iter().map(evaluate).chain([[1.0, 0.0, 0.0]]).zip(fractions.iter_mut())
            {
                let probability = upper[0] - lower[0];
                if probability > MIN_PROBABILITY {
                    // Two nodes with the mean and variance of the truncated normal.
                    let centre = (lower[1] - upper[1]) / probability;
                    let radius =
                        (1.0 + (lower[2] - upper[2]) / probability - centre * centre).max(0.0).sqrt();
                    let weigh = |z: f64| map.compute_weight(self.to_relative_length(mean + sd * z));
                    sums[0] += weight * probability;
                    sums[1] += weight * probability * (weigh(centre - radius) + weigh(centre + radius));
                }
                lower = upper;
            }
        }
        if let Some(warp) = &self.warp {
            let mut lower = 0.0;
            for sums in fractions.iter_mut().filter(|sums| sums[0] > 0.0) {
                let upper = lower + sums[0];
                let ratio = (warp.apply(upper) - warp.apply(lower)) / sums[0];
                (*sums, lower) = (sums.map(|sum| ratio * sum), upper);
            }
        }
        for quantity in 0..2 {
            let total = fractions.iter().map(|sums| sums[quantity]).sum::<f64>().max(f64::MIN_POSITIVE);
            fractions.iter_mut().for_each(|sums| sums[quantity] /= total);
        }
    }
}

//! Johnson's SU distribution: a skewed, heavy-tailed transform of a standard normal z.
//!
//! x = median + scale × (sinh(tail × z) + skew × (cosh(tail × z) − 1)) / tail
//!
//! It tends to the normal as `tail` goes to 0, and to a shifted lognormal or its mirror image as `skew` goes to
//! ±1. It always has one mode.

use windrow_dist::special::{LN_SQRT_2PI, normal_cdf};
use windrow_dist::vector;

use super::component::{
    Bend, ComponentFamily, ComponentParameters, DataScale, FamilySpec, Moments, REAL, Support,
};
use super::nodes::{Node, Nodes, map_nodes};
use super::normal::orient_tails;
use super::prior::Prior;

const PRIOR_MEDIAN_TAIL: f64 = 0.6;

pub struct Skewed;

impl ComponentFamily for Skewed {
    fn spec(&self) -> &'static FamilySpec {
        &FamilySpec {
            name: "skewed",
            display_name: "skewed",
            description: "A component's skew runs from -1 to 1, and its tail is 0 for a normal.",
            support: Support::Real,
            parameter_names: &["median", "scale", "skew", "tail"],
            can_share_spread: false,
            common_slot: None,
        }
    }

    fn create_priors(&self, scale: &DataScale) -> Vec<Prior> {
        vec![
            scale.create_location_prior(REAL),
            scale.create_scale_prior(),
            Prior::cauchy(0.0, 2.0, (-1.0, 1.0)),
            Prior::log_logistic(PRIOR_MEDIAN_TAIL, 3.0, (0.05, 3.0)).valid_on((1e-6, 10.0)),
        ]
    }

    fn prepare_node(&self, value: f64, _: f64) -> Node {
        Node { value, auxiliary: 0.0, constant: -LN_SQRT_2PI }
    }

    fn write_ln_densities(
        &self,
        nodes: &Nodes,
        [median, scale, skew, tail]: ComponentParameters,
        out: &mut [f64],
    ) {
        let (slope, core, ln_scale) = (tail / scale, (1.0 - skew) * (1.0 + skew), scale.ln());
        let (curvature, above, below) = (0.5 / (tail * tail), (1.0 + skew).recip(), (1.0 - skew).recip());
        map_nodes!(nodes, out, |value, _unused, constant| {
            let position = (value - median) * slope + skew;
            let root = (position * position + core).sqrt();
            // e^(tail × z) above the centre and its reciprocal below, so that nothing cancels.
            let ln_power = vector::ln(
                position.simd_gt(0.0).select((root + position) * above, (root - position) * below),
            );
            constant - ln_scale - ln_power * ln_power * curvature - vector::ln(root)
        });
    }

    fn compute_tails(
        &self,
        [median, scale, skew, tail]: ComponentParameters,
        value: f64,
        _: f64,
    ) -> (f64, f64) {
        let position = (value - median) * tail / scale + skew;
        let root = (position * position + (1.0 - skew) * (1.0 + skew)).sqrt();
        let ln_power = ((root + position.abs()) / (1.0 + skew * position.signum())).ln();
        orient_tails(normal_cdf(-(ln_power / tail).abs()), value < median)
    }

    fn compute_moments(&self, [median, scale, skew, tail]: ComponentParameters, _: f64) -> (f64, f64) {
        let (excess, square) = ((tail * tail).exp_m1(), skew * skew);
        let variance = 0.5 * excess * ((1.0 + square) * (1.0 + excess) + 1.0 - square);
        (median + scale * skew * (0.5 * tail * tail).exp_m1() / tail, scale * variance.sqrt() / tail)
    }

    fn match_moments(&self, moments: &Moments) -> ComponentParameters {
        // A lognormal's skewness is about 3 × tail while that is small.
        let (skew, tail) =
            (0.9 * moments.skewness.tanh(), (moments.skewness.abs() / 3.0).asinh().clamp(0.4, 1.2));
        let (shift, sd) = self.compute_moments([0.0, 1.0, skew, tail], 1.0);
        let scale = moments.variance.sqrt() / sd;
        [if scale.is_finite() { moments.mean - scale * shift } else { moments.mean }, scale, skew, tail]
    }

    fn locate_bends(&self, [median, scale, skew, tail]: ComponentParameters) -> [Bend; 2] {
        // With a strong skew, the density is nearly a lognormal's whose threshold is here.
        let threshold = median - scale * skew / tail;
        let max_width = scale * (1.0 - skew * skew).sqrt() / tail.max(1.0);
        [Bend::around(median, 0.5 * scale), Bend { lower: threshold, upper: threshold, max_width }]
    }
}

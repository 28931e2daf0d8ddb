//! Symmetric measurements with heavy tails.

use windrow_dist::special::{ln_gamma, student_t_cdf};
use windrow_dist::vector;

use super::component::{
    Bend, ComponentFamily, ComponentParameters, DataScale, FamilySpec, Moments, REAL, Support,
};
use super::nodes::{Node, Nodes, map_nodes};
use super::normal::orient_tails;
use super::prior::Prior;

/// Above this many degrees of freedom, a component has an sd.
const MIN_DEGREES: f64 = 2.0;
const PRIOR_MEDIAN_DEGREES: f64 = 5.0;

pub struct StudentT;

impl ComponentFamily for StudentT {
    fn spec(&self) -> &'static FamilySpec {
        &FamilySpec {
            name: "student-t",
            display_name: "Student t",
            description: "The fewer the degrees of freedom, the heavier the tails.",
            support: Support::Real,
            parameter_names: &["mean", "scale", "degrees"],
            can_share_spread: false,
            common_slot: Some(2),
        }
    }

    fn create_priors(&self, scale: &DataScale) -> Vec<Prior> {
        let degrees = Prior::log_logistic(PRIOR_MEDIAN_DEGREES, 1.5, (MIN_DEGREES, 100.0));
        vec![
            scale.create_location_prior(REAL),
            scale.create_scale_prior(),
            degrees.valid_on((MIN_DEGREES, 1e6)),
        ]
    }

    fn prepare_node(&self, value: f64, _: f64) -> Node {
        Node { value, auxiliary: 0.0, constant: -0.5 * std::f64::consts::PI.ln() }
    }

    fn write_ln_densities(
        &self,
        nodes: &Nodes,
        [mean, scale, degrees, _]: ComponentParameters,
        out: &mut [f64],
    ) {
        let (power, inverse_width) = (0.5 * (degrees + 1.0), (scale * degrees.sqrt()).recip());
        let ln_normaliser = ln_gamma(power) - ln_gamma(0.5 * degrees) + inverse_width.ln();
        map_nodes!(nodes, out, |value, _unused, constant| {
            let ratio = (value - mean) * inverse_width;
            constant + ln_normaliser - vector::ln(ratio * ratio + 1.0) * power
        });
    }

    fn compute_tails(
        &self,
        [mean, scale, degrees, _]: ComponentParameters,
        value: f64,
        _: f64,
    ) -> (f64, f64) {
        orient_tails(student_t_cdf(-((value - mean) / scale).abs(), degrees), value < mean)
    }

    fn compute_moments(&self, [mean, scale, degrees, _]: ComponentParameters, _: f64) -> (f64, f64) {
        (mean, scale * (degrees / (degrees - 2.0)).sqrt())
    }

    fn match_moments(&self, moments: &Moments) -> ComponentParameters {
        [
            moments.mean,
            (moments.variance * (1.0 - 2.0 / PRIOR_MEDIAN_DEGREES)).sqrt(),
            PRIOR_MEDIAN_DEGREES,
            0.0,
        ]
    }

    fn locate_bends(&self, [mean, scale, ..]: ComponentParameters) -> [Bend; 2] {
        // A power-law tail is smooth at the scale of its distance from the mean.
        [Bend { lower: mean - scale, upper: mean + scale, ..Bend::around(mean, scale) }; 2]
    }
}

//! Symmetric measurements with a flat top: density ∝ exp(−|(x − mean) / width|^power).
//!
//! It is the normal at a power of 2, and tends to the uniform. Normal components would trace such a
//! population with ripples.

use windrow_dist::special::{gamma_survival, ln_gamma};
use windrow_dist::vector;

use super::component::{
    Bend, ComponentFamily, ComponentParameters, DataScale, FamilySpec, Moments, REAL, Support,
};
use super::nodes::{Node, Nodes, exp_saturating, map_nodes};
use super::normal::orient_tails;
use super::prior::Prior;

const PRIOR_MEDIAN_POWER: f64 = 5.0;

fn compute_width([_, sd, power, _]: ComponentParameters) -> f64 {
    sd * (0.5 * (ln_gamma(power.recip()) - ln_gamma(3.0 / power))).exp()
}

pub struct GeneralisedNormal;

impl ComponentFamily for GeneralisedNormal {
    fn spec(&self) -> &'static FamilySpec {
        &FamilySpec {
            name: "generalised-normal",
            display_name: "generalised normal",
            description: "The power is 2 for a normal, and higher for a flatter top.",
            support: Support::Real,
            parameter_names: &["mean", "sd", "power"],
            can_share_spread: false,
            common_slot: Some(2),
        }
    }

    fn create_priors(&self, scale: &DataScale) -> Vec<Prior> {
        let power = Prior::log_logistic(PRIOR_MEDIAN_POWER, 1.0, (2.0, 100.0)).valid_on((0.5, 1000.0));
        vec![scale.create_location_prior(REAL), scale.create_scale_prior(), power]
    }

    fn prepare_node(&self, value: f64, _: f64) -> Node {
        Node { value, auxiliary: 0.0, constant: 0.0 }
    }

    fn write_ln_densities(&self, nodes: &Nodes, parameters: ComponentParameters, out: &mut [f64]) {
        let ([mean, _, power, _], inverse_width) = (parameters, compute_width(parameters).recip());
        let compute_ln_peak = (0.5 * inverse_width).ln() - ln_gamma(1.0 + power.recip());
        map_nodes!(nodes, out, |value, _unused, _constant| {
            let distance = ((value - mean) * inverse_width).abs().max(1e-300);
            -exp_saturating(vector::ln(distance) * power) + compute_ln_peak
        });
    }

    fn compute_tails(&self, parameters: ComponentParameters, value: f64, _: f64) -> (f64, f64) {
        let ([mean, _, power, _], width) = (parameters, compute_width(parameters));
        let distance = (value - mean).abs() / width;
        // On the flat top the power underflows, and the density is constant.
        let outer = match distance.powf(power) {
            ..1e-12 => 1.0 - distance / ln_gamma(1.0 + power.recip()).exp(),
            scaled => gamma_survival(scaled, power.recip()),
        };
        orient_tails(0.5 * outer, value < mean)
    }

    fn compute_moments(&self, [mean, sd, ..]: ComponentParameters, _: f64) -> (f64, f64) {
        (mean, sd)
    }

    fn match_moments(&self, moments: &Moments) -> ComponentParameters {
        [moments.mean, moments.variance.sqrt(), PRIOR_MEDIAN_POWER, 0.0]
    }

    fn locate_bends(&self, parameters: ComponentParameters) -> [Bend; 2] {
        let ([mean, _, power, _], width) = (parameters, compute_width(parameters));
        // Between these distances the log density falls from −0.1 to −8.
        let [inner, outer] = [0.1, 8.0].map(|fall: f64| width * fall.powf(power.recip()));
        let max_width = 1.8 * width / power;
        [
            Bend { lower: mean - outer, upper: mean - inner, max_width },
            Bend { lower: mean + inner, upper: mean + outer, max_width },
        ]
    }
}

//! The chain's updates of the variety effects and of the slope on the expected crop.

use windrow_dist::variate::{sample_gamma, sample_normal};

use super::chain::{Chain, LN_MEAN, OPTIMAL_STEP, accept_ratio};
use super::effects::{Effects, Loadings};
use super::priors::{EXPECTED_MEAN_SLOPE, MAX_VARIETY_SD, Normal, VARIETY_SD_DEGREES_OF_FREEDOM};

impl Chain<'_> {
    pub(super) fn update_effects(&mut self, parameter: usize) {
        let mut effects = std::mem::take(&mut self.effects);
        if let Some(loadings) = effects.slope_loadings.as_ref().filter(|_| parameter == LN_MEAN) {
            self.update_effect(&mut effects.slope, loadings, parameter, EXPECTED_MEAN_SLOPE);
        }
        if effects.varieties.len() > 1 {
            let prior = Normal { mean: 0.0, sd: effects.variety_sds[parameter] };
            for (variety, loadings) in effects.varieties.iter_mut().zip(&effects.variety_loadings) {
                self.update_effect(&mut variety[parameter], loadings, parameter, prior);
            }
            self.recenter_varieties(&mut effects, parameter);
            self.update_variety_sd(&mut effects, parameter);
        }
        self.effects = effects;
    }

    /// A Gibbs draw given the strata's parameters, and then a Metropolis step that moves them along with the effect.
    fn update_effect(&mut self, effect: &mut f64, loadings: &Loadings, parameter: usize, prior: Normal) {
        let prior_precision = prior.sd.powi(-2);
        let (mut precision, mut score) = (prior_precision, prior_precision * (prior.mean - *effect));
        // The likelihoods' precision does not depend on the parameter that moves, so the proposal is symmetric.
        let mut proposal_precision = prior_precision;
        for &(stratum, loading) in loadings {
            let state = &self.states[stratum];
            let (means, sds) = self.hyperparameters.get_class(state.is_outlier, self.priors);
            let weight = loading * sds[parameter].powi(-2);
            precision += weight * loading;
            score += weight * (state.compute_residuals()[parameter] - means[parameter]);
            let sample_size = self.likelihoods[stratum].statistics.sample_size;
            proposal_precision +=
                loading * loading * if parameter == LN_MEAN { state.terms.shape } else { sample_size };
        }
        let change = score / precision + sample_normal(&mut self.rng) / precision.sqrt();
        *effect += change;

        let step = OPTIMAL_STEP / proposal_precision.sqrt() * sample_normal(&mut self.rng);
        let mut ln_ratio = -prior_precision * step * (*effect - prior.mean + 0.5 * step);
        for &(stratum, loading) in loadings {
            let state = &mut self.states[stratum];
            state.offsets[parameter] += loading * change;
            let mut parameters = state.parameters;
            parameters[parameter] += loading * step;
            let mut proposal = state.move_to(parameters, &self.likelihoods[stratum]);
            proposal.offsets[parameter] += loading * step;
            ln_ratio += proposal.ln_likelihood - state.ln_likelihood;
            self.proposed_states[stratum] = proposal;
        }
        if accept_ratio(ln_ratio.exp(), &mut self.rng) {
            *effect += step;
            loadings.iter().for_each(|&(stratum, _)| self.states[stratum] = self.proposed_states[stratum]);
        }
    }

    /// Moves a common part between the varieties and the farm's location. The strata depend only on their sum.
    fn recenter_varieties(&mut self, effects: &mut Effects, parameter: usize) {
        let count = effects.varieties.len() as f64;
        let mean = effects.varieties.iter().map(|variety| variety[parameter]).sum::<f64>() / count;
        let shift = mean + effects.variety_sds[parameter] / count.sqrt() * sample_normal(&mut self.rng);
        let location = self.hyperparameters.locations[parameter];
        let ln_ratio =
            self.ln_location_prior(parameter, location + shift) - self.ln_location_prior(parameter, location);
        if accept_ratio(ln_ratio.exp(), &mut self.rng) {
            self.hyperparameters.locations[parameter] += shift;
            effects.varieties.iter_mut().for_each(|variety| variety[parameter] -= shift);
            self.states.iter_mut().for_each(|state| state.offsets[parameter] -= shift);
        }
    }

    /// A conjugate draw, which is rejected outside the support.
    fn update_variety_sd(&mut self, effects: &mut Effects, parameter: usize) {
        let degrees_of_freedom = VARIETY_SD_DEGREES_OF_FREEDOM + effects.varieties.len() as f64;
        let squares = VARIETY_SD_DEGREES_OF_FREEDOM * self.priors.variety_sd_scales[parameter].powi(2)
            + effects.varieties.iter().map(|variety| variety[parameter].powi(2)).sum::<f64>();
        let sd = (0.5 * squares / sample_gamma(0.5 * degrees_of_freedom, &mut self.rng)).sqrt();
        if sd <= MAX_VARIETY_SD {
            effects.variety_sds[parameter] = sd;
        }
    }
}

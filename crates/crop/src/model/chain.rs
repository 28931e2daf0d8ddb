//! A Markov chain over the parameters of several strata and their hyperparameters.
//!
//! Each sweep updates the hyperparameters twice: with the strata's parameters held fixed, which mixes well when
//! samples are large, and with their standardised effects held fixed, which mixes well when samples are small.

use rand::RngExt;
use windrow_dist::variate::{sample_beta, sample_gamma, sample_normal};
use windrow_sim::Stream;

use super::effects::Effects;
use super::likelihood::{StratumLikelihood, Terms};
use super::priors::{MAX_LN_MEAN_SD, Priors};
use super::statistics::StratumStatistics;

/// The indices of a stratum's two parameters.
pub(super) const LN_MEAN: usize = 0;
pub(super) const LN_CV: usize = 1;

const WARM_UP_SWEEPS: usize = 150;
/// The optimal acceptance rate of a one-dimensional random walk, and its step in standard deviations.
const TARGET_ACCEPTANCE_RATE: f64 = 0.44;
pub(super) const OPTIMAL_STEP: f64 = 2.4;

#[derive(Clone, Copy, Debug)]
pub(super) struct StratumState {
    pub parameters: [f64; 2],
    /// Those of the current CV.
    pub terms: Terms,
    /// The sum of the [`Effects`] on each parameter.
    pub offsets: [f64; 2],
    pub is_outlier: bool,
    pub ln_likelihood: f64,
}

impl StratumState {
    /// The parameters less their offsets.
    #[inline]
    pub fn compute_residuals(&self) -> [f64; 2] {
        [LN_MEAN, LN_CV].map(|index| self.parameters[index] - self.offsets[index])
    }

    /// The state at other parameters. Its likelihood is zero outside the support of the CV.
    #[inline]
    pub fn move_to(&self, parameters: [f64; 2], likelihood: &StratumLikelihood) -> Self {
        let is_same_cv = parameters[LN_CV] == self.parameters[LN_CV];
        match if is_same_cv { Some(self.terms) } else { likelihood.get_terms(parameters[LN_CV]) } {
            Some(terms) => Self {
                parameters,
                terms,
                ln_likelihood: likelihood.evaluate_at(parameters[LN_MEAN], &terms),
                ..*self
            },
            None => Self { ln_likelihood: f64::NEG_INFINITY, ..*self },
        }
    }
}

/// The distribution of strata: a mixture of ordinary ones and outliers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hyperparameters {
    pub locations: [f64; 2],
    sds: [f64; 2],
    outlier_probability: f64,
}

impl Hyperparameters {
    /// The mean and sd of each parameter in one class of strata.
    pub fn get_class(&self, is_outlier: bool, priors: &Priors) -> ([f64; 2], [f64; 2]) {
        if !is_outlier {
            return (self.locations, self.sds);
        }
        let ln_mean = priors.outlier_ln_mean;
        (
            [self.locations[LN_MEAN] + ln_mean.mean, self.locations[LN_CV]],
            [ln_mean.sd, priors.outlier_ln_cv_sd],
        )
    }

    /// The parameters of a new stratum with these `offsets`.
    #[inline]
    pub fn sample_stratum(&self, offsets: [f64; 2], priors: &Priors, rng: &mut Stream) -> [f64; 2] {
        let (means, sds) = self.get_class(rng.random::<f64>() < self.outlier_probability, priors);
        [LN_MEAN, LN_CV].map(|index| means[index] + offsets[index] + sds[index] * sample_normal(rng))
    }
}

/// The density of a stratum's parameters under fixed hyperparameters, by class.
struct ClassDensities([([f64; 2], [f64; 2], f64); 2]);

impl ClassDensities {
    fn new(hyperparameters: &Hyperparameters, priors: &Priors) -> Self {
        let outlier = hyperparameters.outlier_probability;
        Self([(false, 1.0 - outlier), (true, outlier)].map(|(is_outlier, probability)| {
            let (means, sds) = hyperparameters.get_class(is_outlier, priors);
            (means, sds.map(f64::recip), probability / (sds[0] * sds[1]))
        }))
    }

    /// The terms of the ordinary class and of the outliers, up to a constant.
    #[inline]
    fn evaluate_at(&self, parameters: [f64; 2]) -> [f64; 2] {
        self.0.map(|(means, inverse_sds, scale)| {
            let [a, b] = [0, 1].map(|index| (parameters[index] - means[index]) * inverse_sds[index]);
            scale * (-0.5 * (a * a + b * b)).exp()
        })
    }
}

pub(super) struct Chain<'a> {
    pub likelihoods: &'a [StratumLikelihood],
    pub priors: &'a Priors,
    pub effects: Effects,
    pub hyperparameters: Hyperparameters,
    pub states: Vec<StratumState>,
    pub proposed_states: Vec<StratumState>,
    /// For each parameter, the steps of the non-centered updates of its location and of its log sd.
    step_sizes: [[f64; 2]; 2],
    sweep_count: usize,
    pub rng: Stream,
}

#[inline]
pub(super) fn accept_ratio(ratio: f64, rng: &mut Stream) -> bool {
    rng.random::<f64>() < ratio
}

impl<'a> Chain<'a> {
    /// Starts at the sample statistics, and warms up. `strata` includes the unsampled ones, which have no likelihood.
    pub fn new(
        likelihoods: &'a [StratumLikelihood],
        strata: &[StratumStatistics],
        priors: &'a Priors,
        rng: Stream,
    ) -> Self {
        let squared_cvs: Vec<f64> =
            likelihoods.iter().filter_map(|own| Some(own.statistics.cv?.powi(2))).collect();
        let prior_squared_cv = (2.0 * priors.ln_cv.mean).exp();
        let pooled = (prior_squared_cv + squared_cvs.iter().sum::<f64>()) / (1 + squared_cvs.len()) as f64;
        let ln_cv = (0.5 * pooled.ln()).clamp(-4.0, 2.0);
        let initialize = |likelihood: &StratumLikelihood| {
            let ln_mean = likelihood.detection_limit.unwrap_or(likelihood.statistics.mean).ln();
            let unset = StratumState {
                parameters: [f64::NAN; 2],
                terms: Terms::default(),
                offsets: [0.0; 2],
                is_outlier: false,
                ln_likelihood: 0.0,
            };
            unset.move_to([ln_mean, ln_cv], likelihood)
        };
        let states: Vec<_> = likelihoods.iter().map(initialize).collect();
        let stratum_count = states.len() as f64;
        let ln_mean = states.iter().map(|state| state.parameters[LN_MEAN]).sum::<f64>() / stratum_count;
        let mut chain = Self {
            likelihoods,
            priors,
            effects: Effects::new(likelihoods.iter().map(|own| own.statistics), strata),
            hyperparameters: Hyperparameters {
                locations: [ln_mean, ln_cv],
                sds: [1.0, 0.3],
                outlier_probability: 0.05,
            },
            proposed_states: states.clone(),
            states,
            step_sizes: [[stratum_count.sqrt().recip(); 2]; 2],
            sweep_count: 0,
            rng,
        };
        (0..WARM_UP_SWEEPS).for_each(|_| chain.run_sweep());
        chain
    }

    pub fn run_sweep(&mut self) {
        // The totals depend mostly on the means, so only every other sweep has steps for the CVs alone.
        let parameters: &[usize] =
            if self.sweep_count.is_multiple_of(2) { &[LN_MEAN] } else { &[LN_CV, LN_MEAN] };
        self.update_strata(parameters);
        for &parameter in parameters {
            self.update_effects(parameter);
            self.update_centered(parameter);
            self.update_non_centered(parameter, false);
            self.update_non_centered(parameter, true);
        }
        let outlier_count = self.states.iter().filter(|state| state.is_outlier).count() as f64;
        let [alpha, beta] = self.priors.outlier_fraction;
        self.hyperparameters.outlier_probability = sample_beta(
            alpha + outlier_count,
            beta + self.states.len() as f64 - outlier_count,
            &mut self.rng,
        );
        self.sweep_count += 1;
    }

    /// For each stratum, with its class summed out: a proposal from the prior, and one for each `updated` parameter.
    /// Then a draw of its class.
    fn update_strata(&mut self, updated: &[usize]) {
        let (hyperparameters, rng) = (self.hyperparameters, &mut self.rng);
        let densities = ClassDensities::new(&hyperparameters, self.priors);
        // Outliers need longer steps than ordinary strata, and the step may not depend on the current class.
        let is_outlier_sweep = self.sweep_count % 8 == 3;
        let ln_cv_precision = hyperparameters.get_class(is_outlier_sweep, self.priors).1[LN_CV].powi(-2);
        for (state, likelihood) in self.states.iter_mut().zip(self.likelihoods) {
            let from_prior =
                state.move_to(hyperparameters.sample_stratum(state.offsets, self.priors, rng), likelihood);
            if accept_ratio((from_prior.ln_likelihood - state.ln_likelihood).exp(), rng) {
                *state = from_prior;
            }
            let mut density = densities.evaluate_at(state.compute_residuals());
            for &parameter in updated {
                let mut parameters = state.parameters;
                let is_from_likelihood = parameter == LN_MEAN && likelihood.detection_limit.is_none();
                if is_from_likelihood {
                    let Terms { shape, ln_center, .. } = state.terms;
                    parameters[LN_MEAN] =
                        ln_center + (shape / sample_gamma(shape, rng).max(f64::MIN_POSITIVE)).ln();
                } else {
                    let precision = match parameter {
                        LN_CV => ln_cv_precision + likelihood.statistics.sample_size,
                        // Below the detection limit the likelihood has a narrow peak beside a wide plateau.
                        _ if rng.random() => state.terms.shape,
                        _ => 1.0,
                    };
                    parameters[parameter] += OPTIMAL_STEP / precision.sqrt() * sample_normal(rng);
                }
                let proposal = state.move_to(parameters, likelihood);
                let proposed_density = densities.evaluate_at(proposal.compute_residuals());
                // A proposal from the likelihood cancels it.
                let likelihood_ratio = if is_from_likelihood {
                    1.0
                } else {
                    (proposal.ln_likelihood - state.ln_likelihood).exp()
                };
                let prior_ratio = (proposed_density[0] + proposed_density[1]) / (density[0] + density[1]);
                if accept_ratio(likelihood_ratio * prior_ratio, rng) {
                    (*state, density) = (proposal, proposed_density);
                }
            }
            state.is_outlier = accept_ratio(density[1] / (density[0] + density[1]), rng);
        }
    }

    /// The log prior density of a parameter's location. That of the log mean is flat.
    pub fn ln_location_prior(&self, parameter: usize, location: f64) -> f64 {
        if parameter == LN_CV { self.priors.ln_density_of_ln_cv(location) } else { 0.0 }
    }

    /// The log prior density of the log of a parameter's sd among ordinary strata.
    fn ln_sd_prior(&self, parameter: usize, sd: f64) -> f64 {
        match parameter {
            LN_CV => sd.ln() - 0.5 * (sd / self.priors.ln_cv_sd_scale).powi(2),
            _ if sd > MAX_LN_MEAN_SD => f64::NEG_INFINITY,
            _ => (sd / (1.0 + (sd / self.priors.ln_mean_sd_scale).powi(2))).ln(),
        }
    }

    /// Updates a parameter's location and sd given its value in every stratum.
    fn update_centered(&mut self, parameter: usize) {
        let (mut precision, mut weighted_sum) = (0.0, 0.0);
        for state in &self.states {
            let (means, sds) = self.hyperparameters.get_class(state.is_outlier, self.priors);
            let weight = sds[parameter].powi(-2);
            precision += weight;
            weighted_sum += weight * (state.compute_residuals()[parameter] - means[parameter]);
        }
        let current = self.hyperparameters.locations[parameter];
        let proposal = current + weighted_sum / precision + sample_normal(&mut self.rng) / precision.sqrt();
        let ln_ratio =
            self.ln_location_prior(parameter, proposal) - self.ln_location_prior(parameter, current);
        let location = if accept_ratio(ln_ratio.exp(), &mut self.rng) { proposal } else { current };
        self.hyperparameters.locations[parameter] = location;

        let ordinary = self.states.iter().filter(|state| !state.is_outlier);
        let (count, squares) = ordinary.fold((0.0, 0.0), |(count, squares), state| {
            (count + 1.0, squares + (state.compute_residuals()[parameter] - location).powi(2))
        });
        let current = self.hyperparameters.sds[parameter];
        let step = OPTIMAL_STEP / f64::sqrt(2.0 * count + 1.0) * sample_normal(&mut self.rng);
        let proposal = current * step.exp();
        let ln_ratio =
            self.ln_sd_prior(parameter, proposal) - self.ln_sd_prior(parameter, current) - count * step
                + 0.5 * squares * (current.powi(-2) - proposal.powi(-2));
        if accept_ratio(ln_ratio.exp(), &mut self.rng) {
            self.hyperparameters.sds[parameter] = proposal;
        }
    }

    /// Shifts a parameter's location, or scales its sd, together with its value in every stratum.
    fn update_non_centered(&mut self, parameter: usize, is_scaling: bool) {
        let step = self.step_sizes[parameter][usize::from(is_scaling)] * sample_normal(&mut self.rng);
        let (location, sd) = (self.hyperparameters.locations[parameter], self.hyperparameters.sds[parameter]);
        let (shift, scale) = if is_scaling { (0.0, step.exp()) } else { (step, 1.0) };
        let mut ln_ratio = if is_scaling {
            self.ln_sd_prior(parameter, scale * sd) - self.ln_sd_prior(parameter, sd)
        } else {
            self.ln_location_prior(parameter, location + shift) - self.ln_location_prior(parameter, location)
        };
        for ((proposal, state), likelihood) in
            self.proposed_states.iter_mut().zip(&self.states).zip(self.likelihoods)
        {
            let (mut parameters, effect_scale) =
                (state.parameters, if state.is_outlier { 1.0 } else { scale });
            let center = location + state.offsets[parameter];
            parameters[parameter] = center + shift + effect_scale * (parameters[parameter] - center);
            *proposal = state.move_to(parameters, likelihood);
            ln_ratio += proposal.ln_likelihood - state.ln_likelihood;
        }
        let is_accepted = accept_ratio(ln_ratio.exp(), &mut self.rng);
        if is_accepted {
            std::mem::swap(&mut self.states, &mut self.proposed_states);
            self.hyperparameters.locations[parameter] = location + shift;
            self.hyperparameters.sds[parameter] = scale * sd;
        }
        if self.sweep_count < WARM_UP_SWEEPS {
            let learning_rate = 3.0 / ((self.sweep_count + 9) as f64).sqrt();
            self.step_sizes[parameter][usize::from(is_scaling)] *=
                (learning_rate * (f64::from(is_accepted) - TARGET_ACCEPTANCE_RATE)).exp();
        }
    }
}

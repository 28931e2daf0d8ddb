//! One model in the comparison, with its modes, its evidence and its groups.

use rayon::prelude::*;
use windrow_dist::special::ln_gamma;
use windrow_dist::variate::sample_normal;
use windrow_sim::Streams;

use super::families::PreparedFamily;
use super::modes::{Mode, find_modes};
use super::separation::Separation;
use super::starts::Starts;
use crate::kernels::optimise::Optimiser;
use crate::kernels::target::Target;
use crate::kernels::warm_up::Sampler;
use crate::mixture::error::MixtureError;
use crate::mixture::family::Family;
use crate::mixture::model::labels::Labelling;
use crate::mixture::model::layout::Layout;
use crate::mixture::model::likelihood::{Allocation, Scratch};
use crate::mixture::model::posterior::Posterior;
use crate::mixture::model::predictive::{POOR_FIT_P_VALUE, PredictiveCheck, check_fit};
use crate::mixture::model::spec::Model;
use crate::mixture::model::spec::Parameters;
use crate::mixture::settings::Settings;

/// Pilot runs ignore the user's seed, so that it cannot change which model is chosen.
const PILOT_SEED: u64 = 0x5eed;
/// The log prior odds against a parameter that only refines the shape of a group: a constant, and a part for each
/// row. Without the second, ever more components would trace ever slighter misfits as the rows grow.
const SHAPE_LN_ODDS: f64 = 1.5;
const SHAPE_LN_ODDS_PER_ROW: f64 = 2e-3;
/// Each such parameter after the third makes all of them dearer by this fraction, since many make the posterior a thin ridge.
const SHAPE_COST_GROWTH: f64 = 0.1;
/// Modes this far behind the best, in log mass, are left out of the proposal.
const MAX_MODE_DEFICIT: f64 = 8.0;
/// The rows below which a component may stray across the others.
const SMALL_COMPONENT_ROWS: f64 = 20.0;
/// The draws in which components are tested for being distinct, and from which a likelihood is maximised.
const SEPARATION_DRAW_COUNT: usize = 40;
const MLE_START_COUNT: usize = 6;

/// Where the search for a candidate's modes starts.
#[derive(Clone, Copy, Default)]
pub struct Origins<'c, 'a> {
    /// The same family with one component fewer, to be grown.
    pub parent: Option<&'c CandidateModel<'a>>,
    /// Another family with as many components, whose allocation of the rows is refitted.
    pub guide: Option<&'c CandidateModel<'a>>,
}

pub struct CandidateModel<'a> {
    pub prepared: &'a PreparedFamily,
    pub posterior: Posterior<'a>,
    /// At least one, the most massive first.
    pub modes: Vec<Mode>,
    /// The log-likelihood of the rows at the first mode.
    pub ln_likelihood: f64,
    /// What turns a log-likelihood of the posterior's cells into one of the rows.
    ln_correction: f64,
    /// The log of the model's prior weight.
    pub ln_prior: f64,
    pub separation: Separation,
    /// Pilot chains, once the model has seemed worth them.
    pub sampler: Option<Sampler<Posterior<'a>>>,
}

impl<'a> CandidateModel<'a> {
    /// Fits `model`; `None` if it has no mode.
    pub fn fit(
        prepared: &'a PreparedFamily,
        model: Model,
        origins: Origins<'_, 'a>,
        settings: &Settings,
    ) -> Result<Option<Self>, MixtureError> {
        let (cells, is_stated) = (&prepared.cells, settings.components == Some(model.components));
        let priors = if is_stated { settings.priors.clone() } else { settings.priors.keep_common() };
        let layout = match Layout::new(model, &cells.measure_scale(model.components), &priors) {
            // A single component with fixed parameters is still a start for more.
            Err(MixtureError::NothingToFit) if settings.components != Some(1) => {
                Layout::new(model, &cells.measure_scale(1), &Default::default())
            }
            layout => layout,
        }?;
        let mut posterior = Posterior::new(model, layout, cells, &prepared.exact_cells);
        let maker = Starts::new(&posterior);
        let mut starts = vec![origins.guide.map_or_else(
            || maker.divide_by_quantile(),
            |guide| maker.fit_weights(&guide.allocate_rows().weights),
        )];
        let effort = if settings.components.is_some() { 2 } else { 1 };
        starts.extend(
            origins
                .parent
                .iter()
                .flat_map(|parent| parent.modes.iter().take(effort))
                .flat_map(|mode| maker.grow(&mode.parameters)),
        );
        let modes = find_modes(&posterior, starts, 2 * effort);
        let Some(mode) = modes.first() else { return Ok(None) };

        let exact_gain = posterior
            .evaluate_exact(&mode.shape.centre)
            .map_or(0.0, |exact| exact - posterior.evaluate(&mode.shape.centre));
        let ln_correction = prepared.ln_offset + exact_gain;
        let ln_likelihood =
            mode.parameters.compute_ln_likelihood(cells, &mut Scratch::default()) + ln_correction;
        let mut separation = if settings.components.is_some() {
            Separation::complete(model.components)
        } else {
            Separation::from_troughs(prepared, &mode.parameters)
        };
        let by_troughs = separation.clone();
        apply_plain_fit_evidence(&mut separation, prepared, &mut posterior, mode);
        // Components with a free spread can trace any shape, so they must lead by far unless the data show troughs.
        let shown = if model.family.parameter_names().len() == 1 { &separation } else { &by_troughs };
        // A spare component can always hide beside another, so the evidence alone hardly falls past the true
        // number. A prior of 1 / K! makes up for that.
        let shape_count = count_shape_parameters(model, shown) as f64;
        let shape_cost = (SHAPE_LN_ODDS + SHAPE_LN_ODDS_PER_ROW * cells.row_count)
            * shape_count
            * (1.0 + SHAPE_COST_GROWTH * (shape_count - 3.0).max(0.0));
        let ln_prior = prepared.ln_prior - ln_gamma(model.classes() as f64 + 1.0) - shape_cost;
        let has_small_component = mode.parameters.ln_weights[..model.components]
            .iter()
            .any(|ln_weight| ln_weight.exp() * cells.row_count < SMALL_COMPONENT_ROWS);
        posterior.labelling = Labelling::choose(&posterior.layout, &mode.shape, has_small_component);
        Ok(Some(Self {
            prepared,
            posterior,
            modes,
            ln_likelihood,
            ln_correction,
            ln_prior,
            separation,
            sampler: None,
        }))
    }

    pub fn model(&self) -> Model {
        self.posterior.model
    }

    /// The expected allocation of the rows at the first mode.
    pub fn allocate_rows(&self) -> Allocation {
        let mut allocation = Allocation::default();
        allocation.compute_responsibilities(self.posterior.cells, &self.modes[0].parameters);
        allocation
    }

    /// The log marginal likelihood: from the pilot chains if there are any, else by Laplace's method.
    pub fn get_ln_evidence(&self) -> f64 {
        let bridged = self.sampler.as_ref().and_then(|sampler| sampler.evidence);
        self.ln_correction
            + bridged.map_or(self.modes[0].ln_mass, |evidence| {
                evidence.ln_value + self.posterior.layout.compute_ln_labellings()
            })
    }

    /// The standard error of the log evidence, if that comes from pilot chains.
    pub fn get_evidence_error(&self) -> Option<f64> {
        Some(self.sampler.as_ref()?.evidence?.error)
    }

    /// The log of evidence times prior weight.
    pub fn get_ln_weight(&self) -> f64 {
        self.get_ln_evidence() + self.ln_prior
    }

    /// The predictive check at the first mode.
    pub fn check_fit_at_mode(&self) -> PredictiveCheck {
        check_mode(&self.posterior, &self.modes[0])
    }

    pub fn start_sampler(&self) -> Sampler<Posterior<'a>> {
        let best = self.modes[0].ln_mass;
        let near = self.modes.iter().filter(|mode| best - mode.ln_mass < MAX_MODE_DEFICIT);
        // Laplace's weights are rough, so they are evened out.
        let modes = near.map(|mode| (mode.shape.clone(), (0.7 * (mode.ln_mass - best)).exp())).collect();
        Sampler::new(self.posterior.clone(), modes, Streams::new(PILOT_SEED))
    }

    /// The parameters at the highest maximum of the likelihood that is found.
    ///
    /// The likelihood of counts is bounded, so for them the search also starts from the other modes and from the
    /// most probable of the `points`: a small component that the prior smooths away can still be a maximum. Where
    /// an sd collapses there is no maximum, and the posterior's mode stands in for it.
    pub fn find_mle(&self, points: &[f64]) -> Parameters {
        let mut likelihood = Posterior::clone(&self.posterior);
        likelihood.prior_weight = 0.0;
        let (mode, family) = (&self.modes[0], self.model().family);
        let mut starts: Vec<&[f64]> = vec![&mode.shape.centre];
        if family.is_count() && self.model().components > 1 {
            let points = points.chunks_exact(mode.shape.centre.len());
            let mut ranked: Vec<_> = points
                .clone()
                .step_by(points.len().div_ceil(200))
                .map(|point| (likelihood.evaluate(point), point))
                .collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            starts.extend(self.modes[1..].iter().map(|mode| &mode.shape.centre[..]));
            starts.extend(ranked.into_iter().take(MLE_START_COUNT).map(|(_, point)| point));
        }
        let maximise = |start: &[f64]| {
            let mut optimiser = Optimiser::new(likelihood.clone(), 1e-8);
            let maximum = optimiser.maximise(start.to_vec());
            (optimiser.target.evaluate(&maximum), optimiser.target.parameters)
        };
        let maxima: Vec<_> = starts.into_par_iter().map(maximise).collect();
        let get_sd = |component| family.get_implementation().compute_moments(component, 1.0).1;
        let has_collapsed = |parameters: &Parameters| {
            !family.is_count()
                && parameters
                    .components
                    .iter()
                    .zip(&mode.parameters.components)
                    .any(|(&new, &old)| get_sd(new) < 0.1 * get_sd(old))
        };
        let highest = maxima.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, parameters)| parameters);
        highest.filter(|parameters| !has_collapsed(parameters)).unwrap_or_else(|| mode.parameters.clone())
    }
}

/// The parameters beyond a share, a location and a spread for each probable group.
fn count_shape_parameters(model: Model, separation: &Separation) -> usize {
    let family = if model.family.parameter_names().len() > 2 { Family::Normal } else { model.family };
    model.dimension()
        - Model { family, components: model.components - separation.count_shape_components(), ..model }
            .dimension()
}

fn check_mode(posterior: &Posterior<'_>, mode: &Mode) -> PredictiveCheck {
    // Repeats average out the check's own randomness.
    check_fit(posterior, &[&mode.parameters; 2], Streams::new(PILOT_SEED))
}

/// If `mode` fits the data with one component to each peak, counts that in draws from its normal approximation.
fn apply_plain_fit_evidence(
    separation: &mut Separation,
    prepared: &PreparedFamily,
    posterior: &mut Posterior<'_>,
    mode: &Mode,
) {
    if separation.is_plain_fit_plausible() && check_mode(posterior, mode).p_value >= POOR_FIT_P_VALUE {
        let mut stream = Streams::new(PILOT_SEED).stream(0);
        let draw_parameters = |_| {
            let mut point = mode.shape.centre.clone();
            let whitened: Vec<f64> = point.iter().map(|_| sample_normal(&mut stream)).collect();
            mode.shape.update_position(&mut point, 1.0, &whitened);
            posterior.unpack_parameters(&point)
        };
        let draws: Vec<Parameters> = (0..SEPARATION_DRAW_COUNT).map(draw_parameters).collect();
        separation.apply_plain_fit_evidence(prepared, &mode.parameters, &draws);
    }
}

/// The candidate with the most weight.
pub fn find_most_probable<'c, 'a>(
    candidates: impl IntoIterator<Item = &'c CandidateModel<'a>>,
) -> Option<&'c CandidateModel<'a>> {
    candidates.into_iter().max_by(|a, b| a.get_ln_weight().total_cmp(&b.get_ln_weight()))
}

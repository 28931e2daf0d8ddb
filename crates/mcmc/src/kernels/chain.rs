//! One Markov chain, and its three kinds of move.

use rand::RngExt;
use rand_distr::Exp1;
use windrow_dist::variate::sample_normal;
use windrow_dist::vector::dot;
use windrow_sim::Stream;

use super::proposal::Proposal;
use super::target::Target;

/// The width of the interval from which a slice move shrinks.
const SLICE_WIDTH: f64 = 5.0;
/// The usual number of evaluations in a slice move, and the cost of a gradient in evaluations.
pub const SLICE_COST: f64 = 5.0;
const GRADIENT_COST: f64 = 3.0;

/// How a chain moves. Each move is picked at random, so that their sequence is reversible.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub proposal: Proposal,
    pub moves_per_draw: usize,
    /// The probabilities of a slice move and of a Hamiltonian move; the rest are independent proposals.
    pub slice_probability: f64,
    pub hamiltonian_probability: f64,
    /// The longest leapfrog step, in the sds of a part of the proposal.
    pub step_size: f64,
}

impl Kernel {
    /// The leapfrog steps in a trajectory: enough to cross a part of the proposal, within reason.
    fn get_leapfrog_count(&self) -> usize {
        ((2.0 / self.step_size) as usize).clamp(3, 30)
    }

    /// Roughly what a Hamiltonian move costs, in evaluations of the density.
    pub fn get_trajectory_cost(&self) -> f64 {
        GRADIENT_COST * (self.get_leapfrog_count() + 1) as f64
    }

    /// Roughly what a draw costs, in evaluations of the density.
    pub fn get_draw_cost(&self) -> f64 {
        let local =
            self.slice_probability * SLICE_COST + self.hamiltonian_probability * self.get_trajectory_cost();
        self.moves_per_draw as f64 * (1.0 + local)
    }
}

/// What a chain counts for the sake of tuning.
#[derive(Clone, Debug, Default)]
pub struct MoveRecord {
    /// The log of target over proposal density at each independent proposal, while this is `Some`.
    pub proposed: Option<Vec<f64>>,
    pub trajectory_count: usize,
    pub accepted_trajectory_count: usize,
}

/// A point with its log density, and the log of that over the proposal's density.
#[derive(Clone, Debug)]
struct State {
    point: Vec<f64>,
    ln_density: f64,
    ln_weight: f64,
}

/// A chain with its own random stream.
pub struct Chain<T> {
    pub target: T,
    stream: Stream,
    state: State,
    /// The state before the present draw, to return to if the exact density rejects it.
    previous: State,
    /// The exact log density less the surrogate's, if they differ.
    correction: Option<f64>,
    candidate: Vec<f64>,
    momentum: Vec<f64>,
    gradient: Vec<f64>,
    pub record: MoveRecord,
}

impl<T: Target> Chain<T> {
    /// A chain at `point`.
    pub fn new(target: T, kernel: &Kernel, point: &[f64], stream: Stream) -> Self {
        let state = State { point: point.to_vec(), ln_density: 0.0, ln_weight: 0.0 };
        let mut chain = Self {
            target,
            stream,
            previous: state.clone(),
            state,
            correction: None,
            candidate: point.to_vec(),
            momentum: point.to_vec(),
            gradient: point.to_vec(),
            record: MoveRecord::default(),
        };
        chain.adopt_kernel(kernel);
        chain
    }

    /// Brings the state into line with `kernel`; needed whenever that has changed.
    pub fn adopt_kernel(&mut self, kernel: &Kernel) {
        let State { point, ln_density, ln_weight } = &mut self.state;
        self.target.canonicalise(point);
        *ln_density = self.target.evaluate(point);
        *ln_weight = *ln_density - kernel.proposal.ln_density(point);
    }

    pub fn point(&self) -> &[f64] {
        &self.state.point
    }

    /// The log of target over proposal density at the present point.
    pub fn ln_weight(&self) -> f64 {
        self.state.ln_weight
    }

    /// Makes one draw from the surrogate density.
    pub fn step_surrogate(&mut self, kernel: &Kernel) {
        for _ in 0..kernel.moves_per_draw {
            let uniform: f64 = self.stream.random();
            if uniform < kernel.slice_probability {
                self.step_slice(kernel);
            } else if uniform < kernel.slice_probability + kernel.hamiltonian_probability {
                self.step_hmc(kernel);
            } else {
                self.step_independence_mh(kernel);
            }
        }
    }

    /// Makes one draw from the exact density.
    ///
    /// Moves on the surrogate make one proposal, which a single exact evaluation accepts or rejects, so the
    /// draws are exact however rough the surrogate.
    pub fn step_exact(&mut self, kernel: &Kernel) {
        let Some(old) = self.correction.or_else(|| self.compute_correction()) else {
            return self.step_surrogate(kernel);
        };
        self.correction = Some(old);
        self.previous.point.copy_from_slice(&self.state.point);
        (self.previous.ln_density, self.previous.ln_weight) = (self.state.ln_density, self.state.ln_weight);
        self.step_surrogate(kernel);
        if self.state.point != self.previous.point {
            match self.compute_correction() {
                Some(new) if self.is_accepted(new - old) => self.correction = Some(new),
                _ => std::mem::swap(&mut self.state, &mut self.previous),
            }
        }
    }

    fn compute_correction(&mut self) -> Option<f64> {
        Some(self.target.evaluate_exact(&self.state.point)? - self.state.ln_density)
    }

    #[inline]
    fn is_accepted(&mut self, ln_ratio: f64) -> bool {
        ln_ratio >= 0.0 || self.stream.sample::<f64, _>(Exp1) > -ln_ratio
    }

    fn move_to_candidate(&mut self, ln_density: f64, ln_weight: f64) {
        std::mem::swap(&mut self.state.point, &mut self.candidate);
        (self.state.ln_density, self.state.ln_weight) = (ln_density, ln_weight);
    }

    fn step_independence_mh(&mut self, kernel: &Kernel) {
        kernel.proposal.draw(&mut self.stream, &mut self.momentum, &mut self.candidate);
        let mut ln_weight = f64::NEG_INFINITY;
        if self.target.is_canonical(&self.candidate) {
            let ln_density = self.target.evaluate(&self.candidate);
            ln_weight = ln_density - kernel.proposal.ln_density(&self.candidate);
            if self.is_accepted(ln_weight - self.state.ln_weight) {
                self.move_to_candidate(ln_density, ln_weight);
            }
        }
        if let Some(proposed) = &mut self.record.proposed {
            proposed.push(ln_weight);
        }
    }

    /// A slice move along a random axis, by shrinkage (Neal 2003). It adapts to a funnel's local width.
    fn step_slice(&mut self, kernel: &Kernel) {
        let axis = self.stream.random_range(0..self.target.get_axis_count());
        let level = self.state.ln_density - self.stream.sample::<f64, _>(Exp1);
        let mut lower = -SLICE_WIDTH * self.stream.random::<f64>();
        let mut upper = lower + SLICE_WIDTH;
        for _ in 0..100 {
            let distance = lower + (upper - lower) * self.stream.random::<f64>();
            self.candidate.copy_from_slice(&self.state.point);
            self.target.move_along_axis(&mut self.candidate, axis, distance);
            let ln_density = self.target.evaluate(&self.candidate);
            if ln_density > level {
                self.target.canonicalise(&mut self.candidate);
                return self
                    .move_to_candidate(ln_density, ln_density - kernel.proposal.ln_density(&self.candidate));
            }
            *(if distance < 0.0 { &mut lower } else { &mut upper }) = distance;
        }
    }

    /// A Hamiltonian move, with the covariance of a nearby part of the proposal as its metric.
    ///
    /// The part is an auxiliary variable, so its probability at either end enters the acceptance ratio.
    fn step_hmc(&mut self, kernel: &Kernel) {
        let Self { target, stream, state, candidate, momentum, gradient, .. } = self;
        let part = kernel.proposal.sample_part_at(&state.point, stream);
        let step = kernel.step_size * (0.3 + 0.7 * stream.random::<f64>());
        momentum.fill_with(|| sample_normal(stream));
        let compute_ln_joint = |point: &[f64], ln_density: f64, momentum: &[f64]| {
            ln_density + (part.density(point) / kernel.proposal.density(point)).ln()
                - 0.5 * dot(momentum, momentum)
        };
        let start = compute_ln_joint(&state.point, state.ln_density, momentum);
        candidate.copy_from_slice(&state.point);
        let mut ln_density = target.evaluate_gradient(candidate, &part.scales, gradient);
        for _ in 0..kernel.get_leapfrog_count() {
            part.shape.update_momentum(momentum, 0.5 * step, gradient);
            part.shape.update_position(candidate, step, momentum);
            ln_density = target.evaluate_gradient(candidate, &part.scales, gradient);
            part.shape.update_momentum(momentum, 0.5 * step, gradient);
            // A trajectory that has diverged is rejected from either end.
            if !ln_density.is_finite() {
                break;
            }
        }
        let ln_ratio = compute_ln_joint(candidate, ln_density, momentum) - start;
        self.record.trajectory_count += 1;
        if target.is_canonical(candidate) && self.is_accepted(ln_ratio) {
            self.record.accepted_trajectory_count += 1;
            self.move_to_candidate(ln_density, ln_density - kernel.proposal.ln_density(&self.candidate));
        }
    }
}

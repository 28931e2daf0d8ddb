//! Pilot runs that fit the proposal, set the mix of moves and estimate the normalising constant.
//!
//! Every choice rests on counts, never on clocks, so it is the same on any machine.

use rayon::prelude::*;
use windrow_sim::{Stream, Streams};

use super::bridge::{Evidence, estimate_evidence};
use super::chain::{Chain, Kernel, MoveRecord, SLICE_COST};
use super::location_scale::LocationScale;
use super::proposal::Proposal;
use super::target::Target;

const PILOT_CHAIN_COUNT: usize = 4;
/// For each round: the draws in a chain, and the [`mismatch`](Sampler::mismatch) below which sampling is
/// cheaper than another round.
const ROUNDS: [(usize, f64); 5] = [(64, 1.5), (128, 2.5), (256, 3.5), (400, 5.0), (800, f64::INFINITY)];
const MAX_MISMATCH: f64 = 100.0;
const MAX_LOCAL_COST: f64 = 3.0;
const MAX_MOVES_PER_DRAW: usize = 16;

/// A kernel in the course of being tuned to one target.
pub struct Sampler<T> {
    target: T,
    pub kernel: Kernel,
    /// The shape of each mode and its weight in the proposal.
    modes: Vec<(LocationScale, f64)>,
    chains: Vec<Chain<T>>,
    /// The points of the last two rounds, the latest last.
    points: [Vec<f64>; 2],
    round_count: usize,
    /// The target's mean of target over proposal density: 1 for a perfect proposal, and about the
    /// number of independent proposals that one effective draw costs.
    mismatch: f64,
    /// The evaluations that local moves cost, for each move.
    local_cost: f64,
    /// The log integral of the surrogate over the canonical points, by the last round that reached them.
    pub evidence: Option<Evidence>,
}

impl<T: Target> Sampler<T> {
    /// Starts pilot chains at the weighted `modes`, of which there must be one, and runs the first round.
    pub fn new(target: T, modes: Vec<(LocationScale, f64)>, streams: Streams) -> Self {
        let proposal = Proposal::from_modes(&modes);
        let kernel = Kernel {
            proposal,
            moves_per_draw: 2,
            slice_probability: 0.05,
            hamiltonian_probability: 0.0,
            step_size: 0.7,
        };
        let start_chain = |index: usize| {
            Chain::new(
                target.clone(),
                &kernel,
                &modes[index % modes.len()].0.centre,
                streams.stream(index as u64),
            )
        };
        let chains = (0..PILOT_CHAIN_COUNT).map(start_chain).collect();
        let points = Default::default();
        let mut sampler = Self {
            target,
            kernel,
            modes,
            chains,
            points,
            round_count: 0,
            mismatch: 1.0,
            local_cost: 0.0,
            evidence: None,
        };
        sampler.run_round();
        sampler
    }

    fn get_dimension(&self) -> usize {
        self.modes[0].0.centre.len()
    }

    pub fn has_rounds_left(&self) -> bool {
        self.round_count < ROUNDS.len()
    }

    /// Refits the proposal to the draws so far, and runs a longer round with every kind of move.
    pub fn run_next_round(&mut self) {
        self.refit_proposal(&self.points.concat());
        self.set_moves(2, 0.4 * self.round_count as f64);
        self.run_round();
    }

    /// Sets the moves in a draw, so that local ones cost `local_cost` evaluations for each move.
    fn set_moves(&mut self, moves_per_draw: usize, local_cost: f64) {
        (self.kernel.moves_per_draw, self.local_cost) = (moves_per_draw, local_cost);
        self.kernel.slice_probability = 0.3 * local_cost / SLICE_COST;
        self.kernel.hamiltonian_probability = 0.7 * local_cost / self.kernel.get_trajectory_cost();
    }

    fn adapt_step_size(&mut self, records: &[MoveRecord]) {
        let tried: usize = records.iter().map(|record| record.trajectory_count).sum();
        let accepted: usize = records.iter().map(|record| record.accepted_trajectory_count).sum();
        if tried >= 10 {
            self.kernel.step_size *= (2.0 * (accepted as f64 / tried as f64 - 0.7)).exp();
        }
    }

    /// Fits the proposal to `points`, which lie end to end.
    fn refit_proposal(&mut self, points: &[f64]) {
        let points: Vec<&[f64]> = points.chunks_exact(self.get_dimension()).collect();
        let ln_densities: Vec<f64> = points.iter().map(|point| self.target.evaluate(point)).collect();
        self.kernel.proposal = Proposal::from_draws(&points, &ln_densities, &self.modes);
    }

    fn run_round(&mut self) {
        let (kernel, (draw_count, _)) = (&self.kernel, ROUNDS[self.round_count]);
        let run_chain = |chain: &mut Chain<T>| {
            chain.adopt_kernel(kernel);
            chain.record.proposed = Some(Vec::new());
            let (mut points, mut ln_weights) = (Vec::new(), Vec::new());
            for _ in 0..draw_count {
                chain.step_surrogate(kernel);
                points.extend_from_slice(chain.point());
                ln_weights.push(chain.ln_weight());
            }
            (points, ln_weights, std::mem::take(&mut chain.record))
        };
        let runs: Vec<_> = self.chains.par_iter_mut().map(run_chain).collect();
        let (mut points, mut at_target, mut at_proposal, mut records) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (chain_points, ln_weights, mut record) in runs {
            points.extend(chain_points);
            // A chain that began at a poor mode needs a few draws to leave it.
            at_target.extend(&ln_weights[draw_count / 10..]);
            at_proposal.extend(record.proposed.take().into_iter().flatten());
            records.push(record);
        }
        self.adapt_step_size(&records);
        self.points = [std::mem::take(&mut self.points[1]), points];
        self.round_count += 1;

        let evidence = estimate_evidence(&at_proposal, &at_target);
        self.mismatch = evidence.map_or(MAX_MISMATCH, |evidence| {
            let weights =
                at_target.iter().map(|ln_weight| (ln_weight - evidence.ln_value).exp().min(MAX_MISMATCH));
            weights.sum::<f64>() / at_target.len() as f64
        });
        self.evidence = evidence.or(self.evidence);
    }

    /// Finishes tuning for a run of `draw_count` draws in all, and sets the mix of moves: the worse the
    /// proposal, the more moves, and the more of them are local.
    pub fn finish_tuning(&mut self, draw_count: usize) {
        // A long run repays a better proposal.
        let strictness = (2000.0 / draw_count as f64).clamp(0.1, 1.0);
        while self.mismatch - 1.0 > (strictness * (ROUNDS[self.round_count - 1].1 - 1.0)).max(0.25) {
            self.run_next_round();
        }
        if self.round_count == 1 {
            // A second move is worth its cost unless nearly all are accepted and no correction follows.
            let is_corrected = self.target.evaluate_exact(&self.modes[0].0.centre).is_some();
            self.set_moves(
                if self.mismatch < 1.1 && !is_corrected { 1 } else { (2.0 * self.mismatch).round() as usize },
                0.2 * (self.mismatch - 1.0).max(0.1),
            );
        } else {
            self.refit_proposal(&self.points.concat());
            self.set_moves(
                (1.3 * self.mismatch).ceil().min(8.0) as usize,
                (0.25 * self.mismatch).min(MAX_LOCAL_COST),
            );
        }
    }

    /// For a run that has not converged: refits the proposal to its `points`, and works harder for each draw.
    pub fn strengthen_kernel(&mut self, records: &[MoveRecord], points: &[f64]) {
        self.adapt_step_size(records);
        self.refit_proposal(points);
        self.local_cost = (1.5 * self.local_cost).clamp(0.4, MAX_LOCAL_COST);
        let moves_per_draw = self.kernel.moves_per_draw + usize::from(self.local_cost > 0.4);
        self.set_moves(moves_per_draw.clamp(2, MAX_MOVES_PER_DRAW), self.local_cost);
    }

    /// The pilot chains' latest points, end to end.
    pub fn points(&self) -> &[f64] {
        &self.points[1]
    }

    /// The `index`th of `count` chains, starting from one of as many points spread over the last round.
    pub fn start_chain(&self, index: usize, count: usize, stream: Stream) -> Chain<T> {
        let dimension = self.get_dimension();
        let start = (index + 1) * (self.points[1].len() / dimension) / count - 1;
        Chain::new(
            self.target.clone(),
            &self.kernel,
            &self.points[1][start * dimension..][..dimension],
            stream,
        )
    }
}

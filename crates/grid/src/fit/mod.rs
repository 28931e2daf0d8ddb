//! Adaptive grids, whose bounds and steps are fitted to the posterior.

mod mesh;
mod parameter;

pub use parameter::Parameter;

use std::ops::Range;

use crate::error::GridError;
use crate::joint::Joint;
use mesh::{GradedMesh, LocationScale};

/// Segments on each side of a guess during the search: they span about 25 scales.
const SEARCH_SEGMENT_COUNT: usize = 8;
const MAX_SEARCH_ITERATIONS: usize = 200;

/// A search has converged when an iteration moves each guess by at most this many scales, and changes its
/// scale by a ratio in this range.
const CONVERGED_MOVE: f64 = 0.5;
const CONVERGED_SCALE_RATIO: Range<f64> = 0.6..1.7;

/// After a long move the mode may lie further on, so the next scale is at least this fraction of the move.
const SCALE_PER_MOVE: f64 = 0.25;

/// A candidate mode whose log evidence is this far below the best is discarded.
const PRUNE_LOG_ODDS: f64 = 100.0;

/// The mesh is extended until its outermost segment has less probability than this.
const TAIL_TOLERANCE: f64 = 1e-10;
/// The same where rounding prevents segments from getting closer to a bound of the support.
const TAIL_TOLERANCE_AT_BOUND: f64 = 1e-5;
const MAX_TAIL_SEGMENT_COUNT: usize = 256;

/// The fitted grid aims at this many cells, and at most this many points on an axis.
const TARGET_CELLS: f64 = 2e6;
const TARGET_POINTS: f64 = 160.0;

/// A cell with more marginal probability than this means that the posterior was not resolved.
const MAX_CELL_MASS: f64 = 0.3;

impl Joint {
    /// The posterior on a grid whose bounds and steps are fitted to it.
    ///
    /// `update` turns a prior grid into a posterior, and is called for each trial grid. The search starts
    /// from the priors and from each [guess](Parameter::with_initial_guess), and recentres a small grid until
    /// it converges. The final grid is fine near every mode found and widens geometrically into the tails,
    /// until 10⁻¹⁰ of the probability remains. Its points are in Gauss–Legendre pairs.
    ///
    /// With one or two parameters, means and standard deviations are typically right to 10⁻⁴ of a standard
    /// deviation. Cells are aligned with the axes, so a correlation beyond about 0.99 calls for another
    /// parametrisation. A narrow mode far from every starting point can be missed.
    ///
    /// # Errors
    /// Any error of `update` or [`Joint::new`], or [`GridError::FitFailed`].
    pub fn fit(
        parameters: &[Parameter],
        update: impl Fn(&Joint) -> Result<Joint, GridError>,
    ) -> Result<Self, GridError> {
        let fitter = Fitter { parameters, update: &update };
        let start_count = parameters.iter().map(|parameter| parameter.guesses.len()).max().unwrap_or(0) + 1;
        let mut candidates = Vec::new();
        for start in 0..start_count {
            match fitter
                .search_mode(parameters.iter().map(|parameter| parameter.get_initial_guess(start)).collect())
            {
                Err(GridError::ZeroMass) => continue,
                result => candidates.extend(result?),
            }
        }
        let best = candidates
            .iter()
            .map(|candidate| candidate.ln_evidence)
            .reduce(f64::max)
            .ok_or(GridError::ZeroMass)?;
        candidates.retain(|candidate| candidate.ln_evidence >= best - PRUNE_LOG_ODDS);
        let anchors: Vec<Vec<LocationScale>> = (0..parameters.len())
            .map(|axis| candidates.iter().map(|candidate| candidate.guesses[axis]).collect())
            .collect();
        fitter.refine_meshes(fitter.extend_meshes(&anchors)?)
    }
}

/// A guess for each parameter, and the evidence on a small grid around them.
#[derive(Clone)]
struct ModeCandidate {
    guesses: Vec<LocationScale>,
    ln_evidence: f64,
}

struct Fitter<'a> {
    parameters: &'a [Parameter],
    update: &'a dyn Fn(&Joint) -> Result<Joint, GridError>,
}

impl Fitter<'_> {
    /// The posterior on the meshes' cells, and the probability of each mesh's segments.
    fn evaluate(&self, meshes: &[GradedMesh]) -> Result<(Joint, Vec<Vec<f64>>), GridError> {
        let axes = self.parameters.iter().zip(meshes).map(|(parameter, mesh)| parameter.build_axis(mesh));
        let prior = Joint::new(axes.collect::<Result<Vec<_>, _>>()?)?;
        let posterior = (self.update)(&prior)?;
        if posterior.shape() != prior.shape() {
            return Err(GridError::ShapeMismatch { shape: posterior.shape(), grid: prior.shape() });
        }
        let masses = meshes.iter().enumerate();
        let masses = masses
            .map(|(axis_index, mesh)| mesh.sum_by_segment(&posterior.compute_marginal_masses(axis_index)));
        let masses = masses.collect();
        Ok((posterior, masses))
    }

    /// Moves the guesses to the densest part of each marginal, until they converge.
    ///
    /// Returns the final and the initial candidate, in case the search left a minor mode at the start.
    fn search_mode(&self, mut guesses: Vec<LocationScale>) -> Result<[ModeCandidate; 2], GridError> {
        let mut visited = Vec::new();
        for _ in 0..MAX_SEARCH_ITERATIONS {
            let pairs = self.parameters.iter().zip(&guesses);
            let meshes: Vec<GradedMesh> = pairs
                .map(|(parameter, &guess)| {
                    GradedMesh::new(parameter.support, &[guess], [SEARCH_SEGMENT_COUNT; 2])
                })
                .collect();
            let (posterior, masses) = self.evaluate(&meshes)?;
            visited.push(ModeCandidate { guesses: guesses.clone(), ln_evidence: posterior.ln_evidence() });
            let mut has_converged = true;
            for (((guess, mesh), masses), parameter) in
                guesses.iter_mut().zip(&meshes).zip(&masses).zip(self.parameters)
            {
                let densest = mesh.find_shortest_interval(masses);
                let distance = (densest.centre - guess.centre).abs();
                let next =
                    parameter.clamp_to_support(densest.centre, densest.scale.max(SCALE_PER_MOVE * distance));
                has_converged &= distance <= CONVERGED_MOVE * next.scale
                    && CONVERGED_SCALE_RATIO.contains(&(next.scale / guess.scale));
                *guess = next;
            }
            if has_converged {
                break;
            }
        }
        Ok([visited[visited.len() - 1].clone(), visited[0].clone()])
    }

    /// Meshes through the anchors, extended until the mass outside them is negligible.
    fn extend_meshes(&self, anchors: &[Vec<LocationScale>]) -> Result<Vec<GradedMesh>, GridError> {
        let mut tail_lengths = vec![[SEARCH_SEGMENT_COUNT; 2]; anchors.len()];
        loop {
            let meshes: Vec<GradedMesh> = (self.parameters.iter().zip(anchors).zip(&tail_lengths))
                .map(|((parameter, anchors), &tail_length)| {
                    GradedMesh::new(parameter.support, anchors, tail_length).with_paired_cells()
                })
                .collect();
            let (_, masses) = self.evaluate(&meshes)?;
            let mut is_covered = true;
            for (axis_index, parameter) in self.parameters.iter().enumerate() {
                let ends = [masses[axis_index][0], masses[axis_index][masses[axis_index].len() - 1]];
                for (side, tail_length) in tail_lengths[axis_index].iter_mut().enumerate() {
                    let at_bound = meshes[axis_index].is_at_bound[side];
                    let tolerance = if at_bound { TAIL_TOLERANCE_AT_BOUND } else { TAIL_TOLERANCE };
                    if ends[side] > tolerance && !parameter.is_constant() {
                        is_covered = false;
                        *tail_length *= 2;
                    }
                    if *tail_length > MAX_TAIL_SEGMENT_COUNT {
                        return Err(parameter.fit_error());
                    }
                }
            }
            if is_covered {
                return Ok(self.subdivide_meshes(&meshes, &masses));
            }
        }
    }

    /// Subdivides the segments again, with their now accurate probabilities, and checks the resolution.
    fn refine_meshes(&self, meshes: Vec<GradedMesh>) -> Result<Joint, GridError> {
        let (_, masses) = self.evaluate(&meshes)?;
        let (posterior, _) = self.evaluate(&self.subdivide_meshes(&meshes, &masses))?;
        for (axis_index, parameter) in self.parameters.iter().enumerate() {
            if !parameter.is_constant()
                && posterior.compute_marginal_masses(axis_index).iter().any(|&mass| mass > MAX_CELL_MASS)
            {
                return Err(parameter.fit_error());
            }
        }
        Ok(posterior)
    }

    /// Allocates an equal part of the target cell count to each mesh.
    fn subdivide_meshes(&self, meshes: &[GradedMesh], masses: &[Vec<f64>]) -> Vec<GradedMesh> {
        let point_count = TARGET_CELLS.powf(1.0 / meshes.len() as f64).min(TARGET_POINTS);
        meshes.iter().zip(masses).map(|(mesh, masses)| mesh.subdivide(masses, point_count)).collect()
    }
}

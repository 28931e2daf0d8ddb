//! The modes of a posterior.

use windrow_dist::special::LN_SQRT_2PI;

use crate::kernels::location_scale::LocationScale;
use crate::kernels::optimise::Optimiser;
use crate::kernels::target::Target;
use crate::mixture::model::posterior::Posterior;
use crate::mixture::model::spec::Parameters;

/// Cheap steps that sort the promising starts from the rest.
const EM_STEP_COUNT: usize = 6;
/// The expected gain in log density at which the search for a mode stops.
const TOLERANCE: f64 = 2e-4;

/// The gain in log density for which a component with its own prior leaves its position in the order.
const MIN_SWAP_GAIN: f64 = 3.0;

/// A local maximum of the posterior, with its components in rising order of location.
#[derive(Clone, Debug)]
pub struct Mode {
    pub shape: LocationScale,
    pub parameters: Parameters,
    /// Laplace's approximation to the evidence from this mode and its relabellings.
    pub ln_mass: f64,
}

impl Mode {
    /// Whether `point`, with its components in rising order, is within `sds` standard deviations.
    pub fn is_near(&self, point: &[f64], sds: f64) -> bool {
        self.shape.compute_squared_distance(point) < sds * sds
    }
}

/// The modes uphill of the best `max_search_count` of the `starts`, the most massive first.
pub fn find_modes(posterior: &Posterior<'_>, starts: Vec<Parameters>, max_search_count: usize) -> Vec<Mode> {
    let mut optimiser = Optimiser::new(posterior.clone(), TOLERANCE);
    let mut ranked: Vec<(Vec<f64>, f64)> =
        starts.into_iter().map(|start| run_em(&mut optimiser.target, start)).collect();
    ranked.retain(|(_, ln_density)| ln_density.is_finite());
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));

    let (mut modes, mut search_count) = (Vec::<Mode>::new(), 0);
    for (start, _) in ranked {
        if search_count == max_search_count || modes.iter().any(|mode| mode.is_near(&start, 3.0)) {
            continue;
        }
        search_count += 1;
        let mut maximum = optimiser.maximise(start);
        posterior.canonicalise(&mut maximum);
        if modes.iter().any(|mode| mode.is_near(&maximum, 1.0)) {
            continue;
        }
        let Some(shape) = optimiser.approximate_normally(maximum) else { continue };
        let compute_ln_volume = shape.compute_ln_volume()
            + shape.centre.len() as f64 * LN_SQRT_2PI
            + posterior.layout.compute_ln_labellings();
        let ln_mass = optimiser.target.evaluate(&shape.centre) + compute_ln_volume;
        if ln_mass.is_finite() {
            modes.push(Mode { shape, parameters: optimiser.target.parameters.clone(), ln_mass });
        }
    }
    modes.sort_by(|a, b| b.ln_mass.total_cmp(&a.ln_mass));
    modes
}

/// A few steps of EM by moments from `start`, for as long as they help. Returns the point and its log density.
fn run_em(posterior: &mut Posterior<'_>, start: Parameters) -> (Vec<f64>, f64) {
    let mut point = assign_labels(posterior, start);
    let mut ln_density = posterior.compute_responsibilities(&point);
    for _ in 0..EM_STEP_COUNT {
        let next = posterior.layout.to_point(&posterior.estimate_parameters(&posterior.allocation));
        let reached = posterior.compute_responsibilities(&next);
        if reached <= ln_density {
            break;
        }
        (point, ln_density) = (next, reached);
    }
    posterior.canonicalise(&mut point);
    (point, ln_density)
}

/// The point for `start` with its components in rising order, except that one with a prior of its own takes
/// whichever suits it best.
fn assign_labels(posterior: &mut Posterior<'_>, mut start: Parameters) -> Vec<f64> {
    let mut components: Vec<_> =
        start.components.iter().copied().zip(start.ln_weights.iter().copied()).collect();
    components.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
    for (index, component) in components.into_iter().enumerate() {
        (start.components[index], start.ln_weights[index]) = component;
    }
    let (layout, count) = (posterior.layout.clone(), start.components.len());
    for label in (0..count)
        .filter(|&label| layout.exchangeable.iter().all(|(index, _)| layout.free_classes[*index] != label))
    {
        for other in 0..count {
            let mut swapped = start.clone();
            swapped.components.swap(label, other);
            swapped.ln_weights.swap(label, other);
            if posterior.evaluate(&layout.to_point(&swapped))
                > posterior.evaluate(&layout.to_point(&start)) + MIN_SWAP_GAIN
            {
                start = swapped;
            }
        }
    }
    layout.to_point(&start)
}

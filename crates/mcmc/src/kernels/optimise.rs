//! Finding a mode of a log density, and measuring its curvature.

use windrow_dist::vector::dot;

use super::location_scale::LocationScale;
use super::target::Target;

/// A target with the scales of its coordinates.
pub struct Optimiser<T> {
    pub target: T,
    scales: Vec<f64>,
    /// A search stops when it expects to gain less log density than this.
    tolerance: f64,
}

impl<T: Target> Optimiser<T> {
    pub fn new(target: T, tolerance: f64) -> Self {
        Self { target, scales: Vec::new(), tolerance }
    }

    fn compute_gradient(&mut self, point: &[f64]) -> (f64, Vec<f64>) {
        let mut gradient = vec![0.0; point.len()];
        (self.target.evaluate_gradient(point, &self.scales, &mut gradient), gradient)
    }

    /// The local maximum uphill of `point`.
    pub fn maximise(&mut self, mut point: Vec<f64>) -> Vec<f64> {
        // Scales change on the way, so a long search starts afresh.
        for _ in 0..4 {
            self.scales = self.target.measure_scales(&point);
            if self.run_bfgs(&mut point) {
                break;
            }
        }
        point
    }

    /// The quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno. Returns whether a restart would be of no use.
    fn run_bfgs(&mut self, point: &mut Vec<f64>) -> bool {
        let n = point.len();
        let mut inverse = vec![0.0; n * n];
        inverse.iter_mut().step_by(n + 1).zip(&self.scales).for_each(|(entry, scale)| *entry = scale * scale);
        let times = |matrix: &[f64], vector: &[f64]| -> Vec<f64> {
            matrix.chunks_exact(n).map(|row| dot(row, vector)).collect()
        };
        let (start, mut gradient) = self.compute_gradient(point);
        let mut value = start;
        for _ in 0..30 + 4 * n {
            let direction = times(&inverse, &gradient);
            let expected_gain = dot(&direction, &gradient);
            if expected_gain < self.tolerance {
                return true;
            }
            let Some((next, reached)) = self.search_line(point, &direction, value, expected_gain) else {
                break;
            };
            let next_gradient = self.compute_gradient(&next).1;
            let step: Vec<f64> = next.iter().zip(&*point).map(|(new, old)| new - old).collect();
            let fall: Vec<f64> = gradient.iter().zip(&next_gradient).map(|(old, new)| old - new).collect();
            let curvature = dot(&step, &fall);
            if curvature > 0.0 {
                let image = times(&inverse, &fall);
                let stretch = 1.0 + dot(&fall, &image) / curvature;
                for (at, entry) in inverse.iter_mut().enumerate() {
                    let (i, j) = (at / n, at % n);
                    *entry +=
                        (stretch * step[i] * step[j] - image[i] * step[j] - step[i] * image[j]) / curvature;
                }
            }
            (*point, value, gradient) = (next, reached, next_gradient);
        }
        value - start < 100.0 * self.tolerance
    }

    /// A step along `direction` that gains enough, and the value there.
    fn search_line(
        &mut self,
        point: &[f64],
        direction: &[f64],
        value: f64,
        expected_gain: f64,
    ) -> Option<(Vec<f64>, f64)> {
        let longest = 2.0 / direction.iter().fold(0.0, |max: f64, step| max.max(step.abs()));
        let mut probe = |length: f64| {
            let next: Vec<f64> = point.iter().zip(direction).map(|(x, step)| x + length * step).collect();
            let reached = self.target.evaluate(&next);
            (next, reached)
        };
        let mut length = longest.min(1.0);
        for _ in 0..12 {
            let mut best = probe(length);
            // On a ridge the density hardly bends, and the step can grow.
            while best.1 - value > 0.8 * length * expected_gain && 3.0 * length < longest {
                let further = probe(3.0 * length);
                if further.1 <= best.1 {
                    break;
                }
                (best, length) = (further, 3.0 * length);
            }
            if best.1 - value > 1e-4 * length * expected_gain {
                return Some(best);
            }
            length *= 0.3;
        }
        None
    }

    /// The normal approximation at `mode`, with flat or convex directions given a finite width.
    pub fn approximate_normally(&mut self, mode: Vec<f64>) -> Option<LocationScale> {
        self.scales = self.target.measure_scales(&mode);
        let (_, at_mode) = self.compute_gradient(&mode);
        let n = mode.len();
        let mut precision = vec![0.0; n * n];
        for i in 0..n {
            let (step, mut moved) = (0.01 * self.scales[i], mode.clone());
            moved[i] += step;
            let (_, gradient) = self.compute_gradient(&moved);
            for j in 0..n {
                let half = (at_mode[j] - gradient[j]) / (2.0 * step);
                precision[i * n + j] += half;
                precision[j * n + i] += half;
            }
            precision[i * n + i] += 0.05;
        }
        (-8..6).find_map(|power| {
            let diagonal = precision.iter_mut().step_by(n + 1).zip(&self.scales);
            diagonal.for_each(|(entry, scale)| *entry += 10f64.powi(power) / (scale * scale));
            LocationScale::from_precision(mode.clone(), &precision)
        })
    }
}

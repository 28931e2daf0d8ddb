//! Partitions of the rows from which EM starts.

use rand::RngExt;
use windrow_dist::vector::dot;
use windrow_sim::Stream;

use super::candidate::{Completion, compute_moments};
use crate::mixture::multivariate::matrix::{Symmetric, Whitener, add_scaled, subtract};
use crate::mixture::multivariate::model::gibbs::sample_index;

/// Each row's part.
pub type Partition = Vec<Option<usize>>;

/// The number of splits of each kind that are tried: balanced, of a tail, and along the principal axis.
const SPLIT_COUNTS: [usize; 3] = [4, 3, 2];
/// The minimum number of rows in a component that is split.
const MIN_SPLIT_ROWS: usize = 4;
const TWO_MEANS_ITERATIONS: usize = 6;
const K_MEANS_ITERATIONS: usize = 10;

/// The rows that leave a component for a new one.
struct Split {
    gain: f64,
    rows: Vec<usize>,
}

/// The partitions that split one component of `completion` in two.
pub fn list_splits(completion: &Completion) -> Vec<Partition> {
    let component_count = completion.responsibilities.len();
    let mut splits: [Vec<Split>; 3] = Default::default();
    for component in 0..component_count {
        if let Some(rows) = WhitenedRows::new(completion, component) {
            splits[0].extend(rows.list_balanced_splits());
            splits[1].extend(rows.find_tail_split());
            splits[2].push(rows.split_principal_axis());
        }
    }
    let best = splits.into_iter().zip(SPLIT_COUNTS).flat_map(|(mut splits, count)| {
        splits.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        splits.into_iter().take(count)
    });
    let apply = |split: Split| {
        let mut partition: Partition = completion.components.iter().copied().map(Some).collect();
        split.rows.into_iter().for_each(|row| partition[row] = Some(component_count));
        partition
    };
    best.filter(|split| !split.rows.is_empty()).map(apply).collect()
}

/// The partitions that give the rows of one component to the others.
pub fn list_removals(completion: &Completion) -> Vec<Partition> {
    let remove = |removed: usize| {
        let parts = (0..completion.components.len())
            .map(|row| completion.find_most_probable_class(row, Some(removed)));
        parts.map(|part| Some(part - usize::from(part > removed))).collect()
    };
    (0..completion.responsibilities.len()).map(remove).collect()
}

/// The rows of one component, whitened by their own covariance.
struct WhitenedRows {
    indices: Vec<usize>,
    rows: Vec<Vec<f64>>,
    weights: Vec<f64>,
    covariance: Symmetric,
    whitener: Whitener,
}

impl WhitenedRows {
    fn new(completion: &Completion, component: usize) -> Option<Self> {
        let indices: Vec<usize> =
            (0..completion.components.len()).filter(|&row| completion.components[row] == component).collect();
        if indices.len() < MIN_SPLIT_ROWS {
            return None;
        }
        let dimension = completion.dimension;
        let members = indices
            .iter()
            .map(|&row| (&completion.rows[row * dimension..][..dimension], completion.row_weights[row]));
        let (mean, mut covariance) = compute_moments(members.clone(), dimension);
        if indices.len() <= 2 * dimension {
            covariance.add_to_diagonal(covariance.diagonal());
        }
        let whitener = Whitener::new(covariance.clone());
        let (rows, weights) =
            members.map(|(row, weight)| (whitener.whiten(&subtract(row, &mean)), weight)).unzip();
        Some(Self { indices, rows, weights, covariance, whitener })
    }

    /// The direction of the whitened rows along which they have the projections `coefficients` · row.
    fn to_direction(&self, coefficients: &[f64]) -> Vec<f64> {
        self.whitener.whiten(&self.covariance.multiply(coefficients))
    }

    /// Each column, and each column's residual after regression on the others.
    fn list_directions(&self) -> Vec<Vec<f64>> {
        let dimension = self.covariance.size();
        let axes = (0..dimension)
            .map(|axis| (0..dimension).map(|column| f64::from(column == axis)).collect::<Vec<f64>>());
        axes.flat_map(|axis| [self.to_direction(&axis), self.whitener.whiten(&axis)]).collect()
    }

    fn split_at(&self, direction: &[f64], threshold: f64, gain: f64) -> Split {
        let above = self.indices.iter().zip(&self.rows).filter(|(_, row)| dot(row, direction) > threshold);
        Split { gain, rows: above.map(|(&index, _)| index).collect() }
    }

    /// The weighted mean of the rows beyond `threshold`, and their fraction of the weight.
    fn summarise_side(&self, direction: &[f64], threshold: f64) -> (Vec<f64>, f64) {
        let (mut mean, mut side_weight) = (vec![0.0; direction.len()], 0.0);
        for (row, &weight) in
            self.rows.iter().zip(&self.weights).filter(|(row, _)| dot(row, direction) > threshold)
        {
            add_scaled(&mut mean, weight, row);
            side_weight += weight;
        }
        mean.iter_mut().for_each(|value| *value /= side_weight);
        (mean, side_weight / self.weights.iter().sum::<f64>())
    }

    /// The two best distinct results of 2-means. Their gain is the variance between the sides, in standard errors
    /// above that of a normal distribution.
    fn list_balanced_splits(&self) -> Vec<Split> {
        let run_two_means = |mut direction: Vec<f64>| {
            let (mut threshold, mut variance) = (0.0, f64::NAN);
            for _ in 0..TWO_MEANS_ITERATIONS {
                let (mean, fraction) = self.summarise_side(&direction, threshold);
                let (squared_length, odds) = (dot(&mean, &mean), fraction / (1.0 - fraction));
                (direction, threshold, variance) =
                    (mean, 0.5 * squared_length * (1.0 - odds), squared_length * odds);
            }
            variance.is_finite().then_some((variance, direction, threshold))
        };
        let mut results: Vec<_> = self.list_directions().into_iter().filter_map(run_two_means).collect();
        results.sort_by(|a, b| b.0.total_cmp(&a.0));
        results.dedup_by(|a, b| dot(&a.1, &b.1).powi(2) > 0.7 * dot(&a.1, &a.1) * dot(&b.1, &b.1));
        let to_split = |(variance, direction, threshold): &(f64, Vec<f64>, f64)| {
            self.split_at(
                direction,
                *threshold,
                (variance - std::f64::consts::FRAC_2_PI) * (self.rows.len() as f64).sqrt(),
            )
        };
        results.iter().take(2).map(to_split).collect()
    }

    /// The cut with the highest classification likelihood, along a column or towards an outlying row. It finds a
    /// small group, which 2-means would not.
    fn find_tail_split(&self) -> Option<Split> {
        let mut outlying: Vec<&Vec<f64>> = self.rows.iter().collect();
        outlying.sort_by_cached_key(|row| std::cmp::Reverse(dot(row, row).to_bits()));
        // The single most extreme rows are often unlike any other.
        let targets =
            [0, 1, 3, 7, 15, 31].into_iter().filter_map(|rank| outlying.get(rank).copied().cloned());
        let directions = self.list_directions().into_iter().step_by(2).chain(targets);
        let cuts = directions.filter_map(|direction| Some((self.find_best_cut(&direction)?, direction)));
        let ((mut gain, mut threshold), mut direction) = cuts.max_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
        for _ in 0..2 {
            direction = self.summarise_side(&direction, threshold).0;
            (gain, threshold) = self.find_best_cut(&direction)?;
        }
        Some(self.split_at(&direction, threshold, gain))
    }

    /// The gain in classification log-likelihood of the best cut along `direction`, and its threshold.
    fn find_best_cut(&self, direction: &[f64]) -> Option<(f64, f64)> {
        let mut values: Vec<f64> = self.rows.iter().map(|row| dot(row, direction)).collect();
        values.sort_unstable_by(f64::total_cmp);
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let mut sum = 0.0;
        let cuts = values.array_windows().zip(1u32..).filter_map(|([below, above], below_count)| {
            sum += below - mean;
            let (low, high) = (f64::from(below_count), count - f64::from(below_count));
            // Cuts in the bulk of many rows differ little, so only every eighth is scored.
            (low.min(high) >= 2.0 && (low.min(high) < 64.0 || below_count % 8 == 0)).then(|| {
                let residual = (1.0 - sum * sum * count / (low * high * squares)).max(1e-12);
                let gain =
                    low * (low / count).ln() + high * (high / count).ln() - 0.5 * count * residual.ln();
                (gain, below.midpoint(*above))
            })
        });
        cuts.filter(|(gain, _)| gain.is_finite()).max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// A cut across the first principal axis of the correlation matrix, found by power iteration.
    fn split_principal_axis(&self) -> Split {
        let variances = self.covariance.diagonal();
        let mut coefficients: Vec<f64> = variances
            .iter()
            .zip(1u32..)
            .map(|(variance, rank)| (variance * f64::from(rank)).sqrt().recip())
            .collect();
        for _ in 0..20 {
            coefficients = self.covariance.multiply(&coefficients);
            coefficients.iter_mut().zip(&variances).for_each(|(value, variance)| *value /= variance);
        }
        self.split_at(&self.to_direction(&coefficients), 0.0, self.rows.len() as f64)
    }
}

/// The rows of `completion` with unit variance in each column, and then with unit covariance.
pub fn standardise_rows(completion: &Completion) -> [Vec<Vec<f64>>; 2] {
    let (mean, covariance) = compute_moments(completion.iterate_rows(), completion.dimension);
    let diagonal = Symmetric::from_fn(
        mean.len(),
        |row, column| if row == column { covariance.get(row, row) } else { 0.0 },
    );
    [diagonal, covariance].map(Whitener::new).map(|whitener| {
        completion.iterate_rows().map(|(row, _)| whitener.whiten(&subtract(row, &mean))).collect()
    })
}

/// Weighted k-means from a k-means++ start (Arthur and Vassilvitskii 2007).
pub fn run_k_means(rows: &[Vec<f64>], weights: &[f64], part_count: usize, stream: &mut Stream) -> Partition {
    let compute_distance =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();
    let mut centres = vec![rows[stream.random_range(0..rows.len())].clone()];
    let mut costs = vec![f64::INFINITY; rows.len()];
    for last in 0..part_count - 1 {
        for ((cost, row), weight) in costs.iter_mut().zip(rows).zip(weights) {
            *cost = cost.min(weight * compute_distance(row, &centres[last]));
        }
        let total: f64 = costs.iter().sum();
        centres.push(rows[sample_index(costs.iter().map(|cost| cost / total), stream)].clone());
    }
    let mut partition = vec![None; rows.len()];
    for _ in 0..K_MEANS_ITERATIONS {
        let offsets: Vec<f64> = centres.iter().map(|centre| 0.5 * dot(centre, centre)).collect();
        let (mut sums, mut has_changed) = (vec![(vec![0.0; rows[0].len()], 0.0); part_count], false);
        for ((row, &weight), part) in rows.iter().zip(weights).zip(&mut partition) {
            let costs = centres.iter().zip(&offsets).map(|(centre, offset)| offset - dot(centre, row));
            let nearest = costs.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
            has_changed |= part.replace(nearest) != Some(nearest);
            add_scaled(&mut sums[nearest].0, weight, row);
            sums[nearest].1 += weight;
        }
        if !has_changed {
            break;
        }
        for (centre, (sum, weight)) in centres.iter_mut().zip(sums).filter(|(_, (_, weight))| *weight > 0.0) {
            *centre = sum.into_iter().map(|value| value / weight).collect();
        }
    }
    partition
}

//! The test of Geweke (2004): a chain that alternates between a sweep and fresh data must keep the prior.

use rand::RngExt;
use windrow_dist::variate::{sample_gamma, sample_normal};
use windrow_sim::{Stream, Streams};

use crate::mixture::multivariate::data::block::Block;
use crate::mixture::multivariate::data::transform::Transform;
use crate::mixture::multivariate::matrix::{Symmetric, Whitener, add_scaled, sample_multivariate_normal};
use crate::mixture::multivariate::model::component::Component;
use crate::mixture::multivariate::model::gibbs::{Allocation, sample_parameters};
use crate::mixture::multivariate::model::prior::{MEAN_DEGREES, MeanPrior, Parameters, VOLUME_SHAPE};

const DIMENSION: usize = 3;
const ROW_COUNT: usize = 4;
const POOLING_STRENGTH: usize = 7;
const DIAGONAL_STRENGTH: usize = 6;
const DIAGONAL_SCALE: [f64; DIMENSION] = [1.0, 0.5, 2.0];
/// Each replicate starts from the prior, so the replicates are independent and exactly stationary.
const REPLICATE_COUNT: usize = 4000;
const SWEEP_COUNT: usize = 8;
const MAX_Z_SCORE: f64 = 4.0;

#[derive(Clone, Copy)]
struct Design {
    degrees_of_freedom: f64,
    missing_probability: f64,
    /// The number of rows whose component is known.
    labelled_count: usize,
    /// The ν that the sampler assumes.
    pooling_strength: usize,
}

const NORMAL: Design = Design {
    degrees_of_freedom: f64::INFINITY,
    missing_probability: 0.0,
    labelled_count: 0,
    pooling_strength: POOLING_STRENGTH,
};

fn create_mean_prior() -> MeanPrior {
    MeanPrior::new(
        vec![1.0, 0.0, -1.0],
        Symmetric::from_fn(DIMENSION, |row, column| if row == column { 1.5 } else { 0.6 }),
    )
}

fn sample_student(component: &Component, stream: &mut Stream) -> Vec<f64> {
    let half = 0.5 * component.degrees_of_freedom;
    let factor = if half.is_finite() { sample_gamma(half, stream) / half } else { 1.0 };
    let mut row =
        sample_multivariate_normal(component.precision.clone().scaled(factor), vec![0.0; DIMENSION], stream);
    add_scaled(&mut row, 1.0, &component.mean);
    row
}

/// By the definition of the Wishart distribution, not by the sampler's Bartlett decomposition.
fn average_outer_products(count: usize, mut sample_vector: impl FnMut() -> Vec<f64>) -> Symmetric {
    let mut mean = Symmetric::zeros(DIMENSION);
    (0..count).for_each(|_| mean.add_outer_product((count as f64).recip(), &sample_vector()));
    mean
}

fn sample_prior(design: Design, stream: &mut Stream) -> Parameters {
    let common_scale = average_outer_products(DIAGONAL_STRENGTH, || {
        DIAGONAL_SCALE.map(|scale| scale.sqrt() * sample_normal(stream)).to_vec()
    });
    let first_weight: f64 = stream.random();
    let sample_component = |(label, weight)| {
        let volume = VOLUME_SHAPE / sample_gamma(VOLUME_SHAPE, stream);
        let precision = average_outer_products(POOLING_STRENGTH, || {
            sample_multivariate_normal(common_scale.clone(), vec![0.0; DIMENSION], stream)
        });
        let mean =
            sample_student(&Component { degrees_of_freedom: MEAN_DEGREES, ..create_mean_prior().0 }, stream);
        let component = Component::new(weight, mean, Whitener::new(precision.invert().scaled(volume)));
        Component { volume, degrees_of_freedom: design.degrees_of_freedom, label: Some(label), ..component }
    };
    Parameters {
        components: [(0, first_weight), (1, 1.0 - first_weight)].map(sample_component).to_vec(),
        common_scale,
        pooling_strength: design.pooling_strength as f64,
        diagonal_scale: DIAGONAL_SCALE.to_vec(),
        diagonal_strength: DIAGONAL_STRENGTH as f64,
    }
}

fn sample_data(parameters: &Parameters, design: Design, stream: &mut Stream) -> Block {
    let (mut rows, mut labels) = (Vec::new(), Vec::new());
    for index in 0..ROW_COUNT {
        let component = usize::from(stream.random::<f64>() > parameters.components[0].weight);
        let mut row = sample_student(&parameters.components[component], stream);
        row.iter_mut()
            .filter(|_| stream.random_bool(design.missing_probability))
            .for_each(|value| *value = f64::NAN);
        rows.extend(row);
        labels.push((index < design.labelled_count).then_some(component));
    }
    Block::new(&rows, &[Transform { origin: 0.0, scale: 1.0, is_skewed: false }; DIMENSION], &labels)
}

/// Functions of every kind of parameter, with light tails under the prior.
fn compute_statistics(parameters: &Parameters) -> Vec<f64> {
    let correlate =
        |matrix: &Symmetric, a, b| matrix.get(a, b) / (matrix.get(a, a) * matrix.get(b, b)).sqrt();
    let (common, mut statistics) = (&parameters.common_scale, Vec::new());
    statistics.extend([
        common.get(0, 0).ln(),
        common.get(2, 2).ln(),
        correlate(common, 1, 0).powi(2),
        common.clone().into_ln_determinant(),
    ]);
    for Component { weight, mean, whitener, precision, volume, .. } in &parameters.components {
        statistics.extend([
            weight * weight,
            volume.ln(),
            whitener.ln_determinant,
            precision.get(0, 0).ln(),
            precision.get(2, 2).ln(),
        ]);
        statistics.extend([mean[0].asinh(), mean[2].abs().ln_1p(), (mean[0] * mean[1]).asinh()]);
        statistics.extend([
            correlate(precision, 2, 1).powi(2),
            correlate(precision, 1, 0) * correlate(common, 1, 0),
        ]);
        statistics.push((volume * precision.compute_product_trace(common)).ln());
    }
    statistics
}

/// The largest z score of the mean change in a statistic from the start of a replicate to its end.
fn compute_max_z_score(design: Design) -> f64 {
    let (mut stream, mean_prior, mut allocation) =
        (Streams::new(2004).stream(0), create_mean_prior(), Allocation::default());
    let run_replicate = |_| {
        let mut parameters = sample_prior(design, &mut stream);
        let mut changes = compute_statistics(&parameters);
        for _ in 0..SWEEP_COUNT {
            let block = sample_data(&parameters, design, &mut stream);
            allocation.sample(&parameters.components, &[block], &mut stream);
            sample_parameters(&mut parameters, &mut allocation.statistics, &mean_prior, &mut stream);
        }
        add_scaled(&mut changes, -1.0, &compute_statistics(&parameters));
        changes
    };
    let replicates: Vec<Vec<f64>> = (0..REPLICATE_COUNT).map(run_replicate).collect();
    let compute_z_score = |index: usize| {
        let changes = replicates.iter().map(|changes| changes[index]);
        changes.clone().sum::<f64>().abs() / changes.map(|change| change * change).sum::<f64>().sqrt()
    };
    (0..replicates[0].len()).map(compute_z_score).max_by(f64::total_cmp).unwrap()
}

#[test]
fn normal_components_keep_the_prior() {
    let z_score = compute_max_z_score(NORMAL);
    assert!(z_score < MAX_Z_SCORE, "{z_score}");
}

#[test]
fn student_t_components_with_missing_cells_and_labels_keep_the_prior() {
    let z_score = compute_max_z_score(Design {
        degrees_of_freedom: 3.0,
        missing_probability: 0.3,
        labelled_count: 1,
        ..NORMAL
    });
    assert!(z_score < MAX_Z_SCORE, "{z_score}");
}

#[test]
fn sampler_with_a_wrong_hyperparameter_is_detected() {
    let z_score = compute_max_z_score(Design { pooling_strength: 2 * POOLING_STRENGTH, ..NORMAL });
    assert!(z_score > MAX_Z_SCORE, "{z_score}");
}

//! One sweep of the Gibbs sampler. Every full conditional is conjugate.

use rand::RngExt;
use windrow_dist::variate::sample_gamma;
use windrow_sim::Stream;

use super::component::Component;
use super::likelihood::Evaluation;
use super::prior::{MEAN_DEGREES, MeanPrior, Parameters, VOLUME_SHAPE};
use super::statistics::{Batch, Statistics};
use crate::mixture::multivariate::data::block::{BLOCK_ROWS, Block};
use crate::mixture::multivariate::matrix::{Whitener, add_scaled, sample_multivariate_normal, subtract};

/// A draw of the latent variables of every row. Its buffers are reused.
#[derive(Default)]
pub struct Allocation {
    /// The component of each row.
    pub components: Vec<usize>,
    /// The row, the column and the value on the model's scale of each missing cell.
    pub imputed: Vec<(usize, usize, f64)>,
    /// For each component, about its mean.
    pub statistics: Vec<Statistics>,
    /// The log-likelihood of the parameters that the draw is conditional on, with the latent variables summed out.
    pub ln_likelihood: f64,
    evaluation: Evaluation,
    batches: Vec<Batch>,
}

impl Allocation {
    /// Draws each row's component given its observed cells, then its precision factor, then its missing cells.
    pub fn sample(&mut self, components: &[Component], blocks: &[Block], stream: &mut Stream) {
        let dimension = components[0].mean.len();
        self.components.clear();
        self.imputed.clear();
        self.statistics = vec![Statistics::zeros(dimension); components.len()];
        self.batches.resize_with(components.len(), Batch::default);
        self.ln_likelihood = 0.0;
        for (block_index, block) in blocks.iter().enumerate() {
            self.evaluation.evaluate(components, block);
            self.ln_likelihood += self.evaluation.sum_ln_densities();
            for (row, missing) in block.missing_columns.iter().enumerate() {
                let index = sample_index(self.evaluation.iterate_row(row), stream);
                let (component, degrees) = (&components[index], components[index].degrees_of_freedom);
                let row_weight = if degrees.is_finite() {
                    let shape = 0.5 * (degrees + (dimension - missing.len()) as f64);
                    2.0 * sample_gamma(shape, stream) / (degrees + self.evaluation.get_distance(index, row))
                } else {
                    1.0
                };
                self.components.push(index);
                self.statistics[index].count += 1.0;
                self.batches[index].push(row, row_weight);
                if !missing.is_empty() {
                    self.evaluation.conditional.condition(component, block, row);
                    let residual = self.evaluation.conditional.impute_draw(missing, row_weight, stream);
                    self.batches[index].impute(missing, residual);
                    let row = block_index * BLOCK_ROWS + row;
                    self.imputed.extend(
                        missing
                            .iter()
                            .map(|&column| (row, column, component.mean[column] + residual[column])),
                    );
                }
            }
            for ((batch, component), statistics) in
                self.batches.iter_mut().zip(components).zip(&mut self.statistics)
            {
                batch.flush(block, &component.mean, statistics);
            }
        }
    }
}

/// An index drawn with these `probabilities`.
#[inline]
pub fn sample_index(probabilities: impl Iterator<Item = f64>, stream: &mut Stream) -> usize {
    let (threshold, mut total, mut selected) = (stream.random::<f64>(), 0.0, 0);
    for (index, probability) in probabilities.enumerate() {
        selected = if total <= threshold { index } else { selected };
        total += probability;
    }
    selected
}

/// Draws every parameter given the `statistics` of an allocation, which it leaves about the new means.
pub fn sample_parameters(
    parameters: &mut Parameters,
    statistics: &mut [Statistics],
    mean_prior: &MeanPrior,
    stream: &mut Stream,
) {
    let dimension = parameters.diagonal_scale.len() as f64;
    for (component, statistics) in parameters.components.iter_mut().zip(statistics) {
        component.weight = sample_gamma(statistics.count + 1.0, stream);

        // The Student t prior of the mean is a normal one with a latent precision factor.
        let prior_weight = 2.0 * sample_gamma(0.5 * (MEAN_DEGREES + dimension), stream)
            / (MEAN_DEGREES + mean_prior.compute_distance(&component.mean));
        let mut precision = component.precision.clone().scaled(statistics.weight);
        precision.add_scaled(prior_weight, &mean_prior.0.precision);
        let mut shift = component.precision.multiply(&statistics.sum);
        let prior_shift = mean_prior.0.precision.multiply(&subtract(&mean_prior.0.mean, &component.mean));
        add_scaled(&mut shift, prior_weight, &prior_shift);
        let offset = sample_multivariate_normal(precision, shift, stream);
        statistics.shift_origin(&offset);
        add_scaled(&mut component.mean, 1.0, &offset);

        // λ given Ω, and then Σ = λ Ω given λ.
        let trace = component.volume * component.precision.compute_product_trace(&statistics.scatter);
        component.volume = (VOLUME_SHAPE + 0.5 * trace)
            / sample_gamma(VOLUME_SHAPE + 0.5 * dimension * statistics.count, stream);
        let mut scale = statistics.scatter.clone();
        scale.add_scaled(parameters.pooling_strength * component.volume, &parameters.common_scale);
        component.set_scale(Whitener::sample_inverse_wishart(
            scale,
            parameters.pooling_strength + statistics.count,
            stream,
        ));
    }
    let total: f64 = parameters.components.iter().map(|component| component.weight).sum();
    parameters.components.iter_mut().for_each(|component| component.weight /= total);
    let (inverse_scale, degrees_of_freedom) = parameters.compute_common_conditional();
    parameters.common_scale =
        Whitener::sample_inverse_wishart(inverse_scale, degrees_of_freedom, stream).to_precision();
}

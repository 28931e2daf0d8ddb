//! The posterior predictive distribution, as one Student t for each component.

use rayon::prelude::*;
use windrow_dist::special::{beta_quantile, gamma_quantile};

use crate::mixture::multivariate::data::block::{BLOCK_ROWS, Block};
use crate::mixture::multivariate::data::transform::{Transform, sum_ln_jacobians};
use crate::mixture::multivariate::matrix::{Symmetric, Whitener, add_scaled, subtract};
use crate::mixture::multivariate::model::component::Component;
use crate::mixture::multivariate::model::likelihood::Evaluation;
use crate::mixture::prediction::{OUTLIER_TAIL_PROBABILITY, Predictions};

/// Above this many degrees of freedom, a Student t is taken to be normal.
const MAX_DEGREES_OF_FREEDOM: f64 = 1e5;

/// Sums over the draws of one component.
#[derive(Clone, Debug)]
pub struct ComponentSums {
    mode: Component,
    draw_count: f64,
    weight: f64,
    /// Of the mean minus that of the mode.
    offset: Vec<f64>,
    offset_scatter: Symmetric,
    precision: Symmetric,
}

impl ComponentSums {
    /// The mode counts as one draw, so that the sums are never empty.
    pub fn new(mode: &Component) -> Self {
        let dimension = mode.mean.len();
        let (offset, offset_scatter) = (vec![0.0; dimension], Symmetric::zeros(dimension));
        Self {
            draw_count: 1.0,
            weight: mode.weight,
            offset,
            offset_scatter,
            precision: mode.precision.clone(),
            mode: mode.clone(),
        }
    }

    pub fn add_draw(&mut self, draw: &Component) {
        let offset = subtract(&draw.mean, &self.mode.mean);
        (self.draw_count, self.weight) = (self.draw_count + 1.0, self.weight + draw.weight);
        add_scaled(&mut self.offset, 1.0, &offset);
        self.offset_scatter.add_outer_product(1.0, &offset);
        self.precision.add_scaled(1.0, &draw.precision);
    }

    pub fn add(&mut self, other: &Self) {
        (self.draw_count, self.weight) = (self.draw_count + other.draw_count, self.weight + other.weight);
        add_scaled(&mut self.offset, 1.0, &other.offset);
        self.offset_scatter.add_scaled(1.0, &other.offset_scatter);
        self.precision.add_scaled(1.0, &other.precision);
    }

    /// The predictive distribution of a normal–Wishart posterior with the moments of the draws. The Wishart has
    /// `pooling_strength` degrees of freedom, plus the component's part of `row_count`.
    pub fn to_predictive(&self, group: usize, pooling_strength: f64, row_count: f64) -> PredictiveComponent {
        let weight = self.weight / self.draw_count;
        let offset: Vec<f64> = self.offset.iter().map(|sum| sum / self.draw_count).collect();
        let wishart_degrees = pooling_strength + weight * row_count;
        let posterior_degrees = wishart_degrees + 1.0 - offset.len() as f64;
        let mut scale = self
            .precision
            .clone()
            .scaled(self.draw_count.recip())
            .invert()
            .scaled(wishart_degrees / posterior_degrees);
        scale.add_scaled(self.draw_count.recip(), &self.offset_scatter);
        scale.add_outer_product(-1.0, &offset);
        PredictiveComponent {
            group,
            weight,
            location: self.mode.mean.iter().zip(offset).map(|(mean, offset)| mean + offset).collect(),
            scale: (0..scale.size()).map(|row| scale.row(row).to_vec()).collect(),
            degrees_of_freedom: (posterior_degrees.recip() + self.mode.degrees_of_freedom.recip()).recip(),
        }
    }
}

/// A multivariate Student t distribution on the transformed columns.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct PredictiveComponent {
    /// The index of its group.
    pub group: usize,
    pub weight: f64,
    pub location: Vec<f64>,
    /// The rows of the lower triangle.
    pub scale: Vec<Vec<f64>>,
    pub degrees_of_freedom: f64,
}

impl PredictiveComponent {
    fn to_component(&self) -> Component {
        let whitener =
            Whitener::new(Symmetric::from_fn(self.scale.len(), |row, column| self.scale[row][column]));
        Component {
            degrees_of_freedom: self.degrees_of_freedom,
            ..Component::new(self.weight, self.location.clone(), whitener)
        }
    }

    /// The squared Mahalanobis distance beyond which a row with `cell_count` values is an outlier.
    fn compute_outlier_distance(&self, cell_count: usize) -> f64 {
        let (half_count, degrees) = (0.5 * cell_count as f64, self.degrees_of_freedom);
        if degrees > MAX_DEGREES_OF_FREEDOM {
            return 2.0 * gamma_quantile(1.0 - OUTLIER_TAIL_PROBABILITY, half_count);
        }
        degrees * (beta_quantile(OUTLIER_TAIL_PROBABILITY, 0.5 * degrees, half_count).recip() - 1.0)
    }
}

/// The predictive distribution of several columns.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct MultivariateDensity {
    /// For each dimension, the index of the column that it transforms.
    pub column_indices: Vec<usize>,
    pub transforms: Vec<Transform>,
    pub components: Vec<PredictiveComponent>,
}

impl MultivariateDensity {
    /// The name of a field that does not suit a model with this many columns and groups.
    pub fn find_invalid_field(&self, column_count: usize, group_count: usize) -> Option<&'static str> {
        let dimension = self.transforms.len();
        let is_positive = |value: f64| value > 0.0 && value.is_finite();
        let all_components =
            |is_valid: &dyn Fn(&PredictiveComponent) -> bool| self.components.iter().all(is_valid);
        let has_valid_scale = |component: &PredictiveComponent| {
            component.scale.iter().map(Vec::len).eq(1..=dimension)
                && component.to_component().whitener.ln_determinant.is_finite()
        };
        let checks = [
            (
                "column_indices",
                self.column_indices.len() == dimension
                    && dimension > 0
                    && self.column_indices.iter().all(|&index| index < column_count),
            ),
            (
                "transforms",
                self.transforms
                    .iter()
                    .all(|transform| transform.origin.is_finite() && is_positive(transform.scale)),
            ),
            (
                "components",
                (0..group_count)
                    .all(|group| self.components.iter().any(|component| component.group == group)),
            ),
            ("group", all_components(&|component| component.group < group_count)),
            ("weight", all_components(&|component| is_positive(component.weight))),
            (
                "degrees_of_freedom",
                all_components(&|component| (1.0..1e15).contains(&component.degrees_of_freedom)),
            ),
            (
                "location",
                all_components(&|component| {
                    component.location.len() == dimension
                        && component.location.iter().all(|value| value.is_finite())
                }),
            ),
            ("scale", all_components(&has_valid_scale)),
        ];
        checks.into_iter().find(|(_, is_valid)| !is_valid).map(|(name, _)| name)
    }

    /// Scores the row-major `values`, which have `column_count` cells in a row.
    pub fn predict(&self, values: &[f64], column_count: usize, group_count: usize) -> Predictions {
        let dimension = self.transforms.len();
        let components: Vec<Component> =
            self.components.iter().map(PredictiveComponent::to_component).collect();
        let outlier_distances: Vec<_> = (0..=dimension).map(|_| std::sync::OnceLock::new()).collect();
        let predict_block = |evaluation: &mut Evaluation, rows: &[f64]| {
            let cells =
                rows.chunks(column_count).flat_map(|row| self.column_indices.iter().map(|&index| row[index]));
            let cells: Vec<f64> = cells.collect();
            let block = Block::new(&cells, &self.transforms, &[]);
            evaluation.evaluate(&components, &block);
            let (mut predictions, mut probabilities) =
                (Predictions::new(group_count), vec![0.0; group_count]);
            for (row, (cells, missing)) in cells.chunks(dimension).zip(&block.missing_columns).enumerate() {
                let cell_count = dimension - missing.len();
                if cell_count == 0 {
                    predictions.push_empty();
                    continue;
                }
                probabilities.fill(0.0);
                self.components
                    .iter()
                    .zip(evaluation.iterate_row(row))
                    .for_each(|(component, value)| probabilities[component.group] += value);
                let limits: &Vec<f64> = outlier_distances[cell_count].get_or_init(|| {
                    self.components
                        .iter()
                        .map(|component| component.compute_outlier_distance(cell_count))
                        .collect()
                });
                let is_outlier = limits
                    .iter()
                    .enumerate()
                    .all(|(index, &limit)| evaluation.get_distance(index, row) > limit);
                predictions.push(
                    &probabilities,
                    evaluation.ln_densities[row] + sum_ln_jacobians(cells, &self.transforms),
                    is_outlier,
                );
            }
            predictions
        };
        let blocks =
            values.par_chunks(BLOCK_ROWS * column_count).map_init(Evaluation::default, predict_block);
        Predictions::concatenate(group_count, blocks.collect())
    }
}

//! The joint distribution: building, updating and reducing it.

use ndarray::{ArrayD, ArrayViewD, Dimension, IxDyn};
use rayon::prelude::*;
use windrow_dist::special::{log_sum_exp, softmax};
use windrow_dist::{Pmf, vector};

use crate::axis::Axis;
use crate::error::{GridError, MAX_CELLS};
use crate::weights::{LnWeights, Totals};

/// A likelihood on fewer cells than this is evaluated on the calling thread.
const MIN_PARALLEL_CELLS: usize = 4096;

/// A joint probability distribution over named axes.
///
/// Probabilities are stored as logarithms, so they cannot underflow. An update returns the posterior and
/// leaves the prior unchanged.
#[derive(Debug, Clone)]
pub struct Joint {
    pub(crate) axes: Vec<Axis>,
    pub(crate) weights: LnWeights,
    pub(crate) totals: Totals,
}

impl Joint {
    /// The outer product of the axes' priors.
    ///
    /// # Errors
    /// If there is no axis, two share a name, or there would be more than [`MAX_CELLS`] cells.
    pub fn new(axes: impl IntoIterator<Item = Axis>) -> Result<Self, GridError> {
        let axes: Vec<Axis> = axes.into_iter().collect();
        let (last, leading) = axes.split_last().ok_or(GridError::NoAxes)?;
        check_distinct(&axes.iter().map(Axis::name).collect::<Vec<_>>())?;
        let cell_count = axes.iter().map(|axis| axis.points.len() as f64).product();
        if cell_count > MAX_CELLS as f64 {
            return Err(GridError::TooManyCells { cell_count });
        }
        let rows = leading.iter().fold(vec![0.0], |rows, axis| {
            rows.iter().flat_map(|row| axis.ln_prior.iter().map(move |ln| row + ln)).collect()
        });
        // The axes are independent, so their totals need no pass over the cells.
        let mut totals = Totals { rows: rows.clone(), columns: last.ln_prior.clone(), ln_sum: 0.0 };
        totals.ln_sum = softmax(&mut totals.rows) + softmax(&mut totals.columns);
        if !totals.ln_sum.is_finite() {
            return Err(GridError::ZeroMass);
        }
        Ok(Self { weights: LnWeights::outer(rows, last.ln_prior.clone()), totals, axes })
    }

    pub(crate) fn from_weights(axes: Vec<Axis>, weights: LnWeights) -> Result<Self, GridError> {
        let totals = weights.compute_totals().ok_or(GridError::ZeroMass)?;
        Ok(Self { axes, weights, totals })
    }

    fn from_cells(axes: Vec<Axis>, ln_weights: ArrayD<f64>) -> Result<Self, GridError> {
        let columns = axes.last().ok_or(GridError::NoAxes)?.points.len();
        let matrix = (ln_weights.len() / columns, columns);
        let cells = match ln_weights.is_standard_layout() {
            true => ln_weights.into_shape_with_order(matrix),
            false => ndarray::Array2::from_shape_vec(matrix, ln_weights.iter().copied().collect()),
        };
        Self::from_weights(axes, LnWeights::from_cells(cells.expect("the axes give the array's shape")))
    }

    /// The axes, in the order of the arrays' dimensions.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The posterior, given the log-likelihood as a function of the named axes.
    ///
    /// # Errors
    /// If a name is unknown or repeated, or the log-likelihood is NaN or +∞ anywhere or −∞ everywhere.
    pub fn update<const N: usize>(
        &self,
        names: [&str; N],
        ln_likelihood: impl Fn([f64; N]) -> f64 + Sync,
    ) -> Result<Self, GridError> {
        let axis_indices = self.find_axes(&names)?;
        // Other axes get length 1, and are filled in by broadcasting.
        let mut shape = vec![1; self.axes.len()];
        axis_indices.iter().for_each(|&axis_index| shape[axis_index] = self.axes[axis_index].points.len());
        let strides: Vec<usize> =
            axis_indices.iter().map(|&axis_index| get_stride(&shape, axis_index)).collect();
        let evaluate_cell = |cell: usize| {
            ln_likelihood(std::array::from_fn(|k| {
                self.axes[axis_indices[k]].points[cell / strides[k] % shape[axis_indices[k]]]
            }))
        };
        let cells = 0..shape.iter().product();
        let values: Vec<f64> = match cells.len() {
            ..MIN_PARALLEL_CELLS => cells.map(evaluate_cell).collect(),
            _ => cells.into_par_iter().map(evaluate_cell).collect(),
        };
        self.update_with(ArrayViewD::from_shape(shape, &values).expect("one value a cell"))
    }

    /// The posterior, given the log-likelihood as an array that broadcasts to the grid's shape.
    ///
    /// # Errors
    /// If the shape does not broadcast, or the log-likelihood is NaN or +∞ anywhere or −∞ everywhere.
    pub fn update_with(&self, ln_likelihood: ArrayViewD<'_, f64>) -> Result<Self, GridError> {
        let Some(broadcast) = ln_likelihood.broadcast(self.shape()) else {
            return Err(GridError::ShapeMismatch {
                shape: ln_likelihood.shape().to_vec(),
                grid: self.shape(),
            });
        };
        let is_invalid = |value: &f64| value.is_nan() || *value == f64::INFINITY;
        if ln_likelihood.iter().any(is_invalid)
            && let Some((index, &value)) = broadcast.indexed_iter().find(|(_, value)| is_invalid(value))
        {
            let point = self.axes.iter().zip(index.slice()).map(|(axis, &i)| axis.points[i]).collect();
            return Err(GridError::Likelihood { value, point });
        }
        Self::from_cells(self.axes.clone(), self.ln_weights(0.0) + broadcast)
    }

    /// The log of the marginal likelihood of all the data so far.
    ///
    /// On a fixed grid, this is under the priors as normalised on the grid. On a fitted grid, it is under
    /// the priors themselves.
    pub fn ln_evidence(&self) -> f64 {
        self.totals.ln_sum
    }

    /// The distribution of one parameter.
    ///
    /// # Errors
    /// If no axis has that name.
    pub fn marginal(&self, name: &str) -> Result<Pmf, GridError> {
        let axis_index = self.find_axis(name)?;
        Pmf::from_weights(self.axes[axis_index].points.clone(), self.compute_marginal_masses(axis_index))
            .map_err(|_| GridError::ZeroMass)
    }

    /// The joint distribution of the named parameters, with the axes in the order given.
    ///
    /// # Errors
    /// If there is no name, or one is unknown or repeated.
    pub fn marginal_joint(&self, names: &[&str]) -> Result<Self, GridError> {
        let kept_indices = self.find_axes(names)?;
        let others = (0..self.axes.len()).filter(|axis_index| !kept_indices.contains(axis_index));
        let order: Vec<usize> = kept_indices.iter().copied().chain(others).collect();
        let mut ln_weights = self.ln_weights(0.0).permuted_axes(order);
        while ln_weights.ndim() > kept_indices.len() {
            let last = ndarray::Axis(ln_weights.ndim() - 1);
            ln_weights = ln_weights.map_axis(last, |lane| log_sum_exp(&lane.to_vec()));
        }
        Self::from_cells(
            kept_indices.iter().map(|&axis_index| self.axes[axis_index].clone()).collect(),
            ln_weights,
        )
    }

    /// The distribution of the other parameters, given that this one is at the point nearest to `value`.
    ///
    /// # Errors
    /// If the name is unknown or is the only axis, or `value` is outside the axis or has no probability.
    pub fn conditional(&self, name: &str, value: f64) -> Result<Self, GridError> {
        let axis_index = self.find_axis(name)?;
        let mut axes = self.axes.clone();
        let conditioning_axis = axes.remove(axis_index);
        let index = conditioning_axis.find_nearest_index(value)?;
        let slice = self.ln_weights(0.0).index_axis(ndarray::Axis(axis_index), index).to_owned();
        // Dividing by the point's prior leaves the evidence conditional on that value.
        match conditioning_axis.ln_prior[index] {
            f64::NEG_INFINITY => Err(GridError::ZeroMass),
            ln_prior => Self::from_cells(axes, slice - ln_prior),
        }
    }

    /// The log of each cell's probability.
    pub fn ln_masses(&self) -> ArrayD<f64> {
        self.ln_weights(-self.totals.ln_sum)
    }

    /// Each cell's probability.
    pub fn masses(&self) -> ArrayD<f64> {
        let mut masses = self.ln_masses();
        vector::exp_in_place(masses.as_slice_mut().expect("a new array is contiguous"));
        masses
    }

    /// Each cell's probability divided by its size. Plot this, since a fitted grid's cells differ in size.
    pub fn densities(&self) -> ArrayD<f64> {
        let mut densities = self.masses();
        for (axis_index, axis) in self.axes.iter().enumerate() {
            for (index, mut slice) in densities.axis_iter_mut(ndarray::Axis(axis_index)).enumerate() {
                slice /= axis.cell_width(index);
            }
        }
        densities
    }

    fn ln_weights(&self, shift: f64) -> ArrayD<f64> {
        let shaped = self.weights.to_array(shift).into_shape_with_order(IxDyn(&self.shape()));
        shaped.expect("the axes give the array's shape")
    }

    pub(crate) fn compute_marginal_masses(&self, axis_index: usize) -> Vec<f64> {
        let shape = self.shape();
        let leading = &shape[..shape.len() - 1];
        if axis_index == leading.len() {
            return self.totals.columns.clone();
        }
        let mut masses = vec![0.0; shape[axis_index]];
        let runs = self.totals.rows.chunks(get_stride(leading, axis_index));
        for (run, index) in runs.zip((0..shape[axis_index]).cycle()) {
            masses[index] += run.iter().sum::<f64>();
        }
        masses
    }

    pub(crate) fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.points.len()).collect()
    }

    pub(crate) fn find_axis(&self, name: &str) -> Result<usize, GridError> {
        self.axes.iter().position(|axis| axis.name == name).ok_or_else(|| GridError::UnknownAxis {
            axis: name.to_owned(),
            known: self.axes.iter().map(|axis| axis.name.clone()).collect(),
        })
    }

    pub(crate) fn find_axes(&self, names: &[&str]) -> Result<Vec<usize>, GridError> {
        check_distinct(names)?;
        names.iter().map(|name| self.find_axis(name)).collect()
    }
}

/// The distance in cells between neighbours along an axis, in row-major order.
pub(crate) fn get_stride(shape: &[usize], axis_index: usize) -> usize {
    shape[axis_index + 1..].iter().product()
}

fn check_distinct(names: &[&str]) -> Result<(), GridError> {
    match (0..names.len()).find(|&index| names[..index].contains(&names[index])) {
        Some(index) => Err(GridError::RepeatedAxis { axis: names[index].to_owned() }),
        None => Ok(()),
    }
}

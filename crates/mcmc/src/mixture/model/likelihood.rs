//! The mixture's likelihood, with each row's class summed out.

use fearless_simd::{Level, dispatch, prelude::*};
use windrow_dist::vector::{self, LANES, Lanes};

use super::cells::Cells;
use super::spec::Parameters;
use crate::mixture::family::component::ComponentParameters;

/// The maximum number of sums, each at most the number of classes, that are multiplied before one logarithm.
const MAX_FACTOR_COUNT: usize = 128;
/// A term this far below the greatest adds nothing, and its exponential is still a normal float.
const MIN_LN_RATIO: f64 = -300.0;

/// Working space for a likelihood.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    terms: Vec<f64>,
    nodes: Vec<f64>,
}

impl Scratch {
    /// Each cell's log-probability under one component.
    pub fn compute_ln_masses(&mut self, cells: &Cells, component: ComponentParameters) -> &[f64] {
        self.terms.resize(cells.padded_len(), 0.0);
        cells.write_ln_masses(component, &mut self.terms, &mut self.nodes);
        &self.terms
    }
}

impl Parameters {
    /// A row of log-probabilities for each class.
    fn compute_ln_masses<'s>(&self, cells: &Cells, scratch: &'s mut Scratch) -> &'s [f64] {
        scratch.terms.resize(self.ln_weights.len() * cells.padded_len(), 0.0);
        let mut rows = scratch.terms.chunks_exact_mut(cells.padded_len());
        for (&component, row) in self.components.iter().zip(&mut rows) {
            cells.write_ln_masses(component, row, &mut scratch.nodes);
        }
        rows.for_each(|row| row.copy_from_slice(&cells.zero_terms));
        &scratch.terms
    }

    pub fn compute_ln_likelihood(&self, cells: &Cells, scratch: &mut Scratch) -> f64 {
        let terms = self.compute_ln_masses(cells, scratch);
        if self.ln_weights.len() == 1 {
            return vector::dot(terms, &cells.frequencies);
        }
        sum_ln_mixture(cells.level(), terms, &self.ln_weights, &cells.frequencies)
    }
}

/// The sum over cells of frequency times ln Σ exp(term + ln weight), given a row of terms for each class.
pub fn sum_ln_mixture(level: Level, terms: &[f64], ln_weights: &[f64], frequency: &[f64]) -> f64 {
    dispatch!(level, simd => sum_ln_mixture_at(simd, terms.as_chunks().0, ln_weights, frequency.as_chunks().0))
}

#[inline(always)]
fn sum_ln_mixture_at<S: Simd>(
    simd: S,
    terms: &[[f64; LANES]],
    ln_weights: &[f64],
    frequency: &[[f64; LANES]],
) -> f64 {
    let one = Lanes::splat(simd, 1.0);
    let mut total = Lanes::splat(simd, 0.0);
    // Cells seen once share a logarithm: each factor is at most the number of classes.
    let (mut product, mut factors) = (one, 0);
    for (index, times) in frequency.iter().enumerate() {
        let mut top = Lanes::load_array_ref(simd, &terms[index]) + ln_weights[0];
        let mut sum = one;
        for (class, &ln_weight) in ln_weights.iter().enumerate().skip(1) {
            let term = Lanes::load_array_ref(simd, &terms[class * frequency.len() + index]) + ln_weight;
            let ratio = vector::exp_bounded((-(term - top).abs()).max(MIN_LN_RATIO));
            let higher = term.simd_gt(top);
            sum = higher.select(sum * ratio + 1.0, sum + ratio);
            top = higher.select(term, top);
        }
        let times = Lanes::load_array_ref(simd, times);
        if factors < MAX_FACTOR_COUNT && times.simd_eq(1.0).all_true() {
            product *= sum;
            factors += 1;
            total += top;
        } else {
            total += times * (top + vector::ln(sum));
        }
    }
    vector::sum(if factors > 0 { total + vector::ln(product) } else { total })
}

/// Each cell's frequency, divided among the classes.
#[derive(Clone, Debug, Default)]
pub struct Allocation {
    /// A row of weights for each class.
    pub weights: Vec<f64>,
    /// Each cell's log-probability under the whole mixture.
    pub ln_masses: Vec<f64>,
    /// A row of log-probabilities for each class.
    scratch: Scratch,
}

impl Allocation {
    /// An allocation with these `weights`, a row of `padded_len` for each class.
    pub fn from_weights(weights: Vec<f64>, padded_len: usize) -> Self {
        Self { weights, ln_masses: vec![0.0; padded_len], scratch: Scratch::default() }
    }

    /// Divides the frequencies in proportion to each class's posterior probability, and returns the
    /// log-likelihood.
    pub fn compute_responsibilities(&mut self, cells: &Cells, parameters: &Parameters) -> f64 {
        self.weights.clear();
        self.weights.extend_from_slice(parameters.compute_ln_masses(cells, &mut self.scratch));
        self.ln_masses.resize(cells.padded_len(), 0.0);
        dispatch!(cells.level(), simd => self.normalise(simd, &parameters.ln_weights, &cells.frequencies))
    }

    #[inline(always)]
    fn normalise<S: Simd>(&mut self, simd: S, ln_weights: &[f64], frequency: &[f64]) -> f64 {
        let (terms, frequency) = (self.weights.as_chunks_mut().0, frequency.as_chunks().0);
        let mut total = Lanes::splat(simd, 0.0);
        for (index, out) in self.ln_masses.as_chunks_mut().0.iter_mut().enumerate() {
            let at = |class: usize| class * frequency.len() + index;
            let mut top = Lanes::splat(simd, f64::MIN);
            for (class, &ln_weight) in ln_weights.iter().enumerate() {
                top = top.max(Lanes::load_array_ref(simd, &terms[at(class)]) + ln_weight);
            }
            let mut sum = Lanes::splat(simd, 0.0);
            for (class, &ln_weight) in ln_weights.iter().enumerate() {
                let gap = Lanes::load_array_ref(simd, &terms[at(class)]) + ln_weight - top;
                let ratio = vector::exp_bounded(gap.max(MIN_LN_RATIO));
                ratio.store_array(&mut terms[at(class)]);
                sum += ratio;
            }
            let times = Lanes::load_array_ref(simd, &frequency[index]);
            let scale = times / sum;
            for class in 0..ln_weights.len() {
                (Lanes::load_array_ref(simd, &terms[at(class)]) * scale).store_array(&mut terms[at(class)]);
            }
            let ln_mass = top + vector::ln(sum);
            ln_mass.store_array(out);
            total += times * ln_mass;
        }
        vector::sum(total)
    }

    /// The weights of one class.
    pub fn get_weights(&self, class: usize) -> &[f64] {
        &self.weights[class * self.ln_masses.len()..][..self.ln_masses.len()]
    }

    /// Each cell's log-probability under one class.
    pub fn get_ln_masses(&self, class: usize) -> &[f64] {
        &self.scratch.terms[class * self.ln_masses.len()..][..self.ln_masses.len()]
    }

    /// The rows in one class.
    pub fn count_rows(&self, class: usize) -> f64 {
        vector::sum_by(self.get_weights(class), |rows| rows)
    }

    /// What the log-likelihood of one class's rows gains if its parameters become `component`.
    pub fn compute_gain(
        &self,
        cells: &Cells,
        class: usize,
        component: ComponentParameters,
        scratch: &mut Scratch,
    ) -> f64 {
        let terms = scratch
            .compute_ln_masses(cells, component)
            .as_chunks()
            .0
            .iter()
            .zip(self.get_ln_masses(class).as_chunks().0);
        dispatch!(cells.level(), simd => {
            let mut total = Lanes::splat(simd, 0.0);
            for ((new, old), weight) in terms.zip(self.get_weights(class).as_chunks().0) {
                let change = Lanes::load_array_ref(simd, new) - Lanes::load_array_ref(simd, old);
                total += change * Lanes::load_array_ref(simd, weight);
            }
            vector::sum(total)
        })
    }
}

//! Geweke's test of every move under every family.
//!
//! Drawing data given the parameters, then parameters given the data, leaves the prior unchanged only if
//! the move keeps the posterior. Data come from `Law` and from each family's definition, not from its kernel.

use rand::RngExt;
use windrow_dist::Law;
use windrow_dist::special::ln_gamma;
use windrow_dist::variate::{sample_beta, sample_gamma, sample_ln_gamma, sample_normal};
use windrow_sim::{Stream, Streams};

use super::law;
use crate::kernels::chain::{Chain, Kernel};
use crate::kernels::location_scale::LocationScale;
use crate::kernels::proposal::Proposal;
use crate::kernels::target::Target;
use crate::mixture::data::interval::Interval;
use crate::mixture::family::component::{ComponentParameters, DataScale};
use crate::mixture::model::cells::Cells;
use crate::mixture::model::labels::Labelling;
use crate::mixture::model::layout::Layout;
use crate::mixture::model::posterior::Posterior;
use crate::mixture::model::spec::Parameters;
use crate::mixture::{Family, Model, Priors};

const ROWS: usize = 5;
const STEPS: usize = 12_000;
const BATCH_COUNT: usize = 40;
const CONCENTRATION: f64 = 2.0;

fn sample_value(
    family: Family,
    [first, second, third, fourth]: ComponentParameters,
    size: f64,
    stream: &mut Stream,
) -> f64 {
    let law = match family {
        Family::Poisson => Law::poisson(first * size),
        Family::NegativeBinomial => Law::negative_binomial(first * size, second),
        Family::Binomial => Law::binomial(size, first),
        Family::BetaBinomial => {
            Law::binomial(size, sample_beta(first * second, (1.0 - first) * second, stream))
        }
        Family::Normal => Law::normal(first, second),
        Family::Lognormal => Law::lognormal(first, second),
        Family::Gamma => Law::gamma(second, second / first),
        Family::StudentT => Law::student_t(third, first, second),
        Family::Beta => Law::beta(first * second, (1.0 - first) * second),
        Family::Weibull => {
            return first / ln_gamma(1.0 + 1.0 / second).exp() * sample_gamma(1.0, stream).powf(1.0 / second);
        }
        Family::Skewed => {
            let angle = fourth * sample_normal(stream);
            return first + second * (angle.sinh() + third * (angle.cosh() - 1.0)) / fourth;
        }
        Family::GeneralisedNormal => {
            let width = second * (ln_gamma(1.0 / third) - ln_gamma(3.0 / third)).exp().sqrt();
            return first
                + (width * sample_gamma(1.0 / third, stream).powf(1.0 / third))
                    .copysign(sample_normal(stream));
        }
    };
    law.unwrap().sample(stream)
}

struct Case {
    model: Model,
    /// The prior of each parameter.
    laws: Vec<Law>,
    /// Priors of the first component's location and share, if it has its own.
    first_laws: Option<[Law; 2]>,
    step: f64,
    /// Values above this are recorded only as being so.
    censoring_limit: f64,
    truncation: Option<(f64, f64)>,
    labelling: Labelling,
    /// Whether moves are made on a wrong surrogate of the data, and then corrected.
    is_corrected: bool,
}

impl Case {
    fn new(family: Family, laws: &[&str]) -> Self {
        Self {
            model: Model { family, components: 2, equal_spreads: false, zero_inflated: false },
            laws: laws.iter().copied().map(law).collect(),
            first_laws: None,
            step: f64::from(family.is_count()),
            censoring_limit: f64::INFINITY,
            truncation: None,
            labelling: Labelling::ByLocation,
            is_corrected: false,
        }
    }

    fn create_layout(&self) -> Layout {
        let (mut priors, names) = (Priors::default(), self.model.family.parameter_names());
        names.iter().zip(&self.laws).for_each(|(name, law)| priors.set(name, *law).unwrap());
        priors.set("share", Law::beta(CONCENTRATION, CONCENTRATION).unwrap()).unwrap();
        for (name, law) in [names[0], "share"].iter().zip(self.first_laws.iter().flatten()) {
            priors.set(&format!("{name}[1]"), *law).unwrap();
        }
        Layout::new(
            self.model,
            &DataScale { mean: 0.5, sd: 0.5, min: 0.0, max: 1.0, component_sd: 0.5 },
            &priors,
        )
        .unwrap()
    }

    fn sample_parameters(&self, stream: &mut Stream) -> Parameters {
        let mut drawn = Parameters::new(self.model);
        for component in &mut drawn.components {
            component.iter_mut().zip(&self.laws).for_each(|(value, law)| *value = law.sample(stream));
        }
        drawn.ln_weights.fill_with(|| sample_ln_gamma(CONCENTRATION, stream));
        if let Some([location, share]) = self.first_laws.map(|laws| laws.map(|law| law.sample(stream))) {
            let others: f64 = drawn.ln_weights[1..].iter().map(|ln_weight| ln_weight.exp()).sum();
            (drawn.components[0][0], drawn.ln_weights[0]) = (location, (others * share / (1.0 - share)).ln());
        }
        drawn
    }

    fn sample_row(&self, parameters: &Parameters, size: f64, stream: &mut Stream) -> Interval {
        let mut level: f64 = stream.random();
        let class = parameters.ln_weights.iter().position(|ln_weight| {
            level -= ln_weight.exp();
            level < 0.0
        });
        let (lower, upper) = self.truncation.unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
        let value = parameters.components.get(class.unwrap_or(0)).map_or(0.0, |&component| {
            let mut values =
                std::iter::repeat_with(|| sample_value(self.model.family, component, size, stream));
            values.find(|value| (lower..upper).contains(value)).unwrap()
        });
        let rounded = if self.step > 0.0 { (value / self.step).round() * self.step } else { value };
        let row = Interval {
            size,
            ..Interval::centred(rounded, if self.model.family.is_count() { 1.0 } else { self.step }, 1.0)
        };
        if value > self.censoring_limit { row.with_ends(self.censoring_limit, f64::INFINITY) } else { row }
    }

    /// The largest z-score, over all moves and the first two moments of each coordinate.
    fn compute_worst_z(&self) -> f64 {
        let (family, streams, layout) = (self.model.family, Streams::new(1), self.create_layout());
        let placeholder = Cells::new(family, &[], None);
        let mut prior = Posterior::new(self.model, layout.clone(), &placeholder, &[]);
        prior.labelling = self.labelling.clone();
        let mut stream = streams.stream(0);
        let sample_point = |_| {
            let mut point = layout.to_point(&self.sample_parameters(&mut stream));
            prior.canonicalise(&mut point);
            point
        };
        let independent: Vec<Vec<f64>> = (0..STEPS).map(sample_point).collect();
        let n = layout.get_dimension();
        let identity: Vec<f64> = (0..n * n).map(|index| f64::from(index % (n + 1) == 0)).collect();
        let mode = (LocationScale::new(independent[0].clone(), &identity).unwrap(), 1.0);
        let pilot: Vec<&[f64]> = independent[..500].iter().map(Vec::as_slice).collect();
        let proposal = Proposal::from_draws(&pilot, &vec![0.0; pilot.len()], &[mode]);

        let test_move = |(slice_probability, hamiltonian_probability, moves_per_draw)| {
            let kernel = Kernel {
                proposal: proposal.clone(),
                moves_per_draw,
                slice_probability,
                hamiltonian_probability,
                step_size: 0.45,
            };
            let mut chained = vec![independent[0].clone()];
            for step in 1..STEPS {
                let mut stream = streams.child(1).stream(step as u64);
                let parameters = prior.unpack_parameters(&chained[step - 1]);
                let get_size = |index: usize| if family.is_count() { 2.0 + index as f64 } else { 1.0 };
                let rows: Vec<_> = (0..ROWS)
                    .map(|index| self.sample_row(&parameters, get_size(index), &mut stream))
                    .collect();
                let [all, some] = [0, usize::from(self.is_corrected)]
                    .map(|first| Cells::new(family, &rows[first..], self.truncation));
                let mut posterior = prior.clone();
                (posterior.cells, posterior.exact_cells) =
                    (&some, if self.is_corrected { std::slice::from_ref(&all) } else { &[] });
                let mut chain = Chain::new(posterior, &kernel, &chained[step - 1], stream);
                chain.step_exact(&kernel);
                chained.push(chain.point().to_vec());
            }
            assert!(
                chained.array_windows().filter(|[a, b]| a != b).count() > STEPS / 10,
                "the chain hardly moves"
            );
            compare_moments(&independent, &chained)
        };
        [(0.0, 0.0, 2), (1.0, 0.0, n), (0.0, 1.0, 1)].map(test_move).into_iter().fold(0.0, f64::max)
    }

    #[track_caller]
    fn check(&self) {
        let z = self.compute_worst_z();
        assert!(z < 4.2, "z = {z}");
    }
}

fn compare_moments(independent: &[Vec<f64>], chained: &[Vec<f64>]) -> f64 {
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let z = |coordinate: usize, power: i32| {
        let centre = mean(&independent.iter().map(|point| point[coordinate]).collect::<Vec<_>>());
        let [first, second] = [independent, chained].map(|points| {
            let values: Vec<f64> =
                points.iter().map(|point| (point[coordinate] - centre).powi(power)).collect();
            let batches: Vec<f64> = values.chunks(STEPS / BATCH_COUNT).map(mean).collect();
            let overall = mean(&batches);
            let squares: Vec<f64> = batches.iter().map(|batch| (batch - overall).powi(2)).collect();
            (overall, mean(&squares) / (BATCH_COUNT - 1) as f64)
        });
        (first.0 - second.0).abs() / (first.1 + second.1).sqrt()
    };
    (0..chained[0].len()).flat_map(|coordinate| [z(coordinate, 1), z(coordinate, 2)]).fold(0.0, f64::max)
}

#[test]
fn poisson_with_three_components() {
    let case = Case::new(Family::Poisson, &["gamma(6,6)"]);
    Case { model: Model { components: 3, ..case.model }, ..case }.check();
}

#[test]
fn poisson_with_priors_for_one_component() {
    let case = Case::new(Family::Poisson, &["gamma(6,6)"]);
    Case {
        model: Model { components: 3, ..case.model },
        first_laws: Some(["gamma(9,4)", "beta(3,6)"].map(law)),
        ..case
    }
    .check();
}

#[test]
fn negative_binomial_with_extra_zeros() {
    let case = Case::new(Family::NegativeBinomial, &["lognormal(0,0.5)", "gamma(4,2)"]);
    Case { model: Model { zero_inflated: true, ..case.model }, ..case }.check();
}

#[test]
fn binomial_corrected_from_a_surrogate() {
    Case { is_corrected: true, ..Case::new(Family::Binomial, &["beta(4,5)"]) }.check();
}

#[test]
fn beta_binomial() {
    Case::new(Family::BetaBinomial, &["beta(4,5)", "gamma(4,1)"]).check();
}

#[test]
fn normal_labelled_by_pivot() {
    let labelling = Labelling::ByPivot(vec![(0.0, 1.0), (0.3, 1.0), (0.0, 0.3), (0.6, 0.3)]);
    Case { labelling, ..Case::new(Family::Normal, &["normal(1,0.7)", "gamma(9,6)"]) }.check();
}

#[test]
fn rounded_normal_with_equal_spreads() {
    let case = Case::new(Family::Normal, &["uniform(-1,1)", "gamma(9,9)"]);
    Case { model: Model { equal_spreads: true, ..case.model }, step: 1.0, ..case }.check();
}

#[test]
fn truncated_lognormal() {
    Case {
        truncation: Some((0.6, 5.0)),
        ..Case::new(Family::Lognormal, &["normal(0,0.5)", "inverse-gamma(9,8)"])
    }
    .check();
}

#[test]
fn rounded_gamma_with_extra_zeros() {
    let case = Case::new(Family::Gamma, &["gamma(9,4)", "gamma(6,3)"]);
    Case { model: Model { zero_inflated: true, ..case.model }, step: 0.5, ..case }.check();
}

#[test]
fn censored_weibull() {
    Case { censoring_limit: 2.5, ..Case::new(Family::Weibull, &["gamma(9,4)", "gamma(12,8)"]) }.check();
}

#[test]
fn student_t() {
    Case::new(Family::StudentT, &["normal(1,0.7)", "gamma(9,6)", "uniform(2,8)"]).check();
}

#[test]
fn skewed() {
    Case::new(Family::Skewed, &["normal(1,0.7)", "gamma(9,6)", "uniform(-0.8,0.8)", "gamma(12,20)"]).check();
}

#[test]
fn generalised_normal() {
    Case::new(Family::GeneralisedNormal, &["normal(1,0.5)", "gamma(16,8)", "uniform(2,5)"]).check();
}

#[test]
fn beta() {
    Case::new(Family::Beta, &["beta(12,14)", "gamma(12,2)"]).check();
}

#[test]
fn wrong_model_is_detected() {
    // Rounding to so coarse a step is not what the Poisson likelihood assumes.
    assert!(Case { step: 3.0, ..Case::new(Family::Poisson, &["gamma(6,12)"]) }.compute_worst_z() > 6.0);
}

//! Totals in closed form, at a cost that does not depend on the number of trees.

use windrow_dist::variate::{sample_binomial, sample_gamma, sample_normal};
use windrow_dist::{Family, Law};

use crate::batch::{self, BATCH_LENGTH};
use crate::streams::Stream;
use crate::tree::{Total, TreeLaws};

/// Counts are drawn as a multinomial if no value beyond [`MAX_COUNT_DEVIATION`] of their mean has a higher log
/// probability than this. Even among 10¹² trees, such a value occurs with probability 10⁻¹⁰.
const LN_NEGLIGIBLE_MASS: f64 = -51.0;
const MAX_COUNT_DEVIATION: f64 = 512.0;

/// A way to draw both totals exactly.
pub(crate) enum ClosedForm {
    /// The weight is a constant, or not requested.
    ConstantWeight {
        fruit: Law,
        weight: f64,
    },
    /// The count is a constant.
    ConstantCount {
        fruit: f64,
        count: f64,
        weights: Law,
    },
    Normal(NormalTrees),
    Multinomial(MultinomialTrees),
}

#[inline]
pub(crate) fn find_closed_form(laws: &TreeLaws, tree_count: u64) -> Option<ClosedForm> {
    let n = tree_count as f64;
    let constant_weight =
        |weight| Some(ClosedForm::ConstantWeight { fruit: find_sum_law(&laws.count, n)?, weight });
    let Some(weight) = &laws.weight else { return constant_weight(0.0) };
    match (laws.count.family(), weight.family()) {
        (_, Family::Constant { value }) => constant_weight(value),
        (Family::Constant { value }, _) => Some(ClosedForm::ConstantCount {
            fruit: n * value,
            count: value,
            weights: find_sum_law(weight, n)?,
        }),
        (Family::Normal { mean, sd }, Family::Normal { mean: weight_mean, sd: weight_sd })
            if tree_count > 0 =>
        {
            Some(ClosedForm::Normal(NormalTrees {
                sqrt_tree_count: n.sqrt(),
                standardised_mean: n.sqrt() * mean / sd,
                count_sd: sd,
                weight_mean,
                weight_sd,
                gamma_shape: 0.5 * (n - 1.0),
            }))
        }
        _ => MultinomialTrees::new(&laws.count, weight, tree_count).map(ClosedForm::Multinomial),
    }
}

/// The law of the sum of `n` independent values, for the families that are closed under sums.
pub(crate) fn find_sum_law(law: &Law, n: f64) -> Option<Law> {
    let family = match law.family() {
        Family::Constant { value } => Family::Constant { value: n * value },
        Family::Normal { mean, sd } => Family::Normal { mean: n * mean, sd: n.sqrt() * sd },
        Family::Gamma { shape, rate } => Family::Gamma { shape: n * shape, rate },
        Family::Exponential { rate } => Family::Gamma { shape: n, rate },
        Family::Poisson { mean } => Family::Poisson { mean: n * mean },
        Family::NegativeBinomial { mean, shape } => {
            Family::NegativeBinomial { mean: n * mean, shape: n * shape }
        }
        Family::Binomial { trials, probability } => Family::Binomial { trials: n * trials, probability },
        _ => return None,
    };
    Law::new(family).ok()
}

impl ClosedForm {
    #[inline(always)]
    pub fn sample(&self, rng: &mut Stream) -> Total {
        match self {
            Self::ConstantWeight { fruit, weight } => {
                let fruit = fruit.sample(rng);
                Total { fruit, weight: fruit * weight }
            }
            Self::ConstantCount { fruit, count, weights } => {
                Total { fruit: *fruit, weight: count * weights.sample(rng) }
            }
            Self::Normal(sampler) => sampler.sample(rng),
            Self::Multinomial(sampler) => sampler.sample(rng),
        }
    }
}

/// Normal counts and normal weights, from three variates.
///
/// The sum of the counts is normal. By Cochran's theorem their sum of squares about their mean is an
/// independent chi-square. Given the counts, the total weight is normal, with a variance that depends only on
/// their sum of squares.
pub(crate) struct NormalTrees {
    sqrt_tree_count: f64,
    /// The mean of the sum of counts, in its own standard deviations.
    standardised_mean: f64,
    count_sd: f64,
    weight_mean: f64,
    weight_sd: f64,
    /// Half the chi-square's degrees of freedom: zero for a single tree.
    gamma_shape: f64,
}

impl NormalTrees {
    #[inline(always)]
    fn sample(&self, rng: &mut Stream) -> Total {
        let residual_squares = 2.0 * sample_gamma(self.gamma_shape, rng);
        self.compute_total(sample_normal(rng), residual_squares, sample_normal(rng))
    }

    /// One batch of harvests, from the SIMD samplers.
    pub fn sample_batch(&self, rng: &mut Stream) -> [Total; BATCH_LENGTH] {
        let standard = Law::normal(0.0, 1.0).expect("a valid law");
        let (counts, weights) = (batch::sample_batch(&standard, rng), batch::sample_batch(&standard, rng));
        let squares = Law::gamma(self.gamma_shape, 0.5)
            .map_or([0.0; BATCH_LENGTH], |law| batch::sample_batch(&law, rng));
        std::array::from_fn(|index| self.compute_total(counts[index], squares[index], weights[index]))
    }

    #[inline(always)]
    fn compute_total(&self, count_normal: f64, residual_squares: f64, weight_normal: f64) -> Total {
        let sum = self.standardised_mean + count_normal;
        let fruit = sum * self.count_sd * self.sqrt_tree_count;
        let weight_sd = self.weight_sd * self.count_sd * (sum * sum + residual_squares).sqrt();
        Total { fruit, weight: self.weight_mean * fruit + weight_sd * weight_normal }
    }
}

/// Discrete counts, with weights from a family that is closed under sums.
///
/// A multinomial draw gives the number of trees with each count, and one variate the sum of their weights.
pub(crate) struct MultinomialTrees {
    tree_count: u64,
    weight: Law,
    /// Each count, most probable first, with its probability conditional on not being an earlier one.
    counts: Vec<(f64, f64)>,
}

impl MultinomialTrees {
    fn new(count: &Law, weight: &Law, tree_count: u64) -> Option<Self> {
        if !count.is_discrete() {
            return None;
        }
        find_sum_law(weight, tree_count as f64)?;
        let centre = count.mean()?.round();
        let is_significant = |&(_, ln_mass): &(f64, f64)| ln_mass > LN_NEGLIGIBLE_MASS;
        let with_ln_mass = |value: f64| (value, count.ln_density(value));
        // A very wide law has little mass at any one value, so its sd is checked as well as its tails.
        let is_too_wide = count.sd()? > MAX_COUNT_DEVIATION / 8.0 || centre + 1.0 == centre;
        if is_too_wide
            || !is_significant(&with_ln_mass(centre))
            || [-1.0, 1.0]
                .iter()
                .any(|side| is_significant(&with_ln_mass(centre + side * MAX_COUNT_DEVIATION)))
        {
            return None;
        }
        let up = (0..).map(|step| with_ln_mass(centre + f64::from(step))).take_while(is_significant);
        let down = (1..).map(|step| with_ln_mass(centre - f64::from(step))).take_while(is_significant);
        let mut counts: Vec<(f64, f64)> = up.chain(down).collect();
        counts.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut tail_mass = 0.0;
        for (_, entry) in counts.iter_mut().rev() {
            let mass = entry.exp();
            tail_mass += mass;
            *entry = mass / tail_mass;
        }
        Some(Self { tree_count, weight: *weight, counts })
    }

    fn sample(&self, rng: &mut Stream) -> Total {
        let (mut total, mut remaining_count) = (Total::default(), self.tree_count);
        for &(count, probability) in &self.counts {
            let tree_count = sample_binomial(remaining_count, probability, rng);
            if tree_count > 0
                && let Some(weights) = find_sum_law(&self.weight, tree_count as f64)
            {
                total.fruit += count * tree_count as f64;
                total.weight += count * weights.sample(rng);
            }
            remaining_count -= tree_count;
            if remaining_count == 0 {
                break;
            }
        }
        total
    }
}
